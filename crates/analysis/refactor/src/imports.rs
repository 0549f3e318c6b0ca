//! Adds and removes `use` statements, without changing what any name means.

use php::Model;
use php_ast::Span;
use source::File;
use syntax::php::{Import, Literal, NameKind, NameUse, Role, Scope, first_part, short_name};
use syntax::text::{indentation_at, is_identifier, line_start, words_in};

use super::{Refusable, contains, is_valid_php};
use crate::reference::Report;

/// More candidates than these help nobody choose.
const MOST_LISTED: usize = 10;

/// The imports that one scope of a file gains.
pub struct Importer<'i, 'a> {
    model: &'i Model<'a>,
    file: &'a File,
    scope: usize,
    /// With what was added.
    after: Scope,
}

impl<'i, 'a> Importer<'i, 'a> {
    pub fn new(model: &'i Model<'a>, file: &'a File, scope: usize) -> Self {
        Self { model, file, scope, after: file.php().scopes[scope].clone() }
    }

    fn before(&self) -> &'a Scope {
        &self.file.php().scopes[self.scope]
    }

    /// How code in this scope can write a class. It is imported if need be, and if its short name is free.
    pub fn spell_class(&mut self, full_name: &str) -> String {
        let kind = NameKind::Class;
        let is_its_import = |import: &&Import| import.kind == kind && kind.same(&import.full_name, full_name);
        if let Some(import) = self.after.imports.iter().find(is_its_import) {
            return import.local_name().to_owned();
        }
        let short = short_name(full_name);
        if kind.same(&self.after.resolve(kind, short).full_name, full_name) {
            return short.to_owned();
        }
        let import = Import::planned(kind, full_name, None);
        // A neighbour that is not named yet may be named next.
        let has_neighbour = !self.model.declarations(kind, &self.after.qualify(short)).is_empty();
        if !full_name.contains('\\') || has_neighbour || self.holder_of(&import).is_some() {
            return format!("\\{full_name}");
        }
        self.after.imports.push(import);
        short.to_owned()
    }

    /// What the import's local name means already.
    fn holder_of(&self, import: &Import) -> Option<String> {
        let (kind, local_name) = (import.kind, import.local_name());
        if let Some(other) = self.after.import(kind, local_name) {
            return Some(other.full_name.clone());
        }
        let facts = self.file.php();
        let mut declared = facts.globals.iter().filter(|global| global.kind == kind && global.scope == self.scope);
        if let Some(global) = declared.find(|global| kind.same(short_name(&global.full_name), local_name)) {
            return Some(global.full_name.clone());
        }
        // A name that means nothing yet is what the import is for.
        for name in facts.names.iter().filter(|name| name.scope == self.scope) {
            let written = self.file.slice(name.span);
            let looked_up_as = if written.contains('\\') { NameKind::Class } else { name.kind };
            if looked_up_as != kind || !kind.same(first_part(written), local_name) {
                continue;
            }
            let meant = self.model.full_name(self.before(), name.kind, written);
            if !kind.same(&meant, &import.full_name) && !self.model.declarations(name.kind, &meant).is_empty() {
                return Some(meant);
            }
        }
        None
    }

    /// Each new import goes where it keeps the old ones in order.
    pub fn write(self, report: &mut Report) {
        let old = &self.before().imports;
        let order = |import: &Import| (import.kind as u8, import.full_name.replace('\\', " ").to_lowercase());
        let mut added = self.after.imports[old.len()..].to_vec();
        added.sort_by_key(order);
        let header = Span::new(0, self.before().header_end);
        let successor = |new: &Import| {
            let later = old.iter().find(|import| order(import) > order(new) && contains(header, import.statement));
            later.map(|import| import.statement.start)
        };
        for neighbours in added.chunk_by(|left, right| successor(left) == successor(right)) {
            let statements: Vec<String> = neighbours.iter().map(Import::code).collect();
            let (offset, text) = match successor(&neighbours[0]) {
                Some(start) => {
                    let indentation = indentation_at(self.file.text(), start);
                    (start, statements.iter().map(|statement| format!("{statement}\n{indentation}")).collect())
                }
                None => (header.end, after_header(self.file, self.before(), &statements)),
            };
            report.edit(self.file, Span::new(offset, offset), &text);
        }
    }
}

pub fn scope_at(file: &File, offset: u32) -> usize {
    file.php().scopes.iter().rposition(|scope| scope.start <= offset).unwrap_or(0)
}

/// Those that code must spell anew when it moves to another scope, in order.
pub fn names_in_code(file: &File, span: Span) -> Vec<&NameUse> {
    let mut names =
        Vec::from_iter(file.php().names.iter().filter(|name| !name.in_docblock && contains(span, name.span)));
    names.sort_by_key(|name| name.span.start);
    names.dedup_by_key(|name| name.span);
    names
}

/// The text that adds these statements at the scope's [`header_end`](Scope::header_end).
pub fn after_header(file: &File, scope: &Scope, statements: &[String]) -> String {
    let line = &file.text()[line_start(file.text(), scope.header_end)..scope.header_end as usize];
    let indentation = &line[..line.len() - line.trim_start().len()];
    let mut added: String = statements.iter().map(|statement| format!("\n{indentation}{statement}")).collect();
    if scope.imports.is_empty() && !added.is_empty() {
        added.insert(0, '\n');
    }
    // A closing tag can stand in for the semicolon.
    if !added.is_empty() && !line.ends_with([';', '{']) && !line.ends_with("<?php") {
        added.insert(0, ';');
    }
    added
}

pub fn add<'a>(
    model: &Model<'a>,
    file: &'a File,
    given: &str,
    alias: Option<&str>,
    report: &mut Report,
) -> Refusable<()> {
    let (kind, name) = kind_and_name(given);
    let import = Import::planned(kind, &full_name_of(model, kind, name)?, alias);
    let is_a_name = import.full_name.split('\\').chain(alias).all(is_identifier);
    if !is_a_name || !is_valid_php(&import.code()) {
        return Err(format!("`{}` is not a valid import", import.code()));
    }
    let mut importer = Importer::new(model, file, only_scope(file)?);
    let notes = &mut report.change.notes;
    if kind.same(&importer.before().resolve(kind, import.local_name()).full_name, &import.full_name) {
        notes.push(format!("`{}` means `{}` there already.", import.local_name(), import.full_name));
        return Ok(());
    }
    if let Some(holder) = importer.holder_of(&import) {
        return Err(format!("`{}` means `{holder}` in `{}`; give an `alias`", import.local_name(), file.path));
    }
    if model.declarations(kind, &import.full_name).is_empty() {
        notes.push(format!("Nothing in the project or its installed packages declares `{}`.", import.full_name));
    }
    notes.push(format!("Added `{}`", import.code()));
    importer.after.imports.push(import);
    importer.write(report);
    Ok(())
}

fn kind_and_name(given: &str) -> (NameKind, &str) {
    match given.trim().split_once(' ') {
        Some(("function", name)) => (NameKind::Function, name.trim()),
        Some(("const", name)) => (NameKind::Constant, name.trim()),
        _ => (NameKind::Class, given.trim()),
    }
}

/// A short name must be that of one declaration.
pub fn full_name_of(model: &Model<'_>, kind: NameKind, name: &str) -> Refusable<String> {
    if name.contains('\\') {
        return Ok(name.trim_start_matches('\\').to_owned());
    }
    let mut candidates: Vec<&str> =
        model.with_short_name(kind, name).into_iter().map(|global| global.get().full_name.as_str()).collect();
    candidates.sort_unstable();
    candidates.dedup();
    match candidates[..] {
        [] => Err(format!("nothing in the project or its installed packages is called `{name}`; give its full name")),
        [only] => Ok(only.to_owned()),
        _ => {
            let listed: Vec<String> = candidates.iter().take(MOST_LISTED).map(|name| format!("`\\{name}`")).collect();
            Err(format!("`{name}` can be {}; give its full name", listed.join(" or ")))
        }
    }
}

fn only_scope(file: &File) -> Refusable<usize> {
    match file.php().scopes.len() {
        _ if !file.text().contains("<?php") => Err(format!("`{}` has no `<?php` for an import to follow", file.path)),
        // The first is what comes before any `namespace`.
        count @ (1 | 2) => Ok(count - 1),
        _ => Err(format!("`{}` has several namespaces; edit it with `replace_content`", file.path)),
    }
}

pub fn remove(file: &File, given: Option<&str>, report: &mut Report) -> Refusable<()> {
    let is_named = |import: &Import, name: &str| {
        let name = kind_and_name(name).1.trim_start_matches('\\');
        [import.local_name(), &import.full_name].iter().any(|own| import.kind.same(own, name))
    };
    let mut removed = Vec::new();
    for (index, scope) in file.php().scopes.iter().enumerate() {
        for statement in scope.imports.chunk_by(|left, right| left.statement == right.statement) {
            let mut goes = Vec::new();
            for import in statement {
                let is_asked_for = given.is_none_or(|name| is_named(import, name));
                let first_use = first_use(file, index, import);
                if let Some(offset) = first_use.filter(|_| is_asked_for && given.is_some()) {
                    let line = file.text()[..offset as usize].matches('\n').count() + 1;
                    return Err(format!("`{}` is used at `{}:{line}`", import.local_name(), file.path));
                }
                goes.push(is_asked_for && first_use.is_none());
            }
            removed.extend(statement.iter().zip(&goes).filter(|(_, goes)| **goes).map(|(import, _)| import));
            for span in spans_without(file, statement, &goes) {
                report.edit(file, span, "");
            }
        }
    }
    let note = match (given, removed.is_empty()) {
        (Some(name), true) => return Err(format!("`{}` does not import `{name}`", file.path)),
        (None, true) => "No import is unused.".to_owned(),
        (_, false) => {
            let names: Vec<&str> = removed.iter().map(|import| import.full_name.as_str()).collect();
            format!("Removed the import of `{}`.", names.join("`, `"))
        }
    };
    close_gap(file, report);
    report.change.notes.push(note);
    Ok(())
}

fn first_use(file: &File, scope: usize, import: &Import) -> Option<u32> {
    let facts = file.php();
    let local_name = import.local_name();
    let mut names = facts.names.iter().filter(|name| name.scope == scope);
    let in_code = names.find(|name| import.kind.same(first_part(file.slice(name.span)), local_name));
    if let Some(name) = in_code {
        return Some(name.span.start);
    }
    // Tools read more of a docblock than this index does, so the very word in any docblock keeps an import.
    let text = file.text();
    let is_in_docblock = |start: usize| {
        let is_in_string = |literal: &Literal| {
            !matches!(literal.role, Role::Annotation) && contains(literal.span, Span::new(start as u32, start as u32))
        };
        let is_open = text[..start].rfind("/**").is_some_and(|opening| !text[opening..start].contains("*/"));
        is_open && !text[..start].ends_with(['$', '\\']) && !facts.literals.iter().any(is_in_string)
    };
    let mut words = words_in(text).filter(|(_, word)| *word == local_name);
    words.find(|(start, _)| is_in_docblock(*start)).map(|(start, _)| start as u32)
}

/// What to delete of one statement, of whose imports those go that are `true` in `goes`.
fn spans_without(file: &File, statement: &[Import], goes: &[bool]) -> Vec<Span> {
    let Some(last_kept) = goes.iter().rposition(|goes| !goes) else {
        return vec![with_its_line(file.text(), statement[0].statement)];
    };
    let leading = statement[..last_kept].iter().zip(goes).filter(|(_, goes)| **goes);
    let mut spans: Vec<Span> = leading.filter_map(|(import, _)| import.list_item).collect();
    // The items after the last one that stays take its comma with them.
    if let [kept, .., last] = &statement[last_kept..]
        && let (Some(kept), Some(last)) = (kept.list_item, last.list_item)
    {
        let comma = file.slice(kept).find(',').unwrap_or_default() as u32;
        spans.push(Span::new(kept.start + comma, last.end));
    }
    spans
}

/// The whole line, if the statement is alone on it.
fn with_its_line(text: &str, statement: Span) -> Span {
    let start = line_start(text, statement.start);
    let rest = text[statement.end as usize..].split_inclusive('\n').next().unwrap_or_default();
    if text[start..statement.start as usize].trim().is_empty() && rest.trim().is_empty() {
        return Span::new(start as u32, statement.end + rest.len() as u32);
    }
    // Where a closing tag stands in for the semicolon, it must stay.
    let without_tag = text[..statement.end as usize].trim_end().strip_suffix("?>");
    without_tag.map_or(statement, |code| Span::new(statement.start, code.len() as u32))
}

/// A block of imports that is gone takes one of the two empty lines around it along.
fn close_gap(file: &File, report: &mut Report) {
    let text = file.text();
    let edits = &mut report.change.edits;
    edits.sort();
    for block in edits.chunk_by_mut(|left, right| left.range.end == right.range.start) {
        let before = &text[..block[0].range.start as usize];
        let last = &mut block[block.len() - 1].range;
        let next_line = text[last.end as usize..].split_inclusive('\n').next().unwrap_or_default();
        let follows_empty_line = before.ends_with("\n\n") || before.ends_with("\n\r\n");
        if follows_empty_line && text[..last.end as usize].ends_with('\n') && next_line.trim().is_empty() {
            last.end += next_line.len() as u32;
        }
    }
}
