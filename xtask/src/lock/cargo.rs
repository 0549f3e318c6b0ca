//! A program from a published crate, with the dependencies that its own `Cargo.lock` names.

use std::path::Path;

use catalog::Digest;
use report::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{File, Locked, Origin, Resolution, Role};
use crate::archive::read_top_level;
use crate::fetch::Fetcher;
use crate::project::Project;
use crate::workspace::CargoLock;

pub(super) const PATCH: &str = "source.patch";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pins {
    source: Crate,
    /// Whether a `source.patch` lies beside the pins.
    #[serde(default)]
    pub(super) patched: bool,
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
        let file = |it: &Crate, role| registry_crate(&it.name, &it.version, it.hash).with_role(role);
        [file(&self.source, Role::Source)]
            .into_iter()
            .chain(self.assets.iter().map(|it| file(it, Role::Tool)))
            .collect()
    }
}

pub fn registry_crate(name: &str, version: &str, hash: Digest) -> File {
    let path = format!("{name}/{name}-{}.crate", version.replace('+', "%2B"));
    File::new(Origin::Crates, name, version, &path, hash)
}

pub(super) fn resolve(project: &Project, pins: &Pins, folder: &Path) -> Result<Resolution> {
    let mut files = pins.files();
    project.fetcher.fetch(&pins.source.name, &files, None)?;
    let lock = read_top_level(&project.fetcher.path(&files[0])?, "Cargo.lock")?;
    files.extend(CargoLock::parse(&String::from_utf8_lossy(&lock))?.registry_crates()?);
    let patch = pins.patched.then(|| fs_err::read(folder.join(PATCH))).transpose()?;
    Ok(Resolution { files, documents: patch.map(|patch| (PATCH.to_owned(), patch)).into_iter().collect() })
}

/// Cargo itself holds the dependencies to the source's `Cargo.lock`, hash by hash, when it builds.
pub(super) fn check(pins: &Pins, locked: &Locked) -> Result<()> {
    let pinned: Vec<File> = locked.files().iter().filter(|file| file.role != Role::Package).cloned().collect();
    super::same_files(&pins.files(), &pinned)
}

pub(super) fn stage(locked: &Locked, fetcher: &Fetcher, folder: &Path) -> Result<()> {
    let source = locked.source().ok_or_else(|| Error::refused("it names no source"))?;
    fetcher.link(source, &folder.join("source.tar.gz"))?;
    fetcher.link_all(locked.with_role(Role::Package), &folder.join("packages"))?;
    fetcher.link_all(locked.with_role(Role::Tool), &folder.join("assets"))?;
    locked.write_documents(folder)
}
