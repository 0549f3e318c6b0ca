//! A daemon's socket, which takes one JSON line a connection, and the note through which it is found.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use catalog::Digest;
use report::Error;
use serde_json::Value;

use crate::shell::Failure;

pub const LARGEST_REQUEST: usize = 4 << 20;
/// `sun_path`, less its final NUL.
const LONGEST_PATH: usize = if cfg!(target_os = "linux") { 107 } else { 103 };

/// Dropping it removes the socket, and lets another daemon serve the worktree.
pub struct Bound {
    pub listener: UnixListener,
    pub path: PathBuf,
    _note: File,
}

impl Drop for Bound {
    fn drop(&mut self) {
        let _ = fs_err::remove_file(&self.path);
    }
}

/// A daemon holds this file locked, with the path of its socket in it.
fn note_path(workspace: &Path) -> PathBuf {
    let own = || std::env::temp_dir().join(format!("php-serena-{}", rustix::process::geteuid().as_raw()));
    let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|folder| folder.is_dir());
    runtime
        .map_or_else(own, |folder| folder.join("php-serena"))
        .join(&Digest::of(workspace.as_os_str().as_bytes()).hex()[..16])
}

pub fn of_running_daemon(workspace: &Path) -> Option<PathBuf> {
    let note = note_path(workspace);
    check_private(note.parent()?).ok()?;
    let path = PathBuf::from(std::ffi::OsStr::from_bytes(&fs_err::read(note).ok()?));
    // Another worktree's daemon may have taken the socket of one that was killed.
    let is_held = File::open(note_path(workspace)).ok()?.try_lock_shared().is_err();
    is_held.then_some(path)
}

pub fn bind(workspace: &Path, wanted: Option<PathBuf>) -> Result<Bound, Failure> {
    let note = note_path(workspace);
    let path = std::path::absolute(wanted.unwrap_or_else(|| note.with_extension("sock")))?;
    check_length(&path)?;
    for folder in [&path, &note].into_iter().filter_map(|file| file.parent()) {
        let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder);
        made.map_err(|error| Error::usage(format!("cannot create `{}`: {error}", folder.display())))?;
        check_private(folder)?;
    }
    let running = |what: String| Failure::new("already_running", what).hint("use it, or end it with `php-serena stop`");
    let mut file = fs_err::OpenOptions::new().create(true).append(true).open(&note)?.into_file();
    // A client that only looks holds the lock for an instant.
    if !(0..20)
        .any(|_| file.try_lock().inspect_err(|_| std::thread::sleep(std::time::Duration::from_millis(10))).is_ok())
    {
        return Err(running(format!("this worktree has a daemon at `{}`", fs_err::read_to_string(&note)?)));
    }
    match path.symlink_metadata() {
        Ok(metadata) if !metadata.file_type().is_socket() => {
            return Err(Error::usage(format!("`{}` exists, and is not a socket", path.display()))
                .hint("give another `--socket`")
                .into());
        }
        Ok(_) if UnixStream::connect(&path).is_ok() => {
            return Err(running(format!("a daemon answers at `{}`", path.display())));
        }
        Ok(_) => fs_err::remove_file(&path)?,
        Err(_) => {}
    }
    let listener =
        UnixListener::bind(&path).map_err(|error| Error::from(error).within(format_args!("`{}`", path.display())))?;
    file.set_len(0)?;
    file.write_all(path.as_os_str().as_bytes())?;
    Ok(Bound { listener, path, _note: file })
}

pub fn send(path: &Path, request: &Value) -> Result<Value, Failure> {
    let line = format!("{request}\n");
    if line.len() > LARGEST_REQUEST {
        return Err(too_large());
    }
    check_length(path)?;
    let mut stream = UnixStream::connect(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::ConnectionRefused => no_daemon(&format!("at `{}`", path.display())),
        _ => Error::from(error).within(format_args!("`{}`", path.display())).into(),
    })?;
    // Before anything is sent: someone else's socket would get the code, and could forge the answer.
    check_private(std::path::absolute(path)?.parent().unwrap_or(path))?;
    let mut answer = Vec::new();
    let _ = stream.write_all(line.as_bytes()).and_then(|()| BufReader::new(stream).read_until(b'\n', &mut answer));
    serde_json::from_slice(&answer).map_err(|_| {
        Failure::new("server", "the daemon ended before it answered")
            .hint("a cell may have run in part; check the files")
    })
}

pub fn receive(stream: &UnixStream) -> Result<Value, Failure> {
    let mut line = Vec::new();
    BufReader::new(stream.take(LARGEST_REQUEST as u64 + 1)).read_until(b'\n', &mut line)?;
    if line.len() > LARGEST_REQUEST {
        return Err(too_large());
    }
    serde_json::from_slice(&line).map_err(|error| Failure::new("usage", format!("the request is not JSON: {error}")))
}

/// Whether the client can no longer take an answer.
pub fn has_hung_up(mut client: &UnixStream) -> bool {
    // A read cannot tell: it also ends for a client that has shut down only its writing, and still waits.
    client.write(&[]).is_err_and(|error| matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::NotConnected))
}

pub fn no_daemon(place: &str) -> Failure {
    Failure::new("no_daemon", format!("no daemon runs {place}")).hint("start one with `php-serena serve`")
}

fn too_large() -> Failure {
    Failure::new("usage", format!("the request is larger than {} MiB", LARGEST_REQUEST >> 20))
        .hint("let the cell read a file")
}

fn check_length(path: &Path) -> Result<(), Error> {
    match path.as_os_str().len() {
        length if length <= LONGEST_PATH => Ok(()),
        length => Err(Error::usage(format!("the socket's path has {length} bytes, and the limit is {LONGEST_PATH}"))
            .hint("give a shorter `--socket`")),
    }
}

/// Whoever can reach the socket can run cells.
fn check_private(folder: &Path) -> Result<(), Error> {
    let metadata = fs_err::symlink_metadata(folder)?;
    if metadata.is_dir() && metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o777 == 0o700 {
        return Ok(());
    }
    Err(Error::usage(format!("the socket's folder `{}` is not yours alone", folder.display()))
        .hint("use a folder that you own, with mode 0700"))
}
