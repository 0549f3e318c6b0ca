//! Requests and replies. Paths are relative to the project, and offsets count bytes.
//!
//! The plugin's `php_index.py` has the same types, and both test against one fixture.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
pub use source::FileRange;

#[derive(Debug, Deserialize)]
pub struct RelationQuestion {
    pub relation: Relation,
    /// These three are as in a [`Question`]. Without a position, `name` is a type that has no source here.
    pub position: Option<Position>,
    pub name: String,
    pub hints: Vec<Hint>,
}

/// Each goes one step. The caller asks again to go deeper.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Supertypes,
    Subtypes,
    Callers,
    Callees,
}

/// The refactorings that are no rename or deletion of one symbol.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rewrite {
    MoveNamespace {
        old: String,
        new: String,
    },
    /// `name` may begin with `function ` or `const `.
    AddImport {
        file: String,
        name: String,
        alias: Option<String>,
    },
    /// Without a name, every import that is unused.
    RemoveImport {
        file: String,
        name: Option<String>,
    },
    /// With an `interface`, the class first declares that it implements it.
    ImplementMethods {
        position: Position,
        name: String,
        interface: Option<String>,
    },
    /// The lines count from 1, and both move.
    ExtractMethod {
        file: String,
        first_line: u32,
        last_line: u32,
        name: String,
    },
}

#[derive(Debug, Clone, Deserialize)]
pub struct Question {
    pub operation: Operation,
    /// Where the symbol is declared: the first declaration of `name` that does not end before this position.
    pub position: Position,
    pub name: String,
    /// What a language server said of the [`Findings::receivers`] of an earlier reply.
    pub hints: Vec<Hint>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// Only [`Findings::symbol`].
    Declaration,
    References,
    /// As [`Findings::uses`]: the subclasses of a class, or the declarations that override a member.
    Implementations,
    Delete,
    Rename(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    pub file: String,
    pub offset: u32,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Hint {
    pub member: Position,
    /// Where that member is declared.
    pub declarations: Vec<Position>,
    /// Where each class is declared that its receiver can be.
    pub classes: Vec<Position>,
}

#[derive(Debug, Default, Serialize)]
pub struct Findings {
    pub symbol: Symbol,
    pub uses: Vec<FileRange>,
    /// The likeliest first.
    pub uncertain: Vec<Uncertain>,
    /// The uncertain places that the type of a receiver would decide.
    pub receivers: Vec<Receiver>,
    /// Why the symbol is or may be needed, though nothing names it.
    pub obstacles: Vec<String>,
    pub edits: Vec<Edit>,
    /// Where a renamed class's file goes.
    pub new_path: Option<String>,
    /// What a rename does beyond what was asked.
    pub notes: Vec<String>,
    /// The SHA-256 of the bytes that were read, for every file that is named above.
    pub digests: BTreeMap<String, String>,
}

/// The fields after the first are as in [`Findings`].
#[derive(Debug, Serialize)]
pub struct Relatives {
    pub relatives: Vec<Relative>,
    pub uncertain: Vec<Uncertain>,
    pub receivers: Vec<Receiver>,
    pub notes: Vec<String>,
    pub digests: BTreeMap<String, String>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Relative {
    /// In full, such as `App\Shop\Lamp::light`. Empty for a caller outside every function.
    pub name: String,
    /// The call, or the declaration of a type. `None` for a type that is PHP's own or is not installed.
    pub place: Option<FileRange>,
    /// Where to ask for the next step.
    pub declaration: Option<Position>,
}

#[derive(Debug, Default, Serialize)]
pub struct Located {
    /// Each as a file and a name path.
    pub declarations: Vec<(String, String)>,
    /// If the class was found and the member was not, those that it has, as `Lamp::$watts`.
    pub members: Vec<String>,
    /// Whether the class has a supertype that is not installed, and so may have more.
    pub has_missing_supertype: bool,
}

/// As in the Language Server Protocol.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentSymbol {
    pub name: String,
    pub kind: u8,
    /// Its whole declaration.
    pub range: LineRange,
    /// Its name.
    pub selection_range: LineRange,
    pub children: Vec<DocumentSymbol>,
}

#[derive(Debug, Serialize)]
pub struct LineRange {
    pub start: LinePosition,
    pub end: LinePosition,
}

/// Both count from 0, and `character` counts UTF-16 units.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct LinePosition {
    pub line: usize,
    pub character: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Faults {
    pub faults: Vec<Fault>,
    /// Missing arguments, and `new` of an abstract class. Most language servers report these themselves.
    pub call_faults: Vec<Fault>,
    /// Each use of a class that is declared nowhere, with its full name.
    pub unknown_classes: Vec<NamedClass>,
    /// Those that the files declare, for PHP to check against their supertypes.
    pub classes: Vec<NamedClass>,
    pub digests: BTreeMap<String, String>,
}

#[derive(Debug, Serialize)]
pub struct Fault {
    pub place: FileRange,
    pub message: String,
    pub is_certain: bool,
}

#[derive(Debug, Serialize)]
pub struct NamedClass {
    pub name: String,
    pub place: FileRange,
}

/// The fields that [`Findings`] has too mean the same.
#[derive(Debug, Default, Serialize)]
pub struct Rewritten {
    pub edits: Vec<Edit>,
    /// From each old path to the new.
    pub moves: BTreeMap<String, String>,
    /// The PSR-4 prefixes that must follow a namespace, since its files stay.
    pub prefixes: Vec<Prefix>,
    pub uncertain: Vec<Uncertain>,
    pub notes: Vec<String>,
    pub digests: BTreeMap<String, String>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Prefix {
    /// The path of a `composer.json`.
    pub manifest: String,
    pub old: String,
    pub new: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Symbol {
    pub kind: SymbolKind,
    /// With the namespace, unless it is a member.
    pub name: String,
    /// Its whole declaration.
    pub extent: FileRange,
    /// What takes it out of a list that it shares with others.
    pub list_item: Option<FileRange>,
    /// Whether it is a promoted parameter.
    pub is_parameter: bool,
    /// Whether its file would be empty without it.
    pub fills_file: bool,
    pub is_private: bool,
    /// For a member, the classes that have it. For a class, its supertypes that are not PHP's own.
    pub classes: Vec<String>,
    /// Each declaration that goes with it, as a file and a name path.
    pub family: Vec<(String, String)>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SymbolKind {
    #[default]
    Class,
    Function,
    Constant,
    Method,
    Property,
    ClassConstant,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Edit {
    pub place: FileRange,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Uncertain {
    pub likelihood: Likelihood,
    pub place: FileRange,
    pub reason: String,
    /// What a rename would write there, if the place spells the name.
    pub replacement: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Likelihood {
    High,
    Medium,
    Low,
}

#[derive(Debug, Serialize)]
pub struct Receiver {
    pub member: Position,
    /// The offset of the receiver, if that is a variable.
    pub variable: Option<u32>,
}
