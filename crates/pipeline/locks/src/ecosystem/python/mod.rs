//! A Python project that is installed from its source, by its own `uv.lock`, after a patch that moves pins.
//!
//! The chain: source hash → upstream lock hash → patch hash → the patch changes only pins → effective lock hash
//! → the effective lock moves only those pins → every file is one that the effective lock names. The component's
//! Dockerfile and the inventory gate hold the remaining links.

mod patch;
mod public;
mod resolve;
pub mod set;
mod uv_lock;

use std::collections::BTreeSet;
use std::path::Path;

use catalog::SourceHashes;
use fetch::{Fetcher, File, Origin, Role};
use names::Digest;
use report::{Error, Result};
use serde::{Deserialize, Serialize};
use store::archive::read_top_level;
use store::{Checksum, tree};
use uv_lock::UvLock;

use crate::ecosystem::Contents;
use crate::ecosystem::uv::hashed_requirement;

pub use resolve::resolve;

pub const UPSTREAM_LOCK: &str = "upstream.uv.lock";
pub const PATCH: &str = "dependencies.patch";
pub const EFFECTIVE_LOCK: &str = "effective.uv.lock";
const SOURCE: &str = "source.tar.gz";
/// What an image keeps under `/usr/src/ROLE`, in the order of [`SourceHashes`]' fields.
pub const SOURCE_COPIES: [&str; 4] = [SOURCE, UPSTREAM_LOCK, PATCH, EFFECTIVE_LOCK];

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Pins {
    name: String,
    source: Source,
    /// `MAJOR.MINOR` of the Python that the wheels are for.
    python: String,
    /// The oldest C library that the wheels will run on.
    glibc: String,
    /// The build backends of the project and of its dependencies that have no wheel.
    build_tools: Vec<String>,
}

impl Pins {
    pub fn repository(&self) -> Option<&str> {
        match &self.source {
            Source::Git { repository, .. } => Some(repository),
            Source::Release { .. } => None,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Source {
    /// With no `hash`, the lock takes the index's.
    Release {
        version: String,
        hash: Option<Digest>,
    },
    Git {
        repository: String,
        commit: String,
    },
}

pub fn check(pins: &Pins, locked: Contents<'_>) -> Result<()> {
    let source = source_of(locked)?;
    let (expected, found) = match &pins.source {
        Source::Release { version, hash: None } => (version.clone(), source.version.clone()),
        Source::Release { version, hash: Some(hash) } => {
            (format!("{version} {hash}"), format!("{} {}", source.version, source.hash))
        }
        Source::Git { repository, commit } => (format!("{repository}#{commit}"), source.path.clone()),
    };
    if expected != found {
        return Err(Error::mismatch("the locked source is not the pinned one", expected, found));
    }

    let moved = patch::pins(locked.document(PATCH))?;
    let upstream = UvLock::parse(locked.document(UPSTREAM_LOCK), UPSTREAM_LOCK)?;
    let effective = UvLock::parse(locked.document(EFFECTIVE_LOCK), EFFECTIVE_LOCK)?;
    let names: BTreeSet<&str> =
        upstream.names().chain(effective.names()).chain(moved.keys().map(String::as_str)).collect();
    for name in names {
        let expected = moved.get(name).map_or_else(|| upstream.versions(name), Clone::clone);
        let found = effective.versions(name);
        // Where a pin's marker leaves out some Pythons, those keep upstream's version, which the image must not get.
        let is_forked = found == format!("{}, {expected}", upstream.versions(name))
            && locked.with_role(Role::Package).all(|file| file.name != name || file.version == expected);
        if expected != found && !is_forked {
            return Err(Error::mismatch(
                format!("`{EFFECTIVE_LOCK}` has another version of `{name}`"),
                expected,
                found,
            )
            .hint(format!("only a pin in `{PATCH}` may move a package; add one, then run `cargo xtask lock update`")));
        }
    }
    match locked.with_role(Role::Package).find(|file| file.origin != Origin::Pypi || !effective.has(file)) {
        Some(file) => Err(Error::refused(format!("`{EFFECTIVE_LOCK}` does not name `{}`", file.describe()))),
        None => Ok(()),
    }
}

/// The source's `pyproject.toml` after the patch.
pub fn patched_manifest(locked: Contents<'_>, source: &Path) -> Result<String> {
    let expected = Digest::of(locked.document(UPSTREAM_LOCK));
    let found = Digest::of(read_top_level(source, "uv.lock")?);
    if expected != found {
        return Err(Error::mismatch(format!("the source's `uv.lock` is not `{UPSTREAM_LOCK}`"), expected, found)
            .hint(format!("run `cargo xtask lock update {}`", locked.name)));
    }
    patch::apply(&String::from_utf8_lossy(&read_top_level(source, "pyproject.toml")?), locked.document(PATCH))
}

pub fn source_hashes(locked: Contents<'_>) -> Option<SourceHashes> {
    let Checksum::Sha256(source) = locked.source()?.hash else { return None };
    let hash = |name: &str| locked.documents.get(name).map(Digest::of);
    Some(SourceHashes {
        source,
        upstream_lock: hash(UPSTREAM_LOCK)?,
        patch: hash(PATCH)?,
        effective_lock: hash(EFFECTIVE_LOCK)?,
    })
}

pub fn stage(locked: Contents<'_>, fetcher: &Fetcher, folder: &Path) -> Result<()> {
    let copies = folder.join("source");
    fetcher.link(source_of(locked)?, &copies.join(SOURCE))?;
    locked.write_documents(&copies)?;
    tree::put(&folder.join("pyproject.toml"), patched_manifest(locked, &copies.join(SOURCE))?, false)?;
    fetcher.link_all(locked.with_role(Role::Package), &folder.join("packages"))?;
    fetcher.link_all(locked.with_role(Role::Tool), &folder.join("tools"))?;
    let tools = locked.with_role(Role::Tool).map(hashed_requirement);
    tree::put(&folder.join("tools.txt"), tools.collect::<String>(), false)
}

fn source_of(locked: Contents<'_>) -> Result<&File> {
    locked.source().ok_or_else(|| Error::refused("it names no source"))
}
