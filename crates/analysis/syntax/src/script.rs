//! What Stimulus sees of a JavaScript or TypeScript file: its default class, and what it registers.

use crate::value::SourceText;

use std::collections::HashMap;
use std::sync::Arc;

use super::syntax::{
    Syntax, children, children_of_kind, field_children, first_child, parse_tree, span_at, syntax_error,
};
use super::{Call, CallKind, Class, Facts, Member};
use crate::value::{Item, Node};

/// How webpack and Vite import a whole folder.
const FOLDER_IMPORTS: [&str; 4] =
    ["require.context", "import.meta.webpackContext", "import.meta.glob", "import.meta.globEager"];

#[derive(Default)]
struct Reader<'a> {
    source: SourceText<'a>,
    /// Where each name is imported from.
    imports: HashMap<&'a str, &'a str>,
    classes: Vec<Class>,
    /// The name after `export default`.
    exported: &'a str,
    calls: Vec<Call>,
}

pub fn parse(path: &str, source: &str) -> Facts {
    // Only `.ts` has casts in angle brackets, and only it has no JSX.
    let is_typescript = path.ends_with(".ts");
    let language =
        if is_typescript { tree_sitter_typescript::LANGUAGE_TYPESCRIPT } else { tree_sitter_typescript::LANGUAGE_TSX };
    let tree = match parse_tree(&language.into(), source) {
        Ok(tree) => tree,
        Err(fault) => return Facts::unreadable(fault),
    };
    let mut reader = Reader { source: SourceText::new(path, source), ..Reader::default() };
    reader.visit(tree.root_node());
    // The default class comes first.
    reader.classes.sort_by_key(|class| class.name != reader.exported);
    Facts {
        fault: syntax_error(&tree),
        classes: reader.classes.into_iter().map(Arc::new).collect(),
        calls: reader.calls,
        ..Facts::default()
    }
}

impl<'a> Reader<'a> {
    /// A string comes without its quotes.
    fn text(&self, node: Syntax<'_>) -> &'a str {
        self.source.text.get(node.byte_range()).unwrap_or_default().trim_matches(['\'', '"', '`'])
    }

    fn field(&self, node: Syntax<'_>, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    fn visit(&mut self, node: Syntax<'_>) {
        let span = span_at(node);
        match node.kind() {
            "import_statement" => return self.visit_import(node, self.field(node, "source")),
            "export_statement" if has_keyword(node, "default") => self.exported = self.exported_name(node),
            "class" | "class_declaration" | "abstract_class_declaration" => self.classes.push(self.class(node)),
            "member_expression" if self.field(node, "object") == "this" => {
                self.calls.push(Call::new(CallKind::Member, self.field(node, "property"), span, [Node::default()]));
            }
            "call_expression" if self.field(node, "function").ends_with(".register") => self.record_registration(node),
            "call_expression" if FOLDER_IMPORTS.contains(&self.field(node, "function")) => {
                self.record_folder_import(node)
            }
            _ => {}
        }
        for child in children(node) {
            self.visit(child);
        }
    }

    fn visit_import(&mut self, node: Syntax<'_>, module: &'a str) {
        if node.kind() == "identifier" {
            self.imports.insert(self.text(node), module);
        }
        for child in children(node) {
            self.visit_import(child, module);
        }
    }

    /// `application.register(identifier, Class)`, with the module that the class is imported from in its place.
    fn record_registration(&mut self, call: Syntax<'_>) {
        let [identifier, class] = field_children(call, "arguments")[..] else { return };
        let span = span_at(call);
        let identifier = match identifier.kind() {
            "string" => self.source.word(self.source.span_of(self.text(identifier))),
            _ => Node::unknown(span),
        };
        let module = self.imports.get(self.text(class)).copied().unwrap_or_default();
        let receiver = self.field(call, "function").trim_end_matches(".register").to_owned();
        let registration = Call::new(CallKind::Method, "register", span, [identifier, Node::string(span, module)]);
        self.calls.push(Call { receiver, ..registration });
    }

    /// Its argument is the folder, the pattern, or a list of patterns.
    fn record_folder_import(&mut self, call: Syntax<'_>) {
        let Some(&first) = field_children(call, "arguments").first() else { return };
        let span = span_at(call);
        let source = if first.kind() == "string" { Node::string(span, self.text(first)) } else { self.names(first) };
        self.calls.push(Call::new(CallKind::Function, self.field(call, "function"), span, [source]));
    }

    fn exported_name(&self, export: Syntax<'_>) -> &'a str {
        match export.child_by_field_name("value").or(export.child_by_field_name("declaration")) {
            Some(value) if value.kind() == "identifier" => self.text(value),
            Some(class) => self.class_name(class),
            None => "",
        }
    }

    fn class_name(&self, class: Syntax<'_>) -> &'a str {
        match self.field(class, "name") {
            "" => "default",
            name => name,
        }
    }

    fn class(&self, node: Syntax<'_>) -> Class {
        let mut class = Class {
            name: self.class_name(node).to_owned(),
            file: self.source.path.to_string(),
            span: span_at(node),
            ..Class::default()
        };
        for heritage in children_of_kind(node, "class_heritage") {
            for clause in children_of_kind(heritage, "extends_clause") {
                let base = self.field(clause, "value");
                class.parents.push(self.imports.get(base).copied().unwrap_or(base).to_owned());
            }
        }
        for member in field_children(node, "body") {
            let name = self.field(member, "name");
            if has_keyword(member, "static") {
                let value = member.child_by_field_name("value").or_else(|| getter_result(member));
                class.constants.push(Item::keyed(name, self.names(value.unwrap_or(member))));
            } else if is_method(member) {
                class.members.push(Member { name: name.to_owned(), span: span_at(member), ..Member::default() });
            }
        }
        class
    }

    /// An array's strings or an object's keys.
    fn names(&self, node: Syntax<'_>) -> Node {
        let name = |element: Syntax<'_>| match element.kind() {
            "string" => Node::string(span_at(element), self.text(element)),
            "pair" => Node::string(span_at(element), self.field(element, "key")),
            _ => Node::unknown(span_at(element)),
        };
        match (node.kind(), &children(node)[..]) {
            ("array" | "object", elements) => Node::array(span_at(node), elements.iter().copied().map(name)),
            ("as_expression", [value, ..]) => self.names(*value),
            _ => Node::unknown(span_at(node)),
        }
    }
}

fn has_keyword(node: Syntax<'_>, keyword: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == keyword)
}

fn getter_result(getter: Syntax<'_>) -> Option<Syntax<'_>> {
    let last_statement = field_children(getter, "body").pop()?;
    first_child(last_statement)
}

fn is_method(member: Syntax<'_>) -> bool {
    if has_keyword(member, "get") || has_keyword(member, "set") {
        return false;
    }
    member.kind() == "method_definition" || member.child_by_field_name("value").is_some_and(is_function)
}

/// A call, as of `debounce(…)`, may give one too.
fn is_function(value: Syntax<'_>) -> bool {
    ["arrow_function", "function_expression", "call_expression"].contains(&value.kind())
}
