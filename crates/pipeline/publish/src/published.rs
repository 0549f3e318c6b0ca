//! The steps from a verified candidate to the draft of its record, which lacks only a version, evidence and tags.

use build::{Candidate, Parent, inventory};
use catalog::{Catalog, Entry, FORMAT, Lifecycle, Record, Signer};
use context::Context;
use names::{ImageName, Platform, Reference};
use oci::Image;
use report::{Error, Result};
use store::Store;
use verify::Verified;

use crate::publisher::Publisher;
use crate::scan::Cleared;
use crate::target::Target;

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
#[derive(Clone)]
pub struct Published {
    draft: Record,
    image: Image,
    parent: Option<Parent>,
}

/// What can refuse a release before its acceptance takes minutes.
pub fn check_parent_and_scan(
    context: &Context,
    catalog: &Catalog,
    publisher: &Publisher,
    candidate: &Candidate,
) -> Result<Cleared> {
    if let Some(parent) = candidate.parent() {
        catalog.index().refuse_withdrawn(parent.image.digest)?;
        // A parent that is on its way to the same place is a draft as yet, which the catalog does not have.
        if !publisher.counts_records_in(&parent.record.published) {
            recorded_parent(catalog, publisher, &parent.reference(), &parent.record.image)?;
        }
    }
    publisher.gate().clear(context, candidate.name(), candidate.inventory(), None)
}

/// The parent as the new record must name it.
pub(crate) fn recorded_parent(
    catalog: &Catalog,
    publisher: &Publisher,
    parent: &Reference,
    name: &ImageName,
) -> Result<Reference> {
    let index = catalog.index();
    let entry = index.find(parent.digest)?.filter(|entry| publisher.counts_records_in(&entry.published));
    let entry = entry.ok_or_else(|| {
        Error::refused(format!("the parent `{parent}` is not in a registry"))
            .hint(format!("parents go first: release or adopt `{name}` with `--registry`"))
    })?;
    Ok(entry.reference.clone())
}

/// As the catalog's files give a time.
pub fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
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

    pub fn accept(self, context: &Context, copy: &Verified, scan: &Cleared) -> Result<Published> {
        let (candidate, evidence) = (copy.candidate(), copy.evidence());
        if evidence.digest != self.copy.digest {
            return Err(Error::mismatch("the evidence is for another digest", self.copy.digest, evidence.digest));
        }
        let (image, plan, parent) = (candidate.image(), candidate.plan(), candidate.parent());
        let is_built = candidate.adopted_from().is_none();
        let mut metrics = candidate.metrics().clone();
        metrics.seconds.insert("verify".into(), self.seconds_before);
        metrics.seconds.insert("verify published copy".into(), evidence.seconds);
        let mut draft = Record {
            format: FORMAT,
            image: candidate.name().clone(),
            version: semver::Version::new(0, 0, 0),
            repository: self.target.repository.clone(),
            manifest_digest: image.digest,
            config_digest: image.config_digest,
            platform: image.platform,
            built_on: built_on(candidate),
            index: None,
            parent: parent.map(Parent::reference),
            adopted_from: candidate.adopted_from().cloned(),
            build_key: is_built.then(|| candidate.build_key()),
            components: plan.component_keys(parent.map(|parent| parent.image.digest)),
            reused: candidate.reused(),
            source: self.publisher.source(context, candidate.name())?,
            published: self.target.location.clone(),
            released_at: now(),
            lifecycle: Lifecycle::Accepted,
            capabilities: plan.definition.capabilities.clone(),
            server: plan.server().cloned(),
            tools: evidence.tools.clone(),
            offer: None,
            locks: plan.lock_digests(),
            acceptance: evidence.acceptance.clone(),
            scan: scan.scan().clone(),
            evidence: Vec::new(),
            signer: Signer::Unsigned,
            metrics,
            inventory: candidate.inventory().clone(),
        };
        draft.offer = Entry::from(&draft).offer();
        Ok(Published { draft, image: image.clone(), parent: parent.cloned() })
    }
}

fn built_on(candidate: &Candidate) -> Option<Platform> {
    (candidate.adopted_from().is_none() && candidate.image().platform.is_foreign()).then_some(Platform::MACHINE)
}

impl Published {
    /// The candidate has the very bytes of `record`, which may have come from other inputs.
    pub fn before(record: Record, candidate: &Candidate) -> Self {
        let build_key = candidate.adopted_from().is_none().then(|| candidate.build_key());
        let inventory = candidate.inventory().clone();
        let draft = Record { build_key, built_on: built_on(candidate), inventory, ..record };
        Self { draft, image: candidate.image().clone(), parent: candidate.parent().cloned() }
    }

    /// Takes another job's word for the acceptance. The bytes are read back and scanned here.
    pub fn by_another_job(context: &Context, publisher: &Publisher, mut draft: Record) -> Result<Self> {
        let wanted = publisher.target(context, &draft.image)?;
        if draft.repository != wanted.repository {
            return Err(Error::mismatch("it was pushed to another repository", wanted.repository, draft.repository));
        }
        if !draft.acceptance.passed() {
            return Err(Error::refused("it does not show that every check passed"));
        }
        draft.published = wanted.location.clone();
        let image = wanted.read_back(draft.manifest_digest, &context.cache.blobs())?;
        let measured = inventory::read_again(context, &image, &draft.inventory)?;
        let found = (image.platform, image.config_digest, &measured.packages);
        if found != (draft.platform, draft.config_digest, &draft.inventory.packages) {
            return Err(Error::refused("the pushed image has another platform, config or packages"));
        }
        // A record's own gate is passed when it is taken up again, with the findings that it has.
        if context.catalog.read()?.record(&draft.reference()).is_none() {
            let source = publisher.source(context, &draft.image)?;
            if draft.source != source {
                let [expected, found] = [source, draft.source].map(|source| source.commit.unwrap_or_default());
                return Err(Error::mismatch("it was made from another commit", expected, found));
            }
            draft.scan = publisher.gate().clear(context, &draft.image, &measured, None)?.scan().clone();
        }
        Ok(Self { draft, image, parent: None })
    }

    pub fn draft(&self) -> &Record {
        &self.draft
    }

    pub fn image(&self) -> &Image {
        &self.image
    }

    pub fn parent(&self) -> Option<&Parent> {
        self.parent.as_ref()
    }
}
