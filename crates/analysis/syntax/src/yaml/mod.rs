//! YAML with lines, merge keys and Symfony's tags.

mod flow;

use std::collections::HashMap;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::{Fault, MAX_DEPTH, TOO_DEEP};
use crate::value::{Item, Node, Value};

/// How many bytes aliases may add, since each can double the document.
const MAX_ALIASED_BYTES: usize = 16 << 20;
/// The library's id for a node that has no anchor.
const NO_ANCHOR: usize = 0;
const MERGE_KEY: &str = "<<";

struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: HashMap<usize, Node>,
    aliased_bytes: usize,
}

pub fn parse(text: &str) -> Result<Node, Fault> {
    let text = flow::indent_collections(text);
    let mut reader = Reader { parser: Parser::new_from_str(&text), anchors: HashMap::new(), aliased_bytes: 0 };
    Ok(reader.node(0)?.unwrap_or_default())
}

impl Reader<'_> {
    /// `None` at the end of a collection.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Fault> {
        let (event, line) = self.next_event()?;
        if depth > MAX_DEPTH {
            return Err(Fault::new(line, TOO_DEEP));
        }
        if self.aliased_bytes > MAX_ALIASED_BYTES {
            let reason = format!("its anchors and aliases stand for more than {} MiB", MAX_ALIASED_BYTES >> 20);
            return Err(Fault::new(line, reason));
        }
        let (value, anchor) = match event {
            Event::StreamStart | Event::DocumentStart => return self.node(depth),
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).cloned();
                self.aliased_bytes += node.as_ref().map_or(0, size);
                return Ok(Some(node.unwrap_or_default()));
            }
            Event::Scalar(text, style, anchor, tag) => {
                let tag = tag.map(|tag| tag.suffix);
                (scalar(text, style, tag.as_deref()), anchor)
            }
            Event::SequenceStart(anchor, _) => (self.sequence(depth + 1)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(depth + 1)?, anchor),
            _ => return Ok(None),
        };
        let node = Node::new(line, value);
        if anchor != NO_ANCHOR {
            self.aliased_bytes += size(&node);
            self.anchors.insert(anchor, node.clone());
        }
        Ok(Some(node))
    }

    fn next_event(&mut self) -> Result<(Event, u32), Fault> {
        match self.parser.next_token() {
            Ok((event, marker)) => Ok((event, marker.line() as u32)),
            Err(error) => Err(Fault::new(error.marker().line() as u32, error.info())),
        }
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, Fault> {
        let mut items = Vec::new();
        while let Some(node) = self.node(depth)? {
            items.push(node.into());
        }
        Ok(Value::Array(items))
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, Fault> {
        let mut merged = Vec::new();
        let mut own = Vec::new();
        while let Some(key) = self.node(depth)? {
            let node = self.node(depth)?.unwrap_or_default();
            if key.text() != Some(MERGE_KEY) {
                own.push(Item { key: Some(key), node });
            } else if node.at(0).is_null() {
                merged.extend_from_slice(node.items());
            } else {
                // Of a list of mappings the first wins, while of equal keys in a node the last does.
                for mapping in node.list().into_iter().rev() {
                    merged.extend_from_slice(mapping.items());
                }
            }
        }
        merged.retain(|inherited| !own.iter().any(|item| item.name() == inherited.name()));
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
    size_of::<Node>() + text + node.children().map(size).sum::<usize>()
}

fn scalar(text: String, style: TScalarStyle, tag: Option<&str>) -> Value {
    if let (Some("php/const" | "php/enum"), Some((class, name))) = (tag, text.split_once("::")) {
        let name = name.trim_end_matches("->value");
        return Value::Constant(class.trim_start_matches('\\').to_owned(), name.to_owned());
    }
    match (style, text.to_ascii_lowercase().as_str()) {
        (TScalarStyle::Plain, "" | "~" | "null") => Value::Null,
        (TScalarStyle::Plain, "true") => Value::Bool(true),
        (TScalarStyle::Plain, "false") => Value::Bool(false),
        _ => Value::Text(text),
    }
}
