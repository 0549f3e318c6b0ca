//! The command line. A subcommand is a flags struct with a `run` method that calls the pipeline and prints.

mod announce;
mod bench;
mod catalog;
mod flags;
mod images;
mod locks;
mod new;
mod promotion;
mod release;
mod trial;
mod upkeep;

use std::io::Write;

use clap::{Parser, Subcommand};
use report::{Result, files};
use serde::Serialize;

use crate::chores;
use crate::project::{Options, Project, RootUse};

/// Builds, verifies and releases MCP server images.
#[derive(Parser)]
#[command(bin_name = "cargo xtask", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Define an image of a server from PyPI, npm or a folder, and lock it
    New(Box<new::New>),
    /// Build, verify and publish an image, and write its record
    Release(release::Release),
    /// Build an image's candidate, and compare its inventory with the locks
    Build(images::Build),
    /// Run acceptance on the candidate, or on a release given as `IMAGE@VERSION` or by its digest
    Verify(images::Verify),
    /// Run the acceptance program with arguments of its own, and keep no evidence
    Trial(trial::Trial),
    /// Open a shell in the candidate, in the sandbox of its checks
    Shell(images::Shell),
    /// Copy the verified candidate to the local layout or a registry, verify the copy, and write its record
    Publish(release::Publish),
    /// Scan, sign, tag and record the drafts that `release --draft` has written, each image as one version
    Join(release::Join),
    /// Accept an image that was built elsewhere, so that it can be a parent
    Adopt(release::Adopt),
    /// Copy a release that passes today's gates to another registry, with its evidence, and record that
    Promote(promotion::Promote),
    /// Sign a release's acceptance and provenance afterwards
    Sign(promotion::Sign),
    /// Build an image again with no component cache, and compare the digests
    Reproduce(images::Reproduce),
    /// Load a release into the engine
    Load(images::Load),
    /// Download everything that an image needs, for a later `--offline` run
    Fetch(locks::Fetch),
    /// Add to the store of downloads
    #[command(subcommand)]
    Store(locks::Store),
    /// Check or update the locks
    #[command(subcommand)]
    Lock(locks::Lock),
    /// Read and maintain the catalog
    #[command(subcommand)]
    Catalog(catalog::Command),
    /// Show what changed between two releases or candidates
    Diff(upkeep::Diff),
    /// Print the CycloneDX SBOM of a release or a candidate
    Sbom(upkeep::Sbom),
    /// Say which images are stale, and why
    Status(upkeep::Status),
    /// Free what this root has left in the cache, and neither its sources nor its records need
    Gc(upkeep::Gc),
    /// Measure beside the usual tools
    #[command(subcommand)]
    Bench(bench::Command),
    /// Run every test, with real engines, and release the default image
    Test {
        /// Run only the tests whose names hold one of these texts, and release nothing
        filters: Vec<String>,
    },
    /// Run the formatters' checks, the linters and the type checker
    Lint,
}

impl Cli {
    pub fn run(self) -> Result<()> {
        let root = match &self.command {
            Command::New(_) => RootUse::Created,
            Command::Catalog(command) if !command.needs_root() => RootUse::Unused,
            _ => RootUse::Needed,
        };
        let project = Project::open(self.options, root)?;
        match self.command {
            Command::New(command) => command.run(&project),
            Command::Release(command) => command.run(&project),
            Command::Build(command) => command.run(&project),
            Command::Verify(command) => command.run(&project),
            Command::Trial(command) => command.run(&project),
            Command::Shell(command) => command.run(&project),
            Command::Publish(command) => command.run(&project),
            Command::Join(command) => command.run(&project),
            Command::Reproduce(command) => command.run(&project),
            Command::Load(command) => command.run(&project),
            Command::Fetch(command) => command.run(&project),
            Command::Store(command) => command.run(&project),
            Command::Lock(command) => command.run(&project),
            Command::Catalog(command) => command.run(&project),
            Command::Adopt(command) => command.run(&project),
            Command::Promote(command) => command.run(&project),
            Command::Sign(command) => command.run(&project),
            Command::Diff(command) => command.run(&project),
            Command::Sbom(command) => command.run(&project),
            Command::Status(command) => command.run(&project),
            Command::Gc(command) => command.run(&project),
            Command::Bench(command) => command.run(&project),
            Command::Test { filters } => chores::test::run(&project, &filters),
            Command::Lint => chores::lint::run(&project),
        }
    }
}

/// Prints a command's result: `json` under `--json`, and otherwise `lines`.
fn print<S: AsRef<str>>(project: &Project, json: &impl Serialize, lines: impl IntoIterator<Item = S>) -> Result<()> {
    let text = match project.options.json {
        true => files::json_text(json)?,
        false => lines.into_iter().map(|line| format!("{}\n", line.as_ref())).collect(),
    };
    match std::io::stdout().write_all(text.as_bytes()) {
        // The reader, such as `head`, has what it wants.
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}
