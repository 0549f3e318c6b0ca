//! The type of a variable that a template has not set itself.

use std::collections::HashSet;

use syntax::Recipient;

use super::Types;
use super::access::Access;
use super::contexts::Entry;
use super::memo::Key;
use super::twig::APP_VARIABLE;
use super::value_type::Type;

impl Types<'_, '_> {
    /// It does not exist if nothing that renders the template gives it.
    pub fn variable(&self, template: &str, name: &str) -> Type {
        self.memo.get_or_infer(Key::Named(template.to_owned(), name.to_owned()), || {
            let flow = self.contexts.flows.get(template);
            if let Some(hint) = flow.and_then(|flow| flow.declared.get(name)) {
                return self.of_hint(hint);
            }
            let entries = self.contexts.entries.get(template).map_or(&[Entry::Opaque][..], Vec::as_slice);
            let mut found: Type = entries.iter().map(|entry| self.variable_of_entry(*entry, name)).collect();
            let global = self.global(name);
            // What is not known to be passed is surely the global.
            found.is_unknown &= !global.exists();
            found.add(global);
            let (around_blocks, has_all_parents) = self.variable_around_blocks(template, name);
            found.add(around_blocks);
            let is_open = !has_all_parents || entries.iter().any(|entry| is_open(*entry));
            found.is_unknown |= is_open && !found.exists();
            found.is_plain |= flow.is_some_and(|flow| flow.guarded_variables.contains(name));
            found
        })
    }

    fn variable_of_entry(&self, entry: Entry<'_>, name: &str) -> Type {
        let in_array = |variables: Type| {
            let mut found = variables.get(name);
            found.is_unknown |= variables.is_unknown && !variables.entries.contains_key(name);
            found
        };
        match entry {
            Entry::Opaque => Type::unknown(),
            Entry::Open => Type::default(),
            Entry::Rendered(variables) => in_array(self.of_php(variables)),
            Entry::Component(class) => self.component_variable(class, name),
            Entry::Handed(from, handover) => {
                let variables = self.of(&handover.variables, from);
                if let Some(passed) = variables.entries.get(name) {
                    // It may be passed and yet not exist, which is said where it is passed.
                    return [passed.clone(), Type::plain()].into_iter().collect();
                }
                let mut found = in_array(variables);
                match handover.locals.get(name) {
                    Some(local) => found.add([self.of(local, from), Type::plain()].into_iter().collect()),
                    None if handover.with_context => found.add(self.variable(from, name)),
                    None => {}
                }
                found
            }
        }
    }

    fn component_variable(&self, class: &str, name: &str) -> Type {
        if matches!(name, "this" | "computed") {
            return Type::object(class);
        }
        if name == "form"
            && let Some(form) = self.of_own_member(class, "instantiateForm")
        {
            return form;
        }
        let members = Access::Exposed.members(&self.classes, class, name);
        members.iter().filter_map(|member| self.of_own_member(class, member)).collect()
    }

    /// What the template's ancestors have set where they show one of its blocks, and whether they are all at hand.
    fn variable_around_blocks(&self, template: &str, name: &str) -> (Type, bool) {
        let blocks_of = |file: &str| self.contexts.flows.get(file).into_iter().flat_map(|flow| flow.blocks());
        let own_blocks: HashSet<&str> = blocks_of(template).map(|(block, _)| block).collect();
        let mut found = Type::default();
        let mut has_all_parents = true;
        let mut files = vec![template];
        let mut visited = 0;
        while let Some(file) = files.get(visited).copied() {
            visited += 1;
            for (_, handover) in blocks_of(file).filter(|(block, _)| block.is_empty() || own_blocks.contains(block)) {
                found.add(handover.locals.get(name).map(|local| self.of(local, template)).unwrap_or_default());
                found.is_plain |= handover.locals.contains_key(name);
                has_all_parents &= !handover.is_open;
            }
            for parent in self.contexts.parents.get(file).into_iter().flatten() {
                match parent.as_deref().filter(|parent| self.contexts.flows.contains_key(parent)) {
                    Some(parent) if !files.contains(&parent) => files.push(parent),
                    Some(_) => {}
                    None => has_all_parents = false,
                }
            }
        }
        (found, has_all_parents)
    }

    pub(super) fn global(&self, name: &str) -> Type {
        let Some(value) = self.contexts.globals.get(name) else {
            return if name == "app" { Type::object(APP_VARIABLE) } else { Type::default() };
        };
        match value.text().and_then(|text| text.strip_prefix('@')) {
            Some(id) => {
                self.model.services.injected_class(self.app, id).map_or(Type::unknown(), |class| Type::object(&class))
            }
            None if value.text().is_some_and(|text| text.contains('%')) => Type::unknown(),
            None => self.of_php(value),
        }
    }

    pub(super) fn macro_parameter(&self, template: &str, of: &str, position: usize, name: &str) -> Type {
        let Some(calls) = self.contexts.macro_calls.get(&(template.to_owned(), of.to_owned())) else {
            return Type::unknown();
        };
        let given = calls.iter().map(|(from, arguments)| self.of(arguments.argument(position, name), from));
        given.chain([Type::plain()]).collect()
    }
}

fn is_open(entry: Entry<'_>) -> bool {
    match entry {
        Entry::Rendered(_) => false,
        Entry::Handed(_, handover) => handover.is_open || matches!(handover.to, Recipient::Component(_)),
        Entry::Component(_) | Entry::Open | Entry::Opaque => true,
    }
}
