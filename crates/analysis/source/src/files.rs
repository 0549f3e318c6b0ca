//! The project's files at one time, by their paths and by the words that they hold.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use elsa::sync::FrozenMap;
use memchr::memmem::Finder;
use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use syntax::{Fault, Language, paths};

use crate::FileRange;
use crate::dependencies::Dependencies;
use crate::file::{File, Origin};
use crate::lookups::Lookups;
use crate::package::Package;
use crate::walk::{Entry, Layout, Project};
use crate::words::{Word, sorted};

pub struct Files {
    project: Arc<Project>,
    /// These are the project's, of any ending, and are sorted by path.
    listed: Vec<Arc<File>>,
    pub layout: Arc<Layout>,
    pub builtins: Arc<File>,
    outside: Arc<Outside>,
    by_path: FxHashMap<String, usize>,
    /// The PHP files by their [`File::declared_words`].
    declaring: OnceLock<FxHashMap<Word, Vec<usize>>>,
    php_by_word: OnceLock<ByWord>,
    /// The PHP files by their names without the ending, which is where PSR-4 puts a class.
    php_by_stem: OnceLock<FxHashMap<String, Vec<Arc<File>>>>,
    /// The positions in `listed` that [`Self::spelling`] has given for each text.
    spelling: FrozenMap<String, Vec<usize>>,
}

/// Positions in [`Files::all`]. With these a search costs as much as it finds, however large the project is.
#[derive(Default)]
struct ByWord {
    holding: FxHashMap<Word, Vec<u32>>,
    /// These may hold any word.
    unreadable: Vec<u32>,
}

/// What is not the project's outlasts an edit of the project.
#[derive(Default)]
struct Outside {
    lookups: Lookups,
    dependencies: OnceLock<Dependencies>,
}

impl Files {
    /// `builtins` declares PHP's own classes, functions and constants, as PHP source.
    pub fn open<E: Send>(project: Project, builtins: impl FnOnce() -> Result<String, E> + Send) -> Result<Self, E> {
        let none = Arc::new(File::of_builtins(String::new()));
        let empty = Self::of(Arc::new(project), Vec::new(), Arc::default(), none, Arc::default());
        let list = || {
            let files = empty.refreshed().unwrap_or(empty);
            files.declaring_by_word();
            files
        };
        let (builtins, files) = rayon::join(builtins, list);
        Ok(Self { builtins: Arc::new(File::of_builtins(builtins?)), ..files })
    }

    fn of(
        project: Arc<Project>,
        mut listed: Vec<Arc<File>>,
        layout: Arc<Layout>,
        builtins: Arc<File>,
        outside: Arc<Outside>,
    ) -> Self {
        // After an edit nearly all are in order, which a stable sort makes use of.
        listed.par_sort_by(|left, right| left.path.cmp(&right.path));
        let by_path = listed.iter().enumerate().map(|(index, file)| (file.path.clone(), index)).collect();
        let (declaring, php_by_word, php_by_stem, spelling) = Default::default();
        Self { project, listed, layout, builtins, outside, by_path, declaring, php_by_word, php_by_stem, spelling }
    }

    /// Gives `None` if everything that was asked of these files would get the same answer again.
    pub fn refreshed(&self) -> Option<Self> {
        let root = self.root();
        let (walk, is_outside_current) = rayon::join(|| self.project.walk(), || self.outside.lookups.still_hold(root));
        let is_current = |file: &File, stamp, is_link| file.is_link == is_link && file.is_current(stamp);
        let current = |(path, Entry { stamp, is_link }): (String, Entry)| match self.by_path.get(&path) {
            Some(known) if is_current(&self.listed[*known], stamp, is_link) => Either::Left(*known),
            _ => Either::Right(Arc::new(File::on_disk(root, &path, Origin::Project, stamp, is_link))),
        };
        let (mut kept, new): (Vec<usize>, Vec<Arc<File>>) = walk.entries.into_par_iter().partition_map(current);
        let is_same = new.is_empty() && kept.len() == self.listed.len();
        let layout = if walk.layout == *self.layout { Arc::clone(&self.layout) } else { Arc::new(walk.layout) };
        if is_same && is_outside_current && Arc::ptr_eq(&layout, &self.layout) {
            return None;
        }
        kept.sort_unstable();
        let mut listed: Vec<Arc<File>> = kept.iter().map(|known| Arc::clone(&self.listed[*known])).collect();
        let has_same_manifests = listed.iter().filter(|file| is_manifest(file)).count() == self.manifests().count()
            && !new.iter().any(|file| is_manifest(file));
        listed.extend(new);
        let outside = if is_outside_current && has_same_manifests {
            Arc::clone(&self.outside)
        } else {
            Arc::new(Outside { lookups: self.outside.lookups.renewed(root), dependencies: OnceLock::new() })
        };
        Some(Self::of(Arc::clone(&self.project), listed, layout, Arc::clone(&self.builtins), outside))
    }

    /// The result has no files until it is refreshed.
    pub fn of_other(&self, project: Project) -> Self {
        Self::of(Arc::new(project), Vec::new(), Arc::default(), Arc::clone(&self.builtins), Arc::default())
    }

    /// In the result, these files have these texts, whatever is on the disk.
    pub fn with_texts(&self, texts: &BTreeMap<String, String>) -> Self {
        let others = self.listed.iter().filter(|file| !texts.contains_key(&file.path)).cloned();
        let stand_ins = texts.iter().map(|(path, text)| Arc::new(File::of_text(path, text.clone())));
        let (project, builtins) = (Arc::clone(&self.project), Arc::clone(&self.builtins));
        Self::of(
            project,
            others.chain(stand_ins).collect(),
            Arc::clone(&self.layout),
            builtins,
            Arc::clone(&self.outside),
        )
    }

    pub fn root(&self) -> &Path {
        &self.project.root
    }

    /// The project's files of any ending, in order.
    pub fn all(&self) -> &[Arc<File>] {
        &self.listed
    }

    pub fn listed(&self, path: &str) -> Option<&Arc<File>> {
        self.by_path.get(path).map(|index| &self.listed[*index])
    }

    pub fn is_listed(&self, path: &str) -> bool {
        self.by_path.contains_key(path)
    }

    /// The file need not be the project's.
    pub fn get(&self, path: &str) -> Option<&Arc<File>> {
        self.listed(path).or_else(|| self.outside.lookups.file(self.root(), path))
    }

    /// The file is the project's, a package's or PHP's own.
    pub fn php_file(&self, path: &str) -> Option<&File> {
        if path == self.builtins.path {
            return Some(&self.builtins);
        }
        let file = self.get(path).filter(|file| file.is_php())?;
        (file.origin == Origin::Project || self.dependencies().has(path)).then_some(file)
    }

    /// Gives the line on which a range begins.
    pub fn line_of(&self, range: &FileRange) -> u32 {
        // A range that stands for a whole file needs no reading.
        self.get(&range.file).filter(|_| range.start > 0).map_or(1, |file| file.line_at(range.start))
    }

    /// Gives `file:line`, by which a message names a place.
    pub fn cite(&self, range: &FileRange) -> String {
        format!("{}:{}", range.file, self.line_of(range))
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.outside.lookups.is_folder(self.root(), path)
    }

    /// The project's files in a known language whose path begins with `prefix`, in order.
    pub fn under(&self, prefix: &str) -> impl Iterator<Item = &Arc<File>> + use<'_> {
        let start = self.listed.partition_point(|file| file.path.as_str() < prefix);
        let length = self.listed[start..].partition_point(|file| file.path.starts_with(prefix));
        self.listed[start..start + length].iter().filter(|file| file.language().is_some())
    }

    /// Every file below a folder, ignored or not, in order.
    pub fn on_disk(&self, folder: &str) -> Vec<Arc<File>> {
        let paths = self.outside.lookups.paths_below(self.root(), folder);
        paths.iter().filter_map(|path| self.get(path)).cloned().collect()
    }

    pub fn php_named(&self, stem: &str) -> &[Arc<File>] {
        let by_stem = self.php_by_stem.get_or_init(|| {
            let mut by_stem: FxHashMap<String, Vec<Arc<File>>> = FxHashMap::default();
            for file in &self.listed {
                if let Some(stem) = paths::file_name(&file.path).strip_suffix(".php") {
                    by_stem.entry(stem.to_owned()).or_default().push(Arc::clone(file));
                }
            }
            by_stem
        });
        by_stem.get(stem).map_or(&[], Vec::as_slice)
    }

    /// The path and fault of each file that was needed and does not parse.
    pub fn unparsable(&self) -> impl Iterator<Item = (&str, &Fault)> {
        self.listed.iter().filter_map(|file| Some((file.path.as_str(), file.known_fault()?)))
    }

    /// Each `composer.json` of the project.
    pub fn manifests(&self) -> impl Iterator<Item = &Arc<File>> {
        self.listed.iter().filter(|file| is_manifest(file))
    }

    pub fn dependencies(&self) -> &Dependencies {
        self.outside
            .dependencies
            .get_or_init(|| Dependencies::find(self.root(), self.manifests(), &self.outside.lookups))
    }

    /// The packages' files that could declare a class of this short name.
    pub fn declaring_in_dependencies(&self, short_name: &str) -> impl Iterator<Item = &File> {
        self.dependencies().declaring_class(short_name).filter_map(|path| self.get(path)).map(Arc::as_ref)
    }

    /// The packages' PHP files in which one of these texts stands. This reads them all, and keeps only those.
    pub fn dependencies_containing(&self, texts: &[String]) -> Vec<&File> {
        let Some(searcher) = AhoCorasick::new(texts).ok().filter(|_| !texts.is_empty()) else { return Vec::new() };
        let has_one = |path: &&String| std::fs::read(self.root().join(path)).is_ok_and(|text| searcher.is_match(&text));
        let paths: Vec<&String> = self.dependencies().paths().into_par_iter().filter(has_one).collect();
        paths.into_iter().filter_map(|path| self.php_file(path)).collect()
    }

    /// The packages' files that Composer always loads, which is where their functions and constants are.
    pub fn always_loaded(&self) -> impl Iterator<Item = &File> {
        self.dependencies().always_loaded().filter_map(|path| self.get(path)).map(Arc::as_ref)
    }

    /// The files of these packages that have a word of each sorted list, and whose text passes. None is parsed yet.
    pub fn in_packages(
        &self,
        packages: &[&Package],
        lists: &[&[Word]],
        passes: impl Fn(&str) -> bool + Sync,
    ) -> Vec<&File> {
        let paths = packages.iter().flat_map(|package| package.search(self.root(), lists, &passes));
        paths.filter_map(|path| self.get(path)).map(Arc::as_ref).collect()
    }

    /// The project's files that could declare a class or function of this short name.
    pub fn declaring(&self, short_name: &str) -> impl Iterator<Item = &File> {
        let indexes = self.declaring_by_word().get(&Word::of(short_name)).into_iter().flatten();
        indexes.map(|index| self.listed[*index].as_ref())
    }

    fn declaring_by_word(&self) -> &FxHashMap<Word, Vec<usize>> {
        if self.declaring.get().is_none() {
            self.read_php_words();
        }
        self.declaring.get_or_init(|| {
            let mut declaring: FxHashMap<Word, Vec<usize>> = FxHashMap::default();
            for (index, file) in self.listed.iter().enumerate().filter(|(_, file)| is_own_php(file)) {
                for word in file.declared_words() {
                    declaring.entry(*word).or_default().push(index);
                }
            }
            declaring
        })
    }

    fn php_by_word(&self) -> &ByWord {
        if self.php_by_word.get().is_none() {
            self.read_php_words();
        }
        self.php_by_word.get_or_init(|| {
            let mut by_word = ByWord::default();
            for (position, file) in (0..).zip(&self.listed).filter(|(_, file)| is_own_php(file)) {
                match file.words() {
                    Some(words) => {
                        words.iter().for_each(|word| by_word.holding.entry(*word).or_default().push(position))
                    }
                    None => by_word.unreadable.push(position),
                }
            }
            by_word
        })
    }

    /// No cell may be filled by this, since a waiting thread takes up other work, which could come back to that cell.
    fn read_php_words(&self) {
        self.listed.par_iter().filter(|file| is_own_php(file)).for_each(|file| _ = file.words());
    }

    /// The project's files of any ending that hold one of these words, in order. Links are left out.
    pub fn holding(&self, words: impl IntoIterator<Item = Word>) -> Vec<&Arc<File>> {
        self.holding_where(words, |_| true)
    }

    /// Like [`Self::holding`], but only those that `is_wanted` keeps are read.
    pub fn holding_where(
        &self,
        words: impl IntoIterator<Item = Word>,
        is_wanted: impl Fn(&File) -> bool + Sync,
    ) -> Vec<&Arc<File>> {
        let words = sorted(words);
        self.listed.par_iter().filter(|file| !file.is_link && is_wanted(file) && file.has_any(&words)).collect()
    }

    /// The project's files in a known language that have this very text. Each application of a project asks for these.
    pub fn spelling(&self, text: &str) -> impl Iterator<Item = &File> + use<'_> {
        let search = || {
            let finder = Finder::new(text);
            // XLIFF has keys and texts, and names nothing else.
            let is_read = |file: &File| !matches!(file.language(), None | Some(Language::Xliff));
            let has_it = |file: &Arc<File>| is_read(file) && finder.find(file.text().as_bytes()).is_some();
            self.spelling.insert(text.to_owned(), self.listed.par_iter().positions(has_it).collect())
        };
        self.spelling.get(text).unwrap_or_else(search).iter().map(|position| &*self.listed[*position])
    }

    /// The project's files in which one of these texts stands, in any letter case. Links and binary files are left out.
    pub fn containing(&self, texts: &[String]) -> Vec<&Arc<File>> {
        let searcher = AhoCorasick::builder().ascii_case_insensitive(true).build(texts);
        // Too many texts for one automaton rule out no file.
        let has_one = |text: &str| searcher.as_ref().map_or(true, |searcher| searcher.is_match(text));
        self.listed.par_iter().filter(|file| !file.is_link && !file.is_binary() && file.text_passes(has_one)).collect()
    }

    /// The project's PHP files, parsed and in order.
    pub fn all_php(&self) -> Vec<&File> {
        let php: Vec<&File> = self.listed.iter().map(Arc::as_ref).filter(|file| is_own_php(file)).collect();
        parse_php_where(&php, |_| true);
        php
    }

    /// The project's PHP files that hold one of these words, parsed and in order.
    pub fn with_any(&self, words: impl IntoIterator<Item = Word>) -> Vec<&File> {
        self.with_any_where(words, |_| true)
    }

    /// Like [`Self::with_any`], but only those that `is_wanted` keeps are parsed.
    pub fn with_any_where(
        &self,
        words: impl IntoIterator<Item = Word>,
        is_wanted: impl Fn(&File) -> bool + Sync,
    ) -> Vec<&File> {
        let ByWord { holding, unreadable } = self.php_by_word();
        let with_a_word = sorted(words).into_iter().filter_map(|word| holding.get(&word)).flatten();
        let mut positions: Vec<u32> = with_a_word.chain(unreadable).copied().collect();
        positions.sort();
        positions.dedup();
        let mut found: Vec<&File> = positions.iter().map(|position| &*self.listed[*position as usize]).collect();
        parse_php_where(&found, &is_wanted);
        found.retain(|file| is_wanted(file));
        found
    }
}

/// Waking the other threads costs more than most searches, so they get only what is yet to be parsed.
fn parse_php_where(files: &[&File], is_wanted: impl Fn(&File) -> bool + Sync) {
    let pending: Vec<_> = files.iter().filter(|file| !file.has_php_facts()).collect();
    pending.par_iter().filter(|file| is_wanted(file)).for_each(|file| _ = file.php());
}

fn is_own_php(file: &File) -> bool {
    file.is_php() && !file.is_link
}

fn is_manifest(file: &File) -> bool {
    file.language() == Some(Language::Json) && paths::file_name(&file.path) == "composer.json"
}
