//! Locked programs that run on the host.

use std::path::PathBuf;

use context::Context;
use names::Platform;
use report::Result;

use crate::ecosystem::conda;
use crate::locked::{self, Locked};
use crate::own::OWN;

pub fn own_tools(context: &Context) -> Result<Vec<Locked>> {
    let mut tools = Vec::new();
    for own in &OWN {
        let is_resolved = |platform: &Platform| !locked::is_unresolved(&context.root, own.name, *platform);
        for platform in Platform::ALL.into_iter().filter(is_resolved) {
            tools.push(Locked::read(&context.root, own.name, platform)?);
        }
    }
    Ok(tools)
}

/// Installs a conda lock, or unpacks a Debian one, once. Gives the folder of its programs.
pub(crate) fn install(context: &Context, name: &str) -> Result<PathBuf> {
    let locked = Locked::read(&context.root, name, Platform::MACHINE)?;
    context.cache.claim(locked.digest());
    // Short, because the prefix is written into binaries in place of a placeholder of fixed length.
    let prefix = context.cache.tools().join(&locked.digest().hex()[..16]);
    let _lock = support::lock::at(&prefix.with_extension("lock"), &format!("the tools of `{name}`"))?;
    let finished = prefix.join(".finished");
    let is_debian = locked.is_debian();
    if !finished.exists() {
        let _task = context.progress.task(format!("installing the tools of `{name}`"));
        if prefix.exists() {
            fs_err::remove_dir_all(&prefix)?;
        }
        let scratch = context.cache.scratch()?;
        locked.stage(&context.fetcher, scratch.path(), &scratch.path().to_string_lossy())?;
        if is_debian {
            tar::Archive::new(fs_err::File::open(scratch.path().join("root.tar"))?).unpack(&prefix)?;
        } else {
            conda::install_staged(scratch.path(), &prefix)?;
        }
        fs_err::write(finished, "")?;
    }
    Ok(prefix.join(if is_debian { "usr/bin" } else { "bin" }))
}
