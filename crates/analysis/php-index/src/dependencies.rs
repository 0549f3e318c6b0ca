//! The code that a project builds on: Composer's packages, and PHP itself. None of the project's code is run.

use std::collections::{BTreeSet, HashMap};
use std::io::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::source_file::{File, Origin};
use crate::syntax::short_name;
use crate::text::BYTE_ORDER_MARK;

/// That of `vendor/acme/box`, below `vendor`.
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
    pub fn read(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK)).unwrap_or_default()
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

#[derive(Default)]
pub struct Dependencies {
    files: Vec<File>,
    by_path: HashMap<String, usize>,
    /// By the short name of a class, in lower case.
    by_class: HashMap<String, Vec<usize>>,
    /// Those that Composer always loads, which is where functions and constants are.
    always_loaded: Vec<usize>,
    /// The full names in Composer's class maps.
    mapped_classes: BTreeSet<String>,
}

impl Dependencies {
    pub fn find(root: &Path, manifests: &BTreeSet<String>) -> Self {
        let vendor_of = |manifest: &String| {
            let folder = Manifest::read(&root.join(manifest)).config.vendor_dir;
            root.join(manifest).with_file_name(folder.as_deref().unwrap_or("vendor"))
        };
        let vendors: BTreeSet<PathBuf> = manifests.iter().map(vendor_of).chain([root.join("vendor")]).collect();
        let mut dependencies = Self::default();
        for vendor in vendors {
            dependencies.add_files(root, &vendor);
            dependencies.add_class_map(root, &vendor);
            for (_, file) in dependencies.autoload_entries(root, &vendor, "autoload_files.php") {
                dependencies.always_loaded.extend(file);
            }
        }
        dependencies
    }

    fn add_files(&mut self, root: &Path, vendor: &Path) {
        // A package from a path repository is a link. It can have a `vendor/` of its own, or lead back up here.
        let walk = walkdir::WalkDir::new(vendor).follow_links(true).into_iter();
        let is_nested = |entry: &walkdir::DirEntry| {
            entry.depth() > PACKAGE_DEPTH
                && ["vendor", "node_modules", ".git"].iter().any(|name| entry.file_name() == *name)
        };
        for entry in walk.filter_entry(|entry| !is_nested(entry)).flatten() {
            let stem = entry.file_name().to_str().and_then(|name| name.strip_suffix(".php"));
            let path = entry.path().strip_prefix(root).ok().and_then(Path::to_str);
            if let (Some(stem), Some(path)) = (stem, path) {
                self.by_class.entry(stem.to_ascii_lowercase()).or_default().push(self.files.len());
                self.by_path.insert(path.to_owned(), self.files.len());
                self.files.push(File::new(root, path.to_owned(), Origin::Dependency));
            }
        }
    }

    fn add_class_map(&mut self, root: &Path, vendor: &Path) {
        for (class, file) in self.autoload_entries(root, vendor, "autoload_classmap.php") {
            if let Some(file) = file {
                let declaring = self.by_class.entry(short_name(&class).to_ascii_lowercase()).or_default();
                if !declaring.contains(&file) {
                    declaring.push(file);
                }
            }
            self.mapped_classes.insert(class);
        }
    }

    /// Each key of one of Composer's lists, with its file if that is a dependency's.
    ///
    /// Composer writes a line for each entry: `'App\\Box' => $vendorDir . '/acme/box/all.php',`.
    fn autoload_entries(&self, root: &Path, vendor: &Path, list: &str) -> Vec<(String, Option<usize>)> {
        let text = std::fs::read_to_string(vendor.join("composer").join(list)).unwrap_or_default();
        let file_at = |path: &str| {
            let absolute = vendor.join(path.trim_start_matches('/'));
            let relative = absolute.strip_prefix(root).ok()?.to_str()?;
            self.by_path.get(relative).copied()
        };
        let mut entries = Vec::new();
        for line in text.lines() {
            let parts: Vec<&str> = line.split('\'').collect();
            let [_, key, base, path, _] = parts[..] else { continue };
            let file = if base.contains("$vendorDir") { file_at(path) } else { None };
            entries.push((key.replace("\\\\", "\\"), file));
        }
        entries
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.by_path.get(path).map(|index| &self.files[*index])
    }

    pub fn declaring_class(&self, short_name: &str) -> impl Iterator<Item = &File> {
        self.by_class.get(&short_name.to_ascii_lowercase()).into_iter().flatten().map(|index| &self.files[*index])
    }

    pub fn always_loaded(&self) -> impl Iterator<Item = &File> {
        self.always_loaded.iter().map(|index| &self.files[*index])
    }

    pub fn is_in_class_map(&self, full_name: &str) -> bool {
        self.mapped_classes.contains(full_name)
    }
}
