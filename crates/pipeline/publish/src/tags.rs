//! The exact tag, which never moves, and the alias, which follows the catalog.

use std::collections::BTreeMap;

use catalog::{Catalog, Index, Record};
use context::Context;
use names::{Digest, Platform};
use report::{Error, Result};

use crate::target::Target;
use crate::version::{self, Bump};

/// Creates the record's exact tag if it is free and all of its images are there, and gives the digest that it then holds.
pub fn claim(target: &Target, record: &Record) -> Result<Option<Digest>> {
    let tag = record.exact_tag();
    if let Some(held) = target.tagged(&tag)? {
        return Ok(Some(held));
    }
    let Some(whole) = target.manifest_of(&record.images())?.filter(|manifest| manifest.digest == record.tagged())
    else {
        return Ok(None);
    };
    target.tag(&tag, Some(&whole))?;
    // A registry cannot create a tag only if it is absent, so a rival's write shows only afterwards.
    target.tagged(&tag)
}

/// For each platform, the release that `record`'s alias belongs on, of those that were released or promoted to
/// `repository`.
pub fn alias_holders<'a>(catalog: &'a Catalog, record: &Record, repository: &str) -> BTreeMap<Platform, &'a Record> {
    let index = catalog.index();
    let line = catalog.records().filter(|other| other.alias() == record.alias() && catalog.is_in(other, repository));
    let line: Vec<&Record> = line.collect();
    let holder_for = |platform: Platform| {
        let own: Vec<&Record> = line.iter().copied().filter(|other| other.platform == platform).collect();
        Some((platform, holder(index, &own)?))
    };
    Platform::ALL.into_iter().filter_map(holder_for).collect()
}

/// The newest accepted release, or else the newest deprecated one. It is never one that asks for more than a later one.
fn holder<'a>(index: &Index, line: &[&'a Record]) -> Option<&'a Record> {
    let widens_access = |other: &Record| {
        line.iter().any(|later| later.version > other.version && version::asks_for_more(other, later.server.as_ref()))
    };
    let usable =
        line.iter().copied().filter(|other| !index.is_withdrawn(other.manifest_digest) && !widens_access(other));
    usable.max_by_key(|other| (index.is_accepted(other.manifest_digest), &other.version))
}

/// A catalog that lags behind the registry cannot tell a version by its records. The image on the alias still can.
pub fn refuse_more_access(context: &Context, catalog: &Catalog, target: &Target, record: &Record) -> Result<()> {
    unknown_on_alias(catalog, target, record)?
        .into_iter()
        .try_for_each(|held| refuse_more_than(context, target, record, held))
}

fn unknown_on_alias(catalog: &Catalog, target: &Target, record: &Record) -> Result<Vec<Digest>> {
    Ok(target.images_under(&record.alias())?.into_iter().filter(|held| !catalog.knows(*held)).collect())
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
    let name = format!("{}:{alias}", target.repository);
    let holders = alias_holders(&catalog, record, &target.repository);
    let newest = holders.values().copied().max_by_key(|holder| &holder.version);
    let wanted = target.manifest_of(&holders.iter().map(|(key, holder)| (*key, holder.manifest_digest)).collect())?;
    if let (None, Some(holder)) = (&wanted, newest) {
        return Err(Error::refused(format!("`{name}` belongs on {}, which is not there", holder.title()))
            .hint("release or promote that again, or withdraw it"));
    }
    if wanted.as_ref().map(|manifest| manifest.digest) == target.tagged(&alias)? {
        return Ok(());
    }
    for unknown in unknown_on_alias(&catalog, target, record)? {
        if has_later_tag(target, newest.unwrap_or(record))? {
            context.progress.say(format!("`{name}` stays, since there is a later release than this catalog knows"));
            return Ok(());
        }
        holders.values().try_for_each(|holder| refuse_more_than(context, target, holder, unknown))?;
    }
    match (target.tag(&alias, wanted.as_ref()), newest) {
        (Err(error), None) => context.progress.say(format!(
            "`{name}` has no release left, and the audit fails until it is deleted or has a successor ({})",
            error.message
        )),
        (outcome, _) => {
            outcome?;
            let now = newest.map_or("removed".to_owned(), |holder| format!("version {}", holder.version));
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
