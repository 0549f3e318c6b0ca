//! An OCI layout on disk, where local releases go.

use std::path::{Path, PathBuf};

use catalog::Digest;
use oci_spec::image::ANNOTATION_REF_NAME;
use report::{Result, files};
use serde_json::{Value, json};

use super::{INDEX, Manifest, canonical_json, read_manifest};
use crate::store::Store;

/// Changes to its index need the catalog's hold.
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

    /// Lists a manifest of [`Layout::blobs`] under `name`, where other tools can find it. `None` removes the name.
    pub fn name(&self, name: &str, digest: Option<Digest>) -> Result<()> {
        let mut entries = self.entries()?;
        entries.retain(|entry| name_of(entry) != Some(name));
        if let Some(digest) = digest {
            let manifest = read_manifest(&self.blobs(), digest)?;
            let mut entry = manifest.blob().descriptor(&manifest.media_type);
            entry["annotations"] = json!({ ANNOTATION_REF_NAME: name });
            entries.push(entry);
        }
        self.write(entries)
    }

    /// Lists a referrer, which has no name.
    pub fn list(&self, manifest: &Manifest) -> Result<()> {
        let mut entries = self.entries()?;
        entries.retain(|entry| digest_of(entry) != Some(manifest.digest));
        entries.push(manifest.descriptor());
        self.write(entries)
    }

    pub fn listed(&self) -> Result<Vec<Digest>> {
        Ok(self.entries()?.iter().filter_map(digest_of).collect())
    }

    /// Empties an index that cannot be read, so that it can be written again.
    pub fn reset_if_damaged(&self) -> Result<()> {
        if self.entries().is_ok() { Ok(()) } else { self.write(Vec::new()) }
    }

    /// Drops the entries whose manifests are gone.
    pub fn tidy(&self) -> Result<()> {
        let (entries, blobs) = (self.entries()?, self.blobs());
        let kept: Vec<Value> =
            entries.iter().filter(|it| digest_of(it).is_some_and(|it| blobs.has(it))).cloned().collect();
        if kept.len() == entries.len() { Ok(()) } else { self.write(kept) }
    }

    fn entries(&self) -> Result<Vec<Value>> {
        let path = self.0.join("index.json");
        if !path.exists() {
            return Ok(Vec::new());
        }
        let index = Manifest::parse(fs_err::read(&path)?).map_err(|error| {
            error.within(format_args!("`{}`", path.display())).hint("run `cargo xtask release` to restore it")
        })?;
        Ok(index.entries().to_vec())
    }

    fn write(&self, entries: Vec<Value>) -> Result<()> {
        files::write(&self.0.join("oci-layout"), r#"{"imageLayoutVersion":"1.0.0"}"#)?;
        let index = json!({ "schemaVersion": 2, "mediaType": INDEX, "manifests": entries });
        files::write(&self.0.join("index.json"), canonical_json(&index)?)
    }
}

fn name_of(entry: &Value) -> Option<&str> {
    entry["annotations"][ANNOTATION_REF_NAME].as_str()
}

fn digest_of(entry: &Value) -> Option<Digest> {
    entry["digest"].as_str()?.parse().ok()
}
