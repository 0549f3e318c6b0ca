//! The flags that several commands share.

use std::path::PathBuf;

use engine::Kind;
use report::{Error, Result};
use runner::flags::Limits;
use runner::{Choice, Source};

use crate::PROGRAM;

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// A `catalog` folder, or a `catalog.json` on disk or over HTTPS [default: that of the checkout which this program
    /// was built from]
    #[arg(long, global = true, value_name = "PATH|URL", env = "MCP_RUNNER_CATALOG", hide_env_values = true)]
    catalog: Option<PathBuf>,
    /// Download nothing: use the last copy of the catalog, and what has been pulled
    #[arg(long, global = true)]
    pub offline: bool,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[arg(skip)]
    pub built_in: &'static [u8],
}

#[derive(clap::Args, Clone)]
pub struct Named {
    /// `FAMILY/LINE`, or the family alone, with `@VERSION` for another release than the default
    name: String,
    /// The release, as `[REPOSITORY@]sha256:…`
    #[arg(long, value_name = "DIGEST")]
    image: Option<String>,
    /// Choose among what was released or promoted to this registry, and use its address there
    #[arg(long, value_name = "HOST/NAMESPACE", env = "MCP_RUNNER_REGISTRY")]
    registry: Option<String>,
    /// `podman` or `docker` [default: the first that has the image]
    #[arg(long, env = "MCP_RUNNER_ENGINE")]
    engine: Option<Kind>,
}

#[derive(clap::Args, Clone)]
pub struct Running {
    #[command(flatten)]
    pub named: Named,
    /// The folder for the server's first mount [default: the git worktree that this folder is in, or else this folder]
    pub folder: Option<PathBuf>,
    /// The folder for one of its mounts, such as `/data=notes`; can be repeated
    #[arg(long, value_name = "TARGET=DIR", value_parser = parse_mount)]
    pub mount: Vec<(String, PathBuf)>,
    /// Leave one file of secrets unmasked, such as `.env`, by its path in the first mount; can be repeated
    #[arg(long, value_name = "PATH")]
    pub expose: Vec<PathBuf>,
    #[command(flatten)]
    pub limits: Limits,
    /// On a host with SELinux, give the mounted folders a label that containers may use
    #[arg(long)]
    pub relabel: bool,
}

impl Common {
    pub fn source(&self) -> Result<Source> {
        Source::of(self.catalog.as_deref(), self.built_in)
    }

    pub fn require_network(&self) -> Result<()> {
        if self.offline {
            return Err(Error::usage("nothing can be pulled with `--offline`").hint("leave the flag out"));
        }
        Ok(())
    }
}

impl Named {
    /// Without its version.
    pub fn name(&self) -> &str {
        self.name.split_once('@').map_or(&self.name, |(name, _)| name)
    }

    pub fn choice(&self, common: &Common) -> Result<Choice> {
        Ok(Choice {
            name: self.name().to_owned(),
            version: self.name.split_once('@').map(|(_, version)| version.to_owned()),
            image: self.image.clone(),
            source: common.source()?,
            registry: self.registry.clone(),
            engine: self.engine,
            pull: [PROGRAM, "pull", self.name()].map(str::to_owned).into(),
        })
    }
}

fn parse_mount(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(target, folder)| target.starts_with('/') && !folder.is_empty());
    let (target, folder) = parts.ok_or("write the target, `=` and the folder, such as `/data=notes`")?;
    Ok((target.trim_end_matches('/').to_owned(), folder.into()))
}
