//! Adds, removes and reorders parameters, in each declaration and at each call.

use std::collections::BTreeMap;

use php::Model;
use source::{File, Origin, Refusable};

use super::arguments::Old;
use super::callable::{Callable, Site, signature_of};
use super::slots::{self, Slot, literal_default};
use super::snippet::Snippet;
use super::tree::Trees;
use super::writer::Writer;
use crate::family::Family;
use crate::member_constraints::{is_magic_method, why_fixed};
use crate::reference::Report;
use crate::symbol::Target;

pub struct Plan<'p, 'a> {
    pub model: &'p Model<'a>,
    pub trees: Trees<'a>,
    pub callable: Callable<'a>,
    pub old: Vec<Old>,
    pub slots: Vec<Slot>,
    /// An override has further parameters, which a new one moves.
    has_longer_list: bool,
}

/// What one file has to change.
#[derive(Default)]
struct Places<'p, 'a> {
    sites: Vec<&'p Site<'a>>,
    declarations: Vec<Target<'a>>,
}

impl<'p, 'a> Plan<'p, 'a> {
    pub fn of(
        model: &'p Model<'a>,
        asked: Target<'a>,
        list: &str,
        values: &BTreeMap<String, String>,
    ) -> Refusable<Self> {
        let (callable, trees) = (Callable::of(model, asked)?, Trees::default());
        let tree = trees.of(asked.file());
        let function = tree.function_named(asked.declaration().name);
        let function =
            &tree.functions[function.ok_or_else(|| format!("`{}` has no list of parameters", asked.full_name()))?];
        let slots = slots::read(model, asked, function, list, values)?;
        let old = (0..function.parameters.len()).map(|position| old_parameter(&callable, &trees, position)).collect();
        let is_longer = |declaration| signature_of(declaration).parameters.len() > function.parameters.len();
        let has_longer_list = callable.declarations().any(is_longer);
        let plan = Self { model, trees, callable, old, slots, has_longer_list };
        if plan.slots.len() == plan.old.len() && plan.slots.iter().enumerate().all(|(at, slot)| slot.stays_at(at)) {
            return Err(format!("`{}` already has these parameters", asked.full_name()));
        }
        plan.refuse_fixed()?;
        Ok(plan)
    }

    pub fn keeps(&self, position: usize) -> bool {
        self.slots.iter().any(|slot| slot.old_position() == Some(position))
    }

    /// Whether a call by position that nobody changes still means the same. PHP ignores surplus arguments.
    pub fn keeps_positions(&self) -> bool {
        if self.has_longer_list {
            return false;
        }
        let is_harmless = |(at, slot): (usize, &Slot)| match slot.added() {
            Some(added) => at >= self.old.len() && added.value.is_none() && (slot.is_optional || slot.is_variadic),
            None => slot.stays_at(at),
        };
        self.slots.iter().enumerate().all(is_harmless)
    }

    /// Whether every call stays as it is, by position or by name.
    pub fn keeps_calls(&self) -> bool {
        self.keeps_positions() && self.slots.len() >= self.old.len()
    }

    /// The first `count` parameters stay as they are, and no later one is required.
    pub fn only_extends(&self, count: usize) -> bool {
        let is_fine = |(at, slot): (usize, &Slot)| {
            if at < count { slot.old_position() == Some(at) } else { slot.is_optional || slot.is_variadic }
        };
        self.slots.len() >= count && self.slots.iter().enumerate().all(is_fine)
    }

    fn refuse_fixed(&self) -> Refusable<()> {
        let (callable, name) = (&self.callable, self.callable.asked.full_name());
        let is_free = callable.is_constructor() || callable.is_invoke();
        if callable.families.iter().any(|family| is_magic_method(family.kind, family.name)) && !is_free {
            return Err(format!("PHP itself calls `{name}`, and so decides its parameters"));
        }
        for foreign in callable.declarations().filter(|declaration| declaration.file().origin != Origin::Project) {
            let parameters = &signature_of(foreign).parameters;
            let loses_default =
                parameters.iter().zip(&self.slots).any(|(own, slot)| own.default.is_some() && !slot.is_optional);
            if !self.only_extends(parameters.len()) || loses_default {
                let owner = if foreign.file().origin == Origin::Php { "PHP" } else { "a dependency" };
                let required = foreign.full_name();
                return Err(format!(
                    "`{required}` of {owner} prescribes the parameters; `{name}` can only gain optional ones at the end"
                ));
            }
        }
        let is_all_own = |family: &&Family<'a>| family.members.iter().all(|member| member.class.is_own());
        let reason = callable.families.iter().filter(is_all_own).find_map(|family| why_fixed(self.model, family));
        match reason.filter(|_| !is_free && !self.only_extends(self.old.len())) {
            Some(reason) => Err(format!("`{name}` must keep its parameters: {reason}")),
            None => Ok(()),
        }
    }

    pub fn report(&self) -> Refusable<Report> {
        let uses = self.callable.uses(self.model, &self.trees);
        let mut by_file: BTreeMap<&str, (&'a File, Places<'_, 'a>)> = BTreeMap::new();
        for site in &uses.sites {
            by_file.entry(&site.file.path).or_insert((site.file, Places::default())).1.sites.push(site);
        }
        for declaration in self.callable.own_declarations() {
            let file = declaration.file();
            by_file.entry(&file.path).or_insert((file, Places::default())).1.declarations.push(declaration);
        }
        let mut report = Report::default();
        for (file, mut places) in by_file.into_values() {
            let mut writer = Writer::new(self.model, file);
            let mut dropped = Vec::new();
            // An anonymous class in an argument can declare the method, so a declaration is in the order too.
            places.sites.sort_by_key(|site| site.call.span.end);
            places.declarations.sort_by_key(|declaration| declaration.declaration().whole.end);
            let mut sites = places.sites.into_iter().peekable();
            for declaration in places.declarations {
                while let Some(site) = sites.next_if(|site| site.call.span.end <= declaration.declaration().whole.end) {
                    dropped.extend(self.call(site, &mut writer, &mut report)?);
                }
                self.declare(declaration, &dropped, &mut writer, &mut report)?;
            }
            for site in sites {
                self.call(site, &mut writer, &mut report)?;
            }
            writer.finish(&mut report)?;
        }
        self.doubt_unseen_calls(uses, &mut report);
        Ok(report)
    }
}

fn old_parameter<'a>(callable: &Callable<'a>, trees: &Trees<'a>, position: usize) -> Old {
    let asked = &signature_of(callable.asked).parameters[position];
    let all = || callable.declarations().filter_map(|declaration| signature_of(declaration).parameters.get(position));
    let is_optional = all().any(|parameter| parameter.default.is_some());
    let name = all().all(|parameter| parameter.name == asked.name).then(|| asked.name.clone());
    let default_of = |declaration: Target<'a>| {
        let tree = trees.of(declaration.file());
        let function = &tree.functions[tree.function_named(declaration.declaration().name)?];
        Some(literal_default(declaration.file(), function.parameters.get(position)?))
    };
    let default = default_of(callable.asked).flatten();
    let is_shared = callable.own_declarations().filter_map(default_of).all(|other| other == default);
    Old {
        name,
        default: default.filter(|_| is_shared).map(Snippet::of_literal),
        is_optional,
        is_variadic: asked.is_variadic,
    }
}
