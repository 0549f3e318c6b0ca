//! Frees what this root has used, and neither its sources nor its records need. What another root of the same cache has
//! used stays.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use build::{Part, Saved};
use catalog::{Catalog, Record};
use definitions::Definition;
use engine::Engine;
use locks::Locked;
use names::{Digest, Platform};
use oci::Manifest;
use orchestrator::Pipeline;
use report::Result;
use serde::Serialize;
use store::Cache;
use store::claims::{Hashes, Other};

/// An entry of the cache is named by at least this many digits of a hash.
const SHORTEST_NAME: usize = 16;

#[derive(Clone, Copy)]
pub struct Options {
    pub dry_run: bool,
    /// This frees orphans too: what only roots that are gone have used, or no root that the cache knows.
    pub orphans: bool,
}

#[derive(Default, Serialize)]
pub struct Freed {
    pub files: usize,
    pub bytes: u64,
    pub engine_images: Vec<String>,
    /// The orphans that stay have this size.
    pub orphan_bytes: u64,
}

pub fn collect(pipeline: &Pipeline, options: Options) -> Result<Freed> {
    // What an unreadable definition needs is not known.
    pipeline.sources.definitions.refuse_faults()?;
    let cache = &pipeline.context.cache;
    let claims = cache.lock_exclusively()?;
    let _catalog = pipeline.context.catalog.lock()?;
    let needed = needed(pipeline)?;
    let own = claims.own();
    let (present, gone): (Vec<Other>, Vec<Other>) = claims.others()?.into_iter().partition(|other| other.root.exists());
    let is_in_use = |name: &str| is_among(name, &needed) || present.iter().any(|other| is_among(name, &other.hashes));
    // A root that is gone may only have been moved, or be on a disk that is not mounted.
    let is_orphan = |name: &str| !is_among(name, &own) || gone.iter().any(|other| is_among(name, &other.hashes));

    let mut freed = Freed::default();
    let mut unwanted = Vec::new();
    for (path, name) in cache.collectable().iter().flat_map(|folder| hashed_entries(folder)) {
        if is_in_use(&name) {
            continue;
        }
        if is_orphan(&name) && !options.orphans {
            freed.orphan_bytes += size(&path);
        } else {
            unwanted.push(path);
        }
    }
    freed.engine_images = unload(cache, &unwanted, options.dry_run);
    let layout = publish::local_layout(&pipeline.context);
    let in_layout = hashed_entries(&layout.blobs().folder().join("sha256"));
    unwanted.extend(in_layout.filter(|(_, name)| !is_among(name, &needed)).map(|(path, _)| path));
    freed.files = unwanted.len();
    freed.bytes = unwanted.iter().map(|path| size(path)).sum();
    if options.dry_run {
        return Ok(freed);
    }

    for path in &unwanted {
        if path.is_dir() { fs_err::remove_dir_all(path)? } else { fs_err::remove_file(path)? }
    }
    layout.tidy()?;
    cache.sweep();
    claims.replace(&needed)?;
    if options.orphans {
        gone.iter().try_for_each(|other| fs_err::remove_file(&other.file))?;
    }
    Ok(freed)
}

fn needed(pipeline: &Pipeline) -> Result<Hashes> {
    let catalog = pipeline.catalog()?;
    // Withdrawn releases count too: they are what an investigation starts from.
    let mut manifests: Vec<Digest> = catalog.records().flat_map(|record| manifests_of(&catalog, record)).collect();
    let mut locks: Vec<Digest> = catalog.records().flat_map(|record| record.locks.values().copied()).collect();
    let mut names = Hashes::new();
    for lock in locks::read_all(&pipeline.sources.root)? {
        names.extend(lock.files().iter().map(|file| file.hash.hex()));
        locks.push(lock.digest());
    }
    locks.extend(locks::own_tools(&pipeline.context)?.iter().map(Locked::digest));
    // Debian drops old files, so the store may hold the only copy that can still rebuild a release.
    names.extend(locks.iter().flat_map(|lock| pipeline.context.fetcher.files_of(*lock)).map(|hash| hash.hex()));

    let mut keys: Vec<Digest> = catalog.records().flat_map(|record| record.components.values().copied()).collect();
    let definitions = &pipeline.sources.definitions;
    for outputs in Platform::ALL.map(|platform| pipeline.context.outputs.for_platform(platform)) {
        let saved = definitions.iter().filter_map(|definition| Saved::last(&outputs, &definition.name));
        manifests.extend(saved.map(|saved| saved.digest));
    }
    for definition in definitions.iter() {
        let parts = parts_of(pipeline, definition)?;
        let crates = parts.iter().filter_map(|part| part.workspace_crate.as_ref());
        names.extend(crates.flat_map(|member| &member.dependencies).map(|file| file.hash.hex()));
        let bases = || manifests.iter().copied().map(Some).chain([None]);
        keys.extend(parts.iter().flat_map(|part: &Part| bases().map(|base| part.key(base))));
    }
    let layers: Vec<Digest> = keys.iter().filter_map(|key| build::cached_layer(&pipeline.context, *key)).collect();

    let mut blobs = Vec::new();
    for store in [pipeline.context.cache.blobs(), publish::local_layout(&pipeline.context).blobs()] {
        for manifest in manifests.iter().filter(|digest| store.has(**digest)) {
            blobs.extend(Manifest::read(&store, *manifest)?.blobs()?.iter().map(|blob| blob.digest));
        }
    }
    let indexes = publish::local_layout(&pipeline.context).indexes()?;
    names.extend([manifests, indexes, locks, keys, layers, blobs].concat().iter().map(Digest::hex));
    Ok(names)
}

/// A builder has whichever platforms its locks are resolved for.
fn parts_of(pipeline: &Pipeline, definition: &Definition) -> Result<Vec<Part>> {
    let for_platform = |platform| build::all_parts(&pipeline.sources, definition, platform);
    if definition.builder {
        return Ok(Platform::ALL.into_iter().flat_map(for_platform).flatten().collect());
    }
    let platforms = pipeline.sources.definitions.platforms_of(definition);
    Ok(platforms.into_iter().map(for_platform).collect::<Result<Vec<_>>>()?.concat())
}

fn manifests_of<'a>(catalog: &'a Catalog, record: &'a Record) -> impl Iterator<Item = Digest> {
    catalog.evidence(record).map(|attachment| attachment.manifest).chain([record.manifest_digest])
}

/// Lists each entry whose name has a hash or the start of one, with those digits. Any other is not the pipeline's.
fn hashed_entries(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    let is_hash = |part: &&str| part.len() >= SHORTEST_NAME && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    entries(folder).filter_map(move |path| {
        let digits = path.file_name()?.to_str()?.split(['.', '-']).find(is_hash)?.to_owned();
        Some((path, digits))
    })
}

/// The digits may be just the start of a hash.
fn is_among(digits: &str, hashes: &Hashes) -> bool {
    hashes.range(digits.to_owned()..).next().is_some_and(|hash| hash.starts_with(digits))
}

/// Removes the tags that this cache gave to the unwanted images. One that is in use stays.
fn unload(cache: &Cache, unwanted: &[PathBuf], dry_run: bool) -> Vec<String> {
    let notes = unwanted.iter().filter(|path| path.starts_with(cache.loaded()));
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
