//! Moves aside the host files that a container has made, and puts back the links to those that it cannot change.
//!
//! No mount keeps a folder from being renamed: a file cannot be renamed across mounts, so no edit below it would
//! work. The host files in it stay read-only where they go, and whatever takes their place is new.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use report::Result;
use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};

use super::Folder;
use super::host_files::guarded_parts;
use super::tree::{FileId, Tree};

const SUFFIX: &str = ".set-aside";

/// The host files at the start of a call, by their real paths.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Watch {
    pub(super) root: PathBuf,
    may_commit: bool,
    /// None is inside another. Each has its id if it exists.
    paths: BTreeMap<PathBuf, Option<FileId>>,
    /// Each with its target.
    links: BTreeMap<PathBuf, PathBuf>,
}

/// Paths are relative to the checkout.
#[derive(Debug, PartialEq, Eq)]
pub enum Undone {
    MovedAside { path: PathBuf, to: PathBuf },
    LinkPutBack { path: PathBuf },
    Failed { path: PathBuf, cause: String },
}

impl fmt::Display for Undone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MovedAside { path, to } => write!(f, "`{}` was moved aside, to `{}`", path.display(), to.display()),
            Self::LinkPutBack { path } => write!(f, "the link `{}` was put back", path.display()),
            Self::Failed { path, cause } => {
                write!(f, "`{}` could not be taken back ({cause}), so the user must look at it now", path.display())
            }
        }
    }
}

impl Watch {
    pub(super) fn new(folder: &Folder, paths: BTreeSet<PathBuf>, links: BTreeMap<PathBuf, PathBuf>) -> Self {
        let is_outermost = |path: &Path| !path.ancestors().skip(1).any(|folder| paths.contains(folder));
        Self {
            root: folder.path.clone(),
            may_commit: folder.may_commit,
            paths: paths
                .iter()
                .filter(|path| is_outermost(path))
                .map(|path| (path.clone(), FileId::at(path)))
                .collect(),
            links: links.into_iter().filter(|(link, _)| is_outermost(link)).collect(),
        }
    }

    pub(super) fn present(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().filter(|(_, id)| id.is_some()).map(|(path, _)| path.as_path())
    }

    pub(super) fn sweep(&self, tree: &mut Tree) -> Result<Vec<Undone>> {
        let mut undone = Vec::new();
        let mut tried = BTreeSet::new();
        // A repository that is moved aside is a bare one, which the next round finds.
        loop {
            let by_name = tree.survey()?.host_files;
            let found: Vec<PathBuf> = by_name.iter().flat_map(|path| guarded_parts(path, self.may_commit)).collect();
            let watched = found.iter().chain(self.paths.keys()).chain(self.links.keys());
            let new: BTreeSet<PathBuf> = watched.filter_map(|path| self.new_part_of(path)).collect();
            let count = undone.len();
            for path in new.difference(&tried).filter(|path| path.symlink_metadata().is_ok()) {
                undone.push(self.move_aside(path).unwrap_or_else(|error| self.failed(path, &error)));
            }
            if undone.len() == count {
                break;
            }
            tried.extend(new);
        }
        for (link, target) in &self.links {
            // A link whose folder is gone has moved or gone with it.
            if link.symlink_metadata().is_err()
                && let Ok(folder) = self.open_folder_of(link)
            {
                undone.push(match rustix::fs::symlinkat(target, folder, link.file_name().unwrap_or_default()) {
                    Ok(()) => Undone::LinkPutBack { path: self.relative(link) },
                    Err(error) => self.failed(link, &error.into()),
                });
            }
        }
        Ok(undone)
    }

    /// `path`, or a link on the way to it, if the container may have made that.
    fn new_part_of(&self, path: &Path) -> Option<PathBuf> {
        let mut part = self.root.clone();
        for name in self.relative(path).iter() {
            part.push(name);
            if self.is_mounted(&part)? {
                return None;
            }
            if let Ok(target) = part.read_link() {
                return (self.links.get(&part) != Some(&target)).then_some(part);
            }
        }
        Some(part)
    }

    /// `None` if there is nothing. A file that the host has replaced has lost its mount, so a cell may have written it.
    fn is_mounted(&self, path: &Path) -> Option<bool> {
        let now = FileId::at(path)?;
        Some(self.paths.values().flatten().any(|id| *id == now))
    }

    fn move_aside(&self, path: &Path) -> std::io::Result<Undone> {
        let name = path.file_name().unwrap_or_default();
        let numbered = |number: u64| {
            let mut new_name = name.to_owned();
            new_name.push(if number == 1 { SUFFIX.to_owned() } else { format!("{SUFFIX}-{number}") });
            new_name
        };
        let free = (1..).map(numbered).find(|name| path.with_file_name(name).symlink_metadata().is_err());
        let new_name = free.expect("a folder has fewer entries than there are numbers");
        let folder = self.open_folder_of(path)?;
        rustix::fs::renameat(&folder, name, &folder, &new_name)?;
        Ok(Undone::MovedAside { path: self.relative(path), to: self.relative(&path.with_file_name(new_name)) })
    }

    /// Through no link, since the container still runs, and could have one lead out of the checkout.
    fn open_folder_of(&self, path: &Path) -> std::io::Result<OwnedFd> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let mut folder = rustix::fs::open(&self.root, flags, Mode::empty())?;
        for name in self.relative(path).with_file_name("").iter() {
            folder = rustix::fs::openat(&folder, name, flags, Mode::empty())?;
        }
        Ok(folder)
    }

    fn failed(&self, path: &Path, error: &std::io::Error) -> Undone {
        Undone::Failed { path: self.relative(path), cause: error.to_string() }
    }

    fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root).unwrap_or(path).to_owned()
    }
}
