//! Ordinary Python requirements, which uv resolves to one file for each package.

pub(super) mod archive;
mod newest;
mod requirement;

use std::collections::BTreeMap;
use std::path::Path;

use catalog::python_name;
use context::Context;
use fetch::{Fetcher, File, Origin, Role};
use report::{Error, Kind, Result};
use serde::{Deserialize, Serialize};
use store::tree;

use self::requirement::Requirement;
use crate::ecosystem::uv::{Uv, hashed_requirement};
use crate::ecosystem::{Contents, Resolution};

pub use archive::programs;

pub const DEFAULT_PYTHON: &str = "3.13";
/// The newest that uv knows. Debian 13 has 2.41.
pub const DEFAULT_GLIBC: &str = "2.40";
const CHECK_NAMES: &str = "check each name and version, and that the packages support this Python";
const WHEELS_ONLY: &str = "--only-binary=:all:";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Pins {
    /// `MAJOR.MINOR` of the Python that the wheels are for.
    python: Option<String>,
    /// The oldest C library that the wheels will run on.
    glibc: Option<String>,
    #[serde(default)]
    source_archives: SourceArchives,
    /// `NAME` or `NAME[EXTRA]`, and its versions.
    dependencies: BTreeMap<String, String>,
}

/// The packages that the image's build may build from their source.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "a list of packages, `true` or `false`")]
enum SourceArchives {
    /// With `true`, that is every package which has no wheel.
    Any(bool),
    Named(Vec<String>),
}

impl Default for SourceArchives {
    fn default() -> Self {
        Self::Any(false)
    }
}

impl SourceArchives {
    fn admit(&self, package: &str) -> bool {
        match self {
            Self::Any(is_admitted) => *is_admitted,
            Self::Named(names) => names.iter().any(|name| python_name(name) == package),
        }
    }

    fn options_for_uv(&self) -> Vec<String> {
        let named = match self {
            Self::Any(true) => return Vec::new(),
            Self::Any(false) => &[][..],
            Self::Named(names) => names,
        };
        named.iter().map(|name| format!("--no-binary={name}")).chain([WHEELS_ONLY.to_owned()]).collect()
    }
}

impl Pins {
    pub fn python(&self) -> &str {
        self.python.as_deref().unwrap_or(DEFAULT_PYTHON)
    }

    /// The versions that are written for a package, which is named in its normal form.
    pub fn requirement(&self, name: &str) -> Option<&str> {
        let is_for_it = |package: &str| Requirement::new(package, "*").is_ok_and(|found| found.name == name);
        self.dependencies.iter().find(|(package, _)| is_for_it(package)).map(|(_, versions)| versions.as_str())
    }

    fn requirements(&self) -> Result<Vec<Requirement>> {
        self.dependencies.iter().map(|(package, versions)| Requirement::new(package, versions)).collect()
    }
}

pub fn resolve(context: &Context, tools: &Path, pins: &Pins, held: &[File]) -> Result<Resolution> {
    let pinned = pins.requirements()?;
    let mut requirements: String = pinned.iter().map(|requirement| format!("{requirement}\n")).collect();
    let uv = Uv::new(context, tools, pins.python(), pins.glibc.as_deref().unwrap_or(DEFAULT_GLIBC))?;
    let kinds = pins.source_archives.options_for_uv();
    let kinds: &[&str] = &kinds.iter().map(String::as_str).collect::<Vec<_>>();
    let held_packages = held.iter().filter(|file| file.role == Role::Package);
    let choose = |requirements: &str| choose_files(&uv, requirements, held_packages.clone(), kinds);

    let mut files = choose(&requirements).map_err(|error| explain(error, CHECK_NAMES))?;
    // uv passes over a version that it cannot resolve, and says why only when it is asked for that very one.
    let mut objections = Vec::new();
    for pin in pinned.iter().filter(|pin| !held.iter().any(|file| file.name == pin.name)) {
        let name = &pin.name;
        let chosen = files.iter().find(|file| file.name == *name).map_or("", |file| &file.version);
        let links = context.fetcher.page(Origin::Pypi, name)?.links();
        let offered = links.iter().filter(|link| !link.is_yanked).map(|link| link.url.path());
        let Some(newest) = newest::later_than(chosen, &pin.comparisons(), offered) else { continue };
        let with_newest = format!("{requirements}{name}=={newest}\n");
        match choose(&with_newest) {
            Ok(newer) => (requirements, files) = (with_newest, newer),
            Err(error) if error.kind == Kind::Usage => {
                let hint = format!(
                    "pin `{name}=={chosen}` if that will do, or choose another Python with `--runtime` of `new` or \
                     `python` under `[pypi]`"
                );
                let problem = format!("`{name}` resolves to {chosen}, and not to the newest, {newest}");
                objections.push(explain(error, &hint).within(problem));
            }
            Err(error) => return Err(error),
        }
    }
    if let SourceArchives::Named(names) = &pins.source_archives {
        let locked = || files.iter().map(|file| file.name.as_str());
        if let Some(name) = names.iter().find(|name| !locked().any(|locked| locked == python_name(name))) {
            return Err(Error::unknown("package", name, locked()).within("`source-archives`"));
        }
    }
    files.extend(backends_of_archives(context, &uv, &files, held)?);
    Ok(Resolution { files, objections, ..Resolution::default() })
}

/// Chooses what builds the source archives among `files`.
pub fn backends_of_archives(context: &Context, uv: &Uv<'_>, files: &[File], held: &[File]) -> Result<Vec<File>> {
    let archives: Vec<File> = files.iter().filter(|file| !archive::is_wheel(file)).cloned().collect();
    context.fetcher.fetch("source archives", &archives, None)?;
    let mut tools = Vec::new();
    // One by one, since two archives may want two versions of a backend.
    for file in &archives {
        let requirements = archive::manifest(file, &context.fetcher.path(file)?)?.backends();
        let chosen = backends(uv, &requirements, held);
        tools.extend(chosen.map_err(|error| error.within(format_args!("what builds `{}`", file.name)))?);
    }
    Ok(tools)
}

pub fn backends(uv: &Uv<'_>, requirements: &[String], held: &[File]) -> Result<Vec<File>> {
    let held_tools = held.iter().filter(|file| file.role == Role::Tool);
    let tools = choose_files(uv, &requirements.join("\n"), held_tools, &[WHEELS_ONLY])?;
    Ok(tools.into_iter().map(|tool| tool.with_role(Role::Tool)).collect())
}

/// The versions of `held` stay unless the requirements rule them out.
fn choose_files<'a>(
    uv: &Uv<'_>,
    requirements: &str,
    held: impl Iterator<Item = &'a File>,
    options: &[&str],
) -> Result<Vec<File>> {
    // uv prefers what its output file already has.
    let preferred: String = held.map(|file| format!("{}=={}\n", file.name, file.version)).collect();
    fs_err::write(uv.folder.join("resolved.txt"), preferred)?;
    let resolved = uv.compile_text(requirements, &[&["--output-file=resolved.txt"], options].concat())?;
    let packages = uv.compile(&resolved, &[&["--no-deps"], options].concat())?;
    packages.iter().map(|package| uv.best_file(package, |_| true)).collect()
}

fn explain(error: Error, hint: &str) -> Error {
    if error.message.contains("no usable wheels") {
        return error.hint(
            "to build a package from its source, name it in `--compile` of `new`, or in `source-archives` under \
             `[pypi]`; `--source-archives` admits all that need no compiler",
        );
    }
    if error.hint.is_some() { error } else { error.hint(hint) }
}

pub fn has_source_archive(files: &[File]) -> bool {
    files.iter().any(|file| file.origin == Origin::Pypi && !archive::is_wheel(file))
}

pub fn check(pins: &Pins, locked: Contents<'_>) -> Result<()> {
    for requirement in pins.requirements()? {
        if !locked.with_role(Role::Package).any(|file| file.name == requirement.name) {
            return Err(Error::refused(format!("the pinned package `{}` has no file", requirement.name)));
        }
    }
    let is_admitted = |file: &File| {
        file.origin == Origin::Pypi && (archive::is_wheel(file) || pins.source_archives.admit(&file.name))
    };
    match locked.files.iter().find(|file| !is_admitted(file)) {
        Some(file) => Err(Error::refused(format!("`{}` is not a wheel from the index", file.file_name()))),
        None => Ok(()),
    }
}

pub fn stage(locked: Contents<'_>, fetcher: &Fetcher, folder: &Path) -> Result<()> {
    fetcher.link_all(locked.with_role(Role::Package), &folder.join("packages"))?;
    fetcher.link_all(locked.with_role(Role::Tool), &folder.join("tools"))?;
    let requirements: String = locked.with_role(Role::Package).map(hashed_requirement).collect();
    tree::put(&folder.join("requirements.txt"), requirements, false)
}
