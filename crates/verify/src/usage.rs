//! The command with which a person or a client starts a release.

use std::path::Path;

use build::{Context, Plan, workspace};
use catalog::Reference;
use catalog::definition::{Mount, Server};
use engine::Kind;
use report::Result;
use support::process::command_line;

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
    pub fn here(
        context: &Context,
        root: &Path,
        plan: &Plan,
        server: Option<&Server>,
        reference: &Reference,
    ) -> Result<Self> {
        let engine = context.engine()?;
        let mut words = declared_words(plan, engine.kind(), reference);
        let Some(program) = words.first_mut() else {
            let run = engine.run_command_line(&reference.loaded_tag());
            return Ok(Self::with_needs(run, engine.kind(), server));
        };
        let mut inherited = plan.lineage.iter().filter_map(|ancestor| ancestor.acceptance.as_ref());
        if let Some(acceptance) = inherited.find(|acceptance| acceptance.workspace_programs.contains(program)) {
            let folder = workspace::build_programs(context, root, &acceptance.workspace_programs)?;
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

fn declared_words(plan: &Plan, engine: Kind, reference: &Reference) -> Vec<String> {
    let fill = |word: &String| word.replace("{reference}", &reference.to_string()).replace("{engine}", engine.name());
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
