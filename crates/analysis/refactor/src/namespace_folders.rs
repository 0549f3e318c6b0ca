//! What a namespace's move means outside PHP: Composer's prefixes, the files that stay in its folders, and the
//! configuration that names it or them.

use std::collections::BTreeMap;

use source::words::Word;
use source::{Change, File, FileRange, Files, Likelihood, Refusable};
use syntax::paths::{file_name, folder_of, prefix};
use syntax::php::short_name;
use syntax::text::words_in;

use crate::mentions::is_prose;
use crate::occurrence::{Occurrence, is_word_letter, qualified_occurrences};

const MOST_LISTED: usize = 20;

/// A PSR-4 prefix that must follow a namespace, since its files stay.
#[derive(PartialEq)]
pub struct Prefix {
    /// The path of a `composer.json`.
    pub manifest: String,
    pub old: String,
    pub new: String,
}

impl Prefix {
    pub fn rewrite(&self, files: &Files, change: &mut Change) -> Refusable<()> {
        let [old_key, new_key] = [&self.old, &self.new].map(|prefix| format!("\"{}\"", prefix.replace('\\', r"\\")));
        let text = files.get(&self.manifest).map_or("", |manifest| manifest.text());
        let strings = text.match_indices(&old_key).map(|(start, _)| start..start + old_key.len());
        let keys: Vec<_> = strings.filter(|string| text[string.end..].trim_start().starts_with(':')).collect();
        if keys.is_empty() {
            let Self { manifest, old, .. } = self;
            return Err(format!("`{manifest}` spells the prefix `{old}` in a way that cannot be rewritten"));
        }
        for key in keys {
            change.edit(FileRange::new(&self.manifest, key), &new_key);
        }
        Ok(())
    }
}

/// Adds what is uncertain outside PHP, given the moves of the namespace's classes.
pub fn doubt(files: &Files, old: &str, new: &str, change: &mut Change) {
    let folders = folders_of(&change.moves, old);
    let is_left_behind = |file: &&File| {
        !change.moves.contains_key(&file.path) && folders.keys().any(|folder| file.path.starts_with(&prefix(folder)))
    };
    let staying: Vec<&File> = files.all().iter().map(AsRef::as_ref).filter(is_left_behind).collect();
    doubt_staying(&staying, change);
    let parents = folders.keys().flat_map(|folder| words_in(folder)).map(|(_, part)| part);
    for file in files.holding(parents.chain([short_name(old)]).map(Word::of)) {
        if !could_name_it(file) {
            continue;
        }
        doubt_namespace(file, old, new, change);
        for (old_folder, new_folder) in &folders {
            FolderMove { file, old: old_folder, new: new_folder, staying: &staying }.doubt(change);
        }
    }
}

fn could_name_it(file: &File) -> bool {
    !file.is_php() && !is_prose(&file.path)
}

/// From each folder that stands for the old namespace to the one that stands for the new.
fn folders_of(moves: &BTreeMap<String, String>, old: &str) -> BTreeMap<String, String> {
    let last_part = short_name(old);
    let folder_pair = |(old_path, new_path): (&String, &String)| {
        let rooted = format!("/{old_path}");
        let (above, inside) = rooted.rsplit_once(&format!("/{last_part}/"))?;
        let new_folder = new_path.strip_suffix(&format!("/{inside}"))?;
        Some((format!("{above}/{last_part}")[1..].to_owned(), new_folder.to_owned()))
    };
    moves.iter().filter_map(folder_pair).collect()
}

/// A bundle's templates and configuration are found from where its class is.
fn doubt_staying(staying: &[&File], change: &mut Change) {
    let mut others = Vec::new();
    for file in staying.iter().filter(|file| !file.is_php()) {
        if could_name_it(file) && !file_name(&file.path).starts_with('.') {
            let reason = "it stays in the old folder, and a moved class may look for it";
            change.doubt(Likelihood::Receiver, FileRange::new(&file.path, 0..0), reason, None);
        } else {
            others.push(file.path.as_str());
        }
    }
    if !others.is_empty() {
        others.truncate(MOST_LISTED);
        change.notes.push(format!("These stay in the old folder: {}.", others.join(", ")));
    }
}

fn doubt_namespace(file: &File, old: &str, new: &str, change: &mut Change) {
    // A namespace of one part is a word like any other, unless a backslash follows it.
    let is_marked = |name: &Occurrence<'_>| old.contains('\\') || name.after().starts_with('\\');
    for name in qualified_occurrences(file.text(), old).into_iter().filter(is_marked) {
        let is_escaped = name.written().contains(r"\\") || name.after().starts_with(r"\\");
        let replacement = if is_escaped { new.replace('\\', r"\\") } else { new.to_owned() };
        let range = FileRange::new(&file.path, name.bytes());
        change.doubt(Likelihood::String, range, "configuration or a template may name it", Some(&replacement));
    }
}

/// The move of one folder, as one file sees it.
struct FolderMove<'m> {
    file: &'m File,
    old: &'m str,
    new: &'m str,
    staying: &'m [&'m File],
}

impl<'m> FolderMove<'m> {
    fn doubt(&self, change: &mut Change) {
        let application = self.application();
        let relative = |path: &'m str| path.strip_prefix(&application).unwrap_or(path);
        let range = |path: &Occurrence<'_>| FileRange::new(&self.file.path, path.bytes());
        for path in self.paths(relative(self.old)) {
            let from_here = &self.file.text()[path.bytes().start..];
            let goes_on = path.after().starts_with(|next| is_word_letter(next) || ".-".contains(next));
            if !goes_on && !self.staying.iter().any(|file| from_here.starts_with(relative(&file.path))) {
                change.doubt(Likelihood::String, range(&path), "a path may name its folder", Some(relative(self.new)));
            }
        }
        // Routes, entities and services are loaded by folder.
        let parents = std::iter::successors(Some(folder_of(self.old)), |folder| Some(folder_of(folder)));
        for parent in parents.take_while(|parent| !self.new.starts_with(&prefix(parent))) {
            for path in self.paths(relative(parent)).filter(is_whole_folder) {
                let reason = format!("the files leave this folder for `{}`", self.new);
                change.doubt(Likelihood::Convention, range(&path), &reason, None);
            }
        }
    }

    /// Configuration names a folder from its own application, which may lie below the project.
    fn application(&self) -> String {
        let mut folder = folder_of(folder_of(self.old));
        while ![self.new, &self.file.path].iter().all(|path| path.starts_with(&prefix(folder))) {
            folder = folder_of(folder);
        }
        prefix(folder)
    }

    fn paths(&self, folder: &'m str) -> impl Iterator<Item = Occurrence<'m>> {
        let text = self.file.text();
        let found = text.match_indices(folder).map(move |(start, _)| Occurrence::at(text, start..start + folder.len()));
        found.filter(|path| !path.before().ends_with(|last| is_word_letter(last) || last == '-'))
    }
}

fn is_whole_folder(path: &Occurrence<'_>) -> bool {
    let rest = path.after().strip_prefix('/').unwrap_or(path.after());
    rest.chars().next().is_none_or(|next| next.is_whitespace() || "'\"*{<".contains(next))
}
