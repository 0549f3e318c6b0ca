//! The PHP and JavaScript symbols whose renames the conventions follow.

use std::collections::BTreeSet;

use php::ClassRef;
use source::{Change, FileRange, Uncertain};
use syntax::Language;

use super::left;
use super::references::{Reference, Respelled, respell};
use crate::app::App;
use crate::conventions::shared::Model;

#[derive(Debug, Clone)]
pub struct RenamedClass {
    /// Both names have their namespace.
    pub old: String,
    pub new: String,
    pub file: String,
    /// It is `None` if the file stays.
    pub new_file: Option<String>,
}

/// It moves with those inside it.
pub struct MovedNamespace<'n> {
    pub old: &'n str,
    pub new: &'n str,
}

impl MovedNamespace<'_> {
    /// The new name of something inside it.
    pub fn renamed(&self, name: &str) -> Option<String> {
        name.strip_prefix(self.old).filter(|rest| rest.starts_with('\\')).map(|rest| format!("{}{rest}", self.new))
    }
}

/// It is a property, with its `$`, a method, or a script's member.
#[derive(Debug, Clone)]
pub struct RenamedMember {
    pub old: String,
    pub new: String,
    /// These declare it.
    pub files: BTreeSet<String>,
    pub classes: BTreeSet<String>,
}

impl RenamedClass {
    /// Gives the class if the application means it by that name. Another can have one of its own.
    pub fn in_application<'a>(&self, app: &App<'a>) -> Option<ClassRef<'a>> {
        app.class(&self.old).filter(|class| app.is_application && class.path() == self.file)
    }

    /// Whether a file comes between the class's old and new path, by which Symfony loads a folder.
    pub fn passes(&self, file: &str) -> bool {
        let (old, new) = (self.file.as_str(), self.new_file.as_deref().unwrap_or(&self.file));
        old.min(new) < file && file < old.max(new)
    }
}

impl RenamedMember {
    pub fn is_in_script(&self) -> bool {
        self.files.iter().any(|file| Language::of(file) == Some(Language::Script))
    }

    pub fn declaring_classes<'a>(&self, app: &App<'a>) -> Vec<ClassRef<'a>> {
        self.classes.iter().filter_map(|class| app.class(class)).filter(|class| self.is_declared_by(*class)).collect()
    }

    pub fn is_declared_by(&self, class: ClassRef<'_>) -> bool {
        self.files.contains(&class.file().path)
            && self.classes.contains(&class.get().full_name)
            && class.member(&self.old).is_some()
    }
}

/// Says that a link reaches the symbol by a name that no file spells.
pub fn derived(place: &FileRange) -> Uncertain {
    left(place, "Symfony derives a name here, and the rename breaks that")
}

/// Rewrites the references to a member. `others` are those to the other members of its kind.
pub fn follow_references(models: &[&Model<'_>], own: &[Reference], others: &[Reference], new: &str) -> Change {
    let Some(model) = models.first() else { return Change::default() };
    let Respelled { mut change, left } = respell(model.app.files, own, others, new);
    change.uncertain.extend(left.iter().map(|reference| derived(&reference.place)));
    change
}
