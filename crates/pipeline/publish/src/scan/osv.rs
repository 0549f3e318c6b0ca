//! What goes into osv-scanner, and what comes out.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use catalog::{Ecosystem, Finding, Inventory, Package, Severity, python_name};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::versions;

const RUNTIME_DATABASE: &str = "Bitnami";
/// "Embedded Malicious Code".
const MALICIOUS_CODE: &str = "CWE-506";

/// The database of OSV that is asked about an ecosystem.
pub(super) fn database_of(ecosystem: Ecosystem) -> &'static str {
    match ecosystem {
        Ecosystem::Debian => "Debian",
        Ecosystem::Conda => RUNTIME_DATABASE,
        Ecosystem::Pypi => "PyPI",
        Ecosystem::Npm => "npm",
        Ecosystem::Cargo => "crates.io",
        Ecosystem::Golang => "Go",
    }
}

/// OSV has nothing for conda. These runtimes are built there from upstream's releases, whose versions Bitnami's
/// advisories name. Each is conda's name, then Bitnami's.
const RUNTIMES: [(&str, &str); 3] = [("nodejs", "node"), ("php", "php"), ("python", "python")];

/// `package` as OSV knows it, or `None` if it is not tracked.
pub(super) fn as_tracked(package: &Package, inventory: &Inventory) -> Option<OsvPackage> {
    let mut named = OsvPackage {
        name: package.name.clone(),
        version: package.version.clone(),
        ecosystem: database_of(package.ecosystem).to_owned(),
    };
    match package.ecosystem {
        Ecosystem::Debian => {
            match &inventory.os {
                Some(os) if os.id != "debian" => return None,
                Some(os) if !os.version.is_empty() => named.ecosystem += &format!(":{}", os.version),
                _ => {}
            }
            let source = inventory.debian_sources.get(&package.name).and_then(|source| source.split_once(' '));
            if let Some((name, version)) = source {
                (named.name, named.version) = (name.to_owned(), version.to_owned());
            }
        }
        Ecosystem::Conda => {
            let (_, theirs) = RUNTIMES.iter().find(|(ours, _)| *ours == package.name)?;
            named.name = (*theirs).to_owned();
        }
        Ecosystem::Golang => named.version = versions::of_go(&package.version)?,
        Ecosystem::Pypi | Ecosystem::Npm | Ecosystem::Cargo => {}
    }
    Some(named)
}

/// A release of Go, as Bitnami knows it.
pub(super) fn go_toolchain(version: &str) -> OsvPackage {
    OsvPackage { name: "golang".to_owned(), version: version.to_owned(), ecosystem: RUNTIME_DATABASE.to_owned() }
}

/// The scanner's own lock format, and not the SBOM: from that it would take neither Debian's release nor the
/// source packages, and would miss most of Debian's advisories.
pub(super) fn input(packages: &BTreeSet<OsvPackage>) -> Value {
    let entries: Vec<Value> = packages.iter().map(|package| json!({ "package": package })).collect();
    json!({ "results": [{ "packages": entries }] })
}

// The scanner's own fields are required, so that a renamed one is an error and not a clean result.
#[derive(Deserialize)]
struct Answer {
    results: Vec<ScannedFile>,
}

#[derive(Deserialize)]
struct ScannedFile {
    packages: Vec<ScannedPackage>,
}

#[derive(Deserialize)]
struct ScannedPackage {
    package: OsvPackage,
    vulnerabilities: Vec<Advisory>,
    groups: Vec<Group>,
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct OsvPackage {
    pub name: String,
    ecosystem: String,
    #[serde(default)]
    pub version: String,
}

/// Advisories about the same flaw.
#[derive(Deserialize)]
struct Group {
    ids: Vec<String>,
    aliases: Option<Vec<String>>,
    max_severity: String,
}

#[derive(Deserialize)]
struct Advisory {
    id: String,
    affected: Vec<Affected>,
    #[serde(default)]
    database_specific: Rating,
}

/// What a database may add of its own.
#[derive(Default, Deserialize)]
struct Rating {
    /// Most give a word, and some an object of scores, which the group's `max_severity` already has.
    severity: Option<Value>,
    /// Debian's word.
    urgency: Option<String>,
    /// GitHub's list of weaknesses.
    cwe_ids: Option<Vec<String>>,
    /// OpenSSF's list of weaknesses, as objects.
    cwes: Option<Vec<Value>>,
    /// RustSec's words.
    categories: Option<Vec<String>>,
}

impl Rating {
    fn words(&self) -> impl Iterator<Item = &str> {
        self.severity.as_ref().and_then(Value::as_str).into_iter().chain(self.urgency.as_deref())
    }

    fn says_malicious(&self) -> bool {
        self.cwe_ids.iter().flatten().any(|id| id == MALICIOUS_CODE)
            || self.cwes.iter().flatten().any(|weakness| weakness["cweId"] == MALICIOUS_CODE)
            || self.categories.iter().flatten().any(|category| category == "malicious")
    }
}

#[derive(Deserialize)]
struct Affected {
    #[serde(default)]
    package: OsvPackage,
    #[serde(default)]
    ranges: Vec<Range>,
    #[serde(default)]
    ecosystem_specific: Rating,
    #[serde(default)]
    database_specific: Rating,
}

#[derive(Deserialize)]
struct Range {
    #[serde(rename = "type")]
    kind: String,
    events: Vec<BTreeMap<String, String>>,
}

impl OsvPackage {
    /// Without Debian's release.
    fn base_ecosystem(&self) -> &str {
        self.ecosystem.split(':').next().unwrap_or_default()
    }

    /// An advisory also lists other packages, and other releases of Debian.
    fn is_same_as(&self, theirs: &Self) -> bool {
        python_name(&self.name) == python_name(&theirs.name) && self.is_in_ecosystem_of(theirs)
    }

    pub fn is_in_ecosystem_of(&self, theirs: &Self) -> bool {
        self.ecosystem == theirs.ecosystem || self.ecosystem == theirs.base_ecosystem()
    }
}

/// One finding for each group.
pub(super) fn findings(ecosystem: Ecosystem, output: &[u8]) -> Result<Vec<Finding>, String> {
    let answer: Answer = serde_json::from_slice(output).map_err(|error| error.to_string())?;
    let mut findings = Vec::new();
    for scanned in answer.results.iter().flat_map(|file| &file.packages) {
        for group in &scanned.groups {
            findings.push(finding(ecosystem, scanned, group)?);
        }
    }
    findings.sort();
    Ok(findings)
}

fn finding(ecosystem: Ecosystem, scanned: &ScannedPackage, group: &Group) -> Result<Finding, String> {
    let package = &scanned.package;
    if package.base_ecosystem() != database_of(ecosystem) {
        return Err(format!("it names the ecosystem `{}`", package.ecosystem));
    }
    let id = group.ids.first().ok_or("a finding has no id")?;
    let mut ratings = vec![severity(&group.max_severity)];
    let mut fixes = BTreeSet::new();
    let mut malicious = false;
    for advisory in scanned.vulnerabilities.iter().filter(|advisory| group.ids.contains(&advisory.id)) {
        ratings.extend(advisory.database_specific.words().map(severity));
        malicious |= advisory.database_specific.says_malicious();
        for affected in advisory.affected.iter().filter(|affected| package.is_same_as(&affected.package)) {
            ratings.extend(affected.ecosystem_specific.words().chain(affected.database_specific.words()).map(severity));
            malicious |= affected.database_specific.says_malicious();
            let events = affected.ranges.iter().filter(|range| range.kind != "GIT").flat_map(|range| &range.events);
            fixes.extend(events.filter_map(|event| event.get("fixed").cloned()));
        }
    }
    // An advisory names the fix of each branch. One that cannot be compared may be a later one.
    fixes.retain(|fix| versions::compare(ecosystem, fix, &package.version).is_none_or(Ordering::is_gt));
    let runtime = RUNTIMES.iter().find(|(_, theirs)| ecosystem == Ecosystem::Conda && *theirs == package.name);
    Ok(Finding {
        ecosystem,
        package: runtime.map_or(package.name.as_str(), |(ours, _)| ours).to_owned(),
        version: package.version.clone(),
        id: id.clone(),
        aliases: group.aliases.iter().flatten().filter(|alias| *alias != id).cloned().collect(),
        severity: ratings.into_iter().max().unwrap_or(Severity::Unknown),
        malicious,
        fixed_in: fixes.into_iter().collect(),
        exception: None,
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_and_words_give_the_same_scale() {
        let expected = [Severity::Critical, Severity::High, Severity::Medium, Severity::Low, Severity::Unknown];
        assert_eq!(["9.0", "8.9", "6.9", "3.9", ""].map(severity), expected);
        assert_eq!(["CRITICAL", "high**", "MODERATE", "unimportant", "not yet assigned"].map(severity), expected);
    }

    /// The line of the one finding for version 1.0.0, from an advisory with these keys at its top and for the package.
    fn line(top: Value, of_package: Value) -> String {
        let package = json!({ "name": "a", "version": "1.0.0", "ecosystem": "npm" });
        let [mut advisory, mut affected] = [top, of_package];
        affected["package"] = package.clone();
        advisory["affected"] = json!([affected]);
        advisory["id"] = "A-1".into();
        let groups = json!([{ "ids": ["A-1"], "aliases": advisory["aliases"], "max_severity": "" }]);
        let packages = json!([{ "package": package, "vulnerabilities": [advisory], "groups": groups }]);
        let output = json!({ "results": [{ "packages": packages }] }).to_string();
        findings(Ecosystem::Npm, output.as_bytes()).unwrap()[0].to_string()
    }

    #[test]
    fn each_database_has_its_way_to_say_malware() {
        let own = |keys: Value| json!({ "database_specific": keys });
        for (top, of_package) in [
            (json!({ "aliases": ["MAL-2026-1"] }), json!({})),
            (own(json!({ "cwe_ids": ["CWE-79", "CWE-506"] })), json!({})),
            (json!({}), own(json!({ "cwes": [{ "cweId": "CWE-506" }] }))),
            (json!({}), own(json!({ "categories": ["malicious"] }))),
        ] {
            assert_eq!(line(top, of_package), "A-1 (malware) in npm:a 1.0.0, no fix");
        }
        assert_eq!(line(own(json!({ "cwe_ids": ["CWE-50"] })), json!({})), "A-1 (unknown) in npm:a 1.0.0, no fix");
    }

    #[test]
    fn only_a_later_version_is_a_fix() {
        let fixed = |versions: &[&str]| {
            let events: Vec<Value> = versions.iter().map(|version| json!({ "fixed": version })).collect();
            line(json!({}), json!({ "ranges": [{ "type": "SEMVER", "events": events }] }))
        };
        assert!(fixed(&["0.4.2", "1.0.0-rc.1"]).ends_with("1.0.0, no fix"));
        assert!(fixed(&["0.4.2", "1.0.1"]).ends_with("1.0.0, fixed in 1.0.1"));
    }

    #[test]
    fn a_fix_for_another_debian_release_is_no_fix_and_a_renamed_field_is_an_error() {
        let affected = |ecosystem: &str, event: Value| json!({ "package": { "name": "a", "ecosystem": ecosystem }, "ranges": [{ "type": "ECOSYSTEM", "events": [event] }] });
        let both =
            [affected("Debian:14", json!({ "fixed": "2" })), affected("Debian:13", json!({ "introduced": "0" }))];
        let output = json!({ "results": [{ "packages": [{
            "package": { "name": "a", "version": "1", "ecosystem": "Debian:13" },
            "vulnerabilities": [{ "id": "D-1", "affected": both }],
            "groups": [{ "ids": ["D-1"], "aliases": ["D-1"], "max_severity": "7.5" }],
        }] }] });
        let found = findings(Ecosystem::Debian, output.to_string().as_bytes()).unwrap();
        assert_eq!(found.iter().map(Finding::to_string).collect::<Vec<_>>(), ["D-1 (high) in debian:a 1, no fix"]);

        for field in ["results", "packages", "vulnerabilities", "groups", "ids", "max_severity", "affected", "events"] {
            let renamed = output.to_string().replace(&format!("\"{field}\""), "\"other\"");
            assert!(
                findings(Ecosystem::Debian, renamed.as_bytes())
                    .unwrap_err()
                    .starts_with(&format!("missing field `{field}`"))
            );
        }
    }
}
