//! The launcher's command line.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use lexopt::{Arg, ValueExt};

use crate::{Refusal, Result};

pub const USAGE: &str = "usage: php-serena-launcher [--project .] [--languages LIST] [--request-timeout 180] \
                         [--startup-timeout 600] [--read-only | --write] [--interface repl|tools] \
                         [--memories session|project] [--cache DIR] [--max-reply-chars 35000] \
                         [--host-workspace DIR] [--head-moved NANOSECONDS] [--tracked PATH]…";

const DEFAULT_REQUEST_SECONDS: u32 = 180;
const DEFAULT_STARTUP_SECONDS: u32 = 600;
/// Gemini CLI cuts a reply at 40,000 characters, and Claude Code puts one of about 50,000 in a file.
const DEFAULT_REPLY_CHARS: usize = 35_000;
/// A shorter reply has no room for a row beside the way to the rest.
const FEWEST_REPLY_CHARS: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interface {
    Repl,
    /// Serena's classic tools.
    Tools,
}

/// Where new memories go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Memories {
    Session,
    Project,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Options {
    /// Relative to the workspace.
    pub project: PathBuf,
    pub languages: Option<Vec<String>>,
    /// In seconds.
    pub request_timeout: u32,
    pub startup_timeout: u32,
    pub write: bool,
    pub interface: Interface,
    pub memories: Memories,
    /// A writable folder that outlasts the container.
    pub cache: Option<String>,
    /// Where the workspace is outside the container.
    pub host_workspace: Option<String>,
    /// When git's HEAD last moved, in nanoseconds since 1970. The repository can lie outside the container.
    pub head_moved: Option<u64>,
    /// Git tracks these although it ignores them. They are relative to the workspace.
    pub tracked: Vec<PathBuf>,
    /// 0 is no limit.
    pub max_reply_chars: usize,
    /// That of the image's PHP, as `8.4`, if the image says it.
    pub php_version: Option<String>,
    /// The second half of the start, which the server runs once it has answered its client.
    pub prepare: bool,
    /// Be the server's PHPactor.
    pub phpactor: bool,
}

impl Options {
    /// `None` when help was asked for.
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Option<Self>> {
        Self::from_parser(lexopt::Parser::from_args(arguments)).map_err(|error| Refusal::new(error.to_string(), USAGE))
    }

    fn from_parser(mut parser: lexopt::Parser) -> std::result::Result<Option<Self>, lexopt::Error> {
        let mut options = Self {
            project: ".".into(),
            languages: None,
            request_timeout: DEFAULT_REQUEST_SECONDS,
            startup_timeout: DEFAULT_STARTUP_SECONDS,
            write: false,
            interface: Interface::Repl,
            memories: Memories::Session,
            cache: None,
            host_workspace: None,
            head_moved: None,
            tracked: Vec::new(),
            max_reply_chars: DEFAULT_REPLY_CHARS,
            php_version: None,
            prepare: false,
            phpactor: false,
        };
        let mut read_only = false;
        while let Some(argument) = parser.next()? {
            match argument {
                Arg::Long("project") => options.project = parser.value()?.into(),
                Arg::Long("languages") => {
                    let list = parser.value()?.string()?;
                    options.languages = Some(list.split(',').map(str::to_owned).collect());
                }
                Arg::Long("request-timeout") => options.request_timeout = parser.value()?.parse::<NonZeroU32>()?.get(),
                Arg::Long("startup-timeout") => options.startup_timeout = parser.value()?.parse::<NonZeroU32>()?.get(),
                Arg::Long("interface") => {
                    options.interface = either(&mut parser, ("repl", Interface::Repl), ("tools", Interface::Tools))?;
                }
                Arg::Long("memories") => {
                    options.memories =
                        either(&mut parser, ("session", Memories::Session), ("project", Memories::Project))?;
                }
                Arg::Long("cache") => options.cache = Some(parser.value()?.string()?),
                Arg::Long("host-workspace") => options.host_workspace = Some(parser.value()?.string()?),
                Arg::Long("head-moved") => options.head_moved = Some(parser.value()?.parse()?),
                Arg::Long("tracked") => options.tracked.push(parser.value()?.into()),
                Arg::Long("max-reply-chars") => options.max_reply_chars = parser.value()?.parse()?,
                Arg::Long("prepare") => options.prepare = true,
                Arg::Long("phpactor") => options.phpactor = true,
                Arg::Long("write") => options.write = true,
                Arg::Long("read-only") => read_only = true,
                Arg::Long("help") | Arg::Short('h') => return Ok(None),
                _ => return Err(argument.unexpected()),
            }
        }
        if read_only && options.write {
            return Err("`--read-only` and `--write` exclude each other".into());
        }
        if options.memories == Memories::Project && !options.write {
            return Err("`--memories project` needs `--write`".into());
        }
        if (1..FEWEST_REPLY_CHARS).contains(&options.max_reply_chars) {
            return Err(format!("`--max-reply-chars` is at least {FEWEST_REPLY_CHARS}, or 0 for no limit").into());
        }
        Ok(Some(options))
    }

    /// The project's real path, which no link may lead out of the workspace.
    pub fn project_in(&self, workspace: &Path) -> Result<PathBuf> {
        if std::fs::read_dir(workspace).is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied) {
            return Err(Refusal::new(
                "the container may not read the workspace",
                "check its permissions; on a host with SELinux, `--relabel` gives it a label that containers may use",
            ));
        }
        match workspace.join(&self.project).canonicalize() {
            Ok(project) if project.starts_with(workspace) && project.is_dir() => Ok(project),
            _ => {
                let message = format!("the project `{}` is not a folder in the workspace", self.project.display());
                Err(Refusal::new(message, "give `--project` relative to the workspace"))
            }
        }
    }
}

/// The image says its version of PHP in `PHP_SERENA_PHP_VERSION`.
pub fn checked_php_version(version: String) -> Result<String> {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    match version.split_once('.') {
        Some((major, minor)) if is_number(major) && is_number(minor) => Ok(version),
        _ => Err(Refusal::new(
            format!("`PHP_SERENA_PHP_VERSION` is `{version}`"),
            "give the major and minor version of the image's PHP, such as `8.4`",
        )),
    }
}

/// Reads an option's value, which must be one of two words.
fn either<T>(
    parser: &mut lexopt::Parser,
    (first_word, first): (&str, T),
    (second_word, second): (&str, T),
) -> std::result::Result<T, lexopt::Error> {
    match parser.value()?.string()? {
        word if word == first_word => Ok(first),
        word if word == second_word => Ok(second),
        word => Err(format!("`{word}` is neither `{first_word}` nor `{second_word}`").into()),
    }
}
