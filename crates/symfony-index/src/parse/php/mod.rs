//! PHP's classes, with their attributes, and the calls that can name something.

mod declarations;
mod fluent;
mod prefilter;
mod value;

use std::collections::HashMap;

pub use prefilter::may_have_links;

use super::syntax::{Syntax, children, first_child, line_of, parse_tree, syntax_error};
use super::{Call, CallKind, Facts};
use crate::value::Node;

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
struct Reader<'a> {
    path: &'a str,
    source: &'a str,
    namespace: String,
    /// By their alias in lower case.
    imports: HashMap<String, String>,
    /// The class that is being read. Empty outside one, like `parent`.
    class: String,
    parent: String,
    /// The declared class of `$variable` and of `$this->property`.
    declared_types: HashMap<String, String>,
    /// Of the function that is being read.
    returns: Vec<Node>,
    facts: Facts,
}

pub fn parse(path: &str, source: &str) -> Facts {
    let tree = match parse_tree(&tree_sitter_php::LANGUAGE_PHP.into(), source) {
        Ok(tree) => tree,
        Err(fault) => return Facts::unreadable(fault),
    };
    let mut reader = Reader { path, source, ..Reader::default() };
    reader.visit(tree.root_node());
    let mut facts = reader.facts;
    facts.fault = syntax_error(&tree);
    // Unless a closure configures it, the configuration is what the file returns.
    if facts.document.is_null() {
        facts.document = reader.returns.pop().unwrap_or_default();
    }
    facts
}

impl<'a> Reader<'a> {
    fn text(&self, node: Syntax<'_>) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    fn field(&self, node: Syntax<'_>, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    /// A class's full name.
    fn resolve(&self, name: &str) -> String {
        let (first, rest) = name.split_at(name.find('\\').unwrap_or(name.len()));
        match first.to_ascii_lowercase().as_str() {
            "" => rest.trim_start_matches('\\').to_owned(),
            "self" | "static" => self.class.clone(),
            "parent" => self.parent.clone(),
            "namespace" => self.qualify(rest.trim_start_matches('\\')),
            alias => match self.imports.get(alias) {
                Some(imported) => format!("{imported}{rest}"),
                None => self.qualify(name),
            },
        }
    }

    fn qualify(&self, name: &str) -> String {
        if self.namespace.is_empty() { name.to_owned() } else { format!("{}\\{name}", self.namespace) }
    }

    fn visit(&mut self, node: Syntax<'_>) {
        match node.kind() {
            "namespace_definition" => {
                self.namespace = self.field(node, "name").to_owned();
                self.imports.clear();
            }
            "namespace_use_declaration" => return self.visit_import(node, ""),
            "class_declaration" | "interface_declaration" | "trait_declaration" | "enum_declaration" => {
                return self.visit_class(node);
            }
            "anonymous_function" | "arrow_function" | "function_definition" | "method_declaration" => {
                self.visit_function(node);
                return;
            }
            "return_statement" | "yield_expression" => self.record_return(node),
            "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => {
                self.record_method_call(node);
            }
            "object_creation_expression" => self.record_twig_callable(node),
            "array_element_initializer" => self.record_data_attribute(node),
            "string" | "encapsed_string" => self.record_template_mention(node),
            _ => {}
        }
        for child in node.named_children(&mut node.walk()) {
            self.visit(child);
        }
    }

    fn visit_import(&mut self, node: Syntax<'_>, prefix: &str) {
        // `use function` and `use const` have a type, and name no class.
        let names_class = |node: &Syntax<'_>| node.child_by_field_name("type").is_none();
        if !names_class(&node) {
            return;
        }
        let mut prefix = prefix.to_owned();
        for child in children(node).into_iter().filter(names_class) {
            match child.kind() {
                "namespace_name" => prefix = format!("{}\\", self.text(child)),
                "namespace_use_group" => self.visit_import(child, &prefix),
                _ => {
                    let written = first_child(child).map_or("", |name| self.text(name));
                    let class = format!("{prefix}{written}");
                    let alias = match self.field(child, "alias") {
                        "" => class.rsplit('\\').next().unwrap_or(&class),
                        alias => alias,
                    };
                    self.imports.insert(alias.to_ascii_lowercase(), class.trim_start_matches('\\').to_owned());
                }
            }
        }
    }

    fn call(&self, kind: CallKind, name: &str, line: u32, arguments: Node) -> Call {
        Call { kind, name: name.to_owned(), line, arguments, receiver: String::new(), owner: self.class.clone() }
    }

    fn record(&mut self, kind: CallKind, name: &str, line: u32, arguments: Node) {
        self.facts.calls.push(self.call(kind, name, line, arguments));
    }

    fn record_return(&mut self, node: Syntax<'_>) {
        let Some(value) = first_child(node) else { return };
        match value.kind() {
            "array_element_initializer" => self.returns.push(Node::array(line_of(node), [self.item(value)])),
            "anonymous_function" if self.class.is_empty() => self.facts.document = fluent::document(self, value),
            _ => self.returns.push(self.value(value)),
        }
    }

    fn record_method_call(&mut self, node: Syntax<'_>) {
        let Some(name) = node.child_by_field_name("name") else { return };
        if !METHODS.contains(&self.text(name)) {
            return;
        }
        let arguments = self.arguments(node.child_by_field_name("arguments"));
        let call = self.call(CallKind::Method, self.text(name), line_of(name), arguments);
        self.facts.calls.push(Call { receiver: self.receiver(node), ..call });
    }

    fn receiver(&self, call: Syntax<'_>) -> String {
        let written = [self.field(call, "object"), self.field(call, "scope")].concat();
        let compact: String = written.split_whitespace().collect();
        let expression = compact.replace("?->", "->");
        self.declared_types.get(&expression).cloned().unwrap_or(expression)
    }

    /// `new TwigFilter(…)` and the like.
    fn record_twig_callable(&mut self, node: Syntax<'_>) {
        let [class, arguments] = children(node)[..] else { return };
        let class = self.resolve(self.text(class));
        if class.starts_with("Twig\\Twig") {
            self.record(CallKind::New, &class, line_of(node), self.arguments(Some(arguments)));
        }
    }

    /// `'data-…' => …`
    fn record_data_attribute(&mut self, node: Syntax<'_>) {
        let after_quote = self.text(node).get(1..).unwrap_or_default();
        if after_quote.starts_with("data-") {
            let item = self.item(node);
            let arguments = Node::array(0, [item.node.clone()]);
            self.record(CallKind::Attribute, item.name().unwrap_or_default(), line_of(node), arguments);
        }
    }

    fn record_template_mention(&mut self, node: Syntax<'_>) {
        if self.text(node).trim_end_matches(['"', '\'']).ends_with(".twig") {
            self.record(CallKind::Mention, "", line_of(node), Node::array(0, [self.value(node)]));
        }
    }
}
