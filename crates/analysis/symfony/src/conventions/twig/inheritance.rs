//! Blocks and macros, along `extends`, `use` and `embed`.

use source::FileRange;
use syntax::CallKind;
use syntax::value::Node;

use super::OWN_MACRO;
use super::templates::Templates;
use crate::app::{App, Target};

/// A `block` or a `macro`.
pub struct Definition {
    pub name: String,
    pub place: FileRange,
    /// For a block inside `embed`, that template. Else null.
    embedded: Node,
}

/// The template in which a macro is looked for.
pub enum MacroSource {
    /// It is given by its path, for `_self`.
    File(String),
    Named(String),
}

impl MacroSource {
    pub fn of(called: &Target) -> Self {
        let owner = called.owner().to_owned();
        if called.kind() == OWN_MACRO { Self::File(owner) } else { Self::Named(owner) }
    }
}

pub struct Inheritance<'a, 'f> {
    app: &'a App<'f>,
    templates: &'a Templates,
}

impl<'a, 'f> Inheritance<'a, 'f> {
    pub fn new(app: &'a App<'f>, templates: &'a Templates) -> Self {
        Self { app, templates }
    }

    pub fn blocks(&self, file: &str) -> Vec<Definition> {
        self.definitions(file, "block")
    }

    pub fn macros(&self, file: &str) -> Vec<Definition> {
        self.definitions(file, "macro")
    }

    /// The nearest block that this one replaces.
    pub fn overridden_block(&self, block: &Definition) -> Option<Definition> {
        let mut inherited = self.files_above(block).into_iter().flat_map(|file| self.blocks(&file));
        inherited.find(|other| other.name == block.name && other.embedded.is_null())
    }

    /// Whether `block` replaces `original`, directly or not.
    pub fn overrides(&self, block: &Definition, original: &Definition) -> bool {
        original.embedded.is_null()
            && block.name == original.name
            && self.files_above(block).contains(&original.place.file)
    }

    /// The file in which the search for a macro starts.
    pub fn macro_source_file(&self, source: &MacroSource) -> Option<String> {
        match source {
            MacroSource::File(path) => Some(path.clone()),
            MacroSource::Named(name) => self.templates.file_of(self.app, name),
        }
    }

    /// That file or the nearest ancestor that defines the macro.
    pub fn file_with_macro(&self, source: &MacroSource, name: &str) -> Option<String> {
        let start = self.macro_source_file(source)?;
        let defines_it = |file: &String| self.macros(file).iter().any(|definition| definition.name == name);
        self.with_ancestors(vec![start]).into_iter().find(defines_it)
    }

    /// The arguments of each such tag in a file.
    fn tags(&self, path: &str, tag: &str) -> Vec<Node> {
        let Some(file) = self.app.files.get(path) else { return Vec::new() };
        let calls = file.facts().calls.iter().filter(|call| call.kind == CallKind::Tag && call.name == tag);
        calls.map(|call| call.arguments.clone()).collect()
    }

    fn definitions(&self, file: &str, tag: &str) -> Vec<Definition> {
        let definition = |arguments: &Node| {
            let name = arguments.at(0).text()?.to_owned();
            Some(Definition { name, place: FileRange::at(file, arguments.span), embedded: arguments.at(1).clone() })
        };
        self.tags(file, tag).iter().filter_map(definition).collect()
    }

    /// The files whose block of that name this one replaces, nearest first.
    fn files_above(&self, block: &Definition) -> Vec<String> {
        if block.embedded.is_null() {
            self.with_ancestors(vec![block.place.file.clone()]).split_off(1)
        } else {
            self.with_ancestors(self.files_named(&block.embedded))
        }
    }

    /// These files and those that they take blocks from, nearest first.
    fn with_ancestors(&self, mut files: Vec<String>) -> Vec<String> {
        let mut visited = 0;
        while let Some(file) = files.get(visited) {
            let tags = [self.tags(file, "use"), self.tags(file, "extends")].concat();
            for parent in tags.iter().flat_map(|arguments| self.files_named(arguments.at(0))) {
                if !files.contains(&parent) {
                    files.push(parent);
                }
            }
            visited += 1;
        }
        files
    }

    fn files_named(&self, names: &Node) -> Vec<String> {
        let names = self.app.evaluate(names);
        let texts = names.choices().into_iter().flat_map(Node::texts);
        texts.filter_map(|name| self.templates.file_of(self.app, name)).collect()
    }
}
