//! `new`: from a package's name or a project's folder to a definition with its locks. Everything is made and checked in a scratch root
//! first, so that a failure leaves nothing behind.

mod advice;
mod ci;
mod git;
mod package;
mod request;
mod steps;
mod texts;
mod trial;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use context::Context;
use definitions::Definitions;
use locks::Locked;
use names::{ImageName, Platform};
use publish::scan::wrong_ranges;
use report::{Error, Result, files};
use serde::Serialize;
use store::tree::Tree;
use support::parallel;
use verify::FirstStart;

use self::texts::LockNames;

pub(crate) use advice::advise;
pub use ci::Workflows;
pub use package::Package;
pub use request::{Request, Source, Start};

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
    /// The definition has a commented step for each of these.
    pub tools: Vec<String>,
    /// This says why the server did not list its tools, if it did not.
    pub failure: Option<String>,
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
    let mut pins = vec![
        (&names.server, texts::server_pins(request, None)),
        (&names.runtime, texts::runtime_pins(request)),
        (&names.system, texts::system_pins(request)),
    ];
    pins.extend(names.compiler.iter().map(|lock| (lock, texts::compiler_pins(request))));
    // An earlier image's system and runtime are shared, and so are their layers.
    let (shared, missing): (Vec<_>, Vec<_>) = pins.iter().partition(|(lock, _)| root.join(lock_path(lock)).exists());

    let scratch = context.cache.scratch()?;
    let draft = context.in_root(scratch.path());
    // A project that cannot be read is refused before anything else is resolved.
    if let Source::Project(_) = request.source {
        lock(&draft, request, &names.server, &pins[0].1)?;
    }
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
    let unresolved: Vec<_> = missing.iter().filter(|(lock, _)| !draft.root.join(lock_path(lock)).exists()).collect();
    parallel::map(&unresolved, unresolved.len(), |(name, pins)| lock(&draft, request, name, pins))?;

    let server = Locked::read(&draft.root, &names.server, draft.platform)?;
    let (package, version) = identity(request, &server);
    let mut entrypoint = match &request.start {
        Start::Entrypoint(program) => vec![program.clone()],
        Start::Program(wanted) => {
            let programs = server.programs(&context.fetcher, &package)?;
            package::choose_program(&package, &programs, wanted.as_deref())?.command.clone()
        }
    };
    entrypoint.extend(request.arguments.iter().cloned());
    let definition_path = Path::new("images").join(&name).join("image.toml");
    let definition = texts::definition(request, &names, &entrypoint);
    files::write(&draft.root.join(&definition_path), &definition)?;
    trial::try_skipped_scripts(&draft, request, &names, &server)?;
    trial::build_layers(&draft, request, &names)?;
    let (tools, failure) = match trial::start(&draft, request)? {
        FirstStart::Listed(tools) => (tools, None),
        FirstStart::Failed(failure) => (Vec::new(), Some(failure)),
    };
    files::write(&draft.root.join(&definition_path), definition + &steps::commented(&tools))?;
    files::write(&draft.root.join(pins_path(&names.server)), texts::server_pins(request, Some(&root.canonicalize()?)))?;

    let exceptions = wrong_ranges::add_exceptions(root, request.language().conda_package(), request.runtime())?;
    git::add_rules(root)?;
    let mut changed = missing.iter().map(|(lock, _)| *lock).chain(extended);
    changed.try_for_each(|lock| copy(&draft.root, root, &lock_path(lock)))?;
    // The definition comes last, so that it never names a lock which is not there yet.
    copy(&draft.root, root, Path::new("images"))?;
    Ok(Created {
        image: request.image.clone(),
        version,
        package,
        entrypoint,
        files: [definition_path].into_iter().chain(missing.iter().map(|(lock, _)| pins_path(lock))).collect(),
        skipped_install_scripts: server.skipped_scripts(),
        exceptions,
        tools: tools.into_iter().map(|tool| tool.name).collect(),
        failure,
    })
}

/// Gives the server's name and version.
fn identity(request: &Request, server: &Locked) -> (String, String) {
    match &request.source {
        Source::Package(package) => {
            (package.name(), server.package_file(&package.name()).map(|file| file.version.clone()).unwrap_or_default())
        }
        Source::Project(_) => {
            let own = server.project().and_then(|project| project.reading.own.first());
            own.map(|package| (package.name.clone(), package.version.clone())).unwrap_or_default()
        }
    }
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
        let LockNames { system, runtime, compiler, server } = lock_names(request, name);
        let has_own_system = !request.system_packages().is_empty();
        let lock_exists = |lock: &str| root.join("locks").join(lock).exists();
        let is_taken = root.join("images").join(name).exists()
            || lock_exists(&server)
            || locks::is_reserved(&server)
            || (has_own_system && lock_exists(&system))
            || (!request.compile_with.is_empty() && compiler.as_deref().is_some_and(lock_exists))
            || [system, runtime, texts::COMPILER.to_owned()].contains(&server);
        !is_taken
    };
    let names = [image.family().to_owned(), format!("{}-{}", image.family(), image.line())];
    names.iter().find(|name| is_free(name)).cloned().ok_or_else(|| {
        Error::usage(format!("`{}` and `{}` are both taken in `images/` or `locks/`", names[0], names[1]))
            .hint("choose another name, or remove what is left there")
    })
}

fn lock_names(request: &Request, name: &str) -> LockNames {
    let system = match request.system_packages().is_empty() {
        true => format!("debian-{}", texts::SUITE),
        false => format!("{name}-debian"),
    };
    let compiler = match request.compile_with.is_empty() {
        true => texts::COMPILER.to_owned(),
        false => format!("{name}-compiler"),
    };
    LockNames {
        system,
        runtime: format!("{}-{}", request.language().name(), request.runtime()),
        compiler: request.needs_compiler().then_some(compiler),
        server: name.to_owned(),
    }
}
