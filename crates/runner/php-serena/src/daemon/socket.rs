//! A daemon's socket, from both ends, and the lock file through which it is found.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use names::Digest;
use report::Error;
use runner::failure::{Failure, Kind};
use runner::private;
use runner::reply::Reply;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::protocol::{Request, Status, Stopped};
use crate::session::Answer;

const MAX_REQUEST_MIB: usize = 4;
const MAX_REQUEST_BYTES: usize = MAX_REQUEST_MIB << 20;
/// `sun_path`, less its final NUL.
const MAX_PATH_BYTES: usize = if cfg!(target_os = "linux") { 107 } else { 103 };
/// Of the workspace's hash, in the names of its lock file and socket. Few, because a socket's path is short.
const NAME_DIGITS: usize = 16;
/// It must be private, since whoever can reach the socket can run cells.
const SOCKET_FOLDER: &str = "the socket's folder";
/// A client that looks for the daemon takes the lock for an instant, so one failure to take it proves nothing.
const LOCK_ATTEMPTS: usize = 20;
const LOCK_RETRY_DELAY: Duration = Duration::from_millis(10);

/// Dropping it removes the socket, and lets another daemon serve the worktree.
pub struct Bound {
    pub listener: UnixListener,
    pub path: PathBuf,
    _lock_file: File,
}

impl Drop for Bound {
    fn drop(&mut self) {
        let _ = fs_err::remove_file(&self.path);
    }
}

/// A daemon keeps this file locked, with the path of its socket in it.
fn lock_path(workspace: &Path) -> PathBuf {
    let hash = Digest::of(workspace.as_os_str().as_bytes()).hex();
    private::runtime_folder().join(&hash[..NAME_DIGITS])
}

pub fn of_running_daemon(workspace: &Path) -> Option<PathBuf> {
    let lock_path = lock_path(workspace);
    private::check(SOCKET_FOLDER, lock_path.parent()?).ok()?;
    let socket_path = fs_err::read(&lock_path).ok()?;
    // Another worktree's daemon may have taken the socket of one that was killed.
    let is_locked = File::open(&lock_path).ok()?.try_lock_shared().is_err();
    is_locked.then(|| OsStr::from_bytes(&socket_path).into())
}

pub fn bind(workspace: &Path, given_path: Option<PathBuf>) -> Result<Bound, Failure> {
    let lock_path = lock_path(workspace);
    let path = given_path.unwrap_or_else(|| lock_path.with_extension("sock"));
    let path = std::path::absolute(path)?;
    check_length(&path)?;
    create_private_parent(&path)?;
    create_private_parent(&lock_path)?;
    let mut lock_file = lock(&lock_path)?;
    remove_if_stale(&path)?;
    let listener = UnixListener::bind(&path).map_err(|error| error_at(&path, error))?;
    lock_file.set_len(0)?;
    lock_file.write_all(path.as_os_str().as_bytes())?;
    Ok(Bound { listener, path, _lock_file: lock_file })
}

fn create_private_parent(file: &Path) -> Result<(), Error> {
    let Some(folder) = file.parent() else { return Ok(()) };
    private::create(SOCKET_FOLDER, folder)
}

fn lock(lock_path: &Path) -> Result<File, Failure> {
    let file = fs_err::OpenOptions::new().create(true).append(true).open(lock_path)?.into_file();
    for _ in 0..LOCK_ATTEMPTS {
        if file.try_lock().is_ok() {
            return Ok(file);
        }
        std::thread::sleep(LOCK_RETRY_DELAY);
    }
    let socket_path = fs_err::read_to_string(lock_path)?;
    Err(already_running(format!("this worktree has a daemon at `{socket_path}`")))
}

/// Anything at `path` but a socket that nobody listens on is an error.
fn remove_if_stale(path: &Path) -> Result<(), Failure> {
    let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
    if !metadata.file_type().is_socket() {
        let message = format!("`{}` exists, and is not a socket", path.display());
        return Err(Failure::new(Kind::Usage, message).hint("give another `--socket`"));
    }
    if UnixStream::connect(path).is_ok() {
        return Err(already_running(format!("a daemon answers at `{}`", path.display())));
    }
    Ok(fs_err::remove_file(path)?)
}

pub fn call(path: &Path, code: String) -> Result<Reply<Answer>, Failure> {
    send(path, &Request::Call { code })
}

pub fn status(path: &Path) -> Result<Reply<Status>, Failure> {
    send(path, &Request::Status)
}

pub fn stop(path: &Path) -> Result<Reply<Stopped>, Failure> {
    send(path, &Request::Stop)
}

fn send<Body: DeserializeOwned>(path: &Path, request: &Request) -> Result<Reply<Body>, Failure> {
    let line = format!("{}\n", serde_json::json!(request));
    check_size(line.as_bytes())?;
    let mut daemon = connect(path)?;
    let mut reply = Vec::new();
    if daemon.write_all(line.as_bytes()).is_ok() {
        let _ = BufReader::new(daemon).read_until(b'\n', &mut reply);
    }
    let is_whole = serde_json::from_slice::<IgnoredAny>(&reply).is_ok();
    if !is_whole {
        return Err(Failure::new(Kind::Server, "the daemon ended before it answered")
            .hint("a cell may have run in part; check the files"));
    }
    Reply::parse(&reply)
}

fn connect(path: &Path) -> Result<UnixStream, Failure> {
    check_length(path)?;
    let daemon = UnixStream::connect(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::ConnectionRefused => no_daemon(&format!("at `{}`", path.display())),
        _ => error_at(path, error),
    })?;
    // Before anything is sent: someone else's socket would get the code, and could forge the answer.
    let absolute = std::path::absolute(path)?;
    private::check(SOCKET_FOLDER, absolute.parent().unwrap_or(path))?;
    Ok(daemon)
}

pub fn receive(client: &UnixStream) -> Result<Request, Failure> {
    let mut line = Vec::new();
    let limited = client.take(MAX_REQUEST_BYTES as u64 + 1);
    BufReader::new(limited).read_until(b'\n', &mut line)?;
    check_size(&line)?;
    Request::parse(&line)
}

/// Whether the client can no longer take an answer.
pub fn has_hung_up(mut client: &UnixStream) -> bool {
    // A read cannot tell: it also ends for a client that has shut down only its writing, and still waits.
    client.write(&[]).is_err_and(|error| matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::NotConnected))
}

pub fn no_daemon(place: &str) -> Failure {
    Failure::new(Kind::NoDaemon, format!("no daemon runs {place}")).hint("start one with `php-serena serve`")
}

fn already_running(message: String) -> Failure {
    Failure::new(Kind::AlreadyRunning, message).hint("use it, or end it with `php-serena stop`")
}

fn error_at(path: &Path, error: std::io::Error) -> Failure {
    Error::from(error).within(format_args!("`{}`", path.display())).into()
}

fn check_size(request: &[u8]) -> Result<(), Error> {
    if request.len() > MAX_REQUEST_BYTES {
        return Err(
            Error::usage(format!("the request is larger than {MAX_REQUEST_MIB} MiB")).hint("let the cell read a file")
        );
    }
    Ok(())
}

fn check_length(path: &Path) -> Result<(), Error> {
    let length = path.as_os_str().len();
    if length > MAX_PATH_BYTES {
        return Err(Error::usage(format!("the socket's path has {length} bytes, and the limit is {MAX_PATH_BYTES}"))
            .hint("give a shorter `--socket`"));
    }
    Ok(())
}
