//! `php-serena config`: what to put in an MCP client's settings.

use std::path::Path;
use std::process::ExitCode;

use engine::Engine;
use report::{Result, files};
use serde::Serialize;
use serde_json::json;

use super::flags::WithWorkspace;
use super::run::Interface;
use crate::image::{STATE_VARIABLE, configured_state};
use crate::settings::Settings;

const SERVER_NAME: &str = "php-serena";
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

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

/// How a client starts the server.
#[derive(Serialize)]
struct Server {
    #[serde(rename = "type")]
    transport: &'static str,
    command: String,
    args: Vec<String>,
    env: Environment,
}

#[derive(Serialize)]
struct Environment {
    #[serde(rename = "PATH")]
    path: String,
    /// Where `pull` kept a catalog or its signer, if not in the default place.
    #[serde(rename = "XDG_STATE_HOME", skip_serializing_if = "Option::is_none")]
    state: Option<String>,
}

impl Config {
    pub fn run(self) -> Result<ExitCode> {
        let settings = self.settings.resolve()?;
        let (engine, _) = settings.image.search()?;
        let mut args = run_arguments(&settings, &engine);
        args.push(self.interface.argument());
        let command = std::env::current_exe()?.to_string_lossy().into_owned();
        let server = Server {
            transport: "stdio",
            command,
            args,
            env: Environment {
                path: search_path(&engine),
                state: configured_state().map(|folder| folder.to_string_lossy().into_owned()),
            },
        };

        let (file, text) = match self.client {
            Client::ClaudeCode => ("`.mcp.json`", server.json_under("mcpServers")?),
            Client::Cursor => ("`.cursor/mcp.json`", server.json_under("mcpServers")?),
            Client::Vscode => ("`.vscode/mcp.json`", server.json_under("servers")?),
            Client::Json => ("the client's settings", server.json_under("mcpServers")?),
            Client::Codex => ("`~/.codex/config.toml`", server.codex_toml(&settings)),
        };
        eprintln!("note: add this to {file}");
        crate::print(text.trim_end());
        Ok(ExitCode::SUCCESS)
    }
}

impl Server {
    fn json_under(&self, key: &str) -> Result<String> {
        files::json_text(&json!({ key: { SERVER_NAME: self } }))
    }

    fn codex_toml(&self, settings: &Settings) -> String {
        // Codex's own limit for a call is 60 s, and the first also waits for the index.
        let timeouts = settings.timeouts();
        let tool_timeout = timeouts.startup + timeouts.request;
        // JSON's strings and lists are TOML too.
        let mut variables = vec![format!("PATH = {}", json!(self.env.path))];
        variables.extend(self.env.state.as_ref().map(|folder| format!("{STATE_VARIABLE} = {}", json!(folder))));
        let lines = [
            format!("[mcp_servers.{SERVER_NAME}]"),
            format!("command = {}", json!(self.command)),
            format!("args = {}", json!(self.args)),
            format!("env = {{ {} }}", variables.join(", ")),
            format!("tool_timeout_sec = {}", tool_timeout.as_secs()),
        ];
        lines.join("\n")
    }
}

/// A client that starts from the desktop has a shorter `PATH` than a shell.
fn search_path(engine: &Engine) -> String {
    let engine_folder = engine.program.parent().unwrap_or(Path::new("/"));
    format!("{}:{SYSTEM_PATH}", engine_folder.display())
}

/// The arguments of `php-serena` that give these settings in any folder.
fn run_arguments(settings: &Settings, engine: &Engine) -> Vec<String> {
    let mut arguments = vec![
        "run".to_owned(),
        settings.workspace.folder.to_string_lossy().into_owned(),
        format!("--image={}", settings.image),
        format!("--engine={}", engine.kind),
    ];
    if let Some(catalog) = &settings.image.catalog {
        arguments.push(format!("--catalog={}", catalog.display()));
    }
    arguments.extend(settings.launcher_arguments());
    arguments.push(format!("--memory={}", settings.memory_limit.unwrap_or(0)));
    arguments.push(format!("--pids-limit={}", settings.pids_limit.unwrap_or(0)));
    if let Some(scope) = &settings.cache {
        arguments.push(format!("--cache-dir={}", scope.root().display()));
    }
    if settings.relabel {
        arguments.push("--relabel".to_owned());
    }
    arguments
}
