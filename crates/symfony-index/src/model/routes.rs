//! Routes from configuration and attributes, in the order that Symfony tries them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::services::link_placeholders;
use super::{App, Area, Place, Services, Strength, matcher};
use crate::files::File;
use crate::parse::{Class, Kind, Language};
use crate::value::{Item, NULL, Node};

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

#[derive(Debug, Clone)]
pub struct Route {
    pub name: String,
    pub place: Place,
    /// Without inline requirements and defaults, like `host`.
    pub path: String,
    pub host: String,
    pub methods: Vec<String>,
    pub schemes: Vec<String>,
    pub defaults: BTreeMap<String, Node>,
    pub requirements: BTreeMap<String, String>,
    pub has_condition: bool,
    priority: i64,
    /// For one of the routes that a localised path gives.
    locale: Option<String>,
}

impl Route {
    pub fn controller(&self) -> Option<String> {
        let controller = self.defaults.get("_controller")?;
        controller.is_known().then(|| controller.texts().collect::<Vec<_>>().join("::"))
    }

    /// The name without its locale.
    pub fn canonical(&self) -> &str {
        &self.name[..self.name.len() - self.locale.as_ref().map_or(0, |it| it.len() + 1)]
    }

    /// Lets a route's or an import's own settings override these.
    fn configure(&mut self, settings: &Node) {
        let set = |list: &mut Vec<String>, key: &str, form: fn(&str) -> String| {
            if !settings.get(key).list().is_empty() {
                *list = settings.get(key).texts().flat_map(|it| it.split('|')).map(form).collect();
            }
        };
        set(&mut self.methods, "methods", str::to_uppercase);
        set(&mut self.schemes, "schemes", str::to_lowercase);
        let host = settings.get("host");
        if let Some(host) = host.text().or(self.locale.as_ref().and_then(|it| host.get(it).text())) {
            self.host = host.to_owned();
        }
        self.has_condition |= !settings.get("condition").is_null();
        self.defaults.extend(settings.get("defaults").entries().map(|(key, it)| (key.to_owned(), it.clone())));
        for key in ["controller", "locale", "format"].into_iter().filter(|key| !settings.get(key).is_null()) {
            self.defaults.insert(format!("_{key}"), settings.get(key).clone());
        }
        // One that is computed becomes a pattern that cannot be compiled, so that a match is only possible.
        let requirements = settings.get("requirements").entries();
        self.requirements.extend(requirements.map(|(key, it)| (key.to_owned(), it.text().unwrap_or("(").to_owned())));
    }

    fn localised(&self, locale: &str) -> Self {
        let mut route = Self { name: format!("{}.{locale}", self.name), locale: Some(locale.into()), ..self.clone() };
        route.defaults.insert("_locale".into(), Node::of(0, locale));
        route.requirements.insert("_locale".into(), regex_lite::escape(locale));
        route
    }

    /// One for each locale of `texts`, unless that is one text or this route has a locale already.
    fn spread(self, texts: &Node, combine: impl Fn(&str, &str) -> String) -> Vec<Self> {
        let with =
            |route: Self, text: &Node| Self { path: combine(&route.path, text.text().unwrap_or_default()), ..route };
        match &self.locale {
            None if texts.entries().next().is_some() => {
                texts.entries().map(|(it, text)| with(self.localised(it), text)).collect()
            }
            locale => vec![with(self.clone(), locale.as_ref().map_or(&NULL, |it| texts.get(it)).or(texts))],
        }
    }
}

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
            routes.add(loader.class(kernel));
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
            texts.for_each(|text| link_placeholders(app, &route.place.file, &Node::of(route.place.line, text)));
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
    fn add(&mut self, other: Self) {
        for route in other.all {
            self.all.retain(|known| known.name != route.name);
            self.all.push(route);
        }
        self.aliases.extend(other.aliases);
    }
}

fn blank(name: String, place: Place) -> Route {
    let (path, host, methods, schemes, defaults, requirements) = Default::default();
    Route {
        name,
        place,
        path,
        host,
        methods,
        schemes,
        defaults,
        requirements,
        has_condition: false,
        priority: 0,
        locale: None,
    }
}

fn rooted(path: &str) -> String {
    format!("/{}", path.trim().trim_start_matches('/'))
}

impl Loader<'_> {
    fn file(&mut self, file: &Arc<File>) -> Routes {
        let (app, mut routes) = (self.app, Routes::default());
        if file.language() == Some(Language::Php) && !file.facts().classes.is_empty() {
            for call in file.facts().calls.iter().filter(|call| call.kind == Kind::Annotation) {
                app.opaque(Area::Route, Place::new(&file.path, call.line), "a route in a docblock is not read");
            }
            file.facts().classes.iter().take(1).for_each(|class| routes.add(self.class(class)));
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
            app.marked_classes().filter(is_service).for_each(|class| found.add(self.class(class)));
        } else if let Some(class) = resource.text().filter(|_| files.is_empty()).and_then(|name| app.class(name)) {
            found.add(self.class(&class));
        } else if files.is_empty()
            && !crate::files::join(crate::files::folder_of(&place.file), resource.text().unwrap_or("?"))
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
        let keeps_slash = entry.get("trailing_slash_on_root").flag() != Some(false);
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

    fn class(&self, class: &Class) -> Routes {
        let read = |attributes| {
            self.app.attributes(attributes, "Route").iter().map(|it| it.named(&PARAMETERS)).collect::<Vec<_>>()
        };
        let (on_class, mut routes) = (read(&class.attributes), Routes::default());
        let is_here = |it: &Node| it.get("env").is_null() || it.get("env").texts().any(|env| env == self.app.env);
        if !class.is_concrete || !on_class.first().is_none_or(is_here) {
            return routes;
        }
        self.app.members(&class.name, |owner, member| {
            let own: Vec<_> = self
                .app
                .attributes(&member.attributes, "Route")
                .iter()
                .map(|it| it.named(&PARAMETERS))
                .filter(is_here)
                .collect();
            routes.add(self.method(class, &owner.file, &member.name, on_class.first().unwrap_or(&NULL), &own));
        });
        if routes.all.is_empty() && matches!(self.app.method(&class.name, "__invoke"), super::Method::Found(..)) {
            let own: Vec<_> = on_class.into_iter().filter(is_here).collect();
            routes.add(self.method(class, &class.file, "__invoke", &NULL, &own));
        }
        routes
    }

    fn method(&self, class: &Class, file: &str, method: &str, shared: &Node, attributes: &[Node]) -> Routes {
        let (mut routes, mut unnamed) = (Routes::default(), 0);
        let controller = if method == "__invoke" { class.name.clone() } else { format!("{}::{method}", class.name) };
        for own in attributes {
            let place = Place::new(file, own.line);
            if [shared, own].iter().any(|it| !it.get("path").is_known() || !it.get("name").is_known()) {
                self.app.opaque(Area::Route, place, "this route's name or path is computed");
                continue;
            }
            let name = own.get("name").text().map(str::to_owned).unwrap_or_else(|| {
                unnamed += 1;
                default_name(&class.name, method, unnamed - 1)
            });
            let name = format!("{}{name}", shared.get("name").text().unwrap_or_default());
            routes.aliases.extend(own.get("alias").texts().map(|alias| (alias.to_owned(), name.clone())));
            if attributes.len() == 1 {
                routes.aliases.push((controller.clone(), name.clone()));
            }
            let prefixes = blank(name, place).spread(shared.get("path"), |_, prefix| prefix.to_owned());
            for mut route in prefixes
                .into_iter()
                .flat_map(|it| it.spread(own.get("path"), |prefix, path| rooted(&format!("{prefix}{path}"))))
            {
                // On a class these add up, where an import's would replace.
                let both = ["methods", "schemes"].map(|key| {
                    let mut all: Vec<&str> = Vec::new();
                    [shared, own]
                        .iter()
                        .flat_map(|it| it.get(key).texts())
                        .for_each(|it| all.extend((!all.contains(&it)).then_some(it)));
                    Item::keyed(key, Node::array(0, all.into_iter().map(|it| Node::of(0, it))))
                });
                [shared, own, &Node::array(0, both)].into_iter().for_each(|settings| route.configure(settings));
                route.priority = own.get("priority").or(shared.get("priority")).number();
                route.defaults.insert("_controller".into(), Node::of(0, &controller));
                self.app.members(&class.name, |_, member| {
                    for parameter in member.parameters.iter().filter(|_| member.name == method) {
                        let name = parameter.name.trim_start_matches('$');
                        if let Some(default) =
                            parameter.results.first().filter(|_| matcher::has_variable(&route.path, name))
                        {
                            route.defaults.entry(name.to_owned()).or_insert(self.app.evaluate(default));
                        }
                    }
                });
                routes.all.push(route);
            }
        }
        routes
    }
}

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
