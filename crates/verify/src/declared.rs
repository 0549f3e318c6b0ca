//! The checks in image.toml: a command or an MCP call, and the expected result. Each gets a new container.

use std::process::Command;
use std::time::Duration;

use catalog::definition::{Call, Check, Definition};
use engine::{Created, Sandbox};
use mcp_stdio::{Client, Options, Transcript};
use report::{Result, quote_tail};
use serde::Serialize;

const QUOTED_LINES: usize = 10;

pub(super) type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Serialize)]
pub(super) struct Declared {
    pub check: Check,
    stdin: Vec<u8>,
}

impl Declared {
    pub fn read(definition: &Definition, check: &Check) -> Result<Self> {
        let stdin = check.stdin.as_ref().map(|file| fs_err::read(definition.folder.join(file))).transpose()?;
        Ok(Self { check: check.clone(), stdin: stdin.unwrap_or_default() })
    }

    pub fn sandbox(&self, image: &str) -> Sandbox {
        Sandbox { image: image.to_owned(), ..Sandbox::default() }.running(&self.check.command)
    }

    /// Whether it calls the server that the image starts by itself.
    pub fn calls_entrypoint(&self) -> bool {
        self.check.call.is_some() && self.check.command.is_empty()
    }

    /// What it gives in a container of [`Self::sandbox`].
    pub fn answer(&self, container: Box<dyn Created>, transcript: &Transcript) -> Outcome<String> {
        match &self.check.call {
            Some(call) => self.call_tool(&mut container.start(), call, transcript),
            None => run_command(container, &self.stdin, self.timeout()),
        }
    }

    pub fn compare(&self, found: &str) -> Outcome {
        let expected = &self.check.expect;
        if found == expected { Ok(()) } else { Err(format!("expected {expected:?}, found {found:?}").into()) }
    }

    pub fn call_tool(&self, server: &mut Command, call: &Call, transcript: &Transcript) -> Outcome<String> {
        let options = Options { timeout: self.timeout(), transcript: transcript.clone(), ..Options::default() };
        let mut client = Client::start(server, options)?;
        client.initialize()?;
        let result = client.call_tool(&call.tool, serde_json::to_value(&call.arguments)?)?;
        client.close()?;
        if result.is_error != call.is_error {
            return Err(format!("expected `isError` to be {}, with the text {:?}", call.is_error, result.text()).into());
        }
        Ok(result.text())
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(self.check.timeout_seconds)
    }
}

pub(super) fn run_command(container: Box<dyn Created>, stdin: &[u8], timeout: Duration) -> Outcome<String> {
    let finished = container.run(stdin, timeout)?;
    if finished.code == Some(0) {
        return Ok(finished.stdout);
    }
    let said = quote_tail(&format!("{}\n{}", finished.stdout, finished.stderr), QUOTED_LINES);
    Err(format!("it exited with {}{said}", finished.code.map_or("a signal".to_owned(), |code| code.to_string())).into())
}
