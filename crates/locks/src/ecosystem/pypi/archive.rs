//! What a wheel or a source archive says of itself. Nothing in it is run.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use report::{Error, Result};
use serde::Deserialize;
use store::archive::read_member;
use support::toml_file;
use zip::ZipArchive;

use crate::ecosystem::Program;
use crate::file::File;

/// What pip assumes of an archive that names no backend.
const DEFAULT_BACKEND: [&str; 2] = ["setuptools", "wheel"];

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
struct Manifest {
    build_system: Option<BuildSystem>,
    project: Project,
}

#[derive(Deserialize)]
struct BuildSystem {
    requires: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Project {
    scripts: BTreeMap<String, String>,
}

pub(super) fn is_wheel(file: &File) -> bool {
    file.file_name().ends_with(".whl")
}

pub(super) fn build_requirements(file: &File, path: &Path) -> Result<Vec<String>> {
    match manifest(file, path)?.build_system {
        Some(system) => Ok(system.requires),
        None => Ok(DEFAULT_BACKEND.map(str::to_owned).into()),
    }
}

/// The package's scripts, or if it has none, the modules that `python -m` can run.
pub fn programs(file: &File, path: &Path) -> Result<Vec<Program>> {
    if !is_wheel(file) {
        return Ok(manifest(file, path)?.project.scripts.keys().map(|name| Program::on_path(name)).collect());
    }
    let unreadable = |error| Error::refused(format!("cannot read `{}`: {error}", file.file_name()));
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
            [module, "__main__.py"] => {
                let command = ["python", "-m", module].map(str::to_owned).into();
                modules.push(Program { name: module.to_owned(), command });
            }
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

fn manifest(file: &File, path: &Path) -> Result<Manifest> {
    if !file.file_name().ends_with(".tar.gz") {
        return Ok(Manifest::default());
    }
    let archive = flate2::read::GzDecoder::new(fs_err::File::open(path)?);
    match read_member(archive, |path| path.components().count() == 2 && path.ends_with("pyproject.toml"))? {
        Some(content) => toml_file::parse(&String::from_utf8_lossy(&content), &file.file_name()),
        None => Ok(Manifest::default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_console_scripts_are_programs() {
        let text =
            "[gui_scripts]\nwindow = a:b\n\n[console_scripts]\r\n# old = a:b\none = a:b\ntwo=a:c [x]\n\n[more]\nno = a";
        assert_eq!(console_scripts(text).collect::<Vec<_>>(), ["one", "two"]);
        assert_eq!(console_scripts("[more]\nno = a").count(), 0);
    }
}
