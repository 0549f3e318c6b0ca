//! YAML with merge keys and Symfony's tags.

use crate::value::Escapes;
use crate::value::SourceText;
use crate::value::Text;
use php_ast::Span;

mod flow;

use std::collections::HashMap;

use flow::Indented;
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
    source: &'a SourceText<'a>,
    indented: &'a Indented,
    /// Where the latest scalar ends in the file.
    end: u32,
    parser: Parser<std::str::Chars<'a>>,
    anchors: HashMap<usize, Node>,
    aliased_bytes: usize,
}

pub fn parse(source: &SourceText<'_>) -> Result<Node, Fault> {
    let indented = Indented::new(source);
    let parser = Parser::new_from_str(&indented.text);
    let mut reader = Reader { source, indented: &indented, end: 0, parser, anchors: HashMap::new(), aliased_bytes: 0 };
    Ok(reader.node(0)?.unwrap_or_default())
}

impl Reader<'_> {
    /// `None` at the end of a collection.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Fault> {
        let (event, start) = self.next_event()?;
        if depth > MAX_DEPTH {
            return Err(Fault::at(self.source.text, start, TOO_DEEP));
        }
        if self.aliased_bytes > MAX_ALIASED_BYTES {
            let reason = format!("its anchors and aliases stand for more than {} MiB", MAX_ALIASED_BYTES >> 20);
            return Err(Fault::at(self.source.text, start, reason));
        }
        let (node, anchor) = match event {
            Event::StreamStart | Event::DocumentStart => return self.node(depth),
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).cloned();
                self.aliased_bytes += node.as_ref().map_or(0, size);
                return Ok(Some(node.unwrap_or_default()));
            }
            Event::Scalar(text, style, anchor, tag) => {
                let tag = tag.map(|tag| tag.suffix);
                (self.scalar(start, &text, style, tag.as_deref()), anchor)
            }
            Event::SequenceStart(anchor, _) => (self.sequence(start, depth + 1)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(start, depth + 1)?, anchor),
            _ => return Ok(None),
        };
        if anchor != NO_ANCHOR {
            self.aliased_bytes += size(&node);
            self.anchors.insert(anchor, node.clone());
        }
        Ok(Some(node))
    }

    /// Gives it with its offset in the file.
    fn next_event(&mut self) -> Result<(Event, u32), Fault> {
        match self.parser.next_token() {
            Ok((event, marker)) => Ok((event, self.indented.origin(marker.line(), marker.col()))),
            Err(error) => Err(Fault::new(error.marker().line() as u32, error.info())),
        }
    }

    fn sequence(&mut self, start: u32, depth: usize) -> Result<Node, Fault> {
        let mut items = Vec::new();
        while let Some(node) = self.node(depth)? {
            items.push(node);
        }
        Ok(Node::array(Span::new(start, self.end.max(start)), items))
    }

    fn mapping(&mut self, start: u32, depth: usize) -> Result<Node, Fault> {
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
        // The library puts the start of a block mapping at its first colon.
        let start = own.first().map_or(start, |first| first.span().start.min(start));
        let mut items = merged;
        items.reserve_exact(own.len());
        items.append(&mut own);
        Ok(Node::array(Span::new(start, self.end.max(start)), items))
    }

    fn scalar(&mut self, start: u32, text: &str, style: TScalarStyle, tag: Option<&str>) -> Node {
        let onwards = Span::new(start, self.source.text.len() as u32);
        // A scalar that was quoted only for the library has no quotes in the file.
        let (quote_length, escapes) = match (style, self.source.slice(onwards).chars().next()) {
            (TScalarStyle::SingleQuoted, Some('\'')) => (1, Escapes::DoubledQuote),
            (TScalarStyle::DoubleQuoted, Some('"')) => (1, Escapes::BackslashOrJoin),
            _ => (0, Escapes::None),
        };
        let written = self.source.literal(Span::new(start + quote_length, onwards.end), text, escapes);
        self.end = written.span.end;
        let meaning = written.spelled().and_then(|text| special_meaning(text, style, tag));
        Node::new(written.span, meaning.unwrap_or(written.value))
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

/// Gives what a scalar is, unless it is a text.
fn special_meaning(text: &Text, style: TScalarStyle, tag: Option<&str>) -> Option<Value> {
    if let (Some("php/const" | "php/enum"), Some((class, name))) = (tag, text.split_once("::")) {
        let name = text.part(name.trim_end_matches("->value"));
        return Some(Value::Constant(class.trim_start_matches('\\').to_owned(), name));
    }
    match (style, text.to_ascii_lowercase().as_str()) {
        (TScalarStyle::Plain, "" | "~" | "null") => Some(Value::Null),
        (TScalarStyle::Plain, "true") => Some(Value::Bool(true)),
        (TScalarStyle::Plain, "false") => Some(Value::Bool(false)),
        _ => None,
    }
}
