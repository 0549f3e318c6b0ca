//! A machine with an empty cache, from an edit to a candidate: with the layers of a tracked release, and without.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use catalog::{CatalogFolder, Location, Record, Scope};
use definitions::Definition;
use names::Reference;
use oci::registry::Access;
use orchestrator::{Pipeline, reproduce};
use publish::Publisher;
use report::{Error, Result, files};
use store::Cache;
use support::process;

use super::Row;
use super::edit::Edit;
use super::registry::Registry;
use crate::project::Project;

/// One run of each, since the baseline compiles everything.
pub(super) fn edit_to_candidate(project: &Project, definition: &Definition) -> Result<Row> {
    let edit = Edit::of(project, definition)?;
    let pipeline = project.prepared_pipeline(definition, Scope::Local)?;
    let release = pipeline.release(definition, None, &Publisher::local())?;
    let program = locks::install_tools(&project.context, "test-registry")?.join("docker-registry");
    let registry = Registry::start(&program, |_| {})?;
    let scratch = project.context.cache.scratch()?;
    let root = scratch.path().join("sources");
    reproduce::inputs(&pipeline.sources, &pipeline.plan(definition)?)?.write(&root)?;
    track(&pipeline, &release.record, &registry, &CatalogFolder::of_root(&root))?;
    edit.apply(&[&root.join(&edit.folder)])?;

    let (ours, with_reuse) = build_with_empty_cache(project, definition, &root, &[])?;
    project.context.progress.say(format!("with the release's layers, the candidate took {ours:.1} s"));
    if with_reuse.metrics.cache_misses != [edit.component.as_str()] {
        let built = with_reuse.metrics.cache_misses.join(", ");
        return Err(Error::mismatch("the components that were built", &edit.component, built));
    }
    let (baseline, from_locks) = build_with_empty_cache(project, definition, &root, &["--no-reuse"])?;
    if with_reuse.digest != from_locks.digest {
        return Err(Error::mismatch("the reused layers gave another image", from_locks.digest, with_reuse.digest)
            .hint(format!("`cargo xtask reproduce {}` lists the files that differ", definition.name)));
    }
    Ok(Row::new("edit to candidate with an empty cache, beside no reuse", "s", (ours, baseline), 10.0))
}

/// Puts a release and its ancestors into `registry`, and their records into a scratch catalog. A release to the
/// registry would end with the same, after running acceptance on each again.
fn track(pipeline: &Pipeline, release: &Record, registry: &Registry, scratch: &CatalogFolder) -> Result<()> {
    let catalog = pipeline.catalog()?;
    let mut parent: Option<Reference> = None;
    for record in catalog.lineage(release).into_iter().rev() {
        let repository = format!("{}/bench/{}", registry.host, record.image.family());
        let image = publish::obtain(&pipeline.context, record)?;
        pipeline.context.registries.open(&repository, Access::Anonymous)?.push(&image, None)?;
        // The record can be older than an edit that changed a key and no byte.
        let plan = pipeline.plan(pipeline.sources.definitions.image(record.image.as_str())?)?;
        let base = parent.as_ref().map(|parent| parent.digest);
        let tracked = Record {
            repository,
            published: Location::Registry { private: false },
            parent,
            build_key: Some(plan.key(base)),
            components: plan.component_keys(base),
            reused: Default::default(),
            ..record.clone()
        };
        files::write_json(&scratch.read()?.record_path(&tracked), &tracked)?;
        parent = Some(tracked.reference());
    }
    Ok(())
}

fn build_with_empty_cache(
    project: &Project,
    definition: &Definition,
    root: &Path,
    flags: &[&str],
) -> Result<(f64, build::Report)> {
    let _task =
        project.context.progress.task(format!("with an empty cache: {}", [&["build"], flags].concat().join(" ")));
    let folder = project.context.cache.scratch()?;
    let cache = Cache::open(Some(folder.path()))?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["build", definition.name.as_str(), "--json"]).args(flags);
    command.arg("--root").arg(root).arg("--cache-dir").arg(cache.folder());
    command.args(["--engine", project.engine()?.kind.name()]);
    for mirror in &project.options.mirror {
        command.args(["--mirror", mirror]);
    }
    let start = Instant::now();
    let said = process::read(command);
    let seconds = start.elapsed().as_secs_f64();
    keep_notes_of_loaded_images(&cache, &project.context.cache)?;
    let report = serde_json::from_str(&said?)
        .map_err(|error| Error::environment(format!("cannot read the build's report: {error}")))?;
    Ok((seconds, report))
}

/// So that `gc` can free what the run has left in the engine.
fn keep_notes_of_loaded_images(from: &Cache, to: &Cache) -> Result<()> {
    for note in fs_err::read_dir(from.loaded()).into_iter().flatten() {
        let note = note?;
        files::lock(&to.loaded().join(note.file_name()), || {})?.write_all(&fs_err::read(note.path())?)?;
    }
    Ok(())
}
