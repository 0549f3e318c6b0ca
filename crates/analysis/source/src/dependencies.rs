//! The code that a project builds on: Composer's packages, and PHP itself. None of the project's code is run.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde::Deserialize;
use syntax::paths;
use syntax::php::short_name;
use syntax::text::BYTE_ORDER_MARK;

use crate::file::File;
use crate::lookups::Lookups;
use crate::package::Package;

/// A package such as `vendor/acme/box` lies this deep below `vendor`.
const PACKAGE_DEPTH: usize = 2;

/// Has the `php` on the `PATH` declare its own classes, functions and constants.
pub fn builtins_from_php() -> Result<String, Error> {
    let script = include_str!("builtins.php").trim_start_matches("<?php");
    let mut php = Command::new("php");
    let output = php.args(["-r", script]).current_dir("/").stdin(Stdio::null()).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(Error::other(format!("`php` could not list its built-ins ({})", output.status)));
    }
    String::from_utf8(output.stdout).map_err(Error::other)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Manifest {
    config: Config,
    /// PHP writes an empty one as a list.
    require: serde_json::Value,
    autoload: Autoload,
    autoload_dev: Autoload,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Config {
    vendor_dir: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Autoload {
    #[serde(rename = "psr-4")]
    psr_4: HashMap<String, Folders>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Folders {
    One(String),
    Several(Vec<String>),
}

impl Manifest {
    /// One that Composer could not read either has no settings.
    pub fn of(file: &File) -> Self {
        serde_json::from_str(file.text().trim_start_matches(BYTE_ORDER_MARK)).unwrap_or_default()
    }

    /// Each PSR-4 prefix with a folder of it, relative to the manifest.
    pub fn source_roots(&self) -> Vec<(&str, &str)> {
        let mut roots = Vec::new();
        for (prefix, folders) in self.autoload.psr_4.iter().chain(&self.autoload_dev.psr_4) {
            match folders {
                Folders::One(folder) => roots.push((prefix.as_str(), folder.as_str())),
                Folders::Several(folders) => {
                    roots.extend(folders.iter().map(|folder| (prefix.as_str(), folder.as_str())))
                }
            }
        }
        roots
    }
}

/// What Composer's `installed.json` has.
#[derive(Default, Deserialize)]
struct Installed {
    packages: Vec<InstalledPackage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct InstalledPackage {
    name: String,
    install_path: Option<String>,
}

/// The PHP files of the installed packages, by their paths.
#[derive(Default)]
pub struct Dependencies {
    /// The key is the name, as in `acme/box`.
    packages: HashMap<String, Package>,
    /// The name of each file's package.
    paths: HashMap<String, Arc<str>>,
    /// The key is the short name of a class, in lower case.
    by_class: HashMap<String, Vec<String>>,
    always_loaded: Vec<String>,
    /// The names of the packages that the project's manifests need in production, installed or not.
    pub required: BTreeSet<String>,
    /// The full names in Composer's class maps.
    mapped_classes: HashSet<String>,
}

impl Dependencies {
    pub(crate) fn find<'f>(root: &Path, manifests: impl Iterator<Item = &'f Arc<File>>, disk: &Lookups) -> Self {
        let mut dependencies = Self::default();
        let mut vendors = BTreeSet::from(["vendor".to_owned()]);
        for file in manifests {
            let Manifest { config, require, .. } = Manifest::of(file);
            vendors.extend(paths::join(paths::folder_of(&file.path), config.vendor_dir.as_deref().unwrap_or("vendor")));
            dependencies.required.extend(require.as_object().into_iter().flat_map(|packages| packages.keys().cloned()));
        }
        for vendor in vendors.iter().filter(|vendor| disk.is_folder(root, vendor)) {
            // Composer writes this file whenever it changes a package, so a look at it tells when these are stale.
            let installed = disk.file(root, &format!("{vendor}/composer/installed.json"));
            dependencies.add_files(root, vendor, None);
            for (name, folder) in installed.into_iter().flat_map(|installed| installed_elsewhere(vendor, installed)) {
                dependencies.add_files(root, &folder, Some(&name));
            }
            dependencies.add_class_map(root, disk, vendor);
            for (_, path) in dependencies.autoload_entries(root, disk, vendor, "autoload_files.php") {
                dependencies.always_loaded.extend(path);
            }
        }
        dependencies
    }

    /// Without the name of a `package`, the folder is a `vendor/`, whose own folders give the names.
    fn add_files(&mut self, root: &Path, folder: &str, package: Option<&str>) {
        // A package from a path repository is a link. It can have a `vendor/` of its own, or lead back up here.
        let walk = walkdir::WalkDir::new(root.join(folder)).follow_links(true).into_iter();
        let is_nested = |entry: &walkdir::DirEntry| {
            entry.depth() > PACKAGE_DEPTH
                && ["vendor", "node_modules", ".git"].iter().any(|name| entry.file_name() == *name)
        };
        for entry in walk.filter_entry(|entry| !is_nested(entry)).flatten() {
            let stem = entry.file_name().to_str().and_then(|name| name.strip_suffix(".php"));
            let path = entry.path().strip_prefix(root).ok().and_then(Path::to_str);
            if let (Some(stem), Some(path)) = (stem, path) {
                self.by_class.entry(stem.to_ascii_lowercase()).or_default().push(path.to_owned());
                let name = package.unwrap_or_else(|| package_name(&path[folder.len()..]));
                let package = self.packages.entry(name.to_owned()).or_insert_with(|| Package::named(name));
                package.add(path, &path[folder.len()..]);
                self.paths.insert(path.to_owned(), Arc::clone(&package.name));
            }
        }
    }

    fn add_class_map(&mut self, root: &Path, disk: &Lookups, vendor: &str) {
        for (class, path) in self.autoload_entries(root, disk, vendor, "autoload_classmap.php") {
            if let Some(path) = path {
                let declaring = self.by_class.entry(short_name(&class).to_ascii_lowercase()).or_default();
                if !declaring.contains(&path) {
                    declaring.push(path);
                }
            }
            self.mapped_classes.insert(class);
        }
    }

    /// Each key of one of Composer's lists, with its file if that is a dependency's.
    ///
    /// Composer writes a line for each entry: `'App\\Box' => $vendorDir . '/acme/box/all.php',`.
    fn autoload_entries(&self, root: &Path, disk: &Lookups, vendor: &str, list: &str) -> Vec<(String, Option<String>)> {
        let bytes = disk.file(root, &format!("{vendor}/composer/{list}")).and_then(|file| file.bytes().ok());
        let mut entries = Vec::new();
        for line in String::from_utf8_lossy(&bytes.unwrap_or_default()).lines() {
            let parts: Vec<&str> = line.split('\'').collect();
            let [_, key, base, path, _] = parts[..] else { continue };
            let base = if base.contains("$vendorDir") { vendor } else { paths::folder_of(vendor) };
            let path = paths::join(base, path.trim_start_matches('/')).filter(|path| self.has(path));
            entries.push((key.replace("\\\\", "\\"), path));
        }
        entries
    }

    pub(crate) fn paths(&self) -> Vec<&String> {
        self.paths.keys().collect()
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.paths.contains_key(path)
    }

    pub fn packages(&self) -> impl Iterator<Item = &Package> {
        self.packages.values()
    }

    /// The installed ones of [`Self::required`].
    pub fn required_packages(&self) -> Vec<&Package> {
        self.required.iter().filter_map(|name| self.package(name)).collect()
    }

    fn package(&self, name: &str) -> Option<&Package> {
        self.packages.get(name)
    }

    pub fn package_of(&self, file: &File) -> Option<&Package> {
        self.package(self.paths.get(&file.path)?)
    }

    pub(crate) fn declaring_class(&self, short_name: &str) -> impl Iterator<Item = &String> {
        self.by_class.get(&short_name.to_ascii_lowercase()).into_iter().flatten()
    }

    pub(crate) fn always_loaded(&self) -> impl Iterator<Item = &String> {
        self.always_loaded.iter()
    }

    pub fn is_in_class_map(&self, full_name: &str) -> bool {
        self.mapped_classes.contains(full_name)
    }
}

/// Gives `acme/box` for `/acme/box/src/Box.php`.
fn package_name(below_vendor: &str) -> &str {
    let path = below_vendor.trim_start_matches('/');
    path.match_indices('/').nth(PACKAGE_DEPTH - 1).map_or(paths::folder_of(path), |(end, _)| &path[..end])
}

/// The name and folder of each package that an installer has put outside `vendor/`, as Drupal's does.
fn installed_elsewhere(vendor: &str, installed: &File) -> Vec<(String, String)> {
    let installed: Installed = serde_json::from_slice(&installed.bytes().unwrap_or_default()).unwrap_or_default();
    let located = installed.packages.into_iter().filter_map(|package| {
        let folder = paths::join(&format!("{vendor}/composer"), &package.install_path?)?;
        Some((package.name, folder))
    });
    let is_apart =
        |folder: &str| !folder.starts_with(&paths::prefix(vendor)) && !vendor.starts_with(&paths::prefix(folder));
    located.filter(|(_, folder)| is_apart(folder)).collect()
}
