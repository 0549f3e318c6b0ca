//! Signatures, made by cosign as Sigstore bundles. cosign never talks to the registry.

use std::path::{Path, PathBuf};
use std::process::Command;

use catalog::Signer;
use names::Digest;
use report::{Error, Result};
use support::process;

use crate::bundle::{self, WORKFLOW_ISSUER};

/// With these, a key's signature needs no public service, and is entered in no public log.
const NO_SERVICES: &str =
    r#"{"mediaType":"application/vnd.dev.sigstore.signingconfig.v0.2+json","rekorTlogConfig":{},"tsaConfig":{}}"#;
const NO_AUTHORITIES: &str = r#"{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}"#;

const NETWORK_HINT: &str = "check that it reaches its key service and Sigstore, then run the command again";

pub struct Signing {
    pub signer: Signer,
    key: Option<String>,
    /// `None` when unsigned.
    cosign: Option<Cosign>,
}

/// The program.
pub struct Cosign(pub PathBuf);

/// The GitHub workflow that is running, as a keyless certificate names it.
pub(super) fn workflow() -> Option<String> {
    Some(format!("{}/{}", std::env::var("GITHUB_SERVER_URL").ok()?, std::env::var("GITHUB_WORKFLOW_REF").ok()?))
}

impl Signing {
    pub const NONE: Self = Self { signer: Signer::Unsigned, key: None, cosign: None };

    /// `key` is a file or a KMS address. It is opened now, so that a wrong password does not cost a build.
    pub fn with_key(cosign: Cosign, key: &str) -> Result<Self> {
        let public_key = run(cosign.command(["public-key", "--key", key])).map_err(|error| {
            Error::usage(format!("cannot use the signing key: {}", error.message))
                .hint("`cosign generate-key-pair` makes one; give its password in `COSIGN_PASSWORD`")
        })?;
        Ok(Self { signer: Signer::Key { public_key }, key: Some(key.to_owned()), cosign: Some(cosign) })
    }

    /// `cosign` is asked for only in a workflow that can sign.
    pub fn keyless(cosign: impl FnOnce() -> Result<Cosign>) -> Result<Self> {
        let identity = workflow().filter(|_| std::env::var_os("ACTIONS_ID_TOKEN_REQUEST_URL").is_some());
        let identity = identity.ok_or_else(|| {
            Error::usage("`--keyless` needs a GitHub workflow with `id-token: write`")
                .hint("use `--sign-key` elsewhere")
        })?;
        Ok(Self {
            signer: Signer::Keyless { identity, issuer: WORKFLOW_ISSUER.into() },
            key: None,
            cosign: Some(cosign()?),
        })
    }

    /// The bundle, which has been verified. `None` when unsigned.
    pub(crate) fn sign(&self, statement: &[u8], subject: Digest, kind: &str) -> Result<Option<Vec<u8>>> {
        let Some(cosign) = &self.cosign else { return Ok(None) };
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path();
        let bundle = scratch.path().join("bundle.json");
        let mut command = cosign.command(["attest-blob", "--yes", "--hash", &subject.hex()]);
        command.arg("--bundle").arg(&bundle);
        give(&mut command, folder, "statement", statement)?;
        if let Some(key) = &self.key {
            give(command.args(["--key", key]), folder, "signing-config", NO_SERVICES)?;
            give(&mut command, folder, "trusted-root", NO_AUTHORITIES)?;
        }
        run(command)?;
        let bundle = fs_err::read(bundle)?;
        bundle::verify(&self.signer, &bundle, subject, kind)?;
        Ok(Some(bundle))
    }
}

impl Cosign {
    fn command<const N: usize>(&self, arguments: [&str; N]) -> Command {
        let mut command = Command::new(&self.0);
        command.args(arguments);
        command
    }
}

fn run(command: Command) -> Result<String> {
    process::read_within(command, process::SHORT_RUN).map_err(|error| {
        let hint = error.hint.clone().unwrap_or(NETWORK_HINT.to_owned());
        error.hint(hint)
    })
}

/// Passes `content` as the file of `--option`.
fn give(command: &mut Command, folder: &Path, option: &str, content: impl AsRef<[u8]>) -> Result<()> {
    fs_err::write(folder.join(option), content)?;
    command.arg(format!("--{option}")).arg(folder.join(option));
    Ok(())
}
