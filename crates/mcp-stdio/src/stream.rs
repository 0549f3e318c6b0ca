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
    thread::spawn(move || lines.iter().try_for_each(|line| pipe.write_all((line + "\n").as_bytes())));
    sender
}

/// Gives each message, then ends with the stream or after the first fault.
pub(crate) fn reader(pipe: impl Read + Send + 'static, cap: usize, log: Transcript) -> Receiver<Result<Value, Error>> {
    let (sender, messages) = channel();
    thread::spawn(move || {
        let mut pipe = BufReader::new(pipe);
        loop {
            let mut line = Vec::new();
            if !matches!((&mut pipe).take(cap as u64 + 1).read_until(b'\n', &mut line), Ok(1..)) {
                return;
            }
            let line = line.strip_suffix(b"\n").unwrap_or(&line);
            let message = if line.len() > cap { Err(Error::TooLarge(cap)) } else { parse(line) };
            match &message {
                Ok(message) => log.push(Direction::Received, message.clone()),
                Err(_) => log.push(Direction::Received, excerpt(line).into()),
            }
            let is_fault = message.is_err();
            if sender.send(message).is_err() || is_fault {
                return;
            }
        }
    });
    messages
}

/// Copies stderr to the transcript while `client` lives. The receiver disconnects when the pipe closes.
pub(crate) fn logger(pipe: impl Read + Send + 'static, log: Transcript, client: Weak<()>) -> Receiver<()> {
    let (open, closed) = channel();
    thread::spawn(move || {
        // What comes later is about the kill itself. Rootless Podman, for one, logs an error as it cleans up.
        for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok).filter(|_| client.strong_count() > 0) {
            log.push(Direction::Stderr, String::from_utf8_lossy(&line).into());
        }
        drop(open);
    });
    closed
}

fn parse(line: &[u8]) -> Result<Value, Error> {
    let is_message = |value: &Value| {
        let has = |key| value.get(key).is_some();
        value["jsonrpc"] == "2.0" && (value["method"].is_string() || (has("id") && has("result") != has("error")))
    };
    serde_json::from_slice(line).ok().filter(is_message).ok_or_else(|| Error::NotProtocol(excerpt(line)))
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
