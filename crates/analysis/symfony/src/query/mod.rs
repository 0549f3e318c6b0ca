//! From a [`Query`] to its [`Report`], over every application of the project.

pub mod answer;
mod check;
mod request;
mod usages;

use std::collections::{BTreeSet, HashSet};

use answer::{ReasonRow, shown};
pub use request::Query;
use serde_json::json;
use source::{FileRange, Files, RangeSet};
use syntax::Language;
pub use usages::Declared;
use usages::Usages;

use crate::app::Unresolved;
use crate::conventions::routes::{ROUTE, Route, match_route, unnamed};
use crate::conventions::shared::rename::Texts;
use crate::conventions::shared::{DEFAULT_ENV, Found, LinkRow, Model, Models, Report, Survey, UnusedName};

pub fn answer(kept: &mut Models<'_>, query: &Query) -> Report {
    match query {
        Query::Check => {
            let checked = kept.checked.take().unwrap_or_else(|| report(kept, query));
            kept.checked.insert(checked).clone()
        }
        Query::CheckEarlier { texts } => {
            let earlier = kept.files.with_texts(texts);
            report(&mut Models::new(&crate::php_model(&earlier)), &Query::Check)
        }
        _ => report(kept, query),
    }
}

/// The uses by convention of a symbol, which is all of these declarations. A rename needs none in Twig, Doctrine or
/// forms, since it judges those by itself.
pub fn links(kept: &mut Models<'_>, family: &[Declared], with_fields: bool) -> Vec<LinkRow> {
    let models = kept.all().into_iter();
    let mut links: Vec<_> = models.flat_map(|model| usages::usages(model, family, with_fields).links).collect();
    let mut seen = HashSet::new();
    links.retain(|link| seen.insert(link.clone()));
    links
}

pub fn is_service(kept: &mut Models<'_>, class: &str) -> bool {
    kept.roots.clone().iter().any(|root| {
        let Model { app, services, .. } = kept.in_env(root, DEFAULT_ENV);
        services.find(app, class).is_some() && services.injected_class(app, class).is_some()
    })
}

/// Gives the name and place of each route that Symfony names after a controller in this namespace.
pub fn unnamed_routes(kept: &mut Models<'_>, namespace: &str) -> Vec<(String, FileRange)> {
    let prefix = format!("{namespace}\\");
    let is_inside = |route: &Route| route.controller().is_some_and(|controller| controller.starts_with(&prefix));
    let mut found = Vec::new();
    for root in kept.roots.clone() {
        let routes = unnamed(kept.in_env(&root, DEFAULT_ENV), is_inside).into_iter();
        found.extend(routes.map(|unnamed| (unnamed.route.name.to_string(), unnamed.route.place)));
    }
    found
}

/// The names that nothing uses, of those that are defined in a file which `is_inside` accepts.
pub fn unused(kept: &mut Models<'_>, is_inside: &dyn Fn(&str) -> bool) -> Vec<UnusedName> {
    let (files, models) = (kept.files, kept.all());
    let survey = Survey::new(files, &models, is_inside);
    crate::conventions::all().flat_map(|convention| convention.unused(&survey)).collect()
}

/// Gives the name and place of each method of a Stimulus controller.
pub fn stimulus_methods(kept: &mut Models<'_>) -> BTreeSet<(String, FileRange)> {
    let controllers = kept.all().into_iter().flat_map(|model| model.stimulus().controllers.values());
    controllers.flat_map(|controller| controller.methods.clone()).collect()
}

pub fn report(kept: &mut Models<'_>, query: &Query) -> Report {
    let files = kept.files;
    let mut results = Vec::new();
    let mut uses = Vec::new();
    let mut definitions = Vec::new();
    let mut unresolved = BTreeSet::new();
    if matches!(query, Query::Check) {
        check::prepare(kept);
    }
    for root in kept.roots.clone() {
        let models = match query {
            Query::List { env, .. } | Query::MatchRoute { env, .. } => std::slice::from_ref(kept.in_env(&root, env)),
            // A use counts in whichever environment it is.
            Query::Usages(_) | Query::Check | Query::CheckEarlier { .. } => kept.in_every_env(&root),
        };
        for found in run(query, models) {
            results.extend(found.results);
            uses.extend(found.uses);
            definitions.extend(found.definitions);
            unresolved.extend(found.unresolved);
        }
        // Afterwards, since a query can come upon more.
        for model in models {
            for entry in model.app.unresolved().iter().filter(|entry| bears_on(entry, query)) {
                unresolved.insert((entry.place.clone(), entry.reason.clone()));
            }
        }
    }
    let has_uses = matches!(query, Query::List { name: Some(_), .. });
    let strings = match query {
        Query::List { listing, name: Some(name), .. } if listing.has_distinctive_names => {
            other_strings(files, name, &uses.iter().map(|link| &link.place).chain(&definitions).collect())
        }
        _ => Vec::new(),
    };
    let unparsable =
        files.unparsable().map(|(file, fault)| json!({ "reason": fault.reason, "file": file, "line": fault.line }));
    let unresolved = unresolved.into_iter().map(|(place, reason)| ReasonRow { reason, place });
    Report {
        results: shown(files, results),
        uses: has_uses.then(|| shown(files, uses)),
        strings: shown(files, strings),
        unresolved: shown(files, unresolved),
        unparsable: unparsable.collect(),
    }
}

/// Gives the strings in code that equal a name, and are not among its `known` places.
fn other_strings(files: &Files, name: &str, known: &RangeSet) -> Vec<FileRange> {
    let mut strings = Texts::holding(files, name).occurrences(name);
    strings
        .retain(|found| found.is_quoted() && matches!(Language::of(found.file), Some(Language::Php | Language::Twig)));
    strings.iter().map(|found| found.range()).filter(|range| !known.overlaps(range)).collect()
}

/// `models` are one application in its environments.
fn run(query: &Query, models: &[Model<'_>]) -> Vec<Found> {
    match query {
        Query::List { listing, name, .. } => {
            models.iter().map(|model| (listing.list)(model, name.as_deref())).collect()
        }
        Query::MatchRoute { url, method, .. } => models.iter().map(|model| match_route(model, url, method)).collect(),
        Query::Usages(declared) => {
            let in_model = |model| {
                let Usages { links, mut unresolved } = usages::usages(model, std::slice::from_ref(declared), true);
                unresolved.extend(usages::doubts(model, declared));
                Found { unresolved, ..Found::without_uses(links) }
            };
            models.iter().map(in_model).collect()
        }
        Query::Check | Query::CheckEarlier { .. } => vec![check::check(models)],
    }
}

/// Whether an unresolved place could change the answer.
fn bears_on(unresolved: &Unresolved, query: &Query) -> bool {
    match query {
        Query::List { listing, name, .. } => {
            let shows_uses = name.is_some() || listing.has_uses_in_rows;
            listing.kinds.contains(&unresolved.kind) && (unresolved.defines || shows_uses)
        }
        Query::MatchRoute { .. } => unresolved.kind == ROUTE && unresolved.defines,
        // Each convention has chosen those that concern the symbol.
        Query::Usages(_) => false,
        Query::Check | Query::CheckEarlier { .. } => true,
    }
}
