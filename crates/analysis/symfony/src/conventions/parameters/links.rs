//! The links that any text of the configuration can hold.

use source::FileRange;
use syntax::value::{Node, Text};

use crate::app::{App, Area, Strength, Target, env_expression, env_var_name, expressions, placeholders};
use crate::conventions::routes::Routes;
use crate::conventions::services::Services;

/// What a bundle's setting means is not known, so a text that is something's name is only a possible link.
pub fn link(app: &App<'_>, services: &Services, routes: &Routes) {
    for section in &app.sections {
        for theme in section.content.get("twig").get("form_themes").list() {
            if let Some(name) = theme.spelled().filter(|name| !name.contains('%')) {
                let place = FileRange::at(&section.file, theme.span);
                app.link(Target::Template(name.clone()), "configuration", place, Strength::Required);
            }
        }
        for (key, settings) in section.content.entries().filter(|(key, _)| *key != "imports") {
            for leaf in settings.leaves() {
                let Some(text) = leaf.spelled() else { continue };
                let place = FileRange::at(&section.file, leaf.span);
                link_placeholders(app, &place, text);
                let target = if text.ends_with(".twig") {
                    Target::Template(text.clone())
                } else if key == "twig" && text.starts_with('@') {
                    link_service_reference(app, &section.file, leaf);
                    continue;
                } else if key == "services" {
                    // `Services` knows what these mean.
                    continue;
                } else if services.own(app, text).is_some() {
                    Target::Service(text.clone())
                } else if routes.named(text).next().is_some() {
                    Target::Route(text.clone())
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
    let place = FileRange::at(file, node.span);
    if !node.is_known() {
        app.unresolved_use(Area::Service, place, "this value is computed");
        return;
    }
    let Some(text) = node.spelled() else { return };
    let Some(reference) = text.strip_prefix('@') else { return };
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
    app.link(Target::Service(text.part(id)), "injected", place, strength);
}

pub fn link_placeholders(app: &App<'_>, place: &FileRange, text: &Text) {
    for name in placeholders::names_in(text) {
        match env_expression(name) {
            Some(expression) => link_env_expression(app, place, &text.part(expression)),
            None => app.link(Target::Parameter(text.part(name)), "injected", place.clone(), Strength::Required),
        }
    }
}

/// The variable of `default:app.fallback:NAME`, and what its processors name.
pub fn link_env_expression(app: &App<'_>, place: &FileRange, expression: &Text) {
    let link = |target| app.link(target, "injected", place.clone(), Strength::Required);
    link(Target::EnvVar(env_var_name(expression).to_owned()));
    let words: Vec<&str> = expression.split(':').collect();
    for run in words.windows(3) {
        match run {
            ["default", parameter, _] if !parameter.is_empty() => link(Target::Parameter(expression.part(parameter))),
            ["enum", class, _] => link(Target::Class(expression.part(class.trim_start_matches('\\')))),
            _ => {}
        }
    }
}
