//! Docker and Podman behind one small interface.
//!
//! [`Engine::installed`] lists the clients on the `PATH`. An [`Engine`] builds a folder into a tar archive,
//! loads an [`Image`], and starts a [`Container`] in a [`Sandbox`]. Only [`Engine::pull`] pulls.
//! The pipeline sees it as a [`ContainerEngine`].

mod build;
mod container;
mod host;
mod images;
mod interface;
mod probe;
mod sandbox;
mod variables;

use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::str::FromStr;
use std::time::Duration;

pub use container::{Container, Finished};
pub use host::{enforces_selinux, label_for_containers};
pub use images::{Image, ImageConfig};
pub use interface::{ContainerEngine, Created, EngineSource, User};
use report::{Error, Result, quote_tail};
pub use sandbox::{Mount, Sandbox, client_for_loopback, portable_command_line, portable_confinement};
use support::{process, progress};
use variables::Variables;

/// Enough of an engine's output to show the cause of a failure.
const QUOTED_LINES: usize = 8;
/// For a command that moves no image. It can still have to wait while another stores a large layer.
const SHORT_COMMAND: Duration = Duration::from_secs(300);
/// For a command that may copy or download a whole image.
const LONG_COMMAND: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Podman,
    Docker,
}

impl Kind {
    /// In order of preference: Podman needs no daemon.
    pub const ALL: [Self; 2] = [Self::Podman, Self::Docker];

    pub fn name(self) -> &'static str {
        match self {
            Self::Podman => "podman",
            Self::Docker => "docker",
        }
    }

    /// The environment variables by which its client finds the daemon, the images and the user's session.
    pub fn variables(self) -> &'static [&'static str] {
        match self {
            Self::Podman => &[
                "XDG_RUNTIME_DIR",
                "XDG_CONFIG_HOME",
                "XDG_DATA_HOME",
                "DBUS_SESSION_BUS_ADDRESS",
                "CONTAINER_HOST",
                "CONTAINER_CONNECTION",
                "CONTAINER_SSHKEY",
                "CONTAINERS_CONF",
                "CONTAINERS_STORAGE_CONF",
            ],
            Self::Docker => &[
                "XDG_RUNTIME_DIR",
                "DOCKER_HOST",
                "DOCKER_CONTEXT",
                "DOCKER_CONFIG",
                "DOCKER_CERT_PATH",
                "DOCKER_TLS_VERIFY",
            ],
        }
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let known = Self::ALL.into_iter().find(|kind| kind.name() == text);
        known.ok_or_else(|| Error::unknown("engine", text, Self::ALL.map(Self::name)))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, Clone)]
pub struct Engine {
    pub kind: Kind,
    pub program: PathBuf,
    /// Options that go before the subcommand. None has a space, at which the reaper would split it.
    global_options: Vec<String>,
}

impl Engine {
    /// Every client on the `PATH`, whether it works or not. There can be several of a kind, such as a Docker
    /// client that cannot build in front of one that can.
    pub fn installed(only: Option<Kind>) -> Vec<Self> {
        let mut seen = Vec::new();
        let mut engines = Vec::new();
        for kind in Kind::ALL.into_iter().filter(|kind| only.is_none_or(|only| only == *kind)) {
            for program in which::which_all(kind.name()).into_iter().flatten() {
                let real = program.canonicalize().unwrap_or_else(|_| program.clone());
                if !seen.contains(&real) {
                    seen.push(real);
                    // The `PATH` can hold relative folders, and a container is started from another.
                    let program = std::path::absolute(&program).unwrap_or(program);
                    engines.push(Self { kind, program, global_options: host::global_options(kind) });
                }
            }
        }
        engines
    }

    /// The client, ready for a subcommand.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.global_options).stdin(Stdio::null());
        command
    }

    /// What is known to go wrong with this installation.
    pub fn warnings(&self) -> Vec<&'static str> {
        let snap = (self.kind == Kind::Docker && host::is_snap(&self.program)).then_some(
            "Docker from Snap refuses the sandbox's `no-new-privileges`, with \"operation not permitted\"; \
             install Podman, or Docker from its makers or your distribution",
        );
        snap.into_iter().chain(self.slowness()).collect()
    }

    /// A warning, if every container begins with a copy of its whole image.
    pub fn slowness(&self) -> Option<&'static str> {
        let driver = if self.kind == Kind::Podman { "{{.Store.GraphDriverName}}" } else { "{{.Driver}}" };
        (self.read(["info", "--format", driver]).ok()? == "vfs").then_some(
            "the engine's `vfs` storage driver makes each container take many seconds to start; \
             docs/using/troubleshooting.md says how to change it",
        )
    }

    /// Runs a short command and gives its output, trimmed.
    fn read<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Result<String> {
        self.finish(self.command().args(arguments), SHORT_COMMAND)
    }

    fn finish(&self, command: &mut Command, timeout: Duration) -> Result<String> {
        let verb = command.get_args().nth(self.global_options.len()).unwrap_or_default().to_string_lossy().into_owned();
        let _task = self.task(&verb);
        let output = process::finish(process::start(command)?, timeout)?;
        match output.status {
            Some(status) if status.success() => Ok(output.stdout.trim().to_owned()),
            Some(_) => Err(self.failed(&verb, &output.stderr)),
            None => Err(self.hangs(&verb, timeout)),
        }
    }

    fn task(&self, verb: &str) -> progress::Task<'static> {
        progress::of_process().quiet_task(format!("waiting for `{} {verb}`", self.kind))
    }

    fn hangs(&self, verb: &str, timeout: Duration) -> Error {
        Error::environment(format!("`{} {verb}` did not finish within {} s", self.kind, timeout.as_secs()))
            .hint(format!("see whether `{} info` answers, and restart the engine if it does not", self.kind))
    }

    fn failed(&self, verb: &str, stderr: &str) -> Error {
        Error::environment(format!("`{} {verb}` failed{}", self.kind, quote_tail(stderr, QUOTED_LINES)))
    }

    fn cannot_start(&self, error: &std::io::Error) -> Error {
        Error::environment(format!("cannot start `{}`: {error}", self.program.display()))
    }
}
