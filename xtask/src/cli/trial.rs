//! The longer runs of an image's acceptance program, which make no evidence.

use catalog::Scope;
use publish::Publisher;
use report::{Error, Result};
use verify::program::Prepared;

use super::flags::Named;
use crate::project::Project;

/// The project's exit code for something that the machine lacks.
const EXIT_ENVIRONMENT: i32 = 3;

#[derive(clap::Args)]
pub struct Trial {
    #[command(flatten)]
    image: Named,
    /// Passed on to the program, which runs in the repository's root
    #[arg(last = true, required = true)]
    arguments: Vec<String>,
}

impl Trial {
    pub fn run(self, project: &Project) -> Result<()> {
        let definition = self.image.definition(project)?;
        let pipeline = project.prepared_pipeline(&definition, Scope::Local)?;
        let mut nearest_first = pipeline.sources.definitions.lineage(&definition)?.into_iter().rev();
        let owner = nearest_first.find_map(|owner| Some((owner, owner.acceptance.clone()?)));
        let (owner, mut program) = owner.ok_or_else(|| {
            Error::usage(format!("`{}` has no acceptance program", definition.name))
                .hint("add `[acceptance]` to its image.toml")
        })?;
        program.command.extend(self.arguments);

        let candidate = pipeline.build(&definition, None, &Publisher::local())?;
        pipeline.context.load(candidate.image(), &definition.name.local_repository())?;
        let prepared = Prepared::read(
            &pipeline.sources,
            owner,
            &program,
            pipeline.context.platform,
            Some(candidate.input_base().digest),
        )?;
        let (mut child, _inputs) = prepared.launch(&pipeline.context, &candidate, &verify::Selection::default())?;
        if let Some(mut stdout) = child.stdout.take() {
            std::io::copy(&mut stdout, &mut std::io::stdout())?;
        }
        let error = match child.wait()?.code() {
            Some(0) => return Ok(()),
            Some(EXIT_ENVIRONMENT) => Error::environment("the trial was not run"),
            _ => Error::refused("the trial failed"),
        };
        Err(error.hint("the lines above give the cause"))
    }
}
