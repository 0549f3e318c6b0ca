//! Files are written under a temporary name and renamed, so that a reader never sees half of one.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::{Error, Result};

/// A temporary file in `folder`, which is created if need be.
pub fn temporary_in(folder: &Path) -> Result<NamedTempFile> {
    fs_err::create_dir_all(folder)?;
    Ok(tempfile::Builder::new().prefix(".tmp-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?)
}

/// Gives a finished temporary file its name.
pub fn persist(file: NamedTempFile, path: &Path) -> Result<()> {
    let failed = |error| Error::from(error).within(format_args!("cannot write `{}`", path.display()));
    fs_err::create_dir_all(folder_of(path))?;
    file.as_file().sync_data().map_err(failed)?;
    file.persist(path).map(drop).map_err(|error| failed(error.error))
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let mut file = temporary_in(folder_of(path))?;
    file.write_all(content.as_ref())?;
    persist(file, path)
}

/// Indented JSON with a final newline.
pub fn json_text(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value);
    Ok(text.map_err(|error| Error::environment(format!("cannot write JSON: {error}")))? + "\n")
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, json_text(value)?)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs_err::read(path)?)
        .map_err(|error| Error::refused(format!("`{}` is not valid: {error}", path.display())))
}

/// Waits for an exclusive lock on `path`, calling `on_wait` first if another process has it. The lock ends when
/// the file is dropped, or with the process.
pub fn lock(path: &Path, on_wait: impl FnOnce()) -> Result<std::fs::File> {
    fs_err::create_dir_all(folder_of(path))?;
    let (file, _) = fs_err::OpenOptions::new().create(true).append(true).open(path)?.into_parts();
    if file.try_lock().is_err() {
        on_wait();
        file.lock().map_err(|error| Error::from(error).within(format_args!("cannot lock `{}`", path.display())))?;
    }
    Ok(file)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
