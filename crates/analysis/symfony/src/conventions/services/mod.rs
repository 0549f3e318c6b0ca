//! The container, as far as configuration and attributes define it.

mod attributes;
mod bindings;
mod discovery;
mod injection;
mod links;
mod listing;
mod named_aliases;
mod provided;
mod rename;
mod service;
mod signatures;
mod tag;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::rc::Rc;

use bindings::{BINDING, MISSING_ARGUMENT, binding_links, judge_binding, judge_missing_argument};
use discovery::Discovery;
use links::{link_class, link_definition, link_service_reference};
use php::ClassRef;
pub use rename::{keys_in, of_packages, service_references};
use rustc_hash::{FxHashMap, FxHashSet};
pub use service::Service;
use service::{Inherited, long_form};
use source::{Change, FileRange, Refusable};
use syntax::value::{Derivation, Item, Node, Text};
pub use tag::Tag;

use crate::app::{ALIAS, App, CONFIGURATION, CONSTRUCTOR, Fit, Link, LinkKind, NameKind, Strength, Unresolved};
use crate::conventions::parameters::PARAMETER_BAGS;
use crate::conventions::shared::rename::{RenamedMember, Renamer, Signatures};
use crate::conventions::shared::{Convention, LinkRow, Listing, Model, Rule, Symbol, Verdict};

pub const SERVICE: NameKind = NameKind("service");

/// These bundles' settings define no service that the application could name.
const BUNDLES_WITHOUT_SERVICES: [&str; 3] = ["stimulus", "twig", "twig_component"];
const FETCHED: LinkKind = LinkKind::new("fetched");

pub const CONTAINER_BUILDER: &str = "Symfony\\Component\\DependencyInjection\\ContainerBuilder";
pub const CONTAINERS: [&str; 5] = [
    "Psr\\Container\\ContainerInterface",
    "Symfony\\Component\\DependencyInjection\\Container",
    CONTAINER_BUILDER,
    "Symfony\\Component\\DependencyInjection\\ContainerInterface",
    "Symfony\\Component\\DependencyInjection\\ServiceLocator",
];

pub struct Container;

impl Convention for Container {
    fn link_code(&self, model: &Model<'_>) {
        attributes::link(&model.app);
        // A service locator has ids of its own.
        for site in model.php_calls(&["get", "has"]).filter(|site| !site.is_on(&PARAMETER_BAGS)) {
            match site.fit(&CONTAINERS) {
                Fit::Uncertain if is_frameworks_container(site.receiver()) => {
                    site.link_first(SERVICE, FETCHED, &["id"], Strength::Possible)
                }
                fit => site.link_first_if(fit, SERVICE, FETCHED, &["id"], Strength::Optional),
            }
        }
    }

    fn link(&self, model: &Model<'_>) {
        let app = &model.app;
        for found in app.configured_texts().filter(|found| !found.text.ends_with(".twig")) {
            if found.key == "twig" && found.text.starts_with('@') {
                link_service_reference(app, found.file, found.node);
            } else if model.services.own(app, found.text).is_some() {
                // What a bundle's setting means is not known.
                app.link(SERVICE.named(found.text), CONFIGURATION, found.place(), Strength::Possible);
            }
        }
        app.note_computed_configuration(SERVICE, |bundle| !BUNDLES_WITHOUT_SERVICES.contains(&bundle));
        for place in &app.missing_imports {
            app.unresolved_definition(SERVICE, place.clone(), "this import names no file");
        }
    }

    fn links_to_check(&self, model: &Model<'_>) -> Vec<Link> {
        binding_links(model)
    }

    fn rules(&self) -> Vec<Rule> {
        vec![
            Rule::new(SERVICE, "unknown service", judge_service),
            Rule::new(BINDING, "unused binding", judge_binding),
            Rule::new(MISSING_ARGUMENT, "missing argument", judge_missing_argument),
        ]
    }

    fn listings(&self) -> Vec<Listing> {
        vec![Listing::new("services", &[SERVICE], listing::services).with_distinctive_names()]
    }

    fn references(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
        if !symbol.is_class_or(CONSTRUCTOR) {
            return Vec::new();
        }
        let IdsByClass(ids) = model.part(|| IdsByClass::load(model));
        let own: FxHashSet<&str> =
            symbol.classes.keys().filter_map(|class| ids.get(*class)).flatten().map(Text::as_str).collect();
        if own.is_empty() { Vec::new() } else { model.uses(SERVICE, |id| own.contains(id)) }
    }

    fn doubts(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<Unresolved> {
        let Model { app, services, .. } = model;
        let written: FxHashSet<&str> = services.written().filter_map(|service| service.class.as_deref()).collect();
        let is_service =
            |class: ClassRef<'_>| services.own(app, class.name()).is_some() || written.contains(class.name());
        let may_be_called = symbol.callable_classes().any(is_service);
        let may_be_injected = symbol.is_class_or(CONSTRUCTOR) && symbol.php_classes().any(is_service);
        model.unresolved(SERVICE, |entry| if entry.defines { may_be_called } else { may_be_injected })
    }

    fn renamers(&self) -> Vec<Renamer> {
        vec![Renamer { kind: SERVICE, rename: rename::rename_service }]
    }

    fn follow_members(&self, models: &[&Model<'_>], members: &[RenamedMember]) -> Refusable<Change> {
        Ok(Change { uncertain: signatures::of_properties(models, members), ..Change::default() })
    }

    fn follow_signatures(&self, models: &[&Model<'_>], signatures: &Signatures<'_>) -> Change {
        signatures::follow(models, signatures)
    }
}

/// The ids that links name, by the class of what they inject. An id also stands for the class of its own name.
struct IdsByClass(FxHashMap<String, Vec<Text>>);

impl IdsByClass {
    fn load(model: &Model<'_>) -> Self {
        let ids: FxHashSet<&Text> = model.links_to(SERVICE).filter_map(|link| link.target.spelled()).collect();
        let mut by_class: FxHashMap<String, Vec<Text>> = FxHashMap::default();
        for id in ids {
            for class in model.services.injected_class(&model.app, id).into_iter().chain([id.to_string()]) {
                by_class.entry(class).or_default().push(id.clone());
            }
        }
        Self(by_class)
    }
}

/// A controller's `container`, and what a kernel's or a test's `getContainer` gives, have no type without `vendor/`.
fn is_frameworks_container(receiver: &Node) -> bool {
    receiver.origins().iter().any(|origin| match origin.derivation() {
        Some(Derivation::Property { name, .. }) => name == "container",
        _ => origin.method_name() == Some("getContainer"),
    })
}

fn judge_service(model: &Model<'_>, link: &Link) -> Verdict {
    let id = link.target.name();
    if model.services.find(&model.app, id).is_some() || id == "service_container" {
        Verdict::Sound
    } else if model.services.would_be_own(&model.app, id) {
        Verdict::of_undefined(model, SERVICE, id).doubtful_if(link.kind == ALIAS && is_unused_alias(model, link))
    } else {
        Verdict::Unknown
    }
}

/// Symfony drops a private alias that nothing asks for, and does not look where it leads.
fn is_unused_alias(model: &Model<'_>, link: &Link) -> bool {
    let target = link.target.name();
    let is_it = |service: &&Service| service.place.file == link.place.file && service.alias_of() == Some(target);
    let Some(alias) = model.services.written().find(is_it) else { return false };
    let class = alias.id.split(' ').next().unwrap_or_default();
    let members = model.app.own_classes().flat_map(|class| class.methods_and_properties());
    let is_autowired = members
        .flat_map(|method| method.parameters())
        .any(|parameter| parameter.classes.iter().any(|named| named == class));
    let is_named =
        model.links_to(SERVICE).any(|other| other.strength == Strength::Required && alias.id == other.target.name());
    !is_autowired && !is_named && !alias.definition.get("public").is_true()
}

/// Aliases and parents that name each other in a cycle end here.
const MAX_CHAIN_LENGTH: usize = 16;

struct Decoration {
    decorated: String,
    decorator: String,
    priority: i64,
}

#[derive(Default)]
pub struct Services {
    defined: FxHashMap<Text, Rc<Service>>,
    /// The same, in the order of their ids.
    sorted: Vec<Rc<Service>>,
    /// The files that have a definition which a later one replaces.
    pub files_with_replaced: BTreeSet<String>,
    /// The decorators of each id, innermost first.
    decorators: FxHashMap<String, Vec<String>>,
    discoveries: Vec<Discovery>,
    /// Worked out on demand, since every discovered class must be parsed for them.
    interface_aliases: OnceCell<BTreeMap<String, Service>>,
    /// Read only when an id is not the application's.
    provided: OnceCell<FxHashMap<Text, Rc<Service>>>,
    setting_keys: OnceCell<FxHashSet<Text>>,
    /// The ids that each file defines.
    by_file: OnceCell<FxHashMap<String, Vec<Text>>>,
}

impl Services {
    pub fn load(app: &App<'_>) -> Self {
        let mut services = Self::default();
        for section in &app.sections {
            for service in
                app.once(&section.id, || read_block(app, &section.file, section.content.get("services"))).iter()
            {
                if service.definition.get("resource").is_null() {
                    services.define(app, service.clone());
                } else {
                    services.discover(app, service);
                }
            }
        }
        services.sorted.extend(services.defined.values().cloned());
        services.sorted.sort_unstable_by(|left, right| left.id.cmp(&right.id));
        let decorations = services.sorted.iter().flat_map(|service| services.decorations_by(app, service));
        let mut decorations: Vec<Decoration> = decorations.collect();
        decorations.sort_by_key(|decoration| Reverse(decoration.priority));
        for Decoration { decorated, decorator, .. } in decorations {
            services.decorators.entry(decorated).or_default().push(decorator);
        }
        services
    }

    fn define(&mut self, app: &App<'_>, service: Rc<Service>) {
        let replaced = self.defined.insert(service.id.clone(), service);
        let replaced = replaced.filter(|replaced| replaced.is_registered(app));
        self.files_with_replaced.extend(replaced.map(|replaced| replaced.place.file.clone()));
    }

    fn decorations_by(&self, app: &App<'_>, service: &Service) -> Vec<Decoration> {
        let mut decorations = Vec::new();
        let mut add = |decorated: &Node, priority: &Node| {
            if let Some(decorated) = decorated.text()
                && service.is_registered(app)
            {
                decorations.push(Decoration {
                    decorated: decorated.to_owned(),
                    decorator: service.id.to_string(),
                    priority: priority.number(),
                });
            }
        };
        if let Some(class) = self.defined_class(app, service).and_then(|class| app.class(&class)) {
            for arguments in app.attribute_arguments(class.attributes(), "AsDecorator") {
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
        self.sorted.iter().filter_map(|service| self.registered(app, service)).collect()
    }

    pub fn own(&self, app: &App<'_>, id: &str) -> Option<&Service> {
        self.registered(app, self.defined.get(id)?)
    }

    /// What stands in the container for a definition.
    fn registered<'s>(&'s self, app: &App<'_>, service: &'s Service) -> Option<&'s Service> {
        if service.is_registered(app) { Some(service) } else { self.interface_aliases(app).get(service.id.as_str()) }
    }

    /// Those that have a definition of their own, and were not found by a `resource`.
    pub fn written(&self) -> impl Iterator<Item = &Service> {
        self.sorted.iter().map(Rc::as_ref).filter(|service| service.discovered_in.is_none())
    }

    /// The application's own that a file defines, by a `resource` too. Each is looked at only when it is reached.
    pub fn of_file<'s>(&'s self, app: &'s App<'_>, file: &'s str) -> impl Iterator<Item = &'s Service> {
        let by_file = self.by_file.get_or_init(|| {
            let mut by_file: FxHashMap<String, Vec<Text>> = FxHashMap::default();
            for service in &self.sorted {
                by_file.entry(service.place.file.clone()).or_default().push(service.id.clone());
            }
            by_file
        });
        let services = by_file.get(file).into_iter().flatten().filter_map(|id| self.defined.get(id.as_str()));
        services.map(Rc::as_ref).filter(|service| service.is_registered(app))
    }

    /// The application's, or else one that a bundle provides.
    pub fn find(&self, app: &App<'_>, id: &str) -> Option<&Service> {
        self.own(app, id).or_else(|| self.provided.get_or_init(|| provided::load(app)).get(id).map(Rc::as_ref))
    }

    /// Whether only the application could define this id, as it has others that begin like it.
    pub fn would_be_own(&self, app: &App<'_>, id: &str) -> bool {
        let is_named_as_own = app.is_own_class(id) || id.starts_with("app.") || self.has_namespace_of(app, id);
        is_named_as_own && !self.is_key_in_settings(app, id)
    }

    /// Many bundles make a service for each key of a setting. The key `app.client` also gives `app.client.retryable`.
    fn is_key_in_settings(&self, app: &App<'_>, id: &str) -> bool {
        let keys = self.setting_keys.get_or_init(|| setting_keys(app));
        keys.contains(id) || id.match_indices('.').skip(1).any(|(dot, _)| keys.contains(&id[..dot]))
    }

    fn has_namespace_of(&self, app: &App<'_>, id: &str) -> bool {
        let Some((namespace, _)) = id.split_once('.') else { return false };
        let prefix = format!("{namespace}.");
        let next = self.sorted.get(self.sorted.partition_point(|service| *service.id < *prefix));
        next.is_some_and(|other| other.id.starts_with(&prefix)) && !is_bundle_namespace(app, namespace)
    }

    /// Innermost first.
    pub fn decorators(&self, id: &str) -> &[String] {
        self.decorators.get(id).map_or(&[], Vec::as_slice)
    }

    /// `id`, then each id that it leads to through aliases and decoration.
    pub fn chain<'s>(&'s self, app: &App<'_>, id: &'s str) -> impl Iterator<Item = &'s str> {
        let next = move |id: &&str| match self.decorators(id).last() {
            Some(outermost) => Some(outermost.as_str()),
            None => self.find(app, id)?.alias_of(),
        };
        successors(Some(id), next).take(MAX_CHAIN_LENGTH)
    }

    /// The class of what is injected for this id.
    pub fn injected_class(&self, app: &App<'_>, id: &str) -> Option<String> {
        let service = self.find(app, self.chain(app, id).last()?)?;
        self.defined_class(app, service)
    }

    /// The definition, and then each that it has as its `parent`.
    fn with_parents<'s>(&'s self, app: &'s App<'_>, service: &'s Service) -> impl Iterator<Item = &'s Service> {
        let parent = |child: &&Service| self.find(app, child.parent.as_ref()?);
        successors(Some(service), parent).take(MAX_CHAIN_LENGTH)
    }

    /// The class of this very definition, or of its `parent`.
    pub fn defined_class(&self, app: &App<'_>, service: &Service) -> Option<String> {
        let class = self.with_parents(app, service).find_map(|service| match &service.class {
            Some(class) => Some(app.expand(class)),
            None if service.id.contains('\\') && service.alias_of().is_none() => Some(service.id.to_string()),
            None => None,
        })?;
        Some(class.trim_start_matches('\\').to_owned())
    }
}

/// Reads and links the definitions of one `services` block.
fn read_block(app: &App<'_>, file: &str, block: &Node) -> Vec<Rc<Service>> {
    let inherited = Inherited::from_block(block);
    let mut services = Vec::new();
    for item in block.items() {
        let place = FileRange::at(file, item.span());
        match item.spelled_name() {
            None => app.unresolved_definition(SERVICE, place, "this id is computed"),
            Some(id) if id == "_defaults" || id == "_instanceof" => link_definition(app, file, None, &item.node),
            Some(id) => {
                link_definition(app, file, Some(id), &long_form(&item.node));
                let service = Service::read(id, place, &item.node, &inherited);
                link_class(app, &service);
                services.push(Rc::new(service));
            }
        }
    }
    services
}

/// Every key in the bundles' settings, at any depth.
fn setting_keys(app: &App<'_>) -> FxHashSet<Text> {
    let blocks = app.sections.iter().flat_map(|section| section.content.entries());
    let mut pending: Vec<&Node> =
        blocks.filter(|(key, _)| !["services", "parameters"].contains(key)).map(|(_, block)| block).collect();
    let mut keys = FxHashSet::default();
    while let Some(node) = pending.pop() {
        keys.extend(node.items().iter().filter_map(Item::spelled_name).cloned());
        pending.extend(node.items().iter().map(|item| &item.node));
    }
    keys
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
