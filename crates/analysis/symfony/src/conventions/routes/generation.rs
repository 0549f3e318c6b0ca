//! The places that make a URL from a route's name and parameters.

use syntax::Call;
use syntax::value::{Item, Node};

use super::route::Route;
use super::{Routes, pattern};
use crate::app::{App, Area, Place, Strength, Target};

/// The router takes it from the request.
const LOCALE: &str = "_locale";

impl Routes {
    /// `name_parameter` is what the callee calls its first parameter.
    pub fn link_generation(&self, app: &App<'_>, file: &str, call: &Call, name_parameter: &str) {
        let given = app.evaluate(call.arguments.argument(1, "parameters"));
        let has_known_keys =
            given.is_null() || (given.is_array() && given.items().iter().all(|item| item.name().is_some()));
        let names = app.names(Area::Route, file, call.arguments.argument(0, name_parameter));
        for (name, place) in names {
            if has_known_keys && let Some(route) = self.named(&name).next() {
                for variable in missing_variables(route, &given) {
                    let target = Target::MissingRouteParameter { route: name.clone(), name: variable.to_owned() };
                    app.link(target, "route parameter", place.clone(), Strength::Required);
                }
            }
            app.link(Target::Route(name), "route name", place, Strength::Required);
        }
    }

    /// Texts that are compared with something in a file that reads the current route's name.
    pub fn link_comparison(&self, app: &App<'_>, file: &str, call: &Call) {
        for operand in app.evaluate(&call.arguments).leaves() {
            if let Some(name) = operand.text().filter(|name| self.named(name).next().is_some()) {
                app.link(
                    Target::Route(name.to_owned()),
                    "route name",
                    Place::new(file, operand.line),
                    Strength::Possible,
                );
            }
        }
    }
}

fn missing_variables<'a>(route: &'a Route, given: &'a Node) -> impl Iterator<Item = &'a str> {
    let is_given = |name: &str| given.items().iter().filter_map(Item::name).any(|key| key == name);
    let variables = pattern::variables(&route.path).chain(pattern::variables(&route.host));
    variables.filter(move |name| *name != LOCALE && !route.defaults.contains_key(*name) && !is_given(name))
}
