//! The flags that every command with a session shares.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use report::{Error, Result};

use crate::cache::Scope;
use crate::settings::{Access, DEFAULT_MAX_REPLY_CHARS, Interface, Memories, Settings};
use crate::workspace::Workspace;
use crate::{image, php};

/// A shorter reply has no room for rows beside its warnings and the way to the rest.
const LEAST_REPLY_CHARS: u32 = 2000;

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
    request_timeout: u32,
    /// The longest that the first query waits for the index
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    startup_timeout: u32,
    /// Mount the checkout read-only, and switch the editing API off [default]
    #[arg(long, conflicts_with = "write")]
    read_only: bool,
    /// Let the agent edit the checkout
    #[arg(long)]
    write: bool,
    /// Leave one file of secrets unmasked, such as `.env.local`, by its path from the workspace; can be repeated
    #[arg(long, value_name = "PATH")]
    expose: Vec<PathBuf>,
    /// Where new memories go: `project` is the checkout's `.serena/memories`, and needs `--write`
    #[arg(long, value_enum, default_value = "session")]
    memories: Memories,
    /// Keep what makes the next start faster here, outside the checkout
    #[arg(long, value_name = "DIR", env = "PHP_SERENA_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
    /// The container's memory, such as `512m`; `0` for no limit
    #[arg(long, value_name = "SIZE", default_value = "8g", value_parser = parse_size)]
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

/// What an agent is offered. The shell client has no use for these.
#[derive(clap::Args)]
pub struct ForAgent {
    /// `tools` serves Serena's classic tools, for a client that wants no REPL
    #[arg(long, value_enum, default_value = "repl")]
    pub interface: Interface,
    /// The most characters in a reply, from 2000; `0` for no limit
    #[arg(long, value_name = "COUNT", default_value_t = DEFAULT_MAX_REPLY_CHARS, value_parser = parse_reply_limit)]
    max_reply_chars: u32,
}

impl ForAgent {
    pub fn applied_to(&self, settings: Settings) -> Settings {
        Settings { max_reply_chars: self.max_reply_chars, ..settings }
    }
}

impl WithWorkspace {
    pub fn names_workspace(&self) -> bool {
        self.workspace.is_some()
    }

    pub fn resolve(self) -> Result<Settings> {
        self.flags.resolve(self.workspace.as_deref())
    }
}

impl Flags {
    pub fn resolve(self, workspace: Option<&Path>) -> Result<Settings> {
        if self.memories == Memories::Project && !self.write {
            return Err(Error::usage("`--memories project` writes to the checkout").hint("add `--write`"));
        }
        let workspace = Workspace::open(workspace, &self.project)?;
        let exposed: BTreeSet<PathBuf> =
            self.expose.iter().map(|path| php::exposed(&workspace.folder, path)).collect::<Result<_>>()?;
        let image = self.image.wanted()?;
        let cache = match &self.cache_dir {
            Some(root) => Some(Scope::of(root, &workspace, image.digest)?),
            None => None,
        };
        Ok(Settings {
            workspace,
            image,
            cache,
            languages: self.languages,
            access: if self.write { Access::Write } else { Access::ReadOnly },
            exposed: exposed.into_iter().collect(),
            memories: self.memories,
            request_seconds: self.request_timeout,
            startup_seconds: self.startup_timeout,
            max_reply_chars: DEFAULT_MAX_REPLY_CHARS,
            memory_limit: (self.memory > 0).then_some(self.memory),
            pids_limit: (self.pids_limit > 0).then_some(self.pids_limit),
            relabel: self.relabel,
        })
    }
}

fn parse_reply_limit(text: &str) -> Result<u32, String> {
    match text.parse() {
        Ok(count) if count == 0 || count >= LEAST_REPLY_CHARS => Ok(count),
        _ => Err(format!("write a whole number from {LEAST_REPLY_CHARS}, or 0 for no limit")),
    }
}

/// In bytes. `8g`, `8gb` and `8GiB` are the same.
fn parse_size(text: &str) -> Result<u64, &'static str> {
    const EXPECTED: &str = "write a whole number with `k`, `m` or `g`, such as `512m`";
    let text = text.to_lowercase();
    let unit_start = text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len());
    let (digits, unit) = text.split_at(unit_start);
    let factor: u64 = match unit.trim_end_matches("ib").trim_end_matches('b') {
        "" => 1,
        "k" => 1 << 10,
        "m" => 1 << 20,
        "g" => 1 << 30,
        _ => return Err(EXPECTED),
    };
    let number: u64 = digits.parse().map_err(|_| EXPECTED)?;
    number.checked_mul(factor).ok_or(EXPECTED)
}

#[cfg(test)]
mod tests {
    use super::{parse_reply_limit, parse_size};

    #[test]
    fn a_reply_limit_is_none_or_leaves_room() {
        let parsed = ["0", "1", "1999", "2000", "-1", "35k"].map(|text| parse_reply_limit(text).ok());
        assert_eq!(parsed, [Some(0), None, None, Some(2000), None, None]);
    }

    #[test]
    fn sizes_are_binary_and_whole() {
        for (text, bytes) in
            [("0", 0), ("7", 7), ("2K", 2048), ("512m", 512 << 20), ("8GiB", 8 << 30), ("1gb", 1 << 30)]
        {
            assert_eq!(parse_size(text), Ok(bytes));
        }
        for text in ["1.5g", "g", "99999999999g"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
