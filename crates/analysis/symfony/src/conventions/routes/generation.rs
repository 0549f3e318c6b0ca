//! The places that make a URL from a route's name and parameters.

use std::collections::HashSet;

use source::FileRange;
use syntax::value::{Item, Node};
use syntax::{Call, CallKind, Language};

use super::route::Route;
use super::{GENERATES, MISSING_VARIABLE, ROUTE, ROUTE_NAME, Routes, pattern};
use crate::app::{App, Link, Strength};
use crate::conventions::shared::{Model, Verdict};

/// The router takes it from the request.
const LOCALE: &str = "_locale";

pub fn link(model: &Model<'_>) {
    let Model { app, routes, .. } = model;
    for site in model.twig_calls(CallKind::Function).filter(|site| matches!(site.name(), "path" | "url")) {
        // The application's own function may still pass the name on to the router.
        if model.defines_function(site.name()) {
            site.link_names(ROUTE, ROUTE_NAME, site.argument(0, "name"), Strength::Possible);
        } else {
            routes.link_generation(app, &site.file.path, site.call, "name");
        }
    }
    for site in model.php_calls(&["generateUrl", "redirectToRoute"]) {
        if site.is_on_controller() && !site.is_overridden() {
            routes.link_generation(app, site.file, site.call, "route");
        } else if site.receiver == "$this" {
            site.link_first(ROUTE, ROUTE_NAME, &["route"], Strength::Possible);
        }
    }
    for site in model.php_calls(&["generate"]).filter(|site| site.is_on("router") || site.is_on("urlgenerator")) {
        routes.link_generation(app, site.file, site.call, "name");
    }
    for (file, call) in app.calls(Language::Twig).chain(app.calls(Language::Php)) {
        if call.kind == CallKind::Comparison {
            routes.link_comparison(app, file, call);
        }
    }
}

/// The variables to which code gives a value in the router's context. `None` stands for a name that is computed.
struct ContextVariables(HashSet<Option<String>>);

/// The router's context can hold a value for every URL, and a decorator can add one.
pub fn judge_missing_variable(model: &Model<'_>, link: &Link) -> Verdict {
    let ContextVariables(set) = model.part(|| {
        let setters =
            model.php_calls(&["setParameter", "setParameters"]).filter(|site| site.receiver.contains("context"));
        ContextVariables(
            setters.map(|site| model.app.evaluate(site.call.arguments.at(0)).text().map(str::to_owned)).collect(),
        )
    });
    let is_set = set.contains(&None) || set.contains(&Some(link.target.name().to_owned()));
    let is_decorated = ["router", "router.default"].iter().any(|id| !model.services.decorators(id).is_empty());
    Verdict::Broken.doubtful_if(is_set || is_decorated)
}

impl Routes {
    /// `name_parameter` is what the callee calls its first parameter.
    fn link_generation(&self, app: &App<'_>, file: &str, call: &Call, name_parameter: &str) {
        let given = app.evaluate(call.arguments.argument(1, "parameters"));
        let has_known_keys =
            given.is_null() || (given.is_array() && given.items().iter().all(|item| item.name().is_some()));
        let names = app.names(ROUTE, file, call.arguments.argument(0, name_parameter));
        for (name, place) in names {
            if has_known_keys && let Some(route) = self.named(&name).next() {
                for variable in missing_variables(route, &given) {
                    let target = MISSING_VARIABLE.within(&name, variable);
                    app.link(target, GENERATES, place.clone(), Strength::Required);
                }
            }
            app.link(ROUTE.named(name), ROUTE_NAME, place, Strength::Required);
        }
    }

    /// Texts that are compared with something in a file that reads the current route's name.
    fn link_comparison(&self, app: &App<'_>, file: &str, call: &Call) {
        for operand in app.evaluate(&call.arguments).leaves() {
            if let Some(name) = operand.spelled().filter(|name| self.named(name).next().is_some()) {
                app.link(ROUTE.named(name.clone()), ROUTE_NAME, FileRange::at(file, operand.span), Strength::Possible);
            }
        }
    }
}

fn missing_variables<'a>(route: &'a Route, given: &'a Node) -> impl Iterator<Item = &'a str> {
    let is_given = |name: &str| given.items().iter().filter_map(Item::name).any(|key| key == name);
    let variables = pattern::variables(&route.path).chain(pattern::variables(&route.host));
    variables.filter(move |name| *name != LOCALE && !route.defaults.contains_key(*name) && !is_given(name))
}
