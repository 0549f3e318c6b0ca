//! The benchmarks.

use std::path::PathBuf;

use clap::ValueEnum;
use report::Result;

use super::flags::Named;
use super::print;
use crate::bench;
use crate::bench::pipeline::Part;
use crate::project::Project;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Builds, pushes and verifies, beside the engine and skopeo
    Pipeline {
        #[command(flatten)]
        image: Named,
        /// Each figure is the median of this many runs
        #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
        runs: u8,
        /// Measure only this part. Can be given several times
        #[arg(long, value_name = "PART", value_enum, value_delimiter = ',')]
        only: Vec<Part>,
    },
    /// The image's own benchmark, which its image.toml names
    Runtime {
        #[command(flatten)]
        image: Named,
        /// Passed on to that benchmark, which runs in the repository's root
        #[arg(last = true)]
        arguments: Vec<String>,
    },
    /// `mcp-runner` with a released server, beside the engine and jq
    Runner {
        #[command(flatten)]
        image: Named,
        /// The program, as `cargo build --release` or a release archive has it
        #[arg(long, value_name = "FILE", default_value = "mcp-runner")]
        program: PathBuf,
        /// Each figure is the median of this many runs
        #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u8).range(1..))]
        runs: u8,
    },
    /// `status` and `release --stale` with 50 copies of a released server from `new`, beside one
    Fleet {
        #[command(flatten)]
        image: Named,
        /// Each figure is the median of this many runs
        #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u8).range(1..))]
        runs: u8,
    },
    /// One push, in a process of its own so that its memory can be measured
    #[command(hide = true)]
    Push { digest: names::Digest, repository: String },
}

impl Command {
    pub fn run(self, project: &Project) -> Result<()> {
        let rows = match self {
            Self::Pipeline { image, runs, only } => {
                let parts = if only.is_empty() { Part::value_variants() } else { &only };
                bench::pipeline::run(project, &image.definition(project)?, runs, parts)?
            }
            Self::Runtime { image, arguments } => bench::runtime::run(project, &image.definition(project)?, arguments)?,
            Self::Runner { image, program, runs } => {
                let catalog = project.catalog()?;
                let released = super::catalog::find_all(project, &catalog, image.definition(project)?.name.as_str())?;
                bench::runner::run(project, released[0], &program, runs)?
            }
            Self::Fleet { image, runs } => {
                let (catalog, image) = (project.catalog()?, image.definition(project)?);
                bench::fleet::run(project, &image, super::catalog::find(project, &catalog, image.name.as_str())?, runs)?
            }
            Self::Push { digest, repository } => return bench::pipeline::push(project, digest, &repository),
        };
        let head = format!("{:<58} {:>9} {:>9}", "", "ours", "baseline");
        print(project, &rows, [head].into_iter().chain(rows.iter().map(bench::Row::line)))
    }
}
