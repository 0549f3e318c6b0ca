//! A PHP expression as a value, as far as its text alone tells.

use super::Reader;
use crate::parse::syntax::{Syntax, children, line_of};
use crate::paths::folder_of;
use crate::value::{Item, Node, Value};

impl Reader<'_> {
    pub fn arguments(&self, node: Option<Syntax<'_>>) -> Node {
        let Some(node) = node else { return Node::array(0, Vec::<Item>::new()) };
        Node::array(line_of(node), children(node).into_iter().map(|argument| self.argument(argument)))
    }

    fn argument(&self, node: Syntax<'_>) -> Item {
        let key = node.child_by_field_name("name").map(|name| Node::string(line_of(name), self.text(name)));
        match children(node).last() {
            Some(value) => Item { key, node: self.value(*value) },
            None => Item { key, node: Node::unknown(line_of(node)) },
        }
    }

    pub fn field_value(&self, node: Syntax<'_>, field: &str) -> Option<Node> {
        node.child_by_field_name(field).map(|child| self.value(child))
    }

    pub fn item(&self, node: Syntax<'_>) -> Item {
        match children(node)[..] {
            [key, value] => Item { key: Some(self.value(key)), node: self.value(value) },
            [value] => self.value(value).into(),
            _ => Node::unknown(line_of(node)).into(),
        }
    }

    pub fn value(&self, node: Syntax<'_>) -> Node {
        let line = line_of(node);
        let text = self.text(node);
        let parts = children(node);
        let field = |name: &str| self.field_value(node, name);
        let operands = || field("left").into_iter().chain(field("right")).collect();
        let value = match (node.kind(), &parts[..]) {
            ("null", _) => Value::Null,
            ("boolean", _) => Value::Bool(text.eq_ignore_ascii_case("true")),
            ("integer" | "float", _) => Value::Text(text.to_owned()),
            ("unary_op_expression", [number]) if number.kind() == "integer" => Value::Text(text.replace(' ', "")),
            ("string" | "encapsed_string", _) => self.string(node, &parts),
            ("parenthesized_expression", [inner]) => return self.value(*inner),
            ("array_creation_expression", _) => Value::Array(parts.iter().map(|element| self.item(*element)).collect()),
            ("name", _) if text == "__DIR__" => Value::Text(format!("/{}", folder_of(self.path))),
            ("name", _) if text == "__CLASS__" => Value::Text(self.class.clone()),
            ("variable_name", _) if text == "$this" => Value::Text(self.class.clone()),
            ("class_constant_access_expression", [class, name]) if !self.text(*class).starts_with('$') => {
                match (self.resolve(self.text(*class)), self.text(*name)) {
                    (class, "class") => Value::Text(class),
                    (class, name) => Value::Constant(class, name.to_owned()),
                }
            }
            ("binary_expression", _) => match self.field(node, "operator") {
                "." => Value::Concat(operands()),
                "??" => Value::Either(operands()),
                _ => Value::Unknown,
            },
            ("conditional_expression", _) => {
                let branches = [field("body").or_else(|| field("condition")), field("alternative")];
                Value::Either(branches.into_iter().flatten().collect())
            }
            ("match_expression", [_, arms]) => {
                let results =
                    children(*arms).into_iter().filter_map(|arm| arm.child_by_field_name("return_expression"));
                Value::Either(results.map(|result| self.value(result)).collect())
            }
            ("function_call_expression" | "scoped_call_expression" | "member_call_expression", _) => {
                return self.call_value(node).unwrap_or(Node::unknown(line));
            }
            _ => Value::Unknown,
        };
        Node { line, value }
    }

    /// First-class callables, and the helpers of configuration in PHP, as YAML would spell them.
    fn call_value(&self, node: Syntax<'_>) -> Option<Node> {
        let line = line_of(node);
        let name = [self.field(node, "function"), self.field(node, "name")].concat();
        if self.field(node, "arguments") == "(...)" {
            let class = match (self.field(node, "object"), self.field(node, "scope")) {
                ("$this", _) => self.class.clone(),
                (_, "") => return None,
                (_, class) => self.resolve(class),
            };
            return Some(Node::string(line, format!("{class}::{name}")));
        }
        let first_argument = || self.arguments(node.child_by_field_name("arguments")).at(0).clone();
        let wrapped = |before: &str, after: &str| {
            Some(Node {
                line,
                value: Value::Concat(vec![Node::string(line, before), first_argument(), Node::string(line, after)]),
            })
        };
        let is_function = node.kind() == "function_call_expression";
        match name.trim_start_matches('\\') {
            "service" | "service_closure" if is_function => wrapped("@", ""),
            "param" if is_function => wrapped("%", "%"),
            "env" if is_function => wrapped("%env(", ")%"),
            "dirname" if is_function && !self.field(node, "arguments").contains(',') => wrapped("", "/.."),
            "config" if ["App", "Routes"].contains(&self.field(node, "scope")) => Some(first_argument()),
            "nullOnInvalid" | "ignoreOnInvalid" | "ignoreOnUninitialized" => {
                let Value::Concat(mut parts) = self.field_value(node, "object")?.value else {
                    return None;
                };
                // The `@` of `service(…)`.
                *parts.first_mut()? = Node::string(line, "@?");
                Some(Node { line, value: Value::Concat(parts) })
            }
            _ => None,
        }
    }

    fn string(&self, node: Syntax<'_>, parts: &[Syntax<'_>]) -> Value {
        let mut text = String::new();
        for part in parts {
            match (part.kind(), self.text(*part)) {
                ("escape_sequence", escape @ (r"\\" | r"\'" | r#"\""# | r"\$")) => text += &escape[1..],
                ("string_content", content) => text += content,
                _ if node.kind() == "string" => text += self.text(*part),
                _ => return Value::Unknown,
            }
        }
        Value::Text(text)
    }
}
