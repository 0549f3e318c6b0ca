//! Verify and publish a candidate, or return the record that its digest already has.

use catalog::{Record, Reference};
use report::Result;

use crate::build::{self, Candidate};
use crate::definition::Definition;
use crate::oci::Image;
use crate::project::Project;
use crate::publish::{self, Bump, Cleared, Publisher};
use crate::verify::{self, Suite, Verified, failure};

pub struct Release {
    pub record: Record,
    pub image: Image,
    pub is_new: bool,
}

/// The whole way from the sources.
pub fn build_and_release(
    project: &Project,
    publisher: &Publisher,
    definition: &Definition,
    parent: Option<&Reference>,
) -> Result<Release> {
    let candidate = std::thread::scope(|scope| {
        // A build leaves cores idle now and then. Whatever fails here is tried again, and reported, by acceptance.
        scope.spawn(|| verify::program::make_ahead(project, definition));
        build::build(project, definition, parent, publisher)
    })?;
    release(project, publisher, candidate, publisher.bump())
}

pub fn release(project: &Project, publisher: &Publisher, candidate: Candidate, bump: Bump) -> Result<Release> {
    let suite = Suite::for_candidate(project, &candidate)?;
    let Some(record) = publish::existing_record(&project.catalog()?, publisher, &candidate)? else {
        let scan = publish::clear(project, publisher, &candidate)?;
        // A run that was cut short after verifying need not do it again. The copy is then verified in any case.
        let verified = match suite.last_evidence(project, &candidate) {
            Ok(_) => Verified::from_evidence(project, candidate)?,
            Err(_) => verify::verify(project, candidate)?,
        };
        return record_anew(project, publisher, &verified, scan, bump);
    };
    let failed_suite = failure::of(project, &record).map(|failure| failure.suite);
    if failed_suite == Some(suite.digest) {
        failure::refuse(project, &record)?;
    }
    if failed_suite.is_some() || (record.acceptance.suite != suite.digest && !suite.has_passed(project, &record)) {
        project.progress.say(format!("the checks of `{}` have changed since they last ran", record.image));
        suite.run(project, &candidate, candidate.image())?;
    }
    existing(project, publisher, &candidate, record)
}

pub fn publish_verified(project: &Project, publisher: &Publisher, verified: &Verified, bump: Bump) -> Result<Release> {
    let candidate = verified.candidate();
    match publish::existing_record(&project.catalog()?, publisher, candidate)? {
        Some(record) => existing(project, publisher, candidate, record),
        None => record_anew(project, publisher, verified, publish::clear(project, publisher, candidate)?, bump),
    }
}

fn record_anew(
    project: &Project,
    publisher: &Publisher,
    verified: &Verified,
    scan: Cleared,
    bump: Bump,
) -> Result<Release> {
    let (record, is_new) = publish::publish(project, publisher, verified, scan)?.write_record(project, bump)?;
    project.progress.say(format!("released `{}` {}", record.image, record.version));
    Ok(Release { record, image: verified.candidate().image().clone(), is_new })
}

fn existing(project: &Project, publisher: &Publisher, candidate: &Candidate, record: Record) -> Result<Release> {
    publish::complete(project, publisher, &record, candidate.image(), candidate.parent())?;
    publisher.scan_again(project, &record)?;
    project.warn_if_deprecated(record.manifest_digest)?;
    Ok(Release { record, image: candidate.image().clone(), is_new: false })
}
