//! Where the `<twig:…>` elements of a template open and close, which Symfony turns into tags before Twig reads it.

use crate::value::SourceText;

use std::ops::Range;

use super::lexer::{Tag, lex_attribute};

const OPENING: &str = "<twig:";
const CLOSING: &str = "</twig:";

pub struct Element<'a> {
    /// Where its tag ends. What is in its attributes still belongs to the template around it.
    pub end: usize,
    pub name: &'a str,
    pub opens: bool,
    pub closes: bool,
    /// Each name, with the range of its value, which is empty if it has none.
    pub attributes: Vec<(&'a str, Range<usize>)>,
}

impl Element<'_> {
    /// The value of each `:name="expression"`.
    pub fn expressions<'s>(&self, source: &SourceText<'s>) -> Vec<Tag<'s>> {
        let dynamic = self.attributes.iter().filter(|(name, value)| {
            name.starts_with(':') && !value.is_empty() && !source.text[value.clone()].contains("{{")
        });
        dynamic.filter_map(|(_, value)| lex_attribute(source, value.clone())).collect()
    }
}

/// `markup` is byte for byte the source, with fillers for Twig's tags and comments.
pub fn read<'a>(source: &'a str, markup: &str) -> Vec<Element<'a>> {
    if !markup.contains(OPENING) {
        return Vec::new();
    }
    let mut elements = Vec::new();
    let mut position = 0;
    while let Some(found) = markup[position..].find('<') {
        let start = position + found;
        let marker = [OPENING, CLOSING].into_iter().find(|marker| markup[start..].starts_with(marker));
        position = start + 1;
        if let Some(marker) = marker {
            let element = element_at(source, markup, start + marker.len(), marker == OPENING);
            position = element.end;
            elements.push(element);
        }
    }
    elements
}

fn element_at<'a>(source: &'a str, markup: &str, name_start: usize, opens: bool) -> Element<'a> {
    let word_end = |start: usize| {
        let length = markup[start..].find(|letter: char| letter.is_whitespace() || "=/>".contains(letter));
        length.map_or(markup.len(), |length| start + length)
    };
    let mut position = word_end(name_start);
    let name = &source[name_start..position];
    let mut attributes = Vec::new();
    while let Some(next) = markup[position..].chars().next().filter(|next| *next != '>') {
        let end = word_end(position);
        if end == position {
            position += next.len_utf8();
            continue;
        }
        let attribute = &source[position..end];
        position = end;
        if let Some(quote) = markup[end..].strip_prefix('=').and_then(|value| value.chars().next())
            && matches!(quote, '"' | '\'')
            && let Some(length) = markup[end + 2..].find(quote)
        {
            attributes.push((attribute, end + 2..end + 2 + length));
            position = end + 2 + length + 1;
        } else {
            attributes.push((attribute, end..end));
        }
    }
    let closes = !opens || markup[..position].ends_with('/');
    Element { end: markup.len().min(position + 1), name, opens, closes, attributes }
}
