//! From the drafts of one image to a version: its evidence, its exact tag, its records and its alias.

use std::collections::BTreeMap;

use build::Parent;
use catalog::{Catalog, Record, VersionIndex, generated};
use context::Context;
use definitions::Definition;
use names::{Digest, Platform};
use oci::{Image, too_large};
use report::{Error, Result, files};
use store::Store;

use crate::published::{Published, now, recorded_parent};
use crate::publisher::Publisher;
use crate::target::{Target, local_layout};
use crate::version::{self, Bump};
use crate::{layout_repair, tags};

/// So that a registry which answers every tag cannot keep a release going for ever.
const MOST_SKIPPED_VERSIONS: usize = 100;

pub struct Recorded {
    pub record: Record,
    /// `false` when these bytes had a record already.
    pub is_new: bool,
    /// The release that a new one's version was measured from.
    pub since: Option<Record>,
}

/// The record of this digest, if there is one that counts. A withdrawn digest is an error.
pub fn existing_record(
    catalog: &Catalog,
    publisher: &Publisher,
    image: &Definition,
    digest: Digest,
) -> Result<Option<Record>> {
    let index = catalog.index();
    let entry = index.find(digest).map_err(|error| {
        error.hint("these inputs give the withdrawn bytes again; change what caused the withdrawal")
    })?;
    catalog.refuse_unproven(digest)?;
    let record = entry
        .filter(|entry| publisher.counts_records_in(&entry.published))
        .and_then(|entry| catalog.record(&entry.reference));
    match record {
        Some(record) if record.image != image.name => {
            Err(Error::refused(format!("these bytes are already released as `{}`", record.image))
                .hint("give each image a label of its own in image.toml"))
        }
        Some(record) if publisher.repository(&record.image).is_some_and(|wanted| wanted != record.repository) => {
            Err(Error::refused(format!("these bytes are already released as `{}`", record.reference()))
                .hint("a digest has one tracked record; `cargo xtask promote` copies it with its evidence to another registry"))
        }
        // An adopted image has no label that would change with them.
        Some(record) if record.capabilities != image.capabilities => Err(Error::refused(
            format!("these bytes are already released with other capabilities, as {}", record.version),
        )
        .hint("a digest has one record; restore `capabilities`, or change the image too")),
        _ => Ok(record.cloned()),
    }
}

/// Finishes whatever a run that was cut short left undone after the record, and restores what has gone missing.
pub fn repair(
    context: &Context,
    publisher: &Publisher,
    record: &Record,
    image: &Image,
    parent: Option<&Parent>,
) -> Result<()> {
    // This run writes only where it was told to: the layout, or its one registry.
    let destination = publisher.repository(&record.image).unwrap_or(record.image.local_repository());
    if record.repository != destination {
        return Ok(());
    }
    let target = Target::of(context, record)?;
    target.push(image, parent)?;
    let _lock = context.catalog.lock()?;
    generated::write(&context.catalog.read()?, publisher.scope())?;
    if record.published.is_local() {
        layout_repair::restore(context, record)?;
    }
    if let Some(other) = tags::claim(&target, record)?.filter(|held| *held != record.tagged()) {
        let what = format!("the tag `{}:{}` was moved", record.repository, record.exact_tag());
        return Err(Error::mismatch(what, record.tagged(), other)
            .hint("find out who moved it, then put it back by hand; this program never moves an exact tag"));
    }
    tags::move_alias(context, &target, record)
}

/// Gives one version to the images of `published`, which are for different platforms, and a result for each.
/// `unchanged` are the current releases of other platforms, which that version's index holds too.
pub fn write_records(
    context: &Context,
    publisher: &Publisher,
    definition: &Definition,
    published: &[Published],
    unchanged: &[Record],
    bump: Bump,
) -> Result<Vec<Recorded>> {
    let target = publisher.target(context, &definition.name)?;
    // The catalog is read under the lock: another release may have finished during acceptance.
    let _lock = context.catalog.lock()?;
    let catalog = context.catalog.read()?;
    let index = catalog.index();
    let is_earlier = |other: &&Record| other.image == definition.name && publisher.counts_records_in(&other.published);
    let earlier: Vec<&Record> = catalog.records().filter(is_earlier).collect();
    let mut all = Vec::new();
    for draft in published.iter().map(Published::draft) {
        if let Some(record) = existing_record(&catalog, publisher, definition, draft.manifest_digest)? {
            all.push(Recorded { record, is_new: false, since: None });
            continue;
        }
        let parent = draft.parent.as_ref().zip(definition.parent.as_ref());
        let parent = parent.map(|(parent, name)| recorded_parent(&catalog, publisher, parent, name)).transpose()?;
        let version::Next { version, since } = version::next(index, &earlier, draft, bump);
        let signer = publisher.signing.signer.clone();
        let record = Record { version, parent, signer, released_at: now(), evidence: Vec::new(), ..draft.clone() };
        all.push(Recorded { record, is_new: true, since: since.cloned() });
    }
    let Some(version) = all.iter().filter(|one| one.is_new).map(|one| one.record.version.clone()).max() else {
        return Ok(all);
    };
    if target.location.is_local() {
        local_layout(context).reset_if_damaged()?;
    }

    let kept = all.iter().filter(|one| !one.is_new).map(|one| &one.record).chain(unchanged);
    // Another major has another alias, and users who were promised other access.
    let kept = kept.filter(|record| {
        let is_alike = record.version.major == version.major && record.repository == target.repository;
        is_alike && index.is_accepted(record.manifest_digest)
    });
    let members = kept.chain(all.iter().filter(|one| one.is_new).map(|one| &one.record));
    let version_index = index_of(&target, members.map(|record| (record.platform, record.manifest_digest)).collect())?;

    let mut new: Vec<&mut Record> = Vec::new();
    for (Recorded { record, .. }, published) in all.iter_mut().zip(published).filter(|(one, _)| one.is_new) {
        (record.version, record.index) = (version.clone(), version_index.clone());
        tags::refuse_more_access(context, &catalog, &target, record)?;
        attach_evidence(context, publisher, &target, record, published.image())?;
        new.push(record);
    }
    claim_version(context, &target, new[0])?;
    let version = new[0].version.clone();
    new.iter_mut().for_each(|record| record.version = version.clone());

    let texts: Vec<String> = new.iter().map(|record| text_of(&catalog, record)).collect::<Result<_>>()?;
    new.iter().zip(texts).try_for_each(|(record, text)| files::write(&catalog.record_path(record), text))?;
    generated::write(&context.catalog.read()?, publisher.scope())?;
    tags::move_alias(context, &target, new[0])?;
    if target.location.is_local() {
        new.iter().try_for_each(|record| layout_repair::restore(context, record))?;
    }
    Ok(all)
}

/// A version with one platform needs none.
fn index_of(target: &Target, images: BTreeMap<Platform, Digest>) -> Result<Option<VersionIndex>> {
    let index = target.manifest_of(&images)?.filter(|manifest| manifest.is_index());
    Ok(index.map(|index| VersionIndex { digest: index.digest, images }))
}

fn attach_evidence(
    context: &Context,
    publisher: &Publisher,
    target: &Target,
    record: &mut Record,
    image: &Image,
) -> Result<()> {
    let scratch = context.cache.scratch()?;
    let store = Store::new(scratch.path().join("blobs"));
    for kind in evidence::KINDS {
        let (attachment, manifest) = evidence::make(record, image, kind, &publisher.signing, &store)?;
        target.attach(record.manifest_digest, &manifest, &store)?;
        record.evidence.push(attachment);
    }
    target.confirm_attached(record.manifest_digest, &record.evidence)
}

fn claim_version(context: &Context, target: &Target, record: &mut Record) -> Result<()> {
    for _ in 0..MOST_SKIPPED_VERSIONS {
        match tags::claim(target, record)? {
            Some(held) if held == record.tagged() => return Ok(()),
            Some(_) => context.progress.say(format!("skipping {}, whose tag holds another digest", record.version)),
            None => break,
        }
        record.version = Bump::Patch.after(&record.version);
    }
    Err(Error::environment(format!("`{}` did not keep the tag `{}`", record.repository, record.exact_tag()))
        .hint("run the command again; if the catalog is far behind the registry, update the checkout first"))
}

/// The content of its file, if that can be written.
fn text_of(catalog: &Catalog, record: &Record) -> Result<String> {
    let path = catalog.record_path(record);
    if path.exists() {
        return Err(Error::refused(format!("`{}` holds another release", path.display()))
            .hint("run `cargo xtask catalog check`"));
    }
    let text = files::json_text(record)?;
    if text.len() as u64 > catalog::LARGEST_FILE {
        return Err(too_large("the record", catalog::LARGEST_FILE));
    }
    Ok(text)
}
