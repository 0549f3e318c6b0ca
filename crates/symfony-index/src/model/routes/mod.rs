//! The routes that the configuration names or imports, in the order that Symfony tries them.

mod attributes;
mod loader;
mod matcher;
mod pattern;
mod route;

use std::cmp::Reverse;

use loader::Loader;
pub use matcher::HttpRequest;
use route::Requirement;
pub use route::Route;

use super::config_links::link_placeholders;
use super::{App, Area, MethodRef, Named, Place, Services, Strength, Target};

#[derive(Default)]
pub struct Routes {
    pub all: Vec<Route>,
    aliases: Vec<Alias>,
}

/// Another name for a route.
struct Alias {
    name: String,
    route: String,
}

impl Routes {
    pub(super) fn load(app: &App<'_>, services: &Services) -> Self {
        let mut loader = Loader::new(app, services);
        let mut routes = Self::default();
        for pattern in [&format!("routes/{}/*", app.env), "routes/*", "routes"] {
            for file in app.config_files(pattern) {
                routes.merge(loader.load_file(&file));
            }
        }
        routes.merge(kernel_routes(app));
        routes.all.sort_by_key(|route| Reverse(route.priority));
        for route in &mut routes.all {
            expand_parameters(app, route);
            pattern::extract_inline_settings(route);
            link_controller(app, route);
        }
        routes
    }

    /// The routes that a name stands for.
    pub fn named<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Route> {
        let alias = self.aliases.iter().rfind(|alias| alias.name == name);
        let name = alias.map_or(name, |alias| &alias.route);
        self.all.iter().filter(move |route| route.name == name || route.canonical_name() == name)
    }

    /// The name that each alias stands for.
    pub fn aliased(&self) -> impl Iterator<Item = &str> {
        self.aliases.iter().map(|alias| alias.route.as_str())
    }

    /// A name that comes again replaces the earlier route.
    fn merge(&mut self, other: Self) {
        for route in other.all {
            self.all.retain(|known| known.name != route.name);
            self.all.push(route);
        }
        self.aliases.extend(other.aliases);
    }
}

fn kernel_routes(app: &App<'_>) -> Routes {
    let Some(kernel) = app.class("App\\Kernel").filter(|kernel| kernel.file.starts_with(&app.root)) else {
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
fn link_controller(app: &App<'_>, route: &Route) {
    let Some(controller) = route.controller() else { return };
    app.link(Target::Method(MethodRef::parse(&controller)), "route", route.place.clone(), Strength::Required);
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
