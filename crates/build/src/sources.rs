//! One snapshot of what images are built from. Each definition, lock, component and crate is read at most once, so
//! one run never sees two states of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use catalog::definition::Definitions;
use locks::Locked;
use report::{Error, Result};
use store::tree::Tree;

use crate::workspace::Workspace;

pub struct Sources {
    pub root: PathBuf,
    pub definitions: Definitions,
    // These are read on first use: a command about one image must not fail for another's lock.
    locks: Mutex<BTreeMap<String, Result<Locked>>>,
    folders: Mutex<BTreeMap<PathBuf, Result<Tree>>>,
    workspace: OnceLock<Result<Workspace>>,
}

impl Sources {
    pub fn read(root: &Path) -> Result<Self> {
        Ok(Self {
            root: root.to_owned(),
            definitions: Definitions::read(root)?,
            locks: Mutex::default(),
            folders: Mutex::default(),
            workspace: OnceLock::new(),
        })
    }

    pub fn lock(&self, name: &str) -> Result<Locked> {
        let mut locks = self.locks.lock().unwrap_or_else(PoisonError::into_inner);
        locks.entry(name.to_owned()).or_insert_with(|| Locked::read(&self.root, name)).clone()
    }

    pub(crate) fn folder(&self, path: &Path) -> Result<Tree> {
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        folders.entry(path.to_owned()).or_insert_with(|| Tree::read(path)).clone()
    }

    pub fn workspace(&self) -> Result<&Workspace> {
        self.workspace.get_or_init(|| Workspace::open(&self.root)).as_ref().map_err(Error::clone)
    }
}
