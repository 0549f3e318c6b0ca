//! Deprecates or withdraws a release.

use catalog::{Lifecycle, Notice, Place, Record, Scope, generated};
use context::Context;
use publish::{Target, at_each, tags};
use report::{Error, Result, files};
use serde_json::json;

use crate::only_record;

/// Gives the changed record, and the releases on top of it that are still in use. The record is written first, so
/// that lookups are safe even if the registry cannot be reached; running it again then moves the alias, in each copy too.
pub fn retire(
    context: &Context,
    release: &str,
    state: fn(Notice) -> Lifecycle,
    reason: &str,
    replacement: Option<&str>,
) -> Result<(Record, Vec<Record>)> {
    if reason.trim().is_empty() {
        return Err(Error::usage("the reason is empty").hint("say what users of this release should know"));
    }
    let _lock = context.catalog.lock()?;
    let catalog = context.catalog.read()?;
    let mut record = only_record(&catalog, release)?.clone();
    // A state holds for the bytes, whichever of their records has it.
    let twin = catalog.records_in(Scope::Tracked).find(|other| other.manifest_digest == record.manifest_digest);
    if let Some(twin) = twin.filter(|_| record.published.is_local()) {
        return Err(Error::refused(format!("`{release}` has the same bytes as the tracked {}", twin.title()))
            .hint(format!("nothing was changed; to retire both, name `{}`", twin.reference())));
    }
    let replacement = replacement.map(|name| only_record(&catalog, name)).transpose()?;
    if let Some(replacement) = replacement {
        let is_reachable = record.published.is_local() || !replacement.published.is_local();
        let is_other = replacement.manifest_digest != record.manifest_digest;
        if !(is_reachable && is_other && catalog.index().is_accepted(replacement.manifest_digest)) {
            return Err(Error::refused(format!("{} cannot replace {}", replacement.title(), record.title()))
                .hint("name another accepted release, and a tracked one for a tracked one"));
        }
    }
    let lifecycle = state(Notice { reason: reason.trim().to_owned(), replacement: replacement.map(Record::reference) });
    if lifecycle.stage() < record.lifecycle.stage() {
        return Err(Error::refused(format!("{} is {}", record.title(), record.lifecycle)).hint("a withdrawal is final"));
    }
    record.lifecycle = lifecycle;
    // Only that line changes, also in a record whose fields this program does not all know.
    let path = catalog.record_path(&record);
    let mut fields: serde_json::Value = files::read_json(&path)?;
    fields["lifecycle"] = json!(record.lifecycle);
    files::write_json(&path, &fields)?;
    generated::write(&context.catalog.read()?, Scope::of(&record))?;

    let move_alias = |place: &Place| tags::move_alias(context, &Target::at(context, &record, place)?, &record);
    at_each(&catalog.places(&record), move_alias).map_err(|error| {
        error.within("the record was changed, and its alias was not").hint("run the command again to move the alias")
    })?;
    let children = catalog.descendants(&record).into_iter().filter(|child| !child.lifecycle.is_withdrawn());
    let children = children.cloned().collect();
    Ok((record, children))
}
