//! A list is changed item by item, so that its layout and its comments stay.

use report::Error;
use serde_json::Value;
use similar::{Algorithm, capture_diff_slices};

/// Each index is into the list as the steps before have left it.
pub enum Step<'a> {
    /// Of a text.
    Replace(usize, &'a Value),
    Insert(usize, &'a Value),
    Remove(usize),
}

/// A flag with a new value is still the same item.
pub fn steps<'a>(present: &[Value], wanted: &'a [Value]) -> Vec<Step<'a>> {
    let names = |items: &[Value]| -> Vec<Option<String>> {
        items.iter().map(|item| Some(item.as_str()?.split('=').next()?.to_owned())).collect()
    };
    let mut steps = Vec::new();
    let (mut old_items, mut new_items) = (present.iter(), wanted.iter());
    let mut index = 0;
    for run in capture_diff_slices(Algorithm::Myers, &names(present), &names(wanted)) {
        let mut old = old_items.by_ref().take(run.old_range().len());
        for new in new_items.by_ref().take(run.new_range().len()) {
            match old.next() {
                Some(old) if old == new => {}
                Some(Value::String(_)) => steps.push(Step::Replace(index, new)),
                Some(_) => steps.extend([Step::Remove(index), Step::Insert(index, new)]),
                None => steps.push(Step::Insert(index, new)),
            }
            index += 1;
        }
        steps.extend(old.map(|_| Step::Remove(index)));
    }
    steps
}

pub fn lost_comment(key: &str, item: impl std::fmt::Display) -> Error {
    Error::usage(format!("in its `{key}`, a comment would go with {item}"))
        .hint("give that option again, or remove it and its comment yourself; nothing was changed")
}
