//! Build, verify and publish in one go, or return the record that the digest already has.

use catalog::{Record, Reference};
use report::Result;
use semver::Version;

use crate::build::{self, Candidate};
use crate::definition::Definition;
use crate::oci::Image;
use crate::project::Project;
use crate::publish;
use crate::verify::{self, Suite, Verified};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Bump {
    Patch,
    Minor,
    Major,
}

impl Bump {
    pub fn after(self, latest: Option<&Version>) -> Version {
        match (latest, self) {
            (None, _) => Version::new(1, 0, 0),
            (Some(latest), Self::Patch) => Version::new(latest.major, latest.minor, latest.patch + 1),
            (Some(latest), Self::Minor) => Version::new(latest.major, latest.minor + 1, 0),
            (Some(latest), Self::Major) => Version::new(latest.major + 1, 0, 0),
        }
    }
}

pub struct Release {
    pub record: Record,
    pub image: Image,
    pub is_new: bool,
}

pub fn release(project: &Project, definition: &Definition, parent: Option<&Reference>, bump: Bump) -> Result<Release> {
    let candidate = build::build(project, definition, parent)?;
    let Some(record) = publish::existing_record(&project.catalog()?, &candidate)? else {
        return publish_verified(project, &verify::verify(project, candidate)?, bump);
    };
    let release = existing(project, &candidate, record)?;
    let suite = Suite::of(project, &candidate)?;
    if release.record.acceptance.suite != suite.digest && suite.last_evidence(project, &candidate).is_err() {
        project.progress.say(format!("the checks of `{}` have changed since its release", definition.name));
        suite.run(project, &candidate, &release.image)?;
    }
    Ok(release)
}

pub fn publish_verified(project: &Project, verified: &Verified, bump: Bump) -> Result<Release> {
    if let Some(record) = publish::existing_record(&project.catalog()?, verified.candidate())? {
        return existing(project, verified.candidate(), record);
    }
    let published = publish::publish(project, verified)?;
    let (record, is_new) = published.write_record(project, bump)?;
    project.progress.say(format!("released `{}` {}", record.image, record.version));
    Ok(Release { record, image: published.image().clone(), is_new })
}

fn existing(project: &Project, candidate: &Candidate, record: Record) -> Result<Release> {
    let image = publish::copy_and_read_back(project, candidate)?;
    publish::index_record(project, &record, &image)?;
    Ok(Release { record, image, is_new: false })
}
