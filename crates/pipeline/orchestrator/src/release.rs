//! Takes an image through the stages, after its ancestors.

use std::thread;

use build::{Build, Candidate, Parent, Plan, Saved};
use catalog::{Acceptance, CheckResult, Record, Scope};
use definitions::Definition;
use names::{Platform, Reference};
use oci::Image;
use oci::registry::Access;
use publish::scan::Cleared;
use publish::{Bump, Published, Publisher, Pushed};
use report::Result;
use verify::{Selection, Suite, Verified, failure};

use crate::pipeline::{Layers, Pipeline};
use crate::released::releases_in;
use crate::reuse::TrackedLayers;
use crate::version::Release;

impl Pipeline {
    /// Builds, verifies and publishes the image, unless its bytes have a record already.
    pub fn release(
        &self,
        definition: &Definition,
        parent: Option<&Reference>,
        publisher: &Publisher,
    ) -> Result<Release> {
        let published = self.build_and_push(definition, parent, publisher, None)?;
        self.record_one(published, publisher, publisher.bump())
    }

    /// The same for several platforms, which get one version. Nothing is recorded until all have passed.
    pub fn release_for(
        &self,
        platforms: &[Platform],
        definition: &Definition,
        parent: Option<&Reference>,
        publisher: &Publisher,
    ) -> Result<Vec<Release>> {
        if let [only] = platforms {
            return Ok(vec![self.on(*only).release(definition, parent, publisher)?]);
        }
        let mut published = self.draft(platforms, definition, parent, publisher)?;
        let mut releases = Vec::new();
        for image in self.sources.definitions.lineage(definition)? {
            let own: Vec<Published> = published.extract_if(.., |one| one.draft().image == image.name).collect();
            let bump = if image.name == definition.name { publisher.bump() } else { Bump::Patch };
            releases = self.record(image, &own, publisher, bump)?;
        }
        Ok(releases)
    }

    /// Takes the image, and each ancestor that is due, as far as a release goes without a version.
    pub fn draft(
        &self,
        platforms: &[Platform],
        definition: &Definition,
        parent: Option<&Reference>,
        publisher: &Publisher,
    ) -> Result<Vec<Published>> {
        // A lock that lacks the last platform must not show only after the first has been compiled.
        platforms.iter().try_for_each(|platform| build::all_parts(&self.sources, definition, *platform).map(drop))?;
        let mut all = Vec::new();
        for platform in platforms {
            let published = self.on(*platform).build_and_push(definition, parent, publisher, Some(&mut all));
            all.push(published.map_err(|error| error.within(format_args!("`{platform}`")))?);
        }
        Ok(all)
    }

    fn build_and_push(
        &self,
        definition: &Definition,
        parent: Option<&Reference>,
        publisher: &Publisher,
        drafts: Option<&mut Vec<Published>>,
    ) -> Result<Published> {
        let candidate = thread::scope(|scope| {
            // A build leaves cores idle now and then. Whatever fails here is tried again, and reported, by acceptance.
            scope.spawn(|| verify::program::make_ahead(&self.context, &self.sources, definition));
            self.build_with(definition, parent, publisher, self.layers, drafts)
        })?;
        self.verify_and_push(&candidate, publisher)
    }

    /// Builds on `parent`, or else on the accepted release that the parent's inputs give. If there is none,
    /// `publisher` makes it, while the parts that do not need it compile.
    pub fn build(
        &self,
        definition: &Definition,
        parent: Option<&Reference>,
        publisher: &Publisher,
    ) -> Result<Candidate> {
        self.build_with(definition, parent, publisher, self.layers, None)
    }

    /// With `drafts`, an ancestor that is due is added to them, and gets no record yet.
    pub(crate) fn build_with(
        &self,
        definition: &Definition,
        parent: Option<&Reference>,
        publisher: &Publisher,
        layers: Layers,
        drafts: Option<&mut Vec<Published>>,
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
                .find_or_release(parent_plan, publisher, layers, drafts)
                .map_err(|error| error.within(format_args!("parent `{}`", parent_plan.definition.name)))
                .inspect_err(|error| build::say_failed(&self.context.progress, error))?;
            Candidate::finish(build, Some(parent))
        })
    }

    fn find_or_release(
        &self,
        plan: &Plan,
        publisher: &Publisher,
        layers: Layers,
        mut drafts: Option<&mut Vec<Published>>,
    ) -> Result<Parent> {
        if let Some(parent) = self.current_parent(&self.catalog()?, plan, publisher)? {
            if !publisher.is_drafting() {
                publish::repair(&self.context, publisher, &parent.record, &parent.image, None)?;
            }
            return Ok(parent);
        }
        let name = plan.title();
        let place = match publisher.scope() {
            Scope::Local => "locally",
            Scope::Tracked => "to the registry",
        };
        self.context
            .progress
            .say(format!("no accepted release of {name} has today's inputs; releasing it {place} first"));
        let candidate = self.build_with(&plan.definition, None, publisher, layers, drafts.as_deref_mut())?;
        let published = self.verify_and_push(&candidate, publisher)?;
        let Some(drafts) = drafts else {
            let release = self.record_one(published, publisher, Bump::Patch)?;
            return Ok(Parent::new(&self.catalog()?, &release.record, release.image));
        };
        let parent = Parent::of_draft(published.draft(), &candidate);
        drafts.push(published);
        Ok(parent)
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
        let checks = suite.try_out(&self.context.for_platform(candidate.plan().platform), candidate, selection)?;
        let run = Acceptance { suite: suite.digest, ran: None, checks, tool_coverage: None };
        failure::remember(&self.context.outputs, &self.catalog()?, candidate, &run)?;
        verify::refuse_failures(candidate.name(), &run.checks)?;
        Ok(run.checks)
    }

    /// Pushes the candidate that `verify` last passed.
    pub fn publish(&self, definition: &Definition, publisher: &Publisher) -> Result<Published> {
        let candidate = self.last_built(definition)?;
        let suite = self.suite(&candidate)?;
        let verified = suite.load_saved_pass(&self.context.outputs, &candidate)?;
        let catalog = self.catalog()?;
        Ok(match publish::existing_record(&catalog, publisher, definition, candidate.image().digest)? {
            Some(record) => {
                failure::refuse(&self.context.outputs, &catalog.entry(&record))?;
                Published::before(record, &candidate)
            }
            None => {
                let scan = publish::check_parent_and_scan(&self.context, &catalog, publisher, &candidate)?;
                self.push(&suite, &verified, scan, publisher)?
            }
        })
    }

    /// Verifies and pushes an image that was built elsewhere.
    pub fn adopt(&self, definition: &Definition, source: &Reference, publisher: &Publisher) -> Result<Published> {
        let platform = self.context.platform;
        let plan = Plan::without_parts(&self.sources, definition, platform)?;
        let repository = self.context.registries.open(&source.repository, Access::WithLogin)?;
        let image = repository.pull(repository.image_in(source.digest, platform)?, &self.context.cache.blobs())?;
        self.verify_and_push(&Candidate::adopt(&self.context, plan, image, source)?, publisher)
    }

    fn verify_and_push(&self, candidate: &Candidate, publisher: &Publisher) -> Result<Published> {
        let suite = self.suite(candidate)?;
        let catalog = self.catalog()?;
        let definition = &candidate.plan().definition;
        if let Some(record) = publish::existing_record(&catalog, publisher, definition, candidate.image().digest)? {
            self.reverify_if_needed(&suite, candidate, &record)?;
            return Ok(Published::before(record, candidate));
        }
        let scan = publish::check_parent_and_scan(&self.context, &catalog, publisher, candidate)?;
        // A run that was cut short after verifying need not do it again. The copy is then verified in any case.
        let verified = match suite.load_saved_pass(&self.context.outputs, candidate) {
            Ok(verified) => verified,
            Err(_) => self.run_suite(&suite, candidate, candidate.image())?,
        };
        self.push(&suite, &verified, scan, publisher)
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

    /// Pushes new bytes, and measures and judges the copy that comes back.
    fn push(&self, suite: &Suite, verified: &Verified, mut scan: Cleared, publisher: &Publisher) -> Result<Published> {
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
        pushed.accept(&self.context, &verified_copy, &scan)
    }

    fn suite(&self, candidate: &Candidate) -> Result<Suite> {
        Suite::for_candidate(&self.sources, candidate, releases_in(&self.catalog()?))
    }

    /// `image` is the candidate's own, or a published copy.
    fn run_suite(&self, suite: &Suite, candidate: &Candidate, image: &Image) -> Result<Verified> {
        let run = suite.run(&self.context.for_platform(image.platform), candidate, image)?;
        failure::remember(&self.context.outputs, &self.catalog()?, candidate, &run.evidence.acceptance)?;
        let verified =
            run.passed().map_err(|error| crate::scaffold::advise(&self.context.root, candidate.plan(), error))?;
        failure::forget(&self.context.outputs, &verified)?;
        Ok(verified)
    }
}
