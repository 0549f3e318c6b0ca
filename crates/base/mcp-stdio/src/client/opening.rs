//! How a session begins. Up to 2025-11-25 that is the `initialize` handshake. From 2026-07-28 there is none, each
//! request names its revision, and a client finds out which kind of server it has by asking `server/discover`.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Client, result_of};
use crate::Error;

/// The first revision with `structuredContent`.
const LEGACY_VERSION: &str = "2025-06-18";
const MODERN_VERSION: &str = "2026-07-28";
const DISCOVER: &str = "server/discover";
const INITIALIZE: &str = "initialize";
const UNSUPPORTED_VERSION: i64 = -32022;
/// A server that says nothing for this long is still starting, or ignores what it does not know.
const PROBE_WAIT: Duration = Duration::from_secs(1);
const LEGACY_METHODS: [&str; 6] =
    ["ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe", "tasks/list", "tasks/result"];

/// The specification's names for the revisions with a handshake, and for those without.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Era {
    Legacy,
    Modern,
}

#[derive(Debug, PartialEq)]
pub struct Probed {
    pub era: Era,
    /// The answer to `server/discover` or `initialize`. Without one, the probe has ended or confused the server, which
    /// must be started again for [`Client::open`].
    pub greeting: Option<Value>,
}

impl Era {
    /// The era that alone has `method`.
    pub fn of_method(method: &str) -> Option<Self> {
        LEGACY_METHODS.contains(&method).then_some(Self::Legacy)
    }
}

impl Client {
    /// Begins a session with a server whose era is known, and gives its greeting.
    pub fn open(&mut self, era: Era) -> Result<Value, Error> {
        if era == Era::Legacy {
            return self.initialize();
        }
        self.era = Era::Modern;
        self.request(DISCOVER, json!({}))
    }

    pub fn initialize(&mut self) -> Result<Value, Error> {
        let result = self.request(INITIALIZE, handshake())?;
        self.end_handshake(result)
    }

    /// Finds the server's era, and begins a session if it can.
    pub fn probe(&mut self) -> Result<Probed, Error> {
        match self.try_probe() {
            Err(error @ Error::NoCommonVersion(_)) => Err(error),
            // Some legacy servers end at a request before `initialize`. Any other fault will show again.
            outcome => Ok(outcome.unwrap_or(Probed { era: Era::Legacy, greeting: None })),
        }
    }

    fn try_probe(&mut self) -> Result<Probed, Error> {
        let probe = self.send_request(DISCOVER, with_metadata(json!({})));
        let response = match self.next_response(DISCOVER, Instant::now(), PROBE_WAIT, || false) {
            Ok(response) => response.unwrap_or_default(),
            Err(Error::Timeout { .. }) => return self.probe_with_handshake(probe),
            Err(error) => return Err(error),
        };
        let era = era_of(&response)?;
        self.era = era;
        let greeting = if era == Era::Modern { result_of(DISCOVER, response)? } else { self.initialize()? };
        Ok(Probed { era, greeting: Some(greeting) })
    }

    /// With both requests under way, no timeout has to tell a slow server from one that ignores the probe.
    fn probe_with_handshake(&mut self, probe: u64) -> Result<Probed, Error> {
        self.send_request(INITIALIZE, handshake());
        let start = Instant::now();
        let mut unanswered = 2;
        while unanswered > 0 {
            let response = self.next_response(INITIALIZE, start, self.options.timeout, || false)?.unwrap_or_default();
            unanswered -= 1;
            if response["id"] == probe {
                if era_of(&response)? == Era::Modern {
                    // A server of both eras may go by the handshake that is on its way.
                    return Ok(Probed { era: Era::Modern, greeting: None });
                }
            } else if let Ok(result) = result_of(INITIALIZE, response) {
                return Ok(Probed { era: Era::Legacy, greeting: Some(self.end_handshake(result)?) });
            }
        }
        Ok(Probed { era: Era::Legacy, greeting: None })
    }

    fn end_handshake(&mut self, result: Value) -> Result<Value, Error> {
        if !result["protocolVersion"].is_string() {
            return Err(Error::malformed(INITIALIZE, "it has no `protocolVersion`"));
        }
        self.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        Ok(result)
    }
}

/// By the response to the probe. Only a list of versions marks a modern server, and no one error a legacy one.
fn era_of(response: &Value) -> Result<Era, Error> {
    let is_refused = response["error"]["code"] == UNSUPPORTED_VERSION;
    let listed =
        if is_refused { &response["error"]["data"]["supported"] } else { &response["result"]["supportedVersions"] };
    let Some(listed) = listed.as_array() else { return Ok(Era::Legacy) };
    let versions: Vec<&str> = listed.iter().filter_map(Value::as_str).collect();
    if versions.contains(&MODERN_VERSION) && !is_refused {
        Ok(Era::Modern)
    } else if versions.iter().any(|version| *version < MODERN_VERSION) {
        Ok(Era::Legacy)
    } else {
        Err(Error::NoCommonVersion(versions.join("`, `")))
    }
}

/// What every modern request carries. A key that the caller has set stays.
pub(super) fn with_metadata(mut parameters: Value) -> Value {
    let metadata = parameters.as_object_mut().map(|parameters| parameters.entry("_meta").or_insert(json!({})));
    if let Some(metadata) = metadata.and_then(Value::as_object_mut) {
        let ours =
            [("protocolVersion", json!(MODERN_VERSION)), ("clientInfo", identity()), ("clientCapabilities", json!({}))];
        for (key, value) in ours {
            metadata.entry(format!("io.modelcontextprotocol/{key}")).or_insert(value);
        }
    }
    parameters
}

fn handshake() -> Value {
    json!({ "protocolVersion": LEGACY_VERSION, "capabilities": {}, "clientInfo": identity() })
}

fn identity() -> Value {
    json!({ "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") })
}
