//! The places that make a URL from a route's name and parameters.

use std::collections::HashSet;

use source::FileRange;
use syntax::value::{Item, Node, Text};
use syntax::{CallKind, Language};

use super::route::Route;
use super::{GENERATES, MISSING_VARIABLE, ROUTE, ROUTE_NAME, pattern};
use crate::app::{App, Fit, Link, Strength};
use crate::conventions::shared::{Model, PhpCall, Verdict};

/// The router takes it from the request.
const LOCALE: &str = "_locale";
const REQUEST_CONTEXT: &str = "Symfony\\Component\\Routing\\RequestContext";
const ROUTERS: [&str; 5] = [
    "Symfony\\Bundle\\FrameworkBundle\\Routing\\Router",
    "Symfony\\Component\\Routing\\Generator\\UrlGenerator",
    "Symfony\\Component\\Routing\\Generator\\UrlGeneratorInterface",
    "Symfony\\Component\\Routing\\Router",
    "Symfony\\Component\\Routing\\RouterInterface",
];

/// The places in code whose links depend on which routes an environment has.
#[derive(Default)]
struct RouteUses {
    generated: Vec<Generated>,
    /// Each text that is compared with something in a file that reads the current route's name.
    compared: Vec<(Text, FileRange)>,
}

/// A URL is made here, from parameters whose keys are all known.
struct Generated {
    route: Text,
    place: FileRange,
    parameters: Node,
}

pub fn link(model: &Model<'_>) {
    let Model { app, routes, .. } = model;
    let uses = app.once("routes", || link_names(model));
    for Generated { route: name, place, parameters } in &uses.generated {
        for variable in routes.named(name).take(1).flat_map(|route| missing_variables(route, parameters)) {
            app.link(MISSING_VARIABLE.within(name, variable), GENERATES, place.clone(), Strength::Required);
        }
    }
    for (name, place) in uses.compared.iter().filter(|(name, _)| routes.named(name).next().is_some()) {
        app.link(ROUTE.named(name), ROUTE_NAME, place.clone(), Strength::Possible);
    }
}

fn link_names(model: &Model<'_>) -> RouteUses {
    let app = &model.app;
    let mut uses = RouteUses::default();
    for site in model.twig_calls(CallKind::Function).filter(|site| matches!(site.name(), "path" | "url")) {
        // The application's own function may still pass the name on to the router.
        if model.defines_function(site.name()) {
            site.link_names(ROUTE, ROUTE_NAME, site.argument(0, "name"), Strength::Possible);
        } else {
            uses.link_generation(app, &site.file.path, &site.call.arguments, "name");
        }
    }
    for site in model.php_calls(&["generateUrl", "redirectToRoute"]) {
        let fit = site.controller_fit();
        if fit == Fit::Certain && !site.is_overridden() {
            uses.link_generation(app, site.path(), site.arguments(), "route");
        } else if site.is_on_this() {
            site.link_first(ROUTE, ROUTE_NAME, &["route"], Strength::Possible);
        } else {
            site.link_first_if(fit, ROUTE, ROUTE_NAME, &["route"], Strength::Possible);
        }
    }
    for site in model.php_calls(&["generate"]) {
        match site.fit(&ROUTERS) {
            Fit::Certain => uses.link_generation(app, site.path(), site.arguments(), "name"),
            fit => site.link_first_if(fit, ROUTE, ROUTE_NAME, &["name"], Strength::Possible),
        }
    }
    for site in model.twig_calls(CallKind::Comparison) {
        uses.add_compared(app, &site.file.path, &site.call.arguments);
    }
    for file in app.files_in(Language::Php).filter(|file| file.php().strings().any(|(_, text)| text == "_route")) {
        for operand in file.php().comparisons.iter().flat_map(|comparison| comparison.operands()) {
            uses.add_compared(app, &file.path, file.node(operand));
        }
    }
    uses
}

/// The variables to which code gives a value in the router's context. `None` stands for a name that is computed.
struct ContextVariables(HashSet<Option<String>>);

/// The router's context can hold a value for every URL, and a decorator can add one.
pub fn judge_missing_variable(model: &Model<'_>, link: &Link) -> Verdict {
    let ContextVariables(set) = model.part(|| {
        let setters = model.php_calls(&["setParameter", "setParameters"]).filter(is_on_context);
        ContextVariables(
            setters.map(|site| model.app.evaluate(site.arguments().at(0)).text().map(str::to_owned)).collect(),
        )
    });
    let is_set = set.contains(&None) || set.contains(&Some(link.target.name().to_owned()));
    let is_decorated = ["router", "router.default"].iter().any(|id| !model.services.decorators(id).is_empty());
    Verdict::Broken.doubtful_if(is_set || is_decorated)
}

/// What `getContext` gives has no type where `vendor/` is not installed.
fn is_on_context(site: &PhpCall<'_, '_>) -> bool {
    let is_routers = |origin: &&Node| origin.method_name() == Some("getContext");
    match site.fit(&[REQUEST_CONTEXT]) {
        Fit::Uncertain => site.receiver().origins().iter().any(is_routers),
        fit => fit == Fit::Certain,
    }
}

impl RouteUses {
    /// `name_parameter` is what the callee calls its first parameter.
    fn link_generation(&mut self, app: &App<'_>, file: &str, arguments: &Node, name_parameter: &str) {
        let given = app.evaluate(arguments.argument(1, "parameters"));
        let has_known_keys =
            given.is_null() || (given.is_array() && given.items().iter().all(|item| item.name().is_some()));
        let names = app.names(ROUTE, file, arguments.argument(0, name_parameter));
        for (name, place) in names {
            if has_known_keys {
                self.generated.push(Generated { route: name.clone(), place: place.clone(), parameters: given.clone() });
            }
            app.link(ROUTE.named(name), ROUTE_NAME, place, Strength::Required);
        }
    }

    fn add_compared(&mut self, app: &App<'_>, file: &str, operands: &Node) {
        for operand in app.evaluate(operands).leaves() {
            self.compared.extend(operand.spelled().map(|name| (name.clone(), FileRange::at(file, operand.span))));
        }
    }
}

fn missing_variables<'a>(route: &'a Route, given: &'a Node) -> impl Iterator<Item = &'a str> {
    let is_given = |name: &str| given.items().iter().filter_map(Item::name).any(|key| key == name);
    let variables = pattern::variables(&route.path).chain(pattern::variables(&route.host));
    variables.filter(move |name| *name != LOCALE && !route.defaults.contains_key(*name) && !is_given(name))
}
