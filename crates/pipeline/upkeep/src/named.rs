//! Finds the records that a command's argument names: `IMAGE@VERSION` or `[REPOSITORY@]DIGEST`. A version, or the
//! digest of its index, names a record for each of its platforms.

use catalog::{Catalog, Record};
use names::{Platform, Reference};
use report::{Error, Result};

/// Gives the one for `platform`. Without that, this machine's comes first.
pub fn named_record<'a>(catalog: &'a Catalog, release: &str, platform: Option<Platform>) -> Result<&'a Record> {
    let records = named_records(catalog, release, platform.as_slice())?;
    Ok(records.iter().find(|record| !record.platform.is_foreign()).unwrap_or(&records[0]))
}

/// Gives at least one record. `platforms` can narrow them, and a tracked release comes before a local one.
pub fn named_records<'a>(catalog: &'a Catalog, release: &str, platforms: &[Platform]) -> Result<Vec<&'a Record>> {
    let Named { records, others } = Named::find(catalog, release, platforms)?;
    if let Some(local) = others.first() {
        eprintln!("note: `{release}` is the tracked release; the local one is `{}`", local.reference());
    }
    Ok(records)
}

/// For what cannot be taken back, the name must mean the bytes of one release and no others.
pub(crate) fn only_records<'a>(catalog: &'a Catalog, release: &str, platforms: &[Platform]) -> Result<Vec<&'a Record>> {
    let Named { records, others } = Named::find(catalog, release, platforms)?;
    if others.is_empty() {
        return Ok(records);
    }
    let listed: String = records.iter().chain(&others).map(|record| format!("\n  {}", record.reference())).collect();
    Err(Error::refused(format!("`{release}` names both a tracked and a local release{listed}"))
        .hint("nothing was changed; give the digest of the one that you mean"))
}

struct Named<'a> {
    records: Vec<&'a Record>,
    /// These local releases have the same name as the tracked one, and other bytes.
    others: Vec<&'a Record>,
}

impl<'a> Named<'a> {
    fn find(catalog: &'a Catalog, release: &str, platforms: &[Platform]) -> Result<Self> {
        let address = release.parse::<Reference>().ok();
        let has_digest = |record: &Record, digest| match &address {
            Some(address) => address.digest == digest && catalog.is_in(record, &address.repository),
            None => release == digest.to_string(),
        };
        let mut found: Vec<&Record> = Vec::new();
        for record in catalog.records() {
            if has_digest(record, record.manifest_digest) {
                found.push(record);
            } else if release == format!("{}@{}", record.image, record.version) || has_digest(record, record.tagged()) {
                found.extend(catalog.members(record));
            }
        }
        let Some(first) = found.first().copied() else {
            return Err(Error::refused(format!("`{release}` names no release"))
                .hint("give `IMAGE@VERSION` or a digest; `cargo xtask catalog list` shows the releases"));
        };
        found.retain(|record| platforms.is_empty() || platforms.contains(&record.platform));
        found.sort_by_key(|record| (record.published.is_local(), record.platform));
        found.dedup_by_key(|record| record.reference());
        let Some(is_local) = found.first().map(|record| record.published.is_local()) else {
            return Err(Error::refused(format!("`{release}` has no image for `{}`", platforms[0]))
                .hint(format!("give `--platform {}`, or leave the flag out", first.platform)));
        };
        let (records, mut others): (Vec<&Record>, Vec<&Record>) =
            found.into_iter().partition(|record| record.published.is_local() == is_local);
        others.retain(|other| records.iter().all(|record| record.manifest_digest != other.manifest_digest));
        Ok(Self { records, others })
    }
}
