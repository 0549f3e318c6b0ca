//! Runs other programs on the host.

use std::process::{Command, Stdio};

use report::{Error, Result, quote_tail};

const QUOTED_LINES: usize = 20;

/// Gives the program's stdout. A failure quotes the end of what it said.
pub fn read(command: impl Into<Command>) -> Result<String> {
    let mut command = command.into();
    let output = command.stdin(Stdio::null()).output().map_err(|error| cannot_start(&command, &error))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() {
        return Ok(stdout);
    }
    let said = quote_tail(&format!("{stdout}\n{}", String::from_utf8_lossy(&output.stderr)), QUOTED_LINES);
    Err(Error::environment(format!("`{}` failed{said}", name(&command))))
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
