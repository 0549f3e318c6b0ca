//! A server's entry in each client's own terms.

use std::collections::BTreeMap;

use report::{Error, Result};
use serde_json::{Value, json};

use super::{Client, Launch, Project};

/// Cursor and VS Code replace it with the folder that is open. Neither promises to start a server there.
const OPEN_FOLDER: &str = "${workspaceFolder}";
/// An engine in a virtual machine can be slow to start a container.
const GREETING_SECONDS: u32 = 120;

pub fn of(client: Client, launch: &Launch) -> Value {
    let command = &launch.program;
    let args = arguments(client, launch);
    let env = environment(client, launch);
    let mut entry = match client {
        Client::ClaudeCode | Client::Cursor | Client::Vscode | Client::Json => {
            json!({ "type": "stdio", "command": command, "args": args, "env": env })
        }
        Client::Gemini | Client::Zed => json!({ "command": command, "args": args, "env": env }),
        Client::Opencode => {
            let words: Vec<&str> = [command.as_str()].into_iter().chain(args).collect();
            json!({ "type": "local", "command": words, "environment": env })
        }
        Client::Codex => {
            let of_engine = launch.engine_variables.iter().map(|(name, _)| *name);
            let forwarded: Vec<&str> = of_engine.chain(launch.server_variables.keys().map(String::as_str)).collect();
            json!({
                "command": command,
                "args": args,
                "env": env,
                // Codex drops every variable that is not named.
                "env_vars": forwarded,
                // Otherwise the first turn does not wait for the server.
                "required": true,
                "startup_timeout_sec": GREETING_SECONDS,
            })
        }
    };
    match (client, launch.longest_call.map(|longest| longest.as_secs())) {
        (Client::Gemini | Client::Opencode, Some(seconds)) => entry["timeout"] = (seconds * 1000).into(),
        (Client::Zed, Some(seconds)) => entry["timeout"] = seconds.into(),
        (Client::Codex, Some(seconds)) => entry["tool_timeout_sec"] = seconds.into(),
        _ => {}
    }
    if client == Client::Codex {
        // The model must search for a deferred tool, and reaches one in code mode only through JavaScript.
        entry["omit_tools_from"] = json!(["deferred", "code_mode"]);
    }
    for (key, value) in &launch.own_keys {
        entry[key] = value.clone();
    }
    entry
}

/// The program of an entry in any client's terms, and then its arguments.
pub fn words(entry: &Value) -> impl Iterator<Item = &str> {
    let lists = [&entry["command"], &entry["args"]].into_iter().filter_map(Value::as_array).flatten();
    entry["command"].as_str().into_iter().chain(lists.filter_map(Value::as_str))
}

/// What an entry gives as `FLAG=VALUE`.
pub fn value_of<'a>(entry: &'a Value, flag: &str) -> Option<&'a str> {
    words(entry).find_map(|word| word.strip_prefix(flag)?.strip_prefix('='))
}

fn arguments(client: Client, launch: &Launch) -> Vec<&str> {
    let folder = match &launch.folder {
        Project::Named(folder) => Some(folder.as_str()),
        Project::Open if matches!(client, Client::Cursor | Client::Vscode) => Some(OPEN_FOLDER),
        Project::Open | Project::Unneeded => None,
    };
    launch.command.iter().map(String::as_str).chain(folder).chain(launch.flags.iter().map(String::as_str)).collect()
}

/// Variables go by name wherever a client can do that: a value may differ next time, or be a secret.
fn environment(client: Client, launch: &Launch) -> BTreeMap<&str, String> {
    let by_name = |name: &str| match client {
        Client::Cursor | Client::Vscode => Some(format!("${{env:{name}}}")),
        Client::Gemini => Some(format!("${{{name}}}")),
        // Codex has `env_vars`, and the others hand their whole environment on.
        Client::Json | Client::Codex | Client::ClaudeCode | Client::Opencode | Client::Zed => None,
    };
    let mut variables = BTreeMap::new();
    for (name, variable) in &launch.server_variables {
        let for_unknown_client = (client == Client::Json && variable.required).then(|| format!("${{{name}}}"));
        variables.extend(by_name(name).or(for_unknown_client).map(|written| (name.as_str(), written)));
    }
    for (name, value) in &launch.engine_variables {
        let Some(value) = value else { continue };
        // An unknown client may pass on nothing. An address with a login can hold a password.
        let for_unknown_client = (client == Client::Json && !value.contains('@')).then(|| value.clone());
        variables.extend(by_name(name).or(for_unknown_client).map(|written| (*name, written)));
    }
    variables.extend(launch.fixed_variables.clone());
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
    let folder = if let Project::Named(folder) = &launch.folder { Some(folder) } else { None };
    let words = [&launch.program].into_iter().chain(folder).chain(&launch.flags);
    for word in words.chain(launch.fixed_variables.values()) {
        if let Some(opening) = openings.iter().find(|opening| word.contains(*opening)) {
            return Err(Error::usage(format!("the client would replace what follows `{opening}` in `{word}`"))
                .hint(format!("give that folder or file a name without `{opening}`")));
        }
    }
    Ok(())
}
