//! The uses of one PHP or JavaScript symbol that no language server sees.

use serde_json::{Value, json};

use super::{Found, Question, row, use_of};
use crate::model::{Area, Method, Model, Place};
use crate::parse::{Class, Language, Member};

/// What Symfony calls on a class that it knows as such a thing, beside the entry point itself.
const CALLED: [(&str, &[&str]); 2] = [
    ("command", &["configure", "initialize", "interact", "execute", "complete"]),
    ("listener", &["getSubscribedEvents"]),
];

pub fn usages(model: &Model<'_>, question: &Question<'_>) -> Found {
    let Some(file) = model.app.files.get(question.path) else { return Found::default() };
    // An overload's `[1]` tells nothing here.
    let names: Vec<&str> = question.name.unwrap_or_default().split('/').filter_map(|it| it.split('[').next()).collect();
    let classes = &file.facts().classes;
    let named = |name: &&str| {
        classes.iter().find(|class| {
            crate::model::short_name(&class.name) == *name
                || (*name == "default" && file.language() == Some(Language::Script))
        })
    };
    let (class, member) = match &names[..] {
        [.., owner, member] if named(owner).is_some() => (named(owner), Some(*member)),
        [.., last] if named(last).is_some() => (named(last), None),
        [only] => (classes.iter().find(|class| class.member(only).is_some()), Some(*only)),
        _ => (None, None),
    };
    let mut results = match (class, file.language()) {
        (None, _) => Vec::new(),
        (Some(class), Some(Language::Script)) => script(model, class, member),
        (Some(class), _) => php(model, class, member.map(|name| (name, class.member(name)))),
    };
    results.sort_by_key(|it| (it["file"].as_str().map(str::to_owned), it["line"].as_u64()));
    Found { results, ..Found::default() }
}

fn php(model: &Model<'_>, class: &Class, member: Option<(&str, Option<&Member>)>) -> Vec<Value> {
    let (app, wanted) = (&model.app, member.map(|it| it.0));
    let is_it = |link: &str| {
        let (owner, name) = link.split_once("::").unwrap_or((link, "__invoke"));
        match wanted {
            Some(wanted) => {
                name.eq_ignore_ascii_case(wanted)
                    && matches!(model.method(link), Method::Found(owner) if owner == class.name)
            }
            None => owner == class.name || model.owner(owner) == class.name,
        }
    };
    let mut uses = model.uses(Area::Method, is_it);
    let routes = model.routes.all.iter().filter(|route| route.controller().is_some_and(|it| is_it(&it)));
    let routes: Vec<_> = routes.map(|route| &route.name).collect();
    uses.extend(model.uses(Area::Route, |name| model.routes.named(name).any(|route| routes.contains(&&route.name))));
    for callable in model.callables.iter().filter(|it| it.method.as_deref().is_some_and(is_it)) {
        uses.extend(model.uses(Area::Callable, |link| callable.answers(link)));
    }
    for entry in model.entry_points() {
        let also = CALLED.iter().filter(|it| it.0 == entry.kind).flat_map(|it| it.1).copied();
        if also.chain([entry.method.as_str()]).any(|method| is_it(&format!("{}::{method}", entry.class))) {
            uses.push(row(&entry.place, json!({ "kind": entry.kind, "name": entry.name })));
        }
    }
    let components = model.components.iter().filter(|it| it.class.as_ref() == Some(&class.name));
    for component in components.filter(|_| wanted.is_none_or(|it| it == "mount")) {
        uses.extend(model.uses(Area::Component, |name| name == component.name));
    }
    if wanted.is_none_or(|it| it == "__construct") {
        let is_instance = |id: &str| id == class.name || model.services.class_of(app, id).as_ref() == Some(&class.name);
        uses.extend(model.uses(Area::Service, is_instance));
    }
    if let Some(member) = member.and_then(|it| it.1).filter(|it| it.is_public) {
        uses.extend(model.uses(Area::Property, |name| is_accessor(&member.name, name)));
        uses.extend(promised(model, class, member));
    }
    uses
}

/// Twig takes `post.title` for the property, or for `title()`, `getTitle()`, `isTitle()` or `hasTitle()`.
fn is_accessor(member: &str, attribute: &str) -> bool {
    let is_method = |prefix: &&str| member.strip_prefix(*prefix).is_some_and(|it| it.eq_ignore_ascii_case(attribute));
    member.strip_prefix('$').map_or_else(|| ["", "get", "is", "has"].iter().any(is_method), |name| name == attribute)
}

/// A dependency calls the methods of its own interfaces and base classes, as with `getFunctions` or `buildForm`.
fn promised(model: &Model<'_>, class: &Class, member: &Member) -> Option<Value> {
    let lineage = model.app.lineage(&class.name).0;
    let is_theirs =
        |it: &&std::sync::Arc<Class>| !model.app.files.is_listed(&it.file) && it.member(&member.name).is_some();
    let owner = lineage.iter().skip(1).find(is_theirs).filter(|_| member.name != "__construct")?;
    let name = format!("{}::{}", owner.name, member.name);
    Some(row(&Place::new(&class.file, member.line), json!({ "kind": "implements", "name": name, "possible": true })))
}

fn script(model: &Model<'_>, class: &Class, member: Option<&str>) -> Vec<Value> {
    let mut uses = Vec::new();
    for (identifier, controller) in &model.stimulus.controllers {
        let of = |area, name: &str| model.uses(area, |link| link == format!("{identifier}#{name}"));
        let attached = model.links.iter().filter(|link| link.area == Area::Controller && link.name == *identifier);
        match member {
            None if controller.file == class.file => {
                uses.push(row(
                    &Place::new(&class.file, class.line),
                    json!({ "kind": "stimulus controller", "name": identifier }),
                ));
                uses.extend(attached.map(use_of));
            }
            None => {}
            Some(list @ ("targets" | "values")) => {
                let (area, names) = if list == "targets" {
                    (Area::Target, &controller.targets)
                } else {
                    (Area::Value, &controller.values)
                };
                uses.extend(names.iter().filter(|it| it.1.file == class.file).flat_map(|(name, _)| of(area, name)));
            }
            Some(name) => {
                let Some(place) = controller.methods.get(name).filter(|place| place.file == class.file) else {
                    continue;
                };
                uses.extend(of(Area::Action, name));
                if controller.is_callback(name) {
                    let places = [place].into_iter().chain(attached.map(|link| &link.place));
                    uses.extend(
                        places.map(|place| row(place, json!({ "kind": "stimulus callback", "name": identifier }))),
                    );
                }
            }
        }
    }
    uses
}
