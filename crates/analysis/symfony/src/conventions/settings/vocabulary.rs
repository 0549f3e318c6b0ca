//! The names in a bundle's tree of settings. They are read without their places in it, which only running would tell.

use std::collections::{HashMap, HashSet};

use php::CallRef;
use source::File;
use syntax::php::CallKind;
use syntax::text::words_in;
use syntax::{Language, paths};

use crate::app::App;

const TREE_BUILDER: &str = "Symfony\\Component\\Config\\Definition\\Builder\\TreeBuilder";

/// What the keys below a node are. Of two nodes of one name, the later variant counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keys {
    Declared,
    /// They are declared, and code accepts other forms too.
    Normalised,
    /// The application names them, and each has declared keys.
    Entries,
    Free,
}

#[derive(Default)]
pub struct Vocabulary {
    /// The bundle's key.
    pub root: String,
    /// `None` for a node that is not seen to have children.
    nodes: HashMap<String, Option<Keys>>,
    normalised: HashSet<String>,
    /// Every word of the bundle's `DependencyInjection`, which can accept a key in other ways than by a node.
    words: HashSet<String>,
}

/// What an `end()` leaves.
#[derive(Clone, Copy)]
enum Open<'f> {
    Node(&'f str),
    Prototype(&'f str),
    Other,
}

impl Vocabulary {
    pub fn read(app: &App<'_>, bundle_folder: &str) -> Option<Self> {
        let folders =
            ["DependencyInjection", "src/DependencyInjection"].map(|inside| paths::prefix(bundle_folder) + inside);
        let mut files: Vec<_> = folders.iter().flat_map(|folder| app.files.on_disk(folder)).collect();
        files.retain(|file| file.language() == Some(Language::Php));
        let main = files
            .iter()
            .find(|file| ["Configuration.php", "MainConfiguration.php"].contains(&paths::file_name(&file.path)))?;
        let mut trees = CallRef::all_in(main).filter(|call| is_tree(*call));
        let method = php::ClassRef::named_in(main).find_map(|class| class.member("getConfigTreeBuilder"))?;
        let root = trees.find(|call| method.get().declaration.has(call.span()))?.first_string()?;
        // `canBeEnabled` and `canBeDisabled` add this one.
        let mut vocabulary = Self { root: root.to_owned(), words: ["enabled".to_owned()].into(), ..Self::default() };
        vocabulary.add_nodes(main);
        for file in &files {
            vocabulary.words.extend(words_in(file.text()).map(|(_, word)| word.to_owned()));
        }
        let is_closed = vocabulary.nodes.get(root).is_none_or(|keys| keys.is_none_or(|keys| keys == Keys::Declared));
        is_closed.then_some(vocabulary)
    }

    fn add_nodes(&mut self, file: &File) {
        let mut open = Vec::new();
        for call in CallRef::all_in(file) {
            let innermost = open.last().copied().unwrap_or(Open::Other);
            match (call.name(), innermost) {
                ("end", _) => _ = open.pop(),
                (method, _)
                    if is_tree(call)
                        || method == "node"
                        || (method.ends_with("Node") && call.first_string().is_some()) =>
                {
                    let name = call.first_string().unwrap_or_default();
                    self.note(name, (method == "variableNode").then_some(Keys::Free));
                    open.push(Open::Node(name));
                }
                ("ignoreExtraKeys", Open::Node(name) | Open::Prototype(name)) => self.note(name, Some(Keys::Free)),
                (method, Open::Node(name)) if method.ends_with("rototype") => {
                    let has_entries = method == "arrayPrototype" || call.first_string() == Some("array");
                    self.note(name, (!has_entries).then_some(Keys::Free));
                    open.push(Open::Prototype(name));
                }
                ("beforeNormalization", Open::Node(name)) => {
                    self.normalised.insert(name.to_owned());
                    open.push(Open::Other);
                }
                ("children", _) => {
                    match innermost {
                        Open::Node(name) => self.note(name, Some(Keys::Declared)),
                        Open::Prototype(name) => self.note(name, Some(Keys::Entries)),
                        Open::Other => {}
                    }
                    open.push(Open::Other);
                }
                (method, _) if method.ends_with("rototype") || matches!(method, "beforeNormalization" | "validate") => {
                    if let (Open::Prototype(name), true) = (innermost, method.ends_with("rototype")) {
                        self.note(name, Some(Keys::Free));
                    }
                    open.push(Open::Other);
                }
                _ => {}
            }
        }
    }

    fn note(&mut self, name: &str, keys: Option<Keys>) {
        let known = self.nodes.entry(name.to_owned()).or_default();
        *known = keys.max(*known);
    }

    pub fn has(&self, key: &str) -> bool {
        self.words.contains(key) || self.nodes.contains_key(key)
    }

    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        self.nodes.keys().map(String::as_str)
    }

    pub fn keys_below(&self, key: &str) -> Keys {
        match self.nodes.get(key).copied().flatten() {
            Some(Keys::Declared) if self.normalised.contains(key) => Keys::Normalised,
            keys => keys.unwrap_or(Keys::Free),
        }
    }
}

fn is_tree(call: CallRef<'_>) -> bool {
    call.kind() == CallKind::New && call.receiver().text() == Some(TREE_BUILDER)
}
