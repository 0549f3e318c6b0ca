//! Does once for an application what its environments would each do alike.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use syntax::value::Text;

use super::App;
use super::link::{Link, Unresolved};

/// The work that one environment of an application has done for the others, by its type and its key.
#[derive(Default, Clone)]
pub struct SharedWork(Rc<RefCell<FxHashMap<WorkId, Rc<dyn Any>>>>);

type WorkId = (TypeId, String);

/// What a piece of work has read that another environment could have otherwise.
#[derive(Clone)]
pub(super) enum Input {
    Expansion { written: Text, expanded: Text },
    Settings,
}

struct Recording<T> {
    value: Rc<T>,
    inputs: Vec<Input>,
    links: Vec<Rc<Link>>,
    unresolved: Vec<Unresolved>,
}

impl App<'_> {
    /// Later environments get the value, the links and the unresolved places of the first that did this work.
    ///
    /// The work is done again if it reads a setting, or a parameter that differs. It must read nothing else that an
    /// environment changes, such as sections, bundles, services or routes.
    pub fn once<T: Any>(&self, key: &str, work: impl FnOnce() -> T) -> Rc<T> {
        let id = (TypeId::of::<T>(), key.to_owned());
        let earlier = self.shared.0.borrow().get(&id).cloned();
        if let Some(earlier) = earlier.as_ref().and_then(|earlier| earlier.downcast_ref::<Recording<T>>())
            && earlier.inputs.iter().all(|input| self.has_same(input))
        {
            self.links.borrow_mut().extend_from_slice(&earlier.links);
            self.unresolved.borrow_mut().extend_from_slice(&earlier.unresolved);
            return Rc::clone(&earlier.value);
        }
        let recording = self.record(work);
        let value = Rc::clone(&recording.value);
        self.shared.0.borrow_mut().insert(id, Rc::new(recording));
        value
    }

    pub(super) fn note_input(&self, input: Input) {
        for inputs in self.recordings.borrow_mut().iter_mut() {
            inputs.push(input.clone());
        }
    }

    fn record<T>(&self, work: impl FnOnce() -> T) -> Recording<T> {
        let (first_link, first_unresolved) = (self.links.borrow().len(), self.unresolved.borrow().len());
        self.recordings.borrow_mut().push(Vec::new());
        let value = Rc::new(work());
        let inputs = self.recordings.borrow_mut().pop().unwrap_or_default();
        // Each model sorts its links, which is quicker where long runs are in order.
        let links = &mut self.links.borrow_mut()[first_link..];
        links.sort();
        Recording {
            value,
            inputs,
            links: links.to_vec(),
            unresolved: self.unresolved.borrow()[first_unresolved..].to_vec(),
        }
    }

    fn has_same(&self, input: &Input) -> bool {
        let Input::Expansion { written, expanded } = input else { return false };
        let here = self.expand_spelled(written);
        here == *expanded && here.pieces() == expanded.pieces()
    }
}
