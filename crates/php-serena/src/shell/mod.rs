//! The commands for scripts. Each prints one JSON line, or on a terminal a [`layout`] for a person, and
//! exits with 0 when it is `ok`, 2 on bad usage and 1 otherwise.

mod failure;
mod layout;
mod operation;
mod symfony;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

pub use failure::Failure;
use operation::Operation;
use serde_json::{Value, json};

use crate::daemon::{self, socket};
use crate::session::Session;
use crate::settings::WithWorkspace;
use crate::workspace;

#[derive(clap::Args, Clone, Copy)]
struct Output {
    /// Print JSON on a terminal too
    #[arg(long)]
    json: bool,
}

impl Output {
    fn print(self, answer: &Value) {
        let is_for_person = !self.json && std::io::stdout().is_terminal();
        crate::print(if is_for_person { layout::for_person(answer) } else { answer.to_string() });
    }

    fn finish(self, outcome: Result<Value, Failure>) -> ExitCode {
        let answer = outcome.unwrap_or_else(|failure| failure.json());
        self.print(&answer);
        ExitCode::from(u8::from(answer["ok"] != true) + u8::from(answer["kind"] == "usage"))
    }
}

/// Scripts read stdout, so a command line that does not parse gets its JSON line too.
pub fn report_bad_usage(error: &clap::Error) {
    let is_ours = std::env::args_os()
        .nth(1)
        .is_some_and(|it| ["query", "serve", "call", "status", "stop"].iter().any(|name| it == *name));
    if is_ours && error.use_stderr() && !std::io::stdout().is_terminal() {
        let text = error.to_string();
        crate::print(
            Failure::new("usage", text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ")).json(),
        );
    }
}

#[derive(clap::Args)]
pub struct Query {
    #[command(flatten)]
    operation: Operation,
    #[command(flatten)]
    settings: WithWorkspace,
    #[command(flatten)]
    output: Output,
}

impl Query {
    pub fn run(self) -> ExitCode {
        let Self { operation, settings, output } = self;
        let ask = || {
            let (code, settings) = (operation.code()?, settings.resolve()?);
            if let Some(path) = socket::of_running_daemon(&settings.workspace.folder)
                && let Ok(status) = socket::send(&path, &json!({ "action": "status" }))
                && status["ok"] == true
                && status["settings"] == settings.identity()
            {
                return socket::send(&path, &json!({ "action": "call", "code": code }));
            }
            let created = settings.create(&[])?;
            Session::open(created.container.start(), settings.timeouts())?.answer(&code)
        };
        output.finish(ask())
    }
}

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    settings: WithWorkspace,
    /// In a folder of yours with mode 0700 [default: one for this worktree, in your runtime folder]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Serve {
    pub fn run(self) -> ExitCode {
        let Self { settings, socket, output } = self;
        let serve = || daemon::serve(&settings.resolve()?, socket, |ready| output.print(&ready));
        serve().map_or_else(|failure| output.finish(Err(failure)), |()| ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Address {
    /// The daemon's socket [default: that of the workspace's daemon]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// The checkout [default: the git worktree that this folder is in, or else this folder]
    #[arg(long, value_name = "DIR", conflicts_with = "socket")]
    workspace: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Address {
    pub fn send(self, action: &str) -> ExitCode {
        self.output.finish(self.request(&json!({ "action": action })))
    }

    fn request(&self, request: &Value) -> Result<Value, Failure> {
        if let Some(path) = &self.socket {
            return socket::send(path, request);
        }
        let folder = workspace::folder(self.workspace.as_deref())?;
        let path = socket::of_running_daemon(&folder)
            .ok_or_else(|| socket::no_daemon(&format!("for `{}`", folder.display())))?;
        socket::send(&path, request)
    }
}

#[derive(clap::Args)]
pub struct Call {
    #[command(flatten)]
    operation: Operation,
    #[command(flatten)]
    address: Address,
}

impl Call {
    pub fn run(self) -> ExitCode {
        let ask = || self.address.request(&json!({ "action": "call", "code": self.operation.code()? }));
        self.address.output.finish(ask())
    }
}
