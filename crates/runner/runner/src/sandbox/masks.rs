//! Which files are secrets, and the stand-in that is mounted over each.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use names::Digest;
use report::{Result, files};

use super::git::{self, Git, Status};
use super::tree::{self, FileId, Held};

/// A kind of file that may hold secrets. What git has never counts, since git would show it anyway.
#[derive(Clone, Copy)]
pub struct Secret {
    pub when: When,
    /// Gives what the container sees, from the file's content.
    pub stand_in: fn(&[u8]) -> String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    Untracked,
    /// For a file that is usually committed, and may be about to be.
    Ignored,
}

pub struct Mask {
    pub file: Held,
    secret: Secret,
    stand_in: String,
}

impl Mask {
    /// It is named by its content, so sessions share it, and one that is killed leaves nothing to clean up.
    pub fn write_stand_in(&self, folder: &Path) -> Result<PathBuf> {
        let path = folder.join(format!("mask-{}", Digest::of(&self.stand_in).hex()));
        if !path.exists() {
            files::write(&path, &self.stand_in)?;
        }
        Ok(path)
    }
}

/// Paths are absolute.
pub struct Masks {
    root: PathBuf,
    exposed: Vec<PathBuf>,
    masks: Vec<Mask>,
    /// The real paths that have been secrets. They stay so, whatever a cell does to `.gitignore`.
    private: BTreeSet<PathBuf>,
    /// The files that git has cleared.
    public: HashSet<(PathBuf, Option<FileId>)>,
}

impl Masks {
    pub fn new(root: &Path, exposed: &[PathBuf]) -> Self {
        Self {
            root: root.to_owned(),
            exposed: exposed.iter().map(|path| root.join(path)).collect(),
            masks: Vec::new(),
            private: BTreeSet::new(),
            public: HashSet::new(),
        }
    }

    pub fn all(&self) -> &[Mask] {
        &self.masks
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.masks.iter().map(|mask| mask.file.path.as_path())
    }

    /// Makes the masks for a new container.
    pub fn cover(&mut self, found: &[(PathBuf, Secret)], git: &Git) {
        let masks = self.secrets(found, git).into_iter().filter_map(|(path, secret)| {
            Some(Mask { file: Held::of(&path)?, secret, stand_in: (secret.stand_in)(&tree::read(&path)) })
        });
        self.masks = masks.collect();
    }

    /// The secrets that no mask covers.
    pub fn open(&mut self, found: &[(PathBuf, Secret)], git: &Git) -> BTreeSet<PathBuf> {
        let secrets = self.secrets(found, git).into_keys();
        secrets.filter(|path| !self.masks.iter().any(|mask| mask.file.is_at(path))).collect()
    }

    /// The masked files that would now have another stand-in.
    pub fn outdated(&self) -> impl Iterator<Item = PathBuf> {
        let in_place = self.masks.iter().filter(|mask| mask.file.is_at(&mask.file.path));
        let outdated = in_place.filter(|mask| (mask.secret.stand_in)(&tree::read(&mask.file.path)) != mask.stand_in);
        outdated.map(|mask| mask.file.path.clone())
    }

    /// By their real paths. What a link leads to outside the checkout is not in the container.
    fn secrets(&mut self, found: &[(PathBuf, Secret)], git: &Git) -> BTreeMap<PathBuf, Secret> {
        let exposed: Vec<PathBuf> = self.exposed.iter().flat_map(|path| path.canonicalize()).collect();
        let earlier = self.masks.iter().map(|mask| (&mask.file.path, mask.secret));
        let named = found.iter().map(|(path, secret)| (path, *secret)).chain(earlier);
        let mut secrets: BTreeMap<PathBuf, Secret> =
            named.filter_map(|(path, secret)| Some((path.canonicalize().ok()?, secret))).collect();
        secrets.retain(|path, _| path.starts_with(&self.root) && !path.is_dir() && !exposed.contains(path));
        self.ask_about_new(&secrets, git);
        secrets.retain(|path, _| self.private.contains(path));
        secrets
    }

    /// Git is asked once for each repository that has any.
    fn ask_about_new(&mut self, candidates: &BTreeMap<PathBuf, Secret>, git: &Git) {
        let mut by_worktree: BTreeMap<Option<&Path>, Vec<&Path>> = BTreeMap::new();
        for path in candidates.keys() {
            if !self.private.contains(path) && !self.public.contains(&(path.clone(), FileId::at(path))) {
                by_worktree.entry(git::worktree_around(path)).or_default().push(path);
            }
        }
        for (worktree, paths) in by_worktree {
            let statuses = match worktree {
                Some(worktree) => {
                    let relative: Vec<&Path> = paths.iter().flat_map(|path| path.strip_prefix(worktree)).collect();
                    git.statuses(worktree, &relative)
                }
                None => vec![Status::Untracked; paths.len()],
            };
            for (path, status) in paths.into_iter().zip(statuses) {
                match (status, candidates[path].when) {
                    (Status::Ignored, _) | (Status::Untracked, When::Untracked) => self.private.insert(path.into()),
                    _ => self.public.insert((path.into(), FileId::at(path))),
                };
            }
        }
    }
}
