//! The models of one state of the files, each built when a query first needs it.

use std::collections::{BTreeSet, HashMap};

use source::Files;

use super::found::Report;
use super::model::Model;
use crate::app::{App, SharedWork, application_roots, environments};

pub struct Models<'a> {
    pub files: &'a Files,
    php: &'a php::Model<'a>,
    /// The answer to `check` is kept too.
    pub(crate) checked: Option<Report>,
    pub roots: BTreeSet<String>,
    /// Each root has its own.
    shared: HashMap<String, SharedWork>,
    /// By root, one for each of its environments.
    built: HashMap<String, Vec<Model<'a>>>,
    /// By root and environment, for one that no configuration names or that was asked for alone.
    single: HashMap<(String, String), Model<'a>>,
}

impl<'a> Models<'a> {
    pub fn new(php: &'a php::Model<'a>) -> Self {
        let files = php.files;
        let roots = application_roots(files);
        let shared = roots.iter().map(|root| (root.clone(), SharedWork::default())).collect();
        Self { files, php, checked: None, roots, shared, built: HashMap::new(), single: HashMap::new() }
    }

    pub(crate) fn in_every_env(&mut self, root: &str) -> &[Model<'a>] {
        self.built.entry(root.to_owned()).or_insert_with(|| {
            let shared = &self.shared[root];
            let mut models = Vec::new();
            for env in environments(self.files, root) {
                let kept = self.single.remove(&(root.to_owned(), env.clone()));
                let model =
                    kept.unwrap_or_else(|| Model::of(App::open(self.php, &self.roots, root, &env, shared.clone())));
                // They add unresolved places, and no answer may depend on what was asked before it.
                model.entry_points();
                models.push(model);
            }
            models
        })
    }

    /// Gives every application in each of its environments.
    pub(crate) fn all(&mut self) -> Vec<&Model<'a>> {
        for root in self.roots.clone() {
            self.in_every_env(&root);
        }
        self.roots.iter().flat_map(|root| &self.built[root]).collect()
    }

    pub(crate) fn in_env(&mut self, root: &str, env: &str) -> &Model<'a> {
        if let Some(model) = self.built.get(root).into_iter().flatten().find(|model| model.app.env == env) {
            return model;
        }
        let build = || Model::of(App::open(self.php, &self.roots, root, env, self.shared[root].clone()));
        self.single.entry((root.to_owned(), env.to_owned())).or_insert_with(build)
    }
}
