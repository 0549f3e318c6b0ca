use std::ffi::OsString;
use std::path::{Path, PathBuf};

use lexopt::{Arg, ValueExt};

use crate::{Refusal, Result};

pub const USAGE: &str = "usage: php-serena-launcher [--project .] [--languages LIST] [--request-timeout 180] \
                         [--startup-timeout 600] [--read-only | --write] [--interface repl|tools] \
                         [--memories session|project] [--cache DIR]";

#[derive(Debug, PartialEq, Eq)]
pub struct Options {
    /// Relative to the workspace.
    pub project: PathBuf,
    pub languages: Option<Vec<String>>,
    /// In seconds.
    pub request_timeout: u32,
    pub startup_timeout: u32,
    pub write: bool,
    /// Serena's classic tools, in place of the REPL.
    pub tools: bool,
    /// Whether new memories go into the checkout.
    pub project_memories: bool,
    /// A writable folder that outlasts the container.
    pub cache: Option<String>,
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
            request_timeout: 180,
            startup_timeout: 600,
            write: false,
            tools: false,
            project_memories: false,
            cache: None,
            prepare: false,
            phpactor: false,
        };
        let mut read_only = false;
        while let Some(argument) = parser.next()? {
            match argument {
                Arg::Long("project") => options.project = parser.value()?.into(),
                Arg::Long("languages") => {
                    options.languages = Some(parser.value()?.string()?.split(',').map(str::to_owned).collect())
                }
                Arg::Long("request-timeout") => {
                    options.request_timeout = parser.value()?.parse::<std::num::NonZeroU32>()?.get()
                }
                Arg::Long("startup-timeout") => {
                    options.startup_timeout = parser.value()?.parse::<std::num::NonZeroU32>()?.get()
                }
                Arg::Long("interface") => options.tools = is_second(&mut parser, ["repl", "tools"])?,
                Arg::Long("memories") => options.project_memories = is_second(&mut parser, ["session", "project"])?,
                Arg::Long("cache") => options.cache = Some(parser.value()?.string()?),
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
        if options.project_memories && !options.write {
            return Err("`--memories project` needs `--write`".into());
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
        let project = workspace.join(&self.project).canonicalize().ok();
        project.filter(|project| project.starts_with(workspace) && project.is_dir()).ok_or_else(|| {
            let message = format!("the project `{}` is not a folder in the workspace", self.project.display());
            Refusal::new(message, "give `--project` relative to the workspace")
        })
    }
}

fn is_second(parser: &mut lexopt::Parser, [first, second]: [&str; 2]) -> std::result::Result<bool, lexopt::Error> {
    match parser.value()?.string()? {
        value if value == first || value == second => Ok(value == second),
        value => Err(format!("`{value}` is neither `{first}` nor `{second}`").into()),
    }
}
