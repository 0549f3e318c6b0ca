//! The commands for scripts. Each prints one JSON line, or on a terminal a [`layout`] for a person, and
//! exits with 0 when it is `ok`, 2 on bad usage and 1 otherwise.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use runner::failure::{Failure, Kind};
use runner::folders;
use runner::reply::Reply;

use super::flags::WithWorkspace;
use super::gate::{self, Judged};
use super::layout::{self, Layout};
use super::operation::Operation;
use crate::daemon::{self, socket};
use crate::repl::Repl;
use crate::server;
use crate::session::Answer;
use crate::settings::Settings;

const COMMANDS: [&str; 5] = ["query", "serve", "call", "status", "stop"];

#[derive(clap::Args, Clone, Copy)]
struct Output {
    /// Print JSON on a terminal too
    #[arg(long)]
    json: bool,
}

impl Output {
    fn print(self, reply: &Reply<impl Layout>) {
        if self.json || !std::io::stdout().is_terminal() {
            runner::print(reply);
        } else {
            runner::print(layout::for_person(reply));
        }
    }

    fn finish(self, outcome: Result<Reply<impl Layout>, Failure>) -> ExitCode {
        match outcome {
            Ok(reply) => {
                self.print(&reply);
                reply.failure().map_or(ExitCode::SUCCESS, exit_code)
            }
            Err(failure) => self.fail(failure),
        }
    }

    fn fail(self, failure: Failure) -> ExitCode {
        let code = exit_code(&failure);
        self.print(&Reply::failed(failure));
        code
    }
}

fn exit_code(failure: &Failure) -> ExitCode {
    match failure.kind {
        Kind::Usage => ExitCode::from(report::Kind::Usage as u8),
        _ => ExitCode::FAILURE,
    }
}

/// Scripts read stdout, so a command line that does not parse gets its JSON line too.
pub fn report_bad_usage(error: &clap::Error) {
    let Some(subcommand) = std::env::args_os().nth(1) else { return };
    let is_for_scripts = COMMANDS.iter().any(|name| subcommand == *name);
    // To clap, `--help` is an error too.
    let is_help = !error.use_stderr();
    if !is_for_scripts || is_help || std::io::stdout().is_terminal() {
        return;
    }
    let text = error.to_string();
    let first_paragraph = text.split("\n\n").next().unwrap_or(&text);
    let message = first_paragraph.trim_start_matches("error: ");
    runner::print(Reply::failed(Failure::new(Kind::Usage, message)));
}

#[derive(clap::Args)]
pub struct Query {
    #[command(flatten)]
    operation: Operation,
    #[command(flatten)]
    gate: gate::GateFlags,
    #[command(flatten)]
    settings: WithWorkspace,
    #[command(flatten)]
    output: Output,
}

impl Query {
    pub fn run(self) -> ExitCode {
        let output = self.output;
        self.ask().unwrap_or_else(|failure| output.fail(failure))
    }

    fn ask(self) -> Result<ExitCode, Failure> {
        let code = self.operation.code()?;
        let wants_annotations = self.gate.github;
        let gate = self.gate.open(self.operation.is_symfony_check())?;
        let settings = self.settings.resolve()?;
        let reply = run_cell(&settings, code)?;
        let Some(gate) = gate.filter(|_| reply.failure().is_none()) else { return Ok(self.output.finish(Ok(reply))) };

        let verdict = gate.judge(reply.body.result.texts().next().unwrap_or_default())?;
        let failure = gate.failure(&verdict);
        if wants_annotations {
            runner::print(verdict.annotations(&settings.workspace.project).join("\n"));
            return Ok(failure.as_ref().map_or(ExitCode::SUCCESS, exit_code));
        }
        Ok(self.output.finish(Ok(Reply::new(failure, Judged { answer: reply.body, gate: verdict }))))
    }
}

fn run_cell(settings: &Settings, code: String) -> Result<Reply<Answer>, Failure> {
    if let Some(path) = daemon::matching(settings) {
        return socket::call(&path, code);
    }
    Repl::open(server::create(settings.clone(), &[])?.into())?.run(&code)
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
        let output = self.output;
        match self.serve() {
            Ok(()) => ExitCode::SUCCESS,
            Err(failure) => output.fail(failure),
        }
    }

    fn serve(self) -> Result<(), Failure> {
        let settings = self.settings.resolve()?;
        daemon::serve(settings, self.socket, |ready| self.output.print(&Reply::ok(ready)))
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
    pub fn status(self) -> ExitCode {
        let outcome = self.socket_path().and_then(|path| socket::status(&path));
        self.output.finish(outcome)
    }

    pub fn stop(self) -> ExitCode {
        let outcome = self.socket_path().and_then(|path| socket::stop(&path));
        self.output.finish(outcome)
    }

    fn socket_path(&self) -> Result<PathBuf, Failure> {
        if let Some(path) = &self.socket {
            return Ok(path.clone());
        }
        let folder = folders::workspace(self.workspace.as_deref())?;
        socket::of_running_daemon(&folder).ok_or_else(|| socket::no_daemon(&format!("for `{}`", folder.display())))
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
        self.address.output.finish(self.ask())
    }

    fn ask(&self) -> Result<Reply<Answer>, Failure> {
        let code = self.operation.code()?;
        socket::call(&self.address.socket_path()?, code)
    }
}
