//! Where a catalog comes from. One at an address is read from the copy that was last downloaded.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use catalog::Index;
use names::Digest;
use report::{Error, Kind, Result, files};
use store::web::{without_login, without_secrets};

use crate::Background;
use crate::memory::Memory;

const INDEX_FILE: &str = "catalog.json";
const SERIAL_FILE: &str = "serial.json";
/// Its time is that of the last attempt to download the catalog, and its text says why that failed.
const ATTEMPT_FILE: &str = "refresh.log";
const REFRESH_INTERVAL: Duration = Duration::from_secs(24 * 3600);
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

    /// The catalog as it was last downloaded, with every withdrawal that is known here.
    pub fn known_index(&self) -> Result<Index> {
        let index = self.read().map_err(|error| match self {
            Self::Address(_) => error.hint("leave `--offline` out"),
            _ => error,
        })?;
        Ok(Memory::read(self)?.with_withdrawals(index))
    }

    /// Gives today's catalog, with every withdrawal that is known here. If a download fails, the last copy stays.
    pub fn refresh(&self, may_be_older: bool) -> Result<Index> {
        let (index, content) = match self {
            Self::Address(address) => download(address).map(|(index, content)| (index, Some(content)))?,
            _ => (self.read()?, None),
        };
        Memory::change(self, |memory| {
            self.advance_to(index.serial, may_be_older)?;
            if let Some(content) = content {
                memory.keep_withdrawals(self.read().iter().flat_map(|earlier| &earlier.releases));
                files::write(&self.own_file(INDEX_FILE)?, content)?;
                files::write(&self.own_file(ATTEMPT_FILE)?, "")?;
            }
            memory.keep_withdrawals(&index.releases);
            Ok(memory.with_withdrawals(index))
        })
    }

    /// Refuses a catalog that goes back in time. A folder is a git worktree's, and follows its branches.
    fn advance_to(&self, serial: u64, may_be_older: bool) -> Result<()> {
        let name = match self {
            Self::Address(address) => without_secrets(address),
            Self::Path { given, absolute } if absolute.is_file() => given.display().to_string(),
            _ => return Ok(()),
        };
        let path = self.own_file(SERIAL_FILE)?;
        let seen: u64 = if path.exists() && !may_be_older { files::read_json(&path)? } else { 0 };
        if serial < seen {
            return Err(Error::refused(format!("`{name}` has gone back in time, from serial {seen} to {serial}")).hint(
                "it may hide a withdrawal, so ask the publisher; if they have started anew, give `pull --allow-older-catalog`",
            ));
        }
        files::write_json(&path, &serial)
    }

    /// Starts a download of a catalog at an address, if none was tried for a day, and does not wait for it.
    pub fn refresh_in_background(&self) {
        let Self::Address(address) = self else { return };
        let start = || -> Result<()> {
            let path = self.own_file(ATTEMPT_FILE)?;
            // Without a copy, the command itself says what to do.
            if !path.with_file_name(INDEX_FILE).exists() {
                return Ok(());
            }
            let failure = fs_err::read_to_string(&path).unwrap_or_default();
            if let Some(cause) = failure.lines().find_map(|line| line.strip_prefix("error: ")) {
                eprintln!("warning: the catalog could not be refreshed, so a withdrawal may be missed: {cause}");
            }
            let age =
                path.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_none_or(|age| age >= REFRESH_INTERVAL) {
                let mut command = Background::RefreshCatalog { address: address.clone() }.command()?;
                let mut child = command.stderr(fs_err::File::create(path)?.into_file()).spawn()?;
                std::thread::spawn(move || child.wait());
            }
            Ok(())
        };
        if let Err(error) = start() {
            eprintln!("warning: cannot refresh the catalog: {}", error.message);
        }
    }

    /// A query can choose between catalogs, so each has its own copy and serial.
    fn own_file(&self, name: &str) -> Result<PathBuf> {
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

fn download(address: &str) -> Result<(Index, Vec<u8>)> {
    let content = oci::registry::read_url(address, catalog::LARGEST_INDEX)?;
    let index = Index::parse(&content, &without_secrets(address)).map_err(|error| match error.kind {
        Kind::Refused => error.hint("give the address of the `catalog.json` itself, and not of a page about it"),
        _ => error,
    })?;
    Ok((index, content))
}

fn own_checkout() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../catalog");
    // On another machine, anyone might have made a folder at that path.
    let is_ours = folder.metadata().is_ok_and(|metadata| metadata.uid() == rustix::process::geteuid().as_raw());
    is_ours.then_some(folder)
}
