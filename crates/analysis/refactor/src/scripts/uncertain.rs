//! The places in scripts that may use a symbol, though the language server does not give them.

use rayon::prelude::*;
use source::{File, FileRange, Files, Likelihood, Uncertain};
use syntax::script::{self, Declaration, OccurrenceKind, Shorthand};
use syntax::{Language, paths};

use super::{in_latin_1, spelled_in};
use crate::occurrence::is_word_letter;

const COMPONENT_ENDINGS: [&str; 3] = [".astro", ".svelte", ".vue"];

/// How code can name a symbol.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Naming {
    Variable,
    Member,
    /// What is assigned to `exports` or `window` is a member there, and a variable elsewhere.
    Either,
}

impl Naming {
    pub(super) fn of(declaration: Option<&Declaration>) -> Self {
        match declaration {
            Some(declaration) if declaration.is_assigned => Self::Either,
            Some(declaration) if !declaration.is_member => Self::Variable,
            _ => Self::Member,
        }
    }
}

/// The project's scripts that have this text, or cannot be read.
pub fn scripts_with<'f>(files: &'f Files, text: &str) -> Vec<&'f File> {
    let narrow = in_latin_1(text);
    let scripts = files.all().par_iter().map(|file| &**file).filter(|file| is_script(file));
    scripts.filter(|file| file.text_passes(|own| own.contains(text) || own.contains(&narrow))).collect()
}

/// A link's target is listed under its own path.
fn is_script(file: &File) -> bool {
    file.language() == Some(Language::Script) && !file.is_link
}

pub fn occurrences(files: &Files, name: &str, naming: Naming, new_name: Option<&str>) -> Vec<Uncertain> {
    let scripts = scripts_with(files, name).into_par_iter();
    scripts.flat_map_iter(|file| occurrences_in(file, name, naming, new_name)).collect()
}

fn occurrences_in(file: &File, name: &str, naming: Naming, new_name: Option<&str>) -> Vec<Uncertain> {
    if let Some(reason) = file.why_not_parsed() {
        return vec![doubt(Likelihood::Remote, FileRange::new(&file.path, 0..0), reason)];
    }
    let spelling = |likelihood, range, reason: &str, shorthand: Option<Shorthand>| Uncertain {
        replacement: new_name.map(|new| shorthand.map_or(new.to_owned(), |shorthand| shorthand.renamed(name, new))),
        ..doubt(likelihood, range, reason)
    };
    let spelled = spelled_in(file, name);
    match script::occurrences(&file.path, file.text(), &spelled) {
        // No variable is a member, and no string names a variable.
        Ok(found) => Vec::from_iter(found.into_iter().filter_map(|found| match (found.kind, naming) {
            (OccurrenceKind::Variable, Naming::Member) | (OccurrenceKind::String, Naming::Variable) => None,
            (OccurrenceKind::String, _) => {
                Some(spelling(Likelihood::String, file.script_place(found.span), "a string may name it", None))
            }
            _ => Some(spelling(
                Likelihood::Receiver,
                file.script_place(found.span),
                "its type is unknown",
                found.shorthand,
            )),
        })),
        Err(error) => {
            let reason = format!("the file does not parse ({error})");
            words(file, &spelled).map(|range| spelling(Likelihood::Receiver, range, &reason, None)).collect()
        }
    }
}

fn words(file: &File, name: &str) -> impl Iterator<Item = FileRange> {
    let text = file.text();
    let is_in_name = |letter| is_word_letter(letter) || letter == '$';
    let all = text.match_indices(name).map(|(start, name)| start..start + name.len());
    let whole =
        all.filter(move |word| !text[..word.start].ends_with(is_in_name) && !text[word.end..].starts_with(is_in_name));
    whole.map(|word| FileRange::new(&file.path, word))
}

/// The places that read a member's object or enum as a whole, or by a computed name.
pub fn readers_of_holder(files: &Files, home: &File, member: &Declaration) -> Vec<Uncertain> {
    let Some(holder) = &member.holder else { return Vec::new() };
    let mut found = Vec::new();
    for file in if holder.is_exported { scripts_with(files, &holder.name) } else { vec![home] } {
        let name = spelled_in(file, &holder.name);
        let reads = file.why_not_parsed().is_none().then(|| script::whole_reads(&file.path, file.text(), &name));
        let (ranges, reads): (Vec<_>, _) = match reads {
            Some(Ok(reads)) => (reads.into_iter().map(|span| file.script_place(span)).collect(), "it reads"),
            _ => (words(file, &name).take(1).collect(), "the file is not parsed, and may read"),
        };
        let reason = format!("{reads} `{}` without naming a member", holder.name);
        found.extend(ranges.into_iter().map(|range| doubt(Likelihood::String, range, &reason)));
    }
    found
}

/// A file can be imported without any of its names, and through an alias of its folder.
pub fn importers(files: &Files, path: &str) -> Vec<Uncertain> {
    let folder = paths::folder_of(path);
    let stem = match paths::file_name(path).split('.').next().unwrap_or_default() {
        "index" if !folder.is_empty() => paths::file_name(folder),
        stem => stem,
    };
    let module = format!("/{stem}");
    let ends_module = |rest: &str| {
        let rest = rest.strip_prefix("/index").unwrap_or(rest);
        rest.strip_prefix('.').map_or(rest, |ending| ending.trim_start_matches(is_word_letter)).starts_with(['\'', '"'])
    };
    let may_import =
        |file: &File| is_script(file) || COMPONENT_ENDINGS.iter().any(|ending| file.path.ends_with(ending));
    let mut found = Vec::new();
    for file in files.all().iter().filter(|file| may_import(file) && file.contains(&module)) {
        let mut imports = file.text().match_indices(&module).map(|(start, _)| start..start + module.len());
        if let Some(import) = imports.find(|import| ends_module(&file.text()[import.end..])) {
            found.push(doubt(Likelihood::String, FileRange::new(&file.path, import), "it may import the file"));
        }
    }
    found
}

fn doubt(likelihood: Likelihood, range: FileRange, reason: &str) -> Uncertain {
    Uncertain { likelihood, range, reason: reason.to_owned(), replacement: None }
}
