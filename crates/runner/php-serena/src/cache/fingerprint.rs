//! A hash of every source and setting in a workspace. No ignore rule applies: dependencies are ignored too.

use std::fs::{DirEntry, Metadata};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use names::Digest;
use report::Result;

const SOURCE_EXTENSIONS: &[&str] = &[
    "php",
    "phtml",
    "inc",
    "js",
    "jsx",
    "mjs",
    "cjs",
    "ts",
    "tsx",
    "mts",
    "cts",
    "json",
    "lock",
    "toml",
    "yaml",
    "yml",
    "gitignore",
];
/// The coarsest file times. A file that changed more recently could change again and keep its times.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);

pub struct Listing {
    files: Vec<PathBuf>,
    /// Of each file's name, size, inode and times. If it is the same, so is the content, provided `is_settled`.
    pub stamps: Digest,
    pub is_settled: bool,
}

impl Listing {
    pub fn of(workspace: &Path) -> Result<Self> {
        let settled_before = unix_seconds(SystemTime::now() - TIMESTAMP_RESOLUTION);
        let mut files = Vec::new();
        let mut stamps = Vec::new();
        let mut is_settled = true;
        let mut folders = vec![workspace.to_owned()];
        while let Some(folder) = folders.pop() {
            for entry in sorted_entries(&folder)? {
                let name = entry.file_name();
                let kind = entry.file_type()?;
                if kind.is_dir() && name != ".git" {
                    folders.push(entry.path());
                }
                let counts = kind.is_symlink() || (kind.is_file() && is_source(name.as_bytes()));
                if counts && let Ok(metadata) = entry.metadata() {
                    let path = entry.path();
                    append_stamp(&mut stamps, &path, &metadata);
                    is_settled &= metadata.ctime() < settled_before;
                    files.push(path);
                }
            }
        }
        Ok(Self { files, stamps: Digest::of(stamps), is_settled })
    }

    /// Of each file's name and bytes.
    pub fn content(&self) -> Digest {
        let mut lines = String::new();
        for path in &self.files {
            let name = Digest::of(path.as_os_str().as_bytes());
            lines += &format!("{name} {:?}\n", content_of(path));
        }
        Digest::of(lines)
    }
}

fn unix_seconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs() as i64
}

fn sorted_entries(folder: &Path) -> Result<Vec<DirEntry>> {
    let mut entries: Vec<DirEntry> = match std::fs::read_dir(folder) {
        Ok(entries) => entries.flatten().collect(),
        // What this user cannot read, their container cannot either.
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::NotFound) => Vec::new(),
        Err(error) => return Err(error.into()),
    };
    entries.sort_by_cached_key(DirEntry::file_name);
    Ok(entries)
}

fn append_stamp(stamps: &mut Vec<u8>, path: &Path, metadata: &Metadata) {
    // No name holds a NUL.
    const END_OF_NAME: i64 = 0;
    let (size, inode) = (metadata.size() as i64, metadata.ino() as i64);
    stamps.extend_from_slice(path.as_os_str().as_bytes());
    for number in [END_OF_NAME, size, inode, metadata.mtime(), metadata.ctime(), metadata.ctime_nsec()] {
        stamps.extend_from_slice(&number.to_le_bytes());
    }
}

/// A link counts by where it points, which is in the workspace too or else not in the container.
fn content_of(path: &Path) -> Option<Digest> {
    match std::fs::read_link(path) {
        Ok(target) => Some(Digest::of(target.as_os_str().as_bytes())),
        Err(_) => std::fs::read(path).ok().map(Digest::of),
    }
}

fn is_source(name: &[u8]) -> bool {
    let extension = name.rsplit(|byte| *byte == b'.').next().unwrap_or_default();
    SOURCE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known.as_bytes()))
}
