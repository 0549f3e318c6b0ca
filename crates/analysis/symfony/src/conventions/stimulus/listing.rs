//! Stimulus controllers.

use super::controller::Controller;
use crate::app::{MemberKind, Target};
use crate::conventions::shared::{Found, Model, is_listed, uses};
use crate::query::{ControllerRow, Row};

/// `wanted` is an identifier or a file.
pub fn controllers(model: &Model<'_>, wanted: Option<&str>) -> Found {
    let mut found = Found::default();
    // An identifier can have uses and no controller.
    let mut identifiers = Vec::from_iter(wanted);
    for (identifier, controller) in &model.stimulus.controllers {
        if is_listed(wanted, identifier) || is_listed(wanted, &controller.place.file) {
            found.results.push(controller_row(identifier, controller));
            identifiers.push(identifier);
        }
    }
    let is_wanted = |identifier: &str| identifiers.contains(&identifier);
    found.uses =
        uses(model, |target| matches!(target, Target::StimulusController(identifier) if is_wanted(identifier)));
    for wanted_kind in [MemberKind::Action, MemberKind::Target, MemberKind::Value] {
        found.uses.extend(uses(model, |target| match target {
            Target::StimulusMember { kind, controller, .. } => *kind == wanted_kind && is_wanted(controller),
            _ => false,
        }));
    }
    found
}

fn controller_row(identifier: &str, controller: &Controller) -> Row {
    let (callbacks, actions) = controller.methods.keys().cloned().partition(|method| controller.is_callback(method));
    Row::Controller(ControllerRow {
        identifier: identifier.to_owned(),
        actions,
        targets: controller.targets.keys().cloned().collect(),
        values: controller.values.keys().cloned().collect(),
        callbacks,
        place: controller.place.clone(),
    })
}
