//! The one test of whether a file has changed.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use serde::Serialize;

use crate::content;

/// File times can be this coarse, so a file that changed more recently can change again and keep them.
const TIME_RESOLUTION: Duration = Duration::from_secs(2);
const NANOSECONDS: i64 = 1_000_000_000;

/// Unlike the modification time alone, this also differs for a file that was replaced by an older one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Stamp {
    inode: u64,
    size: u64,
    /// Both times count nanoseconds.
    modified: i64,
    changed: i64,
}

impl Stamp {
    pub(crate) fn of(status: &Metadata) -> Self {
        let time = |seconds: i64, fraction: i64| seconds.saturating_mul(NANOSECONDS).saturating_add(fraction);
        Self {
            inode: status.ino(),
            size: status.size(),
            modified: time(status.mtime(), status.mtime_nsec()),
            changed: time(status.ctime(), status.ctime_nsec()),
        }
    }

    pub(crate) fn is_settled(self) -> bool {
        let changed = SystemTime::UNIX_EPOCH + Duration::from_nanos(self.changed.unsigned_abs());
        changed + TIME_RESOLUTION < SystemTime::now()
    }
}

/// A file's stamp and, for as long as that cannot be trusted, a hash of its content.
pub(crate) struct Version {
    pub stamp: Stamp,
    fingerprint: Option<u64>,
    is_settled: AtomicBool,
}

impl Version {
    pub fn of(path: &Path, stamp: Stamp) -> Self {
        let is_settled = stamp.is_settled();
        let fingerprint = if is_settled { None } else { fingerprint(path) };
        Self { stamp, fingerprint, is_settled: is_settled.into() }
    }

    pub fn is_current(&self, path: &Path, stamp: Stamp) -> bool {
        if stamp != self.stamp {
            return false;
        }
        if self.is_settled.load(Ordering::Relaxed) {
            return true;
        }
        // The clock comes first, so that no write can fall between it and the last look at the content.
        let has_settled = stamp.is_settled();
        let is_current = fingerprint(path) == self.fingerprint;
        self.is_settled.store(has_settled && is_current, Ordering::Relaxed);
        is_current
    }
}

fn fingerprint(path: &Path) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    hasher.write(&content::read(path).ok()?);
    Some(hasher.finish())
}
