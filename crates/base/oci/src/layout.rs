//! An OCI layout on disk, where local releases go.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use names::Digest;
use oci_spec::image::{ANNOTATION_REF_NAME, Descriptor, MediaType};
use report::{Result, files};
use store::Store;

use crate::manifest::{Manifest, digest_of};

/// Changes to its index need the catalog's lock.
pub struct Layout(PathBuf);

impl Layout {
    pub fn at(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    pub fn blobs(&self) -> Store {
        Store::new(self.0.join("blobs"))
    }

    pub fn named(&self, name: &str) -> Result<Option<Digest>> {
        Ok(self.entries()?.iter().find(|entry| name_of(entry) == Some(name)).and_then(digest_of))
    }

    /// Lists a manifest under `name`, where other tools can find it. `None` removes the name.
    pub fn name(&self, name: &str, manifest: Option<&Manifest>) -> Result<()> {
        let mut entries = self.entries()?;
        entries.retain(|entry| name_of(entry) != Some(name));
        if let Some(manifest) = manifest {
            self.blobs().add(&manifest.bytes)?;
            let mut entry = manifest.descriptor();
            entry.set_annotations(Some(HashMap::from([(ANNOTATION_REF_NAME.to_owned(), name.to_owned())])));
            entries.push(entry);
        }
        self.write(entries)
    }

    /// Lists a referrer, which has no name.
    pub fn list(&self, manifest: &Manifest) -> Result<()> {
        let mut entries = self.entries()?;
        entries.retain(|entry| digest_of(entry) != Some(manifest.digest));
        entries.push(manifest.referrer_descriptor()?);
        self.write(entries)
    }

    pub fn listed(&self) -> Result<Vec<Digest>> {
        Ok(self.entries()?.iter().filter_map(digest_of).collect())
    }

    /// The indexes of platforms that have a name.
    pub fn indexes(&self) -> Result<Vec<Digest>> {
        let entries = self.entries()?;
        Ok(entries.iter().filter(|entry| *entry.media_type() == MediaType::ImageIndex).filter_map(digest_of).collect())
    }

    /// Empties an index that cannot be read, so that it can be written again.
    pub fn reset_if_damaged(&self) -> Result<()> {
        if self.entries().is_ok() { Ok(()) } else { self.write(Vec::new()) }
    }

    /// Drops the entries whose manifests are gone.
    pub fn tidy(&self) -> Result<()> {
        let entries = self.entries()?;
        let blobs = self.blobs();
        let mut kept = entries.clone();
        kept.retain(|entry| digest_of(entry).is_some_and(|digest| blobs.has(digest)));
        if kept.len() == entries.len() { Ok(()) } else { self.write(kept) }
    }

    fn entries(&self) -> Result<Vec<Descriptor>> {
        let path = self.0.join("index.json");
        if !path.exists() {
            return Ok(Vec::new());
        }
        let index = Manifest::parse(fs_err::read(&path)?).map_err(|error| {
            error.within(format_args!("`{}`", path.display())).hint("run `cargo xtask release` to restore it")
        })?;
        Ok(index.entries().to_vec())
    }

    fn write(&self, entries: Vec<Descriptor>) -> Result<()> {
        files::write(&self.0.join("oci-layout"), r#"{"imageLayoutVersion":"1.0.0"}"#)?;
        files::write(&self.0.join("index.json"), Manifest::index_of(entries)?.bytes)
    }
}

fn name_of(entry: &Descriptor) -> Option<&str> {
    entry.annotations().as_ref()?.get(ANNOTATION_REF_NAME).map(String::as_str)
}
