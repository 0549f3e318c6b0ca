//! Moves the file of a controller that is named by its path, and mends the relative imports from and to it.

use std::collections::BTreeSet;

use source::{Change, Edit, FileRange, Refusable};
use syntax::{Language, paths};

use super::spelled;
use crate::app::App;
use crate::conventions::shared::rename::{Texts, caution};
use crate::conventions::stimulus::Origin;
use crate::conventions::stimulus::controller::imported_file;
use crate::conventions::stimulus::names::identifier;

pub fn follow(app: &App<'_>, origins: &BTreeSet<Origin>, old: &str, new: &str) -> Refusable<Change> {
    let mut change = Change::default();
    let has_own_file =
        origins.iter().any(|origin| matches!(origin, Origin::Path { file, .. } if app.files.is_listed(file)));
    for origin in origins {
        let Origin::Path { file, name } = origin else { continue };
        if !app.files.is_listed(file) {
            // A kit's application has copies of the kit's files.
            if has_own_file {
                continue;
            }
            return Err(format!("`{old}` belongs to a dependency: `{file}`"));
        }
        let target = new_path(file, name, new).ok_or_else(|| format!("`{file}` cannot be named after `{new}`"))?;
        if app.files.get(&target).is_some() {
            return Err(format!("the name `{new}` is taken by `{target}`"));
        }
        if !change.moves.contains_key(file) {
            mend_imports(app, file, &target, &mut change);
            change.moves.insert(file.clone(), target);
        }
    }
    Ok(change)
}

/// It keeps the file's way of writing `_controller` or `-controller`.
fn new_path(file: &str, name: &str, new: &str) -> Option<String> {
    let (stem, ending) = file.rsplit_once("controller.")?;
    let (stem, separator) = stem.split_at(stem.len().checked_sub(1)?);
    let word = if name.contains('-') && !name.contains('_') { "-" } else { separator };
    let new_name = spelled(new, "/", word);
    (identifier(&new_name) == new).then_some(())?;
    Some(format!("{}{new_name}{separator}controller.{ending}", stem.strip_suffix(name)?))
}

fn mend_imports(app: &App<'_>, old: &str, new: &str, change: &mut Change) {
    let stem = without_ending(paths::file_name(old));
    let mut texts = Texts::holding(app.files, stem);
    texts.add(app.files, old);
    for (file, text) in texts.iter() {
        let is_import_map = paths::file_name(file) == "importmap.php";
        if Language::of(file) != Some(Language::Script) && !is_import_map {
            continue;
        }
        for (start, module) in relative_paths(text) {
            let imported = imported_file(app, file, module).map(|imported| imported.path.clone());
            let respelled = if imported.as_deref() == Some(old) {
                let has_ending = old.ends_with(paths::file_name(module));
                relative(if file == old { new } else { file }, if has_ending { new } else { without_ending(new) })
            } else if file == old
                && paths::folder_of(old) != paths::folder_of(new)
                && is_imported(&text[..start])
                && let Some(path) = paths::join(paths::folder_of(old), module)
            {
                relative(new, &path)
            } else {
                continue;
            };
            change.edit(FileRange::new(file, start..start + module.len()), &respelled);
        }
    }
    for found in texts.occurrences(stem).iter().filter(|found| found.before.ends_with(['/', '\'', '"'])) {
        let covers = |edit: &Edit| edit.range.overlaps(&found.range());
        let path_start = found.before.rsplit(['\'', '"', '\n']).next().unwrap_or_default();
        let is_another_file = path_start.starts_with('.') && Language::of(found.file) == Some(Language::Script);
        if !change.edits.iter().any(covers) && !is_another_file {
            change.uncertain.push(caution(&found.range(), "this may name the controller's file, which moves"));
        }
    }
}

fn without_ending(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

/// Each string that is a relative path, with its offset.
fn relative_paths(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.match_indices(['\'', '"']).filter_map(|(quote_offset, quote)| {
        let (path, _) = text[quote_offset + 1..].split_once(quote)?;
        let is_relative = path.starts_with("./") || path.starts_with("../");
        (is_relative && !path.contains('\n')).then_some((quote_offset + 1, path))
    })
}

/// `before` ends with a string's opening quote.
fn is_imported(before: &str) -> bool {
    let statement = before.trim_end_matches(['\'', '"']).trim_end().trim_end_matches('(');
    ["from", "import", "require", "URL"].iter().any(|word| statement.ends_with(word))
}

/// How the file `from` imports `path`.
fn relative(from: &str, path: &str) -> String {
    let folders: Vec<&str> = paths::folder_of(from).split('/').filter(|part| !part.is_empty()).collect();
    let parts: Vec<&str> = path.split('/').collect();
    let shared = folders.iter().zip(&parts).take_while(|(folder, part)| folder == part).count();
    let upwards = if shared == folders.len() { "./".to_owned() } else { "../".repeat(folders.len() - shared) };
    upwards + &parts[shared..].join("/")
}
