//! One run of the public runner, spoken to as an MCP client would.

use std::process::Command;

use mcp_stdio::{Client, Options, ToolResult, Transcript};
use serde_json::{Value, json};

use crate::outcome::{Outcome, TIMEOUT, as_text, ensure, same};

pub struct Session {
    pub client: Client,
    /// The result of `initialize`.
    pub greeting: Value,
    pub instructions: ToolResult,
    pub id: String,
    pub transcript: Transcript,
}

/// A cell's value or its error, without the remarks that follow it.
pub fn first_block(result: &ToolResult) -> Outcome<String> {
    let text = result.texts().next().ok_or("the result has no text")?;
    Ok(text.to_owned())
}

impl Session {
    pub fn start(runner: &mut Command, transcript: Transcript) -> Outcome<Self> {
        Self::start_with(runner, transcript, Client::initialize)
    }

    /// Under another name than the shell client's, whose replies are never cut.
    pub fn start_as_agent(runner: &mut Command, transcript: Transcript) -> Outcome<Self> {
        let parameters =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "agent" } });
        Self::start_with(runner, transcript, |client| client.request("initialize", parameters))
    }

    fn start_with(
        runner: &mut Command,
        transcript: Transcript,
        initialize: impl FnOnce(&mut Client) -> Result<Value, mcp_stdio::Error>,
    ) -> Outcome<Self> {
        let options = Options { timeout: *TIMEOUT, transcript: transcript.clone(), ..Options::default() };
        let mut client = Client::start(runner, options)?;
        let greeting = initialize(&mut client)?;
        let instructions = client.call_tool("initial_instructions", json!({}))?;
        let id = as_text(&instructions.structured_content["session_id"])?.to_owned();
        Ok(Self { client, greeting, instructions, id, transcript })
    }

    pub fn cell(&mut self, code: &str) -> Outcome<ToolResult> {
        Ok(self.client.call_tool("serena_repl", json!({ "session": self.id, "code": code }))?)
    }

    /// A list of whether the cell failed, and then the text of each block.
    pub fn reply(&mut self, code: &str) -> Outcome<Value> {
        let result = self.cell(code)?;
        let mut reply = vec![json!(result.is_error)];
        reply.extend(result.content.iter().map(|block| block["text"].clone()));
        Ok(reply.into())
    }

    /// The value of a cell that must succeed, as text.
    pub fn text(&mut self, code: &str) -> Outcome<String> {
        let result = self.cell(code)?;
        if result.is_error {
            return Err(format!("`{code}` failed: {}", result.text()).into());
        }
        first_block(&result)
    }

    /// The first line of a cell that must fail.
    pub fn error(&mut self, code: &str) -> Outcome<String> {
        let result = self.cell(code)?;
        let text = result.text();
        ensure(result.is_error, format!("`{code}` did not fail, and gave {text:?}"))?;
        let first_line = text.lines().next().ok_or_else(|| format!("`{code}` failed with no text"))?;
        Ok(first_line.to_owned())
    }

    /// The value of a Python expression.
    pub fn value(&mut self, expression: &str) -> Outcome<Value> {
        let json = self.text(&format!("import json, os\njson.dumps({expression})"))?;
        Ok(serde_json::from_str(&json)?)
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

    /// The bodies of the matches in one file.
    pub fn bodies(&mut self, name: &str, path: &str) -> Outcome<Value> {
        self.value(&format!("[x.body for x in s.lsp.find_symbol({name:?}, relative_path={path:?}).symbols]"))
    }

    /// The name paths of a file's symbols, two levels deep, in order.
    pub fn overview(&mut self, path: &str) -> Outcome<Value> {
        let symbols = format!("s.lsp.get_symbols_overview({path:?}).symbols");
        self.value(&format!("[y.get_name_path() for x in {symbols} for y in [x, *x.iter_children()]]"))
    }

    /// Closes stdin. The server must then end by itself, with success.
    pub fn end(self) -> Outcome {
        self.end_with_stderr()?;
        Ok(())
    }

    /// [`Session::end`], which gives the lines of stderr.
    pub fn end_with_stderr(self) -> Outcome<Vec<String>> {
        same("the runner's exit code", self.client.close()?.code(), Some(0))?;
        let stderr = self.transcript.stderr();
        let forced_end = stderr.iter().find(|line| line.contains("is being removed") || line.contains("timed out"));
        same("a forced end", forced_end, None)?;
        Ok(stderr)
    }
}
