//! Renames a route, a template, a service, a parameter, a component, or one of Twig's functions, filters and tests.

use std::collections::{BTreeMap, BTreeSet};

use source::{FileRange, Files};

use super::sightings::{self, Role, Sighting, with_models};
use super::text::{Occurrence, Texts};
use super::{Caution, Edit, Kind, Plan, Refusable, side_effects, tracing, validity};
use crate::app::Target;
use crate::conventions::components::{Component, rename as components};
use crate::conventions::routes::{ROUTE, rename as attributes};
use crate::conventions::shared::Model;
use crate::conventions::twig::TEMPLATE;

pub fn rename_name(files: &Files, kind: Kind, old: &str, new: &str) -> Refusable<Plan> {
    let before = with_models(files, &BTreeMap::new(), |models| Before::read(models, kind, old, new))?;
    if let Some(file) = before.naming_classes.first() {
        return Err(format!("`{old}` is named after its class in `{file}`; rename the class"));
    }
    rewrite(files, kind, old, new, before)
}

/// For a component that is named after a class which is being renamed.
pub fn follow_component(files: &Files, old: &str, new: &str) -> Refusable<Plan> {
    let before = with_models(files, &BTreeMap::new(), |models| Before::read(models, Kind::Component, old, new))?;
    if before.naming_classes.len() > 1 || before.moves.len() > 1 || !before.definitions.is_empty() {
        return Err(format!("several components are called `{old}`"));
    }
    rewrite(files, Kind::Component, old, new, before)
}

fn rewrite(files: &Files, kind: Kind, old: &str, new: &str, before: Before) -> Refusable<Plan> {
    let mut texts = Texts::holding(files, old);
    for place in &before.definitions {
        texts.add(files, &place.file);
    }

    let occurrences = texts.occurrences(old);
    let is_sighted = |occurrence: &Occurrence<'_>| before.lines.contains(&occurrence.line());
    let could_be_it = |occurrence: &&Occurrence<'_>| {
        is_sighted(occurrence) || occurrence.stands_alone() || occurrence.is_in_configuration()
    };
    let mut candidates: Vec<Edit> =
        occurrences.iter().filter(could_be_it).map(|found| found.replaced_by(new)).collect();
    if kind == Kind::Route {
        candidates.extend(endings(&texts, &before.definitions, old, new));
    }
    let mut edits = tracing::confirmed(files, &texts, kind, candidates, |sighting| sighting.name == old);
    edits.extend(before.unnamed.iter().filter_map(|unnamed| unnamed.naming(&texts, new)));
    if kind == Kind::Component {
        edits.extend(components::closing_tags(&texts, &edits, old, new));
    }
    if kind == Kind::Service {
        edits.extend(occurrences.iter().filter(|found| found.begins_inner_id()).map(|found| found.replaced_by(new)));
    }
    edits.sort();
    edits.dedup();

    let after = sightings::after(files, &texts.edited(&edits), kind);
    let is_defined_as = |name: &str| after.iter().any(|seen| seen.name == name && seen.role == Role::Definition);
    if let Some(place) = before.definitions.first().filter(|_| is_defined_as(old) || !is_defined_as(new)) {
        let place = files.cite(place);
        return Err(format!(
            "`{old}` is not spelled at `{place}` in a way that can become `{new}`: it may share a prefix or be derived. Give it its whole name there first"
        ));
    }

    let is_edited =
        |found: &Occurrence<'_>| edits.iter().any(|edit| edit.file == found.file && edit.start == found.start);
    let is_possible = |found: &Occurrence<'_>| before.possible.contains(&found.line());
    let uncertain = occurrences.iter().filter(|found| {
        !is_edited(found) && (found.stands_alone() || is_possible(found) || found.is_in_embedded_twig())
    });
    let still_old = after.iter().filter(|seen| seen.name == old && seen.role == Role::Use);
    let mut cautions = before.cautions;
    cautions.extend(side_effects::of_holders(files, &texts, &edits, &before.lines));
    if let Some(name) = [old, new].into_iter().find(|name| validity::may_be_a_packages(kind, name)) {
        let reason = format!("this is renamed, but a package may have a use of its own for `{name}`");
        cautions.extend(before.definitions.iter().map(|place| Caution::at(place, &reason)));
    }
    Ok(Plan {
        uncertain: uncertain.map(|found| found.replaced_by(new)).collect(),
        left: still_old.filter_map(|seen| seen.place.clone()).chain(before.other_spellings).collect(),
        cautions,
        moves: before.moves,
        unparsable: files
            .unparsable()
            .map(|(file, _)| file.to_owned())
            .filter(|file| texts.get(file).is_some())
            .collect(),
        edits,
        ..Plan::default()
    })
}

/// What the project says of the old name.
#[derive(Default)]
struct Before {
    definitions: Vec<FileRange>,
    /// Of every sighting, and of those that are only possible.
    lines: BTreeSet<FileRange>,
    possible: BTreeSet<FileRange>,
    unnamed: Vec<attributes::Unnamed>,
    moves: Vec<(String, String)>,
    /// The files of the classes from which the name is derived.
    naming_classes: BTreeSet<String>,
    /// The links that reach the same thing by another name, which follows from the old one.
    other_spellings: Vec<FileRange>,
    cautions: Vec<Caution>,
}

impl Before {
    fn read(models: &[Model<'_>], kind: Kind, old: &str, new: &str) -> Refusable<Self> {
        let sightings = sightings::of(models, kind);
        let places = |name: &str, is_wanted: fn(Role) -> bool| -> Vec<FileRange> {
            let wanted = sightings.iter().filter(|seen: &&Sighting| seen.name == name && is_wanted(seen.role));
            wanted.filter_map(|seen| seen.place.clone()).collect()
        };
        let mut before = Self {
            definitions: places(old, |role| role == Role::Definition),
            lines: places(old, |_| true).into_iter().collect(),
            possible: places(old, |role| role == Role::PossibleUse).into_iter().collect(),
            ..Self::default()
        };
        // Twig has names of its own, which are known here only by their uses.
        let takes_name: fn(Role) -> bool = match kind {
            Kind::TwigFunction | Kind::TwigFilter | Kind::TwigTest => |_| true,
            _ => |role| role == Role::Definition,
        };
        if let Some(place) = places(new, takes_name).first() {
            let place = models[0].app.files.cite(place);
            return Err(format!("the name `{new}` is taken at `{place}`"));
        }
        for model in models {
            if let Some(place) = before.definitions.iter().find(|place| !model.app.files.is_listed(&place.file)) {
                return Err(format!("`{old}` belongs to a dependency: `{}`", place.file));
            }
            validity::refuse_provided(model, kind, new)?;
            match kind {
                Kind::Service => before.cautions.extend(side_effects::of_tags(model, old)),
                Kind::Template => before.add_template(model, old, new)?,
                Kind::Route => before.add_route(model, old, new)?,
                Kind::Component => before.add_component(model, old, new)?,
                _ => {}
            }
        }
        if before.definitions.is_empty() && before.moves.is_empty() && before.naming_classes.is_empty() {
            return Err(format!("the project does not define `{old}`"));
        }
        Ok(before)
    }

    fn add_route(&mut self, model: &Model<'_>, old: &str, new: &str) -> Refusable<()> {
        if model.routes.named(new).next().is_some() {
            return Err(format!("the name `{new}` is taken by an alias"));
        }
        if let Some(route) = model.routes.named(old).next().filter(|route| route.canonical_name() != old) {
            return Err(format!(
                "`{old}` is an alias or one locale of the route `{}`, and has no rename of its own",
                route.canonical_name()
            ));
        }
        self.unnamed.extend(attributes::unnamed(model, |route| route.canonical_name() == old));
        // `about.de` is the route `about` in one locale.
        let is_localised = |name: &str| {
            name != old && model.routes.all.iter().any(|route| route.name == name && route.canonical_name() == old)
        };
        let links = model.links.iter().filter(|link| link.target.name_if(ROUTE).is_some_and(|name| is_localised(name)));
        self.other_spellings.extend(links.map(|link| link.place.clone()));
        Ok(())
    }

    fn add_component(&mut self, model: &Model<'_>, old: &str, new: &str) -> Refusable<()> {
        let Model { app, templates, .. } = model;
        if let Some(taken) = model.components.iter().find(|component| component.name == new) {
            return Err(format!("the name `{new}` is taken by `{}`", taken.place.file));
        }
        for component in model.components.iter().filter(|component| component.name == old) {
            if components::is_named_after_class(app, component) {
                self.naming_classes.insert(component.place.file.clone());
            }
            if components::finds_template_by_name(app, component) {
                let movement = components::template_move(model, component, new)?;
                let loads_it = |target: &Target| {
                    target
                        .name_if(TEMPLATE)
                        .is_some_and(|name| templates.file_of(app, name).as_ref() == Some(&movement.0))
                };
                let links =
                    model.links.iter().filter(|link| loads_it(&link.target) && link.place.file != component.place.file);
                self.other_spellings.extend(links.map(|link| link.place.clone()));
                self.add_move(movement);
            }
        }
        Ok(())
    }

    fn add_move(&mut self, movement: (String, String)) {
        if !self.moves.contains(&movement) {
            self.moves.push(movement);
        }
    }

    fn add_template(&mut self, model: &Model<'_>, old: &str, new: &str) -> Refusable<()> {
        let Model { app, templates, .. } = model;
        let candidates = templates.candidates(app, old);
        let Some(file) = candidates.first() else { return Ok(()) };
        if !app.files.is_listed(file) {
            return Err(format!("`{old}` belongs to a dependency: `{file}`"));
        }
        if candidates.len() > 1 || file.contains("/bundles/") {
            return Err(format!("`{file}` overrides another template by its name"));
        }
        let is_its_template = |name: &str| templates.file_of(app, name).as_ref() == Some(file);
        let finds_it = |component: &&Component| {
            is_its_template(&component.template) && components::finds_template_by_name(app, component)
        };
        if let Some(component) = model.components.iter().find(finds_it) {
            return Err(format!("the component `{}` finds `{old}` by its name; rename the component", component.name));
        }
        if let Some(taken) = templates.candidates(app, new).first() {
            return Err(format!("the name `{new}` is taken by `{taken}`"));
        }
        let (namespace, inside) =
            if old.starts_with('@') { old.split_at(old.find('/').unwrap_or(0) + 1) } else { ("", old) };
        let new_inside = new.strip_prefix(namespace).filter(|rest| !rest.contains('@'));
        let (Some(folder), Some(new_inside)) = (file.strip_suffix(inside), new_inside) else {
            return Err(format!("`{new}` is in another namespace than `{old}`"));
        };
        self.add_move((file.clone(), format!("{folder}{new_inside}")));
        let links = model
            .links
            .iter()
            .filter(|link| link.target.name_if(TEMPLATE).is_some_and(|name| name != old && is_its_template(name)));
        self.other_spellings.extend(links.map(|link| link.place.clone()));
        Ok(())
    }
}

/// A class or an import can put a prefix in front of a route's own name. These are the edits of each possible rest.
fn endings(texts: &Texts, definitions: &[FileRange], old: &str, new: &str) -> Vec<Edit> {
    let shared = old.char_indices().zip(new.chars()).take_while(|((_, left), right)| left == right);
    let mut edits = Vec::new();
    for prefix_length in shared.map(|((offset, letter), _)| offset + letter.len_utf8()) {
        let (old_rest, new_rest) = (&old[prefix_length..], &new[prefix_length..]);
        if old_rest.is_empty() || new_rest.is_empty() {
            continue;
        }
        let is_own_name = |found: &Occurrence<'_>| {
            let mut in_file = definitions.iter().filter(|place| place.file == found.file);
            in_file.any(|ref place| found.is_quoted() || (found.is_in_configuration() && **place == found.line()))
        };
        edits.extend(
            texts
                .occurrences(old_rest)
                .iter()
                .filter(|found| is_own_name(found))
                .map(|found| found.replaced_by(new_rest)),
        );
    }
    edits
}
