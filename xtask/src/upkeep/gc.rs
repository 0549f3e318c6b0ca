//! Frees what neither today's sources nor any record needs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use catalog::{Digest, Record};
use engine::Engine;
use report::Result;
use serde::Serialize;

use crate::build::{self, Part};
use crate::lock::{self, Locked};
use crate::oci;
use crate::project::Project;
use crate::publish::local_layout;
use crate::setup;

#[derive(Default, Serialize)]
pub struct Freed {
    pub files: usize,
    pub bytes: u64,
    pub engine_images: Vec<String>,
}

/// Hex digits, which is how everything in the caches is named.
type Needed = BTreeSet<String>;

pub fn collect(project: &Project, dry_run: bool) -> Result<Freed> {
    project.hold_cache_alone()?;
    let _catalog = project.hold_catalog()?;
    let needed = needed(project)?;
    let mut freed = Freed { engine_images: unload(project, &needed, dry_run), ..Freed::default() };
    let layout = local_layout(project);
    let cached =
        ["store/sha256", "store/sha512", "blobs/sha256", "components", "lock-files", "listings", "inventories"];
    let cached = cached.into_iter().chain(["tools", "loaded", "damaged", "tmp"]).map(|name| project.cache.join(name));
    for folder in cached.chain([layout.blobs().folder().join("sha256")]) {
        for path in entries(&folder).filter(|path| !is_needed(path, &needed)) {
            freed.files += 1;
            freed.bytes += size(&path);
            match (dry_run, path.is_dir()) {
                (true, _) => {}
                (false, true) => fs_err::remove_dir_all(path)?,
                (false, false) => fs_err::remove_file(path)?,
            }
        }
    }
    layout.tidy().map(|()| freed)
}

fn needed(project: &Project) -> Result<Needed> {
    let catalog = project.catalog()?;
    // Withdrawn ones too: they are what an investigation starts from.
    let mut manifests: Vec<Digest> = catalog.records().flat_map(manifests_of).collect();
    let mut locks: Vec<Digest> = catalog.records().flat_map(|record| record.locks.values().copied()).collect();
    let mut names = Needed::new();
    for name in lock::names(&project.root)? {
        let lock = Locked::read(&project.root, &name)?;
        names.extend(lock.files().iter().map(|file| file.hash.hex()));
        locks.push(lock.digest());
    }
    locks.extend(lock::own_tools(project)?.iter().map(Locked::digest));
    // Debian drops old files, so the store may hold the only copy that can still rebuild a release.
    names.extend(locks.iter().flat_map(|lock| project.fetcher.files_of(*lock)).map(|hash| hash.hex()));

    let mut keys: Vec<Digest> = catalog.records().flat_map(|record| record.components.values().copied()).collect();
    let definitions = project.definitions()?;
    manifests.extend(definitions.iter().filter_map(|definition| build::last_digest(project, &definition.name)));
    for definition in definitions.iter() {
        let parts = setup::all_parts(project, definition)?;
        let crates = parts.iter().filter_map(|part| part.workspace_crate.as_ref());
        names.extend(crates.flat_map(|member| &member.dependencies).map(|file| file.hash.hex()));
        let bases = || manifests.iter().copied().map(Some).chain([None]);
        keys.extend(parts.iter().flat_map(|part: &Part| bases().map(|base| part.key(base))));
    }
    let layers: Vec<Digest> = keys.iter().filter_map(|key| build::cached_layer(project, *key)).collect();

    let mut blobs = Vec::new();
    for store in [project.blobs(), local_layout(project).blobs()] {
        for manifest in manifests.iter().filter(|digest| store.has(**digest)) {
            blobs.extend(oci::read_manifest(&store, *manifest)?.blobs()?.iter().map(|blob| blob.digest));
        }
    }
    names.extend([manifests, locks, keys, layers, blobs].concat().iter().map(Digest::hex));
    Ok(names)
}

fn manifests_of(record: &Record) -> impl Iterator<Item = Digest> {
    record.evidence.iter().map(|attachment| attachment.manifest).chain([record.manifest_digest])
}

/// A name is a hash or the start of one, perhaps followed by `.` and more.
fn is_needed(path: &Path, needed: &Needed) -> bool {
    const SHORTEST: usize = 16;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let start = name.split('.').next().unwrap_or_default().to_owned();
    start.len() >= SHORTEST && needed.range(start.clone()..).next().is_some_and(|hash| hash.starts_with(&start))
}

/// Removes the tags that this cache gave to images which are no longer needed. One that is in use stays.
fn unload(project: &Project, needed: &Needed, dry_run: bool) -> Vec<String> {
    let notes = entries(&project.loaded_folder()).filter(|path| !is_needed(path, needed));
    let lines: BTreeSet<String> = notes
        .flat_map(fs_err::read_to_string)
        .flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>())
        .collect();
    let is_removed = |(kind, tag): &(&str, &str)| {
        let engines = kind.parse().map(|kind| Engine::installed(Some(kind))).unwrap_or_default();
        engines.iter().any(|it| if dry_run { matches!(it.image_id(tag), Ok(Some(_))) } else { it.untag(tag).is_ok() })
    };
    lines.iter().filter_map(|line| line.split_once(' ')).filter(is_removed).map(|(_, tag)| tag.to_owned()).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs_err::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => entries(path).map(|child| size(&child)).sum(),
        other => other.map_or(0, |metadata| metadata.len()),
    }
}
