//! The links that lead nowhere, in every environment in which they are.

use std::collections::BTreeMap;

use super::answer::{LinkRow, Row};
use super::found::Found;
use crate::model::{
    Area, Link, MacroSource, MemberKind, MethodLookup, MethodRef, Model, Strength, Target, TemplateLookup,
};

/// From the mildest, since the mildest of all environments counts: `dev` alone has the profiler's routes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Sound,
    /// It can only be a dependency's, and that is not installed or defines it as it runs.
    Unknown,
    /// Something unresolved could define it.
    Doubtful,
    Broken,
}

/// The broken links of one application, and the places that cannot be judged.
pub fn check(models: &[Model<'_>]) -> Found {
    let mut found = Found::default();
    for (link, verdict) in mildest_verdicts(models) {
        let name = link.target.to_string();
        match verdict {
            Verdict::Sound => {}
            Verdict::Unknown => {
                let reason = format!("`{name}` is not the application's, and no installed source declares it");
                found.unresolved.push((link.place, reason));
            }
            Verdict::Doubtful | Verdict::Broken => {
                let kind = fault_label(&link.target);
                let possible = verdict == Verdict::Doubtful;
                found.results.push(Row::Link(LinkRow { kind, name, possible, place: link.place }));
            }
        }
    }
    found
}

fn mildest_verdicts(models: &[Model<'_>]) -> BTreeMap<Link, Verdict> {
    let mut verdicts = BTreeMap::new();
    for model in models.iter().filter(|model| model.app.is_application) {
        for link in required_links(model) {
            let so_far = verdicts.get(&link).copied().unwrap_or(Verdict::Broken);
            if so_far != Verdict::Sound {
                let verdict = judge(model, &link.target);
                verdicts.insert(link, verdict.min(so_far));
            }
        }
    }
    verdicts
}

fn required_links(model: &Model<'_>) -> Vec<Link> {
    let mut links: Vec<Link> = model.links.iter().filter(|link| link.strength == Strength::Required).cloned().collect();
    links.extend(model.entry_points().iter().map(|entry| Link {
        place: entry.place.clone(),
        target: Target::Method(entry.method_ref(&entry.method)),
        strength: Strength::Required,
        label: entry.kind.label(),
    }));
    links
}

fn fault_label(target: &Target) -> &'static str {
    match target {
        Target::Template(_) => "missing template",
        Target::Macro { .. } => "missing macro",
        Target::Method(_) => "missing method",
        Target::Route(_) => "unknown route",
        Target::Service(_) => "unknown service",
        Target::Parameter(_) => "unknown parameter",
        Target::Component(_) => "unknown component",
        Target::StimulusController(_) => "unknown Stimulus controller",
        Target::StimulusMember { kind: MemberKind::Action, .. } => "unknown Stimulus action",
        Target::StimulusMember { kind: MemberKind::Target, .. } => "unknown Stimulus target",
        Target::StimulusMember { kind: MemberKind::Value, .. } => "unknown Stimulus value",
        Target::EnvVar(_) | Target::TwigCallable { .. } | Target::Property(_) => "unknown name",
    }
}

fn judge(model: &Model<'_>, target: &Target) -> Verdict {
    match target {
        Target::Template(name) => match model.templates.lookup(&model.app, name) {
            TemplateLookup::Found => Verdict::Sound,
            TemplateLookup::Missing => Verdict::Broken,
            TemplateLookup::Unknown => Verdict::Unknown,
        },
        Target::Macro { template, name } => judge_macro(model, template, name),
        Target::Method(method) => judge_method(model, method),
        Target::Route(name) if model.routes.named(name).next().is_some() => Verdict::Sound,
        Target::Route(_) => undefined(model, Area::Route),
        Target::Service(id) => judge_service(model, id),
        Target::Parameter(name) => judge_parameter(model, name),
        Target::Component(name) => judge_component(model, name),
        Target::StimulusController(identifier) => judge_controller(model, identifier),
        Target::StimulusMember { kind, controller, name } => judge_controller_member(model, *kind, controller, name),
        // The source cannot tell that one of these does not exist.
        Target::EnvVar(_) | Target::TwigCallable { .. } | Target::Property(_) => Verdict::Sound,
    }
}

/// For a name that the application should define, and does not as far as can be seen.
fn undefined(model: &Model<'_>, area: Area) -> Verdict {
    let may_be_defined = model.app.unresolved().iter().any(|entry| entry.defines && entry.area == area);
    if may_be_defined { Verdict::Doubtful } else { Verdict::Broken }
}

fn judge_macro(model: &Model<'_>, template: &MacroSource, name: &str) -> Verdict {
    let inheritance = model.inheritance();
    // A missing template is its import's fault.
    let has_template = inheritance.macro_source_file(template).is_some();
    if has_template && inheritance.file_with_macro(template, name).is_none() { Verdict::Broken } else { Verdict::Sound }
}

fn judge_method(model: &Model<'_>, method: &MethodRef) -> Verdict {
    let owner = method.owner.name();
    match model.find_method(method) {
        MethodLookup::DeclaredIn(_) => Verdict::Sound,
        MethodLookup::Missing => Verdict::Broken,
        MethodLookup::Unknown if model.app.is_own_class(owner) && model.app.class(owner).is_none() => Verdict::Broken,
        MethodLookup::Unknown => Verdict::Unknown,
    }
}

fn judge_service(model: &Model<'_>, id: &str) -> Verdict {
    if model.services.find(&model.app, id).is_some() || id == "service_container" {
        Verdict::Sound
    } else if model.services.would_be_own(&model.app, id) {
        undefined(model, Area::Service)
    } else {
        Verdict::Unknown
    }
}

fn judge_parameter(model: &Model<'_>, name: &str) -> Verdict {
    if model.app.parameters.contains_key(name) || name.starts_with("kernel.") {
        Verdict::Sound
    } else if name.starts_with("app.") {
        // What can define a service can define a parameter.
        undefined(model, Area::Service)
    } else {
        Verdict::Unknown
    }
}

fn judge_component(model: &Model<'_>, name: &str) -> Verdict {
    if model.components.iter().any(|component| component.name == name) {
        return Verdict::Sound;
    }
    // A bundle's components have a prefix that none of the application's has.
    if let Some(colon) = name.find(':')
        && !model.components.iter().any(|component| component.name.starts_with(&name[..=colon]))
    {
        return Verdict::Unknown;
    }
    undefined(model, Area::Component)
}

fn judge_controller(model: &Model<'_>, identifier: &str) -> Verdict {
    let exists = model.stimulus.controllers.contains_key(identifier) || model.stimulus.is_from_package(identifier);
    if exists { Verdict::Sound } else { undefined(model, Area::Stimulus) }
}

fn judge_controller_member(model: &Model<'_>, kind: MemberKind, identifier: &str, name: &str) -> Verdict {
    let Some(controller) = model.stimulus.controllers.get(identifier) else {
        return judge_controller(model, identifier);
    };
    let is_declared = controller.members(kind).keys().any(|declared| match kind {
        // HTML puts an attribute's name into lower case.
        MemberKind::Value => declared.eq_ignore_ascii_case(name),
        MemberKind::Action | MemberKind::Target => declared == name,
    });
    if is_declared {
        Verdict::Sound
    } else if controller.may_have_more {
        Verdict::Unknown
    } else {
        Verdict::Broken
    }
}
