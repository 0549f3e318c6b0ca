//! A failure as scripts see it.

use report::Error;
use serde::{Deserialize, Serialize};

/// docs/using/shell.md says what each means.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    // The server sends these.
    Cell,
    LanguageServer,
    StartupTimeout,
    Stuck,
    Syntax,
    Timeout,
    Usage,
    Waiting,
    // Only this program finds these.
    AlreadyRunning,
    Environment,
    Findings,
    NoDaemon,
    Refused,
    Server,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
    pub hint: Option<String>,
}

impl Failure {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match error.kind {
            report::Kind::Refused => Kind::Refused,
            report::Kind::Usage => Kind::Usage,
            report::Kind::Environment => Kind::Environment,
        };
        Self { kind, message: error.message, hint: error.hint }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let kind = match failure.kind {
            Kind::Usage => report::Kind::Usage,
            _ => report::Kind::Refused,
        };
        Self { kind, message: failure.message, hint: failure.hint }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<mcp_stdio::Error> for Failure {
    fn from(error: mcp_stdio::Error) -> Self {
        let kind = match error {
            mcp_stdio::Error::Timeout { .. } => Kind::Timeout,
            _ => Kind::Server,
        };
        Self::new(kind, error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The plugin is tested against the same list.
    const SERVER_KINDS: &str =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../../images/php-serena/tests/error-kinds.json");

    #[test]
    fn every_kind_that_the_server_sends_has_its_variant() {
        use Kind::*;
        let listed: Vec<Kind> = report::files::read_json(SERVER_KINDS.as_ref()).unwrap();
        assert_eq!(listed, [Cell, LanguageServer, StartupTimeout, Stuck, Syntax, Timeout, Usage, Waiting]);
    }
}
