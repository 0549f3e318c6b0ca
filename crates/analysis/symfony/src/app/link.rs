//! A place that names something by convention, and what it names.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::Serialize;
use source::FileRange;

use super::target::{NameKind, Target};

/// Answers list links in the order of these fields.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub place: FileRange,
    pub target: Target,
    pub strength: Strength,
    pub kind: LinkKind,
}

/// Few links share a place.
impl Hash for Link {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.place.hash(state);
    }
}

/// What a link does with its target, such as to extend or to inject it. Each is a constant of its convention.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct LinkKind {
    /// Answers show it.
    label: &'static str,
    /// The link reaches a PHP symbol without spelling its name, as a route's name reaches its controller.
    #[serde(skip)]
    pub survives_rename: bool,
    /// The link is how the framework comes to call a PHP symbol.
    #[serde(skip)]
    pub registers: bool,
    /// The link gives its method arguments by position, as a filter's use does.
    #[serde(skip)]
    pub passes_arguments: bool,
    /// What else gets the new name when a rename rewrites the link.
    #[serde(skip)]
    pub also_changes: Option<&'static str>,
}

impl LinkKind {
    pub const fn new(label: &'static str) -> Self {
        Self { label, survives_rename: false, registers: false, passes_arguments: false, also_changes: None }
    }

    pub const fn surviving_rename(self) -> Self {
        Self { survives_rename: true, ..self }
    }

    pub const fn also_changing(self, other: &'static str) -> Self {
        Self { also_changes: Some(other), ..self }
    }

    pub const fn passing_arguments(self) -> Self {
        Self { passes_arguments: true, ..self }
    }

    pub const fn registering(self) -> Self {
        Self { registers: true, ..self }
    }
}

impl fmt::Display for LinkKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.label)
    }
}

pub const ALIAS: LinkKind = LinkKind::new("alias").surviving_rename();
pub const CONFIGURATION: LinkKind = LinkKind::new("configuration");
pub const INJECTED: LinkKind = LinkKind::new("injected");

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Required,
    /// Nothing breaks if it leads nowhere.
    Optional,
    /// It may be no link at all.
    Possible,
}

/// A place that only running the application could tell.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unresolved {
    pub place: FileRange,
    pub kind: NameKind,
    pub reason: String,
    /// It may define names of its kind, and not merely use one.
    pub defines: bool,
    /// What every name that it stands for has in it. Empty if nothing is known.
    pub known_part: String,
    /// What a computed name ends with. Its `known_part` is its start.
    pub known_end: String,
}

impl Unresolved {
    pub fn may_stand_for(&self, name: &str) -> bool {
        name.contains(&self.known_part)
    }

    /// Whether it is a computed use whose known start and end fit this name, and say something of it.
    pub fn may_compute(&self, name: &str) -> bool {
        // An ending such as `.html.twig` is that of nearly every template.
        let is_telling = !self.known_part.is_empty()
            || self.known_end.split('.').next().is_some_and(|stem| stem.contains(char::is_alphanumeric))
            || (self.known_end.starts_with('.') && !self.known_end.ends_with(".twig"));
        let rest = name.strip_prefix(&self.known_part);
        !self.defines && is_telling && rest.is_some_and(|rest| rest.ends_with(&self.known_end))
    }
}
