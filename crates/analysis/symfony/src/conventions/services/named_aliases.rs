//! The aliases `Type $name`, through which a parameter's name chooses among the services of one type.

use syntax::php::short_name;
use syntax::value::{Item, Node};

use super::CONTAINER_BUILDER;
use crate::app::App;
use crate::conventions::shared::Model;

/// A setting whose keys or items are names, what follows each name, and the short names of the types that it is for.
#[rustfmt::skip]
const MADE_FROM_SETTINGS: [(&[&str], &str, &[&str]); 16] = [
    (&["framework", "assets", "packages"], "package", &["PackageInterface"]),
    (&["framework", "cache", "pools"], "", &["CacheInterface", "CacheItemPoolInterface", "NamespacedPoolInterface", "TagAwareCacheInterface"]),
    (&["framework", "html_sanitizer", "sanitizers"], "", &["HtmlSanitizerInterface"]),
    (&["framework", "http_client", "scoped_clients"], "", &["ClientInterface", "HttpAsyncClient", "HttpClientInterface"]),
    (BUSES, "", &["MessageBusInterface"]),
    (&["framework", "rate_limiter"], "limiter", &["RateLimiterFactory", "RateLimiterFactoryInterface"]),
    (&["framework", "lock"], "lock factory", &["LockFactory"]),
    (&["framework", "semaphore"], "semaphore factory", &["SemaphoreFactory"]),
    (&["framework", "serializer", "named_serializers"], "serializer", &["SerializerInterface"]),
    (&["framework", "serializer", "named_serializers"], "normalizer", &["NormalizerInterface"]),
    (&["framework", "serializer", "named_serializers"], "denormalizer", &["DenormalizerInterface"]),
    (WORKFLOWS, "", &["WorkflowInterface"]),
    (&["doctrine", "dbal", "connections"], "connection", &["Connection"]),
    (&["doctrine", "orm", "entity_managers"], "entity manager", &["EntityManagerInterface"]),
    (&["flysystem", "storages"], "", &["FilesystemOperator", "FilesystemReader", "FilesystemWriter"]),
    (&["monolog", "channels"], "logger", &[LOGGER]),
];
const BUSES: &[&str] = &["framework", "messenger", "buses"];
const WORKFLOWS: &[&str] = &["framework", "workflows"];
const LOGGER: &str = "LoggerInterface";
/// The settings of these give no alias that is not listed above.
const UNDERSTOOD: [&str; 9] =
    ["doctrine", "flysystem", "framework", "imports", "monolog", "parameters", "security", "services", "twig"];
/// The channels that Symfony's own services log to, where those services are enabled.
#[rustfmt::skip]
const STOCK_CHANNELS: [&str; 13] = [
    "cache", "console", "deprecation", "doctrine", "event", "httpClient", "lock", "mailer", "messenger", "php", "request", "router",
    "security",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alias {
    /// Something that is not read may register it.
    Possible,
    Certain,
}

/// Whether a parameter of this type and name gets a service of its own.
pub fn find(model: &Model<'_>, class: &str, name: &str) -> Option<Alias> {
    let Model { app, services, .. } = model;
    let parsed = parsed_name(name);
    let is_written = [name, &parsed].iter().any(|name| services.find(app, &format!("{class} ${name}")).is_some());
    let is_parameter_bag = class == "Psr\\Container\\ContainerInterface" && parsed == "parameterBag";
    if is_written || is_parameter_bag || is_made_from_settings(app, short_name(class), &parsed) {
        return Some(Alias::Certain);
    }
    // A bundle makes no service of the application's own class, such as an entity.
    let is_own =
        services.own(app, class).is_some() || app.class(class).is_some_and(|one| one.is_own() && one.is_concrete());
    let may_be_made = (short_name(class) == LOGGER && may_be_channel(model, &parsed))
        || (!is_own && may_be_made_by_bundle(app, short_name(class), &parsed));
    registered_by_code(model, class, &parsed).or(may_be_made.then_some(Alias::Possible))
}

/// `weather.client` and `weather_client` are both `weatherClient`.
pub fn parsed_name(name: &str) -> String {
    let words = name.split(|letter: char| letter.is_ascii() && !letter.is_ascii_alphanumeric());
    let mut parsed = String::new();
    for word in words {
        let mut letters = word.chars();
        let is_first = parsed.is_empty();
        parsed.extend(
            letters.next().map(|first| if is_first { first.to_ascii_lowercase() } else { first.to_ascii_uppercase() }),
        );
        parsed.extend(letters);
    }
    parsed
}

fn is_made_from_settings(app: &App<'_>, class: &str, parsed: &str) -> bool {
    let mut settings = MADE_FROM_SETTINGS.iter().filter(|(.., classes)| classes.contains(&class));
    settings.any(|(keys, ending, _)| {
        let entries = named_entries(app, keys);
        // What is the default is injected by its type alone, and `#[Target]` would not find it.
        let default = match keys[1] {
            "lock" | "semaphore" | "html_sanitizer" => Some("default"),
            _ if *keys == BUSES => default_bus(app).or(entries.first().map(|(name, _)| *name)),
            _ => None,
        };
        entries.iter().filter(|(name, _)| Some(*name) != default).any(|(name, entry)| {
            let typed = (*keys == WORKFLOWS).then(|| entry.get("type").text().unwrap_or("state_machine"));
            typed.into_iter().chain([*ending]).any(|ending| parsed_name(&format!("{name} {ending}")) == parsed)
        })
    })
}

fn default_bus<'s>(app: &'s App<'_>) -> Option<&'s str> {
    app.settings("framework", "messenger").rev().find_map(|messenger| messenger.get("default_bus").text())
}

/// Symfony takes some of these maps with or without the key that names them.
fn named_entries<'s>(app: &'s App<'_>, keys: &[&str]) -> Vec<(&'s str, &'s Node)> {
    let maps = app.sections.iter().map(|section| keys.iter().fold(&section.content, |node, key| node.get(key)));
    let maps = maps.map(|map| ["limiters", "resources", "workflows"].iter().fold(map, |map, key| map.get(key).or(map)));
    let named = |item: &'s Item| Some((item.name().or(item.node.get("name").or(&item.node).text())?, &item.node));
    maps.flat_map(Node::items).filter_map(named).collect()
}

/// A tag or an attribute makes a channel too.
fn may_be_channel(model: &Model<'_>, parsed: &str) -> bool {
    let Model { app, services, .. } = model;
    let Some(channel) = parsed.strip_suffix("Logger").filter(|_| app.has_bundle("MonologBundle")) else { return false };
    let is_it = |name: &Node| name.text().is_some_and(|name| parsed_name(name) == channel);
    let mut tags = services.written().flat_map(|service| service.tags());
    let mut attributes = app.own_classes().flat_map(|class| class.attributes());
    STOCK_CHANNELS.contains(&channel)
        || tags.any(|tag| tag.name == "monolog.logger" && is_it(tag.settings.get("channel")))
        || attributes.any(|found| {
            short_name(&found.class) == "WithMonologChannel"
                && is_it(&app.evaluate(found.arguments.argument(0, "channel")))
        })
}

/// Bundles name an alias after an entry of a setting such as `clients`, and may add a word of its type's name.
fn may_be_made_by_bundle(app: &App<'_>, class: &str, parsed: &str) -> bool {
    let blocks = app.sections.iter().flat_map(|section| section.content.entries());
    let mut pending: Vec<&Node> = blocks.filter(|(key, _)| !UNDERSTOOD.contains(key)).map(|(_, block)| block).collect();
    let is_named_after = |name: &str| {
        let ending = parsed.strip_prefix(&parsed_name(name));
        ending.is_some_and(|ending| {
            ending.is_empty() || (ending.starts_with(char::is_uppercase) && class.contains(ending))
        })
    };
    while let Some(node) = pending.pop() {
        for (key, value) in node.entries() {
            if key.ends_with('s') && value.entries().any(|(name, entry)| !entry.is_true() && is_named_after(name)) {
                return true;
            }
            pending.push(value);
        }
    }
    false
}

/// The repository's extensions and compiler passes can call `registerAliasForArgument`.
fn registered_by_code(model: &Model<'_>, class: &str, parsed: &str) -> Option<Alias> {
    let calls = model.php_calls(&["registerAliasForArgument"]).filter(|call| call.is_on(&[CONTAINER_BUILDER]));
    let aliases = calls.filter_map(|call| {
        let arguments = model.app.evaluate(call.arguments());
        let name = arguments.argument(2, "name").or(arguments.argument(0, "id"));
        match (arguments.argument(1, "type").text(), name.text().map(parsed_name)) {
            (Some(other), _) if other != class => None,
            (_, Some(other)) if other != parsed => None,
            (Some(_), Some(_)) => Some(Alias::Certain),
            (None, None) => None,
            _ => Some(Alias::Possible),
        }
    });
    aliases.max()
}
