//! One snapshot of what images are built from. Each definition, lock, component and crate is read at most once, so
//! one run never sees two states of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use definitions::{Definition, Definitions, PARENT};
use locks::Locked;
use names::Platform;
use report::{Error, Result};
use store::tree::Tree;

use crate::workspace::Workspace;

pub struct Sources {
    pub root: PathBuf,
    pub definitions: Definitions,
    // These are read on first use: a command about one image must not fail for another's lock.
    locks: Mutex<BTreeMap<(String, Platform), Result<Locked>>>,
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

    pub fn lock(&self, name: &str, platform: Platform) -> Result<Locked> {
        let mut locks = self.locks.lock().unwrap_or_else(PoisonError::into_inner);
        locks.entry((name.to_owned(), platform)).or_insert_with(|| Locked::read(&self.root, name, platform)).clone()
    }

    pub(crate) fn folder(&self, path: &Path) -> Result<Tree> {
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        folders.entry(path.to_owned()).or_insert_with(|| Tree::read(path)).clone()
    }

    /// The files and folders that a release of the image is built and judged from.
    pub fn paths_of(&self, image: &Definition) -> Result<BTreeSet<PathBuf>> {
        let mut paths = BTreeSet::new();
        for definition in self.definitions.lineage(image)? {
            let extended = std::iter::successors(Some(definition), |own| self.definitions.named(own.extends.as_ref()?));
            paths.extend(extended.map(|definition| definition.folder.join("image.toml")));
            let of_checks = definition.checks.iter().flat_map(|check| check.stdin.iter().chain(&check.fixture));
            paths.extend(of_checks.map(|path| definition.folder.join(path)));
            let mut components: Vec<_> = definition.components.iter().collect();
            if let Some(program) = &definition.acceptance {
                components.extend(&program.inputs);
                paths.extend(program.sources.iter().map(|path| self.root.join(path)));
                let scripts = program.command.iter().map(Path::new).filter(|word| word.is_relative());
                paths.extend(scripts.map(|word| self.root.join(word)).filter(|path| path.is_file()));
            }
            for component in components {
                paths.extend(component.recipe_layer.is_none().then(|| definition.folder_of(component)));
                let locks = component.installs.iter().chain(component.tools.iter());
                paths.extend(locks.map(|(_, lock)| self.root.join("locks").join(lock)));
                if let Some(name) = &component.workspace_crate {
                    paths.extend(self.workspace()?.paths_of(name)?);
                }
                if let Some(builder) = component.base.as_deref().filter(|base| *base != PARENT) {
                    paths.extend(self.paths_of(self.definitions.builder(builder)?)?);
                }
            }
        }
        Ok(paths)
    }

    pub fn workspace(&self) -> Result<&Workspace> {
        self.workspace.get_or_init(|| Workspace::open(&self.root)).as_ref().map_err(Error::clone)
    }
}
