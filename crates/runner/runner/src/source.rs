//! Where a catalog comes from. One at an address is read from the copy that was last downloaded.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use catalog::Index;
use names::Digest;
use report::{Error, Result};
use store::web::{without_login, without_secrets};

pub(crate) const INDEX_FILE: &str = "catalog.json";
const STATE_FOLDER: &str = "php-serena/catalogs";
pub const STATE_VARIABLE: &str = "XDG_STATE_HOME";

#[derive(Clone)]
pub enum Source {
    /// It has the tracked `catalog.json` as it was when the program was built.
    BuiltIn(&'static [u8]),
    Path {
        given: PathBuf,
        absolute: PathBuf,
    },
    Address(String),
}

impl Source {
    pub fn of(argument: Option<&Path>, built_in: &'static [u8]) -> Result<Self> {
        let Some(argument) = argument else { return Ok(Self::BuiltIn(built_in)) };
        match argument.to_str() {
            Some(address) if address.contains("://") => Ok(Self::Address(address.to_owned())),
            _ => Ok(Self::Path { given: argument.to_owned(), absolute: std::path::absolute(argument)? }),
        }
    }

    /// The `--catalog` that names it from any folder. It has no login.
    pub fn argument(&self) -> Option<String> {
        match self {
            Self::BuiltIn(_) => None,
            Self::Path { absolute, .. } => Some(absolute.to_string_lossy().into_owned()),
            Self::Address(address) => Some(without_login(address)),
        }
    }

    pub(crate) fn has_query(&self) -> bool {
        matches!(self, Self::Address(address) if address.contains('?'))
    }

    /// A password or a signed query is not for a client's log.
    pub(crate) fn for_hints(&self) -> Option<String> {
        match self {
            Self::Address(address) if address.contains(['@', '?']) => Some("URL".to_owned()),
            _ => self.argument(),
        }
    }

    pub(crate) fn read(&self) -> Result<Index> {
        match self {
            // The checkout's own catalog has its local releases too.
            Self::BuiltIn(content) => match own_checkout() {
                Some(folder) => Index::read_generated(&folder),
                None => Index::parse(content, "the built-in catalog"),
            },
            Self::Path { given, .. } => Index::read(given),
            Self::Address(address) => {
                let copy = self.own_file(INDEX_FILE).ok().filter(|copy| copy.exists());
                let lacking = || Error::environment(format!("there is no copy of `{}` yet", without_secrets(address)));
                Index::read(&copy.ok_or_else(lacking)?)
            }
        }
    }

    /// A query can choose between catalogs, so each has its own copy and serial.
    pub(crate) fn own_file(&self, name: &str) -> Result<PathBuf> {
        Ok(state_folder(self.argument().unwrap_or_default())?.join(name))
    }

    /// Where what holds for this catalog is kept: a folder for its name, and one for where that leads today. So
    /// neither another spelling nor a link that was moved leaves it behind.
    pub(crate) fn state_folders(&self) -> Result<Vec<PathBuf>> {
        let path = match self {
            Self::BuiltIn(_) => own_checkout().unwrap_or_default(),
            Self::Path { absolute, .. } => absolute.clone(),
            Self::Address(address) => return Ok(vec![state_folder(without_secrets(address))?]),
        };
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let mut folders = Vec::new();
        for mut name in [path, real] {
            // A folder and its index are one catalog.
            if name.ends_with(INDEX_FILE) {
                name.pop();
            }
            folders.push(state_folder(name.components().as_path().as_os_str().as_encoded_bytes())?);
        }
        folders.dedup();
        Ok(folders)
    }
}

/// The value of [`STATE_VARIABLE`], if catalogs are kept there. A client must then be given it too.
pub fn configured_state() -> Option<PathBuf> {
    state_home().filter(|folder| folder.join(STATE_FOLDER).exists())
}

fn state_home() -> Option<PathBuf> {
    std::env::var_os(STATE_VARIABLE).map(PathBuf::from).filter(|folder| folder.is_absolute())
}

/// What holds for each catalog is kept below this folder.
pub(crate) fn state_root() -> Option<PathBuf> {
    Some(state_home().or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join(STATE_FOLDER))
}

fn state_folder(name: impl AsRef<[u8]>) -> Result<PathBuf> {
    let homeless = || Error::environment("this user has no home folder").hint(format!("set `{STATE_VARIABLE}`"));
    Ok(state_root().ok_or_else(homeless)?.join(Digest::of(name).hex()))
}

fn own_checkout() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../catalog");
    // On another machine, anyone might have made a folder at that path.
    let is_ours = folder.metadata().is_ok_and(|metadata| metadata.uid() == rustix::process::geteuid().as_raw());
    is_ours.then_some(folder)
}
