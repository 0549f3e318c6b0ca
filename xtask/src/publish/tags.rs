//! The exact tag, which never moves, and the alias, which follows the catalog.

use catalog::{Catalog, Digest, Record};
use report::Result;
use semver::Version;

use super::{Bump, Target};
use crate::project::Project;

/// Creates the record's exact tag if it is free, and gives the digest that it then holds.
pub fn claim(target: &Target<'_>, record: &Record) -> Result<Option<Digest>> {
    let tag = record.exact_tag();
    if let Some(held) = target.tagged(&tag)? {
        return Ok(Some(held));
    }
    target.tag(&tag, Some(record.manifest_digest))?;
    // A registry cannot create a tag only if it is absent, so a rival's write shows only afterwards.
    target.tagged(&tag)
}

/// The release that `record`'s alias belongs on: the newest accepted one, or else the newest deprecated one.
pub fn alias_holder<'a>(catalog: &'a Catalog, record: &Record) -> Option<&'a Record> {
    let index = catalog.index();
    let line = catalog.records().filter(|it| it.repository == record.repository && it.alias() == record.alias());
    let usable = line.filter(|it| index.find(it.manifest_digest).is_ok());
    usable.max_by_key(|it| (index.warning(it.manifest_digest).is_none(), &it.version))
}

pub fn move_alias(project: &Project, target: &Target<'_>, record: &Record) -> Result<()> {
    let (catalog, alias) = (project.catalog()?, record.alias());
    let holder = alias_holder(&catalog, record);
    let (wanted, held) = (holder.map(|it| it.manifest_digest), target.tagged(&alias)?);
    if wanted == held {
        return Ok(());
    }
    let name = format!("{}:{alias}", target.repository);
    let is_unknown = held.is_some_and(|held| catalog.records().all(|it| it.manifest_digest != held));
    if is_unknown && has_later_tag(target, holder.unwrap_or(record))? {
        project
            .progress
            .say(format!("warning: `{name}` stays, since there is a later release than this catalog knows"));
        return Ok(());
    }
    match (target.tag(&alias, wanted), holder) {
        (Err(error), None) => project.progress.say(format!(
            "warning: `{name}` has no release left, and cannot be removed; release a successor ({})",
            error.message
        )),
        (outcome, _) => {
            outcome?;
            let now = holder.map_or("removed".to_owned(), |holder| format!("version {}", holder.version));
            project.progress.say(format!("`{name}` is now {now}"));
        }
    }
    Ok(())
}

fn has_later_tag(target: &Target<'_>, record: &Record) -> Result<bool> {
    let exists = |version: Version| Ok(target.tagged(&Record { version, ..record.clone() }.exact_tag())?.is_some());
    let [patch, minor]: [Result<bool>; 2] =
        [Bump::Patch, Bump::Minor].map(|bump| exists(bump.after(Some(&record.version))));
    Ok(patch? || minor?)
}
