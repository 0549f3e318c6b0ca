//! The walk over a project: its files in a known language that git does not ignore.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::File;
use crate::parse::Language;

/// Dependencies. Their files are read only when they are asked for by path.
const SKIPPED_FOLDERS: [&str; 2] = ["vendor", "node_modules"];

/// By path.
pub type Listing = BTreeMap<String, Arc<File>>;

/// Each file as it is now, in any order. One that has not changed is the very one of `earlier`.
pub fn walk(root: &Path, earlier: &Listing) -> Vec<Arc<File>> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.require_git(false).git_global(false).ignore(false).hidden(false);
    walk.filter_entry(|entry| !is_skipped_folder(entry));
    let found = Mutex::new(Vec::new());
    walk.build_parallel().run(|| {
        Box::new(|entry| {
            if let Ok(entry) = entry
                && let Some(path) = relative_path(root, &entry)
                && Language::of(path).is_some()
                && let Some(file) = File::current(root, path, earlier.get(path))
            {
                found.lock().unwrap_or_else(PoisonError::into_inner).push(file);
            }
            ignore::WalkState::Continue
        })
    });
    found.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// The path of everything below a folder, ignored or not, in order.
pub fn paths_below(root: &Path, folder: &str) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(root.join(folder));
    let entries = walk.standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten();
    entries.filter_map(|entry| relative_path(root, &entry).map(str::to_owned)).collect()
}

fn relative_path<'a>(root: &Path, entry: &'a ignore::DirEntry) -> Option<&'a str> {
    entry.path().strip_prefix(root).ok()?.to_str()
}

fn is_skipped_folder(entry: &ignore::DirEntry) -> bool {
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    if entry.depth() == 0 || !is_folder {
        return false;
    }
    let Some(name) = entry.file_name().to_str() else { return true };
    name.starts_with('.') || SKIPPED_FOLDERS.contains(&name)
}
