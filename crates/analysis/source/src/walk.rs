//! The one rule for what the project is: the files that git tracks or would add, less what is installed.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{WalkBuilder, WalkState};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::stamp::Stamp;

/// The editor stages new files in a folder whose name begins like this.
const STAGING_PREFIX: &str = ".php-serena-edit-";

pub struct Project {
    pub root: PathBuf,
    /// The user's own rules have the last word, for tracked files too.
    excluded: Gitignore,
    tracked: Mutex<Tracked>,
}

/// Git is asked again only once its index has changed.
#[derive(Default)]
struct Tracked {
    index: Option<Stamp>,
    paths: Arc<[String]>,
}

pub(crate) struct Entry {
    pub stamp: Stamp,
    pub is_link: bool,
}

#[derive(Default)]
pub(crate) struct Walk {
    /// The key is the path.
    pub entries: FxHashMap<String, Entry>,
    pub layout: Layout,
}

/// What a walk finds beside the files.
#[derive(Default, PartialEq, Eq)]
pub struct Layout {
    pub folders: FxHashSet<String>,
    /// The folders that cannot be listed and what is no regular file, each with the reason.
    pub unlisted: BTreeMap<String, String>,
}

impl Project {
    /// `excluded` has lines as a `.gitignore` in `root` would.
    pub fn new(root: PathBuf, excluded: &[String]) -> Self {
        let mut rules = GitignoreBuilder::new(&root);
        for line in excluded {
            // Git too passes over a line that is no pattern.
            _ = rules.add_line(None, line);
        }
        Self { root, excluded: rules.build().unwrap_or_else(|_| Gitignore::empty()), tracked: Mutex::default() }
    }

    pub(crate) fn walk(self: &Arc<Self>) -> Walk {
        let mut by_git = self.walker();
        // The user's global rules are not in the sandbox, and `.ignore` is not git's.
        by_git.git_ignore(true).git_exclude(true).parents(true).require_git(false);
        let mut walk = self.collect(&by_git, |_| true);
        if self.excluded.num_whitelists() > 0 {
            let is_included = |path: &Path| self.excluded.matched_path_or_any_parents(path, false).is_whitelist();
            let included = self.collect(&self.walker(), is_included);
            walk.entries.extend(included.entries);
            walk.layout.unlisted.extend(included.layout.unlisted);
            walk.layout.folders.extend(included.layout.folders);
        }
        self.add_tracked(&mut walk);
        walk
    }

    fn walker(self: &Arc<Self>) -> WalkBuilder {
        let project = Arc::clone(self);
        let mut walker = WalkBuilder::new(&self.root);
        walker
            .standard_filters(false)
            .filter_entry(move |entry| entry.depth() == 0 || !project.leaves_out(entry.path(), is_folder(entry)));
        walker
    }

    fn collect(&self, walker: &WalkBuilder, is_wanted: impl Fn(&Path) -> bool + Sync) -> Walk {
        let walk = Mutex::new(Walk::default());
        let locked = || walk.lock().unwrap_or_else(PoisonError::into_inner);
        walker.build_parallel().run(|| {
            Box::new(|entry| {
                match entry {
                    Ok(entry) if !is_wanted(entry.path()) => {}
                    Ok(entry) if is_folder(&entry) => {
                        locked().layout.folders.extend(self.relative(entry.path()).to_str().map(String::from))
                    }
                    Ok(entry) => {
                        let status = entry.path().symlink_metadata();
                        self.add(&mut locked(), entry.path(), status);
                    }
                    Err(error) => self.add_error(&mut locked(), &error),
                }
                WalkState::Continue
            })
        });
        walk.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn relative<'p>(&self, absolute: &'p Path) -> &'p Path {
        absolute.strip_prefix(&self.root).unwrap_or(absolute)
    }

    /// Looks at the last part of the path alone.
    fn leaves_out(&self, path: &Path, is_folder: bool) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_installed = || match &*name {
            "node_modules" => true,
            // A folder of that name can also be the project's own, as `templates/vendor` is.
            "vendor" => path.parent() == Some(&self.root) || self.is_composers(path),
            _ => false,
        };
        name == ".git"
            || (is_folder && (name.starts_with(STAGING_PREFIX) || is_installed()))
            || self.excluded.matched(path, is_folder).is_ignore()
    }

    fn is_composers(&self, vendor: &Path) -> bool {
        vendor.with_file_name("composer.json").exists() || vendor.join("composer").exists()
    }

    fn add(&self, walk: &mut Walk, absolute: &Path, status: std::io::Result<Metadata>) {
        let relative = self.relative(absolute);
        let is_link = status.as_ref().is_ok_and(Metadata::is_symlink);
        // What has gone since it was listed, and a link that leads to no file, has no content to miss.
        let Ok(status) = (if is_link { absolute.metadata() } else { status }) else { return };
        let reason = match relative.to_str() {
            _ if status.is_dir() => return,
            Some(path) if status.is_file() => {
                walk.entries.insert(path.to_owned(), Entry { stamp: Stamp::of(&status), is_link });
                return;
            }
            Some(_) => "it is not a regular file",
            None => "its name is not UTF-8",
        };
        walk.layout.unlisted.insert(relative.to_string_lossy().into_owned(), reason.to_owned());
    }

    fn add_error(&self, walk: &mut Walk, error: &ignore::Error) {
        let ignore::Error::WithPath { path, .. } = without_depth(error) else { return };
        if let Some(cause) = error.io_error().filter(|_| path.is_dir()) {
            let folder = self.relative(path).to_string_lossy();
            walk.layout.unlisted.insert(format!("{folder}/"), format!("it cannot be listed: {}", cause.kind()));
        }
    }

    /// A tracked file is the project's although a rule ignores it.
    fn add_tracked(&self, walk: &mut Walk) {
        let tracked = self.tracked_paths();
        let ignored: Vec<&String> = tracked.iter().filter(|path| !walk.entries.contains_key(*path)).collect();
        let mut left_out = Path::new("");
        for path in ignored.into_iter().map(Path::new) {
            // The paths are sorted, so a committed `vendor/` costs one look.
            if left_out != Path::new("") && path.starts_with(left_out) {
                continue;
            }
            let steps = path.ancestors().take_while(|step| *step != Path::new(""));
            let is_left_out = |step: &&Path| {
                let (absolute, is_folder) = (self.root.join(step), *step != path);
                self.leaves_out(&absolute, is_folder) || (is_folder && absolute.is_symlink())
            };
            match steps.clone().filter(is_left_out).last() {
                Some(step) => left_out = step,
                None => {
                    self.add(walk, &self.root.join(path), self.root.join(path).symlink_metadata());
                    walk.layout.folders.extend(steps.skip(1).filter_map(Path::to_str).map(String::from));
                }
            }
        }
    }

    /// A project that is in no repository has none.
    fn tracked_paths(&self) -> Arc<[String]> {
        let repository = self.root.ancestors().map(|folder| folder.join(".git")).find(|path| path.exists());
        let index = repository.and_then(|path| path.join("index").metadata().or_else(|_| path.metadata()).ok());
        let index = index.as_ref().map(Stamp::of);
        let mut tracked = self.tracked.lock().unwrap_or_else(PoisonError::into_inner);
        if tracked.index != index {
            *tracked = Tracked { index, paths: self.ask_git().into() };
        }
        Arc::clone(&tracked.paths)
    }

    fn ask_git(&self) -> Vec<String> {
        let mut git = Command::new("git");
        // The checkout's own settings could name a program to run, and its owner can be another user.
        git.args(["-c", "core.fsmonitor=false", "-c", "safe.directory=*", "ls-files", "-z", "--recurse-submodules"]);
        let output = git.current_dir(&self.root).stdin(Stdio::null()).output().map(|output| output.stdout);
        let mut paths: Vec<_> =
            String::from_utf8_lossy(&output.unwrap_or_default()).split_terminator('\0').map(String::from).collect();
        // A file with a conflict is listed for each side.
        paths.dedup();
        paths
    }
}

fn is_folder(entry: &ignore::DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

fn without_depth(error: &ignore::Error) -> &ignore::Error {
    match error {
        ignore::Error::WithDepth { err, .. } => err,
        _ => error,
    }
}
