//! The links that lead nowhere, in every environment in which they are.

use std::collections::{BTreeMap, HashSet};

use super::answer::{LinkRow, Row};
use crate::app::{CallableKind, Link, MemberKind, Strength, Target};
use crate::conventions::fields::Mistake;
use crate::conventions::services::binding_links;
use crate::conventions::shared::{Found, Model, Verdict, judge};
use crate::conventions::translations::{MessageUse, listing as translations};

/// The broken links of one application, and the places that cannot be judged.
pub fn check(models: &[Model<'_>]) -> Found {
    let mut found = Found::default();
    let mut unknown = HashSet::new();
    for (link, verdict) in mildest_verdicts(models) {
        let name = link.target.to_string();
        match verdict {
            Verdict::Sound => {}
            Verdict::Unknown => {
                let reason = unknown_reason(&link.target);
                // Its first use stands for all.
                if unknown.insert(reason.clone()) {
                    found.unresolved.push((link.place, reason));
                }
            }
            Verdict::Doubtful | Verdict::Broken => {
                let kind = fault_label(&link.target);
                let possible = verdict == Verdict::Doubtful;
                found.results.push(Row::Link(LinkRow { kind, name, possible, place: link.place }));
            }
        }
    }
    if let Some(model) = models.first().filter(|model| model.app.is_application) {
        found.results.extend(translations::form_texts_in_no_domain(model).map(Row::Link));
    }
    for mistake in models.iter().filter(|model| model.app.is_application).flat_map(|model| &model.fields().mistakes) {
        let Mistake { place, kind, name, is_certain } = mistake.clone();
        found.results.push(Row::Link(LinkRow { kind, name, possible: !is_certain, place }));
    }
    found
}

fn unknown_reason(target: &Target) -> String {
    match target {
        Target::Translation { domain, .. } => {
            format!("the catalogues of the domain `{domain}` are not installed, or cannot all be read")
        }
        Target::SecurityAttribute(_) => "a voter decides at run time which attributes it supports".to_owned(),
        name => format!("`{name}` is not the application's, and no installed source declares it"),
    }
}

fn mildest_verdicts(models: &[Model<'_>]) -> BTreeMap<Link, Verdict> {
    let mut verdicts = BTreeMap::new();
    for model in models {
        for link in required_links(model) {
            let so_far = verdicts.get(&link).copied().unwrap_or(Verdict::Broken);
            if so_far != Verdict::Sound {
                let verdict = judge(model, &link);
                verdicts.insert(link, verdict.min(so_far));
            }
        }
    }
    verdicts
}

fn required_links(model: &Model<'_>) -> Vec<Link> {
    let mut links: Vec<Link> = model.links.iter().filter(|link| link.strength == Strength::Required).cloned().collect();
    if !model.app.is_application {
        // A kit's template and its controller belong together, whichever application they are copied to.
        links.retain(|link| matches!(&link.target, Target::StimulusMember { controller, .. } if model.stimulus.controllers.contains_key(controller)));
        return links;
    }
    links.extend(model.entry_points().iter().map(|entry| Link {
        place: entry.place.clone(),
        target: Target::Method(entry.method_ref(&entry.method)),
        strength: Strength::Required,
        label: entry.kind.label(),
    }));
    links.extend(model.blocks().overrides(&model.app));
    links.extend(binding_links(model));
    links.extend(model.message_uses().iter().filter_map(MessageUse::link));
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
        Target::MissingRouteParameter { .. } => "missing route parameter",
        Target::Class(_) => "missing class",
        Target::Constant { .. } => "unknown constant",
        Target::Argument { .. } => "unknown argument",
        Target::TwigCallable { kind: CallableKind::Function, .. } => "unknown Twig function",
        Target::TwigCallable { kind: CallableKind::Filter, .. } => "unknown Twig filter",
        Target::TwigCallable { kind: CallableKind::Test, .. } => "unknown Twig test",
        Target::Block(_) => "block that is never displayed",
        Target::Asset(_) | Target::MappedFile(_) => "missing asset",
        Target::Entrypoint(_) => "unknown entrypoint",
        Target::UserProvider(_) => "unknown user provider",
        Target::SecurityAttribute(_) => "attribute that no voter supports",
        Target::Binding(_) => "unused binding",
        Target::MissingArgument { .. } => "missing argument",
        Target::Translation { .. } => "unknown translation key",
        Target::EnvVar(_) | Target::Property(_) => "unknown name",
    }
}
