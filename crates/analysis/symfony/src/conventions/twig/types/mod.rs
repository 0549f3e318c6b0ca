//! The types of Twig's expressions. They are PHP's, as `render()` and other templates hand them over.

mod attributes;
mod contexts;
mod variables;

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use contexts::Contexts;
use php::{Array, Solver, Type};
use syntax::Carried;
use syntax::value::{Derivation, Node, Value};

use crate::conventions::shared::Model;
use crate::conventions::shared::types::{Resolver, Types};

pub struct Inference<'m, 'f> {
    contexts: Contexts<'m>,
    /// What a loop's body sets each variable to for its next round.
    carried: HashMap<ByAddress<'m>, Vec<&'m Node>>,
    solver: Solver<'f, Subject<'m>>,
}

/// What a type is inferred for, in the context of a template.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject<'m> {
    Expression { expression: ByAddress<'m>, template: &'m str },
    Variable { name: &'m str, template: &'m str },
}

#[derive(Clone, Copy)]
struct ByAddress<'m>(&'m Derivation);

impl PartialEq for ByAddress<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for ByAddress<'_> {}

impl Hash for ByAddress<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl<'m, 'f> Inference<'m, 'f> {
    pub fn new(model: &'m Model<'f>) -> Self {
        let contexts = Contexts::load(model);
        let mut carried: HashMap<_, Vec<_>> = HashMap::new();
        for Carried { variable, next } in contexts.flows.values().flat_map(|flow| &flow.carried) {
            if let Some(variable) = variable.derivation() {
                carried.entry(ByAddress(variable)).or_default().push(next);
            }
        }
        Self { contexts, carried, solver: Solver::default() }
    }
}

impl<'m, 'f> Types<'m, 'f> {
    /// `template` is the file whose context the expression reads.
    pub fn of_twig(&self, node: &'m Node, template: &'m str) -> Type<'f> {
        match &node.value {
            _ if node.typed.is_some() => self.of_php(node),
            Value::Unknown | Value::Constant(..) => Type::unknown(),
            Value::Null | Value::Bool(_) | Value::Text(_) | Value::Concat(_) => Type::scalar(),
            Value::Either(branches) => branches.iter().map(|branch| self.of_twig(branch, template)).collect(),
            Value::Array(items) => {
                let mut array = Array::default();
                for item in items {
                    array.insert(item.name(), self.of_twig(&item.node, template));
                }
                array.into()
            }
            Value::Derived(derivation) => {
                self.solve(Subject::Expression { expression: ByAddress(derivation), template })
            }
        }
    }

    /// It does not exist if nothing that renders the template gives it.
    pub fn variable(&self, template: &'m str, name: &'m str) -> Type<'f> {
        self.solve(Subject::Variable { name, template })
    }

    fn solve(&self, subject: Subject<'m>) -> Type<'f> {
        self.twig.solver.solve(subject, &|subject| match subject {
            Subject::Expression { expression, template } => {
                let later = self.twig.carried.get(&expression).into_iter().flatten();
                let later = later.map(|next| self.of_twig(next, template));
                later.chain([self.of_derivation(expression.0, template)]).collect()
            }
            Subject::Variable { name, template } => self.infer_variable(template, name),
        })
    }

    fn of_derivation(&self, derivation: &'m Derivation, template: &'m str) -> Type<'f> {
        let Resolver { php, from } = self.resolver;
        let type_of = |node| self.of_twig(node, template);
        match derivation {
            Derivation::Scalar => Type::scalar(),
            Derivation::Variable { value, .. } => type_of(value),
            Derivation::Element(iterated) => php.element(from, &type_of(iterated)),
            Derivation::Index { receiver, key } => match key.text() {
                Some(key) => type_of(receiver).flat_map(|value| self.of_entry(value, key)),
                None => php.element(from, &type_of(receiver)),
            },
            Derivation::Merged(parts) => php.merged(from, &parts.iter().map(type_of).collect::<Vec<_>>()),
            Derivation::Context(name) => self.variable(template, name),
            Derivation::Global(name) => self.global(name),
            Derivation::MacroParameter { of, position, name } => self.macro_parameter(template, of, *position, name),
            Derivation::Attribute { receiver, name, is_call } => match name.text() {
                Some(name) => self.of_attribute(&type_of(receiver), name, *is_call),
                None => Type::unknown(),
            },
            Derivation::TwigFunction { name, .. } => self.of_twig_function(name),
            Derivation::Filter { name, input, arguments } => self.of_filter(name, input, arguments, template),
            // The others are PHP's, and have their types from its reader.
            _ => Type::unknown(),
        }
    }
}
