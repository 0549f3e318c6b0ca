//! JSON, and `.env` files.

use crate::value::{Item, Node, Value};

pub fn json(value: serde_json::Value) -> Node {
    match value {
        serde_json::Value::Null => Node::default(),
        serde_json::Value::Bool(flag) => Node { line: 1, value: Value::Flag(flag) },
        serde_json::Value::String(text) => Node::of(1, text),
        serde_json::Value::Number(number) => Node::of(1, number.to_string()),
        serde_json::Value::Array(items) => Node::array(1, items.into_iter().map(json)),
        serde_json::Value::Object(map) => Node::array(1, map.into_iter().map(|(key, it)| Item::keyed(&key, json(it)))),
    }
}

/// The names alone. The values can be secrets, and so can the lines of a quoted one.
pub fn dotenv(text: &str) -> Node {
    let (mut names, mut open) = (Node::default(), None);
    for (line, number) in text.lines().zip(1..) {
        let (name, value) = line.trim_start().trim_start_matches("export ").split_once('=').unwrap_or_default();
        if open.is_some() {
            open = open.filter(|quote| !line.replace("\\\"", "").contains(*quote));
        } else if !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_') {
            names.push(Node::of(number, name));
            let quote = value.chars().next().filter(|it| "'\"".contains(*it));
            open = quote.filter(|quote| !value[1..].replace("\\\"", "").contains(*quote));
        }
    }
    names
}
