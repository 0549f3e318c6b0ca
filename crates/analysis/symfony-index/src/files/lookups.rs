//! Every look at the disk beside the walk, with what it showed. A model is stale once one would show something else.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::{File, listing};

#[derive(Default)]
pub struct Lookups {
    /// That a file is absent counts as much as what one holds.
    files: HashMap<String, Option<Arc<File>>>,
    is_folder: HashMap<String, bool>,
    paths_below: HashMap<String, Vec<String>>,
    /// From before [`Self::forget`], so that what has not changed is not parsed again.
    earlier_files: HashMap<String, Arc<File>>,
}

impl Lookups {
    pub fn file(&mut self, root: &Path, path: &str) -> Option<Arc<File>> {
        let look = || File::current(root, path, self.earlier_files.get(path));
        self.files.entry(path.to_owned()).or_insert_with(look).clone()
    }

    pub fn is_folder(&mut self, root: &Path, path: &str) -> bool {
        *self.is_folder.entry(path.to_owned()).or_insert_with(|| root.join(path).is_dir())
    }

    pub fn paths_below(&mut self, root: &Path, folder: &str) -> Vec<String> {
        self.paths_below.entry(folder.to_owned()).or_insert_with(|| listing::paths_below(root, folder)).clone()
    }

    pub fn still_hold(&self, root: &Path) -> bool {
        self.files.iter().all(|(path, seen)| is_unchanged(root, path, seen.as_ref()))
            && self.is_folder.iter().all(|(path, was_folder)| root.join(path).is_dir() == *was_folder)
            && self.paths_below.iter().all(|(folder, paths)| listing::paths_below(root, folder) == *paths)
    }

    pub fn forget(&mut self) {
        let found = self.files.drain().filter_map(|(path, file)| Some((path, file?)));
        self.earlier_files.extend(found);
        self.is_folder.clear();
        self.paths_below.clear();
    }
}

fn is_unchanged(root: &Path, path: &str, seen: Option<&Arc<File>>) -> bool {
    match (seen, File::current(root, path, seen)) {
        (Some(seen), Some(current)) => Arc::ptr_eq(seen, &current),
        (None, None) => true,
        _ => false,
    }
}
