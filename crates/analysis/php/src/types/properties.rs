//! What a property holds, from all that is assigned to it.
//!
//! `unserialize` and an ORM's hydration are no writers of their own, since they put back what the code once stored.

use source::words::{Word, sorted};
use source::{File, Origin};
use syntax::php::{Access, AccessForm, Literal, MemberForm, MemberKind, Recipe, Role, Store};

use super::insiders::{Insiders, distinct};
use super::{Type, Value};
use crate::{ClassRef, MemberRef, Model};

/// Reflection assigns to a property by this method.
const SET_VALUE: &str = "setValue";
const REFLECTING: [&str; 3] = ["ReflectionClass", "ReflectionObject", "ReflectionProperty"];
/// These let a closure reach what is private to another class.
const BINDING: [&str; 2] = ["bind", "bindTo"];

/// Whether a store is to one property.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Aim {
    Elsewhere,
    Unknown,
    There,
}

impl<'a> Model<'a> {
    pub(super) fn stored_in(&self, property: MemberRef<'a>) -> Type<'a> {
        let insiders = self.insiders(property.class, property);
        self.stores(&insiders, &self.files_in_reach(&insiders)).into_iter().collect()
    }

    pub(super) fn held_by(&self, class: ClassRef<'a>, property: MemberRef<'a>) -> Type<'a> {
        let insiders = self.insiders(class, property);
        let files = self.files_in_reach(&insiders);
        let Some(defaults) = self.defaults(&insiders).filter(|_| insiders.is_whole) else { return Type::unknown() };
        let stores = self.stores(&insiders, &files);
        // What starts empty and is never assigned is filled by code that is out of sight.
        let is_content = |value: &Value<'a>| !matches!(value, Value::Scalar | Value::Array(_));
        if stores.is_empty() && !defaults.holds(&is_content) {
            return Type::unknown();
        }
        let held: Type<'a> = stores.into_iter().chain([defaults]).collect();
        let is_open = held.is_open() || self.has_computed_store(&insiders) || self.is_broken_into(&insiders, &files);
        held.open_if(is_open)
    }

    pub(super) fn is_assigned_from_outside(&self, class: ClassRef<'a>, property: MemberRef<'a>) -> bool {
        let insiders = self.insiders(class, property);
        self.files_in_reach(&insiders).into_iter().any(|file| {
            stores_named(file, property).any(|(access, store)| {
                let is_by_holder = matches!(file.php().types[access.receiver.0], Recipe::This(_));
                !is_by_holder && self.stored_by(&insiders, file, access, store).is_some()
            })
        })
    }

    fn files_in_reach(&self, insiders: &Insiders<'a>) -> Vec<&'a File> {
        let property = insiders.member;
        let others = if property.is_public() { self.files.with_any([Word::of(property.name())]) } else { Vec::new() };
        distinct(insiders.files.iter().copied().chain(others))
    }

    /// It is `None` if a declaration shows another writer: a hook, a constructor's caller, or a framework.
    fn defaults(&self, insiders: &Insiders<'a>) -> Option<Type<'a>> {
        let on_holder = |holder: &ClassRef<'a>| self.lookup(*holder, MemberKind::Property, insiders.member.name());
        let default = |declared: MemberRef<'a>| {
            let (file, member) = (declared.file(), declared.get());
            let is_plain = member.form == MemberForm::Plain && !member.signature.has_hooks;
            (is_plain && declared.class.is_own() && member.declaration.marks().next().is_none()).then(|| {
                let value = member.signature.value.map(|value| file.php().expression(value).type_id);
                value.map_or_else(Type::scalar, |value| self.infer(file, value))
            })
        };
        insiders.holders.iter().flat_map(on_holder).map(default).collect()
    }

    fn stores(&self, insiders: &Insiders<'a>, files: &[&'a File]) -> Vec<Type<'a>> {
        let in_file = |&file: &&'a File| {
            stores_named(file, insiders.member)
                .filter_map(move |(access, store)| self.stored_by(insiders, file, access, store))
        };
        files.iter().flat_map(in_file).collect()
    }

    fn stored_by(&self, insiders: &Insiders<'a>, file: &'a File, access: &Access, store: &Store) -> Option<Type<'a>> {
        let receivers = self.receivers(file, access.receiver);
        let aim = receivers.iter().map(|receiver| self.aim(insiders, file, access, receiver)).max();
        match aim? {
            Aim::Elsewhere => None,
            _ if !self.can_assign(file, store) => None,
            Aim::Unknown => Some(Type::unknown()),
            Aim::There => Some(self.infer(file, store.value)),
        }
    }

    /// An argument is assigned to only by a callee that takes a reference.
    fn can_assign(&self, file: &'a File, store: &Store) -> bool {
        let Some((callee, position)) = store.passed_to else { return true };
        self.takes_reference(file, callee, position, &self.targets(file, callee))
    }

    fn aim(&self, insiders: &Insiders<'a>, file: &'a File, access: &Access, receiver: &Value<'a>) -> Aim {
        let property = insiders.member;
        let inside = access.inside.map(|class| ClassRef::new(file, class));
        let reaches_it = |class: &ClassRef<'a>| {
            let is_another =
                |reached: &MemberRef<'a>| *reached != property && (reached.is_private() || property.is_private());
            let declarations = self.lookup_from(inside, *class, MemberKind::Property, property.name());
            !declarations.first().is_some_and(is_another) && self.can_be_holder(insiders, *class)
        };
        let is_missing_supertype = |name: &str| insiders.holders.iter().any(|holder| self.lineage(*holder).has(name));
        match receiver {
            Value::Unknown => Aim::Unknown,
            Value::Missing { name, .. } if is_missing_supertype(name) => Aim::Unknown,
            _ if receiver.classes().iter().any(reaches_it) => Aim::There,
            _ => Aim::Elsewhere,
        }
    }

    /// As in `$this->$name = $value`.
    fn has_computed_store(&self, insiders: &Insiders<'a>) -> bool {
        let others =
            if insiders.member.is_public() { self.files.with_any([Word::COMPUTED_MEMBER]) } else { Vec::new() };
        insiders.files.iter().chain(&others).any(|file| {
            let reaches_it =
                |store: &&Store| self.may_reach(insiders, file, &file.php().computed_accesses[store.access]);
            file.php().computed_stores.iter().filter(reaches_it).any(|store| self.can_assign(file, store))
        })
    }

    /// Whether reflection, a bound closure or a sibling class may assign to it. `in_reach` have been searched for stores.
    fn is_broken_into(&self, insiders: &Insiders<'a>, in_reach: &[&'a File]) -> bool {
        let property = insiders.member;
        let around = self.files_around(insiders, &[property.name(), SET_VALUE]);
        let is_outside = |file: &'a File| !in_reach.iter().any(|searched| std::ptr::eq(*searched, file));
        distinct(insiders.files.iter().copied().filter(|file| file.origin == Origin::Project).chain(around))
            .into_iter()
            .any(|file| {
                let facts = file.php();
                let is_reflected = file.has_any(&[Word::of(SET_VALUE)])
                    && facts.computed_accesses.iter().any(|computed| self.may_reach(insiders, file, computed));
                let is_stored = is_outside(file) && !self.stores(insiders, &[file]).is_empty();
                let mut spelled = facts.literals.iter().filter(|literal| file.slice(literal.span) == property.name());
                is_reflected
                    || is_stored
                    || self.has_bound_store(file, property)
                    || spelled.any(|literal| self.may_be_for_writer(file, literal))
            })
    }

    /// In a closure that is bound to another object, `$this` is not what it seems.
    fn has_bound_store(&self, file: &'a File, property: MemberRef<'a>) -> bool {
        let is_on_other_class = |access: &Access| {
            matches!(file.php().types[access.receiver.0], Recipe::This(class) | Recipe::Own(class)
                if !self.is_subtype(ClassRef::new(file, class), property.class))
        };
        stores_named(file, property).any(|(access, _)| is_on_other_class(access)) && file.binds_closures()
    }

    /// A helper can be given a property's name, by itself or as a key of the values to set.
    fn may_be_for_writer(&self, file: &'a File, literal: &Literal) -> bool {
        let has_writer = || {
            let words = sorted(REFLECTING.into_iter().chain(BINDING).map(Word::of));
            let sets = |file: &File| file.has_any(&[Word::of(SET_VALUE)]) || file.has_any(&[Word::COMPUTED_MEMBER]);
            !self.files.with_any_where(words, sets).is_empty()
        };
        let is_access = |access: &Access| access.name == literal.span && access.kind == MemberKind::Property;
        match literal.role {
            Role::Argument { .. } => true,
            Role::Key | Role::Value => file.php().accesses.iter().any(is_access) || has_writer(),
            _ => false,
        }
    }
}

fn stores_named<'a>(file: &'a File, property: MemberRef<'a>) -> impl Iterator<Item = (&'a Access, &'a Store)> {
    let stores = file.php().stores.iter().map(|store| (&file.php().accesses[store.access], store));
    stores.filter(move |(access, _)| access.form == AccessForm::Code && file.slice(access.name) == property.name())
}
