//! `doctor`: each thing that a session needs, in order, up to the first that is wrong.

use std::path::PathBuf;
use std::process::Command;

use mcp_stdio::{Client, Options};
use report::{Error, Result};
use runner::clients::Launch;
use runner::server::{Profile, Server};
use serde_json::{Map, Value, json};

use crate::container::Declared;
use crate::flags::{Common, Running};
use crate::{Output, install, needs};

pub fn examine(common: &Common, running: &Running, output: &mut Output) -> Result<()> {
    let mut passed = Map::new();
    let outcome = steps(common, running, |step, found| {
        output.lines.push(format!("{step:<10} {found}"));
        passed.insert(step.to_owned(), found.into());
    });
    output.field("passed", passed);
    outcome
}

fn steps(common: &Common, running: &Running, mut passed: impl FnMut(&str, String)) -> Result<()> {
    let choice = running.named.choice(common)?;
    if !common.offline {
        choice.source.refresh_in_background();
    }
    let wanted = choice.wanted()?;
    let (release, server) = needs::release_of(&wanted)?;
    passed("release", format!("{} {}", release.image, release.version));
    passed("variables", listed(needs::variables(server)?.into_keys()));
    passed("engine", wanted.search()?.0.program.display().to_string());
    for warning in wanted.locate()?.0.warnings() {
        eprintln!("warning: {warning}");
    }
    passed("image", wanted.to_string());
    passed("network", if server.network { "on" } else { "off" }.to_owned());

    let guarded = Server::create(Declared::new(wanted.clone(), running)?)?;
    let mounts = guarded.profile.folders().into_iter().map(|folder| {
        let access = if folder.is_writable { "writable" } else { "read-only" };
        format!("{} at {}, {access}", folder.path.display(), folder.target)
    });
    passed("mounts", listed(mounts));
    let shown = |paths: Vec<PathBuf>| listed(paths.iter().map(|path| path.display().to_string()));
    passed("masked", shown(guarded.masked()));
    passed("read-only", shown(guarded.read_only()));
    drop(guarded);

    let tools = list_tools(&install::launch("", &wanted, running, true)?)
        .map_err(|error| Error::refused(error.to_string()).hint("check the server's variables and folders"))?;
    passed("tools", listed(tools));
    Ok(())
}

/// Starts the server as a client would.
fn list_tools(launch: &Launch) -> Result<Vec<String>, mcp_stdio::Error> {
    let start = || {
        Client::start(
            Command::new(&launch.program).args(&launch.command).args(&launch.flags).envs(&launch.fixed_variables),
            Options::default(),
        )
    };
    let mut client = start()?;
    let probed = client.probe()?;
    let greeting = match probed.greeting {
        Some(greeting) => greeting,
        // Some servers end at a request that they do not know.
        None => {
            client = start()?;
            client.open(probed.era)?
        }
    };
    let has_tools = !greeting["capabilities"]["tools"].is_null();
    let page = if has_tools { client.request("tools/list", json!({}))? } else { Value::Null };
    client.close()?;
    Ok(page["tools"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|tool| Some(tool["name"].as_str()?.to_owned()))
        .collect())
}

fn listed(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<String> = items.into_iter().collect();
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}
