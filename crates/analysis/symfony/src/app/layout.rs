//! Which applications a project has, and which environments each of them.

use std::collections::BTreeSet;

use php::ClassRef;
use source::Files;
use source::words::Word;
use syntax::php::Attribute;
use syntax::value::{NULL, Node};
use syntax::{Language, paths};

use super::BUNDLES_FILE;
use super::attributes::KnownAttribute;
use super::configurators::configuration_in;
use super::kernel::APP_KERNEL;

const NAMING_PACKAGES: [&str; 7] =
    ["dependency-injection", "form", "framework-bundle", "property-access", "serializer", "symfony", "validator"];
/// A checkout with no manifest shows those packages by these.
const NAMING_CLASSES: [&str; 5] =
    ["AbstractType", "AppKernel", "FormBuilderInterface", "FrameworkBundle", "PropertyAccess"];

/// The folder of each application. The project's root is always among them, for the files that belong to none.
pub fn application_roots(files: &Files) -> BTreeSet<String> {
    let markers = ["bundles", "AppKernel"].into_iter().flat_map(|stem| files.php_named(stem));
    let nested = markers.filter_map(|file| {
        [BUNDLES_FILE, APP_KERNEL].iter().find_map(|marker| file.path.strip_suffix(marker)?.strip_suffix('/'))
    });
    nested.chain([""]).map(str::to_owned).collect()
}

/// Whether the project has a part of Symfony that finds members by their names. A library often has none.
pub fn is_used(files: &Files) -> bool {
    let requires_one =
        |manifest: &str| NAMING_PACKAGES.iter().any(|name| manifest.contains(&format!("symfony/{name}\"")));
    files.manifests().any(|manifest| requires_one(manifest.text()))
        || files.php_named("bundles").iter().any(|file| file.path.ends_with(BUNDLES_FILE))
        || !files.holding(NAMING_CLASSES.map(Word::of)).is_empty()
}

/// The usual three where there is any configuration, and each other that it or an attribute names.
pub fn environments(files: &Files, root: &str) -> BTreeSet<String> {
    let config = paths::prefix(root) + "config/";
    let mut envs = vec!["dev"];
    let mut conditional = Vec::new();
    for file in files.under(&(paths::prefix(root) + "app/config/config_")) {
        envs.extend(paths::file_name(&file.path).split(['_', '.']).nth(1));
    }
    for file in files.under(&config) {
        // Symfony generates `reference.php`, and does not load it.
        if file.language() == Some(Language::Json) || file.path.ends_with("/reference.php") {
            continue;
        }
        envs.extend(["prod", "test"]);
        envs.extend(environment_in_path(&file.path[config.len()..]));
        let configuration = configuration_in(file);
        conditional.extend(configuration.entries().filter_map(|(key, _)| key.strip_prefix("when@").map(str::to_owned)));
    }
    let sources: Vec<_> =
        files.under(&(paths::prefix(root) + "src/")).filter(|file| file.language() == Some(Language::Php)).collect();
    source::parse_all(sources.iter().copied());
    for class in sources.iter().flat_map(|file| ClassRef::named_in(file)) {
        let on_members = class.methods_and_properties().flat_map(|member| member.attributes());
        envs.extend(
            class.attributes().iter().chain(on_members).flat_map(|attribute| environments_in(attribute).texts()),
        );
    }
    envs.into_iter().map(str::to_owned).chain(conditional).collect()
}

/// The environment, or the list of them, to which an attribute confines what it is on.
fn environments_in(attribute: &Attribute) -> &Node {
    if attribute.is("Route") {
        attribute.arguments.get("env")
    } else if attribute.is("When") {
        attribute.arguments.argument(0, "env")
    } else if attribute.is("AsAlias") {
        attribute.arguments.argument(2, "when")
    } else {
        &NULL
    }
}

/// `services_ENV.yaml`, `packages/ENV/…` or `routes/ENV/…`.
fn environment_in_path(path: &str) -> Option<&str> {
    if let Some(rest) = path.strip_prefix("services_") {
        return rest.split('.').next();
    }
    let rest = path.strip_prefix("packages/").or(path.strip_prefix("routes/"))?;
    rest.split_once('/').map(|(env, _)| env)
}
