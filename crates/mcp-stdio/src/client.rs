//! Requests and their responses, over the threads of [`stream`].

use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Direction, Error, Transcript, stream};

/// The first revision with `structuredContent`.
const PROTOCOL_VERSION: &str = "2025-06-18";
/// How long a server that closed stdout gets to exit and finish writing on stderr.
const EXIT_WAIT: Duration = Duration::from_secs(2);
const QUOTED_STDERR_LINES: usize = 10;
/// How often a request that waits asks whether it is still wanted.
const CANCELLATION_POLL: Duration = Duration::from_millis(25);
const EXIT_POLL: Duration = Duration::from_millis(10);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(180);
const DEFAULT_MESSAGE_CAP: usize = 64 << 20;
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
    _alive: Arc<()>,
    child: Child,
    input: Option<Sender<String>>,
    messages: Receiver<Result<Value, Error>>,
    stderr_closed: Receiver<()>,
    options: Options,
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
        let alive = Arc::new(());
        Ok(Self {
            child,
            input: Some(stream::writer(stdin)),
            messages: stream::reader(stdout, options.message_cap, options.transcript.clone()),
            stderr_closed: stream::logger(stderr, options.transcript.clone(), Arc::downgrade(&alive)),
            _alive: alive,
            options,
            last_id: 0,
        })
    }

    pub fn initialize(&mut self) -> Result<Value, Error> {
        let client = json!({ "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") });
        let parameters = json!({ "protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client });
        let result = self.request("initialize", parameters)?;
        if !result["protocolVersion"].is_string() {
            return Err(Error::malformed("initialize", "it has no `protocolVersion`"));
        }
        self.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        Ok(result)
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
        self.last_id += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": parameters }));
        let timeout = self.options.timeout;
        let start = Instant::now();
        while !is_cancelled() {
            let Some(remaining) = timeout.checked_sub(start.elapsed()) else {
                return Err(Error::Timeout { method: method.into(), timeout });
            };
            let message = match self.messages.recv_timeout(remaining.min(CANCELLATION_POLL)) {
                Ok(message) => message?,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => return Err(self.ended(method)),
            };
            // The server numbers its own requests, so `method` decides what a message is, and `id` does not.
            if message.get("method").is_some() {
                self.respond_to(&message);
            } else if message["id"] == self.last_id {
                return result_of(method, message).map(Some);
            } else if !self.is_earlier_id(&message["id"]) {
                return Err(Error::UnknownId(message["id"].to_string()));
            }
        }
        let parameters = json!({ "requestId": self.last_id });
        self.send(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": parameters }));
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

    /// `None` at the end of stdout or of the timeout. That counts from `start`, so notifications cannot put it off.
    fn next_message(&self, start: Instant) -> Option<Result<Value, Error>> {
        let remaining = self.options.timeout.checked_sub(start.elapsed())?;
        self.messages.recv_timeout(remaining).ok()
    }

    /// A request that timed out or was cancelled may still get its response.
    fn is_earlier_id(&self, id: &Value) -> bool {
        id.as_u64().is_some_and(|id| (1..self.last_id).contains(&id))
    }

    /// A notification has no id, and gets no response.
    fn respond_to(&self, request: &Value) {
        let Some(id) = request.get("id") else { return };
        if request["method"] == "ping" {
            self.send(json!({ "jsonrpc": "2.0", "id": id, "result": {} }));
        } else {
            let error = json!({ "code": METHOD_NOT_FOUND, "message": "method not found" });
            self.send(json!({ "jsonrpc": "2.0", "id": id, "error": error }));
        }
    }

    fn send(&self, message: Value) {
        let line = message.to_string();
        self.options.transcript.push(Direction::Sent, message);
        if let Some(input) = &self.input {
            // A server that is gone shows as the end of its output, with its status.
            let _ = input.send(line);
        }
    }

    fn ended(&mut self, method: &str) -> Error {
        let status = match self.wait(EXIT_WAIT) {
            Some(status) => status.to_string(),
            None => "it closed stdout".to_owned(),
        };
        let lines = self.options.transcript.stderr();
        let first_quoted = lines.len().saturating_sub(QUOTED_STDERR_LINES);
        let stderr = lines[first_quoted..].iter().map(|line| format!("\n  | {line}")).collect();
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
