//! A reply laid out for a person.

use runner::failure::Failure;
use runner::reply::Reply;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::gate::Judged;
use crate::daemon::Ready;
use crate::daemon::protocol::{Status, Stopped};
use crate::session::Answer;

type Fields = Map<String, Value>;

/// The body of a reply that a command prints.
pub trait Layout: Serialize {
    /// The failure, if there is one, and otherwise each field.
    fn lay_out(&self, failure: Option<&Failure>) -> String {
        if let Some(failure) = failure {
            return failure_text(failure);
        }
        match json!(self) {
            // Only `query` has a use for a daemon's `settings`.
            Value::Object(fields) => object_text(&without(&fields, &["settings"])),
            other => tree(&other),
        }
    }
}

impl Layout for () {}
impl Layout for Ready {}
impl Layout for Status {}
impl Layout for Stopped {}

impl Layout for Answer {
    /// A failed cell's blocks hold its error.
    fn lay_out(&self, _failure: Option<&Failure>) -> String {
        let blocks: Vec<String> = self.result.texts().map(block_text).collect();
        blocks.join("\n\n")
    }
}

impl Layout for Judged {
    fn lay_out(&self, failure: Option<&Failure>) -> String {
        self.gate.lines().into_iter().chain(failure.map(failure_text)).collect::<Vec<_>>().join("\n")
    }
}

pub fn for_person(reply: &Reply<impl Layout>) -> String {
    let text = reply.body.lay_out(reply.failure());
    // The text is the checkout's, and must not drive the terminal.
    let is_unsafe = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    text.replace(is_unsafe, "\u{fffd}")
}

fn failure_text(failure: &Failure) -> String {
    match &failure.hint {
        Some(hint) => format!("error: {}\nhint: {hint}", failure.message),
        None => format!("error: {}", failure.message),
    }
}

fn block_text(text: &str) -> String {
    match serde_json::from_str(text) {
        Ok(value @ (Value::Array(_) | Value::Object(_))) => tree(&value),
        _ => text.to_owned(),
    }
}

/// A cell can give any JSON, so its shape decides how it is shown.
fn tree(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim_end().to_owned(),
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => items.iter().map(tree).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) if fields.contains_key("name_path") => symbol_text(value),
        Value::Object(fields) if fields.contains_key("file") && fields.contains_key("line") => place_text(fields),
        Value::Object(fields) => object_text(fields),
        other => other.to_string(),
    }
}

/// `PATH:LINE  NAME  KIND`, as far as the query asked for them, above the symbol's code and children.
fn symbol_text(symbol: &Value) -> String {
    let field = |key: &str| symbol[key].as_str().unwrap_or_default();
    let place = symbol["place"].as_str().unwrap_or(field("relative_path"));
    let heading = [place, field("name_path"), field("kind")].join("  ");
    let mut parts = vec![heading.trim().to_owned()];
    for key in ["body", "content_around_reference", "children"] {
        if let Some(part) = symbol.get(key) {
            parts.push(indent(&tree(part)));
        }
    }
    parts.join("\n")
}

/// `FILE:LINE  SOURCE`, as a search prints it, above the other fields.
fn place_text(fields: &Fields) -> String {
    let mut place = format!("{}:{}", tree(&fields["file"]), fields["line"]);
    let source = fields.get("source").and_then(Value::as_str).unwrap_or_default().trim();
    if !source.is_empty() {
        place = format!("{place}  {source}");
    }
    let others = without(fields, &["file", "line", "source"]);
    if others.is_empty() {
        return place;
    }
    format!("{place}\n{}", indent(&object_text(&others)))
}

fn object_text(fields: &Fields) -> String {
    if fields.is_empty() {
        return "none".to_owned();
    }
    let mut parts = Vec::new();
    for (key, value) in fields {
        let text = tree(value);
        if text.contains('\n') || value.is_object() {
            parts.push(format!("{key}:\n{}", indent(&text)));
        } else {
            parts.push(format!("{key}: {text}"));
        }
    }
    parts.join("\n")
}

fn without(fields: &Fields, keys: &[&str]) -> Fields {
    let mut rest = fields.clone();
    rest.retain(|key, _| !keys.contains(&key.as_str()));
    rest
}

fn indent(text: &str) -> String {
    text.lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use runner::failure::Kind;

    #[track_caller]
    fn check(blocks: &[&str], expected: &str) {
        let content: Vec<Value> = blocks.iter().map(|text| json!({ "text": text })).collect();
        let result = json!({ "content": content }).try_into().unwrap();
        assert_eq!(for_person(&Reply::ok(Answer { session_id: "s".into(), result })), expected);
    }

    #[test]
    fn a_symbol_has_its_place_and_its_body_and_no_escape_reaches_the_terminal() {
        let symbol = json!([{
            "name_path": "A/b", "kind": "Method", "relative_path": "a.php",
            "place": "a.php:5", "body": "function b()\n{\u{1b}[2J}",
        }]);
        let expected = "a.php:5  A/b  Method\n    function b()\n    {\u{fffd}[2J}\n\nPrinted:\n1";
        check(&[&symbol.to_string(), "Printed:\n1"], expected);
    }

    #[test]
    fn a_place_stands_above_its_other_fields() {
        let found = json!({ "results": [{ "kind": "route", "file": "a.php", "line": 3 }], "unresolved": [] });
        check(&[&found.to_string()], "results:\n    a.php:3\n        kind: route\nunresolved: none");
    }

    #[test]
    fn a_source_line_stands_beside_its_place() {
        let found = json!([{ "kind": "route", "file": "a.php", "line": 3, "source": "  #[Route('/')]" }]);
        check(&[&found.to_string()], "a.php:3  #[Route('/')]\n    kind: route");
    }

    #[test]
    fn any_other_reply_shows_its_failure_or_its_fields() {
        let failure = Failure::new(Kind::Usage, "no").hint("try");
        assert_eq!(for_person(&Reply::failed(failure)), "error: no\nhint: try");
        assert_eq!(for_person(&Reply::ok(Stopped { stopping: true })), "stopping: true");
    }
}
