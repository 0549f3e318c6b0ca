//! Finds what changed between two images.

use std::collections::BTreeMap;

use catalog::changes::{Change, changes, need_changes, tool_changes, tool_lines};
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
pub struct Difference {
    from: Digest,
    to: Digest,
    packages: Vec<Change<String>>,
    facts: Vec<Change<String>>,
    /// Each is `TOOL`, or `TOOL/POINTER` for a part of one that both have. Both sides must have been asked.
    tools: Option<Vec<Change<Value>>>,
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
            needs: need_changes(from.server.as_ref(), to.server.as_ref()),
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

/// What `other` did not cover has not been shown to be new or gone.
fn only_in(this: &catalog::Report, other: &catalog::Report) -> Vec<Finding> {
    let comparable = this.findings.iter().filter(|finding| !other.is_blind_to(finding.ecosystem));
    comparable.filter(|finding| !other.findings.iter().any(|that| that.is_same_flaw(finding))).cloned().collect()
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
