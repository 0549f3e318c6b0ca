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

use crate::bundle::{self, STATEMENT};
use crate::cosign::Signing;
use crate::sbom::sbom;
use crate::statements;

/// Anyone who can push can attach more, and each one takes a request.
const MOST_REFERRERS: usize = 200;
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
    let mut annotations = Vec::new();
    if let Some(predicate) = predicate_type(kind) {
        annotations.push((PREDICATE_ANNOTATION, predicate));
        if let Some(bundle) = signing.sign(&content, subject.digest, predicate)? {
            (content, media_type) = (bundle, bundle::MEDIA_TYPE);
            annotations.push(("dev.sigstore.bundle.content", "dsse-envelope"));
            annotations.push(("dev.sigstore.bundle.predicateType", predicate));
        }
    }
    let manifest = manifest(&content, media_type, kind.name(), annotations, subject, store)?;
    Ok((Attachment { kind, manifest: manifest.digest, document }, manifest))
}

pub(crate) fn manifest<'a>(
    content: &[u8],
    media_type: &str,
    name: &'a str,
    mut annotations: Vec<(&'a str, &'a str)>,
    subject: &Manifest,
    store: &Store,
) -> Result<Manifest> {
    annotations.push((ANNOTATION_DESCRIPTION, name));
    let mut layer = Blob::from(store.add(content)?).descriptor(media_type.into());
    // The name that `oras pull` gives the file.
    layer.set_annotations(Some(owned([(ANNOTATION_TITLE, format!("{name}.json").as_str())])));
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
    Manifest::of_image(&manifest)
}

/// What a repository, which can be a mirror, has attached to one image.
pub struct Referrers<'a> {
    pub(crate) repository: &'a Repository,
    pub(crate) subject: Digest,
    manifests: Vec<Manifest>,
}

impl<'a> Referrers<'a> {
    pub fn of(repository: &'a Repository, subject: Digest) -> Result<Self> {
        let listed = repository.referrers(subject)?;
        // Leaving some out could leave out a withdrawal.
        if listed.len() > MOST_REFERRERS {
            return Err(Error::refused(format!("`{}@{subject}` has over {MOST_REFERRERS} referrers", repository.name))
                .hint("ask the publisher to delete those that are not theirs"));
        }
        let mut manifests = Vec::new();
        for digest in listed {
            // A list under a tag still names a referrer that was deleted.
            manifests.extend(repository.manifest(&digest.to_string())?);
        }
        Ok(Self { repository, subject, manifests })
    }

    pub(crate) fn of_type(&self, media_type: &str) -> impl Iterator<Item = &Manifest> {
        let wanted = Some(MediaType::from(media_type));
        self.manifests.iter().filter(move |one| one.as_image().is_ok_and(|image| *image.artifact_type() == wanted))
    }

    pub(crate) fn content(&self, referrer: &Manifest) -> Result<Vec<u8>> {
        content_of(self.repository, referrer, self.subject)
    }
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
