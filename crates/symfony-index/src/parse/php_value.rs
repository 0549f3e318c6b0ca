//! A PHP expression as a value, as far as its text alone tells.

use super::php::Reader;
use super::{Syntax, children, line_of};
use crate::files::folder_of;
use crate::value::{Item, Node, Value};

impl Reader<'_> {
    pub fn arguments(&self, node: Option<Syntax<'_>>) -> Node {
        let argument = |it: Syntax<'_>| Item {
            key: it.child_by_field_name("name").map(|name| Node::of(line_of(name), self.text(name))),
            node: children(it).last().map_or(Node::unknown(line_of(it)), |value| self.value(*value)),
        };
        Node::array(node.map_or(0, line_of), node.into_iter().flat_map(children).map(argument))
    }

    pub fn item(&self, node: Syntax<'_>) -> Item {
        match children(node)[..] {
            [key, value] => Item { key: Some(self.value(key)), node: self.value(value) },
            [value] => self.value(value).into(),
            _ => Node::unknown(line_of(node)).into(),
        }
    }

    pub fn value(&self, node: Syntax<'_>) -> Node {
        let (line, text, parts) = (line_of(node), self.text(node), children(node));
        let field = |name: &str| node.child_by_field_name(name).map(|it| self.value(it));
        let value = match (node.kind(), &parts[..]) {
            ("null", _) => Value::Null,
            ("boolean", _) => Value::Flag(text.eq_ignore_ascii_case("true")),
            ("integer" | "float", _) => Value::Text(text.to_owned()),
            ("unary_op_expression", [number]) if number.kind() == "integer" => Value::Text(text.replace(' ', "")),
            ("string" | "encapsed_string", _) => self.string(node, &parts),
            ("parenthesized_expression", [inner]) => return self.value(*inner),
            ("array_creation_expression", _) => Value::Array(parts.iter().map(|it| self.item(*it)).collect()),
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
                "." => Value::Joined([field("left"), field("right")].into_iter().flatten().collect()),
                "??" => Value::Either([field("left"), field("right")].into_iter().flatten().collect()),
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
        let (line, name) = (line_of(node), [self.field(node, "function"), self.field(node, "name")].concat());
        if self.field(node, "arguments") == "(...)" {
            let class = match (self.field(node, "object"), self.field(node, "scope")) {
                ("$this", _) => self.class.clone(),
                (_, "") => return None,
                (_, class) => self.resolve(class),
            };
            return Some(Node::of(line, format!("{class}::{name}")));
        }
        let first = || self.arguments(node.child_by_field_name("arguments")).at(0).clone();
        let around = |before: &str, after: &str| {
            Some(Node { line, value: Value::Joined(vec![Node::of(line, before), first(), Node::of(line, after)]) })
        };
        let is_function = node.kind() == "function_call_expression";
        match name.trim_start_matches('\\') {
            "service" | "service_closure" if is_function => around("@", ""),
            "param" if is_function => around("%", "%"),
            "env" if is_function => around("%env(", ")%"),
            "dirname" if is_function && !self.field(node, "arguments").contains(',') => around("", "/.."),
            "config" if ["App", "Routes"].contains(&self.field(node, "scope")) => Some(first()),
            "nullOnInvalid" | "ignoreOnInvalid" | "ignoreOnUninitialized" => {
                let Value::Joined(mut parts) = self.value(node.child_by_field_name("object")?).value else {
                    return None;
                };
                *parts.first_mut()? = Node::of(line, "@?");
                Some(Node { line, value: Value::Joined(parts) })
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
