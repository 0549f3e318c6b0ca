//! Signatures, made and checked by cosign as Sigstore bundles. cosign never talks to the registry.

use std::path::Path;
use std::process::Command;

use catalog::{Digest, Signer};
use report::{Error, Result};

use crate::project::Project;
use crate::{lock, process};

pub const BUNDLE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
pub const WORKFLOW_ISSUER: &str = "https://token.actions.githubusercontent.com";

/// With these, a key's signature needs no public service, and is entered in no public log.
const NO_SERVICES: &str =
    r#"{"mediaType":"application/vnd.dev.sigstore.signingconfig.v0.2+json","rekorTlogConfig":{},"tsaConfig":{}}"#;
const NO_AUTHORITIES: &str = r#"{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}"#;

pub struct Signing {
    pub signer: Signer,
    key: Option<String>,
}

/// The GitHub workflow that is running, as a keyless certificate names it.
pub(super) fn workflow() -> Option<String> {
    Some(format!("{}/{}", std::env::var("GITHUB_SERVER_URL").ok()?, std::env::var("GITHUB_WORKFLOW_REF").ok()?))
}

impl Signing {
    pub const NONE: Self = Self { signer: Signer::Unsigned, key: None };

    /// `key` is a file or a KMS address. It is opened now, so that a wrong password does not cost a build.
    pub fn with_key(project: &Project, key: &str) -> Result<Self> {
        let public_key = process::read(cosign(project, ["public-key", "--key", key])?).map_err(|error| {
            Error::usage(format!("cannot use the signing key: {}", error.message))
                .hint("`cosign generate-key-pair` makes one; give its password in `COSIGN_PASSWORD`")
        })?;
        Ok(Self { signer: Signer::Key { public_key }, key: Some(key.to_owned()) })
    }

    pub fn keyless() -> Result<Self> {
        let identity = workflow().filter(|_| std::env::var_os("ACTIONS_ID_TOKEN_REQUEST_URL").is_some());
        let identity = identity.ok_or_else(|| {
            Error::usage("`--keyless` needs a GitHub workflow with `id-token: write`")
                .hint("use `--sign-key` elsewhere")
        })?;
        Ok(Self { signer: Signer::Keyless { identity, issuer: WORKFLOW_ISSUER.into() }, key: None })
    }

    /// The bundle, which has been verified. `None` when unsigned.
    pub fn sign(&self, project: &Project, statement: &[u8], subject: Digest, kind: &str) -> Result<Option<Vec<u8>>> {
        if self.signer == Signer::Unsigned {
            return Ok(None);
        }
        let scratch = project.scratch()?;
        let (folder, bundle) = (scratch.path(), scratch.path().join("bundle.json"));
        let mut command = cosign(project, ["attest-blob", "--yes", "--hash", &subject.hex()])?;
        command.arg("--bundle").arg(&bundle);
        give(&mut command, folder, "statement", statement)?;
        if let Some(key) = &self.key {
            give(command.args(["--key", key]), folder, "signing-config", NO_SERVICES)?;
            give(&mut command, folder, "trusted-root", NO_AUTHORITIES)?;
        }
        process::read(command)?;
        let bundle = fs_err::read(bundle)?;
        verify(project, &self.signer, &bundle, subject, kind).map(|()| Some(bundle))
    }
}

pub fn verify(project: &Project, signer: &Signer, bundle: &[u8], subject: Digest, kind: &str) -> Result<()> {
    let scratch = project.scratch()?;
    let mut command = cosign(project, ["verify-blob-attestation", "--digestAlg=sha256", "--digest", &subject.hex()])?;
    give(command.args(["--type", kind]), scratch.path(), "bundle", bundle)?;
    match signer {
        Signer::Unsigned => return Err(Error::refused("it has a signature, and the record names no signer")),
        Signer::Key { public_key } => {
            give(command.arg("--insecure-ignore-tlog"), scratch.path(), "key", public_key)?;
            give(&mut command, scratch.path(), "trusted-root", NO_AUTHORITIES)?;
        }
        Signer::Keyless { identity, issuer } => {
            command.args(["--certificate-identity", identity, "--certificate-oidc-issuer", issuer]);
        }
    }
    process::read(command).map(drop).map_err(|error| {
        let cause = error.message.lines().last().unwrap_or_default().trim_start_matches([' ', '|']);
        Error::refused(format!(
            "its signature does not verify: {}",
            cause.trim_start_matches("error during command execution: ")
        ))
    })
}

fn cosign<const N: usize>(project: &Project, arguments: [&str; N]) -> Result<Command> {
    let mut command = Command::new(lock::install_tools(project, "signer")?.join("cosign"));
    command.args(arguments);
    Ok(command)
}

/// Passes `content` as the file of `--option`.
fn give(command: &mut Command, folder: &Path, option: &str, content: impl AsRef<[u8]>) -> Result<()> {
    fs_err::write(folder.join(option), content)?;
    command.arg(format!("--{option}")).arg(folder.join(option));
    Ok(())
}
