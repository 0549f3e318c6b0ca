//! The shape of every answer. Fields are written in the order that they have here.

use std::hash::Hash;

use serde::Serialize;
use serde_json::Value as Json;
use syntax::Fault;

use crate::app::{CallableKind, Link, Place, Strength};
use crate::conventions::shared::rename::Plan;

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Answer {
    Report(Report),
    Plan(Plan),
    Refusal { refusal: String },
    Syntax { fault: Option<Fault> },
}

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub results: Vec<Row>,
    /// Only for a listing with a name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uses: Option<Vec<LinkRow>>,
    pub unresolved: Vec<ReasonRow>,
    pub unparsable: Vec<ReasonRow>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Row {
    Route(RouteRow),
    Match(MatchRow),
    Service(ServiceRow),
    Parameter(ParameterRow),
    EnvVar(EnvVarRow),
    Template(TemplateRow),
    Callable(CallableRow),
    Component(ComponentRow),
    Controller(ControllerRow),
    Translation(TranslationRow),
    EntryPoint(EntryPointRow),
    Link(LinkRow),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct RouteRow {
    pub name: String,
    pub path: String,
    pub methods: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub controller: Option<String>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct MatchRow {
    #[serde(flatten)]
    pub route: RouteRow,
    /// A default can have any shape.
    pub parameters: serde_json::Map<String, Json>,
    /// Only a final slash differs.
    #[serde(skip_serializing_if = "is_false")]
    pub redirects: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub possible: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ServiceRow {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias_of: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decorated_by: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inner_class: Option<String>,
    #[serde(skip_serializing_if = "is_false")]
    pub r#abstract: bool,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ParameterRow {
    pub name: String,
    /// Of whatever shape the configuration gives it.
    #[serde(skip_serializing_if = "Json::is_null")]
    pub value: Json,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct EnvVarRow {
    pub name: String,
    pub declared: bool,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct TemplateRow {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overrides: Option<String>,
    pub loads: Vec<LoadRow>,
    #[serde(flatten)]
    pub place: Place,
    /// Only for a template that was asked for by name, like `macros`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocks: Option<Vec<BlockRow>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub macros: Option<Vec<MacroRow>>,
}

/// A template that another one loads.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct LoadRow {
    pub kind: &'static str,
    pub name: String,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct BlockRow {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overrides: Option<Place>,
    pub overridden_by: Vec<Place>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct MacroRow {
    pub name: String,
    pub uses: Vec<LinkRow>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct CallableRow {
    pub name: String,
    pub kind: CallableKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ComponentRow {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    pub template: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template_file: Option<String>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ControllerRow {
    pub identifier: String,
    pub actions: Vec<String>,
    pub targets: Vec<String>,
    pub values: Vec<String>,
    pub callbacks: Vec<String>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct TranslationRow {
    pub key: String,
    pub domain: String,
    pub locales: Vec<String>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct EntryPointRow {
    pub kind: &'static str,
    pub name: String,
    pub method: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<i64>,
    #[serde(flatten)]
    pub place: Place,
}

/// A use, or a broken link.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct LinkRow {
    pub kind: &'static str,
    pub name: String,
    #[serde(skip_serializing_if = "is_false")]
    pub possible: bool,
    #[serde(flatten)]
    pub place: Place,
}

/// A place that is unresolved or does not parse.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ReasonRow {
    pub reason: String,
    #[serde(flatten)]
    pub place: Place,
}

impl LinkRow {
    pub fn certain(kind: &'static str, name: &str, place: &Place) -> Self {
        Self { kind, name: name.to_owned(), possible: false, place: place.clone() }
    }
}

impl From<&Link> for LinkRow {
    fn from(link: &Link) -> Self {
        let possible = link.strength == Strength::Possible;
        Self { kind: link.label, name: link.target.to_string(), possible, place: link.place.clone() }
    }
}

fn is_false(value: &bool) -> bool {
    !value
}
