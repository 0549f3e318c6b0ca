//! Locks on files. Their holder is a live command, which may be compiling, so a wait has progress and no time limit.

use std::fs::File;
use std::path::Path;

use report::{Result, files};

use crate::progress;

/// An exclusive lock on a file that is created if need be. `awaited` completes "waiting for".
pub fn at(path: &Path, awaited: &str) -> Result<File> {
    let mut _task = None;
    files::lock(path, || _task = Some(announce(awaited)))
}

pub fn exclusive(file: &File, awaited: &str) -> Result<()> {
    let _task = file.try_lock().is_err().then(|| announce(awaited));
    Ok(file.lock()?)
}

pub fn shared(file: &File, awaited: &str) -> Result<()> {
    let _task = file.try_lock_shared().is_err().then(|| announce(awaited));
    Ok(file.lock_shared()?)
}

fn announce(awaited: &str) -> progress::Task<'static> {
    progress::of_process().task(format!("waiting for {awaited}"))
}
