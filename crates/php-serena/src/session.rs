//! One REPL in one container, spoken to over MCP.

use std::process::Command;
use std::time::Duration;

use mcp_stdio::{Client, Options, Transcript};
use serde_json::{Value, json};

use crate::shell::Failure;

/// The server times a cell itself, and its answer says more than our timeout would.
const MARGIN: Duration = Duration::from_secs(15);
/// It waits its turn like any cell, so its answer shows that the server is free.
const EMPTY_CELL: &str = "None";
const RESTART: &str = "start a new session: `php-serena stop`, then `php-serena serve`";

#[derive(Clone, Copy)]
pub struct Timeouts {
    pub startup: Duration,
    pub request: Duration,
}

pub struct Session {
    client: Client,
    /// Why it takes no more cells.
    broken: Option<Failure>,
    /// The last answer, if it was that a cell cannot be stopped. The server refuses others until that one ends.
    stuck: Option<Failure>,
    pub id: String,
}

impl Session {
    /// Returns when the index is complete.
    pub fn open(mut container: Command, timeouts: Timeouts) -> Result<Self, Failure> {
        let options =
            Options { timeout: timeouts.startup + MARGIN, transcript: Transcript::echoing(), ..Options::default() };
        let client = Client::start(&mut container, options)?;
        let mut session = Self { client, broken: None, stuck: None, id: String::new() };
        session.client.initialize().map_err(|error| match session.client.exit_status().and_then(|it| it.code()) {
            // The launcher has refused the settings.
            Some(2) => Failure { kind: "usage".into(), ..error.into() },
            _ => error.into(),
        })?;
        let instructions = session.client.call_tool("initial_instructions", json!({}))?;
        session.id = instructions.structured_content["session_id"].as_str().unwrap_or_default().to_owned();
        let first_result = session.client.request("tools/call", session.cell(EMPTY_CELL))?;
        Failure::of_result(&first_result).map_or(Ok(()), Err)?;
        session.client.set_timeout(timeouts.request + MARGIN);
        Ok(session)
    }

    /// The parameters of the `tools/call` that runs `code`.
    fn cell(&self, code: &str) -> Value {
        json!({ "name": "serena_repl", "arguments": { "session": self.id, "code": code } })
    }

    /// What `query` and `call` print. The cell is sent once, whatever happens.
    pub fn answer(&mut self, code: &str) -> Result<Value, Failure> {
        let outcome = self.client.request("tools/call", self.cell(code));
        self.conclude(outcome)
    }

    /// Like [`Session::answer`], but once `is_cancelled` the cell is not started, or is stopped, and has no answer.
    pub fn cancellable_answer(
        &mut self,
        code: &str,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Option<Value>, Failure> {
        if let Some(failure) = self.end() {
            return Err(failure.hint(RESTART));
        }
        match self.client.cancellable_request("tools/call", self.cell(code), is_cancelled).transpose() {
            Some(outcome) => self.conclude(outcome).map(Some),
            // The server never answers a cancelled cell. Only the next shows whether it has stopped, or is stuck.
            None => self.answer(EMPTY_CELL).map(|_| None),
        }
    }

    /// Words a cell's outcome, and notes what it says about the session.
    fn conclude(&mut self, outcome: Result<Value, mcp_stdio::Error>) -> Result<Value, Failure> {
        let result = outcome.map_err(|error| {
            let hint = "the cell was not run again, and may have changed files: check them, then start a new session";
            self.broken.insert(Failure::from(error).hint(hint)).clone()
        })?;
        let failure = Failure::of_result(&result);
        let mut answer = failure.as_ref().map_or(json!({ "ok": true }), Failure::json);
        self.stuck = failure.filter(|failure| failure.kind == "stuck");
        (answer["session_id"], answer["result"]) = (json!(self.id), result);
        Ok(answer)
    }

    /// Stores every file's symbols in the cache, and gives the number of files.
    pub fn index(&mut self, timeouts: Timeouts) -> Result<u64, Failure> {
        self.client.set_timeout(timeouts.startup);
        Ok(self.client.request("php-serena/index", json!({}))?["files"].as_u64().unwrap_or_default())
    }

    /// Why the session is not ready for a cell, if it is not.
    pub fn failure(&mut self) -> Option<Failure> {
        let failure = self.end().or_else(|| self.stuck.clone())?;
        Some(failure.hint(RESTART))
    }

    /// Why it never will be again.
    fn end(&mut self) -> Option<Failure> {
        let ended = |status| Failure::new("server", format!("the container has ended ({status})"));
        self.broken.clone().or_else(|| self.client.exit_status().map(ended))
    }
}
