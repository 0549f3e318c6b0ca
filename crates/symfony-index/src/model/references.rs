//! The links in a service's definition, and those that any text of the configuration can hold.

use super::app::placeholders;
use super::{App, Area, Place, Strength};
use crate::value::Node;

pub fn link_definition(app: &App<'_>, file: &str, id: &str, definition: &Node) {
    let method = |owner: &str, name: &Node, kind| {
        let link = format!("{}::{}", owner.trim_start_matches('@'), name.text().unwrap_or("__invoke"));
        app.link(Area::Method, &link, kind, Place::new(file, name.line), Strength::Required);
    };
    // These are called on the service itself, and not on what decorates it.
    let class = definition.get("class").text().or(Some(id).filter(|id| id.contains('\\')));
    let own = &class.map_or(id.to_owned(), |class| format!("\\{}", app.expand(class).trim_start_matches('\\')));
    for (key, node) in definition.entries() {
        match key {
            "alias" => app.link_names(Area::Service, "alias", file, node, Strength::Required),
            "parent" => app.link_names(Area::Service, "parent", file, node, Strength::Required),
            "decorates" => app.link_names(Area::Service, "decorates", file, node, Strength::Required),
            "class" => app.link_names(Area::Service, "service class", file, node, Strength::Optional),
            "calls" if !id.is_empty() && definition.get("resource").is_null() => {
                for call in node.list() {
                    let named = call.items().first().and_then(|item| item.key.as_ref()).unwrap_or(call.at(0));
                    method(own, call.get("method").or(named), "container call");
                }
            }
            "factory" | "configurator" => {
                let (owner, name) = node
                    .text()
                    .and_then(|it| it.split_once("::"))
                    .map_or((node.at(0).text(), node.at(1).text()), |(a, b)| (Some(a), Some(b)));
                let owner = owner.or(node.text().filter(|it| it.starts_with('@') && !it.starts_with("@=")));
                if owner.is_some() || name.is_some() {
                    let kind = if key == "factory" { "factory" } else { "configurator" };
                    method(owner.unwrap_or(own), &Node::string(node.line, name.unwrap_or("__invoke")), kind);
                }
            }
            "constructor" => method(own, node, "factory"),
            _ => {}
        }
        if !["resource", "exclude", "tags"].contains(&key) {
            node.leaves().into_iter().for_each(|leaf| link_reference(app, file, leaf));
        }
    }
}

/// `@id` and `@?id`.
pub fn link_reference(app: &App<'_>, file: &str, node: &Node) {
    let place = Place::new(file, node.line);
    match node.text().and_then(|text| text.strip_prefix('@')) {
        None if !node.is_known() => app.unresolved(Area::Service, place, "this value is computed"),
        None => {}
        Some(id) if id.starts_with('@') || id.ends_with(".inner") => {}
        Some(id) if id.starts_with('=') => app.unresolved(Area::Service, place, "an expression is not followed"),
        Some(id) => {
            let strength = if id.starts_with(['?', '!']) { Strength::Optional } else { Strength::Required };
            app.link(Area::Service, id.trim_start_matches(['?', '!', '>']), "injected", place, strength);
        }
    }
}

/// `%parameter%` and `%env(processor:NAME)%`.
pub fn link_placeholders(app: &App<'_>, file: &str, node: &Node) {
    for name in placeholders(node.text().unwrap_or_default()) {
        let (area, name) = match name.strip_prefix("env(").and_then(|it| it.strip_suffix(')')) {
            Some(variable) => (Area::Variable, variable.rsplit(':').next().unwrap_or(variable)),
            None => (Area::Parameter, name),
        };
        app.link(area, name, "injected", Place::new(file, node.line), Strength::Required);
    }
}
