//! Source files as they count for a key: relative path, content and executable bit, and nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use names::Digest;
use report::{Error, Result};
use serde::Serialize;

/// The content is held, so what was hashed is what is built, even if a file is edited meanwhile.
#[derive(Debug, Clone, Default)]
pub struct Tree {
    files: BTreeMap<PathBuf, File>,
    empty_folders: BTreeSet<PathBuf>,
}

#[derive(Debug, Clone)]
struct File {
    content: Vec<u8>,
    is_executable: bool,
}

/// Left behind by tools, and never a source.
pub const LITTER: [&str; 5] = [".git", "__pycache__", ".mypy_cache", ".ruff_cache", ".DS_Store"];

impl Tree {
    /// Every file below `folder`. No ignore rules apply: a user's own could otherwise change an image.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut tree = Self::default();
        tree.add(folder, Path::new(""))?;
        Ok(tree)
    }

    /// Adds the file or folder at `source` as `name`.
    pub fn add(&mut self, source: &Path, name: &Path) -> Result<()> {
        let metadata = fs_err::symlink_metadata(source)?;
        if metadata.is_dir() {
            if fs_err::read_dir(source)?.next().is_none() {
                self.empty_folders.insert(name.to_owned());
            }
            for entry in fs_err::read_dir(source)? {
                let child = entry?.file_name();
                if !LITTER.iter().any(|litter| child == *litter) {
                    self.add(&source.join(&child), &name.join(&child))?;
                }
            }
        } else if metadata.is_file() {
            let is_executable = metadata.permissions().mode() & 0o100 != 0;
            self.files.insert(name.to_owned(), File { content: fs_err::read(source)?, is_executable });
        } else {
            return Err(Error::usage(format!("`{}` is a link or a special file", source.display()))
                .hint("put the file itself there, or create the link in the Dockerfile"));
        }
        Ok(())
    }

    pub fn insert(&mut self, name: impl Into<PathBuf>, content: impl Into<Vec<u8>>) {
        self.files.insert(name.into(), File { content: content.into(), is_executable: false });
    }

    pub fn content(&self, name: &str) -> Option<&[u8]> {
        self.files.get(Path::new(name)).map(|file| file.content.as_slice())
    }

    pub fn digest(&self) -> Digest {
        let files = self.files.iter().map(|(path, file)| {
            (Digest::of(path.as_os_str().as_encoded_bytes()), Digest::of(&file.content), file.is_executable)
        });
        // No file's name ends with a slash.
        let folders = self
            .empty_folders
            .iter()
            .map(|path| (Digest::of([path.as_os_str().as_encoded_bytes(), b"/"].concat()), Digest::of(""), false));
        key(&files.chain(folders).collect::<Vec<_>>())
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        self.empty_folders.iter().try_for_each(|name| make_folder(&folder.join(name)))?;
        self.files.iter().try_for_each(|(name, file)| put(&folder.join(name), &file.content, file.is_executable))
    }
}

/// Writes a file and its missing folders, with modes that do not depend on the user's umask.
pub fn put(path: &Path, content: impl AsRef<[u8]>, executable: bool) -> Result<()> {
    path.parent().map_or(Ok(()), make_folder)?;
    fs_err::write(path, content)?;
    Ok(fs_err::set_permissions(path, PermissionsExt::from_mode(if executable { 0o755 } else { 0o644 }))?)
}

pub fn make_folder(folder: &Path) -> Result<()> {
    if !folder.is_dir() {
        folder.parent().map_or(Ok(()), make_folder)?;
        fs_err::create_dir(folder)?;
        fs_err::set_permissions(folder, PermissionsExt::from_mode(0o755))?;
    }
    Ok(())
}

/// The hash of a value's JSON. JSON delimits every part, so two different values never share a key.
pub fn key(value: &impl Serialize) -> Digest {
    Digest::of(serde_json::to_vec(value).expect("keys are made of strings, numbers, lists and maps with text keys"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_follows_names_content_and_the_executable_bit_alone() {
        let digest = |name: &str, content: &str, mode: u32| {
            let folder = tempfile::tempdir().unwrap();
            put(&folder.path().join(name), content, false).unwrap();
            put(&folder.path().join("__pycache__/x.pyc"), mode.to_string(), false).unwrap();
            fs_err::set_permissions(folder.path().join(name), PermissionsExt::from_mode(mode)).unwrap();
            Tree::read(folder.path()).unwrap().digest()
        };
        let plain = digest("a/b", "c", 0o644);
        assert_eq!(plain, digest("a/b", "c", 0o600));
        for other in [digest("a/b", "c", 0o755), digest("a/b", "d", 0o644), digest("a/bc", "", 0o644)] {
            assert_ne!(plain, other);
        }
    }
}
