//! From a [`Request`] to its [`Answer`], over every application of the project.

pub mod answer;
mod check;
mod models;
mod request;

use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;

pub use answer::{
    Answer, BlockRow, CallableRow, ComponentRow, ControllerRow, EntryPointRow, EnvVarRow, LinkRow, LoadRow, MacroRow,
    MatchRow, ParameterRow, RouteRow, Row, ServiceRow, TemplateRow, TranslationRow,
};
use answer::{ReasonRow, Report};
pub use models::Models;
pub use request::Request;
use request::{Listing, Query};

use crate::app::{Area, Place, Unresolved};
use crate::conventions::routes::listing as routes;
use crate::conventions::services::listing as container;
use crate::conventions::shared::{Found, Model, rename, usages};
use crate::conventions::stimulus::listing as stimulus;
use crate::conventions::translations::listing as translations;
use crate::conventions::twig::listing as twig;

pub fn answer(kept: &mut Models<'_>, request: &Request) -> Answer {
    match request {
        Request::Syntax { path, text } => Answer::Syntax { fault: syntax::parse(path, text).fault },
        Request::Project(Query::Check) => {
            let checked = kept.checked.take().unwrap_or_else(|| report(kept, &Query::Check));
            Answer::Report(kept.checked.insert(checked).clone())
        }
        Request::Project(query) => Answer::Report(report(kept, query)),
        Request::CheckEarlier { texts } => {
            let earlier = kept.files.with_texts(texts);
            Answer::Report(report(&mut Models::new(&php::Model::new(&earlier)), &Query::Check))
        }
        Request::Rename(renaming) => {
            rename::plan(kept.files, renaming).map_or_else(|refusal| Answer::Refusal { refusal }, Answer::Plan)
        }
    }
}

fn report(kept: &mut Models<'_>, query: &Query) -> Report {
    let files = kept.files;
    let mut results = Vec::new();
    let mut uses = Vec::new();
    let mut unresolved = BTreeSet::new();
    for root in kept.roots.clone() {
        let models = match query {
            Query::List { env, .. } | Query::MatchRoute { env, .. } => std::slice::from_ref(kept.in_env(&root, env)),
            // A use counts in whichever environment it is.
            Query::Usages { .. } | Query::Check => kept.in_every_env(&root),
        };
        for found in run(query, models) {
            results.extend(found.results);
            uses.extend(found.uses);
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
    let unparsable = files
        .unparsable()
        .map(|(file, fault)| ReasonRow { reason: fault.reason.clone(), place: Place::new(file, fault.line) });
    Report {
        results: distinct(results),
        uses: has_uses.then(|| distinct(uses)),
        unresolved: unresolved.into_iter().map(|(place, reason)| ReasonRow { reason, place }).collect(),
        unparsable: unparsable.collect(),
    }
}

/// `models` are one application in its environments.
fn run(query: &Query, models: &[Model<'_>]) -> Vec<Found> {
    match query {
        Query::List { listing, name, .. } => {
            models.iter().map(|model| list(model, *listing, name.as_deref())).collect()
        }
        Query::MatchRoute { url, method, .. } => {
            models.iter().map(|model| routes::match_route(model, url, method)).collect()
        }
        Query::Usages { symbol, path, with_fields } => {
            models.iter().map(|model| usages::usages(model, symbol, path, *with_fields)).collect()
        }
        Query::Check => vec![check::check(models)],
    }
}

fn list(model: &Model<'_>, listing: Listing, name: Option<&str>) -> Found {
    match listing {
        Listing::Routes => routes::routes(model, name),
        Listing::Services => container::services(model, name),
        Listing::Parameters => container::parameters(model, name),
        Listing::EnvVars => container::env_vars(model, name),
        Listing::Templates => twig::templates(model, name),
        Listing::TwigCallables => twig::callables(model, name),
        Listing::Components => twig::components(model, name),
        Listing::Stimulus => stimulus::controllers(model, name),
        Listing::Translations => translations::translations(model, name),
        Listing::EntryPoints => container::entry_points(model),
    }
}

/// Whether an unresolved place could change the answer.
fn bears_on(unresolved: &Unresolved, query: &Query) -> bool {
    match query {
        Query::List { listing, name, .. } => {
            // A computed use matters only where uses are shown, as they are in the rows of these two.
            let shows_uses = name.is_some() || matches!(listing, Listing::Templates | Listing::EntryPoints);
            areas(*listing).contains(&unresolved.area) && (unresolved.defines || shows_uses)
        }
        Query::MatchRoute { .. } => unresolved.area == Area::Route && unresolved.defines,
        // It knows its symbol, and chooses for itself.
        Query::Usages { .. } => false,
        Query::Check => true,
    }
}

fn areas(listing: Listing) -> &'static [Area] {
    match listing {
        Listing::Routes => &[Area::Route],
        Listing::Services => &[Area::Service],
        Listing::Parameters => &[Area::Parameter, Area::Service],
        Listing::EnvVars => &[Area::EnvVar],
        Listing::Templates => &[Area::Template],
        Listing::TwigCallables => &[Area::TwigCallable],
        Listing::Components => &[Area::Component],
        Listing::Stimulus => &[Area::Stimulus],
        // It knows its key, and chooses for itself.
        Listing::Translations => &[],
        Listing::EntryPoints => &[Area::EntryPoint, Area::Service],
    }
}

/// Keeps the first of equal rows.
fn distinct<T: Clone + Eq + Hash>(mut rows: Vec<T>) -> Vec<T> {
    let mut seen = HashSet::new();
    rows.retain(|row| seen.insert(row.clone()));
    rows
}
