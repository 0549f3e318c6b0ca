//! What goes into osv-scanner, and what comes out.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use catalog::{Ecosystem, Finding, Inventory, Package, Severity};
use jiff::civil::Date;
use report::{Error, Result};
use serde_json::{Value, json};

/// OSV's names. It has no advisories for conda.
pub(super) const ECOSYSTEMS: [(Ecosystem, &str); 4] = [
    (Ecosystem::Debian, "Debian"),
    (Ecosystem::Pypi, "PyPI"),
    (Ecosystem::Npm, "npm"),
    (Ecosystem::Cargo, "crates.io"),
];

/// The scanner's own lock format, and not the SBOM: from that it would take neither Debian's release nor the
/// source packages, and would miss most of Debian's advisories.
pub(super) fn input(inventory: &Inventory) -> Value {
    let entry = |package: &Package| {
        let mut ecosystem = ECOSYSTEMS.iter().find(|(ours, _)| *ours == package.ecosystem)?.1.to_owned();
        let (mut name, mut version) = (package.name.as_str(), package.version.as_str());
        if package.ecosystem == Ecosystem::Debian {
            match &inventory.os {
                Some(os) if os.id != "debian" => return None,
                Some(os) if !os.version.is_empty() => ecosystem += &format!(":{}", os.version),
                _ => {}
            }
            (name, version) =
                inventory.debian_sources.get(name).and_then(|it| it.split_once(' ')).unwrap_or((name, version));
        }
        Some(BTreeMap::from([("name", name.to_owned()), ("version", version.to_owned()), ("ecosystem", ecosystem)]))
    };
    let entries: BTreeSet<_> = inventory.packages.iter().filter_map(entry).collect();
    json!({ "results": [{ "packages": entries.iter().map(|it| json!({ "package": it })).collect::<Vec<_>>() }] })
}

/// One finding for each group of advisories about the same flaw.
pub(super) fn findings(output: &Value) -> Vec<Finding> {
    let mut findings = Vec::new();
    for result in list(&output["results"]).flat_map(|source| list(&source["packages"])) {
        let package = &result["package"];
        let base = |ecosystem: &Value| text(ecosystem).split(':').next().unwrap_or_default().to_owned();
        let Some((ecosystem, _)) = ECOSYSTEMS.iter().find(|(_, name)| base(&package["ecosystem"]) == *name) else {
            continue;
        };
        // An advisory also lists other packages, and other releases of Debian.
        let is_ours = |affected: &&Value| {
            let theirs = &affected["package"];
            let name = |name: &Value| crate::inventory::python_name(&text(name));
            name(&theirs["name"]) == name(&package["name"])
                && (theirs["ecosystem"] == package["ecosystem"] || package["ecosystem"] == base(&theirs["ecosystem"]))
        };
        for group in list(&result["groups"]) {
            let advisories =
                list(&result["vulnerabilities"]).filter(|it| list(&group["ids"]).any(|id| *id == it["id"]));
            let affected = advisories.clone().flat_map(|advisory| list(&advisory["affected"])).filter(is_ours);
            let ranges = affected.clone().flat_map(|it| list(&it["ranges"])).filter(|range| range["type"] != "GIT");
            let fixes = ranges.flat_map(|range| list(&range["events"])).filter_map(|event| event["fixed"].as_str());
            let words = (advisories.map(|advisory| &advisory["database_specific"]["severity"]))
                .chain(affected.map(|affected| &affected["ecosystem_specific"]["urgency"]));
            let id = text(&group["ids"][0]);
            findings.push(Finding {
                ecosystem: *ecosystem,
                package: text(&package["name"]),
                version: text(&package["version"]),
                aliases: list(&group["aliases"]).map(text).filter(|alias| *alias != id).collect(),
                id,
                severity: words
                    .chain([&group["max_severity"]])
                    .map(|it| severity(&text(it)))
                    .max()
                    .unwrap_or(Severity::Unknown),
                fixed_in: fixes.map(str::to_owned).collect::<BTreeSet<_>>().into_iter().collect(),
                exception: None,
            });
        }
    }
    findings.sort();
    findings
}

/// From a CVSS score, or from a database's own word.
fn severity(rating: &str) -> Severity {
    match (rating.parse::<f64>(), rating.to_lowercase().trim_end_matches('*')) {
        (Ok(9.0..), _) | (_, "critical") => Severity::Critical,
        (Ok(7.0..), _) | (_, "high") => Severity::High,
        (Ok(4.0..), _) | (_, "medium" | "moderate") => Severity::Medium,
        (Ok(_), _) | (_, "low" | "unimportant") => Severity::Low,
        _ => Severity::Unknown,
    }
}

/// The day of a database's newest advisory, or `None` when it has none. A file's own time changes with every copy.
pub(super) fn newest_advisory(database: &Path) -> Result<Option<Date>> {
    let unreadable = |error| Error::environment(format!("cannot read `{}`: {error}", database.display()));
    let mut archive =
        zip::ZipArchive::new(std::io::BufReader::new(fs_err::File::open(database)?)).map_err(unreadable)?;
    let (mut newest, mut head) = (None, Vec::new());
    for index in 0..archive.len() {
        // Parsing every advisory would take longer than the scan.
        const HEAD_BYTES: u64 = 16 << 10;
        head.clear();
        archive.by_index(index).map_err(unreadable)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        let head = String::from_utf8_lossy(&head);
        let day = head.split_once("\"modified\"").and_then(|(_, rest)| rest.split('"').nth(1)?.get(..10)?.parse().ok());
        newest = newest.max(day);
    }
    Ok(newest)
}

fn list(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or(&[][..], Vec::as_slice).iter()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_and_words_give_the_same_scale() {
        let expected = [Severity::Critical, Severity::High, Severity::Medium, Severity::Low, Severity::Unknown];
        assert_eq!(["9.0", "8.9", "6.9", "3.9", ""].map(severity), expected);
        assert_eq!(["CRITICAL", "high**", "MODERATE", "unimportant", "not yet assigned"].map(severity), expected);
    }

    #[test]
    fn a_fix_for_another_debian_release_is_no_fix() {
        let affected = |ecosystem: &str, event: Value| json!({ "package": { "name": "a", "ecosystem": ecosystem }, "ranges": [{ "events": [event] }] });
        let both =
            [affected("Debian:14", json!({ "fixed": "2" })), affected("Debian:13", json!({ "introduced": "0" }))];
        let output = json!({ "results": [{ "packages": [{
            "package": { "name": "a", "version": "1", "ecosystem": "Debian:13" },
            "vulnerabilities": [{ "id": "D-1", "affected": both }],
            "groups": [{ "ids": ["D-1"], "aliases": ["D-1"], "max_severity": "7.5" }],
        }] }] });
        assert_eq!(
            findings(&output).iter().map(Finding::to_string).collect::<Vec<_>>(),
            ["D-1 (high) in debian:a 1, no fix"]
        );
    }
}
