//! The flags that every command with a session shares.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use report::{Error, Result};
use runner::flags::Limits;
use runner::secrets;

use crate::cache::Scope;
use crate::image;
use crate::settings::{Access, DEFAULT_MAX_REPLY_CHARS, Interface, Memories, Settings};
use crate::workspace::Workspace;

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
    #[command(flatten)]
    limits: Limits,
    /// Do not refresh a catalog at an address, which otherwise happens in the background once a day
    #[arg(long)]
    offline: bool,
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
            self.expose.iter().map(|path| secrets::exposed(&workspace.folder, path)).collect::<Result<_>>()?;
        let choice = self.image.resolve()?;
        if !self.offline {
            choice.source.refresh_in_background();
        }
        let image = choice.wanted()?;
        image::refuse_other_server(&image)?;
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
            limits: self.limits,
            is_offline: self.offline,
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

#[cfg(test)]
mod tests {
    use super::parse_reply_limit;

    #[test]
    fn a_reply_limit_is_none_or_leaves_room() {
        let parsed = ["0", "1", "1999", "2000", "-1", "35k"].map(|text| parse_reply_limit(text).ok());
        assert_eq!(parsed, [Some(0), None, None, Some(2000), None, None]);
    }
}
