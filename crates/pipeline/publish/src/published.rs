//! The steps from a verified candidate to its record.

use build::{Candidate, Parent};
use catalog::{Catalog, FORMAT, Lifecycle, Record, generated};
use context::Context;
use names::Reference;
use oci::{Image, PLATFORM, too_large};
use report::{Error, Result, files};
use store::Store;
use verify::Verified;

use crate::publisher::Publisher;
use crate::scan::Cleared;
use crate::target::{Target, local_layout};
use crate::version::{self, Bump};
use crate::{layout_repair, tags};

/// So that a registry which answers every tag cannot keep a release going for ever.
const MOST_SKIPPED_VERSIONS: usize = 100;

/// An image that is at its target under no tag, and was read back from there.
pub struct Pushed<'a> {
    publisher: &'a Publisher,
    target: Target,
    pub copy: Image,
    /// How long the candidate's own verification took.
    seconds_before: f64,
    /// Holds the copy.
    _folder: tempfile::TempDir,
}

/// A pushed image whose copy was measured and has passed.
pub struct Published<'a> {
    publisher: &'a Publisher,
    target: Target,
    copy: Verified,
    scan: Cleared,
    seconds_before: f64,
}

pub struct Recorded {
    pub record: Record,
    /// `false` when these bytes had a record already.
    pub is_new: bool,
    /// The release that a new one's version was measured from.
    pub since: Option<Record>,
}

/// What can refuse a release before its acceptance takes minutes.
pub fn check_parent_and_scan(
    context: &Context,
    catalog: &Catalog,
    publisher: &Publisher,
    candidate: &Candidate,
) -> Result<Cleared> {
    recorded_parent(catalog, publisher, candidate)?;
    publisher.gate().clear(context, candidate.name(), candidate.inventory(), None)
}

impl<'a> Pushed<'a> {
    pub fn push(context: &Context, publisher: &'a Publisher, verified: &Verified) -> Result<Self> {
        let candidate = verified.candidate();
        let target = publisher.target(context, candidate.name())?;
        target.push(candidate.image(), candidate.parent())?;
        let folder = context.cache.scratch()?;
        let copy = target.read_back(candidate.image().digest, &Store::new(folder.path().join("blobs")))?;
        context.progress.say(format!("read `{}` back", copy.reference(&target.repository)));
        Ok(Self { publisher, target, copy, seconds_before: verified.evidence().seconds, _folder: folder })
    }

    pub fn accept(self, copy: Verified, scan: Cleared) -> Result<Published<'a>> {
        if copy.evidence().digest != self.copy.digest {
            return Err(Error::mismatch(
                "the evidence is for another digest",
                self.copy.digest,
                copy.evidence().digest,
            ));
        }
        let Self { publisher, target, seconds_before, .. } = self;
        Ok(Published { publisher, target, copy, scan, seconds_before })
    }
}

/// The record of the candidate's digest, if there is one that counts. A withdrawn digest is an error.
pub fn existing_record(catalog: &Catalog, publisher: &Publisher, candidate: &Candidate) -> Result<Option<Record>> {
    let index = catalog.index();
    let entry = index.find(candidate.image().digest).map_err(|error| {
        error.hint("these inputs give the withdrawn bytes again; change what caused the withdrawal")
    })?;
    catalog.refuse_unproven(candidate.image().digest)?;
    let record = entry
        .filter(|entry| publisher.counts_records_in(&entry.published))
        .and_then(|entry| catalog.record(&entry.reference));
    match record {
        Some(record) if record.image != *candidate.name() => {
            Err(Error::refused(format!("these bytes are already released as `{}`", record.image))
                .hint("give each image a label of its own in image.toml"))
        }
        Some(record) if publisher.repository(&record.image).is_some_and(|wanted| wanted != record.repository) => {
            Err(Error::refused(format!("these bytes are already released as `{}`", record.reference()))
                .hint("a digest has one tracked record; `cargo xtask promote` copies it with its evidence to another registry"))
        }
        // An adopted image has no label that would change with them.
        Some(record) if record.capabilities != candidate.plan().definition.capabilities => Err(Error::refused(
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
    if let Some(other) = tags::claim(&target, record)?.filter(|held| *held != record.manifest_digest) {
        let what = format!("the tag `{}:{}` was moved", record.repository, record.exact_tag());
        return Err(Error::mismatch(what, record.manifest_digest, other)
            .hint("find out who moved it, then put it back by hand; this program never moves an exact tag"));
    }
    tags::move_alias(context, &target, record)
}

/// As the catalog's files give a time.
pub fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// The parent as the new record must name it.
fn recorded_parent(catalog: &Catalog, publisher: &Publisher, candidate: &Candidate) -> Result<Option<Reference>> {
    let Some(parent) = candidate.parent() else { return Ok(None) };
    let index = catalog.index();
    let entry = index.find(parent.image.digest)?.filter(|entry| publisher.counts_records_in(&entry.published));
    let entry = entry.ok_or_else(|| {
        Error::refused(format!("the parent `{}` is not in a registry", parent.reference()))
            .hint(format!("parents go first: release or adopt `{}` with `--registry`", parent.record.image))
    })?;
    Ok(Some(entry.reference.clone()))
}

impl Published<'_> {
    pub fn write_record(&self, context: &Context, bump: Bump) -> Result<Recorded> {
        let candidate = self.copy.candidate();
        let target = &self.target;
        // The catalog is read under the lock: another release may have finished during acceptance.
        let _lock = context.catalog.lock()?;
        let catalog = context.catalog.read()?;
        if let Some(record) = existing_record(&catalog, self.publisher, candidate)? {
            return Ok(Recorded { record, is_new: false, since: None });
        }
        if target.location.is_local() {
            local_layout(context).reset_if_damaged()?;
        }
        let mut record = self.record(context, &catalog)?;
        let is_earlier =
            |other: &&Record| other.image == record.image && self.publisher.counts_records_in(&other.published);
        let next =
            version::next(&catalog.index(), &catalog.records().filter(is_earlier).collect::<Vec<_>>(), &record, bump);
        record.version = next.version;
        tags::refuse_more_access(context, &catalog, target, &record)?;
        let scratch = context.cache.scratch()?;
        let store = Store::new(scratch.path().join("blobs"));
        for kind in evidence::KINDS {
            let (attachment, manifest) =
                evidence::make(&record, candidate.image(), kind, &self.publisher.signing, &store)?;
            target.attach(record.manifest_digest, &manifest, &store)?;
            record.evidence.push(attachment);
        }
        target.confirm_attached(record.manifest_digest, &record.evidence)?;
        self.claim_version(context, &mut record)?;

        let path = catalog.record_path(&record);
        let text = files::json_text(&record)?;
        if path.exists() {
            return Err(Error::refused(format!("`{}` holds another release", path.display()))
                .hint("run `cargo xtask catalog check`"));
        }
        if text.len() as u64 > catalog::LARGEST_FILE {
            return Err(too_large("the record", catalog::LARGEST_FILE));
        }
        files::write(&path, text)?;
        generated::write(&context.catalog.read()?, self.publisher.scope())?;
        tags::move_alias(context, target, &record)?;
        if record.published.is_local() {
            layout_repair::restore(context, &record)?;
        }
        Ok(Recorded { record, is_new: true, since: next.since.cloned() })
    }

    fn claim_version(&self, context: &Context, record: &mut Record) -> Result<()> {
        for _ in 0..MOST_SKIPPED_VERSIONS {
            match tags::claim(&self.target, record)? {
                Some(held) if held == record.manifest_digest => return Ok(()),
                Some(_) => context.progress.say(format!("skipping {}, whose tag holds another digest", record.version)),
                None => break,
            }
            record.version = Bump::Patch.after(&record.version);
        }
        Err(Error::environment(format!("`{}` did not keep the tag `{}`", record.repository, record.exact_tag()))
            .hint("run the command again; if the catalog is far behind the registry, update the checkout first"))
    }

    /// Without its version and its evidence, which both follow from the rest.
    fn record(&self, context: &Context, catalog: &Catalog) -> Result<Record> {
        let candidate = self.copy.candidate();
        let mut metrics = candidate.metrics().clone();
        metrics.seconds.insert("verify".into(), self.seconds_before);
        metrics.seconds.insert("verify published copy".into(), self.copy.evidence().seconds);
        Ok(Record {
            format: FORMAT,
            image: candidate.name().clone(),
            version: semver::Version::new(0, 0, 0),
            repository: self.target.repository.clone(),
            manifest_digest: candidate.image().digest,
            config_digest: candidate.image().config_digest,
            platform: PLATFORM.into(),
            parent: recorded_parent(catalog, self.publisher, candidate)?,
            adopted_from: candidate.adopted_from().cloned(),
            build_key: candidate.adopted_from().is_none().then(|| candidate.build_key()),
            components: candidate.plan().component_keys(candidate.parent().map(|parent| parent.image.digest)),
            reused: candidate.reused(),
            source: self.publisher.source(context, candidate.name())?,
            published: self.target.location.clone(),
            released_at: now(),
            lifecycle: Lifecycle::Accepted,
            capabilities: candidate.plan().definition.capabilities.clone(),
            server: candidate.plan().server().cloned(),
            tools: self.copy.evidence().tools.clone(),
            locks: candidate.plan().lock_digests(),
            acceptance: self.copy.evidence().acceptance.clone(),
            scan: self.scan.scan().clone(),
            evidence: Vec::new(),
            signer: self.publisher.signing.signer.clone(),
            metrics,
            inventory: candidate.inventory().clone(),
        })
    }
}
