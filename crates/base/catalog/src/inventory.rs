//! What was found in an image.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use names::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Inventory {
    pub os: Option<OperatingSystem>,
    pub packages: BTreeSet<Package>,
    /// Those of the packages that no installer placed, since they came inside another's files.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub vendored: BTreeSet<Package>,
    /// The files of code that no package's record accounts for, such as a program inside a wheel, by their paths.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub foreign: BTreeMap<String, Digest>,
    /// `NAME VERSION` of the source of each Debian package where that differs. Advisories name sources.
    pub debian_sources: BTreeMap<String, String>,
    /// What the image answered when asked: tool versions, extensions.
    pub facts: BTreeMap<String, Fact>,
    /// The projects that were installed from source, by the role of their lock.
    pub sources: BTreeMap<String, SourceHashes>,
    /// The single files that components install from. No installer records those, so they are the locks' word.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub downloads: BTreeSet<Download>,
    /// The hash of the locked file of each package, by `ECOSYSTEM:NAME VERSION`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub hashes: BTreeMap<String, String>,
    /// What each package's own metadata says of its licence, by the same key.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub licenses: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Download {
    pub name: String,
    pub version: String,
    pub hash: String,
}

/// From `os-release`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OperatingSystem {
    pub id: String,
    pub version: String,
    pub codename: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    Debian,
    Conda,
    Pypi,
    Npm,
    Cargo,
    Golang,
}

impl Ecosystem {
    /// Whether its packages are the platform that a server runs on, and not the libraries that its makers chose.
    pub fn is_system(self) -> bool {
        matches!(self, Self::Debian | Self::Conda)
    }
}

impl fmt::Display for Ecosystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Debian => "debian",
            Self::Conda => "conda",
            Self::Pypi => "pypi",
            Self::Npm => "npm",
            Self::Cargo => "cargo",
            Self::Golang => "golang",
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Package {
    pub ecosystem: Ecosystem,
    pub name: String,
    pub version: String,
    /// conda publishes one version in several builds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{} {}", self.ecosystem, self.name, self.version)?;
        self.build.as_ref().map_or(Ok(()), |build| write!(f, " {build}"))
    }
}

/// PEP 503: lower case, with each run of `-`, `_` and `.` as one `-`.
pub fn python_name(name: &str) -> String {
    name.to_ascii_lowercase().split(['-', '_', '.']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-")
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a string or a list of strings")]
pub enum Fact {
    Text(String),
    List(Vec<String>),
}

/// The links of a source project's chain, each hashed from its copy in the image.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceHashes {
    pub source: Digest,
    pub upstream_lock: Digest,
    pub patch: Digest,
    pub effective_lock: Digest,
}
