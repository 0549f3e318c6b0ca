//! Frees what neither today's sources nor any record needs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use build::{Part, Saved};
use catalog::{Digest, Record};
use engine::Engine;
use locks::Locked;
use oci::Manifest;
use report::Result;
use serde::Serialize;
use store::Cache;

use crate::context::Pipeline;

#[derive(Default, Serialize)]
pub struct Freed {
    pub files: usize,
    pub bytes: u64,
    pub engine_images: Vec<String>,
}

/// Hex digits, which is how everything in the caches is named.
type Needed = BTreeSet<String>;

pub fn collect(pipeline: &Pipeline, dry_run: bool) -> Result<Freed> {
    let cache = &pipeline.build.cache;
    cache.lock_exclusively(pipeline.progress())?;
    let _catalog = pipeline.publish.lock_catalog()?;
    let needed = needed(pipeline)?;
    let mut freed = Freed { engine_images: unload(cache, &needed, dry_run), ..Freed::default() };
    let layout = publish::local_layout(&pipeline.publish);
    for folder in cache.collectable().into_iter().chain([layout.blobs().folder().join("sha256")]) {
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
    if !dry_run {
        layout.tidy()?;
    }
    Ok(freed)
}

fn needed(pipeline: &Pipeline) -> Result<Needed> {
    let catalog = pipeline.catalog()?;
    // Withdrawn ones too: they are what an investigation starts from.
    let mut manifests: Vec<Digest> = catalog.records().flat_map(manifests_of).collect();
    let mut locks: Vec<Digest> = catalog.records().flat_map(|record| record.locks.values().copied()).collect();
    let mut names = Needed::new();
    for name in locks::names(&pipeline.sources.root)? {
        let lock = pipeline.sources.lock(&name)?;
        names.extend(lock.files().iter().map(|file| file.hash.hex()));
        locks.push(lock.digest());
    }
    locks.extend(locks::own_tools(&pipeline.publish.tools)?.iter().map(Locked::digest));
    // Debian drops old files, so the store may hold the only copy that can still rebuild a release.
    names.extend(locks.iter().flat_map(|lock| pipeline.build.fetcher.files_of(*lock)).map(|hash| hash.hex()));

    let mut keys: Vec<Digest> = catalog.records().flat_map(|record| record.components.values().copied()).collect();
    let definitions = &pipeline.sources.definitions;
    manifests.extend(
        definitions
            .iter()
            .filter_map(|definition| Saved::last(pipeline.outputs(), &definition.name))
            .map(|saved| saved.digest),
    );
    for definition in definitions.iter() {
        let parts = build::all_parts(&pipeline.sources, definition)?;
        let crates = parts.iter().filter_map(|part| part.workspace_crate.as_ref());
        names.extend(crates.flat_map(|member| &member.dependencies).map(|file| file.hash.hex()));
        let bases = || manifests.iter().copied().map(Some).chain([None]);
        keys.extend(parts.iter().flat_map(|part: &Part| bases().map(|base| part.key(base))));
    }
    let layers: Vec<Digest> = keys.iter().filter_map(|key| build::cached_layer(&pipeline.build, *key)).collect();

    let mut blobs = Vec::new();
    for store in [pipeline.build.cache.blobs(), publish::local_layout(&pipeline.publish).blobs()] {
        for manifest in manifests.iter().filter(|digest| store.has(**digest)) {
            blobs.extend(Manifest::read(&store, *manifest)?.blobs()?.iter().map(|blob| blob.digest));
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
fn unload(cache: &Cache, needed: &Needed, dry_run: bool) -> Vec<String> {
    let notes = entries(&cache.loaded()).filter(|path| !is_needed(path, needed));
    let lines: BTreeSet<String> = notes
        .flat_map(fs_err::read_to_string)
        .flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>())
        .collect();
    let mut removed = Vec::new();
    for (kind, tag) in lines.iter().filter_map(|line| line.split_once(' ')) {
        let Ok(kind) = kind.parse() else { continue };
        for engine in Engine::installed(Some(kind)) {
            let goes = if dry_run { matches!(engine.image_id(tag), Ok(Some(_))) } else { engine.untag(tag).is_ok() };
            if goes {
                removed.push(tag.to_owned());
                break;
            }
        }
    }
    removed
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
