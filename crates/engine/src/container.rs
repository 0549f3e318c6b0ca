//! A container that does not outlive the process that made it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use report::{Error, Result};
use wait_timeout::ChildExt;

use crate::{Engine, Sandbox, host};

const REAPER: &str = include_str!("reaper.sh");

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
    /// A container that gets KILL when it is dropped, or when this process ends.
    pub fn create(&self, sandbox: &Sandbox) -> Result<Container> {
        self.create_with_grace(sandbox, Duration::ZERO)
    }

    /// A container that gets TERM first, and then `grace`, in whole seconds, to end before KILL.
    pub fn create_with_grace(&self, sandbox: &Sandbox, grace: Duration) -> Result<Container> {
        self.create_from(sandbox.create_arguments_with_grace(self, grace)?, grace)
    }

    /// Like [`Engine::create`], with the image's own user in place of the caller.
    pub fn create_as_shipped(&self, sandbox: &Sandbox) -> Result<Container> {
        self.create_from(sandbox.arguments_as(self, Vec::new(), Duration::ZERO)?, Duration::ZERO)
    }

    fn create_from(&self, arguments: Vec<String>, grace: Duration) -> Result<Container> {
        // Not a pipe: once this process had ended, a warning would end the engine's client halfway.
        let stderr = tempfile::tempfile()?;
        let mut reaper = Command::new("/bin/sh")
            .args(["-c", REAPER, "reaper", &grace.as_secs().to_string()])
            .arg(&self.program)
            .arg(self.global_options.join(" "))
            .args(arguments)
            // Its own process group, so that a signal to the caller's group does not end it first.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone()?)
            .spawn()?;
        let mut id = String::new();
        if let Some(stdout) = reaper.stdout.take() {
            BufReader::new(stdout).read_line(&mut id)?;
        }
        let container = Container { engine: self.clone(), id: id.trim().to_owned(), reaper };
        if container.id.is_empty() {
            return Err(self.failed("create", &read_from_start(stderr)?));
        }
        Ok(container)
    }

    /// Runs a sandbox to its end with `input` on stdin.
    pub fn run(&self, sandbox: &Sandbox, input: &[u8], timeout: Duration) -> Result<Finished> {
        self.create(sandbox)?.run(input, timeout)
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
    /// Runs it to its end with `input` on stdin.
    pub fn run(self, input: &[u8], timeout: Duration) -> Result<Finished> {
        // Files and not pipes, so that no side can block on another.
        let [mut stdin, stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        stdin.write_all(input)?;
        stdin.rewind()?;
        let mut child = self.start().stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
        let Some(status) = wait_for(&mut child, timeout)? else {
            drop(self);
            child.kill()?;
            child.wait()?;
            return Err(Error::refused(format!("it did not finish within {} s", timeout.as_secs())));
        };
        Ok(Finished { code: status.code(), stdout: read_from_start(stdout)?, stderr: read_from_start(stderr)? })
    }

    /// `false` once its program has ended, even while the engine still cleans up.
    pub fn is_running(&self) -> Result<bool> {
        let described = self.engine.inspect_container(&self.id)?;
        Ok(described.is_some_and(|container| container["State"]["Running"] == true))
    }

    /// The command that starts the container. Its streams and exit code are the container's.
    pub fn start(&self) -> Command {
        let mut command = self.engine.command();
        command.args(["start", "--attach", "--interactive", &self.id]);
        // Signals to the caller's group are left to the reaper. Podman, if killed halfway through a start, leaves
        // processes that it has no record of.
        command.process_group(0);
        if let Some(folder) = host::start_folder(self.engine.kind) {
            command.current_dir(folder);
        }
        command
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        // Waiting closes the reaper's input first.
        let _ = self.reaper.wait();
    }
}

fn read_from_start(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// `None` if the child still runs after `timeout`.
pub fn wait_for(child: &mut Child, timeout: Duration) -> Result<Option<ExitStatus>> {
    Ok(child.wait_timeout(timeout)?)
}
