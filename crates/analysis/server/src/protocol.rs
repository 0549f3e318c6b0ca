//! Requests and replies. Paths are relative to the project, and offsets count bytes.
//!
//! The plugin's `analyser.py` has the same types, and both test against one fixture.

use std::collections::{BTreeMap, BTreeSet};

pub use refactor::outline::{DocumentSymbol, LinePosition};
pub use refactor::references::{Deletion, References, Usages};
pub use refactor::relations::{Relation, Relatives};
pub use refactor::rename::Rename;
pub use refactor::scripts::{Provisional, ScriptDeletion, ScriptRename, ScriptSymbol};
pub use refactor::unused::Unused;
pub use refactor::{Extent, Faults, Impact, Located, Position, Rewrite, Selector};
use serde::{Deserialize, Serialize};
pub use source::{Change, FileRange};

pub use crate::digests::Digested;
pub use crate::listing::Listing;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// The analyser looks at the disk again, and at no other time. The reply has what differs from the last such reply.
    Refresh,
    /// Until the next such request or refresh, these files have these texts, whatever is on the disk.
    StandIn(BTreeMap<String, String>),
    /// Which of the project's files have one of these texts, in any letter case.
    Containing(Vec<String>),

    Rename {
        symbol: Selector,
        new_name: String,
    },
    /// `old` is a property with its accessors, as in `Post::title`.
    RenameField {
        old: String,
        new: String,
    },
    RenameName {
        kind: String,
        old: String,
        new: String,
        /// It tells which of several is meant: a translation's domain, or a template that has the block.
        within: Option<String>,
    },
    MoveNamespace {
        old: String,
        new: String,
    },
    ChangeSignature {
        symbol: Selector,
        /// The new list, as PHP writes it.
        parameters: String,
        /// By a new parameter's name, the code that each call passes.
        values: BTreeMap<String, String>,
    },
    Rewrite(Rewrite),
    /// What stands against deleting it.
    Deletion(Selector),
    /// What could be deleted in this file or folder.
    Unused(String),

    Extent(Selector),
    References(Selector),
    /// The references, with every use by convention.
    Usages(Selector),
    Implementations(Selector),
    Relate {
        symbol: Selector,
        relation: Relation,
    },
    SubtypesByName(String),
    /// By a name as PHP writes it, such as `App\Shop\Lamp::light`. Dependencies and inherited members count.
    Locate(String),
    /// The declarations in this text, for a backend whose own list is incomplete.
    Outline(String),
    /// Whether `text` would parse as the file `path`. The project is not looked at.
    Syntax {
        path: String,
        text: String,
    },
    Symfony(symfony::Query),

    ScriptRename(ScriptRename),
    ScriptDeletion(ScriptDeletion),
    ScriptOccurrences(ScriptSymbol),
    ScriptExtent(ScriptSymbol),
    ScriptReplacement {
        symbol: ScriptSymbol,
        body: String,
    },

    /// What has broken or can have, given the earlier text of each that has changed.
    Impact(BTreeMap<String, String>),
    Faults(Vec<String>),
    /// Which of these members, such as `Lib\User::getName`, a package's type lacks and one of its subtypes has.
    InSubtypes(Vec<String>),
    /// The code that declares the class which the file `from` means by this full name.
    Standalone {
        name: String,
        from: String,
    },
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Refreshed(Listing),
    Done,
    Rename(Digested<Rename>),
    Change(Digested<Change>),
    Deletion(Digested<Deletion>),
    Unused(Vec<Unused>),
    Extent(Digested<Extent>),
    References(Digested<References>),
    Usages(Digested<Usages>),
    Related(Digested<Relatives>),
    Located(Located),
    Outline(Vec<DocumentSymbol>),
    ScriptRename(Digested<Provisional<Change>>),
    ScriptDeletion(Digested<Provisional<Deletion>>),
    Syntax(Option<syntax::Fault>),
    Symfony(symfony::Report),
    Paths(BTreeSet<String>),
    Impact(Impact),
    Faults(Faults),
    InSubtypes(BTreeSet<String>),
    Standalone(Option<String>),
    /// The selector finds no class, member, function or constant.
    Undeclared,
    Refused(String),
    /// The request is malformed, or the analyser has failed on it.
    Failed(String),
}
