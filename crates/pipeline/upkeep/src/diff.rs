//! Finds what changed between two images.

use std::collections::{BTreeMap, BTreeSet};

use catalog::{Fact, Finding, Inventory, Metrics, Record, Scan, Server, Tool};
use names::Digest;
use serde::Serialize;
use serde_json::Value;

/// A side is a release or a candidate.
pub struct Side {
    pub digest: Digest,
    pub inventory: Inventory,
    metrics: Metrics,
    pub scan: Option<Scan>,
    pub server: Option<Server>,
    /// Tools that were not measured are `None`.
    pub tools: Option<Vec<Tool>>,
}

impl From<&Record> for Side {
    fn from(record: &Record) -> Self {
        let Record { manifest_digest, inventory, metrics, scan, server, tools, .. } = record.clone();
        Self { digest: manifest_digest, inventory, metrics, scan: Some(scan), server, tools }
    }
}

impl From<build::Report> for Side {
    fn from(report: build::Report) -> Self {
        let build::Report { digest, inventory, metrics, server, .. } = report;
        Self { digest, inventory, metrics, scan: None, server, tools: None }
    }
}

#[derive(Serialize)]
pub struct Change<T> {
    name: String,
    from: Option<T>,
    to: Option<T>,
}

#[derive(Serialize)]
pub struct Difference {
    from: Digest,
    to: Digest,
    packages: Vec<Change<String>>,
    facts: Vec<Change<String>>,
    /// Each is `TOOL`, or `TOOL/POINTER` for a part of one that both have. Both sides must have been asked.
    tools: Option<Vec<Change<Value>>>,
    /// The needs are mounts, variables and the network.
    needs: Vec<Change<String>>,
    #[serde(skip)]
    has_server: bool,
    /// Sizes are unpacked bytes, of the layers whose content differs and of the whole.
    sizes: Vec<Change<u64>>,
    /// Findings are compared only if both sides were scanned.
    findings: Option<Findings>,
}

#[derive(Serialize)]
struct Findings {
    new: Vec<Finding>,
    gone: Vec<Finding>,
}

impl Difference {
    pub fn between(from: &Side, to: &Side) -> Self {
        let bytes = |(_, bytes): (Digest, u64)| bytes;
        let sizes = changes(layers(from), layers(to)).into_iter().map(|layer| Change {
            name: layer.name,
            from: layer.from.map(bytes),
            to: layer.to.map(bytes),
        });
        let reports = from.scan.as_ref().and_then(Scan::report).zip(to.scan.as_ref().and_then(Scan::report));
        Self {
            from: from.digest,
            to: to.digest,
            packages: changes(packages(from), packages(to)),
            facts: changes(facts(from), facts(to)),
            tools: from.tools.as_deref().zip(to.tools.as_deref()).map(|(from, to)| tool_changes(from, to)),
            needs: changes(needs(from), needs(to)),
            has_server: from.server.is_some() || to.server.is_some(),
            sizes: sizes.collect(),
            findings: reports.map(|(from, to)| Findings { new: only_in(to, from), gone: only_in(from, to) }),
        }
    }

    /// The changes to the server's needs and tools decide a version.
    pub fn for_users(&self) -> Vec<String> {
        let needs = self.needs.iter().map(|change| change.line(String::clone));
        needs.chain(self.tools.iter().flatten().flat_map(tool_lines)).collect()
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("from {}", self.from), format!("to   {}", self.to)];
        let mut section = |title: &str, rows: Vec<String>| {
            lines.push(format!("{title}:{}", if rows.is_empty() { " no change" } else { "" }));
            lines.extend(rows.iter().map(|row| format!("  {row}")));
        };
        section("packages", self.packages.iter().map(|change| change.line(String::clone)).collect());
        section("facts", self.facts.iter().map(|change| change.line(String::clone)).collect());
        if self.has_server {
            let tools = match &self.tools {
                Some(tools) => tools.iter().flat_map(tool_lines).collect(),
                None => vec!["not compared, since one of the two was not asked; `verify` asks a candidate".into()],
            };
            section("tools", tools);
            section("needs", self.needs.iter().map(|change| change.line(String::clone)).collect());
        }
        section(
            "sizes",
            self.sizes.iter().map(|change| change.line(|bytes| indicatif::HumanBytes(*bytes).to_string())).collect(),
        );
        section(
            "findings",
            match &self.findings {
                None => vec!["not compared, since one of the two was not scanned; give `--advisories`".into()],
                Some(Findings { new, gone }) => new
                    .iter()
                    .map(|finding| format!("+ {finding}"))
                    .chain(gone.iter().map(|finding| format!("- {finding}")))
                    .collect(),
            },
        );
        lines
    }
}

impl<T> Change<T> {
    fn line(&self, show: impl Fn(&T) -> String) -> String {
        let (name, [from, to]) = (&self.name, [&self.from, &self.to].map(|side| side.as_ref().map(&show)));
        let line = match (from, to) {
            (Some(from), Some(to)) => format!("~ {name} {from} -> {to}"),
            (Some(from), None) => format!("- {name} {from}"),
            (None, to) => format!("+ {name} {}", to.unwrap_or_default()),
        };
        line.trim_end().to_owned()
    }
}

/// What `other` did not cover has not been shown to be new or gone.
fn only_in(this: &catalog::Report, other: &catalog::Report) -> Vec<Finding> {
    let comparable = this.findings.iter().filter(|finding| !other.is_blind_to(finding.ecosystem));
    comparable.filter(|finding| !other.findings.iter().any(|that| that.is_same_flaw(finding))).cloned().collect()
}

fn changes<T: Clone + PartialEq>(from: BTreeMap<String, T>, to: BTreeMap<String, T>) -> Vec<Change<T>> {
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
fn tool_lines(change: &Change<Value>) -> Vec<String> {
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

fn tool_changes(from: &[Tool], to: &[Tool]) -> Vec<Change<Value>> {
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

fn needs(side: &Side) -> BTreeMap<String, String> {
    let Some(server) = &side.server else { return BTreeMap::new() };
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

/// One name can be there in several versions.
fn packages(side: &Side) -> BTreeMap<String, String> {
    let mut versions: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for package in &side.inventory.packages {
        let version = match &package.build {
            Some(build) => format!("{} {build}", package.version),
            None => package.version.clone(),
        };
        versions.entry(format!("{}:{}", package.ecosystem, package.name)).or_default().push(version);
    }
    versions.into_iter().map(|(name, versions)| (name, versions.join(", "))).collect()
}

fn facts(side: &Side) -> BTreeMap<String, String> {
    let mut facts = BTreeMap::new();
    for (name, fact) in &side.inventory.facts {
        match fact {
            Fact::Text(text) => facts.extend([(name.clone(), text.clone())]),
            Fact::List(items) => facts.extend(items.iter().map(|item| (format!("{name}:{item}"), String::new()))),
        }
    }
    facts
}

/// Gives each layer's digest and unpacked bytes, and the whole image's.
fn layers(side: &Side) -> BTreeMap<String, (Digest, u64)> {
    let mut sizes = BTreeMap::new();
    let mut total_bytes = 0;
    for layer in &side.metrics.layers {
        sizes.insert(layer.name.clone(), (layer.digest, layer.unpacked_bytes));
        total_bytes += layer.unpacked_bytes;
    }
    sizes.insert("the whole image".to_owned(), (side.digest, total_bytes));
    sizes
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
