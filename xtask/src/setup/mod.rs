//! What a machine needs before a build, and what `--setup` does about it.

mod emulator;
mod engines;
mod rootless;

use std::collections::BTreeSet;
use std::path::Path;

use build::{Part, Sources};
use context::Context;
use definitions::Definition;
use locks::Locked;
use names::Platform;
use report::{Error, Result};
use store::Cache;

pub use emulator::Emulator;
pub use engines::Engines;

const GIB: u64 = 1 << 30;

pub fn check_machine(cache: &Cache, definition: &Definition) -> Result<()> {
    check_platform(std::env::consts::OS, std::env::consts::ARCH)?;
    check_disk(cache, definition)
}

fn check_platform(os: &str, processor: &str) -> Result<()> {
    if os == "linux" && Platform::ALL.iter().any(|platform| platform.processor() == processor) {
        return Ok(());
    }
    Err(Error::environment(format!("the pipeline needs Linux on x86_64 or aarch64, and this is {os} on {processor}"))
        .hint("build on such a machine, or in a virtual one"))
}

fn check_disk(cache: &Cache, definition: &Definition) -> Result<()> {
    let disk = rustix::fs::statvfs(cache.folder()).map_err(std::io::Error::from)?;
    let free = disk.f_bavail.saturating_mul(disk.f_frsize);
    // What earlier builds left is in the engine too, and does not have to be made again.
    let size = |folder: &Path| -> u64 {
        let files = fs_err::read_dir(folder.join("sha256")).into_iter().flatten().flatten();
        files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
    };
    let done = size(cache.downloads().folder()) + 2 * size(cache.blobs().folder());
    let needed = definition.build_space_gib.saturating_mul(GIB).saturating_sub(done);
    if free >= needed {
        return Ok(());
    }
    let name = &definition.name;
    let cache = cache.folder().display();
    Err(Error::environment(format!(
        "building `{name}` needs {} GiB, and `{cache}` has {} GiB free",
        needed.div_ceil(GIB),
        free / GIB
    ))
    .hint("free some space, or give `--cache-dir` on a larger disk"))
}

/// Debian removes a file once it has a successor. Where no service has it any more, only a new lock helps.
pub fn relock_superseded(context: &Context, definition: &Definition) -> Result<()> {
    let parts = build::all_parts(&Sources::read(&context.root)?, definition, context.platform)?;
    let locks = parts.iter().flat_map(Part::locks).filter(|lock| lock.is_debian());
    relock(context, locks.map(|lock| (lock.name(), lock.platform())).collect())
}

pub fn relock(context: &Context, locks: BTreeSet<(&str, Platform)>) -> Result<()> {
    for (name, platform) in locks {
        let lock = Locked::read(&context.root, name, platform)?;
        match context.fetcher.fetch(name, lock.files(), lock.snapshot()) {
            Err(failure) if failure.superseded => {
                context.progress.say(failure.error.message);
                context
                    .progress
                    .say(format!("locking `{name}` again from Debian's signed metadata; the digest will differ"));
                locks::update::follow_debian(context, &lock)?.iter().for_each(|change| context.progress.say(change));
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
        let error = check_platform("linux", "riscv64").unwrap_err();
        assert_eq!(check_platform("linux", "aarch64"), Ok(()));
        assert_eq!(error.message, "the pipeline needs Linux on x86_64 or aarch64, and this is linux on riscv64");
        assert_eq!(error.kind, report::Kind::Environment);
    }
}
