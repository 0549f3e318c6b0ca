//! Which roots use which files of a cache that they share. Each root has a file with its path and a line for each hash
//! that it has used, so that `gc` frees only what is its own and nobody else's.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use names::Digest;
use report::{Result, files};

/// Hex digits, which is how everything in the cache is named.
pub type Hashes = BTreeSet<String>;

#[derive(Debug)]
pub struct Claims {
    root: PathBuf,
    file: PathBuf,
    state: Mutex<State>,
}

#[derive(Debug)]
enum State {
    Unread,
    Read(Hashes),
    /// `gc` looks at files without using them.
    Closed,
}

/// What another root has used.
pub struct Other {
    pub root: PathBuf,
    pub hashes: Hashes,
    pub file: PathBuf,
}

impl Claims {
    /// `folder` has the files of all roots.
    pub(crate) fn of(root: &Path, folder: &Path) -> Self {
        // `new` can name a root that is not there yet.
        let root = root.canonicalize().unwrap_or(root.to_owned());
        let file = folder.join(Digest::of(root.as_os_str().as_encoded_bytes()).hex());
        Self { root, file, state: Mutex::new(State::Unread) }
    }

    /// A cache that cannot be written to fails the first thing that is stored, and frees nothing.
    pub(crate) fn add(&self, hex: String) {
        let mut state = self.state();
        if matches!(*state, State::Unread) {
            *state = State::Read(self.own());
        }
        if let State::Read(hashes) = &mut *state
            && !hashes.contains(&hex)
        {
            let _ = self.append(&hex);
            hashes.insert(hex);
        }
    }

    fn append(&self, hex: &str) -> Result<()> {
        let mut file = files::lock(&self.file, || {})?;
        let heading = if file.metadata()?.len() == 0 { self.heading() } else { String::new() };
        Ok(file.write_all(format!("{heading}{hex}\n").as_bytes())?)
    }

    /// As JSON, since a path can have any character.
    fn heading(&self) -> String {
        format!("{}\n", serde_json::Value::from(self.root.to_string_lossy()))
    }

    pub(crate) fn close(&self) {
        *self.state() = State::Closed;
    }

    pub fn own(&self) -> Hashes {
        fs_err::read_to_string(&self.file).unwrap_or_default().lines().skip(1).map(str::to_owned).collect()
    }

    pub fn others(&self) -> Result<Vec<Other>> {
        let folder = self.file.with_file_name("");
        let mut others = Vec::new();
        for entry in folder.is_dir().then(|| fs_err::read_dir(folder)).transpose()?.into_iter().flatten() {
            let file = entry?.path();
            let text = fs_err::read_to_string(&file)?;
            let mut lines = text.lines();
            let root = serde_json::from_str(lines.next().unwrap_or_default()).unwrap_or_default();
            others.extend((file != self.file).then(|| Other {
                root,
                hashes: lines.map(str::to_owned).collect(),
                file,
            }));
        }
        Ok(others)
    }

    /// It needs the cache's exclusive lock.
    pub fn replace(&self, hashes: &Hashes) -> Result<()> {
        files::write(&self.file, hashes.iter().fold(self.heading(), |text, hex| text + hex + "\n"))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
