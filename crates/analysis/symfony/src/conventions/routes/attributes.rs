//! The routes of a class's `Route` attributes.

use php::{ClassRef, MemberRef};
use source::FileRange;
use syntax::Span;
use syntax::php::{Attribute, short_name};
use syntax::value::{Derivation, Item, NULL, Node, Text};

use super::route::{CONTROLLER_KEY, Route, with_leading_slash};
use super::{Alias, ROUTE, ROUTED, Routes, pattern};
use crate::app::{App, INVOKE, MethodRef, Strength, Target, declared_callable};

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

pub fn routes_of_class(app: &App<'_>, class: ClassRef<'_>) -> Routes {
    let mut routes = Routes::default();
    let on_class = route_settings(app, class.attributes());
    let class_settings = on_class.first().unwrap_or(&NULL);
    if !class.is_concrete() || !applies_in_env(app, class_settings) {
        return routes;
    }
    let lineage = app.lineage(class.name());
    // A class in an ignored file is not found by its name.
    let of_ignored = class.methods_and_properties().filter(|_| lineage.classes.is_empty());
    let mut methods: Vec<MemberRef<'_>> = lineage.members().collect();
    methods.extend(of_ignored);
    let under_own_names = methods.into_iter().map(|method| (method.spelled(), method));
    for (name, method) in under_own_names.chain(lineage.aliases()) {
        let action = Action { app, class, file: method.class.path(), name, method, class_settings };
        routes.merge(action.routes(route_settings(app, method.attributes())));
    }
    // With no route on any method, those on the class are its `__invoke`'s.
    if routes.all.is_empty()
        && let Some(method) = lineage.member(INVOKE)
    {
        let action = Action { app, class, file: class.path(), name: INVOKE, method, class_settings: &NULL };
        routes.merge(action.routes(on_class));
    }
    routes
}

/// The arguments of each `Route` attribute, by name.
fn route_settings(app: &App<'_>, attributes: &[Attribute]) -> Vec<Node> {
    app.attribute_arguments(attributes, "Route").iter().map(|arguments| arguments.named(&PARAMETERS)).collect()
}

fn applies_in_env(app: &App<'_>, settings: &Node) -> bool {
    let envs = settings.get("env");
    envs.is_null() || envs.texts().any(|env| env == app.env)
}

/// A controller's method.
struct Action<'a, 'f> {
    app: &'a App<'f>,
    class: ClassRef<'a>,
    /// Where the attributes are, which can be in an ancestor.
    file: &'a str,
    /// The method's, or its alias.
    name: &'a str,
    method: MemberRef<'a>,
    class_settings: &'a Node,
}

impl Action<'_, '_> {
    fn routes(&self, mut attributes: Vec<Node>) -> Routes {
        attributes.retain(|settings| applies_in_env(self.app, settings));
        let name_prefix = self.class_settings.get("name").spelled().cloned().unwrap_or_default();
        let mut routes = Routes::default();
        let mut unnamed_count = 0;
        for settings in &attributes {
            let place = FileRange::at(self.file, settings.span);
            if is_computed(self.class_settings) || is_computed(settings) {
                let controller = Target::Method(MethodRef::parse(&self.controller()));
                self.app.link(controller, ROUTED, place.clone(), Strength::Optional);
                self.app.unresolved_definition(ROUTE, place, "this route's name or path is computed");
                continue;
            }
            let given = settings.get("name").spelled().cloned();
            let derived = || default_name(self.class.name(), self.name, unnamed_count).into();
            let name = Text::joined([&name_prefix, &given.clone().unwrap_or_else(derived)]);
            unnamed_count += usize::from(given.is_none());
            let aliases = settings.get("alias").list().into_iter().map(alias_name);
            for alias in aliases.clone().filter_map(Node::text) {
                routes.aliases.push(Alias { name: alias.to_owned(), route: name.clone() });
            }
            if !aliases.clone().all(Node::is_known) {
                self.app.unresolved_definition(ROUTE, place.clone(), "this route's alias is computed");
            }
            // Symfony lets a method's only route go by the method's name too.
            if attributes.len() == 1 {
                for alias in [self.controller().to_string(), format!("{}::{}", self.class.name(), self.name)] {
                    routes.aliases.push(Alias { name: alias, route: name.clone() });
                }
            }
            let class_path = self.class_settings.get("path");
            for prefixed in Route::new(name, place).with_paths(class_path, |_, prefix| prefix.to_owned()) {
                let append = |prefix: &str, path: &str| with_leading_slash(&format!("{prefix}{path}"));
                for mut route in prefixed.with_paths(settings.get("path"), append) {
                    self.configure(&mut route, settings);
                    routes.all.push(route);
                }
            }
        }
        routes
    }

    fn controller(&self) -> Text {
        match self.name {
            INVOKE => (self.class.name()).into(),
            method if method == self.method.spelled() => declared_callable(self.class.name(), self.method),
            alias => format!("{}::{alias}", self.class.name()).into(),
        }
    }

    fn configure(&self, route: &mut Route, settings: &Node) {
        route.configure(self.class_settings);
        route.configure(settings);
        // On a class these add up, where an import's would replace.
        let unions =
            ["methods", "schemes"].map(|key| Item::keyed(key, union(self.class_settings.get(key), settings.get(key))));
        route.configure(&Node::array(Span::DUMMY, unions));
        route.priority = settings.get("priority").or(self.class_settings.get("priority")).number();
        route.defaults.insert(CONTROLLER_KEY.into(), Node::string(Span::DUMMY, self.controller()));
        for parameter in self.method.parameters() {
            let name = &parameter.name;
            if let Some(default) = &parameter.default
                && let Some(variable) = pattern::variable_for(&route.path, name)
            {
                route.defaults.entry(variable).or_insert(self.app.evaluate(default));
            }
        }
    }
}

/// An alias can also be given as `new DeprecatedAlias(…)`.
fn alias_name(alias: &Node) -> &Node {
    match alias.derivation() {
        Some(Derivation::New { class, arguments }) if short_name(class) == "DeprecatedAlias" => {
            arguments.argument(0, "aliasName")
        }
        _ => alias,
    }
}

fn is_computed(settings: &Node) -> bool {
    !settings.get("path").is_known() || !settings.get("name").is_known()
}

fn union(first: &Node, second: &Node) -> Node {
    let mut texts = Vec::new();
    for text in first.texts().chain(second.texts()) {
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    Node::array(Span::DUMMY, texts.into_iter().map(|text| Node::string(Span::DUMMY, text)))
}

/// `App\Controller\BlogController::list` gives `app_blog_list`.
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
