//! One release: which bytes, made from what, and what they passed.

use std::collections::BTreeMap;
use std::fmt;

use names::{Digest, ImageName, Platform, Reference};
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{Inventory, Lifecycle, Scan, Server, Tool};

/// Immutable once written, apart from `lifecycle`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub format: u32,
    pub image: ImageName,
    pub version: Version,
    pub repository: String,
    pub manifest_digest: Digest,
    pub config_digest: Digest,
    pub platform: Platform,
    /// The platform of the machine that built it, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub built_on: Option<Platform>,
    /// What the exact tag names, if the version has several platforms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<VersionIndex>,
    pub parent: Option<Reference>,
    /// Where an image that was built elsewhere came from. This may name an index.
    pub adopted_from: Option<Reference>,
    /// A hash of every input. It names a cache entry, never a release. An adopted image has none.
    pub build_key: Option<Digest>,
    /// A hash of each component's inputs, by name.
    pub components: BTreeMap<String, Digest>,
    /// The components that were not built, since an earlier release had their layers, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reused: BTreeMap<String, ReusedLayer>,
    pub source: Source,
    pub published: Location,
    pub released_at: String,
    pub lifecycle: Lifecycle,
    pub capabilities: Vec<String>,
    /// What the server needs of whoever runs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<Server>,
    /// What the server answered to `tools/list`, by name. Only an image that has a `server` is asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Tool>>,
    /// A hash of `server` and `tools`, by which its provenance vouches for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offer: Option<Digest>,
    /// A hash of each lock's files and documents, by lock name.
    pub locks: BTreeMap<String, Digest>,
    pub acceptance: Acceptance,
    pub scan: Scan,
    pub evidence: Vec<Attachment>,
    pub signer: Signer,
    pub metrics: Metrics,
    pub inventory: Inventory,
}

impl Record {
    pub fn reference(&self) -> Reference {
        Reference { repository: self.repository.clone(), digest: self.manifest_digest }
    }

    /// Messages name a release this way.
    pub fn title(&self) -> String {
        format!("`{}` {}{}", self.image, self.version, self.platform.mention())
    }

    /// Its files are named so, as in `1.0.2.arm64`.
    pub fn stem(&self) -> String {
        format!("{}{}", self.version, self.platform.file_suffix())
    }

    /// The digest that its exact tag holds.
    pub fn tagged(&self) -> Digest {
        self.index.as_ref().map_or(self.manifest_digest, |index| index.digest)
    }

    /// The images under its exact tag.
    pub fn images(&self) -> BTreeMap<Platform, Digest> {
        self.index.as_ref().map_or_else(|| [(self.platform, self.manifest_digest)].into(), |index| index.images.clone())
    }

    /// The tag that never moves.
    pub fn exact_tag(&self) -> String {
        format!("{}-v{}", self.image.line(), self.version)
    }

    /// The tag that follows the newest accepted release of this major version.
    pub fn alias(&self) -> String {
        format!("{}-v{}", self.image.line(), self.version.major)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct VersionIndex {
    pub digest: Digest,
    /// Each has a record. An image that this version did not change keeps that of an earlier one.
    pub images: BTreeMap<Platform, Digest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReusedLayer {
    /// As that release has it.
    pub layer: Digest,
    pub release: Reference,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// Absent outside a git repository.
    pub commit: Option<String>,
    /// Whether files differed from that commit.
    pub dirty: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Location {
    /// An OCI layout, relative to the catalog folder.
    Layout { path: String },
    /// The record's `repository`.
    Registry {
        /// Whether reading it takes credentials.
        #[serde(default)]
        private: bool,
    },
}

impl Location {
    pub fn is_local(&self) -> bool {
        matches!(self, Self::Layout { .. })
    }
}

/// A document that is stored beside the image, as an OCI referrer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Attachment {
    pub kind: EvidenceKind,
    /// The referrer's manifest.
    pub manifest: Digest,
    /// The document, without any signature around it.
    pub document: Digest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceKind {
    Sbom,
    Scan,
    Acceptance,
    Provenance,
}

impl EvidenceKind {
    /// Whether a signer signs it. The others are named in the provenance, by hash.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Acceptance | Self::Provenance)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sbom => "sbom",
            Self::Scan => "scan",
            Self::Acceptance => "acceptance",
            Self::Provenance => "provenance",
        }
    }
}

/// Who signed the provenance and the acceptance result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Signer {
    Unsigned,
    Key {
        /// PEM.
        public_key: String,
    },
    Keyless {
        identity: String,
        issuer: String,
    },
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned => f.write_str("unsigned"),
            Self::Key { public_key } => write!(f, "signed with the key {}", Digest::of(public_key)),
            Self::Keyless { identity, .. } => write!(f, "signed by {identity}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Acceptance {
    /// A hash of the checks, their fixtures and the programs that ran them.
    pub suite: Digest,
    /// Where this is absent, the checks ran natively.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ran: Option<Ran>,
    pub checks: Vec<CheckResult>,
    /// Of an image whose tools were measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_coverage: Option<ToolCoverage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ran {
    Native,
    Emulated,
}

/// How much of a server its checks have tried. Listing a tool does not show that it works.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCoverage {
    /// The listed tools that a check has called, sorted.
    pub called: Vec<String>,
    pub listed: usize,
}

impl fmt::Display for ToolCoverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "called {} of its {}", self.called.len(), report::count(self.listed, "tool"))
    }
}

impl Acceptance {
    pub fn is_emulated(&self) -> bool {
        self.ran == Some(Ran::Emulated)
    }

    /// No checks is no evidence, and a check that did not run did not pass.
    pub fn passed(&self) -> bool {
        !self.checks.is_empty() && self.checks.iter().all(|check| check.status == CheckStatus::Passed)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Passed,
    Failed,
    NotRun,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Metrics {
    pub layers: Vec<LayerSize>,
    /// Wall time by stage. Components build side by side, so the parts add up to more than the whole.
    pub seconds: BTreeMap<String, f64>,
    pub cache_hits: Vec<String>,
    pub cache_misses: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LayerSize {
    pub name: String,
    pub digest: Digest,
    pub compressed_bytes: u64,
    pub unpacked_bytes: u64,
}
