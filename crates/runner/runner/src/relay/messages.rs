//! As much of JSON-RPC as the relay needs.

use serde_json::{Value, json};

const PARSE_ERROR: i32 = -32700;
const INTERNAL_ERROR: i32 = -32603;

/// `None` if the line is not JSON.
pub fn read(line: &[u8]) -> Option<Value> {
    let text = std::str::from_utf8(line).ok()?.trim_start_matches('\u{feff}');
    // JavaScript writes half of a surrogate pair as an escape, which is JSON, and which no Rust string can hold.
    let without_surrogates = || text.replace("\\ud", "\\u0").replace("\\uD", "\\u0");
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_surrogates())).ok()
}

/// Those of a batch, or else the one.
pub fn each(json: &mut Value) -> &mut [Value] {
    match json {
        Value::Array(batch) => batch,
        one => std::slice::from_mut(one),
    }
}

/// MCP has no other ids than texts and integers, and the server runs no request that has one.
pub fn id_of(message: &Value) -> Option<&Value> {
    message.get("id").filter(|id| id.is_string() || id.as_f64().is_some_and(|number| number.fract() == 0.0))
}

pub fn parse_error() -> Value {
    json!({ "jsonrpc": "2.0", "error": { "code": PARSE_ERROR, "message": "the line is not JSON" } })
}

/// For a request whose container has gone.
pub fn cut_short(id: &Value) -> Value {
    let message = "the sandbox was started anew, to cover a file that had changed; \
                   this request may have run in part, so check the files before you send it again";
    failure(id, message)
}

pub fn failure(id: &Value, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": INTERNAL_ERROR, "message": message } })
}

/// They go before the server's own, which a client may cut short. Tells whether `response` has a result to take them.
pub fn add_instructions(response: &mut Value, sentences: &str) -> bool {
    let Some(result) = response.get_mut("result").and_then(Value::as_object_mut) else { return false };
    let own = result.get("instructions").and_then(Value::as_str).unwrap_or_default();
    result.insert("instructions".into(), format!("{sentences}\n\n{own}").trim_end().into());
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_seen_behind_a_mark_in_a_batch_and_beside_half_a_surrogate_pair() {
        for line in ["\u{feff}{\"id\":1}\r\n", r#"[{"id":1},2]"#, r#"{"id":1,"params":"\ud83d"}"#] {
            let mut json = read(line.as_bytes()).unwrap();
            assert_eq!(id_of(&each(&mut json)[0]), Some(&json!(1)), "{line}");
        }
        assert_eq!(read(br#"{"id":1,"params":NaN}"#), None);
    }
}
