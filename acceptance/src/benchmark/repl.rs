//! A session whose cells are timed. It needs nothing that stock Serena lacks.

use std::process::Command;
use std::time::{Duration, Instant};

use mcp_stdio::{Client, Options};
use serde_json::json;

use crate::{Outcome, same};

const PEAK_MIB: &str = "import glob
sum(int(line.split()[1]) for status in glob.glob('/proc/[0-9]*/status') for line in open(status) if line.startswith('VmHWM')) / 1024";

pub struct Repl(Client);

impl Repl {
    /// Returns once the server has answered `initialize`.
    pub fn start(server: &mut Command) -> Outcome<Self> {
        let mut client = Client::start(server, Options { timeout: Duration::from_secs(800), ..Options::default() })?;
        client.initialize()?;
        Ok(Self(client))
    }

    /// The seconds that it took, and its value.
    pub fn cell(&mut self, code: &str) -> Outcome<(f64, String)> {
        let start = Instant::now();
        let result = self.0.call_tool("serena_repl", json!({ "session": "bench", "code": code }))?;
        let (seconds, text) = (start.elapsed().as_secs_f64(), result.text());
        same(&format!("`isError` of `{code}`, which gave {text:?}"), result.is_error, false)?;
        Ok((seconds, result.content[0]["text"].as_str().unwrap_or_default().to_owned()))
    }

    pub fn peak_mib(&mut self) -> Outcome<f64> {
        Ok(self.cell(PEAK_MIB)?.1.parse()?)
    }
}
