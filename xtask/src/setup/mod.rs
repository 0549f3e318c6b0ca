//! What a machine needs before a build, and what `--setup` does about it.

mod engines;
mod rootless;

use std::path::Path;

use catalog::Scope;
pub use engines::working_engine;
use report::{Error, Result};

use crate::build::{Part, Plan};
use crate::definition::Definition;
use crate::lock::{self, Locked};
use crate::project::Project;

const GIB: u64 = 1 << 30;

/// Reports an unfit machine before anything is downloaded. With `--setup`, makes it fit.
pub fn prepare(project: &Project, definition: &Definition, scope: Scope) -> Result<()> {
    check_platform(std::env::consts::OS, std::env::consts::ARCH)?;
    check_disk(project, definition)?;
    project.sweep();
    if project.options.setup {
        project.engine()?;
        // A registry release is of the committed locks, and of no others.
        if scope == Scope::Local {
            relock_superseded(project, definition)?;
        }
    }
    Ok(())
}

fn check_platform(os: &str, processor: &str) -> Result<()> {
    if (os, processor) == ("linux", "x86_64") {
        return Ok(());
    }
    Err(Error::environment(format!("the locks are for Linux on x86_64, and this is {os} on {processor}"))
        .hint("build on an x86_64 Linux machine"))
}

fn check_disk(project: &Project, definition: &Definition) -> Result<()> {
    fs_err::create_dir_all(&project.cache)?;
    let disk = rustix::fs::statvfs(&project.cache).map_err(std::io::Error::from)?;
    let free = disk.f_bavail.saturating_mul(disk.f_frsize);
    // What earlier builds left is in the engine too, and does not have to be made again.
    let size = |folder: &Path| -> u64 {
        let files = fs_err::read_dir(folder.join("sha256")).into_iter().flatten().flatten();
        files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
    };
    let done = size(project.fetcher.store.folder()) + 2 * size(project.blobs().folder());
    let needed = definition.build_space_gib.saturating_mul(GIB).saturating_sub(done);
    if free >= needed {
        return Ok(());
    }
    let (name, cache) = (&definition.name, project.cache.display());
    Err(Error::environment(format!(
        "building `{name}` needs {} GiB, and `{cache}` has {} GiB free",
        needed.div_ceil(GIB),
        free / GIB
    ))
    .hint("free some space, or give `--cache-dir` on a larger disk"))
}

/// Every part that a release of the image can need: its own, its ancestors', and those of their acceptance.
pub fn all_parts(project: &Project, definition: &Definition) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for ancestor in project.definitions()?.lineage(definition)? {
        parts.extend(Plan::read(project, ancestor)?.parts);
        for input in ancestor.acceptance.iter().flat_map(|program| &program.inputs) {
            parts.push(Part::read(project, ancestor, input)?);
        }
    }
    Ok(parts)
}

/// Debian removes a file once it has a successor. Where no service has it any more, only a new lock helps.
pub fn relock_superseded(project: &Project, definition: &Definition) -> Result<()> {
    let parts = all_parts(project, definition)?;
    relock(project, parts.iter().flat_map(Part::locks).filter(|lock| lock.is_debian()).map(Locked::name).collect())
}

pub fn relock(project: &Project, names: std::collections::BTreeSet<&str>) -> Result<()> {
    for name in names {
        let lock = Locked::read(&project.root, name)?;
        match project.fetcher.fetch(name, lock.files(), lock.snapshot()) {
            Err(failure) if failure.superseded => {
                project.progress.say(failure.error.message);
                project
                    .progress
                    .say(format!("locking `{name}` again from Debian's signed metadata; the digest will differ"));
                lock::update::update_lock(project, name, &[])?.iter().for_each(|change| project.progress.say(change));
            }
            outcome => outcome?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_processor_is_refused_by_name() {
        let error = check_platform("linux", "aarch64").unwrap_err();
        assert_eq!(error.message, "the locks are for Linux on x86_64, and this is linux on aarch64");
        assert_eq!(error.kind, report::Kind::Environment);
    }
}
