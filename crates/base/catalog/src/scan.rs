//! What a vulnerability scan found.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Ecosystem;

/// Of the files that were not covered, a sentence names this many. The report has all.
const MOST_NAMED_FILES: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Scan {
    NotRun {
        reason: String,
        /// Whether `--allow-unscanned` let it into a registry.
        #[serde(default)]
        allowed: bool,
    },
    /// An ecosystem that OSV covers had no database, or one that was too old.
    Partial {
        reason: String,
        /// Whether `--allow-unscanned` let it into a registry.
        allowed: bool,
        #[serde(flatten)]
        report: Report,
    },
    Completed(Report),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// Its name and version.
    pub scanner: String,
    /// `YYYY-MM-DD`.
    pub date: String,
    pub databases: Vec<Database>,
    /// The image has packages of these that nothing is known about.
    pub not_covered: Vec<Ecosystem>,
    /// The inventory's downloads and foreign files, for which there is no database.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_covered_files: Vec<String>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Database {
    pub ecosystem: Ecosystem,
    /// Days from its newest advisory to the scan.
    pub age_days: i64,
    /// Where it tracks only some packages of the ecosystem, those of them that the image has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub ecosystem: Ecosystem,
    /// For Debian, the source package.
    pub package: String,
    pub version: String,
    pub id: String,
    /// Other ids of the same flaw.
    pub aliases: Vec<String>,
    pub severity: Severity,
    /// Whether the advisory says that the package is malicious. [`Finding::is_malware`] also goes by its ids.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub malicious: bool,
    /// The later versions that have a fix. Empty when there is none.
    pub fixed_in: Vec<String>,
    /// The reason and expiry date of the exception that let it pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exception: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Unknown,
    Low,
    Medium,
    High,
    Critical,
}

impl Scan {
    pub fn findings(&self) -> Option<&[Finding]> {
        self.report().map(|report| report.findings.as_slice())
    }

    /// Its own findings, and those of `earlier` that it had no database to refute.
    pub fn findings_since(&self, earlier: &[Finding]) -> Vec<Finding> {
        let is_unrefuted = |old: &&Finding| self.report().is_none_or(|report| report.is_blind_to(old.ecosystem));
        let standing = earlier.iter().filter(is_unrefuted);
        self.findings().unwrap_or_default().iter().chain(standing).cloned().collect()
    }

    /// What its reader must see even where the policy lets it pass.
    pub fn critical_without_fix(&self) -> impl Iterator<Item = &Finding> {
        let findings = self.findings().unwrap_or_default().iter();
        findings.filter(|finding| finding.severity == Severity::Critical && finding.fixed_in.is_empty())
    }

    pub fn report(&self) -> Option<&Report> {
        match self {
            Self::NotRun { .. } => None,
            Self::Partial { report, .. } | Self::Completed(report) => Some(report),
        }
    }
}

impl Report {
    /// In words, such as `npm`, `the rest of conda`, or the names of files.
    pub fn uncovered(&self) -> impl Iterator<Item = String> {
        let ecosystems = self.not_covered.iter().map(|ecosystem| {
            if self.is_blind_to(*ecosystem) { ecosystem.to_string() } else { format!("the rest of {ecosystem}") }
        });
        ecosystems.chain(self.uncovered_files())
    }

    fn uncovered_files(&self) -> Option<String> {
        let files = &self.not_covered_files;
        let named: Vec<String> =
            files.iter().take(MOST_NAMED_FILES).map(|name| format!("`{}`", name.escape_debug())).collect();
        match files.len() - named.len() {
            _ if named.is_empty() => None,
            0 => Some(named.join(", ")),
            more => Some(format!("{} and {}", named.join(", "), report::count(more, "more file"))),
        }
    }

    /// Whether a flaw in this ecosystem's packages could not have been found.
    pub fn is_blind_to(&self, ecosystem: Ecosystem) -> bool {
        self.not_covered.contains(&ecosystem) && self.databases.iter().all(|database| database.ecosystem != ecosystem)
    }
}

impl Finding {
    /// OpenSSF's reports of malicious packages have ids of their own.
    pub fn is_malware(&self) -> bool {
        self.malicious || self.aliases.iter().chain([&self.id]).any(|id| id.starts_with("MAL-"))
    }

    pub fn is_called(&self, id: &str) -> bool {
        self.id == id || self.aliases.iter().any(|alias| alias == id)
    }

    /// The same flaw in the same package, in whichever version and under whichever of its ids.
    pub fn is_same_flaw(&self, other: &Self) -> bool {
        (self.ecosystem, &self.package) == (other.ecosystem, &other.package)
            && other.aliases.iter().chain([&other.id]).any(|id| self.is_called(id))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_malware() { "malware".into() } else { format!("{:?}", self.severity).to_lowercase() };
        write!(f, "{} ({severity}) in {}:{} {}, ", self.id, self.ecosystem, self.package, self.version)?;
        if self.fixed_in.is_empty() {
            f.write_str("no fix")
        } else {
            write!(f, "fixed in {}", self.fixed_in.join(", "))
        }
    }
}

impl fmt::Display for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = match self {
            Self::NotRun { reason, allowed: false } => return write!(f, "not run, since {reason}"),
            Self::NotRun { reason, allowed: true } => return write!(f, "not run and allowed, since {reason}"),
            Self::Partial { reason, allowed, report } => {
                write!(f, "partial{}, since {reason}; ", if *allowed { " and allowed" } else { "" })?;
                report
            }
            Self::Completed(report) => report,
        };
        write!(f, "{}", report::count(report.findings.len(), "finding"))?;
        for Database { ecosystem, age_days, only } in &report.databases {
            write!(f, "; {ecosystem} advisories {} old", report::count((*age_days).max(0) as usize, "day"))?;
            if !only.is_empty() {
                write!(f, ", for {}", only.join(", "))?;
            }
        }
        report.uncovered().try_for_each(|packages| write!(f, "; {packages} not covered"))
    }
}
