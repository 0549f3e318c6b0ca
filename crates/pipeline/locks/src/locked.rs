//! A lock that was read and checked against its pins and documents.

mod of_project;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use catalog::{Package, SourceHashes};
use fetch::{Fetcher, File, Role};
use names::{Digest, Platform};
use report::{Error, Result};
use store::{Checksum, Store, tree};
use support::{process, toml_file};

use crate::ecosystem::project::{self, Project};
use crate::ecosystem::{Contents, Documents, Program, cargo, conda, debian, npm, pypi, python, same_files};
use crate::model::{Download, Lock, Pins, document_file, lock_file};
use crate::own;

/// A lock that agrees with its pins and documents. Only this crate makes one.
#[derive(Debug, Clone)]
pub struct Locked {
    name: String,
    platform: Platform,
    pins: Pins,
    // Each plan has a copy of each of its locks, and asks often for the digest.
    lock: Arc<Lock>,
    documents: Arc<Documents>,
    digest: Digest,
    /// A `[project]` has this, unless it stands for its dependencies alone.
    project: Option<Arc<Project>>,
}

pub(crate) fn folder(root: &Path, name: &str) -> PathBuf {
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

/// The platforms that the lock has been resolved for.
pub fn platforms(root: &Path, name: &str) -> Vec<Platform> {
    Platform::ALL.into_iter().filter(|platform| folder(root, name).join(lock_file(*platform)).exists()).collect()
}

/// Every lock of the root, once for each of its platforms.
pub fn read_all(root: &Path) -> Result<Vec<Locked>> {
    let mut locks = Vec::new();
    for name in names(root)? {
        let mut platforms = platforms(root, &name);
        // Reading it then says what is missing.
        platforms.extend(platforms.is_empty().then_some(Platform::MACHINE));
        for platform in platforms {
            locks.push(Locked::read(root, &name, platform)?);
        }
    }
    Ok(locks)
}

/// Whether the lock has pins, and only lacks their resolution for `platform`.
pub(crate) fn is_unresolved(root: &Path, name: &str, platform: Platform) -> bool {
    match own::in_use(root, name) {
        Some(own) => own.lock(platform).is_none(),
        None => read_pins(root, name).is_ok_and(|pins| !platforms(root, name).contains(&pins.resolved_for(platform))),
    }
}

fn unresolved(name: &str, platform: Platform) -> Error {
    let update = ["cargo", "xtask", "lock", "update", name, "--platform", &platform.to_string()];
    Error::refused(format!("the lock `{name}` is not resolved for `{platform}`"))
        .hint(format!("run `{}`", process::command_line(update)))
}

pub(crate) fn read_pins(root: &Path, name: &str) -> Result<Pins> {
    if name.contains('/') || name.trim_matches('.').is_empty() || !folder(root, name).is_dir() {
        return Err(Error::unknown("lock", name, names(root)?.iter().map(String::as_str)));
    }
    let path = folder(root, name).join("pins.toml");
    let kinds: Vec<String> = toml_file::read::<toml::Table>(&path)?.into_iter().map(|(kind, _)| kind).collect();
    if let [first, second, ..] = &kinds[..] {
        return Err(Error::usage(format!(
            "`{}` has both `{first}` and `{second}`, and a lock is of one kind",
            path.display()
        ))
        .hint("give each kind a folder of its own in `locks/`; docs/shipping/locks.md has their keys"));
    }
    toml_file::read(&path)
}

pub(crate) fn read_lock(root: &Path, name: &str, platform: Platform) -> Result<Lock> {
    let path = folder(root, name).join(lock_file(platform));
    let lock: Lock = toml_file::read(&path)?;
    toml_file::check_format(lock.format, &path)?;
    Ok(lock)
}

impl Locked {
    /// Stores the file at `path` if one of `locks` names its hash, and gives that lock's name and entry.
    pub fn add_to_store<'a>(locks: &'a [Self], path: &Path, store: &Store) -> Result<(&'a str, &'a File)> {
        let open = || fs_err::File::open(path).map_err(|error| Error::usage(error.to_string()).hint("check the path"));
        let hashes @ [sha256, sha512] = Checksum::all_of(open)?;
        let mut files = locks.iter().flat_map(|lock| lock.files().iter().map(move |file| (lock.name(), file)));
        if let Some((lock, file)) = files.clone().find(|(_, file)| hashes.contains(&file.hash))
            && store.add_expected(file.hash, open()?)?.is_ok()
        {
            return Ok((lock, file));
        }
        let error = match files.find(|(_, file)| path.file_name().is_some_and(|name| *name == *file.file_name())) {
            Some((lock, file)) => {
                let found = match file.hash {
                    Checksum::Sha256(_) => sha256,
                    Checksum::Sha512(_) => sha512,
                };
                Error::mismatch(format!("`{}` is not the file of the lock `{lock}`", path.display()), file.hash, found)
            }
            None => Error::refused(format!("no lock names `{}` ({sha256})", path.display())),
        };
        Err(error.hint("nothing was stored; get the very file and version that the lock names"))
    }

    pub fn read(root: &Path, name: &str, platform: Platform) -> Result<Self> {
        if let Some(own) = own::in_use(root, name) {
            let lock = own.lock(platform).ok_or_else(|| unresolved(name, platform))?;
            let (pins, lock) = (toml_file::parse(own.pins, name)?, toml_file::parse(lock, name)?);
            return Self::new(name, platform, pins, lock, Documents::new());
        }
        match read_pins(root, name)? {
            Pins::Project(pins) => Self::read_project(root, name, platform, pins),
            pins => Self::read_written(root, name, platform, pins),
        }
    }

    fn read_written(root: &Path, name: &str, platform: Platform, pins: Pins) -> Result<Self> {
        if !folder(root, name).join(lock_file(pins.resolved_for(platform))).exists() {
            return Err(unresolved(name, platform));
        }
        Self::read_resolved(root, name, pins.resolved_for(platform), pins).map_err(|error| {
            let hint = match error.hint {
                Some(hint) if error.kind == report::Kind::Refused => hint,
                _ => {
                    let update = process::command_line(["cargo", "xtask", "lock", "update", name]);
                    format!("restore it from git, or run `{update}` if the change is meant")
                }
            };
            Error::refused(error.message).within(format_args!("lock `{name}`{}", platform.mention())).hint(hint)
        })
    }

    fn read_resolved(root: &Path, name: &str, platform: Platform, pins: Pins) -> Result<Self> {
        let lock = read_lock(root, name, platform)?;
        if lock.pins != tree::key(&pins) {
            return Err(Error::mismatch("`pins.toml` has changed since it was resolved", lock.pins, tree::key(&pins)));
        }
        let mut documents = Documents::new();
        for document in pins.documents() {
            let file = document_file(document, platform);
            let content = fs_err::read(folder(root, name).join(&file))?;
            let expected = lock.documents.get(document).map_or("no such file".to_owned(), Digest::to_string);
            let found = Digest::of(&content);
            if expected != found.to_string() {
                let error = Error::mismatch(format!("`{file}` has changed"), expected, found);
                let hint =
                    "it has Windows line ends; put `/locks/** -text` in `.gitattributes`, and check it out again";
                return Err(if content.ends_with(b"\r\n") { error.hint(hint) } else { error });
            }
            documents.insert(document.to_owned(), content);
        }
        Self::new(name, platform, pins, lock, documents)
    }

    pub(crate) fn new(name: &str, platform: Platform, pins: Pins, lock: Lock, documents: Documents) -> Result<Self> {
        let locked = Self::unchecked(name, platform, pins, lock, documents);
        locked.check()?;
        Ok(locked)
    }

    fn unchecked(name: &str, platform: Platform, pins: Pins, lock: Lock, documents: Documents) -> Self {
        let files: Vec<_> = lock.files.iter().map(|file| (file.file_name(), file.hash, file.role)).collect();
        let digest = tree::key(&(name, &lock.documents, files));
        let (lock, documents) = (Arc::new(lock), Arc::new(documents));
        Self { name: name.to_owned(), platform, pins, lock, documents, digest, project: None }
    }

    fn check(&self) -> Result<()> {
        if self.lock.files.is_empty() && self.language().is_none() {
            return Err(Error::refused("it names no file"));
        }
        self.lock.files.iter().try_for_each(File::check)?;
        match &self.pins {
            Pins::Debian(pins) => debian::check(pins, self.contents()),
            Pins::Conda(pins) => conda::check(pins, self.contents()),
            Pins::Npm(_) => same_files(&npm::files(self.contents().document(npm::LOCK), self.platform)?, self.files()),
            Pins::Pypi(pins) => pypi::check(pins, self.contents()),
            Pins::Crate(pins) => cargo::check(pins, self.contents()),
            Pins::UvProject(pins) => python::check(pins, self.contents()),
            Pins::Project(_) => Ok(()),
            Pins::Download(pins) => same_files(&Download::files(pins, self.platform), self.files()),
        }
    }

    /// The checks that need the source archive. Staging always runs them.
    pub fn check_against_source(&self, fetcher: &Fetcher) -> Result<bool> {
        let (Pins::UvProject(_), Some(source)) = (&self.pins, self.source()) else { return Ok(true) };
        if !fetcher.store.has(source.hash) {
            return Ok(false);
        }
        python::patched_manifest(self.contents(), &fetcher.path(source)?).map(|_| true)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn platform(&self) -> Platform {
        self.platform
    }

    pub fn files(&self) -> &[File] {
        &self.lock.files
    }

    pub(crate) fn pins(&self) -> &Pins {
        &self.pins
    }

    pub fn is_debian(&self) -> bool {
        matches!(self.pins, Pins::Debian(_))
    }

    /// The table of its `pins.toml`.
    pub fn kind(&self) -> &'static str {
        match self.pins {
            Pins::Debian(_) => "debian",
            Pins::Conda(_) => "conda",
            Pins::Npm(_) => "npm",
            Pins::Pypi(_) => "pypi",
            Pins::Crate(_) => "crate",
            Pins::UvProject(_) => "uv-project",
            Pins::Project(_) => "project",
            Pins::Download(_) => "download",
        }
    }

    /// The file that installs the package of this name.
    pub fn package_file(&self, name: &str) -> Option<&File> {
        self.files().iter().find(|file| file.role == Role::Package && file.name == name)
    }

    /// What a project, or a package of an npm or a PyPI lock, offers to start.
    pub fn programs(&self, fetcher: &Fetcher, package: &str) -> Result<Vec<Program>> {
        match (&self.pins, self.package_file(package)) {
            (Pins::Npm(_), _) => npm::programs(self.contents().document(npm::LOCK), package),
            (Pins::Pypi(_), Some(file)) => {
                fetcher.fetch(&self.name, std::slice::from_ref(file), None)?;
                pypi::programs(file, &fetcher.path(file)?)
            }
            _ => Ok(self.project().map(|project| project.reading.programs.clone()).unwrap_or_default()),
        }
    }

    /// The npm packages that have no file of their own, since they come inside another's.
    pub fn bundled_packages(&self) -> Vec<Package> {
        npm::bundled_packages(self.contents().document(npm::LOCK))
    }

    /// The npm packages that have install scripts which a recipe does not run.
    pub fn skipped_scripts(&self) -> Vec<String> {
        let of_dependencies = self.project().and_then(|project| project.reading.dependency_documents.get(npm::LOCK));
        let documents = self.documents.get(npm::LOCK).into_iter().chain(of_dependencies);
        let names: BTreeSet<String> = documents.flat_map(|lock| npm::skipped_scripts(lock, self.platform)).collect();
        names.into_iter().collect()
    }

    /// The line of Python or Node that it was resolved for. An npm lock need not say.
    pub fn runtime_line(&self) -> Option<&str> {
        match &self.pins {
            Pins::Pypi(pins) => Some(pins.python()),
            Pins::Npm(pins) => pins.node.as_deref(),
            Pins::Project(pins) => pins.python(),
            _ => None,
        }
    }

    /// The project that this lock builds from source, if it does.
    pub fn source(&self) -> Option<&File> {
        self.contents().source()
    }

    /// What an image that installs this lock must hold under `/usr/src/ROLE`.
    pub fn source_hashes(&self) -> Option<SourceHashes> {
        python::source_hashes(self.contents())
    }

    /// Covers what reaches a build, apart from a project's source. Where a file comes from does not count.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn fetch(&self, fetcher: &Fetcher) -> Result<()> {
        if !fetcher.offline && !self.files().iter().all(|file| fetcher.store.has(file.hash)) {
            let required = self.lock.mirrors.iter().try_for_each(|mirror| fetcher.mirrors.require(mirror));
            required.map_err(|error| error.within(format_args!("lock `{}`", self.name)))?;
        }
        fetcher.fetch(&self.name, self.files(), self.lock.snapshot.as_deref())?;
        fetcher.note_files(self.digest(), self.files())
    }

    pub fn snapshot(&self) -> Option<&str> {
        self.lock.snapshot.as_deref()
    }

    /// Fetches the files, and lays them out in `folder` as docs/shipping/locks.md describes. `seen_at` is where whoever
    /// installs them will find that folder.
    pub fn stage(&self, fetcher: &Fetcher, folder: &Path, seen_at: &str) -> Result<()> {
        self.fetch(fetcher)?;
        tree::make_folder(folder)?;
        let staged = match &self.pins {
            Pins::Debian(_) => debian::stage(self.contents(), fetcher, folder),
            Pins::Conda(_) => conda::stage(self.contents(), fetcher, folder, seen_at),
            Pins::Npm(pins) => npm::stage(pins, self.contents(), fetcher, folder, seen_at),
            Pins::Pypi(_) => pypi::stage(self.contents(), fetcher, folder),
            Pins::Crate(_) => cargo::stage(self.contents(), fetcher, folder),
            Pins::UvProject(_) => python::stage(self.contents(), fetcher, folder),
            Pins::Project(pins) => project::stage(pins, self.contents(), fetcher, folder, seen_at),
            Pins::Download(_) => fetcher.link_all(self.files(), folder),
        };
        self.project.iter().try_for_each(|project| project.source.write(&folder.join("source")))?;
        staged.map_err(|error| error.within(format_args!("lock `{}`", self.name)))
    }

    fn contents(&self) -> Contents<'_> {
        Contents { name: &self.name, platform: self.platform, files: self.files(), documents: &self.documents }
    }
}
