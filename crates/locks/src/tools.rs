//! Locked programs that run on the host.

use std::path::PathBuf;

use report::{Result, files};

use crate::context::Context;
use crate::ecosystem::conda;
use crate::locked::{self, Locked};

macro_rules! own {
    ($name:literal) => {
        (
            $name,
            include_str!(concat!("../../../locks/", $name, "/pins.toml")),
            include_str!(concat!("../../../locks/", $name, "/lock.toml")),
        )
    };
}

/// The pipeline's own, for a root that has no lock of that name.
const OWN: [(&str, &str, &str); 3] = [own!("resolvers"), own!("scanner"), own!("signer")];

fn read(context: &Context, name: &str) -> Result<Locked> {
    let Some((_, pins, lock)) =
        OWN.iter().find(|(own, ..)| *own == name && !locked::folder(&context.root, name).exists())
    else {
        return Locked::read(&context.root, name);
    };
    let root = context.cache.scratch()?;
    files::write(&locked::folder(root.path(), name).join("pins.toml"), pins)?;
    files::write(&locked::folder(root.path(), name).join("lock.toml"), lock)?;
    Locked::read(root.path(), name)
}

pub fn own_tools(context: &Context) -> Result<Vec<Locked>> {
    OWN.iter().map(|(name, ..)| read(context, name)).collect()
}

/// Installs a conda lock, or unpacks a Debian one, once. Gives the folder of its programs.
pub fn install_tools(context: &Context, name: &str) -> Result<PathBuf> {
    let locked = read(context, name)?;
    context.cache.claim(locked.digest());
    // Short, because the prefix is written into binaries in place of a placeholder of fixed length.
    let prefix = context.cache.tools().join(&locked.digest().hex()[..16]);
    let _lock = files::lock(&prefix.with_extension("lock"), || {})?;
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
