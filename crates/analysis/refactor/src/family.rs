//! The declarations of a member that must keep one name.

use std::collections::HashSet;

use php::{ClassRef, MemberRef, Model};
use php_ast::Visibility;
use source::words::{Word, sorted};
use syntax::php::{CONSTRUCTOR, MemberKind, short_name};

/// Two declarations are of one family if some class has both: by overriding, by implementing, or from a trait.
#[derive(Clone)]
pub struct Family<'a> {
    pub kind: MemberKind,
    pub name: &'a str,
    /// The one that was asked for is first.
    pub members: Vec<MemberRef<'a>>,
    /// The project's classes that have one of them.
    pub holders: Vec<ClassRef<'a>>,
    member_set: HashSet<MemberRef<'a>>,
    holder_set: HashSet<ClassRef<'a>>,
}

impl<'a> Family<'a> {
    pub fn of(model: &Model<'a>, member: MemberRef<'a>) -> Self {
        let mut family = Self {
            kind: member.get().kind,
            name: &member.get().name,
            members: Vec::new(),
            holders: Vec::new(),
            member_set: HashSet::new(),
            holder_set: HashSet::new(),
        };
        family.add(model, member);
        family
    }

    /// Adds a declaration with its own family.
    pub fn add(&mut self, model: &Model<'a>, member: MemberRef<'a>) {
        let is_constructor = self.is_constructor();
        let mut pending = vec![member];
        while let Some(next) = pending.pop() {
            if !self.member_set.insert(next) {
                continue;
            }
            self.members.push(next);
            // Every `count` implements `Countable`, and that makes them no family.
            if !next.class.is_own() && next != member {
                continue;
            }
            // What is below a holder has been looked at, so each class is met once.
            let is_new_holder = |class: ClassRef<'a>| {
                if self.holder_set.contains(&class) {
                    return false;
                }
                let mut declarations = model.lookup(class, self.kind, self.name);
                // A constructor overrides nothing.
                if is_constructor {
                    declarations.truncate(1);
                }
                let has_it = declarations.contains(&next);
                if has_it {
                    self.holder_set.insert(class);
                    pending.extend(declarations);
                }
                has_it
            };
            let holders = model.descend(vec![next.class], is_new_holder);
            self.holders.extend(holders);
        }
    }

    pub fn is_constructor(&self) -> bool {
        self.kind == MemberKind::Method && self.name.eq_ignore_ascii_case(CONSTRUCTOR)
    }

    pub fn has(&self, member: MemberRef<'a>) -> bool {
        self.member_set.contains(&member)
    }

    pub fn is_held_by(&self, class: ClassRef<'a>) -> bool {
        self.holder_set.contains(&class)
    }

    pub fn own_members(&self) -> impl Iterator<Item = MemberRef<'a>> {
        self.members.iter().copied().filter(|member| member.class.is_own())
    }

    pub fn is_all(&self, visibility: Visibility) -> bool {
        self.members.iter().all(|member| member.get().visibility == visibility)
    }

    /// The short names of its holders, sorted.
    pub fn class_words(&self) -> Vec<Word> {
        sorted(self.holders.iter().map(|class| Word::of(short_name(&class.get().full_name))))
    }
}
