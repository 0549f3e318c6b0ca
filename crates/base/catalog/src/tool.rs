//! What a server offers to a model.

use names::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// One entry of `tools/list`, whole.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(rename = "inputSchema")]
    pub input_schema: Map<String, Value>,
    /// Such as `title`, `annotations` and `outputSchema`.
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

impl Tool {
    pub fn digest_of(tools: &[Self]) -> Digest {
        digest_of_json(json!(tools))
    }
}

/// The order of an object's keys does not count, so a catalog may be formatted anew.
pub(crate) fn digest_of_json(mut value: Value) -> Digest {
    value.sort_all_objects();
    Digest::of(value.to_string())
}
