//! npm packages, resolved by npm into a `package-lock.json` that names no registry.

use std::collections::BTreeMap;
use std::path::Path;

use base64::Engine as _;
use catalog::{Ecosystem, Package};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use store::{Checksum, tree};
use support::process;

use crate::context::Context;
use crate::ecosystem::{Contents, Program, Resolution};
use crate::fetch::Fetcher;
use crate::file::{File, Origin};

pub const LOCK: &str = "package-lock.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pins {
    dependencies: BTreeMap<String, String>,
}

impl Pins {
    /// The versions that are asked for, if the pins name this package.
    pub fn requirement(&self, name: &str) -> Option<&str> {
        self.dependencies.get(name).map(String::as_str)
    }

    fn manifest(&self) -> Result<String> {
        files::json_text(&json!({ "name": "locked", "private": true, "dependencies": self.dependencies }))
    }
}

pub fn resolve(context: &Context, tools: &Path, pins: &Pins, folder: &Path, held: &[File]) -> Result<Resolution> {
    let scratch = context.cache.scratch()?;
    fs_err::write(scratch.path().join("package.json"), pins.manifest()?)?;
    let mut moving = Vec::new();
    if !held.is_empty() {
        let before = fs_err::read(folder.join(LOCK))?;
        moving.extend(files(&before)?.into_iter().filter(|file| !held.contains(file)).map(|file| file.name));
        fs_err::write(scratch.path().join(LOCK), before)?;
    }
    let mut npm = std::process::Command::new(tools.join("node"));
    npm.arg(tools.join("npm")).current_dir(scratch.path()).arg("update").args(moving);
    npm.args([
        "--package-lock-only",
        "--ignore-scripts",
        "--omit-lockfile-registry-resolved",
        "--no-audit",
        "--no-fund",
    ]);
    npm.args(["--userconfig=/dev/null", "--cache=cache", "--no-update-notifier"]);
    npm.env("npm_config_registry", context.fetcher.mirrors.base(Origin::Npm)).env("NODE_USE_SYSTEM_CA", "1");
    process::read(npm).map_err(|error| {
        super::blame_pins(error, &["E404", "ETARGET", "ERESOLVE"]).hint("check each name and version")
    })?;
    let lock = fs_err::read(scratch.path().join(LOCK))?;
    Ok(Resolution { files: files(&lock)?, documents: [(LOCK.to_owned(), lock)].into() })
}

fn parse(lock: &[u8]) -> Result<Value> {
    serde_json::from_slice(lock).map_err(|error| Error::refused(format!("`{LOCK}` is not valid: {error}")))
}

/// The files that `npm ci` installs on Linux for x86-64.
pub fn files(lock: &[u8]) -> Result<Vec<File>> {
    let lock = parse(lock)?;
    let packages = lock["packages"].as_object().into_iter().flatten();
    packages.filter_map(|(place, entry)| file(place, entry).transpose()).collect()
}

/// The name of the package at `place`, if `npm ci` installs it on Linux for x86-64.
fn installed_name<'a>(place: &'a str, entry: &'a Value) -> Option<&'a str> {
    let suits = |key: &str, ours: &str| {
        let listed: Vec<&str> = entry[key].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        listed.contains(&ours) || listed.iter().all(|item| item.strip_prefix('!').is_some_and(|not| not != ours))
    };
    let (_, folder_name) = place.rsplit_once("node_modules/")?;
    let is_for_us = suits("os", "linux") && suits("cpu", "x64") && suits("libc", "glibc");
    is_for_us.then(|| entry["name"].as_str().unwrap_or(folder_name))
}

/// The name and version of each installed package whose entry sets `flag`. A lock of another kind has none.
fn flagged(lock: &[u8], flag: &str) -> Vec<(String, String)> {
    let lock = parse(lock).unwrap_or_default();
    let entries = lock["packages"].as_object().into_iter().flatten().filter(|(_, entry)| entry[flag] == true);
    let named = entries.filter_map(|(place, entry)| Some((installed_name(place, entry)?, entry["version"].as_str()?)));
    named.map(|(name, version)| (name.to_owned(), version.to_owned())).collect()
}

pub fn bundled_packages(lock: &[u8]) -> Vec<Package> {
    let package = |(name, version)| Package { ecosystem: Ecosystem::Npm, name, version, build: None };
    flagged(lock, "inBundle").into_iter().map(package).collect()
}

pub fn packages_with_install_scripts(lock: &[u8]) -> Vec<String> {
    flagged(lock, "hasInstallScript").into_iter().map(|(name, _)| name).collect()
}

pub fn programs(lock: &[u8], package: &str) -> Result<Vec<Program>> {
    let lock = parse(lock)?;
    let programs = lock["packages"][format!("node_modules/{package}")]["bin"].as_object();
    Ok(programs.into_iter().flatten().map(|(name, _)| Program::on_path(name)).collect())
}

fn file(place: &str, entry: &Value) -> Result<Option<File>> {
    let Some(name) = installed_name(place, entry) else { return Ok(None) };
    // Earlier locks name a file for a bundled package that has a hash.
    if entry["inBundle"] == true && entry["integrity"].is_null() {
        return Ok(None);
    }
    let hash = (entry["integrity"].as_str().and_then(|integrity| integrity.strip_prefix("sha512-")))
        .and_then(|encoded| base64::engine::general_purpose::STANDARD.decode(encoded).ok()?.try_into().ok());
    let (Some(version), Some(hash)) = (entry["version"].as_str(), hash) else {
        return Err(Error::refused(format!("`{name}` has no version or no SHA-512 in `{LOCK}`"))
            .hint("only packages from the registry can be locked"));
    };
    let path = format!("{name}/-/{}-{version}.tgz", name.rsplit('/').next().unwrap_or(name));
    Ok(Some(File::new(Origin::Npm, name, version, &path, Checksum::Sha512(hash))))
}

pub fn stage(pins: &Pins, locked: Contents<'_>, fetcher: &Fetcher, folder: &Path, seen_at: &str) -> Result<()> {
    fetcher.link_all(locked.files, &folder.join("packages"))?;
    let mut lock = parse(locked.document(LOCK))?;
    for (place, entry) in lock["packages"].as_object_mut().into_iter().flatten() {
        if let Some(file) = file(place, entry)? {
            entry["resolved"] = format!("file:{seen_at}/packages/{}", file.file_name()).into();
        }
    }
    tree::put(&folder.join(LOCK), files::json_text(&lock)?, false)?;
    tree::put(&folder.join("package.json"), pins.manifest()?, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scoped_and_nested_packages_are_locked_and_other_platforms_are_not() {
        let integrity = format!("sha512-{}", base64::engine::general_purpose::STANDARD.encode([7; 64]));
        let lock = json!({ "packages": {
            "": {},
            "node_modules/a/node_modules/@s/b": { "version": "1.0.0", "integrity": integrity, "os": ["!win32"] },
            "node_modules/a/node_modules/inner": { "version": "2.0.0", "inBundle": true, "hasInstallScript": true },
            "node_modules/mac": { "version": "1.0.0", "integrity": integrity, "os": ["darwin"] },
        }});
        let expected = File::new(Origin::Npm, "@s/b", "1.0.0", "@s/b/-/b-1.0.0.tgz", Checksum::Sha512([7; 64]));
        assert_eq!(files(lock.to_string().as_bytes()).unwrap(), [expected]);
        assert_eq!(bundled_packages(lock.to_string().as_bytes())[0].to_string(), "npm:inner 2.0.0");
        assert_eq!(packages_with_install_scripts(lock.to_string().as_bytes()), ["inner"]);

        let from_git = json!({ "packages": { "node_modules/g": { "version": "1.0.0" } } }).to_string();
        assert_eq!(
            files(from_git.as_bytes()).unwrap_err().message,
            "`g` has no version or no SHA-512 in `package-lock.json`"
        );
    }
}
