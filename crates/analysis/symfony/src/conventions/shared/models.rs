//! The models of one state of the files, each built when a query first needs it.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::thread;

use source::Files;
use syntax::STACK_BYTES;

use super::found::Report;
use super::model::{DEFAULT_ENV, Model};
use crate::app::{App, OwnCode, SharedWork, Unresolved, application_roots, environments};
use crate::conventions::fields::Fields;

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
        let open = || {
            let code = OwnCode::parse(self.files, &self.roots, root);
            // The models need the configuration first, and only `check` and renames need the catalogues.
            let documents = code.documents_in("config/").chain(code.documents_in("translations/"));
            source::parse_ahead([&self.files.builtins].into_iter().chain(documents));
            (Rc::new(code), SharedWork::default())
        };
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

    /// The fields take about as long as all else in `check`, so another thread reads them during `work`.
    pub(crate) fn read_fields_during(&mut self, work: impl FnOnce(&mut Self)) {
        let files = self.files;
        let unbuilt: Vec<String> = self.roots.iter().filter(|root| !self.built.contains_key(*root)).cloned().collect();
        let read = thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let reader = builder.spawn_scoped(scope, || read_fields(files, unbuilt));
            work(self);
            // If that thread fails, each model reads its fields itself.
            reader.ok()?.join().ok()
        });
        for ReadFields { root, fields, unresolved } in read.into_iter().flatten() {
            let model = self.in_env(&root, DEFAULT_ENV);
            model.app.add_unresolved(unresolved);
            model.part(|| fields);
        }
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

struct ReadFields {
    root: String,
    fields: Fields,
    /// What the reading came upon.
    unresolved: Vec<Unresolved>,
}

/// No model can be shared between threads, so this builds its own.
fn read_fields(files: &Files, wanted: Vec<String>) -> Vec<ReadFields> {
    let (php, roots) = (crate::php_model(files), application_roots(files));
    let codes = wanted.iter().map(|root| OwnCode::parse(files, &roots, root)).filter(|code| code.is_application);
    let read = |code| {
        let model = Model::of(App::open(&php, Rc::new(code), DEFAULT_ENV, SharedWork::default()));
        let noted_before = model.app.unresolved().len();
        let fields = Fields::load(&model);
        let unresolved = model.app.unresolved()[noted_before..].to_vec();
        ReadFields { root: model.app.root.clone(), fields, unresolved }
    };
    codes.map(read).collect()
}
