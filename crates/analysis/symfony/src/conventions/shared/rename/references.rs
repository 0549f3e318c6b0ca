//! From the references to a name to the edits of their bytes.

use std::collections::{BTreeSet, HashSet};

use source::{Change, Edit, FileRange, Files, RangeSet, Uncertain};
use syntax::value::{Piece, Text};

use super::caution;
use super::text::Texts;
use crate::app::{Link, Strength};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReferenceRole {
    Definition,
    Certain,
    Uncertain,
}

/// The name need not be written at the place. It can come from a constant, or have a prefix from an import.
#[derive(Debug, Clone)]
pub struct Reference {
    pub name: Text,
    pub role: ReferenceRole,
    pub place: FileRange,
}

pub struct Respelled<'r> {
    pub change: Change,
    /// These are not uncertain, and yet no edit gives them the new name.
    pub left: Vec<&'r Reference>,
}

impl Reference {
    pub fn new(name: &Text, role: ReferenceRole, place: &FileRange) -> Self {
        Self { name: name.clone(), role, place: place.clone() }
    }

    /// `name` is the part of the link's target that matters.
    pub fn of_link(link: &Link, name: &Text) -> Self {
        let role = if link.strength == Strength::Possible { ReferenceRole::Uncertain } else { ReferenceRole::Certain };
        Self::new(name, role, &link.place)
    }

    /// Only the end of a name is rewritten, since what is put in front of it is a prefix that others may get too.
    fn edit(&self, files: &Files, new: &str) -> Option<Edit> {
        let run = self.name.last_run().filter(|run| is_editable(files, run))?;
        let text = new.strip_prefix(&self.name[..run.part.start]).filter(|rest| !rest.is_empty())?;
        Some(Edit { range: range_of(&run), text: text.to_owned() })
    }
}

fn range_of(piece: &Piece) -> FileRange {
    FileRange::at(&piece.file, piece.span)
}

/// In a file that is not UTF-8, the text is the file's own only where that is ASCII.
fn is_editable(files: &Files, piece: &Piece) -> bool {
    let Some(file) = files.listed(&piece.file) else { return false };
    let is_ascii = |bytes: Vec<u8>| bytes.get(range_of(piece).bytes()).is_some_and(<[u8]>::is_ascii);
    file.exact_text().is_some() || file.bytes().is_ok_and(is_ascii)
}

fn certain(references: &[Reference]) -> impl Iterator<Item = &Reference> {
    references.iter().filter(|reference| reference.role != ReferenceRole::Uncertain)
}

/// Gives each certain reference of `own` the new name, unless its bytes are also a part of one of `others`.
pub fn respell<'r>(files: &Files, own: &'r [Reference], others: &[Reference], new: &str) -> Respelled<'r> {
    let candidates: Vec<_> = certain(own).map(|reference| (reference, reference.edit(files, new))).collect();
    let edited_files: HashSet<&str> =
        candidates.iter().filter_map(|(_, edit)| Some(edit.as_ref()?.range.file.as_str())).collect();
    let mut shared = RangeSet::default();
    for piece in certain(others).flat_map(|other| other.name.pieces()) {
        if edited_files.contains(&*piece.file) {
            shared.insert(&range_of(piece));
        }
    }
    let mut respelled = Respelled { change: Change::default(), left: Vec::new() };
    let mut holders = Vec::new();
    for (reference, edit) in candidates {
        match edit.filter(|edit| !shared.overlaps(&edit.range)) {
            Some(edit) => {
                respelled.change.edits.push(edit);
                holders.extend(reference.name.pieces().last().into_iter().flat_map(|piece| &piece.holders));
            }
            None => respelled.left.push(reference),
        }
    }
    respelled.change.uncertain = other_uses(files, &holders);
    respelled
}

/// An edit changes the value of each constant in `holders`. Those are the uses that should follow, and these the rest.
fn other_uses(files: &Files, holders: &[&Text]) -> Vec<Uncertain> {
    let followed: Vec<FileRange> = holders.iter().filter_map(|holder| FileRange::of_text(holder)).collect();
    let followed = RangeSet::from_iter(&followed);
    let mut uncertain = Vec::new();
    for name in BTreeSet::from_iter(holders) {
        let reason = format!("the value of `{name}` changes here too");
        for found in Texts::holding(files, name).occurrences(name) {
            if found.follows_class() && !followed.overlaps(&found.range()) {
                uncertain.push(caution(&found.range(), &reason));
            }
        }
    }
    uncertain
}
