//! A catalog on disk: `records/FAMILY/LINE/VERSION.json` and `catalog.json`, and the same again under `local/`.
//! Releases can also have `signatures/`, and tracked ones `promotions/`.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use names::{Digest, Reference};
use report::{Error, Result, files};
use semver::Version;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::addenda::{PROMOTIONS, Promotion, SIGNATURES, Signature};
use crate::{Entry, FORMAT, Index, LARGEST_FILE, Record};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Published to a registry, and committed.
    Tracked,
    /// Published to an OCI layout on this machine, and ignored by git.
    Local,
}

impl Scope {
    pub const ALL: [Self; 2] = [Self::Tracked, Self::Local];

    pub fn of(record: &Record) -> Self {
        if record.published.is_local() { Self::Local } else { Self::Tracked }
    }
}

/// Where a catalog is kept. Whoever changes it takes the lock first, and reads it again under that.
#[derive(Debug, Clone)]
pub struct CatalogFolder(PathBuf);

impl CatalogFolder {
    pub fn of_root(root: &Path) -> Self {
        Self(root.join("catalog"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn read(&self) -> Result<Catalog> {
        Catalog::open(&self.0)
    }

    /// For every change to the records, the layout and the tags. It ends when the file is dropped.
    pub fn lock(&self) -> Result<std::fs::File> {
        // The folder itself, so that no lock file appears in git.
        fs_err::create_dir_all(&self.0)?;
        let lock = fs_err::File::open(&self.0)?.into_file();
        support::lock::exclusive(&lock, "another release")?;
        Ok(lock)
    }
}

/// The records, as they were when they were read.
#[derive(Debug)]
pub struct Catalog {
    folder: PathBuf,
    /// Each record with the file that it came from.
    pub(crate) files: Vec<(PathBuf, Record)>,
    pub(crate) promotions: Vec<(PathBuf, Promotion)>,
    pub(crate) signatures: Vec<(PathBuf, Signature)>,
    /// The indexes that hold an image, by their versions.
    indexes: HashMap<Reference, BTreeMap<Version, Digest>>,
    index: OnceLock<Index>,
}

impl Catalog {
    /// A folder that does not exist yet is an empty catalog.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut catalog = Self {
            folder: folder.to_owned(),
            files: Vec::new(),
            promotions: read_folder(&folder.join(PROMOTIONS))?,
            signatures: Vec::new(),
            indexes: HashMap::new(),
            index: OnceLock::new(),
        };
        for scope in Scope::ALL {
            catalog.signatures.extend(read_folder(&catalog.scope_folder(scope).join(SIGNATURES))?);
            for (path, record) in read_folder::<Record>(&catalog.scope_folder(scope).join("records"))? {
                for digest in record.index.iter().flat_map(|index| index.images.values().copied()) {
                    let member = Reference { repository: record.repository.clone(), digest };
                    catalog.indexes.entry(member).or_default().insert(record.version.clone(), record.tagged());
                }
                catalog.files.push((path, record));
            }
        }
        Ok(catalog)
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.files.iter().map(|(_, record)| record)
    }

    pub fn records_in(&self, scope: Scope) -> impl Iterator<Item = &Record> {
        self.records().filter(move |record| Scope::of(record) == scope)
    }

    pub fn knows(&self, digest: Digest) -> bool {
        self.records().any(|record| record.manifest_digest == digest)
    }

    /// By its own address, or by that of a promoted copy.
    pub fn record(&self, reference: &Reference) -> Option<&Record> {
        let mut of_digest = self.records().filter(|record| record.manifest_digest == reference.digest);
        of_digest.find(|record| self.is_in(record, &reference.repository))
    }

    /// `record`, then its parent, and so on down to the root.
    pub fn lineage<'a>(&'a self, record: &'a Record) -> Vec<&'a Record> {
        std::iter::successors(Some(record), |child| self.record(child.parent.as_ref()?)).collect()
    }

    /// The records that lie on `ancestor`, directly or through others.
    pub fn descendants(&self, ancestor: &Record) -> Vec<&Record> {
        let mut found: Vec<&Record> = Vec::new();
        let mut pending = vec![ancestor.manifest_digest];
        while let Some(digest) = pending.pop() {
            for child in
                self.records().filter(|record| record.parent.as_ref().is_some_and(|parent| parent.digest == digest))
            {
                if !found.contains(&child) {
                    pending.push(child.manifest_digest);
                    found.push(child);
                }
            }
        }
        found
    }

    /// Tracked and local releases together.
    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| self.index_of(self.records()))
    }

    /// With its copies, indexes and signers.
    pub fn entry(&self, record: &Record) -> Entry {
        let indexes = self.indexes.get(&record.reference()).cloned().unwrap_or_default();
        let signers = self.signers(record).into_iter().cloned().collect();
        Entry { copies: self.copies(record), indexes, signers, ..Entry::from(record) }
    }

    fn index_of<'a>(&self, records: impl Iterator<Item = &'a Record>) -> Index {
        let (mut entries, mut tools, mut serial) = (Vec::new(), BTreeMap::new(), 0);
        for record in records {
            let entry = self.entry(record);
            if let Some((digest, listed)) = entry.tools.zip(record.tools.as_ref()) {
                tools.entry(digest).or_insert_with(|| listed.clone());
            }
            serial += 1 + entry.lifecycle.stage() + entry.copies.len() + entry.signers.len();
            entries.push(entry);
        }
        Index { serial: serial as u64, tools, ..Index::of_entries(entries) }
    }

    pub fn scope_folder(&self, scope: Scope) -> PathBuf {
        match scope {
            Scope::Tracked => self.folder.clone(),
            Scope::Local => self.folder.join("local"),
        }
    }

    pub fn record_path(&self, record: &Record) -> PathBuf {
        self.scope_folder(Scope::of(record)).join(format!("records/{}/{}.json", record.image, record.stem()))
    }

    pub fn index_path(&self, scope: Scope) -> PathBuf {
        self.scope_folder(scope).join("catalog.json")
    }

    /// Brings one `catalog.json` up to date with its records.
    pub fn generate(&self, scope: Scope) -> Result<()> {
        if self.index_is_current(scope)? {
            return Ok(());
        }
        files::write_json(&self.index_path(scope), &self.index_of(self.records_in(scope)))
    }

    pub fn index_is_current(&self, scope: Scope) -> Result<bool> {
        self.has_index(scope, &self.index_of(self.records_in(scope)))
    }

    /// It then says less than it could, and nothing false.
    pub(crate) fn index_is_as_first_written(&self, scope: Scope) -> Result<bool> {
        self.has_index(scope, &self.index_of(self.records_in(scope)).into_first_written())
    }

    fn has_index(&self, scope: Scope, index: &Index) -> Result<bool> {
        let path = self.index_path(scope);
        Ok(if path.exists() {
            fs_err::read(path)? == files::json_text(index)?.as_bytes()
        } else {
            index.releases.is_empty()
        })
    }
}

pub(crate) fn read_versioned<T: DeserializeOwned>(path: &Path, limit: u64) -> Result<T> {
    let mut content = Vec::new();
    fs_err::File::open(path)?.take(limit + 1).read_to_end(&mut content)?;
    parse_versioned(&content, &path.display().to_string(), limit)
}

/// Reads the `format` field first, so that a newer file is named as such and not as a damaged one.
pub(crate) fn parse_versioned<T: DeserializeOwned>(content: &[u8], name: &str, limit: u64) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let refuse = |why: String| {
        Error::refused(format!("`{name}` {why}"))
            .hint("restore the file from git or a backup; the catalog's files are generated")
    };
    if content.len() as u64 > limit {
        return Err(refuse(format!("is larger than {} MiB", limit >> 20)));
    }
    let invalid = |error: serde_json::Error| refuse(format!("is not valid: {error}"));
    let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
    let Versioned { format } = serde_json::from_slice(content).map_err(invalid)?;
    if format != FORMAT {
        return Err(Error::usage(format!("`{name}` has format {format}, and this program reads {FORMAT}"))
            .hint("update this program"));
    }
    serde_json::from_slice(content).map_err(invalid)
}

/// Reads every file of a folder, at any depth. Gives each with its path.
pub fn read_folder<T: DeserializeOwned + Send>(folder: &Path) -> Result<Vec<(PathBuf, T)>> {
    let threads = std::thread::available_parallelism()?.get();
    support::parallel::map(&json_files(folder)?, threads, |path| {
        Ok((path.clone(), read_versioned(path, LARGEST_FILE)?))
    })
}

fn json_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    if folder.is_dir() {
        for entry in fs_err::read_dir(folder)? {
            let path = entry?.path();
            // macOS leaves a `._NAME` beside each file on a foreign disk.
            if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
                continue;
            }
            if path.is_dir() {
                found.extend(json_files(&path)?);
            } else if path.extension().is_some_and(|extension| extension == "json") {
                found.push(path);
            }
        }
    }
    found.sort();
    Ok(found)
}
