//! Every place where the models of a project see a name of one kind.

use std::collections::{BTreeMap, BTreeSet};

use source::Files;

use super::Kind;
use crate::app::{App, CallableKind, MemberKind, Place, Strength, Target, application_roots, environments};
use crate::conventions::components::rename as components;
use crate::conventions::shared::{DEFAULT_ENV, Model};
use crate::conventions::translations::rename as translations;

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
    pub place: Option<Place>,
    /// Of a member, what its link has in front of the name: `App\Shop::` or `cart#`. Of a translation, its domain.
    pub owner: String,
}

/// Gives `read` the project's applications in each of their environments, as if `stand_ins` were on the disk.
pub fn with_models<T>(files: &Files, stand_ins: &BTreeMap<String, String>, read: impl FnOnce(&[Model<'_>]) -> T) -> T {
    let files = &files.with_texts(stand_ins);
    let php = php::Model::new(files);
    let roots = application_roots(files);
    let mut models = Vec::new();
    for root in &roots {
        models.extend(environments(files, root).iter().map(|env| Model::of(App::open(&php, &roots, root, env))));
    }
    read(&models)
}

/// For what no environment changes.
pub fn with_default_models<T>(files: &Files, read: impl FnOnce(&[Model<'_>]) -> T) -> T {
    let php = php::Model::new(files);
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
            let is_rendered_elsewhere = link.strength == Strength::Optional && link.label == "renders";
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
    found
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
fn definitions(model: &Model<'_>, kind: Kind) -> Vec<(String, Place)> {
    let app = &model.app;
    match kind {
        Kind::Route => {
            model.routes.all.iter().map(|route| (route.canonical_name().to_owned(), route.place.clone())).collect()
        }
        Kind::Service => {
            model.services.all(app).iter().map(|service| (service.id.clone(), service.place.clone())).collect()
        }
        Kind::Parameter => {
            app.parameters.iter().map(|(name, parameter)| (name.clone(), parameter.place.clone())).collect()
        }
        Kind::TwigFunction | Kind::TwigFilter | Kind::TwigTest => {
            let callables = model.callables.iter().filter(|callable| Some(callable.kind) == callable_kind(kind));
            callables.map(|callable| (callable.name.clone(), callable.place.clone())).collect()
        }
        Kind::Component => {
            let with_class = model.components.iter().filter(|component| component.class.is_some());
            let named = with_class.filter(|component| !components::is_named_after_class(app, component));
            named.map(|component| (component.name.clone(), component.place.clone())).collect()
        }
        Kind::Template | Kind::Member | Kind::Translation | Kind::Block | Kind::StimulusController => Vec::new(),
    }
}

fn name_in(target: &Target, kind: Kind) -> Option<&str> {
    match (kind, target) {
        (Kind::Route, Target::Route(name))
        | (Kind::Template, Target::Template(name))
        | (Kind::Component, Target::Component(name))
        | (Kind::Service, Target::Service(name))
        | (Kind::Parameter, Target::Parameter(name))
        | (Kind::StimulusController, Target::StimulusController(name))
        | (Kind::StimulusController, Target::StimulusMember { controller: name, .. })
        | (Kind::Member, Target::StimulusMember { kind: MemberKind::Action, name, .. }) => Some(name),
        (Kind::Service, Target::Method(method)) => Some(method.owner.name()),
        (Kind::Member, Target::Method(method)) => method.method.as_deref(),
        (_, Target::TwigCallable { kind: used, name }) if Some(*used) == callable_kind(kind) => Some(name),
        _ => None,
    }
}
