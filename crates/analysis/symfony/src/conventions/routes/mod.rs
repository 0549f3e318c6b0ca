//! The routes that the configuration names or imports, in the order that Symfony tries them.

mod attributes;
mod generation;
mod listing;
mod loader;
mod matcher;
mod pattern;
mod rename;
mod route;
mod signatures;

use std::cmp::Reverse;
use std::rc::Rc;

pub use listing::match_route;
use loader::Loader;
pub use pattern::variables;
use php::ClassRef;
pub use rename::{closing_parenthesis, further_argument, unnamed};
use route::Requirement;
pub use route::{CONTROLLER_KEY, Route};
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Change, FileRange, Refusable};
use syntax::value::{Node, Text};

use crate::app::{
    App, CONFIGURATION, KnownAttribute, Link, LinkKind, MethodRef, NameKind, ROUTING_CONFIGURATOR, Strength, Target,
    Unresolved,
};
use crate::conventions::parameters::link_placeholders;
use crate::conventions::security::Intercepted;
use crate::conventions::services::{SERVICE, Services};
use crate::conventions::shared::rename::{RenamedClass, RenamedMember, Renamer, Signatures};
use crate::conventions::shared::{Convention, LinkRow, Listing, Model, Rule, Symbol, Verdict};
use crate::conventions::twig::{RENDERS, TEMPLATE};

pub const ROUTE: NameKind = NameKind("route");
/// A variable of a route's path or host that is given no value. Its owner is the route.
const MISSING_VARIABLE: NameKind = NameKind("missing_variable");

pub const ROUTE_NAME: LinkKind = LinkKind::new("route name").surviving_rename();
const ROUTED: LinkKind = LinkKind::new("route").surviving_rename().registering();
const GENERATES: LinkKind = LinkKind::new("route parameter");

pub struct Routing;

impl Convention for Routing {
    fn link(&self, model: &Model<'_>) {
        generation::link(model);
        // What a bundle's setting means is not known, so a text that is a route's name is only a possible link.
        for found in model.app.configured_texts() {
            if model.routes.named(found.text).next().is_some() && model.services.own(&model.app, found.text).is_none() {
                model.app.link(ROUTE.named(found.text), CONFIGURATION, found.place(), Strength::Possible);
            }
        }
    }

    fn rules(&self) -> Vec<Rule> {
        vec![
            Rule::new(ROUTE, "unknown route", judge_route),
            Rule::new(MISSING_VARIABLE, "missing route parameter", generation::judge_missing_variable),
        ]
    }

    fn listings(&self) -> Vec<Listing> {
        vec![Listing::new("routes", &[ROUTE], listing::routes).with_distinctive_names()]
    }

    fn references(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
        let own = routes_of(model, symbol);
        model.uses(ROUTE, |name| model.routes.named(name).any(|route| own.contains(route.name.as_str())))
    }

    fn doubts(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<Unresolved> {
        let own = routes_of(model, symbol);
        let may_be_controller = symbol
            .callable_classes()
            .any(|class| ["Controller", "Action"].iter().any(|word| class.name().contains(word)));
        model.unresolved(ROUTE, |entry| {
            if entry.defines {
                !own.is_empty() || may_be_controller
            } else {
                own.iter().any(|route| entry.may_stand_for(route))
            }
        })
    }

    fn renamers(&self) -> Vec<Renamer> {
        vec![Renamer { kind: ROUTE, rename: rename::rename_route }]
    }

    fn follow_class(&self, models: &[&Model<'_>], class: &RenamedClass) -> Refusable<Change> {
        Ok(rename::follow_class(models, class))
    }

    fn follow_members(&self, models: &[&Model<'_>], members: &[RenamedMember]) -> Refusable<Change> {
        Ok(rename::follow_members(models, members))
    }

    fn follow_signatures(&self, models: &[&Model<'_>], signatures: &Signatures<'_>) -> Change {
        let mut change = Change::default();
        models.iter().for_each(|model| signatures::follow(model, signatures, &mut change));
        change
    }
}

fn judge_route(model: &Model<'_>, link: &Link) -> Verdict {
    let name = link.target.name();
    // A lack of routing is said once, and not for each name.
    if model.routes.lacks_routing || model.routes.named(name).next().is_some() || is_in_ignored_file(model, name) {
        Verdict::Sound
    } else {
        Verdict::of_undefined(model, ROUTE, name)
    }
}

/// The names that the attributes in the files that the project ignores give, without the prefixes of imports.
struct IgnoredRoutes(Vec<String>);

fn is_in_ignored_file(model: &Model<'_>, name: &str) -> bool {
    let IgnoredRoutes(names) = model.part(|| {
        let files = model.app.ignored_sources();
        let classes = files.iter().filter(|file| file.contains("Route")).flat_map(|file| ClassRef::named_in(file));
        let routes = classes.flat_map(|class| attributes::routes_of_class(&model.app, class).all);
        IgnoredRoutes(routes.map(|route| route.canonical_name().to_owned()).collect())
    });
    names.iter().any(|own| name.ends_with(own))
}

/// The names of the routes that the symbol is the controller of.
fn routes_of<'a>(model: &'a Model<'_>, symbol: &Symbol<'_>) -> FxHashSet<&'a str> {
    let is_controller_of = |route: &&Route| {
        route.controller().is_some_and(|controller| symbol.includes(model, &MethodRef::parse(&controller)))
    };
    model.routes.all.iter().filter(is_controller_of).map(|route| route.name.as_str()).collect()
}

#[derive(Default, Clone)]
pub struct Routes {
    pub all: Vec<Route>,
    aliases: Vec<Alias>,
    /// Those for which a later route of the same name stands.
    pub replaced: Vec<Route>,
    /// Positions in `all`, by name and by canonical name. Filled last, once the order is settled.
    positions: FxHashMap<String, Vec<usize>>,
    /// The position in `aliases` of the last of each name.
    alias_positions: FxHashMap<String, usize>,
    /// Nothing says where the routes are, so that no name can be judged.
    pub lacks_routing: bool,
}

/// Another name for a route.
#[derive(Clone)]
struct Alias {
    name: String,
    route: Text,
}

impl Routes {
    pub fn load(app: &App<'_>, services: &Services) -> Self {
        let mut loader = Loader::new(app, services);
        let mut routes = Self::default();
        let mut files = Vec::new();
        for pattern in [&format!("routes/{}/*", app.env), "routes/*", "routes"] {
            files.extend(app.config_files(pattern, &["configureRoutes"]));
        }
        files.extend(app.kernel_imports(&[ROUTING_CONFIGURATOR], &["configureRoutes"]));
        let resources = app
            .sections
            .iter()
            .map(|section| (section, section.content.get("framework").get("router").get("resource")));
        if let Some((section, resource)) = resources.rev().find(|(_, resource)| !resource.is_null()) {
            files.extend(app.resource_files(&section.file, resource));
        }
        for file in &files {
            routes.merge(loader.load_file(file));
        }
        routes.merge(kernel_routes(app));
        routes.set_replaced_aside();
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
        routes.alias_positions = routes.aliases.iter().map(|alias| alias.name.clone()).zip(0..).collect();
        for (position, route) in routes.all.iter().enumerate() {
            routes.positions.entry(route.name.to_string()).or_default().push(position);
            if route.canonical_name() != route.name.as_str() {
                routes.positions.entry(route.canonical_name().to_owned()).or_default().push(position);
            }
        }
        routes
    }

    /// Says once, where a route is first named or declared, that no routing was found.
    pub fn note_lack_of_routing(&self, app: &App<'_>, links: &[Rc<Link>]) {
        if !self.lacks_routing || !app.is_application {
            return;
        }
        let first_use = links.iter().find(|link| link.target.kind() == ROUTE).map(|link| link.place.clone());
        let first_declaration = || {
            app.attributed_classes().find_map(|class| {
                let mut attributes =
                    class.methods_and_properties().flat_map(|member| member.attributes()).chain(class.attributes());
                let route = attributes.find(|attribute| attribute.is("Route"))?;
                Some(FileRange::at(class.path(), route.arguments.span))
            })
        };
        if let Some(place) = first_use.or_else(first_declaration) {
            app.unresolved_definition(ROUTE, place, "no routing configuration was found, so no route is known");
        }
    }

    /// The routes that a name stands for.
    pub fn named<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Route> {
        let name = self.alias_positions.get(name).map_or(name, |position| &self.aliases[*position].route);
        self.positions.get(name).into_iter().flatten().map(|position| &self.all[*position])
    }

    /// The name that each alias stands for.
    pub fn aliased(&self) -> impl Iterator<Item = &Text> {
        self.aliases.iter().map(|alias| &alias.route)
    }

    fn merge(&mut self, other: Self) {
        self.all.extend(other.all);
        self.aliases.extend(other.aliases);
    }

    /// A name that comes again replaces the earlier route.
    fn set_replaced_aside(&mut self) {
        let mut later_names = FxHashSet::default();
        let from_last = std::mem::take(&mut self.all).into_iter().rev();
        (self.all, self.replaced) = from_last.partition(|route| later_names.insert(route.name.clone()));
        self.all.reverse();
    }
}

fn kernel_routes(app: &App<'_>) -> Routes {
    let Some(kernel) = app.kernel() else {
        return Routes::default();
    };
    for (method, kind) in [("configureRoutes", ROUTE), ("configureContainer", SERVICE)] {
        if let Some(member) = kernel.member(method) {
            let place = FileRange::at(kernel.path(), member.place().span());
            app.unresolved_definition(kind, place, "the kernel's own configuration is not followed");
        }
    }
    attributes::routes_of_class(app, kernel)
}

fn expand_parameters(app: &App<'_>, route: &mut Route) {
    for default in route.defaults.values().flat_map(Node::leaves).filter_map(Node::spelled) {
        link_placeholders(app, &route.place, default);
    }
    for text in &route.written_patterns {
        link_placeholders(app, &route.place, text);
    }
    let mut texts = vec![&mut route.path, &mut route.host];
    for requirement in route.requirements.values_mut() {
        if let Requirement::Pattern(pattern) = requirement {
            texts.push(pattern);
        }
    }
    for text in texts {
        *text = app.expand(text);
    }
}

/// With what Symfony's own controllers take from the route's defaults.
fn link_controller(app: &App<'_>, route: &Route, strength: Strength) {
    let Some(controller) = route.controller() else { return };
    app.link(Target::Method(MethodRef::parse(&controller)), ROUTED, route.place.clone(), strength);
    if controller.contains("TemplateController")
        && let Some(template) = route.defaults.get("template")
    {
        app.link_names(TEMPLATE, RENDERS, &route.place.file, template, Strength::Required);
    }
    if controller.contains("RedirectController")
        && let Some(destination) = route.defaults.get("route")
    {
        app.link_names(ROUTE, ROUTE_NAME, &route.place.file, destination, Strength::Required);
    }
}
