//! The container's parameters, and the variables of the environment.

mod links;
mod listing;
mod rename;

use std::collections::HashSet;

pub use links::{link_env_expression, link_placeholders};
use syntax::{Language, paths};

use crate::app::{App, Link, LinkKind, NameKind, PARAMETER, Section, Strength};
use crate::conventions::services::{CONTAINER_BUILDER, CONTAINERS, SERVICE};
use crate::conventions::shared::rename::Renamer;
use crate::conventions::shared::{Convention, Listing, Model, Rule, Verdict};

pub const ENV_VAR: NameKind = NameKind("env_var");
const READ: LinkKind = LinkKind::new("read");

pub const PARAMETER_BAGS: [&str; 4] = [
    "Symfony\\Component\\DependencyInjection\\ParameterBag\\ContainerBag",
    "Symfony\\Component\\DependencyInjection\\ParameterBag\\ContainerBagInterface",
    "Symfony\\Component\\DependencyInjection\\ParameterBag\\ParameterBag",
    "Symfony\\Component\\DependencyInjection\\ParameterBag\\ParameterBagInterface",
];

pub struct Parameters;

impl Convention for Parameters {
    fn link_section(&self, app: &App<'_>, section: &Section) {
        for found in section.texts().filter(|found| found.text.contains('%')) {
            link_placeholders(app, &found.place(), found.text);
        }
    }

    fn link_code(&self, model: &Model<'_>) {
        for site in model.php_calls(&["get", "getParameter"]) {
            let fit = match site.name() {
                "get" => site.fit(&PARAMETER_BAGS),
                _ => site.controller_fit().max(site.fit(&CONTAINERS)),
            };
            site.link_first_if(fit, PARAMETER, READ, &["name"], Strength::Required);
        }
    }

    fn rules(&self) -> Vec<Rule> {
        vec![
            Rule::new(PARAMETER, "unknown parameter", judge_parameter),
            Rule::new(ENV_VAR, "undeclared environment variable", judge_env_var),
        ]
    }

    fn listings(&self) -> Vec<Listing> {
        vec![
            Listing::new("parameters", &[PARAMETER, SERVICE], listing::parameters).with_distinctive_names(),
            Listing::new("env_vars", &[ENV_VAR], listing::env_vars),
        ]
    }

    fn renamers(&self) -> Vec<Renamer> {
        vec![Renamer { kind: PARAMETER, rename: rename::rename_parameter }]
    }
}

struct DeclaredVariables(HashSet<String>);

/// The machine can set any variable, so none is certainly missing.
fn judge_env_var(model: &Model<'_>, link: &Link) -> Verdict {
    let DeclaredVariables(declared) = model.part(|| {
        let app = &model.app;
        // A secret's file is named as in `prod.NAME.1a2b3c.php`.
        let secrets = app.files.under(&app.path("config/secrets/"));
        let secrets = secrets.filter_map(|file| Some(paths::file_name(&file.path).split('.').nth(1)?.to_owned()));
        DeclaredVariables(listing::declared_env_vars(model).into_iter().map(|row| row.name).chain(secrets).collect())
    });
    // Without any `.env`, the application does not declare its variables at all.
    let is_excused = model.app.files_in(Language::Dotenv).next().is_none() || link.target.name().contains('%');
    if is_excused || declared.contains(link.target.name()) { Verdict::Sound } else { Verdict::Doubtful }
}

/// The parameters that extensions and compiler passes set.
struct SetByCode(HashSet<String>);

fn judge_parameter(model: &Model<'_>, link: &Link) -> Verdict {
    let name = link.target.name();
    let SetByCode(set_by_code) = model.part(|| {
        let setters = model.php_calls(&["setParameter"]).filter(|site| site.is_on(&[CONTAINER_BUILDER]));
        SetByCode(
            setters.filter_map(|site| model.app.evaluate(site.arguments().at(0)).text().map(str::to_owned)).collect(),
        )
    });
    if model.app.parameters.contains_key(name) || name.starts_with("kernel.") || set_by_code.contains(name) {
        Verdict::Sound
    } else if name.starts_with("app.") {
        // What can define a service can define a parameter.
        Verdict::of_undefined(model, SERVICE, name)
    } else {
        Verdict::Unknown
    }
}
