//! One REPL in one container, spoken to over MCP.

use std::process::Command;
use std::time::Duration;

use mcp_stdio::{Client, Options, Transcript};
use serde_json::{Value, json};

use crate::shell::Failure;

/// The server times a cell itself, and its answer says more than our timeout would.
const MARGIN: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub struct Timeouts {
    pub startup: Duration,
    pub request: Duration,
}

pub struct Session {
    client: Client,
    /// Why it takes no more cells.
    broken: Option<Failure>,
    pub id: String,
}

impl Session {
    /// Returns when the index is complete.
    pub fn open(mut container: Command, timeouts: Timeouts) -> Result<Self, Failure> {
        let options =
            Options { timeout: timeouts.startup + MARGIN, transcript: Transcript::echoing(), ..Options::default() };
        let mut session = Self { client: Client::start(&mut container, options)?, broken: None, id: String::new() };
        session.client.initialize().map_err(|error| match session.client.exit_status().and_then(|it| it.code()) {
            // The launcher has refused the settings.
            Some(2) => Failure { kind: "usage".into(), ..error.into() },
            _ => error.into(),
        })?;
        let instructions = session.client.call_tool("initial_instructions", json!({}))?;
        session.id = instructions.structured_content["session_id"].as_str().unwrap_or_default().to_owned();
        Failure::of_result(&session.cell("None")?).map_or(Ok(()), Err)?;
        session.client.set_timeout(timeouts.request + MARGIN);
        Ok(session)
    }

    /// The MCP result as it came. The cell is sent once, whatever happens.
    fn cell(&mut self, code: &str) -> Result<Value, mcp_stdio::Error> {
        self.client
            .request("tools/call", json!({ "name": "serena_repl", "arguments": { "session": self.id, "code": code } }))
    }

    /// What `query` and `call` print.
    pub fn answer(&mut self, code: &str) -> Result<Value, Failure> {
        let result = self.cell(code).map_err(|error| {
            let hint = "the cell was not run again, and may have changed files: check them, then start a new session";
            self.broken.insert(Failure::from(error).hint(hint)).clone()
        })?;
        let mut answer = Failure::of_result(&result).map_or(json!({ "ok": true }), |failure| failure.json());
        (answer["session_id"], answer["result"]) = (json!(self.id), result);
        Ok(answer)
    }

    /// Stores every file's symbols in the cache, and gives the number of files.
    pub fn index(&mut self, timeouts: Timeouts) -> Result<u64, Failure> {
        self.client.set_timeout(timeouts.startup);
        Ok(self.client.request("php-serena/index", json!({}))?["files"].as_u64().unwrap_or_default())
    }

    pub fn failure(&mut self) -> Option<Failure> {
        let ended = |status| Failure::new("server", format!("the container has ended ({status})"));
        let failure = self.broken.clone().or_else(|| self.client.exit_status().map(ended));
        failure.map(|failure| failure.hint("start a new session: `php-serena stop`, then `php-serena serve`"))
    }
}
