//! Asks a server for its tools, which go into the record.

use build::Context;
use catalog::Tool;
use catalog::definition::Server;
use engine::User;
use mcp_stdio::{Options, Transcript};
use serde::Deserialize;
use serde_json::json;

use crate::declared::{Declared, Outcome, Stage};
use crate::scenario::{Scenario, Session};

pub(super) const MEASURED: &str = "its tools are measured";
const LIST: &str = "tools/list";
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
        return list(Session::in_container(stage.server(&[])?, options)?);
    };
    let stage = Stage::for_check(context, image, User::Caller, declared)?;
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

/// Sorted by name.
fn list(mut session: Session) -> Outcome<Vec<Tool>> {
    let mut tools = Vec::new();
    let has_tools = !session.greeting["capabilities"]["tools"].is_null();
    let mut next_parameters = has_tools.then(|| json!({}));
    let mut pages = 0;
    while let Some(parameters) = next_parameters {
        if pages == MOST_PAGES {
            return Err(format!("`{LIST}` has more than {MOST_PAGES} pages").into());
        }
        let page: Page = serde_json::from_value(session.client.request(LIST, parameters)?)
            .map_err(|error| mcp_stdio::Error::malformed(LIST, error))?;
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
