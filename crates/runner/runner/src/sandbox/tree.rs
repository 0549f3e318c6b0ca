//! Finds secrets and host files by their names. No ignore rule applies, and no link is followed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use report::Result;
use serde::{Deserialize, Serialize};

use super::{Ecosystem, Secret, host_files};

/// The coarsest file times. A folder that changed more recently could change again and keep its time.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);
/// Of a file of settings. The rest of a longer one is not read.
const MOST_BYTES: u64 = 16 << 20;

/// Absolute paths.
#[derive(Default)]
pub struct Found {
    pub host_files: Vec<PathBuf>,
    pub secrets: Vec<(PathBuf, Secret)>,
}

/// A survey after the first lists only the folders that have changed.
pub struct Tree {
    root: PathBuf,
    ecosystem: Ecosystem,
    top: Folder,
}

#[derive(Default)]
struct Folder {
    /// While this stays the same, so does the listing.
    stamp: Option<Stamp>,
    found: Found,
    subfolders: BTreeMap<OsString, Subfolder>,
}

struct Subfolder {
    zone: Zone,
    folder: Folder,
}

#[derive(PartialEq, Eq)]
struct Stamp {
    id: FileId,
    changed: (i64, i64),
    zone: Zone,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    Project,
    /// Only repositories count here, down to the packages' own folders.
    Packages {
        levels_left: usize,
    },
}

impl Tree {
    pub fn new(root: &Path, ecosystem: Ecosystem) -> Self {
        Self { root: root.to_owned(), ecosystem, top: Folder::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn survey(&mut self) -> Result<Found> {
        let settled = (SystemTime::now() - TIMESTAMP_RESOLUTION).duration_since(SystemTime::UNIX_EPOCH);
        let mut survey = Survey {
            ecosystem: self.ecosystem,
            settled_before: settled.unwrap_or_default().as_secs() as i64,
            found: Found::default(),
        };
        survey.visit(&self.root, Zone::Project, &mut self.top)?;
        Ok(survey.found)
    }
}

struct Survey {
    ecosystem: Ecosystem,
    /// In seconds since 1970.
    settled_before: i64,
    found: Found,
}

impl Survey {
    fn visit(&mut self, path: &Path, zone: Zone, folder: &mut Folder) -> Result<()> {
        match self.refresh(path, zone, folder) {
            Ok(()) => {}
            Err(error) if is_out_of_reach(&error) => *folder = Folder::default(),
            Err(error) => return Err(error.into()),
        }
        self.found.host_files.extend_from_slice(&folder.found.host_files);
        self.found.secrets.extend_from_slice(&folder.found.secrets);
        for (name, subfolder) in &mut folder.subfolders {
            self.visit(&path.join(name), subfolder.zone, &mut subfolder.folder)?;
        }
        Ok(())
    }

    fn refresh(&self, path: &Path, zone: Zone, folder: &mut Folder) -> std::io::Result<()> {
        let metadata = fs_err::symlink_metadata(path)?;
        if !metadata.is_dir() {
            return Err(ErrorKind::NotADirectory.into());
        }
        let stamp = Stamp { id: FileId::of(&metadata), changed: (metadata.ctime(), metadata.ctime_nsec()), zone };
        if folder.stamp.as_ref() != Some(&stamp) {
            self.list(path, zone, folder)?;
            folder.stamp = (metadata.ctime() < self.settled_before).then_some(stamp);
        }
        Ok(())
    }

    fn list(&self, path: &Path, zone: Zone, folder: &mut Folder) -> std::io::Result<()> {
        let mut earlier = std::mem::take(folder).subfolders;
        for entry in fs_err::read_dir(path)? {
            let entry = entry?;
            let name = entry.file_name();
            // A file system that ignores case gives `.GIT` to whoever asks for `.git`.
            let lower_case = name.to_string_lossy().to_ascii_lowercase();
            let is_repository = lower_case == ".git";
            if is_repository || (zone == Zone::Project && host_files::is_one(path, &lower_case)) {
                folder.found.host_files.push(entry.path());
            }
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let secret = (self.ecosystem.secret)(path, &lower_case).filter(|_| zone == Zone::Project);
                folder.found.secrets.extend(secret.map(|secret| (entry.path(), secret)));
            } else if !is_repository && let Some(zone) = self.zone_of(&entry.path(), zone) {
                let known = earlier.remove(&name).map(|subfolder| subfolder.folder);
                folder.subfolders.insert(name, Subfolder { zone, folder: known.unwrap_or_default() });
            }
        }
        Ok(())
    }

    /// `None` for a folder that is not looked into.
    fn zone_of(&self, folder: &Path, parents: Zone) -> Option<Zone> {
        match parents {
            Zone::Packages { levels_left } => Some(Zone::Packages { levels_left: levels_left.checked_sub(1)? }),
            Zone::Project => match (self.ecosystem.package_depth)(folder) {
                Some(levels_left) => Some(Zone::Packages { levels_left }),
                None => Some(Zone::Project),
            },
        }
    }
}

/// What has just gone, or what this user cannot list, and their container neither.
fn is_out_of_reach(error: &std::io::Error) -> bool {
    use ErrorKind::{InvalidFilename, NotADirectory, NotFound, PermissionDenied};
    matches!(error.kind(), NotFound | NotADirectory | PermissionDenied | InvalidFilename)
}

/// A mount belongs to a file and not to its name, so it follows a rename of the file or of a folder above it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    fn of(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), inode: metadata.ino() }
    }

    pub fn at(path: &Path) -> Option<Self> {
        Some(Self::of(&path.symlink_metadata().ok()?))
    }
}

/// A file or folder that has a mount. It is kept open, or the next file of its name could get its inode.
pub struct Held {
    /// Where it was when the container started.
    pub path: PathBuf,
    id: FileId,
    _open: Option<File>,
}

impl Held {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok()?;
        // Opening a FIFO would wait.
        let open = if metadata.is_file() || metadata.is_dir() { File::open(path).ok() } else { None };
        Some(Self { path: path.to_owned(), id: FileId::of(&metadata), _open: open })
    }

    /// Whether the mount is at `path` now. A hard link has the same id, and no mount.
    pub fn is_at(&self, path: &Path) -> bool {
        let has_it = |path: &Path| FileId::at(path) == Some(self.id);
        has_it(path) && (path == self.path || !has_it(&self.path))
    }
}

/// Empty for anything but a readable file.
pub fn read(path: &Path) -> Vec<u8> {
    let mut content = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut content));
    }
    content
}
