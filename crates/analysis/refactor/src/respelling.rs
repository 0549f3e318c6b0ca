//! Rewrites a file's imports and names, so that after a rename each still means what it meant.

use php::FileRef;
use php_ast::Span;
use source::File;
use syntax::php::{Import, NameKind, NameUse, Scope, first_part, namespace_of, short_name};

use super::global_rename::Companion;
use super::global_uses::{Claim, Search};
use super::imports;
use crate::reference::Report;

pub fn respell<'a>(
    search: &Search<'_, 'a>,
    new_name: &str,
    companion: Companion<'_, 'a>,
    file: &'a File,
    report: &mut Report,
) {
    for (index, before) in file.php().scopes.iter().enumerate() {
        // The companion's own rename respells its uses.
        let means_companion = |name: &NameUse| {
            let meant = || before.resolve(name.kind, file.slice(name.span)).full_name;
            companion.is_some_and(|(other, _)| {
                name.kind == NameKind::Class && name.kind.same(&meant(), &other.get().full_name)
            })
        };
        let names = file.php().names.iter().filter(|name| name.scope == index && name.keyword_for.is_none());
        let uses = names.filter(|name| !means_companion(name)).collect();
        let declares_symbol = FileRef(file) == FileRef(search.global.file()) && index == search.global.get().scope;
        let mut after = before.clone();
        if declares_symbol && search.kind() == NameKind::Class {
            after.namespace = namespace_of(new_name).to_owned();
        } else if let Some((other, other_name)) = companion
            && FileRef(file) == FileRef(other.file())
        {
            after.namespace = namespace_of(other_name).to_owned();
        }
        let mut rewrite =
            Rewrite { search, new_name, file, before, after, uses, declares_symbol, statements: Vec::new() };
        rewrite.imports(report);
        rewrite.names(report);
        rewrite.header(report);
    }
}

/// The rewrite of one scope.
struct Rewrite<'r, 'a> {
    search: &'r Search<'r, 'a>,
    new_name: &'r str,
    file: &'a File,
    before: &'a Scope,
    after: Scope,
    uses: Vec<&'a NameUse>,
    declares_symbol: bool,
    /// New `use` statements.
    statements: Vec<String>,
}

impl Rewrite<'_, '_> {
    fn moves(&self) -> bool {
        namespace_of(self.new_name) != namespace_of(self.search.full_name())
    }

    fn imports(&mut self, report: &mut Report) {
        let new_short = short_name(self.new_name);
        for (index, import) in self.before.imports.iter().enumerate() {
            if self.search.claim(self.file, import.kind, &import.full_name) != Claim::Ours {
                continue;
            }
            // Where the new name already means something else, the old one lives on as an alias.
            let is_new = !import.kind.same(import.local_name(), new_short);
            let needs_alias = import.alias.is_none() && is_new && !self.is_free(import.kind, new_short, self.new_name);
            let new_alias = needs_alias.then(|| import.local_name().to_owned());
            let as_alias =
                |alias: &Option<String>| alias.as_ref().map(|name| format!(" as {name}")).unwrap_or_default();
            let alias = import.alias.clone().or(new_alias.clone());
            let written = self.file.slice(import.name);
            if !self.moves() {
                let qualifier = &written[..written.len() - short_name(written).len()];
                report.edit(self.file, import.name, &format!("{qualifier}{new_short}{}", as_alias(&new_alias)));
            } else if !import.is_grouped {
                report.edit(self.file, import.name, &format!("{}{}", self.new_name, as_alias(&new_alias)));
            } else if let Some(item) = import.list_item {
                report.edit(self.file, item, "");
                self.statements.push(format!("use {}{};", self.new_name, as_alias(&alias)));
            } else {
                report.edit(self.file, import.statement, &format!("use {}{};", self.new_name, as_alias(&alias)));
            }
            self.after.imports[index] = Import { full_name: self.new_name.to_owned(), alias, ..import.clone() };
        }
    }

    /// Whether `full_name` can be imported as `local_name` without taking that from something else.
    fn is_free(&self, kind: NameKind, local_name: &str, full_name: &str) -> bool {
        let is_declared_here = self.file.php().globals.iter().any(|global| {
            let is_renamed = std::ptr::eq(global, self.search.global.get());
            let name_afterwards = if is_renamed { self.new_name } else { &global.full_name };
            global.kind == kind && kind.same(short_name(name_afterwards), local_name)
        });
        let means_another = |name: &&NameUse| {
            let written = self.file.slice(name.span);
            if written.contains('\\') {
                let namespace = self.before.resolve(NameKind::Class, first_part(written)).full_name;
                return kind == NameKind::Class
                    && kind.same(first_part(written), local_name)
                    && !kind.same(&namespace, full_name);
            }
            name.kind == kind && kind.same(written, local_name) && !kind.same(&self.wanted(name), full_name)
        };
        self.after.import(kind, local_name).is_none() && !is_declared_here && !self.uses.iter().any(means_another)
    }

    /// The full name that a use must have afterwards.
    fn wanted(&self, name: &NameUse) -> String {
        match self.search.claim_on_use(self.file, name) {
            Claim::Ours => self.new_name.to_owned(),
            _ => self.search.model.full_name(self.before, name.kind, self.file.slice(name.span)),
        }
    }

    /// Whether `written` will stand for `wanted`.
    fn will_mean(&self, kind: NameKind, written: &str, wanted: &str) -> bool {
        let is_renamed = |name: &str, to: &str| kind == self.search.kind() && kind.same(name, to);
        let will_exist = |name: &str| {
            let exists = !self.search.model.declarations(kind, name).is_empty();
            is_renamed(name, self.new_name) || (exists && !is_renamed(name, self.search.full_name()))
        };
        let meaning = self.after.resolve(kind, written);
        match meaning.fallback {
            Some(global) if !will_exist(&meaning.full_name) => kind.same(&global, wanted),
            _ => kind.same(&meaning.full_name, wanted),
        }
    }

    fn names(&mut self, report: &mut Report) {
        let (old_short, new_short) = (short_name(self.search.full_name()), short_name(self.new_name));
        let changes_namespace = self.declares_symbol && self.after.namespace != self.before.namespace;
        for name in self.uses.clone() {
            let written = self.file.slice(name.span);
            let is_ours = self.search.claim_on_use(self.file, name) == Claim::Ours;
            let is_near = [old_short, new_short].iter().any(|short| short.eq_ignore_ascii_case(first_part(written)));
            if !(is_ours || is_near || changes_namespace) {
                continue;
            }
            let wanted = self.wanted(name);
            // A docblock's word that is no class was never one.
            if name.in_docblock && !is_ours && self.search.model.declarations(name.kind, &wanted).is_empty() {
                continue;
            }
            let mut spellings = vec![written.to_owned()];
            if is_ours && short_name(written).eq_ignore_ascii_case(old_short) {
                spellings.insert(0, format!("{}{new_short}", &written[..written.len() - old_short.len()]));
            }
            if !written.starts_with('\\') {
                spellings.push(if written.contains('\\') { wanted.clone() } else { short_name(&wanted).to_owned() });
            }
            let kept = spellings.into_iter().find(|spelling| self.will_mean(name.kind, spelling, &wanted));
            let spelling = kept.or_else(|| self.import_for(name, &wanted)).unwrap_or_else(|| format!("\\{wanted}"));
            report.edit(self.file, name.span, &spelling);
        }
    }

    /// Imports a class that was named without a namespace, and gives its local name.
    fn import_for(&mut self, name: &NameUse, wanted: &str) -> Option<String> {
        let kind = name.kind;
        let local_name = short_name(wanted);
        let is_plain = !self.file.slice(name.span).contains('\\');
        let has_namespaces = wanted.contains('\\') && !self.after.namespace.is_empty();
        if kind != NameKind::Class || !is_plain || !has_namespaces || !self.is_free(kind, local_name, wanted) {
            return None;
        }
        self.after.imports.push(Import::planned(kind, wanted, None));
        self.statements.push(format!("use {wanted};"));
        Some(local_name.to_owned())
    }

    /// Writes the new namespace, and the new imports after the last old one.
    fn header(&mut self, report: &mut Report) {
        let end = self.before.header_end;
        self.statements.sort();
        let added = imports::after_header(self.file, self.before, &self.statements);
        let mut insert = |offset: u32, text: &str| report.edit(self.file, Span::new(offset, offset), text);
        if !self.declares_symbol || self.after.namespace == self.before.namespace {
            return insert(end, &added);
        }
        let namespace = &self.after.namespace;
        match (self.before.namespace_span, self.before.imports.first()) {
            (Some(name), _) => {
                insert(end, &added);
                report.edit(self.file, name, namespace);
            }
            (None, Some(first_import)) if first_import.statement.end <= end => {
                insert(first_import.statement.start, &format!("namespace {namespace};\n\n"));
                insert(end, &added);
            }
            (None, _) => insert(end, &format!("\n\nnamespace {namespace};{added}")),
        }
    }
}
