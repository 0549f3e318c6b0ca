//! A failure as scripts see it.

use report::{Error, Kind};
use serde_json::{Value, json};

#[derive(Debug, Clone)]
pub struct Failure {
    /// docs/shell.md lists them.
    pub kind: String,
    pub error: String,
    pub hint: Option<String>,
}

impl Failure {
    pub fn new(kind: &str, error: impl Into<String>) -> Self {
        Self { kind: kind.to_owned(), error: error.into(), hint: None }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// What an MCP result says went wrong, if anything.
    pub fn of_result(result: &Value) -> Option<Self> {
        let kind = result["_meta"]["php-serena/kind"].as_str().unwrap_or("cell");
        let blocks = result["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
        (result["isError"] == true).then(|| Self::new(kind, blocks.collect::<Vec<_>>().join("\n")))
    }

    pub fn json(&self) -> Value {
        let mut json = json!({ "ok": false, "kind": self.kind, "error": self.error });
        self.hint.iter().for_each(|hint| json["hint"] = json!(hint));
        json
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match error.kind {
            Kind::Refused => "refused",
            Kind::Usage => "usage",
            Kind::Environment => "environment",
        };
        Self { hint: error.hint, ..Self::new(kind, error.message) }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let kind = if failure.kind == "usage" { Kind::Usage } else { Kind::Refused };
        Self { kind, message: failure.error, hint: failure.hint }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<mcp_stdio::Error> for Failure {
    fn from(error: mcp_stdio::Error) -> Self {
        Self::new(
            if matches!(error, mcp_stdio::Error::Timeout { .. }) { "timeout" } else { "server" },
            error.to_string(),
        )
    }
}
