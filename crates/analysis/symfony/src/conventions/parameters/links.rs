//! The links that any text of the configuration can hold.

use syntax::value::Node;

use crate::app::{App, Area, Place, Strength, Target, env_expression, env_var_name, expressions, placeholders};
use crate::conventions::routes::Routes;
use crate::conventions::services::Services;

/// What a bundle's setting means is not known, so a text that is something's name is only a possible link.
pub fn link(app: &App<'_>, services: &Services, routes: &Routes) {
    for section in &app.sections {
        for theme in section.content.get("twig").get("form_themes").list() {
            if let Some(name) = theme.text().filter(|name| !name.contains('%')) {
                let place = Place::new(&section.file, theme.line);
                app.link(Target::Template(name.to_owned()), "configuration", place, Strength::Required);
            }
        }
        for (key, settings) in section.content.entries().filter(|(key, _)| *key != "imports") {
            for leaf in settings.leaves() {
                let Some(text) = leaf.text() else { continue };
                let place = Place::new(&section.file, leaf.line);
                link_placeholders(app, &place, text);
                let target = if text.ends_with(".twig") {
                    Target::Template(text.to_owned())
                } else if key == "twig" && text.starts_with('@') {
                    link_service_reference(app, &section.file, leaf);
                    continue;
                } else if key == "services" {
                    // `Services` knows what these mean.
                    continue;
                } else if services.own(app, text).is_some() {
                    Target::Service(text.to_owned())
                } else if routes.named(text).next().is_some() {
                    Target::Route(text.to_owned())
                } else {
                    continue;
                };
                app.link(target, "configuration", place, Strength::Possible);
            }
        }
    }
}

/// `@id` and `@?id`.
pub fn link_service_reference(app: &App<'_>, file: &str, node: &Node) {
    let place = Place::new(file, node.line);
    if !node.is_known() {
        app.unresolved_use(Area::Service, place, "this value is computed");
        return;
    }
    let Some(reference) = node.text().and_then(|text| text.strip_prefix('@')) else { return };
    // `@@` is an escaped `@`, and decoration makes the `.inner` services.
    if reference.starts_with('@') || reference.ends_with(".inner") {
        return;
    }
    if reference.starts_with('=') {
        expressions::link_members(app, &place, reference);
        app.unresolved_use(Area::Service, place, "an expression is not followed");
        return;
    }
    let strength = if reference.starts_with(['?', '!']) { Strength::Optional } else { Strength::Required };
    let id = reference.trim_start_matches(['?', '!', '>']);
    app.link(Target::Service(id.to_owned()), "injected", place, strength);
}

pub fn link_placeholders(app: &App<'_>, place: &Place, text: &str) {
    for name in placeholders::names_in(text) {
        match env_expression(name) {
            Some(expression) => link_env_expression(app, place, expression),
            None => app.link(Target::Parameter(name.to_owned()), "injected", place.clone(), Strength::Required),
        }
    }
}

/// The variable of `default:app.fallback:NAME`, and what its processors name.
pub fn link_env_expression(app: &App<'_>, place: &Place, expression: &str) {
    let link = |target| app.link(target, "injected", place.clone(), Strength::Required);
    link(Target::EnvVar(env_var_name(expression).to_owned()));
    let words: Vec<&str> = expression.split(':').collect();
    for run in words.windows(3) {
        match run {
            ["default", parameter, _] if !parameter.is_empty() => link(Target::Parameter((*parameter).to_owned())),
            ["enum", class, _] => link(Target::Class(class.trim_start_matches('\\').to_owned())),
            _ => {}
        }
    }
}
