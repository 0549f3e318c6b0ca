//! What can be asked. docs/using/symfony.md is the reference.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::usages::Declared;
use crate::conventions::shared::{DEFAULT_ENV, Listing};

const DEFAULT_METHOD: &str = "GET";

#[derive(Debug, Deserialize)]
#[serde(try_from = "Fields")]
pub enum Request {
    /// Whether `text` would parse as the file `path`. The project is not looked at.
    Syntax {
        path: String,
        text: String,
    },
    Project(Query),
    /// `check`, as if these files still had these texts.
    CheckEarlier {
        texts: BTreeMap<String, String>,
    },
}

#[derive(Debug)]
pub enum Query {
    /// Everything of one sort, or what has this name together with its uses.
    List {
        listing: Listing,
        name: Option<String>,
        env: String,
    },
    MatchRoute {
        url: String,
        method: String,
        env: String,
    },
    Usages(Declared),
    Check,
}

/// A request as it is written. People see what is wrong with it, and serde's own errors would not name the field.
#[derive(Deserialize)]
#[serde(expecting = "an object with a `query`")]
struct Fields {
    query: Option<Field>,
    name: Option<Field>,
    path: Option<Field>,
    text: Option<Field>,
    method: Option<Field>,
    env: Option<Field>,
    #[serde(default)]
    texts: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Field {
    Text(String),
    Invalid(serde_json::Value),
}

fn text_of(key: &str, field: Option<Field>) -> Result<Option<String>, String> {
    match field {
        None => Ok(None),
        Some(Field::Text(text)) => Ok(Some(text)),
        Some(Field::Invalid(value)) => Err(format!("`{key}` must be a text, and is `{value}`")),
    }
}

impl TryFrom<Fields> for Request {
    type Error = String;

    fn try_from(fields: Fields) -> Result<Self, String> {
        let query = text_of("query", fields.query)?.ok_or("a request needs a `query`")?;
        let name = text_of("name", fields.name)?;
        let path = text_of("path", fields.path)?;
        let text = text_of("text", fields.text)?;
        let method = text_of("method", fields.method)?.unwrap_or_else(|| DEFAULT_METHOD.to_owned());
        let env = text_of("env", fields.env)?.unwrap_or_else(|| DEFAULT_ENV.to_owned());

        let required = |key: &str, value: Option<String>| value.ok_or_else(|| format!("`{query}` needs a `{key}`"));
        Ok(Self::Project(match query.as_str() {
            "syntax" => return Ok(Self::Syntax { path: required("path", path)?, text: required("text", text)? }),
            "check_earlier" => return Ok(Self::CheckEarlier { texts: fields.texts }),
            "match_route" => Query::MatchRoute { url: required("name", name)?, method, env },
            "usages" => Query::Usages(Declared { name_path: required("name", name)?, file: required("path", path)? }),
            "check" => Query::Check,
            _ => Query::List { listing: Listing::named(&query).ok_or_else(|| unknown_query(&query))?, name, env },
        }))
    }
}

/// `syntax` and `check_earlier` are for the plugin alone, and are not offered.
fn unknown_query(query: &str) -> String {
    let offered: Vec<&str> =
        Listing::all().map(|listing| listing.query).chain(["match_route", "usages", "check"]).collect();
    format!("there is no query `{query}`; choose from {}", offered.join(", "))
}
