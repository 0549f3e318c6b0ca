//! The PHP or JavaScript symbol whose references are looked for.

use std::collections::{BTreeMap, HashSet};

use php::{ClassRef, MemberRef};
use source::FileRange;
use syntax::php::ClassKind;

use super::model::Model;
use crate::app::{MethodLookup, MethodRef, NameKind, Unresolved};

/// Some classes, or the member of one name in each of them. A method and its overrides are one symbol.
pub struct Symbol<'a> {
    /// Each is kept under its name.
    pub classes: BTreeMap<&'a str, ClassRef<'a>>,
    pub member: Option<&'a str>,
    /// A script's symbol has no PHP classes, and this is the name of its one class.
    pub script_class: Option<FileRange>,
}

impl Symbol<'_> {
    pub fn has_class(&self, name: &str) -> bool {
        self.classes.contains_key(name)
    }

    /// It has none if it is a script's.
    pub fn php_classes(&self) -> impl Iterator<Item = ClassRef<'_>> {
        self.classes.values().copied()
    }

    /// Each class in which the member is public, with that member.
    pub fn public_members(&self) -> impl Iterator<Item = (ClassRef<'_>, MemberRef<'_>)> {
        let members = self.php_classes().filter_map(|class| Some((class, class.member(self.member?)?)));
        members.filter(|(_, member)| member.is_public())
    }

    /// The classes in which the framework could call it, or one of its methods.
    pub fn callable_classes(&self) -> impl Iterator<Item = ClassRef<'_>> {
        let is_public_method = |class: ClassRef<'_>, name: &str| {
            !name.starts_with('$') && class.member(name).is_some_and(|member| member.is_public())
        };
        self.php_classes().filter(move |class| self.member.is_none_or(|name| is_public_method(*class, name)))
    }

    pub fn is_class_or(&self, method: &str) -> bool {
        self.member.is_none_or(|member| member == method)
    }

    /// Whether a method is this one or, for a class, one of its own.
    pub fn includes(&self, model: &Model<'_>, method: &MethodRef) -> bool {
        let Some(member) = self.member else {
            return self.has_class(method.owner.name()) || self.has_class(&model.class_of(&method.owner));
        };
        // Only a trait's method can be called by another name.
        let may_have_alias = || self.php_classes().any(|class| class.get().kind == ClassKind::Trait);
        if !method.name().eq_ignore_ascii_case(member) && !may_have_alias() {
            return false;
        }
        matches!(
            model.find_method(method),
            MethodLookup::Declared(found) if self.has_class(found.class.name()) && found.name().eq_ignore_ascii_case(member)
        )
    }

    /// The unresolved places of one kind that are in a file in which the framework could call it.
    pub fn doubts_in_its_files(&self, model: &Model<'_>, kind: NameKind) -> Vec<Unresolved> {
        let files: HashSet<&str> = self.callable_classes().map(|class| class.path()).collect();
        model.unresolved(kind, |entry| files.contains(entry.place.file.as_str()))
    }
}
