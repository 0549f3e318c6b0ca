//! A strict MCP client for a server on standard input and output.
//!
//! [`Client::start`] spawns the server, [`Client::probe`] or [`Client::initialize`] begins a session, and
//! [`Client::call_tool`] calls a tool. Any line that is not a JSON-RPC message is an error, and the [`Transcript`]
//! keeps what was said.

mod client;
mod stream;
mod transcript;

use std::time::Duration;

pub use client::{Client, Era, Options, Probed, ToolResult};
pub use transcript::{Direction, Line, Transcript};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start the server: {0}")]
    Start(#[source] std::io::Error),
    #[error("the server wrote a line on stdout that is not a JSON-RPC message: `{0}`")]
    NotProtocol(String),
    #[error("the server wrote a message of more than {0} bytes")]
    TooLarge(usize),
    #[error("the server answered a request that was never made, with id `{0}`")]
    UnknownId(String),
    #[error("the server did not answer `{method}` within {} s", timeout.as_secs_f64())]
    Timeout { method: String, timeout: Duration },
    #[error("the server ended before it answered `{method}` ({status}){stderr}")]
    Ended { method: String, status: String, stderr: String },
    #[error("the server refused `{method}`: {message} (code {code})")]
    Refused { method: String, code: i64, message: String },
    #[error("the server's answer to `{method}` is malformed: {reason}")]
    Malformed { method: String, reason: String },
    #[error("the server speaks only MCP `{0}`, and this program nothing after `2026-07-28`")]
    NoCommonVersion(String),
    #[error("the server answered `{0}` by asking for more input, which this program cannot give")]
    InputRequired(String),
    #[error("the server still ran {} s after its input was closed", .0.as_secs_f64())]
    IgnoredEof(Duration),
}

impl Error {
    /// A response to `method` that lacks what its caller needs.
    pub fn malformed(method: &str, reason: impl ToString) -> Self {
        Self::Malformed { method: method.to_owned(), reason: reason.to_string() }
    }
}
