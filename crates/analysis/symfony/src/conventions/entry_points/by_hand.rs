//! The subscribers that no tag registers, such as a form's. Code adds them with `addSubscriber`.

use std::collections::HashSet;

use source::FileRange;
use syntax::value::{COMPUTED_LABEL, Node};

use super::tags::SUBSCRIBER_INTERFACE;
use super::{EntryKind, EntryPoint, SUBSCRIPTIONS, listeners_in};
use crate::conventions::shared::Model;

struct ByHand(Vec<EntryPoint>);

impl Model<'_> {
    /// The entry points, and after them the methods of the subscribers that are none.
    pub fn handlers(&self) -> impl Iterator<Item = &EntryPoint> {
        let ByHand(by_hand) = self.part(|| ByHand(load(self)));
        self.entry_points().iter().chain(by_hand)
    }
}

fn load(model: &Model<'_>) -> Vec<EntryPoint> {
    let app = &model.app;
    let registered: HashSet<&str> = model.entry_points().iter().map(|entry| entry.class.as_str()).collect();
    let names = app.descendants(SUBSCRIBER_INTERFACE).into_iter().filter(|name| !registered.contains(name));
    let mut found = Vec::new();
    for class in names.filter_map(|name| app.class(name)).filter(|class| class.is_concrete()) {
        let Some(method) = app.member(class.name(), SUBSCRIPTIONS).filter(|one| one.class.is_own()) else { continue };
        let returned: Vec<Node> = method.returns().map(|value| app.evaluate(value)).collect();
        for subscription in returned.iter().flat_map(Node::choices).flat_map(Node::items) {
            let event = subscription.key.as_ref().and_then(Node::text).unwrap_or(COMPUTED_LABEL);
            for name in listeners_in(&subscription.node).into_iter().map(|listener| listener.at(0).or(listener)) {
                found.extend(name.spelled().map(|spelled| EntryPoint {
                    kind: EntryKind::Listener,
                    name: event.to_owned(),
                    class: class.name().to_owned(),
                    method: spelled.clone(),
                    priority: None,
                    place: FileRange::at(method.class.path(), name.span),
                }));
            }
        }
    }
    found
}
