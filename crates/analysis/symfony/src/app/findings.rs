//! Where the conventions record links, and what they cannot follow.

use std::cell::Ref;
use std::rc::Rc;

use source::FileRange;
use syntax::value::{Derivation, Node, Text, Value};

use super::App;
use super::link::{Link, LinkKind, Strength, Unresolved};
use super::target::{NameKind, Target};

impl App<'_> {
    pub fn link(&self, target: Target, kind: LinkKind, place: FileRange, strength: Strength) {
        let place = target.spelled().map_or_else(|| place.clone(), |name| place.narrowed_to(name));
        self.links.borrow_mut().push(Rc::new(Link { place, target, strength, kind }));
    }

    /// Each text that `node` can be, with its place. What is computed is noted as unresolved.
    pub fn names(&self, kind: NameKind, file: &str, node: &Node) -> Vec<(Text, FileRange)> {
        let mut names = Vec::new();
        for written in node.choices() {
            for choice in self.evaluate(written).choices() {
                let place = FileRange::at(file, choice.span);
                match choice.spelled() {
                    Some(name) => names.push((name.clone(), place)),
                    None => self.note(kind, place, "this name is computed".into(), false, known_start(written)),
                }
            }
        }
        names
    }

    /// Links to each of [`Self::names`].
    pub fn link_names(&self, names: NameKind, kind: LinkKind, file: &str, node: &Node, strength: Strength) {
        for (name, place) in self.names(names, file, node) {
            self.link(names.named(name), kind, place, strength);
        }
    }

    /// A use whose target is not known.
    pub fn unresolved_use(&self, kind: NameKind, place: FileRange, reason: impl Into<String>) {
        self.note(kind, place, reason.into(), false, "");
    }

    /// A place that may define things which are not known.
    pub fn unresolved_definition(&self, kind: NameKind, place: FileRange, reason: impl Into<String>) {
        self.note(kind, place, reason.into(), true, "");
    }

    /// A place that may define things, all of whose names have `known_part` in them.
    pub fn unresolved_family(&self, kind: NameKind, place: FileRange, reason: &str, known_part: &str) {
        self.note(kind, place, reason.into(), true, known_part);
    }

    fn note(&self, kind: NameKind, place: FileRange, reason: String, defines: bool, known_part: &str) {
        let known_part = known_part.to_owned();
        self.unresolved.borrow_mut().push(Unresolved { place, kind, reason, defines, known_part });
    }

    pub fn add_unresolved(&self, entries: Vec<Unresolved>) {
        self.unresolved.borrow_mut().extend(entries);
    }

    pub fn take_links(&self) -> Vec<Rc<Link>> {
        self.links.take()
    }

    /// One can come more than once.
    pub fn unresolved(&self) -> Ref<'_, Vec<Unresolved>> {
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
