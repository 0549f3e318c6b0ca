//! The server's entry in each client's own terms.

use std::collections::BTreeMap;

use report::{Error, Result};
use serde_json::{Value, json};

use super::{Client, Launch};
use crate::settings::{Access, Interface};

/// Cursor and VS Code replace it with the folder that is open. Neither promises to start a server there.
const OPEN_FOLDER: &str = "${workspaceFolder}";
/// The greeting does not wait for the index, but an engine in a virtual machine can be slow to start a container.
const GREETING_SECONDS: u32 = 120;

pub fn of(client: Client, launch: &Launch) -> Value {
    let command = &launch.program;
    let args = arguments(client, launch);
    let env = environment(client, launch);
    let seconds = launch.longest_call.as_secs();
    let milliseconds = seconds * 1000;
    match client {
        // Without `alwaysLoad`, the model sees the tools only after a search.
        Client::ClaudeCode => {
            json!({ "type": "stdio", "command": command, "args": args, "env": env, "alwaysLoad": true })
        }
        Client::Cursor | Client::Vscode | Client::Json => {
            json!({ "type": "stdio", "command": command, "args": args, "env": env })
        }
        Client::Gemini => json!({ "command": command, "args": args, "env": env, "timeout": milliseconds }),
        Client::Zed => json!({ "command": command, "args": args, "env": env, "timeout": seconds }),
        Client::Opencode => {
            let words: Vec<&str> = [command.as_str()].into_iter().chain(args).collect();
            json!({ "type": "local", "command": words, "environment": env, "timeout": milliseconds })
        }
        Client::Codex => for_codex(launch),
    }
}

fn for_codex(launch: &Launch) -> Value {
    let forwarded: Vec<&str> = launch.engine_variables.iter().map(|(name, _)| *name).collect();
    let mut entry = json!({
        "command": launch.program,
        "args": arguments(Client::Codex, launch),
        "env": environment(Client::Codex, launch),
        // Codex drops every variable that is not named.
        "env_vars": forwarded,
        // Otherwise the first turn does not wait for the server.
        "required": true,
        "startup_timeout_sec": GREETING_SECONDS,
        "tool_timeout_sec": launch.longest_call.as_secs(),
        // The model must search for a deferred tool, and reaches one in code mode only through JavaScript.
        "omit_tools_from": ["deferred", "code_mode"],
    });
    if launch.access == Access::Write {
        // `codex exec` has nobody to ask, and would refuse every cell.
        entry["default_tools_approval_mode"] = json!("approve");
    }
    if launch.interface == Interface::Repl && launch.max_reply_chars > 0 {
        // Codex cuts the middle out of a long reply. It counts four bytes as a token, and no character has more.
        entry["tools"] = json!({ "serena_repl": { "output_token_limit": launch.max_reply_chars } });
    }
    entry
}

fn arguments(client: Client, launch: &Launch) -> Vec<&str> {
    let open_folder = matches!(client, Client::Cursor | Client::Vscode).then_some(OPEN_FOLDER);
    let mut arguments = vec!["run"];
    arguments.extend(launch.workspace.as_deref().or(open_folder));
    arguments.extend(launch.flags.iter().map(String::as_str));
    arguments
}

/// The engine's variables go by name wherever a client can do that: a value may differ next time, or be a secret.
fn environment(client: Client, launch: &Launch) -> BTreeMap<&'static str, String> {
    let mut variables = launch.fixed_variables.clone();
    for (name, value) in &launch.engine_variables {
        let Some(value) = value else { continue };
        let written = match client {
            Client::Cursor | Client::Vscode => format!("${{env:{name}}}"),
            Client::Gemini => format!("${{{name}}}"),
            // An unknown client may pass on nothing. An address with a login can hold a password.
            Client::Json if !value.contains('@') => value.clone(),
            // Codex has `env_vars`, and the others hand their whole environment on.
            Client::Json | Client::Codex | Client::ClaudeCode | Client::Opencode | Client::Zed => continue,
        };
        variables.insert(name, written);
    }
    variables
}

/// A client would put a variable or a file's content in the place of a word in its own syntax, and none has an escape.
pub fn check_literal(client: Client, launch: &Launch) -> Result<()> {
    let openings: &[&str] = match client {
        Client::ClaudeCode | Client::Cursor | Client::Vscode | Client::Json => &["${"],
        Client::Gemini => &["$"],
        Client::Opencode => &["{env:", "{file:"],
        Client::Codex | Client::Zed => &[],
    };
    let words = [&launch.program].into_iter().chain(&launch.workspace).chain(&launch.flags);
    for word in words.chain(launch.fixed_variables.values()) {
        if let Some(opening) = openings.iter().find(|opening| word.contains(*opening)) {
            return Err(Error::usage(format!("the client would replace what follows `{opening}` in `{word}`"))
                .hint(format!("give that folder or file a name without `{opening}`")));
        }
    }
    Ok(())
}
