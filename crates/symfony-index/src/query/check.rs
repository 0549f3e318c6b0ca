//! The links that lead nowhere, in every environment in which they are.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Found, row};
use crate::model::{Area, Link, Lookup, Method, Model, Strength};

/// From the mildest, since the mildest of all environments counts: `dev` alone has the profiler's routes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Sound,
    /// It can only be a dependency's, and that is not at hand or defines it as it runs.
    Unknown,
    /// Something unresolved could define it.
    Doubtful,
    Broken,
}

pub fn check(models: &[Model<'_>]) -> Found {
    let mut verdicts: BTreeMap<Link, (Verdict, &Model<'_>)> = BTreeMap::new();
    for model in models.iter().filter(|model| model.app.is_whole) {
        let entry_points = model.entry_points().iter().map(|it| Link {
            place: it.place.clone(),
            area: Area::Method,
            name: format!("{}::{}", it.class, it.method),
            strength: Strength::Required,
            kind: it.kind,
        });
        for link in model.links.iter().filter(|link| link.strength == Strength::Required).cloned().chain(entry_points) {
            let known = verdicts.get(&link).map(|it| &it.0);
            if known != Some(&Verdict::Sound)
                && let verdict = judge(model, &link)
                && known.is_none_or(|known| verdict < *known)
            {
                verdicts.insert(link, (verdict, model));
            }
        }
    }
    let mut found = Found::default();
    for (link, (verdict, model)) in verdicts {
        let (kind, name) = (fault(link.area), link.shown());
        match verdict {
            Verdict::Sound => {}
            Verdict::Unknown => model.app.unresolved(
                link.area,
                link.place.clone(),
                format!("`{name}` is not the application's, and no installed source declares it"),
            ),
            _ => found.results.push(row(
                &link.place,
                json!({ "kind": kind, "name": name, "possible": (verdict == Verdict::Doubtful).then_some(true) }),
            )),
        }
    }
    found
}

fn fault(area: Area) -> &'static str {
    match area {
        Area::Template => "missing template",
        Area::Macro => "missing macro",
        Area::Method => "missing method",
        Area::Route => "unknown route",
        Area::Service => "unknown service",
        Area::Parameter => "unknown parameter",
        Area::Component => "unknown component",
        Area::Controller => "unknown Stimulus controller",
        Area::Action => "unknown Stimulus action",
        Area::Target => "unknown Stimulus target",
        Area::Value => "unknown Stimulus value",
        Area::Variable | Area::Callable | Area::Property | Area::EntryPoint => "unknown name",
    }
}

fn judge(model: &Model<'_>, link: &Link) -> Verdict {
    let (app, name) = (&model.app, link.name.as_str());
    let absent = |area: Area| match app.all_unresolved().iter().any(|it| it.defines && it.area == area) {
        true => Verdict::Doubtful,
        false => Verdict::Broken,
    };
    let unless = |exists: bool, otherwise: Verdict| if exists { Verdict::Sound } else { otherwise };
    let own_or_unknown = |is_own: bool| if is_own { absent(Area::Service) } else { Verdict::Unknown };
    match link.area {
        Area::Template => match model.templates.lookup(app, name) {
            Lookup::Found(_) => Verdict::Sound,
            Lookup::Missing => Verdict::Broken,
            Lookup::Unknown => Verdict::Unknown,
        },
        // A missing template is its import's fault.
        Area::Macro => unless(model.macro_owner(name) != Some(None), Verdict::Broken),
        Area::Method => match (model.method(name), link.shown().split("::").next().unwrap_or_default()) {
            (Method::Found(..), _) => Verdict::Sound,
            (Method::Missing, _) => Verdict::Broken,
            (_, owner) if app.is_own_class(owner) && app.class(owner).is_none() => Verdict::Broken,
            _ => Verdict::Unknown,
        },
        Area::Route => unless(model.routes.named(name).next().is_some(), absent(Area::Route)),
        Area::Service if model.services.find(app, name).is_some() || name == "service_container" => Verdict::Sound,
        Area::Service => own_or_unknown(model.services.has_family(app, name)),
        Area::Parameter if app.parameters.contains_key(name) || name.starts_with("kernel.") => Verdict::Sound,
        Area::Parameter => own_or_unknown(name.starts_with("app.")),
        Area::Component => {
            // A bundle's components have its prefix.
            let is_own = |prefix: &str| model.components.iter().any(|it| it.name.starts_with(&format!("{prefix}:")));
            let otherwise = if name.split_once(':').is_none_or(|it| is_own(it.0)) {
                absent(Area::Component)
            } else {
                Verdict::Unknown
            };
            unless(model.components.iter().any(|it| it.name == name), otherwise)
        }
        Area::Controller | Area::Action | Area::Target | Area::Value => {
            let (identifier, inner) = name.split_once('#').unwrap_or((name, ""));
            let Some(controller) = model.stimulus.controllers.get(identifier) else {
                return unless(model.stimulus.is_packages(identifier), absent(Area::Controller));
            };
            let declared = match link.area {
                Area::Action => &controller.methods,
                Area::Target => &controller.targets,
                _ => &controller.values,
            };
            // HTML puts an attribute's name into lower case.
            let is_it = |it: &String| it == inner || (link.area == Area::Value && it.eq_ignore_ascii_case(inner));
            unless(
                link.area == Area::Controller || declared.keys().any(is_it),
                if controller.is_open { Verdict::Unknown } else { Verdict::Broken },
            )
        }
        Area::Variable | Area::Callable | Area::Property | Area::EntryPoint => Verdict::Sound,
    }
}
