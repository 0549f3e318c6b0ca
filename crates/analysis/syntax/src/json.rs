//! JSON, as strictly as Composer and npm read it.

use jsonc_parser::ast::{ObjectProp, ObjectPropName, StringLit, Value as Json};
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::{CollectOptions, ParseOptions};
use php_ast::Span;
use serde::de::IgnoredAny;

use crate::Fault;
use crate::text::BYTE_ORDER_MARK;
use crate::value::{Escapes, Item, Node, SourceText, Value};

pub fn parse(source: &SourceText<'_>) -> Result<Node, Fault> {
    let body = source.text.trim_start_matches(BYTE_ORDER_MARK);
    // The library that keeps positions also takes comments and much else that is no JSON.
    serde_json::from_str::<IgnoredAny>(body).map_err(|error| Fault::new(error.line() as u32, error.to_string()))?;
    let parsed = jsonc_parser::parse_to_ast(body, &CollectOptions::default(), &ParseOptions::default())
        .map_err(|error| Fault::new(error.line_display() as u32, error.kind().to_string()))?;
    let reader = Reader { source, body };
    Ok(parsed.value.map(|value| reader.node(&value)).unwrap_or_default())
}

struct Reader<'a> {
    source: &'a SourceText<'a>,
    /// The library's ranges count from the start of this.
    body: &'a str,
}

impl Reader<'_> {
    fn span(&self, range: Range) -> Span {
        self.source.span_of(&self.body[range.start..range.end])
    }

    fn node(&self, json: &Json<'_>) -> Node {
        let span = self.span(json.range());
        match json {
            Json::NullKeyword(_) => Node::new(span, Value::Null),
            Json::BooleanLit(literal) => Node::boolean(span, literal.value),
            Json::StringLit(literal) => self.string(literal),
            Json::NumberLit(_) => self.source.word(span),
            Json::Array(array) => Node::array(span, array.elements.iter().map(|element| self.node(element))),
            Json::Object(object) => Node::array(span, object.properties.iter().map(|property| self.item(property))),
        }
    }

    fn item(&self, property: &ObjectProp<'_>) -> Item {
        let key = match &property.name {
            ObjectPropName::String(literal) => self.string(literal),
            ObjectPropName::Word(word) => self.source.word(self.span(word.range)),
        };
        Item { key: Some(key), node: self.node(&property.value) }
    }

    fn string(&self, literal: &StringLit<'_>) -> Node {
        let quoted = self.span(literal.range);
        self.source.literal(Span::new(quoted.start + 1, quoted.end), &literal.value, Escapes::Backslash)
    }
}
