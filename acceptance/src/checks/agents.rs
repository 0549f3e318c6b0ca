//! What a model reads: the greeting, the tools, the instructions, and replies that are long or slow.

use serde_json::{Value, json};

use crate::context::Context;
use crate::outcome::{Outcome, as_list, as_text, ensure, must_contain, same, same_json};
use crate::session::first_block;

const MOST_INSTRUCTION_CHARACTERS: usize = 5000;
const MOST_REPLY_CHARACTERS: usize = 35_000;
const WORDS_OF_EDITING: [&str; 6] = ["edit", "rename", "undo", "delete", "replace", "insert"];

/// Every call that the instructions name must exist in this session.
const NAMED_CALLS: &str = r#"
import re
named = re.findall(r"s\.(\w+)\.(\w+)", text)
named += [(facade, call) for facade, calls in re.findall(r"(?m)^s\.(\w+): (.*)", text) for call in calls.split(", ")]
len([getattr(getattr(s, facade), call) for facade, call in named])"#;

pub fn told(context: &Context<'_>) -> Outcome {
    let long_prompt = format!("initial_prompt: Use tabs. {}", "And again. ".repeat(900));
    context.checkout.write("demo/.serena/project.yml", long_prompt)?;
    for (access, can_edit) in [("--read-only", false), ("--write", true)] {
        let mut session = context.start_as_agent(&[access, "--project", "demo", "--languages", "php"])?;
        let text = session.instructions.text();
        ensure(text.chars().count() <= MOST_INSTRUCTION_CHARACTERS, format!("the instructions are too long: {text}"))?;
        let folder = context.checkout.root.join("demo").display().to_string();
        for fact in [folder.as_str(), "Symfony 6.4", r"App\ in src/", "count from 0", "Use tabs.", "project.yml"] {
            must_contain("the instructions", &text, fact)?;
        }
        let named: usize = session.text(&format!("text = {}{NAMED_CALLS}", json!(text)))?.parse()?;
        ensure(named >= 10, format!("the instructions name only {named} calls"))?;

        let listed = session.client.request("tools/list", json!({}))?;
        let repl = &listed["tools"][1];
        same_json("`readOnlyHint`", repl["annotations"]["readOnlyHint"].clone(), json!(!can_edit))?;
        let all =
            [text.as_str(), as_text(&session.greeting["instructions"])?, as_text(&repl["description"])?].join(" ");
        let speaks_of_editing = WORDS_OF_EDITING.iter().any(|word| all.to_lowercase().contains(word));
        same("whether the model is told of editing", speaks_of_editing, can_edit)?;
        if !can_edit {
            for edit in ["s.edit.undo()", "s.fs.delete_file('composer.json')", "open('new.php', 'w')"] {
                must_contain(edit, &session.cell(edit)?.text(), "`--write`")?;
            }
        }
        session.end()?;
    }
    Ok(())
}

pub fn replies(context: &Context<'_>) -> Outcome {
    let mut session = context.start_as_agent(&["--languages", "php"])?;
    let mut code = "rows = [f'row {number} ' + '\"' * 20 for number in range(3000)]\nrows";
    let mut rows = Vec::new();
    loop {
        let call = json!({ "name": "serena_repl", "arguments": { "session": session.id, "code": code } });
        let result = session.client.request("tools/call", call)?;
        ensure(result.to_string().len() <= MOST_REPLY_CHARACTERS, "a reply is too long")?;
        rows.extend(as_text(&result["content"][0]["text"])?.lines().map(str::to_owned));
        if rows.pop_if(|line| line.contains("`s.more()`")).is_none() {
            break;
        }
        code = "s.more()";
    }
    let expected: Vec<String> = (0..3000).map(|number| format!("row {number} {}", "\"".repeat(20))).collect();
    ensure(rows == expected, "the pages do not add up to the value")?;
    same("the value in its variable", session.text("len(rows)")?.as_str(), "3000")?;

    let slow = json!({ "session": session.id, "code": "import time\ntime.sleep(3)" });
    let call = json!({ "name": "serena_repl", "arguments": slow, "_meta": { "progressToken": "slow" } });
    session.client.request("tools/call", call)?;
    let is_progress = |message: &Value| message["params"]["progressToken"] == "slow";
    ensure(session.transcript.lines().iter().any(|line| is_progress(&line.message)), "a long cell had no progress")?;

    session.id = "of-an-earlier-server".to_owned();
    let first = session.cell("1")?;
    same("the value in an unknown session", first_block(&first)?.as_str(), "1")?;
    must_contain("the reply to an unknown session", &first.text(), "variables are gone")?;
    same("its next reply", session.cell("2")?.text().as_str(), "2")?;
    session.end()?;

    let mut roomy = context.start_as_agent(&["--languages", "php", "--max-reply-chars", "90000"])?;
    same("a reply under a higher limit", roomy.text("'x' * 80_000")?.len(), 80_000)?;
    roomy.end()
}

pub fn classic_tools(context: &Context<'_>) -> Outcome {
    let mut session = context.start_as_agent(&["--interface", "tools", "--project", "demo", "--languages", "php"])?;
    let listed = session.client.request("tools/list", json!({}))?;
    for tool in as_list(&listed["tools"])? {
        same_json(as_text(&tool["name"])?, tool["annotations"]["readOnlyHint"].clone(), json!(true))?;
    }
    let routes = session.client.call_tool("symfony_routes", json!({ "pattern": "lab_d*" }))?;
    let routes: Value = serde_json::from_str(&first_block(&routes)?)?;
    let controller = &routes["results"][0]["controller"];
    let unused = session.client.call_tool("find_referencing_symbols", json!({ "name_path": controller }))?.text();
    must_contain("the references of a route's controller", &unused, "`symfony_usages(")?;
    let edit = session.client.call_tool("replace_content", json!({})).err().ok_or("an edit was taken")?;
    must_contain("the refusal of an edit", &edit.to_string(), "`--write`")?;
    for text in [listed.to_string(), session.instructions.text(), unused] {
        ensure(!text.contains("`s.") && !text.contains(" s."), format!("a call of the REPL is named in {text}"))?;
    }
    session.end()
}
