//! Verifies a Sigstore bundle in this program, with no network.

use std::fmt::Display;

use catalog::Signer;
use names::Digest;
use report::{Error, Result};
use sigstore_verify::VerificationPolicy;
use sigstore_verify::crypto::VerificationKey;
use sigstore_verify::trust_root::{SIGSTORE_PRODUCTION_TRUSTED_ROOT, TrustedRoot};
use sigstore_verify::types::{Bundle, DerPublicKey, Sha256Hash, SignatureContent, Statement};

pub(crate) const STATEMENT: &str = "application/vnd.in-toto+json";
pub(crate) const WORKFLOW_ISSUER: &str = "https://token.actions.githubusercontent.com";
pub const MEDIA_TYPE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
/// Names a `trusted_root.json` to use in place of the one that was compiled in.
const ROOT_VARIABLE: &str = "SIGSTORE_TRUSTED_ROOT";

/// Gives the statement, if `signer` has signed it and it has this predicate type and is about `subject`.
pub fn verify(signer: &Signer, bundle: &[u8], subject: Digest, predicate_type: &str) -> Result<Vec<u8>> {
    verify_under(trusted_root, signer, bundle, subject, predicate_type)
}

fn verify_under(
    root: impl FnOnce() -> Result<TrustedRoot>,
    signer: &Signer,
    bundle: &[u8],
    subject: Digest,
    predicate_type: &str,
) -> Result<Vec<u8>> {
    let bundle = Bundle::from_json(str::from_utf8(bundle).map_err(unreadable)?).map_err(unreadable)?;
    let SignatureContent::DsseEnvelope(envelope) = &bundle.content else {
        return Err(unreadable("it has no envelope"));
    };
    let hash = Sha256Hash::from_hex(&subject.hex()).map_err(unreadable)?;
    match signer {
        Signer::Unsigned => return Err(Error::refused("it has a signature, and the record names no signer")),
        // A key's signature is in no log and has no time, so the envelope is all that there is to verify.
        Signer::Key { public_key } => {
            key_of(public_key)?.verify(envelope.pae(), &envelope.signature.sig).map_err(unverified)?;
        }
        Signer::Keyless { identity, issuer } => {
            let policy = VerificationPolicy::new(identity.as_str(), issuer);
            sigstore_verify::verify(hash, &bundle, &policy, &root()?).map_err(unverified)?;
        }
    }
    let statement: Statement = serde_json::from_slice(envelope.payload.as_bytes()).map_err(unreadable)?;
    if envelope.payload_type != STATEMENT || statement.predicate_type != predicate_type {
        return Err(Error::mismatch("it is another kind of statement", predicate_type, statement.predicate_type));
    }
    if !statement.matches_sha256(&hash) {
        return Err(Error::refused("it is about another image"));
    }
    Ok(envelope.payload.as_bytes().to_vec())
}

pub(crate) fn key_of(pem: &str) -> Result<VerificationKey> {
    let unusable = |cause: &dyn Display| Error::refused(format!("the public key cannot be used: {cause}"));
    VerificationKey::from_spki(&DerPublicKey::from_pem(pem).map_err(|error| unusable(&error))?)
        .map_err(|error| unusable(&error))
}

fn trusted_root() -> Result<TrustedRoot> {
    let root = match std::env::var_os(ROOT_VARIABLE) {
        Some(path) => TrustedRoot::from_file(path),
        None => TrustedRoot::from_json(SIGSTORE_PRODUCTION_TRUSTED_ROOT),
    };
    root.map_err(|error| {
        Error::usage(format!("cannot read Sigstore's trust root: {error}")).hint(format!("check `{ROOT_VARIABLE}`"))
    })
}

fn unreadable(cause: impl Display) -> Error {
    Error::refused(format!("it is no signed statement: {cause}"))
}

fn unverified(cause: impl Display) -> Error {
    Error::refused(format!("its signature does not verify: {cause}"))
}

#[cfg(test)]
mod tests {
    use base64::Engine as _;
    use base64::engine::general_purpose::STANDARD;
    use serde_json::{Value, json};
    use sigstore_verify::trust_root::SIGSTORE_STAGING_TRUSTED_ROOT;

    use super::*;

    const PUBLIC: &[u8] = include_bytes!("../tests/bundles/rekor-1.json");
    const STAGING: &[u8] = include_bytes!("../tests/bundles/rekor-2.json");
    const WORKFLOW: &str =
        "https://github.com/prefix-dev/sigstore-example/.github/workflows/action.yaml@refs/heads/main";
    const PREDICATE: &str = "https://schemas.conda.org/attestations-publish-1.schema.json";

    fn subject() -> Digest {
        Digest::from_hex("54303491a8418fbed24344b513546182c29b43bf282ceb433af65e2299f9271f").unwrap()
    }

    fn keyless(identity: &str, issuer: &str) -> Signer {
        Signer::Keyless { identity: identity.into(), issuer: issuer.into() }
    }

    #[test]
    fn a_workflows_public_bundle_verifies_for_its_own_signer_subject_and_kind_alone() {
        let signer = keyless(WORKFLOW, WORKFLOW_ISSUER);
        let statement: Value = serde_json::from_slice(&verify(&signer, PUBLIC, subject(), PREDICATE).unwrap()).unwrap();
        assert_eq!(statement["predicateType"], PREDICATE);
        for other in [
            keyless(&WORKFLOW.replace("main", "mai"), WORKFLOW_ISSUER),
            keyless(WORKFLOW, "https://issuer.invalid"),
            Signer::Unsigned,
        ] {
            assert!(verify(&other, PUBLIC, subject(), PREDICATE).is_err(), "{other:?}");
        }
        assert!(verify(&signer, PUBLIC, Digest::of(""), PREDICATE).is_err());
        assert!(verify(&signer, PUBLIC, subject(), "https://slsa.dev/provenance/v1").is_err());
    }

    #[test]
    fn an_edited_statement_or_log_entry_is_refused() {
        let sound: Value = serde_json::from_slice(PUBLIC).unwrap();
        let payload = STANDARD.decode(sound["dsseEnvelope"]["payload"].as_str().unwrap()).unwrap();
        for (pointer, value) in [
            ("/dsseEnvelope/payload", json!(STANDARD.encode([payload.as_slice(), b" "].concat()))),
            ("/verificationMaterial/tlogEntries", json!([])),
            ("/verificationMaterial/tlogEntries/0/integratedTime", json!("1700000000")),
            ("/verificationMaterial/tlogEntries/0/inclusionProof/hashes/0", json!(STANDARD.encode([0; 32]))),
        ] {
            let mut edited = sound.clone();
            *edited.pointer_mut(pointer).unwrap() = value;
            let signer = keyless(WORKFLOW, WORKFLOW_ISSUER);
            assert!(verify(&signer, edited.to_string().as_bytes(), subject(), PREDICATE).is_err(), "{pointer}");
        }
    }

    #[test]
    fn a_bundle_of_rekor_2_verifies_under_its_own_trust_root_and_no_other() {
        let bundle = Bundle::from_json(str::from_utf8(STAGING).unwrap()).unwrap();
        let root = TrustedRoot::from_json(SIGSTORE_STAGING_TRUSTED_ROOT).unwrap();
        let hash = Sha256Hash::from_hex(&subject().hex()).unwrap();
        let anyone = sigstore_verify::verify(hash, &bundle, &VerificationPolicy::any_identity(), &root).unwrap();
        let signer = keyless(&anyone.identity().unwrap().to_string(), anyone.issuer().unwrap());
        assert!(verify_under(|| Ok(root), &signer, STAGING, subject(), PREDICATE).is_ok());
        assert!(verify(&signer, STAGING, subject(), PREDICATE).is_err());
    }
}
