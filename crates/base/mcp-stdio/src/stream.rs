//! The threads on a server's three pipes. With them, no read or write can outlast a timeout, and no queue can grow
//! without a bound.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;

use report::output::{self, Gist};
use serde_json::Value;

use crate::{Direction, Error, Transcript};

/// Enough of a stray line to recognise it.
const QUOTED_CHARACTERS: usize = 200;
const LONGEST_LOG_LINE: usize = 16 << 10;
/// A server that is further ahead of the client has to wait.
const QUEUED_MESSAGES: usize = 2;

/// Dropping it closes the pipe.
pub(crate) struct Writer {
    lines: Sender<String>,
    backlog: Arc<AtomicUsize>,
}

impl Writer {
    pub fn start(mut pipe: impl Write + Send + 'static) -> Self {
        let (sender, lines) = channel::<String>();
        let writer = Self { lines: sender, backlog: Arc::default() };
        let backlog = Arc::clone(&writer.backlog);
        thread::spawn(move || {
            for line in lines {
                if pipe.write_all(line.as_bytes()).is_err() {
                    return;
                }
                backlog.fetch_sub(line.len(), Ordering::Relaxed);
            }
        });
        writer
    }

    pub fn send(&self, message: &Value) {
        let line = format!("{message}\n");
        self.backlog.fetch_add(line.len(), Ordering::Relaxed);
        // A server that is gone shows as the end of its output, with its status.
        let _ = self.lines.send(line);
    }

    /// The bytes that the server has not taken yet.
    pub fn backlog(&self) -> usize {
        self.backlog.load(Ordering::Relaxed)
    }
}

/// Gives each request and response, then ends with the stream or after the first fault. A notification goes only to
/// the transcript, so that a server which logs is never held up by a client that is not listening.
pub(crate) fn reader(
    pipe: impl Read + Send + 'static,
    cap: usize,
    transcript: Transcript,
) -> Receiver<Result<Value, Error>> {
    let (sender, messages) = sync_channel(QUEUED_MESSAGES);
    thread::spawn(move || {
        for line in output::lines(pipe, cap) {
            let message = if line.len() > cap { Err(Error::TooLarge(cap)) } else { parse(&line) };
            match &message {
                Ok(message) => transcript.push(Direction::Received, message),
                Err(_) => transcript.push(Direction::Received, &excerpt(&line).into()),
            }
            let is_notification = message.as_ref().is_ok_and(|message| message.get("id").is_none());
            let is_fault = message.is_err();
            if !is_notification && (sender.send(message).is_err() || is_fault) {
                return;
            }
        }
    });
    messages
}

/// Copies stderr to the transcript and the gist, while the client keeps that. The receiver disconnects when the pipe
/// closes.
pub(crate) fn logger(
    pipe: impl Read + Send + 'static,
    transcript: Transcript,
    gist: Weak<Mutex<Gist>>,
) -> Receiver<()> {
    let (open, closed) = channel();
    thread::spawn(move || {
        for line in output::lines(pipe, LONGEST_LOG_LINE) {
            // What comes later is about the kill itself. Rootless Podman, for one, logs an error as it cleans up.
            let Some(gist) = gist.upgrade() else { continue };
            let cut = if line.len() > LONGEST_LOG_LINE { "[…]" } else { "" };
            let line = format!("{}{cut}", String::from_utf8_lossy(&line));
            gist.lock().unwrap_or_else(PoisonError::into_inner).push(&line);
            transcript.push(Direction::Stderr, &line.into());
        }
        drop(open);
    });
    closed
}

fn parse(line: &[u8]) -> Result<Value, Error> {
    match serde_json::from_slice(line) {
        Ok(value) if is_json_rpc(&value) => Ok(value),
        _ => Err(Error::NotProtocol(excerpt(line))),
    }
}

fn is_json_rpc(value: &Value) -> bool {
    let has = |key| value.get(key).is_some();
    let is_request = value["method"].is_string();
    let has_one_outcome = has("result") != has("error");
    let is_response = has("id") && has_one_outcome;
    value["jsonrpc"] == "2.0" && (is_request || is_response)
}

fn excerpt(line: &[u8]) -> String {
    String::from_utf8_lossy(line).chars().take(QUOTED_CHARACTERS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stderr_counts_only_while_the_client_lives() {
        let (log, client) = (Transcript::default(), Arc::default());
        logger(&b"early\n"[..], log.clone(), Arc::downgrade(&client)).recv().unwrap_err();
        logger(&b"late\n"[..], log.clone(), Weak::new()).recv().unwrap_err();
        assert_eq!(log.stderr(), ["early"]);
    }
}
