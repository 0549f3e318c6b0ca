//! Stimulus controllers.

use std::collections::BTreeSet;

use serde::Serialize;
use source::FileRange;

use super::controller::Controller;
use super::{CONTROLLER, MemberKind};
use crate::conventions::shared::{Found, Model, is_listed};

#[derive(Serialize)]
struct ControllerRow {
    identifier: String,
    actions: Vec<String>,
    targets: Vec<String>,
    values: Vec<String>,
    callbacks: Vec<String>,
    #[serde(flatten)]
    place: FileRange,
}

/// `wanted` is an identifier or a file.
pub fn controllers(model: &Model<'_>, wanted: Option<&str>) -> Found {
    let mut rows = Vec::new();
    // An identifier can have uses and no controller.
    let mut identifiers = BTreeSet::from_iter(wanted);
    for (identifier, controller) in &model.stimulus().controllers {
        if is_listed(wanted, identifier) || is_listed(wanted, &controller.place.file) {
            rows.push(controller_row(identifier, controller));
            identifiers.insert(identifier);
        }
    }
    let mut uses = model.uses(CONTROLLER, |identifier| identifiers.contains(identifier));
    for kind in MemberKind::ALL {
        uses.extend(model.uses_where(kind.names(), |target| identifiers.contains(target.owner())));
    }
    Found::new(rows, uses)
}

fn controller_row(identifier: &str, controller: &Controller) -> ControllerRow {
    let (callbacks, actions) = controller.methods.keys().cloned().partition(|method| controller.is_callback(method));
    ControllerRow {
        identifier: identifier.to_owned(),
        actions,
        targets: controller.targets.keys().cloned().collect(),
        values: controller.values.keys().cloned().collect(),
        callbacks,
        place: controller.place.clone(),
    }
}
