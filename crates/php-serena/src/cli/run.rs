//! `php-serena run`.

use std::path::PathBuf;
use std::process::ExitCode;

use report::Result;

use super::flags::Flags;
use crate::relay;

#[derive(clap::Args)]
pub struct Interface {
    /// `tools` serves Serena's classic tools, for a client that wants no REPL
    #[arg(long, value_parser = ["repl", "tools"], default_value = "repl")]
    interface: String,
}

impl Interface {
    pub fn argument(&self) -> String {
        format!("--interface={}", self.interface)
    }
}

#[derive(clap::Args)]
pub struct Run {
    /// The checkout [default: the git worktree that this folder is in, or else this folder]
    workspace: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    interface: Interface,
}

impl Run {
    pub fn run(self) -> Result<ExitCode> {
        let settings = self.flags.resolve(self.workspace.as_deref())?;
        let container = settings.create(&[self.interface.argument()])?;
        relay::run(container)
    }
}
