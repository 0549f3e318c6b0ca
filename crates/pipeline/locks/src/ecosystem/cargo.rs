//! A program from a published crate, with the dependencies that its own `Cargo.lock` names.

use std::collections::BTreeMap;
use std::path::Path;

use cargo_lock::{Dependency, Lockfile, Package};
use context::Context;
use fetch::{Fetcher, File, Origin, Role};
use names::Digest;
use report::{Error, Result};
use serde::{Deserialize, Serialize};
use store::archive::read_top_level;

use crate::ecosystem::{Contents, Resolution};

pub const PATCH: &str = "source.patch";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pins {
    source: Crate,
    /// Whether a `source.patch` lies beside the pins.
    #[serde(default)]
    pub patched: bool,
    /// Crates whose files the build uses, without depending on them.
    #[serde(default)]
    assets: Vec<Crate>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Crate {
    name: String,
    version: String,
    hash: Digest,
}

impl Pins {
    /// The source, then the assets.
    fn files(&self) -> Vec<File> {
        let file = |pinned: &Crate, role| registry_crate(&pinned.name, &pinned.version, pinned.hash).with_role(role);
        [file(&self.source, Role::Source)]
            .into_iter()
            .chain(self.assets.iter().map(|asset| file(asset, Role::Tool)))
            .collect()
    }
}

/// A `Cargo.lock`.
pub struct CargoLock(Lockfile);

impl CargoLock {
    pub fn parse(text: &str) -> Result<Self> {
        text.parse().map(Self).map_err(|error| {
            Error::usage(format!("`Cargo.lock` is not valid: {error}")).hint("restore it, or have Cargo write it again")
        })
    }

    /// A crate of another registry would be asked of the public one, which must not learn its name.
    pub(super) fn refuse_other_sources(&self) -> Result<()> {
        let is_other = |package: &&Package| package.source.as_ref().is_some_and(|it| !it.is_default_registry());
        let Some(Package { name, .. }) = self.0.packages.iter().find(is_other) else { return Ok(()) };
        Err(Error::refused(format!("the crate `{name}` does not come from the public registry"))
            .hint("take it from there, or make it a member of the workspace"))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.packages.iter().any(|package| package.name.as_str() == name)
    }

    /// The crates that come from folders, and from no registry.
    pub(super) fn members(&self) -> impl Iterator<Item = catalog::Package> {
        self.0.packages.iter().filter(|package| package.source.is_none()).map(|package| catalog::Package {
            ecosystem: catalog::Ecosystem::Cargo,
            name: package.name.to_string(),
            version: package.version.to_string(),
            build: None,
        })
    }

    pub(super) fn registry_crates(&self) -> Result<Vec<File>> {
        registry_files(&self.0.packages)
    }

    /// The registry crates that these direct dependencies bring. Each is the name of a member, and of a crate it uses.
    pub fn needed_by(&self, direct: &[(&str, &str)]) -> Result<Vec<File>> {
        let packages = &self.0.packages;
        let mut pending: Vec<&Dependency> = Vec::new();
        for member in packages.iter().filter(|package| package.source.is_none()) {
            let is_asked = |used: &&Dependency| direct.contains(&(member.name.as_str(), used.name.as_str()));
            pending.extend(member.dependencies.iter().filter(is_asked));
        }
        let mut needed = BTreeMap::new();
        while let Some(dependency) = pending.pop() {
            let Some(package) = packages.iter().find(|package| dependency.matches(package)) else { continue };
            // Cache keys depend on this order, in which versions count as text.
            if needed.insert((package.name.as_str(), package.version.to_string()), package).is_none() {
                pending.extend(&package.dependencies);
            }
        }
        registry_files(needed.into_values())
    }
}

fn registry_files<'a>(packages: impl IntoIterator<Item = &'a Package>) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for package in packages.into_iter().filter(|package| package.source.is_some()) {
        let Some(checksum) = &package.checksum else {
            return Err(Error::refused(format!("the crate `{}` has no checksum", package.name))
                .hint("take it from the registry"));
        };
        let hash = Digest::from_hex(&checksum.to_string())?;
        files.push(registry_crate(package.name.as_str(), &package.version.to_string(), hash));
    }
    Ok(files)
}

fn registry_crate(name: &str, version: &str, hash: Digest) -> File {
    let path = format!("{name}/{name}-{}.crate", version.replace('+', "%2B"));
    File::new(Origin::Crates, name, version, &path, hash)
}

pub fn resolve(context: &Context, pins: &Pins, folder: &Path) -> Result<Resolution> {
    let mut files = pins.files();
    context.fetcher.fetch(&pins.source.name, &files, None)?;
    let lock = read_top_level(&context.fetcher.path(&files[0])?, "Cargo.lock")?;
    files.extend(CargoLock::parse(&String::from_utf8_lossy(&lock))?.registry_crates()?);
    let patch = pins.patched.then(|| fs_err::read(folder.join(PATCH))).transpose()?;
    let documents = patch.map(|patch| (PATCH.to_owned(), patch)).into_iter().collect();
    Ok(Resolution { files, documents, ..Resolution::default() })
}

/// Cargo itself holds the dependencies to the source's `Cargo.lock`, hash by hash, when it builds.
pub fn check(pins: &Pins, locked: Contents<'_>) -> Result<()> {
    let pinned: Vec<File> = locked.files.iter().filter(|file| file.role != Role::Package).cloned().collect();
    super::same_files(&pins.files(), &pinned)
}

pub fn stage(locked: Contents<'_>, fetcher: &Fetcher, folder: &Path) -> Result<()> {
    let source = locked.source().ok_or_else(|| Error::refused("it names no source"))?;
    fetcher.link(source, &folder.join("source.tar.gz"))?;
    fetcher.link_all(locked.with_role(Role::Package), &folder.join("packages"))?;
    fetcher.link_all(locked.with_role(Role::Tool), &folder.join("assets"))?;
    locked.write_documents(folder)
}
