//! Keeps a docblock's `@param` tags in step with the parameters.

use php_ast::Span;
use source::File;
use syntax::text::{indentation_at, words_in};

use crate::reference::Report;

const TAGS: [&str; 3] = ["@param", "@phpstan-param", "@psalm-param"];

/// A parameter of the new list.
pub struct Documented<'d> {
    pub name: &'d str,
    /// A new one has what follows `@param`.
    pub new_tag: Option<String>,
}

struct Tag<'t> {
    /// From the `@` to the end of its description.
    span: Span,
    name: &'t str,
}

pub fn follow(file: &File, docblock: Span, old: &[&str], new: &[Documented<'_>], report: &mut Report) {
    let text = file.text();
    let mut edits = Vec::new();
    for keyword in TAGS {
        let tags = tags_in(file, docblock, keyword, old);
        // A docblock that has a tag for only some parameters has no need of one that says just the type.
        let is_complete = keyword == TAGS[0] && old.iter().all(|name| tags.iter().any(|tag| tag.name == *name));
        let mut texts: Vec<String> = Vec::new();
        for parameter in new {
            texts.extend(tags.iter().filter(|tag| tag.name == parameter.name).map(|tag| file.slice(tag.span).into()));
            texts.extend(parameter.new_tag.iter().filter(|_| is_complete).map(|tag| format!("{keyword} {tag}")));
        }
        let indentation = indentation_at(text, docblock.start);
        for (position, tag) in tags.iter().enumerate() {
            let is_last = position + 1 == tags.len();
            let here = texts.get(position..if is_last { texts.len() } else { position + 1 }).unwrap_or_default();
            if here.is_empty() {
                let before = text[..tag.span.start as usize].trim_end_matches([' ', '\t', '*']);
                let start = before.trim_end_matches(['\r', '\n']).len() as u32;
                edits.push((Span::new(start.max(docblock.start + 3), tag.span.end), String::new()));
            } else {
                let line_end = if file.slice(docblock).contains('\r') { "\r\n" } else { "\n" };
                edits.push((tag.span, here.join(&format!("{line_end}{indentation} * "))));
            }
        }
    }
    let words = |span: Span| words_in(file.slice(span)).count();
    let removed: usize = edits.iter().filter(|(_, text)| text.is_empty()).map(|(span, _)| words(*span)).sum();
    if removed > 0 && removed == words(docblock) {
        let next = text.len() - text[docblock.end as usize..].trim_start().len();
        return report.edit(file, Span::new(docblock.start, next as u32), "");
    }
    for (span, text) in edits {
        report.edit(file, span, &text);
    }
}

fn tags_in<'t>(file: &File, docblock: Span, keyword: &str, parameters: &[&'t str]) -> Vec<Tag<'t>> {
    let mut spans: Vec<Span> = Vec::new();
    let mut is_open = false;
    let mut offset = docblock.start + 3;
    for line in file.slice(Span::new(offset, docblock.end - 2)).split_inclusive('\n') {
        let content = line.trim_start_matches([' ', '\t', '*']);
        let start = offset + (line.len() - content.len()) as u32;
        let end = start + content.trim_end().len() as u32;
        offset += line.len() as u32;
        if content.starts_with('@') || start == end {
            is_open = content.split_whitespace().next() == Some(keyword);
            spans.extend(is_open.then_some(Span::new(start, end)));
        } else if let Some(last) = spans.last_mut().filter(|_| is_open) {
            last.end = end;
        }
    }
    let tag = |span| {
        let name = documented_name(file.slice(span))?;
        Some(Tag { span, name: parameters.iter().find(|parameter| **parameter == name)? })
    };
    spans.into_iter().filter_map(tag).collect()
}

/// The first variable outside the brackets of a type such as `callable(int $count): void`.
fn documented_name(tag: &str) -> Option<&str> {
    let is_it = |(start, _): &(usize, &str)| {
        let before = &tag[..*start];
        before.ends_with('$') && before.matches(['(', '{']).count() == before.matches([')', '}']).count()
    };
    words_in(tag).find(is_it).map(|(_, name)| name)
}
