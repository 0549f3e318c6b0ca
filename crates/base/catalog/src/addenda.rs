//! What was done with a release afterwards. A record never changes, so each is a file of its own, which never
//! changes either. They have no lifecycle: the record's holds for them.

use std::path::PathBuf;

use names::{Digest, Reference};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Acceptance, Attachment, Catalog, Finding, Location, Record, Scan, Scope, Signer};

pub const PROMOTIONS: &str = "promotions";
pub const SIGNATURES: &str = "signatures";
/// Of the hash that names a file. It only has to differ within one release.
const NAME_DIGITS: usize = 12;

/// The release was copied with its evidence to another repository, and verified there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Promotion {
    pub format: u32,
    /// As its record names it.
    pub release: Reference,
    #[serde(flatten)]
    pub place: Place,
    pub promoted_at: String,
    /// The scan of that day.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scan: Option<Scan>,
    /// The checks of that day, if they had changed since the release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub acceptance: Option<Acceptance>,
}

/// The release's acceptance and provenance were signed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Signature {
    pub format: u32,
    /// As its record names it.
    pub release: Reference,
    pub signer: Signer,
    /// The record's own documents, each in a new referrer.
    pub evidence: Vec<Attachment>,
    pub signed_at: String,
}

/// A repository that holds a release.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub repository: String,
    pub published: Location,
}

impl Record {
    /// Where it was released to.
    pub fn place(&self) -> Place {
        Place { repository: self.repository.clone(), published: self.published.clone() }
    }
}

impl Catalog {
    pub fn promotions(&self, record: &Record) -> impl Iterator<Item = &Promotion> {
        let reference = record.reference();
        self.promotions.iter().map(|(_, promotion)| promotion).filter(move |promotion| promotion.release == reference)
    }

    /// What the scans of a release and of its promotions have found, and no later one has refuted.
    pub fn findings(&self, record: &Record) -> Vec<Finding> {
        let mut promotions: Vec<&Promotion> = self.promotions(record).collect();
        promotions.sort_by_key(|promotion| &promotion.promoted_at);
        let later = promotions.into_iter().filter_map(|promotion| promotion.scan.as_ref());
        [&record.scan].into_iter().chain(later).fold(Vec::new(), |earlier, scan| scan.findings_since(&earlier))
    }

    /// The repositories that it was promoted to, by name.
    pub fn copies(&self, record: &Record) -> Vec<Place> {
        let mut copies: Vec<Place> = self.promotions(record).map(|promotion| promotion.place.clone()).collect();
        copies.sort_by(|a, b| a.repository.cmp(&b.repository));
        copies
    }

    /// Its own repository, then its copies.
    pub fn places(&self, record: &Record) -> Vec<Place> {
        [vec![record.place()], self.copies(record)].concat()
    }

    pub fn is_in(&self, record: &Record, repository: &str) -> bool {
        self.places(record).iter().any(|place| place.repository == repository)
    }

    /// The records of the images under its exact tag, itself among them.
    pub fn members(&self, record: &Record) -> Vec<&Record> {
        let reference = |digest| Reference { repository: record.repository.clone(), digest };
        record.images().into_values().filter_map(|digest| self.record(&reference(digest))).collect()
    }

    /// A copy has a version's exact tag once it has all of that version's platforms.
    pub fn has_exact_tag(&self, record: &Record, repository: &str) -> bool {
        self.members(record).iter().all(|member| self.is_in(member, repository))
    }

    /// Those that were added after the release.
    pub fn signatures(&self, record: &Record) -> Vec<&Signature> {
        let reference = record.reference();
        self.signatures.iter().map(|(_, signature)| signature).filter(|later| later.release == reference).collect()
    }

    /// Its referrers: the record's own, then those of later signatures.
    pub fn evidence<'a>(&'a self, record: &'a Record) -> impl Iterator<Item = &'a Attachment> {
        record.evidence.iter().chain(self.signatures(record).into_iter().flat_map(|signature| &signature.evidence))
    }

    /// Everyone who has signed it, then or since.
    pub fn signers<'a>(&'a self, record: &'a Record) -> Vec<&'a Signer> {
        let later = self.signatures(record).into_iter().map(|signature| &signature.signer);
        [&record.signer].into_iter().chain(later).filter(|signer| **signer != Signer::Unsigned).collect()
    }

    /// In words, such as `unsigned`.
    pub fn signed_by(&self, record: &Record) -> String {
        let signers: Vec<String> = self.signers(record).iter().map(ToString::to_string).collect();
        if signers.is_empty() { Signer::Unsigned.to_string() } else { signers.join(" and ") }
    }

    pub fn promotion_path(&self, record: &Record, repository: &str) -> PathBuf {
        self.addendum_path(PROMOTIONS, record, repository)
    }

    pub fn signature_path(&self, record: &Record, signer: &Signer) -> PathBuf {
        let name = match signer {
            Signer::Unsigned => "",
            Signer::Key { public_key } => public_key,
            Signer::Keyless { identity, .. } => identity,
        };
        self.addendum_path(SIGNATURES, record, name)
    }

    /// Two branches that add different ones then never write the same file.
    fn addendum_path(&self, folder: &str, record: &Record, name: &str) -> PathBuf {
        let hash = &Digest::of(name).hex()[..NAME_DIGITS];
        self.scope_folder(Scope::of(record)).join(format!("{folder}/{}/{}/{hash}.json", record.image, record.stem()))
    }
}
