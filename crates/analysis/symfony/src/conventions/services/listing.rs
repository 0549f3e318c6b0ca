//! Services, parameters, environment variables and entry points.

use syntax::Language;

use super::service::Service;
use crate::app::{Place, Target, env_expression};
use crate::conventions::shared::{Found, Model, is_listed, uses, uses_of};
use crate::query::{EntryPointRow, EnvVarRow, ParameterRow, Row, ServiceRow};

pub fn services(model: &Model<'_>, id: Option<&str>) -> Found {
    let Model { app, services, .. } = model;
    let Some(id) = id else {
        return Found::without_uses(services.all(app).into_iter().map(|service| service_row(model, service)));
    };
    let leads_here = |used: &str| services.chain(app, used).iter().any(|step| step == id);
    Found {
        results: services.find(app, id).iter().map(|service| service_row(model, service)).collect(),
        uses: uses(model, |target| matches!(target, Target::Service(used) if leads_here(used))),
        ..Found::default()
    }
}

fn service_row(model: &Model<'_>, service: &Service) -> Row {
    let Model { app, services, .. } = model;
    let class = services.injected_class(app, &service.id);
    let declaration = class.as_ref().and_then(|class| app.class(class));
    let decorated_by = services.decorators(&service.id);
    let inner_class = if decorated_by.is_empty() { None } else { services.defined_class(app, service) };
    Row::Service(ServiceRow {
        id: service.id.clone(),
        class,
        class_file: declaration.map(|class| class.file.clone()),
        alias_of: service.alias_of().map(str::to_owned),
        decorated_by,
        inner_class,
        r#abstract: service.is_abstract(),
        place: service.place.clone(),
    })
}

pub fn parameters(model: &Model<'_>, wanted: Option<&str>) -> Found {
    let mut found = Found::default();
    for (name, parameter) in &model.app.parameters {
        // `env(NAME)` is a variable's default.
        if is_listed(wanted, name) && !name.starts_with("env(") {
            let row =
                ParameterRow { name: name.clone(), value: parameter.value.json(), place: parameter.place.clone() };
            found.results.push(Row::Parameter(row));
        }
    }
    if let Some(name) = wanted {
        found.uses = uses_of(model, &Target::Parameter(name.to_owned()));
    }
    found
}

/// One row for each declaration, and for a variable that has none, one for its first use.
pub fn env_vars(model: &Model<'_>, wanted: Option<&str>) -> Found {
    let mut rows = declared_env_vars(model);
    for link in &model.links {
        if let Target::EnvVar(name) = &link.target
            && !rows.iter().any(|row| row.name == *name)
        {
            rows.push(EnvVarRow { name: name.clone(), declared: false, place: link.place.clone() });
        }
    }
    rows.retain(|row| is_listed(wanted, &row.name));
    rows.sort_by_key(|row| (row.name.clone(), row.place.clone()));
    let mut found = Found::without_uses(rows.into_iter().map(Row::EnvVar));
    if let Some(name) = wanted {
        found.uses = uses_of(model, &Target::EnvVar(name.to_owned()));
    }
    found
}

fn declared_env_vars(model: &Model<'_>) -> Vec<EnvVarRow> {
    let mut rows = Vec::new();
    let mut declare = |name: &str, place| rows.push(EnvVarRow { name: name.to_owned(), declared: true, place });
    for file in model.app.files_in(Language::Dotenv) {
        for node in file.facts().document.list() {
            if let Some(name) = node.text() {
                declare(name, Place::new(&file.path, node.line));
            }
        }
    }
    for (name, parameter) in &model.app.parameters {
        if let Some(variable) = env_expression(name) {
            declare(variable, parameter.place.clone());
        }
    }
    rows
}

pub fn entry_points(model: &Model<'_>) -> Found {
    Found::without_uses(model.entry_points().iter().map(|entry| {
        Row::EntryPoint(EntryPointRow {
            kind: entry.kind.label(),
            name: entry.name.clone(),
            method: format!("{}::{}", entry.class, entry.method),
            priority: entry.priority,
            place: entry.place.clone(),
        })
    }))
}
