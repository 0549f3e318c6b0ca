//! `--cache-dir`. Each [`Scope`] keeps symbols by the content of their file, so a session can use and add to them in
//! any state. `warm` completes them, and says so in a marker that holds the workspace's [`fingerprint`].

mod fingerprint;
mod scope;

use std::path::Path;
use std::time::Duration;

use fingerprint::Listing;
use report::Result;
pub use scope::{Claim, Lease, Scope};
use serde::{Serialize, Serializer};

const SECONDS_A_DAY: u64 = 24 * 60 * 60;

#[derive(Serialize)]
pub struct Warmed {
    pub files: u64,
    /// Whether the index was complete already.
    pub reused: bool,
}

/// Unless the index is complete for `languages`, runs `index`, which gives its number of files, under the lease.
pub fn warm(scope: &Scope, languages: Option<&str>, index: impl FnOnce() -> Result<u64>) -> Result<Warmed> {
    let _lease = scope.lease()?;
    let listing = Listing::of(&scope.workspace)?;
    if let Some(marker) = scope.valid_marker(&listing)
        && marker.languages.as_deref() == languages
    {
        let files = marker.files;
        scope.restamp(marker, &listing)?;
        return Ok(Warmed { files, reused: true });
    }
    let files = scope.index(languages, index)?;
    Ok(Warmed { files, reused: false })
}

/// One row of `cache list` or `cache prune`.
#[derive(Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub scope: Scope,
    pub state: State,
    pub bytes: u64,
    pub idle_days: u64,
}

#[derive(Clone, Copy)]
pub enum State {
    InUse,
    Complete,
    Partial,
    Removed,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::InUse => "in use",
            Self::Complete => "complete",
            Self::Partial => "partial",
            Self::Removed => "removed",
        }
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

pub fn list(root: &Path) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for scope in Scope::all(root) {
        let state = state_of(&scope);
        let bytes = folder_size(&scope.symbols());
        let idle_days = whole_days(scope.idle_time()?);
        entries.push(Entry { scope, state, bytes, idle_days });
    }
    Ok(entries)
}

/// Removes the scopes whose checkout is gone and those long unused, and gives them. One that is in use stays.
pub fn prune(root: &Path, older_than_days: u32) -> Result<Vec<Entry>> {
    let mut removed = Vec::new();
    for scope in Scope::all(root) {
        let Ok(Some(_lock)) = scope.lock() else { continue };
        let idle_days = whole_days(scope.idle_time()?);
        if idle_days >= older_than_days.into() || !scope.workspace.is_dir() {
            let bytes = folder_size(&scope.symbols());
            fs_err::remove_dir_all(&scope.folder)?;
            removed.push(Entry { scope, state: State::Removed, bytes, idle_days });
        }
    }
    Ok(removed)
}

fn state_of(scope: &Scope) -> State {
    if !matches!(scope.lock(), Ok(Some(_))) {
        return State::InUse;
    }
    match Listing::of(&scope.workspace) {
        Ok(listing) if scope.valid_marker(&listing).is_some() => State::Complete,
        _ => State::Partial,
    }
}

fn whole_days(time: Duration) -> u64 {
    time.as_secs() / SECONDS_A_DAY
}

/// What cannot be read counts as nothing, since a session may be changing the folder.
fn folder_size(folder: &Path) -> u64 {
    let Ok(entries) = fs_err::read_dir(folder) else { return 0 };
    let mut bytes = 0;
    for entry in entries.flatten() {
        let Ok(metadata) = entry.metadata() else { continue };
        bytes += if metadata.is_dir() { folder_size(&entry.path()) } else { metadata.len() };
    }
    bytes
}
