//! The threads on a server's three pipes. With them, no read or write can outlast a timeout.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::Weak;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use serde_json::Value;

use crate::{Direction, Error, Transcript};

/// Enough of a stray line to recognise it.
const QUOTED_CHARACTERS: usize = 200;

/// Dropping the sender closes the pipe.
pub(crate) fn writer(mut pipe: impl Write + Send + 'static) -> Sender<String> {
    let (sender, lines) = channel::<String>();
    thread::spawn(move || {
        for mut line in lines {
            line.push('\n');
            if pipe.write_all(line.as_bytes()).is_err() {
                return;
            }
        }
    });
    sender
}

/// Gives each message, then ends with the stream or after the first fault.
pub(crate) fn reader(
    pipe: impl Read + Send + 'static,
    cap: usize,
    transcript: Transcript,
) -> Receiver<Result<Value, Error>> {
    let (sender, messages) = channel();
    thread::spawn(move || {
        let mut pipe = BufReader::new(pipe);
        while let Some(line) = read_line(&mut pipe, cap) {
            let message = if line.len() > cap { Err(Error::TooLarge(cap)) } else { parse(&line) };
            match &message {
                Ok(message) => transcript.push(Direction::Received, message.clone()),
                Err(_) => transcript.push(Direction::Received, excerpt(&line).into()),
            }
            let is_fault = message.is_err();
            if sender.send(message).is_err() || is_fault {
                return;
            }
        }
    });
    messages
}

/// A line without its line break, or `None` at the end. One that is too long is cut one byte past `cap`.
fn read_line(pipe: &mut impl BufRead, cap: usize) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    let length = pipe.take(cap as u64 + 1).read_until(b'\n', &mut line).ok()?;
    if length == 0 {
        return None;
    }
    if line.ends_with(b"\n") {
        line.pop();
    }
    Some(line)
}

/// Copies stderr to the transcript while `client` lives. The receiver disconnects when the pipe closes.
pub(crate) fn logger(pipe: impl Read + Send + 'static, transcript: Transcript, client: Weak<()>) -> Receiver<()> {
    let (open, closed) = channel();
    thread::spawn(move || {
        for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
            // What comes later is about the kill itself. Rootless Podman, for one, logs an error as it cleans up.
            if client.strong_count() > 0 {
                transcript.push(Direction::Stderr, String::from_utf8_lossy(&line).into());
            }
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
    use std::sync::Arc;

    use super::*;

    #[test]
    fn stderr_counts_only_while_the_client_lives() {
        let (log, client) = (Transcript::default(), Arc::new(()));
        logger(&b"early\n"[..], log.clone(), Arc::downgrade(&client)).recv().unwrap_err();
        logger(&b"late\n"[..], log.clone(), Weak::new()).recv().unwrap_err();
        assert_eq!(log.stderr(), ["early"]);
    }
}
