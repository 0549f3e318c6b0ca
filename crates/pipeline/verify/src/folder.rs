//! Reads a folder that a check names.

use std::path::Path;

use report::{Error, Result};
use store::tree::Tree;

/// `key` names the folder in image.toml.
pub(super) fn read_folder(folder: &Path, key: &str) -> Result<Tree> {
    if !folder.is_dir() {
        return Err(Error::usage(format!("the {key} `{}` is not a folder", folder.display()))
            .hint(format!("create it, or correct `{key}`, which is relative to image.toml")));
    }
    let mut files = Tree::read(folder)?;
    // Beside sources it is litter, but a server for git works on it.
    if folder.join(".git").is_dir() {
        files.add(&folder.join(".git"), Path::new(".git"))?;
    }
    Ok(files)
}
