//! Inside `[…]` and `{…}` Symfony takes any indentation, while YAML wants more than the key has:
//!
//! ```yaml
//! arguments: [
//!     '@logger'
//! ]
//! ```
//!
//! Indentation means nothing there, so such lines are indented before the library sees them. Symfony also takes
//! more for a plain scalar there, as in `{ slug: -, path: ^/[a-z]+ }`, so those are quoted.

use crate::text::BYTE_ORDER_MARK;
use crate::value::SourceText;

use std::ops::Range;

/// Bounds how much a file can grow. No configuration is nested this far.
const MAX_PADDING: usize = 80;
const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];

/// The same document on the same lines, with its flow collections indented as YAML requires.
#[derive(Default)]
pub struct Indented {
    pub text: String,
    /// For each character of the text, and for its end, the offset in the file.
    origins: Vec<u32>,
    /// For each line after the first, how many characters come before it.
    line_starts: Vec<usize>,
}

impl Indented {
    pub fn new(source: &SourceText<'_>) -> Self {
        let mut scanner = Scanner::default();
        let mut indented = Self::default();
        for line in source.text.trim_start_matches(BYTE_ORDER_MARK).split_inclusive('\n') {
            let indentation = line.len() - line.trim_start_matches(' ').len();
            if !scanner.open_brackets.is_empty() {
                let missing = scanner.child_indentation.saturating_sub(indentation);
                indented.insert(&" ".repeat(missing.min(MAX_PADDING)), source.span_of(line).start);
            }
            scanner.read_line(line, indentation);
            let mut copied = 0;
            for scalar in scanner.loose_scalars.drain(..) {
                indented.copy(source, &line[copied..scalar.start]);
                copied = scalar.end;
                let scalar = &line[scalar];
                indented.insert(&format!("'{}'", scalar.replace('\'', "''")), source.span_of(scalar).start);
            }
            indented.copy(source, &line[copied..]);
        }
        indented.origins.push(source.text.len() as u32);
        indented
    }

    fn insert(&mut self, addition: &str, origin: u32) {
        self.text += addition;
        self.origins.extend(addition.chars().map(|_| origin));
    }

    fn copy(&mut self, source: &SourceText<'_>, slice: &str) {
        let start = source.span_of(slice).start;
        self.text += slice;
        for (index, character) in slice.char_indices() {
            self.origins.push(start + index as u32);
            // YAML also takes a carriage return by itself for the end of a line.
            if character == '\n' || (character == '\r' && !slice[index..].starts_with("\r\n")) {
                self.line_starts.push(self.origins.len());
            }
        }
    }

    /// Gives the offset in the file of a character of the text. Lines count from 1, and columns from 0.
    pub fn origin(&self, line: usize, column: usize) -> u32 {
        let end = self.origins.len() - 1;
        let line_start = line.checked_sub(2).map_or(0, |index| self.line_starts.get(index).copied().unwrap_or(end));
        self.origins[end.min(line_start + column)]
    }
}

/// Knows just enough of YAML to tell a collection's bracket from one in a scalar or a comment.
#[derive(Default)]
struct Scanner {
    /// Innermost last.
    open_brackets: Vec<char>,
    open_quote: Option<char>,
    /// In a plain or block scalar, where quotes are ordinary characters.
    in_unquoted_scalar: bool,
    /// One more than the column of the latest key or `-` outside brackets.
    child_indentation: usize,
    /// Those of the latest line that only Symfony takes without quotes.
    loose_scalars: Vec<Range<usize>>,
}

impl Scanner {
    fn read_line(&mut self, line: &str, indentation: usize) {
        if self.in_unquoted_scalar && self.open_brackets.is_empty() {
            if indentation >= self.child_indentation || line.trim_matches(BLANKS).is_empty() {
                return;
            }
            self.in_unquoted_scalar = false;
        }
        // Where a key starts, if a `:` follows.
        let mut node_column = indentation;
        let mut previous = ' ';
        let mut characters = line.char_indices().peekable();
        while let Some((column, character)) = characters.next() {
            let ends_word = characters.peek().is_none_or(|(_, next)| BLANKS.contains(next));
            let in_flow = !self.open_brackets.is_empty();
            match (self.open_quote, character) {
                (Some('"'), '\\') => _ = characters.next(),
                (Some(quote), _) if character == quote => self.open_quote = None,
                (Some(_), _) => {}
                (None, '#') if BLANKS.contains(&previous) => return,
                // A directive, as in `%YAML 1.2`.
                (None, '%') if column == 0 => return,
                (None, _) if BLANKS.contains(&character) => {}
                (None, '[' | '{') if in_flow || !self.in_unquoted_scalar => {
                    self.open_brackets.push(character);
                    self.in_unquoted_scalar = false;
                }
                (None, ']' | '}') if in_flow => {
                    self.open_brackets.pop();
                    self.in_unquoted_scalar = false;
                }
                (None, ',') if in_flow => self.in_unquoted_scalar = false,
                // After a quoted key no blank is needed, as in `{"a":"b"}`.
                (None, ':') if in_flow && (ends_word || !self.in_unquoted_scalar) => self.in_unquoted_scalar = false,
                (None, ':') if ends_word => {
                    self.child_indentation = node_column + 1;
                    self.in_unquoted_scalar = false;
                }
                (None, _) if self.in_unquoted_scalar => {}
                (None, '-' | '?') if ends_word && !in_flow => {
                    self.child_indentation = column + 1;
                    node_column = line.len() - line[column + 1..].trim_start_matches(BLANKS).len();
                }
                (None, '-') if column == 0 && line.starts_with("---") => _ = characters.nth(1),
                (None, '\'' | '"') => self.open_quote = Some(character),
                // A tag or an anchor comes before the node.
                (None, '!' | '&') => while characters.next_if(|(_, next)| is_in_property(*next)).is_some() {},
                (None, _) => {
                    self.in_unquoted_scalar = true;
                    if let Some(length) = self.loose_scalar_length(&line[column..]) {
                        self.loose_scalars.push(column..column + length);
                        while characters.next_if(|(next, _)| *next < column + length).is_some() {}
                    }
                }
            }
            previous = character;
        }
    }

    /// In Symfony only a comma or the collection's own bracket ends a plain scalar.
    fn loose_scalar_length(&self, rest: &str) -> Option<usize> {
        let closing = if *self.open_brackets.last()? == '{' { '}' } else { ']' };
        let scalar = rest[..rest.find([',', closing])?].trim_end();
        let is_one_value = !scalar.contains(": ") && !scalar.contains(" #");
        let is_loose = scalar == "-" || scalar.contains(['[', ']', '{', '}']);
        (is_one_value && is_loose).then_some(scalar.len())
    }
}

fn is_in_property(character: char) -> bool {
    !BLANKS.contains(&character) && !",[]{}".contains(character)
}

#[cfg(test)]
mod tests {
    use super::{Indented, SourceText};

    fn indent_collections(text: &str) -> String {
        Indented::new(&SourceText::new("a.yaml", text)).text
    }

    #[test]
    fn lines_in_brackets_are_indented_past_their_key() {
        let cases = [
            ("a: [\n'x'\n]\nb: 1\n", "a: [\n 'x'\n ]\nb: 1\n"),
            ("- a: !tag &b {\n  c: 1 }\n", "- a: !tag &b {\n   c: 1 }\n"),
            ("---\na: [it's, ']', \"\\\"]\", # ]\n]\n", "---\na: [it's, ']', \"\\\"]\", # ]\n ]\n"),
            ("a: |\n  [\nb: {\"c\":\"}\"\n}\n", "a: |\n  [\nb: {\"c\":\"}\"\n }\n"),
        ];
        for (loose, strict) in cases {
            assert_eq!(indent_collections(loose), strict);
        }
    }

    #[test]
    fn what_only_symfony_takes_for_a_plain_scalar_is_quoted() {
        let loose = "a: { b: -, c: ^/[a-z]+'s, d: [x, /{id}], e: - }\n";
        assert_eq!(indent_collections(loose), "a: { b: '-', c: '^/[a-z]+''s', d: [x, '/{id}'], e: '-' }\n");
    }

    #[test]
    fn a_bracket_in_a_scalar_or_a_comment_opens_nothing() {
        for value in ["x[", "x\n  [y", "'it''s ['", "\"\n  [\"", ">-\n\n  b: [", "1 # [", "x, {"] {
            let text = format!("a: {value}\nz: 1\n");
            assert_eq!(indent_collections(&text), text);
        }
    }
}
