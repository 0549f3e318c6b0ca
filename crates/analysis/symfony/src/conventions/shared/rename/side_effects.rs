//! What a rename can change beside the links: a constant's other uses, the order of files, and names derived from it.

use std::collections::BTreeSet;

use source::{FileRange, Files};

use super::text::{Occurrence, Texts};
use super::{Caution, Edit};
use crate::conventions::routes::Route;
use crate::conventions::shared::Model;

/// Symfony finds these by their tag alone, and makes no key of the id.
const TAGS_WITHOUT_KEYS: [&str; 5] = ["console.", "controller.", "kernel.", "messenger.", "twig."];

/// Where an edit changes what a constant or a variable holds: its uses that are not one of the `sighted` links.
pub fn of_holders(files: &Files, texts: &Texts, edits: &[Edit], sighted: &BTreeSet<FileRange>) -> Vec<Caution> {
    let mut cautions = Vec::new();
    for edit in edits.iter().filter(|edit| edit.file.ends_with(".php")) {
        let Some(holder) = texts.get(&edit.file).and_then(|text| assigned_name(&text[..edit.start])) else { continue };
        let is_local = holder.starts_with('$');
        let holding = Texts::holding(files, holder);
        let is_use = |found: &Occurrence<'_>| {
            if is_local { found.file == edit.file && !found.is_assigned() } else { found.follows_class() }
        };
        let uses: Vec<FileRange> =
            holding.occurrences(holder).into_iter().filter(is_use).map(|found| found.line()).collect();
        let is_only_a_link =
            |place: &FileRange| sighted.contains(place) && uses.iter().filter(|other| *other == place).count() == 1;
        let reason = format!("the value of `{holder}` changes here too");
        cautions.extend(uses.iter().filter(|place| !is_only_a_link(place)).map(|place| Caution::at(place, &reason)));
    }
    cautions
}

/// `before` ends inside a string.
fn assigned_name(before: &str) -> Option<&str> {
    let quote = before.rfind(['\'', '"'])?;
    let target = before[..quote].trim_end().strip_suffix('=')?.trim_end();
    let name = target.rsplit(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)).next()?;
    (!name.is_empty()).then_some(name)
}

pub fn of_tags(model: &Model<'_>, id: &str) -> Option<Caution> {
    let service = model.services.find(&model.app, id)?;
    let may_have_keys = |name: &str| !TAGS_WITHOUT_KEYS.iter().any(|prefix| name.starts_with(prefix));
    let tag = service.tags().into_iter().find(|tag| may_have_keys(&tag.name))?;
    Some(Caution::at(&service.place, &format!("its id can be its key among the services tagged `{}`", tag.name)))
}

/// Symfony loads a folder in the order of its files' names. That decides among routes and listeners of one priority.
pub fn of_file_order(model: &Model<'_>, old_file: &str, new_file: &str) -> Vec<Caution> {
    let is_passed = |place: &FileRange| {
        let file = place.file.as_str();
        old_file.min(new_file) < file && file < old_file.max(new_file)
    };
    let mut cautions = Vec::new();
    for route in model.routes.all.iter().filter(|route| route.place.file == old_file) {
        let rivals = model.routes.all.iter().filter(|other| is_passed(&other.place) && may_overlap(route, other));
        let reason = format!("this route and `{}` change their order, and may match the same URL", route.name);
        cautions.extend(rivals.map(|other| Caution::at(&other.place, &reason)));
    }
    let listeners = || model.entry_points().iter().filter(|entry| entry.priority.is_some());
    for own in listeners().filter(|entry| entry.place.file == old_file) {
        let rivals = listeners()
            .filter(|other| is_passed(&other.place) && (&other.name, other.priority) == (&own.name, own.priority));
        let reason = format!("this listener and `{}` have one priority, and change their order", own.method);
        cautions.extend(rivals.map(|other| Caution::at(&other.place, &reason)));
    }
    cautions
}

/// A last placeholder can be left out, or match slashes.
fn may_overlap(left: &Route, right: &Route) -> bool {
    let is_open = |route: &Route| route.path.ends_with('}');
    let mut segments = left.path.split('/').zip(right.path.split('/'));
    let is_as_long = left.path.split('/').count() == right.path.split('/').count();
    left.priority == right.priority
        && segments.all(|(one, other)| one == other || one.contains('{') || other.contains('{'))
        && (is_as_long || is_open(left) || is_open(right))
}

/// With no method given, the listener of `App\Placed` is `onAppPlaced`.
pub fn of_event_class(model: &Model<'_>, class: &str) -> Vec<Caution> {
    let derived = format!("on{}", class.replace(['\\', '_'], ""));
    let listeners = model.entry_points().iter().filter(|entry| entry.method.eq_ignore_ascii_case(&derived));
    listeners.map(|entry| Caution::at(&entry.place, "the method's name may follow from the event's class")).collect()
}
