//! What others need to run a released server: an entry for their client, and `server.json` for the official MCP
//! registry.

use std::path::PathBuf;

use catalog::{LONGEST_DESCRIPTION, Mount, Record, Server};
use names::Reference;
use report::{Result, files};
use serde_json::{Map, Value, json};
use store::Outputs;
use verify::Usage;

const SCHEMA: &str = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json";

/// In the form of `.mcp.json`.
pub fn client_entry(record: &Record, server: &Server, usage: &Usage) -> Value {
    let words = &usage.run;
    let mut entry = json!({ "command": words[0], "args": words[1..] });
    let required = server.variables.iter().filter(|(_, variable)| variable.required);
    let env: Map<String, Value> = required.map(|(name, _)| (name.clone(), format!("${{{name}}}").into())).collect();
    if !env.is_empty() {
        entry["env"] = env.into();
    }
    json!({ "mcpServers": { record.image.family(): entry } })
}

/// Gives the file's path.
pub fn write_server_json(outputs: &Outputs, record: &Record, server: &Server) -> Result<PathBuf> {
    let path = outputs.server_json(&record.image);
    files::write_json(&path, &server_json(record, server))?;
    Ok(path)
}

fn server_json(record: &Record, server: &Server) -> Value {
    let variables = server.variables.iter().map(|(name, variable)| {
        let description = prompt(variable.description.as_deref(), format!("The value of {name}"));
        json!({ "name": name, "description": description, "isRequired": variable.required, "isSecret": variable.secret })
    });
    let fallback_description =
        || format!("{}, as an MCP server", record.image).chars().take(LONGEST_DESCRIPTION).collect();
    json!({
        "$schema": SCHEMA,
        "name": server.name.clone().unwrap_or_else(|| name_after_host(record)),
        "description": server.description.clone().unwrap_or_else(fallback_description),
        "version": record.version,
        // The registry refuses a `version` beside an OCI identifier.
        "packages": [{
            "registryType": "oci",
            "identifier": Reference { digest: record.tagged(), ..record.reference() },
            "transport": { "type": "stdio" },
            "runtimeHint": "docker",
            "runtimeArguments": runtime_arguments(server),
            "environmentVariables": variables.collect::<Vec<_>>(),
        }],
    })
}

/// `example.registry/git` for `registry.example:5000/team/git`.
fn name_after_host(record: &Record) -> String {
    let host = record.repository.split([':', '/']).next().unwrap_or_default().replace('_', "-");
    format!("{}/{}", host.rsplit('.').collect::<Vec<_>>().join("."), record.image.family())
}

/// A client adds `run --rm --interactive`, and hands the variables on.
fn runtime_arguments(server: &Server) -> Vec<Value> {
    let mut arguments: Vec<Value> = engine::portable_confinement(server.network).map(named_argument).collect();
    if !server.mounts.is_empty() {
        let mut user = named_argument("--user={user}");
        let description = "UID:GID of the owner of the mounted folders";
        user["variables"] = json!({ "user": { "description": description, "default": "1000:1000" } });
        arguments.push(user);
    }
    arguments.extend(server.mounts.iter().map(volume));
    arguments
}

fn volume(mount: &Mount) -> Value {
    let name = mount.variable().to_lowercase();
    let access = if mount.writable { "rw" } else { "ro" };
    let mut argument = named_argument(&format!("--volume={{{name}}}:{}:{access}", mount.target));
    let description = prompt(mount.description.as_deref(), format!("The folder for {}", mount.target));
    let folder = json!({ "description": description, "format": "filepath", "isRequired": true });
    argument["variables"] = json!({ name: folder });
    argument
}

fn named_argument(option: &str) -> Value {
    match option.split_once('=') {
        Some((name, value)) => json!({ "type": "named", "name": name, "value": value }),
        None => json!({ "type": "named", "name": option }),
    }
}

/// VS Code asks only for an input that has a description, and sets any other to an empty text.
fn prompt(description: Option<&str>, otherwise: String) -> String {
    description.filter(|text| !text.trim().is_empty()).map_or(otherwise, str::to_owned)
}
