//! Every look at the disk beside the walk, with what it showed. A model is stale once one would show something else.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use elsa::sync::FrozenMap;
use rustc_hash::FxHashMap;
use walkdir::DirEntry;

use crate::file::{File, Origin};
use crate::stamp::Stamp;

#[derive(Default)]
pub struct Lookups {
    /// That a file is absent counts as much as what one holds.
    files: FrozenMap<String, Box<Option<Arc<File>>>>,
    folders: Mutex<Folders>,
}

#[derive(Default)]
struct Folders {
    is_folder: FxHashMap<String, bool>,
    trees: FxHashMap<String, Tree>,
}

/// Everything below a folder, ignored or not.
struct Tree {
    /// They are in order.
    paths: Arc<[String]>,
    /// A folder's stamp changes with its entries. There are none while one is too new to be trusted.
    folders: Option<Vec<(PathBuf, Stamp)>>,
}

impl Tree {
    fn of(root: &Path, folder: &str) -> Self {
        let top = root.join(folder);
        let entries = Vec::from_iter(walkdir::WalkDir::new(&top).sort_by_file_name().into_iter().flatten());
        let relative = |entry: &DirEntry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned());
        let below = entries.iter().filter(|entry| entry.depth() > 0 && entry.file_type().is_dir());
        let settled = |path: &Path| Some((path.to_owned(), stamp_of_any(path).filter(|stamp| stamp.is_settled())?));
        let folders = below.map(DirEntry::path).chain([top.as_path()]).map(settled).collect();
        Self { paths: entries.iter().filter_map(relative).collect(), folders }
    }

    fn still_holds(&mut self, root: &Path, folder: &str) -> bool {
        let is_same = |(path, stamp): &(PathBuf, Stamp)| stamp_of_any(path) == Some(*stamp);
        if self.folders.as_ref().is_some_and(|folders| folders.iter().all(is_same)) {
            return true;
        }
        let now = Self::of(root, folder);
        let holds = now.paths == self.paths;
        if holds {
            *self = now;
        }
        holds
    }
}

impl Lookups {
    pub fn file(&self, root: &Path, path: &str) -> Option<&Arc<File>> {
        let look = || Some(Arc::new(File::on_disk(root, path, Origin::Dependency, stamp_of(root, path)?, false)));
        self.files.get(path).unwrap_or_else(|| self.files.insert(path.to_owned(), Box::new(look()))).as_ref()
    }

    pub fn is_folder(&self, root: &Path, path: &str) -> bool {
        *self.folders().is_folder.entry(path.to_owned()).or_insert_with(|| root.join(path).is_dir())
    }

    pub fn paths_below(&self, root: &Path, folder: &str) -> Arc<[String]> {
        Arc::clone(&self.folders().trees.entry(folder.to_owned()).or_insert_with(|| Tree::of(root, folder)).paths)
    }

    pub fn still_hold(&self, root: &Path) -> bool {
        let is_unchanged = |path: &String| match (self.file(root, path), stamp_of(root, path)) {
            (Some(file), Some(stamp)) => file.is_current(stamp),
            (file, stamp) => file.is_none() && stamp.is_none(),
        };
        let mut folders = self.folders();
        self.files.keys_cloned().iter().all(is_unchanged)
            && folders.is_folder.iter().all(|(path, was_folder)| root.join(path).is_dir() == *was_folder)
            && folders.trees.iter_mut().all(|(folder, tree)| tree.still_holds(root, folder))
    }

    /// The files that have not changed stay, so that they are not parsed again.
    pub fn renewed(&self, root: &Path) -> Self {
        let renewed = Self::default();
        for path in self.files.keys_cloned() {
            if let Some(file) = self.file(root, &path)
                && stamp_of(root, &path).is_some_and(|stamp| file.is_current(stamp))
            {
                renewed.files.insert(path, Box::new(Some(Arc::clone(file))));
            }
        }
        renewed
    }

    fn folders(&self) -> MutexGuard<'_, Folders> {
        self.folders.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn stamp_of(root: &Path, path: &str) -> Option<Stamp> {
    root.join(path).metadata().ok().filter(Metadata::is_file).as_ref().map(Stamp::of)
}

fn stamp_of_any(path: &Path) -> Option<Stamp> {
    path.metadata().ok().as_ref().map(Stamp::of)
}
