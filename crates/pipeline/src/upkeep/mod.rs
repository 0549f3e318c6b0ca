//! What happens to releases afterwards. Nothing here builds or runs an image.

pub mod audit;
pub mod check;
pub mod diff;
pub mod gc;
pub mod retire;
pub mod status;

use catalog::{Catalog, Record};
use report::{Error, Result};

/// From `IMAGE@VERSION` or `[REPOSITORY@]DIGEST`. Where both have it, the tracked record comes before the local one.
pub fn named_record<'a>(catalog: &'a Catalog, release: &str) -> Result<&'a Record> {
    let is_named = |record: &&Record| {
        let by_version = format!("{}@{}", record.image, record.version);
        [record.reference().to_string(), record.manifest_digest.to_string(), by_version]
            .iter()
            .any(|name| name == release)
    };
    catalog.records().find(is_named).ok_or_else(|| {
        Error::refused(format!("`{release}` has no record"))
            .hint("give `IMAGE@VERSION` or a digest; `cargo xtask catalog list` shows the releases")
    })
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
