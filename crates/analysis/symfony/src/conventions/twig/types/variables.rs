//! The type of a variable that a template has not set itself.

use std::collections::HashSet;

use php::Type;
use syntax::Recipient;

use super::attributes::APP_VARIABLE;
use super::contexts::Entry;
use crate::conventions::shared::types::{Access, Types};

impl<'m, 'f> Types<'m, 'f> {
    pub(super) fn infer_variable(&self, template: &'m str, name: &'m str) -> Type<'f> {
        let contexts = &self.twig.contexts;
        let flow = contexts.flows.get(template);
        if let Some(written) = flow.and_then(|flow| flow.declared.get(name)) {
            return self.app.php.type_written(self.resolver.from, written);
        }
        let entries = contexts.entries.get(template).map_or(&[Entry::Opaque][..], Vec::as_slice);
        let passed: Type<'f> = entries.iter().map(|entry| self.variable_of_entry(*entry, name)).collect();
        let global = self.global(name);
        // What is not known to be passed is surely the global.
        let passed = if global.exists() { passed.known().or(&global) } else { passed };
        let (around_blocks, has_all_parents) = self.variable_around_blocks(template, name);
        let found = passed.or(&around_blocks);
        let may_be_added = !found.exists() && (!has_all_parents || entries.iter().any(|entry| is_open(*entry)));
        let found = found.open_if(may_be_added);
        if flow.is_some_and(|flow| flow.guarded_variables.contains(name)) { found.or(&Type::scalar()) } else { found }
    }

    /// Whether one call of `render` does not pass a variable, and nothing in sight makes up for that.
    pub fn is_left_out(&self, template: &'m str, name: &'m str) -> bool {
        let mut entries = self.twig.contexts.entries.get(template).into_iter().flatten();
        entries.any(|entry| matches!(entry, Entry::Rendered(_)) && !self.variable_of_entry(*entry, name).exists())
            && !self.global(name).exists()
            && !self.variable_around_blocks(template, name).0.exists()
    }

    fn variable_of_entry(&self, entry: Entry<'m>, name: &'m str) -> Type<'f> {
        let is_named = |variables: &Type<'f>| variables.array().is_some_and(|array| array.has(name));
        let in_array = |variables: &Type<'f>| {
            let is_opaque = variables.is_open() || variables.has_objects();
            variables.get(name).open_if(is_opaque && !is_named(variables))
        };
        match entry {
            Entry::Opaque => Type::unknown(),
            Entry::Open => Type::default(),
            Entry::Rendered(variables) => {
                let variables = self.of_php(variables);
                let found = in_array(&variables);
                if is_named(&variables) { found.or(&Type::scalar()) } else { found }
            }
            Entry::Component(class) => self.component_variable(class, name),
            Entry::Handed(from, handover) => {
                let variables = self.of_twig(&handover.variables, from);
                let found = in_array(&variables);
                // It may be passed and yet not exist, which is said where it is passed.
                match handover.locals.get(name) {
                    _ if is_named(&variables) => found.or(&Type::scalar()),
                    Some(local) => found.or(&self.of_twig(local, from)).or(&Type::scalar()),
                    None if handover.with_context => found.or(&self.variable(from, name)),
                    None => found,
                }
            }
        }
    }

    fn component_variable(&self, class: &str, name: &str) -> Type<'f> {
        if matches!(name, "this" | "computed") {
            return self.object(class);
        }
        if name == "form" && self.app.member(class, "instantiateForm").is_some() {
            return self.of_member(class, "instantiateForm");
        }
        let members = Access::Exposed.members(self.app, class, name);
        members.iter().map(|member| self.of_member(class, member)).collect()
    }

    /// What the template's ancestors have set where they show one of its blocks, and whether they are all at hand.
    fn variable_around_blocks(&self, template: &'m str, name: &str) -> (Type<'f>, bool) {
        let blocks_of = |file: &str| self.twig.contexts.flows.get(file).into_iter().flat_map(|flow| flow.blocks());
        let own_blocks: HashSet<&str> = blocks_of(template).map(|(block, _)| block).collect();
        let mut found = Type::default();
        let mut has_all_parents = true;
        let mut files = vec![template];
        let mut visited = 0;
        while let Some(file) = files.get(visited).copied() {
            visited += 1;
            for (_, handover) in blocks_of(file).filter(|(block, _)| block.is_empty() || own_blocks.contains(block)) {
                if let Some(local) = handover.locals.get(name) {
                    found = found.or(&self.of_twig(local, template)).or(&Type::scalar());
                }
                has_all_parents &= !handover.is_open;
            }
            for parent in self.twig.contexts.parents.get(file).into_iter().flatten() {
                match parent.as_deref().filter(|parent| self.twig.contexts.flows.contains_key(parent)) {
                    Some(parent) if !files.contains(&parent) => files.push(parent),
                    Some(_) => {}
                    None => has_all_parents = false,
                }
            }
        }
        (found, has_all_parents)
    }

    pub(super) fn global(&self, name: &str) -> Type<'f> {
        let Some(value) = self.twig.contexts.globals.get(name) else {
            return if name == "app" { self.object(APP_VARIABLE) } else { Type::default() };
        };
        match value.text().and_then(|text| text.strip_prefix('@')) {
            Some(id) => {
                self.model.services.injected_class(self.app, id).map_or(Type::unknown(), |class| self.object(&class))
            }
            None if value.text().is_some_and(|text| text.contains('%')) => Type::unknown(),
            None => self.of_twig(value, ""),
        }
    }

    pub(super) fn macro_parameter(&self, template: &str, of: &str, position: usize, name: &str) -> Type<'f> {
        let Some(calls) = self.twig.contexts.macro_calls.get(&(template.to_owned(), of.to_owned())) else {
            return Type::unknown();
        };
        let given = calls.iter().map(|(from, arguments)| self.of_twig(arguments.argument(position, name), from));
        given.chain([Type::scalar()]).collect()
    }
}

fn is_open(entry: Entry<'_>) -> bool {
    match entry {
        Entry::Rendered(_) => false,
        Entry::Handed(_, handover) => handover.is_open || matches!(handover.to, Recipient::Component(_)),
        Entry::Component(_) | Entry::Open | Entry::Opaque => true,
    }
}
