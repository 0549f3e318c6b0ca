//! What a wheel or a source archive says of itself. Nothing in it is run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;

use catalog::python_name;
use fetch::File;
use report::{Error, Result};
use serde::{Deserialize, Serialize};
use store::archive::read_member;
use support::toml_file;
use zip::ZipArchive;

use crate::ecosystem::Program;

/// What an installer assumes of an archive that names no backend.
const DEFAULT_BACKEND: [&str; 2] = ["setuptools", "wheel"];

/// A `pyproject.toml`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
pub struct Manifest {
    build_system: Option<BuildSystem>,
    pub project: Project,
}

#[derive(Deserialize)]
struct BuildSystem {
    requires: Vec<String>,
}

/// A build backend computes what is absent.
#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
pub struct Project {
    pub requires_python: Option<String>,
    pub version: Option<String>,
    pub dependencies: Option<Vec<String>>,
    pub scripts: BTreeMap<String, String>,
}

impl Manifest {
    /// The requirements that build the package.
    pub fn backends(&self) -> Vec<String> {
        self.build_system.as_ref().map_or(DEFAULT_BACKEND.map(str::to_owned).into(), |system| system.requires.clone())
    }
}

/// An entry of uv's `dependency-metadata`.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Metadata {
    name: String,
    version: String,
    requires_dist: Vec<String>,
    requires_python: Option<String>,
    provides_extra: Vec<String>,
}

pub(super) fn is_wheel(file: &File) -> bool {
    file.file_name().ends_with(".whl")
}

/// The package's scripts, or if it has none, the modules that `python -m` can run.
pub fn programs(file: &File, path: &Path) -> Result<Vec<Program>> {
    if !is_wheel(file) {
        let mut names: BTreeSet<String> = manifest(file, path)?.project.scripts.into_keys().collect();
        names.extend(console_scripts(&egg_info(file, path, "entry_points.txt")?).map(str::to_owned));
        return Ok(names.iter().map(|name| Program::on_path(name)).collect());
    }
    let unreadable = |error| unreadable(file, error);
    let mut wheel = ZipArchive::new(fs_err::File::open(path)?).map_err(unreadable)?;
    let mut scripts = Vec::new();
    let mut modules = Vec::new();
    for index in 0..wheel.len() {
        let member = wheel.by_index(index).map_err(unreadable)?;
        let name = member.name().map_err(unreadable)?.into_owned();
        match name.split('/').collect::<Vec<_>>()[..] {
            [folder, "entry_points.txt"] if folder.ends_with(".dist-info") => {
                scripts.extend(console_scripts(&io::read_to_string(member)?).map(Program::on_path));
            }
            [folder, "scripts", script] if folder.ends_with(".data") && !script.is_empty() => {
                scripts.push(Program::on_path(script));
            }
            [module, "__main__.py"] => modules.push(Program::module(module)),
            _ => {}
        }
    }
    Ok(if scripts.is_empty() { modules } else { scripts })
}

fn console_scripts(entry_points: &str) -> impl Iterator<Item = &str> {
    let lines = entry_points.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    let section = lines.skip_while(|line| *line != "[console_scripts]").skip(1);
    section.take_while(|line| !line.starts_with('[')).filter_map(|line| Some(line.split_once('=')?.0.trim()))
}

pub(super) fn manifest(file: &File, path: &Path) -> Result<Manifest> {
    toml_file::parse(&member(file, path, |path| is_at_top(path, "pyproject.toml"))?, &file.file_name())
}

/// What a source archive needs, as the tool that packed it wrote down.
pub fn metadata(file: &File, path: &Path) -> Result<Metadata> {
    let description = member(file, path, |path| is_at_top(path, "PKG-INFO"))?;
    let values = |field: &str| -> Vec<String> {
        let head = description.lines().take_while(|line| !line.is_empty());
        head.filter_map(|line| Some(line.strip_prefix(field)?.strip_prefix(':')?.trim().to_owned())).collect()
    };
    let mut requires_dist = values("Requires-Dist");
    if requires_dist.is_empty() {
        requires_dist = egg_requirements(&egg_info(file, path, "requires.txt")?);
    }
    Ok(Metadata {
        name: file.name.clone(),
        version: file.version.clone(),
        requires_dist,
        requires_python: values("Requires-Python").pop(),
        provides_extra: values("Provides-Extra"),
    })
}

/// Older setuptools lists requirements only in this form, under headings such as `[EXTRA:MARKER]`.
fn egg_requirements(text: &str) -> Vec<String> {
    let mut requirements = Vec::new();
    let mut condition = String::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let Some(heading) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) else {
            requirements.push(format!("{line}{condition}"));
            continue;
        };
        condition = match heading.split_once(':').unwrap_or((heading, "")) {
            ("", "") => String::new(),
            ("", marker) => format!(" ; {marker}"),
            (extra, "") => format!(" ; extra == '{extra}'"),
            (extra, marker) => format!(" ; ({marker}) and extra == '{extra}'"),
        };
    }
    requirements
}

fn egg_info(file: &File, path: &Path, name: &str) -> Result<String> {
    let is_own = |folder: &str| folder.strip_suffix(".egg-info").is_some_and(|own| python_name(own) == file.name);
    member(file, path, |path| {
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
        path.ends_with(name) && is_own(&folder.to_string_lossy())
    })
}

fn is_at_top(path: &Path, name: &str) -> bool {
    path.components().count() == 2 && path.ends_with(name)
}

/// The first such file of a source archive, or an empty text.
fn member(file: &File, path: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<String> {
    let archive = fs_err::File::open(path)?;
    let mut content = Vec::new();
    if file.file_name().ends_with(".zip") {
        let mut archive = ZipArchive::new(archive).map_err(|error| unreadable(file, error))?;
        for index in 0..archive.len() {
            let mut member = archive.by_index(index).map_err(|error| unreadable(file, error))?;
            if member.enclosed_name().is_some_and(|name| is_wanted(&name)) {
                member.read_to_end(&mut content)?;
                break;
            }
        }
    } else {
        let found = read_member(flate2::read::GzDecoder::new(archive), is_wanted);
        content = found.map_err(|error| unreadable(file, error.message))?.unwrap_or_default();
    }
    Ok(String::from_utf8_lossy(&content).into_owned())
}

fn unreadable(file: &File, cause: impl Display) -> Error {
    Error::refused(format!("cannot read `{}`: {cause}", file.file_name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_of_setuptools_becomes_a_marker() {
        let text = "a>=1\r\n\n[:os_name == 'nt']\nb\n[x]\nc[d]\n[x:a or b]\ne\n";
        let expected = ["a>=1", "b ; os_name == 'nt'", "c[d] ; extra == 'x'", "e ; (a or b) and extra == 'x'"];
        assert_eq!(egg_requirements(text), expected);
    }

    #[test]
    fn only_console_scripts_are_programs() {
        let text =
            "[gui_scripts]\nwindow = a:b\n\n[console_scripts]\r\n# old = a:b\none = a:b\ntwo=a:c [x]\n\n[more]\nno = a";
        assert_eq!(console_scripts(text).collect::<Vec<_>>(), ["one", "two"]);
        assert_eq!(console_scripts("[more]\nno = a").count(), 0);
    }
}
