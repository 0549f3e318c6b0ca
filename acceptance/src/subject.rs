//! The image under test.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use catalog::Reference;
use engine::{Engine, Kind, Mount, Sandbox};
use report::{Error, quote_tail};

use crate::{Outcome, selinux};

pub const TIMEOUT: Duration = Duration::from_secs(180);

/// Checks a php-serena image, and prints a JSON line for each check and each MCP message.
#[derive(clap::Parser)]
pub struct Options {
    #[arg(long, env = "ACCEPTANCE_IMAGE")]
    pub image: Reference,
    #[arg(long, env = "ACCEPTANCE_ENGINE")]
    pub engine: Kind,
    /// The folder of the unpacked `[[acceptance.input]]` components
    #[arg(long, env = "ACCEPTANCE_INPUTS")]
    pub inputs: PathBuf,
    /// The image's, from its image.toml
    #[arg(long, env = "ACCEPTANCE_CAPABILITIES", value_delimiter = ',', required = true)]
    pub capabilities: Vec<String>,
    /// The image's effective Serena lock
    #[arg(long, default_value = "locks/serena/effective.uv.lock")]
    pub lock: PathBuf,
    /// Run only the checks whose name holds this text
    #[arg(long, env = "ACCEPTANCE_ONLY")]
    pub only: Option<String>,
    /// How many checks run side by side; a session spends much of its start waiting. `1` runs them one after another
    #[arg(long, env = "ACCEPTANCE_JOBS", default_value = "3")]
    pub jobs: NonZeroUsize,
    /// Measure beside stock Serena, and print a JSON line for each figure
    #[arg(long)]
    pub benchmark: bool,
}

pub struct Subject {
    pub options: Options,
    pub engine: Engine,
    pub id: String,
}

impl Subject {
    pub fn find(options: Options) -> report::Result<Self> {
        let tag = options.image.loaded_tag();
        let holding = |engine: Engine| Some((engine.image_id(&tag).ok()??, engine));
        let (id, engine) = Engine::installed(Some(options.engine)).into_iter().find_map(holding).ok_or_else(|| {
            Error::environment(format!("`{}` does not have `{tag}`", options.engine))
                .hint("run this through `cargo xtask verify`")
        })?;
        Ok(Self { options, engine, id })
    }

    pub fn can(&self, capability: &str) -> bool {
        self.options.capabilities.iter().any(|it| it == capability)
    }

    /// The image's language servers, the default for PHP first.
    pub fn backends(&self) -> Vec<&str> {
        let is_backend = |it: &&str| it.starts_with("php_") || *it == "typescript";
        self.options.capabilities.iter().map(String::as_str).filter(is_backend).collect()
    }

    pub fn backend(&self) -> &str {
        self.backends().first().copied().unwrap_or_default()
    }

    /// `php-serena` in `folder`, with the image chosen by its environment and nothing else of the user's.
    /// `arguments` start with the subcommand.
    pub fn program(&self, folder: &Path, arguments: &[&str]) -> Command {
        // A script's background job ignores INT, and its children would too. A check must not depend on who started it.
        let mut program = Command::new("env");
        program.args(["--default-signal", "php-serena"]).current_dir(folder);
        if selinux::is_enforcing() {
            program.args(selinux::with_relabel(arguments));
        } else {
            program.args(arguments);
        }
        program.env_remove("PHP_SERENA_CATALOG").env_remove("PHP_SERENA_CACHE_DIR");
        program.env("PHP_SERENA_IMAGE", self.options.image.to_string());
        program.env("PHP_SERENA_ENGINE", self.options.engine.name());
        program
    }

    /// The image with `workspace` mounted, running `command` in place of its entrypoint.
    pub fn sandbox(&self, workspace: &Path, writable: bool, command: &[&str]) -> Sandbox {
        let mounts = vec![Mount { source: workspace.to_owned(), target: "/workspace".into(), writable }];
        let command: Vec<String> = command.iter().map(|word| (*word).to_owned()).collect();
        Sandbox { image: self.id.clone(), mounts, relabel: selinux::is_enforcing(), ..Sandbox::default() }
            .running(&command)
    }

    /// Runs a shell script in the image, apart from any session, and gives its stdout.
    pub fn shell(&self, workspace: &Path, writable: bool, script: &str) -> Outcome<String> {
        let sandbox = self.sandbox(workspace, writable, &["sh", "-euc", script]);
        let finished = self.engine.run(&sandbox, b"", TIMEOUT)?;
        if finished.code != Some(0) {
            return Err(format!("`{script}` failed{}", quote_tail(&(finished.stdout + &finished.stderr), 15)).into());
        }
        Ok(finished.stdout)
    }
}
