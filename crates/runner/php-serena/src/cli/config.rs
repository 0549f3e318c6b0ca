//! `php-serena config`: what to put in an MCP client's settings.

use std::process::ExitCode;

use report::Result;
use runner::clients::{Client, install};

use super::flags::{ForAgent, WithWorkspace};
use crate::launch::Setup;

#[derive(clap::Args)]
pub struct Config {
    #[arg(value_enum)]
    client: Client,
    #[command(flatten)]
    settings: WithWorkspace,
    #[command(flatten)]
    agent: ForAgent,
}

impl Config {
    pub fn resolve(self) -> Result<Setup> {
        let names_workspace = self.settings.names_workspace();
        let settings = self.agent.applied_to(self.settings.resolve()?);
        Ok(Setup { client: self.client, settings, interface: self.agent.interface, names_workspace })
    }

    pub fn run(self) -> Result<ExitCode> {
        let setup = self.resolve()?;
        install::print_entry(&setup.settings.workspace.folder, setup.client, &setup.launch()?)?;
        Ok(ExitCode::SUCCESS)
    }
}
