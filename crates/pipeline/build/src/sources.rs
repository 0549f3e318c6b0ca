//! One snapshot of what images are built from. Each definition, lock, component and crate is read at most once, so
//! one run never sees two states of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use definitions::{Component, Definition, Definitions, PARENT};
use locks::Locked;
use names::Platform;
use report::{Error, Result};
use store::tree::Tree;

use crate::workspace::Workspace;

/// Threads can read two of these at once, and wait for each other only over the same one.
type OnFirstUse<T> = Arc<OnceLock<Result<T>>>;

pub struct Sources {
    pub root: PathBuf,
    pub definitions: Definitions,
    // These are read on first use: a command about one image must not fail for another's lock.
    locks: Mutex<BTreeMap<(String, Platform), OnFirstUse<Locked>>>,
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

    /// Reads a copy of the root. A copy has no repository, so its projects are those that were read here.
    pub fn read_copy(&self, root: &Path) -> Result<Self> {
        let mut locks = self.locks.lock().unwrap_or_else(PoisonError::into_inner).clone();
        locks.retain(|_, lock| matches!(lock.get(), Some(Ok(lock)) if lock.project().is_some()));
        Ok(Self { locks: Mutex::new(locks), ..Self::read(root)? })
    }

    pub fn lock(&self, name: &str, platform: Platform) -> Result<Locked> {
        let key = (name.to_owned(), platform);
        let slot = Arc::clone(self.locks.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        slot.get_or_init(|| Locked::read(&self.root, name, platform)).clone()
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
            for service in definition.services() {
                paths.extend(service.folder.iter().map(|path| definition.folder.join(path)));
            }
            let locks = definition.services().map(|service| service.lock.as_deref());
            let services: Vec<Definition> = locks.map(Definition::of_service).collect::<Result<_>>()?;
            let mut components: Vec<_> = definition.components.iter().collect();
            components.extend(services.iter().flat_map(|service| &service.components));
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

    /// The folders of the projects that the image is built from. Only their tracked files count.
    pub fn projects_of(&self, image: &Definition) -> Result<BTreeSet<PathBuf>> {
        let mut folders = BTreeSet::new();
        let platform = self.definitions.platforms_of(image)[0];
        let components = self.definitions.lineage(image)?.into_iter().flat_map(|definition| &definition.components);
        for (_, name) in components.flat_map(Component::locks) {
            // A lock that cannot be read stops the build, which says why.
            folders.extend(self.lock(name, platform).ok().and_then(|lock| Some(lock.project()?.folder.clone())));
        }
        Ok(folders)
    }

    pub fn workspace(&self) -> Result<&Workspace> {
        self.workspace.get_or_init(|| Workspace::open(&self.root)).as_ref().map_err(Error::clone)
    }
}
