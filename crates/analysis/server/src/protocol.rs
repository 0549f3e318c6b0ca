//! Requests and replies. Paths are relative to the project, and offsets count bytes.
//!
//! The plugin has the same types, and both test against one fixture.

use std::collections::{BTreeMap, BTreeSet};

pub use refactor::protocol::*;
use serde::{Deserialize, Serialize};

pub use crate::listing::Listing;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// The analyser looks at the disk again, and at no other time. The reply has what differs from the last such reply.
    Refresh,
    Symfony(symfony::Request),
    Ask(Question),
    Relate(RelationQuestion),
    /// By a name as PHP writes it, such as `App\Shop\Lamp::light`. Dependencies and inherited members count.
    Locate(String),
    Rewrite(Rewrite),
    /// The declarations in this text, for a backend whose own list is incomplete.
    Outline(String),
    /// Which files can have broken, given the earlier text of each that has changed.
    Impact(BTreeMap<String, String>),
    Faults(Vec<String>),
    /// The code that declares the class which the file `from` means by this full name.
    Standalone {
        name: String,
        from: String,
    },
    /// Until the next such request or refresh, these files have these texts, whatever is on the disk.
    StandIn(BTreeMap<String, String>),
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Refreshed(Listing),
    Symfony(symfony::Answer),
    Found(Box<Findings>),
    Related(Relatives),
    Located(Located),
    Rewritten(Rewritten),
    Outline(Vec<DocumentSymbol>),
    Affected(BTreeSet<String>),
    Faults(Faults),
    Standalone(Option<String>),
    Done,
    /// No class, member, function or constant is declared there.
    Undeclared,
    Refused(String),
    /// The request is malformed, or the analyser has failed on it.
    Failed(String),
}
