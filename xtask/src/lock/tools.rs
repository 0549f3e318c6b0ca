//! Locked programs that run on the host.

use std::path::PathBuf;

use report::{Result, files};

use super::{Locked, Pins, conda};
use crate::project::Project;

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

fn read(project: &Project, name: &str) -> Result<Locked> {
    let Some((_, pins, lock)) = OWN.iter().find(|own| own.0 == name && !super::folder(&project.root, name).exists())
    else {
        return Locked::read(&project.root, name);
    };
    let root = project.scratch()?;
    files::write(&super::folder(root.path(), name).join("pins.toml"), pins)?;
    files::write(&super::folder(root.path(), name).join("lock.toml"), lock)?;
    Locked::read(root.path(), name)
}

pub fn own_tools(project: &Project) -> Result<Vec<Locked>> {
    OWN.iter().map(|(name, ..)| read(project, name)).collect()
}

/// Installs a conda lock, or unpacks a Debian one, once. Gives the folder of its programs.
pub fn install_tools(project: &Project, name: &str) -> Result<PathBuf> {
    let locked = read(project, name)?;
    // Short, because the prefix is written into binaries in place of a placeholder of fixed length.
    let prefix = project.cache.join("tools").join(&locked.digest().hex()[..16]);
    let _hold = files::hold(&prefix.with_extension("lock"), || {})?;
    let (finished, is_debian) = (prefix.join(".finished"), matches!(locked.pins, Pins::Debian(_)));
    if !finished.exists() {
        let _task = project.progress.task(format!("installing the tools of `{name}`"));
        if prefix.exists() {
            fs_err::remove_dir_all(&prefix)?;
        }
        let scratch = project.scratch()?;
        locked.stage(&project.fetcher, scratch.path(), &scratch.path().to_string_lossy())?;
        if is_debian {
            tar::Archive::new(fs_err::File::open(scratch.path().join("root.tar"))?).unpack(&prefix)?;
        } else {
            conda::install_staged(scratch.path(), &prefix)?;
        }
        fs_err::write(finished, "")?;
    }
    Ok(prefix.join(if is_debian { "usr/bin" } else { "bin" }))
}
