//! The listing of services.

use serde::Serialize;
use source::FileRange;

use super::SERVICE;
use super::service::Service;
use crate::conventions::shared::{Found, Model};

#[derive(Serialize)]
struct ServiceRow {
    id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    class_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alias_of: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    decorated_by: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inner_class: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    r#abstract: bool,
    #[serde(flatten)]
    place: FileRange,
}

pub fn services(model: &Model<'_>, id: Option<&str>) -> Found {
    let Model { app, services, .. } = model;
    let Some(id) = id else {
        return Found::without_uses(services.all(app).into_iter().map(|service| service_row(model, service)));
    };
    let leads_here = |used: &str| services.chain(app, used).any(|step| step == id);
    let found = services.find(app, id);
    let rows = found.iter().map(|service| service_row(model, service));
    Found::new(rows, model.uses(SERVICE, leads_here)).defined_by(found.iter().map(|service| &service.id))
}

fn service_row(model: &Model<'_>, service: &Service) -> ServiceRow {
    let Model { app, services, .. } = model;
    let class = services.injected_class(app, &service.id);
    let declaration = class.as_ref().and_then(|class| app.class(class));
    let decorated_by = services.decorators(&service.id).to_vec();
    let inner_class = if decorated_by.is_empty() { None } else { services.defined_class(app, service) };
    ServiceRow {
        id: service.id.to_string(),
        class,
        class_file: declaration.map(|class| class.path().to_owned()),
        alias_of: service.alias_of().map(str::to_owned),
        decorated_by,
        inner_class,
        r#abstract: service.is_abstract(),
        place: service.place.clone(),
    }
}
