//! The options of every command, and what follows from them for each stage.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use build::Sources;
use catalog::{Catalog, Scope};
use context::Context;
use definitions::{Definition, Definitions};
use engine::Engine;
use fetch::Mirrors;
use names::Platform;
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
    /// `linux/amd64`, `linux/arm64` or `all`. Can be given several times [default: this machine's]
    #[arg(long, global = true, value_name = "PLATFORM", value_delimiter = ',')]
    platform: Vec<Asked>,
    /// Install an engine if none works, emulate a foreign platform, and lock Debian files again that are no longer served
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Asked {
    All,
    One(Platform),
}

impl FromStr for Asked {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "all" { Ok(Self::All) } else { Platform::try_from(text.to_owned()).map(Self::One) }
    }
}

impl Options {
    /// The platforms that `--platform` names. There are none without the flag.
    pub fn platforms(&self) -> Vec<Platform> {
        let is_asked = |platform: &Platform| self.asks_for_all() || self.platform.contains(&Asked::One(*platform));
        Platform::ALL.into_iter().filter(is_asked).collect()
    }

    fn asks_for_all(&self) -> bool {
        self.platform.contains(&Asked::All)
    }
}

pub struct Project {
    pub context: Context,
    pub options: Options,
    engines: Arc<setup::Engines>,
    emulator: OnceLock<Result<Option<setup::Emulator>>>,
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
            emulation: OnceLock::new(),
        });
        let context = Context::new(&root, cache, mirrors, options.offline, progress, engines.clone());
        let platform = if let [only] = options.platforms()[..] { only } else { Platform::MACHINE };
        let context = Context { is_setting_up: options.setup, ..context.for_platform(platform) };
        Ok(Self { context, options, engines, emulator: OnceLock::new() })
    }

    /// The platform that `--platform` names, for a command that takes no more than one.
    pub fn one_platform(&self) -> Result<Option<Platform>> {
        match self.options.platforms()[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ => Err(Error::usage("this command is about one platform").hint("run it once for each")),
        }
    }

    /// The platforms of `image` that are asked for, by default this machine's.
    pub fn platforms_of(&self, image: &Definition) -> Result<Vec<Platform>> {
        let definitions = Definitions::read(&self.context.root)?;
        let mut asked = match self.options.asks_for_all() {
            true => definitions.platforms_of(image),
            false => self.options.platforms(),
        };
        asked.extend(asked.is_empty().then_some(Platform::MACHINE));
        asked.iter().try_for_each(|platform| definitions.require_platform(image, *platform))?;
        Ok(asked)
    }

    /// Under `--setup`, a foreign platform among these can be run until this command ends.
    pub fn emulate(&self, platforms: &[Platform]) -> Result<()> {
        let Some(foreign) = platforms.iter().find(|platform| self.options.setup && platform.is_foreign()) else {
            return Ok(());
        };
        let emulator = self.emulator.get_or_init(|| setup::Emulator::provide(&self.context, self.engine()?, *foreign));
        emulator.as_ref().map(drop).map_err(Error::clone)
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
        Ok(Pipeline { sources: Arc::new(Sources::read(&self.context.root)?), context: self.context.clone(), layers })
    }

    /// A pipeline on a machine that is fit to build `definition`. An unfit one is reported before anything is
    /// downloaded, and `--setup` makes it fit.
    pub fn prepared_pipeline(&self, definition: &Definition, scope: Scope) -> Result<Pipeline> {
        let platform = self.one_platform()?.unwrap_or(Platform::MACHINE);
        self.prepared_for(&[platform], definition, scope)
    }

    pub fn prepared_for(&self, platforms: &[Platform], definition: &Definition, scope: Scope) -> Result<Pipeline> {
        setup::check_machine(&self.context.cache, definition)?;
        self.context.cache.sweep();
        if self.options.setup {
            self.engine()?;
            // A registry release is of the committed locks, and of no others.
            if scope == Scope::Local {
                for platform in platforms {
                    setup::relock_superseded(&self.context.for_platform(*platform), definition)?;
                }
            }
            self.emulate(platforms)?;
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
