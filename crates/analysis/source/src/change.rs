//! What a refactoring would do to the project's files, and the places that it cannot decide.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use php_ast::Span;
use serde::{Deserialize, Serialize};
use syntax::value::Text;

/// A refusal is one sentence.
pub type Refusable<T> = Result<T, String>;

/// The offsets count the bytes of the file as it is on the disk, with its byte order mark.
#[derive(Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileRange {
    pub file: String,
    pub start: u32,
    pub end: u32,
}

impl FileRange {
    pub fn new(file: &str, bytes: Range<usize>) -> Self {
        Self { file: file.to_owned(), start: bytes.start as u32, end: bytes.end as u32 }
    }

    pub fn at(file: &str, span: Span) -> Self {
        Self { file: file.to_owned(), start: span.start, end: span.end }
    }

    /// Stands for a file as a whole.
    pub fn start_of(file: &str) -> Self {
        Self::new(file, 0..0)
    }

    /// Gives the bytes of a text that is written in one run.
    pub fn of_text(text: &Text) -> Option<Self> {
        text.whole().map(|run| Self::at(&run.file, run.span))
    }

    /// Gives the bytes of the text if they lie inside this range, and else the range itself.
    pub fn narrowed_to(&self, text: &Text) -> Self {
        Self::of_text(text).filter(|written| self.contains(written)).unwrap_or_else(|| self.clone())
    }

    pub fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }

    pub fn bytes(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.file == other.file && self.start < other.end && other.start < self.end
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

/// Tells whether a range overlaps one of many, without going through them.
#[derive(Debug, Default)]
pub struct RangeSet {
    /// By file, the end of each range by its start. They are disjoint.
    ends: HashMap<String, BTreeMap<u32, u32>>,
}

impl RangeSet {
    pub fn insert(&mut self, range: &FileRange) {
        let ends = self.ends.entry(range.file.clone()).or_default();
        let (mut start, mut end) = (range.start, range.end);
        while let Some((&other_start, &other_end)) = ends.range(..end).next_back()
            && start < other_end
        {
            ends.remove(&other_start);
            (start, end) = (start.min(other_start), end.max(other_end));
        }
        if start < end {
            ends.insert(start, end);
        }
    }

    pub fn overlaps(&self, range: &FileRange) -> bool {
        let last_before_end = self.ends.get(&range.file).and_then(|ends| ends.range(..range.end).next_back());
        last_before_end.is_some_and(|(_, end)| range.start < *end)
    }
}

impl<'r> FromIterator<&'r FileRange> for RangeSet {
    fn from_iter<I: IntoIterator<Item = &'r FileRange>>(ranges: I) -> Self {
        let mut set = Self::default();
        for range in ranges {
            set.insert(range);
        }
        set
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edit {
    pub range: FileRange,
    pub text: String,
}

/// How likely an uncertain place is to be a reference, by what speaks for it. The likeliest is first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Likelihood {
    /// A framework finds the symbol there.
    Convention,
    /// Code has the name, on a receiver that is not known.
    Receiver,
    Template,
    String,
    /// A string has the name, in a file that has nothing else to do with the symbol.
    Remote,
}

/// A place that may be a reference, or whose behaviour may change.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Uncertain {
    pub likelihood: Likelihood,
    pub range: FileRange,
    pub reason: String,
    /// What a rename would write there. `None` if no new name would settle it.
    pub replacement: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Change {
    pub edits: Vec<Edit>,
    /// From each old path to the new.
    pub moves: BTreeMap<String, String>,
    pub uncertain: Vec<Uncertain>,
    /// What it does beyond what was asked.
    pub notes: Vec<String>,
    /// The names whose meaning has been judged, so that no search of the text need doubt them.
    #[serde(skip)]
    pub settled: Vec<FileRange>,
}

impl Change {
    pub fn edit(&mut self, range: FileRange, text: &str) {
        self.edits.push(Edit { range, text: text.to_owned() });
    }

    pub fn doubt(&mut self, likelihood: Likelihood, range: FileRange, reason: &str, replacement: Option<&str>) {
        let replacement = replacement.map(str::to_owned);
        self.uncertain.push(Uncertain { likelihood, range, reason: reason.to_owned(), replacement });
    }

    /// Where both edit the same bytes, this one's edit stays.
    pub fn merge(&mut self, other: Self) {
        let edited = self.edited();
        self.edits.extend(other.edits.into_iter().filter(|edit| !edited.overlaps(&edit.range)));
        self.moves.extend(other.moves);
        self.uncertain.extend(other.uncertain);
        self.notes.extend(other.notes);
        self.settled.extend(other.settled);
    }

    pub fn edited(&self) -> RangeSet {
        self.edits.iter().map(|edit| &edit.range).collect()
    }

    /// Puts it in order, with each edit, note and uncertain place once.
    ///
    /// Several readers can doubt one name, which keeps its likeliest reason. A name that an edit covers is decided.
    pub fn normalised(mut self) -> Self {
        self.edits.sort();
        self.edits.dedup();
        self.uncertain.sort();
        self.uncertain.dedup();
        let mut covered = self.edited();
        self.uncertain.retain(|place| {
            let is_name = place.replacement.is_some();
            let is_repeat = is_name && covered.overlaps(&place.range);
            if is_name && !is_repeat {
                covered.insert(&place.range);
            }
            !is_repeat
        });
        let mut said = HashSet::new();
        self.notes.retain(|note| said.insert(note.clone()));
        self
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_range() -> impl Strategy<Value = FileRange> {
        ("[ab]", 0..40_usize, 1..8_usize).prop_map(|(file, start, length)| FileRange::new(&file, start..start + length))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_set_overlaps_what_one_of_its_ranges_does(ranges in prop::collection::vec(any_range(), 0..12), other in any_range()) {
            let expected = ranges.iter().any(|range| range.overlaps(&other));
            prop_assert_eq!(RangeSet::from_iter(&ranges).overlaps(&other), expected);
        }
    }

    fn reasons(change: Change) -> Vec<String> {
        change.normalised().uncertain.into_iter().map(|place| place.reason).collect()
    }

    #[test]
    fn a_name_comes_once_with_its_likeliest_reason_and_its_neighbour_stays() {
        let mut change = Change::default();
        change.doubt(Likelihood::String, FileRange::new("a", 5..7), "a string", Some("run"));
        change.doubt(Likelihood::Template, FileRange::new("a", 5..7), "a template", Some("run"));
        change.doubt(Likelihood::String, FileRange::new("a", 8..10), "the next string", Some("run"));
        assert_eq!(reasons(change), ["a template", "the next string"]);
    }

    #[test]
    fn an_edit_settles_a_name_and_not_a_doubt_about_the_edit() {
        let mut change = Change::default();
        change.edit(FileRange::new("a", 4..6), "run");
        change.doubt(Likelihood::Receiver, FileRange::new("a", 4..6), "unknown type", Some("run"));
        change.doubt(Likelihood::String, FileRange::new("a", 4..6), "a parent may require it", None);
        assert_eq!(reasons(change), ["a parent may require it"]);
    }
}
