//! The container, as far as configuration and attributes define it.

pub mod attributes;
mod bindings;
mod discovery;
mod links;
pub mod listing;
mod provided;
mod service;
mod tag;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::successors;

pub use bindings::{BindingUse, binding_links, binding_use};
use discovery::Discovery;
use links::{link_class, link_definition};
pub use service::Service;
use service::long_form;
use syntax::value::Node;
pub use tag::Tag;

use crate::app::{App, Area, Place};

/// Aliases and parents that name each other in a cycle end here.
const MAX_CHAIN_LENGTH: usize = 16;

struct Decoration {
    decorated: String,
    decorator: String,
    priority: i64,
}

#[derive(Default)]
pub struct Services {
    defined: BTreeMap<String, Service>,
    /// The files that have a definition which a later one replaces.
    pub files_with_replaced: BTreeSet<String>,
    /// Innermost first.
    decorations: Vec<Decoration>,
    discoveries: Vec<Discovery>,
    /// Worked out on demand, since every discovered class must be parsed for them.
    interface_aliases: OnceCell<BTreeMap<String, Service>>,
    /// Read only when an id is not the application's.
    provided: OnceCell<HashMap<String, Service>>,
}

impl Services {
    pub fn load(app: &App<'_>) -> Self {
        let mut services = Self::default();
        for section in &app.sections {
            services.load_block(app, &section.file, section.content.get("services"));
        }
        let decorations = services.defined.values().flat_map(|service| services.decorations_by(app, service));
        services.decorations = decorations.collect();
        services.decorations.sort_by_key(|decoration| Reverse(decoration.priority));
        services
    }

    fn load_block(&mut self, app: &App<'_>, file: &str, block: &Node) {
        for item in block.items() {
            let place = Place::new(file, item.line());
            match item.name() {
                None => app.unresolved_definition(Area::Service, place, "this id is computed"),
                Some("_defaults" | "_instanceof") => link_definition(app, file, None, &item.node),
                Some(id) => {
                    link_definition(app, file, Some(id), &long_form(&item.node));
                    let service = Service::read(id, place, &item.node, block);
                    link_class(app, &service);
                    if service.definition.get("resource").is_null() {
                        self.define(app, service);
                    } else {
                        self.discover(app, &service);
                    }
                }
            }
        }
    }

    fn define(&mut self, app: &App<'_>, service: Service) {
        let replaced = self.defined.insert(service.id.clone(), service);
        let replaced = replaced.filter(|replaced| replaced.is_registered(app));
        self.files_with_replaced.extend(replaced.map(|replaced| replaced.place.file));
    }

    fn decorations_by(&self, app: &App<'_>, service: &Service) -> Vec<Decoration> {
        let mut decorations = Vec::new();
        let mut add = |decorated: &Node, priority: &Node| {
            if let Some(decorated) = decorated.text()
                && service.is_registered(app)
            {
                decorations.push(Decoration {
                    decorated: decorated.to_owned(),
                    decorator: service.id.clone(),
                    priority: priority.number(),
                });
            }
        };
        if let Some(class) = self.defined_class(app, service).and_then(|class| app.class(&class)) {
            for arguments in app.attribute_arguments(&class.attributes, "AsDecorator") {
                add(arguments.argument(0, "decorates"), arguments.argument(1, "priority"));
            }
        }
        add(service.definition.get("decorates"), service.definition.get("decoration_priority"));
        decorations
    }

    /// The application's own.
    pub fn all(&self, app: &App<'_>) -> Vec<&Service> {
        // First, since this parses the discovered classes side by side.
        self.interface_aliases(app);
        self.defined.keys().filter_map(|id| self.own(app, id)).collect()
    }

    pub fn own(&self, app: &App<'_>, id: &str) -> Option<&Service> {
        let service = self.defined.get(id)?;
        if service.is_registered(app) { Some(service) } else { self.interface_aliases(app).get(id) }
    }

    /// Those that have a definition of their own, and were not found by a `resource`.
    pub fn written(&self) -> impl Iterator<Item = &Service> {
        self.defined.values().filter(|service| service.discovered_in.is_none())
    }

    /// The application's own that a file defines, by a `resource` too. Each is looked at only when it is reached.
    pub fn of_file<'s>(&'s self, app: &'s App<'_>, file: &'s str) -> impl Iterator<Item = &'s Service> {
        self.defined.values().filter(move |service| service.place.file == file && service.is_registered(app))
    }

    /// The application's, or else one that a bundle provides.
    pub fn find(&self, app: &App<'_>, id: &str) -> Option<Service> {
        self.own(app, id).or_else(|| self.provided.get_or_init(|| provided::load(app)).get(id)).cloned()
    }

    /// Whether only the application could define this id, as it has others that begin like it.
    pub fn would_be_own(&self, app: &App<'_>, id: &str) -> bool {
        let is_named_as_own = app.is_own_class(id) || id.starts_with("app.") || self.has_namespace_of(app, id);
        is_named_as_own && !is_key_in_settings(app, id)
    }

    fn has_namespace_of(&self, app: &App<'_>, id: &str) -> bool {
        let Some((namespace, _)) = id.split_once('.') else { return false };
        let prefix = format!("{namespace}.");
        let next = self.defined.range(prefix.clone()..).next();
        next.is_some_and(|(other, _)| other.starts_with(&prefix)) && !is_bundle_namespace(app, namespace)
    }

    /// Innermost first.
    pub fn decorators(&self, id: &str) -> Vec<String> {
        let decorations = self.decorations.iter().filter(|decoration| decoration.decorated == id);
        decorations.map(|decoration| decoration.decorator.clone()).collect()
    }

    /// `id`, then each id that it leads to through aliases and decoration.
    pub fn chain(&self, app: &App<'_>, id: &str) -> Vec<String> {
        let next = |id: &String| match self.decorators(id).pop() {
            Some(outermost) => Some(outermost),
            None => self.find(app, id)?.alias_of().map(str::to_owned),
        };
        successors(Some(id.to_owned()), next).take(MAX_CHAIN_LENGTH).collect()
    }

    /// The class of what is injected for this id.
    pub fn injected_class(&self, app: &App<'_>, id: &str) -> Option<String> {
        let final_id = self.chain(app, id).pop()?;
        let service = self.find(app, &final_id)?;
        self.defined_class(app, &service)
    }

    /// The class of this very definition, or of its `parent`.
    pub fn defined_class(&self, app: &App<'_>, service: &Service) -> Option<String> {
        let parent = |child: &Service| self.find(app, child.definition.get("parent").text()?);
        let mut lineage = successors(Some(service.clone()), parent).take(MAX_CHAIN_LENGTH);
        let class = lineage.find_map(|service| match service.definition.get("class").text() {
            Some(class) => Some(app.expand(class)),
            None if service.id.contains('\\') && service.alias_of().is_none() => Some(service.id),
            None => None,
        })?;
        Some(class.trim_start_matches('\\').to_owned())
    }
}

/// Many bundles make a service for each key of a setting.
fn is_key_in_settings(app: &App<'_>, id: &str) -> bool {
    let blocks = app.sections.iter().flat_map(|section| section.content.entries());
    blocks.filter(|(key, _)| !["services", "parameters"].contains(key)).any(|(_, settings)| has_key(settings, id))
}

/// The key `app.client` also gives ids such as `app.client.retryable`.
fn has_key(node: &Node, id: &str) -> bool {
    let gives_id =
        |key: &str| key == id || (key.contains('.') && id.strip_prefix(key).is_some_and(|rest| rest.starts_with('.')));
    node.items().iter().any(|item| item.name().is_some_and(gives_id) || has_key(&item.node, id))
}

/// Whether a bundle is named like the first part of an id, as in `twig.extension.own`.
fn is_bundle_namespace(app: &App<'_>, namespace: &str) -> bool {
    let configures = |content: &Node| !content.get(namespace).or(content.get("framework").get(namespace)).is_null();
    let is_vendor_name = app
        .bundles()
        .iter()
        .any(|bundle| !bundle.is_own() && bundle.name.to_lowercase().starts_with(&namespace.replace('_', "")));
    namespace == "kernel" || is_vendor_name || app.sections.iter().any(|section| configures(&section.content))
}
