//! Where a catalog comes from. One at an address is read from the copy that `pull` last kept.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use catalog::{Digest, Index};
use report::{Error, Result, files};
use store::web::without_secrets;
use support::process::command_line;

const INDEX_FILE: &str = "catalog.json";

pub enum Source {
    BuiltIn,
    /// Absolute.
    Path(PathBuf),
    Address(String),
}

impl Source {
    pub fn of(argument: Option<&Path>) -> Result<Self> {
        let Some(argument) = argument else { return Ok(Self::BuiltIn) };
        match argument.to_str() {
            Some(address) if address.contains("://") => Ok(Self::Address(address.to_owned())),
            _ => Ok(Self::Path(std::path::absolute(argument)?)),
        }
    }

    /// The `--catalog` that names it from any folder.
    pub fn argument(&self) -> Option<PathBuf> {
        match self {
            Self::BuiltIn => None,
            Self::Path(path) => Some(path.clone()),
            Self::Address(address) => Some(address.into()),
        }
    }

    /// For hints.
    pub fn pull_command(&self) -> String {
        let catalog = match self {
            Self::BuiltIn => return "php-serena pull".to_owned(),
            Self::Path(path) => path.display().to_string(),
            // A password or a signed query is not for a client's log.
            Self::Address(address) if address.contains(['@', '?']) => "URL".to_owned(),
            Self::Address(address) => address.clone(),
        };
        command_line(["php-serena", "pull", "--catalog", &catalog])
    }

    pub fn read(&self) -> Result<Index> {
        match self {
            Self::BuiltIn => built_in(),
            Self::Path(path) => Index::read(path),
            Self::Address(address) => {
                let copy = self.state_file(INDEX_FILE).filter(|copy| copy.exists()).ok_or_else(|| {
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
        let mut index = Index::parse(&content, &name)
            .map_err(|error| error.hint("give the address of the `catalog.json` itself, and not of a page about it"))?;
        if let Ok(earlier) = self.read() {
            keep_withdrawals(&mut index, earlier);
        }
        files::write_json(&self.writable_state_file(INDEX_FILE)?, &index)?;
        Ok(index)
    }

    /// One of the files that are kept about this catalog. `None` for a user with no home.
    pub fn state_file(&self, name: &str) -> Option<PathBuf> {
        let configured = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let state = configured.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?;
        Some(state.join("php-serena/catalogs").join(self.identity().hex()).join(name))
    }

    pub fn writable_state_file(&self, name: &str) -> Result<PathBuf> {
        self.state_file(name)
            .ok_or_else(|| Error::environment("this user has no home folder").hint("set `XDG_STATE_HOME`"))
    }

    /// The same for every spelling of a path, and for a folder and its `catalog.json`.
    fn identity(&self) -> Digest {
        let path = match self {
            Self::BuiltIn => own_checkout().unwrap_or_default(),
            Self::Path(path) => path.clone(),
            Self::Address(address) => return Digest::of(address),
        };
        let path = if path.ends_with(INDEX_FILE) { path.with_file_name("") } else { path };
        let real = path.canonicalize().unwrap_or(path);
        Digest::of(real.as_os_str().as_encoded_bytes())
    }
}

/// A withdrawal is final, so an older or edited copy of the catalog does not take it back.
fn keep_withdrawals(index: &mut Index, earlier: Index) {
    for withdrawn in earlier.releases.into_iter().filter(|entry| entry.lifecycle.is_withdrawn()) {
        let is_still_withdrawn = index.find(withdrawn.reference.digest).is_err();
        if !is_still_withdrawn {
            eprintln!("warning: the catalog no longer says that `{}` was withdrawn; it stays so", withdrawn.reference);
            index.releases.push(withdrawn);
        }
    }
}

/// The checkout's own catalog has its local releases too. Elsewhere there is the tracked one, as it was then.
fn built_in() -> Result<Index> {
    match own_checkout() {
        Some(folder) => Index::read_generated(&folder),
        None => Index::parse(include_bytes!("../../../../catalog/catalog.json"), "the built-in catalog"),
    }
}

fn own_checkout() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../catalog");
    // On another machine, anyone might have made a folder at that path.
    let is_ours = folder.metadata().is_ok_and(|metadata| metadata.uid() == rustix::process::geteuid().as_raw());
    is_ours.then_some(folder)
}
