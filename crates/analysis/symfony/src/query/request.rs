//! What can be asked. docs/using/symfony.md is the reference.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::usages::Declared;
use crate::conventions::shared::{DEFAULT_ENV, Listing};

#[derive(Debug, Deserialize)]
#[serde(tag = "query", rename_all = "snake_case")]
pub enum Query {
    /// Everything of one sort, or what has this name together with its uses.
    List {
        listing: Listing,
        name: Option<String>,
        #[serde(default = "default_env")]
        env: String,
    },
    MatchRoute {
        url: String,
        method: String,
        #[serde(default = "default_env")]
        env: String,
    },
    Usages(Declared),
    Check,
    /// `check`, as if these files still had these texts.
    CheckEarlier {
        texts: BTreeMap<String, String>,
    },
}

fn default_env() -> String {
    DEFAULT_ENV.to_owned()
}
