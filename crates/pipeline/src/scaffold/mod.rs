//! `new`: from a package's name to a definition with its locks. Everything is made and checked in a scratch root
//! first, so that a failure leaves nothing behind.

mod package;
mod texts;

use std::path::{Path, PathBuf};

use catalog::ImageName;
use catalog::definition::{Definitions, Mount, Server};
use locks::Locked;
use report::{Error, Result, files};
use serde::Serialize;
use store::tree::Tree;
use support::parallel;

use self::package::Registry;
use self::texts::LockNames;

pub use package::Package;

/// For a new root that lacks them.
const GIT_FILES: [(&str, &str); 2] = [
    (".gitignore", "/out\n/catalog/local/\n"),
    (
        ".gitattributes",
        "# These files are hashed, so no checkout may convert their line ends.\n/catalog/** -text\n/images/** -text\n/locks/** -text\n",
    ),
];

pub struct Request {
    pub image: ImageName,
    pub package: Package,
    pub start: Start,
    /// For the server, after its program.
    pub arguments: Vec<String>,
    pub runtime_version: Option<String>,
    pub debian_packages: Vec<String>,
    pub source_archives: bool,
    pub mounts: Vec<Mount>,
    pub variables: Vec<String>,
    pub network: bool,
}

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
}

pub fn create(context: &locks::Context, request: &Request) -> Result<Created> {
    request.validate()?;
    if context.fetcher.offline {
        return Err(Error::usage("locks cannot be resolved with `--offline`").hint("leave the flag out"));
    }
    let root = &context.root;
    let name = free_name(root, request)?;
    let names = lock_names(request, &name);
    let pins = [
        (&names.server, texts::server_pins(request)),
        (&names.runtime, texts::runtime_pins(request)),
        (&names.system, texts::system_pins(request)),
    ];
    // An earlier image's system and runtime are shared, and so are their layers.
    let missing: Vec<_> = pins.iter().filter(|(lock, _)| !root.join("locks").join(lock).exists()).collect();

    let scratch = context.cache.scratch()?;
    let draft = locks::Context { root: scratch.path().to_owned(), ..context.clone() };
    let definition_path = Path::new("images").join(&name).join("image.toml");
    let pins_path = |lock: &str| Path::new("locks").join(lock).join("pins.toml");
    parallel::map(&missing, missing.len(), |(lock, pins)| {
        files::write(&draft.root.join(pins_path(lock)), pins)?;
        locks::update::update_lock(&draft, lock, &[]).map_err(|error| error.within(format_args!("lock `{lock}`")))
    })?;

    let server = Locked::read(&draft.root, &names.server)?;
    let package = request.package.name();
    let mut entrypoint = match &request.start {
        Start::Entrypoint(program) => vec![program.clone()],
        Start::Program(wanted) => {
            let programs = server.programs(&context.fetcher, &package)?;
            request.package.choose_program(&programs, wanted.as_deref())?.command.clone()
        }
    };
    entrypoint.extend(request.arguments.iter().cloned());
    files::write(&draft.root.join(&definition_path), texts::definition(request, &names, &entrypoint))?;
    Definitions::read(&draft.root)?;

    let is_new_root = !root.join("images").exists();
    // The definition comes last, so that it never names a lock which is not there yet.
    for folder in ["locks", "images"] {
        Tree::read(&draft.root.join(folder))?.write(&std::path::absolute(root.join(folder))?)?;
    }
    for (name, content) in GIT_FILES {
        if is_new_root && !root.join(name).exists() {
            files::write(&root.join(name), content)?;
        }
    }
    Ok(Created {
        image: request.image.clone(),
        version: server.package_file(&package).map(|file| file.version.clone()).unwrap_or_default(),
        package,
        entrypoint,
        files: [definition_path].into_iter().chain(missing.iter().map(|(lock, _)| pins_path(lock))).collect(),
        skipped_install_scripts: server.packages_with_install_scripts(),
    })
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
        Ok(())
    }
}

/// For the image's folder and its own locks: the family, or else the family with the line.
fn free_name(root: &Path, request: &Request) -> Result<String> {
    let image = &request.image;
    if root.join("images").is_dir()
        && let Some(existing) = Definitions::read(root)?.iter().find(|definition| definition.name == *image)
    {
        return Err(Error::usage(format!("`{}` already defines `{image}`", existing.folder.display()))
            .hint("choose another name, or remove that folder and its server's lock"));
    }
    let is_free = |name: &String| {
        let LockNames { system, runtime, server } = lock_names(request, name);
        let has_own_system = !request.debian_packages.is_empty();
        let lock_exists = |lock: &str| root.join("locks").join(lock).exists();
        let is_taken = root.join("images").join(name).exists()
            || lock_exists(&server)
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
