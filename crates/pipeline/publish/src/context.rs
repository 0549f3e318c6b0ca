//! What publishing works with.

use std::path::PathBuf;
use std::sync::Arc;

use catalog::CatalogFolder;
use evidence::{Cosign, Signing};
use oci::registry::Registries;
use report::Result;
use store::Cache;
use support::progress::Progress;

#[derive(Clone)]
pub struct Context {
    /// The folder that holds `policy.toml`, and that git is asked about.
    pub root: PathBuf,
    pub catalog: CatalogFolder,
    pub cache: Cache,
    pub progress: Arc<Progress>,
    pub registries: Registries,
    /// For the scanner and cosign.
    pub tools: locks::Context,
}

impl Context {
    pub fn lock_catalog(&self) -> Result<std::fs::File> {
        self.catalog.lock()
    }

    pub fn cosign(&self) -> Result<Cosign> {
        Ok(Cosign(locks::install_tools(&self.tools, "signer")?.join("cosign")))
    }

    /// `key` is a file or a KMS address.
    pub fn signing(&self, key: Option<&str>, keyless: bool) -> Result<Signing> {
        match key {
            Some(key) => Signing::with_key(self.cosign()?, key),
            None if keyless => Signing::keyless(|| self.cosign()),
            None => Ok(Signing::NONE),
        }
    }
}
