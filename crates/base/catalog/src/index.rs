//! The generated `catalog.json`: as much of each record as choosing and running a release needs.

use std::collections::BTreeMap;
use std::path::Path;

use names::{Digest, ImageName, Platform, Reference};
use report::{Error, Result};
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{Catalog, FORMAT, Lifecycle, Location, Place, Record};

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
    pub platform: Platform,
    /// The indexes that hold it, by version: its own, and each later one that changed only another platform.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub indexes: BTreeMap<Version, Digest>,
    pub capabilities: Vec<String>,
    pub published: Location,
    pub lifecycle: Lifecycle,
    /// The other repositories that it was promoted to. The lifecycle holds for them too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<Place>,
}

impl Entry {
    pub fn is_local(&self) -> bool {
        self.published.is_local()
    }

    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        std::iter::once(&self.version).chain(self.indexes.keys())
    }

    /// The entry as the users of `repository` know it: with that address, and the others as its copies.
    pub fn at(&self, repository: &str) -> Option<Self> {
        let own = Place { repository: self.reference.repository.clone(), published: self.published.clone() };
        let mut copies = [vec![own], self.copies.clone()].concat();
        let position = copies.iter().position(|place| place.repository == repository)?;
        let Place { repository, published } = copies.remove(position);
        let reference = Reference { repository, digest: self.reference.digest };
        Some(Self { reference, published, copies, ..self.clone() })
    }

    /// The same for a `HOST/NAMESPACE`.
    pub fn in_registry(&self, registry: &str) -> Option<Self> {
        self.at(&self.image.repository_in(registry))
    }
}

impl From<&Record> for Entry {
    fn from(record: &Record) -> Self {
        Self {
            image: record.image.clone(),
            version: record.version.clone(),
            reference: record.reference(),
            config_digest: record.config_digest,
            platform: record.platform,
            indexes: BTreeMap::new(),
            capabilities: record.capabilities.clone(),
            published: record.published.clone(),
            lifecycle: record.lifecycle.clone(),
            copies: Vec::new(),
        }
    }
}

impl Index {
    /// From the records alone. [`Catalog::index`] has their copies too.
    pub fn of<'a>(records: impl IntoIterator<Item = &'a Record>) -> Self {
        Self::of_entries(records.into_iter().map(Entry::from).collect())
    }

    pub(crate) fn of_entries(mut releases: Vec<Entry>) -> Self {
        releases.sort_by_key(|entry| (entry.image.clone(), entry.is_local(), entry.version.clone(), entry.platform));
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
