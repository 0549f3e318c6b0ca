//! Scans the files that will probably be the project's, while the caller is still starting.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use crate::source_file::Scanned;

/// File times are coarse, so a file that has just changed can change again and keep them.
const UNSETTLED: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    changed: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let status = path.metadata().ok()?;
        let seconds = status.ctime().try_into().ok()?;
        let nanoseconds = status.ctime_nsec().try_into().ok()?;
        Some(Self { inode: status.ino(), changed: SystemTime::UNIX_EPOCH + Duration::new(seconds, nanoseconds) })
    }
}

#[derive(Default)]
pub struct ReadAhead {
    by_path: HashMap<String, (Stamp, Scanned)>,
}

impl ReadAhead {
    pub fn of(root: &Path) -> Self {
        let mut walk = ignore::WalkBuilder::new(root);
        walk.require_git(false);
        walk.filter_entry(|entry| entry.file_name() != "vendor" && entry.file_name() != "node_modules");
        let settled = SystemTime::now() - UNSETTLED;
        let scan_entry = |entry: ignore::DirEntry| {
            let relative = entry.path().strip_prefix(root).ok()?;
            let path = relative.to_str().filter(|path| path.ends_with(".php"))?;
            let stamp = Stamp::of(entry.path()).filter(|stamp| stamp.changed < settled)?;
            let scanned = Scanned::read(root, path)?;
            Some((path.to_owned(), (stamp, scanned)))
        };
        Self { by_path: walk.build().flatten().par_bridge().filter_map(scan_entry).collect() }
    }

    /// Those of `paths` that hold PHP. Each is read now, unless it was read ahead and has not changed since.
    pub fn scan(mut self, root: &Path, paths: &[String]) -> Vec<Scanned> {
        let with_earlier: Vec<_> = paths.iter().map(|path| (path, self.by_path.remove(path))).collect();
        with_earlier
            .into_par_iter()
            .filter_map(|(path, earlier)| match earlier {
                Some((stamp, scanned)) if Stamp::of(&root.join(path)) == Some(stamp) => Some(scanned),
                _ => Scanned::read(root, path),
            })
            .collect()
    }
}
