//! The generated `catalog.json`: as much of each record as choosing and running a release needs.

use std::path::Path;

use report::{Error, Result};
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{Catalog, Digest, FORMAT, ImageName, Lifecycle, Location, Record, Reference};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    pub format: u32,
    pub releases: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub image: ImageName,
    pub version: Version,
    pub reference: Reference,
    pub config_digest: Digest,
    pub platform: String,
    pub capabilities: Vec<String>,
    pub published: Location,
    pub lifecycle: Lifecycle,
}

impl Entry {
    pub fn is_local(&self) -> bool {
        self.published != Location::Registry
    }
}

impl From<&Record> for Entry {
    fn from(record: &Record) -> Self {
        Self {
            image: record.image.clone(),
            version: record.version.clone(),
            reference: record.reference(),
            config_digest: record.config_digest,
            platform: record.platform.clone(),
            capabilities: record.capabilities.clone(),
            published: record.published.clone(),
            lifecycle: record.lifecycle.clone(),
        }
    }
}

impl Index {
    pub fn of<'a>(records: impl IntoIterator<Item = &'a Record>) -> Self {
        let mut releases: Vec<Entry> = records.into_iter().map(Entry::from).collect();
        releases.sort_by_key(|entry| (entry.image.clone(), entry.is_local(), entry.version.clone()));
        Self { format: FORMAT, releases }
    }

    /// Reads a catalog folder, or a `catalog.json` on its own.
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() {
            Ok(Catalog::open(path)?.index())
        } else if path.exists() {
            crate::folder::read_versioned(path)
        } else {
            Err(Error::usage(format!("there is no catalog at `{}`", path.display()))
                .hint("give a `catalog` folder or a `catalog.json` file"))
        }
    }

    /// The accepted releases of `image`, best first: tracked before local, then newest.
    pub fn accepted(&self, image: &str) -> Vec<&Entry> {
        let mut found: Vec<&Entry> = (self.releases.iter())
            .filter(|entry| entry.image.as_str() == image && entry.lifecycle == Lifecycle::Accepted)
            .filter(|entry| self.withdrawal(entry.reference.digest).is_none())
            .collect();
        found.sort_by(|a, b| a.is_local().cmp(&b.is_local()).then(b.version.cmp(&a.version)));
        found
    }

    pub fn lookup(&self, image: &str) -> Result<&Entry> {
        self.accepted(image).first().copied().ok_or_else(|| {
            Error::refused(format!("no accepted release of `{image}`"))
                .hint(format!("make one with `cargo xtask release {image}`"))
        })
    }

    /// The release with this digest, if there is one. A withdrawn digest is an error.
    pub fn find(&self, digest: Digest) -> Result<Option<&Entry>> {
        if let Some((entry, reason)) = self.withdrawal(digest) {
            return Err(Error::refused(format!("`{}` was withdrawn: {reason}", entry.reference))
                .hint(format!("`cargo xtask catalog lookup {}` prints the accepted release", entry.image)));
        }
        Ok(self.releases.iter().find(|entry| entry.reference.digest == digest))
    }

    /// A withdrawal holds for the bytes, whichever record of them carries it.
    fn withdrawal(&self, digest: Digest) -> Option<(&Entry, &str)> {
        self.releases.iter().find_map(|entry| match &entry.lifecycle {
            Lifecycle::Withdrawn { reason } if entry.reference.digest == digest => Some((entry, reason.as_str())),
            _ => None,
        })
    }
}
