//! What one check works with.

use std::process::Command;

use mcp_stdio::Transcript;
use serde_json::Value;

use crate::checkout::Checkout;
use crate::outcome::{Outcome, TIMEOUT, is_emulated};
use crate::session::Session;
use crate::shell::{self, Daemon};
use crate::subject::Subject;

pub struct Context<'a> {
    pub subject: &'a Subject,
    pub checkout: Checkout,
    pub name: &'static str,
    pub transcript: Transcript,
}

impl Context<'_> {
    /// The same check, on another project.
    pub fn with_checkout(&self, checkout: Checkout) -> Self {
        Self { subject: self.subject, checkout, name: self.name, transcript: self.transcript.clone() }
    }

    /// `php-serena` in the checkout. `arguments` start with the subcommand.
    pub fn program(&self, arguments: &[&str]) -> Command {
        self.subject.program(&self.checkout.root, arguments)
    }

    /// `php-serena run`, as a client's configuration would spell it.
    pub fn runner(&self, flags: &[&str]) -> Command {
        let options = &self.subject.options;
        let mut runner = self.program(&["run"]);
        runner.arg(&self.checkout.root);
        runner.args(["--image", &options.image.to_string(), "--engine", options.engine.name()]);
        runner.args(with_timeout(flags));
        runner
    }

    pub fn start(&self, flags: &[&str]) -> Outcome<Session> {
        let session_name = [&[self.name], flags].concat().join(" ");
        Session::start(&mut self.runner(flags), self.transcript.session(&session_name))
    }

    pub fn start_as_agent(&self, flags: &[&str]) -> Outcome<Session> {
        Session::start_as_agent(&mut self.runner(flags), self.transcript.session(&format!("{} {flags:?}", self.name)))
    }

    pub fn serve(&self, flags: &[&str]) -> Outcome<Daemon> {
        Daemon::start(self.program(&["serve"]).args(with_timeout(flags)))
    }

    /// The JSON line of `php-serena` with these arguments, with its exit code added as `exit`.
    pub fn command(&self, arguments: &[&str]) -> Outcome<Value> {
        shell::json_of(&mut self.program(arguments))
    }
}

/// The runner's own limits for a cell and for the index are too short for an emulator.
fn with_timeout(flags: &[&str]) -> Vec<String> {
    let unset =
        ["--request-timeout", "--startup-timeout"].into_iter().filter(|flag| is_emulated() && !flags.contains(flag));
    let longer = unset.map(|flag| format!("{flag}={}", TIMEOUT.as_secs()));
    flags.iter().map(|flag| (*flag).to_owned()).chain(longer).collect()
}
