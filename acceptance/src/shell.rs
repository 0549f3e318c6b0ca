//! `php-serena` as a script uses it. Its JSON stays untyped here, so that checks see the fields as they are printed.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::outcome::{Outcome, as_text, same};

const MESSAGE_PREFIXES: [&str; 4] = ["error: ", "hint: ", "note: ", "warning: "];

/// A daemon that does not outlive its check.
pub struct Daemon(Child);

impl Daemon {
    pub fn start(serve: &mut Command) -> Outcome<Self> {
        Ok(Self(serve.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?))
    }

    pub fn first_line(&mut self) -> Outcome<Value> {
        let stdout = self.0.stdout.as_mut().ok_or("the daemon has no stdout")?;
        let mut line = String::new();
        BufReader::new(stdout).read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }

    pub fn wait_for_exit_code(&mut self) -> Outcome<Option<i32>> {
        Ok(self.0.wait()?.code())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The one JSON line that a command prints. An object gets the exit code added as `exit`.
pub fn json_of(command: &mut Command) -> Outcome<Value> {
    let output = command.output()?;
    let stdout = String::from_utf8(output.stdout)?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    same(&format!("the lines of {command:?}, which said {stderr}"), stdout.lines().count(), 1)?;
    let mut answer: Value = serde_json::from_str(&stdout)?;
    if answer.is_object() {
        answer["exit"] = json!(output.status.code());
    }
    Ok(answer)
}

/// The value of the cell that `query` or `call` ran.
pub fn cell_value(answer: &Value) -> Outcome<&str> {
    as_text(&answer["result"]["content"][0]["text"]).map_err(|_| format!("expected a cell's value in {answer}").into())
}

/// Our programs' lines on stderr, without an engine's warnings about its host.
pub fn own_lines(stderr: &[u8]) -> String {
    let is_ours = |line: &str| MESSAGE_PREFIXES.iter().any(|prefix| line.starts_with(prefix));
    String::from_utf8_lossy(stderr).split_inclusive('\n').filter(|line| is_ours(line)).collect()
}
