//! Locked programs that run on the host.

use std::path::PathBuf;

use context::Context;
use report::Result;

use crate::ecosystem::conda;
use crate::locked::Locked;
use crate::own::OWN;

pub fn own_tools(context: &Context) -> Result<Vec<Locked>> {
    OWN.iter().map(|own| Locked::read(&context.root, own.name)).collect()
}

/// Installs a conda lock, or unpacks a Debian one, once. Gives the folder of its programs.
pub fn install_tools(context: &Context, name: &str) -> Result<PathBuf> {
    let locked = Locked::read(&context.root, name)?;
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
