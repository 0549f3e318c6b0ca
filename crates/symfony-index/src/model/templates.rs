//! From a template's name to its file, and the links between templates.

use super::{App, Area, Place, Strength};
use crate::parse::{Call, CallKind, Language};
use crate::paths;
use crate::value::Node;

#[derive(PartialEq)]
pub enum Lookup {
    Found(String),
    Missing,
    /// Its namespace is not configured here, or its bundle is not installed.
    Unknown,
}

pub struct Templates {
    /// Each namespace with a folder, in the order that Twig tries them. `None` is a bundle that is not installed.
    folders: Vec<(String, Option<String>)>,
}

impl Templates {
    pub(super) fn load(app: &App<'_>) -> Self {
        let folder = |path: &str| paths::join(&app.root, &app.expand(path));
        let default = app.settings("twig", "default_path").next_back().and_then(Node::text).unwrap_or("templates");
        let mut folders = Vec::new();
        for item in app.settings("twig", "paths").flat_map(Node::items) {
            let namespace = item.node.text().filter(|_| item.key.is_some()).unwrap_or_default();
            folders.push((namespace.to_owned(), item.name().or(item.node.text()).and_then(folder)));
        }
        folders.push((String::new(), folder(default)));
        for (bundle, place) in app.bundles() {
            let namespace = bundle.strip_suffix("Bundle").unwrap_or(&bundle);
            let own = place.map(|place| {
                let older = paths::prefix(&place) + "Resources/views";
                if app.files.is_folder(&older) { older } else { paths::prefix(&place) + "templates" }
            });
            folders.push((namespace.to_owned(), folder(&format!("{default}/bundles/{bundle}"))));
            folders.extend([(namespace.to_owned(), own.clone()), (format!("!{namespace}"), own)]);
        }
        // The bridge brings the form themes, whose names have no namespace.
        let bridge = app.class("Symfony\\Bridge\\Twig\\AppVariable");
        let views =
            |inner: &str| bridge.as_ref().map(|it| format!("{}/Resources/views/{inner}", paths::folder_of(&it.file)));
        folders.extend([(String::new(), views("Form")), ("email".to_owned(), views("Email"))]);
        app.calls(Language::Twig).for_each(|(file, call)| link(app, file, call));
        Self { folders }
    }

    /// Every file that has this name. The first is the one that Twig takes.
    pub fn candidates(&self, app: &App<'_>, name: &str) -> Vec<String> {
        let (namespace, inner) = split(name);
        let folders = self.folders.iter().filter(|it| it.0 == namespace).filter_map(|it| it.1.as_ref());
        let paths = folders.filter_map(|folder| paths::join(folder, inner.trim_start_matches('/')));
        paths.filter(|path| app.files.get(path).is_some()).collect()
    }

    pub fn lookup(&self, app: &App<'_>, name: &str) -> Lookup {
        // A macro's link names its own template by path.
        if let Some(file) = name.strip_prefix("./") {
            return Lookup::Found(file.to_owned());
        }
        let (namespace, inner) = split(name);
        let mut folders = self.folders.iter().filter(|it| it.0 == namespace).peekable();
        // Only the bridge's own names are in doubt for want of the bridge.
        let is_at_hand = folders.peek().is_some()
            && folders.all(|it| it.1.is_some() || (namespace.is_empty() && !inner.ends_with("_layout.html.twig")));
        match self.candidates(app, name).into_iter().next() {
            Some(file) => Lookup::Found(file),
            None if is_at_hand
                && self
                    .folders
                    .iter()
                    .any(|it| it.0 == namespace && it.1.as_ref().is_some_and(|it| app.files.is_folder(it))) =>
            {
                Lookup::Missing
            }
            None => Lookup::Unknown,
        }
    }

    /// The name of a file: that of its innermost folder, since `templates/bundles/…` lies inside `templates`.
    pub fn name_of(&self, file: &str) -> Option<String> {
        let folders = self.folders.iter().filter(|it| !it.0.starts_with('!'));
        let names = folders
            .filter_map(|(namespace, folder)| Some((namespace, file.strip_prefix(&paths::prefix(folder.as_ref()?))?)));
        let (namespace, inner) = names.min_by_key(|(_, inner)| inner.len())?;
        Some(if namespace.is_empty() { inner.to_owned() } else { format!("@{namespace}/{inner}") })
    }
}

fn split(name: &str) -> (&str, &str) {
    name.strip_prefix('@').map_or(("", name), |rest| rest.split_once('/').unwrap_or((rest, "")))
}

fn link(app: &App<'_>, file: &str, call: &Call) {
    let (arguments, place) = (&call.arguments, Place::new(file, call.line));
    // Of a list, Twig takes the first that exists.
    let template = |kind, node: &Node, ignores_missing: &Node| {
        let is_optional = node.list().len() > 1 || ignores_missing.is_true();
        let strength = if is_optional { Strength::Optional } else { Strength::Required };
        node.list().into_iter().for_each(|it| app.link_names(Area::Template, kind, file, it, strength));
    };
    let never = &Node::default();
    match (call.kind, call.name.as_str()) {
        (CallKind::Tag, "extends") => template("extends", arguments.at(0), never),
        (CallKind::Tag, "include") => template("includes", arguments.at(0), arguments.at(1)),
        (CallKind::Tag, "embed") => template("embeds", arguments.at(0), arguments.at(1)),
        (CallKind::Tag, "use") => template("uses blocks", arguments.at(0), never),
        (CallKind::Tag, "import" | "from") => template("imports", arguments.at(0), never),
        (CallKind::Tag, "form_theme") => arguments.list().into_iter().for_each(|it| template("form theme", it, never)),
        (CallKind::Function, "include") => {
            template("includes", arguments.argument(0, "template"), arguments.argument(3, "ignore_missing"))
        }
        (CallKind::Function, "source") => {
            template("reads", arguments.argument(0, "name"), arguments.argument(1, "ignore_missing"))
        }
        (CallKind::Function, "block") => template("uses blocks", arguments.argument(1, "template"), never),
        (CallKind::Function, "path" | "url") => {
            app.link_names(Area::Route, "route name", file, arguments.argument(0, "name"), Strength::Required)
        }
        (CallKind::Function, "controller") => {
            app.link_names(Area::Method, "embedded controller", file, arguments.at(0), Strength::Required)
        }
        (CallKind::Tag | CallKind::Function, "component") => {
            app.link_names(Area::Component, "component", file, arguments.argument(0, "name"), Strength::Required)
        }
        (CallKind::Function, "attribute") => {
            app.link_names(Area::Property, "twig attribute", file, arguments.at(1), Strength::Possible)
        }
        (CallKind::Function, name) => {
            app.link(Area::Callable, &format!("function {name}"), "twig function", place, Strength::Optional)
        }
        (CallKind::Filter, name) => {
            app.link(Area::Callable, &format!("filter {name}"), "twig filter", place, Strength::Optional)
        }
        (CallKind::Test, name) => {
            app.link(Area::Callable, &format!("test {name}"), "twig test", place, Strength::Optional)
        }
        (CallKind::Member, name) => app.link(Area::Property, name, "twig attribute", place, Strength::Possible),
        (CallKind::Mention, _) => app.link_names(Area::Template, "names", file, arguments.at(0), Strength::Possible),
        (CallKind::Macro, name) => {
            // An import that is computed has been noted already.
            let own = Node::string(call.line, format!("./{file}"));
            for template in app.evaluate(arguments.at(0).or(&own)).choices().into_iter().filter_map(Node::text) {
                app.link(Area::Macro, &format!("{template}#{name}"), "macro call", place.clone(), Strength::Required);
            }
        }
        _ => {}
    }
}
