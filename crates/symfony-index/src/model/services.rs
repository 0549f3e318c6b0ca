//! The container, as far as configuration and attributes define it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::references::link_definition;
use super::{App, Area, Place};
use crate::files::{self, File};
use crate::parse::Class;
use crate::paths;
use crate::value::{Item, Node};

/// Aliases and parents that name each other in a ring end here.
const MOST_STEPS: usize = 16;

#[derive(Clone)]
pub struct Service {
    pub id: String,
    pub place: Place,
    /// As written, with the file's `_defaults` in front.
    pub definition: Node,
    /// That file's `_instanceof`.
    pub conditionals: Node,
    /// For one that a `resource` found. Whether it counts depends on its class.
    source: Option<Arc<File>>,
}

impl Service {
    pub fn alias(&self) -> Option<&str> {
        self.definition.get("alias").text()
    }

    fn aliasing(id: &str, target: &str, place: Place) -> Self {
        let definition = Node::array(place.line, [Item::keyed("alias", Node::string(place.line, target))]);
        Self { id: id.to_owned(), place, definition, conditionals: Node::default(), source: None }
    }
}

/// A class's name, and its file.
type Found = (String, Arc<File>);

#[derive(Default)]
pub struct Services {
    defined: BTreeMap<String, Service>,
    /// The decorated id, the priority and the decorator, innermost first.
    decorations: Vec<(String, i64, String)>,
    /// What each `resource` found.
    groups: Vec<(Place, Vec<Found>)>,
    implied: OnceCell<BTreeMap<String, Service>>,
}

impl Services {
    pub(super) fn load(app: &App<'_>) -> Self {
        let mut services = Self::default();
        for (file, section) in &app.sections {
            let all = section.get("services");
            for item in all.items() {
                let place = Place::new(file, item.line());
                match item.name() {
                    None => app.opaque(Area::Service, place, "this id is computed"),
                    Some("_defaults" | "_instanceof") => link_definition(app, file, "", &item.node),
                    Some(id) => {
                        let service = read(id, place, &item.node, all);
                        link_definition(app, file, id, &normal(&item.node));
                        if service.definition.get("resource").is_null() {
                            services.defined.insert(id.to_owned(), service);
                        } else {
                            services.discover(app, &service);
                        }
                    }
                }
            }
        }
        for service in
            services.defined.values().filter(|it| it.source.as_ref().is_none_or(|file| file.may_have_links()))
        {
            let class = services.own_class(app, service).and_then(|class| app.class(&class));
            let attributes: Vec<_> =
                class.iter().flat_map(|it| app.attributes(&it.attributes, "AsDecorator")).collect();
            let written = (service.definition.get("decorates"), service.definition.get("decoration_priority"));
            let all =
                attributes.iter().map(|it| (it.argument(0, "decorates"), it.argument(1, "priority"))).chain([written]);
            let all =
                all.filter_map(|(id, priority)| Some((id.text()?.to_owned(), priority.number(), service.id.clone())));
            services.decorations.extend(all.filter(|_| is_live(app, service)));
        }
        services.decorations.sort_by_key(|(_, priority, _)| -priority);
        services
    }

    fn discover(&mut self, app: &App<'_>, prototype: &Service) {
        let (definition, from) = (&prototype.definition, &prototype.place.file);
        let namespace = definition.get("namespace").text().unwrap_or(&prototype.id);
        let pattern = app.expand(definition.get("resource").text().unwrap_or_default());
        let base =
            paths::join(paths::folder_of(from), paths::split_glob(&pattern).0).filter(|it| app.files.is_folder(it));
        let Some(base) = base.filter(|_| !pattern.is_empty()).map(|base| paths::prefix(&base)) else {
            return app.opaque(Area::Service, prototype.place.clone(), "this resource is computed, or names no folder");
        };
        let excluded = definition.get("exclude").list().into_iter().flat_map(|it| app.resource(from, it));
        let excluded: std::collections::HashSet<String> = excluded.map(|file| file.path.clone()).collect();
        let mut group = Vec::new();
        for file in app.resource(from, definition.get("resource")).into_iter().filter(|it| !excluded.contains(&it.path))
        {
            let Some(name) = file.path.strip_prefix(&base).and_then(|it| it.strip_suffix(".php")) else { continue };
            let id = format!("{namespace}{}", name.replace('/', "\\"));
            let service = Service { id: id.clone(), source: Some(file.clone()), ..prototype.clone() };
            if file.may_have_links()
                && is_live(app, &service)
                && let Some(class) = app.class(&id)
            {
                for alias in app.attributes(&class.attributes, "AsAlias") {
                    let when = alias.argument(2, "when");
                    let interface = class.parents.last().map(String::as_str);
                    if let Some(name) = alias.argument(0, "id").text().or(interface)
                        && (when.list().is_empty() || when.texts().any(|env| env == app.env))
                    {
                        self.defined
                            .insert(name.to_owned(), Service::aliasing(name, &id, Place::new(&file.path, alias.line)));
                    }
                }
            }
            // An interface's file must not replace the alias of that name.
            if !self.defined.contains_key(&id) || is_live(app, &service) {
                self.defined.insert(id.clone(), service);
            }
            group.push((id, file));
        }
        self.groups.push((prototype.place.clone(), group));
    }

    /// An interface that a `resource` finds with exactly one implementation is an alias of it.
    fn implied(&self, app: &App<'_>) -> &BTreeMap<String, Service> {
        self.implied.get_or_init(|| {
            let mut aliases = BTreeMap::new();
            for (place, group) in &self.groups {
                files::parse_all(group.iter().map(|(_, file)| file));
                let mut implementations: BTreeMap<String, Vec<&str>> = BTreeMap::new();
                for (id, _) in group
                    .iter()
                    .filter(|(id, _)| self.defined.get(id).is_some_and(|it| it.alias().is_none() && is_live(app, it)))
                {
                    for interface in app.lineage(id).0.iter().filter(|it| it.is_interface) {
                        implementations.entry(interface.name.clone()).or_default().push(id);
                    }
                }
                for (id, _) in group {
                    if let Some([only]) = implementations.get(id).map(Vec::as_slice) {
                        aliases.insert(id.clone(), Service::aliasing(id, only, place.clone()));
                    }
                }
            }
            aliases
        })
    }

    /// The application's own.
    pub fn all<'s>(&'s self, app: &App<'_>) -> Vec<&'s Service> {
        let implied = self.implied(app);
        let own =
            |(id, service): (&String, &'s Service)| if is_live(app, service) { Some(service) } else { implied.get(id) };
        self.defined.iter().filter_map(own).collect()
    }

    pub fn own(&self, app: &App<'_>, id: &str) -> Option<&Service> {
        let service = self.defined.get(id)?;
        if is_live(app, service) { Some(service) } else { self.implied(app).get(id) }
    }

    /// The application's, or else one that a bundle's configuration files declare.
    pub fn find(&self, app: &App<'_>, id: &str) -> Option<Service> {
        let declared = |file: Arc<File>| {
            let word = super::short_name(id);
            if !file.contains(word) {
                return None;
            }
            let all = app.evaluate(file.facts().document.get("services"));
            let item = all.items().iter().find(|item| item.name() == Some(id))?;
            Some(read(id, Place::new(&file.path, item.line()), &item.node, &all))
        };
        self.own(app, id).cloned().or_else(|| {
            let folders = app.bundles().into_iter().filter_map(|(_, folder)| folder).filter(|_| !app.is_own_class(id));
            let folders = folders.flat_map(|it| ["Resources/config", "config"].map(|inner| paths::prefix(&it) + inner));
            folders.flat_map(|folder| app.files.on_disk(&folder)).find_map(declared)
        })
    }

    /// Whether the application has ids that begin like this one, so that it would be among them.
    pub fn has_family(&self, app: &App<'_>, id: &str) -> bool {
        let family = id.split_once('.').map(|(first, _)| format!("{first}."));
        let is_sibling =
            |other: &String| family.as_ref().is_some_and(|it| other.starts_with(it)) && !self.is_bundles(app, other);
        app.is_own_class(id) || id.starts_with("app.") || self.defined.keys().any(is_sibling)
    }

    /// Whether an id is in a namespace that a bundle is named after, as `twig.extension.own` is.
    fn is_bundles(&self, app: &App<'_>, id: &str) -> bool {
        let first = id.split('.').next().unwrap_or_default();
        let is_configured = |(_, section): &(String, Node)| {
            !section.get(first).is_null() || !section.get("framework").get(first).is_null()
        };
        first == "kernel" || app.sections.iter().any(is_configured)
    }

    /// Innermost first.
    pub fn decorators(&self, id: &str) -> Vec<&str> {
        self.decorations.iter().filter(|it| it.0 == id).map(|it| it.2.as_str()).collect()
    }

    /// `id`, then each id that it leads to through aliases and decoration.
    pub fn chain(&self, app: &App<'_>, id: &str) -> Vec<String> {
        let next = |id: &String| {
            let decorator = self.decorators(id).last().map(|it| (*it).to_owned());
            decorator.or_else(|| self.find(app, id)?.alias().map(str::to_owned))
        };
        std::iter::successors(Some(id.to_owned()), next).take(MOST_STEPS).collect()
    }

    /// The class of what is injected for this id.
    pub fn class_of(&self, app: &App<'_>, id: &str) -> Option<String> {
        self.own_class(app, &self.find(app, self.chain(app, id).last()?)?)
    }

    /// The class of this very definition.
    pub fn own_class(&self, app: &App<'_>, service: &Service) -> Option<String> {
        let parent = |it: &Service| self.find(app, it.definition.get("parent").text()?);
        let class = |it: Service| {
            let named = it.definition.get("class").text().map(|class| app.expand(class));
            named.or(Some(it.id.clone()).filter(|id| id.contains('\\') && it.alias().is_none()))
        };
        let found = std::iter::successors(Some(service.clone()), parent).take(MOST_STEPS).find_map(class);
        found.map(|class| class.trim_start_matches('\\').to_owned())
    }
}

/// With `'@id'` and a list of arguments in their long forms.
fn normal(written: &Node) -> Node {
    match written.text() {
        Some(alias) => {
            Node::array(written.line, [Item::keyed("alias", Node::string(written.line, alias.trim_start_matches('@')))])
        }
        None if !written.at(0).is_null() => Node::array(written.line, [Item::keyed("arguments", written.clone())]),
        None => written.clone(),
    }
}

fn read(id: &str, place: Place, written: &Node, all: &Node) -> Service {
    let definition = Node::array(place.line, [all.get("_defaults").items(), normal(written).items()].concat());
    Service { id: id.to_owned(), place, definition, conditionals: all.get("_instanceof").clone(), source: None }
}

fn is_live(app: &App<'_>, service: &Service) -> bool {
    let counts = |class: &Arc<Class>| {
        let envs = |name| {
            app.attributes(&class.attributes, name)
                .iter()
                .map(|it| it.argument(0, "env").text() == Some(&app.env))
                .collect::<Vec<_>>()
        };
        let is_wanted = (envs("When").is_empty() || envs("When").contains(&true)) && !envs("WhenNot").contains(&true);
        class.name == service.id && class.is_concrete && is_wanted && envs("Exclude").is_empty()
    };
    service.source.as_ref().is_none_or(|file| file.facts().classes.iter().any(counts))
}
