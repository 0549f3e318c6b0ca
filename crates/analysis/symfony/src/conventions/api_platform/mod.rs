//! API Platform's resources: their routes, the fields that their settings name, and the names that clients see.

mod fields;
mod resource;
mod routes;

use resource::Resource;
use source::{Change, FileRange, Refusable};
use syntax::Language;
use syntax::php::short_name;

use crate::app::App;
use crate::conventions::fields::Reader;
use crate::conventions::routes::{ROUTE, Route};
use crate::conventions::serializer::{Direction, Engine, Serialisation, has_groups};
use crate::conventions::shared::rename::{RenamedClass, Writer, caution};
use crate::conventions::shared::{Convention, DEFAULT_ENV, Model};

pub struct ApiPlatform;

impl Convention for ApiPlatform {
    fn load_routes(&self, app: &App<'_>, loader: &str, import: &FileRange) -> Option<Vec<Route>> {
        if loader != "api_platform" {
            return None;
        }
        let reason = "API Platform adds routes of its own, and those of resources that are not in attributes";
        app.unresolved_family(ROUTE, import.clone(), reason, "api_");
        Some(resource::in_attributes(app).iter().flat_map(|resource| routes::of(app, resource)).collect())
    }

    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        fields::read(reader);
    }

    fn serialisations(&self, model: &Model<'_>) -> Vec<Serialisation> {
        resource::all(&model.app).iter().flat_map(|resource| serialisations(&model.app, resource)).collect()
    }

    fn follow_class(&self, models: &[&Model<'_>], class: &RenamedClass) -> Refusable<Change> {
        let mut change = Change::default();
        let old = short_name(&class.old);
        for app in models.iter().map(|model| &model.app).filter(|app| app.env == DEFAULT_ENV) {
            if old == short_name(&class.new) || class.in_application(app).is_none() {
                continue;
            }
            for resource in resource::all(app).iter().filter(|resource| resource.class == class.old) {
                if resource.short_name().is_null() && keep_short_name(app, resource, old, &mut change).is_none() {
                    let reason =
                        format!("the resource's URLs and type follow from its class; `shortName: '{old}'` keeps them");
                    change.uncertain.push(caution(&resource.place, &reason));
                }
            }
        }
        Ok(change)
    }
}

/// An operation that stands alone has no resource to write to, and adding one would expose it to GraphQL.
fn keep_short_name(app: &App<'_>, resource: &Resource, name: &str, change: &mut Change) -> Option<()> {
    let file = &resource.place.file;
    if resource.settings.is_null() || Language::of(file) == Some(Language::Yaml) {
        return None;
    }
    Writer::open(app, file, change).ok()?.add_setting(&resource.settings, "shortName", name).ok()?;
    change.notes.push(format!("The API keeps the name `{name}` in its URLs and types, which `shortName` now gives."));
    Some(())
}

fn serialisations(app: &App<'_>, resource: &Resource) -> Vec<Serialisation> {
    let mut found = Vec::new();
    for operation in resource.operations(app) {
        let takes_input = matches!(operation.method.as_str(), "PATCH" | "POST" | "PUT");
        let sides = [
            (Direction::Output, "output", "normalizationContext", operation.method != "DELETE"),
            (Direction::Input, "input", "denormalizationContext", takes_input),
        ];
        for (direction, class_key, context_key, _) in sides.into_iter().filter(|(.., applies)| *applies) {
            let class = resource.setting(app, &operation, class_key);
            if !class.is_false() {
                found.push(Serialisation {
                    class: class.get("class").or(&class).text().unwrap_or(&resource.class).to_owned(),
                    place: operation.place.clone(),
                    direction,
                    engine: Engine::ApiPlatform,
                    has_groups: has_groups(&resource.setting(app, &operation, context_key)),
                });
            }
        }
    }
    found
}
