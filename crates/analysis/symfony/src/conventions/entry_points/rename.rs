//! What a class's rename can change for listeners.

use source::Uncertain;

use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{RenamedClass, caution};

pub fn listener_cautions(model: &Model<'_>, class: &RenamedClass) -> Vec<Uncertain> {
    // With no method given, the listener of `App\Placed` is `onAppPlaced`.
    let derived = format!("on{}", class.old.replace(['\\', '_'], ""));
    let named_after_it = model.entry_points().iter().filter(|entry| entry.method.eq_ignore_ascii_case(&derived));
    let reason = "the method's name may follow from the event's class";
    let mut cautions: Vec<Uncertain> = named_after_it.map(|entry| caution(&entry.place, reason)).collect();

    let listeners = || model.entry_points().iter().filter(|entry| entry.priority.is_some());
    for own in listeners().filter(|entry| entry.place.file == class.file) {
        let rivals = listeners().filter(|other| other.name == own.name && other.priority == own.priority);
        let passed = rivals.filter(|other| class.passes(&other.place.file));
        let reason = format!("this listener and `{}` have one priority, and change their order", own.method);
        cautions.extend(passed.map(|other| caution(&other.place, &reason)));
    }
    cautions
}
