//! The services that a `resource` finds, and the aliases that come with them.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use source::{File, FileRange};
use syntax::paths;
use syntax::value::Text;

use super::service::Service;
use super::{SERVICE, Services};
use crate::app::App;

/// What one `resource` found.
pub struct Discovery {
    place: FileRange,
    /// Each class's name, with its file.
    classes: Vec<(String, Arc<File>)>,
}

impl Services {
    pub(super) fn discover(&mut self, app: &App<'_>, prototype: &Service) {
        let Service { definition, place, .. } = prototype;
        let Some(folder) = namespace_folder(app, prototype) else {
            app.unresolved_definition(SERVICE, place.clone(), "this resource is computed, or names no folder");
            return;
        };
        let prefix = paths::prefix(&folder);
        let namespace = definition.get("namespace").text().unwrap_or(&prototype.id);
        let files = app.resource_files(&place.file, definition.get("resource"));
        let mut classes = Vec::new();
        for file in app.without_excluded(&place.file, definition, files) {
            let Some(name) = file.path.strip_prefix(&prefix).and_then(|path| path.strip_suffix(".php")) else {
                continue;
            };
            let id = format!("{namespace}{}", name.replace('/', "\\"));
            let service = Service { id: id.as_str().into(), discovered_in: Some(file.clone()), ..prototype.clone() };
            if file.may_have_links() && service.is_registered(app) {
                self.add_attribute_aliases(app, &id, &file.path);
            }
            // An interface's file must not replace the alias of that name.
            if !self.defined.contains_key(id.as_str()) || service.is_registered(app) {
                self.define(app, Rc::new(service));
            }
            classes.push((id, file));
        }
        self.discoveries.push(Discovery { place: place.clone(), classes });
    }

    fn add_attribute_aliases(&mut self, app: &App<'_>, id: &str, file: &str) {
        let Some(class) = app.class(id) else { return };
        let interface = class.get().interfaces.last().map(String::as_str);
        for arguments in app.attribute_arguments(class.attributes(), "AsAlias") {
            let envs = arguments.argument(2, "when");
            let applies = envs.list().is_empty() || envs.texts().any(|env| env == app.env);
            if applies && let Some(alias) = arguments.argument(0, "id").spelled().cloned().or(interface.map(Text::from))
            {
                let place = FileRange::at(file, arguments.span);
                self.defined.insert(alias.clone(), Rc::new(Service::new_alias(alias, id, place)));
            }
        }
    }

    /// An interface that a `resource` finds with exactly one implementation is an alias of it.
    pub(super) fn interface_aliases(&self, app: &App<'_>) -> &BTreeMap<String, Service> {
        self.interface_aliases.get_or_init(|| {
            let mut aliases = BTreeMap::new();
            for discovery in &self.discoveries {
                let implementations = self.implementations(app, discovery);
                for (id, _) in &discovery.classes {
                    if let Some([only]) = implementations.get(id).map(Vec::as_slice) {
                        aliases.insert(id.clone(), Service::new_alias(id, only, discovery.place.clone()));
                    }
                }
            }
            aliases
        })
    }

    /// By interface.
    fn implementations<'d>(&self, app: &App<'_>, discovery: &'d Discovery) -> BTreeMap<String, Vec<&'d str>> {
        source::parse_all(discovery.classes.iter().map(|(_, file)| file));
        let mut implementations: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for (id, _) in &discovery.classes {
            let Some(service) = self.defined.get(id.as_str()) else { continue };
            if service.alias_of().is_some() || !service.is_registered(app) {
                continue;
            }
            for interface in
                app.lineage(id).classes.iter().filter(|class| class.get().kind == syntax::php::ClassKind::Interface)
            {
                implementations.entry(interface.name().to_owned()).or_default().push(id);
            }
        }
        implementations
    }
}

/// The folder that the prototype's namespace stands for: its `resource` up to the first wildcard.
fn namespace_folder(app: &App<'_>, prototype: &Service) -> Option<String> {
    let pattern = app.expand(prototype.definition.get("resource").text()?);
    if pattern.is_empty() {
        return None;
    }
    let (fixed, _) = paths::split_glob(&pattern);
    let folder = paths::join(paths::folder_of(&prototype.place.file), fixed)?;
    app.files.is_folder(&folder).then_some(folder)
}
