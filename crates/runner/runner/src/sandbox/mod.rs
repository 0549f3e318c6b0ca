//! What a server may see and change of a checkout. Nothing here knows PHP or MCP.
//!
//! Mounts cover what is there when a container starts: [`masks`] hide secrets, and the [`host_files`], which the host
//! runs unasked, are read-only. A mount covers no file that comes later, and is lost when the host replaces its file.
//! So a [`Guard`] looks at the [`tree`] around every call, from the host, where no cell can switch it off.

mod git;
mod host_files;
mod masks;
mod sweep;
#[cfg(test)]
mod tests;
mod tracked;
mod tree;
pub mod watchdog;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use engine::Mount;
use git::Git;
pub use git::git_outside;
use masks::Masks;
pub use masks::{Secret, When};
use report::Result;
pub use sweep::{Undone, Watch};
use tracked::Told;
use tree::{Held, Tree};

/// What the sandbox must be told of a language's tools.
#[derive(Clone, Copy)]
pub struct Ecosystem {
    /// The secret that a file of this lower-case name in this folder may be.
    pub secret: fn(folder: &Path, name: &str) -> Option<Secret>,
    /// For a folder of installed packages, how many levels below it they lie. Nothing deeper is looked at.
    pub package_depth: fn(folder: &Path) -> Option<usize>,
}

/// A folder of the user's that a container gets.
#[derive(Default, Clone)]
pub struct Folder {
    /// A real path.
    pub path: PathBuf,
    /// Where the container sees it.
    pub target: String,
    pub is_writable: bool,
    /// Of a repository, only the parts that make git run something are read-only.
    pub may_commit: bool,
    /// The server is told of the files that git tracks although it ignores them.
    pub is_told_of_tracked: bool,
    /// The secrets in it that stay as they are.
    pub exposed: Vec<PathBuf>,
}

/// Guards one container at a time. The paths that it gives are relative to the checkout.
pub struct Guard {
    folder: Folder,
    tree: Tree,
    git: Git,
    masks: Masks,
    tracked: Option<Told>,
    /// `None` where the whole checkout is read-only.
    watch: Option<Watch>,
    /// The host files that the container has mounts for.
    read_only: Vec<Held>,
    open_calls: usize,
    /// Whether a process or thread of an earlier call still runs.
    has_leftovers: bool,
    /// The secrets that this container could have read.
    seen_secrets: BTreeSet<PathBuf>,
    undone: Vec<Undone>,
}

impl Guard {
    pub fn new(folder: Folder, ecosystem: Ecosystem) -> Self {
        Self {
            tree: Tree::new(&folder.path, ecosystem),
            git: Git::new(&folder.path),
            masks: Masks::new(&folder.path, &folder.exposed),
            tracked: None,
            watch: folder.is_writable.then(Watch::default),
            folder,
            read_only: Vec::new(),
            open_calls: 0,
            has_leftovers: false,
            seen_secrets: BTreeSet::new(),
            undone: Vec::new(),
        }
    }

    /// The mounts for a new container beside that of the folder itself. Any earlier container must be gone.
    /// `stand_ins` is a folder for the files that take the secrets' place.
    pub fn cover(&mut self, stand_ins: impl Fn() -> Result<PathBuf>) -> Result<Vec<Mount>> {
        self.finish()?;
        self.seen_secrets.clear();
        self.tracked = self.folder.is_told_of_tracked.then(|| Told::of(self.tree.root()));
        let found = self.tree.survey()?;
        self.masks.cover(&found.secrets, &self.git);
        if let Some(watch) = &mut self.watch {
            *watch = host_files::survey(&self.folder, &found.host_files, &mut self.git)?;
            self.read_only = watch.present().filter_map(Held::of).collect();
        }
        let mount = |source: PathBuf, path: &Path| Mount {
            source,
            target: format!("{}/{}", self.folder.target, self.relative(path).display()),
            writable: false,
        };
        let unmasked = self.read_only.iter().filter(|held| self.masks.paths().all(|path| path != held.path));
        let mut mounts: Vec<Mount> = unmasked.map(|held| mount(held.path.clone(), &held.path)).collect();
        for mask in self.masks.all() {
            mounts.push(mount(mask.write_stand_in(&stand_ins()?)?, &mask.file.path));
        }
        Ok(mounts)
    }

    /// What the container's mounts no longer cover. Unless there is none, a call needs a new container.
    pub fn gaps(&mut self) -> Result<BTreeSet<PathBuf>> {
        self.sweep()?;
        let found = self.tree.survey()?;
        let mut gaps = self.masks.open(&found.secrets, &self.git);
        gaps.extend(self.masks.outdated());
        gaps.extend(self.tracked.iter_mut().flat_map(|told| told.omitted(&self.folder.path)));
        if let Some(watch) = &mut self.watch {
            *watch = host_files::survey(&self.folder, &found.host_files, &mut self.git)?;
            let uncovered = watch.present().filter(|path| !self.read_only.iter().any(|held| held.is_at(path)));
            gaps.extend(uncovered.map(Path::to_owned));
        }
        Ok(gaps.iter().map(|path| self.relative(path)).chain(self.seen_secrets.iter().cloned()).collect())
    }

    pub fn begin_call(&mut self) {
        self.open_calls += 1;
    }

    /// `has_leftovers` is `None` where the server has not said. Gives the secrets that the answer may hold.
    pub fn end_call(&mut self, has_leftovers: Option<bool>) -> Result<BTreeSet<PathBuf>> {
        self.sweep()?;
        self.open_calls = self.open_calls.saturating_sub(1);
        self.has_leftovers = has_leftovers.unwrap_or(self.has_leftovers);
        let found = self.tree.survey()?;
        for path in self.masks.open(&found.secrets, &self.git) {
            self.seen_secrets.insert(self.relative(&path));
        }
        Ok(self.seen_secrets.clone())
    }

    /// For when the container is gone.
    pub fn finish(&mut self) -> Result<()> {
        self.sweep()?;
        (self.open_calls, self.has_leftovers) = (0, false);
        Ok(())
    }

    /// `None` while nothing in the container can write. What appears then is the user's.
    pub fn active_watch(&self) -> Option<&Watch> {
        self.watch.as_ref().filter(|_| self.open_calls > 0 || self.has_leftovers)
    }

    /// What was moved aside or put back since this was last asked.
    pub fn take_undone(&mut self) -> Vec<Undone> {
        std::mem::take(&mut self.undone)
    }

    /// The container must be told of these, since it cannot ask git.
    pub fn tracked_though_ignored(&self) -> &[String] {
        self.tracked.as_ref().map_or(&[], |told| &told.paths)
    }

    pub fn masked(&self) -> Vec<PathBuf> {
        self.masks.paths().map(|path| self.relative(path)).collect()
    }

    pub fn read_only(&self) -> Vec<PathBuf> {
        self.read_only.iter().map(|held| self.relative(&held.path)).collect()
    }

    fn sweep(&mut self) -> Result<()> {
        if let Some(watch) = self.active_watch().cloned() {
            self.undone.extend(watch.sweep(&mut self.tree)?);
        }
        Ok(())
    }

    fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(self.tree.root()).unwrap_or(path).to_owned()
    }
}

/// When the HEAD of the repository around `checkout` last moved, in nanoseconds since 1970.
pub fn head_moved(checkout: &Path) -> Option<u128> {
    let folder = git::folder_behind(&git::worktree_around(checkout)?.join(".git"));
    let times = ["HEAD", "logs/HEAD", "reftable/tables.list"].map(|name| folder.join(name).metadata()?.modified());
    Some(times.into_iter().flatten().max()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos())
}
