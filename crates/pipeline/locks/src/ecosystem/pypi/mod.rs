//! Ordinary Python requirements, which uv resolves to one file for each package.

pub(super) mod archive;
mod newest;
mod requirement;

use std::collections::BTreeMap;
use std::path::Path;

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
const DEFAULT_GLIBC: &str = "2.40";
const CHECK_NAMES: &str = "check each name and version, and that the packages support this Python";
const WHEELS_ONLY: &str = "--only-binary=:all:";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Pins {
    /// `MAJOR.MINOR` of the Python that the wheels are for.
    python: Option<String>,
    /// The oldest C library that the wheels will run on.
    glibc: Option<String>,
    /// Admits packages that have no wheel, which the image's build then builds.
    #[serde(default)]
    source_archives: bool,
    /// `NAME` or `NAME[EXTRA]`, and its versions.
    dependencies: BTreeMap<String, String>,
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
    let kinds: &[&str] = if pins.source_archives { &[] } else { &[WHEELS_ONLY] };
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
    let archives: Vec<File> = files.iter().filter(|file| !archive::is_wheel(file)).cloned().collect();
    context.fetcher.fetch("source archives", &archives, None)?;
    // One by one, since two archives may want two versions of a backend.
    for file in &archives {
        let backends = archive::build_requirements(file, &context.fetcher.path(file)?)?.join("\n");
        let held_tools = held.iter().filter(|file| file.role == Role::Tool);
        let tools = choose_files(&uv, &backends, held_tools, &[WHEELS_ONLY])
            .map_err(|error| error.within(format_args!("what builds `{}`", file.name)))?;
        files.extend(tools.into_iter().map(|tool| tool.with_role(Role::Tool)));
    }
    Ok(Resolution { files, objections, ..Resolution::default() })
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
            "to build a package from its source, set `source-archives = true` under `[pypi]`, or give `new` \
             `--source-archives`",
        );
    }
    if error.hint.is_some() { error } else { error.hint(hint) }
}

pub fn builds_from_source(locked: Contents<'_>) -> bool {
    !locked.files.iter().all(archive::is_wheel)
}

pub fn check(pins: &Pins, locked: Contents<'_>) -> Result<()> {
    for requirement in pins.requirements()? {
        if !locked.with_role(Role::Package).any(|file| file.name == requirement.name) {
            return Err(Error::refused(format!("the pinned package `{}` has no file", requirement.name)));
        }
    }
    let is_admitted = |file: &File| file.origin == Origin::Pypi && (pins.source_archives || archive::is_wheel(file));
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
