//! Where a catalog comes from. One at an address is read from the copy that `pull` last kept.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use catalog::Index;
use names::Digest;
use report::{Error, Kind, Result, files};
use store::web::{without_login, without_secrets};
use support::process::command_line;

const INDEX_FILE: &str = "catalog.json";
const STATE_FOLDER: &str = "php-serena/catalogs";
pub const STATE_VARIABLE: &str = "XDG_STATE_HOME";

pub enum Source {
    BuiltIn,
    Path { given: PathBuf, absolute: PathBuf },
    Address(String),
}

impl Source {
    pub fn of(argument: Option<&Path>) -> Result<Self> {
        let Some(argument) = argument else { return Ok(Self::BuiltIn) };
        match argument.to_str() {
            Some(address) if address.contains("://") => Ok(Self::Address(address.to_owned())),
            _ => Ok(Self::Path { given: argument.to_owned(), absolute: std::path::absolute(argument)? }),
        }
    }

    /// The `--catalog` that names it from any folder.
    pub fn argument(&self) -> Option<PathBuf> {
        match self {
            Self::BuiltIn => None,
            Self::Path { absolute, .. } => Some(absolute.clone()),
            Self::Address(address) => Some(address.into()),
        }
    }

    /// For hints.
    pub fn pull_command(&self) -> String {
        let catalog = match self {
            Self::BuiltIn => return "php-serena pull".to_owned(),
            Self::Path { absolute, .. } => absolute.display().to_string(),
            // A password or a signed query is not for a client's log.
            Self::Address(address) if address.contains(['@', '?']) => "URL".to_owned(),
            Self::Address(address) => address.clone(),
        };
        command_line(["php-serena", "pull", "--catalog", &catalog])
    }

    pub fn read(&self) -> Result<Index> {
        match self {
            Self::BuiltIn => built_in(),
            Self::Path { given, .. } => Index::read(given),
            Self::Address(address) => {
                let copy = copy_of(address).ok().filter(|copy| copy.exists()).ok_or_else(|| {
                    Error::environment(format!("there is no copy of `{}` yet", without_secrets(address)))
                        .hint(format!("run `{}`; no other command uses the network", self.pull_command()))
                })?;
                Index::read(&copy).map_err(|error| error.hint(format!("run `{}`", self.pull_command())))
            }
        }
    }

    /// Downloads a catalog at an address, and keeps it. If that fails, the last copy stays.
    pub fn refresh(&self) -> Result<Index> {
        let Self::Address(address) = self else { return self.read() };
        let name = without_secrets(address);
        let content = oci::registry::read_url(address, catalog::LARGEST_FILE)?;
        let mut index = Index::parse(&content, &name).map_err(|error| match error.kind {
            Kind::Refused => error.hint("give the address of the `catalog.json` itself, and not of a page about it"),
            _ => error,
        })?;
        if let Ok(earlier) = self.read() {
            keep_withdrawals(&mut index, earlier);
        }
        files::write_json(&copy_of(address)?, &index)?;
        Ok(index)
    }

    /// Where what holds for this catalog is kept: a folder for its name, and one for where that leads today. So
    /// neither another spelling nor a link that was moved leaves it behind.
    pub fn state_folders(&self) -> Result<Vec<PathBuf>> {
        let path = match self {
            Self::BuiltIn => own_checkout().unwrap_or_default(),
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

fn state_folder(name: impl AsRef<[u8]>) -> Result<PathBuf> {
    let home = state_home().or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    let home =
        home.ok_or_else(|| Error::environment("this user has no home folder").hint(format!("set `{STATE_VARIABLE}`")))?;
    Ok(home.join(STATE_FOLDER).join(Digest::of(name).hex()))
}

/// A query can choose between catalogs, so each has its own copy.
fn copy_of(address: &str) -> Result<PathBuf> {
    Ok(state_folder(without_login(address))?.join(INDEX_FILE))
}

/// A withdrawal is final, so an older or edited copy of the catalog does not take it back.
fn keep_withdrawals(index: &mut Index, earlier: Index) {
    for withdrawn in earlier.releases.into_iter().filter(|entry| entry.lifecycle.is_withdrawn()) {
        if !index.is_withdrawn(withdrawn.reference.digest) {
            eprintln!("warning: the catalog no longer says that `{}` was withdrawn; it stays so", withdrawn.reference);
            index.releases.push(withdrawn);
        }
    }
}

/// The checkout's own catalog has its local releases too. Elsewhere there is the tracked one, as it was then.
fn built_in() -> Result<Index> {
    match own_checkout() {
        Some(folder) => Index::read_generated(&folder),
        None => Index::parse(include_bytes!("../../../../../catalog/catalog.json"), "the built-in catalog"),
    }
}

fn own_checkout() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../catalog");
    // On another machine, anyone might have made a folder at that path.
    let is_ours = folder.metadata().is_ok_and(|metadata| metadata.uid() == rustix::process::geteuid().as_raw());
    is_ours.then_some(folder)
}
