//! `php-serena run`: stdin goes to the container, and its stdout and stderr are ours.

use std::io::{ErrorKind, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ExitCode, Stdio};
use std::time::{Duration, Instant};

use report::{Error, Result};

use crate::settings::Flags;

/// How long the server gets to end by itself once the client has closed stdin, and to answer what it was asked.
const GRACE: Duration = Duration::from_secs(8);
const POLL: Duration = Duration::from_millis(25);

#[derive(clap::Args)]
pub struct Interface {
    /// `tools` serves Serena's classic tools, for a client that wants no REPL
    #[arg(long, value_parser = ["repl", "tools"], default_value = "repl")]
    interface: String,
}

impl Interface {
    pub fn argument(&self) -> String {
        format!("--interface={}", self.interface)
    }
}

#[derive(clap::Args)]
pub struct Run {
    /// The checkout [default: the git worktree that this folder is in, or else this folder]
    workspace: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    interface: Interface,
}

impl Run {
    pub fn run(self) -> Result<ExitCode> {
        let created = self.flags.resolve(self.workspace.as_deref())?.create(&[self.interface.argument()])?;
        let mut server = created.container.start().stdin(Stdio::piped()).spawn()?;
        let outcome = relay(&mut server);
        drop(created);
        let _ = (server.kill(), server.wait());
        outcome
    }
}

/// Stdin passes through this process, so that its end is seen even if the server ignores it.
fn relay(server: &mut Child) -> Result<ExitCode> {
    let input = server.stdin.take();
    let forwarding = std::thread::spawn(move || input.map(forward_stdin));
    let mut closed_at = None;
    loop {
        if let Some(status) = server.try_wait()? {
            return match status.code() {
                Some(code @ 0..=3) => Ok(ExitCode::from(code as u8)),
                _ => Err(Error::environment(format!("the container ended with {status}"))
                    .hint("the lines above give the cause; 137 is a kill, often at the limit of `--memory`")),
            };
        }
        if forwarding.is_finished() && closed_at.get_or_insert_with(Instant::now).elapsed() > GRACE {
            eprintln!(
                "note: the server still ran {} s after its input was closed, and is being removed",
                GRACE.as_secs()
            );
            return Ok(ExitCode::SUCCESS);
        }
        std::thread::sleep(POLL);
    }
}

/// Not `io::copy`: it splices, and a splice from a socket holds the pipe's lock while it waits, which stalls the reader.
fn forward_stdin(mut server: impl Write) {
    let mut buffer = vec![0; 1 << 16];
    loop {
        match std::io::stdin().read(&mut buffer) {
            Ok(count @ 1..) if server.write_all(&buffer[..count]).is_ok() => {}
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}
