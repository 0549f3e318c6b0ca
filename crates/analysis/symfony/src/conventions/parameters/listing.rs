//! The listings of parameters and of the variables of the environment.

use std::collections::HashSet;

use serde::Serialize;
use source::FileRange;
use syntax::Language;

use super::ENV_VAR;
use crate::app::{Link, PARAMETER, env_expression};
use crate::conventions::shared::{Found, Model, is_listed};

#[derive(Serialize)]
struct ParameterRow {
    name: String,
    /// Of whatever shape the configuration gives it.
    #[serde(skip_serializing_if = "serde_json::Value::is_null")]
    value: serde_json::Value,
    #[serde(flatten)]
    place: FileRange,
}

#[derive(Serialize)]
pub struct EnvVarRow {
    pub name: String,
    declared: bool,
    #[serde(flatten)]
    place: FileRange,
}

pub fn parameters(model: &Model<'_>, wanted: Option<&str>) -> Found {
    // `env(NAME)` is a variable's default.
    let listed = model.app.parameters.iter().filter(|(name, _)| is_listed(wanted, name) && !name.starts_with("env("));
    let definitions = listed.clone().map(|(_, parameter)| parameter.place.clone()).collect();
    let rows = listed.map(|(name, parameter)| ParameterRow {
        name: name.clone(),
        value: parameter.value.json(),
        place: parameter.place.clone(),
    });
    Found { definitions, ..Found::new(rows, model.uses(PARAMETER, |name| wanted == Some(name))) }
}

/// One row for each declaration, and for a variable that has none, one for its first use.
pub fn env_vars(model: &Model<'_>, wanted: Option<&str>) -> Found {
    let mut rows = declared_env_vars(model);
    let mut listed: HashSet<String> = rows.iter().map(|row| row.name.clone()).collect();
    for Link { target, place, .. } in
        model.links_to(ENV_VAR).filter(|link| listed.insert(link.target.name().to_owned()))
    {
        rows.push(EnvVarRow { name: target.name().to_owned(), declared: false, place: place.clone() });
    }
    rows.retain(|row| is_listed(wanted, &row.name));
    rows.sort_by_key(|row| (row.name.clone(), row.place.clone()));
    Found::new(rows, model.uses(ENV_VAR, |name| wanted == Some(name)))
}

pub fn declared_env_vars(model: &Model<'_>) -> Vec<EnvVarRow> {
    let mut rows = Vec::new();
    let mut declare = |name: &str, place| rows.push(EnvVarRow { name: name.to_owned(), declared: true, place });
    for file in model.app.files_in(Language::Dotenv) {
        for node in file.facts().document.list() {
            if let Some(name) = node.text() {
                declare(name, FileRange::at(&file.path, node.span));
            }
        }
    }
    for (name, parameter) in &model.app.parameters {
        if let Some(variable) = env_expression(name) {
            declare(variable, parameter.place.clone());
        }
    }
    rows
}
