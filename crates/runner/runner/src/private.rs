//! Folders that only this user can enter, for daemons' sockets and the sandbox's stand-ins.

use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use report::{Error, Result};
use rustix::process::geteuid;

const PRIVATE_MODE: u32 = 0o700;
const PERMISSION_BITS: u32 = 0o777;

pub fn runtime_folder() -> PathBuf {
    match std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from) {
        Some(folder) if folder.is_dir() => folder.join("php-serena"),
        _ => std::env::temp_dir().join(format!("php-serena-{}", geteuid().as_raw())),
    }
}

/// `what` is the folder's name in an error.
pub fn create(what: &str, folder: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(PRIVATE_MODE).create(folder);
    created.map_err(|error| Error::usage(format!("cannot create `{}`: {error}", folder.display())))?;
    check(what, folder)
}

pub fn check(what: &str, folder: &Path) -> Result<()> {
    let metadata = fs_err::symlink_metadata(folder)?;
    let is_ours = metadata.uid() == geteuid().as_raw();
    let is_closed_to_others = metadata.mode() & PERMISSION_BITS == PRIVATE_MODE;
    if metadata.is_dir() && is_ours && is_closed_to_others {
        return Ok(());
    }
    Err(Error::usage(format!("{what} `{}` is not yours alone", folder.display()))
        .hint("use a folder that you own, with mode 0700"))
}
