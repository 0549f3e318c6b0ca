//! `bench pipeline`. Ours runs as the program that users start, on a copy of the sources.

use std::path::{Path, PathBuf};
use std::process::Command;

use catalog::Scope;
use definitions::Definition;
use engine::Kind;
use names::Digest;
use oci::registry::Access;
use oci::{Blob, Image, Layout, Manifest};
use orchestrator::reproduce;
use publish::Publisher;
use report::{Error, Result};
use support::process;

use super::edit::Edit;
use super::registry::Registry;
use super::{Row, cold, medians, monolith, seconds};
use crate::project::Project;

/// What can be measured alone.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    /// A build with nothing changed
    Unchanged,
    /// From an edit of the last component to a pushed image
    Edit,
    /// The first push and its memory
    Push,
    /// The checks, side by side and one by one
    Verification,
    /// From that edit to a candidate, with an empty cache. Its baseline compiles everything
    Reuse,
}

struct Bench<'a> {
    project: &'a Project,
    image: &'a str,
    /// Holds `sources`, `context` and `layout`.
    folder: &'a Path,
    registry: PathBuf,
    skopeo: PathBuf,
}

/// One run of each, since they take minutes.
fn verification(project: &Project, definition: &Definition) -> Result<Row> {
    const MOST_OF_SERIAL: f64 = 0.6;
    let pipeline = project.prepared_pipeline(definition, Scope::Local)?;
    let candidate = pipeline.build(definition, None, &Publisher::local())?;
    // Neither run should pay for a compile or for loading the image.
    verify::program::make_ahead(&pipeline.context, &pipeline.sources, definition)?;
    pipeline.context.load(candidate.image(), &definition.name.local_repository())?;
    let time = |one_at_a_time| {
        seconds(|| pipeline.try_out(&candidate, &verify::Selection { one_at_a_time, ..Default::default() }))
    };
    Ok(Row::new(
        "verification, beside the same checks one by one",
        "s",
        (time(false)?, time(true)?),
        1.0 / MOST_OF_SERIAL,
    ))
}

pub fn run(project: &Project, definition: &Definition, runs: u8, parts: &[Part]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    if parts.iter().any(|part| matches!(part, Part::Unchanged | Part::Edit | Part::Push)) {
        rows.extend(with_warm_caches(project, definition, runs, parts)?);
    }
    if parts.contains(&Part::Verification) {
        rows.push(verification(project, definition)?);
    }
    if parts.contains(&Part::Reuse) {
        rows.push(cold::edit_to_candidate(project, definition)?);
    }
    Ok(rows)
}

fn with_warm_caches(project: &Project, definition: &Definition, runs: u8, parts: &[Part]) -> Result<Vec<Row>> {
    let pipeline = project.prepared_pipeline(definition, Scope::Local)?;
    let candidate = pipeline.build(definition, None, &Publisher::local())?;
    let scratch = project.context.cache.scratch()?;
    let folder = scratch.path();
    let registry = locks::install_tools(&project.context, "test-registry")?.join("docker-registry");
    let skopeo = locks::install_tools(&project.context, "test-tools")?.join("skopeo");
    let bench = Bench { project, image: definition.name.as_str(), folder, registry, skopeo };
    reproduce::inputs(&pipeline.sources, candidate.plan())?.write(&folder.join("sources"))?;
    fs_err::os::unix::fs::symlink(pipeline.context.catalog.path(), folder.join("sources/catalog"))?;
    if parts.contains(&Part::Unchanged) || parts.contains(&Part::Edit) {
        monolith::write(&pipeline.context, &candidate, &folder.join("context"))?;
        let _task = project.context.progress.task("warming the engine's cache, which the first time is a whole build");
        bench.engine_build()?;
        bench.build()?;
    }
    let _task = project.context.progress.task("measuring");
    let mut rows = Vec::new();
    if parts.contains(&Part::Unchanged) {
        let unchanged = medians(runs, || Ok((seconds(|| bench.build())?, seconds(|| bench.engine_build())?)))?;
        rows.push(Row::new("build with nothing changed", "s", unchanged, 10.0));
    }
    if parts.contains(&Part::Edit) {
        let (edit, layers_sent) = bench.edit_and_push(definition, runs)?;
        rows.push(Row::new("edit of the last component to pushed image", "s", edit, 3.0));
        rows.push(Row::new("layers sent after that edit, beside one", "layers", (layers_sent, 1.0), 1.0));
    }
    if parts.contains(&Part::Push) {
        let (first_push, memory) = bench.first_push(candidate.image(), runs)?;
        rows.push(Row::new("first push, beside skopeo", "s", first_push, 1.0));
        // Several transfers at once take a little more than one.
        rows.push(Row::new("peak memory of that push, beside one of 1 MiB", "MiB", memory, 0.8));
    }
    Ok(rows)
}

impl Bench<'_> {
    fn xtask(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(arguments)
            .arg("--root")
            .arg(self.folder.join("sources"))
            .arg("--cache-dir")
            .arg(self.project.context.cache.folder());
        command.args(["--engine", self.project.engine()?.kind.name()]);
        process::read(command)
    }

    fn build(&self) -> Result<Digest> {
        self.xtask(&["build", self.image])?.trim().parse()
    }

    /// The layers sent, and the peak memory in MiB.
    fn push(&self, digest: Digest, registry: &Registry) -> Result<(f64, f64)> {
        let said = self.xtask(&["bench", "push", &digest.to_string(), &format!("{}/ours", registry.host)])?;
        serde_json::from_str(&said)
            .map_err(|error| Error::environment(format!("cannot read the push's figures: {error}")))
    }

    fn baseline_tag(&self) -> String {
        format!("localhost/bench-baseline:{}", self.image.replace('/', "-"))
    }

    fn engine_build(&self) -> Result<String> {
        process::read(self.project.engine()?.cached_build(&self.folder.join("context"), &self.baseline_tag()))
    }

    fn engine_push(&self, registry: &Registry) -> Result<String> {
        let engine = self.project.engine()?;
        let name = format!("{}/baseline", registry.host);
        engine.tag(&self.baseline_tag(), &name)?;
        let mut push = engine.command();
        push.arg("push").args((engine.kind == Kind::Podman).then_some("--tls-verify=false")).arg(&name);
        let pushed = process::read(push);
        engine.untag(&name).and(pushed)
    }

    fn edit_and_push(&self, definition: &Definition, runs: u8) -> Result<((f64, f64), f64)> {
        let registry = Registry::start(&self.registry, |_| {})?;
        self.push(self.build()?, &registry)?;
        self.engine_push(&registry)?;
        let edit = Edit::of(self.project, definition)?;
        let ours = self.folder.join("sources").join(&edit.folder);
        let theirs = self.folder.join("context").join(&edit.component);
        let mut layers_sent: f64 = 0.0;
        let times = medians(runs, || {
            edit.apply(&[&ours, &theirs])?;
            let ours =
                seconds(|| self.push(self.build()?, &registry).map(|(sent, _)| layers_sent = layers_sent.max(sent)))?;
            Ok((ours, seconds(|| self.engine_build().and_then(|_| self.engine_push(&registry)))?))
        })?;
        Ok((times, layers_sent))
    }

    /// The times, and the peak memory for this image and for a small one.
    fn first_push(&self, image: &Image, runs: u8) -> Result<((f64, f64), (f64, f64))> {
        let layout = Layout::at(&self.folder.join("layout"));
        image.copy_to(&layout.blobs())?;
        layout.name("image", Some(&image.manifest))?;
        let registry = Registry::start(&self.registry, |_| {})?;
        let mut peak = 0.0;
        let empty = || fs_err::remove_dir_all(registry.storage()).or(Ok::<_, Error>(()));
        let times = medians(runs, || {
            empty()?;
            let ours = seconds(|| self.push(image.digest, &registry).map(|(_, memory)| peak = memory.max(peak)))?;
            empty()?;
            let mut skopeo = Command::new(&self.skopeo);
            skopeo.args([
                "--insecure-policy",
                "copy",
                "--preserve-digests",
                "--dest-tls-verify=false",
                "oci:layout:image",
            ]);
            skopeo.arg(format!("docker://{}/baseline", registry.host)).current_dir(self.folder);
            Ok((ours, seconds(|| process::read(skopeo))?))
        })?;
        let (_, small_peak) = self.push(small_twin(self.project, image)?, &registry)?;
        Ok((times, (peak, small_peak)))
    }
}

/// The same image with each layer replaced by 1 MiB. It is only pushed, never run.
fn small_twin(project: &Project, image: &Image) -> Result<Digest> {
    let blobs = project.context.cache.blobs();
    let mut manifest = image.manifest.as_image()?.clone();
    for (number, layer) in manifest.layers_mut().iter_mut().enumerate() {
        let blob = Blob::from(blobs.add(&vec![number as u8; 1 << 20])?);
        *layer = blob.descriptor(layer.media_type().clone());
    }
    let (digest, _) = blobs.add(&Manifest::of_image(&manifest)?.bytes)?;
    Ok(digest)
}

pub fn push(project: &Project, digest: Digest, repository: &str) -> Result<()> {
    let image = Image::open(&project.context.cache.blobs(), digest)?;
    let sent = project.context.registries.open(repository, Access::Anonymous)?.push(&image, None)?;
    let status = fs_err::read_to_string("/proc/self/status")?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<f64>().ok());
    println!("[{sent}, {}]", peak.unwrap_or(f64::NAN) / 1024.0);
    Ok(())
}
