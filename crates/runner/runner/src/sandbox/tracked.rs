//! The files that git tracks although it ignores them. A sandbox is told of these where the repository lies outside
//! it, as a linked worktree's does.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::git::{self, Git};

/// A command line holds no more, so past this their folders stand for them.
const MOST_PATHS: usize = 300;

/// What one container was told.
pub struct Told {
    /// When git last wrote its index.
    index: Option<SystemTime>,
    pub paths: Vec<String>,
}

impl Told {
    pub fn of(checkout: &Path) -> Self {
        Self { index: index_of(checkout), paths: tracked_though_ignored(checkout) }
    }

    /// What `git add --force` has added since.
    pub fn omitted(&mut self, checkout: &Path) -> Vec<PathBuf> {
        let index = index_of(checkout);
        if index == self.index {
            return Vec::new();
        }
        let now = tracked_though_ignored(checkout).into_iter().map(PathBuf::from);
        let omitted: Vec<_> = now.filter(|path| !self.paths.iter().any(|told| path.starts_with(told))).collect();
        if omitted.is_empty() {
            self.index = index;
        }
        omitted
    }
}

fn index_of(checkout: &Path) -> Option<SystemTime> {
    let folder = git::folder_behind(&git::worktree_around(checkout)?.join(".git"));
    folder.join("index").metadata().ok()?.modified().ok()
}

/// There are none to tell where the sandbox has the repository, and can ask git itself.
fn tracked_though_ignored(checkout: &Path) -> Vec<String> {
    if checkout.join(".git").is_dir() || git::worktree_around(checkout).is_none() {
        return Vec::new();
    }
    let mut paths = Git::new(checkout).tracked_though_ignored(checkout);
    let deepest = paths.iter().map(|path| path.matches('/').count()).max().unwrap_or_default();
    for depth in (1..=deepest).rev() {
        if paths.len() > MOST_PATHS {
            paths = paths.iter().map(|path| path.split('/').take(depth).collect::<Vec<_>>().join("/")).collect();
            paths.dedup();
        }
    }
    paths
}
