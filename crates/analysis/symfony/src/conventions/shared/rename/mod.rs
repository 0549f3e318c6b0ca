//! Plans the rename of something that an application names by convention. It writes no file.
//!
//! [`sightings`] lists where the models see each name, and [`tracing`] finds the bytes that a sighting comes from. A
//! plan is then tried on the models before it is given.

mod names;
pub mod side_effects;
pub mod sightings;
mod symbols;
mod text;
pub mod tracing;
mod validity;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sightings::with_default_models;
pub use sightings::{Role, Sighting, with_models};
use source::{FileRange, Files};
pub use symbols::RenamedSymbol;
pub use text::{Occurrence, Texts, line_start};

use crate::conventions::blocks::rename_block;
use crate::conventions::fields::{FieldMember, RenamedMember, follow_members, members_of};
use crate::conventions::stimulus::rename_controller;
use crate::conventions::translations::rename_translation;

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Renaming {
    Name {
        kind: Kind,
        old: String,
        new: String,
        /// Which of several is meant: a translation's domain, or a template that has the block.
        within: Option<String>,
    },
    Symbol(symbols::RenamedSymbol),
    /// Gives the field's members alone. Their renames in PHP come back as `Members`.
    Field {
        old: String,
        new: String,
    },
    Members(Vec<RenamedMember>),
}

pub fn plan(files: &Files, renaming: &Renaming) -> Refusable<Plan> {
    let mut plan = match renaming {
        Renaming::Name { kind, old, new, within } => {
            validity::refuse_invalid(*kind, old, new)?;
            match kind {
                Kind::Translation => rename_translation(files, old, new, within.as_deref())?,
                Kind::Block => rename_block(files, old, new, within.as_deref())?,
                Kind::StimulusController => rename_controller(files, old, new)?,
                _ => names::rename_name(files, *kind, old, new)?,
            }
        }
        Renaming::Symbol(symbol) => symbols::follow_symbol(files, symbol)?,
        Renaming::Field { old, new } => with_default_models(files, |models| members_of(models, old, new))?,
        Renaming::Members(renamed) => with_default_models(files, |models| follow_members(models, renamed))?,
    };
    // Each environment has given its own.
    plan.cautions.sort();
    plan.cautions.dedup();
    plan.edits.sort();
    plan.edits.dedup();
    plan.uncertain.sort();
    plan.uncertain.dedup();
    plan.notes.sort();
    plan.notes.dedup();
    Ok(plan)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Route,
    Template,
    Service,
    Parameter,
    Component,
    TwigFunction,
    TwigFilter,
    TwigTest,
    Translation,
    Block,
    StimulusController,
    /// A PHP method or a Stimulus action, where a convention spells it.
    #[serde(skip)]
    Member,
}

/// A refusal is one sentence.
pub type Refusable<T> = Result<T, String>;

#[derive(Debug, Default, Serialize)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// Each file's old and new path.
    pub moves: Vec<(String, String)>,
    /// Places that spell the name, and may mean it.
    pub uncertain: Vec<Edit>,
    /// Places that mean it, and cannot be rewritten.
    pub left: Vec<FileRange>,
    pub cautions: Vec<Caution>,
    /// Files that spell the name and do not parse.
    pub unparsable: Vec<String>,
    /// Routes whose names followed from a renamed symbol, and which their attributes now name.
    pub kept_routes: Vec<String>,
    pub notes: Vec<String>,
    /// The file and offset of each name whose meaning the plan has judged, so that no text search need doubt it.
    pub settled: BTreeSet<(String, usize)>,
    pub members: Vec<FieldMember>,
}

/// A place whose behaviour can change although every link is mended.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Caution {
    #[serde(flatten)]
    pub place: FileRange,
    pub reason: String,
}

impl Caution {
    pub fn at(place: &FileRange, reason: &str) -> Self {
        Self { place: place.clone(), reason: reason.to_owned() }
    }
}

/// Offsets count bytes. With `old`, the caller can tell that the file is still the one that was read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Edit {
    pub file: String,
    pub start: usize,
    pub old: String,
    pub new: String,
}
