//! `new`: from a package's name to a definition with its locks. Everything is made and checked in a scratch root
//! first, so that a failure leaves nothing behind.

mod advice;
mod ci;
mod git;
mod package;
mod texts;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use build::{Input, Plan, Sources};
use catalog::{Mount, Server};
use context::Context;
use definitions::Definitions;
use locks::Locked;
use names::{ImageName, Platform};
use publish::scan::wrong_ranges;
use report::{Error, Kind, Result, files};
use serde::Serialize;
use store::tree::Tree;
use support::parallel;

use self::package::Registry;
use self::texts::LockNames;

pub(crate) use advice::advise;
pub use ci::Workflows;
pub use package::Package;

#[derive(Clone)]
pub struct Request {
    pub image: ImageName,
    /// There is at least one.
    pub platforms: Vec<Platform>,
    pub package: Package,
    /// Pinned beside it.
    pub more_packages: Vec<Package>,
    pub start: Start,
    /// For the server, after its program.
    pub arguments: Vec<String>,
    pub runtime_version: Option<String>,
    pub debian_packages: Vec<String>,
    pub source_archives: bool,
    /// The npm packages whose install scripts are run.
    pub run_scripts: Vec<String>,
    /// Those that the server is said to work without.
    pub skip_scripts: Vec<String>,
    pub mounts: Vec<Mount>,
    pub variables: Vec<String>,
    pub network: bool,
}

#[derive(Clone)]
pub enum Start {
    /// One of the package's programs. Without a name, the one that stands out.
    Program(Option<String>),
    /// Any program of the image.
    Entrypoint(String),
}

#[derive(Serialize)]
pub struct Created {
    pub image: ImageName,
    pub package: String,
    pub version: String,
    pub entrypoint: Vec<String>,
    /// The files that are the user's to edit, below the root. The definition is the first.
    pub files: Vec<PathBuf>,
    /// The packages whose install scripts the recipe does not run.
    pub skipped_install_scripts: Vec<String>,
    /// The flaws that the runtime does not have, and for which the policy has been given an exception.
    pub exceptions: Vec<String>,
}

pub fn create(context: &Context, request: &Request) -> Result<Created> {
    request.validate()?;
    if context.fetcher.offline {
        return Err(Error::usage("locks cannot be resolved with `--offline`").hint("leave the flag out"));
    }
    let root = &context.root;
    let _turn = take_turn(context)?;
    let name = free_name(root, request)?;
    let names = lock_names(request, &name);
    let pins = [
        (&names.server, texts::server_pins(request)),
        (&names.runtime, texts::runtime_pins(request)),
        (&names.system, texts::system_pins(request)),
    ];
    // An earlier image's system and runtime are shared, and so are their layers.
    let (shared, missing): (Vec<_>, Vec<_>) = pins.iter().partition(|(lock, _)| root.join(lock_path(lock)).exists());

    let scratch = context.cache.scratch()?;
    let draft = context.in_root(scratch.path());
    let mut extended = Vec::new();
    for (lock, _) in shared {
        copy(root, &draft.root, &lock_path(lock))?;
        let resolved = locks::platforms(root, lock);
        let lacking: Vec<Platform> = request.platforms.iter().copied().filter(|it| !resolved.contains(it)).collect();
        if !lacking.is_empty() {
            locks::update::update_lock(&draft, lock, &lacking, |_| true)?;
            extended.push(*lock);
        }
    }
    parallel::map(&missing, missing.len(), |(name, pins)| lock(&draft, request, name, pins))?;

    let server = Locked::read(&draft.root, &names.server, draft.platform)?;
    let package = request.package.name();
    let mut entrypoint = match &request.start {
        Start::Entrypoint(program) => vec![program.clone()],
        Start::Program(wanted) => {
            let programs = server.programs(&context.fetcher, &package)?;
            request.package.choose_program(&programs, wanted.as_deref())?.command.clone()
        }
    };
    entrypoint.extend(request.arguments.iter().cloned());
    let definition_path = Path::new("images").join(&name).join("image.toml");
    files::write(&draft.root.join(&definition_path), texts::definition(request, &names, &entrypoint))?;
    try_out(&draft, request, &names)?;
    try_skipped_scripts(&draft, request, &names, &server.skipped_scripts())?;

    let exceptions =
        wrong_ranges::add_exceptions(root, request.package.registry.runtime_package(), texts::runtime(request).1)?;
    git::add_rules(root)?;
    let mut changed = missing.iter().map(|(lock, _)| *lock).chain(extended);
    changed.try_for_each(|lock| copy(&draft.root, root, &lock_path(lock)))?;
    // The definition comes last, so that it never names a lock which is not there yet.
    copy(&draft.root, root, Path::new("images"))?;
    Ok(Created {
        image: request.image.clone(),
        version: server.package_file(&package).map(|file| file.version.clone()).unwrap_or_default(),
        package,
        entrypoint,
        files: [definition_path].into_iter().chain(missing.iter().map(|(lock, _)| pins_path(lock))).collect(),
        skipped_install_scripts: server.skipped_scripts(),
        exceptions,
    })
}

/// Holds off any other `new` in this root, which could choose the same names.
struct Turn {
    _lock: std::fs::File,
    /// The root, if it had to be made for the lock.
    made: Option<PathBuf>,
}

fn take_turn(context: &Context) -> Result<Turn> {
    let root = &context.root;
    loop {
        let made = (!root.exists()).then(|| root.clone());
        fs_err::create_dir_all(root)?;
        if fs_err::canonicalize(root)? == context.cache.folder() {
            return Err(Error::usage("the cache is the root itself").hint("give `--cache-dir` a folder of its own"));
        }
        let lock = fs_err::File::open(root)?.into_file();
        support::lock::exclusive(&lock, "another `new` in this folder")?;
        // The one before may have failed, and removed the folder that it made.
        if lock.metadata()?.nlink() > 0 {
            return Ok(Turn { _lock: lock, made });
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // This removes only an empty folder, which is what a failure leaves.
        let _ = self.made.as_ref().map(fs_err::remove_dir);
    }
}

/// Checks the draft as a build would. Where packages' own code has a say, only building that layer can tell.
fn try_out(draft: &Context, request: &Request, names: &LockNames) -> Result<()> {
    let sources = Sources::read(&draft.root)?;
    let plan = Plan::read(&sources, sources.definitions.image(request.image.as_str())?, draft.platform)?;
    for part in &plan.parts {
        let Some(Input { lock, .. }) = part.installs.first() else { continue };
        let hint = match request.package.registry {
            _ if lock.name() == names.system && !request.debian_packages.is_empty() => {
                "leave out the Debian package whose install script fails, and unpack it in a component"
            }
            _ if !lock.runs_code() => continue,
            Registry::Npm => {
                "if the server works without that script, name its package in `--skip-scripts`; `--debian` brings a \
                 program that it would download, and a component of your own can compile"
            }
            Registry::Pypi => {
                "a recipe has no compiler, so try a `--runtime` for which the package has a wheel; `--with` adds a \
                 package that is missing"
            }
        };
        build::build_ahead(draft, part).map_err(|error| match error.kind {
            Kind::Refused => error.hint(hint),
            _ => error,
        })?;
    }
    Ok(())
}

/// A script that fails offline would download or compile something, which the image would then lack unseen.
fn try_skipped_scripts(draft: &Context, request: &Request, names: &LockNames, skipped: &[String]) -> Result<()> {
    if let Some(name) = request.skip_scripts.iter().find(|name| !skipped.contains(name)) {
        return Err(Error::unknown("package with a script to skip", name, skipped.iter().map(String::as_str)));
    }
    let mut with_scripts = request.clone();
    with_scripts.run_scripts.extend(skipped.iter().filter(|name| !request.skip_scripts.contains(name)).cloned());
    if with_scripts.run_scripts == request.run_scripts {
        return Ok(());
    }
    let scratch = draft.cache.scratch()?;
    let trial = draft.in_root(scratch.path());
    ["images", "locks"].iter().try_for_each(|folder| copy(&draft.root, &trial.root, Path::new(folder)))?;
    lock(&trial, request, &names.server, &texts::server_pins(&with_scripts))?;
    try_out(&trial, &with_scripts, names)
}

fn lock(draft: &Context, request: &Request, name: &str, pins: &str) -> Result<()> {
    files::write(&draft.root.join(pins_path(name)), pins)?;
    locks::update::update_lock(draft, name, &request.platforms, |_| false)?
        .objections
        .into_iter()
        .next()
        .map_or(Ok(()), Err)
}

fn pins_path(lock: &str) -> PathBuf {
    lock_path(lock).join("pins.toml")
}

fn lock_path(lock: &str) -> PathBuf {
    Path::new("locks").join(lock)
}

fn copy(from_root: &Path, to_root: &Path, folder: &Path) -> Result<()> {
    Tree::read(&from_root.join(folder))?.write(&std::path::absolute(to_root.join(folder))?)
}

impl Request {
    /// What can be refused before anything is resolved.
    fn validate(&self) -> Result<()> {
        let variables = self.variables.iter().map(|name| (name.clone(), Default::default())).collect();
        Server { mounts: self.mounts.clone(), variables, ..Server::default() }.validate()?;
        let (runtime, version) = texts::runtime(self);
        let numbers: Vec<_> = version.split('.').map(str::parse::<u8>).collect();
        let (count, example) = if self.package.registry == Registry::Pypi { (2, "3.12") } else { (1, "24") };
        if numbers.len() != count || numbers.iter().any(Result::is_err) {
            return Err(Error::usage(format!("`{version}` is not a line of {runtime}"))
                .hint(format!("write it like `--runtime {example}`")));
        }
        if self.source_archives && self.package.registry == Registry::Npm {
            return Err(Error::usage("`--source-archives` is for Python packages").hint("leave it out"));
        }
        if !self.run_scripts.is_empty() && self.package.registry == Registry::Pypi {
            return Err(Error::usage("`--run-scripts` is for npm packages").hint("leave it out"));
        }
        Ok(())
    }
}

/// For the image's folder and its own locks: the family, or else the family with the line.
fn free_name(root: &Path, request: &Request) -> Result<String> {
    let image = &request.image;
    if root.join("images").is_dir()
        && let Some(existing) = Definitions::read(root)?.folder_of(image)
    {
        return Err(Error::usage(format!("`{}` already defines `{image}`", existing.display()))
            .hint("choose another name, or remove that folder and its server's lock"));
    }
    let is_free = |name: &String| {
        let LockNames { system, runtime, server } = lock_names(request, name);
        let has_own_system = !request.debian_packages.is_empty();
        let lock_exists = |lock: &str| root.join("locks").join(lock).exists();
        let is_taken = root.join("images").join(name).exists()
            || lock_exists(&server)
            || locks::is_reserved(&server)
            || (has_own_system && lock_exists(&system))
            || [system, runtime].contains(&server);
        !is_taken
    };
    let names = [image.family().to_owned(), format!("{}-{}", image.family(), image.line())];
    names.iter().find(|name| is_free(name)).cloned().ok_or_else(|| {
        Error::usage(format!("`{}` and `{}` are both taken in `images/` or `locks/`", names[0], names[1]))
            .hint("choose another name, or remove what is left there")
    })
}

fn lock_names(request: &Request, name: &str) -> LockNames {
    let (runtime, version) = texts::runtime(request);
    let system = match request.debian_packages.is_empty() {
        true => format!("debian-{}", texts::SUITE),
        false => format!("{name}-debian"),
    };
    LockNames { system, runtime: format!("{runtime}-{version}"), server: name.to_owned() }
}
