//! One component to one layer: stage its inputs, let the engine build with no network, seal what comes out.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use catalog::{Digest, Hasher};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};

use super::plan::{Base, Part};
use super::{ParentImage, make_image};
use crate::archive::{self, Archive};
use crate::oci::Image;
use crate::progress::seconds_since;
use crate::project::Project;
use crate::store::Store;
use crate::tree;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Layer {
    pub digest: Digest,
    pub size: u64,
    /// The hash before compression.
    pub diff_id: Digest,
}

pub(super) struct Built {
    pub layer: Layer,
    /// `None` when it came from the cache.
    pub seconds: Option<f64>,
}

pub(super) fn build(project: &Project, part: &Part, parent: &ParentImage<'_>) -> Result<Built> {
    let parent = if matches!(part.base, Base::Parent) { parent()? } else { None };
    let entry = cache_entry(project, part.key(parent.map(|parent| parent.digest)));
    // Two parts can share a builder, and two runs a cache: the second waits, then finds the first one's layer.
    let _hold =
        files::hold(&entry.with_extension("lock"), || project.progress.say(format!("waiting for `{}`", part.title)))?;
    let cached = files::read_json::<Layer>(&entry.with_extension("json")).ok();
    if let Some(layer) = cached.filter(|layer| project.blobs().has(layer.digest)) {
        return Ok(Built { layer, seconds: None });
    }
    let start = Instant::now();
    let layer = make_layer(project, part, parent, &entry.with_extension("log"))
        .inspect_err(|error| say_failed(project, error))?;
    files::write_json(&entry.with_extension("json"), &layer)?;
    project.progress.say(format!("built `{}` in {} s", part.title, start.elapsed().as_secs()));
    Ok(Built { layer, seconds: Some(seconds_since(start)) })
}

fn cache_entry(project: &Project, key: Digest) -> PathBuf {
    project.cache.join("components").join(key.hex())
}

pub fn cached_layer(project: &Project, key: Digest) -> Option<Digest> {
    files::read_json::<Layer>(&cache_entry(project, key).with_extension("json")).ok().map(|layer| layer.digest)
}

/// The error itself is printed only when every build has ended, which can be many minutes away.
pub(super) fn say_failed(project: &Project, error: &Error) {
    let cause = error.message.lines().next().unwrap_or_default();
    project.progress.say(format!("{cause}; components that are still building will finish and be kept"));
}

/// Fills the cache with a part, unless it has to wait for the parent.
pub fn build_ahead(project: &Project, part: &Part) -> Result<()> {
    if matches!(part.base, Base::Parent) { Ok(()) } else { build(project, part, &|| Ok(None)).map(drop) }
}

/// Builds a part that is not a layer of the image, and unpacks it into `folder`.
pub fn unpack(project: &Project, part: &Part, parent: Option<&Image>, folder: &Path) -> Result<()> {
    let layer = build(project, part, &|| Ok(parent))?.layer;
    let file = fs_err::File::open(project.blobs().checked(layer.digest, "layer")?)?;
    tree::make_folder(folder)?;
    Ok(tar::Archive::new(flate2::read::GzDecoder::new(file)).unpack(folder)?)
}

fn make_layer(project: &Project, part: &Part, parent: Option<&Image>, log_path: &Path) -> Result<Layer> {
    let engine = project.engine()?;
    let scratch = project.scratch()?;
    let context = scratch.path().join("context");
    let mut arguments = vec![("SOURCE_DATE_EPOCH", archive::EPOCH.to_string())];
    arguments.extend(prepare(project, part, parent, &context)?.map(|base| ("BASE", base)));

    let task = project.progress.task(format!("building `{}`", part.title));
    let mut log = fs_err::File::create(log_path)?;
    let output = engine.build(&context, &arguments, scratch.path(), |line| {
        task.detail(line);
        let _ = writeln!(log, "{line}");
    });
    let in_part = |error: Error| error.within(format_args!("component `{}`", part.title));
    let output = output.map_err(|error| in_part(error).hint(format!("the whole log is `{}`", log_path.display())))?;
    task.detail("sealing");
    let mut archive = Archive::default();
    archive.add(fs_err::File::open(output)?.into_file()).map_err(in_part)?;
    seal(&archive, part.compressed, &project.blobs()).map_err(in_part)
}

/// Writes the build context, loads what the part builds on, and gives that image's tag.
pub fn prepare(project: &Project, part: &Part, parent: Option<&Image>, context: &Path) -> Result<Option<String>> {
    stage(project, part, context)?;
    let builder;
    let (image, repository) = match (&part.base, parent) {
        (Base::Builder(plan), _) => {
            builder = make_image(project, plan, &|| Ok(None))?.0;
            (&builder, plan.definition.name.local_repository())
        }
        (Base::Parent, Some(parent)) => (parent, "localhost/build-parent".to_owned()),
        _ => return Ok(None),
    };
    image.load(project, &repository)?;
    Ok(Some(image.reference(&repository).loaded_tag()))
}

/// The component's own files, and each lock under `inputs/NAME`, which Dockerfiles mount at `/inputs`.
fn stage(project: &Project, part: &Part, context: &Path) -> Result<()> {
    part.files.write(context)?;
    let inputs = context.join("inputs");
    tree::make_folder(&inputs)?;
    for lock in part.own_locks() {
        lock.stage(&project.fetcher, &inputs.join(lock.name()), &format!("/inputs/{}", lock.name()))?;
    }
    if let Some(member) = &part.workspace_crate {
        project.fetcher.fetch(&member.name, &member.dependencies, None)?;
        project.fetcher.link_all(&member.dependencies, &inputs.join(&member.name).join("packages"))?;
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
