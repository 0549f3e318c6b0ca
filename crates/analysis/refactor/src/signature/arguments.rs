//! Which arguments a call has for the new list of parameters, and in which order.

use super::slots::{DefaultChange, Slot, SlotOrigin};
use super::snippet::Snippet;

/// An argument as it is written.
#[derive(Clone, Copy)]
pub enum Given {
    Positional,
    Spread,
    /// With the old position of the parameter that has the name.
    Named(Option<usize>),
}

/// An old parameter, as the whole family has it.
pub struct Old {
    /// `None` if the declarations disagree, so that a call cannot name it.
    pub name: Option<String>,
    /// `None` unless all have the same one, and it is a literal.
    pub default: Option<Snippet>,
    pub is_optional: bool,
    pub is_variadic: bool,
}

#[derive(Clone, Copy)]
pub enum Source<'s> {
    /// Its place among the given.
    Given(usize),
    /// The value of a new parameter.
    Value(&'s Slot),
    /// What the call left out, and must now write.
    Default(&'s Snippet),
}

pub struct Passed<'s> {
    pub source: Source<'s>,
    /// The name that it must get.
    pub name: Option<&'s str>,
}

pub enum Obstacle {
    /// It lacks a required argument, and so may well call something else.
    TooFew,
    Spread,
    /// It leaves out a parameter that a later argument now follows.
    Gap,
}

/// `passes` says whether the call gives a new parameter a value.
pub fn rearrange<'s>(
    old: &'s [Old],
    slots: &'s [Slot],
    given: &[Given],
    passes: impl Fn(&Slot) -> bool,
) -> Result<Vec<Passed<'s>>, Obstacle> {
    let unnamed = given.iter().take_while(|argument| !matches!(argument, Given::Named(..))).count();
    let spread = given.iter().position(|argument| matches!(argument, Given::Spread));
    let is_named = |position| given.iter().any(|one| matches!(one, Given::Named(Some(at)) if *at == position));
    let lacks = |position: usize| !old[position].is_optional && !old[position].is_variadic && !is_named(position);
    if spread.is_none() && (unnamed..old.len()).any(lacks) {
        return Err(Obstacle::TooFew);
    }
    let has_variadic = old.last().is_some_and(|last| last.is_variadic);
    // From this position on, the arguments stay together as they are.
    let rest = spread.unwrap_or(usize::MAX).min(old.len() - usize::from(has_variadic));
    let keeps = |position| slots.iter().any(|slot| slot.old_position() == Some(position));
    let rest_slot = slots.iter().position(|slot| slot.old_position() == Some(rest));
    if spread.is_some() && rest < old.len() && !old[rest].is_variadic {
        let (moved, after) =
            slots[rest_slot.ok_or(Obstacle::Spread)?..].split_at_checked(old.len() - rest).ok_or(Obstacle::Spread)?;
        if !moved.iter().zip(rest..).all(|(slot, at)| slot.stays_at(at))
            || after.iter().any(|slot| slot.added().is_none() || passes(slot))
        {
            return Err(Obstacle::Spread);
        }
    }

    let mut list = Arrangement::default();
    let has_rest = unnamed > rest && (rest == old.len() || rest_slot.is_some());
    for slot in &slots[..rest_slot.unwrap_or(slots.len())] {
        match &slot.origin {
            SlotOrigin::Kept { position, default } => {
                let parameter = &old[*position];
                let name = parameter.name.as_deref();
                match (default, &parameter.default) {
                    _ if *position < unnamed => list.pass(Source::Given(*position), name)?,
                    _ if is_named(*position) => list.gaps.push(None),
                    (DefaultChange::Same, default) => list.gaps.push(default.as_ref().filter(|_| !slot.is_reference)),
                    // The call has relied on the old default.
                    (_, Some(default)) if !slot.is_reference => list.pass(Source::Default(default), name)?,
                    _ => return Err(Obstacle::Gap),
                }
            }
            SlotOrigin::Added(_) if passes(slot) => {
                list.pass(Source::Value(slot), Some(slot.name.as_str()).filter(|_| !slot.is_variadic))?;
            }
            SlotOrigin::Added(added) => {
                list.gaps
                    .push(added.default.as_ref().filter(|default| default.private_to.is_none() && !slot.is_reference));
            }
        }
    }
    for position in (rest..unnamed).filter(|_| has_rest) {
        list.pass(Source::Given(position), None)?;
    }
    let stays = |index: &usize| match given[*index] {
        Given::Named(Some(position)) => keeps(position),
        _ => !has_variadic || keeps(old.len() - 1),
    };
    let named = (unnamed..given.len()).filter(stays).map(|index| Passed { source: Source::Given(index), name: None });
    // Among named arguments, those that the call had keep their order, and the new ones follow.
    let is_new_and_named = |passed: &Passed<'_>| passed.name.is_some() && !matches!(passed.source, Source::Given(_));
    let (last, mut passed): (Vec<_>, Vec<_>) = list.passed.into_iter().partition(is_new_and_named);
    let first_named = passed.partition_point(|one| one.name.is_none());
    passed[first_named..].sort_by_key(Passed::given);
    passed.extend(named.chain(last));
    Ok(passed)
}

impl Passed<'_> {
    pub fn given(&self) -> Option<usize> {
        match self.source {
            Source::Given(index) => Some(index),
            _ => None,
        }
    }
}

#[derive(Default)]
struct Arrangement<'s> {
    passed: Vec<Passed<'s>>,
    /// The positions that are left out since the last argument, each with the default that can fill it.
    gaps: Vec<Option<&'s Snippet>>,
}

impl<'s> Arrangement<'s> {
    /// After a gap that nothing fills, each argument needs its name.
    fn pass(&mut self, source: Source<'s>, name: Option<&'s str>) -> Result<(), Obstacle> {
        if self.gaps.iter().any(Option::is_none) {
            self.passed.push(Passed { source, name: Some(name.ok_or(Obstacle::Gap)?) });
        } else {
            let defaults = self.gaps.drain(..).flatten().map(Source::Default);
            self.passed.extend(defaults.chain([source]).map(|source| Passed { source, name: None }));
        }
        Ok(())
    }
}
