//! A container that does not outlive the process that made it.

use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use report::output::quote_gist;
use report::{Error, Result};
use support::process;
use wait_timeout::ChildExt;

use crate::{Engine, LONG_COMMAND, SHORT_COMMAND, Sandbox, User, Variables, host};

const REAPER: &str = include_str!("reaper.sh");
const LONGEST_ID: usize = 1024;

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
    /// Whether `stdout` was so long that only its head and its tail were kept.
    pub is_cut: bool,
}

impl Finished {
    /// Runs a command of [`Container`] to its end with `input` on stdin.
    pub fn of(command: &mut Command, input: &[u8], timeout: Duration) -> Result<Self> {
        let process::Output { status, stdout, stderr, is_cut } = process::run(command, input, timeout)?;
        let status = status.ok_or_else(|| {
            let said = quote_gist(&format!("{stdout}\n{stderr}"));
            Error::refused(format!("it did not finish within {} s{said}", timeout.as_secs()))
        })?;
        Ok(Self { code: status.code(), stdout, stderr, is_cut })
    }
}

impl Engine {
    /// A container that gets KILL when it is dropped, or when this process ends.
    pub fn create(&self, sandbox: &Sandbox) -> Result<Container> {
        self.create_with_grace(sandbox, Duration::ZERO)
    }

    /// A container that gets TERM first, and then `grace`, in whole seconds, to end before KILL.
    pub fn create_with_grace(&self, sandbox: &Sandbox, grace: Duration) -> Result<Container> {
        self.create_from(sandbox.create_arguments_with_grace(self, grace)?, grace, None)
    }

    /// The same for any user, and with the sandbox's variables on no command line.
    pub fn create_as(&self, sandbox: &Sandbox, user: User, grace: Duration) -> Result<Container> {
        let variables = Variables::new(&sandbox.environment)?;
        let options = [user.options(self)?, variables.options()].concat();
        let bare = Sandbox { environment: Default::default(), ..sandbox.clone() };
        self.create_from(bare.arguments_with(self, options, grace)?, grace, Some(&variables))
    }

    fn create_from(&self, arguments: Vec<String>, grace: Duration, variables: Option<&Variables>) -> Result<Container> {
        let _task = self.task("create");
        // Not a pipe: once this process had ended, a warning would end the engine's client halfway.
        let mut stderr = tempfile::tempfile()?;
        let mut reaper = Command::new("/bin/sh")
            .args(["-c", REAPER, "reaper", &grace.as_secs().to_string()])
            .arg(&self.program)
            .arg(self.global_options.join(" "))
            .args(arguments)
            .envs(variables.into_iter().flat_map(Variables::for_client))
            // Its own process group, so that a signal to the caller's group does not end it first.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone()?)
            .spawn()?;
        let stdout = reaper.stdout.take().expect("it was piped");
        match process::follow(stdout, LONGEST_ID).recv_timeout(LONG_COMMAND) {
            Ok(id) => Ok(Container { engine: self.clone(), id: String::from_utf8_lossy(&id).trim().into(), reaper }),
            Err(RecvTimeoutError::Timeout) => Err(self.hangs("create", LONG_COMMAND)),
            Err(RecvTimeoutError::Disconnected) => {
                reaper.wait()?;
                let mut said = Vec::new();
                stderr.rewind()?;
                stderr.read_to_end(&mut said)?;
                Err(self.failed("create", &String::from_utf8_lossy(&said)))
            }
        }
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
        Finished::of(&mut self.start(), input, timeout)
    }

    /// `false` once its program has ended, even while the engine still cleans up.
    pub fn is_running(&self) -> Result<bool> {
        let described = self.engine.inspect_container(&self.id)?;
        Ok(described.is_some_and(|container| container["State"]["Running"] == true))
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The command that runs one more program in the container, once that has started.
    pub fn exec(&self, words: &[String]) -> Command {
        let mut command = self.engine.command();
        command.args(["exec", &self.id]).args(words).process_group(0);
        command
    }

    /// Ends its program, if that still runs.
    pub fn kill(&self) {
        let _ = self.engine.read(["kill", &self.id]);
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
        let _task = self.engine.task("rm");
        self.reaper.stdin = None;
        // If the engine hangs, the reaper goes on without us.
        let _ = self.reaper.wait_timeout(SHORT_COMMAND);
    }
}
