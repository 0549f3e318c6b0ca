//! The routes, services and user providers that firewalls name.

use source::FileRange;
use syntax::value::Node;

use super::USER_PROVIDER;
use crate::app::{App, CONFIGURATION, Strength};
use crate::conventions::routes::{ROUTE, Route};
use crate::conventions::services::SERVICE;

const DEFAULT_LOGOUT_PATH: &str = "/logout";
/// Each setting of an authenticator, or of `logout`, that is a path or a route's name.
const ROUTE_KEYS: [&str; 8] = [
    "check_path",
    "check_route",
    "default_target_path",
    "failure_path",
    "login_path",
    "path",
    "target",
    "target_route",
];
/// Those parts of a firewall in which the keys above mean that.
const ROUTED_PARTS: [&str; 7] =
    ["form_login", "form_login_ldap", "json_login", "json_login_ldap", "login_link", "logout", "switch_user"];
/// In these and the parts above, `provider` names a user provider. A package's part can mean something else by it.
const OTHER_AUTHENTICATORS: [&str; 5] = ["access_token", "http_basic", "http_basic_ldap", "remote_user", "x509"];
const SERVICE_KEYS: [&str; 7] = [
    "access_denied_handler",
    "custom_authenticator",
    "custom_authenticators",
    "failure_handler",
    "request_matcher",
    "success_handler",
    "user_checker",
];

struct Firewall<'a> {
    file: &'a str,
    name: &'a str,
    settings: &'a Node,
}

fn firewalls<'a>(app: &'a App<'_>) -> impl Iterator<Item = Firewall<'a>> {
    app.sections.iter().flat_map(|section| {
        let firewalls = section.content.get("security").get("firewalls").entries();
        firewalls.map(|(name, settings)| Firewall { file: &section.file, name, settings })
    })
}

pub fn link(app: &App<'_>) {
    for Firewall { file, settings, .. } in firewalls(app) {
        link_services(app, file, settings);
        link_provider(app, file, settings.get("provider"));
        for (part, options) in settings.entries() {
            link_services(app, file, options);
            if ROUTED_PARTS.contains(&part) || OTHER_AUTHENTICATORS.contains(&part) {
                link_provider(app, file, options.get("provider"));
            }
            if ROUTED_PARTS.contains(&part) {
                for key in ROUTE_KEYS {
                    link_route(app, file, options.get(key));
                }
            }
        }
    }
    for section in &app.sections {
        let security = section.content.get("security");
        for rule in security.get("access_control").list() {
            link_route(app, &section.file, rule.get("route"));
        }
        for provider in security.get("providers").list() {
            link_service(app, &section.file, provider.get("id"));
            for member in provider.get("chain").get("providers").list() {
                link_provider(app, &section.file, member);
            }
        }
    }
}

fn link_route(app: &App<'_>, file: &str, node: &Node) {
    let Some(name) = node.spelled().map(|text| app.expand_spelled(text)) else { return };
    if !name.is_empty() && !name.contains(['/', '%']) {
        app.link(ROUTE.named(name), CONFIGURATION, FileRange::at(file, node.span), Strength::Required);
    }
}

fn link_provider(app: &App<'_>, file: &str, node: &Node) {
    // A chain can list its members in one text.
    for name in node.text().filter(|names| !names.contains('%')).into_iter().flat_map(|names| names.split(',')) {
        let target = USER_PROVIDER.named(name.trim().to_owned());
        app.link(target, CONFIGURATION, FileRange::at(file, node.span), Strength::Required);
    }
}

fn link_services(app: &App<'_>, file: &str, settings: &Node) {
    for id in SERVICE_KEYS.iter().flat_map(|key| settings.get(key).list()) {
        link_service(app, file, id);
    }
}

fn link_service(app: &App<'_>, file: &str, node: &Node) {
    if let Some(id) = node.spelled().filter(|id| !id.contains('%')) {
        app.link(SERVICE.named(id.clone()), CONFIGURATION, FileRange::at(file, node.span), Strength::Required);
    }
}

/// The name, path and place of each route that `security.route_loader.logout` makes.
pub fn logout_routes(app: &App<'_>) -> Vec<(String, String, FileRange)> {
    let mut routes = Vec::new();
    for Firewall { file, name, settings } in firewalls(app) {
        let Some(logout) = settings.items().iter().find(|item| item.name() == Some("logout")) else { continue };
        let path = app.expand(logout.node.get("path").text().unwrap_or(DEFAULT_LOGOUT_PATH));
        if path.starts_with('/') && !logout.node.is_false() {
            routes.push((format!("_logout_{name}"), path, FileRange::at(file, logout.span())));
        }
    }
    routes
}

/// The paths and names of the routes that a firewall answers before any controller does.
pub struct Intercepted(Vec<String>);

impl Intercepted {
    pub fn of(app: &App<'_>) -> Self {
        let mut named = Vec::new();
        for Firewall { settings, .. } in firewalls(app) {
            let checks =
                settings.list().into_iter().map(|options| options.get("check_path").or(options.get("check_route")));
            let nodes = checks.chain([settings.get("logout").get("path")]);
            named.extend(nodes.filter_map(Node::text).map(|text| app.expand(text)));
        }
        Self(named)
    }

    pub fn includes(&self, route: &Route) -> bool {
        self.0.iter().any(|named| *named == route.path || named == route.canonical_name())
    }
}
