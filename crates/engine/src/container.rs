//! A container that does not outlive the process that made it.

use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use report::{Error, Result};

use crate::{Engine, Sandbox};

/// Waits for its input to close, which happens however its parent ends, KILL included. Then it removes the
/// container whose id it was given.
const REAPER: &str = r#"trap '' HUP INT TERM; read -r id || exit 0; read -r _; exec "$@" rm --force --volumes "$id""#;

pub struct Container {
    engine: Engine,
    id: String,
    reaper: Child,
}

/// The outcome of [`Engine::run`].
#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Engine {
    pub fn create(&self, sandbox: &Sandbox) -> Result<Container> {
        let arguments = sandbox.create_arguments(self)?;
        let mut reaper = Command::new("/bin/sh");
        reaper.args(["-c", REAPER, "reaper"]).arg(&self.program).args(&self.global_options);
        // Its own process group, so that a signal to the caller's group does not end it first.
        reaper.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut container = Container { engine: self.clone(), id: String::new(), reaper: reaper.spawn()? };
        container.id = self.finish(self.command().arg("create").args(arguments))?;
        if let Some(pipe) = &mut container.reaper.stdin {
            writeln!(pipe, "{}", container.id)?;
        }
        Ok(container)
    }

    /// Runs a sandbox to its end with `input` on stdin.
    pub fn run(&self, sandbox: &Sandbox, input: &[u8], timeout: Duration) -> Result<Finished> {
        let container = self.create(sandbox)?;
        // Files and not pipes, so that no side can block on another.
        let [mut stdin, stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        stdin.write_all(input)?;
        stdin.rewind()?;
        let mut child =
            container.start().stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
        let Some(status) = wait_for(&mut child, timeout)? else {
            drop(container);
            child.kill()?;
            child.wait()?;
            return Err(Error::refused(format!("it did not finish within {} s", timeout.as_secs())));
        };
        let text = |mut file: std::fs::File| -> Result<String> {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        Ok(Finished { code: status.code(), stdout: text(stdout)?, stderr: text(stderr)? })
    }

    /// What the engine knows about a container, or `None` when it has none with this id.
    pub fn inspect_container(&self, id: &str) -> Result<Option<serde_json::Value>> {
        match self.read(["container", "inspect", id]) {
            Ok(text) => serde_json::from_str::<[_; 1]>(&text)
                .map(|[container]| Some(container))
                .map_err(|error| Error::environment(format!("`{}` printed no JSON: {error}", self.kind))),
            Err(error) => {
                let listed = self.read(["ps", "--all", "--quiet", &format!("--filter=id={id}")])?;
                if listed.is_empty() { Ok(None) } else { Err(error) }
            }
        }
    }
}

impl Container {
    /// The command that starts the container. Its streams and exit code are the container's.
    pub fn start(&self) -> Command {
        let mut command = self.engine.command();
        command.args(["start", "--attach", "--interactive", &self.id]);
        command
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        // Waiting closes the reaper's input first.
        let has_removed = self.reaper.wait().is_ok_and(|status| status.success());
        // Docker refuses to remove a container that is removing itself, and that takes a moment more.
        for _ in 0..if has_removed || self.id.is_empty() { 0 } else { 100 } {
            if !matches!(self.engine.inspect_container(&self.id), Ok(Some(_))) {
                return;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

fn wait_for(child: &mut Child, timeout: Duration) -> Result<Option<ExitStatus>> {
    const POLL: Duration = Duration::from_millis(10);
    let start = Instant::now();
    loop {
        match child.try_wait()? {
            None if start.elapsed() < timeout => std::thread::sleep(POLL),
            outcome => return Ok(outcome),
        }
    }
}
