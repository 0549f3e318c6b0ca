//! One checkout's, project's and image's folder in a cache: its lease, its marker and its symbols.

use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use catalog::Digest;
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};

use super::fingerprint::Listing;
use crate::workspace::Workspace;

#[derive(Serialize, Deserialize)]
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
    _file: std::fs::File,
}

/// `complete.json`. The container cannot see it, and so cannot forge it.
#[derive(Serialize, Deserialize)]
struct Marker {
    content: Digest,
    stamps: Option<Digest>,
    languages: Option<String>,
    files: u64,
}

impl Scope {
    pub fn of(root: &Path, workspace: &Workspace, image: Digest) -> Result<Self> {
        let root = std::path::absolute(root)?;
        // It need not exist yet, so only its start can be resolved.
        let real = |start: &Path| Some(start.canonicalize().ok()?.join(root.strip_prefix(start).ok()?));
        let root = root.ancestors().find_map(real).unwrap_or(root.clone());
        if root.starts_with(&workspace.folder) {
            return Err(Error::usage(format!("the cache `{}` is inside the workspace", root.display()))
                .hint("give a `--cache-dir` outside it, such as `~/.cache/php-serena`"));
        }
        let name = Digest::of(format!("{:?} {:?} {image}", workspace.folder, workspace.project)).hex();
        let folder = root.join(&name[..32]);
        Ok(Self { workspace: workspace.folder.clone(), project: workspace.project.clone(), image, folder })
    }

    /// Anything else in the folder is not ours, and is left alone.
    pub fn all(root: &Path) -> Vec<Self> {
        let mut folders: Vec<PathBuf> =
            fs_err::read_dir(root).into_iter().flatten().flatten().map(|it| it.path()).collect();
        folders.sort();
        let scope = |folder: PathBuf| {
            Some(Self { folder: folder.clone(), ..files::read_json(&folder.join("scope.json")).ok()? })
        };
        folders.into_iter().filter_map(scope).collect()
    }

    pub fn root(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    /// The only part that is mounted.
    pub fn symbols(&self) -> PathBuf {
        self.folder.join("symbols")
    }

    /// Its modification time is the last use.
    pub fn lease_path(&self) -> PathBuf {
        self.folder.join("lease")
    }

    pub fn lease(&self) -> Result<Lease> {
        // Symbols tell a lot about private code.
        let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(self.symbols());
        made.map_err(|error| Error::from(error).within(format_args!("cannot create `{}`", self.folder.display())))?;
        let mut file = self.lock()?;
        let command: Vec<String> =
            std::env::args_os().skip(1).take(1).map(|it| it.to_string_lossy().into_owned()).collect();
        file.set_len(0)?;
        write!(file, "`php-serena {}` (process {})", command.concat(), std::process::id())?;
        if !self.folder.join("scope.json").exists() {
            files::write_json(&self.folder.join("scope.json"), self)?;
        }
        Ok(Lease { _file: file })
    }

    /// Holds the lease without counting as a use.
    pub fn lock(&self) -> Result<std::fs::File> {
        let file = fs_err::OpenOptions::new().create(true).append(true).open(self.lease_path())?.into_file();
        if file.try_lock().is_err() {
            return Err(Error::refused(format!(
                "this cache is in use by {}",
                fs_err::read_to_string(self.lease_path())?
            ))
            .hint("share one session through the daemon: `php-serena serve`, then `php-serena call`"));
        }
        Ok(file)
    }

    fn marker_path(&self) -> PathBuf {
        self.folder.join("complete.json")
    }

    /// The number of indexed files, if the index is complete for the workspace as it is now. With `languages`,
    /// it must also be for those.
    pub fn complete(&self, listing: &Listing, languages: Option<Option<&str>>) -> Option<u64> {
        let marker: Marker = files::read_json(&self.marker_path()).ok().filter(|_| self.symbols().is_dir())?;
        let is_same = marker.stamps == Some(listing.stamps) || marker.content == listing.content();
        (is_same && languages.is_none_or(|it| it == marker.languages.as_deref())).then_some(marker.files)
    }

    /// Lets the next check skip the hashing, after files were touched and not changed.
    pub fn restamp(&self, listing: &Listing) -> Result<()> {
        let mut marker: Marker = files::read_json(&self.marker_path())?;
        if !listing.is_settled || marker.stamps.replace(listing.stamps) == Some(listing.stamps) {
            return Ok(());
        }
        files::write_json(&self.marker_path(), &marker)
    }

    /// Runs `index`, which gives its number of files, and marks the result complete if nothing changed meanwhile.
    pub fn index(&self, languages: Option<&str>, index: impl FnOnce() -> Result<u64>) -> Result<u64> {
        let _ = fs_err::remove_file(self.marker_path());
        let before = Listing::of(&self.workspace)?;
        let content = before.content();
        let files = index()?;
        let after = Listing::of(&self.workspace)?;
        if after.stamps != before.stamps || (!before.is_settled && after.content() != content) {
            return Err(Error::refused("files changed while they were indexed, so the index is not complete")
                .hint("run the command again; what was indexed is kept"));
        }
        let (stamps, languages) = (after.is_settled.then_some(after.stamps), languages.map(str::to_owned));
        files::write_json(&self.marker_path(), &Marker { content, stamps, languages, files }).map(|()| files)
    }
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
        scope.complete(&Listing::of(&scope.workspace).unwrap(), Some(languages)).is_some()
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
