//! What Stimulus sees of a JavaScript or TypeScript file: its default class, and what it registers.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Call, Class, Facts, Kind, Member, Syntax, children, line_of, syntax};
use crate::value::{Item, Node};

#[derive(Default)]
struct Reader<'a> {
    path: &'a str,
    source: &'a str,
    /// Where each name is imported from.
    imports: HashMap<&'a str, &'a str>,
    classes: Vec<Class>,
    /// The name after `export default`.
    exported: &'a str,
    calls: Vec<Call>,
}

pub fn parse(path: &str, source: &str) -> Facts {
    // Only `.ts` has casts in angle brackets, and only it has no JSX.
    let is_plain = path.ends_with(".ts");
    let language =
        if is_plain { tree_sitter_typescript::LANGUAGE_TYPESCRIPT } else { tree_sitter_typescript::LANGUAGE_TSX };
    let (tree, error) = syntax(&language.into(), source);
    let mut reader = Reader { path, source, ..Reader::default() };
    tree.iter().for_each(|tree| reader.visit(tree.root_node()));
    // The default class comes first.
    reader.classes.sort_by_key(|class| class.name != reader.exported);
    Facts {
        error,
        classes: reader.classes.into_iter().map(Arc::new).collect(),
        calls: reader.calls,
        ..Facts::default()
    }
}

impl<'a> Reader<'a> {
    fn text(&self, node: Syntax<'_>) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default().trim_matches(['\'', '"', '`'])
    }

    fn field(&self, node: Syntax<'_>, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    fn visit(&mut self, node: Syntax<'_>) {
        let line = line_of(node);
        match node.kind() {
            "import_statement" => return self.import(node, self.field(node, "source")),
            "export_statement" if node.children(&mut node.walk()).any(|it| it.kind() == "default") => {
                let value = node.child_by_field_name("value").or(node.child_by_field_name("declaration"));
                self.exported =
                    value.map_or("", |it| if it.kind() == "identifier" { self.text(it) } else { self.name(it) });
            }
            "class" | "class_declaration" | "abstract_class_declaration" => self.classes.push(self.class(node)),
            "member_expression" if self.field(node, "object") == "this" => {
                self.calls.push(Call::new(Kind::Member, self.field(node, "property"), line, [Node::default()]));
            }
            "call_expression" if self.field(node, "function").ends_with(".register") => {
                if let Some([name, class]) = node.child_by_field_name("arguments").map(children).as_deref() {
                    let name =
                        if name.kind() == "string" { Node::of(line, self.text(*name)) } else { Node::unknown(line) };
                    let source = Node::of(line, self.imports.get(self.text(*class)).copied().unwrap_or_default());
                    self.calls.push(Call::new(Kind::Method, "register", line, [name, source]));
                }
            }
            _ => {}
        }
        children(node).into_iter().for_each(|child| self.visit(child));
    }

    fn import(&mut self, node: Syntax<'_>, source: &'a str) {
        if node.kind() == "identifier" {
            self.imports.insert(self.text(node), source);
        }
        children(node).into_iter().for_each(|child| self.import(child, source));
    }

    fn name(&self, class: Syntax<'_>) -> &'a str {
        Some(self.field(class, "name")).filter(|name| !name.is_empty()).unwrap_or("default")
    }

    fn class(&self, node: Syntax<'_>) -> Class {
        let heritage = children(node).into_iter().filter(|it| it.kind() == "class_heritage").flat_map(children);
        let bases = heritage.filter(|it| it.kind() == "extends_clause").map(|it| self.field(it, "value"));
        let mut class = Class {
            name: self.name(node).to_owned(),
            file: self.path.to_owned(),
            line: line_of(node),
            parents: bases.map(|base| self.imports.get(base).copied().unwrap_or(base).to_owned()).collect(),
            ..Class::default()
        };
        for member in node.child_by_field_name("body").into_iter().flat_map(children) {
            let (name, value) = (self.field(member, "name"), member.child_by_field_name("value"));
            let has = |word: &str| member.children(&mut member.walk()).any(|it| it.kind() == word);
            if has("static") {
                // A static getter stands for what it returns.
                let returned = || children(*children(member.child_by_field_name("body")?).last()?).first().copied();
                class.constants.push(Item::keyed(name, self.names(value.or_else(returned).unwrap_or(member))));
            } else if !(has("get") || has("set"))
                && (member.kind() == "method_definition" || value.is_some_and(is_function))
            {
                class.members.push(Member { name: name.to_owned(), line: line_of(member), ..Member::default() });
            }
        }
        class
    }

    /// An array's strings or an object's keys.
    fn names(&self, node: Syntax<'_>) -> Node {
        let name = |it: Syntax<'_>| match it.kind() {
            "string" => Node::of(line_of(it), self.text(it)),
            "pair" => Node::of(line_of(it), self.field(it, "key")),
            _ => Node::unknown(line_of(it)),
        };
        match (node.kind(), children(node)) {
            ("array" | "object", parts) => Node::array(line_of(node), parts.into_iter().map(name)),
            ("as_expression", parts) if !parts.is_empty() => self.names(parts[0]),
            _ => Node::unknown(line_of(node)),
        }
    }
}

/// A call, as of `debounce(…)`, may give one too.
fn is_function(value: Syntax<'_>) -> bool {
    ["arrow_function", "function_expression", "call_expression"].contains(&value.kind())
}
