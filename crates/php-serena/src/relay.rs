//! Connects an MCP client to a container: our stdin goes to it, and its stdout and stderr are ours.

use std::io::{ErrorKind, Read, Write};
use std::process::{Child, ExitCode, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use report::{Error, Result};

use crate::settings::LeasedContainer;

/// How long the server gets to end by itself once the client has closed stdin, and to answer what it was asked.
const GRACE_AFTER_EOF: Duration = Duration::from_secs(8);
const EXIT_POLL: Duration = Duration::from_millis(25);
/// What a pipe holds on Linux.
const BUFFER_BYTES: usize = 64 << 10;
/// The launcher and the server use our own exit codes, and have said why. Any higher one is the engine's or a signal.
const HIGHEST_OWN_EXIT_CODE: i32 = report::Kind::Environment as i32;

/// Returns when the container is gone.
pub fn run(container: LeasedContainer) -> Result<ExitCode> {
    let mut server = container.start().stdin(Stdio::piped()).spawn()?;
    let outcome = relay_until_exit(&mut server, &container);
    drop(container);
    let _ = server.kill();
    let _ = server.wait();
    outcome
}

/// Stdin passes through this process, so that its end is seen even if the server ignores it.
fn relay_until_exit(server: &mut Child, container: &LeasedContainer) -> Result<ExitCode> {
    let input = server.stdin.take().expect("the server's stdin is a pipe");
    let forwarding = std::thread::spawn(move || forward_stdin(input));
    let mut waiting_since = None;
    loop {
        if let Some(status) = server.try_wait()? {
            return exit_code(status);
        }
        if forwarding.is_finished() && waiting_since.get_or_insert_with(Instant::now).elapsed() > GRACE_AFTER_EOF {
            // The engine's client outlasts the server: it removes the container first, and for that it waits for
            // whatever else is using the engine's storage.
            if container.is_running().unwrap_or(true) {
                let seconds = GRACE_AFTER_EOF.as_secs();
                eprintln!("note: the server still ran {seconds} s after its input was closed, and is being removed");
                return Ok(ExitCode::SUCCESS);
            }
            waiting_since = None;
        }
        std::thread::sleep(EXIT_POLL);
    }
}

fn exit_code(status: ExitStatus) -> Result<ExitCode> {
    match status.code() {
        Some(code @ 0..=HIGHEST_OWN_EXIT_CODE) => Ok(ExitCode::from(code as u8)),
        _ => Err(Error::environment(format!("the container ended with {status}"))
            .hint("the lines above give the cause; 137 is a kill, often at the limit of `--memory`")),
    }
}

/// Not `io::copy`: it splices, and a splice from a socket holds the pipe's lock while it waits, which stalls the reader.
fn forward_stdin(mut server: impl Write) {
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        let count = match std::io::stdin().read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return,
            Ok(count) => count,
        };
        if server.write_all(&buffer[..count]).is_err() {
            return;
        }
    }
}
