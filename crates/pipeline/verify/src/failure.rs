//! A released digest can fail its checks later. A record never changes, so this machine notes that beside it.

use std::fmt;

use build::Candidate;
use catalog::{Acceptance, Catalog, CheckStatus, Entry, Record};
use names::{Digest, ImageName};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use store::Outputs;

use crate::suite::Verified;

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub suite: Digest,
    checks: Vec<String>,
}

impl Failure {
    fn read(outputs: &Outputs, image: &ImageName, digest: Digest) -> Option<Self> {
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

pub fn refuse(outputs: &Outputs, release: &Entry) -> Result<()> {
    let Entry { image, version, reference, .. } = release;
    let Some(failure) = Failure::read(outputs, image, reference.digest) else { return Ok(()) };
    let digest = reference.digest;
    Err(Error::refused(format!("`{image}` {version} {failure}")).hint(format!(
        "a pass of `cargo xtask verify {digest}` clears that; or run `cargo xtask catalog withdraw {digest} --reason TEXT`"
    )))
}

/// Remembers the checks that did not pass, if there are any and the digest is released.
pub fn remember(outputs: &Outputs, catalog: &Catalog, candidate: &Candidate, run: &Acceptance) -> Result<()> {
    let digest = candidate.image().digest;
    let failed = run.checks.iter().filter(|check| check.status != CheckStatus::Passed);
    let checks: Vec<String> = failed.map(|check| check.name.clone()).collect();
    if checks.is_empty() || !catalog.knows(digest) {
        return Ok(());
    }
    files::write_json(&outputs.failure(candidate.name(), digest), &Failure { suite: run.suite, checks })
}

/// Only a pass of every check clears a failure.
pub fn forget(outputs: &Outputs, verified: &Verified) -> Result<()> {
    let path = outputs.failure(verified.candidate().name(), verified.evidence().digest);
    if path.exists() {
        fs_err::remove_file(path)?;
    }
    Ok(())
}
