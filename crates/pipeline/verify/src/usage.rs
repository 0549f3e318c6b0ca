//! The commands with which a person or a client starts a release.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use build::{Plan, workspace};
use catalog::{Entry, Index, Lifecycle, Location, Server};
use context::Context;
use engine::Kind;
use names::Reference;
use oci::Image;
use report::{Error, Result, files};
use serde_json::Value;
use store::tree;
use support::process::{self, command_line};

const REFERENCE: &str = "{reference}";
/// `xtask` is this program too, when it is called by that name.
pub const RUNNER: &str = "mcp-runner";
/// The client that a printed command names, and its file.
const CLIENT: (&str, &str) = ("claude-code", ".mcp.json");

#[derive(Debug, Clone)]
pub struct Usage {
    /// A program and its arguments, which serve the release over stdio.
    pub run: Vec<String>,
    /// The command that adds it to a client, where the runner starts it.
    pub install: Option<Vec<String>>,
}

impl Usage {
    /// For this machine, whose engine has the image. `catalog` has its entry.
    pub fn here(context: &Context, plan: &Plan, reference: &Reference, catalog: &Path) -> Result<Self> {
        Self::check(plan)?;
        let engine = context.engine()?;
        let mut words = declared_words(plan, engine.kind(), reference);
        if let Some(program) = words.first_mut() {
            let mut inherited = plan.lineage.iter().filter_map(|ancestor| ancestor.acceptance.as_ref());
            if let Some(acceptance) = inherited.find(|acceptance| acceptance.workspace_programs.contains(program)) {
                let folder = workspace::build_programs(context, &acceptance.workspace_programs)?;
                *program = folder.join(&*program).to_string_lossy().into_owned();
            }
            return Ok(Self { run: words, install: None });
        }
        if plan.server().is_none() {
            return Ok(Self { run: engine.run_command_line(&reference.loaded_tag()), install: None });
        }
        let runner = context.outputs.programs().join(RUNNER);
        workspace::copy_program(&std::env::current_exe()?, &runner)?;
        let flags = [
            format!("--catalog={}", catalog.display()),
            format!("--image={reference}"),
            format!("--engine={}", engine.kind()),
        ];
        Ok(Self::by_runner(&runner.to_string_lossy(), plan, &flags))
    }

    /// For any machine that has this engine and reaches the registry. Nothing of this machine is in it.
    pub fn elsewhere(plan: &Plan, engine: Kind, reference: &Reference) -> Self {
        let words = declared_words(plan, engine, reference);
        match (words.is_empty(), plan.server()) {
            (false, _) => Self { run: words, install: None },
            (true, None) => Self { run: engine::portable_command_line(engine, &reference.to_string()), install: None },
            (true, Some(_)) => {
                Self::by_runner(RUNNER, plan, &[format!("--image={reference}"), format!("--engine={engine}")])
            }
        }
    }

    fn by_runner(program: &str, plan: &Plan, flags: &[String]) -> Self {
        let name = plan.definition.name.as_str();
        let command =
            |words: &[&str]| words.iter().map(|word| (*word).to_owned()).chain(flags.iter().cloned()).collect();
        Self { run: command(&[program, "run", name]), install: Some(command(&[program, "install", CLIENT.0, name])) }
    }

    /// A `usage` that does not name the digest would start some other image, for acceptance and for its users.
    pub(crate) fn check(plan: &Plan) -> Result<()> {
        let words = &plan.definition.usage;
        if words.is_empty() || words.iter().any(|word| word.contains(REFERENCE)) {
            return Ok(());
        }
        let name = &plan.definition.name;
        Err(Error::usage(format!("the `usage` of `{name}` lacks `{REFERENCE}`, so it would not start this release"))
            .hint(format!("in its image.toml, write `{REFERENCE}` in place of the image's name")))
    }

    /// The one line that a person types first.
    pub fn line(&self) -> String {
        command_line(self.install.as_ref().unwrap_or(&self.run))
    }
}

/// The printed command as acceptance runs it: with no network, and with a check's variables in place of a user's.
pub(crate) struct Trial {
    usage: Usage,
    /// Changes to the command's own environment, where `None` removes a variable.
    host: BTreeMap<String, Option<String>>,
    /// It holds a catalog of this one release, and the runner's state.
    _scratch: tempfile::TempDir,
}

impl Trial {
    pub fn new(context: &Context, plan: &Plan, image: &Image, env: &BTreeMap<String, String>) -> Result<Self> {
        let scratch = context.cache.scratch()?;
        let mut server = Server { network: false, ..plan.server().cloned().unwrap_or_default() };
        for (name, variable) in &mut server.variables {
            variable.required &= env.contains_key(name);
        }
        let mut host = match &plan.definition.usage[..] {
            [] => {
                let value = |name| Some(env.get(name).cloned().unwrap_or_default());
                server.variables.keys().map(|name| (Server::own_variable(name), value(name))).collect()
            }
            own_words => variables_for(own_words, &server, env),
        };
        host.insert("XDG_STATE_HOME".into(), Some(scratch.path().to_string_lossy().into_owned()));

        let entry = entry_ahead(plan, image, server);
        let (reference, catalog) = (entry.reference.clone(), scratch.path().join("catalog.json"));
        files::write_json(&catalog, &Index::of_entries(vec![entry]))?;
        Ok(Self { usage: Usage::here(context, plan, &reference, &catalog)?, host, _scratch: scratch })
    }

    /// What starts the server in `folder`: the printed command, or else the entry that it has written there.
    pub fn command(&self, folder: &Path, variables: &[(String, OsString)]) -> Result<Command> {
        tree::make_folder(folder)?;
        let command = |words: &[String]| {
            let mut command = Command::new(&words[0]);
            command.args(&words[1..]).current_dir(folder).envs(variables.iter().cloned());
            for (name, value) in &self.host {
                match value {
                    Some(value) => command.env(name, value),
                    None => command.env_remove(name),
                };
            }
            command
        };
        let Some(install) = &self.usage.install else { return Ok(command(&self.usage.run)) };
        // The entry goes to the root of a worktree, and the cache may lie in one.
        tree::make_folder(&folder.join(".git"))?;
        process::read(command(install))?;
        let settings: Value = files::read_json(&folder.join(CLIENT.1))?;
        let entry = settings["mcpServers"].as_object().and_then(|servers| servers.values().next());
        let entry = entry.ok_or_else(|| Error::refused(format!("`{}` has no entry", CLIENT.1)))?;
        let words = [&entry["command"]].into_iter().chain(entry["args"].as_array().into_iter().flatten());
        Ok(command(&words.map(|word| word.as_str().unwrap_or_default().to_owned()).collect::<Vec<_>>()))
    }
}

/// An image's own command can take a variable only from the host, so it gets those that it asks its users for.
fn variables_for(
    words: &[String],
    server: &Server,
    env: &BTreeMap<String, String>,
) -> BTreeMap<String, Option<String>> {
    let is_sign = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let named: Vec<&str> = words.iter().flat_map(|word| word.split(is_sign)).collect();
    let asked = env.iter().filter(|(name, _)| server.variables.contains_key(*name) || named.contains(&name.as_str()));
    let secrets = server.variables.iter().filter(|(_, variable)| variable.secret).map(|(name, _)| (name.clone(), None));
    secrets.chain(asked.map(|(name, value)| (name.clone(), Some(value.clone())))).collect()
}

/// What the catalog will say of the image as a local release.
fn entry_ahead(plan: &Plan, image: &Image, server: Server) -> Entry {
    let name = &plan.definition.name;
    Entry {
        image: name.clone(),
        version: semver::Version::new(0, 0, 0),
        reference: image.reference(&name.local_repository()),
        config_digest: image.config_digest,
        platform: image.platform,
        indexes: BTreeMap::new(),
        capabilities: plan.definition.capabilities.clone(),
        published: Location::Layout { path: String::new() },
        lifecycle: Lifecycle::Accepted,
        copies: Vec::new(),
        signers: Vec::new(),
        server: Some(server),
        tools: None,
    }
}

fn declared_words(plan: &Plan, engine: Kind, reference: &Reference) -> Vec<String> {
    let fill = |word: &String| word.replace(REFERENCE, &reference.to_string()).replace("{engine}", engine.name());
    plan.definition.usage.iter().map(fill).collect()
}
