//! Which occurrences of a word are the name, and which only look like it.
//!
//! Each candidate gets a mark of its own, and the project is read again. The marks that turn up in the name's sightings
//! are its bytes. So the readers that make the links also decide what a rename writes, through constants and prefixes too.

use std::collections::{BTreeMap, BTreeSet};

use source::Files;

use super::sightings::{self, Role, Sighting};
use super::text::Texts;
use super::{Edit, Kind};

/// Letters alone, so that a marked name is still a name in every language.
const MARK_START: &str = "zqmark";
const MARK_END: char = 'z';

/// The candidates that make a wanted sighting and no other.
pub fn confirmed(
    files: &Files,
    texts: &Texts,
    kind: Kind,
    candidates: Vec<Edit>,
    is_wanted: impl Fn(&Sighting) -> bool,
) -> Vec<Edit> {
    if candidates.is_empty() {
        return candidates;
    }
    let marked: Vec<Edit> = candidates.iter().enumerate().map(|(number, candidate)| mark(candidate, number)).collect();
    let mut verdicts: BTreeMap<usize, bool> = BTreeMap::new();
    for sighting in sightings::after(files, &texts.edited(&marked), kind) {
        let (name, numbers) = unmarked(&sighting.name);
        let sighting = Sighting { name, ..sighting };
        if sighting.role != Role::PossibleUse {
            for number in numbers {
                *verdicts.entry(number).or_insert(true) &= is_wanted(&sighting);
            }
        }
    }
    let is_confirmed = |(number, _): &(usize, Edit)| verdicts.get(number) == Some(&true);
    candidates.into_iter().enumerate().filter(is_confirmed).map(|(_, edit)| edit).collect()
}

/// After the first letter, since a name's start and its ending can decide how it is read.
fn mark(candidate: &Edit, number: usize) -> Edit {
    let (first, rest) = candidate.old.split_at(candidate.old.chars().next().map_or(0, char::len_utf8));
    Edit { new: format!("{first}{MARK_START}{number}{MARK_END}{rest}"), ..candidate.clone() }
}

fn unmarked(marked: &str) -> (String, BTreeSet<usize>) {
    let mut parts = marked.split(MARK_START);
    let mut name = parts.next().unwrap_or_default().to_owned();
    let mut numbers = BTreeSet::new();
    for part in parts {
        let (number, rest) = part.split_once(MARK_END).unwrap_or(("", part));
        numbers.extend(number.parse::<usize>());
        name += rest;
    }
    (name, numbers)
}
