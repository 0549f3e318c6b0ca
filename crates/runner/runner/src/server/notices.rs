//! What the sandbox adds to the MCP result of a call.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::failure::Kind;
use crate::sandbox::Undone;

/// Where a result's `_meta` says what went wrong.
pub const KIND_KEY: &str = "php-serena/kind";
const CHANGED_KEY: &str = "php-serena/changed";
/// The server has filled the reply up to its limit already.
const MOST_NAMED: usize = 10;

/// Tells whether there was anything to say.
pub fn amend(
    result: &mut Map<String, Value>,
    open_secrets: &BTreeSet<PathBuf>,
    undone: &[Undone],
    renewed_for: &BTreeSet<PathBuf>,
    lost: &str,
) -> bool {
    if open_secrets.is_empty() && undone.is_empty() && renewed_for.is_empty() {
        return false;
    }
    let mut meta = result.get("_meta").and_then(Value::as_object).cloned().unwrap_or_default();
    let mut content = result.get("content").and_then(Value::as_array).cloned().unwrap_or_default();
    if !open_secrets.is_empty() {
        result.remove("structuredContent");
        meta.retain(|key, _| !key.starts_with("php-serena/") || [KIND_KEY, CHANGED_KEY].contains(&key.as_str()));
        content = vec![block(withheld(open_secrets, meta.get(CHANGED_KEY)))];
    }
    if !undone.is_empty() {
        content.insert(0, block(taken_back(undone)));
    }
    if !(open_secrets.is_empty() && undone.is_empty()) {
        // These two also tell a client that the session needs mending.
        if !matches!(
            meta.get(KIND_KEY).and_then(|kind| Kind::deserialize(kind).ok()),
            Some(Kind::Stuck | Kind::LanguageServer)
        ) {
            meta.insert(KIND_KEY.into(), json!(Kind::Refused));
        }
        result.insert("isError".into(), true.into());
        result.insert("_meta".into(), meta.into());
    }
    if !renewed_for.is_empty() {
        content.push(block(renewed(renewed_for, lost)));
    }
    result.insert("content".into(), content.into());
    true
}

fn block(text: String) -> Value {
    json!({ "type": "text", "text": text })
}

fn taken_back(undone: &[Undone]) -> String {
    format!(
        "A session may not make or change what the host runs unasked: {}. The call ran, and its other changes stay. \
         If the user wants such a file, they can move it back.",
        listed(undone.iter().map(Undone::to_string), "; ")
    )
}

fn withheld(secrets: &BTreeSet<PathBuf>, changed: Option<&Value>) -> String {
    let changed = changed.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    let changed = listed(changed.map(|path| format!("`{path}`")), ", ");
    format!(
        "This reply is withheld, since {} was made or replaced during the call, and may hold secrets. The call ran{}. \
         The next one runs in a new sandbox, which masks that file.",
        names(secrets),
        if changed.is_empty() { String::new() } else { format!(", and changed {changed}") }
    )
}

fn renewed(gaps: &BTreeSet<PathBuf>, lost: &str) -> String {
    format!("This call ran in a new sandbox, to cover {}, which is new or has changed. {lost}", names(gaps))
}

fn names(paths: &BTreeSet<PathBuf>) -> String {
    listed(paths.iter().map(|path| format!("`{}`", path.display())), ", ")
}

fn listed(items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut items: Vec<String> = items.collect();
    if items.len() > MOST_NAMED {
        let rest = format!("and {} more", items.len() - MOST_NAMED);
        items.splice(MOST_NAMED.., [rest]);
    }
    items.join(separator)
}
