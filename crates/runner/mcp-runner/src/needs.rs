//! Meets what a release declares with the user's folders and variables, and with nothing more.

use std::collections::BTreeMap;
use std::env::VarError;
use std::path::PathBuf;

use catalog::{Entry, Mount, Server};
use report::{Error, Result};
use runner::sandbox::Folder;
use runner::{Wanted, folders, secrets};

use crate::flags::Running;

/// The catalog's entry, if it is a server's and has the name that was asked for.
pub fn release_of(wanted: &Wanted) -> Result<(&Entry, &Server)> {
    let (entry, name) = (wanted.accepted()?, &wanted.choice.name);
    if !entry.is_called(name) {
        return Err(Error::usage(format!("`{wanted}` is a release of `{}`, and not of `{name}`", entry.image))
            .hint("correct the name, or leave `--image` out"));
    }
    let server = entry.server.as_ref().ok_or_else(|| {
        Error::refused(format!("the catalog does not say that `{}` is an MCP server", entry.image))
            .hint("its publisher must give it a `[server]`, or for an older catalog run `xtask catalog generate`")
    })?;
    server
        .validate()
        .map_err(|error| Error::refused(format!("the catalog's entry of `{wanted}` is damaged: {}", error.message)))?;
    Ok((entry, server))
}

/// The folder that the user has named for a mount, by a flag or else by its variable.
pub fn named_folder(server: &Server, mount: &Mount, running: &Running) -> Option<PathBuf> {
    let by_target = running.mount.iter().rfind(|(target, _)| *target == mount.target).map(|(_, folder)| folder.clone());
    let by_position = running.folder.clone().filter(|_| server.mounts.first() == Some(mount));
    by_target
        .or(by_position)
        .or_else(|| std::env::var_os(mount.variable()).filter(|value| !value.is_empty()).map(Into::into))
}

/// One for each of the server's mounts, in their order.
pub fn folders(server: &Server, running: &Running) -> Result<Vec<Folder>> {
    let targets = || server.mounts.iter().map(|mount| mount.target.as_str());
    if let Some((unknown, _)) = running.mount.iter().find(|(target, _)| !targets().any(|known| known == target)) {
        return Err(Error::unknown("mount", unknown, targets()));
    }
    if server.mounts.is_empty() && (running.folder.is_some() || !running.expose.is_empty()) {
        return Err(Error::usage(format!("`{}` takes no folder", running.named.name())).hint("leave it out"));
    }
    if running.folder.is_some() && running.mount.iter().any(|(target, _)| Some(target.as_str()) == targets().next()) {
        return Err(Error::usage("the first mount is given two folders").hint("leave one out"));
    }
    let mut found = Vec::new();
    for mount in &server.mounts {
        let Mount { target, writable, .. } = mount;
        let hint = format!("name one with `--mount {target}=DIR`");
        let is_first = found.is_empty();
        let given = named_folder(server, mount, running).or(is_first.then(|| folders::workspace(None)).transpose()?);
        let given =
            given.ok_or_else(|| Error::usage(format!("the server needs a folder for `{target}`")).hint(&hint))?;
        let path = folders::existing("mount", &given).map_err(|error| error.hint(format!("create it, or {hint}")))?;
        folders::refuse_private("folder", &path).map_err(|error| {
            error.hint(format!("a home folder, its keys and an engine's socket are never mounted; {hint}"))
        })?;
        let exposed = running.expose.iter().filter(|_| is_first).map(|given| secrets::exposed(&path, given));
        found.push(Folder {
            exposed: exposed.collect::<Result<_>>()?,
            path,
            target: target.clone(),
            is_writable: *writable,
            may_commit: true,
            is_told_of_tracked: false,
        });
    }
    Ok(found)
}

/// The declared variables that have a value. No error shows one.
pub fn variables(server: &Server) -> Result<BTreeMap<String, String>> {
    let mut values = BTreeMap::new();
    let mut missing = Vec::new();
    for (name, variable) in &server.variables {
        let own = Server::own_variable(name);
        match std::env::var(if std::env::var_os(&own).is_some() { &own } else { name }) {
            // For a variable that is not set, clients pass an empty text or their own reference to it.
            Ok(value) if !value.is_empty() && value != format!("${{{name}}}") => {
                drop(values.insert(name.clone(), value))
            }
            Err(VarError::NotUnicode(_)) => {
                return Err(Error::usage(format!("the variable `{name}` is not UTF-8")).hint("set it again"));
            }
            _ if variable.required => missing.push(name.as_str()),
            _ => {}
        }
    }
    if missing.is_empty() {
        return Ok(values);
    }
    Err(Error::usage(format!("the server needs `{}`, which is not set", missing.join("`, `")))
        .hint("set it where your MCP client is started; `mcp-runner show` describes each variable"))
}

/// A line for each thing that the server gets.
pub fn describe(server: &Server) -> Vec<String> {
    let with = |text: String, description: &Option<String>| match description {
        Some(description) => format!("{text}: {description}"),
        None => text,
    };
    let mut lines = vec![if server.network { "the network" } else { "no network" }.to_owned()];
    for Mount { target, writable, description } in &server.mounts {
        lines.push(with(
            format!("a {} folder at {target}", if *writable { "writable" } else { "read-only" }),
            description,
        ));
    }
    for (name, variable) in &server.variables {
        let need = if variable.required { "required" } else { "optional" };
        let kind = if variable.secret { "secret" } else { "variable" };
        lines.push(with(format!("the {need} {kind} {name}"), &variable.description));
    }
    lines
}
