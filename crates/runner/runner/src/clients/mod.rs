//! MCP clients. A [`Launch`] says how a server starts, and [`entry`] says that in one [`Client`]'s terms. [`install`]
//! has [`merge`] put the entry, with the user's [`choices`] in it, into a [`TextFile`] of the project.

mod choices;
pub mod entry;
pub mod install;
mod launch;
mod merge;
mod text_file;

use std::path::Path;

pub use launch::{Launch, Project};
use merge::Format;
use report::{Error, Result};
pub use text_file::{Change, TextFile};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    ClaudeCode,
    Codex,
    Cursor,
    #[value(alias = "gemini-cli")]
    Gemini,
    Opencode,
    Vscode,
    Zed,
    /// The `mcpServers` form that most other clients read
    Json,
}

impl Client {
    /// Its settings for one project, relative to `workspace`.
    pub fn file(self, workspace: &Path) -> Option<&'static str> {
        match self {
            Self::ClaudeCode => Some(".mcp.json"),
            Self::Codex => Some(".codex/config.toml"),
            Self::Cursor => Some(".cursor/mcp.json"),
            Self::Gemini => Some(".gemini/settings.json"),
            // opencode reads both, and this one overrides the other.
            Self::Opencode if workspace.join("opencode.jsonc").exists() => Some("opencode.jsonc"),
            Self::Opencode => Some("opencode.json"),
            Self::Vscode => Some(".vscode/mcp.json"),
            Self::Zed => Some(".zed/settings.json"),
            Self::Json => None,
        }
    }

    fn own_file(self, workspace: &Path) -> Result<&'static str> {
        let formal =
            || Error::usage("`json` is a form, and has no file of its own").hint("name a client, or use `config json`");
        self.file(workspace).ok_or_else(formal)
    }

    fn format(self) -> Format {
        if self == Self::Codex { Format::Toml } else { Format::Json }
    }

    /// The top-level key under which it lists servers.
    pub fn section(self) -> &'static str {
        match self {
            Self::ClaudeCode | Self::Cursor | Self::Gemini | Self::Json => "mcpServers",
            Self::Codex => "mcp_servers",
            Self::Opencode => "mcp",
            Self::Vscode => "servers",
            Self::Zed => "context_servers",
        }
    }

    /// What is left to do once the entry is in its file.
    pub fn next_step(self) -> &'static str {
        match self {
            Self::ClaudeCode => "start Claude Code in the project, and approve the server",
            Self::Codex => "start Codex in the project, and trust the folder; it reads the file only then",
            Self::Gemini => "start Gemini CLI in the project, and trust the folder",
            Self::Opencode => "start opencode in the project",
            Self::Cursor | Self::Vscode | Self::Zed => "open the project in the editor, and allow the server",
            Self::Json => "name the project's folder if the client does not start its servers there",
        }
    }
}
