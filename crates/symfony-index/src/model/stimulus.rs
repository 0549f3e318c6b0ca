//! Stimulus controllers, and the attributes and helpers that name them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{App, Area, Place, Strength};
use crate::files::File;
use crate::parse::{COMPUTED, Call, CallKind, Language};
use crate::paths;
use crate::value::Node;

const ENDINGS: [&str; 5] = [".js", ".ts", ".mjs", ".jsx", ".tsx"];
/// Bases that name each other in a ring end here.
const MOST_BASES: usize = 16;

#[derive(Default)]
pub struct Controller {
    pub file: String,
    pub line: u32,
    /// These three with what is inherited, each where it is declared.
    pub methods: BTreeMap<String, Place>,
    pub targets: BTreeMap<String, Place>,
    pub values: BTreeMap<String, Place>,
    outlets: Vec<String>,
    /// It extends a package's class or computes its lists, so it may have more.
    pub is_open: bool,
}

impl Controller {
    /// Whether Stimulus itself calls a method of this name.
    pub fn is_callback(&self, method: &str) -> bool {
        let stem = method.strip_suffix("Connected").or(method.strip_suffix("Disconnected")).unwrap_or_default();
        ["initialize", "connect", "disconnect"].contains(&method)
            || method.strip_suffix("ValueChanged").is_some_and(|name| self.values.contains_key(name))
            || stem.strip_suffix("Target").is_some_and(|name| self.targets.contains_key(name))
            || stem.strip_suffix("Outlet").is_some_and(|name| self.outlets.iter().any(|it| camel(it) == name))
    }
}

#[derive(Default)]
pub struct Stimulus {
    pub controllers: BTreeMap<String, Controller>,
    /// The names by which `controllers.json` enables packages' controllers.
    packages: Vec<String>,
}

impl Stimulus {
    pub(super) fn load(app: &App<'_>) -> Self {
        let mut stimulus = Self::default();
        let configured = app.settings("stimulus", "controller_paths").flat_map(Node::texts).map(|it| app.expand(it));
        for folder in configured.chain(["assets/controllers".to_owned()]).filter_map(|it| paths::join(&app.root, &it)) {
            for file in app.files.under(&paths::prefix(&folder)) {
                let inner = &file.path[paths::prefix(&folder).len()..];
                let name = ENDINGS.iter().find_map(|ending| {
                    inner.strip_suffix(ending)?.strip_suffix("controller")?.strip_suffix(['_', '-'])
                });
                stimulus.controllers.extend(name.map(|name| (identifier(name), controller(app, file))));
            }
        }
        let assets = app.files.under(&app.path("assets/")).filter(|file| file.language() == Some(Language::Script));
        for file in assets.filter(|file| file.contains(".register(")) {
            for call in
                file.facts().calls.iter().filter(|call| call.name == "register" && call.kind == CallKind::Method)
            {
                let own = imported(app, &file.path, call.arguments.at(1).text().unwrap_or_default());
                let elsewhere =
                    || Controller { file: file.path.clone(), line: call.line, is_open: true, ..Controller::default() };
                match call.arguments.at(0).text() {
                    Some(name) => drop(
                        stimulus
                            .controllers
                            .insert(name.to_owned(), own.map_or_else(elsewhere, |it| controller(app, &it))),
                    ),
                    None => {
                        app.opaque(Area::Controller, Place::new(&file.path, call.line), "this identifier is computed")
                    }
                }
            }
        }
        for file in app.files.get(&app.path("assets/controllers.json")).iter() {
            for (package, controllers) in file.facts().document.get("controllers").entries() {
                for (name, settings) in controllers.entries() {
                    let names = [format!("{package}/{name}"), settings.get("name").text().unwrap_or(name).to_owned()];
                    stimulus.packages.extend(names.iter().map(|name| identifier(name)));
                }
            }
        }
        stimulus
    }

    pub fn is_packages(&self, identifier: &str) -> bool {
        self.packages.iter().any(|it| it == identifier)
    }

    pub(super) fn link(&self, app: &App<'_>) {
        // Other libraries have `data-action` too.
        if self.controllers.is_empty()
            && self.packages.is_empty()
            && !app.bundles().iter().any(|it| it.0 == "StimulusBundle")
        {
            return;
        }
        for (file, call) in app.calls(Language::Twig).chain(app.calls(Language::Php)) {
            match call.kind {
                CallKind::Attribute => self.link_attribute(app, file, call),
                CallKind::Function | CallKind::Filter => link_helper(app, file, call),
                _ => {}
            }
        }
        for (identifier, controller) in &self.controllers {
            let file = app.files.get(&controller.file);
            for call in file.iter().flat_map(|file| &file.facts().calls).filter(|call| call.kind == CallKind::Member) {
                for (area, ending, declared) in
                    [(Area::Target, "Target", &controller.targets), (Area::Value, "Value", &controller.values)]
                {
                    let stem = call.name.trim_end_matches('s').strip_suffix(ending).unwrap_or_default();
                    let is_it = |name: &&String| {
                        *name == stem || stem.strip_prefix("has").is_some_and(|it| it.eq_ignore_ascii_case(name))
                    };
                    for name in declared.keys().filter(is_it) {
                        let place = Place::new(&controller.file, call.line);
                        app.link(area, &format!("{identifier}#{name}"), "stimulus property", place, Strength::Optional);
                    }
                }
            }
        }
    }

    fn link_attribute(&self, app: &App<'_>, file: &str, call: &Call) {
        let name = call.name.strip_prefix("data-").unwrap_or_default();
        let each = |area, kind, form: &dyn Fn(&str) -> Option<String>| {
            for (text, start) in app.names(area, file, call.arguments.at(0)) {
                for (line, word) in text
                    .lines()
                    .zip(start.line..)
                    .flat_map(|(it, line)| it.split_whitespace().map(move |word| (line, word)))
                {
                    if word.contains(COMPUTED) {
                        app.unresolved(area, Place::new(file, line), "this name is computed");
                    } else if let Some(name) = form(word) {
                        app.link(area, &name, kind, Place::new(file, line), Strength::Required);
                    }
                }
            }
        };
        // The longest, since `user` and `user-card` can both be there.
        let owner = self.controllers.keys().filter(|it| name.starts_with(&format!("{it}-"))).max_by_key(|it| it.len());
        let rest = owner.map(|owner| (owner, &name[owner.len() + 1..]));
        match (name, rest) {
            ("controller", _) => each(Area::Controller, "stimulus controller", &|word| Some(word.to_owned())),
            // `event->identifier#method:option`
            ("action", _) => each(Area::Action, "stimulus action", &|word| {
                let (identifier, method) =
                    word.rsplit("->").next()?.split_once('#').filter(|it| !it.0.is_empty() && !it.0.contains('/'))?;
                Some(format!("{identifier}#{}", method.split(':').next()?))
            }),
            (_, Some((owner, "target"))) => {
                each(Area::Target, "stimulus target", &|word| Some(format!("{owner}#{word}")))
            }
            (_, Some((owner, rest))) => {
                for value in rest.strip_suffix("-value").iter() {
                    app.link(
                        Area::Value,
                        &format!("{owner}#{}", camel(value)),
                        "stimulus value",
                        Place::new(file, call.line),
                        Strength::Required,
                    );
                }
            }
            _ => {}
        }
    }
}

fn link_helper(app: &App<'_>, file: &str, call: &Call) {
    let (area, kind, parameter) = match call.name.as_str() {
        "stimulus_controller" => (Area::Value, "stimulus value", "controllerValues"),
        "stimulus_action" => (Area::Action, "stimulus action", "actionName"),
        "stimulus_target" => (Area::Target, "stimulus target", "targetNames"),
        _ => return,
    };
    let (second, of_controller) =
        (call.arguments.argument(1, parameter), if area == Area::Value { Area::Controller } else { area });
    for (name, place) in app.names(of_controller, file, call.arguments.argument(0, "controllerName")) {
        let owner = identifier(&name);
        if area == Area::Value {
            app.link(Area::Controller, &owner, "stimulus controller", place, Strength::Required);
        }
        let given = if second.is_array() {
            second.items().iter().filter_map(|it| it.key.as_ref()).collect()
        } else {
            vec![second]
        };
        for (names, place) in given.into_iter().flat_map(|it| app.names(area, file, it)) {
            for name in names.split_whitespace().filter_map(|it| it.split(':').next()) {
                let name = if area == Area::Value { camel(&name.replace('_', "-")) } else { name.to_owned() };
                app.link(area, &format!("{owner}#{name}"), kind, place.clone(), Strength::Required);
            }
        }
    }
}

fn identifier(name: &str) -> String {
    name.trim_start_matches('@').replace('_', "-").replace('/', "--")
}

fn camel(name: &str) -> String {
    let capital =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    name.split('-').enumerate().map(|(at, word)| if at == 0 { word.to_owned() } else { capital(word) }).collect()
}

/// The project's file that an import names.
fn imported(app: &App<'_>, from: &str, source: &str) -> Option<Arc<File>> {
    let path = paths::join(paths::folder_of(from), source).filter(|_| source.starts_with('.'))?;
    [""].iter().chain(&ENDINGS).find_map(|ending| app.files.get(&format!("{path}{ending}")))
}

fn controller(app: &App<'_>, file: &Arc<File>) -> Controller {
    let mut class = file.facts().classes.first().cloned();
    let line = class.as_ref().map_or(1, |class| class.line);
    let mut controller = Controller { file: file.path.clone(), line, is_open: true, ..Controller::default() };
    let mut is_computed = false;
    for _ in 0..MOST_BASES {
        let Some(current) = class.take() else { break };
        for member in &current.members {
            controller.methods.entry(member.name.clone()).or_insert(Place::new(&current.file, member.line));
        }
        for (list, key) in [(&mut controller.targets, "targets"), (&mut controller.values, "values")] {
            is_computed |= !current.constants.get(key).is_known();
            list.extend(
                current
                    .constants
                    .get(key)
                    .list()
                    .into_iter()
                    .flat_map(|it| app.names(Area::Controller, &current.file, it)),
            );
        }
        controller.outlets.extend(current.constants.get("outlets").texts().map(str::to_owned));
        let base = current.parents.first().map_or("stimulus", String::as_str);
        controller.is_open = is_computed || !["@hotwired/stimulus", "stimulus"].contains(&base);
        let beside =
            app.files.get(&current.file).and_then(|it| it.facts().classes.iter().find(|it| it.name == base).cloned());
        class = beside.or_else(|| imported(app, &current.file, base)?.facts().classes.first().cloned());
    }
    controller
}
