//! Stimulus controllers, by their identifiers.

mod controller;
mod links;
mod names;

use std::collections::BTreeMap;

pub use controller::Controller;
use controller::{SCRIPT_ENDINGS, imported_file};
use names::identifier;

use super::{App, Area, Place};
use crate::parse::{Call, CallKind, Language};
use crate::paths;
use crate::value::Node;

const DEFAULT_FOLDER: &str = "assets/controllers";

#[derive(Default)]
pub struct Stimulus {
    pub controllers: BTreeMap<String, Controller>,
    /// The identifiers by which `controllers.json` enables packages' controllers.
    from_packages: Vec<String>,
}

impl Stimulus {
    pub(super) fn load(app: &App<'_>) -> Self {
        let mut stimulus = Self::default();
        for folder in app.settings("stimulus", "controller_paths").flat_map(Node::texts) {
            stimulus.load_folder(app, &app.expand(folder));
        }
        stimulus.load_folder(app, DEFAULT_FOLDER);
        stimulus.load_registrations(app);
        stimulus.load_packages(app);
        stimulus
    }

    pub fn is_from_package(&self, identifier: &str) -> bool {
        self.from_packages.iter().any(|known| known == identifier)
    }

    fn load_folder(&mut self, app: &App<'_>, folder: &str) {
        let Some(folder) = paths::join(&app.root, folder) else { return };
        let prefix = paths::prefix(&folder);
        for file in app.files.under(&prefix) {
            if let Some(name) = controller_name(&file.path[prefix.len()..]) {
                self.controllers.insert(identifier(name), Controller::read(app, file));
            }
        }
    }

    fn load_registrations(&mut self, app: &App<'_>) {
        for file in app.files.under(&app.path("assets/")) {
            if file.language() != Some(Language::Script) || !file.contains(".register(") {
                continue;
            }
            for call in &file.facts().calls {
                if call.kind == CallKind::Method && call.name == "register" {
                    self.register(app, &file.path, call);
                }
            }
        }
    }

    fn register(&mut self, app: &App<'_>, file: &str, call: &Call) {
        let place = Place::new(file, call.line);
        let Some(identifier) = call.arguments.at(0).text() else {
            app.unresolved_definition(Area::Stimulus, place, "this identifier is computed");
            return;
        };
        let module = call.arguments.at(1).text();
        let controller = match module.and_then(|module| imported_file(app, file, module)) {
            Some(source) => Controller::read(app, &source),
            None => Controller::unknown(place),
        };
        self.controllers.insert(identifier.to_owned(), controller);
    }

    fn load_packages(&mut self, app: &App<'_>) {
        let Some(file) = app.files.get(&app.path("assets/controllers.json")) else { return };
        for (package, controllers) in file.facts().document.get("controllers").entries() {
            for (name, settings) in controllers.entries() {
                self.from_packages.push(identifier(&format!("{package}/{name}")));
                self.from_packages.push(identifier(settings.get("name").text().unwrap_or(name)));
            }
        }
    }
}

/// The `admin/chart` of `admin/chart_controller.js`.
fn controller_name(path: &str) -> Option<&str> {
    let stem = SCRIPT_ENDINGS.iter().find_map(|ending| path.strip_suffix(ending))?;
    stem.strip_suffix("controller")?.strip_suffix(['_', '-'])
}
