//! Takes an image through the stages, after its ancestors.

use std::thread;

use build::{Build, Candidate, Parent, Plan, Saved};
use catalog::{Acceptance, Catalog, CheckResult, Record, Scan, Scope, Signer};
use definitions::Definition;
use names::Reference;
use oci::Image;
use oci::registry::Access;
use publish::scan::Cleared;
use publish::{Bump, Publisher, Pushed, Recorded};
use report::{Error, Result};
use verify::{Selection, Suite, Verified, failure};

use crate::pipeline::{Layers, Pipeline};
use crate::reuse::TrackedLayers;

pub struct Release {
    pub record: Record,
    pub image: Image,
    /// `false` when these bytes had a record already.
    pub is_new: bool,
    /// The release that a new one's version was measured from.
    pub since: Option<Record>,
    /// Today's, where that was asked for, and else the record's.
    pub scan: Scan,
}

impl Pipeline {
    /// Builds, verifies and publishes the image, unless its bytes have a record already.
    pub fn release(
        &self,
        definition: &Definition,
        parent: Option<&Reference>,
        publisher: &Publisher,
    ) -> Result<Release> {
        let candidate = thread::scope(|scope| {
            // A build leaves cores idle now and then. Whatever fails here is tried again, and reported, by acceptance.
            scope.spawn(|| verify::program::make_ahead(&self.context, &self.sources, definition));
            self.build(definition, parent, publisher)
        })?;
        self.verify_and_publish(&candidate, publisher, publisher.bump())
    }

    /// Builds on `parent`, or else on the accepted release that the parent's inputs give. If there is none,
    /// `publisher` makes it, while the parts that do not need it compile.
    pub fn build(
        &self,
        definition: &Definition,
        parent: Option<&Reference>,
        publisher: &Publisher,
    ) -> Result<Candidate> {
        self.build_with(definition, parent, publisher, self.layers)
    }

    pub(crate) fn build_with(
        &self,
        definition: &Definition,
        parent: Option<&Reference>,
        publisher: &Publisher,
        layers: Layers,
    ) -> Result<Candidate> {
        let plan = self.plan(definition)?;
        let released = TrackedLayers::new(self, layers);
        let (chosen, parent_plan) = match (parent, &definition.parent) {
            (Some(reference), _) => (Some(self.accepted_parent(&self.catalog()?, definition, reference)?), None),
            (None, Some(name)) => (None, Some(self.plan_of(name)?)),
            (None, None) => (None, None),
        };
        thread::scope(|scope| {
            let build = Build::start(scope, &self.context, &plan, &released);
            let Some(parent_plan) = &parent_plan else { return Candidate::finish(build, chosen) };
            let parent = self
                .find_or_release(parent_plan, publisher, layers)
                .map_err(|error| error.within(format_args!("parent `{}`", parent_plan.definition.name)))
                .inspect_err(|error| build::say_failed(&self.context.progress, error))?;
            Candidate::finish(build, Some(parent))
        })
    }

    fn find_or_release(&self, plan: &Plan, publisher: &Publisher, layers: Layers) -> Result<Parent> {
        if let Some(parent) = self.current_parent(&self.catalog()?, plan, publisher)? {
            publish::repair(&self.context, publisher, &parent.record, &parent.image, None)?;
            return Ok(parent);
        }
        let name = &plan.definition.name;
        let place = match publisher.scope() {
            Scope::Local => "locally",
            Scope::Tracked => "to the registry",
        };
        self.context
            .progress
            .say(format!("no accepted release of `{name}` has today's inputs; releasing it {place} first"));
        let candidate = self.build_with(&plan.definition, None, publisher, layers)?;
        let release = self.verify_and_publish(&candidate, publisher, Bump::Patch)?;
        Ok(Parent::new(&self.catalog()?, &release.record, release.image))
    }

    /// What `build` last made, provided that nothing it was made from has changed.
    pub fn last_built(&self, definition: &Definition) -> Result<Candidate> {
        let plan = self.plan(definition)?;
        let saved = Saved::current(&self.context.outputs, &plan)?;
        let parent = match &saved.parent {
            Some(reference) => Some(self.accepted_parent(&self.catalog()?, definition, reference)?),
            None => None,
        };
        Candidate::restore(&self.context, plan, saved, parent, &TrackedLayers::new(self, self.layers))
    }

    /// Runs every check, and writes the evidence whatever the outcome.
    pub fn verify(&self, candidate: &Candidate) -> Result<Verified> {
        self.run_suite(&self.suite(candidate)?, candidate, candidate.image())
    }

    /// Runs some of the checks, and makes no evidence. A failure counts all the same.
    pub fn try_out(&self, candidate: &Candidate, selection: &Selection) -> Result<Vec<CheckResult>> {
        let suite = self.suite(candidate)?;
        let checks = suite.try_out(&self.context, candidate, selection)?;
        let run = Acceptance { suite: suite.digest, checks, tool_coverage: None };
        failure::remember(&self.context.outputs, &self.catalog()?, candidate, &run)?;
        verify::refuse_failures(candidate.name(), &run.checks)?;
        Ok(run.checks)
    }

    /// Publishes the candidate that `verify` last passed.
    pub fn publish(&self, definition: &Definition, publisher: &Publisher) -> Result<Release> {
        let candidate = self.last_built(definition)?;
        let suite = self.suite(&candidate)?;
        let verified = suite.load_saved_pass(&self.context.outputs, &candidate)?;
        let catalog = self.catalog()?;
        if let Some(record) = publish::existing_record(&catalog, publisher, &candidate)? {
            failure::refuse(&self.context.outputs, &catalog.entry(&record))?;
            return self.reuse_record(&catalog, &candidate, record, publisher);
        }
        let scan = publish::check_parent_and_scan(&self.context, &catalog, publisher, &candidate)?;
        self.push_and_record(&suite, &verified, scan, publisher, publisher.bump())
    }

    /// Releases an image that was built elsewhere.
    pub fn adopt(&self, definition: &Definition, source: &Reference, publisher: &Publisher) -> Result<Release> {
        let repository = self.context.registries.open(&source.repository, Access::WithLogin)?;
        let image = repository.pull(source.digest, &self.context.cache.blobs())?;
        let plan = Plan::without_parts(&self.sources, definition)?;
        let candidate = Candidate::adopt(&self.context, plan, image, source)?;
        self.verify_and_publish(&candidate, publisher, publisher.bump())
    }

    fn verify_and_publish(&self, candidate: &Candidate, publisher: &Publisher, bump: Bump) -> Result<Release> {
        let suite = self.suite(candidate)?;
        let catalog = self.catalog()?;
        if let Some(record) = publish::existing_record(&catalog, publisher, candidate)? {
            self.reverify_if_needed(&suite, candidate, &record)?;
            return self.reuse_record(&catalog, candidate, record, publisher);
        }
        let scan = publish::check_parent_and_scan(&self.context, &catalog, publisher, candidate)?;
        // A run that was cut short after verifying need not do it again. The copy is then verified in any case.
        let verified = match suite.load_saved_pass(&self.context.outputs, candidate) {
            Ok(verified) => verified,
            Err(_) => self.run_suite(&suite, candidate, candidate.image())?,
        };
        self.push_and_record(&suite, &verified, scan, publisher, bump)
    }

    /// A record does not answer for checks that were changed after it, nor for a failure since.
    fn reverify_if_needed(&self, suite: &Suite, candidate: &Candidate, record: &Record) -> Result<()> {
        match failure::of(&self.context.outputs, record) {
            Some(failure) if failure.suite == suite.digest => failure::refuse(&self.context.outputs, &record.into()),
            None if suite.was_passed_by(&self.context.outputs, record) => Ok(()),
            _ => {
                self.context.progress.say(format!("the checks of `{}` have changed since they last ran", record.image));
                self.run_suite(suite, candidate, candidate.image()).map(drop)
            }
        }
    }

    /// Pushes new bytes, measures and judges the copy that comes back, and only then writes their record.
    fn push_and_record(
        &self,
        suite: &Suite,
        verified: &Verified,
        mut scan: Cleared,
        publisher: &Publisher,
        bump: Bump,
    ) -> Result<Release> {
        let built = verified.candidate();
        let pushed = Pushed::push(&self.context, publisher, verified)?;
        let measured = built.measured_from(&self.context, &pushed.copy)?;
        if measured.inventory() != built.inventory() {
            scan = publisher.gate().clear(&self.context, measured.name(), measured.inventory(), None)?;
        }
        // A layout gives back files that hash to the very digest which this run has just seen pass.
        let carried_over = if publisher.scope() == Scope::Local { verified.carry_over(&measured) } else { None };
        let verified_copy = match carried_over {
            Some(verified) => verified,
            None => self.run_suite(suite, &measured, &pushed.copy)?,
        };
        let Recorded { record, is_new, since } =
            pushed.accept(verified_copy, scan)?.write_record(&self.context, bump)?;
        self.context.progress.say(format!("released {}", record.title()));
        Ok(Release { scan: record.scan.clone(), record, image: built.image().clone(), is_new, since })
    }

    /// Bytes that have a record get no new one. They meet today's policy, and whatever their publication lacks is added.
    fn reuse_record(
        &self,
        catalog: &Catalog,
        candidate: &Candidate,
        record: Record,
        publisher: &Publisher,
    ) -> Result<Release> {
        let cleared = publisher.gate().clear(
            &self.context,
            &record.image,
            candidate.inventory(),
            Some(&catalog.findings(&record)),
        )?;
        let scan = if cleared.scan().report().is_some() { cleared.scan() } else { &record.scan }.clone();
        publish::repair(&self.context, publisher, &record, candidate.image(), candidate.parent())?;
        let signing = publisher.signing();
        if signing.signer != Signer::Unsigned && !catalog.signers(&record).contains(&&signing.signer) {
            if Scope::of(&record) != publisher.scope() {
                return Err(Error::refused(format!(
                    "{} is in a registry, so its signature belongs there",
                    record.title()
                ))
                .hint(format!("give `--registry`, or run `cargo xtask sign {}`", record.manifest_digest)));
            }
            publish::sign::sign(&self.context, &record, signing)?;
        }
        if let Some(warning) = catalog.index().warning(record.manifest_digest) {
            eprintln!("warning: {warning}");
        }
        Ok(Release { record, image: candidate.image().clone(), is_new: false, since: None, scan })
    }

    fn suite(&self, candidate: &Candidate) -> Result<Suite> {
        Suite::for_candidate(&self.sources, candidate)
    }

    /// `image` is the candidate's own, or a published copy.
    fn run_suite(&self, suite: &Suite, candidate: &Candidate, image: &Image) -> Result<Verified> {
        let run = suite.run(&self.context, candidate, image)?;
        failure::remember(&self.context.outputs, &self.catalog()?, candidate, &run.evidence.acceptance)?;
        let verified = run.passed().map_err(|error| crate::scaffold::advise(candidate.plan(), error))?;
        failure::forget(&self.context.outputs, &verified)?;
        Ok(verified)
    }
}
