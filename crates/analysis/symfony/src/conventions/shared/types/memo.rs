//! Keeps the types that have been inferred, and ends the inference of one that depends on itself.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::Hash;

use super::value_type::Type;

/// Past these, a type is unknown. Real templates stay far below them.
const MAX_DEPTH: usize = 300;
const MAX_STEPS: usize = 20_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    /// Its address, and the template in whose context it is read.
    Expression(usize, String),
    /// The file or class, and the name.
    Named(String, String),
}

enum State {
    /// At this depth.
    Pending(usize),
    Inferred(Type),
}

#[derive(Default)]
pub struct Memo {
    states: RefCell<HashMap<Key, State>>,
    depth: Cell<usize>,
    steps: Cell<usize>,
    /// The least depth of what was still pending when the current inference came back to it.
    circle_start: Cell<Option<usize>>,
}

impl Memo {
    pub fn get_or_infer(&self, key: Key, infer: impl FnOnce() -> Type) -> Type {
        match self.states.borrow().get(&key) {
            Some(State::Inferred(known)) => return known.clone(),
            Some(State::Pending(depth)) => {
                self.close_circle(Some(*depth));
                return Type::default();
            }
            None => {}
        }
        let depth = self.depth.get();
        self.steps.set(if depth == 0 { 0 } else { self.steps.get() + 1 });
        if depth > MAX_DEPTH || self.steps.get() > MAX_STEPS {
            return Type::unknown();
        }
        self.states.borrow_mut().insert(key.clone(), State::Pending(depth));
        self.depth.set(depth + 1);
        let earlier_circle = self.circle_start.take();
        let inferred = infer();
        self.depth.set(depth);
        // Inside a circle, only a part of the type has been seen.
        let open_circle = self.circle_start.replace(earlier_circle).filter(|start| *start < depth);
        self.close_circle(open_circle);
        match open_circle {
            Some(_) => self.states.borrow_mut().remove(&key),
            None => self.states.borrow_mut().insert(key, State::Inferred(inferred.clone())),
        };
        inferred
    }

    fn close_circle(&self, start: Option<usize>) {
        self.circle_start.set(self.circle_start.get().into_iter().chain(start).min());
    }
}
