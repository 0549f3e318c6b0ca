//! Twig's tags as tokens, and the text around them.

use crate::value::Escapes;
use crate::value::SourceText;
use crate::value::Text;
use crate::value::span_of;
use php_ast::Span;

use std::ops::Range;

use super::html::COMPUTED;
use crate::{Fault, MAX_DEPTH, TOO_DEEP};

#[derive(Debug, Clone, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A string or a number.
    Literal(Text),
    /// Brackets, and the operators that are not words.
    Punctuation(&'a str),
}

pub struct Tag<'a> {
    /// `{% … %}`, and not `{{ … }}`.
    pub is_statement: bool,
    /// This includes its delimiters.
    pub span: Span,
    pub tokens: Vec<(Token<'a>, Span)>,
}

#[derive(Default)]
pub struct Lexed<'a> {
    pub tags: Vec<Tag<'a>>,
    pub comments: Vec<&'a str>,
    /// Byte for byte the template, with [`COMPUTED`] for what is printed and blanks for all other tags.
    pub html: String,
    pub fault: Option<Fault>,
}

const LONG_OPERATORS: [&str; 13] = ["...", "<=>", "===", "!==", "..", "?:", "??", "?.", "=>", "==", "!=", "<=", ">="];
/// As in `{{- a -}}`.
const WHITESPACE_MODIFIERS: [char; 2] = ['-', '~'];

struct Lexer<'a> {
    source: SourceText<'a>,
    rest: &'a str,
    tokens: Vec<(Token<'a>, Span)>,
}

pub fn lex<'a>(source: &SourceText<'a>) -> Lexed<'a> {
    let mut lexer = Lexer { source: source.clone(), rest: source.text, tokens: Vec::new() };
    let mut lexed = Lexed::default();
    while let Some(offset) = next_tag(lexer.rest) {
        lexed.html += lexer.take(offset);
        let from_tag = lexer.rest;
        let start = lexer.offset();
        let opening = lexer.take(2);
        if let Err(reason) = lexer.tag(opening) {
            lexed.fault = Some(Fault::at(source.text, start, reason));
            return lexed;
        }
        let tag_source = &from_tag[..from_tag.len() - lexer.rest.len()];
        let filler = if opening == "{{" { COMPUTED } else { ' ' };
        lexed.html.extend(tag_source.bytes().map(|byte| if byte == b'\n' { '\n' } else { filler }));
        if opening == "{#" {
            lexed.comments.push(tag_source);
        } else {
            let span = source.span_of(tag_source);
            let tokens = std::mem::take(&mut lexer.tokens);
            lexed.tags.push(Tag { is_statement: opening == "{%", span, tokens });
        }
    }
    lexed.html += lexer.rest;
    lexed
}

/// An expression with no tag around it, as in a component's `:name="…"`. The quote after it ends it.
pub fn lex_attribute<'a>(source: &SourceText<'a>, range: Range<usize>) -> Option<Tag<'a>> {
    let quote = source.text.get(range.end..range.end + 1)?;
    let rest = source.text.get(range.start..=range.end)?;
    let mut lexer = Lexer { source: source.clone(), rest, tokens: Vec::new() };
    lexer.until(quote, 1).ok()?;
    Some(Tag { is_statement: false, span: span_of(range), tokens: lexer.tokens })
}

fn next_tag(text: &str) -> Option<usize> {
    let mut braces = text.match_indices('{').map(|(offset, _)| offset);
    braces.find(|offset| text[offset + 1..].starts_with(['{', '%', '#']))
}

fn end_of_verbatim(text: &str) -> Option<usize> {
    let mut statements = text.match_indices("{%").map(|(offset, _)| offset);
    statements.find(|offset| {
        let content = text[offset + "{%".len()..].trim_start_matches(WHITESPACE_MODIFIERS);
        content.trim_start().starts_with("endverbatim")
    })
}

impl<'a> Lexer<'a> {
    fn offset(&self) -> u32 {
        self.source.span_of(self.rest).start
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let length = self.rest.find(|character| !is_wanted(character)).unwrap_or(self.rest.len());
        self.take(length)
    }

    /// The token ends here, and has this many bytes in the template.
    fn push(&mut self, token: Token<'a>, length: usize) {
        let end = self.offset();
        self.tokens.push((token, Span::new(end - length as u32, end)));
    }

    /// The string's bytes go from `start` to here.
    fn push_string(&mut self, start: u32, decoded: &str) {
        let span = Span::new(start, self.offset());
        let literal = self.source.literal(span, decoded, Escapes::Backslash);
        self.tokens.push((Token::Literal(literal.spelled().cloned().unwrap_or_default()), span));
    }

    fn tag(&mut self, opening: &str) -> Result<(), String> {
        if opening == "{#" {
            let end = self.rest.find("#}").ok_or("a comment is not closed")?;
            self.take(end + "#}".len());
            return Ok(());
        }
        if self.rest.starts_with(WHITESPACE_MODIFIERS) {
            self.take(1);
        }
        self.until(if opening == "{{" { "}}" } else { "%}" }, 0)?;
        if opening == "{%" && matches!(self.tokens[..], [(Token::Name("verbatim"), _)]) {
            let end = end_of_verbatim(self.rest).ok_or("`verbatim` is not closed")?;
            self.take(end);
        }
        Ok(())
    }

    /// Reads tokens up to `end`, and takes that too.
    fn until(&mut self, end: &str, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(TOO_DEEP.into());
        }
        loop {
            self.take_while(char::is_whitespace);
            let has_modifier = depth == 0 && self.rest.starts_with(WHITESPACE_MODIFIERS);
            let end_offset = if has_modifier { 1 } else { 0 };
            if self.rest[end_offset..].starts_with(end) {
                self.take(end_offset + end.len());
                return Ok(());
            }
            match self.rest.chars().next().ok_or(format!("`{end}` is missing"))? {
                '#' => _ = self.take_while(|character| character != '\n'),
                quote @ ('\'' | '"') => self.string(quote, depth)?,
                stray @ (')' | ']' | '}') => return Err(format!("found `{stray}` where `{end}` was expected")),
                '(' => self.bracketed(")", depth)?,
                '[' => self.bracketed("]", depth)?,
                '{' => self.bracketed("}", depth)?,
                first if is_in_name(first) => {
                    let word = self.take_while(is_in_name);
                    let number = || Token::Literal(self.source.verbatim(self.source.span_of(word)));
                    self.push(if first.is_ascii_digit() { number() } else { Token::Name(word) }, word.len());
                }
                _ => {
                    let long = LONG_OPERATORS.into_iter().find(|operator| self.rest.starts_with(operator));
                    let operator = self.take(long.map_or(1, str::len));
                    self.push(Token::Punctuation(operator), operator.len());
                }
            }
        }
    }

    fn bracketed(&mut self, closing: &'static str, depth: usize) -> Result<(), String> {
        let opening = self.take(1);
        self.push(Token::Punctuation(opening), opening.len());
        self.until(closing, depth + 1)?;
        self.push(Token::Punctuation(closing), closing.len());
        Ok(())
    }

    /// `"a#{b}c"` becomes `"a" ~ (b) ~ "c"`.
    fn string(&mut self, quote: char, depth: usize) -> Result<(), String> {
        let mut text = String::new();
        let opening = Span::new(self.offset(), self.offset());
        let first_token = self.tokens.len();
        self.take(1);
        let mut start = self.offset();
        loop {
            text += self.take_while(|character| ![quote, '\\', '#'].contains(&character));
            let mut next = self.rest.chars();
            match (next.next().ok_or("a string is not closed")?, next.next()) {
                ('\\', Some(escaped)) => text += &self.take(1 + escaped.len_utf8())[1..],
                ('#', Some('{')) if quote == '"' => {
                    self.push_string(start, &std::mem::take(&mut text));
                    self.take(2);
                    self.push(Token::Punctuation("~"), 0);
                    self.push(Token::Punctuation("("), 0);
                    self.until("}", depth + 1)?;
                    self.push(Token::Punctuation(")"), 0);
                    self.push(Token::Punctuation("~"), 0);
                    start = self.offset();
                }
                (first, _) if first == quote => {
                    self.push_string(start, &text);
                    self.take(1);
                    // A filter takes the whole string, and not its last part.
                    if self.tokens.len() > first_token + 1 && self.rest.trim_start().starts_with('|') {
                        self.tokens.insert(first_token, (Token::Punctuation("("), opening));
                        self.push(Token::Punctuation(")"), 0);
                    }
                    return Ok(());
                }
                _ => text += self.take(1),
            }
        }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || !character.is_ascii()
}
