//! The folders of the cache. Most of it can be made again, but `store` can hold the only copy of a file that Debian
//! has since replaced.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use report::{Error, Result};

use crate::claims::Claims;
use crate::{Checksum, Store};

#[derive(Clone)]
pub struct Cache {
    folder: PathBuf,
    /// Every command shares this lock, and `gc` waits to have it alone.
    lock: Arc<std::fs::File>,
    claims: Option<Arc<Claims>>,
}

impl Cache {
    /// Without a folder, the user's own cache is taken.
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let folder = match folder {
            Some(folder) => folder.to_owned(),
            None => default_folder()?,
        };
        fs_err::create_dir_all(&folder)?;
        // The programs that are installed there cannot find themselves through a `..`.
        let folder = fs_err::canonicalize(folder)?;
        let lock = fs_err::File::open(&folder)?.into_file();
        support::lock::shared(&lock, "`gc`")?;
        Ok(Self { folder, lock: Arc::new(lock), claims: None })
    }

    /// From now on, what is used is noted as this root's.
    #[must_use]
    pub fn used_by(self, root: &Path) -> Self {
        Self { claims: Some(Arc::new(Claims::of(root, &self.folder.join("roots")))), ..self }
    }

    /// For what is named by a hash outside the two stores, or is needed and has not been asked for.
    pub fn claim(&self, hash: impl Into<Checksum>) {
        if let Some(claims) = &self.claims {
            claims.add(hash.into().hex());
        }
    }

    /// Waits to have the cache alone until the program ends, and gives the claims on it.
    pub fn lock_exclusively(&self) -> Result<&Claims> {
        support::lock::exclusive(&self.lock, "the other commands that use this cache")?;
        let claims = self.claims.as_deref().ok_or_else(|| Error::usage("no root has opened this cache"))?;
        claims.close();
        Ok(claims)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The files that locks name.
    pub fn downloads(&self) -> Store {
        Store::shared(self.folder.join("store"), self.claims.clone())
    }

    /// Layers, configs and manifests that were built or pulled here.
    pub fn blobs(&self) -> Store {
        Store::shared(self.folder.join("blobs"), self.claims.clone())
    }

    /// Which layer each component's key gave, and the log of its build.
    pub fn components(&self) -> PathBuf {
        self.folder.join("components")
    }

    /// The files of each layer.
    pub fn listings(&self) -> PathBuf {
        self.folder.join("listings")
    }

    /// What was measured in each image.
    pub fn inventories(&self) -> PathBuf {
        self.folder.join("inventories")
    }

    /// Locked programs that run on the host.
    pub fn tools(&self) -> PathBuf {
        self.folder.join("tools")
    }

    /// OSV's databases, as `--advisories online` downloads them.
    pub fn advisories(&self) -> PathBuf {
        self.folder.join("advisories")
    }

    /// A file for each image that was loaded into an engine, with a line `ENGINE TAG` for each time.
    pub fn loaded(&self) -> PathBuf {
        self.folder.join("loaded")
    }

    /// The folders whose entries are named by a hash, and go when nothing needs that hash.
    pub fn collectable(&self) -> Vec<PathBuf> {
        let others = ["store/sha256", "store/sha512", "blobs/sha256", "lock-files", "damaged"];
        let mut folders = vec![self.components(), self.listings(), self.inventories(), self.tools(), self.loaded()];
        folders.extend(others.map(|name| self.folder.join(name)));
        folders
    }

    /// A temporary folder on the cache's file system, where store files can be linked and not copied.
    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        let folder = self.folder.join("tmp");
        fs_err::create_dir_all(&folder)?;
        Ok(tempfile::Builder::new().prefix(&format!("{}-", std::process::id())).tempdir_in(folder)?)
    }

    /// Removes the scratch folders of runs that were interrupted. They can hold gigabytes.
    pub fn sweep(&self) {
        for entry in fs_err::read_dir(self.folder.join("tmp")).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let owner = name
                .to_str()
                .and_then(|name| name.split_once('-'))
                .and_then(|(process, _)| process.parse::<u32>().ok());
            if owner.is_some_and(|process| !Path::new(&format!("/proc/{process}")).exists()) {
                let _ = fs_err::remove_dir_all(entry.path());
            }
        }
    }
}

fn default_folder() -> Result<PathBuf> {
    let configured = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let Some(caches) = configured.or_else(|| std::env::home_dir().map(|home| home.join(".cache"))) else {
        return Err(Error::environment("this user has no home folder").hint("give `--cache-dir DIR`"));
    };
    Ok(caches.join("php-serena-xtask"))
}
