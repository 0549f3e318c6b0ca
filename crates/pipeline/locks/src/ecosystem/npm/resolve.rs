//! Lets npm resolve for the image's Node, and notes in its lock what the image installs and runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use context::Context;
use fetch::{Fetcher, File, Mirrors, Origin};
use names::Platform;
use report::{Error, Result, files};
use serde::Deserialize;
use serde_json::Value;
use store::archive::read_top_level;
use support::process;

use super::{DEFAULT_NODE, LEFT_OUT, LOCK, Pins, RUN_SCRIPTS, entries, file, installed_name, parse, sha512};
use crate::ecosystem::workshop::{self, Workshop};
use crate::ecosystem::{Resolution, blame_pins};

pub struct Before<'a> {
    pub document: Vec<u8>,
    pub platform: Platform,
    pub held: &'a [File],
}

/// The answer of `select.cjs`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Selection {
    left_out: Vec<String>,
    /// The optional packages that npm has found no version of.
    missing: BTreeSet<String>,
    newest: Vec<Newest>,
}

/// The newest version that a pin admits.
#[derive(Deserialize)]
struct Newest {
    name: String,
    version: String,
    /// The version that npm has locked.
    chosen: String,
    /// The Node that it asks for, if the image has another.
    needs: Option<String>,
}

impl Newest {
    fn objection(&self, line: &str) -> Option<Error> {
        let Self { name, version, chosen, needs } = self;
        if let Some(needs) = needs {
            let problem = format!("`{name}` {version} needs Node `{needs}`, and the lock is for Node {line}");
            let hint = "choose that Node with `--runtime` of `new` or `node` under `[npm]`, or pin an earlier version";
            return Some(Error::usage(problem).hint(hint));
        }
        (chosen != version).then(|| {
            Error::usage(format!(
                "`{name}` resolves to {chosen}, since the newest, {version}, is deprecated or does not suit a peer"
            ))
            .hint("pin the one of them that you want")
        })
    }
}

/// `before` is an earlier resolution, perhaps for another platform. The versions of its `held` packages stay.
pub fn resolve(context: &Context, tools: &Path, pins: &Pins, before: Option<Before<'_>>) -> Result<Resolution> {
    let Context { fetcher, platform, .. } = context;
    let line = pins.node.as_deref().unwrap_or(DEFAULT_NODE);
    let npm = Npm::new(context, tools, line)?;
    npm.write("package.json", pins.manifest()?)?;
    let mut moving = Vec::new();
    if let Some(Before { document, platform, held }) = &before {
        let files = super::files(document, *platform)?;
        moving.extend(files.into_iter().filter(|file| !held.contains(file)).map(|file| file.name));
        npm.write(LOCK, without_selection(document)?)?;
    }
    let verb = if before.is_some() && moving.is_empty() { "install" } else { "update" };
    let mut lock = npm.lock(verb, &moving)?;
    for (place, entry) in entries(&mut lock).filter(|(_, entry)| entry["extraneous"] != true && entry["dev"] != true) {
        complete(&npm, fetcher, place, entry)?;
    }

    let is_moving = |name: &String| before.is_none() || moving.contains(name);
    // With a colon, it is another package under this name.
    let pinned = pins.dependencies.iter().filter(|(name, versions)| is_moving(name) && !versions.contains(':'));
    let pages = pinned.map(|(name, _)| Ok((name.as_str(), fetcher.page(Origin::Npm, name)?.text)));
    let selection = npm.select(&lock, &pages.collect::<Result<_>>()?)?;
    // npm drops an optional package in silence, also when the registry only failed to answer.
    selection.missing.iter().try_for_each(|name| fetcher.require_answer(Origin::Npm, name))?;
    for (place, entry) in entries(&mut lock) {
        if selection.left_out.contains(place) {
            entry.as_object_mut().map(|entry| entry.shift_remove("resolved"));
            entry[LEFT_OUT] = true.into();
        }
        let Some(name) = installed_name(place, entry, *platform) else { continue };
        if let Some(source) = entry["resolved"].as_str() {
            return Err(Error::refused(format!("`{name}` comes from `{source}`, and not from the registry"))
                .hint("pin a version that does without it, or fetch it with `[[download]]` in a component"));
        }
        if entry["hasInstallScript"] == true && pins.run_scripts.iter().any(|named| named == name) {
            entry[RUN_SCRIPTS] = true.into();
        }
    }
    let lock = files::json_text(&lock)?.into_bytes();
    let files = super::files(&lock, *platform)?;
    let names = || files.iter().map(|file| file.name.as_str());
    if let Some(unknown) = pins.run_scripts.iter().find(|named| !names().any(|name| name == *named)) {
        return Err(Error::unknown("package", unknown, names()).within("`run-scripts`"));
    }
    Ok(Resolution {
        files,
        documents: [(LOCK.to_owned(), lock)].into(),
        objections: selection.newest.iter().filter_map(|newest| newest.objection(line)).collect(),
    })
}

/// What an image leaves out is decided anew, since it differs by platform.
fn without_selection(document: &[u8]) -> Result<String> {
    let mut lock = parse(document)?;
    for (_, entry) in entries(&mut lock) {
        entry.as_object_mut().map(|entry| entry.shift_remove(LEFT_OUT));
    }
    Ok(lock.to_string())
}

/// Adds what a registry or this npm does not put into a lock: a SHA-512, and the C library of a compiled package.
fn complete(npm: &Npm<'_>, fetcher: &Fetcher, place: &str, entry: &mut Value) -> Result<()> {
    let is_own_file = entry["resolved"].is_null() && entry["inBundle"] != true;
    let Some(name) = installed_name(place, entry, npm.platform).filter(|_| is_own_file) else { return Ok(()) };
    if sha512(entry).is_none() {
        entry["integrity"] = npm.integrity(name, entry["version"].as_str().unwrap_or_default())?;
    }
    let is_for_one_system = entry["optional"] == true && !entry["os"].is_null();
    if let Some(file) = file(place, entry, npm.platform)?.filter(|_| is_for_one_system) {
        fetcher.fetch(&file.name, std::slice::from_ref(&file), None)?;
        let manifest: Value =
            serde_json::from_slice(&read_top_level(&fetcher.path(&file)?, "package.json")?).unwrap_or_default();
        if !manifest["libc"].is_null() {
            entry["libc"] = manifest["libc"].clone();
        }
    }
    Ok(())
}

struct Npm<'a> {
    workshop: Workshop,
    tools: &'a Path,
    /// The latest that the image's line can have.
    node_version: String,
    platform: Platform,
}

impl<'a> Npm<'a> {
    fn new(context: &Context, tools: &'a Path, line: &str) -> Result<Self> {
        let Ok(major) = line.parse::<u8>() else {
            return Err(Error::usage(format!("`{line}` is not a line of Node")).hint("write it like `node = \"24\"`"));
        };
        let node_version = format!("v{major}.999.999");
        let npm = Self { workshop: Workshop::new(&context.cache)?, tools, node_version, platform: context.platform };
        npm.write("registries", registries(&context.fetcher.mirrors)?)?;
        npm.write("engines.cjs", include_str!("engines.cjs"))?;
        npm.write("select.cjs", include_str!("select.cjs"))?;
        Ok(npm)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs_err::write(self.workshop.path().join(name), content)?)
    }

    fn node(&self) -> Command {
        let mut node = workshop::command(&self.tools.join("node"), self.workshop.path());
        node.env("NODE_USE_SYSTEM_CA", "1")
            .env("IMAGE_NODE", &self.node_version)
            .env("IMAGE_CPU", self.platform.npm_cpu());
        node
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        let mut npm = self.node();
        npm.arg("--require=./engines.cjs").arg(self.tools.join("npm"));
        // With a prefix, npm looks for no workspace above. With no git, it runs nothing of a repository.
        npm.args(["--prefix=.", "--userconfig=registries", "--globalconfig=/dev/null", "--cache=cache", "--git=false"]);
        npm.args(["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]);
        npm.arg(format!("--fetch-timeout={}", workshop::SILENCE_SECONDS * 1000));
        npm.args(["--cpu", self.platform.npm_cpu()]);
        npm.args(["--fetch-retries=1", "--fetch-retry-mintimeout=1000", "--logs-max=0"]).args(arguments);
        process::read(npm).map_err(|error| {
            let hint = match error.message.contains("An unknown git error") {
                true => "a package depends on a git repository, which no lock can hold; pin a version that does not",
                false => "check each name and version",
            };
            blame_pins(error.hint(hint), &["E404", "ETARGET", "ERESOLVE", "EBADPLATFORM", "An unknown git error"])
        })
    }

    /// `update` resolves these packages again, and with none, all. `install` moves only what it must.
    fn lock(&self, verb: &str, packages: &[String]) -> Result<Value> {
        let arguments = [verb, "--package-lock-only", "--omit-lockfile-registry-resolved", "--"];
        self.run(&arguments.into_iter().chain(packages.iter().map(String::as_str)).collect::<Vec<_>>())?;
        parse(&fs_err::read(self.workshop.path().join(LOCK))?)
    }

    /// npm downloads the file, and checks it by the hash that the registry has.
    fn integrity(&self, name: &str, version: &str) -> Result<Value> {
        let answer = self.run(&["pack", "--dry-run", "--json", "--", &format!("{name}@{version}")])?;
        Ok(serde_json::from_str::<Value>(&answer).unwrap_or_default()[0]["integrity"].clone())
    }

    fn select(&self, lock: &Value, pages: &BTreeMap<&str, String>) -> Result<Selection> {
        self.write(LOCK, lock.to_string())?;
        self.write("pages.json", files::json_text(pages)?)?;
        let mut node = self.node();
        node.arg("select.cjs").arg(self.tools.join("npm"));
        serde_json::from_str(&process::read(node)?)
            .map_err(|error| Error::environment(format!("cannot read npm's answer: {error}")))
    }
}

/// The `.npmrc` that names each chosen registry, with its login.
fn registries(mirrors: &Mirrors) -> Result<String> {
    let mut indexes = vec![("registry".to_owned(), mirrors.index(Origin::Npm)?)];
    for scope in mirrors.scopes() {
        indexes.push((format!("{scope}:registry"), mirrors.index_of(Origin::Npm, &format!("{scope}/"))?));
    }
    let mut settings = String::new();
    for (key, index) in indexes {
        settings += &format!("{key}={}\n", Value::from(index.join("")?.as_str()));
        settings.extend(index.login.map(|login| login.for_npm(&index.url)));
    }
    Ok(settings)
}
