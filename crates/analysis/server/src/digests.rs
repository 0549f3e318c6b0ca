//! A range holds only for the bytes that were read, so each reply says which those were.

use std::collections::{BTreeMap, BTreeSet};

use refactor::Extent;
use refactor::references::{Deletion, References, Usages};
use refactor::relations::Relatives;
use refactor::rename::Rename;
use refactor::scripts::Provisional;
use serde::Serialize;
use source::{Change, FileRange, Files, Uncertain};

#[derive(Debug, Serialize)]
pub struct Digested<T> {
    #[serde(flatten)]
    pub answer: T,
    /// Each file that has a range in the answer has the SHA-256 of its bytes here, unless it cannot be read.
    pub digests: BTreeMap<String, String>,
}

impl<T: HasRanges> Digested<T> {
    pub(crate) fn of(files: &Files, answer: T) -> Self {
        let paths: BTreeSet<&str> = answer.ranges().map(|range| range.file.as_str()).collect();
        let read = paths.into_iter().filter_map(|path| files.get(path)).filter(|file| file.is_readable());
        Self { digests: read.map(|file| (file.path.clone(), file.digest().to_owned())).collect(), answer }
    }
}

pub trait HasRanges {
    fn ranges(&self) -> impl Iterator<Item = &FileRange>;
}

/// A doubt about a whole file quotes none of it.
fn quoted(uncertain: &[Uncertain]) -> impl Iterator<Item = &FileRange> {
    uncertain.iter().map(|place| &place.range).filter(|range| range.end > 0)
}

impl HasRanges for Change {
    fn ranges(&self) -> impl Iterator<Item = &FileRange> {
        self.edits.iter().map(|edit| &edit.range).chain(quoted(&self.uncertain))
    }
}

impl HasRanges for Rename {
    fn ranges(&self) -> impl Iterator<Item = &FileRange> {
        self.change.ranges()
    }
}

impl<T: HasRanges> HasRanges for Provisional<T> {
    fn ranges(&self) -> impl Iterator<Item = &FileRange> {
        self.answer.ranges().chain(quoted(&self.unresolved))
    }
}

impl HasRanges for Extent {
    fn ranges(&self) -> impl Iterator<Item = &FileRange> {
        std::iter::once(&self.whole)
    }
}

impl HasRanges for Deletion {
    fn ranges(&self) -> impl Iterator<Item = &FileRange> {
        self.extent.iter().flat_map(Extent::ranges).chain(&self.certain).chain(quoted(&self.uncertain))
    }
}

impl HasRanges for References {
    fn ranges(&self) -> impl Iterator<Item = &FileRange> {
        self.certain.iter().chain(quoted(&self.uncertain))
    }
}

impl HasRanges for Usages {
    fn ranges(&self) -> impl Iterator<Item = &FileRange> {
        self.references.ranges()
    }
}

impl HasRanges for Relatives {
    fn ranges(&self) -> impl Iterator<Item = &FileRange> {
        self.relatives.iter().filter_map(|relative| relative.place.as_ref()).chain(quoted(&self.uncertain))
    }
}
