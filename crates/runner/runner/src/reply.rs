//! The JSON line that a command prints and that the daemon sends: `ok`, the fields of a failure, then the rest.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Kind};

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply<Body> {
    #[serde(flatten)]
    verdict: Verdict,
    /// A failure can have one too: a failed cell has its result, and a failed daemon its status.
    #[serde(flatten)]
    pub body: Body,
}

impl<Body> Reply<Body> {
    pub fn new(failure: Option<Failure>, body: Body) -> Self {
        Self { verdict: Verdict(failure), body }
    }

    pub fn ok(body: Body) -> Self {
        Self::new(None, body)
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.verdict.0.as_ref()
    }
}

impl Reply<()> {
    pub fn failed(failure: Failure) -> Self {
        Self::new(Some(failure), ())
    }
}

impl<Body: DeserializeOwned> Reply<Body> {
    /// Reads a daemon's line. A failure with no body is the error, and so is a body that lacks a field.
    pub fn parse(line: &[u8]) -> Result<Self, Failure> {
        if let Ok(Verdict(Some(failure))) = serde_json::from_slice(line) {
            return Err(failure);
        }
        serde_json::from_slice(line).map_err(|error| {
            Failure::new(Kind::Server, format!("the daemon's answer is malformed: {error}"))
                .hint("it may be another version of `php-serena`: stop it, then `php-serena serve`")
        })
    }
}

impl<Body: Serialize> fmt::Display for Reply<Body> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = serde_json::to_string(self).map_err(|_| fmt::Error)?;
        formatter.write_str(&line)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "VerdictFields", try_from = "VerdictFields")]
struct Verdict(Option<Failure>);

/// Inside a [`Reply`] it is shown only its own fields. Alone, it refuses a line that has a body.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct VerdictFields {
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

impl From<Verdict> for VerdictFields {
    fn from(Verdict(failure): Verdict) -> Self {
        match failure {
            None => Self { ok: true, kind: None, error: None, hint: None },
            Some(Failure { kind, message, hint }) => Self { ok: false, kind: Some(kind), error: Some(message), hint },
        }
    }
}

impl TryFrom<VerdictFields> for Verdict {
    type Error = &'static str;

    fn try_from(fields: VerdictFields) -> Result<Self, Self::Error> {
        if fields.ok {
            return Ok(Self(None));
        }
        let kind = fields.kind.ok_or("missing field `kind`")?;
        let message = fields.error.ok_or("missing field `error`")?;
        Ok(Self(Some(Failure { kind, message, hint: fields.hint })))
    }
}
