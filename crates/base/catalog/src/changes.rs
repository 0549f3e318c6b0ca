//! What differs between two releases of a server, for those who run it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use crate::{Server, Tool};

#[derive(Serialize)]
pub struct Change<T> {
    pub name: String,
    pub from: Option<T>,
    pub to: Option<T>,
}

impl<T> Change<T> {
    pub fn line(&self, show: impl Fn(&T) -> String) -> String {
        let (name, [from, to]) = (&self.name, [&self.from, &self.to].map(|side| side.as_ref().map(&show)));
        let line = match (from, to) {
            (Some(from), Some(to)) => format!("~ {name} {from} -> {to}"),
            (Some(from), None) => format!("- {name} {from}"),
            (None, to) => format!("+ {name} {}", to.unwrap_or_default()),
        };
        line.trim_end().to_owned()
    }
}

pub fn changes<T: Clone + PartialEq>(from: BTreeMap<String, T>, to: BTreeMap<String, T>) -> Vec<Change<T>> {
    let names: BTreeSet<&String> = from.keys().chain(to.keys()).collect();
    let all = names.into_iter().map(|name| Change {
        name: name.clone(),
        from: from.get(name).cloned(),
        to: to.get(name).cloned(),
    });
    all.filter(|change| change.from != change.to).collect()
}

/// Values are shown as JSON, so that a description cannot move the cursor or pass for another line. Of a text of
/// several lines, only those that differ are shown.
pub fn tool_lines(change: &Change<Value>) -> Vec<String> {
    let texts = [&change.from, &change.to].map(|side| side.as_ref().and_then(Value::as_str));
    let [Some(from), Some(to)] = texts else { return vec![change.line(Value::to_string)] };
    if !from.contains('\n') && !to.contains('\n') {
        return vec![change.line(Value::to_string)];
    }
    let patch = diffy::create_patch(from, to);
    let differing = patch.hunks().iter().flat_map(diffy::Hunk::lines).filter_map(|line| match line {
        diffy::Line::Delete(text) => Some(format!("    - {}", Value::from(*text))),
        diffy::Line::Insert(text) => Some(format!("    + {}", Value::from(*text))),
        diffy::Line::Context(_) => None,
    });
    [format!("~ {}", change.name)].into_iter().chain(differing).collect()
}

pub fn tool_changes(from: &[Tool], to: &[Tool]) -> Vec<Change<Value>> {
    let by_name = |tools: &[Tool]| {
        let named = tools.iter().map(|tool| (tool.name.clone(), serde_json::to_value(tool).unwrap_or_default()));
        Value::Object(named.collect())
    };
    json_changes("", &by_name(from), &by_name(to))
}

/// The comparison goes down to the values that differ, so that one changed word is not lost in a whole schema.
fn json_changes(path: &str, from: &Value, to: &Value) -> Vec<Change<Value>> {
    let members = |value: &Value| {
        let members = value.as_object().into_iter().flatten();
        members.map(|(key, member)| (format!("{path}{}", key.escape_debug()), member.clone())).collect()
    };
    let mut found = Vec::new();
    for change in changes(members(from), members(to)) {
        match (&change.from, &change.to) {
            (Some(from @ Value::Object(_)), Some(to @ Value::Object(_))) => {
                found.extend(json_changes(&format!("{}/", change.name), from, to));
            }
            _ => found.push(change),
        }
    }
    found
}

/// The needs are mounts, variables and the network.
pub fn need_changes(from: Option<&Server>, to: Option<&Server>) -> Vec<Change<String>> {
    changes(needs(from), needs(to))
}

fn needs(server: Option<&Server>) -> BTreeMap<String, String> {
    let Some(server) = server else { return BTreeMap::new() };
    let mut needs = BTreeMap::new();
    if server.network {
        needs.insert("network".to_owned(), String::new());
    }
    for mount in &server.mounts {
        let access = if mount.writable { "writable" } else { "read-only" };
        needs.insert(format!("mount {}", mount.target), access.to_owned());
    }
    for (name, variable) in &server.variables {
        let need = if variable.required { "required" } else { "optional" };
        needs.insert(format!("variable {name}"), format!("{need}{}", if variable.secret { " secret" } else { "" }));
    }
    needs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_a_long_description_only_the_changed_lines_are_shown() {
        let change =
            Change { name: "a/description".into(), from: Some("x\ny\nz".into()), to: Some("x\n\u{1b}y\nz".into()) };
        assert_eq!(tool_lines(&change), ["~ a/description", r#"    - "y\n""#, r#"    + "\u001by\n""#]);
    }
}
