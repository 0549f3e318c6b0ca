//! What happens to releases afterwards. Nothing here builds an image.

pub mod audit;
pub mod check;
pub mod diff;
pub mod gc;
mod holding;
pub mod promote;
pub mod retire;
pub mod sign;
pub mod status;

use catalog::{Catalog, Place, Record};
use report::{Error, Result};

/// From `IMAGE@VERSION` or `[REPOSITORY@]DIGEST`. Where both have it, the tracked record comes before the local one.
pub fn named_record<'a>(catalog: &'a Catalog, release: &str) -> Result<&'a Record> {
    let records = records_named(catalog, release)?;
    if let Some(local) = records.iter().find(|other| other.manifest_digest != records[0].manifest_digest) {
        eprintln!("note: `{release}` is the tracked release; the local one is `{}`", local.reference());
    }
    Ok(records[0])
}

/// The same, for what cannot be taken back: the name must mean the bytes of one release and no others.
fn only_record<'a>(catalog: &'a Catalog, release: &str) -> Result<&'a Record> {
    let records = records_named(catalog, release)?;
    if records.iter().all(|other| other.manifest_digest == records[0].manifest_digest) {
        return Ok(records[0]);
    }
    let listed: String = records.iter().map(|record| format!("\n  {}", record.reference())).collect();
    Err(Error::refused(format!("`{release}` names both a tracked and a local release{listed}"))
        .hint("nothing was changed; give the digest of the one that you mean"))
}

/// At least one, and tracked ones first.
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

/// One registry's trouble does not keep `action` from the others. The error has a line for each that failed.
fn at_each(places: &[Place], action: impl Fn(&Place) -> Result<()>) -> Result<()> {
    let errors: Vec<Error> = places.iter().filter_map(|place| action(place).err()).collect();
    let messages: Vec<&str> = errors.iter().map(|error| error.message.as_str()).collect();
    errors.first().map_or(Ok(()), |first| Err(Error { message: messages.join("\n  "), ..first.clone() }))
}

pub fn title(record: &Record) -> String {
    format!("`{}` {}", record.image, record.version)
}

/// A refusal with one indented line for each problem, if there are any.
pub fn refuse_any(what: &str, problems: &[String], hint: &str) -> Result<()> {
    if problems.is_empty() {
        Ok(())
    } else {
        Err(Error::refused(format!("{what}\n  {}", problems.join("\n  "))).hint(hint))
    }
}
