//! What goes over a daemon's socket: one [`Request`] a connection, and one reply, each a line of JSON.

use runner::failure::{Failure, Kind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::settings::{Access, Identity};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Request {
    /// Gets an [`Answer`](crate::session::Answer).
    Call { code: String },
    /// Gets a [`Status`].
    Status,
    /// Gets [`Stopped`].
    Stop,
}

impl Request {
    pub fn parse(line: &[u8]) -> Result<Self, Failure> {
        let json: Value = serde_json::from_slice(line)
            .map_err(|error| Failure::new(Kind::Usage, format!("the request is not JSON: {error}")))?;
        // Serde alone would also take `["stop"]`.
        if json.is_object()
            && let Ok(request) = serde_json::from_value(json)
        {
            return Ok(request);
        }
        Err(Failure::new(Kind::Usage, "the `action` is not `status`, `stop`, or `call` with a `code`"))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub state: State,
    /// `null` until the session is open, but never left out.
    #[serde(deserialize_with = "Option::deserialize")]
    pub session_id: Option<String>,
    #[serde(flatten)]
    pub description: Description,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Starting,
    Ready,
    Busy,
    Failed,
}

/// The part of a [`Status`] that never changes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Description {
    pub access: Access,
    pub socket: String,
    pub workspace: String,
    pub pid: u32,
    pub settings: Identity,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Stopped {
    pub stopping: bool,
}

#[cfg(test)]
mod tests {
    use super::*;
    use runner::reply::Reply;

    fn status_line(start: &str) -> String {
        let settings = format!(r#"["/w",".","{}",null,false,"session",[]]"#, names::Digest::of(""));
        format!(r#"{{{start},"access":"read-only","socket":"/s","workspace":"/w","pid":7,"settings":{settings}}}"#)
    }

    fn parse_status(line: &str) -> Result<Reply<Status>, Failure> {
        Reply::parse(line.as_bytes())
    }

    #[test]
    fn each_request_has_its_documented_form() {
        for (request, line) in [
            (Request::Call { code: "1".into() }, r#"{"action":"call","code":"1"}"#),
            (Request::Status, r#"{"action":"status"}"#),
            (Request::Stop, r#"{"action":"stop"}"#),
        ] {
            assert_eq!(serde_json::to_string(&request).unwrap(), line);
            assert_eq!(Request::parse(line.as_bytes()).unwrap(), request);
        }
        assert_eq!(Request::parse(br#"{"action":"status","code":1}"#).unwrap(), Request::Status);
    }

    #[test]
    fn any_other_request_is_bad_usage() {
        for line in ["", "{}", r#"["stop"]"#, r#"{"action":2}"#, r#"{"action":"dance"}"#, r#"{"action":"call"}"#] {
            assert_eq!(Request::parse(line.as_bytes()).unwrap_err().kind, Kind::Usage, "{line}");
        }
    }

    #[test]
    fn a_status_keeps_its_fields_in_their_order() {
        for start in [
            r#""ok":true,"state":"starting","session_id":null"#,
            r#""ok":false,"kind":"stuck","error":"no","hint":"stop","state":"failed","session_id":"s""#,
        ] {
            let line = status_line(start);
            assert_eq!(parse_status(&line).unwrap().to_string(), line);
        }
    }

    #[test]
    fn a_failure_with_no_body_is_passed_on() {
        let line = r#"{"ok":false,"kind":"usage","error":"no"}"#;
        assert_eq!(Reply::failed(parse_status(line).unwrap_err()).to_string(), line);
    }

    #[test]
    fn a_missing_field_is_an_error() {
        for (field, start) in [
            ("ok", r#""state":"ready","session_id":"s""#),
            ("session_id", r#""ok":true,"state":"ready""#),
            ("kind", r#""ok":false,"error":"no","state":"failed","session_id":"s""#),
            ("state", r#""ok":false,"kind":"stuck","error":"no","session_id":"s""#),
        ] {
            let failure = parse_status(&status_line(start)).unwrap_err();
            assert!(failure.message.contains(&format!("missing field `{field}`")), "{}", failure.message);
        }
    }
}
