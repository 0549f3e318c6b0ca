//! What the host runs without being asked: the files of git, of hook managers, of agents' clients and of editors.
//! Some are known by their names. Those lead to the rest, through links and git's configuration.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use report::Result;

use super::git::{self, Git, Setting};
use super::{Folder, Watch, tree};

/// In any folder, since each can be the one that an editor opens.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    ".hg", ".jj",
    ".husky", ".lefthook", ".lefthook-local", ".pre-commit-config.yaml", "captainhook.json",
    ".agents", ".claude", ".codex", ".continue", ".cursor", ".gemini", ".kiro", ".mcp.json", ".opencode", ".roo",
    ".windsurf", "opencode.json", "opencode.jsonc",
    ".devcontainer", ".devcontainer.json", ".dir-locals.el", ".envrc", ".exrc", ".idea", ".nvim.lua", ".vscode", ".zed",
];
/// Hook managers that read several formats, with or without a leading dot.
const STEMS: [&str; 3] = ["lefthook", "lefthook-local", "grumphp"];
const FORMATS: [&str; 8] = ["yml", "yaml", "toml", "json", "yml.dist", "yaml.dist", "dist.yml", "dist.yaml"];

/// The last parts of the keys whose values git runs as commands.
#[rustfmt::skip]
const COMMAND_KEYS: [&str; 12] = [
    "fsmonitor", "clean", "smudge", "process", "textconv", "driver", "external", "command", "sshcommand", "helper",
    "editor", "pager",
];
/// For a checkout that is its own hooks folder, and cannot be read-only as a whole.
#[rustfmt::skip]
const HOOKS: [&str; 16] = [
    "applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg",
    "commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "post-rewrite", "pre-auto-gc",
    "reference-transaction", "post-index-change",
];
/// What in `.git` can make git run a program, lead it to another repository, or change what it ignores.
const GIT_CONTROLS: [&str; 8] =
    ["commondir", "config", "config.worktree", "hooks", "info", "modules", "rebase-merge", "worktrees"];
/// Deep enough for `.git/hooks/pre-commit` and `.claude/skills/NAME`, and not for a worktree in `.claude/worktrees`.
const LINK_DEPTH: usize = 2;
/// The kernel's own limit.
const MOST_LINKS_IN_A_PATH: usize = 40;

/// `name` is in lower case.
pub fn is_one(folder: &Path, name: &str) -> bool {
    let is_hook_managers = |(stem, format)| STEMS.contains(&stem) && FORMATS.contains(&format);
    NAMES.contains(&name)
        || name.ends_with(".code-workspace")
        || name.trim_start_matches('.').split_once('.').is_some_and(is_hook_managers)
        || (name == "hooks" && folder.ends_with(".github"))
        || (name == "head" && is_bare_repository(folder))
}

/// Git takes any folder with these and a `HEAD` for a repository, and reads its `config`.
fn is_bare_repository(folder: &Path) -> bool {
    let has = |name| folder.join(name).exists();
    (has("objects") && has("refs")) || has("commondir")
}

/// What is guarded of a host file. That is all of it, except in a repository to which the server may commit.
pub fn guarded_parts(path: &Path, may_commit: bool) -> Vec<PathBuf> {
    let is_repository = path.ends_with(".git") && path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    if may_commit && is_repository { GIT_CONTROLS.map(|name| path.join(name)).into() } else { vec![path.to_owned()] }
}

/// From those that were `found` by name.
pub fn survey(mounted: &Folder, found: &[PathBuf], git: &mut Git) -> Result<Watch> {
    let (root, may_commit) = (mounted.path.as_path(), mounted.may_commit);
    let mut survey =
        Survey { root, may_commit, git, paths: BTreeSet::new(), links: BTreeMap::new(), read: BTreeSet::new() };
    for path in found {
        survey.add_guarded(path);
        let folder = path.parent().unwrap_or(root);
        let has_name = |name: &str| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
        if has_name(".git") {
            survey.add_repository(&git::folder_behind(path), folder)?;
        } else if has_name("head") {
            survey.add_repository(folder, folder)?;
        }
    }
    if let Some(worktree) = git::worktree_around(root).filter(|worktree| *worktree != root) {
        survey.add_repository(&git::folder_behind(&worktree.join(".git")), worktree)?;
    }
    Ok(Watch::new(mounted, survey.paths, survey.links))
}

struct Survey<'a> {
    root: &'a Path,
    may_commit: bool,
    git: &'a mut Git,
    /// Real paths below the root, which need not exist.
    paths: BTreeSet<PathBuf>,
    /// Those below the root that lead to one of them, each with its target.
    links: BTreeMap<PathBuf, PathBuf>,
    /// The files of settings that were read for this repository, since includes can form a circle.
    read: BTreeSet<PathBuf>,
}

impl Survey<'_> {
    fn add_guarded(&mut self, path: &Path) {
        for part in guarded_parts(path, self.may_commit) {
            self.add(&part);
        }
    }

    fn add_repository(&mut self, git_folder: &Path, worktree: &Path) -> Result<()> {
        let common = git::common_folder(git_folder);
        for folder in [git_folder, &common] {
            self.add_guarded(folder);
        }
        self.add_hooks(&common.join("hooks"));
        self.read.clear();
        let own_configs = [common.join("config"), git_folder.join("config.worktree")];
        for file in self.git.user_configs().into_iter().chain(own_configs) {
            self.add_config(&file, worktree)?;
        }
        Ok(())
    }

    /// An include counts whatever its condition, which can come true with the next branch.
    fn add_config(&mut self, file: &Path, worktree: &Path) -> Result<()> {
        let Some(real) = self.add(file) else { return Ok(()) };
        let content = tree::read(&real);
        if !self.read.insert(real) || !may_name_a_file(&content) {
            return Ok(());
        }
        let settings = self.git.settings(content);
        let unread = |error: report::Error| error.within(format_args!("cannot tell what `{}` runs", file.display()));
        for Setting { key, value } in settings.map_err(unread)? {
            let name = key.rsplit('.').next().unwrap_or_default();
            if key == "core.hookspath" {
                self.add_hooks(&worktree.join(with_home(&value)));
            } else if name == "path" && key.starts_with("include") {
                self.add_config(&file.with_file_name("").join(with_home(&value)), worktree)?;
            } else if COMMAND_KEYS.contains(&name) {
                self.add_command(&value, worktree);
            }
        }
        Ok(())
    }

    /// The folder may lie outside, with links that lead in.
    fn add_hooks(&mut self, folder: &Path) {
        if self.add(folder).as_deref() == Some(self.root) {
            for hook in HOOKS {
                self.add(&self.root.join(hook));
            }
        } else {
            self.add_links_in(folder, 1);
        }
    }

    /// Each word of it that names a file.
    fn add_command(&mut self, command: &str, worktree: &Path) {
        let words = shlex::split(command.trim_start_matches('!')).unwrap_or_default();
        for word in words.iter().map(String::as_str).chain([command]) {
            let path = worktree.join(with_home(word));
            if path.is_file() {
                self.add(&path);
            }
        }
    }

    /// Gives the real path, unless links lead in a circle.
    fn add(&mut self, path: &Path) -> Option<PathBuf> {
        let real = self.resolve(path)?;
        if real != self.root && real.starts_with(self.root) && self.paths.insert(real.clone()) {
            self.add_links_in(&real, LINK_DEPTH);
        }
        Some(real)
    }

    fn add_links_in(&mut self, folder: &Path, depth: usize) {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_symlink() => drop(self.add(&entry.path())),
                Ok(kind) if kind.is_dir() && depth > 1 => self.add_links_in(&entry.path(), depth - 1),
                _ => {}
            }
        }
    }

    /// Like `canonicalize`, but it notes each link on the way, and the path need not exist.
    fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS_IN_A_PATH {
            let mut real = PathBuf::new();
            let mut components = path.components();
            let target = components.find_map(|component| {
                match component {
                    Component::ParentDir => drop(real.pop()),
                    _ => real.push(component),
                }
                real.read_link().ok()
            });
            let Some(target) = target else { return Some(real) };
            path = real.with_file_name("").join(&target).join(components);
            if real.starts_with(self.root) {
                self.links.insert(real, target);
            }
        }
        None
    }
}

/// Most files have none of these words, and then git need not be started.
fn may_name_a_file(content: &[u8]) -> bool {
    let text = String::from_utf8_lossy(content).to_ascii_lowercase();
    COMMAND_KEYS.iter().chain(&["path"]).any(|word| text.contains(word))
}

fn with_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
