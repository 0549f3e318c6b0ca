//! Classes, with their members and attributes.

use std::sync::Arc;

use super::Reader;
use crate::parse::syntax::{Syntax, children, children_of_kind, field_children, first_child, line_of};
use crate::parse::{Attribute, CallKind, Class, Member};
use crate::value::{Item, Node};

impl Reader<'_> {
    pub(super) fn visit_class(&mut self, node: Syntax<'_>) {
        let members = field_children(node, "body");
        let traits = self.names_in(&members, "use_declaration");
        let bases = self.names_in(&children(node), "base_clause");
        let interfaces = self.names_in(&children(node), "class_interface_clause");
        self.class = self.qualify(self.field(node, "name"));
        self.parent = bases.concat();
        let is_abstract = children_of_kind(node, "abstract_modifier").next().is_some();
        let mut class = Class {
            name: self.class.clone(),
            file: self.path.to_owned(),
            line: node.child_by_field_name("name").map_or(0, line_of),
            is_concrete: node.kind() == "class_declaration" && !is_abstract,
            is_interface: node.kind() == "interface_declaration",
            parents: [traits, bases, interfaces].concat(),
            attributes: self.attributes(node),
            ..Class::default()
        };
        // Properties first, since a method can come before the constructor that declares them.
        for member in &members {
            self.declare_constants_and_properties(*member, &mut class);
        }
        for member in members {
            if member.kind() == "method_declaration" {
                class.members.push(self.visit_function(member));
            } else {
                self.visit(member);
            }
        }
        if let Some(attributes) = node.child_by_field_name("attributes") {
            self.visit(attributes);
        }
        self.record_docblock_routes(node);
        self.facts.classes.push(Arc::new(class));
        self.class.clear();
        self.declared_types.clear();
    }

    /// The classes that the clauses of this kind name.
    fn names_in(&self, nodes: &[Syntax<'_>], kind: &str) -> Vec<String> {
        let clauses = nodes.iter().copied().filter(|node| node.kind() == kind);
        let names = clauses.flat_map(children).filter(|part| part.kind() != "use_list");
        names.map(|name| self.resolve(self.text(name))).collect()
    }

    fn record_docblock_routes(&mut self, class: Syntax<'_>) {
        let mut nodes = Vec::new();
        if let Some(body) = class.child_by_field_name("body") {
            nodes.extend(body.named_children(&mut body.walk()));
        }
        nodes.extend(class.prev_named_sibling());
        for node in nodes {
            if node.kind() == "comment" && self.text(node).contains("* @Route(") {
                self.record(CallKind::Annotation, "Route", line_of(node), Node::default());
            }
        }
    }

    fn declare_constants_and_properties(&mut self, declaration: Syntax<'_>, class: &mut Class) {
        let parameters = field_children(declaration, "parameters");
        for part in children(declaration).into_iter().chain(parameters) {
            match (part.kind(), &children(part)[..]) {
                ("const_element", [name, value]) => {
                    class.constants.push(Item::keyed(self.text(*name), self.value(*value)))
                }
                ("property_element", _) => self.declare_property(part, self.member(declaration), class),
                ("property_promotion_parameter", _) => {
                    // Its attributes are read with the constructor's parameters.
                    let property = Member { attributes: Vec::new(), ..self.member(part) };
                    self.declare_property(part, property, class);
                }
                _ => {}
            }
        }
    }

    fn declare_property(&mut self, node: Syntax<'_>, mut property: Member, class: &mut Class) {
        property.name = self.field(node, "name").to_owned();
        property.line = line_of(node);
        if let Some(default) = self.field_value(node, "default_value") {
            class.constants.push(Item::keyed(&property.name, default));
        }
        if let Some(declared) = property.types.first() {
            let access = format!("$this->{}", property.name.trim_start_matches(['&', '$']));
            self.declared_types.insert(access, declared.clone());
        }
        class.members.push(property);
    }

    pub(super) fn visit_function(&mut self, node: Syntax<'_>) -> Member {
        let mut function = self.member(node);
        let outer_types = self.declared_types.clone();
        let outer_returns = std::mem::take(&mut self.returns);
        for parameter in &function.parameters {
            match parameter.types.first() {
                Some(class) => self.declared_types.insert(parameter.name.clone(), class.clone()),
                None => self.declared_types.remove(&parameter.name),
            };
        }
        for child in children(node) {
            self.visit(child);
        }
        self.declared_types = outer_types;
        function.returns = std::mem::replace(&mut self.returns, outer_returns);
        function
    }

    fn member(&self, node: Syntax<'_>) -> Member {
        let is_hidden = children(node).into_iter().any(|child| matches!(self.text(child), "private" | "protected"));
        let parameters = field_children(node, "parameters");
        Member {
            name: self.field(node, "name").to_owned(),
            line: line_of(node.child_by_field_name("name").unwrap_or(node)),
            is_public: !is_hidden,
            attributes: self.attributes(node),
            types: node.child_by_field_name("type").map(|declared| self.classes_in_type(declared)).unwrap_or_default(),
            parameters: parameters.into_iter().map(|parameter| self.member(parameter)).collect(),
            default: self.field_value(node, "default_value"),
            returns: Vec::new(),
        }
    }

    fn classes_in_type(&self, node: Syntax<'_>) -> Vec<String> {
        if node.kind() == "named_type" {
            return vec![self.resolve(self.text(node))];
        }
        children(node).into_iter().flat_map(|part| self.classes_in_type(part)).collect()
    }

    fn attributes(&self, node: Syntax<'_>) -> Vec<Attribute> {
        let groups = field_children(node, "attributes");
        groups.into_iter().flat_map(children).map(|attribute| self.attribute(attribute)).collect()
    }

    fn attribute(&self, node: Syntax<'_>) -> Attribute {
        let name = first_child(node).map_or("", |name| self.text(name));
        let arguments = self.arguments(node.child_by_field_name("parameters"));
        Attribute { class: self.resolve(name), arguments: Node { line: line_of(node), ..arguments } }
    }
}
