//! The commands that take an image through the stages.

use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;

use build::Candidate;
use catalog::Scope;
use definitions::Definition;
use engine::Sandbox;
use names::Reference;
use orchestrator::{Pipeline, reproduce};
use publish::Publisher;
use report::{Result, files};
use serde_json::json;
use verify::Selection;

use super::announce::say_sizes;
use super::flags::{Named, ToBuild};
use super::print;
use crate::project::Project;

fn prepare(project: &Project, image: &ToBuild) -> Result<(Pipeline, Definition, Option<Reference>)> {
    let definition = image.image.definition(project)?;
    let parent = image.parent(project, &definition, &[project.context.platform])?;
    Ok((project.prepared_pipeline(&definition, Scope::Local)?, definition, parent))
}

/// What `build` last made for the platform that is asked for.
fn last_built(project: &Project, pipeline: &Pipeline, image: &Named) -> Result<Candidate> {
    project.emulate(project.one_platform()?.as_slice())?;
    pipeline.last_built(&image.definition(project)?)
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
        let (pipeline, definition, parent) = prepare(project, &self.image)?;
        let candidate = pipeline.build(&definition, parent.as_ref(), &Publisher::local())?;
        if let Some(path) = &self.inventory {
            files::write_json(path, &candidate.report())?;
        }
        if let Some(tag) = &self.tag {
            project
                .engine()?
                .tag(&pipeline.context.load(candidate.image(), &definition.name.local_repository())?, tag)?;
        }
        say_sizes(project, candidate.metrics());
        print(project, &candidate.report(), [candidate.image().digest.to_string()])
    }
}

#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    image: Named,
    /// Run only the checks whose names hold this text, and make no evidence
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Stop at the first failure, and make no evidence
    #[arg(long)]
    fail_fast: bool,
}

impl Verify {
    pub fn run(self, project: &Project) -> Result<()> {
        let pipeline = project.pipeline()?;
        let candidate = match self.image.release() {
            Some(release) => {
                let catalog = project.catalog()?;
                let record = upkeep::named_record(&catalog, release, project.one_platform()?)?;
                project.emulate(&[record.platform])?;
                pipeline.released(&catalog, record)?
            }
            None => last_built(project, &pipeline, &self.image)?,
        };
        let selection = Selection { only: self.only, fail_fast: self.fail_fast, one_at_a_time: false };
        if !selection.is_whole() {
            let checks = pipeline.try_out(&candidate, &selection)?;
            let digest = candidate.image().digest;
            let summary = json!({ "image": candidate.name(), "digest": digest, "checks": checks, "evidence": null });
            let line = format!("{digest} passed {}; this run made no evidence", report::count(checks.len(), "check"));
            return print(project, &summary, [line]);
        }
        let verified = pipeline.verify(&candidate)?;
        let evidence = verified.evidence();
        let checks = &evidence.acceptance.checks;
        let path = project.context.outputs.for_platform(candidate.plan().platform).acceptance(&evidence.image);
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
        let pipeline = project.pipeline()?;
        let candidate = last_built(project, &pipeline, &self.image)?;
        let image = pipeline.context.load(candidate.image(), &candidate.name().local_repository())?;
        let command = if self.command.is_empty() { vec!["sh".to_owned()] } else { self.command };
        let engine = project.engine()?;
        let sandbox = Sandbox { image, ..Sandbox::default() }.running(&command);
        let mut run = engine.command();
        run.arg("run").args(std::io::stdin().is_terminal().then_some("--tty")).args(sandbox.create_arguments(engine)?);
        run.stdin(Stdio::inherit());
        if candidate.plan().platform.is_foreign() {
            pipeline.context.engine_for(candidate.plan().platform)?;
            // The emulator lasts only as long as this process.
            std::process::exit(run.status()?.code().unwrap_or(1));
        }
        // It returns only if the engine could not be started.
        Err(run.exec().into())
    }
}

#[derive(clap::Args)]
pub struct Reproduce {
    #[command(flatten)]
    image: ToBuild,
}

impl Reproduce {
    pub fn run(self, project: &Project) -> Result<()> {
        let (pipeline, definition, parent) = prepare(project, &self.image)?;
        let digest = reproduce::reproduce(&pipeline, &definition, parent.as_ref())?;
        project.context.progress.say("both builds have the same digest");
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
        let record = upkeep::named_record(&catalog, &self.release, project.one_platform()?)?;
        let reference = Reference { digest: record.manifest_digest, ..reference };
        catalog.index().refuse_withdrawn(reference.digest)?;
        let image = publish::obtain(&project.context, record)?;
        project.context.load(&image, &reference.repository)?;
        print(project, &json!({ "reference": reference, "tag": reference.loaded_tag() }), [reference.loaded_tag()])
    }
}
