//! Every place where the models of a project see a name of one kind.

use std::collections::{BTreeMap, BTreeSet};

use source::{FileRange, Files};

use super::Kind;
use super::text::line_start;
use crate::app::{App, PARAMETER, Strength, Target, application_roots, environments};
use crate::conventions::components::{COMPONENT, rename as components};
use crate::conventions::routes::ROUTE;
use crate::conventions::services::SERVICE;
use crate::conventions::shared::{DEFAULT_ENV, Model};
use crate::conventions::stimulus::{CONTROLLER, MemberKind};
use crate::conventions::translations::rename as translations;
use crate::conventions::twig::{RENDERS, TEMPLATE};
use crate::conventions::twig_callables::CallableKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Definition,
    Use,
    PossibleUse,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting {
    pub name: String,
    pub role: Role,
    /// `None` for a route's alias, which keeps no place.
    pub place: Option<FileRange>,
    /// Of a member, what its link has in front of the name: `App\Shop::` or `cart#`. Of a translation, its domain.
    pub owner: String,
}

/// Gives `read` the project's applications in each of their environments, as if `stand_ins` were on the disk.
pub fn with_models<T>(files: &Files, stand_ins: &BTreeMap<String, String>, read: impl FnOnce(&[Model<'_>]) -> T) -> T {
    let files = &files.with_texts(stand_ins);
    let php = crate::php_model(files);
    let roots = application_roots(files);
    let mut models = Vec::new();
    for root in &roots {
        models.extend(environments(files, root).iter().map(|env| Model::of(App::open(&php, &roots, root, env))));
    }
    read(&models)
}

/// For what no environment changes.
pub fn with_default_models<T>(files: &Files, read: impl FnOnce(&[Model<'_>]) -> T) -> T {
    let php = crate::php_model(files);
    let roots = application_roots(files);
    read(&Vec::from_iter(roots.iter().map(|root| Model::of(App::open(&php, &roots, root, DEFAULT_ENV)))))
}

pub fn of(models: &[Model<'_>], kind: Kind) -> BTreeSet<Sighting> {
    let mut found = BTreeSet::new();
    for model in models {
        let defined = definitions(model, kind).into_iter();
        found.extend(defined.map(|(name, place)| Sighting {
            name,
            role: Role::Definition,
            place: Some(place),
            owner: String::new(),
        }));
        for link in &model.links {
            let Some(name) = name_in(&link.target, kind) else { continue };
            // Something other than Twig may have templates of its own.
            let is_rendered_elsewhere = link.strength == Strength::Optional && link.kind == RENDERS;
            let role = if link.strength == Strength::Possible || is_rendered_elsewhere {
                Role::PossibleUse
            } else {
                Role::Use
            };
            let owner = link.target.to_string().strip_suffix(name).unwrap_or_default().to_owned();
            found.insert(Sighting { name: name.to_owned(), role, place: Some(link.place.clone()), owner });
        }
        let used = |name: &str, place| Sighting { name: name.to_owned(), role: Role::Use, place, owner: String::new() };
        match kind {
            Kind::Route => found.extend(model.routes.aliased().map(|name| used(name, None))),
            Kind::Translation => found.extend(translations::sightings_in(model)),
            Kind::Member => {
                found.extend(model.entry_points().iter().map(|entry| used(&entry.method, Some(entry.place.clone()))));
            }
            _ => {}
        }
    }
    let files = models[0].app.files;
    found
        .into_iter()
        .map(|seen| Sighting { place: seen.place.map(|place| line_start(files, &place)), ..seen })
        .collect()
}

/// The places are those of the files as they are now.
pub fn after(files: &Files, edited: &BTreeMap<String, String>, kind: Kind) -> Vec<Sighting> {
    with_models(files, edited, |models| {
        let earlier = |place: FileRange| nth_line(files, &place.file, models[0].app.files.line_of(&place));
        of(models, kind).into_iter().map(|seen| Sighting { place: seen.place.map(earlier), ..seen }).collect()
    })
}

pub fn nth_line(files: &Files, path: &str, line: u32) -> FileRange {
    let lines = files.get(path).into_iter().flat_map(|file| file.text().split_inclusive('\n'));
    let start = lines.take(line as usize - 1).map(str::len).sum();
    FileRange::new(path, start..start)
}

pub fn callable_kind(kind: Kind) -> Option<CallableKind> {
    match kind {
        Kind::TwigFunction => Some(CallableKind::Function),
        Kind::TwigFilter => Some(CallableKind::Filter),
        Kind::TwigTest => Some(CallableKind::Test),
        _ => None,
    }
}

/// Those that spell the name. A template is defined by its file, and a member by its class.
fn definitions(model: &Model<'_>, kind: Kind) -> Vec<(String, FileRange)> {
    let app = &model.app;
    match kind {
        Kind::Route => {
            model.routes.all.iter().map(|route| (route.canonical_name().to_owned(), route.place.clone())).collect()
        }
        Kind::Service => {
            model.services.all(app).iter().map(|service| (service.id.to_string(), service.place.clone())).collect()
        }
        Kind::Parameter => {
            app.parameters.iter().map(|(name, parameter)| (name.clone(), parameter.place.clone())).collect()
        }
        Kind::TwigFunction | Kind::TwigFilter | Kind::TwigTest => {
            let callables = model.callables.iter().filter(|callable| Some(callable.kind) == callable_kind(kind));
            callables.map(|callable| (callable.name.to_string(), callable.place.clone())).collect()
        }
        Kind::Component => {
            let with_class = model.components.iter().filter(|component| component.class.is_some());
            let named = with_class.filter(|component| !components::is_named_after_class(app, component));
            named.map(|component| (component.name.to_string(), component.place.clone())).collect()
        }
        Kind::Template | Kind::Member | Kind::Translation | Kind::Block | Kind::StimulusController => Vec::new(),
    }
}

fn name_in(target: &Target, kind: Kind) -> Option<&str> {
    match (kind, target) {
        (Kind::Service, Target::Method(method)) => Some(method.owner.name().as_str()),
        (Kind::Member, Target::Method(method)) => method.method.as_deref(),
        (Kind::StimulusController, _) if MemberKind::of(target).is_some() => Some(target.owner()),
        (Kind::StimulusController, _) => target.name_if(CONTROLLER),
        (Kind::Member, _) => target.name_if(MemberKind::Action.names()),
        (Kind::Route, _) => target.name_if(ROUTE),
        (Kind::Template, _) => target.name_if(TEMPLATE),
        (Kind::Component, _) => target.name_if(COMPONENT),
        (Kind::Service, _) => target.name_if(SERVICE),
        (Kind::Parameter, _) => target.name_if(PARAMETER),
        _ => target.name_if(callable_kind(kind)?.names()),
    }
}
