//! What the queries share.

use super::model::Model;
use crate::app::{Place, Target};
use crate::query::{LinkRow, Row};

/// What a query found in one application.
#[derive(Default)]
pub struct Found {
    pub results: Vec<Row>,
    pub uses: Vec<LinkRow>,
    /// Beside those that the model has noted, each with its reason.
    pub unresolved: Vec<(Place, String)>,
}

impl Found {
    pub fn without_uses(results: impl IntoIterator<Item = Row>) -> Self {
        Self { results: results.into_iter().collect(), ..Self::default() }
    }
}

/// The links whose target is wanted.
pub fn uses(model: &Model<'_>, is_wanted: impl Fn(&Target) -> bool) -> Vec<LinkRow> {
    model.links.iter().filter(|link| is_wanted(&link.target)).map(LinkRow::from).collect()
}

pub fn uses_of(model: &Model<'_>, wanted: &Target) -> Vec<LinkRow> {
    uses(model, |target| target == wanted)
}

/// With no name, a listing has everything.
pub fn is_listed(wanted: Option<&str>, name: &str) -> bool {
    wanted.is_none_or(|wanted| wanted == name)
}
