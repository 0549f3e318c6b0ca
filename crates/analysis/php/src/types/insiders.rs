//! The code that can reach a member which is not public.

use std::collections::HashSet;

use source::words::{Word, sorted};
use source::{File, Origin};
use syntax::php::{ClassKind, ComputedAccess, MemberKind, Reach, short_name};

use super::Value;
use super::doubles::is_of_phpunit;
use crate::{ClassRef, FileRef, MemberRef, Model};

pub(super) struct Insiders<'a> {
    pub member: MemberRef<'a>,
    /// The classes whose instances are meant. The first is a supertype of the others.
    pub holders: Vec<ClassRef<'a>>,
    /// These have the holders, and the traits and parents whose code runs on them.
    pub files: Vec<&'a File>,
    /// It is false where such a trait or parent is not installed.
    pub is_whole: bool,
}

pub(super) fn distinct<'a>(files: impl IntoIterator<Item = &'a File>) -> Vec<&'a File> {
    let mut seen = HashSet::new();
    files.into_iter().filter(|file| seen.insert(FileRef(file))).collect()
}

impl<'a> Model<'a> {
    /// `class` has the member, by itself or from a supertype.
    pub(super) fn insiders(&self, class: ClassRef<'a>, member: MemberRef<'a>) -> Insiders<'a> {
        let is_trait = |class: &ClassRef<'a>| class.get().kind == ClassKind::Trait;
        let is_private = member.is_private();
        let holders =
            if is_private && !is_trait(&member.class) { vec![member.class] } else { self.with_subtypes(class) };
        let lineages: Vec<_> = holders.iter().map(|holder| self.lineage(*holder)).collect();
        let can_reach = |class: &ClassRef<'a>| {
            let has_code = class.get().kind != ClassKind::Interface && class.file().origin != Origin::Php;
            // PHPUnit's base classes keep to their own members.
            has_code && (is_trait(class) || !is_private) && (class.is_own() || !is_of_phpunit(class.name()))
        };
        let code = lineages.iter().flat_map(|lineage| lineage.classes.iter().copied()).filter(can_reach);
        let files = distinct(holders.iter().copied().chain(code).map(ClassRef::file));
        let is_whole = if is_private {
            let is_at_hand = |user: &ClassRef<'a>, name: &str| !self.classes_named(name, user.file()).is_empty();
            holders.iter().all(|holder| holder.get().traits.iter().all(|name| is_at_hand(holder, name)))
        } else {
            lineages
                .iter()
                .all(|lineage| lineage.has_all_code() || lineage.missing.iter().all(|name| is_of_phpunit(name)))
        };
        Insiders { member, holders, files, is_whole }
    }

    /// The files that name one of its classes and one of these words. Reflection or a bound closure can reach it there.
    pub(super) fn files_around(&self, insiders: &Insiders<'a>, words: &[&str]) -> Vec<&'a File> {
        let classes = insiders.holders.iter().chain([&insiders.member.class]);
        let words = sorted(words.iter().map(|word| Word::of(word)));
        self.files.with_any_where(classes.map(|class| Word::of(short_name(class.name()))), |file| file.has_any(&words))
    }

    /// Whether an instance of `class` can be one of the holders'.
    pub(super) fn can_be_holder(&self, insiders: &Insiders<'a>, class: ClassRef<'a>) -> bool {
        self.is_subtype(class, insiders.holders[0])
            || insiders.holders.iter().any(|holder| self.is_subtype(*holder, class))
    }

    /// Whether a name that is computed can be the member's, on a receiver that can be a holder.
    pub(super) fn may_reach(&self, insiders: &Insiders<'a>, file: &'a File, computed: &ComputedAccess) -> bool {
        let member = insiders.member;
        let (name, is_surely_a_name) = match computed.reach {
            Reach::Named(kind, name) if kind == member.get().kind => (name, true),
            Reach::Pair(name) if member.get().kind == MemberKind::Method => (name, false),
            _ => return false,
        };
        let is_holder = |receiver: &Value<'a>| match receiver {
            Value::Unknown => is_surely_a_name,
            _ => receiver.classes().iter().any(|class| self.can_be_holder(insiders, *class)),
        };
        let is_its_name = |value: &Value<'a>| match value {
            Value::Text(pattern) => pattern.matches(member.name()),
            other => *other == Value::Unknown,
        };
        self.receivers(file, computed.receiver).iter().any(is_holder)
            && self.type_of(file, name).iter().any(is_its_name)
    }
}
