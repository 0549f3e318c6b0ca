//! A project in a folder, installed by its own `uv.lock`, `package-lock.json` or `Cargo.lock`. That file is read on
//! every run, and nothing of it is copied, so whatever updates it has updated the image.

mod cargo;
mod find;
mod language;
mod npm;
mod python;
mod tracked;
mod uv;
mod wheels;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use catalog::Package;
use context::Context;
use fetch::{Fetcher, File};
use names::{Digest, Platform};
use report::{Error, Result};
use serde::{Deserialize, Serialize};
use store::tree::Tree;

use self::tracked::Tracked;
use crate::ecosystem::{self, Contents, Documents, Program, Resolution, pypi};

pub use self::find::Found;
pub use self::language::Language;
pub use self::tracked::is_pipelines_own;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Pins {
    /// The path starts at the root. A project can move without being resolved again.
    #[serde(skip_serializing)]
    pub lock: PathBuf,
    /// The server's folder in a workspace, from the lock's.
    #[serde(default)]
    member: PathBuf,
    /// `MAJOR.MINOR` of the Python that the wheels are for.
    python: Option<String>,
    /// Python's extras, or Cargo's features.
    #[serde(default)]
    features: Vec<String>,
    /// The Python packages that are built from their source.
    #[serde(default)]
    source_archives: Vec<String>,
    /// The npm packages whose install scripts the build runs.
    #[serde(default)]
    run_scripts: Vec<String>,
}

impl Pins {
    pub fn language(&self) -> Option<Language> {
        Language::of_lock(&self.lock)
    }

    pub fn python(&self) -> Option<&str> {
        (self.language()? == Language::Python).then(|| self.python.as_deref().unwrap_or(pypi::DEFAULT_PYTHON))
    }

    fn checked_language(&self) -> Result<Language> {
        let language = self.language().ok_or_else(|| {
            Error::usage(format!("`{}` is no lock that can be read", self.lock.display()))
                .hint("name a `uv.lock`, a `package-lock.json` or a `Cargo.lock` in `lock`")
        })?;
        let keys = [
            ("python", self.python.is_some(), language == Language::Python),
            ("source-archives", !self.source_archives.is_empty(), language == Language::Python),
            ("run-scripts", !self.run_scripts.is_empty(), language == Language::Node),
            ("features", !self.features.is_empty(), language != Language::Node),
        ];
        match keys.into_iter().find(|(_, is_given, applies)| *is_given && !applies) {
            Some((key, ..)) => {
                Err(Error::usage(format!("`{key}` is not for a `{}`", language.lock())).hint("leave it out"))
            }
            None => Ok(language),
        }
    }
}

/// What a project's lock and manifests say, for one platform.
#[derive(Debug, Default)]
pub struct Reading {
    /// The server comes first, and then the folder's other packages that every image of it has.
    pub own: Vec<Package>,
    /// The image has these of the folder's packages only if a compiler links them.
    pub libraries: Vec<Package>,
    pub programs: Vec<Program>,
    /// Those that only build the project are tools.
    pub files: Vec<File>,
    /// The origins and scopes that the lock takes from a private index.
    pub mirrors: BTreeSet<String>,
    /// What installs the dependencies, apart from their files.
    pub dependency_documents: Documents,
    /// What tells the build's script about the project.
    pub documents: Documents,
    /// For each Python package of the folder, what builds it. `uv.lock` does not lock these.
    backends: Vec<Vec<String>>,
    /// The workspace's members that the server does without.
    unused_folders: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct Project {
    pub folder: PathBuf,
    pub reading: Reading,
    pub source: Tree,
    pub source_digest: Digest,
}

impl Project {
    pub fn read(root: &Path, pins: &Pins, platform: Platform) -> Result<Self> {
        let language = pins.checked_language()?;
        let tracked = Tracked::beside(&root.join(&pins.lock))?;
        let member = &tracked::below(&pins.member)?;
        let reading = match language {
            Language::Python => uv::read(&tracked, member, pins, platform)?,
            Language::Node => npm::read(&tracked, member, pins, platform)?,
            Language::Rust => cargo::read(&tracked, member, pins)?,
        };
        // Only Cargo reads the lock again. Elsewhere, an update that the image does not see must not rebuild it.
        let unread = (language != Language::Rust).then(|| PathBuf::from(language.lock()));
        let source = tracked.source(root, &[&reading.unused_folders, unread.as_slice()].concat())?;
        Ok(Self { folder: tracked.folder, source_digest: source.digest(), source, reading })
    }

    pub fn untracked_files(&self, root: &Path) -> Vec<PathBuf> {
        tracked::untracked(root, &self.folder)
    }

    pub fn needs_backends(&self) -> bool {
        self.reading.backends.iter().any(|backends| !backends.is_empty())
            || pypi::has_source_archive(&self.reading.files)
    }

    /// Refuses `tools` unless they have what the project's own packages ask to be built with.
    pub fn check_backends(&self, pins: &Pins, platform: Platform, tools: &[File]) -> Result<()> {
        let mut backends = self.reading.backends.iter().flatten();
        backends.try_for_each(|backend| python::require_backend(backend, tools, pins, platform))
    }
}

/// Chooses the build backends, which are all that a project's own lock leaves open.
pub fn resolve(context: &Context, pins: &Pins, held: &[File]) -> Result<Resolution> {
    let project = Project::read(&context.root, pins, context.platform)?;
    let Some(python) = pins.python().filter(|_| project.needs_backends()) else { return Ok(Resolution::default()) };
    let Reading { files, backends, mirrors, .. } = &project.reading;
    mirrors.iter().try_for_each(|mirror| context.fetcher.mirrors.require(mirror))?;
    let tools = crate::install_tools(context, "resolvers")?;
    let uv = ecosystem::uv::Uv::new(context, &tools, python, pypi::DEFAULT_GLIBC)?;
    let mut chosen = pypi::backends_of_archives(context, &uv, files, held)?;
    for requirements in backends.iter().filter(|requirements| !requirements.is_empty()) {
        chosen
            .extend(pypi::backends(&uv, requirements, held).map_err(|error| error.within("what builds the project"))?);
    }
    Ok(Resolution { files: chosen, ..Resolution::default() })
}

/// Lays the files out as a registry's lock of that language has them.
pub fn stage(pins: &Pins, locked: Contents<'_>, fetcher: &Fetcher, folder: &Path, seen_at: &str) -> Result<()> {
    match pins.checked_language()? {
        Language::Python => pypi::stage(locked, fetcher, folder).and_then(|()| locked.write_documents(folder)),
        Language::Node => ecosystem::npm::stage(&Default::default(), locked, fetcher, folder, seen_at),
        Language::Rust => {
            fetcher.link_all(locked.files, &folder.join("packages")).and_then(|()| locked.write_documents(folder))
        }
    }
}

fn outdated(language: Language, why: impl std::fmt::Display) -> Error {
    Error::refused(format!("`{}` is out of date: {why}", language.lock()))
        .hint(format!("run `{}` in the project", language.lock_command()))
}

fn no_member<'a>(language: Language, member: &Path, members: impl Iterator<Item = &'a Path>) -> Error {
    let members: Vec<String> = members.map(|folder| Path::new(".").join(folder).display().to_string()).collect();
    Error::usage(format!("`{}` has no package in `./{}`", language.lock(), member.display())).hint(format!(
        "name the server's folder, of `{}`; for a new one, run `{}`",
        members.join("`, `"),
        language.lock_command()
    ))
}

/// A document with one item on each line, which a shell can read.
fn lines<'a>(items: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    items.into_iter().flat_map(|item| [item, "\n"]).collect::<String>().into_bytes()
}
