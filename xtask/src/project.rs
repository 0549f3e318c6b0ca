//! What every stage works in: the folder with the definitions, the caches, and the engine.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use catalog::{Catalog, Digest, ImageName};
use engine::Engine;
use report::{Error, Result};

use crate::definition::Definitions;
use crate::fetch::{Fetcher, Mirrors};
use crate::progress::Progress;
use crate::setup;
use crate::store::Store;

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
    /// Download one origin's files from a mirror, such as `debian=https://mirror.example/debian`
    #[arg(long, global = true, value_name = "ORIGIN=URL", env = "XTASK_MIRRORS", value_delimiter = ' ')]
    #[arg(hide_env_values = true)]
    pub mirror: Vec<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

pub struct Project {
    pub root: PathBuf,
    /// Holds only what can be made again.
    pub cache: PathBuf,
    pub options: Options,
    pub progress: Arc<Progress>,
    pub fetcher: Arc<Fetcher>,
    engine: OnceLock<Result<Engine>>,
    /// Every command shares it, and `gc` waits to have it alone.
    cache_hold: Arc<std::fs::File>,
}

impl Project {
    /// A command that reads nothing of the root works outside a checkout too.
    pub fn open(options: Options, needs_root: bool) -> Result<Self> {
        let root = if needs_root { find_root(options.root.as_deref())? } else { std::env::current_dir()? };
        let cache = options.cache_dir.clone().map_or_else(default_cache, Ok)?;
        fs_err::create_dir_all(&cache)?;
        // The programs that are installed there cannot find themselves through a `..`.
        let cache = fs_err::canonicalize(cache)?;
        let progress = Progress::start();
        let store = Store::new(cache.join("store"));
        let fetcher = Fetcher::new(store, Mirrors::parse(&options.mirror)?, options.offline, Arc::clone(&progress));
        let cache_hold = Arc::new(fs_err::File::open(&cache)?.into_file());
        cache_hold.lock_shared()?;
        Ok(Self { root, cache, options, progress, fetcher: Arc::new(fetcher), engine: OnceLock::new(), cache_hold })
    }

    /// Another root and cache, with this project's downloads and engine.
    pub fn elsewhere(&self, root: PathBuf, cache: PathBuf) -> Self {
        let (progress, fetcher) = (Arc::clone(&self.progress), Arc::clone(&self.fetcher));
        let (options, engine, cache_hold) = (self.options.clone(), self.engine.clone(), Arc::clone(&self.cache_hold));
        Self { root, cache, options, progress, fetcher, engine, cache_hold }
    }

    /// Found on first use, so that a command with nothing to build or run needs no engine.
    pub fn engine(&self) -> Result<&Engine> {
        self.engine.get_or_init(|| setup::working_engine(self)).as_ref().map_err(Error::clone)
    }

    pub fn definitions(&self) -> Result<Definitions> {
        Definitions::read(&self.root)
    }

    pub fn catalog_folder(&self) -> PathBuf {
        self.root.join("catalog")
    }

    pub fn catalog(&self) -> Result<Catalog> {
        Catalog::open(&self.catalog_folder())
    }

    /// For every change to the catalog, its layout and its tags.
    pub fn hold_catalog(&self) -> Result<std::fs::File> {
        // The folder itself, so that no lock file appears in git.
        fs_err::create_dir_all(self.catalog_folder())?;
        let hold = fs_err::File::open(self.catalog_folder())?.into_file();
        self.wait_for(&hold, "another release").map(|()| hold)
    }

    /// Lasts until the program ends.
    pub fn hold_cache_alone(&self) -> Result<()> {
        self.wait_for(&self.cache_hold, "the other commands that use this cache")
    }

    fn wait_for(&self, hold: &std::fs::File, whom: &str) -> Result<()> {
        if hold.try_lock().is_err() {
            self.progress.say(format!("waiting for {whom}"));
            hold.lock()?;
        }
        Ok(())
    }

    pub fn warn_if_deprecated(&self, digest: Digest) -> Result<()> {
        self.catalog()?.index().warning(digest).inspect(|warning| eprintln!("warning: {warning}"));
        Ok(())
    }

    /// A file for each image that was loaded into an engine, with a line `ENGINE TAG` for each time.
    pub fn loaded_folder(&self) -> PathBuf {
        self.cache.join("loaded")
    }

    /// Layers, configs and manifests that were built here.
    pub fn blobs(&self) -> Store {
        Store::new(self.cache.join("blobs"))
    }

    /// Where an image's candidate, inventory and evidence go.
    pub fn out(&self, image: &ImageName) -> PathBuf {
        self.root.join("out").join(image.as_str())
    }

    /// A temporary folder on the cache's file system, where store files can be linked and not copied.
    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        let folder = self.cache.join("tmp");
        fs_err::create_dir_all(&folder)?;
        Ok(tempfile::Builder::new().prefix(&format!("{}-", std::process::id())).tempdir_in(folder)?)
    }

    /// Removes the scratch folders of runs that were interrupted. They can hold gigabytes.
    pub fn sweep(&self) {
        for entry in fs_err::read_dir(self.cache.join("tmp")).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let owner = name.to_str().and_then(|name| name.split_once('-')).map(|(process, _)| process);
            if owner.is_some_and(|process| !Path::new("/proc").join(process).exists()) {
                let _ = fs_err::remove_dir_all(entry.path());
            }
        }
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

fn default_cache() -> Result<PathBuf> {
    let base = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let base = base.or_else(|| std::env::home_dir().map(|home| home.join(".cache")));
    base.map(|folder| folder.join("php-serena-xtask"))
        .ok_or_else(|| Error::environment("this user has no home folder").hint("give `--cache-dir DIR`"))
}
