//! An application's files, classes and configuration, and the links and unresolved places found in them so far.

mod attributes;
mod bundles;
mod calls;
mod classes;
mod code;
mod composer;
mod config;
mod configurators;
pub mod constants;
mod evaluate;
pub mod expressions;
mod findings;
mod kernel;
mod layout;
mod link;
mod once;
mod parameters;
pub mod placeholders;
mod resources;
mod target;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

pub use attributes::{KnownAttribute, ORM_NAMESPACE};
use bundles::Bundle;
pub use calls::Fit;
pub use classes::MethodLookup;
pub use code::{Attributed, OwnCode};
use composer::Psr4Folder;
pub use config::Section;
pub use configurators::{ROUTING_CONFIGURATOR, configuration_in};
pub use evaluate::callable_text;
pub use expressions::EXPRESSION;
pub use layout::{application_roots, environments, is_used};
pub use link::{ALIAS, CONFIGURATION, INJECTED, Link, LinkKind, Strength, Unresolved};
use once::Input;
pub use once::SharedWork;
pub use parameters::PARAMETER;
use parameters::Parameter;
pub use placeholders::{env_expression, env_var_name};
use source::{File, FileRange, Files};
use syntax::{Call, Language, paths};
pub use target::{
    CONSTRUCTOR, INVOKE, MethodRef, NameKind, Owner, PHP_ARGUMENT, PHP_CLASS, PHP_CONSTANT, PHP_METHOD, PHP_PROPERTY,
    Target, declared_callable, declared_name,
};

const TEST_FOLDERS: [&[u8]; 3] = [b"spec", b"Tests", b"tests"];
const BUNDLES_FILE: &str = "config/bundles.php";

pub struct App<'a> {
    pub files: &'a Files,
    pub php: &'a php::Model<'a>,
    pub root: String,
    pub env: String,
    /// False for the files outside every application, whose links cannot be judged.
    pub is_application: bool,
    /// Sorted by path. Those of an application further down are not among them.
    pub own_files: Rc<[&'a Arc<File>]>,
    /// In the order that Symfony loads them.
    pub sections: Vec<Rc<Section>>,
    pub parameters: BTreeMap<String, Parameter>,
    /// The imports of configuration that name no file.
    pub missing_imports: Vec<FileRange>,
    manifest: OnceCell<Option<Arc<File>>>,
    own_folders: OnceCell<Vec<Psr4Folder>>,
    framework_version: OnceCell<Option<(u32, u32)>>,
    bundles: OnceCell<Vec<Bundle<'a>>>,
    links: RefCell<Vec<Rc<Link>>>,
    unresolved: RefCell<Vec<Unresolved>>,
    /// The positions in `sections`, by each key at their top level.
    sections_by_key: HashMap<String, Vec<usize>>,
    code: Rc<OwnCode<'a>>,
    shared: SharedWork,
    /// The inputs of each piece of work that [`Self::once`] is recording, the outermost first.
    recordings: RefCell<Vec<Vec<Input>>>,
}

/// `root` is the folder of the file's application.
pub fn is_in_tests(root: &str, file: &str) -> bool {
    let in_application = file.strip_prefix(root).and_then(|rest| rest.strip_prefix('/')).unwrap_or(file);
    let is_part_of_application = in_application.starts_with("templates/") || in_application.starts_with("config/");
    let mut folders = in_application.as_bytes().split(|byte| *byte == b'/');
    !is_part_of_application && folders.any(|folder| TEST_FOLDERS.contains(&folder))
}

impl<'a> App<'a> {
    pub fn open(php: &'a php::Model<'a>, code: Rc<OwnCode<'a>>, env: &str, shared: SharedWork) -> Self {
        let mut app = Self {
            files: php.files,
            php,
            root: code.root.clone(),
            env: env.to_owned(),

            is_application: code.is_application,
            own_files: Rc::clone(&code.files),
            code,

            sections: Vec::new(),
            parameters: BTreeMap::new(),
            missing_imports: Vec::new(),
            manifest: OnceCell::new(),
            own_folders: OnceCell::new(),
            framework_version: OnceCell::new(),
            bundles: OnceCell::new(),
            links: RefCell::default(),
            unresolved: RefCell::default(),
            sections_by_key: HashMap::new(),
            shared,
            recordings: RefCell::default(),
        };
        app.load_configuration();
        app
    }

    /// From a path in the application to the same in the project.
    pub fn path(&self, inside: &str) -> String {
        paths::prefix(&self.root) + inside
    }

    pub fn is_in_tests(&self, file: &str) -> bool {
        is_in_tests(&self.root, file)
    }

    pub fn files_in(&self, language: Language) -> impl Iterator<Item = &'a Arc<File>> {
        self.code.files_in(language).iter().copied()
    }

    /// Whether it is one of [`Self::own_files`].
    pub fn has_file(&self, file: &File) -> bool {
        self.code.has(file)
    }

    /// Each call in a template, with that template's path.
    pub fn twig_calls(&self) -> impl Iterator<Item = (&'a str, &'a Call)> {
        self.files_in(Language::Twig).flat_map(|file| file.facts().calls.iter().map(|call| (file.path.as_str(), call)))
    }
}
