//! The commands that add to a release, and build nothing.

use catalog::Record;
use names::Reference;
use orchestrator::handover;
use publish::sign;
use report::Result;
use serde_json::{Value, json};
use upkeep::promote;

use super::announce::scan_lines;
use super::catalog::find_all;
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
        let records = find_all(project, &catalog, &self.release)?;
        let Self { registry, private, signer, scan, allow_unscanned, .. } = self;
        let options =
            promote::Options { registry, private, trusted: signer.trusted()?, scan: scan.options(), allow_unscanned };
        project.emulate(&records.iter().map(|record| record.platform).collect::<Vec<_>>())?;
        let all = promote::promote(&project.pipeline()?, &records, options)?;
        let catalog = project.catalog()?;
        let mut lines = Vec::new();
        let mut summaries = Vec::new();
        for (record, promoted) in records.iter().zip(&all) {
            let reference = Reference { repository: promoted.place.repository.clone(), digest: record.manifest_digest };
            let state = if promoted.is_new { "promoted" } else { "already promoted" };
            lines.extend([
                format!("{} {} is {state}{}", record.image, record.version, record.platform.mention()),
                format!("digest: {reference}"),
                format!("record: {}", promoted.path.display()),
                scan_lines(&promoted.scan),
                format!("proof:  SBOM, scan, acceptance and provenance, {}", catalog.signed_by(record)),
            ]);
            summaries.push(json!({
                "image": record.image,
                "version": record.version,
                "platform": record.platform,
                "reference": reference,
                "digest": record.manifest_digest,
                "from": record.reference(),
                "new": promoted.is_new,
                "record": promoted.path.to_string_lossy(),
                "scan": promoted.scan,
                "signers": catalog.signers(record),
            }));
        }
        let mut summary = with_platforms(summaries);
        let newest = records.iter().copied().max_by_key(|record| &record.version).unwrap_or(records[0]);
        if let Some(server) = &newest.server {
            let repository = all[0].place.repository.clone();
            let index = newest.index.clone().filter(|_| catalog.has_exact_tag(newest, &repository));
            let copy = Record { repository, index, ..newest.clone() };
            let path = handover::write_server_json(&project.context.outputs, &copy, server)?;
            lines.push(format!("listing: {}", path.display()));
            summary["server_json"] = path.to_string_lossy().into();
        }
        print(project, &summary, lines)
    }
}

/// Gives the first platform's summary, with all of them under `platforms`.
fn with_platforms(summaries: Vec<Value>) -> Value {
    let mut summary = summaries[0].clone();
    summary["platforms"] = summaries.into();
    summary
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
        let records = find_all(project, &catalog, &self.release)?;
        let signing = publish::signer::signing(&project.context, self.sign_key.as_deref(), self.keyless)?;
        let mut lines = Vec::new();
        let mut summaries = Vec::new();
        for record in records {
            let signed = sign::sign(&project.context, record, &signing)?;
            let already = if signed.is_new { "" } else { "already " };
            let Record { image, version, platform, .. } = record;
            lines.extend([
                format!("{image} {version}{} is {already}{}", platform.mention(), signing.signer),
                format!("digest: {}", record.reference()),
                format!("record: {}", signed.path.display()),
            ]);
            summaries.push(json!({
                "image": image,
                "version": version,
                "platform": platform,
                "reference": record.reference(),
                "digest": record.manifest_digest,
                "new": signed.is_new,
                "record": signed.path.to_string_lossy(),
                "signer": signing.signer,
                "copies": catalog.copies(record),
            }));
        }
        print(project, &with_platforms(summaries), lines)
    }
}
