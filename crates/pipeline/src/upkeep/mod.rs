//! What happens to releases afterwards. Nothing here builds or runs an image.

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
use store::Outputs;

use crate::failure;

/// From `IMAGE@VERSION` or `[REPOSITORY@]DIGEST`. Where both have it, the tracked record comes before the local one.
pub fn named_record<'a>(catalog: &'a Catalog, release: &str) -> Result<&'a Record> {
    let is_named = |record: &&Record| {
        let by_version = format!("{}@{}", record.image, record.version);
        [record.reference().to_string(), record.manifest_digest.to_string(), by_version]
            .iter()
            .any(|name| name == release)
    };
    let as_copy = || catalog.record(&release.parse().ok()?);
    let record = catalog.records().find(is_named).or_else(as_copy).ok_or_else(|| {
        Error::refused(format!("`{release}` has no record"))
            .hint("give `IMAGE@VERSION` or a digest; `cargo xtask catalog list` shows the releases")
    })?;
    if let Some(other) =
        catalog.records().filter(is_named).find(|other| other.manifest_digest != record.manifest_digest)
    {
        eprintln!(
            "warning: `{release}` means `{}`; a local release has that version too, as `{}`",
            record.reference(),
            other.reference()
        );
    }
    Ok(record)
}

/// What `promote` and `sign` ask of a release: it is in a registry, is not withdrawn, and has not failed.
fn refuse_unfit(outputs: &Outputs, catalog: &Catalog, record: &Record) -> Result<()> {
    catalog.index().refuse_withdrawn(record.manifest_digest)?;
    if record.published.is_local() {
        return Err(Error::refused(format!("{} is a local release", title(record)))
            .hint(format!("publish it first, with `cargo xtask release {} --registry HOST/NAMESPACE`", record.image)));
    }
    catalog.refuse_unproven(record.manifest_digest)?;
    failure::refuse(outputs, record)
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
