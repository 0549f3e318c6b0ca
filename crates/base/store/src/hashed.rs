//! Files named by their hash, at `ALGORITHM/HEX`. This is the download store, the build cache's blobs, and the
//! `blobs` folder of an OCI layout.

use std::fmt;
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use names::{Digest, Hasher};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha512};
use tempfile::NamedTempFile;

use crate::claims::Claims;

const BUFFER_BYTES: usize = 1 << 18;

/// npm publishes SHA-512 only. Everything else is SHA-256.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Checksum {
    Sha256(Digest),
    Sha512([u8; 64]),
}

impl Checksum {
    pub fn hex(self) -> String {
        match self {
            Self::Sha256(digest) => digest.hex(),
            Self::Sha512(bytes) => hex::encode(bytes),
        }
    }

    /// A file's SHA-256, then its SHA-512.
    pub fn all_of<R: Read>(open: impl Fn() -> Result<R>) -> Result<[Self; 2]> {
        Ok([sha256(open()?, io::sink())?, sha512(open()?, io::sink())?])
    }

    /// Copies `input` to `output`, and hashes it with this checksum's algorithm.
    fn measure(self, input: impl Read, output: impl Write) -> io::Result<Self> {
        match self {
            Self::Sha256(_) => sha256(input, output),
            Self::Sha512(_) => sha512(input, output),
        }
    }
}

fn sha256(input: impl Read, output: impl Write) -> io::Result<Checksum> {
    let mut hasher = Hasher::new(output);
    io::copy(&mut io::BufReader::with_capacity(BUFFER_BYTES, input), &mut hasher)?;
    let (digest, _, _) = hasher.finish();
    Ok(Checksum::Sha256(digest))
}

fn sha512(mut input: impl Read, mut output: impl Write) -> io::Result<Checksum> {
    let mut state = Sha512::new();
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        let count = input.read(&mut buffer)?;
        if count == 0 {
            return Ok(Checksum::Sha512(state.finalize().into()));
        }
        state.update(&buffer[..count]);
        output.write_all(&buffer[..count])?;
    }
}

impl From<Digest> for Checksum {
    fn from(digest: Digest) -> Self {
        Self::Sha256(digest)
    }
}

impl FromStr for Checksum {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut bytes = [0; 64];
        match text.strip_prefix("sha512:").map(|digits| hex::decode_to_slice(digits, &mut bytes)) {
            None => text.parse().map(Self::Sha256),
            Some(Ok(())) => Ok(Self::Sha512(bytes)),
            Some(Err(_)) => Err(Error::usage(format!("`{text}` is not `sha512:` and 128 hex digits"))),
        }
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sha256(digest) => digest.fmt(f),
            Self::Sha512(bytes) => write!(f, "sha512:{}", hex::encode(bytes)),
        }
    }
}

names::serde_as_text!(Checksum);

#[derive(Debug, Clone)]
pub struct Store {
    folder: PathBuf,
    /// In a cache, whoever asks for a file is noted as its user.
    claims: Option<Arc<Claims>>,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, claims: None }
    }

    pub(crate) fn shared(folder: PathBuf, claims: Option<Arc<Claims>>) -> Self {
        Self { folder, claims }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path(&self, hash: impl Into<Checksum>) -> PathBuf {
        let hash = hash.into();
        self.claims.iter().for_each(|claims| claims.add(hash.hex()));
        self.folder.join(hash.to_string().replace(':', "/"))
    }

    pub fn has(&self, hash: impl Into<Checksum>) -> bool {
        self.path(hash).is_file()
    }

    /// The file's path, once its content has been hashed again. A damaged file is refused and moved aside, so
    /// that the next run fetches or builds it anew.
    pub fn checked(&self, hash: impl Into<Checksum>, name: &str) -> Result<PathBuf> {
        let hash = hash.into();
        let path = self.path(hash);
        let found = hash.measure(fs_err::File::open(&path)?, io::sink())?;
        if found == hash {
            return Ok(path);
        }
        let aside = self.folder.with_file_name("damaged").join(hash.to_string().replace(':', "-"));
        fs_err::create_dir_all(aside.with_file_name(""))?;
        fs_err::rename(&path, &aside)?;
        Err(Error::mismatch(format!("the stored {name} has changed"), hash, found)
            .hint(format!("it was moved to `{}`; run the command again to replace it", aside.display())))
    }

    /// Stores `content` only if it has the hash `expected`; otherwise gives the hash that it has.
    pub fn add_expected(&self, expected: Checksum, content: impl Read) -> Result<Result<(), Checksum>> {
        let mut file = self.temporary()?;
        let found = expected.measure(content, &mut file)?;
        if found != expected {
            return Ok(Err(found));
        }
        self.keep(file, found).map(Ok)
    }

    /// Stores whatever `write` writes, and gives its digest and size.
    pub fn add_with(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<(Digest, u64)> {
        let mut output = io::BufWriter::with_capacity(BUFFER_BYTES, Hasher::new(self.temporary()?));
        write(&mut output)?;
        let (digest, size, file) = output.into_inner().map_err(io::IntoInnerError::into_error)?.finish();
        self.keep(file, digest.into())?;
        Ok((digest, size))
    }

    pub fn add(&self, content: &[u8]) -> Result<(Digest, u64)> {
        self.add_with(|output| Ok(output.write_all(content)?))
    }

    /// Copies a file that this store lacks from another.
    pub fn copy_from(&self, other: &Self, digest: Digest, name: &str) -> Result<()> {
        if !self.has(digest) && self.add_expected(digest.into(), fs_err::File::open(other.path(digest))?)?.is_err() {
            other.checked(digest, name)?;
            return Err(Error::refused(format!("the stored {name} changed while it was copied")));
        }
        Ok(())
    }

    fn temporary(&self) -> Result<NamedTempFile> {
        files::temporary_in(&self.folder)
    }

    fn keep(&self, file: NamedTempFile, hash: Checksum) -> Result<()> {
        // Files are linked into build contexts, so their mode must not depend on the user's umask.
        file.as_file().set_permissions(PermissionsExt::from_mode(0o644))?;
        files::persist(file, &self.path(hash))
    }
}
