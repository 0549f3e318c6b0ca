//! The signer that a reader trusts, and what such a reader can check with nothing but the registry.

use std::path::Path;

use catalog::{Entry, EvidenceKind, Signer};
use names::{Digest, ImageName, Platform};
use oci::Manifest;
use report::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::bundle;
use crate::referrer::{self, Referrers};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trusted {
    /// PEM.
    Key(String),
    /// A GitHub workflow, as its keyless certificate names it.
    Identity(String),
}

impl Trusted {
    pub fn read_key(path: &Path) -> Result<Self> {
        let hint = "give the publisher's public key, such as `cosign.pub`";
        let text = fs_err::read_to_string(path).map_err(|error| Error::usage(error.to_string()).hint(hint))?;
        let Some(start) = text.find("-----BEGIN PUBLIC KEY-----") else {
            return Err(Error::usage(format!("`{}` holds no public key in PEM", path.display())).hint(hint));
        };
        if text.matches("-----BEGIN ").count() > 1 {
            return Err(Error::usage(format!("`{}` holds several keys", path.display())).hint("give a file with one"));
        }
        let lines = text[start..].lines().map(str::trim).filter(|line| !line.is_empty());
        Ok(Self::Key(lines.map(|line| format!("{line}\n")).collect()))
    }

    /// `None` for a signer that a reader cannot name.
    pub fn of(signer: &Signer) -> Option<Self> {
        match signer.clone() {
            Signer::Key { public_key } => Some(Self::Key(public_key)),
            Signer::Keyless { identity, issuer } if issuer == bundle::WORKFLOW_ISSUER => Some(Self::Identity(identity)),
            _ => None,
        }
    }

    pub fn signer(&self) -> Signer {
        match self.clone() {
            Self::Key(public_key) => Signer::Key { public_key },
            Self::Identity(identity) => Signer::Keyless { identity, issuer: bundle::WORKFLOW_ISSUER.into() },
        }
    }

    pub fn is(&self, signer: &Signer) -> bool {
        match (self, signer) {
            (Self::Key(trusted), Signer::Key { public_key }) => {
                trusted.split_whitespace().collect::<String>() == public_key.split_whitespace().collect::<String>()
            }
            (Self::Identity(trusted), Signer::Keyless { identity, issuer }) => {
                trusted == identity && issuer == bundle::WORKFLOW_ISSUER
            }
            _ => false,
        }
    }
}

#[derive(Deserialize)]
struct Statement<P> {
    subject: [Subject; 1],
    predicate: P,
}

#[derive(Deserialize)]
struct Subject {
    /// The repository that it was released to.
    name: String,
}

#[derive(Deserialize)]
struct TestResult {
    result: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Provenance {
    build_definition: BuildDefinition,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BuildDefinition {
    external_parameters: Parameters,
}

#[derive(Deserialize)]
struct Parameters {
    image: ImageName,
    #[serde(default)]
    platform: Platform,
    offer: Option<Digest>,
}

impl Referrers<'_> {
    /// Refuses unless `trusted` has signed that this digest passed acceptance, and that it is the image which the
    /// catalog's `entry` says.
    pub fn verify(&self, entry: &Entry, trusted: &Trusted) -> Result<()> {
        // The runner knows an image in the engine by this id.
        let config = self.repository.existing_manifest(self.subject)?.config()?.digest;
        if config != entry.config_digest {
            return Err(Error::mismatch("the catalog gives it another config", config, entry.config_digest));
        }
        let signer = trusted.signer();
        self.find(&signer, EvidenceKind::Acceptance, |statement| check_acceptance(&statement))?;
        self.find(&signer, EvidenceKind::Provenance, |statement| check_provenance(&statement, entry))
    }

    /// One statement of this kind must be the signer's and pass `check`. Others may have attached their own.
    fn find<P: DeserializeOwned>(
        &self,
        signer: &Signer,
        kind: EvidenceKind,
        check: impl Fn(Statement<P>) -> Result<()>,
    ) -> Result<()> {
        let mut refusal = Error::refused(format!("it has no signed {}", kind.name()));
        let Some(predicate) = referrer::predicate_type(kind) else { return Err(refusal) };
        for referrer in self.of_type(bundle::MEDIA_TYPE).filter(|referrer| predicate_of(referrer) == Some(predicate)) {
            match self.statement(signer, referrer, predicate).and_then(&check) {
                Err(error) if error.kind == report::Kind::Refused => refusal = error.within(kind.name()),
                outcome => return outcome,
            }
        }
        Err(refusal)
    }

    fn statement<P: DeserializeOwned>(
        &self,
        signer: &Signer,
        referrer: &Manifest,
        predicate: &str,
    ) -> Result<Statement<P>> {
        let statement = bundle::verify(signer, &self.content(referrer)?, self.subject, predicate)?;
        serde_json::from_slice(&statement).map_err(|error| Error::refused(format!("it cannot be read: {error}")))
    }
}

fn check_acceptance(statement: &Statement<TestResult>) -> Result<()> {
    match statement.predicate.result.as_str() {
        "PASSED" => Ok(()),
        other => Err(Error::mismatch("its result", "PASSED", other)),
    }
}

fn check_provenance(statement: &Statement<Provenance>, entry: &Entry) -> Result<()> {
    let Parameters { image, platform, offer } = &statement.predicate.build_definition.external_parameters;
    if *image != entry.image {
        return Err(Error::mismatch("the catalog calls it another image", image, &entry.image));
    }
    if *platform != entry.platform {
        return Err(Error::mismatch("the catalog gives it another platform", platform, entry.platform));
    }
    if offer.is_some() && *offer != entry.offer() {
        return Err(Error::refused("the catalog gives it other needs or tools"));
    }
    let [Subject { name: repository }] = &statement.subject;
    if *repository != entry.reference.repository {
        return Err(Error::mismatch(
            "the catalog gives it another repository",
            repository,
            &entry.reference.repository,
        ));
    }
    Ok(())
}

fn predicate_of(referrer: &Manifest) -> Option<&str> {
    let annotations = referrer.as_image().ok()?.annotations().as_ref()?;
    annotations.get(referrer::PREDICATE_ANNOTATION).map(String::as_str)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_signed_failure_is_no_acceptance() {
        let check = |result: &str| {
            let statement = json!({ "subject": [{ "name": "a" }], "predicate": { "result": result } });
            check_acceptance(&serde_json::from_value(statement).unwrap()).is_ok()
        };
        assert_eq!(["PASSED", "WARNED", "FAILED"].map(check), [true, false, false]);
    }

    #[test]
    fn a_key_is_the_same_however_it_was_saved_and_a_private_one_is_refused() {
        let read = |text: &str| {
            let file = tempfile::NamedTempFile::new().unwrap();
            fs_err::write(file.path(), text).unwrap();
            Trusted::read_key(file.path())
        };
        let clean = "-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----\n";
        let saved = format!("\u{feff}{}\r\n", clean.replace('\n', " \r\n"));
        assert_eq!(read(&saved), Ok(Trusted::Key(clean.into())));
        assert!(read(&clean.repeat(2)).unwrap_err().message.ends_with("holds several keys"));
        assert_eq!(read(&clean.replace("PUBLIC", "PRIVATE")).unwrap_err().kind, report::Kind::Usage);
    }
}
