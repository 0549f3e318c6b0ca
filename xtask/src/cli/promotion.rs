//! The commands that add to a release, and build nothing.

use catalog::Record;
use names::Reference;
use orchestrator::handover;
use publish::sign;
use report::Result;
use serde_json::json;
use upkeep::promote;

use super::announce::scan_lines;
use super::catalog::find;
use super::flags::{Scanning, Trusting};
use super::print;
use crate::project::Project;

#[derive(clap::Args)]
pub struct Promote {
    /// `IMAGE` for its accepted release, `IMAGE@VERSION`, or `[REPOSITORY@]DIGEST`
    release: String,
    /// Copy it here
    #[arg(long, value_name = "HOST/NAMESPACE")]
    registry: String,
    /// Read the copy back with your login, and not anonymously
    #[arg(long)]
    private: bool,
    #[command(flatten)]
    signer: Trusting,
    #[command(flatten)]
    scan: Scanning,
    /// Promote even if today's scan cannot run, or is partial. The promotion shows it
    #[arg(long)]
    allow_unscanned: bool,
}

impl Promote {
    pub fn run(self, project: &Project) -> Result<()> {
        let catalog = project.catalog()?;
        let record = find(project, &catalog, &self.release)?;
        let Self { registry, private, signer, scan, allow_unscanned, .. } = self;
        let options =
            promote::Options { registry, private, trusted: signer.trusted()?, scan: scan.options(), allow_unscanned };
        let promoted = promote::promote(&project.pipeline()?, record, options)?;
        let reference = Reference { repository: promoted.place.repository, digest: record.manifest_digest };
        let state = if promoted.is_new { "promoted" } else { "already promoted" };
        let mut lines = vec![
            format!("{} {} is {state}", record.image, record.version),
            format!("digest: {reference}"),
            format!("record: {}", promoted.path.display()),
            scan_lines(&promoted.scan),
            format!("proof:  SBOM, scan, acceptance and provenance, {}", catalog.signed_by(record)),
        ];
        let mut summary = json!({
            "image": record.image,
            "version": record.version,
            "reference": reference,
            "digest": record.manifest_digest,
            "from": record.reference(),
            "new": promoted.is_new,
            "record": promoted.path.to_string_lossy(),
            "scan": promoted.scan,
            "signers": catalog.signers(record),
        });
        if let Some(server) = &record.server {
            let copy = Record { repository: reference.repository, ..record.clone() };
            let path = handover::write_server_json(&project.context.outputs, &copy, server)?;
            lines.push(format!("listing: {}", path.display()));
            summary["server_json"] = path.to_string_lossy().into();
        }
        print(project, &summary, lines)
    }
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("signing").required(true)))]
pub struct Sign {
    /// `IMAGE` for its accepted release, `IMAGE@VERSION`, or `[REPOSITORY@]DIGEST`
    release: String,
    /// Sign with this cosign key, a file or a KMS address
    #[arg(long, value_name = "KEY", group = "signing")]
    sign_key: Option<String>,
    /// Sign as the GitHub workflow that is running
    #[arg(long, group = "signing")]
    keyless: bool,
}

impl Sign {
    pub fn run(self, project: &Project) -> Result<()> {
        let catalog = project.catalog()?;
        let record = find(project, &catalog, &self.release)?;
        let signing = publish::signer::signing(&project.context, self.sign_key.as_deref(), self.keyless)?;
        let signed = sign::sign(&project.context, record, &signing)?;
        let already = if signed.is_new { "" } else { "already " };
        let lines = [
            format!("{} {} is {already}{}", record.image, record.version, signing.signer),
            format!("digest: {}", record.reference()),
            format!("record: {}", signed.path.display()),
        ];
        let summary = json!({
            "image": record.image,
            "version": record.version,
            "reference": record.reference(),
            "digest": record.manifest_digest,
            "new": signed.is_new,
            "record": signed.path.to_string_lossy(),
            "signer": signing.signer,
            "copies": catalog.copies(record),
        });
        print(project, &summary, lines)
    }
}
