//! Tells the plugin which files are the project's, so that it needs no rule and no walk of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use source::{File, Files, Stamp};

/// What differs from the last listing.
#[derive(Debug, Serialize)]
pub struct Listing {
    /// There was no earlier listing, so the plugin drops what another process has told it.
    pub is_first: bool,
    /// These are new or have changed. Links are left out.
    pub changed: Vec<ListedFile>,
    pub removed: Vec<String>,
    /// This has them all, unless they are as they were.
    pub folders: Option<BTreeSet<String>>,
    /// This has every folder that cannot be listed and all that is no regular file, each with the reason.
    pub unlisted: BTreeMap<String, String>,
}

#[derive(Debug, Serialize)]
pub struct ListedFile {
    pub path: String,
    pub stamp: Option<Stamp>,
    pub is_php: bool,
    /// Only a PHP file is looked at for this.
    pub why_not_parsed: Option<String>,
}

/// The files as the plugin last heard of them.
#[derive(Default)]
pub struct Told(Option<Arc<Files>>);

impl Told {
    pub fn tell(&mut self, files: &Arc<Files>) -> Listing {
        let earlier = self.0.replace(Arc::clone(files));
        let (mut changed, mut removed) = (Vec::new(), Vec::new());
        if !earlier.as_ref().is_some_and(|earlier| Arc::ptr_eq(earlier, files)) {
            let was_told = |file: &Arc<File>| {
                earlier
                    .as_ref()
                    .and_then(|earlier| earlier.listed(&file.path))
                    .is_some_and(|told| Arc::ptr_eq(told, file))
            };
            let new = files.all().iter().filter(|file| !file.is_link && !was_told(file));
            changed.extend(new.map(|file| ListedFile::of(file)));
            let is_gone = |told: &&Arc<File>| !told.is_link && files.listed(&told.path).is_none_or(|file| file.is_link);
            let told = earlier.iter().flat_map(|earlier| earlier.all());
            removed.extend(told.filter(is_gone).map(|told| told.path.clone()));
        }
        let is_same_layout = earlier.as_ref().is_some_and(|earlier| Arc::ptr_eq(&earlier.layout, &files.layout));
        let folders = (!is_same_layout).then(|| files.layout.folders.iter().cloned().collect());
        Listing { is_first: earlier.is_none(), changed, removed, folders, unlisted: files.layout.unlisted.clone() }
    }
}

impl ListedFile {
    fn of(file: &File) -> Self {
        let why_not_parsed = if file.is_php() { file.why_not_parsed().map(str::to_owned) } else { None };
        Self { path: file.path.clone(), stamp: file.stamp(), is_php: file.is_php(), why_not_parsed }
    }
}
