//! The route of each operation.

use syntax::php::short_name;
use syntax::value::{Node, Text};

use super::resource::{NAMESPACE, Operation, Resource};
use crate::app::{App, KnownAttribute};
use crate::conventions::forms::snake_case;
use crate::conventions::routes::{ROUTE, Route};

const FORMAT: &str = "{._format}";
const UNCOUNTED: [&str; 8] = ["data", "equipment", "feedback", "information", "media", "news", "series", "staff"];
/// Endings with their plurals, of which the first that fits counts.
const PLURALS: [(&str, &str); 16] = [
    ("child", "children"),
    ("person", "people"),
    ("sis", "ses"),
    ("lf", "lves"),
    ("ife", "ives"),
    ("ay", "ays"),
    ("ey", "eys"),
    ("oy", "oys"),
    ("y", "ies"),
    ("ch", "ches"),
    ("sh", "shes"),
    ("ss", "sses"),
    ("us", "uses"),
    ("x", "xes"),
    ("s", "s"),
    ("", "s"),
];

pub fn of(app: &App<'_>, resource: &Resource) -> Vec<Route> {
    resource.operations(app).iter().filter_map(|operation| route(app, resource, operation)).collect()
}

fn route(app: &App<'_>, resource: &Resource, operation: &Operation) -> Option<Route> {
    let setting = |key| resource.setting(app, operation, key);
    // Such an operation uses a route that is defined elsewhere.
    if !setting("routeName").is_null() {
        return None;
    }
    if !["name", "routePrefix", "shortName", "uriTemplate"].into_iter().all(|key| setting(key).is_known()) {
        app.unresolved_definition(ROUTE, operation.place.clone(), "this route's name or path is computed");
        return None;
    }
    let path = format!("{}{}", setting("routePrefix").text().unwrap_or_default(), template(app, resource, operation));
    let ending = if operation.is_collection { "_collection" } else { "" };
    let derived = || Text::from(format!("_api_{path}_{}{ending}", operation.method.to_lowercase()));
    let mut route = Route::new(setting("name").spelled().cloned().unwrap_or_else(derived), operation.place.clone());
    route.path = format!("/{}", path.trim_start_matches('/').replace(FORMAT, ".{_format}"));
    route.defaults.insert("_format".to_owned(), Node::default());
    route.configure(&app.evaluate(&resource.settings));
    route.configure(&app.evaluate(&operation.settings));
    route.methods = vec![operation.method.clone()];
    Some(route)
}

pub fn template(app: &App<'_>, resource: &Resource, operation: &Operation) -> String {
    let given = resource.setting(app, operation, "uriTemplate");
    match given.text() {
        Some(template) if !operation.settings.is_null() => template.to_owned(),
        Some(template) => format!("{}{FORMAT}", template.trim_end_matches(FORMAT)),
        None => {
            let name = app.evaluate(operation.settings.get("shortName").or(resource.short_name()));
            let segment = segment(app, name.text().unwrap_or(short_name(&resource.class)));
            let variables = variables(app, resource, operation).into_iter().map(|name| format!("/{{{name}}}"));
            format!("/{segment}{}{FORMAT}", variables.collect::<String>())
        }
    }
}

fn variables(app: &App<'_>, resource: &Resource, operation: &Operation) -> Vec<String> {
    let given = resource.setting(app, operation, "uriVariables");
    if operation.method == "POST" || (operation.is_collection && given.is_null()) {
        return Vec::new();
    }
    if !given.is_null() {
        let names = given.items().iter().filter_map(|item| item.name().or(item.node.text()));
        return names.chain(given.text()).map(str::to_owned).collect();
    }
    let properties: Vec<_> = app.lineage(&resource.class).members().filter(|member| member.is_property()).collect();
    let with = |test: fn(&syntax::php::Attribute) -> bool| {
        properties.iter().find(|property| property.attributes().iter().any(test)).map(|property| property.name())
    };
    let declared = with(|found| found.class.starts_with(NAMESPACE) && found.arguments.get("identifier").is_true());
    vec![declared.or_else(|| with(|found| found.is_orm("Id"))).unwrap_or("id").to_owned()]
}

/// `BlogEntry` gives `blog_entries`.
fn segment(app: &App<'_>, short_name: &str) -> String {
    let mut name = snake_case(short_name);
    let is_counted = !UNCOUNTED.iter().any(|word| name.rsplit('_').next() == Some(word));
    if let Some((ending, plural)) = PLURALS.iter().find(|(ending, _)| is_counted && name.ends_with(ending)) {
        name.replace_range(name.len() - ending.len().., plural);
    }
    let generator = app.setting("api_platform", "path_segment_name_generator");
    if generator.is_some_and(|service| service.ends_with(".dash")) { name.replace('_', "-") } else { name }
}
