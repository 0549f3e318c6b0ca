//! The protocol, and clients that we did not write. Those run inside the image, and start its launcher.

use mcp_stdio::{Client, Options};
use serde_json::{Value, json};

use crate::context::Context;
use crate::fixture::{GREET, GREETER, greet_uses};
use crate::outcome::{Outcome, TIMEOUT, as_list, as_text, ensure, same, same_json, wait_until};

const SDK_CLIENT: &str = r#"
import anyio, os
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

async def main():
    for mode in "legacy", "auto":
        server = StdioServerParameters(command="php-serena-launcher", env=dict(os.environ))
        async with Client(stdio_client(server), mode=mode) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            session = (await client.call_tool("initial_instructions", {})).structured_content["session_id"]
            found = await client.call_tool("serena_repl", {"session": session, "code": "s.lsp.find_symbol('Robot').symbols[0].name"})
            failed = await client.call_tool("serena_repl", {"session": session, "code": "1 / 0"})
            print(client.protocol_version, *names, found.content[0].text, failed.is_error)

anyio.run(main)
"#;

pub fn before_the_index(context: &Context<'_>) -> Outcome {
    let blocked = context.checkout.block_index(context.subject)?;
    let transcript = context.transcript.session(context.name);
    let options = Options { timeout: TIMEOUT, transcript: transcript.clone(), ..Options::default() };
    let mut client = Client::start(&mut context.runner(&["--request-timeout", "60"]), options)?;
    for (asked, given) in [("2024-11-05", "2024-11-05"), ("2025-11-25", "2025-11-25"), ("1999-01-01", "2025-11-25")] {
        let answer = client.request("initialize", json!({ "protocolVersion": asked }))?;
        same_json("the protocol version", answer["protocolVersion"].clone(), json!(given))?;
    }
    let listed = client.request("tools/list", json!({}))?;
    same("the number of tools", as_list(&listed["tools"])?.len(), 2)?;

    let is_progress =
        |message: &Value| message["method"] == "notifications/progress" && message["params"]["progressToken"] == "t";
    let code = format!("len(s.lsp.find_referencing_symbols({GREET:?}, {GREETER:?}).references)");
    let arguments = json!({ "session": "a", "code": code });
    let call = json!({ "name": "serena_repl", "arguments": arguments, "_meta": { "progressToken": "t" } });
    let answer = std::thread::scope(|scope| -> Outcome<Value> {
        let asking = scope.spawn(|| client.request("tools/call", call));
        wait_until("progress is reported twice", || {
            let reports = transcript.lines().iter().filter(|line| is_progress(&line.message)).count();
            Ok(reports >= 2 || asking.is_finished())
        })?;
        ensure(!asking.is_finished(), "the query was answered without an index")?;
        drop(blocked);
        let answer = asking.join().map_err(|_| "the client panicked")?;
        Ok(answer?)
    })?;
    same_json("the number of references", answer["content"][0]["text"].clone(), json!(greet_uses().len().to_string()))
}

pub fn python_sdk(context: &Context<'_>) -> Outcome {
    context.checkout.write("client.py", SDK_CLIENT)?;
    let printed =
        context.subject.shell(&context.checkout.root, false, "/opt/serena/environment/bin/python client.py")?;
    let line = |version: &str| format!("{version} initial_instructions serena_repl Robot True\n");
    same("what the client saw", printed, line("2025-11-25") + &line("2026-07-28"))
}

pub fn inspector(context: &Context<'_>) -> Outcome {
    let node = context.subject.node_mounts("inspector");
    context.checkout.write_program("tools", "#!/bin/sh\nexec php-serena-launcher --interface tools\n")?;
    let ask = |server: &str, call: &str| -> Outcome<Value> {
        let client = "cd /opt/node/node_modules/@modelcontextprotocol/inspector-cli/build; /opt/node/bin/node index.js";
        let script = format!("{client} {server} --method tools/call --tool-name {call}");
        let printed = context.subject.shell_with_mounts(&context.checkout.root, false, &node, &script)?;
        let answer: Value = serde_json::from_str(&printed)?;
        Ok(answer["content"][0]["text"].clone())
    };
    same_json(
        "a cell",
        ask("php-serena-launcher", "serena_repl --tool-arg session=a --tool-arg 'code=6 * 7'")?,
        json!("42"),
    )?;
    let found = ask("/workspace/tools", "find_symbol --tool-arg name_path_pattern=Robot")?;
    let found: Value = serde_json::from_str(as_text(&found)?)?;
    same_json("a classic tool", found[0]["relative_path"].clone(), json!("demo/src/Service/Robot.php"))
}

pub fn classic_tools(context: &Context<'_>) -> Outcome {
    let mut expected = context.checkout.snapshot()?;
    for (access, can_edit) in [("--read-only", false), ("--write", true)] {
        let mut session = context.start(&["--interface", "tools", access, "--languages", "php"])?;
        let listed = session.client.request("tools/list", json!({}))?;
        let tools = as_list(&listed["tools"])?;
        let has = |name: &str| tools.iter().any(|tool| tool["name"] == name);
        same("the tools", ["find_symbol", "replace_content", "serena_repl"].map(has), [true, can_edit, false])?;
        let edit = json!({ "relative_path": GREETER, "needle": "'!'", "repl": "'?'", "mode": "literal" });
        let answer = session.client.call_tool("replace_content", edit).ok().map(|result| result.text());
        same("the edit", answer, can_edit.then(|| format!("OK\nChanged files:\n{GREETER}")))?;
        let without_arguments = session.client.call_tool("find_symbol", json!({}))?;
        ensure(without_arguments.is_error, "`find_symbol` succeeded without arguments")?;
        session.end()?;
    }
    expected.replace(GREETER, "'!'", "'?'")?;
    context.checkout.must_equal(&expected)
}
