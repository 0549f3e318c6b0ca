//! Keeps inferred types, and settles those that depend on themselves, as in `$node = $node->next`.
//!
//! A type that is met inside its own inference counts as having no value yet. Whenever a type then changes, those that
//! have read it are inferred again. So the work grows with the dependencies, and not with the paths through them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Type;

/// Past either of these, a type is unknown.
const MOST_CHANGES: usize = 64;
const MOST_DEPTH: usize = 4000;

pub struct Solver<'a, K> {
    state: RefCell<State<'a, K>>,
}

struct State<'a, K> {
    types: FxHashMap<K, Type<'a>>,
    /// These have been inferred since the outermost question began, and can still change.
    unsettled: FxHashMap<K, Unsettled<K>>,
    active: Vec<K>,
    outdated: VecDeque<K>,
    is_outdated: FxHashSet<K>,
}

struct Unsettled<K> {
    readers: Vec<K>,
    changes: usize,
}

impl<K> Default for Solver<'_, K> {
    fn default() -> Self {
        let state = State {
            types: FxHashMap::default(),
            unsettled: FxHashMap::default(),
            active: Vec::new(),
            outdated: VecDeque::new(),
            is_outdated: FxHashSet::default(),
        };
        Self { state: RefCell::new(state) }
    }
}

impl<'a, K: Copy + Eq + Hash> Solver<'a, K> {
    /// `infer` must be the same function on each call, and asks this solver for the types that it needs.
    pub fn solve(&self, key: K, infer: &dyn Fn(K) -> Type<'a>) -> Type<'a> {
        if !self.state.borrow().types.contains_key(&key) {
            let depth = self.state.borrow().active.len();
            if depth > MOST_DEPTH {
                return Type::unknown();
            }
            self.state.borrow_mut().begin(key);
            self.update(key, infer);
            if depth == 0 {
                while let Some(outdated) = self.next_outdated() {
                    self.update(outdated, infer);
                }
                self.state.borrow_mut().unsettled = FxHashMap::default();
            }
        }
        self.state.borrow_mut().read(key)
    }

    fn next_outdated(&self) -> Option<K> {
        let mut state = self.state.borrow_mut();
        let key = state.outdated.pop_front()?;
        state.is_outdated.remove(&key);
        Some(key)
    }

    fn update(&self, key: K, infer: &dyn Fn(K) -> Type<'a>) {
        self.state.borrow_mut().active.push(key);
        let inferred = infer(key);
        let mut state = self.state.borrow_mut();
        state.active.pop();
        state.store(key, inferred);
    }
}

impl<'a, K: Copy + Eq + Hash> State<'a, K> {
    fn begin(&mut self, key: K) {
        self.types.insert(key, Type::default());
        self.unsettled.insert(key, Unsettled { readers: Vec::new(), changes: 0 });
    }

    fn read(&mut self, key: K) -> Type<'a> {
        if let (Some(reader), Some(unsettled)) = (self.active.last(), self.unsettled.get_mut(&key)) {
            unsettled.readers.push(*reader);
        }
        self.types[&key].clone()
    }

    fn store(&mut self, key: K, inferred: Type<'a>) {
        let Some(unsettled) = self.unsettled.get_mut(&key) else { return };
        let inferred = if unsettled.changes < MOST_CHANGES { inferred } else { Type::unknown() };
        if self.types[&key] == inferred {
            return;
        }
        unsettled.changes += 1;
        self.types.insert(key, inferred);
        // Each reader comes back to the list when it reads again.
        let readers = unsettled.readers.drain(..);
        self.outdated.extend(readers.filter(|reader| self.is_outdated.insert(*reader)));
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// Each type is the union of its neighbours', and the first also has a value of its own.
    fn infer(solver: &Solver<'static, usize>, key: usize, graph: &[Vec<usize>], count: &Cell<usize>) -> Type<'static> {
        solver.solve(key, &|key| {
            count.set(count.get() + 1);
            let own = (key == 0).then(Type::scalar);
            graph[key].iter().map(|next| infer(solver, *next, graph, count)).chain(own).collect()
        })
    }

    #[test]
    fn the_inferences_of_a_cycle_grow_with_its_size() {
        for size in [12_usize, 24, 36, 120] {
            let complete = (0..size).map(|_| (0..size).collect()).collect::<Vec<_>>();
            let chain = (0..size).map(|key| vec![key.saturating_sub(1), (key + 1).min(size - 1)]).collect();
            for graph in [complete, chain] {
                let (solver, count) = (Solver::default(), Cell::new(0));
                assert!((0..size).all(|key| infer(&solver, key, &graph, &count) == Type::scalar()));
                assert!(count.get() <= 4 * size, "{} inferences for {size} types", count.get());
            }
        }
    }
}
