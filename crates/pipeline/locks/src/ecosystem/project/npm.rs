//! Reads from a `package-lock.json` what `npm ci` would install: all of it to build the project, and what
//! `--omit=dev` leaves for the image. There, the project lies in `node_modules` as a registry's package would.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use catalog::{Ecosystem, Package};
use fetch::{NPM_REGISTRY, Role};
use names::Platform;
use report::{Error, Result, files};
use serde_json::{Map, Value, json};

use super::tracked::{Tracked, below};
use super::{Language, Pins, Reading, no_member, outdated};
use crate::ecosystem::Program;
use crate::ecosystem::npm::{LOCK, RUN_SCRIPTS, file, installed_name};

const PRODUCTION: [&str; 3] = ["dependencies", "optionalDependencies", "peerDependencies"];
const DEVELOPMENT: &str = "devDependencies";
const INSTALLED_AT: &str = "/opt/server/node_modules";
/// npm demands no version of a project that is never published.
const NO_VERSION: &str = "0.0.0";

/// Each package by its place, which is its folder from the lock's. The lock's own folder is the empty place.
struct Lock {
    entries: Map<String, Value>,
    platform: Platform,
}

pub(super) fn read(tracked: &Tracked, member: &Path, pins: &Pins, platform: Platform) -> Result<Reading> {
    let Value::Object(entries) = json_file(tracked, Path::new(LOCK))?["packages"].take() else {
        return Err(Error::usage(format!("`{LOCK}` has the format of npm 6"))
            .hint("run `npm install --package-lock-only --lockfile-version=3` in the project"));
    };
    let lock = Lock { entries, platform };
    let server = &*member.to_string_lossy();
    let members = || lock.entries.keys().filter(|place| is_own(place)).map(Path::new);
    if !members().any(|known| known == member) {
        return Err(no_member(Language::Node, member, members()));
    }
    let shipped = lock.reached_from(&[server], false)?;
    // A workspace keeps its common tools at its top.
    let to_build = lock.reached_from(&["", server], true)?;
    let shipped_set: BTreeSet<&str> = shipped.iter().copied().collect();

    let mut reading = Reading::default();
    let mut names = BTreeMap::new();
    let mut own = Vec::new();
    for place in to_build.iter().copied().filter(|place| is_own(place)) {
        let manifest = json_file(tracked, &below(Path::new(place))?.join(Language::Node.manifest()))?;
        lock.check_against(place, &manifest)?;
        let package = own_package(&tracked.folder.join(place), &manifest)?;
        let is_shipped = shipped_set.contains(place);
        let has_script = ["preinstall", "install", "postinstall"].iter().any(|it| !manifest["scripts"][it].is_null());
        own.push(json!({
            "place": place,
            "name": package.name,
            "version": package.version,
            "isShipped": is_shipped,
            "isBuilt": is_shipped || !place.is_empty(),
            "hasInstallScript": has_script || tracked.has(Path::new(place).join("binding.gyp")),
            RUN_SCRIPTS: pins.run_scripts.contains(&package.name),
        }));
        names.insert(place, package.name.clone());
        if place == server {
            reading.programs = programs(tracked, member, &package.name, &manifest);
            reading.own.insert(0, package);
        } else if is_shipped {
            reading.own.push(package);
        }
    }

    let mut for_image = Map::new();
    let mut for_build = Map::new();
    let mut known: BTreeSet<&str> = names.values().map(String::as_str).collect();
    for place in to_build.iter().copied().filter(|place| !is_own(place)) {
        let entry = &lock.entries[place];
        let name = installed_name(place, entry, platform).unwrap_or_default();
        known.insert(name);
        reading.mirrors.extend(mirror_of(name, entry)?);
        let is_shipped = shipped_set.contains(place);
        let role = if is_shipped { Role::Package } else { Role::Tool };
        reading.files.extend(file(place, entry, platform)?.map(|file| file.with_role(role)));
        let runs_scripts = entry["hasInstallScript"] == true && pins.run_scripts.iter().any(|named| named == name);
        // The image's own layer runs the scripts of what it ships, so a change of code compiles no addon again.
        let mut kept = essentials(entry);
        let mut with_scripts = kept.clone();
        with_scripts["hasInstallScript"] = entry["hasInstallScript"].clone();
        with_scripts[RUN_SCRIPTS] = runs_scripts.into();
        if is_shipped {
            kept["placeInImage"] = place_in_image(place, &names).into();
            for_image.insert(place_in_image(place, &names), with_scripts);
            for_build.insert(place.to_owned(), kept);
        } else {
            for_build.insert(place.to_owned(), with_scripts);
        }
    }
    if let Some(unknown) = pins.run_scripts.iter().find(|named| !known.contains(named.as_str())) {
        return Err(Error::unknown("package", unknown, known).within("`run-scripts`"));
    }
    if let Some(Package { name, .. }) = reading.own.iter().find(|own| for_image.contains_key(&top_place(&own.name))) {
        return Err(Error::refused(format!("the project `{name}` depends on a package of its own name"))
            .hint("give the project another `name`"));
    }
    // A registry that has packages without a scope stands in for all of npm's.
    if reading.mirrors.contains("npm") {
        reading.mirrors.retain(|mirror| mirror == "npm");
    }
    // One file can serve two places, of which the image has one.
    reading.files.sort_by_key(|file| (file.file_name(), file.role));
    reading.files.dedup_by_key(|file| file.file_name());

    let links = lock.entries.iter().filter(|(_, entry)| entry["link"] == true);
    let links: BTreeMap<&String, &str> = links
        .filter_map(|(place, entry)| Some((place, entry["resolved"].as_str().filter(|it| names.contains_key(it))?)))
        .collect();
    let document = |lock: Value| files::json_text(&lock).map(|text| [(LOCK.to_owned(), text.into_bytes())].into());
    reading.dependency_documents = document(json!({ "packages": for_image }))?;
    reading.documents = document(json!({ "packages": for_build, "own": own, "links": links }))?;
    let is_unused = |member: &&Path| !names.keys().any(|used| Path::new(used).starts_with(member));
    reading.unused_folders = members().filter(is_unused).map(Path::to_owned).collect();
    Ok(reading)
}

impl Lock {
    /// Gives the places that `starts` need, and those themselves. Each comes after its dependencies.
    fn reached_from<'a>(&'a self, starts: &[&'a str], with_development: bool) -> Result<Vec<&'a str>> {
        let mut reached = Vec::new();
        let mut visited = BTreeSet::new();
        let mut pending: Vec<(&str, bool)> = starts.iter().map(|start| (*start, false)).collect();
        while let Some((place, is_finished)) = pending.pop() {
            if is_finished {
                reached.push(place);
            } else if visited.insert(place) {
                pending.push((place, true));
                pending.extend(self.needed_by(place, with_development)?.into_iter().map(|needed| (needed, false)));
            }
        }
        Ok(reached)
    }

    fn needed_by(&self, place: &str, with_development: bool) -> Result<Vec<&str>> {
        let lacks = |what: &str| outdated(Language::Node, format!("it lacks `{what}`"));
        let entry = self.entries.get(place).ok_or_else(|| lacks(&format!("./{place}")))?;
        let kinds = PRODUCTION.into_iter().chain((with_development && is_own(place)).then_some(DEVELOPMENT));
        let mut needed = Vec::new();
        for kind in kinds {
            for name in entry[kind].as_object().into_iter().flat_map(Map::keys) {
                let is_peer = kind == "peerDependencies";
                // With `--legacy-peer-deps`, a lock has no peers.
                let is_optional = is_peer || !entry["optionalDependencies"][name].is_null();
                let Some(found) = self.resolve(place, name) else {
                    if is_optional { continue } else { return Err(lacks(name)) }
                };
                let marks = |mark: &str| self.entries.get(found).is_some_and(|entry| entry[mark] == true);
                let suits = is_own(found) || installed_name(found, &self.entries[found], self.platform).is_some();
                // An optional peer, such as a compiler, is often there for development alone.
                let is_for_development = is_peer && (marks("dev") || marks("devOptional"));
                let is_spare = is_for_development && entry["peerDependenciesMeta"][name]["optional"] == true;
                if !suits && !is_optional {
                    return Err(Error::refused(format!("`{name}` does not run on `{}`", self.platform))
                        .hint("make it one of the `optionalDependencies`, or do without it"));
                }
                needed.extend((suits && (with_development || !is_spare)).then_some(found));
            }
        }
        Ok(needed)
    }

    /// Looks upwards from `from`, as Node does, and follows a link to a workspace's member.
    fn resolve(&self, from: &str, name: &str) -> Option<&str> {
        let mut places = Path::new(from).ancestors().map(|folder| folder.join(top_place(name)));
        let (place, entry) = places.find_map(|place| self.entries.get_key_value(place.to_str()?))?;
        if entry["link"] != true {
            return Some(place);
        }
        self.entries.get_key_value(entry["resolved"].as_str()?).map(|(target, _)| target.as_str())
    }

    /// npm copies into the lock what a project asks for, so any difference shows that it has not run since.
    fn check_against(&self, place: &str, manifest: &Value) -> Result<()> {
        let asked = |package: &Value| -> BTreeSet<(bool, String, String)> {
            let of_kind = |kind: &'static str| {
                let listed = package[kind].as_object().into_iter().flatten();
                // npm lists a package once, and as one for development if the manifest has it both ways.
                listed
                    .map(move |(name, range)| (!package[DEVELOPMENT][name].is_null(), name.clone(), range.to_string()))
                    .filter(move |(is_for_development, ..)| *is_for_development == (kind == DEVELOPMENT))
            };
            ["dependencies", "optionalDependencies", DEVELOPMENT].into_iter().flat_map(of_kind).collect()
        };
        match asked(manifest).symmetric_difference(&asked(&self.entries[place])).next() {
            Some((_, name, _)) => Err(outdated(Language::Node, format!("`package.json` has changed for `{name}`"))),
            None => Ok(()),
        }
    }
}

/// Whether the place is a folder of the project, and no installed package.
fn is_own(place: &str) -> bool {
    !place.split('/').any(|part| part == "node_modules")
}

fn top_place(name: &str) -> String {
    format!("node_modules/{name}")
}

/// What lies in a member's own `node_modules` moves with that member.
fn place_in_image(place: &str, names: &BTreeMap<&str, String>) -> String {
    let member = place.split_once("/node_modules/").and_then(|(folder, rest)| Some((names.get(folder)?, rest)));
    member.map_or(place.to_owned(), |(name, rest)| format!("{}/{}", top_place(name), top_place(rest)))
}

/// Keeps what an install reads, so that neither a registry's address nor a note on funding changes a layer's key.
fn essentials(entry: &Value) -> Value {
    let keys = ["name", "version", "integrity", "inBundle"];
    keys.into_iter().filter_map(|key| Some((key, entry.get(key)?.clone()))).collect()
}

/// Names the mirror that a package needs, so that a private name is never asked of the public registry.
fn mirror_of(name: &str, entry: &Value) -> Result<Option<String>> {
    let Some(address) = entry["resolved"].as_str() else { return Ok(None) };
    if !address.starts_with("https://") && !address.starts_with("http://") {
        let kind = address.split([':', '+']).next().unwrap_or_default();
        return Err(Error::refused(format!("`{name}` has a source of the kind `{kind}`, and comes from no registry"))
            .hint("take it from a registry, or make it a member of the workspace"));
    }
    let scope = name.split_once('/').map_or("npm", |(scope, _)| scope);
    Ok((!address.starts_with(&format!("{NPM_REGISTRY}/"))).then(|| scope.to_owned()))
}

fn own_package(folder: &Path, manifest: &Value) -> Result<Package> {
    let name = manifest["name"].as_str().unwrap_or("server");
    // The name becomes a folder of the image.
    let is_part = |part: &str| !part.is_empty() && !part.starts_with('.');
    if !name.split('/').all(is_part) || name.matches('/').count() != usize::from(name.starts_with('@')) {
        return Err(Error::usage(format!("`{name}` is not the name of an npm package"))
            .hint(format!("correct `name` in `{}`", folder.join(Language::Node.manifest()).display())));
    }
    let version = manifest["version"].as_str().unwrap_or(NO_VERSION);
    Ok(Package { ecosystem: Ecosystem::Npm, name: name.to_owned(), version: version.to_owned(), build: None })
}

/// A project has its `bin`, or else the file that `npm start` or `require` would run.
fn programs(tracked: &Tracked, member: &Path, package: &str, manifest: &Value) -> Vec<Program> {
    let program = |name: &str, file: &str| Program {
        name: name.to_owned(),
        command: vec!["node".into(), format!("{INSTALLED_AT}/{package}/{}", file.trim_start_matches("./"))],
    };
    if let Some(programs) = manifest["bin"].as_object().filter(|programs| !programs.is_empty()) {
        return programs.iter().filter_map(|(name, file)| Some(program(name, file.as_str()?))).collect();
    }
    let started = manifest["scripts"]["start"].as_str().and_then(|line| line.strip_prefix("node "));
    let customary = ["server.js", "index.js"].into_iter().find(|file| tracked.has(member.join(file)));
    let file = manifest["bin"].as_str().or(started.filter(|file| !file.contains(' '))).or(manifest["main"].as_str());
    file.or(customary).map(|file| program(package, file)).into_iter().collect()
}

fn json_file(tracked: &Tracked, path: &Path) -> Result<Value> {
    serde_json::from_str::<Map<String, Value>>(&tracked.text(path)?).map(Value::Object).map_err(|error| {
        Error::usage(format!("`{}` is not valid: {error}", tracked.folder.join(path).display()))
            .hint("correct the file, or restore it from git")
    })
}
