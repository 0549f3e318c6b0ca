//! `php-serena run`.

use std::path::PathBuf;
use std::process::ExitCode;

use report::Result;
use runner::relay;

use super::flags::{Flags, ForAgent};
use crate::server;

#[derive(clap::Args)]
pub struct Run {
    /// The checkout [default: the git worktree that this folder is in, or else this folder]
    workspace: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    agent: ForAgent,
}

impl Run {
    pub fn run(self) -> Result<ExitCode> {
        let settings = self.flags.resolve(self.workspace.as_deref()).map(|settings| self.agent.applied_to(settings));
        relay::run(settings.and_then(|settings| server::create(settings, &[self.agent.interface.argument()])))
    }
}
