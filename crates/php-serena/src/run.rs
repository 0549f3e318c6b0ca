//! `php-serena run`: stdin goes to the container, and its stdout and stderr are ours.

use std::io::{ErrorKind, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ExitCode, Stdio};
use std::time::{Duration, Instant};

use engine::{Mount, Sandbox};
use report::{Error, Result};

use crate::image;
use crate::workspace::Workspace;

/// How long the server gets to end by itself once the client has closed stdin. A server that is still starting
/// reads its input, and so that end, only when it is up.
const GRACE: Duration = Duration::from_secs(8);
const POLL: Duration = Duration::from_millis(25);

#[derive(clap::Args)]
pub struct Run {
    /// The checkout. It is the only folder that the container sees
    workspace: PathBuf,
    /// The project's folder inside the workspace
    #[arg(long, value_name = "DIR", default_value = ".")]
    project: PathBuf,
    #[command(flatten)]
    image: image::Choice,
    /// Language servers, such as `php_phpantom,typescript` [default: the project's settings, or else its files decide]
    #[arg(long, value_name = "LIST")]
    languages: Option<String>,
    /// The longest that a cell may take
    #[arg(long, value_name = "SECONDS", default_value_t = 180, value_parser = clap::value_parser!(u32).range(1..))]
    request_timeout: u32,
    /// Mount the checkout read-only, and switch the editing API off [default]
    #[arg(long, conflicts_with = "write")]
    read_only: bool,
    /// Let the agent edit the checkout
    #[arg(long)]
    write: bool,
}

impl Run {
    pub fn run(self) -> Result<ExitCode> {
        let workspace = Workspace::open(&self.workspace, &self.project)?;
        let (engine, image) = self.image.locate()?;
        let mut arguments = vec![
            format!("--project={}", workspace.project),
            format!("--request-timeout={}", self.request_timeout),
            if self.write { "--write" } else { "--read-only" }.to_owned(),
        ];
        arguments.extend(self.languages.map(|list| format!("--languages={list}")));
        let mount = Mount { source: workspace.folder, target: "/workspace".into(), writable: self.write };
        let container = engine.create(&Sandbox { image, program: None, arguments, mount: Some(mount) })?;
        let mut server = container.start().stdin(Stdio::piped()).spawn()?;
        let outcome = relay(&mut server);
        drop(container);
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
                    .hint("the lines above give the cause; 137 is a kill, often for memory")),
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
