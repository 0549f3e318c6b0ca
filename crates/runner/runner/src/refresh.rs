//! Brings what is known of a catalog up to date, and never back.

use std::time::Duration;

use catalog::Index;
use report::{Error, Kind, Result, files};
use store::web::without_secrets;

use crate::Background;
use crate::memory::Memory;
use crate::source::{INDEX_FILE, Source};

const SERIAL_FILE: &str = "serial.json";
/// Its time is that of the last attempt to download the catalog, and its text says why that failed.
const ATTEMPT_FILE: &str = "refresh.log";
const REFRESH_INTERVAL: Duration = Duration::from_secs(24 * 3600);

impl Source {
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
}

fn download(address: &str) -> Result<(Index, Vec<u8>)> {
    let content = oci::registry::read_url(address, catalog::LARGEST_INDEX)?;
    let index = Index::parse(&content, &without_secrets(address)).map_err(|error| match error.kind {
        Kind::Refused => error.hint("give the address of the `catalog.json` itself, and not of a page about it"),
        _ => error,
    })?;
    Ok((index, content))
}
