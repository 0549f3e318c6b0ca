//! The project's PHP files, by their paths and by the words that they hold.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::dependencies::Dependencies;
use crate::protocol::Listing;
use crate::read_ahead::ReadAhead;
use crate::source_file::{File, Scanned};
use crate::words::{Word, sorted};

pub struct Files {
    pub root: PathBuf,
    own: BTreeMap<String, Arc<File>>,
    /// By the [`File::declared_words`] of each.
    declaring: HashMap<Word, Vec<Arc<File>>>,
    /// The path of every `composer.json`.
    pub manifests: BTreeSet<String>,
    dependencies: OnceLock<Dependencies>,
    pub builtins: File,
    read_ahead: ReadAhead,
    /// The path of each stand-in, with the file that it hides.
    hidden: Vec<(String, Option<Arc<File>>)>,
}

impl Files {
    pub fn new(root: PathBuf, builtins: String, read_ahead: ReadAhead) -> Self {
        Self {
            root,
            own: BTreeMap::new(),
            declaring: HashMap::new(),
            manifests: BTreeSet::new(),
            dependencies: OnceLock::new(),
            builtins: File::of_builtins(builtins),
            read_ahead,
            hidden: Vec::new(),
        }
    }

    pub fn update(&mut self, changed: &[String], removed: &[String]) -> Listing {
        self.stand_in(&BTreeMap::new());
        for path in changed.iter().chain(removed) {
            self.forget(path);
        }
        let manifests = changed.iter().filter(|path| Path::new(path).ends_with("composer.json"));
        self.manifests.extend(manifests.cloned());

        // Only the first update can use what was read ahead.
        let read_ahead = std::mem::take(&mut self.read_ahead);
        let mut listing = Listing::default();
        for Scanned { file, skipped_because } in read_ahead.scan(&self.root, changed) {
            if let Some(reason) = skipped_because {
                listing.skipped.insert(file.path.clone(), reason);
            }
            if !file.path.ends_with(".php") {
                listing.also_php.push(file.path.clone());
            }
            self.add(Arc::new(file));
        }
        listing
    }

    /// Takes the last stand-ins away, and puts these in.
    pub fn stand_in(&mut self, texts: &BTreeMap<String, String>) {
        for (path, file) in std::mem::take(&mut self.hidden) {
            self.forget(&path);
            if let Some(file) = file {
                self.add(file);
            }
        }
        for (path, text) in texts {
            self.hidden.push((path.clone(), self.own.get(path).cloned()));
            self.forget(path);
            self.add(Arc::new(File::of_text(path, text.clone())));
        }
    }

    fn add(&mut self, file: Arc<File>) {
        for word in file.declared_words() {
            self.declaring.entry(*word).or_default().push(Arc::clone(&file));
        }
        self.own.insert(file.path.clone(), file);
    }

    fn forget(&mut self, path: &str) {
        self.manifests.remove(path);
        let Some(old) = self.own.remove(path) else { return };
        for word in old.declared_words() {
            self.declaring.entry(*word).or_default().retain(|file| file.path != path);
        }
    }

    pub fn dependencies(&self) -> &Dependencies {
        self.dependencies.get_or_init(|| Dependencies::find(&self.root, &self.manifests))
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        let builtins = || Some(&self.builtins).filter(|builtins| builtins.path == path);
        self.own.get(path).map(Arc::as_ref).or_else(builtins).or_else(|| self.dependencies().get(path))
    }

    /// The project's files that could declare a class or function of this short name.
    pub fn declaring(&self, short_name: &str) -> impl Iterator<Item = &File> {
        self.declaring.get(&Word::of(short_name)).into_iter().flatten().map(Arc::as_ref)
    }

    /// The project's files that hold one of these words, parsed and in order.
    pub fn with_any(&self, words: impl IntoIterator<Item = Word>) -> Vec<&File> {
        self.with_any_where(words, |_| true)
    }

    /// Like [`Self::with_any`], but only those that `is_wanted` keeps are parsed.
    pub fn with_any_where(
        &self,
        words: impl IntoIterator<Item = Word>,
        is_wanted: impl Fn(&File) -> bool + Sync,
    ) -> Vec<&File> {
        let words = sorted(words);
        let holding: Vec<&File> = self.own.values().map(Arc::as_ref).filter(|file| file.has_any(&words)).collect();
        let found: Vec<&File> = holding.into_par_iter().filter(|file| is_wanted(file)).collect();
        found.par_iter().for_each(|file| _ = file.facts());
        found
    }
}
