//! Asks git, in ways in which it runs nothing that the checkout chooses.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use report::{Error, Result};

use super::tree;

/// Git waits for ever on a FIFO that has the name of one of its files.
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// And the index has it as it is.
    Tracked,
    Untracked,
    /// Also a tracked file whose changes git is told to overlook, which is how people keep secrets in one.
    Ignored,
}

#[derive(Clone)]
pub struct Setting {
    /// As `section.subsection.name`, with the first and the last in lower case.
    pub key: String,
    pub value: String,
}

pub struct Git {
    program: Option<PathBuf>,
    user_configs: Option<Vec<PathBuf>>,
    /// By the bytes of their file.
    settings: HashMap<Vec<u8>, Vec<Setting>>,
}

impl Git {
    pub fn new(checkout: &Path) -> Self {
        Self { program: git_outside(checkout), user_configs: None, settings: HashMap::new() }
    }

    /// Of `files`, which are relative to `worktree`. Those that git cannot tell of count as ignored.
    pub fn statuses(&self, worktree: &Path, files: &[&Path]) -> Vec<Status> {
        let listing = self.list_files(worktree, &["-v", "--others"], files);
        let mut statuses = HashMap::new();
        for line in listing.split(|byte| *byte == 0) {
            match line {
                [b'H' | b'M', b' ', path @ ..] => statuses.insert(path, Status::Tracked),
                [b'?', b' ', path @ ..] => statuses.insert(path, Status::Untracked),
                _ => None,
            };
        }
        let status = |file: &&Path| match statuses.get(file.as_os_str().as_bytes()) {
            // A server that commits can track a masked file. Git then has the stand-in, and would not show the secret.
            Some(Status::Tracked) if !self.has_content_of(worktree, file) => {
                let is_ignored = !self.list_files(worktree, &["--ignored"], &[file]).is_empty();
                if is_ignored { Status::Ignored } else { Status::Untracked }
            }
            known => known.copied().unwrap_or(Status::Ignored),
        };
        files.iter().map(status).collect()
    }

    /// Whether the index has these very bytes. No filter of the checkout's is run.
    fn has_content_of(&self, worktree: &Path, file: &Path) -> bool {
        let hash = self.command().and_then(|mut git| {
            git.current_dir(worktree).args(["-c", "safe.directory=*", "hash-object", "--no-filters", "--stdin"]);
            output_of(git, &tree::read(&worktree.join(file)))
        });
        let staged = self.list_files(worktree, &["--stage"], &[file]);
        hash.is_ok_and(|hash| staged.split(|byte| *byte == b' ').nth(1) == Some(hash.trim_ascii()))
    }

    /// The paths are relative to `folder`.
    pub fn tracked_though_ignored(&self, folder: &Path) -> Vec<String> {
        let listing = self.list_files(folder, &["--ignored"], &[]);
        String::from_utf8_lossy(&listing).split_terminator('\0').map(str::to_owned).collect()
    }

    /// The listing is empty where git cannot tell.
    fn list_files(&self, folder: &Path, options: &[&str], files: &[&Path]) -> Vec<u8> {
        let listing = self.command().and_then(|mut git| {
            git.current_dir(folder).args(["-c", "core.fsmonitor=", "-c", "safe.directory=*", "--literal-pathspecs"]);
            git.args(["ls-files", "-z", "--cached", "--exclude-standard"]).args(options).arg("--").args(files);
            output_of(git, b"")
        });
        listing.unwrap_or_default()
    }

    /// The files of settings that hold in every repository.
    pub fn user_configs(&mut self) -> Vec<PathBuf> {
        if self.user_configs.is_none() {
            let listing = self.config(&["--show-origin", "--name-only"], b"").unwrap_or_default();
            let origins = listing.split(|byte| *byte == 0).filter_map(|field| field.strip_prefix(b"file:"));
            let mut files: Vec<PathBuf> = origins.map(|path| OsStr::from_bytes(path).into()).collect();
            files.dedup();
            self.user_configs = Some(files);
        }
        self.user_configs.clone().unwrap_or_default()
    }

    /// What one file says, without those that it includes.
    pub fn settings(&mut self, content: Vec<u8>) -> Result<Vec<Setting>> {
        if let Some(known) = self.settings.get(&content) {
            return Ok(known.clone());
        }
        let listing = self.config(&["--file", "-"], &content)?;
        let listing = String::from_utf8_lossy(&listing);
        let pairs = listing.split('\0').filter_map(|entry| entry.split_once('\n'));
        let settings: Vec<_> = pairs.map(|(key, value)| Setting { key: key.into(), value: value.into() }).collect();
        self.settings.insert(content, settings.clone());
        Ok(settings)
    }

    /// It runs outside any repository.
    fn config(&self, options: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut git = self.command()?;
        git.current_dir("/").args(["config", "--list", "-z", "--no-includes"]).args(options);
        output_of(git, input)
    }

    fn command(&self) -> Result<Command> {
        let program = self.program.as_ref().ok_or_else(|| {
            Error::environment("there is no `git` on the `PATH`")
                .hint("install it, or give its folder in your MCP client's `PATH`")
        })?;
        let mut git = Command::new(program);
        // Inside a hook, such variables name another repository or index.
        for (name, _) in std::env::vars_os() {
            if name.as_bytes().starts_with(b"GIT_") && !name.as_bytes().starts_with(b"GIT_CONFIG_") {
                git.env_remove(name);
            }
        }
        // A partial clone fetches what it lacks, through a command that its configuration names.
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        Ok(git)
    }
}

/// The first on the `PATH` that the checkout cannot have put there.
pub fn git_outside(checkout: &Path) -> Option<PathBuf> {
    let is_outside = |path: &Path| path.canonicalize().is_ok_and(|real| !real.starts_with(checkout));
    let mut programs = which::which_all("git").ok()?.flat_map(std::path::absolute);
    programs.find(|program| is_outside(program) && is_outside(&program.with_file_name("")))
}

fn output_of(mut git: Command, input: &[u8]) -> Result<Vec<u8>> {
    // Files and not pipes, so that no side can block on another.
    let [mut stdin, mut stdout] = [tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(input)?;
    stdin.rewind()?;
    let mut child = git.stdin(stdin).stdout(stdout.try_clone()?).stderr(Stdio::null()).spawn()?;
    if !support::process::wait_or_kill(&mut child, TIMEOUT)?.is_some_and(|status| status.success()) {
        return Err(Error::usage("git cannot read it").hint("mend the file; `git config --list --file FILE` says how"));
    }
    let mut output = Vec::new();
    stdout.rewind()?;
    stdout.read_to_end(&mut output)?;
    Ok(output)
}

/// The nearest folder that has a `.git`, from `path` upwards.
pub fn worktree_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// In a linked worktree or a submodule, `.git` is a file that names the folder.
pub fn folder_behind(dot_git: &Path) -> PathBuf {
    match tree::read(dot_git).strip_prefix(b"gitdir: ") {
        Some(named) => dot_git.with_file_name("").join(OsStr::from_bytes(named.trim_ascii_end())),
        None => dot_git.to_owned(),
    }
}

/// Where the worktrees of one repository share their configuration and hooks.
pub fn common_folder(git_folder: &Path) -> PathBuf {
    git_folder.join(OsStr::from_bytes(tree::read(&git_folder.join("commondir")).trim_ascii_end()))
}
