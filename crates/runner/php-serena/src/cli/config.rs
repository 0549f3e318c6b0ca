//! `php-serena config`: what to put in an MCP client's settings.

use std::path::PathBuf;
use std::process::ExitCode;

use report::{Result, files};
use serde_json::json;

use super::flags::{ForAgent, WithWorkspace};
use crate::clients::merge::Format;
use crate::clients::{Client, Launch, SERVER_NAME, entry};

#[derive(clap::Args)]
pub struct Config {
    #[arg(value_enum)]
    pub client: Client,
    #[command(flatten)]
    settings: WithWorkspace,
    #[command(flatten)]
    agent: ForAgent,
}

impl Config {
    /// The workspace as it is found from here, and how the client starts the server.
    pub fn resolve(self) -> Result<(PathBuf, Launch)> {
        let names_workspace = self.settings.names_workspace();
        let settings = self.agent.applied_to(self.settings.resolve()?);
        let launch = Launch::of(&settings, self.agent.interface, names_workspace)?;
        entry::check_literal(self.client, &launch)?;
        Ok((settings.workspace.folder, launch))
    }

    pub fn run(self) -> Result<ExitCode> {
        let client = self.client;
        let (workspace, launch) = self.resolve()?;
        let settings = json!({ client.section(): { SERVER_NAME: entry::of(client, &launch) } });
        let text = match client.format() {
            Format::Json => files::json_text(&settings)?,
            Format::Toml => Format::Toml.merge("", &settings)?,
        };
        if launch.may_hold_secret {
            eprintln!("warning: the catalog's address has a query; if that is a secret, do not commit this entry");
        }
        match client.file(&workspace) {
            Some(file) => eprintln!("note: add this to `{file}`, or let `php-serena install` do it"),
            None => eprintln!("note: add this to the client's settings; {}", client.next_step()),
        }
        crate::print(text.trim_end());
        Ok(ExitCode::SUCCESS)
    }
}
