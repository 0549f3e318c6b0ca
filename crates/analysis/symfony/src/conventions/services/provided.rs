//! The services that bundles provide: those in their files, and those that they make from their settings.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use source::FileRange;
use syntax::paths;
use syntax::value::{NULL, Node, Text};

use super::CONTAINER_BUILDER;
use super::service::{Inherited, Service};
use crate::app::{App, configuration_in};

/// A setting whose keys, or whose items, are names; and the id that each name gives, with `*` for it.
const MADE_FROM_SETTINGS: [(&[&str], &str); 19] = [
    (&["framework", "cache", "pools"], "*"),
    (&["framework", "http_client", "scoped_clients"], "*"),
    (&["framework", "messenger", "buses"], "*"),
    (&["framework", "messenger", "transports"], "messenger.transport.*"),
    (&["framework", "rate_limiter"], "limiter.*"),
    (&["framework", "lock"], "lock.*.factory"),
    (&["framework", "semaphore"], "semaphore.*.factory"),
    (&["framework", "workflows"], "workflow.*"),
    (&["framework", "workflows"], "state_machine.*"),
    (&["framework", "assets", "packages"], "assets._package_*"),
    (&["framework", "html_sanitizer", "sanitizers"], "html_sanitizer.sanitizer.*"),
    (&["framework", "serializer", "named_serializers"], "serializer.*"),
    (&["doctrine", "dbal", "connections"], "doctrine.dbal.*_connection"),
    (&["doctrine", "orm", "entity_managers"], "doctrine.orm.*_entity_manager"),
    (&["flysystem", "storages"], "*"),
    (&["monolog", "channels"], "monolog.logger.*"),
    (&["monolog", "handlers"], "monolog.handler.*"),
    (&["security", "providers"], "security.user.provider.concrete.*"),
    (&["security", "firewalls"], "security.event_dispatcher.*"),
];
/// The methods of `ContainerBuilder` whose first argument is the id that they define.
const DEFINING_METHODS: [&str; 4] = ["autowire", "register", "setAlias", "setDefinition"];

/// By id. Of two definitions the first counts.
pub fn load(app: &App<'_>) -> FxHashMap<Text, Rc<Service>> {
    let mut provided = FxHashMap::default();
    let folders = app.bundles().iter().flat_map(|bundle| bundle.config_folders());
    let mut groups = vec![Rc::new(from_settings(app)), app.once("code", || from_code(app))];
    groups.extend(folders.map(|folder| app.once(&paths::prefix(&folder), || from_files(app, &folder))));
    for service in groups.iter().flat_map(|group| group.iter()) {
        provided.entry(service.id.clone()).or_insert_with(|| service.clone());
    }
    provided
}

fn from_settings(app: &App<'_>) -> Vec<Rc<Service>> {
    let mut services = Vec::new();
    for section in &app.sections {
        for (_, definition) in section.content.get("services").entries() {
            let inner = definition.get("decoration_inner_name");
            let place = FileRange::at(&section.file, inner.span);
            services.extend(inner.spelled().map(|id| Rc::new(Service::read(id, place, &NULL, &Inherited::default()))));
        }
        for (keys, pattern) in MADE_FROM_SETTINGS {
            let setting = keys.iter().fold(&section.content, |node, key| node.get(key));
            for item in setting.items() {
                let Some(name) = item.name().or(item.node.get("name").or(&item.node).text()) else { continue };
                let is_state_machine = item.node.get("type").text() != Some("workflow");
                let is_other_type = pattern == if is_state_machine { "workflow.*" } else { "state_machine.*" };
                if !is_other_type {
                    let place = FileRange::at(&section.file, item.span());
                    services.push(Rc::new(Service::read(
                        pattern.replace('*', name),
                        place,
                        &NULL,
                        &Inherited::default(),
                    )));
                }
            }
        }
    }
    services
}

/// What the repository's extensions and compiler passes register by an id that is written out.
fn from_code(app: &App<'_>) -> Vec<Rc<Service>> {
    let mut services = Vec::new();
    for call in app.method_calls(&DEFINING_METHODS).into_iter().filter(|call| app.is_on(*call, &[CONTAINER_BUILDER])) {
        let arguments = app.evaluate(call.arguments());
        let Some(id) = arguments.at(0).text() else { continue };
        let definition: Node = match call.name() {
            _ if !arguments.at(1).is_known() => Node::default(),
            "setAlias" => arguments.named(&["id", "alias"]),
            _ => arguments.named(&["id", "class"]),
        };
        services.push(Rc::new(Service::read(id, call.place(), &definition, &Inherited::default())));
    }
    services
}

fn from_files(app: &App<'_>, folder: &str) -> Vec<Rc<Service>> {
    let mut services = Vec::new();
    let mut config_files = app.files.on_disk(folder);
    // Mappings, routes and validation lie in the same folders.
    config_files.retain(|file| file.contains("services"));
    source::parse_all(&config_files);
    for file in config_files {
        let block = app.evaluate(configuration_in(&file).get("services"));
        let inherited = Inherited::from_block(&block);
        for item in block.items() {
            if let Some(id) = item.name() {
                services.push(Rc::new(Service::read(
                    id,
                    FileRange::at(&file.path, item.span()),
                    &item.node,
                    &inherited,
                )));
            }
        }
    }
    services
}
