//! The routes that the configuration names or imports, in the order that Symfony tries them.

use std::sync::Arc;

use super::references::link_placeholders;
use super::route::{blank, rooted};
use super::route_attributes::of_class;
use super::{App, Area, Place, Route, Services, Strength, matcher};
use crate::files::File;
use crate::parse::{CallKind, Class, Language};
use crate::value::Node;

#[derive(Default)]
pub struct Routes {
    pub all: Vec<Route>,
    /// Other names, each with its route's.
    pub aliases: Vec<(String, String)>,
}

struct Loader<'a> {
    app: &'a App<'a>,
    services: &'a Services,
    importers: Vec<String>,
}

impl Routes {
    pub(super) fn load(app: &App<'_>, services: &Services) -> Self {
        let (mut loader, mut routes) = (Loader { app, services, importers: Vec::new() }, Self::default());
        for pattern in [format!("routes/{}/*", app.env), "routes/*".into(), "routes".into()] {
            app.config_files(&pattern).iter().for_each(|file| routes.add(loader.file(file)));
        }
        for kernel in app.class("App\\Kernel").filter(|kernel| kernel.file.starts_with(&app.root)).iter() {
            routes.add(of_class(app, kernel));
            for (method, area) in [("configureRoutes", Area::Route), ("configureContainer", Area::Service)] {
                if let Some(member) = kernel.member(method) {
                    app.opaque(
                        area,
                        Place::new(&kernel.file, member.line),
                        "the kernel's own configuration is not followed",
                    );
                }
            }
        }
        routes.all.sort_by_key(|route| -route.priority);
        for route in &mut routes.all {
            let texts = [&route.path, &route.host].into_iter().chain(route.requirements.values());
            texts.for_each(|text| link_placeholders(app, &route.place.file, &Node::string(route.place.line, text)));
            (route.path, route.host) = (app.expand(&route.path), app.expand(&route.host));
            route.requirements.values_mut().for_each(|it| *it = app.expand(it));
            matcher::take_inline(route);
            if let Some(controller) = route.controller() {
                app.link(Area::Method, &controller, "route", route.place.clone(), Strength::Required);
            }
            if let Some(template) = route
                .defaults
                .get("template")
                .filter(|_| route.controller().is_some_and(|it| it.contains("TemplateController")))
            {
                app.link_names(Area::Template, "renders", &route.place.file, template, Strength::Required);
            }
            if let Some(target) = route
                .defaults
                .get("route")
                .filter(|_| route.controller().is_some_and(|it| it.contains("RedirectController")))
            {
                app.link_names(Area::Route, "route name", &route.place.file, target, Strength::Required);
            }
        }
        routes
    }

    /// The routes that a name stands for.
    pub fn named<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Route> {
        let name = self.aliases.iter().rfind(|alias| alias.0 == name).map_or(name, |alias| &alias.1);
        self.all.iter().filter(move |route| route.name == name || route.canonical() == name)
    }

    /// A name that comes again replaces the earlier route.
    pub(super) fn add(&mut self, other: Self) {
        for route in other.all {
            self.all.retain(|known| known.name != route.name);
            self.all.push(route);
        }
        self.aliases.extend(other.aliases);
    }
}

impl Loader<'_> {
    fn file(&mut self, file: &Arc<File>) -> Routes {
        let (app, mut routes) = (self.app, Routes::default());
        if file.language() == Some(Language::Php) && !file.facts().classes.is_empty() {
            for call in file.facts().calls.iter().filter(|call| call.kind == CallKind::Annotation) {
                app.opaque(Area::Route, Place::new(&file.path, call.line), "a route in a docblock is not read");
            }
            file.facts().classes.iter().take(1).for_each(|class| routes.add(of_class(app, class)));
        }
        if self.importers.contains(&file.path) {
            return routes;
        }
        self.importers.push(file.path.clone());
        for item in app.sections_of(file).iter().flat_map(Node::items) {
            let (entry, place) = (&item.node, Place::new(&file.path, item.line()));
            let is_known = ["path", "prefix", "name_prefix"].iter().all(|key| entry.get(key).is_known());
            match item.name().filter(|_| is_known && entry.is_array()) {
                None => app.opaque(Area::Route, place, "this route is computed"),
                Some(_) if !entry.get("resource").is_null() => routes.add(self.import(entry, place)),
                Some(name) if !entry.get("alias").is_null() => {
                    app.link_names(Area::Route, "alias", &file.path, entry.get("alias"), Strength::Required);
                    routes.aliases.extend(entry.get("alias").text().map(|target| (name.to_owned(), target.to_owned())));
                }
                Some(name) => {
                    let mut all = blank(name.to_owned(), place).spread(entry.get("path"), |_, path| rooted(path));
                    all.iter_mut().for_each(|route| route.configure(entry));
                    routes.add(Routes { all, aliases: Vec::new() });
                }
            }
        }
        self.importers.pop();
        routes
    }

    fn import(&mut self, entry: &Node, place: Place) -> Routes {
        let (app, resource, mut found) = (self.app, entry.get("resource"), Routes::default());
        let resource = resource.get("path").or(resource);
        let kind = entry.get("type").text().unwrap_or_default();
        let excluded: Vec<_> =
            entry.get("exclude").list().into_iter().flat_map(|it| app.resource(&place.file, it)).collect();
        let mut files = app.resource(&place.file, resource);
        if !["", "attribute", "annotation", "directory", "glob", "php", "xml", "yaml"].contains(&kind) {
            app.opaque(Area::Route, place, format!("these routes come from the loader `{kind}`"));
            return found;
        } else if resource.text() == Some("routing.controllers") {
            // Since Symfony 7.4: every service that has the attribute.
            let is_service = |class: &&Arc<Class>| self.services.own(app, &class.name).is_some();
            app.classes_with_links().filter(is_service).for_each(|class| found.add(of_class(app, class)));
        } else if let Some(class) = resource.text().filter(|_| files.is_empty()).and_then(|name| app.class(name)) {
            found.add(of_class(app, &class));
        } else if files.is_empty()
            && !crate::paths::join(crate::paths::folder_of(&place.file), resource.text().unwrap_or("?"))
                .is_some_and(|it| app.files.is_folder(&it))
        {
            app.opaque(Area::Route, place, "this resource names no file that is at hand");
        }
        let is_attribute = ["attribute", "annotation"].contains(&kind);
        files.retain(|file| match file.language() {
            Some(Language::Php) => true,
            language => !is_attribute && matches!(language, Some(Language::Yaml | Language::Xml)),
        });
        files.retain(|file| !excluded.iter().any(|it| it.path == file.path));
        crate::files::parse_all(&files);
        files.iter().for_each(|file| found.add(self.file(file)));

        let name_prefix = entry.get("name_prefix").text().unwrap_or_default();
        let keeps_slash = !entry.get("trailing_slash_on_root").is_false();
        let prefixed = |path: &str, prefix: &str| match prefix.trim().trim_matches('/') {
            "" => path.to_owned(),
            prefix => format!("/{prefix}{}", if path == "/" && !keeps_slash { "" } else { path }),
        };
        let mut all: Vec<_> =
            found.all.into_iter().flat_map(|route| route.spread(entry.get("prefix"), prefixed)).collect();
        for route in &mut all {
            route.configure(entry);
            route.name.insert_str(0, name_prefix);
        }
        let renamed =
            |(alias, name): (String, String)| (format!("{name_prefix}{alias}"), format!("{name_prefix}{name}"));
        Routes { all, aliases: found.aliases.into_iter().map(renamed).collect() }
    }
}
