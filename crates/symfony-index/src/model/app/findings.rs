//! Where the conventions record links, and what they cannot follow.

use std::cell::Ref;
use std::collections::BTreeSet;

use super::App;
use crate::model::{Area, Link, Named, Place, Strength, Target, Unresolved};
use crate::value::Node;

impl App<'_> {
    pub fn link(&self, target: Target, label: &'static str, place: Place, strength: Strength) {
        self.links.borrow_mut().push(Link { place, target, strength, label });
    }

    /// Each text that `node` can be, with its place. What is computed is noted as unresolved.
    pub fn names(&self, area: Area, file: &str, node: &Node) -> Vec<(String, Place)> {
        let mut names = Vec::new();
        for choice in self.evaluate(node).choices() {
            let place = Place::new(file, choice.line);
            match choice.text() {
                Some(name) => names.push((name.to_owned(), place)),
                None => self.unresolved_use(area, place, "this name is computed"),
            }
        }
        names
    }

    /// Links to each of [`Self::names`].
    pub fn link_names(&self, named: Named, label: &'static str, file: &str, node: &Node, strength: Strength) {
        for (name, place) in self.names(named.area(), file, node) {
            self.link(named.target(name), label, place, strength);
        }
    }

    /// A use whose target is not known.
    pub fn unresolved_use(&self, area: Area, place: Place, reason: impl Into<String>) {
        self.unresolved.borrow_mut().insert(Unresolved { place, area, reason: reason.into(), defines: false });
    }

    /// A place that may define things which are not known.
    pub fn unresolved_definition(&self, area: Area, place: Place, reason: impl Into<String>) {
        self.unresolved.borrow_mut().insert(Unresolved { place, area, reason: reason.into(), defines: true });
    }

    pub fn take_links(&self) -> Vec<Link> {
        self.links.take()
    }

    pub fn unresolved(&self) -> Ref<'_, BTreeSet<Unresolved>> {
        self.unresolved.borrow()
    }
}
