//! Compares what one repository holds of a release, as its readers see it, with the catalog.

use catalog::{Attachment, Catalog, EvidenceKind, Place, Record, Signature, Signer};
use context::Context;
use names::Digest;
use oci::Manifest;
use oci::registry::Repository;
use report::{Error, Result, refuse_any};
use serde_json::Value;
use store::Store;

use crate::tags;
use crate::target::Target;

/// An error of its methods is a failure to ask. What the answers show is in `problems`.
pub struct Holding<'a> {
    context: &'a Context,
    catalog: &'a Catalog,
    record: &'a Record,
    repository: Repository,
    pub problems: Vec<String>,
}

/// A proof is a referrer whose hash and signature hold, and which says what the record says.
pub struct Proof {
    pub attachment: Attachment,
    referrer: Manifest,
    /// The document has no signature around it.
    pub document: Vec<u8>,
}

impl<'a> Holding<'a> {
    pub fn open(context: &'a Context, catalog: &'a Catalog, record: &'a Record, place: &Place) -> Result<Self> {
        let repository = context.registries.open_as_reader(&place.repository, &place.published)?;
        Ok(Self { context, catalog, record, repository, problems: Vec::new() })
    }

    /// Refuses if any check so far has found a problem.
    pub fn verdict(&self, hint: &str) -> Result<()> {
        refuse_any(
            &format!("{} does not verify in `{}`", self.record.title(), self.repository.name),
            &self.problems,
            hint,
        )
    }

    /// `deep` downloads and hashes the layers, and does not only ask for their sizes.
    pub fn check_image(&mut self, deep: bool) -> Result<()> {
        self.note("image", self.image(deep)).map(drop)
    }

    pub fn manifest(&self) -> Result<Manifest> {
        self.repository.existing_manifest(self.record.manifest_digest)
    }

    pub fn check_tags(&mut self) -> Result<()> {
        let record = self.record;
        if self.catalog.has_exact_tag(record, &self.repository.name) {
            self.note("exact tag", self.exact_tag())?;
        }
        let holders = tags::alias_holders(self.catalog, record, &self.repository.name);
        if holders.get(&record.platform) == Some(&record) {
            self.note("alias", self.alias(holders.len()))?;
        }
        Ok(())
    }

    pub fn is_on_alias(&self) -> Result<bool> {
        let held = self.repository.manifest(&self.record.alias())?;
        Ok(held.is_some_and(|manifest| manifest.images().contains(&self.record.manifest_digest)))
    }

    /// Whether someone with an old catalog could still pull it.
    pub fn lacks_withdrawal(&self) -> Result<bool> {
        let digest = self.record.manifest_digest;
        let is_there = self.repository.manifest(&digest.to_string())?.is_some();
        Ok(is_there && evidence::Referrers::of(&self.repository, digest)?.withdrawal().is_none())
    }

    /// Checks the record's own documents, then the later signatures. Gives those that hold.
    pub fn check_evidence(&mut self) -> Result<Vec<Proof>> {
        let mut proofs = self.check_recorded_evidence()?;
        for signature in self.catalog.signatures(self.record) {
            proofs.extend(self.check_signature(signature)?);
        }
        Ok(proofs)
    }

    pub fn check_recorded_evidence(&mut self) -> Result<Vec<Proof>> {
        let record = self.record;
        let listed = self.repository.referrers(record.manifest_digest)?;
        let mut proofs = Vec::new();
        for kind in evidence::KINDS {
            proofs.extend(self.note(kind.name(), self.proof(kind, &record.evidence, &record.signer, &listed))?);
        }
        Ok(proofs)
    }

    pub fn check_signature(&mut self, signature: &Signature) -> Result<Vec<Proof>> {
        let listed = self.repository.referrers(self.record.manifest_digest)?;
        let mut proofs = Vec::new();
        for kind in evidence::KINDS.into_iter().filter(|kind| kind.is_signed()) {
            let part = format!("{} {}", kind.name(), signature.signer);
            proofs.extend(self.note(&part, self.proof(kind, &signature.evidence, &signature.signer, &listed))?);
        }
        Ok(proofs)
    }

    /// Attaches the same referrers, byte for byte, to the image at `target`.
    pub fn copy(&self, proofs: &[Proof], target: &Target) -> Result<()> {
        let scratch = self.context.cache.scratch()?;
        let store = Store::new(scratch.path().join("blobs"));
        for proof in proofs {
            self.repository.download_all(&proof.referrer.blobs()?, &store)?;
            target.attach(self.record.manifest_digest, &proof.referrer, &store)?;
        }
        let attachments: Vec<Attachment> = proofs.iter().map(|proof| proof.attachment.clone()).collect();
        target.confirm_attached(self.record.manifest_digest, &attachments)
    }

    /// Keeps a refusal as a problem of `part`.
    fn note<T>(&mut self, part: &str, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.kind == report::Kind::Refused => {
                self.problems.push(format!("{part}: {}", error.message));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    fn image(&self, deep: bool) -> Result<()> {
        let Self { record, repository, .. } = self;
        let manifest = self.manifest()?;
        let config = manifest.config()?;
        if config.digest != record.config_digest {
            return Err(Error::mismatch("its config", record.config_digest, config.digest));
        }
        for blob in manifest.blobs()? {
            if !repository.has_blob(blob)? {
                return Err(Error::refused(format!("the blob `{}` is missing or cut short", blob.digest)));
            }
        }
        let layers = |record: &Record| record.metrics.layers.iter().map(|layer| layer.digest).collect::<Vec<_>>();
        let found: Vec<Digest> = manifest.layers()?.iter().map(|(blob, _)| blob.digest).collect();
        let parent = record.parent.as_ref().and_then(|parent| self.catalog.record(parent));
        if found != layers(record) || !found.starts_with(&parent.map(layers).unwrap_or_default()) {
            return Err(Error::refused("its layers are not the record's, with the parent's first"));
        }
        let scratch = self.context.cache.scratch()?;
        let to_hash = if deep { manifest.blobs()? } else { vec![config] };
        repository.download_all(&to_hash, &Store::new(scratch.path().join("blobs")))
    }

    fn exact_tag(&self) -> Result<()> {
        let (tag, expected) = (self.record.exact_tag(), self.record.tagged());
        let held = self.tagged(&tag)?.digest;
        if held == expected { Ok(()) } else { Err(Error::mismatch(format!("`{tag}`"), expected, held)) }
    }

    /// Each holder checks its own entry, so an index that has no more entries than holders is right.
    fn alias(&self, holders: usize) -> Result<()> {
        let (tag, expected) = (self.record.alias(), self.record.manifest_digest);
        let manifest = self.tagged(&tag)?;
        let held = if manifest.is_index() { manifest.image_for(self.record.platform)? } else { manifest.digest };
        if held != expected {
            return Err(Error::mismatch(format!("`{tag}`"), expected, held));
        }
        match manifest.images().len() {
            found if found == holders => Ok(()),
            found => Err(Error::mismatch(format!("the number of images under `{tag}`"), holders, found)),
        }
    }

    fn tagged(&self, tag: &str) -> Result<Manifest> {
        self.repository.manifest(tag)?.ok_or_else(|| Error::refused(format!("`{tag}` is missing")))
    }

    fn proof(&self, kind: EvidenceKind, evidence: &[Attachment], signer: &Signer, listed: &[Digest]) -> Result<Proof> {
        let subject = self.record.manifest_digest;
        let attachment =
            evidence.iter().find(|attachment| attachment.kind == kind && listed.contains(&attachment.manifest));
        let attachment = attachment.ok_or_else(|| Error::refused("it is not among the image's referrers"))?;
        let referrer = self.repository.existing_manifest(attachment.manifest)?;
        let mut document = evidence::content_of(&self.repository, &referrer, subject)?;
        if let Some(predicate) = evidence::predicate_type(kind)
            && *signer != Signer::Unsigned
        {
            document = evidence::bundle::verify(signer, &document, subject, predicate)?;
        }
        if Digest::of(&document) != attachment.document {
            return Err(Error::mismatch("its content", attachment.document, Digest::of(&document)));
        }
        let parsed =
            serde_json::from_slice(&document).map_err(|error| Error::refused(format!("it is not JSON: {error}")))?;
        check_agreement(self.record, kind, &parsed)?;
        Ok(Proof { attachment: attachment.clone(), referrer, document })
    }
}

/// Compares what the document and the record both state. What stands at these places is part of the record's format.
fn check_agreement(record: &Record, kind: EvidenceKind, found: &Value) -> Result<()> {
    let (expected, _) = evidence::document(record, kind);
    let places: &[&str] = match kind {
        EvidenceKind::Sbom => &["/metadata/component/version", "/components"],
        // The empty pointer is the whole document.
        EvidenceKind::Scan => &[""],
        EvidenceKind::Acceptance => &["/subject", "/predicateType", "/predicate"],
        EvidenceKind::Provenance => {
            &["/subject", "/predicateType", "/predicate/buildDefinition", "/predicate/runDetails/byproducts"]
        }
    };
    match places.iter().find(|place| expected.pointer(place) != found.pointer(place)) {
        Some(place) => Err(Error::refused(format!(
            "it differs from the record at `{}`",
            if place.is_empty() { "/" } else { place }
        ))),
        None => Ok(()),
    }
}
