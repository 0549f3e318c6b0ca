//! The places that reach a script's class or member through a controller.

use source::FileRange;

use super::controller::Controller;
use super::{CONNECTS, CONTROLLER, MemberKind};
use crate::app::LinkKind;
use crate::conventions::shared::{LinkRow, Model};

const CALLBACK: LinkKind = LinkKind::new("stimulus callback");

/// A controller has the member if `class` is its own class, or one that it inherits from.
pub fn through(
    model: &Model<'_>,
    identifier: &str,
    controller: &Controller,
    class: &FileRange,
    member: Option<&str>,
) -> Vec<LinkRow> {
    let file = &class.file;
    let elements = || model.uses(CONTROLLER, |used| used == identifier);
    let member_uses = |kind: MemberKind, name: &str| {
        model.uses_where(kind.names(), |target| target.owner() == identifier && target.name() == name)
    };
    let list_uses = |kind| {
        let declared_here = controller.members(kind).iter().filter(|(_, place)| place.file == *file);
        declared_here.flat_map(|(name, _)| member_uses(kind, name)).collect()
    };
    match member {
        None if controller.place.file == *file => {
            let registration = LinkRow::certain(CONNECTS, identifier, class);
            [vec![registration], elements()].concat()
        }
        None => Vec::new(),
        Some("targets") => list_uses(MemberKind::Target),
        Some("values") => list_uses(MemberKind::Value),
        Some(method) => {
            let Some(place) = controller.methods.get(method).filter(|place| place.file == *file) else {
                return Vec::new();
            };
            let mut rows = member_uses(MemberKind::Action, method);
            if controller.is_callback(method) {
                let callback_at = |place: &FileRange| LinkRow::certain(CALLBACK, identifier, place);
                rows.push(callback_at(place));
                rows.extend(elements().iter().map(|element| callback_at(&element.place)));
            }
            rows
        }
    }
}
