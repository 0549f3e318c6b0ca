//! One component to one layer: stage its inputs, let the engine build with no network, seal what comes out.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use context::Context;
use names::{Digest, Hasher};
use oci::Image;
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use store::archive::{self, Archive};
use store::{Store, tree};
use support::progress::{Progress, seconds_since};

use super::make_image;
use super::released::{ReleasedLayer, ReleasedLayers};
use crate::plan::{Base, Input, Part};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Layer {
    pub digest: Digest,
    pub size: u64,
    /// The hash before compression.
    pub diff_id: Digest,
}

pub(super) struct Built {
    pub layer: Layer,
    pub origin: Origin,
}

pub(super) enum Origin {
    Cache,
    Engine { seconds: f64 },
    Release(Box<ReleasedLayer>),
}

/// What was built here before, or else a release's layer, or else a new build.
pub(super) fn obtain(
    context: &Context,
    part: &Part,
    parent: Option<&Image>,
    released: &dyn ReleasedLayers,
) -> Result<Built> {
    let key = claim(context, part, parent);
    if let Some(layer) = built_before(context, key) {
        return Ok(Built { layer, origin: Origin::Cache });
    }
    match released.obtain(key, &part.title)? {
        Some(found) => Ok(Built { layer: found.layer()?, origin: Origin::Release(Box::new(found)) }),
        None => build(context, part, parent),
    }
}

pub(super) fn build(context: &Context, part: &Part, parent: Option<&Image>) -> Result<Built> {
    let key = claim(context, part, parent);
    let entry = cache_entry(context, key);
    // Two parts can share a builder, and two runs a cache: the second waits, then finds the first one's layer.
    let _lock = support::lock::at(&entry.with_extension("lock"), &format!("`{}`", part.title))?;
    if let Some(layer) = built_before(context, key) {
        return Ok(Built { layer, origin: Origin::Cache });
    }
    let start = Instant::now();
    let layer = make_layer(context, part, parent, &entry.with_extension("log"))
        .inspect_err(|error| say_failed(&context.progress, error))?;
    files::write_json(&entry.with_extension("json"), &layer)?;
    context.progress.say(format!("built `{}` in {} s", part.title, start.elapsed().as_secs()));
    Ok(Built { layer, origin: Origin::Engine { seconds: seconds_since(start) } })
}

/// Gives the part's key. A root needs the locked files to build it again, even if another root built it this time.
fn claim(context: &Context, part: &Part, parent: Option<&Image>) -> Digest {
    let key = part.key(parent.map(|parent| parent.digest));
    context.cache.claim(key);
    for lock in part.locks() {
        context.cache.claim(lock.digest());
        lock.files().iter().for_each(|file| context.cache.claim(file.hash));
    }
    part.workspace_crate.iter().flat_map(|member| &member.dependencies).for_each(|file| context.cache.claim(file.hash));
    key
}

fn built_before(context: &Context, key: Digest) -> Option<Layer> {
    let layer: Layer = files::read_json(&cache_entry(context, key).with_extension("json")).ok()?;
    context.cache.blobs().has(layer.digest).then_some(layer)
}

fn cache_entry(context: &Context, key: Digest) -> PathBuf {
    context.cache.components().join(key.hex())
}

pub fn cached_layer(context: &Context, key: Digest) -> Option<Digest> {
    files::read_json::<Layer>(&cache_entry(context, key).with_extension("json")).ok().map(|layer| layer.digest)
}

/// The error itself is printed only when every build has ended, which can be many minutes away.
pub fn say_failed(progress: &Progress, error: &Error) {
    let cause = error.message.lines().next().unwrap_or_default();
    progress.say(format!("{cause}; components that are still building will finish and be kept"));
}

/// Fills the cache with a part, unless it has to wait for the parent.
pub fn build_ahead(context: &Context, part: &Part) -> Result<()> {
    if matches!(part.base, Base::Parent) { Ok(()) } else { build(context, part, None).map(drop) }
}

/// Builds a part that is not a layer of the image, and unpacks it into `folder`.
pub fn unpack(context: &Context, part: &Part, parent: Option<&Image>, folder: &Path) -> Result<()> {
    let layer = build(context, part, parent)?.layer;
    let file = fs_err::File::open(context.cache.blobs().checked(layer.digest, "layer")?)?;
    tree::make_folder(folder)?;
    Ok(tar::Archive::new(flate2::read::GzDecoder::new(file)).unpack(folder)?)
}

fn make_layer(context: &Context, part: &Part, parent: Option<&Image>, log_path: &Path) -> Result<Layer> {
    let engine = context.engine_for(part.runs_on)?;
    let scratch = context.cache.scratch()?;
    let folder = scratch.path().join("context");
    let mut arguments =
        vec![("SOURCE_DATE_EPOCH", archive::EPOCH.to_string()), ("TARGET_PROCESSOR", part.platform.processor().into())];
    arguments.extend(prepare(context, part, parent, &folder)?.map(|base| ("BASE", base)));

    let task = context.progress.task(format!("building `{}`", part.title));
    let mut log = fs_err::File::create(log_path)?;
    let output = engine.build(&folder, part.runs_on, &arguments, scratch.path(), &mut |line| {
        task.detail(line);
        let _ = writeln!(log, "{line}");
    });
    let in_part = |error: Error| error.within(format_args!("component `{}`", part.title));
    let output = output.map_err(|error| in_part(error).hint(format!("the whole log is `{}`", log_path.display())))?;
    task.detail("sealing");
    let mut archive = Archive::default();
    archive.add(fs_err::File::open(output)?.into_file()).map_err(in_part)?;
    if part.runs_on != part.platform {
        refuse_builders_programs(&archive, part).map_err(in_part)?;
    }
    seal(&archive, part.compressed, &context.cache.blobs()).map_err(in_part)
}

/// This machine would run such a program beside the emulated ones, so acceptance cannot notice it.
fn refuse_builders_programs(archive: &Archive, part: &Part) -> Result<()> {
    // An ELF header has its processor in the last two of these bytes.
    let machine = part.runs_on.elf_machine().to_le_bytes();
    match archive.find_file::<20>(|header| header.starts_with(b"\x7fELF") && header.ends_with(&machine))? {
        Some(path) => {
            Err(Error::refused(format!("`/{path}` is for `{}`, and the image for `{}`", part.runs_on, part.platform))
                .hint("declare `ARG TARGET_PROCESSOR` in the Dockerfile and compile for it, or remove `cross`"))
        }
        None => Ok(()),
    }
}

/// Writes the build context to `folder`, loads what the part builds on, and gives that image's tag.
pub fn prepare(context: &Context, part: &Part, parent: Option<&Image>, folder: &Path) -> Result<Option<String>> {
    stage(context, part, folder)?;
    let builder;
    let (image, repository) = match (&part.base, parent) {
        (Base::Builder(plan), _) => {
            builder = make_image(context, plan, None)?;
            (&builder, plan.definition.name.local_repository())
        }
        (Base::Parent, Some(parent)) => (parent, "localhost/build-parent".to_owned()),
        _ => return Ok(None),
    };
    context.load(image, &repository)?;
    Ok(Some(image.reference(&repository).loaded_tag()))
}

/// The component's own files, and each lock under `inputs/ROLE`, which Dockerfiles mount at `/inputs`.
fn stage(context: &Context, part: &Part, folder: &Path) -> Result<()> {
    part.files.write(folder)?;
    let inputs = folder.join("inputs");
    tree::make_folder(&inputs)?;
    for Input { role, lock } in part.inputs() {
        lock.stage(&context.fetcher, &inputs.join(role), &format!("/inputs/{role}"))?;
    }
    if let Some(member) = &part.workspace_crate {
        context.fetcher.fetch(&member.name, &member.dependencies, None)?;
        context.fetcher.link_all(&member.dependencies, &inputs.join(&member.name).join("packages"))?;
        member.source.write(&inputs.join(&member.name).join("source"))?;
    }
    Ok(())
}

pub(super) fn seal(archive: &Archive, compressed: bool, blobs: &Store) -> Result<Layer> {
    let mut diff_id = None;
    let (digest, size) = blobs.add_with(|blob| {
        if !compressed {
            return archive.write(blob);
        }
        let mut plain = Hasher::new(archive::compress(blob));
        archive.write(&mut plain)?;
        let (digest, _, encoder) = plain.finish();
        diff_id = Some(digest);
        Ok(encoder.finish().map(drop)?)
    })?;
    Ok(Layer { digest, size, diff_id: diff_id.unwrap_or(digest) })
}
