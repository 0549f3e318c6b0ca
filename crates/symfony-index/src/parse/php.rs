//! PHP's classes, with their attributes, and the calls that can name something.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Attribute, Call, Class, Facts, Kind, Member, Syntax, children, fluent, line_of, syntax};
use crate::value::{Item, Node};

/// The methods that `model` has a use for.
const METHODS: [&str; 20] = [
    "addListener",
    "display",
    "forward",
    "generate",
    "generateUrl",
    "get",
    "getParameter",
    "has",
    "htmlTemplate",
    "load",
    "redirectToRoute",
    "render",
    "renderBlock",
    "renderBlockView",
    "renderForm",
    "renderView",
    "setName",
    "stream",
    "textTemplate",
    "__construct",
];

#[derive(Default)]
pub struct Reader<'a> {
    pub path: &'a str,
    source: &'a str,
    namespace: String,
    /// By their alias in lower case.
    imports: HashMap<String, String>,
    pub class: String,
    pub parent: String,
    /// The declared class of `$variable` and of `$this->property`.
    types: HashMap<String, String>,
    /// Of the function that is being read.
    results: Vec<Node>,
    facts: Facts,
}

pub fn parse(path: &str, source: &str) -> Facts {
    let (tree, error) = syntax(&tree_sitter_php::LANGUAGE_PHP.into(), source);
    let mut reader = Reader { path, source, ..Reader::default() };
    if let Some(tree) = &tree {
        reader.visit(tree.root_node());
    }
    let returned = reader.results.pop().unwrap_or_default();
    Facts { error, document: reader.facts.document.or(&returned).clone(), ..reader.facts }
}

impl<'a> Reader<'a> {
    pub fn text(&self, node: Syntax<'_>) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub fn field(&self, node: Syntax<'_>, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    /// A class's full name.
    pub fn resolve(&self, name: &str) -> String {
        let (first, rest) = name.split_at(name.find('\\').unwrap_or(name.len()));
        match first.to_ascii_lowercase().as_str() {
            "" => rest.trim_start_matches('\\').to_owned(),
            "self" | "static" => self.class.clone(),
            "parent" => self.parent.clone(),
            "namespace" => self.qualify(rest.trim_start_matches('\\')),
            alias => self.imports.get(alias).map_or_else(|| self.qualify(name), |full| format!("{full}{rest}")),
        }
    }

    fn qualify(&self, name: &str) -> String {
        if self.namespace.is_empty() { name.to_owned() } else { format!("{}\\{name}", self.namespace) }
    }

    fn visit(&mut self, node: Syntax<'_>) {
        match node.kind() {
            "namespace_definition" => {
                (self.namespace, self.imports) = (self.field(node, "name").into(), HashMap::new())
            }
            "namespace_use_declaration" => return self.import(node, ""),
            "class_declaration" | "interface_declaration" | "trait_declaration" | "enum_declaration" => {
                return self.class(node);
            }
            "anonymous_function" | "arrow_function" | "function_definition" | "method_declaration" => {
                return drop(self.function(node));
            }
            "return_statement" | "yield_expression" => self.result(node),
            "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => self.call(node),
            "object_creation_expression" => {
                if let [class, arguments] = children(node)[..]
                    && let class = self.resolve(self.text(class))
                    && class.starts_with("Twig\\Twig")
                {
                    self.record(Kind::New, &class, line_of(node), self.arguments(Some(arguments)));
                }
            }
            "array_element_initializer" if self.text(node).get(1..).is_some_and(|it| it.starts_with("data-")) => {
                let item = self.item(node);
                self.record(
                    Kind::Attribute,
                    item.name().unwrap_or_default(),
                    line_of(node),
                    Node::array(0, [item.node.clone()]),
                );
            }
            "string" | "encapsed_string" if self.text(node).trim_end_matches(['"', '\'']).ends_with(".twig") => {
                self.record(Kind::Mention, "", line_of(node), Node::array(0, [self.value(node)]));
            }
            _ => {}
        }
        node.named_children(&mut node.walk()).for_each(|child| self.visit(child));
    }

    fn record(&mut self, kind: Kind, name: &str, line: u32, arguments: Node) {
        let (name, owner) = (name.to_owned(), self.class.clone());
        self.facts.calls.push(Call { kind, name, line, arguments, receiver: String::new(), owner });
    }

    fn import(&mut self, node: Syntax<'_>, prefix: &str) {
        let mut prefix = prefix.to_owned();
        // `use function` and `use const` name no class.
        for child in children(node)
            .into_iter()
            .filter(|it| [node, *it].iter().all(|it| it.child_by_field_name("type").is_none()))
        {
            match child.kind() {
                "namespace_name" => prefix = format!("{}\\", self.text(child)),
                "namespace_use_group" => self.import(child, &prefix),
                _ => {
                    let name = format!("{prefix}{}", children(child).first().map_or("", |it| self.text(*it)));
                    let alias = Some(self.field(child, "alias")).filter(|it| !it.is_empty());
                    let alias = alias.or(name.rsplit('\\').next()).unwrap_or_default().to_ascii_lowercase();
                    self.imports.insert(alias, name.trim_start_matches('\\').to_owned());
                }
            }
        }
    }

    fn result(&mut self, node: Syntax<'_>) {
        let Some(&value) = children(node).first() else { return };
        if value.kind() == "array_element_initializer" {
            self.results.push(Node::array(line_of(node), [self.item(value)]));
        } else if value.kind() == "anonymous_function" && self.class.is_empty() {
            self.facts.document = fluent::document(self, value);
        } else {
            self.results.push(self.value(value));
        }
    }

    fn call(&mut self, node: Syntax<'_>) {
        let Some(name) = node.child_by_field_name("name").filter(|it| METHODS.contains(&self.text(*it))) else {
            return;
        };
        let object: String =
            [self.field(node, "object"), self.field(node, "scope")].concat().split_whitespace().collect();
        let object = object.replace("?->", "->");
        self.record(
            Kind::Method,
            self.text(name),
            line_of(name),
            self.arguments(node.child_by_field_name("arguments")),
        );
        if let Some(call) = self.facts.calls.last_mut() {
            call.receiver = self.types.get(&object).cloned().unwrap_or(object);
        }
    }

    fn class(&mut self, node: Syntax<'_>) {
        let name = self.qualify(self.field(node, "name"));
        let body = node.child_by_field_name("body");
        let parts = [body.map(children).unwrap_or_default(), children(node)].concat();
        let named = |kind: &str| -> Vec<String> {
            let names = parts.iter().filter(|it| it.kind() == kind).flat_map(|it| children(*it));
            names.filter(|it| it.kind() != "use_list").map(|it| self.resolve(self.text(it))).collect()
        };
        let parents = ["use_declaration", "base_clause", "class_interface_clause"].map(named);
        (self.class, self.parent) = (name.clone(), parents[1].concat());
        let mut class = Class {
            name,
            file: self.path.to_owned(),
            line: node.child_by_field_name("name").map_or(0, line_of),
            is_concrete: node.kind() == "class_declaration"
                && !children(node).iter().any(|it| it.kind() == "abstract_modifier"),
            is_interface: node.kind() == "interface_declaration",
            parents: parents.concat(),
            attributes: self.attributes(node),
            ..Class::default()
        };
        // Properties first, since a method can come before the constructor that declares them.
        let members = body.map(children).unwrap_or_default();
        members.iter().for_each(|member| self.declare(*member, &mut class));
        for member in members {
            if member.kind() == "method_declaration" {
                class.members.push(self.function(member));
            } else {
                self.visit(member);
            }
        }
        node.child_by_field_name("attributes").into_iter().for_each(|attributes| self.visit(attributes));
        let comments = body.into_iter().flat_map(|body| body.named_children(&mut body.walk()).collect::<Vec<_>>());
        for comment in comments.chain(node.prev_named_sibling()).filter(|it| it.kind() == "comment") {
            if self.text(comment).contains("* @Route(") {
                self.record(Kind::Annotation, "Route", line_of(comment), Node::default());
            }
        }
        self.facts.classes.push(Arc::new(class));
        self.class.clear();
        self.types.clear();
    }

    /// Constants and properties.
    fn declare(&mut self, node: Syntax<'_>, class: &mut Class) {
        let parameters = node.child_by_field_name("parameters").map(children).unwrap_or_default();
        for part in children(node).into_iter().chain(parameters) {
            let mut property = match (part.kind(), &children(part)[..]) {
                ("const_element", [name, value]) => {
                    class.constants.push(Item::keyed(self.text(*name), self.value(*value)));
                    continue;
                }
                ("property_element", _) => self.member(node),
                ("property_promotion_parameter", _) => Member { attributes: Vec::new(), ..self.member(part) },
                _ => continue,
            };
            (property.name, property.line) = (self.field(part, "name").to_owned(), line_of(part));
            if let Some(default) = part.child_by_field_name("default_value") {
                class.constants.push(Item::keyed(&property.name, self.value(default)));
            }
            let access = format!("$this->{}", property.name.trim_start_matches(['&', '$']));
            self.types.extend(property.types.first().map(|class| (access, class.clone())));
            class.members.push(property);
        }
    }

    fn member(&self, node: Syntax<'_>) -> Member {
        let is_hidden = |it: &Syntax<'_>| ["private", "protected"].contains(&self.text(*it));
        let mut pending: Vec<Syntax<'_>> = node.child_by_field_name("type").into_iter().collect();
        let mut types = Vec::new();
        while let Some(part) = pending.pop() {
            match part.kind() {
                "named_type" => types.insert(0, self.resolve(self.text(part))),
                _ => pending.extend(children(part)),
            }
        }
        let parameters = node.child_by_field_name("parameters").map(children).unwrap_or_default();
        Member {
            name: self.field(node, "name").to_owned(),
            line: line_of(node.child_by_field_name("name").unwrap_or(node)),
            is_public: !children(node).iter().any(is_hidden),
            attributes: self.attributes(node),
            types,
            parameters: parameters.into_iter().map(|parameter| self.member(parameter)).collect(),
            results: node.child_by_field_name("default_value").map(|it| self.value(it)).into_iter().collect(),
        }
    }

    fn function(&mut self, node: Syntax<'_>) -> Member {
        let (member, types, results) = (self.member(node), self.types.clone(), std::mem::take(&mut self.results));
        for parameter in &member.parameters {
            self.types.remove(&parameter.name);
            self.types.extend(parameter.types.first().map(|class| (parameter.name.clone(), class.clone())));
        }
        children(node).into_iter().for_each(|child| self.visit(child));
        self.types = types;
        Member { results: std::mem::replace(&mut self.results, results), ..member }
    }

    fn attributes(&self, node: Syntax<'_>) -> Vec<Attribute> {
        let attribute = |it: Syntax<'_>| Attribute {
            class: self.resolve(children(it).first().map_or("", |name| self.text(*name))),
            arguments: Node { line: line_of(it), ..self.arguments(it.child_by_field_name("parameters")) },
        };
        node.child_by_field_name("attributes")
            .into_iter()
            .flat_map(children)
            .flat_map(children)
            .map(attribute)
            .collect()
    }
}
