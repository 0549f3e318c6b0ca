//! A document as a referrer: a manifest whose subject is the image, and whose one layer is the document.

use std::collections::HashMap;

use catalog::{Attachment, EvidenceKind, Record};
use names::Digest;
use oci::registry::Repository;
use oci::{Blob, Image, Manifest, too_large};
use oci_spec::image::{ANNOTATION_DESCRIPTION, ANNOTATION_TITLE, ImageManifestBuilder, MediaType, SCHEMA_VERSION};
use report::{Error, Result};
use serde_json::{Value, json};
use store::Store;

use crate::cosign::{self, Signing};
use crate::sbom::sbom;
use crate::statements;

const STATEMENT: &str = "application/vnd.in-toto+json";
pub(crate) const PREDICATE_ANNOTATION: &str = "in-toto.io/predicate-type";

/// In the order that they are made. The provenance is last, because it names the others.
pub const KINDS: [EvidenceKind; 4] =
    [EvidenceKind::Sbom, EvidenceKind::Scan, EvidenceKind::Acceptance, EvidenceKind::Provenance];

/// Set for the kinds that are in-toto statements.
pub fn predicate_type(kind: EvidenceKind) -> Option<&'static str> {
    match kind {
        EvidenceKind::Sbom | EvidenceKind::Scan => None,
        EvidenceKind::Acceptance => Some(statements::TEST_RESULT),
        EvidenceKind::Provenance => Some(statements::PROVENANCE),
    }
}

/// What `record` says, as the document of one kind, and that document's media type.
pub fn document(record: &Record, kind: EvidenceKind) -> (Value, &'static str) {
    match kind {
        EvidenceKind::Sbom => {
            (sbom(&record.image, record.manifest_digest, &record.inventory), "application/vnd.cyclonedx+json")
        }
        EvidenceKind::Scan => (json!(record.scan), "application/vnd.php-serena.scan.v1+json"),
        EvidenceKind::Acceptance => (statements::acceptance(record), STATEMENT),
        EvidenceKind::Provenance => (statements::provenance(record), STATEMENT),
    }
}

/// Makes one referrer of `image`, with its blobs in `store`.
pub fn make(
    record: &Record,
    image: &Image,
    kind: EvidenceKind,
    signing: &Signing,
    store: &Store,
) -> Result<(Attachment, Manifest)> {
    let (document, media_type) = document(record, kind);
    wrap(oci::canonical_json(&document)?, media_type, kind, &image.manifest, signing, store)
}

/// Another referrer for a statement that is attached already, with the very same bytes inside its signature.
pub fn sign(
    statement: &[u8],
    kind: EvidenceKind,
    subject: &Manifest,
    signing: &Signing,
    store: &Store,
) -> Result<(Attachment, Manifest)> {
    wrap(statement.to_vec(), STATEMENT, kind, subject, signing, store)
}

fn wrap(
    mut content: Vec<u8>,
    mut media_type: &str,
    kind: EvidenceKind,
    subject: &Manifest,
    signing: &Signing,
    store: &Store,
) -> Result<(Attachment, Manifest)> {
    let document = Digest::of(&content);
    let mut annotations = vec![(ANNOTATION_DESCRIPTION, kind.name())];
    if let Some(predicate) = predicate_type(kind) {
        annotations.push((PREDICATE_ANNOTATION, predicate));
        if let Some(bundle) = signing.sign(&content, subject.digest, predicate)? {
            (content, media_type) = (bundle, cosign::BUNDLE);
            annotations.push(("dev.sigstore.bundle.content", "dsse-envelope"));
            annotations.push(("dev.sigstore.bundle.predicateType", predicate));
        }
    }
    let mut layer = Blob::from(store.add(&content)?).descriptor(media_type.into());
    // The name that `oras pull` gives the file.
    layer.set_annotations(Some(owned([(ANNOTATION_TITLE, format!("{}.json", kind.name()).as_str())])));
    let manifest = ImageManifestBuilder::default()
        .schema_version(SCHEMA_VERSION)
        .media_type(MediaType::ImageManifest)
        .artifact_type(media_type)
        .config(Blob::from(store.add(b"{}")?).descriptor(MediaType::EmptyJSON))
        .layers([layer])
        .subject(subject.descriptor())
        .annotations(owned(annotations))
        .build()
        .map_err(oci::invalid)?;
    let manifest = Manifest::of_image(&manifest)?;
    Ok((Attachment { kind, manifest: manifest.digest, document }, manifest))
}

/// The one document that `referrer` holds about `subject`, with its signature around it if it has one.
pub fn content_of(repository: &Repository, referrer: &Manifest, subject: Digest) -> Result<Vec<u8>> {
    let blob = match referrer.layers()?[..] {
        [(blob, _)] if referrer.subject() == Some(subject) => blob,
        _ => return Err(Error::refused("it is not one document about this image")),
    };
    if blob.size > catalog::LARGEST_FILE {
        return Err(too_large("it", catalog::LARGEST_FILE));
    }
    if !repository.has_blob(blob)? {
        return Err(Error::refused("its content is missing"));
    }
    repository.read_blob(blob)
}

fn owned<'a>(annotations: impl IntoIterator<Item = (&'a str, &'a str)>) -> HashMap<String, String> {
    annotations.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}
