//! One checkout's, project's and image's folder in a cache: its lease, its marker and its symbols.

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use names::Digest;
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};

use super::fingerprint::Listing;
use crate::workspace::Workspace;

/// Says whose folder it is.
const SCOPE_FILE: &str = "scope.json";
const MARKER_FILE: &str = "complete.json";
/// Locked by its holder, and names it. Its modification time is the last use.
const LEASE_FILE: &str = "lease";
/// Of the hash that names a scope's folder.
const NAME_DIGITS: usize = 32;
/// Symbols tell a lot about private code.
const PRIVATE_MODE: u32 = 0o700;

#[derive(Clone, Serialize, Deserialize)]
pub struct Scope {
    pub workspace: PathBuf,
    pub project: String,
    /// It stands for the language servers' bytes.
    pub image: Digest,
    #[serde(skip)]
    pub folder: PathBuf,
}

/// Ends when it is dropped, or with the process.
pub struct Lease {
    _file: File,
}

/// What came of asking for the lease.
pub enum Claim {
    Granted(Lease),
    InUse { holder: String },
}

/// Says that the index is complete. The container cannot see it, and so cannot forge it.
#[derive(Serialize, Deserialize)]
pub(super) struct Marker {
    content: Digest,
    stamps: Option<Digest>,
    pub languages: Option<String>,
    pub files: u64,
}

impl Scope {
    pub fn of(root: &Path, workspace: &Workspace, image: Digest) -> Result<Self> {
        let root = resolve_existing_part(std::path::absolute(root)?);
        if root.starts_with(&workspace.folder) {
            return Err(Error::usage(format!("the cache `{}` is inside the workspace", root.display()))
                .hint("give a `--cache-dir` outside it, such as `~/.cache/php-serena`"));
        }
        let name = Digest::of(format!("{:?} {:?} {image}", workspace.folder, workspace.project)).hex();
        let folder = root.join(&name[..NAME_DIGITS]);
        Ok(Self { workspace: workspace.folder.clone(), project: workspace.project.clone(), image, folder })
    }

    /// Anything else in the folder is not ours, and is left alone.
    pub fn all(root: &Path) -> Vec<Self> {
        let Ok(entries) = fs_err::read_dir(root) else { return Vec::new() };
        let mut folders: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        folders.sort();
        folders.into_iter().filter_map(Self::read).collect()
    }

    fn read(folder: PathBuf) -> Option<Self> {
        let scope: Self = files::read_json(&folder.join(SCOPE_FILE)).ok()?;
        Some(Self { folder, ..scope })
    }

    pub fn root(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    /// The only part that is mounted.
    pub fn symbols(&self) -> PathBuf {
        self.folder.join("symbols")
    }

    pub(super) fn idle_time(&self) -> Result<Duration> {
        let last_use = fs_err::metadata(self.folder.join(LEASE_FILE))?.modified()?;
        // A clock that was set back puts the last use in the future.
        Ok(last_use.elapsed().unwrap_or(Duration::ZERO))
    }

    /// For work that has no point without the cache.
    pub fn lease(&self) -> Result<Lease> {
        match self.claim()? {
            Claim::Granted(lease) => Ok(lease),
            Claim::InUse { holder } => Err(Error::refused(format!("this cache is in use by {holder}"))
                .hint("run the command again when that has ended; `php-serena stop` ends a daemon")),
        }
    }

    pub fn claim(&self) -> Result<Claim> {
        let created = DirBuilder::new().recursive(true).mode(PRIVATE_MODE).create(self.symbols());
        created
            .map_err(|error| Error::from(error).within(format_args!("cannot create `{}`", self.folder.display())))?;

        let Some(mut file) = self.lock()? else {
            let named = fs_err::read_to_string(self.folder.join(LEASE_FILE))?;
            // The holder names itself just after it has the lock.
            let holder = if named.is_empty() { "another process".to_owned() } else { named };
            return Ok(Claim::InUse { holder });
        };
        let subcommand = std::env::args_os().nth(1).unwrap_or_default();
        file.set_len(0)?;
        write!(file, "`php-serena {}` (process {})", subcommand.display(), std::process::id())?;

        let scope_file = self.folder.join(SCOPE_FILE);
        if !scope_file.exists() {
            files::write_json(&scope_file, self)?;
        }
        Ok(Claim::Granted(Lease { _file: file }))
    }

    /// Takes the lease's lock without counting as a use, unless another process has it.
    pub(super) fn lock(&self) -> Result<Option<File>> {
        let path = self.folder.join(LEASE_FILE);
        let file = fs_err::OpenOptions::new().create(true).append(true).open(&path)?.into_file();
        Ok(file.try_lock().is_ok().then_some(file))
    }

    fn marker_path(&self) -> PathBuf {
        self.folder.join(MARKER_FILE)
    }

    /// The marker, if the index is complete for the workspace as it is now.
    pub(super) fn valid_marker(&self, listing: &Listing) -> Option<Marker> {
        if !self.symbols().is_dir() {
            return None;
        }
        let marker: Marker = files::read_json(&self.marker_path()).ok()?;
        let is_unchanged = marker.stamps == Some(listing.stamps) || marker.content == listing.content();
        is_unchanged.then_some(marker)
    }

    /// Lets the next check skip the hashing, after files were touched and not changed.
    pub(super) fn restamp(&self, marker: Marker, listing: &Listing) -> Result<()> {
        let stamps = Some(listing.stamps);
        if !listing.is_settled || marker.stamps == stamps {
            return Ok(());
        }
        files::write_json(&self.marker_path(), &Marker { stamps, ..marker })
    }

    /// Runs `index`, which gives its number of files, and marks the result complete if nothing changed meanwhile.
    pub(super) fn index(&self, languages: Option<&str>, index: impl FnOnce() -> Result<u64>) -> Result<u64> {
        let _ = fs_err::remove_file(self.marker_path());
        let before = Listing::of(&self.workspace)?;
        let content = before.content();
        let file_count = index()?;
        let after = Listing::of(&self.workspace)?;
        let has_changed = after.stamps != before.stamps || (!before.is_settled && after.content() != content);
        if has_changed {
            return Err(Error::refused("files changed while they were indexed, so the index is not complete")
                .hint("run the command again; what was indexed is kept"));
        }
        let marker = Marker {
            content,
            stamps: after.is_settled.then_some(after.stamps),
            languages: languages.map(str::to_owned),
            files: file_count,
        };
        files::write_json(&self.marker_path(), &marker)?;
        Ok(file_count)
    }
}

/// Follows the links in a path that need not exist yet.
fn resolve_existing_part(path: PathBuf) -> PathBuf {
    for ancestor in path.ancestors() {
        if let Ok(real) = ancestor.canonicalize()
            && let Ok(rest) = path.strip_prefix(ancestor)
        {
            return real.join(rest);
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scope() -> (tempfile::TempDir, Scope, impl Fn(&str, &str)) {
        let folder = tempfile::tempdir().unwrap();
        let workspace =
            Workspace { folder: folder.path().canonicalize().unwrap().join("checkout"), project: "demo".into() };
        let scope = Scope::of(&folder.path().join("cache"), &workspace, Digest::of("")).unwrap();
        let write = move |name: &str, content: &str| files::write(&workspace.folder.join(name), content).unwrap();
        write(".gitignore", "vendor\nvar\n");
        drop(scope.lease().unwrap());
        (folder, scope, write)
    }

    fn is_complete(scope: &Scope, languages: Option<&str>) -> bool {
        let listing = Listing::of(&scope.workspace).unwrap();
        scope.valid_marker(&listing).is_some_and(|marker| marker.languages.as_deref() == languages)
    }

    #[test]
    fn the_marker_binds_sources_dependencies_siblings_and_settings_by_their_bytes() {
        let (_folder, scope, write) = scope();
        let names =
            ["demo/var/a.php", "demo/assets/a.php", "demo/vendor/a/b.php", "sibling/a.ts", "demo/.serena/project.yml"];
        for name in names {
            write(name, "old");
            scope.index(None, || Ok(1)).unwrap();
            write("demo/notes.txt", name);
            write(name, "old");
            assert!(is_complete(&scope, None) && !is_complete(&scope, Some("typescript")), "{name}");
            write(name, "new");
            assert!(!is_complete(&scope, None), "{name}");
        }
    }

    #[test]
    fn a_change_or_a_failure_while_indexing_leaves_no_marker() {
        let (_folder, scope, write) = scope();
        scope.index(None, || Ok(1)).unwrap();
        assert!(scope.index(None, || Err(Error::refused("no"))).is_err() && !is_complete(&scope, None));
        let changing = || {
            write("a.php", "");
            Ok(1)
        };
        assert!(scope.index(None, changing).is_err() && !is_complete(&scope, None));
    }

    #[test]
    fn a_second_holder_is_told_who_has_the_lease() {
        let (_folder, scope, _) = scope();
        let lease = scope.lease().unwrap();
        assert!(scope.lease().err().unwrap().message.ends_with(&format!("(process {})", std::process::id())));
        drop(lease);
        scope.lease().unwrap();
    }
}
