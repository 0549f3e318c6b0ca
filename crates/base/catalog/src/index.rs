//! The generated `catalog.json`: as much of each record as choosing and running a release needs.

use std::collections::BTreeMap;
use std::path::Path;

use names::{Digest, ImageName, Platform, Reference};
use report::{Error, Result};
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::tool::digest_of_json;
use crate::{Catalog, FORMAT, LARGEST_INDEX, Lifecycle, Location, Place, Record, Server, Signer, Tool};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Index {
    pub format: u32,
    /// It counts the records, and all that has happened to them. None is ever removed, so it only rises.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub serial: u64,
    pub releases: Vec<Entry>,
    /// Most releases have the tools of the one before, so each list stands once, by its hash.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tools: BTreeMap<Digest, Vec<Tool>>,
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
    /// Everyone who has signed it, then or since.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signers: Vec<Signer>,
    /// What it is, and what it needs of whoever runs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<Server>,
    /// A key of the catalog's `tools`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Digest>,
}

fn is_zero(serial: &u64) -> bool {
    *serial == 0
}

impl Entry {
    /// A hash of a server's needs and tools.
    pub fn offer(&self) -> Option<Digest> {
        self.server.as_ref().map(|server| digest_of_json(json!({ "server": server, "tools": self.tools })))
    }

    /// By `FAMILY/LINE`, or by the family alone.
    pub fn is_called(&self, name: &str) -> bool {
        [self.image.as_str(), self.image.family()].contains(&name)
    }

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
            signers: Vec::new(),
            server: record.server.clone(),
            tools: record.tools.as_deref().map(Tool::digest_of),
        }
    }
}

impl Index {
    /// From the records alone. [`Catalog::index`] has their copies too.
    pub fn of<'a>(records: impl IntoIterator<Item = &'a Record>) -> Self {
        Self::of_entries(records.into_iter().map(Entry::from).collect())
    }

    pub fn of_entries(mut releases: Vec<Entry>) -> Self {
        releases.sort_by_key(|entry| (entry.image.clone(), entry.is_local(), entry.version.clone(), entry.platform));
        Self { format: FORMAT, serial: 0, releases, tools: BTreeMap::new() }
    }

    /// `None` if the catalog lacks this list, or has another under its hash.
    pub fn tools_of(&self, digest: Option<Digest>) -> Option<&[Tool]> {
        self.tools.get(&digest?).map(Vec::as_slice).filter(|tools| Some(Tool::digest_of(tools)) == digest)
    }

    /// Without the fields that the first release did not write.
    pub(crate) fn into_first_written(self) -> Self {
        let bare = |entry| Entry { signers: Vec::new(), server: None, tools: None, ..entry };
        Self::of_entries(self.releases.into_iter().map(bare).collect())
    }

    /// From the bytes of a `catalog.json`. `name` is for messages.
    pub fn parse(content: &[u8], name: &str) -> Result<Self> {
        crate::folder::parse_versioned(content, name, LARGEST_INDEX)
    }

    /// The generated files of a catalog folder, tracked and local, which is quicker than reading every record.
    pub fn read_generated(folder: &Path) -> Result<Self> {
        let mut both = Self::of_entries(Vec::new());
        for path in
            ["catalog.json", "local/catalog.json"].map(|name| folder.join(name)).iter().filter(|path| path.exists())
        {
            let Self { releases, tools, .. } = Self::read(path)?;
            both.releases.extend(releases);
            both.tools.extend(tools);
        }
        Ok(both)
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
            crate::folder::read_versioned(path, LARGEST_INDEX)
        } else {
            Err(Error::usage(format!("there is no catalog at `{}`", path.display()))
                .hint("give a `catalog` folder or a `catalog.json` file"))
        }
    }
}
