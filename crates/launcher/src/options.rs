use std::ffi::OsString;
use std::path::{Path, PathBuf};

use lexopt::{Arg, ValueExt};

use crate::{Refusal, Result};

pub const USAGE: &str =
    "usage: php-serena-launcher [--project .] [--languages LIST] [--request-timeout 180] [--read-only | --write]";

#[derive(Debug, PartialEq, Eq)]
pub struct Options {
    /// Relative to the workspace.
    pub project: PathBuf,
    pub languages: Option<Vec<String>>,
    /// In seconds.
    pub request_timeout: u32,
    pub write: bool,
}

impl Options {
    /// `None` when help was asked for.
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Option<Self>> {
        Self::from_parser(lexopt::Parser::from_args(arguments)).map_err(|error| Refusal::new(error.to_string(), USAGE))
    }

    fn from_parser(mut parser: lexopt::Parser) -> std::result::Result<Option<Self>, lexopt::Error> {
        let mut options = Self { project: ".".into(), languages: None, request_timeout: 180, write: false };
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
                Arg::Long("write") => options.write = true,
                Arg::Long("read-only") => read_only = true,
                Arg::Long("help") | Arg::Short('h') => return Ok(None),
                _ => return Err(argument.unexpected()),
            }
        }
        if read_only && options.write {
            return Err("`--read-only` and `--write` exclude each other".into());
        }
        Ok(Some(options))
    }

    /// The project's real path, which no link may lead out of the workspace.
    pub fn project_in(&self, workspace: &Path) -> Result<PathBuf> {
        let project = workspace.join(&self.project).canonicalize().ok();
        project.filter(|project| project.starts_with(workspace) && project.is_dir()).ok_or_else(|| {
            let message = format!("the project `{}` is not a folder in the workspace", self.project.display());
            Refusal::new(message, "give `--project` relative to the workspace")
        })
    }
}
