//! A hash of every source and setting in a workspace. No ignore rule applies: dependencies are ignored too.

use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use catalog::Digest;
use report::Result;

const ENDINGS: &[&str] = &[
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
const TICK: Duration = Duration::from_secs(2);

pub struct Listing {
    files: Vec<PathBuf>,
    /// Of each file's name, size, inode and times. If it is the same, so is the content, provided `is_settled`.
    pub stamps: Digest,
    pub is_settled: bool,
}

impl Listing {
    pub fn of(workspace: &Path) -> Result<Self> {
        let settled = (SystemTime::now() - TICK).duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
        let (mut files, mut stamps, mut is_settled) = (Vec::new(), Vec::new(), true);
        let mut folders = vec![workspace.to_owned()];
        while let Some(folder) = folders.pop() {
            let entries = match std::fs::read_dir(&folder) {
                // What this user cannot read, their container cannot either.
                Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::NotFound) => continue,
                entries => entries?.flatten(),
            };
            let mut entries: Vec<_> = entries.map(|entry| (entry.file_name(), entry)).collect();
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            for (name, entry) in entries {
                let kind = entry.file_type()?;
                if kind.is_dir() && name != ".git" {
                    folders.push(entry.path());
                } else if (kind.is_symlink() || (kind.is_file() && is_source(name.as_bytes())))
                    && let Ok(it) = entry.metadata()
                {
                    let path = entry.path();
                    stamps.extend_from_slice(path.as_os_str().as_bytes());
                    for number in [0, it.size() as i64, it.ino() as i64, it.mtime(), it.ctime(), it.ctime_nsec()] {
                        stamps.extend_from_slice(&number.to_le_bytes());
                    }
                    is_settled &= it.ctime() < settled as i64;
                    files.push(path);
                }
            }
        }
        Ok(Self { files, stamps: Digest::of(stamps), is_settled })
    }

    /// A link counts by where it points, which is in the workspace too or else not in the container.
    pub fn content(&self) -> Digest {
        let file = |path: &PathBuf| {
            let content = std::fs::read_link(path).map(|target| target.into_os_string().into_encoded_bytes());
            let content = content.or_else(|_| std::fs::read(path)).ok().map(Digest::of);
            format!("{} {content:?}\n", Digest::of(path.as_os_str().as_bytes()))
        };
        Digest::of(self.files.iter().map(file).collect::<String>())
    }
}

fn is_source(name: &[u8]) -> bool {
    let ending = name.rsplit(|byte| *byte == b'.').next().unwrap_or_default();
    ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known.as_bytes()))
}
