//! The listing of components.

use std::collections::HashSet;

use serde::Serialize;
use source::FileRange;

use super::{COMPONENT, Component};
use crate::conventions::shared::{Found, Model, is_listed};

#[derive(Serialize)]
struct ComponentRow {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    class: Option<String>,
    template: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    template_file: Option<String>,
    #[serde(flatten)]
    place: FileRange,
}

/// `wanted` is a component's name, template or class.
pub fn components(model: &Model<'_>, wanted: Option<&str>) -> Found {
    let is_wanted = |component: &&Component| {
        is_listed(wanted, &component.name)
            || is_listed(wanted, &component.template)
            || component.class.as_deref() == wanted
    };
    let listed: Vec<_> = model.components.iter().filter(is_wanted).collect();
    let names: HashSet<&str> = listed.iter().map(|component| component.name.as_str()).chain(wanted).collect();
    Found::new(
        listed.iter().map(|component| component_row(model, component)),
        model.uses(COMPONENT, |name| names.contains(name)),
    )
}

fn component_row(model: &Model<'_>, component: &Component) -> ComponentRow {
    ComponentRow {
        name: component.name.to_string(),
        class: component.class.clone(),
        template: component.template.clone(),
        template_file: model.templates.file_of(&model.app, &component.template),
        place: component.place.clone(),
    }
}
