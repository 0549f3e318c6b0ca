//! Where the conventions record links, and what they cannot follow.

use std::cell::Ref;
use std::collections::BTreeSet;

use syntax::value::{Derivation, Node, Value};

use super::App;
use super::link::{Area, Link, Named, Place, Strength, Target, Unresolved};

impl App<'_> {
    pub fn link(&self, target: Target, label: &'static str, place: Place, strength: Strength) {
        self.links.borrow_mut().push(Link { place, target, strength, label });
    }

    /// Each text that `node` can be, with its place. What is computed is noted as unresolved.
    pub fn names(&self, area: Area, file: &str, node: &Node) -> Vec<(String, Place)> {
        let mut names = Vec::new();
        for written in node.choices() {
            for choice in self.evaluate(written).choices() {
                let place = Place::new(file, choice.line);
                match choice.text() {
                    Some(name) => names.push((name.to_owned(), place)),
                    None => self.note(area, place, "this name is computed".into(), false, known_start(written)),
                }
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
        self.note(area, place, reason.into(), false, "");
    }

    /// A place that may define things which are not known.
    pub fn unresolved_definition(&self, area: Area, place: Place, reason: impl Into<String>) {
        self.note(area, place, reason.into(), true, "");
    }

    /// A place that may define things, all of whose names have `known_part` in them.
    pub fn unresolved_family(&self, area: Area, place: Place, reason: &str, known_part: &str) {
        self.note(area, place, reason.into(), true, known_part);
    }

    fn note(&self, area: Area, place: Place, reason: String, defines: bool, known_part: &str) {
        let known_part = known_part.to_owned();
        self.unresolved.borrow_mut().insert(Unresolved { place, area, reason, defines, known_part });
    }

    pub fn take_links(&self) -> Vec<Link> {
        self.links.take()
    }

    pub fn unresolved(&self) -> Ref<'_, BTreeSet<Unresolved>> {
        self.unresolved.borrow()
    }
}

/// The `admin_` of `'admin_' ~ name`.
pub fn known_start(name: &Node) -> &str {
    if let Some(Derivation::Function { name, arguments }) = name.derivation()
        && name == "sprintf"
    {
        return arguments.at(0).text().and_then(|format| format.split('%').next()).unwrap_or_default();
    }
    let Value::Concat(parts) = &name.value else { return "" };
    // PHP nests `'admin_' . $name . '_list'` to the left.
    parts.first().map_or("", |first| first.text().unwrap_or_else(|| known_start(first)))
}
