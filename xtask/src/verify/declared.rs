//! The checks in image.toml: a command or an MCP call, and the expected result. Each gets a new container.

use std::time::Duration;

use catalog::CheckResult;
use engine::{Engine, Sandbox};
use mcp_stdio::{Client, Options, Transcript};
use report::{Result, quote_tail};
use serde::Serialize;

use crate::definition::{Call, Check, Definition};

const QUOTED_LINES: usize = 10;

#[derive(Serialize)]
pub(super) struct Declared {
    check: Check,
    stdin: Vec<u8>,
}

impl Declared {
    pub fn read(definition: &Definition, check: &Check) -> Result<Self> {
        let stdin = check.stdin.as_ref().map(|file| fs_err::read(definition.folder.join(file))).transpose()?;
        Ok(Self { check: check.clone(), stdin: stdin.unwrap_or_default() })
    }

    pub fn run(&self, engine: &Engine, image: &str, transcript: &Transcript) -> CheckResult {
        let Check { name, command, call, expect, timeout_seconds, .. } = &self.check;
        let sandbox = Sandbox { image: image.to_owned(), ..Sandbox::default() }.running(command);
        let timeout = Duration::from_secs(*timeout_seconds);
        CheckResult::of(name, || {
            let found = match call {
                Some(call) => {
                    let options = Options { timeout, transcript: transcript.session(name), ..Options::default() };
                    call_tool(engine, &sandbox, call, options)
                }
                None => run_command(engine, &sandbox, &self.stdin, timeout),
            };
            let found = found.map_err(|error| error.to_string())?;
            if found == *expect { Ok(()) } else { Err(format!("expected {expect:?}, found {found:?}")) }
        })
    }
}

type Outcome = Result<String, Box<dyn std::error::Error>>;

fn run_command(engine: &Engine, sandbox: &Sandbox, stdin: &[u8], timeout: Duration) -> Outcome {
    let finished = engine.run(sandbox, stdin, timeout)?;
    if finished.code == Some(0) {
        return Ok(finished.stdout);
    }
    let said = quote_tail(&format!("{}\n{}", finished.stdout, finished.stderr), QUOTED_LINES);
    Err(format!("it exited with {}{said}", finished.code.map_or("a signal".to_owned(), |code| code.to_string())).into())
}

fn call_tool(engine: &Engine, sandbox: &Sandbox, call: &Call, options: Options) -> Outcome {
    let container = engine.create(sandbox)?;
    let mut client = Client::start(&mut container.start(), options)?;
    client.initialize()?;
    let result = client.call_tool(&call.tool, serde_json::to_value(&call.arguments)?)?;
    client.close()?;
    if result.is_error != call.is_error {
        return Err(format!("expected `isError` to be {}, with the text {:?}", call.is_error, result.text()).into());
    }
    Ok(result.text())
}
