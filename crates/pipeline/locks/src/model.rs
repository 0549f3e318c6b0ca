//! The formats of `pins.toml` and `lock.toml`.

use std::collections::{BTreeMap, BTreeSet};

use fetch::{File, Origin};
use names::{Digest, Platform};
use serde::{Deserialize, Serialize};
use store::tree;

use crate::ecosystem::{Documents, cargo, conda, debian, npm, project, pypi, python};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pins {
    Debian(debian::Pins),
    Conda(conda::Pins),
    Npm(npm::Pins),
    Pypi(pypi::Pins),
    Crate(cargo::Pins),
    UvProject(python::Pins),
    Project(project::Pins),
    Download(Vec<Download>),
}

impl Pins {
    /// The files beside `lock.toml` that belong to the lock, in the order that they are checked.
    pub(super) fn documents(&self) -> Vec<&'static str> {
        match self {
            Self::Npm(_) => vec![npm::LOCK],
            Self::Crate(pins) if pins.patched => vec![cargo::PATCH],
            Self::UvProject(_) => vec![python::UPSTREAM_LOCK, python::PATCH, python::EFFECTIVE_LOCK],
            _ => Vec::new(),
        }
    }

    /// The platform whose lock serves `wanted`. Crates and most downloads are the same on all, and have one lock.
    pub(super) fn resolved_for(&self, wanted: Platform) -> Platform {
        match self {
            Self::Crate(_) => Platform::default(),
            Self::Download(downloads) if downloads.iter().all(|download| download.platform.is_none()) => {
                Platform::default()
            }
            _ => wanted,
        }
    }

    /// The addresses that a lock repeats as they are.
    pub(super) fn addresses(&self) -> Vec<&str> {
        match self {
            Self::Download(downloads) => downloads.iter().map(|download| download.url.as_str()).collect(),
            Self::UvProject(pins) => pins.repository().into_iter().collect(),
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Download {
    name: String,
    version: String,
    url: String,
    hash: Digest,
    /// Only this platform gets the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    platform: Option<Platform>,
}

impl Download {
    pub(super) fn files(downloads: &[Self], platform: Platform) -> Vec<File> {
        let wanted = downloads.iter().filter(|download| download.platform.is_none_or(|only| only == platform));
        wanted.map(|Self { name, version, url, hash, .. }| File::new(Origin::Url, name, version, url, *hash)).collect()
    }
}

pub fn lock_file(platform: Platform) -> String {
    format!("lock{}.toml", platform.file_suffix())
}

/// The name under which a document lies beside the lock. Only npm's differs by platform.
pub fn document_file(document: &str, platform: Platform) -> String {
    match document {
        npm::LOCK => format!("package-lock{}.json", platform.file_suffix()),
        _ => document.to_owned(),
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    pub format: u32,
    /// A hash of the pins' values, so that a comment can change freely.
    pub pins: Digest,
    /// A moment at which Debian's archive held these files.
    pub snapshot: Option<String>,
    /// The origins and npm scopes whose mirror chose these files. Where those mirrors are is no part of a lock.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub mirrors: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub documents: BTreeMap<String, Digest>,
    #[serde(default, rename = "file")]
    pub files: Vec<File>,
}

impl Lock {
    pub fn new(pins: &Pins, files: Vec<File>, documents: &Documents, mirrors: BTreeSet<String>) -> Self {
        let documents = documents.iter().map(|(name, content)| (name.clone(), Digest::of(content))).collect();
        Self { format: 1, pins: tree::key(pins), snapshot: None, mirrors, documents, files }
    }
}
