//! Classes, with their members and attributes.

use std::sync::Arc;

use php_ast::visitor::{Visitor, walk_class_member, walk_enum_member};
use php_ast::{
    BuiltinType, ClassBody, ClassConstDecl, ClassMember, ClassMemberKind, EnumMember, EnumMemberKind, Ident,
    MethodDecl, Modifiers, Name, Param, PropertyDecl, Stmt, StmtKind, TraitAdaptationKind, TraitUseDecl, TypeHint,
    TypeHintKind, Visibility,
};

use super::Reader;
use super::walk::Walked;
use crate::value::{Item, Node};
use crate::{Attribute, Class, Member, TraitRule};

/// The attributes that describe a promoted parameter as a property.
const DATA_ATTRIBUTES: [&str; 4] =
    ["Doctrine\\", "JMS\\", "Symfony\\Component\\Serializer\\", "Symfony\\Component\\Validator\\"];

/// A class, an interface, a trait or an enum.
pub struct Declaration<'tree, 'arena, 'src> {
    statement: &'tree Stmt<'arena, 'src>,
    name: Ident<'src>,
    extends: &'tree [Name<'arena, 'src>],
    implements: &'tree [Name<'arena, 'src>],
    attributes: &'tree [php_ast::Attribute<'arena, 'src>],
    parts: Vec<Part<'tree, 'arena, 'src>>,
}

impl<'tree, 'arena, 'src> Declaration<'tree, 'arena, 'src> {
    pub fn of(statement: &'tree Stmt<'arena, 'src>) -> Option<Self> {
        let parts = |body: &'tree ClassBody<'arena, 'src>| body.members.iter().map(Part::OfClass).collect();
        let plain =
            |name, attributes, parts| Self { statement, name, extends: &[], implements: &[], attributes, parts };
        match statement.kind {
            StmtKind::Class(class) => Some(Self {
                extends: class.extends.as_slice(),
                implements: &class.implements,
                ..plain(class.name?, &class.attributes, parts(&class.body))
            }),
            StmtKind::Interface(interface) => Some(Self {
                extends: &interface.extends,
                ..plain(interface.name, &interface.attributes, parts(&interface.body))
            }),
            StmtKind::Trait(declared) => Some(plain(declared.name, &declared.attributes, parts(&declared.body))),
            StmtKind::Enum(declared) => {
                let parts = declared.body.members.iter().map(Part::OfEnum).collect();
                Some(Self { implements: &declared.implements, ..plain(declared.name, &declared.attributes, parts) })
            }
            _ => None,
        }
    }
}

/// The parser has one type for what is in a class, and another for what is in an enum.
#[derive(Clone, Copy)]
enum Part<'tree, 'arena, 'src> {
    OfClass(&'tree ClassMember<'arena, 'src>),
    OfEnum(&'tree EnumMember<'arena, 'src>),
}

enum PartKind<'tree, 'arena, 'src> {
    Method(&'tree MethodDecl<'arena, 'src>),
    Property(&'tree PropertyDecl<'arena, 'src>),
    Constant(&'tree ClassConstDecl<'arena, 'src>),
    Traits(&'tree TraitUseDecl<'arena, 'src>),
    Case(Ident<'src>),
    Other,
}

impl<'tree, 'arena, 'src> Part<'tree, 'arena, 'src> {
    fn kind(self) -> PartKind<'tree, 'arena, 'src> {
        match self {
            Self::OfClass(member) => match &member.kind {
                ClassMemberKind::Method(method) => PartKind::Method(method),
                ClassMemberKind::Property(property) => PartKind::Property(property),
                ClassMemberKind::ClassConst(constant) => PartKind::Constant(constant),
                ClassMemberKind::TraitUse(used) => PartKind::Traits(used),
                _ => PartKind::Other,
            },
            Self::OfEnum(member) => match &member.kind {
                EnumMemberKind::Case(case) => PartKind::Case(case.name),
                EnumMemberKind::Method(method) => PartKind::Method(method),
                EnumMemberKind::Property(property) => PartKind::Property(property),
                EnumMemberKind::ClassConst(constant) => PartKind::Constant(constant),
                EnumMemberKind::TraitUse(used) => PartKind::Traits(used),
                _ => PartKind::Other,
            },
        }
    }

    fn walk(self, reader: &mut Reader<'_>) -> Walked {
        match self {
            Self::OfClass(member) => walk_class_member(reader, member),
            Self::OfEnum(member) => walk_enum_member(reader, member),
        }
    }
}

impl Reader<'_> {
    pub(super) fn visit_class(&mut self, declaration: &Declaration<'_, '_, '_>) -> Walked {
        let Declaration { statement, name, parts, .. } = declaration;
        let bases = self.classes_named(declaration.extends);
        let interfaces = self.classes_named(declaration.implements);
        let full_name = self.qualify(name.as_str().unwrap_or_default());
        // A method can declare a class.
        let outer_class = std::mem::replace(&mut self.class, full_name);
        let outer_parent = std::mem::replace(&mut self.parent, bases.concat());
        let outer_types = std::mem::take(&mut self.declared_types);
        let mut class = Class {
            name: self.class.clone(),
            file: self.path.to_owned(),
            span: name.span,
            is_concrete: matches!(statement.kind, StmtKind::Class(class) if !class.modifiers.is_abstract),
            is_interface: matches!(statement.kind, StmtKind::Interface(_)),
            attributes: self.attributes(declaration.attributes),
            ..Class::default()
        };
        // Properties first, since a method can come before the constructor that declares them.
        for part in parts {
            self.declare(*part, &mut class);
        }
        class.parents.extend(bases);
        class.parents.extend(interfaces);
        for part in parts {
            let PartKind::Method(method) = part.kind() else {
                part.walk(self)?;
                continue;
            };
            self.method_start = method.name.span.start;
            let returns = self.in_function(&method.params, |reader| part.walk(reader));
            class.members.push(Member { returns, ..self.method(method) });
        }
        for attribute in declaration.attributes {
            self.visit_attribute(attribute)?;
        }
        self.facts.classes.push(Arc::new(class));
        self.class = outer_class;
        self.parent = outer_parent;
        self.declared_types = outer_types;
        Walked::Continue(())
    }

    fn classes_named(&self, names: &[Name<'_, '_>]) -> Vec<String> {
        names.iter().map(|name| self.class_at(name.span())).collect()
    }

    /// Traits, constants and properties.
    fn declare(&mut self, part: Part<'_, '_, '_>, class: &mut Class) {
        match part.kind() {
            PartKind::Traits(used) => {
                class.parents.extend(self.classes_named(&used.traits));
                class
                    .trait_rules
                    .extend(used.adaptations.iter().flat_map(|adaptation| self.trait_rules(&adaptation.kind)));
            }
            PartKind::Case(name) => class.constants.push(Item::keyed(name.or_error(), Node::default())),
            PartKind::Constant(constant) => {
                class.constants.push(Item::keyed(constant.name.or_error(), self.value(&constant.value)));
            }
            PartKind::Property(property) => {
                let default = property.default.as_ref().map(|default| self.value(default));
                self.declare_property(self.property(property), default, class);
            }
            PartKind::Method(method) => {
                for promoted in method.params.iter().filter(|parameter| !parameter.modifiers.is_empty()) {
                    // Its other attributes are read with the constructor's parameters.
                    let mut attributes = self.attributes(&promoted.attributes);
                    attributes
                        .retain(|attribute| DATA_ATTRIBUTES.iter().any(|start| attribute.class.starts_with(start)));
                    let span = promoted.span;
                    let property = Member { attributes, span, ..self.parameter(promoted) };
                    let default = property.default.clone();
                    self.declare_property(property, default, class);
                }
            }
            PartKind::Other => {}
        }
    }

    fn trait_rules(&self, adaptation: &TraitAdaptationKind<'_, '_>) -> Vec<TraitRule> {
        let written = |name: &Name<'_, '_>| self.text(name.span()).to_owned();
        match adaptation {
            TraitAdaptationKind::Alias { trait_name, method, new_name: Some(alias), .. } => {
                let owner = trait_name.as_ref().map(|name| self.class_at(name.span()));
                vec![TraitRule::Alias { owner, method: written(method), alias: written(alias) }]
            }
            TraitAdaptationKind::Precedence { method, insteadof, .. } => {
                let owners = self.classes_named(insteadof).into_iter();
                owners.map(|owner| TraitRule::Hide { owner, method: written(method) }).collect()
            }
            _ => Vec::new(),
        }
    }

    fn declare_property(&mut self, property: Member, default: Option<Node>, class: &mut Class) {
        if let Some(default) = default {
            class.constants.push(Item::keyed(&property.name, default));
        }
        if let Some(declared) = property.types.first() {
            let access = format!("$this->{}", property.name.trim_start_matches('$'));
            self.declared_types.insert(access, declared.clone());
        }
        class.members.push(property);
    }

    fn method(&self, method: &MethodDecl<'_, '_>) -> Member {
        Member {
            name: method.name.as_str().unwrap_or_default().to_owned(),
            span: method.name.span,
            is_public: is_public(&method.modifiers),
            attributes: self.attributes(&method.attributes),
            parameters: method.params.iter().map(|parameter| self.parameter(parameter)).collect(),
            ..Member::default()
        }
    }

    fn property(&self, property: &PropertyDecl<'_, '_>) -> Member {
        let name = format!("${}", property.name);
        let docblock = property.doc_comment.as_ref();
        Member {
            is_annotated: docblock.is_some_and(|docblock| docblock.text.contains("@ORM\\")),
            name,
            span: property.name.span,
            is_public: is_public(&property.modifiers),
            attributes: self.attributes(&property.attributes),
            types: self.classes_in_type(property.type_hint.as_ref()),
            ..Member::default()
        }
    }

    fn parameter(&self, parameter: &Param<'_, '_>) -> Member {
        Member {
            name: format!("${}", parameter.name),
            span: parameter.name.span,
            is_public: is_public(&parameter.modifiers),
            attributes: self.attributes(&parameter.attributes),
            types: self.classes_in_type(parameter.type_hint.as_ref()),
            default: parameter.default.as_ref().map(|default| self.value(default)),
            is_variadic: parameter.variadic,
            ..Member::default()
        }
    }

    pub(super) fn classes_in_type(&self, hint: Option<&TypeHint<'_, '_>>) -> Vec<String> {
        let Some(hint) = hint else { return Vec::new() };
        match &hint.kind {
            TypeHintKind::Named(name) => vec![self.class_at(name.span())],
            TypeHintKind::Keyword(BuiltinType::Self_ | BuiltinType::Parent_, span) => vec![self.class_at(*span)],
            TypeHintKind::Nullable(inner) => self.classes_in_type(Some(inner)),
            TypeHintKind::Union(parts) | TypeHintKind::Intersection(parts) => {
                parts.iter().flat_map(|part| self.classes_in_type(Some(part))).collect()
            }
            _ => Vec::new(),
        }
    }

    fn attributes(&self, attributes: &[php_ast::Attribute<'_, '_>]) -> Vec<Attribute> {
        attributes.iter().map(|attribute| self.attribute(attribute)).collect()
    }

    fn attribute(&self, attribute: &php_ast::Attribute<'_, '_>) -> Attribute {
        let name = attribute.name.span();
        let arguments = self.arguments(name, &attribute.args);
        Attribute { class: self.class_at(name), arguments }
    }
}

fn is_public(modifiers: &Modifiers) -> bool {
    matches!(modifiers.visibility, None | Some(Visibility::Public))
}
