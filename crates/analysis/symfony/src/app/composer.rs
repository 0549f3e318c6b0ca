//! What Composer says about where classes are. Only its JSON is read: its own maps are PHP.

use std::sync::Arc;

use source::File;
use syntax::Language;
use syntax::paths;
use syntax::value::{NULL, Node};

use super::App;

const FRAMEWORK: &str = "symfony/framework-bundle";

pub struct Psr4Folder {
    namespace: String,
    folder: String,
}

impl App<'_> {
    /// Whether `composer.json` says that the application itself has this class, if anything does. One in a file that the
    /// project ignores is as little known as a dependency's.
    pub fn is_own_class(&self, name: &str) -> bool {
        self.own_folders().iter().any(|psr4| {
            let Some(relative) = name.strip_prefix(&psr4.namespace) else { return false };
            // Packages can share a namespace such as `Acme\Bundle\`, each with a folder of its own below it.
            let path = format!("{}{}.php", paths::prefix(&psr4.folder), relative.replace('\\', "/"));
            match relative.split_once('\\') {
                _ if psr4.namespace.is_empty() => false,
                _ if !self.files.is_listed(&path) && self.files.get(&path).is_some() => false,
                Some((folder, _)) if !psr4.namespace.starts_with("App\\") => {
                    self.files.is_folder(&(paths::prefix(&psr4.folder) + folder))
                }
                _ => true,
            }
        })
    }

    /// The PHP files among the application's classes that the project ignores. Symfony loads them all the same.
    pub fn ignored_sources(&self) -> Vec<Arc<File>> {
        let folders = self.own_folders().iter().filter(|psr4| psr4.folder != self.root);
        let files = folders.flat_map(|psr4| self.files.on_disk(&psr4.folder));
        files.filter(|file| file.language() == Some(Language::Php) && !self.files.is_listed(&file.path)).collect()
    }

    /// Relative to the application.
    pub fn public_folder(&self) -> &str {
        let is_older = self.older_resources().is_some() && self.files.is_folder(&self.path("web"));
        self.manifest().get("extra").get("public-dir").text().unwrap_or(if is_older { "web" } else { "public" })
    }

    /// The folder of an installed package.
    pub fn package_folder(&self, name: &str) -> Option<String> {
        paths::join(&self.vendor_folder()?, name)
    }

    /// The source folders of the installed packages that are, or can work with, this one.
    pub fn sources_of_packages_using(&self, name: &str) -> Vec<String> {
        let uses_it = |package: &Node| {
            let mut lists = ["require", "require-dev", "suggest"].iter();
            package.get("name").text() == Some(name) || lists.any(|list| !package.get(list).get(name).is_null())
        };
        self.installed_folders_of(uses_it).into_iter().map(|psr4| psr4.folder).collect()
    }

    /// The major and minor version of the framework that is locked, or else the lowest that is allowed.
    pub fn framework_version(&self) -> Option<(u32, u32)> {
        *self.framework_version.get_or_init(|| self.version_of(FRAMEWORK))
    }

    /// The same for any package. It is `None` for one that the application does not have.
    pub fn version_of(&self, name: &str) -> Option<(u32, u32)> {
        let lock = self.files.get(&self.path("composer.lock"));
        let packages = lock.as_ref().map(|lock| lock.facts().document.get("packages").list()).unwrap_or_default();
        let locked = packages.into_iter().find(|package| package.get("name").text() == Some(name));
        let manifest = self.manifest();
        let version = locked.map_or(manifest.get("require").get(name), |package| package.get("version")).text()?;
        let mut numbers =
            version.split(|character: char| !character.is_ascii_digit()).filter_map(|part| part.parse().ok());
        Some((numbers.next()?, numbers.next().unwrap_or(0)))
    }

    fn own_folders(&self) -> &[Psr4Folder] {
        self.own_folders.get_or_init(|| psr4_folders(self.manifest(), &self.root))
    }

    fn manifest(&self) -> &Node {
        let file = self.manifest.get_or_init(|| self.files.get(&self.path("composer.json")).cloned());
        file.as_ref().map_or(&NULL, |file| &file.facts().document)
    }

    fn vendor_folder(&self) -> Option<String> {
        paths::join(&self.root, self.manifest().get("config").get("vendor-dir").text().unwrap_or("vendor"))
    }

    fn installed_folders_of(&self, is_wanted: impl Fn(&Node) -> bool) -> Vec<Psr4Folder> {
        let Some(composer) = self.package_folder("composer") else { return Vec::new() };
        let Some(installed) = self.files.get(&format!("{composer}/installed.json")) else { return Vec::new() };
        let mut found = Vec::new();
        for package in
            installed.facts().document.get("packages").list().into_iter().filter(|package| is_wanted(package))
        {
            if let Some(folder) = paths::join(&composer, package.get("install-path").text().unwrap_or_default()) {
                found.extend(psr4_folders(package, &folder));
            }
        }
        found
    }
}

fn psr4_folders(manifest: &Node, package_folder: &str) -> Vec<Psr4Folder> {
    let mut found = Vec::new();
    for (namespace, folders) in manifest.get("autoload").get("psr-4").entries() {
        for folder in folders.texts().filter_map(|folder| paths::join(package_folder, folder.trim_start_matches('/'))) {
            found.push(Psr4Folder { namespace: namespace.to_owned(), folder });
        }
    }
    found
}
