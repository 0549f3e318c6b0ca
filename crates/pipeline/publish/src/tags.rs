//! The exact tag, which never moves, and the alias, which follows the catalog.

use catalog::{Catalog, Record};
use context::Context;
use names::Digest;
use report::{Error, Result};

use crate::target::Target;
use crate::version::{self, Bump};

/// Creates the record's exact tag if it is free, and gives the digest that it then holds.
pub fn claim(target: &Target, record: &Record) -> Result<Option<Digest>> {
    let tag = record.exact_tag();
    if let Some(held) = target.tagged(&tag)? {
        return Ok(Some(held));
    }
    target.tag(&tag, Some(record.manifest_digest))?;
    // A registry cannot create a tag only if it is absent, so a rival's write shows only afterwards.
    target.tagged(&tag)
}

/// The release that `record`'s alias belongs on, of those that were released or promoted to `repository`: the newest
/// accepted one, or else the newest deprecated one. It never goes back to one that asks for more than a later one did.
pub fn alias_holder<'a>(catalog: &'a Catalog, record: &Record, repository: &str) -> Option<&'a Record> {
    let index = catalog.index();
    let line = catalog.records().filter(|other| other.alias() == record.alias() && catalog.is_in(other, repository));
    let line: Vec<&Record> = line.collect();
    let widens_access = |other: &Record| {
        line.iter().any(|later| later.version > other.version && version::asks_for_more(other, later.server.as_ref()))
    };
    let usable =
        line.iter().copied().filter(|other| !index.is_withdrawn(other.manifest_digest) && !widens_access(other));
    usable.max_by_key(|other| (index.is_accepted(other.manifest_digest), &other.version))
}

/// A catalog that lags behind the registry cannot tell a version by its records. The image on the alias still can.
pub fn refuse_more_access(context: &Context, catalog: &Catalog, target: &Target, record: &Record) -> Result<()> {
    let unknown = target.tagged(&record.alias())?.filter(|held| !catalog.knows(*held));
    unknown.map_or(Ok(()), |held| refuse_more_than(context, target, record, held))
}

fn refuse_more_than(context: &Context, target: &Target, record: &Record, held: Digest) -> Result<()> {
    if !version::asks_for_more(record, target.needs_of(context, held)?.as_ref()) {
        return Ok(());
    }
    let alias = format!("{}:{}", target.repository, record.alias());
    Err(Error::refused(format!(
        "`{alias}` holds `{held}`, which this catalog does not know, and which needs less access"
    ))
    .hint("update the checkout, so that it has that release's record, and run the command again"))
}

pub fn move_alias(context: &Context, target: &Target, record: &Record) -> Result<()> {
    let catalog = context.catalog.read()?;
    let alias = record.alias();
    let holder = alias_holder(&catalog, record, &target.repository);
    let wanted = holder.map(|holder| holder.manifest_digest);
    let held = target.tagged(&alias)?;
    if wanted == held {
        return Ok(());
    }
    let name = format!("{}:{alias}", target.repository);
    if let Some(unknown) = held.filter(|held| !catalog.knows(*held)) {
        if has_later_tag(target, holder.unwrap_or(record))? {
            context.progress.say(format!("`{name}` stays, since there is a later release than this catalog knows"));
            return Ok(());
        }
        holder.map_or(Ok(()), |holder| refuse_more_than(context, target, holder, unknown))?;
    }
    match (target.tag(&alias, wanted), holder) {
        (Err(error), None) => context.progress.say(format!(
            "`{name}` has no release left, and the audit fails until it is deleted or has a successor ({})",
            error.message
        )),
        (outcome, _) => {
            outcome?;
            let now = holder.map_or("removed".to_owned(), |holder| format!("version {}", holder.version));
            context.progress.say(format!("`{name}` is now {now}"));
        }
    }
    Ok(())
}

fn has_later_tag(target: &Target, record: &Record) -> Result<bool> {
    for bump in [Bump::Patch, Bump::Minor] {
        let successor = Record { version: bump.after(&record.version), ..record.clone() };
        if target.tagged(&successor.exact_tag())?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
