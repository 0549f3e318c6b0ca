//! YAML with lines, merge keys and Symfony's tags.

use std::borrow::Cow;
use std::collections::HashMap;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::MOST_DEPTH;
use crate::value::{Item, Node, Value};

/// How many bytes aliases may add, since each can double the document.
const MOST_ALIASED: usize = 16 << 20;
/// Each such line costs another pass.
const MOST_INDENTED: usize = 200;

type Fault = (u32, String);

struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: HashMap<usize, Node>,
    aliased: usize,
}

pub fn parse(text: &str) -> Result<Node, Fault> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MOST_INDENTED {
        match strictly(&text) {
            // Inside `[…]` and `{…}`, Symfony takes any indentation, and YAML does not.
            Err((line, reason)) if reason.starts_with("invalid indentation") => {
                let indent = |(it, number)| format!("{}{it}", " ".repeat(if number == line { 80 } else { 0 }));
                text = text.split_inclusive('\n').zip(1..).map(indent).collect();
            }
            outcome => return outcome,
        }
    }
    strictly(&text)
}

fn strictly(text: &str) -> Result<Node, Fault> {
    let mut reader = Reader { parser: Parser::new_from_str(text), anchors: HashMap::new(), aliased: 0 };
    Ok(reader.node(0)?.unwrap_or_default())
}

impl Reader<'_> {
    /// `None` at the end of a collection.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Fault> {
        let (event, mark) = self.parser.next_token().map_err(|it| (it.marker().line() as u32, it.info().to_owned()))?;
        let line = mark.line() as u32;
        if depth > MOST_DEPTH {
            return Err((line, "it is nested too deeply".into()));
        }
        if self.aliased > MOST_ALIASED {
            return Err((line, format!("its anchors and aliases stand for more than {} MiB", MOST_ALIASED >> 20)));
        }
        let (value, anchor) = match event {
            Event::StreamStart | Event::DocumentStart => return self.node(depth),
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).cloned();
                self.aliased += node.as_ref().map_or(0, size);
                return Ok(Some(node.unwrap_or_default()));
            }
            Event::Scalar(text, style, anchor, tag) => {
                (scalar(text, style, tag.map(|it| it.suffix).as_deref()), anchor)
            }
            Event::SequenceStart(anchor, _) => {
                let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                (Value::Array(items.map(|node| node.map(Item::from)).collect::<Result<_, _>>()?), anchor)
            }
            Event::MappingStart(anchor, _) => (self.mapping(depth + 1)?, anchor),
            _ => return Ok(None),
        };
        let node = Node { line, value };
        if anchor > 0 {
            self.aliased += size(&node);
            self.anchors.insert(anchor, node.clone());
        }
        Ok(Some(node))
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, Fault> {
        let (mut merged, mut own) = (Vec::new(), Vec::new());
        while let Some(key) = self.node(depth)? {
            let node = self.node(depth)?.unwrap_or_default();
            if key.text() != Some("<<") {
                own.push(Item { key: Some(key), node });
            } else if node.at(0).is_null() {
                merged.extend_from_slice(node.items());
            } else {
                merged.extend(node.list().into_iter().rev().flat_map(Node::items).cloned());
            }
        }
        merged.retain(|item| !own.iter().any(|it| it.name() == item.name()));
        Ok(Value::Array([merged, own].concat()))
    }
}

/// The bytes that a copy takes.
fn size(node: &Node) -> usize {
    let text = match &node.value {
        Value::Text(text) => text.len(),
        Value::Constant(class, name) => class.len() + name.len(),
        _ => 0,
    };
    let parts = node.items().iter().flat_map(|item| item.key.iter().chain([&item.node]));
    size_of::<Node>() + text + parts.map(size).sum::<usize>()
}

fn scalar(text: String, style: TScalarStyle, tag: Option<&str>) -> Value {
    if let (Some("php/const"), Some((class, name))) = (tag, text.split_once("::")) {
        return Value::Constant(class.trim_start_matches('\\').to_owned(), name.to_owned());
    }
    match (style, text.to_ascii_lowercase().as_str()) {
        (TScalarStyle::Plain, "" | "~" | "null") => Value::Null,
        (TScalarStyle::Plain, flag @ ("true" | "false")) => Value::Flag(flag == "true"),
        _ => Value::Text(text),
    }
}
