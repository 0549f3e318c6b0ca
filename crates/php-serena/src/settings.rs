//! The flags of a session, and the sandbox that follows from them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use engine::{Container, Engine, Mount, Sandbox};
use report::{Error, Result};
use serde_json::{Value, json};

use crate::cache::{Lease, Scope};
use crate::image::{self, Wanted};
use crate::session::Timeouts;
use crate::workspace::Workspace;

/// On TERM the server finishes or rolls back an edit of many files, which takes it milliseconds.
const GRACE_FOR_EDITS: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Flags {
    /// The project's folder inside the workspace
    #[arg(long, value_name = "DIR", default_value = ".")]
    project: PathBuf,
    #[command(flatten)]
    image: image::Choice,
    /// Language servers, such as `php_phpantom,typescript` [default: the project's settings, or else its files decide]
    #[arg(long, value_name = "LIST")]
    languages: Option<String>,
    /// The longest that a cell may take
    #[arg(long, value_name = "SECONDS", default_value_t = 180, value_parser = clap::value_parser!(u32).range(1..))]
    pub request_timeout: u32,
    /// The longest that the first query waits for the index
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    pub startup_timeout: u32,
    /// Mount the checkout read-only, and switch the editing API off [default]
    #[arg(long, conflicts_with = "write")]
    read_only: bool,
    /// Let the agent edit the checkout
    #[arg(long)]
    pub write: bool,
    /// Where new memories go: `project` is the checkout's `.serena/memories`, and needs `--write`
    #[arg(long, value_parser = ["session", "project"], default_value = "session")]
    memories: String,
    /// Keep what makes the next start faster here, outside the checkout
    #[arg(long, value_name = "DIR", env = "PHP_SERENA_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
    /// The container's memory, such as `512m`; `0` for no limit
    #[arg(long, value_name = "SIZE", default_value = "8g", value_parser = size)]
    memory: u64,
    /// The container's processes and threads; `0` for the engine's own limit
    #[arg(long, value_name = "COUNT", default_value_t = 2048)]
    pids_limit: u32,
    /// On a host with SELinux, give the mounted folders a label that containers may use
    #[arg(long)]
    relabel: bool,
}

/// [`Flags`] for the commands that take the workspace as a flag too.
#[derive(clap::Args)]
pub struct WithWorkspace {
    /// The checkout [default: the git worktree that this folder is in, or else this folder]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

impl WithWorkspace {
    pub fn resolve(self) -> Result<Settings> {
        self.flags.resolve(self.workspace.as_deref())
    }
}

/// Checked, with no engine asked yet.
pub struct Settings {
    pub flags: Flags,
    pub workspace: Workspace,
    pub image: Wanted,
    pub cache: Option<Scope>,
}

/// A container that has not been started. It ends before its lease does.
pub struct Created {
    pub container: Container,
    _lease: Option<Lease>,
}

impl Flags {
    pub fn resolve(self, workspace: Option<&Path>) -> Result<Settings> {
        if self.memories == "project" && !self.write {
            return Err(Error::usage("`--memories project` writes to the checkout").hint("add `--write`"));
        }
        let workspace = Workspace::open(workspace, &self.project)?;
        let image = self.image.wanted()?;
        let cache = self.cache_dir.as_ref().map(|folder| Scope::of(folder, &workspace, image.digest)).transpose()?;
        Ok(Settings { flags: self, workspace, image, cache })
    }
}

impl Settings {
    /// What two sessions must share to give the same answers with the same rights.
    pub fn identity(&self) -> Value {
        let (flags, workspace) = (&self.flags, self.workspace.folder.to_string_lossy());
        json!([workspace, self.workspace.project, self.image.digest, flags.languages, flags.write, flags.memories])
    }

    pub fn timeouts(&self) -> Timeouts {
        let [startup, request] =
            [self.flags.startup_timeout, self.flags.request_timeout].map(|it| Duration::from_secs(it.into()));
        Timeouts { startup, request }
    }

    /// How long the container has between TERM and KILL.
    pub fn grace(&self) -> Duration {
        if self.flags.write { GRACE_FOR_EDITS } else { Duration::ZERO }
    }

    pub fn languages(&self) -> Option<&str> {
        self.flags.languages.as_deref()
    }

    /// The flags that the launcher shares with this program.
    fn launcher_arguments(&self) -> Vec<String> {
        let flags = &self.flags;
        let mut arguments = vec![
            format!("--project={}", self.workspace.project),
            if flags.write { "--write" } else { "--read-only" }.to_owned(),
            format!("--request-timeout={}", flags.request_timeout),
            format!("--startup-timeout={}", flags.startup_timeout),
        ];
        arguments.extend(flags.languages.as_ref().map(|list| format!("--languages={list}")));
        arguments.extend((flags.memories == "project").then(|| "--memories=project".to_owned()));
        arguments
    }

    /// The arguments of `php-serena run` that give these settings in any folder.
    pub fn run_arguments(&self, engine: &Engine) -> Vec<String> {
        let flags = &self.flags;
        let mut arguments = vec!["run".to_owned(), self.workspace.folder.to_string_lossy().into_owned()];
        arguments.extend([format!("--image={}", self.image), format!("--engine={}", engine.kind)]);
        arguments.extend(self.image.catalog.as_ref().map(|path| format!("--catalog={}", path.display())));
        arguments.extend(self.launcher_arguments());
        arguments.extend([format!("--memory={}", flags.memory), format!("--pids-limit={}", flags.pids_limit)]);
        arguments.extend(self.cache.as_ref().map(|scope| format!("--cache-dir={}", scope.root().display())));
        arguments.extend(flags.relabel.then(|| "--relabel".to_owned()));
        arguments
    }

    pub fn sandbox(&self, image: String) -> Sandbox {
        const CACHE: &str = "/cache";
        let (flags, mut arguments) = (&self.flags, self.launcher_arguments());
        let mut mounts =
            vec![Mount { source: self.workspace.folder.clone(), target: "/workspace".into(), writable: flags.write }];
        if let Some(scope) = &self.cache {
            mounts.push(Mount { source: scope.symbols(), target: CACHE.into(), writable: true });
            arguments.push(format!("--cache={CACHE}"));
        }
        let (memory, processes) =
            (Some(flags.memory).filter(|it| *it > 0), Some(flags.pids_limit).filter(|it| *it > 0));
        Sandbox { image, program: None, arguments, mounts, relabel: flags.relabel, memory, processes }
    }

    /// `more` goes to the launcher.
    pub fn create(&self, more: &[String]) -> Result<Created> {
        self.create_with(self.cache.as_ref().map(Scope::lease).transpose()?, more)
    }

    pub fn create_with(&self, lease: Option<Lease>, more: &[String]) -> Result<Created> {
        let create = |(engine, image): (Engine, String)| {
            let mut sandbox = self.sandbox(image);
            sandbox.arguments.extend_from_slice(more);
            engine.create_with_grace(&sandbox, self.grace())
        };
        let guessed = self.image.guess().and_then(|guess| create(guess).ok());
        Ok(Created { container: guessed.map_or_else(|| create(self.image.locate()?), Ok)?, _lease: lease })
    }
}

fn size(text: &str) -> Result<u64, String> {
    let text = text.to_lowercase();
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let power = ["", "k", "m", "g"].iter().position(|it| *it == unit.trim_end_matches("ib").trim_end_matches('b'));
    let bytes = power.and_then(|power| digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power)));
    bytes.ok_or_else(|| "write a whole number with `k`, `m` or `g`, such as `512m`".to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_are_binary_and_whole() {
        let sizes = ["0", "7", "2K", "512m", "8GiB", "1gb", "1.5g", "g", "99999999999g"].map(|it| super::size(it).ok());
        let expected = [Some(0), Some(7), Some(2048), Some(512 << 20), Some(8 << 30), Some(1 << 30), None, None, None];
        assert_eq!(sizes, expected);
    }
}
