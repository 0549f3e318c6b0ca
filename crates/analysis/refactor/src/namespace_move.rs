//! Gives a namespace, and those inside it, a new name. Every name in the project then still means what it meant.

use php::{GlobalRef, Model};
use php_ast::Span;
use source::Likelihood;
use source::Manifest;
use source::words::Word;
use source::{File, Origin};
use syntax::php::{Import, Literal, NameKind, NameUse, Scope, class_in_string, first_part, short_name};
use syntax::text::{indentation_at, is_identifier, is_word_byte, words_in};

use super::global_uses::as_in_string;
use super::relocation::{self, Moves};
use super::{Refusable, is_valid_php};
use crate::namespace_folders::Prefix;
use crate::reference::Report;

struct NamespaceMove<'m, 'a> {
    model: &'m Model<'a>,
    old: &'m str,
    new: &'m str,
}

pub fn plan(model: &Model<'_>, old: &str, new: &str, report: &mut Report) -> Refusable<()> {
    if !new.split('\\').all(is_identifier) || !is_valid_php(&format!("namespace {new};")) {
        return Err(format!("`{new}` is not a valid name for a namespace"));
    }
    if old == new {
        return Err(format!("`{old}` already has that name"));
    }
    let movement = NamespaceMove { model, old, new };
    // However a file reaches into the namespace, it must spell its last part.
    let files = model.files.with_any([Word::of(short_name(old))]);
    let is_moving = |file: &&File| file.php().scopes.iter().any(|scope| movement.renamed(&scope.namespace).is_some());
    let moving: Vec<&File> = files.iter().copied().filter(is_moving).collect();
    if moving.is_empty() {
        return Err(format!("no file of the project is in the namespace `{old}`"));
    }
    movement.relocate(&moving, report)?;
    for file in files {
        for index in 0..file.php().scopes.len() {
            movement.respell(file, index, report);
        }
        for literal in &file.php().literals {
            movement.respell_literal(file, literal, report);
        }
        report.doubt_unparsed(file, short_name(old), &[], None);
    }
    Ok(())
}

impl<'a> NamespaceMove<'_, 'a> {
    /// The new name of the namespace, or of anything inside it.
    fn renamed(&self, name: &str) -> Option<String> {
        let (start, rest) = name.split_at_checked(self.old.len())?;
        let is_inside = start.eq_ignore_ascii_case(self.old) && (rest.is_empty() || rest.starts_with('\\'));
        is_inside.then(|| format!("{}{rest}", self.new))
    }

    /// A class that is called like the namespace stays, and so does what a dependency declares inside it.
    fn new_name(&self, kind: NameKind, full_name: &str) -> Option<String> {
        let new_name = self.renamed(full_name)?;
        let declarations = self.model.declarations(kind, full_name);
        let is_beside = full_name.len() == self.old.len();
        let stays = declarations.iter().any(|global| is_beside || global.file().origin != Origin::Project);
        (!stays).then_some(new_name)
    }

    fn relocate(&self, moving: &[&'a File], report: &mut Report) -> Refusable<()> {
        let mut moves = Moves::new();
        let roots = self.own_source_roots();
        for file in moving {
            if let Some(fault) = &file.php().fault {
                return Err(format!("`{}` was not understood: {fault}", file.path));
            }
            for global in GlobalRef::all_in(file) {
                let Some(new_name) = self.new_name(global.get().kind, &global.get().full_name) else { continue };
                self.refuse_taken(global, &new_name)?;
                let follows_prefix = |(prefix, folder): &(Prefix, String)| {
                    relocation::is_loaded_by(global, &prefix.manifest, (&prefix.old, folder))
                };
                if global.class().is_none() || roots.iter().any(follows_prefix) {
                    continue;
                }
                if let Some(new_path) = relocation::path_after_rename(self.model, global, &new_name)? {
                    moves.insert(file.path.clone(), new_path);
                }
            }
        }
        for file in moving {
            let new_path = moves.get(&file.path).map(String::as_str);
            relocation::report_location_constants(file, true, new_path, report);
            if new_path.is_some() {
                relocation::report_includes(self.model, file, &moves, report);
            }
        }
        let staying: Vec<&str> =
            moving.iter().map(|file| file.path.as_str()).filter(|path| !moves.contains_key(*path)).collect();
        if !moves.is_empty() && !staying.is_empty() {
            let note = format!(
                "These get the new namespace and stay, as no class is named after them: {}.",
                staying.join(", ")
            );
            report.change.notes.push(note);
        }
        let mut prefixes: Vec<Prefix> = roots.into_iter().map(|(prefix, _)| prefix).collect();
        prefixes.dedup();
        for prefix in &prefixes {
            prefix.rewrite(self.model.files, &mut report.change)?;
        }
        if !prefixes.is_empty() {
            self.report_own_autoloaders(report);
        }
        let is_in_class_map =
            |global: GlobalRef<'a>| self.model.files.dependencies().is_in_class_map(&global.get().full_name);
        if !prefixes.is_empty() || moving.iter().flat_map(|file| GlobalRef::all_in(file)).any(is_in_class_map) {
            report
                .change
                .notes
                .push("Composer's autoloader has the old name: run `composer dump-autoload`.".to_owned());
        }
        report.change.moves = moves;
        Ok(())
    }

    /// One can know a prefix by its length alone.
    fn report_own_autoloaders(&self, report: &mut Report) {
        const REGISTER: &str = "spl_autoload_register";
        for file in self.model.files.with_any([Word::of(REGISTER)]) {
            for name in file.php().names.iter().filter(|name| short_name(file.slice(name.span)) == REGISTER) {
                report.doubt(file, name.span, Likelihood::Receiver, "this autoloader may know the old prefix", None);
            }
        }
    }

    /// The PSR-4 prefixes that lie in the namespace, each with a folder of it. Their files stay, and they change.
    fn own_source_roots(&self) -> Vec<(Prefix, String)> {
        let files = self.model.files;
        let mut roots = Vec::new();
        for manifest in files.manifests() {
            for (old, folder) in Manifest::of(manifest).source_roots() {
                if let Some(new) = self.renamed(old) {
                    roots.push((
                        Prefix { manifest: manifest.path.clone(), old: old.to_owned(), new },
                        folder.to_owned(),
                    ));
                }
            }
        }
        roots
    }

    fn refuse_taken(&self, global: GlobalRef<'a>, new_name: &str) -> Refusable<()> {
        let kind = global.get().kind;
        match self.model.declarations(kind, new_name).first() {
            Some(taken) if self.new_name(kind, new_name).is_none() => {
                Err(format!("the name `{new_name}` is taken in `{}`", taken.file().path))
            }
            _ => Ok(()),
        }
    }

    fn respell(&self, file: &'a File, index: usize, report: &mut Report) {
        let before = &file.php().scopes[index];
        let mut after = before.clone();
        if let (Some(span), Some(namespace)) = (before.namespace_span, self.renamed(&before.namespace)) {
            report.edit(file, span, &namespace);
            after.namespace = namespace;
        }
        for import in &mut after.imports {
            let Some(new_name) = self.new_name(import.kind, &import.full_name) else { continue };
            // An import of the namespace itself keeps its local name.
            if short_name(&new_name) != short_name(&import.full_name) {
                import.alias = Some(import.local_name().to_owned());
            }
            import.full_name = new_name;
        }
        let is_one_statement = |left: &Import, right: &Import| left.statement == right.statement;
        for (old, new) in before.imports.chunk_by(is_one_statement).zip(after.imports.chunk_by(is_one_statement)) {
            rewrite_statement(file, old, new, report);
        }
        for name in file.php().names.iter().filter(|name| name.scope == index && name.keyword_for.is_none()) {
            if let Some(spelling) = self.spelling(file, name, before, &after) {
                report.edit(file, name.span, &spelling);
            }
        }
    }

    /// `None` for a name that can stay as it is.
    fn spelling(&self, file: &'a File, name: &NameUse, before: &Scope, after: &Scope) -> Option<String> {
        let (kind, written) = (name.kind, file.slice(name.span));
        let meant = self.model.full_name(before, kind, written);
        let wanted = self.new_name(kind, &meant).unwrap_or(meant);
        let will_mean_it = |spelling: &str| {
            let meaning = after.resolve(kind, spelling);
            match meaning.fallback {
                Some(global) if !self.will_exist(kind, &meaning.full_name) => global == wanted,
                _ => meaning.full_name == wanted,
            }
        };
        if will_mean_it(written) {
            return None;
        }
        let inside = |namespace: &str| wanted.strip_prefix(namespace)?.strip_prefix('\\');
        let through_import = |import: &Import| Some(format!("{}\\{}", import.local_name(), inside(&import.full_name)?));
        let mut relative =
            after.imports.iter().filter_map(through_import).chain(inside(&after.namespace).map(str::to_owned));
        let shorter = relative.find(|spelling| !written.starts_with('\\') && will_mean_it(spelling));
        let is_global_code = after.namespace.is_empty() && !written.starts_with('\\') && will_mean_it(&wanted);
        Some(shorter.unwrap_or_else(|| if is_global_code { wanted.clone() } else { format!("\\{wanted}") }))
    }

    fn will_exist(&self, kind: NameKind, full_name: &str) -> bool {
        let exists = |name: &str| !self.model.declarations(kind, name).is_empty();
        let backwards = NamespaceMove { model: self.model, old: self.new, new: self.old };
        let arrives =
            backwards.renamed(full_name).is_some_and(|old| exists(&old) && self.new_name(kind, &old).is_some());
        arrives || (exists(full_name) && self.new_name(kind, full_name).is_none())
    }

    /// A string that is the name of something that moves is rewritten. One that only holds the namespace is uncertain.
    fn respell_literal(&self, file: &'a File, literal: &Literal, report: &mut Report) {
        let text = file.slice(literal.span);
        let is_in_name = |byte: &u8| is_word_byte(*byte) || *byte == b'\\';
        for (start, _) in words_in(text).filter(|(_, word)| word.eq_ignore_ascii_case(first_part(self.old))) {
            let before = text[..start].trim_end_matches('\\');
            let continues_a_name = before.len() < start && before.bytes().last().is_some_and(is_word_byte);
            let length = text[start..].bytes().take_while(is_in_name).count();
            let (written, after) = text[start..].split_at(length);
            let name = written.trim_end_matches('\\');
            let Some(full_name) = class_in_string(name) else { continue };
            if continues_a_name || !written.contains('\\') || self.renamed(&full_name).is_none() {
                continue;
            }
            let kinds = [NameKind::Class, NameKind::Function, NameKind::Constant];
            let declared_as = kinds.into_iter().find(|kind| !self.model.declarations(*kind, &full_name).is_empty());
            let is_namespace = written.ends_with('\\') || declared_as.is_none();
            let new_name = match declared_as {
                Some(kind) if !is_namespace => self.new_name(kind, &full_name),
                _ => self.renamed(&full_name),
            };
            let Some(new_name) = new_name else { continue };
            let offset = literal.span.start + start as u32;
            let span = Span::new(offset, offset + name.len() as u32);
            let replacement = as_in_string(&new_name, file, span);
            let is_whole =
                before.is_empty() && (after.is_empty() || after.strip_prefix("::").is_some_and(is_identifier));
            if is_whole && !is_namespace {
                report.edit(file, span, &replacement);
            } else {
                report.doubt(file, span, Likelihood::String, "a string may name it", Some(&replacement));
            }
        }
    }
}

/// `old` and `new` are the imports of one statement.
fn rewrite_statement(file: &File, old: &[Import], new: &[Import], report: &mut Report) {
    if old.iter().zip(new).all(|(old, new)| old.full_name == new.full_name) {
        return;
    }
    let statement = old[0].statement;
    if !old[0].is_grouped {
        for (old, new) in old.iter().zip(new).filter(|(old, new)| old.full_name != new.full_name) {
            let new_alias = new.alias.as_ref().filter(|_| old.alias.is_none());
            let suffix = new_alias.map(|alias| format!(" as {alias}")).unwrap_or_default();
            report.edit(file, old.name, &format!("{}{suffix}", new.full_name));
        }
        return;
    }
    // A group stays one if only the part before its brace changes.
    let prefix_of = |import: &'_ Import| import.full_name.strip_suffix(file.slice(import.name)).map(str::to_owned);
    if let (Some(old_prefix), Some(new_prefix)) = (prefix_of(&old[0]), prefix_of(&new[0]))
        && new.iter().all(|import| prefix_of(import).as_ref() == Some(&new_prefix))
        && let Some(offset) = file.slice(statement).find(&old_prefix)
    {
        let start = statement.start + offset as u32;
        return report.edit(file, Span::new(start, start + old_prefix.len() as u32), &new_prefix);
    }
    let separator = format!("\n{}", indentation_at(file.text(), statement.start));
    report.edit(file, statement, &new.iter().map(Import::code).collect::<Vec<_>>().join(&separator));
}
