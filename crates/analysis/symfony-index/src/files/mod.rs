//! The project's files. Each is parsed when it is first needed, and again only after it has changed.
//!
//! Models see the disk through [`Files`] alone, which is how it knows when they are stale.

mod file;
mod listing;
mod lookups;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use file::{File, parse_all};
use listing::Listing;
use lookups::Lookups;

use crate::parse::{Fault, Language};
use crate::paths;

pub struct Files {
    root: PathBuf,
    /// Those in a known language that git does not ignore.
    listed: Listing,
    /// By their names without the ending, which is where PSR-4 puts a class.
    php_by_stem: HashMap<String, Vec<Arc<File>>>,
    /// For what is ignored and was asked for all the same, as in `vendor/`.
    lookups: Mutex<Lookups>,
}

/// The listed files as they are now, in any order.
pub(crate) struct Survey(Vec<Arc<File>>);

impl Files {
    pub fn new(root: PathBuf) -> Self {
        Self { root, listed: Listing::new(), php_by_stem: HashMap::new(), lookups: Mutex::default() }
    }

    /// In it, the files of `stand_ins` have those texts, whatever is on the disk.
    pub(crate) fn survey(&self, stand_ins: &BTreeMap<String, String>) -> Survey {
        let mut files = listing::walk(&self.root, &self.listed);
        files.retain(|file| !stand_ins.contains_key(&file.path));
        for (path, text) in stand_ins.iter().filter(|(path, _)| Language::of(path).is_some()) {
            files.push(File::stand_in(&self.root, path, text));
        }
        Survey(files)
    }

    /// Whether all that was asked since [`Self::adopt`] would get the same answer again.
    pub(crate) fn is_current(&self, Survey(files): &Survey) -> bool {
        let is_known = |file: &Arc<File>| self.listed.get(&file.path).is_some_and(|known| Arc::ptr_eq(known, file));
        files.len() == self.listed.len() && files.iter().all(is_known) && self.lookups().still_hold(&self.root)
    }

    pub(crate) fn adopt(&mut self, Survey(files): Survey) {
        self.listed = files.into_iter().map(|file| (file.path.clone(), file)).collect();
        self.lookups().forget();
        self.php_by_stem.clear();
        for file in self.listed.values() {
            if let Some(stem) = paths::file_name(&file.path).strip_suffix(".php") {
                self.php_by_stem.entry(stem.to_owned()).or_default().push(file.clone());
            }
        }
    }

    fn lookups(&self) -> MutexGuard<'_, Lookups> {
        self.lookups.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn get(&self, path: &str) -> Option<Arc<File>> {
        match self.listed.get(path) {
            Some(file) => Some(file.clone()),
            None => self.lookups().file(&self.root, path),
        }
    }

    pub(crate) fn is_listed(&self, path: &str) -> bool {
        self.listed.contains_key(path)
    }

    pub(crate) fn is_folder(&self, path: &str) -> bool {
        self.lookups().is_folder(&self.root, path)
    }

    /// Those that are not ignored and whose path begins with `prefix`, in order.
    pub(crate) fn under(&self, prefix: &str) -> impl Iterator<Item = &Arc<File>> + use<'_> {
        let prefix = prefix.to_owned();
        let from_prefix = self.listed.range(prefix.clone()..).map(|(_, file)| file);
        from_prefix.take_while(move |file| file.path.starts_with(&prefix))
    }

    /// Every file below a folder, ignored or not, in order.
    pub(crate) fn on_disk(&self, folder: &str) -> Vec<Arc<File>> {
        let paths = self.lookups().paths_below(&self.root, folder);
        paths.iter().filter_map(|path| self.get(path)).collect()
    }

    pub(crate) fn php_named(&self, stem: &str) -> &[Arc<File>] {
        self.php_by_stem.get(stem).map_or(&[], Vec::as_slice)
    }

    /// The path and fault of each file that was needed and does not parse.
    pub(crate) fn unparsable(&self) -> impl Iterator<Item = (&str, &Fault)> {
        self.listed.values().filter_map(|file| Some((file.path.as_str(), file.known_fault()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// tests/session.rs has the changes that end this.
    #[test]
    fn files_stay_current_while_nothing_changes_that_was_looked_at() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("vendor")).unwrap();
        for path in ["a.php", "vendor/b.php"] {
            std::fs::write(folder.path().join(path), "").unwrap();
        }
        // Until their times can be trusted.
        std::thread::sleep(std::time::Duration::from_millis(3100));
        let mut files = Files::new(folder.path().to_owned());
        files.adopt(files.survey(&BTreeMap::new()));
        assert_eq!(files.on_disk("vendor").len(), 1);
        assert!(files.get("vendor/absent.php").is_none());

        std::fs::write(folder.path().join("notes.md"), "").unwrap();
        assert!(files.is_current(&files.survey(&BTreeMap::new())));
    }
}
