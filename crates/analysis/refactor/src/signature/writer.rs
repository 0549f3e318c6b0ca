//! Turns new lists into edits. A list inside another moves with its item, so the two become one edit.

use std::collections::BTreeMap;

use php::{ClassRef, Model};
use php_ast::Span;
use source::{File, Likelihood, Refusable};

use super::list::{Item, List};
use super::snippet::Snippet;
use crate::contains;
use crate::imports::{Importer, scope_at};
use crate::reference::Report;

/// The lists of one file. They must come from the innermost outwards.
pub struct Writer<'w, 'a> {
    model: &'w Model<'a>,
    pub file: &'a File,
    /// By where each begins.
    edits: BTreeMap<u32, (Span, String)>,
    offers: Vec<Offer>,
    /// By scope.
    importers: BTreeMap<usize, Importer<'w, 'a>>,
}

/// What an uncertain call would become.
struct Offer {
    name: Span,
    span: Span,
    text: String,
    reason: String,
}

impl<'w, 'a> Writer<'w, 'a> {
    pub fn new(model: &'w Model<'a>, file: &'a File) -> Self {
        Self { model, file, edits: BTreeMap::new(), offers: Vec::new(), importers: BTreeMap::new() }
    }

    /// Its items have the edits so far.
    pub fn list(&self, head_end: u32, items: impl Iterator<Item = Span>) -> Option<List> {
        let ends: Vec<u32> = items.map(|item| item.end).collect();
        List::read(self.file.text(), head_end, &ends, |span| self.edited(span))
    }

    pub fn edited(&self, span: Span) -> String {
        let mut text = String::new();
        let mut done = span.start;
        for (edited, new) in self.edits.range(span.start..=span.end).map(|(_, edit)| edit) {
            if contains(span, *edited) {
                text += self.file.slice(Span::new(done, edited.start));
                text += new;
                done = edited.end;
            }
        }
        text + self.file.slice(Span::new(done, span.end))
    }

    /// With the imports that it needs at this place.
    pub fn spell(&mut self, snippet: &Snippet, place: Span) -> String {
        let (model, file, scope) = (self.model, self.file, scope_at(self.file, place.start));
        let importer = self.importers.entry(scope).or_insert_with(|| Importer::new(model, file, scope));
        // A template has no header that an import could follow.
        let can_import = file.text().trim_start_matches('\u{feff}').starts_with("<?php");
        let is_anonymous = |class: ClassRef<'a>| {
            class.get().global.is_none() && class.get().members.iter().any(|one| one.declaration.has(place))
        };
        let inside = ClassRef::around(file, place).filter(|_| !ClassRef::all_in(file).any(is_anonymous));
        snippet.code(inside, |class| if can_import { importer.spell_class(class) } else { format!("\\{class}") })
    }

    pub fn replace(&mut self, list: &List, items: &[Item]) {
        let text = list.with(items);
        let inner: Vec<u32> = self.edits.range(list.span.start..list.span.end).map(|(start, _)| *start).collect();
        if text != self.edited(list.span) {
            inner.iter().for_each(|start| _ = self.edits.remove(start));
            let (span, text) = differing_part(self.file, list.span, &text);
            self.edits.insert(span.start, (span, text));
        }
    }

    pub fn offer(&mut self, name: Span, list: &List, items: &[Item], reason: &str) {
        let span = Span::new(name.start.min(list.span.start), list.span.end);
        let text = self.file.slice(Span::new(span.start, list.span.start)).to_owned() + &list.with(items);
        self.offers.push(Offer { name, span, text, reason: reason.to_owned() });
    }

    /// PHP takes no call in an attribute, and no parameter after an override's variadic one.
    fn check_syntax(&self) -> Refusable<()> {
        let complaints =
            |text: &str| -> Vec<String> { php_rs_parser::parse(text).errors.iter().map(ToString::to_string).collect() };
        let after = complaints(&self.edited(Span::new(0, self.file.text().len() as u32)));
        let before = if after.is_empty() { Vec::new() } else { complaints(self.file.text()) };
        match after.iter().find(|complaint| !before.contains(complaint)) {
            Some(complaint) => Err(format!("PHP would reject `{}`: {complaint}", self.file.path)),
            None => Ok(()),
        }
    }

    pub fn finish(self, report: &mut Report) -> Refusable<()> {
        let file = self.file;
        self.check_syntax()?;
        let mut taken: Vec<Span> = self.edits.values().map(|(span, _)| *span).collect();
        for Offer { name, span, text, reason } in &self.offers {
            // Taking one of two overlapping changes would lose the other.
            let is_free = taken.iter().all(|other| other.end <= span.start || span.end <= other.start);
            if is_free && can_copy(file, *span) {
                report.doubt(file, *span, Likelihood::Receiver, reason, Some(text));
                taken.push(*span);
            } else {
                report.doubt(file, *name, Likelihood::Receiver, reason, None);
            }
        }
        for (span, text) in self.edits.values() {
            if !can_copy(file, *span) {
                let (path, line) = (&file.path, file.line_at(span.start));
                return Err(format!(
                    "the code at `{path}:{line}` would not move unchanged; give the file one kind of line end, and UTF-8"
                ));
            }
            report.edit(file, *span, text);
        }
        self.importers.into_values().for_each(|importer| importer.write(report));
        Ok(())
    }
}

/// An edit is UTF-8, and all its lines get the same end, which a string of several lines would notice.
fn can_copy(file: &File, span: Span) -> bool {
    let (text, bytes) = (file.text(), span.start as usize..span.end as usize);
    let has_mixed_ends = || (1..text.matches('\n').count()).contains(&text.matches("\r\n").count());
    let breaks_line =
        |literal: &syntax::php::Literal| contains(span, literal.span) && file.slice(literal.span).contains('\n');
    let is_exact = || file.bytes().is_ok_and(|own| own.get(bytes.clone()) == text.as_bytes().get(bytes.clone()));
    let changes_string =
        file.slice(span).contains('\n') && file.php().literals.iter().any(breaks_line) && has_mixed_ends();
    !changes_string && (file.exact_text().is_some() || is_exact())
}

/// Leaves out what the old and the new text begin and end with.
fn differing_part(file: &File, span: Span, new: &str) -> (Span, String) {
    let old = file.slice(span);
    let length = |(letter, _): (char, char)| letter.len_utf8();
    let is_same = |(left, right): &(char, char)| left == right;
    let start: usize = old.chars().zip(new.chars()).take_while(is_same).map(length).sum();
    let start = old[..start].trim_end_matches('\r').len();
    let (old, new) = (&old[start..], &new[start..]);
    let mut kept: usize = old.chars().rev().zip(new.chars().rev()).take_while(is_same).map(length).sum();
    // A line end of two bytes stays whole.
    kept -= usize::from(kept > 0 && old[old.len() - kept..].starts_with('\n'));
    (Span::new(span.start + start as u32, span.end - kept as u32), new[..new.len() - kept].to_owned())
}
