//! Asks a server for its tools, which go into the record.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use catalog::{LARGEST_FILE, Server, Tool, ToolCoverage};
use context::Context;
use definitions::Step;
use engine::User;
use mcp_stdio::{Direction, Line, Options, Transcript};
use serde::Deserialize;
use serde_json::json;

use crate::declared::{Declared, Outcome};
use crate::scenario::{Scenario, Session};
use crate::stage::Stage;

pub(super) const MEASURED: &str = "its tools are measured";
const LIST: &str = "tools/list";
const CALL: &str = "tools/call";
/// So that a server which always has another page cannot keep a release going for ever.
const MOST_PAGES: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    tools: Vec<Tool>,
    next_cursor: Option<String>,
}

/// The server is started as `like` starts it, since it may need that check's variables or files.
pub(super) fn measure(
    context: &Context,
    image: &str,
    server: &Server,
    like: Option<&Declared>,
    transcript: &Transcript,
) -> Outcome<Vec<Tool>> {
    let Some(declared) = like else {
        let stage = Stage::with_mounts(context, image, User::Caller, &server.mounts)?;
        let options = Options { transcript: transcript.clone(), ..Options::default() };
        return list(Session::open(|| Ok(stage.server(&[])?.into()), &options, &OnceLock::new(), &stage.ports())?);
    };
    let stage = Stage::for_check(context, image, User::Caller, declared, transcript)?;
    list(Scenario { declared, stage: &stage, transcript, printed_command: None }.prepare_session()?)
}

/// Some servers answer an unknown tool with no `isError`, so that a mistyped name would pass for ever.
pub(super) fn refuse_unlisted_calls(checks: &[Declared], tools: &[Tool]) -> Outcome {
    let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    for Declared { check, .. } in checks.iter().filter(|declared| declared.calls_entrypoint()) {
        let mut calls = check.steps.iter().filter(|step| step.expects_nothing()).filter_map(|step| step.call.as_ref());
        if let Some(call) = calls.find(|call| !call.is_error && !names.contains(&call.tool.as_str())) {
            let suggestion = report::suggestion(&call.tool, names);
            return Err(format!("`{}` calls `{}`, which is none of them; {suggestion}", check.name, call.tool).into());
        }
    }
    Ok(())
}

/// The tools that these checks call on the image's own server.
pub(super) fn declared_calls(checks: &[Declared]) -> impl Iterator<Item = String> {
    let called = |step: Step| match step.request.as_deref() {
        Some(CALL) => Some(step.params.get("name")?.as_str()?.to_owned()),
        _ => Some(step.call?.tool),
    };
    let own = checks.iter().filter(|declared| declared.calls_entrypoint());
    own.flat_map(|declared| declared.check.scenario()).filter_map(called)
}

/// The tool that a line of a transcript calls.
pub(super) fn called_in(line: &Line) -> Option<&str> {
    let is_call = line.direction == Direction::Sent && line.message["method"] == CALL;
    line.message["params"]["name"].as_str().filter(|_| is_call)
}

pub(super) fn coverage(listed: &[Tool], called: &BTreeSet<String>) -> ToolCoverage {
    let names = listed.iter().map(|tool| tool.name.clone());
    ToolCoverage { called: names.filter(|name| called.contains(name)).collect(), listed: listed.len() }
}

/// Sorted by name.
fn list(mut session: Session) -> Outcome<Vec<Tool>> {
    let mut tools = Vec::new();
    let has_tools = !session.greeting["capabilities"]["tools"].is_null();
    let mut next_parameters = has_tools.then(|| json!({}));
    let mut pages = 0;
    let mut bytes = 0;
    while let Some(parameters) = next_parameters {
        if pages == MOST_PAGES {
            return Err(format!("`{LIST}` has more than {MOST_PAGES} pages").into());
        }
        let page = session.client.request(LIST, parameters)?;
        bytes += page.to_string().len() as u64;
        if bytes > LARGEST_FILE {
            return Err(format!("its tools take more than the {} MiB of a record", LARGEST_FILE >> 20).into());
        }
        let page: Page = serde_json::from_value(page).map_err(|error| mcp_stdio::Error::malformed(LIST, error))?;
        tools.extend(page.tools);
        next_parameters = page.next_cursor.map(|cursor| json!({ "cursor": cursor }));
        pages += 1;
    }
    session.close()?;
    tools.sort_by(|one, other| one.name.cmp(&other.name));
    match tools.windows(2).find(|pair| pair[0].name == pair[1].name) {
        Some(pair) => Err(format!("two tools are called `{}`", pair[0].name).into()),
        None => Ok(tools),
    }
}
