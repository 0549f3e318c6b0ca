//! The signer that the user trusts for a catalog, and the releases that `pull` has verified with it.

use std::path::PathBuf;

use catalog::{Entry, FORMAT, Index};
use evidence::Trusted;
use names::{Digest, ImageName};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};

use super::source::Source;

const FILE: &str = "trust.json";

#[derive(Serialize, Deserialize)]
pub struct Trust {
    format: u32,
    pub signer: Trusted,
    verified: Vec<Verified>,
}

/// The parts of a catalog's entry that decide which bytes run.
#[derive(PartialEq, Serialize, Deserialize)]
struct Verified {
    image: ImageName,
    digest: Digest,
    config_digest: Digest,
}

impl From<&Entry> for Verified {
    fn from(entry: &Entry) -> Self {
        Self { image: entry.image.clone(), digest: entry.reference.digest, config_digest: entry.config_digest }
    }
}

impl Trust {
    pub fn new(signer: Trusted) -> Self {
        Self { format: FORMAT, signer, verified: Vec::new() }
    }

    /// A file that cannot be read is an error, since ignoring it would end the verifying.
    pub fn read(source: &Source) -> Result<Option<Self>> {
        let Some(path) = kept_files(source).into_iter().next() else { return Ok(None) };
        let hint = format!("name the signer again, with `{} --key FILE` or `--identity URL`", source.pull_command());
        let trust: Self = files::read_json(&path).map_err(|error| error.hint(hint))?;
        if trust.format != FORMAT {
            return Err(
                Error::usage(format!("`{}` has format {}", path.display(), trust.format)).hint("update this program")
            );
        }
        Ok(Some(trust))
    }

    pub fn add(&mut self, entry: &Entry) {
        if !self.covers(entry) {
            self.verified.push(entry.into());
        }
    }

    pub fn save(&self, source: &Source) -> Result<()> {
        source.state_folders()?.iter().try_for_each(|folder| files::write_json(&folder.join(FILE), self))
    }

    pub fn forget(source: &Source) -> Result<()> {
        for path in kept_files(source) {
            fs_err::remove_file(path)?;
        }
        Ok(())
    }

    pub fn covers(&self, entry: &Entry) -> bool {
        self.verified.contains(&entry.into())
    }

    /// The verified releases of `index`, and every withdrawal.
    pub fn narrow(&self, index: &Index) -> Index {
        let mut narrowed = index.clone();
        narrowed.releases.retain(|entry| self.covers(entry) || entry.lifecycle.is_withdrawn());
        narrowed
    }
}

/// A user with no home has none.
fn kept_files(source: &Source) -> Vec<PathBuf> {
    let folders = source.state_folders().unwrap_or_default();
    folders.iter().map(|folder| folder.join(FILE)).filter(|path| path.exists()).collect()
}
