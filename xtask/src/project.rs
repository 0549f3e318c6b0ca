//! The options of every command, and what follows from them for each stage.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use build::Sources;
use catalog::{Catalog, Scope};
use context::Context;
use definitions::{Definition, Definitions};
use engine::Engine;
use fetch::Mirrors;
use orchestrator::{Layers, Pipeline};
use report::{Error, Result};
use store::Cache;
use support::progress::Progress;

use crate::setup;

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Options {
    /// The folder that holds `images/` and `locks/` [default: the nearest one from here upwards]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Where downloads and built components are kept [default: `php-serena-xtask` in the user's cache]
    #[arg(long, global = true, value_name = "DIR", env = "XTASK_CACHE_DIR")]
    pub cache_dir: Option<PathBuf>,
    /// `podman` or `docker` [default: the first that can build]
    #[arg(long, global = true, env = "XTASK_ENGINE")]
    pub engine: Option<engine::Kind>,
    /// Install an engine if none works, and lock Debian files again that are no longer served
    #[arg(long, global = true)]
    pub setup: bool,
    /// Download nothing: use the store alone
    #[arg(long, global = true)]
    pub offline: bool,
    /// Build every component from its locks, and take no layer from a tracked release
    #[arg(long, global = true)]
    pub no_reuse: bool,
    /// Resolve and download one origin's files at a mirror, such as `debian=https://mirror.example/debian`
    #[arg(long, global = true, value_name = "ORIGIN=URL", env = "XTASK_MIRRORS", value_delimiter = ' ')]
    #[arg(hide_env_values = true)]
    pub mirror: Vec<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

pub struct Project {
    pub context: Context,
    pub options: Options,
    engines: Arc<setup::Engines>,
}

/// What a command asks of the folder that holds `images/`.
#[derive(Clone, Copy)]
pub enum RootUse {
    Needed,
    /// Where there is none yet, the given or the current folder becomes one.
    Created,
    /// The command works outside a checkout too.
    Unused,
}

impl Project {
    pub fn open(options: Options, root_use: RootUse) -> Result<Self> {
        let root = match (root_use, options.root.as_deref()) {
            (RootUse::Needed, given) => find_root(given)?,
            (RootUse::Created, Some(given)) => std::path::absolute(given)?,
            (RootUse::Created, None) => nearest_with_locks()?,
            (RootUse::Unused, _) => std::env::current_dir()?,
        };
        let cache = Cache::open(options.cache_dir.as_deref())?.used_by(&root);
        let progress = Progress::start();
        let mirrors = Mirrors::parse(&options.mirror)?;
        let engines = Arc::new(setup::Engines {
            wanted: options.engine,
            may_install: options.setup,
            offline: options.offline,
            cache: cache.clone(),
            progress: Arc::clone(&progress),
            found: OnceLock::new(),
        });
        let context = Context::new(&root, cache, mirrors, options.offline, progress, engines.clone());
        Ok(Self { context, options, engines })
    }

    pub fn engine(&self) -> Result<&Engine> {
        self.engines.working()
    }

    pub fn catalog(&self) -> Result<Catalog> {
        self.context.catalog.read()
    }

    /// The pipeline has the sources as they are now.
    pub fn pipeline(&self) -> Result<Pipeline> {
        let layers = if self.options.no_reuse { Layers::FromLocks } else { Layers::Reuse };
        Ok(Pipeline { sources: Sources::read(&self.context.root)?, context: self.context.clone(), layers })
    }

    /// A pipeline on a machine that is fit to build `definition`. An unfit one is reported before anything is
    /// downloaded, and `--setup` makes it fit.
    pub fn prepared_pipeline(&self, definition: &Definition, scope: Scope) -> Result<Pipeline> {
        setup::check_machine(&self.context.cache, definition)?;
        self.context.cache.sweep();
        if self.options.setup {
            self.engine()?;
            // A registry release is of the committed locks, and of no others.
            if scope == Scope::Local {
                setup::relock_superseded(&self.context, definition)?;
            }
        }
        self.pipeline()
    }

    /// Without a name, the default image.
    pub fn definition(&self, name: Option<&str>) -> Result<Definition> {
        Definitions::read(&self.context.root)?.image_or_default(name).cloned()
    }
}

fn find_root(given: Option<&Path>) -> Result<PathBuf> {
    let is_root = |folder: &&Path| folder.join("images").is_dir();
    let start = given.map_or_else(std::env::current_dir, std::path::absolute)?;
    let reach = if given.is_some() { 1 } else { usize::MAX };
    let root = start.ancestors().take(reach).find(is_root).ok_or_else(|| {
        Error::usage(format!("`{}` has no `images` folder", start.display()))
            .hint("run this in a checkout of the project, or give one with `--root DIR`")
    })?;
    Ok(fs_err::canonicalize(root)?)
}

/// Many a folder has `images`, such as a home. Nothing is written into one above this for that alone.
fn nearest_with_locks() -> Result<PathBuf> {
    let current = std::env::current_dir()?;
    let is_root = |folder: &&Path| folder.join("images").is_dir() && folder.join("locks").is_dir();
    Ok(current.ancestors().find(is_root).unwrap_or(&current).to_owned())
}
