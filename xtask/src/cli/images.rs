//! The commands that take an image through the stages.

use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;

use catalog::{Metrics, Reference, Scope};
use engine::Sandbox;
use report::{Result, files};
use serde_json::json;

use super::print;
use crate::build::{self, Candidate};
use crate::definition::Definition;
use crate::project::Project;
use crate::publish::{self, Publisher};
use crate::release;
use crate::verify::{self, Selection, Suite, Verified, shipped};
use crate::{process, reproduce, setup};

#[derive(clap::Args)]
pub struct Named {
    /// `FAMILY/LINE` [default: the image whose image.toml says `default = true`]
    image: Option<String>,
}

impl Named {
    pub fn definition(&self, project: &Project) -> Result<Definition> {
        project.definitions()?.image_or_default(self.image.as_deref()).cloned()
    }
}

#[derive(clap::Args)]
struct ToBuild {
    #[command(flatten)]
    image: Named,
    /// Build on this accepted release [default: the newest whose inputs still match]
    #[arg(long, value_name = "REPOSITORY@DIGEST")]
    parent: Option<String>,
}

impl ToBuild {
    fn prepare(&self, project: &Project, scope: Scope) -> Result<(Definition, Option<Reference>)> {
        let definition = self.image.definition(project)?;
        let parent = self.parent.as_deref().map(str::parse).transpose()?;
        if let Some(parent) = &parent {
            project.warn_if_deprecated(build::Parent::accepted(project, &definition, parent)?.image.digest)?;
        }
        setup::prepare(project, &definition, scope)?;
        Ok((definition, parent))
    }
}

#[derive(clap::Args)]
pub struct Build {
    #[command(flatten)]
    image: ToBuild,
    /// Also load the candidate into the engine under this name
    #[arg(long, value_name = "NAME")]
    tag: Option<String>,
    /// Also write the inventory and metrics to this file
    #[arg(long, value_name = "FILE")]
    inventory: Option<PathBuf>,
}

impl Build {
    pub fn run(self, project: &Project) -> Result<()> {
        let (definition, parent) = self.image.prepare(project, Scope::Local)?;
        let candidate = build::build(project, &definition, parent.as_ref(), &Publisher::local())?;
        if let Some(path) = &self.inventory {
            files::write_json(path, &candidate.report())?;
        }
        if let Some(tag) = &self.tag {
            project.engine()?.tag(&candidate.image().load(project, &definition.name.local_repository())?, tag)?;
        }
        say_sizes(project, candidate.metrics());
        print(project, &candidate.report(), [candidate.image().digest.to_string()])
    }
}

#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    image: Named,
    #[command(flatten)]
    selection: Selection,
}

impl Verify {
    pub fn run(self, project: &Project) -> Result<()> {
        let candidate = Candidate::last_built(project, &self.image.definition(project)?)?;
        if !self.selection.is_whole() {
            let checks = Suite::for_candidate(project, &candidate)?.try_out(project, &candidate, &self.selection)?;
            let digest = candidate.image().digest;
            let summary = json!({ "image": candidate.name(), "digest": digest, "checks": checks, "evidence": null });
            let line = format!("{digest} passed {}; this run made no evidence", report::count(checks.len(), "check"));
            return print(project, &summary, [line]);
        }
        let verified = verify::verify(project, candidate)?;
        let evidence = verified.evidence();
        let (checks, path) = (&evidence.acceptance.checks, verify::evidence_path(project, &evidence.image));
        let summary = json!({ "image": evidence.image, "digest": evidence.digest, "checks": checks, "evidence": path.to_string_lossy() });
        print(
            project,
            &summary,
            [format!("{} passed {} checks; the evidence is {}", evidence.digest, checks.len(), path.display())],
        )
    }
}

#[derive(clap::Args)]
pub struct Shell {
    #[command(flatten)]
    image: Named,
    /// What to run in place of `sh`
    #[arg(last = true)]
    command: Vec<String>,
}

impl Shell {
    pub fn run(self, project: &Project) -> Result<()> {
        let candidate = Candidate::last_built(project, &self.image.definition(project)?)?;
        let image = candidate.image().load(project, &candidate.name().local_repository())?;
        let command = if self.command.is_empty() { vec!["sh".to_owned()] } else { self.command };
        let (engine, sandbox) = (project.engine()?, Sandbox { image, ..Sandbox::default() }.running(&command));
        let mut run = engine.command();
        run.arg("run").args(std::io::stdin().is_terminal().then_some("--tty")).args(sandbox.create_arguments(engine)?);
        // It returns only if the engine could not be started.
        Err(run.stdin(Stdio::inherit()).exec().into())
    }
}

#[derive(clap::Args)]
pub struct Publish {
    #[command(flatten)]
    image: Named,
    #[command(flatten)]
    publication: publish::Options,
}

impl Publish {
    pub fn run(self, project: &Project) -> Result<()> {
        let definition = self.image.definition(project)?;
        let publisher = Publisher::prepare(project, self.publication)?;
        let verified = Verified::from_evidence(project, Candidate::last_built(project, &definition)?)?;
        announce(
            project,
            &publisher,
            &definition,
            &release::publish_verified(project, &publisher, &verified, publisher.bump())?,
        )
    }
}

#[derive(clap::Args)]
pub struct Release {
    #[command(flatten)]
    image: ToBuild,
    #[command(flatten)]
    publication: publish::Options,
}

impl Release {
    pub fn run(self, project: &Project) -> Result<()> {
        let publisher = Publisher::prepare(project, self.publication)?;
        let (definition, parent) = self.image.prepare(project, publisher.scope())?;
        announce(
            project,
            &publisher,
            &definition,
            &release::build_and_release(project, &publisher, &definition, parent.as_ref())?,
        )
    }
}

#[derive(clap::Args)]
pub struct Adopt {
    /// The line whose checks it must pass
    image: String,
    /// An image, or an index that has one for `linux/amd64`
    #[arg(value_name = "REPOSITORY@DIGEST")]
    source: String,
    #[command(flatten)]
    publication: publish::Options,
}

impl Adopt {
    pub fn run(self, project: &Project) -> Result<()> {
        let (definition, source) = (project.definitions()?.image(&self.image)?.clone(), self.source.parse()?);
        let publisher = Publisher::prepare(project, self.publication)?;
        let candidate = Candidate::adopt(project, &definition, &source)?;
        announce(project, &publisher, &definition, &release::release(project, &publisher, candidate, publisher.bump())?)
    }
}

#[derive(clap::Args)]
pub struct Reproduce {
    #[command(flatten)]
    image: ToBuild,
}

impl Reproduce {
    pub fn run(self, project: &Project) -> Result<()> {
        let (definition, parent) = self.image.prepare(project, Scope::Local)?;
        let digest = reproduce::reproduce(project, &definition, parent.as_ref())?;
        project.progress.say("both builds have the same digest");
        print(project, &json!({ "image": definition.name, "digest": digest }), [digest.to_string()])
    }
}

#[derive(clap::Args)]
pub struct Load {
    #[arg(value_name = "REPOSITORY@DIGEST")]
    release: String,
}

impl Load {
    pub fn run(self, project: &Project) -> Result<()> {
        let (reference, catalog): (Reference, _) = (self.release.parse()?, project.catalog()?);
        catalog.index().find(reference.digest)?;
        let record = crate::upkeep::named_record(&catalog, &self.release)?;
        build::obtain(project, record)?.load(project, &reference.repository)?;
        print(project, &json!({ "reference": reference, "tag": reference.loaded_tag() }), [reference.loaded_tag()])
    }
}

/// Leaves the release in the engine, and prints how to use it.
fn announce(
    project: &Project,
    publisher: &Publisher,
    definition: &Definition,
    release: &release::Release,
) -> Result<()> {
    let record = &release.record;
    if !release.is_new {
        publisher.warn_of_unused_flags(record);
    }
    release.image.load(project, &record.repository)?;
    say_sizes(project, &record.metrics);

    let (reference, path) = (record.reference(), project.catalog()?.record_path(record));
    let usage = shipped::usage(project, definition, &reference)?;
    let state = if release.is_new { "released" } else { "already released" };
    let lines = [
        format!("{} {} is {state}", record.image, record.version),
        format!("digest: {reference}"),
        format!("record: {}", path.display()),
        format!("scan:   {}", record.scan),
        format!("proof:  SBOM, scan, acceptance and provenance, {}", record.signer),
        format!("use it: {}", process::command_line(&usage)),
    ];
    let summary = json!({
        "image": record.image,
        "version": record.version,
        "reference": reference,
        "digest": record.manifest_digest,
        "new": release.is_new,
        "record": path.to_string_lossy(),
        "scan": record.scan,
        "signer": record.signer,
        "usage": usage,
    });
    print(project, &summary, lines)
}

fn say_sizes(project: &Project, metrics: &Metrics) {
    let mib = |bytes: u64| bytes as f64 / f64::from(1 << 20);
    let rows = metrics.layers.iter().map(|layer| (layer.name.as_str(), layer.unpacked_bytes, layer.compressed_bytes));
    let total = rows.clone().fold(("total", 0, 0), |sum, row| (sum.0, sum.1 + row.1, sum.2 + row.2));
    for (name, unpacked, compressed) in rows.chain([total]) {
        project.progress.say(format!(
            "  {name:<12} {:>7.1} MiB unpacked, {:>6.1} MiB compressed",
            mib(unpacked),
            mib(compressed)
        ));
    }
}
