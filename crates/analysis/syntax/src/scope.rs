//! The local variables at one point of a walk through PHP or Twig, each with what it may hold.

use php_ast::Span;

use std::collections::HashMap;

use crate::value::Derivation;
use crate::value::{Node, Value};

/// Each value can refer to the one before it. This bounds the length of that chain.
const MAX_ASSIGNMENTS: usize = 2000;

#[derive(Default)]
pub struct Scope {
    variables: HashMap<String, Node>,
    /// Each assignment, with what the variable was before it.
    history: Vec<(String, Option<Node>)>,
}

/// A point of the walk.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl Scope {
    pub fn get(&self, name: &str, span: Span) -> Option<Node> {
        self.variables.get(name).map(|variable| Node::new(span, variable.value.clone()))
    }

    pub fn assign(&mut self, name: &str, value: Node) {
        let span = value.span;
        let value = if self.history.len() < MAX_ASSIGNMENTS { value } else { Node::unknown(span) };
        let variable = Node::derived(span, Derivation::Variable { name: name.to_owned(), value });
        let before = self.variables.insert(name.to_owned(), variable);
        self.history.push((name.to_owned(), before));
    }

    pub fn mark(&self) -> Mark {
        Mark(self.history.len())
    }

    /// Forgets what was assigned since, and gives the last value of each such variable.
    pub fn leave(&mut self, Mark(length): Mark) -> Vec<(String, Node)> {
        let mut assigned: Vec<(String, Node)> = Vec::new();
        for (name, before) in self.history.split_off(length.min(self.history.len())).into_iter().rev() {
            let last = match before {
                Some(before) => self.variables.insert(name.clone(), before),
                None => self.variables.remove(&name),
            };
            if !assigned.iter().any(|(other, _)| *other == name) {
                assigned.extend(last.map(|last| (name, last)));
            }
        }
        assigned
    }

    /// Ends code that may not have run. `unassigned` gives what a variable was that this scope did not have.
    pub fn leave_branch(&mut self, mark: Mark, unassigned: impl Fn(&str) -> Node) {
        // A `break` or an exception can end it after any of its assignments.
        let overwritten = self.history.get(mark.0..).unwrap_or_default().to_vec();
        for (name, last) in self.leave(mark) {
            let span = last.span;
            let mut earlier = overwritten.iter().filter(|(other, _)| *other == name).map(|(_, before)| before.clone());
            let before = earlier.next().flatten().unwrap_or_else(|| unassigned(&name));
            let values = [before, last].into_iter().chain(earlier.flatten()).collect();
            self.assign(&name, Node::new(span, Value::Either(values)));
        }
    }

    pub fn snapshot(&self) -> HashMap<String, Node> {
        self.variables.clone()
    }
}
