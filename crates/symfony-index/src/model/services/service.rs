//! One definition in the container.

use std::sync::Arc;

use crate::files::File;
use crate::model::{App, Place};
use crate::parse::Class;
use crate::value::{Item, Node};

#[derive(Clone)]
pub struct Service {
    pub id: String,
    pub place: Place,
    /// As written, with the file's `_defaults` in front.
    pub definition: Node,
    /// That file's `_instanceof`.
    pub conditionals: Node,
    /// For one that a `resource` found. Whether it is registered depends on its class.
    pub(super) discovered_in: Option<Arc<File>>,
}

impl Service {
    /// `siblings` is the `services` block that it is written in.
    pub(super) fn read(id: &str, place: Place, written: &Node, siblings: &Node) -> Self {
        let settings = [siblings.get("_defaults").items(), long_form(written).items()].concat();
        let definition = Node::array(place.line, settings);
        let conditionals = siblings.get("_instanceof").clone();
        Self { id: id.to_owned(), place, definition, conditionals, discovered_in: None }
    }

    pub(super) fn new_alias(id: &str, target: &str, place: Place) -> Self {
        let definition = alias_definition(place.line, target);
        Self { id: id.to_owned(), place, definition, conditionals: Node::default(), discovered_in: None }
    }

    pub fn alias_of(&self) -> Option<&str> {
        self.definition.get("alias").text()
    }

    pub fn is_abstract(&self) -> bool {
        self.definition.get("abstract").is_true()
    }

    /// A `resource` registers only concrete classes, and only those whose attributes allow it.
    pub(super) fn is_registered(&self, app: &App<'_>) -> bool {
        let Some(file) = &self.discovered_in else { return true };
        let mut classes = file.facts().classes.iter();
        classes.any(|class| attributes_allow(app, class) && class.name == self.id && class.is_concrete)
    }
}

/// With `'@id'` and a list of arguments spelled out.
pub fn long_form(written: &Node) -> Node {
    match written.text() {
        Some(alias) => alias_definition(written.line, alias.trim_start_matches('@')),
        None if !written.at(0).is_null() => Node::array(written.line, [Item::keyed("arguments", written.clone())]),
        None => written.clone(),
    }
}

fn alias_definition(line: u32, target: &str) -> Node {
    Node::array(line, [Item::keyed("alias", Node::string(line, target))])
}

fn attributes_allow(app: &App<'_>, class: &Class) -> bool {
    let attributes = |name| app.attribute_arguments(&class.attributes, name);
    let names_this_env = |arguments: &Node| arguments.argument(0, "env").text() == Some(&app.env);
    let only_in = attributes("When");
    (only_in.is_empty() || only_in.iter().any(names_this_env))
        && !attributes("WhenNot").iter().any(names_this_env)
        && attributes("Exclude").is_empty()
}
