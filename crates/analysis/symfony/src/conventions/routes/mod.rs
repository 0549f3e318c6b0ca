//! The routes that the configuration names or imports, in the order that Symfony tries them.

mod attributes;
mod generation;
pub mod listing;
mod loader;
mod matcher;
mod pattern;
pub mod rename;
mod route;

use std::cmp::Reverse;
use std::collections::HashMap;

use loader::Loader;
pub use rename::{closing_parenthesis, further_argument};
use route::Requirement;
pub use route::Route;
use syntax::value::Node;

use crate::app::{App, Area, KnownAttribute, Link, MethodRef, Named, Place, Strength, Target};
use crate::conventions::parameters::link_placeholders;
use crate::conventions::security::Intercepted;
use crate::conventions::services::Services;

#[derive(Default)]
pub struct Routes {
    pub all: Vec<Route>,
    aliases: Vec<Alias>,
    /// Positions in `all`, by name and by canonical name. Filled last, once the order is settled.
    positions: HashMap<String, Vec<usize>>,
    /// Nothing says where the routes are, so that no name can be judged.
    pub lacks_routing: bool,
}

/// Another name for a route.
struct Alias {
    name: String,
    route: String,
}

impl Routes {
    pub fn load(app: &App<'_>, services: &Services) -> Self {
        let mut loader = Loader::new(app, services);
        let mut routes = Self::default();
        let mut files = Vec::new();
        for pattern in [&format!("routes/{}/*", app.env), "routes/*", "routes"] {
            files.extend(app.config_files(pattern, &["configureRoutes"]));
        }
        files.extend(app.kernel_imports(&["RoutingConfigurator"]));
        for section in &app.sections {
            let resource = section.content.get("framework").get("router").get("resource");
            files.extend(app.resource_files(&section.file, resource));
        }
        for file in &files {
            routes.merge(loader.load_file(file));
        }
        routes.merge(kernel_routes(app));
        let has_routing_file = !files.is_empty() || app.files.under(&app.path("config/routes")).next().is_some();
        routes.lacks_routing = !has_routing_file && routes.all.is_empty();
        let intercepted = Intercepted::of(app);
        routes.all.sort_by_key(|route| Reverse(route.priority));
        for route in &mut routes.all {
            expand_parameters(app, route);
            pattern::extract_inline_settings(route);
            // Its controller is never called, and need not exist.
            let strength = if intercepted.includes(route) { Strength::Optional } else { Strength::Required };
            link_controller(app, route, strength);
        }
        for (position, route) in routes.all.iter().enumerate() {
            routes.positions.entry(route.name.clone()).or_default().push(position);
            if route.canonical_name() != route.name {
                routes.positions.entry(route.canonical_name().to_owned()).or_default().push(position);
            }
        }
        routes
    }

    /// Says once, where a route is first named or declared, that no routing was found.
    pub fn note_lack_of_routing(&self, app: &App<'_>, links: &[Link]) {
        if !self.lacks_routing || !app.is_application {
            return;
        }
        let first_use =
            links.iter().find(|link| matches!(link.target, Target::Route(_))).map(|link| link.place.clone());
        let first_declaration = || {
            app.classes_with_links().find_map(|class| {
                let mut attributes =
                    class.members.iter().flat_map(|member| &member.attributes).chain(&class.attributes);
                let route = attributes.find(|attribute| attribute.is("Route"))?;
                Some(Place::new(&class.file, route.arguments.line))
            })
        };
        if let Some(place) = first_use.or_else(first_declaration) {
            app.unresolved_definition(Area::Route, place, "no routing configuration was found, so no route is known");
        }
    }

    /// The routes that a name stands for.
    pub fn named<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Route> {
        let alias = self.aliases.iter().rfind(|alias| alias.name == name);
        let name = alias.map_or(name, |alias| &alias.route);
        self.positions.get(name).into_iter().flatten().map(|position| &self.all[*position])
    }

    /// The name that each alias stands for.
    pub fn aliased(&self) -> impl Iterator<Item = &str> {
        self.aliases.iter().map(|alias| alias.route.as_str())
    }

    /// A name that comes again replaces the earlier route.
    fn merge(&mut self, other: Self) {
        let numbered = other.all.iter().enumerate();
        let last_positions: HashMap<String, usize> =
            numbered.map(|(position, route)| (route.name.clone(), position)).collect();
        self.all.retain(|known| !last_positions.contains_key(&known.name));
        for (position, route) in other.all.into_iter().enumerate() {
            if last_positions[&route.name] == position {
                self.all.push(route);
            }
        }
        self.aliases.extend(other.aliases);
    }
}

fn kernel_routes(app: &App<'_>) -> Routes {
    let Some(kernel) = app.kernel() else {
        return Routes::default();
    };
    for (method, area) in [("configureRoutes", Area::Route), ("configureContainer", Area::Service)] {
        if let Some(member) = kernel.member(method) {
            let place = Place::new(&kernel.file, member.line);
            app.unresolved_definition(area, place, "the kernel's own configuration is not followed");
        }
    }
    attributes::routes_of_class(app, &kernel)
}

fn expand_parameters(app: &App<'_>, route: &mut Route) {
    for default in route.defaults.values().flat_map(Node::leaves).filter_map(Node::text) {
        link_placeholders(app, &route.place, default);
    }
    let mut texts = vec![&mut route.path, &mut route.host];
    for requirement in route.requirements.values_mut() {
        if let Requirement::Pattern(pattern) = requirement {
            texts.push(pattern);
        }
    }
    for text in texts {
        link_placeholders(app, &route.place, text);
        *text = app.expand(text);
    }
}

/// With what Symfony's own controllers take from the route's defaults.
fn link_controller(app: &App<'_>, route: &Route, strength: Strength) {
    let Some(controller) = route.controller() else { return };
    app.link(Target::Method(MethodRef::parse(&controller)), "route", route.place.clone(), strength);
    if controller.contains("TemplateController")
        && let Some(template) = route.defaults.get("template")
    {
        app.link_names(Named::Template, "renders", &route.place.file, template, Strength::Required);
    }
    if controller.contains("RedirectController")
        && let Some(destination) = route.defaults.get("route")
    {
        app.link_names(Named::Route, "route name", &route.place.file, destination, Strength::Required);
    }
}
