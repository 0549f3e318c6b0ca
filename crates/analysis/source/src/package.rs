//! One installed package. Its source is read only once a question concerns it, and then only its words are kept.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::content;
use crate::words::{Word, Words};

/// An application runs nothing in these folders of a package.
const TEST_FOLDERS: [&str; 2] = ["/Tests/", "/tests/"];

pub struct Package {
    pub name: Arc<str>,
    sources: Vec<Source>,
}

struct Source {
    path: String,
    words: OnceLock<Words>,
}

impl Package {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), sources: Vec::new() }
    }

    /// `inside` is the end of `path` that lies below where packages are installed.
    pub(crate) fn add(&mut self, path: &str, inside: &str) {
        if !TEST_FOLDERS.iter().any(|folder| inside.contains(folder)) {
            self.sources.push(Source { path: path.to_owned(), words: OnceLock::new() });
        }
    }

    /// The paths of the files that have a word of each sorted list, and whose text passes, in order.
    pub(crate) fn search(&self, root: &Path, lists: &[&[Word]], passes: impl Fn(&str) -> bool + Sync) -> Vec<&str> {
        let is_wanted = |source: &&Source| {
            let text = || content::searchable(content::read(&root.join(&source.path)).unwrap_or_default());
            let words = source.words.get_or_init(|| Words::of(&text()));
            lists.iter().all(|list| words.has_any(list)) && passes(&text())
        };
        let mut paths: Vec<&str> = self.sources.par_iter().filter(is_wanted).map(|source| &*source.path).collect();
        paths.sort_unstable();
        paths
    }
}
