//! `bench runner`: what `mcp-runner` adds to an engine, and how it reads a large catalog.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use catalog::{Catalog, Entry, Index, Record, Tool};
use engine::{Mount, Sandbox};
use mcp_stdio::{Client, Options};
use names::Digest;
use report::{Error, Result, files};
use support::process;

use super::{Row, medians, seconds};
use crate::project::Project;

const SERVERS: u64 = 500;
const RELEASES_OF_EACH: u64 = 20;
/// One release in this many has other tools than the one before.
const TOOLS_LAST: u64 = 5;

/// `program` is an optimised `mcp-runner`.
pub fn run(project: &Project, record: &Record, program: &Path, runs: u8) -> Result<Vec<Row>> {
    let scratch = project.context.cache.scratch()?;
    let start = until_greeting(project, record, program, scratch.path(), runs)?;
    let large = scratch.path().join("catalog.json");
    files::write_json(&large, &large_catalog(&project.catalog()?, record)?)?;
    let list = medians(runs, || {
        let (mut ours, mut jq) = (Command::new(program), Command::new("jq"));
        ours.args(["list", "--catalog"]).arg(&large);
        jq.arg(".releases | length").arg(&large);
        Ok((seconds(|| process::read(ours))?, seconds(|| process::read(jq))?))
    })?;
    Ok(vec![
        Row::new("`run` to the `initialize` reply, beside the engine's `run`", "s", start, 1.0 / 1.1),
        Row::new("`list` of 10,000 releases, beside one pass of jq", "s", list, 0.5),
    ])
}

/// Both have the same sandbox, and empty folders for the mounts.
fn until_greeting(project: &Project, record: &Record, program: &Path, scratch: &Path, runs: u8) -> Result<(f64, f64)> {
    let no_server =
        || Error::usage(format!("`{}` is no server", record.image)).hint("name an image that has `[server]`");
    let server = record.server.as_ref().ok_or_else(no_server)?;
    let engine = project.engine()?;
    let image = project.context.load(&publish::obtain(&project.context, record)?, &record.repository)?;
    let folder = scratch.join("folder");
    fs_err::create_dir(&folder)?;
    let mount = |mount: &catalog::Mount| Mount {
        source: folder.clone(),
        target: mount.target.clone(),
        writable: mount.writable,
    };
    let sandbox = Sandbox {
        image,
        environment: server.variables.keys().map(|name| (name.clone(), "benchmark".into())).collect(),
        mounts: server.mounts.iter().map(mount).collect(),
        has_network: server.network,
        memory: Some(8 << 30),
        processes: Some(2048),
        ..Sandbox::default()
    };
    medians(runs, || {
        let mut ours = Command::new(program);
        ours.args([
            "run",
            record.image.as_str(),
            "--image",
            &record.reference().to_string(),
            "--engine",
            engine.kind.name(),
        ]);
        ours.arg("--catalog").arg(project.context.catalog.path()).envs(&sandbox.environment);
        ours.envs(server.mounts.iter().map(|mount| (mount.variable(), &folder)));
        let mut bare = engine.command();
        bare.arg("run").args(sandbox.create_arguments(engine)?);
        Ok((greeting_seconds(&mut ours)?, greeting_seconds(&mut bare)?))
    })
}

fn greeting_seconds(command: &mut Command) -> Result<f64> {
    let mut timed = || -> Result<f64, mcp_stdio::Error> {
        let start = Instant::now();
        let mut client = Client::start(command, Options::default())?;
        client.initialize()?;
        let seconds = start.elapsed().as_secs_f64();
        client.close().map(|_| seconds)
    };
    timed().map_err(|error| Error::refused(error.to_string()))
}

/// Each of its releases is like `record`.
fn large_catalog(catalog: &Catalog, record: &Record) -> Result<Index> {
    let mut index = Index::of_entries(Vec::new());
    let sample = catalog.entry(record);
    for (server, patch) in (0..SERVERS).flat_map(|server| (0..RELEASES_OF_EACH).map(move |patch| (server, patch))) {
        let mut tools = record.tools.clone().unwrap_or_default();
        tools.iter_mut().for_each(|tool| tool.name += &format!("_{server}_{}", patch / TOOLS_LAST));
        let mut entry = Entry { tools: Some(Tool::digest_of(&tools)), ..sample.clone() };
        entry.image = format!("server-{server}/1").parse()?;
        entry.version.patch = patch;
        entry.reference.digest = Digest::of(format!("{server} {patch}"));
        index.tools.extend(entry.tools.map(|digest| (digest, tools)));
        index.releases.push(entry);
    }
    Ok(index)
}
