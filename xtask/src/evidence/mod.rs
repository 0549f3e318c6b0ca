//! The documents that travel beside an image as OCI referrers, so that they never move its digest: the [`sbom`],
//! the scan, and two [`statements`] that [`cosign`] signs.

pub mod cosign;
mod sbom;
mod statements;

use catalog::{Attachment, Digest, EvidenceKind, Record};
pub use cosign::Signing;
use report::Result;
pub use sbom::sbom;
use serde_json::{Value, json};

use crate::oci::{self, Blob, Image, Manifest};
use crate::project::Project;
use crate::store::Store;

const EMPTY: &str = "application/vnd.oci.empty.v1+json";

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
    const STATEMENT: &str = "application/vnd.in-toto+json";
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
    project: &Project,
    (record, image): (&Record, &Image),
    kind: EvidenceKind,
    signing: &Signing,
    store: &Store,
) -> Result<(Attachment, Manifest)> {
    let (document, mut media_type) = document(record, kind);
    let mut content = oci::canonical_json(&document)?;
    let document = Digest::of(&content);
    let mut annotations = json!({ "org.opencontainers.image.description": kind.name() });
    if let Some(predicate) = predicate_type(kind) {
        annotations["in-toto.io/predicate-type"] = predicate.into();
        if let Some(bundle) = signing.sign(project, &content, image.digest, predicate)? {
            (content, media_type) = (bundle, cosign::BUNDLE);
            annotations["dev.sigstore.bundle.content"] = "dsse-envelope".into();
            annotations["dev.sigstore.bundle.predicateType"] = predicate.into();
        }
    }
    let mut layer = Blob::from(store.add(&content)?).descriptor(media_type);
    // The name that `oras pull` gives the file.
    layer["annotations"] = json!({ "org.opencontainers.image.title": format!("{}.json", kind.name()) });
    let manifest = Manifest::parse(oci::canonical_json(&json!({
        "schemaVersion": 2,
        "mediaType": oci::MANIFEST,
        "artifactType": media_type,
        "config": Blob::from(store.add(b"{}")?).descriptor(EMPTY),
        "layers": [layer],
        "subject": image.manifest.blob().descriptor(&image.manifest.media_type),
        "annotations": annotations,
    }))?)?;
    Ok((Attachment { kind, manifest: manifest.digest, document }, manifest))
}
