//! `php-serena config`: what to put in an MCP client's settings.

use std::process::ExitCode;

use report::{Result, files};
use serde_json::json;

use crate::run::Interface;
use crate::settings::WithWorkspace;

const NAME: &str = "php-serena";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Client {
    ClaudeCode,
    Codex,
    Cursor,
    Vscode,
    /// The `mcpServers` form that most other clients read
    Json,
}

#[derive(clap::Args)]
pub struct Config {
    #[arg(value_enum)]
    client: Client,
    #[command(flatten)]
    settings: WithWorkspace,
    #[command(flatten)]
    interface: Interface,
}

impl Config {
    pub fn run(self) -> Result<ExitCode> {
        let settings = self.settings.resolve()?;
        let (engine, _) = settings.image.search()?;
        let mut arguments = settings.run_arguments(&engine);
        arguments.push(self.interface.argument());
        let command = std::env::current_exe()?.to_string_lossy().into_owned();
        // A client that starts from the desktop has a shorter `PATH` than a shell.
        let path = format!(
            "{}:/usr/local/bin:/usr/bin:/bin",
            engine.program.with_file_name("").components().as_path().display()
        );
        let server = json!({ "type": "stdio", "command": command, "args": arguments, "env": { "PATH": path } });
        let under = |key: &str| files::json_text(&json!({ key: { NAME: server } }));
        let (file, text) = match self.client {
            Client::ClaudeCode => ("`.mcp.json`", under("mcpServers")?),
            Client::Cursor => ("`.cursor/mcp.json`", under("mcpServers")?),
            Client::Vscode => ("`.vscode/mcp.json`", under("servers")?),
            Client::Json => ("the client's settings", under("mcpServers")?),
            Client::Codex => {
                // Its own limit for a call is 60 s, and the first also waits for the index. JSON strings are TOML too.
                let seconds = u64::from(settings.flags.startup_timeout) + u64::from(settings.flags.request_timeout);
                let (command, arguments, path) = (&server["command"], &server["args"], &server["env"]["PATH"]);
                let keys = format!(
                    "command = {command}\nargs = {arguments}\nenv = {{ PATH = {path} }}\ntool_timeout_sec = {seconds}"
                );
                ("`~/.codex/config.toml`", format!("[mcp_servers.{NAME}]\n{keys}"))
            }
        };
        eprintln!("note: add this to {file}");
        crate::print(text.trim_end());
        Ok(ExitCode::SUCCESS)
    }
}
