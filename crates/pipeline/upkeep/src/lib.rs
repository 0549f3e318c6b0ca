//! Upkeep is what happens to releases afterwards. Nothing here builds an image.

pub mod audit;
pub mod check;
pub mod diff;
pub mod gc;
pub mod promote;
pub mod retire;
pub mod status;

use catalog::{Catalog, Record};
use report::{Error, Result};

/// A name is `IMAGE@VERSION` or `[REPOSITORY@]DIGEST`. A tracked record comes before a local one.
pub fn named_record<'a>(catalog: &'a Catalog, release: &str) -> Result<&'a Record> {
    let records = records_named(catalog, release)?;
    if let Some(local) = records.iter().find(|other| other.manifest_digest != records[0].manifest_digest) {
        eprintln!("note: `{release}` is the tracked release; the local one is `{}`", local.reference());
    }
    Ok(records[0])
}

/// For what cannot be taken back, the name must mean the bytes of one release and no others.
fn only_record<'a>(catalog: &'a Catalog, release: &str) -> Result<&'a Record> {
    let records = records_named(catalog, release)?;
    if records.iter().all(|other| other.manifest_digest == records[0].manifest_digest) {
        return Ok(records[0]);
    }
    let listed: String = records.iter().map(|record| format!("\n  {}", record.reference())).collect();
    Err(Error::refused(format!("`{release}` names both a tracked and a local release{listed}"))
        .hint("nothing was changed; give the digest of the one that you mean"))
}

/// Gives at least one record, and the tracked ones first.
fn records_named<'a>(catalog: &'a Catalog, release: &str) -> Result<Vec<&'a Record>> {
    let at_address = release.parse().ok().and_then(|reference| catalog.record(&reference));
    let is_named = |record: &&Record| {
        release == format!("{}@{}", record.image, record.version) || release == record.manifest_digest.to_string()
    };
    let records: Vec<&Record> = catalog.records().filter(is_named).chain(at_address).collect();
    if records.is_empty() {
        return Err(Error::refused(format!("`{release}` names no release"))
            .hint("give `IMAGE@VERSION` or a digest; `cargo xtask catalog list` shows the releases"));
    }
    Ok(records)
}
