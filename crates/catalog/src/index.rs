//! The generated `catalog.json`: as much of each record as choosing and running a release needs.

use std::path::Path;

use report::{Error, Result};
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{Catalog, Digest, FORMAT, ImageName, Lifecycle, Location, Record, Reference};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Index {
    pub format: u32,
    pub releases: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
        self.published.is_local()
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

    /// From the bytes of a `catalog.json`. `name` is for messages.
    pub fn parse(content: &[u8], name: &str) -> Result<Self> {
        crate::folder::parse_versioned(content, name)
    }

    /// The generated files of a catalog folder, tracked and local, which is quicker than reading every record.
    pub fn read_generated(folder: &Path) -> Result<Self> {
        let mut releases = Vec::new();
        for path in
            ["catalog.json", "local/catalog.json"].map(|name| folder.join(name)).iter().filter(|path| path.exists())
        {
            releases.extend(Self::read(path)?.releases);
        }
        Ok(Self { format: FORMAT, releases })
    }

    /// Reads a catalog folder, or a `catalog.json` on its own.
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() {
            let catalog = Catalog::open(path)?;
            // Someone without a checkout may have been given the index alone.
            if catalog.records().next().is_none() {
                return Self::read_generated(path);
            }
            catalog.proven_index()
        } else if path.exists() {
            crate::folder::read_versioned(path)
        } else {
            Err(Error::usage(format!("there is no catalog at `{}`", path.display()))
                .hint("give a `catalog` folder or a `catalog.json` file"))
        }
    }
}
