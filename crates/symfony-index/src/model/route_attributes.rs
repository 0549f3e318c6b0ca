//! The routes of a class's `Route` attributes.

use super::route::{blank, rooted};
use super::{App, Area, Place, Routes, matcher};
use crate::parse::Class;
use crate::value::{Item, NULL, Node};

/// The attribute's parameters, in their order.
const PARAMETERS: [&str; 16] = [
    "path",
    "name",
    "requirements",
    "options",
    "defaults",
    "host",
    "methods",
    "schemes",
    "condition",
    "priority",
    "locale",
    "format",
    "utf8",
    "stateless",
    "env",
    "alias",
];

pub fn of_class(app: &App<'_>, class: &Class) -> Routes {
    let read =
        |attributes| app.attributes(attributes, "Route").iter().map(|it| it.named(&PARAMETERS)).collect::<Vec<_>>();
    let (on_class, mut routes) = (read(&class.attributes), Routes::default());
    let is_here = |it: &Node| it.get("env").is_null() || it.get("env").texts().any(|env| env == app.env);
    if !class.is_concrete || !on_class.first().is_none_or(is_here) {
        return routes;
    }
    app.members(&class.name, |owner, member| {
        let own: Vec<_> = app
            .attributes(&member.attributes, "Route")
            .iter()
            .map(|it| it.named(&PARAMETERS))
            .filter(is_here)
            .collect();
        routes.add(of_method(app, class, &owner.file, &member.name, on_class.first().unwrap_or(&NULL), &own));
    });
    if routes.all.is_empty() && matches!(app.method(&class.name, "__invoke"), super::Method::Found(..)) {
        let own: Vec<_> = on_class.into_iter().filter(is_here).collect();
        routes.add(of_method(app, class, &class.file, "__invoke", &NULL, &own));
    }
    routes
}

fn of_method(app: &App<'_>, class: &Class, file: &str, method: &str, shared: &Node, attributes: &[Node]) -> Routes {
    let (mut routes, mut unnamed) = (Routes::default(), 0);
    let controller = if method == "__invoke" { class.name.clone() } else { format!("{}::{method}", class.name) };
    for own in attributes {
        let place = Place::new(file, own.line);
        if [shared, own].iter().any(|it| !it.get("path").is_known() || !it.get("name").is_known()) {
            app.opaque(Area::Route, place, "this route's name or path is computed");
            continue;
        }
        let name = own.get("name").text().map(str::to_owned).unwrap_or_else(|| {
            unnamed += 1;
            default_name(&class.name, method, unnamed - 1)
        });
        let name = format!("{}{name}", shared.get("name").text().unwrap_or_default());
        routes.aliases.extend(own.get("alias").texts().map(|alias| (alias.to_owned(), name.clone())));
        if attributes.len() == 1 {
            routes.aliases.push((controller.clone(), name.clone()));
        }
        let prefixes = blank(name, place).spread(shared.get("path"), |_, prefix| prefix.to_owned());
        for mut route in prefixes
            .into_iter()
            .flat_map(|it| it.spread(own.get("path"), |prefix, path| rooted(&format!("{prefix}{path}"))))
        {
            // On a class these add up, where an import's would replace.
            let both = ["methods", "schemes"].map(|key| {
                let mut all: Vec<&str> = Vec::new();
                [shared, own]
                    .iter()
                    .flat_map(|it| it.get(key).texts())
                    .for_each(|it| all.extend((!all.contains(&it)).then_some(it)));
                Item::keyed(key, Node::array(0, all.into_iter().map(|it| Node::string(0, it))))
            });
            [shared, own, &Node::array(0, both)].into_iter().for_each(|settings| route.configure(settings));
            route.priority = own.get("priority").or(shared.get("priority")).number();
            route.defaults.insert("_controller".into(), Node::string(0, &controller));
            app.members(&class.name, |_, member| {
                for parameter in member.parameters.iter().filter(|_| member.name == method) {
                    let name = parameter.name.trim_start_matches('$');
                    if let Some(default) =
                        parameter.default.as_ref().filter(|_| matcher::has_variable(&route.path, name))
                    {
                        route.defaults.entry(name.to_owned()).or_insert(app.evaluate(default));
                    }
                }
            });
            routes.all.push(route);
        }
    }
    routes
}

fn default_name(class: &str, method: &str, number: usize) -> String {
    let mut name = format!("{}_{method}", class.replace('\\', "_")).to_lowercase();
    if method.ends_with("Action") || method.ends_with("_action") {
        name.truncate(name.len() - "action".len());
    }
    if number > 0 {
        name += &format!("_{number}");
    }
    name.replace("bundle_", "_").replace("controller_", "_").replace("__", "_")
}
