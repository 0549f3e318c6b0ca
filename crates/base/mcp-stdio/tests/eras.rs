//! The probe, against each way in which a server can take `server/discover`.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::process::Command;

use mcp_stdio::{Client, Era, Options};
use serde_json::json;

const PRELUDE: &str = r#"say() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$1" "$2"; }
    modern='"result":{"supportedVersions":["2026-07-28"],"capabilities":{}}'
    legacy='"result":{"protocolVersion":"2025-06-18","capabilities":{}}'
    refusal() { echo "\"error\":{\"code\":$1,\"message\":\"no\",\"data\":{\"supported\":[\"$2\"]}}"; }
    next() { read -r request; }
    next"#;

fn start(script: &str) -> Client {
    let script = format!("{PRELUDE}\n{script}\ncat >/dev/null");
    Client::start(Command::new("sh").args(["-c", &script]), Options::default()).unwrap()
}

#[test]
fn only_a_list_of_versions_makes_a_server_modern() {
    for (script, era, is_open) in [
        (r#"next; say 1 "$modern""#, Era::Modern, false),
        (r#"next; say 2 "$(refusal -32601)"; say 1 "$modern""#, Era::Modern, false),
        (r#"say 1 "$(refusal -32601)"; next; say 2 "$legacy""#, Era::Legacy, true),
        (r#"say 1 "$(refusal -32602)"; next; say 2 "$legacy""#, Era::Legacy, true),
        (r#"say 1 "$(refusal -32022 2025-11-25)"; next; say 2 "$legacy""#, Era::Legacy, true),
        (r#"say 1 '"result":{}'; next; say 2 "$legacy""#, Era::Legacy, true),
        (r#"next; say 2 "$legacy""#, Era::Legacy, true),
        (r#"next; say 1 "$(refusal -32601)"; say 2 "$legacy""#, Era::Legacy, true),
        (r#"say null "$(refusal -32600)""#, Era::Legacy, false),
        ("exit 1", Era::Legacy, false),
    ] {
        let probed = start(script).probe().unwrap();
        assert_eq!((probed.era, probed.greeting.is_some()), (era, is_open), "{script}");
    }
    let error = start(r#"say 1 "$(refusal -32022 2030-01-01)""#).probe().unwrap_err();
    assert_eq!(
        error.to_string(),
        "the server speaks only MCP `2030-01-01`, and this program nothing after `2026-07-28`"
    );
}

#[test]
fn each_modern_request_names_its_revision_and_keeps_its_own_metadata() {
    let script =
        r#"say 1 "$modern"; next; say 2 "\"result\":$request"; next; say 3 '"result":{"resultType":"input_required"}'"#;
    let mut client = start(script);
    client.open(Era::Modern).unwrap();
    let sent = client.request("ask", json!({ "_meta": { "progressToken": 7 } })).unwrap();
    let metadata = &sent["params"]["_meta"];
    assert_eq!(metadata["io.modelcontextprotocol/protocolVersion"], "2026-07-28");
    assert_eq!(metadata["io.modelcontextprotocol/clientCapabilities"], json!({}));
    assert_eq!(metadata["progressToken"], 7);
    assert!(client.call_tool("a", json!({})).unwrap_err().to_string().contains("by asking for more input"));
}
