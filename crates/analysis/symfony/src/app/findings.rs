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
                    None => self.note_computed(kind, place, written),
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
        let (known_part, known_end) = (known_part.to_owned(), String::new());
        self.unresolved.borrow_mut().push(Unresolved { place, kind, reason, defines, known_part, known_end });
    }

    /// A variable can hold one of several names, each with its own known parts.
    fn note_computed(&self, kind: NameKind, place: FileRange, name: &Node) {
        let origins = name.origins();
        for origin in if origins.is_empty() { vec![name] } else { origins } {
            let (known_part, known_end) = self.known_ends(origin);
            let (place, reason) = (place.clone(), "this name is computed".to_owned());
            self.unresolved.borrow_mut().push(Unresolved {
                place,
                kind,
                reason,
                defines: false,
                known_part,
                known_end,
            });
        }
    }

    /// The `admin_` and `_list` of `'admin_' ~ name ~ '_list'`, also where a constant or a variable holds them.
    pub fn known_ends(&self, name: &Node) -> (String, String) {
        if let Some(Derivation::Function { name, arguments }) = name.derivation()
            && name == "sprintf"
        {
            let format = self.evaluate(arguments.at(0));
            let format = format.text().unwrap_or_default();
            let end = format.rsplit_once('%').and_then(|(_, last)| last.strip_prefix(['s', 'd'])).unwrap_or_default();
            return (format.split('%').next().unwrap_or_default().to_owned(), end.to_owned());
        }
        let Value::Concat(parts) = &name.value else { return Default::default() };
        let text = |part: &Node| match part.origins()[..] {
            [only] => self.evaluate(only).text().map(str::to_owned),
            _ => None,
        };
        let texts: Vec<Option<String>> = parts.iter().map(text).collect();
        let mut known_runs = texts.split(Option::is_none).map(|run| run.iter().flatten().cloned().collect());
        (known_runs.next().unwrap_or_default(), known_runs.next_back().unwrap_or_default())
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
