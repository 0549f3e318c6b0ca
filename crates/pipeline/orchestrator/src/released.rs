//! Holds an image that was released earlier to today's checks.

use build::{Candidate, Parent, Plan};
use catalog::{Acceptance, Catalog, Record};
use report::Result;
use verify::{Releases, Suite, failure};

use crate::pipeline::Pipeline;

impl Pipeline {
    /// The release's own bytes, pulled if need be, in the place of a candidate.
    pub fn released(&self, catalog: &Catalog, record: &Record) -> Result<Candidate> {
        let plan = Plan::without_parts(
            &self.sources,
            self.sources.definitions.image(record.image.as_str())?,
            record.platform,
        )?;
        let parent = match record.parent.as_ref().and_then(|parent| catalog.record(parent)) {
            Some(parent) => Some(Parent::new(catalog, parent, publish::obtain(&self.context, parent)?)),
            None => None,
        };
        Ok(Candidate::of_release(plan, record, publish::obtain(&self.context, record)?, parent))
    }

    /// Today's checks, as they would run on this release.
    pub fn suite_of(&self, catalog: &Catalog, record: &Record) -> Result<Suite> {
        // As `Candidate::input_base` has it.
        let input_base = record.parent.as_ref().map_or(record.manifest_digest, |parent| parent.digest);
        Suite::of(
            &self.sources,
            self.sources.definitions.image(record.image.as_str())?,
            record.platform,
            Some(input_base),
            releases_in(catalog),
        )
    }

    /// Runs today's checks, unless the catalog shows that the release has passed them. What `out/` says of a pass does
    /// not count, since nobody reviews it.
    pub fn accept_again(&self, catalog: &Catalog, record: &Record) -> Result<Option<Acceptance>> {
        let suite = self.suite_of(catalog, record)?.digest;
        let later = catalog.promotions(record).filter_map(|promotion| promotion.acceptance.as_ref());
        let has_passed = later.chain([&record.acceptance]).any(|run| run.suite == suite && run.passed());
        match failure::of(&self.context.outputs, record) {
            Some(failure) if failure.suite == suite => {
                failure::refuse(&self.context.outputs, &record.into()).map(|()| None)
            }
            None if has_passed => Ok(None),
            _ => {
                self.context.progress.say(format!("the checks of `{}` have changed since its release", record.image));
                Ok(Some(self.verify(&self.released(catalog, record)?)?.evidence().acceptance.clone()))
            }
        }
    }
}

pub(crate) fn releases_in(catalog: &Catalog) -> Releases<'_> {
    Releases { catalog, obtain: publish::obtain }
}
