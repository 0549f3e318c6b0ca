//! The client against small shell servers, each with one habit.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::process::Command;
use std::time::Duration;

use mcp_stdio::{Client, Error, Options, Transcript};
use serde_json::{Value, json};

const PRELUDE: &str = r#"say() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }; read -r request"#;

fn start(script: &str, options: Options) -> Client {
    Client::start(Command::new("sh").args(["-c", &format!("{PRELUDE}\n{script}")]), options).unwrap()
}

fn ask(script: &str) -> Result<Value, String> {
    start(script, Options::default()).request("ask", json!({})).map_err(|error| error.to_string())
}

fn impatient() -> Options {
    Options { timeout: Duration::from_millis(500), ..Options::default() }
}

#[test]
fn anything_but_protocol_is_quoted() {
    for line in ["Server 1.0 is ready", "", "{}", r#"{"jsonrpc":"2.0","id":1}"#, r#"{"id":1,"result":1}"#] {
        let expected = format!("the server wrote a line on stdout that is not a JSON-RPC message: `{line}`");
        assert_eq!(ask(&format!("echo '{line}'; say '\"id\":1,\"result\":1'")), Err(expected));
    }
}

#[test]
fn a_large_reply_arrives_whole_and_one_past_the_cap_is_refused() {
    let script = r#"printf '{"jsonrpc":"2.0","id":1,"result":"'
        for _ in 1 2 3 4 5; do head -c 1000000 /dev/zero | tr '\0' x; done; echo '"}'"#;
    assert_eq!(ask(script).unwrap().as_str().unwrap().len(), 5_000_000);
    let error = start(script, Options { message_cap: 1000, ..Options::default() }).request("ask", json!({}));
    assert_eq!(error.unwrap_err().to_string(), "the server wrote a message of more than 1000 bytes");
}

#[test]
fn a_request_with_our_pending_id_is_answered_as_a_request() {
    let script = r#"say '"id":1,"method":"ping"'; read -r pong; say '"method":"notifications/progress"'
        say '"id":1,"method":"roots/list"'; read -r no; say "\"id\":1,\"result\":[$pong,$no]""#;
    let expected = json!([
        { "jsonrpc": "2.0", "id": 1, "result": {} },
        { "jsonrpc": "2.0", "id": 1, "error": { "code": -32601, "message": "method not found" } },
    ]);
    assert_eq!(ask(script), Ok(expected));
}

#[test]
fn each_way_to_fail_has_its_own_error() {
    for (script, expected) in [
        ("echo why >&2; exit 4", "the server ended before it answered `ask` (exit status: 4)\n  | why"),
        (r#"say '"id":1,"error":{"code":-1,"message":"no"}'"#, "the server refused `ask`: no (code -1)"),
        (r#"say '"id":1,"error":{"code":-1}'"#, "the server's answer to `ask` is malformed: missing field `message`"),
        (r#"say '"id":7,"result":1'"#, "the server answered a request that was never made, with id `7`"),
    ] {
        assert_eq!(ask(script), Err(expected.to_owned()));
    }
    let error = start(r#"say '"id":1,"result":{}'"#, Options::default()).initialize().unwrap_err();
    assert_eq!(error.to_string(), "the server's answer to `initialize` is malformed: it has no `protocolVersion`");
}

#[test]
fn notifications_do_not_put_a_timeout_off() {
    let mut client = start(r#"while say '"method":"chatter"'; do sleep 0.05; done"#, impatient());
    let error = client.request("ask", json!({})).unwrap_err();
    assert_eq!(error.to_string(), "the server did not answer `ask` within 0.5 s");
}

#[test]
fn a_request_is_sent_once_and_its_late_answer_is_not_taken_for_the_next() {
    let transcript = Transcript::default();
    let script = r#"read -r second; say '"id":1,"result":"late"'; say '"id":2,"result":"right"'"#;
    let options = Options { timeout: Duration::from_secs(2), transcript: transcript.clone(), ..Options::default() };
    let mut client = start(script, options);
    assert!(matches!(client.request("first", json!({})), Err(Error::Timeout { .. })));
    assert_eq!(client.request("second", json!({})).unwrap(), "right");
    let methods: Vec<Value> =
        transcript.lines().iter().filter_map(|line| line.message.get("method").cloned()).collect();
    assert_eq!(methods, ["first", "second"]);
}

#[test]
fn a_cancelled_request_is_withdrawn_or_never_sent_and_the_next_gets_its_own_answer() {
    let transcript = Transcript::default();
    let script = r#"say '"method":"at work"'; read -r notice; read -r next
        say '"id":1,"result":"late"'; say "\"id\":2,\"result\":[$request,$notice]""#;
    let mut client = start(script, Options { transcript: transcript.clone(), ..Options::default() });
    let is_at_work = || transcript.lines().iter().any(|line| line.message["method"] == "at work");
    assert_eq!(client.cancellable_request("unsent", json!({}), || true).unwrap(), None);
    assert_eq!(client.cancellable_request("slow", json!({}), is_at_work).unwrap(), None);
    let received = json!([
        { "jsonrpc": "2.0", "id": 1, "method": "slow", "params": {} },
        { "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } },
    ]);
    assert_eq!(client.request("next", json!({})).unwrap(), received);
}

#[test]
fn closing_waits_for_the_server_and_still_watches_its_output() {
    assert_eq!(start("exit 3", Options::default()).close().unwrap().code(), Some(3));
    assert!(matches!(start("echo bye", Options::default()).close(), Err(Error::NotProtocol(line)) if line == "bye"));
    assert!(matches!(start("exec sleep 60", impatient()).close(), Err(Error::IgnoredEof(_))));
}

#[test]
fn a_flood_leaves_its_head_and_its_tail_and_the_answer_still_arrives() {
    let padding = "x".repeat(1000);
    let note = format!(r#"{{"jsonrpc":"2.0","method":"note","params":"{padding}"}}"#);
    let ping = format!(r#"{{"jsonrpc":"2.0","method":"ping","id":"{padding}"}}"#);
    for flood in [
        format!("yes {padding} | head -n 5000 >&2"),
        "head -c 50000000 /dev/zero | tr '\\0' x >&2; echo >&2".to_owned(),
        format!("yes '{note}' | head -n 5000"),
        format!("yes '{ping}' | head -n 5000"),
        r#"printf '{"jsonrpc":"2.0","method":"'; head -c 5000000 /dev/zero | tr '\0' x; echo '"}'"#.to_owned(),
    ] {
        let transcript = Transcript::default();
        let script = format!(r#"echo first >&2; {flood}; echo last >&2; say '"id":1,"result":"done"'"#);
        let mut client = start(&script, Options { transcript: transcript.clone(), ..Options::default() });
        assert_eq!(client.request("ask", json!({})).unwrap(), "done");
        client.close().unwrap();
        let (kept, stderr) = (serde_json::to_string(&transcript.lines()).unwrap(), transcript.stderr());
        assert!(kept.len() < 600_000 && kept.contains("[…") && kept.contains(r#""result":"done""#), "{flood}");
        assert_eq!([&stderr[0], &stderr[stderr.len() - 1]], ["first", "last"]);
    }
}
