//! Runs other programs on the host. Their time and the output that is kept are bounded, and a long run shows progress.

mod capture;

use std::io::{Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use capture::Capture;
use report::{Error, Result, output, quote_tail};
use wait_timeout::ChildExt;

use crate::progress;

const QUOTED_LINES: usize = 20;
/// For a program that may compile, or resolve a large lock.
const LONGEST_RUN: Duration = Duration::from_secs(2 * 3600);
/// For a program that asks a server or a keychain one thing.
pub const SHORT_RUN: Duration = Duration::from_secs(45);
/// Of more than this, only the head and the tail are kept.
pub const LONGEST_STDOUT: usize = 16 << 20;
const LONGEST_STDERR: usize = 1 << 20;

/// What a program wrote, and how it ended.
#[derive(Debug)]
pub struct Output {
    /// `None` if it was killed at its time limit.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
    /// Whether `stdout` lacks its middle.
    pub is_cut: bool,
}

/// Gives the program's stdout. A failure quotes the end of what it said.
pub fn read(command: impl Into<Command>) -> Result<String> {
    read_within(command, LONGEST_RUN)
}

/// [`read`], with a time limit of the caller's.
pub fn read_within(command: impl Into<Command>, timeout: Duration) -> Result<String> {
    let mut command = command.into();
    let Output { status, stdout, stderr, is_cut } = run(&mut command, b"", timeout)?;
    let fault = match status {
        Some(status) if status.success() && !is_cut => return Ok(stdout),
        Some(status) if status.success() => format!("wrote more than {} MiB", LONGEST_STDOUT >> 20),
        Some(_) => "failed".to_owned(),
        None => format!("did not finish within {} s", timeout.as_secs()),
    };
    let said = quote_tail(&format!("{stdout}\n{stderr}"), QUOTED_LINES);
    Err(Error::environment(format!("`{}` {fault}{said}", name(&command))))
}

/// Runs the program with `input` on stdin, whatever comes of it. The only error is that it cannot be run.
pub fn run(command: &mut Command, input: &[u8], timeout: Duration) -> Result<Output> {
    let _task = progress::of_process().quiet_task(format!("running `{}`", name(command)));
    let mut child = start(command.stdin(Stdio::piped()))?;
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        // A program need not read its input.
        std::thread::spawn(move || stdin.write_all(&input));
    }
    finish(child, timeout)
}

/// Starts a program for [`finish`].
pub fn start(command: &mut Command) -> Result<Child> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(|error| cannot_start(command, &error))
}

/// Reads what the child writes on its pipes, until it ends or `timeout` does.
pub fn finish(mut child: Child, timeout: Duration) -> Result<Output> {
    let stdout = child.stdout.take().map(|pipe| Capture::start(pipe, LONGEST_STDOUT));
    let stderr = child.stderr.take().map(|pipe| Capture::start(pipe, LONGEST_STDERR));
    let status = wait_or_kill(&mut child, timeout)?;
    let [stdout, stderr] = [stdout, stderr].map(|capture| capture.map(Capture::finish).unwrap_or_default());
    Ok(Output { status, stdout: stdout.text(), stderr: stderr.text(), is_cut: stdout.is_cut() })
}

/// `None` if the child had to be killed.
pub fn wait_or_kill(child: &mut Child, timeout: Duration) -> Result<Option<ExitStatus>> {
    let status = child.wait_timeout(timeout)?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    Ok(status)
}

/// The [`output::lines`] of a pipe, for a reader with a timeout. A faster writer has to wait for that reader.
pub fn follow(pipe: impl Read + Send + 'static, longest_line: usize) -> Receiver<Vec<u8>> {
    let (sender, lines) = sync_channel(1);
    std::thread::spawn(move || output::lines(pipe, longest_line).try_for_each(|line| sender.send(line)));
    lines
}

/// Runs the program in view, on stderr, and tells whether it succeeded.
pub fn show(command: impl Into<Command>) -> Result<bool> {
    let mut command = command.into();
    let status = command.stdout(std::io::stderr()).status().map_err(|error| cannot_start(&command, &error))?;
    Ok(status.success())
}

pub fn shell() -> Result<xshell::Shell> {
    xshell::Shell::new().map_err(|error| Error::environment(error.to_string()))
}

/// Words as one line for a shell.
pub fn command_line<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quote = |word: &str| {
        let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "@%_+=:,./-".contains(c));
        if is_plain { word.to_owned() } else { shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into) }
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

fn name(command: &Command) -> String {
    std::path::Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn cannot_start(command: &Command, error: &std::io::Error) -> Error {
    let name = name(command);
    Error::environment(format!("cannot start `{name}`: {error}"))
        .hint(format!("install `{name}`, or put it on the `PATH`"))
}
