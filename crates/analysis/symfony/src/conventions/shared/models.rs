//! The models of one state of the files, each built when a query first needs it.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use source::Files;

use super::found::Report;
use super::model::Model;
use crate::app::{App, OwnCode, SharedWork, application_roots, environments};

pub struct Models<'a> {
    pub files: &'a Files,
    php: &'a php::Model<'a>,
    /// The answer to `check` is kept too.
    pub(crate) checked: Option<Report>,
    pub roots: BTreeSet<String>,
    /// By root, what its environments have in common.
    shared: HashMap<String, (Rc<OwnCode<'a>>, SharedWork)>,
    /// By root, one for each of its environments.
    built: HashMap<String, Vec<Model<'a>>>,
    /// By root and environment, for one that no configuration names or that was asked for alone.
    single: HashMap<(String, String), Model<'a>>,
}

impl<'a> Models<'a> {
    pub fn new(php: &'a php::Model<'a>) -> Self {
        let files = php.files;
        let roots = application_roots(files);
        Self { files, php, checked: None, roots, shared: HashMap::new(), built: HashMap::new(), single: HashMap::new() }
    }

    fn build(&mut self, root: &str, env: &str) -> Model<'a> {
        let open = || (Rc::new(OwnCode::parse(self.files, &self.roots, root)), SharedWork::default());
        let (code, work) = self.shared.entry(root.to_owned()).or_insert_with(open).clone();
        Model::of(App::open(self.php, code, env, work))
    }

    pub(crate) fn in_every_env(&mut self, root: &str) -> &[Model<'a>] {
        if !self.built.contains_key(root) {
            let mut models = Vec::new();
            for env in environments(self.files, root) {
                let kept = self.single.remove(&(root.to_owned(), env.clone()));
                let model = kept.unwrap_or_else(|| self.build(root, &env));
                // They add unresolved places, and no answer may depend on what was asked before it.
                model.entry_points();
                models.push(model);
            }
            self.built.insert(root.to_owned(), models);
        }
        &self.built[root]
    }

    /// Gives every application in each of its environments.
    pub(crate) fn all(&mut self) -> Vec<&Model<'a>> {
        for root in self.roots.clone() {
            self.in_every_env(&root);
        }
        self.roots.iter().flat_map(|root| &self.built[root]).collect()
    }

    pub(crate) fn in_env(&mut self, root: &str, env: &str) -> &Model<'a> {
        if let Some(position) = self.built.get(root).into_iter().flatten().position(|model| model.app.env == env) {
            return &self.built[root][position];
        }
        let key = (root.to_owned(), env.to_owned());
        let model = self.single.remove(&key).unwrap_or_else(|| self.build(root, env));
        self.single.entry(key).or_insert(model)
    }
}
