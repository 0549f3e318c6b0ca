//! One run of the public runner, spoken to as an MCP client would.

use std::process::Command;

use mcp_stdio::{Client, Options, ToolResult, Transcript};
use serde_json::{Value, json};

use crate::checkout::Checkout;
use crate::subject::TIMEOUT;
use crate::{Bench, Outcome, same};

pub struct Session {
    pub client: Client,
    pub instructions: ToolResult,
    pub transcript: Transcript,
    probe: &'static str,
}

impl Bench<'_> {
    /// The same check, on another project.
    pub fn on(&self, checkout: Checkout) -> Self {
        Self { subject: self.subject, checkout, name: self.name, transcript: self.transcript.clone() }
    }

    /// `php-serena` in the checkout. `arguments` start with the subcommand.
    pub fn program(&self, arguments: &[&str]) -> Command {
        self.subject.program(&self.checkout.root, arguments)
    }

    /// `php-serena run`, as a client's configuration would spell it.
    pub fn runner(&self, flags: &[&str]) -> Command {
        let options = &self.subject.options;
        let mut runner = self.program(&["run"]);
        runner.arg(&self.checkout.root);
        runner.args(["--image", &options.image.to_string(), "--engine", options.engine.name()]);
        runner.args(flags);
        runner
    }

    pub fn start(&self, flags: &[&str]) -> Outcome<Session> {
        let transcript = self.transcript.session(format!("{} {}", self.name, flags.join(" ")).trim_end());
        let options = Options { timeout: TIMEOUT, transcript: transcript.clone(), ..Options::default() };
        let mut client = Client::start(&mut self.runner(flags), options)?;
        client.initialize()?;
        let instructions = client.call_tool("initial_instructions", json!({}))?;
        Ok(Session { client, instructions, transcript, probe: self.probe().symbol })
    }
}

impl Session {
    pub fn cell(&mut self, code: &str) -> Outcome<ToolResult> {
        let session = &self.instructions.structured_content["session_id"];
        Ok(self.client.call_tool("serena_repl", json!({ "session": session, "code": code }))?)
    }

    /// Every block of a cell's reply, after whether it is an error.
    pub fn reply(&mut self, code: &str) -> Outcome<Value> {
        let result = self.cell(code)?;
        Ok([json!(result.is_error)]
            .into_iter()
            .chain(result.content.iter().map(|block| block["text"].clone()))
            .collect())
    }

    /// The value of a cell that must succeed, as text.
    pub fn text(&mut self, code: &str) -> Outcome<String> {
        let result = self.cell(code)?;
        if result.is_error {
            Err(format!("`{code}` failed: {}", result.text()).into())
        } else {
            Ok(result.content[0]["text"].as_str().unwrap_or_default().to_owned())
        }
    }

    /// The first line of a cell that must fail.
    pub fn error(&mut self, code: &str) -> Outcome<String> {
        let result = self.cell(code)?;
        same(&format!("`isError` of `{code}`, which gave {:?}", result.text()), result.is_error, true)?;
        Ok(result.text().lines().next().unwrap_or_default().to_owned())
    }

    /// The value of a Python expression.
    pub fn value(&mut self, expression: &str) -> Outcome<Value> {
        Ok(serde_json::from_str(&self.text(&format!("import json, os\njson.dumps({expression})"))?)?)
    }

    /// `PATH NAME_PATH` of each match, sorted.
    pub fn symbols(&mut self, pattern: &str) -> Outcome<Value> {
        self.value(&format!(
            "sorted(f'{{x.relative_path}} {{x.get_name_path()}}' for x in s.lsp.find_symbol({pattern:?}).symbols)"
        ))
    }

    /// `PATH:LINE` of each reference, sorted, with lines counted from 1.
    pub fn references(&mut self, name: &str, path: &str) -> Outcome<Value> {
        let found = format!("s.lsp.find_referencing_symbols({name:?}, {path:?}).references");
        self.value(&format!("sorted(f'{{r.symbol.relative_path}}:{{r.line + 1}}' for r in {found})"))
    }

    /// The references of the [`Probe`](crate::checks::Probe).
    pub fn probe(&mut self) -> Outcome<Value> {
        self.references(self.probe, crate::checks::GREETER)
    }

    /// The bodies of the matches in one file.
    pub fn bodies(&mut self, name: &str, path: &str) -> Outcome<Value> {
        self.value(&format!("[x.body for x in s.lsp.find_symbol({name:?}, relative_path={path:?}).symbols]"))
    }

    /// The name paths of a file's symbols, two levels deep, in order.
    pub fn overview(&mut self, path: &str) -> Outcome<Value> {
        let symbols = format!("s.lsp.get_symbols_overview({path:?}).symbols");
        self.value(&format!("[y.get_name_path() for x in {symbols} for y in [x, *x.iter_children()]]"))
    }

    /// Closes stdin. The server must then end by itself, with success. Gives what it said on stderr.
    pub fn end(self) -> Outcome<Vec<String>> {
        same("the runner's exit code", self.client.close()?.code(), Some(0))?;
        let said = self.transcript.stderr();
        same(
            "a forced end",
            said.iter().find(|line| line.contains("is being removed") || line.contains("timed out")),
            None,
        )?;
        Ok(said)
    }
}
