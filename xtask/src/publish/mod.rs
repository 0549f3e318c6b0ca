//! From [`Verified`] to a record, at a [`Target`]:
//! scan, push by digest, read back, verify the copy, attach evidence, create the exact tag, write the record, move
//! the alias. Every step can be repeated, so running again is the only recovery. Only a [`Published`] writes a record.

pub mod layout_repair;
mod publisher;
pub mod tags;
mod target;

use catalog::{Catalog, FORMAT, Lifecycle, Record, Reference};
pub use publisher::{Bump, Cleared, Options, Publisher};
use report::{Error, Result, files};
pub use target::{Target, local_layout};

use crate::build::{Candidate, Parent};
use crate::oci::{Image, PLATFORM};
use crate::project::Project;
use crate::store::Store;
use crate::verify::{Evidence, Suite, Verified};
use crate::{evidence, generated};

/// So that a registry which answers every tag cannot keep a release going for ever.
const MOST_SKIPPED_VERSIONS: usize = 100;

pub struct Published<'a> {
    publisher: &'a Publisher,
    target: Target<'a>,
    /// As measured from the copy.
    candidate: Candidate,
    scan: Cleared,
    seconds_before: f64,
    /// Of the copy.
    evidence: Evidence,
}

/// What can refuse a release before its acceptance takes minutes.
pub fn clear(project: &Project, publisher: &Publisher, candidate: &Candidate) -> Result<Cleared> {
    recorded_parent(&project.catalog()?, publisher, candidate)?;
    publisher.scan(project, candidate.name(), candidate.inventory())
}

pub fn publish<'a>(
    project: &'a Project,
    publisher: &'a Publisher,
    verified: &Verified,
    mut scan: Cleared,
) -> Result<Published<'a>> {
    let built = verified.candidate();
    let target = publisher.target(project, built.name())?;
    target.push(built.image(), built.parent())?;
    let scratch = project.scratch()?;
    let copy = target.read_back(built.image().digest, &Store::new(scratch.path().join("blobs")))?;
    project.progress.say(format!("read `{}` back", copy.reference(&target.repository)));
    let candidate = built.measured_from(project, &copy)?;
    if candidate.inventory() != built.inventory() {
        scan = publisher.scan(project, candidate.name(), candidate.inventory())?;
    }
    // A layout gives back files that hash to the very digest which this run has just seen pass.
    let evidence = match verified.witnessed() {
        Some(evidence) if target.location.is_local() => evidence.clone(),
        _ => Suite::for_candidate(project, &candidate)?.run(project, &candidate, &copy)?,
    };
    Ok(Published { publisher, target, candidate, scan, seconds_before: verified.evidence().seconds, evidence })
}

/// The record of the candidate's digest, if there is one that counts. A withdrawn digest is an error.
pub fn existing_record(catalog: &Catalog, publisher: &Publisher, candidate: &Candidate) -> Result<Option<Record>> {
    let index = catalog.index();
    let entry = index.find(candidate.image().digest).map_err(|error| {
        error.hint("these inputs give the withdrawn bytes again; change what caused the withdrawal")
    })?;
    catalog.refuse_unproven(candidate.image().digest)?;
    let record = entry.filter(|it| publisher.sees(&it.published)).and_then(|it| catalog.record(&it.reference));
    match record {
        Some(record) if record.image != *candidate.name() => {
            Err(Error::refused(format!("these bytes are already released as `{}`", record.image))
                .hint("give each image a label of its own in image.toml"))
        }
        Some(record) if publisher.repository(&record.image).is_some_and(|wanted| wanted != record.repository) => {
            Err(Error::refused(format!("these bytes are already released as `{}`", record.reference()))
                .hint("a digest has one tracked record; `oras cp --recursive` mirrors it with its evidence"))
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
pub fn complete(
    project: &Project,
    publisher: &Publisher,
    record: &Record,
    image: &Image,
    parent: Option<&Parent>,
) -> Result<()> {
    // A local release has no business with a registry, nor a registry release with another registry.
    if publisher.repository(&record.image).unwrap_or(record.image.local_repository()) != record.repository {
        return Ok(());
    }
    let target = Target::of(project, record)?;
    target.push(image, parent)?;
    let _hold = project.hold_catalog()?;
    generated::write(project, publisher.scope())?;
    if record.published.is_local() {
        layout_repair::restore(project, record)?;
    }
    if let Some(other) = tags::claim(&target, record)?.filter(|held| *held != record.manifest_digest) {
        let what = format!("the tag `{}:{}` was moved", record.repository, record.exact_tag());
        return Err(Error::mismatch(what, record.manifest_digest, other)
            .hint("find out who moved it, then put it back by hand; this program never moves an exact tag"));
    }
    tags::move_alias(project, &target, record)
}

/// The parent as the new record must name it.
fn recorded_parent(catalog: &Catalog, publisher: &Publisher, candidate: &Candidate) -> Result<Option<Reference>> {
    let Some(parent) = candidate.parent() else { return Ok(None) };
    let index = catalog.index();
    let entry = index.find(parent.image.digest)?.filter(|entry| publisher.sees(&entry.published));
    let entry = entry.ok_or_else(|| {
        Error::refused(format!("the parent `{}` is not in a registry", parent.reference()))
            .hint(format!("parents go first: release or adopt `{}` with `--registry`", parent.record.image))
    })?;
    Ok(Some(entry.reference.clone()))
}

impl Published<'_> {
    /// Gives the record, and whether this call wrote it.
    pub fn write_record(&self, project: &Project, bump: Bump) -> Result<(Record, bool)> {
        let (candidate, target) = (&self.candidate, &self.target);
        // The catalog is read under the hold: another release may have finished during acceptance.
        let _hold = project.hold_catalog()?;
        let catalog = project.catalog()?;
        if let Some(record) = existing_record(&catalog, self.publisher, candidate)? {
            return Ok((record, false));
        }
        if target.location.is_local() {
            local_layout(project).reset_if_damaged()?;
        }
        let mut record = self.record(project, &catalog, bump)?;
        let scratch = project.scratch()?;
        let store = Store::new(scratch.path().join("blobs"));
        for kind in evidence::KINDS {
            let (attachment, manifest) =
                evidence::make(project, (&record, candidate.image()), kind, &self.publisher.signing, &store)?;
            target.attach(record.manifest_digest, &manifest, &store)?;
            record.evidence.push(attachment);
        }
        target.confirm_attached(record.manifest_digest, &record.evidence)?;
        self.claim_version(project, &mut record)?;

        let (path, text) = (catalog.record_path(&record), files::json_text(&record)?);
        if path.exists() {
            return Err(Error::refused(format!("`{}` holds another release", path.display()))
                .hint("run `cargo xtask catalog check`"));
        }
        if text.len() as u64 > catalog::LARGEST_FILE {
            return Err(crate::oci::too_large("the record", catalog::LARGEST_FILE));
        }
        files::write(&path, text)?;
        generated::write(project, self.publisher.scope())?;
        tags::move_alias(project, target, &record)?;
        if record.published.is_local() {
            layout_repair::restore(project, &record)?;
        }
        Ok((record, true))
    }

    fn claim_version(&self, project: &Project, record: &mut Record) -> Result<()> {
        for _ in 0..MOST_SKIPPED_VERSIONS {
            match tags::claim(&self.target, record)? {
                Some(held) if held == record.manifest_digest => return Ok(()),
                Some(_) => project.progress.say(format!("skipping {}, whose tag holds another digest", record.version)),
                None => break,
            }
            record.version = Bump::Patch.after(Some(&record.version));
        }
        Err(Error::environment(format!("`{}` did not keep the tag `{}`", record.repository, record.exact_tag()))
            .hint("run the command again; if the catalog is far behind the registry, update the checkout first"))
    }

    fn record(&self, project: &Project, catalog: &Catalog, bump: Bump) -> Result<Record> {
        let candidate = &self.candidate;
        let earlier =
            catalog.records().filter(|it| it.image == *candidate.name() && self.publisher.sees(&it.published));
        let mut metrics = candidate.metrics().clone();
        metrics.seconds.insert("verify".into(), self.seconds_before);
        metrics.seconds.insert("verify published copy".into(), self.evidence.seconds);
        Ok(Record {
            format: FORMAT,
            image: candidate.name().clone(),
            version: bump.after(earlier.map(|record| &record.version).max()),
            repository: self.target.repository.clone(),
            manifest_digest: candidate.image().digest,
            config_digest: candidate.image().config_digest,
            platform: PLATFORM.into(),
            parent: recorded_parent(catalog, self.publisher, candidate)?,
            adopted_from: candidate.adopted_from().cloned(),
            build_key: candidate.adopted_from().is_none().then(|| candidate.build_key()),
            components: candidate.plan().component_keys(candidate.parent().map(|parent| parent.image.digest)),
            source: self.publisher.source(project)?,
            published: self.target.location.clone(),
            released_at: jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            lifecycle: Lifecycle::Accepted,
            capabilities: candidate.plan().definition.capabilities.clone(),
            locks: candidate.plan().lock_digests(),
            acceptance: self.evidence.acceptance.clone(),
            scan: self.scan.0.clone(),
            evidence: Vec::new(),
            signer: self.publisher.signing.signer.clone(),
            metrics,
            inventory: candidate.inventory().clone(),
        })
    }
}
