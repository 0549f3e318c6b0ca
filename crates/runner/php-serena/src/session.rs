//! One REPL in one container, spoken to over MCP.

use std::process::Command;
use std::time::Duration;

use mcp_stdio::{Client, Options, ToolResult, Transcript};
use runner::failure::{Failure, Kind};
use runner::reply::Reply;
use runner::server::KIND_KEY;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

const CALL_METHOD: &str = "tools/call";
const INDEX_METHOD: &str = "php-serena/index";
/// With this the launcher ends when it refuses the settings.
const USAGE_EXIT_CODE: i32 = report::Kind::Usage as i32;
/// The server times a cell itself, and its answer says more than our timeout would.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(15);
/// It waits its turn like any cell, so its answer shows that the server is free.
const EMPTY_CELL: &str = "None";
const RESTART_HINT: &str = "start a new session: `php-serena stop`, then `php-serena serve`";
const NOT_RETRIED_HINT: &str =
    "the cell was not run again, and may have changed files: check them, then start a new session";

#[derive(Clone, Copy)]
pub struct Timeouts {
    pub startup: Duration,
    pub request: Duration,
}

/// What `query` and `call` print.
#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    pub session_id: String,
    pub result: CellResult,
}

/// An MCP result, which is passed on as it came, beside a typed view of it.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct CellResult {
    raw: Value,
    view: ToolResult,
    failure: Option<Failure>,
}

impl CellResult {
    /// The first is the cell's value or its error.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.view.texts()
    }
}

impl TryFrom<Value> for CellResult {
    type Error = serde_json::Error;

    fn try_from(raw: Value) -> Result<Self, Self::Error> {
        let view = ToolResult::deserialize(&raw)?;
        if !view.is_error {
            return Ok(Self { raw, view, failure: None });
        }
        let kind = match view.meta.get(KIND_KEY) {
            Some(kind) => Kind::deserialize(kind)?,
            // To MCP, `isError` alone says that the tool has failed.
            None => Kind::Cell,
        };
        let failure = Some(Failure::new(kind, view.text()));
        Ok(Self { raw, view, failure })
    }
}

impl Serialize for CellResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.raw.serialize(serializer)
    }
}

#[derive(Deserialize)]
struct Instructions {
    session_id: String,
}

#[derive(Deserialize)]
struct Indexed {
    files: u64,
}

pub struct Session {
    client: Client,
    timeouts: Timeouts,
    /// Why it takes no more cells.
    broken: Option<Failure>,
    /// The last answer, if it was that a cell cannot be stopped. The server refuses others until that one ends.
    stuck: Option<Failure>,
    pub id: String,
}

impl Session {
    /// Returns when the index is complete.
    pub fn open(mut container: Command, timeouts: Timeouts) -> Result<Self, Failure> {
        let timeout = timeouts.startup + TIMEOUT_MARGIN;
        let options = Options { timeout, transcript: Transcript::echoing(), ..Options::default() };
        let mut client = Client::start(&mut container, options)?;
        initialize(&mut client)?;
        let instructions = client.call_tool("initial_instructions", json!({}))?;
        let Instructions { session_id } = parse(CALL_METHOD, instructions.structured_content)?;

        let mut session = Self { client, timeouts, broken: None, stuck: None, id: session_id };
        if let Some(failure) = session.send(EMPTY_CELL)?.failure {
            return Err(failure);
        }
        session.client.set_timeout(timeouts.request + TIMEOUT_MARGIN);
        Ok(session)
    }

    /// Runs a cell. It is sent once, whatever happens.
    fn run(&mut self, code: &str) -> Result<Reply<Answer>, Failure> {
        let outcome = self.send(code);
        self.conclude(outcome)
    }

    /// Like [`Session::run`], but once `is_cancelled` the cell is not started, or is stopped, and has no answer.
    pub fn run_unless_cancelled(
        &mut self,
        code: &str,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Option<Reply<Answer>>, Failure> {
        if let Some(failure) = self.permanent_failure() {
            return Err(failure.hint(RESTART_HINT));
        }
        let outcome = match self.client.cancellable_request(CALL_METHOD, self.call_parameters(code), is_cancelled) {
            Ok(Some(result)) => parse(CALL_METHOD, result),
            Ok(None) => {
                // The server never answers a cancelled cell. Only the next shows whether it has stopped, or is stuck.
                self.run(EMPTY_CELL)?;
                return Ok(None);
            }
            Err(error) => Err(error),
        };
        self.conclude(outcome).map(Some)
    }

    /// The reply for an MCP result.
    pub fn reply_with(&self, result: Value) -> Result<Reply<Answer>, Failure> {
        Ok(self.reply(parse(CALL_METHOD, result)?))
    }

    fn reply(&self, result: CellResult) -> Reply<Answer> {
        Reply::new(result.failure.clone(), Answer { session_id: self.id.clone(), result })
    }

    /// Stores every file's symbols in the cache, and gives the number of files.
    pub fn index(mut self) -> Result<u64, Failure> {
        self.client.set_timeout(self.timeouts.startup);
        let result = self.client.request(INDEX_METHOD, json!({}))?;
        let Indexed { files } = parse(INDEX_METHOD, result)?;
        Ok(files)
    }

    /// Why the session is not ready for a cell, if it is not.
    pub fn failure(&mut self) -> Option<Failure> {
        let failure = self.permanent_failure().or_else(|| self.stuck.clone())?;
        Some(failure.hint(RESTART_HINT))
    }

    fn permanent_failure(&mut self) -> Option<Failure> {
        if self.broken.is_some() {
            return self.broken.clone();
        }
        let status = self.client.exit_status()?;
        Some(Failure::new(Kind::Server, format!("the container has ended ({status})")))
    }

    fn call_parameters(&self, code: &str) -> Value {
        json!({ "name": "serena_repl", "arguments": { "session": self.id, "code": code } })
    }

    fn send(&mut self, code: &str) -> Result<CellResult, mcp_stdio::Error> {
        let result = self.client.request(CALL_METHOD, self.call_parameters(code))?;
        parse(CALL_METHOD, result)
    }

    /// Turns a cell's outcome into a reply, and notes what it says about the session.
    fn conclude(&mut self, outcome: Result<CellResult, mcp_stdio::Error>) -> Result<Reply<Answer>, Failure> {
        match outcome {
            Ok(result) => {
                self.stuck = result.failure.clone().filter(|failure| failure.kind == Kind::Stuck);
                Ok(self.reply(result))
            }
            Err(error) => {
                let failure = Failure::from(error).hint(NOT_RETRIED_HINT);
                self.broken = Some(failure.clone());
                Err(failure)
            }
        }
    }
}

fn initialize(client: &mut Client) -> Result<(), Failure> {
    let Err(error) = client.initialize() else { return Ok(()) };
    let mut failure = Failure::from(error);
    if client.exit_status().is_some_and(|status| status.code() == Some(USAGE_EXIT_CODE)) {
        failure.kind = Kind::Usage;
    }
    Err(failure)
}

fn parse<T: DeserializeOwned>(method: &str, result: Value) -> Result<T, mcp_stdio::Error> {
    serde_json::from_value(result).map_err(|error| mcp_stdio::Error::malformed(method, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    const INSTRUCTIONS: &str = r#"{"content":[],"structuredContent":{"session_id":"s"}}"#;
    const NONE: &str = r#"{"content":[{"type":"text","text":"None"}]}"#;

    /// A server that gives these results, in order, after the handshake.
    fn open(results: &[&str]) -> Result<Session, Failure> {
        let script = r#"
            respond() { read -r request; id=$((id + 1)); printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' $id "$1"; }
            respond '{"protocolVersion":"2025-06-18"}'
            read -r initialized
            for result; do respond "$result"; done"#;
        let mut server = Command::new("sh");
        server.args(["-c", script, "sh"]).args(results);
        let timeout = Duration::from_secs(60);
        Session::open(server, Timeouts { startup: timeout, request: timeout })
    }

    #[test]
    fn a_result_and_its_kind_are_printed_as_they_came() {
        let result = r#"{"new":1.5,"isError":true,"content":[{"text":"no"}],"_meta":{"php-serena/kind":"waiting"}}"#;
        let reply = open(&[INSTRUCTIONS, NONE, result]).unwrap().run("1").unwrap();
        let expected = format!(r#"{{"ok":false,"kind":"waiting","error":"no","session_id":"s","result":{result}}}"#);
        assert_eq!(reply.to_string(), expected);
        assert_eq!(Reply::<Answer>::parse(expected.as_bytes()).unwrap().to_string(), expected);
    }

    #[test]
    fn a_field_that_the_server_leaves_out_is_an_error() {
        let failures = [
            ("session_id", open(&[r#"{"content":[],"structuredContent":{}}"#]).err()),
            ("content", open(&[INSTRUCTIONS, NONE, "{}"]).unwrap().run("1").err()),
            ("files", open(&[INSTRUCTIONS, NONE, "{}"]).unwrap().index().err()),
        ];
        for (field, failure) in failures {
            let failure = failure.unwrap();
            assert_eq!(failure.kind, Kind::Server);
            assert!(failure.message.ends_with(&format!("missing field `{field}`")), "{}", failure.message);
        }
    }
}
