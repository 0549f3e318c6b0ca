//! The command with which a person or a client starts a release.

use std::collections::BTreeMap;
use std::process::Command;

use build::{Plan, workspace};
use catalog::{Mount, Server};
use context::Context;
use engine::{Kind, Variables};
use names::Reference;
use report::{Error, Result};
use support::process::command_line;

const REFERENCE: &str = "{reference}";

#[derive(Debug, Clone)]
pub struct Usage(Vec<Word>);

#[derive(Debug, Clone)]
enum Word {
    Plain(String),
    /// For a shell to expand, in double quotes. It holds only names that the definition has checked.
    Expanded(String),
}

impl Usage {
    /// For this machine, whose engine has the image.
    pub fn here(context: &Context, plan: &Plan, server: Option<&Server>, reference: &Reference) -> Result<Self> {
        Self::check(plan)?;
        let engine = context.engine()?;
        let mut words = declared_words(plan, engine.kind(), reference);
        let Some(program) = words.first_mut() else {
            let run = engine.run_command_line(&reference.loaded_tag());
            return Ok(Self::with_needs(run, engine.kind(), server));
        };
        let mut inherited = plan.lineage.iter().filter_map(|ancestor| ancestor.acceptance.as_ref());
        if let Some(acceptance) = inherited.find(|acceptance| acceptance.workspace_programs.contains(program)) {
            let folder = workspace::build_programs(context, &acceptance.workspace_programs)?;
            *program = folder.join(&*program).to_string_lossy().into_owned();
        }
        Ok(Self::plain(words))
    }

    /// For any machine that has this engine and reaches the registry. Nothing of this machine is in it.
    pub fn elsewhere(plan: &Plan, engine: Kind, reference: &Reference) -> Self {
        let words = declared_words(plan, engine, reference);
        if words.is_empty() {
            Self::with_needs(engine::portable_command_line(engine, &reference.to_string()), engine, plan.server())
        } else {
            Self::plain(words)
        }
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

    /// A program and its arguments.
    pub fn words(&self) -> Vec<String> {
        let plain = self.0.iter().map(|word| if let Word::Plain(text) = word { Some(text.clone()) } else { None });
        let through_shell = || vec!["sh".to_owned(), "-c".to_owned(), format!("exec {}", self.line())];
        plain.collect::<Option<_>>().unwrap_or_else(through_shell)
    }

    /// One line for a shell.
    pub fn line(&self) -> String {
        let quoted = self.0.iter().map(|word| match word {
            Word::Plain(text) => command_line([text]),
            Word::Expanded(text) => format!("\"{text}\""),
        });
        quoted.collect::<Vec<_>>().join(" ")
    }

    fn plain(words: Vec<String>) -> Self {
        Self(words.into_iter().map(Word::Plain).collect())
    }

    /// `run` ends with the image.
    fn with_needs(mut run: Vec<String>, engine: Kind, server: Option<&Server>) -> Self {
        let Some(server) = server else { return Self::plain(run) };
        let image = run.pop();
        if server.network {
            run.retain(|word| !engine::OFFLINE_OPTIONS.contains(&word.as_str()));
        }
        run.extend(server.variables.keys().map(|name| format!("--env={name}")));
        let Self(mut words) = Self::plain(run);
        if !server.mounts.is_empty() {
            words.push(as_caller(engine));
        }
        words.extend(server.mounts.iter().enumerate().map(|(index, mount)| bind_mount(mount, index == 0)));
        words.extend(image.map(Word::Plain));
        Self(words)
    }
}

/// The printed command as acceptance runs it: with no network, and with a check's variables in place of a user's.
pub(crate) struct Trial {
    words: Vec<String>,
    /// Changes to the command's own environment, where `None` removes a variable.
    host: BTreeMap<String, Option<String>>,
    _variables: Option<Variables>,
}

impl Trial {
    pub fn new(context: &Context, plan: &Plan, reference: &Reference, env: &BTreeMap<String, String>) -> Result<Self> {
        let server = plan.server().cloned().unwrap_or_default();
        let bare = Server { network: false, variables: BTreeMap::new(), ..server.clone() };
        let mut usage = Usage::here(context, plan, Some(&bare), reference)?;
        let own_words = &plan.definition.usage;
        if own_words.is_empty() {
            let variables = Variables::new(env.iter().filter(|(name, _)| server.variables.contains_key(*name)))?;
            let image = usage.0.pop();
            usage.0.extend(variables.options().into_iter().map(Word::Plain).chain(image));
            let host = variables.for_client().iter().map(|(name, value)| (name.clone(), Some(value.clone()))).collect();
            return Ok(Self { words: usage.words(), host, _variables: Some(variables) });
        }
        // An image's own command can take a variable only from the host, so it gets those that it asks its users for.
        let named: Vec<&str> =
            own_words.iter().flat_map(|word| word.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')).collect();
        let asked =
            env.iter().filter(|(name, _)| server.variables.contains_key(*name) || named.contains(&name.as_str()));
        let secrets = server.variables.iter().filter(|(_, variable)| variable.secret);
        let mut host: BTreeMap<_, _> = secrets.map(|(name, _)| (name.clone(), None)).collect();
        host.extend(asked.map(|(name, value)| (name.clone(), Some(value.clone()))));
        Ok(Self { words: usage.words(), host, _variables: None })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        for (name, value) in &self.host {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

fn declared_words(plan: &Plan, engine: Kind, reference: &Reference) -> Vec<String> {
    let fill = |word: &String| word.replace(REFERENCE, &reference.to_string()).replace("{engine}", engine.name());
    plan.definition.usage.iter().map(fill).collect()
}

/// So that the server can read the caller's files, and what it writes is theirs.
fn as_caller(engine: Kind) -> Word {
    match engine {
        // In Podman the container's root is whoever runs it, and here it has no capability.
        Kind::Podman => Word::Plain("--user=0:0".to_owned()),
        Kind::Docker => Word::Expanded("--user=$(id -u):$(id -g)".to_owned()),
    }
}

/// The first mount is the current folder, unless its variable names another.
fn bind_mount(mount: &Mount, is_first: bool) -> Word {
    let Mount { target, writable, .. } = mount;
    let otherwise = if is_first { ":-$PWD".to_owned() } else { format!(":?name the folder for {target}") };
    let access = if *writable { "" } else { ",readonly" };
    // `--volume` would take a relative folder for the name of a volume. The inner quotes are CSV's, for a comma.
    let source = format!(r#"\"source=${{{}{otherwise}}}\""#, mount.variable());
    Word::Expanded(format!("--mount=type=bind,{source},target={target}{access}"))
}
