//! What this user knows of one catalog, and does not take its word for again: who signs it, what was pulled from it,
//! and what has been withdrawn.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use catalog::{Entry, Index, Server};
use evidence::Trusted;
use names::{Digest, ImageName};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::image::is_local;
use crate::source::Source;

const FILE: &str = "trust.json";
const FORMAT: u64 = 2;

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub signers: Vec<Trusted>,
    /// The user has named the signers, so that nothing unsigned is taken beside their releases.
    pub is_pinned: bool,
    /// The latest is last.
    pulled: Vec<Pulled>,
    withdrawn: Vec<Entry>,
}

/// The parts of a catalog's entry that decide which bytes run, and with what.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pulled {
    image: ImageName,
    pub digest: Digest,
    config_digest: Digest,
    /// Those whose signatures were verified.
    signers: Vec<Trusted>,
    pub server: Option<Server>,
    pub tools: Option<Digest>,
}

impl Pulled {
    pub fn of(entry: &Entry, signers: Vec<Trusted>) -> Self {
        let Entry { image, reference, config_digest, server, tools, .. } = entry.clone();
        Self { image, digest: reference.digest, config_digest, signers, server, tools }
    }

    fn is_called(&self, name: &str) -> bool {
        [self.image.as_str(), self.image.family()].contains(&name)
    }
}

impl Memory {
    /// A file that cannot be read is an error, since ignoring it would end the verifying.
    pub fn read(source: &Source) -> Result<Self> {
        // A user with no home has none.
        let Some(path) = files_of(source).unwrap_or_default().into_iter().find(|path| path.exists()) else {
            return Ok(Self::default());
        };
        let hint = "delete that file, and name the signer again with `pull --key FILE` or `--identity URL`";
        let stored: Value = files::read_json(&path).map_err(|error| error.hint(hint))?;
        if stored["format"].as_u64() > Some(FORMAT) {
            let format = &stored["format"];
            return Err(Error::usage(format!("`{}` has format {format}", path.display())).hint("update this program"));
        }
        serde_json::from_value(migrated(stored))
            .map_err(|error| Error::refused(format!("`{}` is not valid: {error}", path.display())).hint(hint))
    }

    /// Holds a lock meanwhile, since a refresh can run beside a pull.
    pub fn change<T>(source: &Source, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let paths = files_of(source)?;
        let _lock = files::lock(&paths[paths.len() - 1].with_extension("lock"), || {})?;
        let mut memory = Self::read(source)?;
        let outcome = change(&mut memory)?;
        let mut stored = json!(memory);
        stored["format"] = FORMAT.into();
        paths.iter().try_for_each(|path| files::write_json(path, &stored))?;
        Ok(outcome)
    }

    pub fn add(&mut self, pulled: Pulled) {
        self.pulled.retain(|earlier| earlier.digest != pulled.digest);
        self.pulled.push(pulled);
    }

    pub fn pulled(&self, digest: Digest) -> Option<&Pulled> {
        self.pulled.iter().find(|pulled| pulled.digest == digest)
    }

    /// The last that was pulled, even if its signer has been replaced.
    pub fn in_use(&self, name: &str) -> Option<&Pulled> {
        self.pulled.iter().rfind(|pulled| pulled.is_called(name))
    }

    /// Once an image has come with a signature, one without must not pass for its successor.
    pub fn requires_signature(&self, image: &ImageName) -> bool {
        self.is_pinned || self.pulled.iter().any(|pulled| pulled.is_called(image.family()) && self.trusts(pulled))
    }

    /// Whether it may start. Until there is a signer, whatever the user has put in the engine may.
    pub fn admits(&self, digest: Digest, entry: Option<&Entry>, source: &Source) -> bool {
        let Some(entry) = entry else {
            return !self.is_pinned || self.pulled(digest).is_some_and(|pulled| self.trusts(pulled));
        };
        if self.signers.is_empty() {
            return true;
        }
        if is_local(&entry.reference) {
            return self.admits_local(source);
        }
        self.pulled(digest).is_some_and(|pulled| {
            self.allows(pulled) && (&pulled.image, pulled.config_digest) == (&entry.image, entry.config_digest)
        })
    }

    /// A local release is the user's own, which one in a catalog at an address cannot be.
    pub fn admits_local(&self, source: &Source) -> bool {
        !self.is_pinned && !matches!(source, Source::Address(_))
    }

    /// The images whose release in use may start.
    pub fn startable(&self) -> BTreeSet<&str> {
        let names: BTreeSet<&str> = self.pulled.iter().map(|pulled| pulled.image.as_str()).collect();
        names.into_iter().filter(|name| self.in_use(name).is_some_and(|pulled| self.allows(pulled))).collect()
    }

    fn allows(&self, pulled: &Pulled) -> bool {
        self.trusts(pulled) || (pulled.signers.is_empty() && !self.is_pinned)
    }

    fn trusts(&self, pulled: &Pulled) -> bool {
        pulled.signers.iter().any(|signer| self.signers.contains(signer))
    }

    /// A withdrawal is final, so an older or edited copy of the catalog does not take it back.
    pub fn keep_withdrawals<'a>(&mut self, entries: impl IntoIterator<Item = &'a Entry>) {
        let mut known = withdrawn_digests(&self.withdrawn);
        let tracked = entries.into_iter().filter(|entry| entry.lifecycle.is_withdrawn() && !entry.is_local());
        self.withdrawn.extend(tracked.filter(|entry| known.insert(entry.reference.digest)).cloned());
    }

    pub fn with_withdrawals(&self, mut index: Index) -> Index {
        let listed = withdrawn_digests(&index.releases);
        index.releases.extend(self.withdrawn.iter().filter(|entry| !listed.contains(&entry.reference.digest)).cloned());
        index
    }
}

fn withdrawn_digests(entries: &[Entry]) -> HashSet<Digest> {
    entries.iter().filter(|entry| entry.lifecycle.is_withdrawn()).map(|entry| entry.reference.digest).collect()
}

fn files_of(source: &Source) -> Result<Vec<PathBuf>> {
    Ok(source.state_folders()?.iter().map(|folder| folder.join(FILE)).collect())
}

/// Format 1 has one `signer`, whom the user named, and the releases that were `verified` with it.
fn migrated(mut stored: Value) -> Value {
    if stored["format"] != 1 {
        return stored;
    }
    let signers = json!([stored["signer"]]);
    for release in stored["verified"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        release.insert("signers".into(), signers.clone());
    }
    json!({ "signers": signers, "is_pinned": true, "pulled": stored["verified"], "withdrawn": [] })
}

#[cfg(test)]
mod tests {
    use names::Platform;

    use super::*;
    use crate::choice::tests::entry;

    #[test]
    fn a_signer_of_format_1_stays_pinned_with_what_it_has_verified() {
        let [verified, other] = ["1.0.0", "1.0.1"].map(|version| entry(version, Platform::Amd64));
        let release =
            json!({ "image": "a/1", "digest": verified.reference.digest, "config_digest": verified.config_digest });
        let stored = json!({ "format": 1, "signer": { "identity": "https://a.invalid" }, "verified": [release] });
        let memory: Memory = serde_json::from_value(migrated(stored)).unwrap();
        assert!(memory.is_pinned && memory.signers == [Trusted::Identity("https://a.invalid".into())]);
        let admits = |entry: &Entry, is_listed: bool| {
            memory.admits(entry.reference.digest, is_listed.then_some(entry), &Source::BuiltIn(b""))
        };
        let admitted = [admits(&verified, true), admits(&other, true), admits(&other, false)];
        assert_eq!(admitted, [true, false, false]);
    }
}
