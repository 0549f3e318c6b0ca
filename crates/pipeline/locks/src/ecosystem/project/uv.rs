//! Reads from a `uv.lock` what `uv sync --no-dev` would install on the image's platform.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use catalog::{Ecosystem, python_name};
use fetch::{File, Origin, PYPI_INDEX, last_segment};
use names::{Digest, Platform};
use pep440_rs::VersionSpecifiers;
use report::{Error, Result};
use serde::Deserialize;

use super::python::{Target, is_met};
use super::tracked::{Tracked, below};
use super::{Language, Pins, Reading, lines, no_member, outdated, wheels};
use crate::ecosystem::Program;
use crate::ecosystem::pypi::archive::Manifest;
use crate::ecosystem::uv::locked_path;

/// A project that is no package is copied to this folder of the image.
const APPLICATION: &str = "/opt/server/app";

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Lock {
    version: u32,
    requires_python: Option<VersionSpecifiers>,
    #[serde(default)]
    manifest: Settings,
    #[serde(default, rename = "package")]
    packages: Vec<Package>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    overrides: Vec<Named>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Package {
    name: String,
    /// A project that computes its version has none here.
    #[serde(default)]
    version: String,
    /// The key is the kind of source, such as `registry`, `git` or `editable`.
    source: BTreeMap<String, String>,
    #[serde(default)]
    dependencies: Vec<Dependency>,
    #[serde(default)]
    optional_dependencies: BTreeMap<String, Vec<Dependency>>,
    sdist: Option<Artifact>,
    #[serde(default)]
    wheels: Vec<Artifact>,
}

/// uv gives the version and the source only where the lock has several packages of that name.
#[derive(Deserialize)]
struct Dependency {
    name: String,
    version: Option<String>,
    source: Option<BTreeMap<String, String>>,
    #[serde(default)]
    extra: Vec<String>,
    marker: Option<String>,
}

#[derive(Deserialize)]
struct Artifact {
    #[serde(alias = "path")]
    url: String,
    hash: Option<String>,
}

pub(super) fn read(tracked: &Tracked, member: &Path, pins: &Pins, platform: Platform) -> Result<Reading> {
    let lock: Lock = tracked.toml(Language::Python.lock())?;
    let target = Target::of(pins, platform)?;
    lock.check_for(&target)?;
    let server = lock.packages.iter().find(|package| package.folder().is_some_and(|it| below(it) == Ok(member.into())));
    let server =
        server.ok_or_else(|| no_member(Language::Python, member, lock.packages.iter().filter_map(Package::folder)))?;
    let extras: Vec<String> = pins.features.iter().map(|extra| python_name(extra)).collect();
    let from_source: Vec<String> = pins.source_archives.iter().map(|name| python_name(name)).collect();
    refuse_unknown("extra", &extras, server.optional_dependencies.keys())?;
    refuse_unknown("package", &from_source, lock.packages.iter().map(|package| &package.name))?;

    let mut reading = Reading::default();
    let mut folders = Vec::new();
    let mut built = Vec::new();
    for package in lock.installed(server, &extras, &target)? {
        let Some(folder) = package.folder() else {
            let index = package.index()?;
            reading.mirrors.extend((index.trim_end_matches('/') != PYPI_INDEX).then(|| "pypi".to_owned()));
            reading.files.push(package.file(&target, from_source.contains(&package.name))?);
            continue;
        };
        let folder = below(folder)?;
        let manifest: Manifest = tracked.toml(folder.join(Language::Python.manifest()))?;
        target.require(manifest.project.requires_python.as_ref().and_then(|text| text.parse().ok()).as_ref())?;
        lock.check_against(package, &manifest, &target)?;
        let version = manifest.project.version.clone().unwrap_or_default();
        let own = catalog::Package { ecosystem: Ecosystem::Pypi, name: package.name.clone(), version, build: None };
        let is_server = package.name == server.name;
        if is_server {
            reading.programs = programs(tracked, member, &manifest, package.is_virtual());
        }
        if !package.is_virtual() {
            built.push(format!("./{}", folder.display()));
            reading.backends.push(manifest.backends());
            reading.own.push(own);
        } else if is_server {
            // No installer leaves a record of such a project, so the image gets this one.
            let metadata = format!("Metadata-Version: 2.1\nName: {}\nVersion: {}\n", own.name, own.version);
            reading.documents.insert("METADATA".into(), metadata.into());
            reading.documents.insert("application".into(), format!("./{}", folder.display()).into());
            reading.own.push(own);
        }
        folders.push(folder);
    }
    reading.documents.insert("members".into(), lines(built.iter().map(String::as_str)));
    let members = lock.packages.iter().filter_map(|package| below(package.folder()?).ok());
    reading.unused_folders = members.filter(|other| !folders.iter().any(|used| used.starts_with(other))).collect();
    Ok(reading)
}

fn refuse_unknown<'a>(what: &str, names: &[String], known: impl Iterator<Item = &'a String> + Clone) -> Result<()> {
    match names.iter().find(|name| !known.clone().any(|known| known == *name)) {
        Some(name) => Err(Error::unknown(what, name, known.map(String::as_str))),
        None => Ok(()),
    }
}

impl Lock {
    pub fn admits(&self, line: &str) -> bool {
        self.requires_python.as_ref().is_none_or(|admitted| Target::is_among(line, admitted))
    }

    fn check_for(&self, target: &Target<'_>) -> Result<()> {
        if self.version != 1 {
            return Err(Error::usage(format!("`uv.lock` has version {}, and this program reads 1", self.version))
                .hint("update this program"));
        }
        target.require(self.requires_python.as_ref())
    }

    /// Gives `server`, and then all that it depends on.
    fn installed<'a>(
        &'a self,
        server: &'a Package,
        extras: &'a [String],
        target: &Target<'_>,
    ) -> Result<Vec<&'a Package>> {
        let with_extras = |package: &'a Package, extras: &'a [String]| {
            extras.iter().map(Some).chain([None]).map(move |extra| (package, extra))
        };
        let mut installed: Vec<&Package> = Vec::new();
        let mut visited = BTreeSet::new();
        let mut pending: Vec<_> = with_extras(server, extras).collect();
        while let Some((package, extra)) = pending.pop() {
            if !visited.insert((&package.name, &package.version, extra)) {
                continue;
            }
            installed.extend(extra.is_none().then_some(package));
            let dependencies = extra.map_or(Some(&package.dependencies), |it| package.optional_dependencies.get(it));
            for dependency in dependencies.into_iter().flatten() {
                if target.satisfies(dependency.marker.as_deref())? {
                    pending.extend(with_extras(self.package_for(dependency)?, &dependency.extra));
                }
            }
        }
        Ok(installed)
    }

    fn package_for(&self, dependency: &Dependency) -> Result<&Package> {
        let Dependency { name, version, source, .. } = dependency;
        let is_meant = |package: &&Package| {
            package.name == *name
                && version.as_ref().is_none_or(|version| *version == package.version)
                && source.as_ref().is_none_or(|source| *source == package.source)
        };
        self.packages.iter().find(is_meant).ok_or_else(|| outdated(Language::Python, format!("it lacks `{name}`")))
    }

    /// Refuses a lock that does not give `package` exactly the dependencies that its manifest asks for.
    fn check_against(&self, package: &Package, manifest: &Manifest, target: &Target<'_>) -> Result<()> {
        let Some(written) = &manifest.project.dependencies else { return Ok(()) };
        let mut locked = BTreeMap::new();
        for dependency in &package.dependencies {
            if target.satisfies(dependency.marker.as_deref())? {
                locked.insert(dependency.name.clone(), &self.package_for(dependency)?.version);
            }
        }
        let is_overridden = |name: &str| self.manifest.overrides.iter().any(|other| other.name == name);
        let mut asked = BTreeSet::new();
        for text in written {
            let Some(requirement) = target.requirement(text)? else { continue };
            let name = requirement.name.to_string();
            if !is_overridden(&name) && !locked.get(&name).is_some_and(|version| is_met(&requirement, version)) {
                return Err(outdated(Language::Python, format!("it does not have `{text}` for `{}`", package.name)));
            }
            asked.insert(name);
        }
        match locked.keys().find(|name| !asked.contains(*name) && !is_overridden(name)) {
            Some(name) => Err(outdated(Language::Python, format!("`{}` no longer needs `{name}`", package.name))),
            None => Ok(()),
        }
    }
}

impl Package {
    fn folder(&self) -> Option<&Path> {
        ["editable", "directory", "virtual"].iter().find_map(|kind| self.source.get(*kind)).map(Path::new)
    }

    /// uv installs the dependencies of such a project, and not the project.
    fn is_virtual(&self) -> bool {
        self.source.contains_key("virtual")
    }

    fn index(&self) -> Result<&str> {
        self.source.get("registry").map(String::as_str).ok_or_else(|| {
            let kind = self.source.keys().next().map_or("nowhere", String::as_str);
            Error::refused(format!("`{}` has a source of the kind `{kind}`, and comes from no index", self.name))
                .hint("take it from an index, or make it a member of the workspace")
        })
    }

    fn file(&self, target: &Target<'_>, is_from_source: bool) -> Result<File> {
        let Self { name, version, .. } = self;
        let fit = |wheel: &Artifact| wheels::fit(&last_segment(&wheel.url), target.minor, target.platform);
        let wheel = self.wheels.iter().filter(|wheel| fit(wheel).is_some()).min_by_key(|wheel| fit(wheel));
        let artifact = if is_from_source { self.sdist.as_ref() } else { wheel };
        let artifact = artifact.ok_or_else(|| {
            let lacking = if is_from_source { "source archive".to_owned() } else { format!("wheel for {target}") };
            Error::refused(format!("`{name}` {version} has no {lacking} in `uv.lock`")).hint(
                match self.sdist.is_some() {
                    true => "to build it, name it in `--compile` of `new`, or in `source-archives` under `[project]`",
                    false => "choose another version of it, or another Python",
                },
            )
        })?;
        let hash = artifact.hash.as_deref().and_then(|hash| hash.parse::<Digest>().ok()).ok_or_else(|| {
            Error::refused(format!("`{name}` {version} has no SHA-256 in `uv.lock`"))
                .hint("take it from an index that gives one")
        })?;
        Ok(File::new(Origin::Pypi, name, version, locked_path(&artifact.url), hash))
    }
}

/// A package has its scripts, or else its modules with a `__main__.py`. Any other project has its top files.
fn programs(tracked: &Tracked, member: &Path, manifest: &Manifest, is_virtual: bool) -> Vec<Program> {
    if !is_virtual && !manifest.project.scripts.is_empty() {
        return manifest.project.scripts.keys().map(|name| Program::on_path(name)).collect();
    }
    let has_start = |file: &Path| tracked.text(member.join(file)).is_ok_and(|text| text.contains("__main__"));
    let program = |file: &Path| {
        let parts: Vec<&str> = file.iter().filter_map(|part| part.to_str()).collect();
        match parts[..] {
            [module, "__main__.py"] | ["src", module, "__main__.py"] if !is_virtual => Some(Program::module(module)),
            [script] | [_, script] if is_virtual && script.ends_with(".py") && has_start(file) => Some(Program {
                name: file.with_extension("").display().to_string(),
                command: vec!["python".into(), format!("{APPLICATION}/{}", file.display())],
            }),
            _ => None,
        }
    };
    tracked.inside(member).filter_map(program).collect()
}
