//! Renames a route, and keeps the names that Symfony derives from a controller's class and method.

use source::{Change, Edit, FileRange, Files, Refusable, Uncertain};

use super::route::Route;
use super::{ROUTE, Routes};
use crate::app::MethodRef;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{
    Reference, ReferenceRole, RenamedClass, RenamedMember, Renaming, caution, derived,
};

pub fn rename_route(renaming: &Renaming<'_, '_>) -> Refusable<Change> {
    let Renaming { files, models, old, new, .. } = *renaming;
    renaming.refuse_invalid("_.-")?;
    let mut references = renaming.uses();
    for routes in models.iter().map(|model| &model.routes) {
        for route in routes.all.iter().chain(&routes.replaced) {
            references.push(Reference::new(
                &route.name.part(route.canonical_name()),
                ReferenceRole::Definition,
                &route.place,
            ));
        }
        for name in routes.aliased() {
            let place = name.last_run().map(|run| FileRange::at(&run.file, run.span));
            references.extend(place.map(|place| Reference::new(name, ReferenceRole::Certain, &place)));
        }
    }
    models.iter().try_for_each(|model| refuse_aliases(&model.routes, old, new))?;
    renaming.refuse_unless_own(&references)?;

    let mut change = Change::default();
    for model in models {
        for unnamed in unnamed(model, |route| route.canonical_name() == old) {
            let Some(edit) = unnamed.naming(files, new) else { continue };
            references.retain(|reference| reference.place != unnamed.route.place);
            change.edits.push(edit);
            // Symfony numbers a method's unnamed routes, so each later one would get the name of the one before it.
            let is_later =
                |route: &Route| route.controller() == unnamed.route.controller() && route.place > unnamed.route.place;
            keep_names_in(model, is_later, &mut change);
        }
        // `about.de` is the route `about` in one locale.
        let locales: Vec<&Route> = model.routes.named(old).filter(|route| route.name != old).collect();
        let localised =
            model.links_to(ROUTE).filter(|link| locales.iter().any(|route| route.name == link.target.name()));
        change.uncertain.extend(localised.map(|link| renaming.left(&link.place)));
    }
    change.merge(renaming.rewrite(references)?);
    Ok(change)
}

fn refuse_aliases(routes: &Routes, old: &str, new: &str) -> Refusable<()> {
    if routes.named(new).any(|route| route.canonical_name() != new) {
        return Err(format!("the name `{new}` is taken by an alias"));
    }
    match routes.named(old).next().map(Route::canonical_name).filter(|name| *name != old) {
        Some(name) => {
            Err(format!("`{old}` is an alias or one locale of the route `{name}`, and has no rename of its own"))
        }
        None => Ok(()),
    }
}

pub fn follow_class(models: &[&Model<'_>], class: &RenamedClass) -> Change {
    let mut change = keep_names(models, |controller| *controller.owner.name() == class.old);
    change.uncertain.extend(models.iter().flat_map(|model| order_cautions(&model.routes, class)));
    change
}

pub fn follow_members(models: &[&Model<'_>], members: &[RenamedMember]) -> Change {
    keep_names(models, |controller| {
        let mut namesakes = members.iter().filter(|member| member.old == controller.name());
        namesakes.any(|member| member.classes.contains(controller.owner.name().as_str()))
    })
}

/// Writes each derived name of these controllers' routes into its attribute.
fn keep_names(models: &[&Model<'_>], is_renamed: impl Fn(&MethodRef) -> bool) -> Change {
    let is_affected = |route: &Route| route.controller().is_some_and(|name| is_renamed(&MethodRef::parse(&name)));
    let mut change = Change::default();
    for model in models {
        keep_names_in(model, is_affected, &mut change);
    }
    change
}

fn keep_names_in(model: &Model<'_>, is_affected: impl Fn(&Route) -> bool, change: &mut Change) {
    for unnamed in unnamed(model, is_affected) {
        let name = unnamed.route.canonical_name();
        match unnamed.naming(model.app.files, name) {
            Some(edit) => {
                change.edits.push(edit);
                change.notes.push(format!("The route `{name}` keeps that name, which its attribute now gives."));
            }
            None => change.uncertain.push(derived(&unnamed.route.place)),
        }
    }
}

/// The order of their files decides among routes of one priority.
fn order_cautions(routes: &Routes, class: &RenamedClass) -> Vec<Uncertain> {
    let mut cautions = Vec::new();
    for route in routes.all.iter().filter(|route| route.place.file == class.file) {
        let rivals = routes.all.iter().filter(|other| class.passes(&other.place.file) && may_overlap(route, other));
        let reason = format!("this route and `{}` change their order, and may match the same URL", route.name);
        cautions.extend(rivals.map(|other| caution(&other.place, &reason)));
    }
    cautions
}

/// A last placeholder can be left out, or match slashes.
fn may_overlap(left: &Route, right: &Route) -> bool {
    let mut paths = [left, right].map(|route| Vec::from_iter(route.path.split('/')));
    paths.sort_by_key(Vec::len);
    let [shorter, longer] = paths;
    let may_begin = |pattern: &str, other: &str| {
        let Some((start, _)) = pattern.split_once('{') else { return false };
        // A dot goes with the placeholder after it, as in `mugs.{_format}`.
        other.starts_with(start) || start.strip_suffix('.') == Some(other)
    };
    let may_be_as_long = shorter.last().is_some_and(|last| last.ends_with('}') && !last.ends_with(".{_format}"))
        || longer[shorter.len()..].iter().all(|segment| segment.starts_with('{'));
    let mut segments = shorter.iter().zip(&longer);
    left.priority == right.priority
        && may_be_as_long
        && segments.all(|(one, other)| one == other || may_begin(one, other) || may_begin(other, one))
}

/// A route whose attribute has no name.
pub struct Unnamed {
    pub route: Route,
    /// What the class's attribute puts in front of every name.
    prefix: String,
    /// Whether no other class can have a route from the same attribute.
    is_sole: bool,
}

pub fn unnamed(model: &Model<'_>, is_wanted: impl Fn(&Route) -> bool) -> Vec<Unnamed> {
    let app = &model.app;
    let mut found = Vec::new();
    for route in model.routes.all.iter().filter(|route| is_wanted(route)) {
        let Some(controller) = route.controller().map(|controller| MethodRef::parse(&controller)) else { continue };
        let lineage = app.lineage(controller.owner.name());
        let Some(class) = lineage.classes.first() else { continue };
        let on_class = app.attribute_arguments(class.attributes(), "Route");
        let method = lineage.classes.iter().find_map(|owner| owner.member(controller.name()));
        let on_method = method.map(|method| app.attribute_arguments(method.attributes(), "Route")).unwrap_or_default();
        let prefix = on_class.first().and_then(|arguments| arguments.argument(1, "name").text()).unwrap_or_default();
        let mut at_its_place =
            on_method.iter().chain(&on_class).filter(|arguments| arguments.span == route.place.span());
        let is_an_attribute = lineage.classes.iter().any(|owner| owner.path() == route.place.file);
        if is_an_attribute && at_its_place.next().is_some_and(|arguments| arguments.argument(1, "name").is_null()) {
            let shares_place =
                |other: &Route| other.place == route.place && other.canonical_name() != route.canonical_name();
            let is_sole = class.path() == route.place.file && !model.routes.all.iter().any(shares_place);
            found.push(Unnamed { route: route.clone(), prefix: prefix.to_owned(), is_sole });
        }
    }
    found
}

impl Unnamed {
    /// `None` if its attribute cannot hold this name.
    fn naming(&self, files: &Files, name: &str) -> Option<Edit> {
        let own_part = name.strip_prefix(&self.prefix).filter(|_| self.is_sole)?;
        let place = &self.route.place;
        let text = files.listed(&place.file)?.text();
        let (name_start, opening) = (place.start as usize, place.end as usize);
        // A subclass of the attribute may have no parameter `name`.
        if !text.get(name_start..=opening)?.ends_with("Route(") {
            return None;
        }
        let (start, new) = further_argument(text, opening, &format!("name: '{own_part}'"))?;
        Some(Edit { range: FileRange::new(&place.file, start..start), text: new })
    }
}

/// Where and how to write it after the others. `opening` is the offset of their parenthesis.
pub fn further_argument(text: &str, opening: usize, argument: &str) -> Option<(usize, String)> {
    let arguments = text[opening..opening + closing_parenthesis(&text[opening..])?].trim_end();
    // Behind a comment, the argument would be a part of it.
    if arguments.lines().next_back()?.contains(" //") {
        return None;
    }
    let new = match arguments.chars().next_back()? {
        '(' => argument.to_owned(),
        ',' => format!(" {argument},"),
        _ => format!(", {argument}"),
    };
    Some((opening + arguments.len(), new))
}

/// `code` begins with the opening one.
pub fn closing_parenthesis(code: &str) -> Option<usize> {
    let mut depth = 0;
    let mut quote = None;
    let mut letters = code.char_indices();
    while let Some((offset, letter)) = letters.next() {
        match (quote, letter) {
            (Some(_), '\\') => _ = letters.next(),
            (Some(opening), _) if letter == opening => quote = None,
            (None, '\'' | '"') => quote = Some(letter),
            (None, '(') => depth += 1,
            (None, ')') if depth == 1 => return Some(offset),
            (None, ')') => depth -= 1,
            _ => {}
        }
    }
    None
}
