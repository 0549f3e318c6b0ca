//! Whether one link leads somewhere, in one environment.

use std::collections::HashSet;

use serde::Serialize;
use source::FileRange;

use super::model::Model;
use crate::app::{Link, NameKind, Target};

/// From the mildest, since the mildest of all environments counts: `dev` alone has the profiler's routes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Sound,
    /// It can only be a dependency's, and that is not installed or defines it as it runs.
    Unknown,
    /// Something unresolved could define it.
    Doubtful,
    Broken,
}

/// Each kind of name that unresolved places may define, with what those names have in them.
struct OpenFamilies(HashSet<(NameKind, String)>);

impl Verdict {
    /// The verdict on a name that the application should define, and does not as far as can be seen.
    pub fn of_undefined(model: &Model<'_>, kind: NameKind, name: &str) -> Self {
        let OpenFamilies(families) = model.part(|| {
            let unresolved = model.app.unresolved();
            OpenFamilies(
                unresolved
                    .iter()
                    .filter(|entry| entry.defines)
                    .map(|entry| (entry.kind, entry.known_part.clone()))
                    .collect(),
            )
        });
        let may_be_defined = families.iter().any(|(open, known_part)| *open == kind && name.contains(known_part));
        Self::Broken.doubtful_if(may_be_defined)
    }

    /// A link is not certainly broken where there is a doubt.
    pub fn doubtful_if(self, has_doubt: bool) -> Self {
        if has_doubt { self.min(Self::Doubtful) } else { self }
    }
}

/// Whether a name that leads nowhere is so like a known one that it was most likely meant to be that.
pub fn is_misspelling(written: &str, known: &str) -> bool {
    let allowed = match written.len().min(known.len()) {
        0..4 => 0,
        4..10 => 1,
        _ => 2,
    };
    written.len().abs_diff(known.len()) <= allowed && strsim::osa_distance(written, known) <= allowed
}

/// How `check` judges the required links to one kind of name.
pub struct Rule {
    pub kind: NameKind,
    /// What `check` calls a link that leads nowhere.
    pub fault: &'static str,
    pub judge: fn(&Model<'_>, &Link) -> Verdict,
    /// It says why a verdict is [`Verdict::Unknown`].
    pub unknown_reason: fn(&Target) -> String,
    /// Outside every application, only the links that this accepts are judged.
    pub holds_outside: fn(&Model<'_>, &Link) -> bool,
}

impl Rule {
    pub fn new(kind: NameKind, fault: &'static str, judge: fn(&Model<'_>, &Link) -> Verdict) -> Self {
        let unknown_reason =
            |name: &Target| format!("`{name}` is not the application's, and no installed source declares it");
        Self { kind, fault, judge, unknown_reason, holds_outside: |_, _| false }
    }
}

/// One finding of `check`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Mistake {
    pub kind: &'static str,
    pub name: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub possible: bool,
    #[serde(flatten)]
    pub place: FileRange,
}
