//! Requests and their responses, over the threads of [`stream`].

mod opening;

use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use report::output::Gist;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Direction, Error, Transcript, stream};

pub use opening::{Era, Probed};

/// How long a server that closed stdout gets to exit and finish writing on stderr.
const EXIT_WAIT: Duration = Duration::from_secs(2);
/// How often a request that waits asks whether it is still wanted.
const CANCELLATION_POLL: Duration = Duration::from_millis(25);
const EXIT_POLL: Duration = Duration::from_millis(10);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(180);
const DEFAULT_MESSAGE_CAP: usize = 64 << 20;
/// A server that leaves this many bytes unread gets no more responses.
const LARGEST_BACKLOG: usize = 1 << 20;
/// JSON-RPC's error code.
const METHOD_NOT_FOUND: i64 = -32601;

#[derive(Debug, Clone)]
pub struct Options {
    /// For each request, and for the server to exit after EOF. Default: 180 s.
    pub timeout: Duration,
    /// The longest message accepted, in bytes. Default: 64 MiB.
    pub message_cap: usize,
    pub transcript: Transcript,
}

impl Default for Options {
    fn default() -> Self {
        Self { timeout: DEFAULT_TIMEOUT, message_cap: DEFAULT_MESSAGE_CAP, transcript: Transcript::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolResult {
    pub content: Vec<Value>,
    // MCP makes the rest optional.
    #[serde(default)]
    pub structured_content: Value,
    #[serde(default)]
    pub is_error: bool,
    #[serde(default, rename = "_meta")]
    pub meta: Value,
}

impl ToolResult {
    /// The text of each block that has any.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.content.iter().filter_map(|block| block["text"].as_str())
    }

    /// The text blocks, a line break between each two.
    pub fn text(&self) -> String {
        self.texts().collect::<Vec<_>>().join("\n")
    }
}

/// JSON-RPC's error object.
#[derive(Deserialize)]
struct ErrorObject {
    code: i64,
    message: String,
}

/// Dropping a client kills its server; [`Client::close`] lets it end by itself.
pub struct Client {
    /// First, so that it is dropped before the server sees its input close.
    stderr: Arc<Mutex<Gist>>,
    child: Child,
    input: Option<stream::Writer>,
    messages: Receiver<Result<Value, Error>>,
    stderr_closed: Receiver<()>,
    options: Options,
    era: Era,
    last_id: u64,
}

impl Client {
    pub fn start(command: &mut Command, options: Options) -> Result<Self, Error> {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(Error::Start)?;
        let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::Start(std::io::ErrorKind::BrokenPipe.into()));
        };
        let gist = Arc::default();
        Ok(Self {
            child,
            input: Some(stream::Writer::start(stdin)),
            messages: stream::reader(stdout, options.message_cap, options.transcript.clone()),
            stderr_closed: stream::logger(stderr, options.transcript.clone(), Arc::downgrade(&gist)),
            stderr: gist,
            options,
            era: Era::Legacy,
            last_id: 0,
        })
    }

    pub fn call_tool(&mut self, name: &str, arguments: Value) -> Result<ToolResult, Error> {
        let result = self.request("tools/call", json!({ "name": name, "arguments": arguments }))?;
        serde_json::from_value(result).map_err(|error| Error::malformed("tools/call", error))
    }

    /// Sends a request once, and waits for its result.
    pub fn request(&mut self, method: &str, parameters: Value) -> Result<Value, Error> {
        let result = self.cancellable_request(method, parameters, || false)?;
        Ok(result.expect("only a cancelled request has no result"))
    }

    /// Like [`Client::request`], but gives `None` once `is_cancelled`. A request that was cancelled beforehand is not
    /// sent. Otherwise the server gets `notifications/cancelled`, and may still be at work when this returns.
    pub fn cancellable_request(
        &mut self,
        method: &str,
        parameters: Value,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Option<Value>, Error> {
        if is_cancelled() {
            return Ok(None);
        }
        let parameters = if self.era == Era::Modern { opening::with_metadata(parameters) } else { parameters };
        let id = self.send_request(method, parameters);
        let start = Instant::now();
        while let Some(response) = self.next_response(method, start, self.options.timeout, &is_cancelled)? {
            // A request that timed out or was cancelled may still get its response.
            if response["id"] == id {
                return result_of(method, response).map(Some);
            }
        }
        self.send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } }));
        Ok(None)
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    pub fn set_timeout(&mut self, timeout: Duration) {
        self.options.timeout = timeout;
    }

    /// How the server ended, if it has.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.wait(Duration::ZERO)
    }

    /// Closes the server's input, and waits for it to exit with nothing but protocol on stdout.
    pub fn close(mut self) -> Result<ExitStatus, Error> {
        self.input = None;
        let timeout = self.options.timeout;
        let start = Instant::now();
        while let Some(message) = self.next_message(start) {
            message?;
        }
        let remaining = timeout.saturating_sub(start.elapsed());
        self.wait(remaining).ok_or(Error::IgnoredEof(timeout))
    }

    /// `None` at the end of stdout or of the timeout. That counts from `start`, so the server's requests cannot put it off.
    fn next_message(&self, start: Instant) -> Option<Result<Value, Error>> {
        let remaining = self.options.timeout.checked_sub(start.elapsed())?;
        self.messages.recv_timeout(remaining).ok()
    }

    /// Gives the request's id.
    fn send_request(&mut self, method: &str, parameters: Value) -> u64 {
        self.last_id += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": parameters }));
        self.last_id
    }

    /// To any request of ours, or `None` once `is_cancelled`. An error names `awaited`.
    fn next_response(
        &mut self,
        awaited: &str,
        start: Instant,
        timeout: Duration,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Option<Value>, Error> {
        while !is_cancelled() {
            let Some(remaining) = timeout.checked_sub(start.elapsed()) else {
                return Err(Error::Timeout { method: awaited.into(), timeout });
            };
            let message = match self.messages.recv_timeout(remaining.min(CANCELLATION_POLL)) {
                Ok(message) => message?,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => return Err(self.ended(awaited)),
            };
            // The server numbers its own requests, so `method` decides what a message is, and `id` does not.
            if message.get("method").is_some() {
                self.respond_to(&message);
            } else if message["id"].as_u64().is_some_and(|id| (1..=self.last_id).contains(&id)) {
                return Ok(Some(message));
            } else {
                return Err(Error::UnknownId(message["id"].to_string()));
            }
        }
        Ok(None)
    }

    fn respond_to(&self, request: &Value) {
        if self.input.as_ref().is_some_and(|input| input.backlog() > LARGEST_BACKLOG) {
            return;
        }
        let id = &request["id"];
        if request["method"] == "ping" {
            self.send(&json!({ "jsonrpc": "2.0", "id": id, "result": {} }));
        } else {
            let error = json!({ "code": METHOD_NOT_FOUND, "message": "method not found" });
            self.send(&json!({ "jsonrpc": "2.0", "id": id, "error": error }));
        }
    }

    fn send(&self, message: &Value) {
        self.options.transcript.push(Direction::Sent, message);
        if let Some(input) = &self.input {
            input.send(message);
        }
    }

    fn ended(&mut self, method: &str) -> Error {
        let status = match self.wait(EXIT_WAIT) {
            Some(status) => status.to_string(),
            None => "it closed stdout".to_owned(),
        };
        let stderr = self.stderr.lock().unwrap_or_else(PoisonError::into_inner).quote();
        Error::Ended { method: method.into(), status, stderr }
    }

    fn wait(&mut self, timeout: Duration) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            match self.child.try_wait().ok()? {
                Some(status) => {
                    let _ = self.stderr_closed.recv_timeout(EXIT_WAIT);
                    return Some(status);
                }
                None if start.elapsed() >= timeout => return None,
                None => std::thread::sleep(EXIT_POLL),
            }
        }
    }
}

fn result_of(method: &str, mut response: Value) -> Result<Value, Error> {
    if response["result"]["resultType"] == "input_required" {
        return Err(Error::InputRequired(method.into()));
    }
    let Some(error) = response.get("error") else {
        return Ok(response["result"].take());
    };
    let ErrorObject { code, message } =
        ErrorObject::deserialize(error).map_err(|error| Error::malformed(method, error))?;
    Err(Error::Refused { method: method.into(), code, message })
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
