//! What Doctrine maps, by attributes or in XML.

use std::collections::BTreeMap;

use syntax::value::{Hint, Node};
use syntax::{Class, Language, Member};

use super::hierarchy::Hierarchy;
use crate::app::{App, CONSTRUCTOR, KnownAttribute};

pub const ORM_NAMESPACE: &str = "Doctrine\\ORM\\Mapping\\";
const XML_CLASSES: [&str; 3] = ["entity", "mapped-superclass", "embeddable"];
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MappingKind {
    Column,
    Embedded,
    ManyToOne,
    OneToOne,
    OneToMany,
    ManyToMany,
}

/// Each with its attribute, that attribute's positional parameters, and its element.
const KINDS: [(MappingKind, &str, &[&str], &str); 7] = [
    (MappingKind::Column, "Column", &["name"], "field"),
    (MappingKind::Column, "Column", &["name"], "id"),
    (MappingKind::Embedded, "Embedded", &["class", "columnPrefix"], "embedded"),
    (MappingKind::ManyToOne, "ManyToOne", &["targetEntity", "cascade", "fetch", "inversedBy"], "many-to-one"),
    (MappingKind::OneToOne, "OneToOne", &["targetEntity", "mappedBy", "inversedBy"], "one-to-one"),
    (MappingKind::OneToMany, "OneToMany", &["targetEntity", "mappedBy"], "one-to-many"),
    (MappingKind::ManyToMany, "ManyToMany", &["targetEntity", "mappedBy", "inversedBy"], "many-to-many"),
];

/// Of one field.
pub struct Mapping {
    pub kind: MappingKind,
    pub file: String,
    /// The attribute's arguments, or the element.
    pub settings: Node,
    pub target: Option<String>,
    /// Whether the other side of the association has the column or the table.
    pub is_inverse: bool,
    /// The fields of the target that it names.
    pub named_fields: Vec<Node>,
}

#[derive(Default)]
pub struct Mappings {
    /// By the class that maps it, and its name with `$`.
    pub fields: BTreeMap<(String, String), Mapping>,
    /// Each class that is mapped in XML, with that file and its element.
    pub in_xml: BTreeMap<String, (String, Node)>,
    repositories: BTreeMap<String, String>,
}

/// A class with no namespace is in that of the class which names it.
fn class_named(name: &Node, from: &str) -> Option<String> {
    let name = name.text()?.trim_start_matches('\\');
    match from.rsplit_once('\\') {
        Some((namespace, _)) if !name.contains('\\') => Some(format!("{namespace}\\{name}")),
        _ => Some(name.to_owned()),
    }
}

/// Of an XML element.
pub fn children<'n>(element: &'n Node, name: &'n str) -> impl Iterator<Item = &'n Node> {
    element.entries().filter(move |(key, _)| *key == name).map(|(_, child)| child)
}

impl Mappings {
    pub fn load(classes: &Hierarchy<'_, '_>) -> Self {
        let app = classes.app;
        let mut mappings = Self::default();
        for class in app.classes_with_links() {
            for entity in class.attributes.iter().filter(|attribute| attribute.is_orm("Entity")) {
                mappings.add_repository(&class.name, entity.arguments.argument(0, "repositoryClass"));
            }
            for property in class.members.iter().filter(|member| !member.attributes.is_empty()) {
                mappings.add_property(app, class, property);
            }
        }
        for file in app
            .files_in(Language::Xml)
            .filter(|file| file.path.ends_with(".orm.xml") || file.path.ends_with(".dcm.xml"))
        {
            for (_, element) in file.facts().document.entries().filter(|(name, _)| XML_CLASSES.contains(name)) {
                mappings.add_element(&file.path, element);
            }
        }
        mappings
    }

    fn add_repository(&mut self, entity: &str, repository: &Node) {
        self.repositories.extend(class_named(repository, entity).map(|repository| (entity.to_owned(), repository)));
    }

    fn add_property(&mut self, app: &App<'_>, class: &Class, property: &Member) {
        let attribute = |name: &str| property.attributes.iter().find(|attribute| attribute.is_orm(name));
        let mut kinds =
            KINDS.iter().rev().filter_map(|(kind, name, parameters, _)| Some((*kind, attribute(name)?, *parameters)));
        let Some((kind, found, parameters)) = kinds.next() else { return };
        let positional = found.arguments.named(parameters);
        let setting = |name: &str| positional.get(name).or(found.arguments.get(name)).clone();
        let target = class_named(&app.evaluate(setting("targetEntity").or(&setting("class"))), &class.name);
        let is_typed_by_property =
            !matches!(kind, MappingKind::Column | MappingKind::OneToMany | MappingKind::ManyToMany);
        let ordered_by =
            attribute("OrderBy").into_iter().flat_map(|order| order.arguments.argument(0, "value").items());
        let mut named_fields = vec![setting("mappedBy"), setting("inversedBy"), setting("indexBy")];
        named_fields.extend(ordered_by.filter_map(|item| item.key.clone()));
        let mapping = Mapping {
            kind,
            file: class.file.clone(),
            settings: found.arguments.clone(),
            target: target.or_else(|| property.types.first().filter(|_| is_typed_by_property).cloned()),
            is_inverse: !setting("mappedBy").is_null(),
            named_fields,
        };
        self.fields.insert((class.name.clone(), property.name.clone()), mapping);
    }

    fn add_element(&mut self, file: &str, element: &Node) {
        let Some(class) = element.get("name").text() else { return };
        self.add_repository(class, element.get("repository-class"));
        self.in_xml.insert(class.to_owned(), (file.to_owned(), element.clone()));
        for (kind, _, _, tag) in KINDS {
            for field in children(element, tag) {
                let Some(name) = field.get("name").or(field.get("field")).text() else { continue };
                let mut named_fields =
                    ["mapped-by", "inversed-by", "index-by"].map(|key| field.get(key).clone()).to_vec();
                named_fields
                    .extend(children(field.get("order-by"), "order-by-field").map(|order| order.get("name").clone()));
                let mapping = Mapping {
                    kind,
                    file: file.to_owned(),
                    settings: field.clone(),
                    target: class_named(field.get("target-entity").or(field.get("class")), class),
                    is_inverse: !field.get("mapped-by").is_null(),
                    named_fields,
                };
                self.fields.insert((class.to_owned(), format!("${name}")), mapping);
            }
        }
    }

    /// The class that a property leads to, and whether it has many of them.
    pub fn target(&self, class: &str, property: &str) -> Option<(&str, bool)> {
        let mapping = self.fields.get(&(class.to_owned(), property.to_owned()))?;
        Some((mapping.target.as_deref()?, matches!(mapping.kind, MappingKind::OneToMany | MappingKind::ManyToMany)))
    }

    pub fn repository_of(&self, entity: &str) -> Option<&str> {
        self.repositories.get(entity).map(String::as_str)
    }

    /// The entities that a repository says it is for, or else that say so.
    pub fn entities_of(&self, classes: &Hierarchy<'_, '_>, repository: &str) -> Vec<String> {
        if !classes.lineage(repository).names().any(|name| name.contains("Repository")) {
            return Vec::new();
        }
        if let Some(entity) = classes.lineage(repository).found.iter().find_map(|class| entity_in(classes, class)) {
            return vec![entity];
        }
        // What a trait or an abstract class asks, it asks for each of its users.
        let is_shared_code = classes
            .app
            .class(repository)
            .is_some_and(|class| !class.is_concrete && !class.is_interface && classes.app.files.is_listed(&class.file));
        let is_own = classes.app.class(repository).is_some_and(|class| classes.app.files.is_listed(&class.file));
        let mut descendants = classes.descendants(repository);
        if !is_shared_code && (descendants.len() > 1 || !is_own) {
            descendants.clear();
        }
        let is_it = |class: &str| class == repository || descendants.contains(&class);
        let naming_it = self.repositories.iter().filter(|(_, class)| is_it(class)).map(|(entity, _)| entity.clone());
        let below = descendants.iter().filter_map(|class| entity_in(classes, &*classes.app.class(class)?));
        naming_it.chain(below).collect()
    }
}

/// `parent::__construct($registry, Post::class)`, or `@extends EntityRepository<Post>`.
fn entity_in(classes: &Hierarchy<'_, '_>, repository: &Class) -> Option<String> {
    let to_parent = classes.app.php_class(repository)?.parent_call(CONSTRUCTOR);
    let passed = to_parent.and_then(|call| call.arguments().argument(1, "entityClass").text());
    match (passed, &repository.type_argument) {
        (Some(entity), _) => Some(entity.to_owned()),
        (_, Some(Hint::Object { class, .. })) if !classes.is_type_parameter(class) => Some(class.clone()),
        _ => None,
    }
}
