//! The file that a reader is at, which tells each text where it is written.
//!
//! Parsers give a string's decoded content, and at most where it begins. Walking both side by side finds the rest.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use php_ast::Span;
use regex_lite::Regex;

use super::text::range_in;
use super::{Node, Piece, Text, Value};

const CDATA_START: &str = "<![CDATA[";
const CDATA_END: &str = "]]>";

/// The longest escapes of PHP, YAML and JSON, where two that are halves of one character count as one.
static CODE_ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^\\(?:u\{\w+\}|u[dD][89abAB]\w\w\\u\w{4}|u\w{4}|U\w{8}|x[[:xdigit:]]{1,2}|[0-7]{1,3}|(?s:.))";
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Debug, Clone, Default)]
pub struct SourceText<'a> {
    pub path: Arc<str>,
    pub text: &'a str,
}

/// How a kind of string writes a character otherwise than as itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    None,
    Backslash,
    /// In YAML, a backslash can also join two lines.
    BackslashOrJoin,
    /// YAML writes `''` for a single quote.
    DoubledQuote,
    Entities,
    /// Nothing is escaped up to the end of a CDATA section.
    Cdata,
}

pub fn span_of(range: Range<usize>) -> Span {
    Span::new(range.start as u32, range.end as u32)
}

impl<'a> SourceText<'a> {
    pub fn new(path: &str, text: &'a str) -> Self {
        Self { path: path.into(), text }
    }

    pub fn slice(&self, span: Span) -> &'a str {
        self.text.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    /// `slice` must be cut from this file's text.
    pub fn span_of(&self, slice: &str) -> Span {
        range_in(self.text, slice).map(span_of).unwrap_or_default()
    }

    /// Gives the bytes there as they stand.
    pub fn verbatim(&self, span: Span) -> Text {
        Text::written(self.path.clone(), span, self.slice(span))
    }

    pub fn word(&self, span: Span) -> Node {
        Node::string(span, self.verbatim(span))
    }

    /// Finds `decoded` in the bytes from the start of `within`. The node's span ends where the text does.
    pub fn literal(&self, within: Span, decoded: &str, escapes: Escapes) -> Node {
        let mut cursor = Cursor { rest: self.slice(within), offset: within.start, escapes };
        if cursor.rest.starts_with(decoded) && !decoded.contains(['\\', '\'', '&', '<']) {
            return self.word(Span::new(within.start, within.start + decoded.len() as u32));
        }
        let mut pieces: Vec<Piece> = Vec::new();
        for (start, letter) in decoded.char_indices() {
            let Some(span) = cursor.take(letter) else {
                // A folded line break gives white space that no bytes stand for.
                if letter.is_whitespace() { continue } else { break }
            };
            let part = start..start + letter.len_utf8();
            let is_verbatim = self.slice(span) == &decoded[part.clone()];
            let piece = Piece { part, file: self.path.clone(), span, is_verbatim, holders: Vec::new() };
            match pieces.last_mut() {
                Some(last) if last.is_verbatim && is_verbatim && last.is_continued_by(&piece) => last.extend_to(&piece),
                _ => pieces.push(piece),
            }
        }
        let text = Text::of_pieces(decoded.to_owned(), pieces);
        Node::new(Span::new(within.start, cursor.offset), Value::Text(text))
    }
}

/// Gives a PHP string from its literal, with the quotes, and from what that decodes to.
pub fn php_string(source: &SourceText<'_>, literal: Span, decoded: &str) -> Node {
    let opening = source.slice(literal).find(['\'', '"']).map_or(0, |quote| quote + 1);
    source.literal(Span::new(literal.start + opening as u32, literal.end), decoded, Escapes::Backslash)
}

/// What is left of a string's bytes.
struct Cursor<'a> {
    rest: &'a str,
    offset: u32,
    escapes: Escapes,
}

impl Cursor<'_> {
    fn advance(&mut self, length: usize) -> Span {
        let start = self.offset;
        self.rest = &self.rest[length..];
        self.offset += length as u32;
        Span::new(start, self.offset)
    }

    /// Takes the bytes that stand for the next letter.
    fn take(&mut self, letter: char) -> Option<Span> {
        while let Some(length) = self.filler_length(letter) {
            self.advance(length);
        }
        let as_itself = self.rest.starts_with(letter).then_some(letter.len_utf8());
        let length = self.escape_length(letter).or(as_itself)?;
        Some(self.advance(length))
    }

    /// Measures what stands for nothing: indentation, a continued line's backslash, and the marks of CDATA.
    fn filler_length(&mut self, letter: char) -> Option<usize> {
        let continues_line = self.rest.starts_with("\\\n") || self.rest.starts_with("\\\r");
        match self.escapes {
            Escapes::Entities if self.rest.starts_with(CDATA_START) => {
                self.escapes = Escapes::Cdata;
                Some(CDATA_START.len())
            }
            Escapes::Cdata if self.rest.starts_with(CDATA_END) => {
                self.escapes = Escapes::Entities;
                Some(CDATA_END.len())
            }
            Escapes::BackslashOrJoin if continues_line => Some(self.rest.len() - self.rest[1..].trim_start().len()),
            _ if letter.is_whitespace() => None,
            _ => self.rest.starts_with([' ', '\t', '\r', '\n']).then_some(1),
        }
    }

    fn escape_length(&self, letter: char) -> Option<usize> {
        match self.escapes {
            Escapes::Backslash | Escapes::BackslashOrJoin => {
                let escaped = self.rest.strip_prefix('\\')?;
                if escaped.starts_with(letter) {
                    return Some(1 + letter.len_utf8());
                }
                // PHP keeps the backslash of what is no escape.
                CODE_ESCAPE.find(self.rest).filter(|_| letter != '\\').map(|escape| escape.end())
            }
            Escapes::DoubledQuote => (letter == '\'' && self.rest.starts_with("''")).then_some(2),
            Escapes::Entities => {
                let after = self.rest.strip_prefix('&')?;
                let length = after.find(|next: char| !next.is_ascii_alphanumeric() && next != '#')?;
                let (name, rest) = after.split_at(length);
                // HTML keeps the ampersand of what is no entity.
                let is_entity = rest.starts_with(';') && (letter != '&' || ["amp", "#38", "#x26"].contains(&name));
                is_entity.then_some(name.len() + "&;".len())
            }
            Escapes::None | Escapes::Cdata => None,
        }
    }
}
