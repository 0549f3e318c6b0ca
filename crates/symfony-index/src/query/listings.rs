//! Routes, the container, Stimulus and entry points.

use serde_json::{Value, json};

use super::{Found, Question, row};
use crate::model::{Area, Model, Place, Request, Route};
use crate::parse::Language;

fn route_row(route: &Route) -> Value {
    let host = Some(&route.host).filter(|host| !host.is_empty());
    row(
        &route.place,
        json!({ "name": route.name, "path": route.path, "methods": route.methods, "host": host, "controller": route.controller() }),
    )
}

pub fn routes(model: &Model<'_>, question: &Question<'_>) -> Found {
    let routes = &model.routes;
    let Some(name) = question.name else {
        return Found { results: routes.all.iter().map(route_row).collect(), ..Found::default() };
    };
    let is_same =
        |other: &str| other == name || routes.named(other).any(|it| routes.named(name).any(|own| own.name == it.name));
    Found { results: routes.named(name).map(route_row).collect(), uses: model.uses(Area::Route, is_same) }
}

pub fn match_route(model: &Model<'_>, question: &Question<'_>) -> Found {
    let request = Request::new(question.name.unwrap_or_default(), question.method);
    let (redirected, mut found) = (request.redirected(), Found::default());
    for route in &model.routes.all {
        let direct = request.fits(route).map(|it| (it, false));
        let Some((matched, redirects)) = direct.or_else(|| Some((redirected.as_ref()?.fits(route)?, true))) else {
            continue;
        };
        let mut result = route_row(route);
        result["parameters"] = matched.parameters.into();
        for (key, _) in [("redirects", redirects), ("possible", matched.is_doubtful)].into_iter().filter(|it| it.1) {
            result[key] = true.into();
        }
        found.results.push(result);
        if !matched.is_doubtful {
            break;
        }
    }
    found
}

pub fn services(model: &Model<'_>, question: &Question<'_>) -> Found {
    let (app, services) = (&model.app, &model.services);
    let listed: Vec<_> = match question.name {
        None => services.all(app).into_iter().cloned().collect(),
        Some(id) => services.find(app, id).into_iter().collect(),
    };
    let results = listed.iter().map(|service| {
        let (class, decorators) = (services.class_of(app, &service.id), services.decorators(&service.id));
        let fields = json!({
            "id": service.id,
            "class": class,
            "class_file": class.as_ref().and_then(|class| app.class(class)).map(|class| class.file.clone()),
            "alias_of": service.alias(),
            "decorated_by": Some(&decorators).filter(|all| !all.is_empty()),
            "inner_class": services.own_class(app, service).filter(|_| !decorators.is_empty()),
            "abstract": service.definition.get("abstract").is_true().then_some(true),
        });
        row(&service.place, fields)
    });
    let leads_here = |other: &str| question.name.is_some_and(|id| services.chain(app, other).iter().any(|it| it == id));
    Found { results: results.collect(), uses: model.uses(Area::Service, leads_here) }
}

pub fn parameters(model: &Model<'_>, question: &Question<'_>) -> Found {
    let listed = model.app.parameters.iter().filter(|(name, _)| question.wants(name) && !name.starts_with("env("));
    Found {
        results: listed
            .map(|(name, (place, value))| row(place, json!({ "name": name, "value": value.json() })))
            .collect(),
        uses: model.uses(Area::Parameter, |name| question.wants(name)),
    }
}

/// One row for each declaration, and for a variable that has none, one for its first use.
pub fn env_vars(model: &Model<'_>, question: &Question<'_>) -> Found {
    let (app, mut all) = (&model.app, Vec::new());
    for file in app.own.iter().filter(|file| file.language() == Some(Language::Dotenv)) {
        let names = file.facts().document.list().into_iter();
        all.extend(names.filter_map(|name| Some((name.text()?, Place::new(&file.path, name.line), true))));
    }
    let defaults = app
        .parameters
        .iter()
        .filter_map(|(name, it)| Some((name.strip_prefix("env(")?.strip_suffix(')')?, it.0.clone(), true)));
    all.extend(defaults);
    for link in model.links.iter().filter(|link| link.area == Area::Variable) {
        if !all.iter().any(|known| known.0 == link.name) {
            all.push((&link.name, link.place.clone(), false));
        }
    }
    all.sort();
    let listed = all.iter().filter(|it| question.wants(it.0));
    Found {
        results: listed
            .map(|(name, place, declared)| row(place, json!({ "name": name, "declared": declared })))
            .collect(),
        uses: model.uses(Area::Variable, |name| question.wants(name)),
    }
}

pub fn stimulus(model: &Model<'_>, question: &Question<'_>) -> Found {
    let (mut found, mut wanted) = (Found::default(), Vec::from_iter(question.name));
    for (identifier, it) in
        model.stimulus.controllers.iter().filter(|(name, it)| question.wants(name) || question.wants(&it.file))
    {
        let (callbacks, actions): (Vec<_>, Vec<_>) = it.methods.keys().partition(|name| it.is_callback(name));
        let [targets, values] = [&it.targets, &it.values].map(|names| names.keys().collect::<Vec<_>>());
        let fields = json!({ "identifier": identifier, "actions": actions, "targets": targets, "values": values, "callbacks": callbacks });
        found.results.push(row(&Place::new(&it.file, it.line), fields));
        wanted.push(identifier);
    }
    let is_wanted = |name: &str| wanted.contains(&name.split('#').next().unwrap_or_default());
    found.uses = [Area::Controller, Area::Action, Area::Target, Area::Value]
        .into_iter()
        .flat_map(|area| model.uses(area, is_wanted))
        .collect();
    found
}

pub fn entry_points(model: &Model<'_>, _: &Question<'_>) -> Found {
    let results = model.entry_points().iter().map(|it| {
        let (method, priority) =
            (format!("{}::{}", it.class, it.method), (it.kind != "command").then_some(it.priority));
        row(&it.place, json!({ "kind": it.kind, "name": it.name, "method": method, "priority": priority }))
    });
    Found { results: results.collect(), ..Found::default() }
}
