//! Signs a release afterwards: the statements that are attached to it, byte for byte, once they were checked.

use std::path::PathBuf;

use catalog::{Attachment, Catalog, FORMAT, Record, Scope, Signature, Signer, generated};
use context::Context;
use evidence::Signing;
use report::{Error, Result, files};
use store::Store;
use verify::failure;

use crate::holding::Holding;
use crate::published::now;
use crate::target::{Target, at_each, obtain};

const LOST: &str = "restore the evidence from a backup of the registry, or release a successor";

pub struct Signed {
    /// This file names the signature. It is the record itself, if the same signer signed the release.
    pub path: PathBuf,
    /// A signature is not new if this signer had signed already.
    pub is_new: bool,
}

/// A signer signs once. Running it again brings that signature to the copies which lack it.
pub fn sign(context: &Context, record: &Record, signing: &Signing) -> Result<Signed> {
    if signing.signer == Signer::Unsigned {
        return Err(Error::usage("there is nothing to sign with").hint("give `--sign-key KEY` or `--keyless`"));
    }
    let _lock = context.catalog.lock()?;
    let catalog = context.catalog.read()?;
    catalog.index().refuse_withdrawn(record.manifest_digest)?;
    catalog.refuse_unproven(record.manifest_digest)?;
    failure::refuse(&context.outputs, &record.into())?;
    if record.published.is_local() {
        return sign_in_layout(context, &catalog, record, signing);
    }
    if record.signer == signing.signer {
        let mut own = Holding::open(context, &catalog, record, &record.place())?;
        own.check_recorded_evidence()?;
        own.verdict(LOST)?;
        return Ok(Signed { path: catalog.record_path(record), is_new: false });
    }
    let known = catalog.signatures(record).into_iter().find(|signature| signature.signer == signing.signer);
    let signature = match known {
        Some(signature) => signature.clone(),
        None => sign_and_attach(context, &catalog, record, signing)?,
    };
    let mut own = Holding::open(context, &catalog, record, &record.place())?;
    let proofs = own.check_signature(&signature)?;
    own.verdict(LOST)?;
    let path = catalog.signature_path(record, &signing.signer);
    if known.is_none() {
        files::write_json(&path, &signature)?;
    }
    generated::write(&context.catalog.read()?, Scope::Tracked)?;

    at_each(&catalog.copies(record), |place| {
        own.copy(&proofs, &Target::at(context, record, place)?)?;
        let mut copy = Holding::open(context, &catalog, record, place)?;
        copy.check_signature(&signature)?;
        copy.verdict(LOST)
    })
    .map_err(|error| {
        error.within("the signature was recorded, and a copy lacks it").hint("run the command again to bring it there")
    })?;
    Ok(Signed { path, is_new: known.is_none() })
}

/// A layout has no reader to check, so the statements are made again from the record and compared by their hashes.
fn sign_in_layout(context: &Context, catalog: &Catalog, record: &Record, signing: &Signing) -> Result<Signed> {
    if record.signer == signing.signer {
        return Ok(Signed { path: catalog.record_path(record), is_new: false });
    }
    let path = catalog.signature_path(record, &signing.signer);
    if catalog.signers(record).contains(&&signing.signer) {
        return Ok(Signed { path, is_new: false });
    }
    let image = obtain(context, record)?;
    let target = Target::of(context, record)?;
    let scratch = context.cache.scratch()?;
    let store = Store::new(scratch.path().join("blobs"));
    let mut evidence = Vec::new();
    for recorded in record.evidence.iter().filter(|attachment| attachment.kind.is_signed()) {
        let (attachment, referrer) = evidence::make(record, &image, recorded.kind, signing, &store)?;
        if attachment.document != recorded.document {
            let what = format!("the record does not give its own {}", recorded.kind.name());
            return Err(Error::mismatch(what, recorded.document, attachment.document)
                .hint("nothing was signed; delete that local record, and release again"));
        }
        target.attach(record.manifest_digest, &referrer, &store)?;
        evidence.push(attachment);
    }
    files::write_json(&path, &signature(record, signing, evidence))?;
    generated::write(&context.catalog.read()?, Scope::Local)?;
    Ok(Signed { path, is_new: true })
}

fn signature(record: &Record, signing: &Signing, evidence: Vec<Attachment>) -> Signature {
    let signer = signing.signer.clone();
    Signature { format: FORMAT, release: record.reference(), signer, evidence, signed_at: now() }
}

fn sign_and_attach(context: &Context, catalog: &Catalog, record: &Record, signing: &Signing) -> Result<Signature> {
    let mut own = Holding::open(context, catalog, record, &record.place())?;
    own.check_image(false)?;
    let proofs = own.check_recorded_evidence()?;
    own.verdict(&format!("nothing was signed; {LOST}"))?;
    let image = own.manifest()?;

    let target = Target::of(context, record)?;
    let scratch = context.cache.scratch()?;
    let store = Store::new(scratch.path().join("blobs"));
    let mut evidence = Vec::new();
    for proof in proofs.iter().filter(|proof| proof.attachment.kind.is_signed()) {
        let (attachment, referrer) = evidence::sign(&proof.document, proof.attachment.kind, &image, signing, &store)?;
        target.attach(record.manifest_digest, &referrer, &store)?;
        evidence.push(attachment);
    }
    Ok(signature(record, signing, evidence))
}
