//! What a rename or a change of signature gives.

use serde::Serialize;
use source::{Change, FileRange};

use crate::symbol::Declared;

#[derive(Debug, Serialize)]
pub struct Rename {
    pub symbol: Declared,
    #[serde(flatten)]
    pub change: Change,
    #[serde(skip)]
    pub callee: Option<Callee>,
}

/// A function whose parameters change, though its name stays.
#[derive(Debug)]
pub struct Callee {
    /// The name in each of its declarations.
    pub names: Vec<FileRange>,
    pub breaks: Breaks,
}

/// What breaks if it does not change too.
#[derive(Debug)]
pub enum Breaks {
    Overrides,
    OverridesAndCalls,
    CallsThatName(String),
}
