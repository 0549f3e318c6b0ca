//! What a type provider knows of an application. It needs no configuration, and so no [`App`].

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use php::{CallRef, ClassRef, Type};
use source::File;
use source::words::Word;
use syntax::value::Node;
use syntax::{Language, paths};

use crate::app::{App, application_roots, is_in_tests};

/// Finds classes by name as one of an application's files means them.
#[derive(Clone, Copy)]
pub struct Resolver<'r, 'a> {
    pub php: &'r php::Model<'a>,
    pub from: &'a File,
}

impl<'r, 'a> Resolver<'r, 'a> {
    pub fn of(app: &App<'a>) -> Self {
        let own = app.own_files.first().and_then(|file| app.files.get(&file.path));
        Self { php: app.php, from: own.unwrap_or(&app.files.builtins) }
    }

    pub fn of_call(call: &php::Invocation<'r, 'a>) -> Self {
        Self { php: call.model, from: call.file }
    }

    pub fn instance(self, class: &str) -> Type<'a> {
        self.php.instance(class.trim_start_matches('\\'), self.from)
    }

    /// The full names of the class and of its supertypes, whether they are found or not.
    pub fn lineage(self, class: &str) -> Vec<String> {
        let Some(&found) = self.php.classes_named(class, self.from).first() else { return vec![class.to_owned()] };
        let lineage = self.php.lineage(found);
        let names = lineage.classes.iter().map(|class| class.name()).chain(lineage.missing.iter().copied());
        names.map(str::to_owned).collect()
    }

    /// An argument that is left out counts as null.
    pub fn type_of(self, node: &Node) -> Type<'a> {
        match node.typed.as_ref().and_then(|typed| Some((self.php.files.get(&typed.file)?, typed.type_id))) {
            Some((file, expression)) => self.php.type_of(file, expression),
            None if node.is_null() => Type::scalar(),
            None => Type::unknown(),
        }
    }
}

/// Some or all of the files of one application.
pub struct Sources<'s, 'a> {
    pub php: &'s php::Model<'a>,
    pub files: Vec<&'a File>,
    root: &'s str,
    app: Option<&'s App<'a>>,
}

impl<'s, 'a> Sources<'s, 'a> {
    pub fn of(app: &'s App<'a>) -> Self {
        Self {
            php: app.php,
            files: app.own_files.iter().copied().map(AsRef::as_ref).collect(),
            root: &app.root,
            app: Some(app),
        }
    }

    pub fn files_in(&self, language: Language) -> impl Iterator<Item = &'a File> {
        self.files.iter().copied().filter(move |file| file.language() == Some(language))
    }

    pub fn classes(&self) -> impl Iterator<Item = ClassRef<'a>> {
        self.files_in(Language::Php).flat_map(ClassRef::named_in)
    }

    /// The calls of the methods of these names on an object.
    pub fn calls(&self, methods: &[&str]) -> impl Iterator<Item = CallRef<'a>> {
        let calls = self.files_in(Language::Php).flat_map(|file| CallRef::methods_in(file, methods));
        calls.filter(|call| !call.is_static())
    }

    pub fn evaluate(&self, node: &Node) -> Node {
        self.app.map_or_else(|| node.clone(), |app| app.evaluate(node))
    }

    pub fn is_in_tests(&self, file: &str) -> bool {
        is_in_tests(self.root, file)
    }
}

/// What a provider has read of each application. It reads one when a type first depends on that.
pub struct PerApplication<T> {
    /// Only the files with one of these words are read, so a project without the library pays nothing.
    words: &'static [&'static str],
    load: fn(&Sources<'_, '_>) -> T,
    roots: OnceCell<BTreeSet<String>>,
    loaded: RefCell<HashMap<String, Rc<T>>>,
}

impl<T> PerApplication<T> {
    pub fn new(words: &'static [&'static str], load: fn(&Sources<'_, '_>) -> T) -> Self {
        Self { words, load, roots: OnceCell::new(), loaded: RefCell::default() }
    }

    pub fn around(&self, Resolver { php, from }: Resolver<'_, '_>) -> Rc<T> {
        let roots = self.roots.get_or_init(|| application_roots(php.files));
        let root_of = |file: &File| {
            roots.iter().rfind(|root| file.path.starts_with(&paths::prefix(root))).map_or("", String::as_str)
        };
        let root = root_of(from);
        if let Some(loaded) = self.loaded.borrow().get(root) {
            return Rc::clone(loaded);
        }
        let is_source = |file: &File| matches!(file.language(), Some(Language::Php | Language::Xml));
        let mut files = php.files.holding_where(self.words.iter().map(|word| Word::of(word)), is_source);
        files.retain(|file| root_of(file) == root);
        source::parse_all(files.iter().copied());
        let files = files.into_iter().map(AsRef::as_ref).collect();
        let loaded = Rc::new((self.load)(&Sources { php, files, root, app: None }));
        self.loaded.borrow_mut().insert(root.to_owned(), Rc::clone(&loaded));
        loaded
    }
}
