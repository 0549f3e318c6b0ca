//! What Doctrine maps, by attributes or in XML.

use std::collections::BTreeMap;

use php::{ClassRef, Generic, MemberRef, Type, Value};
use syntax::Language;
use syntax::php::{ClassKind, NameKind};
use syntax::value::Node;

use super::sources::{Resolver, Sources};
use crate::app::{CONSTRUCTOR, KnownAttribute};

pub const ENTITY_REPOSITORY: &str = "Doctrine\\ORM\\EntityRepository";
const SERVICE_REPOSITORY: &str = "Doctrine\\Bundle\\DoctrineBundle\\Repository\\ServiceEntityRepository";
const OBJECT_REPOSITORY: &str = "Doctrine\\Persistence\\ObjectRepository";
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
    /// Each entity, with the repository that it names.
    entities: BTreeMap<String, Option<String>>,
    /// By a repository, the entities that name it or that it gives to its parent's constructor.
    served: BTreeMap<String, Vec<String>>,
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
    pub fn load(sources: &Sources<'_, '_>) -> Self {
        let mut mappings = Self::default();
        for class in sources.classes() {
            for entity in class.attributes().iter().filter(|attribute| attribute.is_orm("Entity")) {
                mappings.add_repository(class.name(), entity.arguments.argument(0, "repositoryClass"));
            }
            for property in class.methods_and_properties().filter(|member| !member.attributes().is_empty()) {
                mappings.add_property(sources, class, property);
            }
        }
        for file in sources
            .files_in(Language::Xml)
            .filter(|file| file.path.ends_with(".orm.xml") || file.path.ends_with(".dcm.xml"))
        {
            for (_, element) in file.facts().document.entries().filter(|(name, _)| XML_CLASSES.contains(name)) {
                mappings.add_element(&file.path, element);
            }
        }
        // `parent::__construct($registry, Post::class)`
        for class in sources.classes() {
            let passed = class.parent_call(CONSTRUCTOR).map(|call| call.arguments().argument(1, "entityClass"));
            if let Some(entity) = passed.and_then(Node::text)
                && sources.php.lineage(class).has(SERVICE_REPOSITORY)
            {
                mappings.served.insert(class.name().to_owned(), vec![entity.to_owned()]);
            }
        }
        mappings
    }

    fn add_repository(&mut self, entity: &str, repository: &Node) {
        let repository = class_named(repository, entity);
        if let Some(repository) = &repository {
            self.served.entry(repository.clone()).or_default().push(entity.to_owned());
        }
        self.entities.insert(entity.to_owned(), repository);
    }

    fn add_property(&mut self, sources: &Sources<'_, '_>, class: ClassRef<'_>, property: MemberRef<'_>) {
        let attribute = |name: &str| property.attributes().iter().find(|attribute| attribute.is_orm(name));
        let mut kinds =
            KINDS.iter().rev().filter_map(|(kind, name, parameters, _)| Some((*kind, attribute(name)?, *parameters)));
        let Some((kind, found, parameters)) = kinds.next() else { return };
        let positional = found.arguments.named(parameters);
        let setting = |name: &str| positional.get(name).or(found.arguments.get(name)).clone();
        let target = class_named(&sources.evaluate(setting("targetEntity").or(&setting("class"))), class.name());
        let is_typed_by_property =
            !matches!(kind, MappingKind::Column | MappingKind::OneToMany | MappingKind::ManyToMany);
        let ordered_by =
            attribute("OrderBy").into_iter().flat_map(|order| order.arguments.argument(0, "value").items());
        let mut named_fields = vec![setting("mappedBy"), setting("inversedBy"), setting("indexBy")];
        named_fields.extend(ordered_by.filter_map(|item| item.key.clone()));
        let mapping = Mapping {
            kind,
            file: class.path().to_owned(),
            settings: found.arguments.clone(),
            target: target.or_else(|| property.classes().first().filter(|_| is_typed_by_property).cloned()),
            is_inverse: !setting("mappedBy").is_null(),
            named_fields,
        };
        self.fields.insert((class.name().to_owned(), property.spelled().to_owned()), mapping);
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

    pub fn is_entity(&self, class: &str) -> bool {
        self.entities.contains_key(class)
    }

    pub fn repository_of(&self, entity: &str) -> Option<&str> {
        self.entities.get(entity)?.as_deref()
    }

    /// The entities of which a value is the repository. It has none where that is not known.
    pub fn entities_of<'a>(&self, resolver: Resolver<'_, 'a>, repository: &Value<'a>) -> Type<'a> {
        let php = resolver.php;
        // `@extends EntityRepository<Post>`. A repository that is not installed can have any other name.
        let is_repository = |generic: &Generic<'a>| {
            [ENTITY_REPOSITORY, SERVICE_REPOSITORY, OBJECT_REPOSITORY].contains(&&*generic.class)
                || php.declarations(NameKind::Class, &generic.class).is_empty()
        };
        for generic in php.generics_of(repository).into_iter().filter(is_repository) {
            if let [entity] = &generic.arguments[..]
                && let entity = entity.without_templates()
                && entity.has_objects()
            {
                return entity;
            }
        }
        let served_by = |class: ClassRef<'a>| {
            let lineage = php.lineage(class);
            lineage.classes.iter().find_map(|ancestor| self.served.get(ancestor.name())).into_iter().flatten()
        };
        let mut entities: Vec<&String> = repository.classes().iter().copied().flat_map(served_by).collect();
        // What a trait or an abstract class asks, it asks for each of its users.
        for &class in repository.classes().iter().filter(|class| class.is_own() && !self.served.is_empty()) {
            let is_shared_code = matches!(class.get().kind, ClassKind::Abstract | ClassKind::Trait);
            let subtypes = php.with_subtypes(class);
            if is_shared_code || subtypes.len() <= 2 {
                entities.extend(subtypes.into_iter().flat_map(served_by));
            }
        }
        entities.into_iter().map(|entity| resolver.instance(entity)).collect()
    }
}
