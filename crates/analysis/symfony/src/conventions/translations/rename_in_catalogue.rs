//! Renames one key in one catalogue. An edit counts only if the catalogue then has the same messages, but for that key.

use std::collections::HashSet;
use std::ops::Range;

use source::{Edit, File, FileRange, Refusable};
use syntax::text::BYTE_ORDER_MARK;
use syntax::value::{Item, Node, SourceText};
use syntax::{Entry, Language, entries, xliff_units};

use crate::conventions::shared::rename::edited;

const DEFAULT_INDENTATION: usize = 4;

struct Source<'a> {
    path: &'a str,
    text: &'a str,
    /// The range of each line, with its line break and without a byte order mark.
    lines: Vec<Range<usize>>,
}

pub fn rename_key(file: &File, old: &str, new: &str) -> Refusable<Vec<Edit>> {
    let path = file.path.as_str();
    let text = file.exact_text().ok_or_else(|| format!("`{path}` has `{old}` and is not UTF-8; convert it first"))?;
    let source = Source::new(path, text);
    let document = &file.facts().document;
    let all = entries(document);
    let own: Vec<&Entry<'_>> = all.iter().filter(|entry| entry.key == old).collect();
    let attempts = match (Language::of(path), &own[..]) {
        (Some(Language::Xliff), _) => vec![source.in_xliff(old, new)],
        (Some(Language::Yaml), [entry]) => {
            vec![in_place(entry, new), source.moved(document, entry, new)]
        }
        (_, [entry]) => vec![in_place(entry, new)],
        _ => return Err(format!("`{path}` has `{old}` more than once; remove all but one first")),
    };
    let mut expected = messages(document);
    for (key, _) in expected.iter_mut().filter(|(key, _)| key == old) {
        new.clone_into(key);
    }
    expected.sort();
    let is_faithful = |edits: &Vec<Edit>| {
        let after = syntax::parse(path, &edited(text, edits));
        after.fault.is_none()
            && messages(&after.document) == expected
            && (has_equal_keys(document) || !has_equal_keys(&after.document))
    };
    attempts.into_iter().find(is_faithful).ok_or_else(|| {
        format!("`{old}` cannot become `{new}` as `{path}` is written; give it a line and its whole key there first")
    })
}

/// Changes the key's last part alone.
fn in_place(entry: &Entry<'_>, new: &str) -> Vec<Edit> {
    let edit = entry.path.last().and_then(|leaf| leaf.spelled_name()).and_then(|name| {
        let text = new.strip_prefix(entry.key.strip_suffix(name.as_str())?)?.to_owned();
        Some(Edit { range: FileRange::of_text(name)?, text })
    });
    Vec::from_iter(edit)
}

/// Symfony refuses such a file, though its messages have different keys.
fn has_equal_keys(map: &Node) -> bool {
    let mut seen = HashSet::new();
    map.entries().any(|(key, inner)| !seen.insert(key) || has_equal_keys(inner))
}

/// Each key and text, sorted.
fn messages(document: &Node) -> Vec<(String, String)> {
    let message = |entry: &Entry<'_>| {
        let text = entry.path.last().map(|item| item.node.json().to_string());
        (entry.key.clone(), text.unwrap_or_default())
    };
    let mut messages: Vec<_> = entries(document).iter().map(message).collect();
    messages.sort();
    messages
}

impl<'a> Source<'a> {
    fn new(path: &'a str, text: &'a str) -> Self {
        let mut start = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
        let body = &text[start..];
        let mut lines = Vec::new();
        for line in body.split_inclusive('\n') {
            lines.push(start..start + line.len());
            start += line.len();
        }
        Self { path, text, lines }
    }

    fn edit(&self, range: Range<usize>, new: &str) -> Edit {
        Edit { range: FileRange::new(self.path, range), text: new.to_owned() }
    }

    fn in_xliff(&self, old: &str, new: &str) -> Vec<Edit> {
        let units = xliff_units(&SourceText::new(self.path, self.text)).unwrap_or_default();
        let mut edits = Vec::new();
        for unit in units.into_iter().filter(|unit| unit.key.text() == Some(old)) {
            if unit.name.is_none() && unit.source.is_none() {
                // Its source is also its text, and must stay.
                let attribute = format!(" {}=\"{new}\"", unit.name_attribute);
                edits.push(self.edit(unit.attributes_start..unit.attributes_start, &attribute));
            }
            edits.extend(unit.name.into_iter().chain(unit.source).map(|range| self.edit(range, new)));
        }
        edits.sort();
        edits.dedup();
        edits
    }

    fn line_index(&self, item: &Item) -> usize {
        self.lines.partition_point(|line| line.end <= item.span().start as usize)
    }

    fn line(&self, index: usize) -> &str {
        self.lines.get(index).map_or("", |range| &self.text[range.clone()])
    }

    fn indentation(&self, index: usize) -> usize {
        self.line(index).len() - self.line(index).trim_start_matches(' ').len()
    }

    /// The index of the last line of an item in YAML.
    fn last_line(&self, item: &Item) -> usize {
        let first = self.line_index(item);
        let is_comment = |index: usize| self.line(index).trim_start().starts_with('#');
        let mut last = first;
        for index in (first + 1..self.lines.len()).filter(|index| !self.line(*index).trim().is_empty()) {
            if self.indentation(index) > self.indentation(first) {
                last = index;
            } else if !is_comment(index) {
                break;
            }
        }
        last
    }

    /// Takes a message out of its mapping in YAML, and adds it to the deepest one that its new key begins with.
    fn moved(&self, document: &Node, entry: &Entry<'_>, new: &str) -> Vec<Edit> {
        // A mapping that has nothing else goes with it.
        let shared = entry.path.iter().rposition(|item| item.node.items().len() > 1);
        let removed = entry.path[shared.map_or(0, |position| position + 1)];
        let leaf = entry.path[entry.path.len() - 1];
        let (mut mapping, mut rest) = (document, new);
        while let Some((inner, after)) = mapping.items().iter().find_map(|item| {
            let after = rest.strip_prefix(item.name()?)?.strip_prefix('.')?;
            (!item.node.items().is_empty() && !std::ptr::eq(item, removed)).then_some((&item.node, after))
        }) {
            (mapping, rest) = (inner, after);
        }
        let Some(sibling) = mapping.items().last() else { return Vec::new() };
        let lines = [self.line_index(removed), self.last_line(removed), self.last_line(sibling)];
        let [Some(first), Some(last), Some(before)] = lines.map(|index| self.lines.get(index)) else {
            return Vec::new();
        };
        // A mapping cannot have the name of a message beside it, and a key with dots means the same.
        let is_taken = |part: &str| mapping.items().iter().any(|item| item.name() == Some(part));
        let parts: Vec<&str> = rest.split('.').collect();
        let parts = if is_taken(parts[0]) { vec![rest] } else { parts };
        let step = self.indentation_step(entry);
        let mut added = self.message_lines(leaf, &parts, self.indentation(self.line_index(sibling)), step);
        if !self.text[..before.end].ends_with('\n') {
            added = format!("{}{}", self.line_break(), added.trim_end_matches(['\r', '\n']));
        }
        if (first.start..=last.end).contains(&before.end) {
            let added = added.trim_start_matches(['\r', '\n']);
            return vec![self.edit(first.start..last.end, added)];
        }
        let mut edits = vec![self.edit(first.start..last.end, ""), self.edit(before.end..before.end, &added)];
        edits.sort();
        edits
    }

    fn indentation_step(&self, entry: &Entry<'_>) -> usize {
        let [outer, inner, ..] = entry.path[..] else { return DEFAULT_INDENTATION };
        self.indentation(self.line_index(inner)).saturating_sub(self.indentation(self.line_index(outer)))
    }

    fn line_break(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// A message's lines under the nested keys `parts`, the first of them at `indentation`.
    fn message_lines(&self, leaf: &Item, parts: &[&str], indentation: usize, step: usize) -> String {
        let line_break = self.line_break();
        let mut lines = String::new();
        let mut padding = String::new();
        for (depth, part) in parts.iter().enumerate() {
            padding = " ".repeat(indentation + depth * step);
            lines += &format!("{}{padding}{part}:", if depth == 0 { "" } else { line_break });
        }
        let first = self.line_index(leaf);
        let after_name = self.line(first).split_once(leaf.name().unwrap_or_default()).map_or("", |(_, after)| after);
        lines += after_name.split_once(':').map_or("", |(_, value)| value);
        let old_padding = " ".repeat(self.indentation(first));
        for index in first + 1..=self.last_line(leaf) {
            match self.line(index).strip_prefix(&old_padding) {
                Some(content) if !content.trim_end_matches(['\r', '\n']).is_empty() => {
                    lines += &format!("{padding}{content}");
                }
                _ => lines += self.line(index),
            }
        }
        if !lines.ends_with('\n') {
            lines += line_break;
        }
        lines
    }
}
