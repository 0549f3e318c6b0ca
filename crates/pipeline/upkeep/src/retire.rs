//! Deprecates or withdraws a release.

use catalog::{Catalog, Lifecycle, Notice, Place, Record, Scope, generated};
use context::Context;
use names::Platform;
use publish::{Target, at_each, tags};
use report::{Error, Result, files};
use serde_json::json;

use crate::named::only_records;

pub struct Request<'a> {
    pub release: &'a str,
    /// Without any, every platform of the release is meant.
    pub platforms: &'a [Platform],
    pub state: fn(Notice) -> Lifecycle,
    pub reason: &'a str,
    pub replacement: Option<&'a str>,
}

pub struct Retired {
    pub records: Vec<Record>,
    /// These releases lie on top of them, and are still in use.
    pub children: Vec<Record>,
}

/// The records are written first, so that lookups are safe even if the registry cannot be reached. Running it again then
/// attaches a withdrawal and moves the alias, in each copy too.
pub fn retire(context: &Context, request: &Request<'_>) -> Result<Retired> {
    if request.reason.trim().is_empty() {
        return Err(Error::usage("the reason is empty").hint("say what users of this release should know"));
    }
    let _lock = context.catalog.lock()?;
    let catalog = context.catalog.read()?;
    let named = only_records(&catalog, request.release, request.platforms)?;
    if request.platforms.is_empty() {
        refuse_shared(request.release, &named)?;
    }
    let records: Vec<Record> = named.iter().map(|record| retired(&catalog, record, request)).collect::<Result<_>>()?;
    for record in &records {
        // Only that line changes, also in a record whose fields this program does not all know.
        let path = catalog.record_path(record);
        let mut fields: serde_json::Value = files::read_json(&path)?;
        fields["lifecycle"] = json!(record.lifecycle);
        files::write_json(&path, &fields)?;
    }
    let first = &records[0];
    generated::write(&context.catalog.read()?, Scope::of(first))?;

    let mut places: Vec<Place> = Vec::new();
    for place in records.iter().flat_map(|record| catalog.places(record)) {
        places.extend((!places.contains(&place)).then_some(place));
    }
    let tell_registry = |place: &Place| {
        let target = Target::at(context, first, place)?;
        for record in &records {
            if let Lifecycle::Withdrawn(notice) = &record.lifecycle {
                target.attach_withdrawal(context, record.manifest_digest, notice)?;
            }
        }
        tags::move_alias(context, &target, first)
    };
    at_each(&places, tell_registry).map_err(|error| {
        error.within("the record was changed, and a registry was not").hint("run the command again")
    })?;
    let children = records.iter().flat_map(|record| catalog.descendants(record));
    let children = children.filter(|child| !child.lifecycle.is_withdrawn()).cloned().collect();
    Ok(Retired { records, children })
}

/// Retiring an image that a version has kept from an earlier one retires it there too, which must be meant.
fn refuse_shared(release: &str, records: &[&Record]) -> Result<()> {
    let newest = records.iter().max_by_key(|record| &record.version).unwrap_or(&records[0]);
    let Some(Record { platform, version, .. }) = records.iter().find(|record| record.version != newest.version) else {
        return Ok(());
    };
    Err(Error::refused(format!("`{release}` has the very image of {version} for `{platform}`")).hint(format!(
        "nothing was changed; give `--platform {}` for what is new in it, or `--platform all`",
        newest.platform
    )))
}

fn retired(catalog: &Catalog, record: &Record, request: &Request<'_>) -> Result<Record> {
    // A state holds for the bytes, whichever of their records has it.
    let twin = catalog.records_in(Scope::Tracked).find(|other| other.manifest_digest == record.manifest_digest);
    if let Some(twin) = twin.filter(|_| record.published.is_local()) {
        return Err(Error::refused(format!(
            "`{}` has the same bytes as the tracked {}",
            request.release,
            twin.title()
        ))
        .hint(format!("nothing was changed; to retire both, name `{}`", twin.reference())));
    }
    let replacement = request.replacement.map(|name| only_records(catalog, name, &[record.platform])).transpose()?;
    let replacement = replacement.map(|records| records[0]);
    if let Some(replacement) = replacement {
        let is_reachable = record.published.is_local() || !replacement.published.is_local();
        let is_other = replacement.manifest_digest != record.manifest_digest;
        if !(is_reachable && is_other && catalog.index().is_accepted(replacement.manifest_digest)) {
            return Err(Error::refused(format!("{} cannot replace {}", replacement.title(), record.title()))
                .hint("name another accepted release, and a tracked one for a tracked one"));
        }
    }
    let notice = Notice { reason: request.reason.trim().to_owned(), replacement: replacement.map(Record::reference) };
    let lifecycle = (request.state)(notice);
    if lifecycle.stage() < record.lifecycle.stage() {
        return Err(Error::refused(format!("{} is {}", record.title(), record.lifecycle)).hint("a withdrawal is final"));
    }
    Ok(Record { lifecycle, ..record.clone() })
}
