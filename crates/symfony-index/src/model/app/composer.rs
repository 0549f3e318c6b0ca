//! What Composer says about where classes are. Only its JSON is read: its own maps are PHP.

use std::sync::Arc;

use super::App;
use crate::files::File;
use crate::paths;
use crate::value::{NULL, Node};

pub struct Psr4Folder {
    namespace: String,
    folder: String,
}

impl App<'_> {
    /// Whether `composer.json` says that the application itself has this class, if anything does.
    pub fn is_own_class(&self, name: &str) -> bool {
        let manifest = self.manifest();
        let mut namespaces = manifest.get("autoload").get("psr-4").entries();
        namespaces.any(|(namespace, _)| !namespace.is_empty() && name.starts_with(namespace))
    }

    /// The files of installed packages in which the autoloader would look for a class.
    pub(super) fn installed_files(&self, class: &str) -> impl Iterator<Item = Arc<File>> {
        let folders = self.installed_folders.get_or_init(|| self.read_installed_folders());
        folders.iter().filter_map(move |psr4| {
            let relative = class.strip_prefix(&psr4.namespace)?.replace('\\', "/");
            let path = paths::join(&psr4.folder, &format!("{relative}.php"))?;
            self.files.get(&path)
        })
    }

    fn manifest(&self) -> &Node {
        let file = self.manifest.get_or_init(|| self.files.get(&self.path("composer.json")));
        file.as_ref().map_or(&NULL, |file| &file.facts().document)
    }

    fn read_installed_folders(&self) -> Vec<Psr4Folder> {
        let manifest = self.manifest();
        let vendor = manifest.get("config").get("vendor-dir").text().unwrap_or("vendor");
        let Some(composer) = paths::join(&self.root, &format!("{vendor}/composer")) else { return Vec::new() };
        let Some(installed) = self.files.get(&format!("{composer}/installed.json")) else { return Vec::new() };
        let mut found = Vec::new();
        for package in installed.facts().document.get("packages").list() {
            let install_path = package.get("install-path").text().unwrap_or_default();
            for (namespace, folders) in package.get("autoload").get("psr-4").entries() {
                for folder in folders.texts() {
                    if let Some(folder) = paths::join(&composer, &format!("{install_path}/{folder}")) {
                        found.push(Psr4Folder { namespace: namespace.to_owned(), folder });
                    }
                }
            }
        }
        found
    }
}
