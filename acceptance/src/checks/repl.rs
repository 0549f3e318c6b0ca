//! The two tools, and how cells succeed and fail.

use serde_json::{Value, json};

use crate::context::Context;
use crate::outcome::{Outcome, as_list, same, same_json};

pub fn basics(context: &Context<'_>) -> Outcome {
    let mut session = context.start(&[])?;
    let listed = session.client.request("tools/list", json!({}))?;
    let name_and_required = |tool: &Value| json!([tool["name"], tool["inputSchema"]["required"]]);
    let mut tools: Vec<Value> = as_list(&listed["tools"])?.iter().map(name_and_required).collect();
    tools.sort_by_key(ToString::to_string);
    same_json(
        "the tools",
        json!(tools),
        json!([["initial_instructions", null], ["serena_repl", ["session", "code"]]]),
    )?;

    let text = session.instructions.text();
    let (_, from_id) = text.rsplit_once("session id is `").ok_or("the text has no session id")?;
    same("the session id in the text", from_id.split('`').next(), Some(&session.id))?;

    let documentation = session.text("s.info('lsp.find_referencing_symbols')")?;
    let parameters: Vec<&str> =
        documentation.lines().filter_map(|line| line.trim().strip_prefix(":param ")?.split(':').next()).collect();
    same(
        "the documented parameters",
        parameters,
        vec!["name_path", "relative_path", "include_kinds", "exclude_kinds"],
    )?;

    session.text("answer = 6 * 7")?;
    same("a variable in the next cell", session.text("answer")?.as_str(), "42")?;
    // The client fails on any line that is not protocol.
    let noisy = session.reply("import os\nprint('one', 2)\nos.system('echo noise; cat')")?;
    same_json("a noisy cell", noisy, json!([false, "0", "Printed:\none 2\n"]))?;
    same("the length of a large reply", session.text("'x' * 5_000_000")?.len(), 5_000_000)?;
    session.end()
}

pub fn errors(context: &Context<'_>) -> Outcome {
    let mut session = context.start(&[])?;
    session.text("kept = 1")?;
    for (code, expected) in [
        ("raise StopIteration('x')", "StopIteration: x"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("raise TimeoutError('own')", "TimeoutError: own"),
        ("1 +", "SyntaxError: invalid syntax"),
    ] {
        same(code, session.error(code)?.as_str(), expected)?;
    }
    same("text that looks like an error", session.text("'ValueError: x'")?.as_str(), "ValueError: x")?;
    same("text that is not Unicode", session.text("'\\udcff'")?.as_str(), "\\udcff")?;
    same("the session afterwards", session.text("kept")?.as_str(), "1")?;
    session.end()
}
