//! The image under test.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use engine::{Engine, Kind, Mount, Sandbox};
use names::Reference;
use report::{Error, quote_tail};

use crate::outcome::{Outcome, TIMEOUT, as_text};
use crate::selinux;

/// Enough of a failed script's output to show the cause.
const QUOTED_LINES: usize = 15;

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
    /// Run only the checks, or the parts of the benchmark, whose name holds this text
    #[arg(long, env = "ACCEPTANCE_ONLY")]
    pub only: Option<String>,
    /// How many checks run side by side; a session spends much of its start waiting. `1` runs them one after another
    #[arg(long, env = "ACCEPTANCE_JOBS", default_value = "3")]
    pub jobs: NonZeroUsize,
    /// Measure beside stock Serena, and print a JSON line for each figure
    #[arg(long)]
    pub benchmark: bool,
    /// A checkout of the application that the benchmark's everyday jobs are about
    #[arg(long, value_name = "DIR", requires = "benchmark")]
    pub jobs_on: Option<PathBuf>,
    /// A checkout of Sylius, on which the benchmark also times its Symfony session
    #[arg(long, value_name = "DIR", requires = "benchmark")]
    pub sylius: Option<PathBuf>,
    /// Print each call of those jobs, and all that a model would read, on stderr
    #[arg(long, requires = "jobs_on")]
    pub show_replies: bool,
    #[command(subcommand)]
    pub trial: Option<Trial>,
}

/// What runs in place of the checks.
#[derive(clap::Subcommand)]
pub enum Trial {
    /// Rename each of the shop's fields, names and symbols alone, and ask Symfony after each
    Renames {
        /// Only these, such as `field` or `route`
        kinds: Vec<String>,
    },
    /// Plant mistakes in the shop, and set `check()` beside Symfony
    Mistakes {
        /// Only these, such as `binding` or `DQL field`
        kinds: Vec<String>,
        #[arg(long, default_value_t = 1)]
        seed: u32,
        /// The most mistakes of one kind
        #[arg(long, default_value_t = 8)]
        per_kind: u32,
    },
    /// Run the checks that boot Symfony on the packages of a Debian suite, such as `sid` or `experimental`
    Suite { name: String },
    /// Rename, delete and break random symbols of any project, and run its tests after each
    Sweep(Sweep),
}

#[derive(clap::Args)]
pub struct Sweep {
    /// A PHP project with its packages installed. The sweep edits a copy
    pub checkout: PathBuf,
    /// A shell command that runs its tests in the sandbox, in under two minutes
    #[arg(long, value_name = "COMMAND", default_value = "vendor/bin/phpunit")]
    pub test: String,
    /// The folder whose symbols are edited
    #[arg(long, value_name = "DIR", default_value = "src")]
    pub source: String,
    /// How many symbols are edited
    #[arg(long, default_value_t = 40)]
    pub count: u32,
    #[arg(long, default_value_t = 1)]
    pub seed: u32,
}

pub struct Subject {
    pub options: Options,
    pub engine: Engine,
    image_id: String,
}

impl Subject {
    pub fn find(options: Options) -> report::Result<Self> {
        let tag = options.image.loaded_tag();
        for engine in Engine::installed(Some(options.engine)) {
            if let Ok(Some(image_id)) = engine.image_id(&tag) {
                return Ok(Self { options, engine, image_id });
            }
        }
        Err(Error::environment(format!("`{}` does not have `{tag}`", options.engine))
            .hint("run this through `cargo xtask verify`"))
    }

    pub fn has_capability(&self, wanted: &str) -> bool {
        self.options.capabilities.iter().any(|capability| capability == wanted)
    }

    /// The image's language servers, the default for PHP first.
    pub fn backends(&self) -> Vec<&str> {
        let capabilities = self.options.capabilities.iter().map(String::as_str);
        capabilities.filter(|name| name.starts_with("php_") || *name == "typescript").collect()
    }

    /// The language server for PHP.
    pub fn backend(&self) -> Outcome<&str> {
        let first = self.backends().first().copied();
        Ok(first.ok_or("the image's capabilities name no language server")?)
    }

    /// That of the fixtures' packages, as `6.4.2`.
    pub fn symfony_version(&self) -> Outcome<String> {
        let path = self.options.inputs.join("symfony/symfony-framework-bundle/composer.json");
        let manifest: serde_json::Value = serde_json::from_str(&fs_err::read_to_string(path)?)?;
        Ok(as_text(&manifest["version"])?.to_owned())
    }

    pub fn has_container(&self, id: &str) -> Outcome<bool> {
        Ok(self.engine.inspect_container(id)?.is_some())
    }

    /// `php-serena` in `folder`, with the image chosen by its environment and nothing else of the user's.
    /// `arguments` start with the subcommand.
    pub fn program(&self, folder: &Path, arguments: &[&str]) -> Command {
        // A script's background job ignores INT, and its children would too. A check must not depend on who started it.
        let mut program = Command::new("env");
        program.args(["--default-signal", "php-serena"]).current_dir(folder);
        if engine::enforces_selinux() {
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
        Sandbox { image: self.image_id.clone(), mounts, relabel: engine::enforces_selinux(), ..Sandbox::default() }
            .running(&command)
    }

    /// These put an input that was built from `acceptance/inputs/node` at `/opt/node`.
    pub fn node_mounts(&self, input: &str) -> [Mount; 2] {
        let folder = self.options.inputs.join(input);
        [(folder.join("share"), "/usr/share/nodejs"), (folder, "/opt/node")].map(|(source, target)| Mount {
            source,
            target: target.into(),
            writable: false,
        })
    }

    /// Runs a shell script in the image, apart from any session, and gives its stdout.
    pub fn shell(&self, workspace: &Path, writable: bool, script: &str) -> Outcome<String> {
        self.shell_with_mounts(workspace, writable, &[], script)
    }

    pub fn shell_with_mounts(
        &self,
        workspace: &Path,
        writable: bool,
        mounts: &[Mount],
        script: &str,
    ) -> Outcome<String> {
        let mut sandbox = self.sandbox(workspace, writable, &["sh", "-euc", script]);
        sandbox.mounts.extend_from_slice(mounts);
        let finished = self.engine.run(&sandbox, b"", TIMEOUT)?;
        if finished.code != Some(0) {
            let output = finished.stdout + &finished.stderr;
            return Err(format!("`{script}` failed{}", quote_tail(&output, QUOTED_LINES)).into());
        }
        Ok(finished.stdout)
    }
}
