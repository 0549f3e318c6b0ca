//! Routing files, and what they import.

use std::collections::HashMap;
use std::sync::Arc;

use php::ClassRef;
use source::{File, FileRange};
use syntax::php::{Declaration, short_name};
use syntax::value::{Item, Node, Text};
use syntax::{Language, paths};

use super::attributes::routes_of_class;
use super::route::{Route, with_leading_slash};
use super::{Alias, ROUTE, Routes};
use crate::app::{ALIAS, App, Strength};
use crate::conventions;
use crate::conventions::security::logout_routes;
use crate::conventions::services::Services;

/// The values of an import's `type` that need no loader but Symfony's own.
const BUILT_IN_LOADERS: [&str; 7] = ["attribute", "annotation", "directory", "glob", "php", "xml", "yaml"];

/// Files that each import the next twice double their routes at each step.
const MAX_REPEATED: usize = 20_000;

const LOGOUT_LOADER: &str = "security.route_loader.logout";
/// The stock recipes import these. Where one is not installed, it is still known what its routes' names have in them.
const STOCK_RESOURCES: [(&str, &str); 6] = [
    ("@FrameworkBundle/Resources/config/routing/errors", "_preview_error"),
    ("@FrameworkBundle/Resources/config/routing/webhook", "_webhook"),
    ("@WebProfilerBundle/Resources/config/routing/profiler", "_profiler"),
    ("@WebProfilerBundle/Resources/config/routing/wdt", "_wdt"),
    ("@LiveComponentBundle/", "live_component"),
    ("@AutocompleteBundle/", "ux_"),
];

pub struct Loader<'a, 'f> {
    app: &'a App<'f>,
    services: &'a Services,
    files: HashMap<String, Progress>,
    /// How many routes and aliases have come from files that were imported before.
    repeated: usize,
}

/// Most files are imported once, so the routes of one are kept only from the second time on.
enum Progress {
    Loading,
    Loaded,
    Kept(Routes),
}

impl<'a, 'f> Loader<'a, 'f> {
    pub fn new(app: &'a App<'f>, services: &'a Services) -> Self {
        Self { app, services, files: HashMap::new(), repeated: 0 }
    }

    pub fn load_file(&mut self, file: &File) -> Routes {
        let is_repeated = match self.files.get(&file.path) {
            None => false,
            Some(Progress::Loading) => return Routes::default(),
            Some(_) if self.repeated > MAX_REPEATED => {
                let reason =
                    format!("this file is not imported again: such imports have given over {MAX_REPEATED} routes");
                self.app.unresolved_definition(ROUTE, FileRange::start_of(&file.path), reason);
                return Routes::default();
            }
            Some(Progress::Loaded) => true,
            Some(Progress::Kept(routes)) => {
                self.repeated += routes.all.len() + routes.aliases.len();
                return routes.clone();
            }
        };
        self.files.insert(file.path.clone(), Progress::Loading);
        let mut routes = self.attribute_routes(file);
        for item in self.app.sections_of(file).iter().flat_map(|section| section.content.items()) {
            routes.merge(self.load_entry(&file.path, item));
        }
        self.files
            .insert(file.path.clone(), if is_repeated { Progress::Kept(routes.clone()) } else { Progress::Loaded });
        routes
    }

    /// Symfony reads only a file's first class.
    fn attribute_routes(&self, file: &File) -> Routes {
        if file.language() != Some(Language::Php) {
            return Routes::default();
        }
        let Some(class) = ClassRef::named_in(file).next() else { return Routes::default() };
        let of_classes = file.php().globals.iter().map(|global| &global.declaration);
        let of_members = file.php().classes.iter().flat_map(|class| &class.members).map(|member| &member.declaration);
        let has_route =
            |declaration: &&Declaration| declaration.annotations.iter().any(|name| short_name(name) == "Route");
        for declaration in of_classes.chain(of_members).filter(has_route) {
            let place = file.place(declaration.whole);
            self.app.unresolved_definition(ROUTE, place, "a route in a docblock is not read");
        }
        routes_of_class(self.app, class)
    }

    fn load_entry(&mut self, file: &str, item: &Item) -> Routes {
        let entry = &item.node;
        let place = FileRange::at(file, item.span());
        let is_known =
            entry.is_array() && ["path", "prefix", "name_prefix"].iter().all(|key| entry.get(key).is_known());
        let mut routes = Routes::default();
        match item.spelled_name().filter(|_| is_known) {
            None => self.app.unresolved_definition(ROUTE, place, "this route is computed"),
            Some(_) if !entry.get("resource").is_null() => {
                routes = with_import_settings(self.import(entry, place), entry)
            }
            Some(name) if !entry.get("alias").is_null() => {
                self.app.link_names(ROUTE, ALIAS, file, entry.get("alias"), Strength::Required);
                if let Some(route) = entry.get("alias").spelled() {
                    routes.aliases.push(Alias { name: name.to_string(), route: route.clone() });
                }
            }
            Some(name) => {
                routes.all =
                    Route::new(name.clone(), place).with_paths(entry.get("path"), |_, path| with_leading_slash(path));
                for route in &mut routes.all {
                    route.configure(entry);
                }
            }
        }
        routes
    }

    fn import(&mut self, entry: &Node, place: FileRange) -> Routes {
        let app = self.app;
        let mut routes = Routes::default();
        let loader = entry.get("type").text().filter(|loader| !loader.is_empty());
        if entry.get("resource").text() == Some(LOGOUT_LOADER) {
            if app.settings("security", "firewalls").next().is_none() {
                app.unresolved_family(
                    ROUTE,
                    place,
                    "the firewalls, which these routes come from, were not found",
                    "_logout_",
                );
            }
            for (name, path, place) in logout_routes(app) {
                let mut route = Route::new(name.into(), place);
                route.path = path;
                routes.all.push(route);
            }
            return routes;
        }
        if let Some(loader) = loader
            && !BUILT_IN_LOADERS.contains(&loader)
        {
            match conventions::all().find_map(|convention| convention.load_routes(app, loader, &place)) {
                Some(loaded) => routes.all = loaded,
                None => {
                    app.unresolved_definition(ROUTE, place, format!("these routes come from the loader `{loader}`"))
                }
            }
            return routes;
        }
        let resource = entry.get("resource").get("path").or(entry.get("resource"));
        let files = app.resource_files(&place.file, resource);
        if files.is_empty() {
            return self.import_without_files(resource.text(), place);
        }
        let takes_only_php = matches!(loader, Some("attribute" | "annotation"));
        let mut files: Vec<Arc<File>> = app.without_excluded(&place.file, entry, files);
        files.retain(|file| match file.language() {
            Some(Language::Php) => true,
            Some(Language::Yaml | Language::Xml) => !takes_only_php,
            _ => false,
        });
        source::parse_all(&files);
        for file in &files {
            routes.merge(self.load_file(file));
        }
        routes
    }

    /// A resource can also name classes, or an empty folder.
    fn import_without_files(&self, resource: Option<&str>, place: FileRange) -> Routes {
        let app = self.app;
        let mut routes = Routes::default();
        let is_folder =
            |path| paths::join(paths::folder_of(&place.file), path).is_some_and(|folder| app.files.is_folder(&folder));
        if resource == Some("routing.controllers") {
            // Since Symfony 7.4: every service that has the attribute.
            for class in app.own_classes().filter(|class| self.services.own(app, class.name()).is_some()) {
                routes.merge(routes_of_class(app, class));
            }
        } else if let Some(class) = resource.and_then(|name| app.class(name)) {
            routes.merge(routes_of_class(app, class));
        } else if !resource.is_some_and(is_folder) {
            let stock = STOCK_RESOURCES.iter().find(|(start, _)| resource.is_some_and(|name| name.starts_with(start)));
            let known_part = stock.map_or("", |(_, known_part)| known_part);
            app.unresolved_family(ROUTE, place, "this resource names no file that is at hand", known_part);
        }
        routes
    }
}

fn with_import_settings(imported: Routes, import: &Node) -> Routes {
    let name_prefix = import.get("name_prefix").spelled().cloned().unwrap_or_default();
    let drops_root_slash = import.get("trailing_slash_on_root").is_false();
    let prepend = |path: &str, prefix: &str| match prefix.trim().trim_matches('/') {
        "" => path.to_owned(),
        prefix if path == "/" && drops_root_slash => format!("/{prefix}"),
        prefix => format!("/{prefix}{path}"),
    };
    let mut routes = Routes { aliases: imported.aliases, ..Routes::default() };
    for route in imported.all {
        routes.all.extend(route.with_paths(import.get("prefix"), prepend));
    }
    for route in &mut routes.all {
        route.configure(import);
        route.name = Text::joined([&name_prefix, &route.name]);
    }
    for alias in &mut routes.aliases {
        alias.name.insert_str(0, &name_prefix);
        alias.route = Text::joined([&name_prefix, &alias.route]);
    }
    routes
}
