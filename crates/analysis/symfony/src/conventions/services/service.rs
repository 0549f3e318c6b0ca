//! One definition in the container.

use std::rc::Rc;
use std::sync::Arc;

use php::ClassRef;
use source::{File, FileRange};
use syntax::value::{Item, Node, Text};

use super::tag::Tag;
use crate::app::App;

/// The version since which autoconfiguration keeps these classes out of the container.
const EXCLUDES_SINCE: (u32, u32) = (7, 3);
const EXCLUDING_ATTRIBUTES: [&str; 5] = [
    "Attribute",
    "Doctrine\\ORM\\Mapping\\Embeddable",
    "Doctrine\\ORM\\Mapping\\Entity",
    "Doctrine\\ORM\\Mapping\\MappedSuperclass",
    "Symfony\\Component\\Messenger\\Attribute\\AsMessage",
];
const EXCLUDING_PARENTS: [&str; 3] = [
    "PHPUnit\\Framework\\TestCase",
    "Symfony\\Component\\DependencyInjection\\Compiler\\CompilerPassInterface",
    "Symfony\\Component\\Validator\\Constraint",
];

#[derive(Clone)]
pub struct Service {
    pub id: Text,
    pub place: FileRange,
    /// As written, with the file's `_defaults` in front.
    pub definition: Rc<Node>,
    /// That file's `_instanceof`.
    pub conditionals: Rc<Node>,
    /// These three are read from the definition once, since every environment follows them for every service.
    pub(super) alias: Option<Text>,
    pub(super) class: Option<Text>,
    pub(super) parent: Option<Text>,
    /// For one that a `resource` found. Whether it is registered depends on its class.
    pub(super) discovered_in: Option<Arc<File>>,
}

/// What a `services` block gives to each of its definitions.
#[derive(Default)]
pub(super) struct Inherited {
    defaults: Node,
    conditionals: Rc<Node>,
}

impl Inherited {
    pub fn from_block(block: &Node) -> Self {
        Self { defaults: block.get("_defaults").clone(), conditionals: Rc::new(block.get("_instanceof").clone()) }
    }
}

impl Service {
    pub(super) fn read(id: impl Into<Text>, place: FileRange, written: &Node, inherited: &Inherited) -> Self {
        let settings = [inherited.defaults.items(), long_form(written).items()].concat();
        let definition = Node::array(place.span(), settings);
        Self::new(id.into(), place, definition, Rc::clone(&inherited.conditionals))
    }

    pub(super) fn new_alias(id: impl Into<Text>, target: &str, place: FileRange) -> Self {
        let definition = alias_definition(Node::string(place.span(), target));
        Self::new(id.into(), place, definition, Rc::default())
    }

    fn new(id: Text, place: FileRange, definition: Node, conditionals: Rc<Node>) -> Self {
        let [alias, class, parent] = ["alias", "class", "parent"].map(|key| definition.get(key).spelled().cloned());
        Self { id, place, definition: Rc::new(definition), conditionals, alias, class, parent, discovered_in: None }
    }

    pub fn alias_of(&self) -> Option<&str> {
        self.alias.as_deref()
    }

    pub fn is_abstract(&self) -> bool {
        self.definition.get("abstract").is_true()
    }

    /// Those that are written in its definition, or in the file's `_defaults`.
    pub fn tags(&self) -> Vec<Tag> {
        let lists = self.definition.entries().filter(|(key, _)| *key == "tags");
        lists.flat_map(|(_, list)| Tag::read_all(&self.place.file, list)).collect()
    }

    /// A `resource` registers only concrete classes, and only those whose attributes allow it.
    pub(super) fn is_registered(&self, app: &App<'_>) -> bool {
        let Some(file) = &self.discovered_in else { return true };
        let mut classes = ClassRef::named_in(file);
        let Some(class) = classes.find(|class| self.id == class.name() && class.is_concrete()) else { return false };
        let is_autoconfigured = self.definition.get("autoconfigure").is_true();
        attributes_allow(app, class) && !(is_autoconfigured && is_excluded_by_framework(app, class))
    }
}

/// With `'@id'` and a list of arguments spelled out.
pub fn long_form(written: &Node) -> Node {
    match written.text() {
        Some(alias) => alias_definition(written.part(alias.trim_start_matches('@'))),
        None if is_short_for_arguments(written) => {
            Node::array(written.span, [Item::keyed("arguments", written.clone())])
        }
        None => written.clone(),
    }
}

/// `['@a']` and `{ $name: '@a' }`. No setting of a definition begins with `$`.
fn is_short_for_arguments(written: &Node) -> bool {
    !written.at(0).is_null() || written.entries().any(|(key, _)| key.starts_with('$'))
}

fn alias_definition(target: Node) -> Node {
    Node::array(target.span, [Item::keyed("alias", target)])
}

fn attributes_allow(app: &App<'_>, class: ClassRef<'_>) -> bool {
    let attributes = |name| app.attribute_arguments(class.attributes(), name);
    let names_this_env = |arguments: &Node| arguments.argument(0, "env").text() == Some(&app.env);
    let only_in = attributes("When");
    (only_in.is_empty() || only_in.iter().any(names_this_env))
        && !attributes("WhenNot").iter().any(names_this_env)
        && attributes("Exclude").is_empty()
}

fn is_excluded_by_framework(app: &App<'_>, class: ClassRef<'_>) -> bool {
    let is_marked = class.attributes().iter().any(|attribute| EXCLUDING_ATTRIBUTES.contains(&attribute.class.as_str()))
        || class.supertypes().any(|parent| EXCLUDING_PARENTS.contains(&parent));
    // A kernel can be a compiler pass, and is a service all the same.
    is_marked
        && !class.name().ends_with("Kernel")
        && app.framework_version().is_none_or(|version| version >= EXCLUDES_SINCE)
}
