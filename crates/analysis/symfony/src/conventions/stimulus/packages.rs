//! The controllers that packages bring.

use syntax::{Language, paths};

use super::names::identifier;
use crate::app::App;

/// Where a Composer package can have its `package.json`.
const ASSET_FOLDERS: [&str; 3] = ["assets", "Resources/assets", "src/Resources/assets"];

pub fn identifiers(app: &App<'_>) -> Vec<String> {
    let mut identifiers = Vec::new();
    if app.has_bundle("LiveComponentBundle") {
        identifiers.push("live".to_owned());
    }
    for file in app.files_in(Language::Json).filter(|file| paths::file_name(&file.path) == "controllers.json") {
        for (package, controllers) in file.facts().document.get("controllers").entries() {
            for (name, settings) in controllers.entries() {
                identifiers.push(identifier(&format!("{package}/{name}")));
                identifiers.push(identifier(settings.get("name").text().unwrap_or(name)));
                identifiers.extend(name_in_package(app, package, name).map(|name| identifier(&name)));
            }
        }
    }
    identifiers
}

fn name_in_package(app: &App<'_>, package: &str, controller: &str) -> Option<String> {
    let installed = app.package_folder(package.trim_start_matches('@'))?;
    let mut folders = ASSET_FOLDERS.map(|assets| format!("{installed}/{assets}")).to_vec();
    folders.extend(paths::join(&app.path("node_modules"), package));
    let manifest = folders.iter().find_map(|folder| app.files.get(&format!("{folder}/package.json")))?;
    let settings = manifest.facts().document.get("symfony").get("controllers").get(controller);
    settings.get("name").text().map(str::to_owned)
}
