//! npm packages, resolved by npm into a `package-lock.json` that names no registry.

mod resolve;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base64::Engine as _;
use catalog::{Ecosystem, Package};
use fetch::{Fetcher, File, Origin};
use names::Platform;
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use store::{Checksum, tree};

use crate::ecosystem::{Contents, Program};

pub use resolve::{Before, resolve};

pub const LOCK: &str = "package-lock.json";
/// For pins that name no line. Stored pins rely on it, so it never moves.
const DEFAULT_NODE: &str = "22";
/// Our own keys in an entry of the lock: the image does without the package, or the build runs its install scripts.
const LEFT_OUT: &str = "leftOut";
pub(super) const RUN_SCRIPTS: &str = "runScripts";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Pins {
    /// The line of Node that the packages are for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// The packages whose install scripts the build runs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    run_scripts: Vec<String>,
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

fn parse(lock: &[u8]) -> Result<Value> {
    serde_json::from_slice(lock).map_err(|error| Error::refused(format!("`{LOCK}` is not valid: {error}")))
}

/// Each package of a lock, by its place.
fn entries(lock: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    lock.get_mut("packages").and_then(Value::as_object_mut).into_iter().flatten()
}

/// The files that an image installs.
pub fn files(lock: &[u8], platform: Platform) -> Result<Vec<File>> {
    let lock = parse(lock)?;
    let packages = lock["packages"].as_object().into_iter().flatten();
    packages.filter_map(|(place, entry)| file(place, entry, platform).transpose()).collect()
}

/// The name of the package at `place`, if an image installs it.
pub(super) fn installed_name<'a>(place: &'a str, entry: &'a Value, platform: Platform) -> Option<&'a str> {
    let suits = |key: &str, ours: &str| {
        let listed: Vec<&str> = entry[key].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        listed == ["any"]
            || listed.contains(&ours)
            || listed.iter().all(|item| item.strip_prefix('!').is_some_and(|not| not != ours))
    };
    let (_, folder_name) = place.rsplit_once("node_modules/")?;
    let is_for_us =
        entry[LEFT_OUT] != true && suits("os", "linux") && suits("cpu", platform.npm_cpu()) && suits("libc", "glibc");
    is_for_us.then(|| entry["name"].as_str().unwrap_or(folder_name))
}

/// What comes inside another package's file, whether that uses it or not. A lock of another kind has none.
pub fn bundled_packages(lock: &[u8]) -> Vec<Package> {
    let package = |(place, entry): (&String, &mut Value)| {
        let name = entry["name"].as_str().or(Some(place.rsplit_once("node_modules/")?.1))?.to_owned();
        Some(Package { ecosystem: Ecosystem::Npm, name, version: entry["version"].as_str()?.to_owned(), build: None })
    };
    let mut lock = parse(lock).unwrap_or_default();
    entries(&mut lock).filter(|(_, entry)| entry["inBundle"] == true).filter_map(package).collect()
}

/// The installed packages that have install scripts which are not run.
pub fn skipped_scripts(lock: &[u8], platform: Platform) -> BTreeSet<String> {
    let mut lock = parse(lock).unwrap_or_default();
    let is_skipped = |entry: &Value| entry["hasInstallScript"] == true && entry[RUN_SCRIPTS] != true;
    let skipped = entries(&mut lock).filter(|(_, entry)| is_skipped(entry));
    let mut names: BTreeSet<String> =
        skipped.filter_map(|(place, entry)| Some(installed_name(place, entry, platform)?.into())).collect();
    let own = lock["own"].as_array().into_iter().flatten().filter(|entry| is_skipped(entry));
    names.extend(own.filter_map(|entry| Some(entry["name"].as_str()?.to_owned())));
    names
}

pub fn programs(lock: &[u8], package: &str) -> Result<Vec<Program>> {
    let lock = parse(lock)?;
    let programs = lock["packages"][format!("node_modules/{package}")]["bin"].as_object();
    Ok(programs.into_iter().flatten().map(|(name, _)| Program::on_path(name)).collect())
}

pub(super) fn file(place: &str, entry: &Value, platform: Platform) -> Result<Option<File>> {
    let Some(name) = installed_name(place, entry, platform) else { return Ok(None) };
    // Earlier locks name a file for a bundled package that has a hash.
    if entry["inBundle"] == true && entry["integrity"].is_null() {
        return Ok(None);
    }
    let (Some(version), Some(hash)) = (entry["version"].as_str(), sha512(entry)) else {
        return Err(Error::refused(format!("`{name}` has no version or no SHA-512 in `{LOCK}`"))
            .hint("only packages from the registry can be locked"));
    };
    let path = format!("{name}/-/{}-{version}.tgz", name.rsplit('/').next().unwrap_or(name));
    Ok(Some(File::new(Origin::Npm, name, version, &path, Checksum::Sha512(hash))))
}

fn sha512(entry: &Value) -> Option<[u8; 64]> {
    let encoded = entry["integrity"].as_str()?.split(' ').find_map(|hash| hash.strip_prefix("sha512-"))?;
    base64::engine::general_purpose::STANDARD.decode(encoded).ok()?.try_into().ok()
}

/// The staged lock has `npm ci` install the locked files, and no others.
pub fn stage(pins: &Pins, locked: Contents<'_>, fetcher: &Fetcher, folder: &Path, seen_at: &str) -> Result<()> {
    fetcher.link_all(locked.files, &folder.join("packages"))?;
    let mut lock = parse(locked.document(LOCK))?;
    if let Some(packages) = lock["packages"].as_object_mut() {
        packages.retain(|_, entry| entry[LEFT_OUT] != true || entry["optional"] == true);
    }
    for (place, entry) in entries(&mut lock) {
        if let Some(file) = file(place, entry, locked.platform)? {
            entry["resolved"] = format!("file:{seen_at}/packages/{}", file.file_name()).into();
        } else if entry[LEFT_OUT] == true {
            entry["os"] = json!(["!linux"]);
        }
        // npm would read the package's own lock again, and ask the registry for what that names.
        entry.as_object_mut().map(|entry| entry.shift_remove("hasShrinkwrap"));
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
            "node_modules/a/node_modules/inner": { "version": "2.0.0", "inBundle": true },
            "node_modules/mac": { "version": "1.0.0", "integrity": integrity, "os": ["darwin"] },
            "node_modules/arm": { "version": "1.0.0", "integrity": integrity, "cpu": ["arm64"] },
            "node_modules/for-mac": { "version": "1.0.0", "integrity": integrity, "leftOut": true },
        }});
        let expected = File::new(Origin::Npm, "@s/b", "1.0.0", "@s/b/-/b-1.0.0.tgz", Checksum::Sha512([7; 64]));
        assert_eq!(files(lock.to_string().as_bytes(), Platform::Amd64).unwrap(), [expected]);
        assert_eq!(files(lock.to_string().as_bytes(), Platform::Arm64).unwrap()[1].name, "arm");
        assert_eq!(bundled_packages(lock.to_string().as_bytes())[0].to_string(), "npm:inner 2.0.0");

        let from_git = json!({ "packages": { "node_modules/g": { "version": "1.0.0" } } }).to_string();
        assert_eq!(
            files(from_git.as_bytes(), Platform::Amd64).unwrap_err().message,
            "`g` has no version or no SHA-512 in `package-lock.json`"
        );
    }
}
