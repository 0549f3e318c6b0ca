//! A released digest that has since failed its checks on this machine. A record never changes, so this stands beside it.

use std::fmt;

use catalog::{Catalog, CheckStatus, Digest, ImageName, Record};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use store::Outputs;
use verify::Evidence;

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub suite: Digest,
    checks: Vec<String>,
}

impl Failure {
    pub fn read(outputs: &Outputs, image: &ImageName, digest: Digest) -> Option<Self> {
        files::read_json(&outputs.failure(image, digest)).ok()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "failed its last verification, in `{}`", self.checks.join("`, `"))
    }
}

pub fn of(outputs: &Outputs, record: &Record) -> Option<Failure> {
    Failure::read(outputs, &record.image, record.manifest_digest)
}

pub fn refuse(outputs: &Outputs, record: &Record) -> Result<()> {
    let Some(failure) = of(outputs, record) else { return Ok(()) };
    let image = &record.image;
    let version = &record.version;
    Err(Error::refused(format!("`{image}` {version} {failure}")).hint(format!(
        "a pass of `cargo xtask verify {image}` clears that; or run `cargo xtask catalog withdraw {image}@{version} \
         --reason TEXT`"
    )))
}

/// Remembers a failure of a released digest, or forgets it after a pass.
pub(crate) fn note(outputs: &Outputs, catalog: &Catalog, evidence: &Evidence) -> Result<()> {
    let path = outputs.failure(&evidence.image, evidence.digest);
    if evidence.passed {
        if path.exists() {
            fs_err::remove_file(path)?;
        }
        return Ok(());
    }
    if catalog.records().all(|record| record.manifest_digest != evidence.digest) {
        return Ok(());
    }
    let failed = evidence.acceptance.checks.iter().filter(|check| check.status != CheckStatus::Passed);
    let checks = failed.map(|check| check.name.clone()).collect();
    files::write_json(&path, &Failure { suite: evidence.acceptance.suite, checks })
}
