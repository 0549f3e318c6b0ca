//! Types as docblocks write them: `Box[]|null`, `array<string, Box>`, `class-string<Box>`.
//!
//! Every class in a type is recorded, even where the type is not worked out, as a conditional one is not.

use super::{Field, Reader, Recipe, TypeId};
use crate::text::{is_identifier, is_word_byte};

/// Deeper types are unknown.
const MOST_NESTING: usize = 8;
#[rustfmt::skip]
const SCALARS: &[&str] = &[
    "bool", "boolean", "double", "false", "float", "int", "integer", "never", "null", "number", "numeric", "resource",
    "scalar", "true", "void",
];
const ARRAYS: [&str; 5] = ["array", "iterable", "list", "non-empty-array", "non-empty-list"];
/// The other words that are no class.
const KEYWORDS: [&str; 11] =
    ["callable", "contravariant", "covariant", "empty", "is", "max", "min", "mixed", "not", "object", "string"];

/// The name at the start of `text`, with its namespace or hyphens.
pub fn leading_name(text: &str) -> &str {
    let length = text.bytes().take_while(|byte| is_word_byte(*byte) || b"\\-".contains(byte)).count();
    text[..length].trim_end_matches('-')
}

/// Skips white space, and the `*` that begins a docblock's line.
pub fn skip_margin(text: &str) -> &str {
    text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '*')
}

fn trim_margin(text: &str) -> &str {
    skip_margin(text).trim_end_matches(|letter: char| letter.is_whitespace() || letter == '*')
}

/// Each byte that no bracket or quote encloses, with its index. Outermost brackets count as outside.
fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut depth = 0_usize;
    let mut quote = None;
    text.bytes().enumerate().filter(move |&(index, byte)| {
        match (quote, byte) {
            (Some(open), _) if byte == open || byte == b'\n' => quote = None,
            (Some(_), _) => {}
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'<' | b'(' | b'[' | b'{') => {
                depth += 1;
                return depth == 1;
            }
            (None, b'>') if text[..index].ends_with(['=', '-']) => {}
            (None, b'>' | b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && quote.is_none()
    })
}

/// The type at the start of `text`, and what follows it. An unclosed type is empty.
pub fn split_type(text: &str) -> (&str, &str) {
    let ends_type = |&(index, byte): &(usize, u8)| match byte {
        b'*' => text[index..].starts_with("*/"),
        b'\n' => true,
        _ if byte.is_ascii_whitespace() => !is_inside_type(&text[..index], &text[index..]),
        _ => false,
    };
    let end = outside_brackets(text).find(ends_type).map_or(0, |(index, _)| index);
    text.split_at(end)
}

/// Whether the space between two texts is part of a type, as in `Box | Lid` or `callable(): Box`.
fn is_inside_type(before: &str, after: &str) -> bool {
    let next = after.trim_start_matches(' ');
    next.starts_with('|') || next.starts_with("& ") || before.trim_end().ends_with(['|', '&', ':'])
}

fn split_outside_brackets(text: &str, separator: u8) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (index, _) in outside_brackets(text).filter(|(_, byte)| *byte == separator) {
        parts.push(&text[start..index]);
        start = index + 1;
    }
    parts.push(&text[start..]);
    parts
}

impl<'s> Reader<'s> {
    /// Reads the type at the start of `text`, and gives what follows it.
    pub(super) fn leading_type(&mut self, text: &'s str) -> (TypeId, &'s str) {
        if text.trim_start_matches(['&', '.']).starts_with('$') && leading_name(&text[1..]) != "this" {
            return (TypeId::UNKNOWN, text);
        }
        let (written, after) = split_type(text);
        (self.docblock_type(written, 0), after)
    }

    fn is_class(&self, name: &str) -> bool {
        let is_reserved = SCALARS.contains(&name) || ARRAYS.contains(&name) || KEYWORDS.contains(&name);
        let is_name = name.trim_start_matches('\\').split('\\').all(is_identifier);
        is_name && !is_reserved && !name.eq_ignore_ascii_case("null") && self.type_variable(name).is_none()
    }

    fn type_variable(&self, name: &str) -> Option<TypeId> {
        self.type_variables.iter().rfind(|(known, _)| *known == name).map(|(_, meaning)| *meaning)
    }

    pub(super) fn docblock_type(&mut self, written: &'s str, nesting: usize) -> TypeId {
        let written = skip_margin(written).trim_end().trim_start_matches('?');
        if nesting > MOST_NESTING {
            return self.names_in_type(written);
        }
        if let Some(callable) = self.callable_type(written, nesting) {
            return callable;
        }
        let alternatives = split_outside_brackets(written, b'|');
        if alternatives.len() > 1 {
            let types = alternatives.into_iter().map(|part| self.docblock_type(part, nesting + 1)).collect();
            return self.alternatives(types);
        }
        let parts = split_outside_brackets(written, b'&');
        if parts.len() > 1 {
            let types = parts.into_iter().map(|part| self.docblock_type(part, nesting + 1)).collect();
            return self.intersection(types);
        }
        if let Some(element) = written.strip_suffix("[]") {
            let element = self.docblock_type(element, nesting + 1);
            return self.add_type(Recipe::Array(element));
        }
        if let Some(inner) = written.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            return if inner.contains(" is ") {
                self.names_in_type(inner)
            } else {
                self.docblock_type(inner, nesting + 1)
            };
        }
        self.named_type(written, nesting)
    }

    /// In `Box|string`, a member that is named is the object's.
    pub(super) fn alternatives(&mut self, mut types: Vec<TypeId>) -> TypeId {
        let is_object =
            |part: &TypeId| !matches!(self.facts.types[part.0], Recipe::Scalar | Recipe::Text(_) | Recipe::Array(_));
        if types.iter().any(is_object) {
            types.retain(|part| *part != TypeId::STRING);
        }
        self.union(types)
    }

    fn named_type(&mut self, written: &'s str, nesting: usize) -> TypeId {
        let name = leading_name(written);
        let rest = &written[name.len()..];
        let arguments = rest.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
        let fields = rest.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        if let Some(meaning) = self.type_variable(name).filter(|_| rest.is_empty()) {
            return meaning;
        }
        match (arguments, fields) {
            _ if written == "$this" => self.this_type(),
            _ if SCALARS.contains(&name) || name.ends_with("-int") || name.eq_ignore_ascii_case("null") => {
                self.names_in_type(rest);
                TypeId::SCALAR
            }
            _ if written == "array-key" => self.union(vec![TypeId::SCALAR, TypeId::STRING]),
            _ if written == "string" || (rest.is_empty() && name.ends_with("-string")) => TypeId::STRING,
            _ if written != "iterable" && ARRAYS.contains(&written) => self.add_type(Recipe::Array(TypeId::UNKNOWN)),
            (Some(arguments), _) if ARRAYS.contains(&name) || name == "class-string" => {
                let last = self.type_list(arguments, nesting).pop().unwrap_or_default();
                self.add_type(if name == "class-string" { Recipe::ClassName(last) } else { Recipe::Array(last) })
            }
            (_, Some(fields)) if ARRAYS.contains(&name) => self.shape(fields, nesting),
            (Some(arguments), _) if self.is_class(name) => {
                let class = self.class_type(self.span_of(name), true);
                let arguments = self.type_list(arguments, nesting);
                self.add_type(Recipe::Generic { class, arguments })
            }
            _ if self.is_class(name) && rest.is_empty() => self.class_type(self.span_of(name), true),
            _ => self.names_in_type(written),
        }
    }

    fn type_list(&mut self, written: &'s str, nesting: usize) -> Vec<TypeId> {
        let parts = split_outside_brackets(written, b',').into_iter().map(trim_margin);
        let parts = parts.map(|part| part.trim_start_matches("covariant ").trim_start_matches("contravariant "));
        parts.map(|part| self.docblock_type(part, nesting + 1)).collect()
    }

    /// `array{post: Post, 'tags'?: Tag[], ...}`
    fn shape(&mut self, written: &'s str, nesting: usize) -> TypeId {
        let mut fields = Vec::new();
        for field in
            split_outside_brackets(written, b',').into_iter().map(trim_margin).filter(|field| !field.is_empty())
        {
            let keyed =
                field.split_once(':').filter(|(key, value)| !value.starts_with(':') && !key.contains(['{', '<', '(']));
            let (key, value) = match keyed {
                Some((key, value)) if key.trim_end().parse() == Ok(fields.len()) => (TypeId::SCALAR, value),
                Some((key, value)) => {
                    let key = key.trim_end().trim_end_matches('?').trim_matches(['\'', '"']);
                    (self.add_type(Recipe::text(key)), value)
                }
                None => (TypeId::SCALAR, field),
            };
            fields.push(Field { key, value: self.docblock_type(value, nesting + 1) });
        }
        if !fields.is_empty() && fields.iter().all(|field| field.key == TypeId::SCALAR) {
            return self.add_type(Recipe::Tuple(fields.iter().map(|field| field.value).collect()));
        }
        self.add_type(Recipe::Shape(fields))
    }

    /// `callable(Post $post): Tag` or `Closure(Post): Tag`
    fn callable_type(&mut self, written: &'s str, nesting: usize) -> Option<TypeId> {
        let name = leading_name(written);
        let is_closure = name.trim_start_matches('\\') == "Closure";
        if !(is_closure || name.ends_with("callable")) || !written[name.len()..].starts_with('(') {
            return None;
        }
        let (close, _) = outside_brackets(written).find(|(_, byte)| *byte == b')')?;
        let after = written[close + 1..].trim_start();
        let result = if after.is_empty() { after } else { after.strip_prefix(':')? };
        if is_closure {
            self.class_type(self.span_of(name), true);
        }
        let mut signature = vec![self.docblock_type(result, nesting + 1)];
        for parameter in split_outside_brackets(&written[name.len() + 1..close], b',') {
            let without_name = parameter.rsplit_once(" $").map_or(parameter, |(before, _)| before);
            signature.push(self.docblock_type(without_name.trim_end_matches(['=', ' ']), nesting + 1));
        }
        let closure = self.add_type(Recipe::Closure(signature));
        Some(if is_closure { closure } else { self.union(vec![closure, TypeId::UNKNOWN]) })
    }

    /// Records the classes and constants in a type that is not worked out.
    pub(super) fn names_in_type(&mut self, mut written: &'s str) -> TypeId {
        while let Some(first) = written.chars().next() {
            let name = leading_name(written.trim_start_matches('$'));
            if first == '\'' || first == '"' {
                written = written[1..].split_once(first).map_or("", |(_, rest)| rest);
            } else if name.is_empty() {
                written = &written[first.len_utf8()..];
            } else if first == '$' {
                written = &written.trim_start_matches('$')[name.len()..];
            } else {
                written = &written[name.len()..];
                let is_constant = written.starts_with("::");
                let is_key = !is_constant && written.trim_start_matches('?').starts_with(':');
                if self.is_class(name) && !is_key {
                    let class = self.class_type(self.span_of(name), true);
                    self.member_in_docblock(class, written);
                }
                if is_constant {
                    let constant = &written["::".len()..];
                    written = &constant[leading_name(constant).len()..];
                }
            }
        }
        TypeId::UNKNOWN
    }
}
