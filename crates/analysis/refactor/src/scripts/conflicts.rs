//! Whether a script's new name is free wherever the rename writes it, and in each module that passes it on.

use std::collections::{BTreeMap, BTreeSet};

use source::{Change, Edit, File, FileRange, Files, Likelihood, Refusable};
use syntax::script::{self, Conflict, Renamed};

use super::spelled_in;
use super::uncertain::scripts_with;

/// Gives the declarations whose types may inherit the new name. The change's edits are in order.
pub fn check(files: &Files, name: &str, new_name: &str, change: &mut Change) -> Refusable<Vec<FileRange>> {
    let mut modules = BTreeMap::new();
    let mut inheritable = Vec::new();
    for edits in change.edits.clone().chunk_by(|left, right| left.range.file == right.range.file) {
        let first = &edits[0].range;
        let path = &first.file;
        let has_name = |file: &File, edit: &Edit| file.text().get(edit.range.bytes()) == Some(&spelled_in(file, name));
        let file = files.get(path).filter(|file| edits.iter().all(|edit| has_name(file, edit)));
        let file = file.ok_or_else(|| format!("the language server's places in `{path}` do not hold `{name}`"))?;
        let renamed = match renamed(file, edits, new_name) {
            Ok(renamed) => renamed,
            Err(cause) => {
                let reason = format!("the file is not parsed ({cause}), so the new name may be taken in it");
                change.doubt(Likelihood::Receiver, first.clone(), &reason, None);
                continue;
            }
        };
        match &renamed.conflict {
            Some(Conflict::Taken) => return Err(taken(new_name, path)),
            Some(Conflict::Invalid(error)) => {
                return Err(format!("`{new_name}` is not a valid name in `{path}` ({error})"));
            }
            Some(Conflict::HtmlElement) => {
                return Err(format!("JSX would take `<{new_name}>` in `{path}` for an HTML element"));
            }
            None => inheritable.extend(renamed.inheritable.iter().map(|span| file.script_place(*span))),
        }
        modules.insert(file.path.as_str(), renamed);
    }
    exported_twice(files, modules, new_name).map_or(Ok(inheritable), |path| Err(taken(new_name, path)))
}

fn taken(new_name: &str, path: &str) -> String {
    format!("the name `{new_name}` is taken in `{path}`")
}

fn renamed(file: &File, edits: &[Edit], new_name: &str) -> Result<Renamed, String> {
    if let Some(reason) = file.why_not_parsed() {
        return Err(reason.to_owned());
    }
    let in_text = |edit: &Edit| script::Edit {
        span: script::Span::new(edit.range.start, edit.range.end),
        text: spelled_in(file, &edit.text),
    };
    let edits: Vec<_> = edits.iter().map(in_text).collect();
    script::renamed(&file.path, file.text(), &edits, &spelled_in(file, new_name)).map_err(|error| error.to_string())
}

/// A module whose `export *` would bring the symbol together with another of its new name.
fn exported_twice<'f>(files: &'f Files, mut modules: BTreeMap<&'f str, Renamed>, new_name: &str) -> Option<&'f str> {
    let barrels = modules.values().any(|module| module.exports_symbol).then(|| scripts_with(files, "export *"));
    let barrels = barrels.filter(|barrels| !barrels.is_empty())?;
    for file in barrels.into_iter().chain(scripts_with(files, new_name)) {
        modules.entry(&file.path).or_insert_with(|| renamed(file, &[], new_name).unwrap_or_default());
    }
    let mut barrels_of: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (barrel, module) in &modules {
        for passed_on in &module.passed_on {
            if let Some(file) = script::imported_paths(barrel, passed_on).iter().find_map(|path| files.get(path)) {
                barrels_of.entry(&file.path).or_default().push(barrel);
            }
        }
    }
    let exporters = |exports: fn(&Renamed) -> bool| {
        let mut pending: Vec<&str> =
            modules.iter().filter(|(_, module)| exports(module)).map(|(path, _)| *path).collect();
        let mut found = BTreeSet::new();
        while let Some(path) = pending.pop() {
            if found.insert(path) {
                pending.extend(barrels_of.get(path).into_iter().flatten());
            }
        }
        found
    };
    exporters(|module| module.exports_symbol).intersection(&exporters(|module| module.exports_other)).next().copied()
}
