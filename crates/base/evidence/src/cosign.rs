//! Signatures, made and checked by cosign as Sigstore bundles. cosign never talks to the registry.

use std::path::{Path, PathBuf};
use std::process::Command;

use base64::Engine as _;
use catalog::Signer;
use names::Digest;
use report::{Error, Result};
use serde::Deserialize;
use support::process;

pub const BUNDLE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
pub const WORKFLOW_ISSUER: &str = "https://token.actions.githubusercontent.com";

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

/// Earlier ones cannot verify a bundle by its subject's digest.
const OLDEST_MAJOR_VERSION: u32 = 3;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    /// Such as `v3.0.4`, or `devel` for a packager's build.
    git_version: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bundle {
    dsse_envelope: Envelope,
    verification_material: Material,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Material {
    timestamp_verification_data: Option<Timestamps>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Timestamps {
    /// Protobuf's JSON leaves an empty list out.
    #[serde(default)]
    rfc3161_timestamps: Vec<serde::de::IgnoredAny>,
}

impl Bundle {
    fn has_signed_timestamp(&self) -> bool {
        let timestamps = self.verification_material.timestamp_verification_data.as_ref();
        timestamps.is_some_and(|timestamps| !timestamps.rfc3161_timestamps.is_empty())
    }
}

#[derive(Deserialize)]
struct Envelope {
    /// The statement, in Base64.
    payload: String,
}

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
        cosign.verify(&self.signer, &bundle, subject, kind)?;
        Ok(Some(bundle))
    }
}

impl Cosign {
    /// Refuses a version that would fail on a good signature.
    pub fn check_version(&self) -> Result<()> {
        let answer = run(self.command(["version", "--json"]))?;
        let Version { git_version } = serde_json::from_str(&answer).map_err(|error| {
            Error::environment(format!("cannot read the version of `{}`: {error}", self.0.display()))
        })?;
        let major = git_version.trim_start_matches('v').split('.').next().and_then(|major| major.parse::<u32>().ok());
        if major.is_some_and(|major| major < OLDEST_MAJOR_VERSION) {
            return Err(Error::environment(format!("`{}` is cosign {git_version}", self.0.display())));
        }
        Ok(())
    }

    /// Gives the statement, if `signer` has signed it and it is of this kind and about `subject`.
    pub fn verify(&self, signer: &Signer, bundle: &[u8], subject: Digest, kind: &str) -> Result<Vec<u8>> {
        let unreadable = |cause: &dyn std::fmt::Display| Error::refused(format!("it is no signed statement: {cause}"));
        let parsed: Bundle = serde_json::from_slice(bundle).map_err(|error| unreadable(&error))?;
        let scratch = tempfile::tempdir()?;
        let mut command = self.command(["verify-blob-attestation", "--digestAlg=sha256", "--digest", &subject.hex()]);
        give(command.args(["--type", kind]), scratch.path(), "bundle", bundle)?;
        match signer {
            Signer::Unsigned => return Err(Error::refused("it has a signature, and the record names no signer")),
            Signer::Key { public_key } => {
                give(command.arg("--insecure-ignore-tlog"), scratch.path(), "key", public_key)?;
                give(&mut command, scratch.path(), "trusted-root", NO_AUTHORITIES)?;
            }
            Signer::Keyless { identity, issuer } => {
                command.args(["--certificate-identity", identity, "--certificate-oidc-issuer", issuer]);
                // An entry of Rekor v2 has no time of its own, and cosign before 3.0.5 does not then take the timestamp.
                command.args(parsed.has_signed_timestamp().then_some("--use-signed-timestamps"));
            }
        }
        // Only a verdict refuses a signature. A cosign that hangs has given none.
        let output = process::run(&mut command, b"", process::SHORT_RUN)?;
        let status = output.status.ok_or_else(|| {
            Error::environment(format!("`cosign` did not finish within {} s", process::SHORT_RUN.as_secs()))
                .hint(NETWORK_HINT)
        })?;
        if !status.success() {
            let cause = output.stderr.trim().lines().last().unwrap_or_default();
            let cause = cause.trim_start_matches("error during command execution: ");
            return Err(Error::refused(format!("its signature does not verify: {cause}")));
        }
        base64::engine::general_purpose::STANDARD
            .decode(parsed.dsse_envelope.payload)
            .map_err(|error| unreadable(&error))
    }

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
