//! The enabled bundles, and the configuration that the repository's own ones load.

use std::sync::Arc;

use php::{CallRef, ClassRef};
use source::File;
use syntax::paths;
use syntax::php::short_name;

use super::{App, BUNDLES_FILE};

const CONFIG_FOLDERS: [&str; 2] = ["Resources/config", "config"];
/// Those that bring no translations and no voters, beside what Symfony's components have.
const PLUMBING: [&str; 16] = [
    "Debug",
    "Doctrine",
    "DoctrineFixtures",
    "DoctrineMigrations",
    "Framework",
    "LiveComponent",
    "Maker",
    "Monolog",
    "Security",
    "Stimulus",
    "Turbo",
    "Twig",
    "TwigComponent",
    "TwigExtra",
    "WebProfiler",
    "WebpackEncore",
];

pub struct Bundle<'a> {
    pub name: String,
    /// `None` if it is not installed.
    pub folder: Option<String>,
    /// Its class, if that is the repository's own.
    own_class: Option<ClassRef<'a>>,
}

impl Bundle<'_> {
    pub fn is_own(&self) -> bool {
        self.own_class.is_some()
    }

    pub fn is_plumbing(&self) -> bool {
        PLUMBING.contains(&self.name.trim_end_matches("Bundle"))
    }

    pub fn config_folders(&self) -> Vec<String> {
        let Some(folder) = &self.folder else { return Vec::new() };
        CONFIG_FOLDERS.map(|config| paths::prefix(folder) + config).into()
    }

    /// Whether a name such as `knp_menu.html.twig` begins with the bundle's, here `KnpMenuBundle`.
    pub fn is_start_of(&self, name: &str) -> bool {
        let stem = self.name.trim_end_matches("Bundle").to_lowercase();
        !stem.is_empty() && name.replace('_', "").starts_with(&stem)
    }
}

impl<'a> App<'a> {
    /// Those of this environment, each after those that it requires.
    pub fn bundles(&self) -> &[Bundle<'a>] {
        self.bundles.get_or_init(|| {
            let mut bundles = Vec::new();
            let mut seen = Vec::new();
            let Some(file) = self.files.get(&self.path(BUNDLES_FILE)) else {
                self.bundles_of_kernel().iter().for_each(|class| self.enable(class, &mut seen, &mut bundles));
                return bundles;
            };
            for (class, envs) in file.facts().document.entries() {
                if envs.get(&self.env).or(envs.get("all")).is_true() {
                    self.enable(class, &mut seen, &mut bundles);
                }
            }
            bundles
        })
    }

    pub fn has_bundle(&self, name: &str) -> bool {
        self.bundles().iter().any(|bundle| bundle.name == name)
    }

    fn enable(&self, name: &str, seen: &mut Vec<String>, bundles: &mut Vec<Bundle<'a>>) {
        if seen.iter().any(|known| known == name) {
            return;
        }
        seen.push(name.to_owned());
        let class = self.class(name);
        let attributes = class.as_ref().map_or(&[][..], |class| class.attributes());
        for arguments in self.attribute_arguments(attributes, "RequiredBundle") {
            let is_optional = arguments.argument(1, "ignoreOnInvalid").is_true();
            if let Some(required) = arguments.argument(0, "class").text()
                && (!is_optional || self.class(required).is_some())
            {
                self.enable(required, seen, bundles);
            }
        }
        bundles.push(Bundle {
            name: short_name(name).to_owned(),
            folder: class.map(|class| self.bundle_folder(class).to_owned()),
            own_class: class.filter(|class| class.is_own()),
        });
    }

    fn bundle_folder<'class>(&self, class: ClassRef<'class>) -> &'class str {
        let folder = paths::folder_of(class.path());
        let has_newer_layout = if class.member("getPath").is_some() {
            // It returns the class's folder or the one above, and only the former has `Resources`.
            paths::file_name(folder) == "src" || !self.files.is_folder(&format!("{folder}/Resources"))
        } else {
            // Since Symfony 8.1, `Bundle` itself extends an `AbstractBundle`, and keeps the older layout.
            let lineage = self.lineage(class.name());
            let mut bases = lineage.names().map(short_name);
            bases.find(|base| matches!(*base, "AbstractBundle" | "Bundle")) == Some("AbstractBundle")
        };
        if has_newer_layout { paths::folder_of(folder) } else { folder }
    }

    /// The files that the extensions of the repository's own bundles load by a name that is written out.
    pub(super) fn files_of_own_bundles(&self) -> Vec<Arc<File>> {
        let mut loaded = Vec::new();
        for bundle in self.bundles() {
            for extension in self.extension_files(bundle) {
                for call in CallRef::methods_in(&extension, &["import", "load"]) {
                    loaded.extend(self.loaded_files(bundle, &extension.path, call));
                }
            }
        }
        loaded
    }

    /// The bundle's class can be its own extension. Empty for a dependency.
    pub(super) fn extension_files(&self, bundle: &Bundle<'_>) -> Vec<Arc<File>> {
        let Some(class) = &bundle.own_class else { return Vec::new() };
        let folder = paths::prefix(paths::folder_of(class.path())) + "DependencyInjection/";
        let extensions = self.files.under(&folder).filter(|file| file.path.ends_with("Extension.php"));
        extensions.chain(self.files.get(class.path())).cloned().collect()
    }

    /// A loader's folder is not traced: the usual ones are tried.
    fn loaded_files(&self, bundle: &Bundle<'_>, extension: &str, call: CallRef<'_>) -> Vec<Arc<File>> {
        let resource = self.evaluate(call.arguments().argument(0, "resource"));
        let Some(resource) = resource.text() else { return Vec::new() };
        let beside_extension = paths::folder_of(extension);
        let mut folders = bundle.config_folders();
        // The class can be in `src/` although the bundle's path is not the folder above.
        folders
            .extend(["../../config", "../Resources/config"].iter().filter_map(|up| paths::join(beside_extension, up)));
        folders.insert(0, beside_extension.to_owned());
        let mut candidates = folders.iter().map(|folder| self.glob(folder, resource));
        candidates.find(|files| !files.is_empty()).unwrap_or_default()
    }
}
