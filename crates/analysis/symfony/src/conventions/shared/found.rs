//! What a query finds, and how a convention offers a listing.

use std::fmt;
use std::hash::Hash;

use serde::{Deserialize, Deserializer, Serialize, de};
use source::FileRange;
use syntax::value::Text;

use super::model::Model;
use crate::app::{Link, LinkKind, NameKind, Strength};
use crate::conventions;

/// Each listing has rows of its own shape. Their fields are written in the order of their declaration.
pub type Row = serde_json::Value;

/// What a query found in one application.
#[derive(Default)]
pub struct Found {
    pub results: Vec<Row>,
    pub uses: Vec<LinkRow>,
    /// These are the bytes that define the name which was asked for.
    pub definitions: Vec<FileRange>,
    /// These come beside those that the model has noted, each with its reason.
    pub unresolved: Vec<(FileRange, String)>,
}

impl Found {
    pub fn new(results: impl IntoIterator<Item = impl Serialize>, uses: Vec<LinkRow>) -> Self {
        let results = results.into_iter().map(|row| serde_json::json!(row)).collect();
        Self { results, uses, ..Self::default() }
    }

    pub fn defined_by<'t>(self, names: impl IntoIterator<Item = &'t Text>) -> Self {
        let pieces = names.into_iter().flat_map(Text::pieces);
        Self { definitions: pieces.map(|piece| FileRange::at(&piece.file, piece.span)).collect(), ..self }
    }

    pub fn without_uses(results: impl IntoIterator<Item = impl Serialize>) -> Self {
        Self::new(results, Vec::new())
    }
}

/// A query that lists everything of one sort, or what has one name together with its uses.
#[derive(Clone, Copy)]
pub struct Listing {
    pub query: &'static str,
    pub list: fn(&Model<'_>, Option<&str>) -> Found,
    /// An unresolved place could change the answer if it is about one of these.
    pub kinds: &'static [NameKind],
    /// The rows show uses even where no name is asked for, so that a computed use matters.
    pub has_uses_in_rows: bool,
    /// A string that equals one of its names is a likely use, which the application's own helper passes on to Symfony.
    pub has_distinctive_names: bool,
}

impl Listing {
    pub fn new(query: &'static str, kinds: &'static [NameKind], list: fn(&Model<'_>, Option<&str>) -> Found) -> Self {
        Self { query, list, kinds, has_uses_in_rows: false, has_distinctive_names: false }
    }

    pub fn with_distinctive_names(self) -> Self {
        Self { has_distinctive_names: true, ..self }
    }
}

impl<'de> Deserialize<'de> for Listing {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let query = String::deserialize(deserializer)?;
        let all: Vec<Self> = conventions::all().flat_map(|convention| convention.listings()).collect();
        all.iter().copied().find(|listing| listing.query == query).ok_or_else(|| {
            let offered: Vec<&str> = all.iter().map(|listing| listing.query).collect();
            de::Error::custom(format!("there is no listing `{query}`; choose from {}", offered.join(", ")))
        })
    }
}

impl fmt::Debug for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.query)
    }
}

/// With no name, a listing has everything.
pub fn is_listed(wanted: Option<&str>, name: &str) -> bool {
    wanted.is_none_or(|wanted| wanted == name)
}

/// A place that uses something.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct LinkRow {
    pub kind: LinkKind,
    pub name: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub possible: bool,
    #[serde(flatten)]
    pub place: FileRange,
}

impl LinkRow {
    pub fn certain(kind: LinkKind, name: &str, place: &FileRange) -> Self {
        Self { kind, name: name.to_owned(), possible: false, place: place.clone() }
    }
}

impl From<&Link> for LinkRow {
    fn from(link: &Link) -> Self {
        let possible = link.strength == Strength::Possible;
        Self { kind: link.kind, name: link.target.to_string(), possible, place: link.place.clone() }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub results: Vec<Row>,
    /// Only a listing with a name has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uses: Option<Vec<Row>>,
    /// These equal the name that was asked for, and are no link.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub strings: Vec<Row>,
    pub unresolved: Vec<Row>,
    pub unparsable: Vec<Row>,
}
