//! One release: which bytes, made from what, and what they passed.

use std::collections::BTreeMap;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{Digest, ImageName, Inventory, Reference};

/// Immutable once written, apart from `lifecycle`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub image: ImageName,
    pub version: Version,
    pub repository: String,
    pub manifest_digest: Digest,
    pub config_digest: Digest,
    pub platform: String,
    pub parent: Option<Reference>,
    /// A hash of every input. It names a cache entry, never a release.
    pub build_key: Digest,
    pub source: Source,
    pub published: Location,
    pub released_at: String,
    pub lifecycle: Lifecycle,
    pub capabilities: Vec<String>,
    /// A hash of each lock's files and documents, by lock name.
    pub locks: BTreeMap<String, Digest>,
    pub acceptance: Acceptance,
    pub scan: Scan,
    pub metrics: Metrics,
    pub inventory: Inventory,
}

impl Record {
    pub fn reference(&self) -> Reference {
        Reference { repository: self.repository.clone(), digest: self.manifest_digest }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// Absent outside a git repository.
    pub commit: Option<String>,
    /// Whether files differed from that commit.
    pub dirty: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Location {
    /// An OCI layout, relative to the catalog folder.
    Layout { path: String },
    /// The record's `repository`.
    Registry,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Lifecycle {
    Accepted,
    Withdrawn { reason: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Acceptance {
    /// A hash of the checks, their fixtures and the programs that ran them.
    pub suite: Digest,
    pub checks: Vec<CheckResult>,
}

impl Acceptance {
    /// No checks is no evidence, and a check that did not run did not pass.
    pub fn passed(&self) -> bool {
        !self.checks.is_empty() && self.checks.iter().all(|check| check.status == CheckStatus::Passed)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub name: String,
    pub status: CheckStatus,
    pub seconds: f64,
    /// Why it failed or did not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl CheckResult {
    /// Runs and times one check, whose error is the reason that it failed.
    pub fn of(name: &str, check: impl FnOnce() -> Result<(), String>) -> Self {
        let start = std::time::Instant::now();
        let detail = check().err();
        let status = if detail.is_none() { CheckStatus::Passed } else { CheckStatus::Failed };
        Self { name: name.to_owned(), status, seconds: start.elapsed().as_millis() as f64 / 1000.0, detail }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Passed,
    Failed,
    NotRun,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Scan {
    NotRun { reason: String },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    pub layers: Vec<LayerSize>,
    /// Wall time by stage. Components build side by side, so the parts add up to more than the whole.
    pub seconds: BTreeMap<String, f64>,
    pub cache_hits: Vec<String>,
    pub cache_misses: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LayerSize {
    pub name: String,
    pub digest: Digest,
    pub compressed_bytes: u64,
    pub unpacked_bytes: u64,
}
