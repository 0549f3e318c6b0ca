//! `locks/NAME/`: a `pins.toml` that people write, the `lock.toml` that [`update`] resolves from it, and the
//! documents (patches, an ecosystem's own lock files) that `lock.toml` names by hash.
//!
//! [`Locked::read`] checks all of them against each other, with no network. Each ecosystem's module resolves its
//! pins, and stages its files for a Dockerfile.

mod cargo;
mod conda;
mod debian;
mod model;
mod npm;
mod python;
mod tools;
pub mod update;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use cargo::registry_crate;
use catalog::{Digest, SourceHashes};
pub use model::{File, Lock, Origin, Pins, Role};
pub use python::SOURCE_COPIES;
use report::{Error, Result};
pub use tools::{install_tools, own_tools};

use crate::fetch::Fetcher;
use crate::tree::{self, Tree};
use crate::{process, toml_file};

/// A lock that agrees with its pins and documents. Only [`Locked::read`] makes one.
#[derive(Debug, Clone)]
pub struct Locked {
    name: String,
    pins: Pins,
    lock: Lock,
    documents: Documents,
}

type Documents = BTreeMap<String, Vec<u8>>;

pub fn folder(root: &Path, name: &str) -> PathBuf {
    root.join("locks").join(name)
}

pub fn names(root: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if root.join("locks").is_dir() {
        for entry in fs_err::read_dir(root.join("locks"))? {
            let entry = entry?;
            if entry.path().is_dir() {
                names.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
    }
    names.sort();
    Ok(names)
}

fn read_pins(root: &Path, name: &str) -> Result<Pins> {
    let known = names(root)?;
    if !known.iter().any(|known| known == name) {
        return Err(Error::unknown("lock", name, known.iter().map(String::as_str)));
    }
    let path = folder(root, name).join("pins.toml");
    let kinds: Vec<String> = toml_file::read::<toml::Table>(&path)?.into_iter().map(|(kind, _)| kind).collect();
    if let [first, second, ..] = &kinds[..] {
        return Err(Error::usage(format!(
            "`{}` has both `{first}` and `{second}`, and a lock is of one kind",
            path.display()
        ))
        .hint("give each kind a folder of its own in `locks/`; docs/locks.md has their keys"));
    }
    toml_file::read(&path)
}

fn read_lock(root: &Path, name: &str) -> Result<Lock> {
    let path = folder(root, name).join("lock.toml");
    let lock: Lock = toml_file::read(&path)?;
    toml_file::check_format(lock.format, &path)?;
    Ok(lock)
}

impl Locked {
    pub fn read(root: &Path, name: &str) -> Result<Self> {
        let pins = read_pins(root, name)?;
        Self::read_resolved(root, name, pins).map_err(|error| {
            let update = process::command_line(["cargo", "xtask", "lock", "update", name]);
            let hint = error.hint.clone().filter(|_| error.kind == report::Kind::Refused);
            let hint = hint.unwrap_or(format!("restore it from git, or run `{update}` if the change is meant"));
            Error::refused(error.message).within(format_args!("lock `{name}`")).hint(hint)
        })
    }

    fn read_resolved(root: &Path, name: &str, pins: Pins) -> Result<Self> {
        let lock = read_lock(root, name)?;
        if lock.pins != tree::key(&pins) {
            return Err(Error::mismatch("`pins.toml` has changed since it was resolved", lock.pins, tree::key(&pins)));
        }
        let mut documents = Documents::new();
        for document in pins.documents() {
            let content = fs_err::read(folder(root, name).join(document))?;
            let expected = lock.documents.get(document).map_or("no such file".to_owned(), Digest::to_string);
            let found = Digest::of(&content);
            if expected != found.to_string() {
                return Err(Error::mismatch(format!("`{document}` has changed"), expected, found));
            }
            documents.insert(document.to_owned(), content);
        }
        let locked = Self { name: name.to_owned(), pins, lock, documents };
        locked.check()?;
        Ok(locked)
    }

    fn check(&self) -> Result<()> {
        if self.lock.files.is_empty() {
            return Err(Error::refused("it names no file"));
        }
        self.lock.files.iter().try_for_each(File::check)?;
        match &self.pins {
            Pins::Debian(pins) => debian::check(pins, self),
            Pins::Conda(pins) => conda::check(pins, self),
            Pins::Npm(_) => same_files(&npm::files(self.document(npm::LOCK))?, self.files()),
            Pins::Crate(pins) => cargo::check(pins, self),
            Pins::UvProject(pins) => python::check(pins, self),
            Pins::Download(pins) => same_files(&pins.iter().map(File::from).collect::<Vec<_>>(), self.files()),
        }
    }

    /// The checks that need the source archive. Staging always runs them.
    pub fn check_against_source(&self, fetcher: &Fetcher) -> Result<bool> {
        let (Pins::UvProject(_), Some(source)) = (&self.pins, self.source()) else { return Ok(true) };
        if !fetcher.store.has(source.hash) {
            return Ok(false);
        }
        python::patched_manifest(self, &fetcher.path(source)?).map(|_| true)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn files(&self) -> &[File] {
        &self.lock.files
    }

    pub fn is_debian(&self) -> bool {
        matches!(self.pins, Pins::Debian(_))
    }

    /// The project that this lock builds from source, if it does.
    pub fn source(&self) -> Option<&File> {
        self.with_role(Role::Source).next()
    }

    /// What an image that installs this lock must hold under `/usr/src/NAME`.
    pub fn source_hashes(&self) -> Option<SourceHashes> {
        python::source_hashes(self)
    }

    /// Covers what reaches a build. Where a file comes from does not.
    pub fn digest(&self) -> Digest {
        let files: Vec<_> = self.files().iter().map(|file| (file.file_name(), file.hash, file.role)).collect();
        tree::key(&(&self.name, &self.lock.documents, files))
    }

    pub fn fetch(&self, fetcher: &Fetcher) -> Result<()> {
        fetcher.fetch(&self.name, self.files(), self.lock.snapshot.as_deref())?;
        fetcher.note_files(self.digest(), self.files())
    }

    pub fn snapshot(&self) -> Option<&str> {
        self.lock.snapshot.as_deref()
    }

    /// Fetches the files, and lays them out in `folder` as docs/locks.md describes. `seen_at` is where whoever
    /// installs them will find that folder.
    pub fn stage(&self, fetcher: &Fetcher, folder: &Path, seen_at: &str) -> Result<()> {
        self.fetch(fetcher)?;
        tree::make_folder(folder)?;
        let staged = match &self.pins {
            Pins::Debian(_) => debian::stage(self, fetcher, folder),
            Pins::Conda(_) => conda::stage(self, fetcher, folder, seen_at),
            Pins::Npm(pins) => npm::stage(pins, self, fetcher, folder, seen_at),
            Pins::Crate(_) => cargo::stage(self, fetcher, folder),
            Pins::UvProject(_) => python::stage(self, fetcher, folder),
            Pins::Download(_) => fetcher.link_all(self.files(), folder),
        };
        staged.map_err(|error| error.within(format_args!("lock `{}`", self.name)))
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = &File> {
        self.files().iter().filter(move |file| file.role == role)
    }

    fn document(&self, name: &str) -> &[u8] {
        self.documents.get(name).map_or(&[], Vec::as_slice)
    }

    fn write_documents(&self, folder: &Path) -> Result<()> {
        let mut tree = Tree::default();
        self.documents.iter().for_each(|(name, content)| tree.insert(name, content.clone()));
        tree.write(folder)
    }
}

/// For files that follow from the pins or a document alone.
fn same_files(expected: &[File], found: &[File]) -> Result<()> {
    let only_in = |these: &[File], those: &[File]| these.iter().find(|file| !those.contains(file)).map(File::describe);
    match (only_in(expected, found), only_in(found, expected)) {
        (None, None) => Ok(()),
        (expected, found) => Err(Error::mismatch(
            "`lock.toml` differs from what was pinned",
            expected.unwrap_or("nothing more".into()),
            found.unwrap_or("nothing".into()),
        )),
    }
}

/// What a resolver found.
#[derive(Default)]
struct Resolution {
    files: Vec<File>,
    documents: Documents,
}
