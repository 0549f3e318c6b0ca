//! Tells the plugin which files are the project's, so that it needs no rule and no walk of its own.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Serialize;
use source::{File, Files, Stamp};

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    /// These are new or have changed. Links are left out.
    pub changed: Vec<ListedFile>,
    pub removed: Vec<String>,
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
pub struct Told(HashMap<String, Arc<File>>);

impl Told {
    pub fn tell(&mut self, files: &Files) -> Listing {
        let is_gone = |path: &String| files.listed(path).is_none_or(|file| file.is_link);
        let mut removed: Vec<String> = self.0.extract_if(|path, _| is_gone(path)).map(|(path, _)| path).collect();
        removed.sort();
        let mut changed = Vec::new();
        for file in files.all().iter().filter(|file| !file.is_link) {
            if self.0.get(&file.path).is_some_and(|told| Arc::ptr_eq(told, file)) {
                continue;
            }
            self.0.insert(file.path.clone(), Arc::clone(file));
            let why_not_parsed = if file.is_php() { file.why_not_parsed().map(str::to_owned) } else { None };
            changed.push(ListedFile {
                path: file.path.clone(),
                stamp: file.stamp(),
                is_php: file.is_php(),
                why_not_parsed,
            });
        }
        Listing { changed, removed, unlisted: files.unlisted.clone() }
    }
}
