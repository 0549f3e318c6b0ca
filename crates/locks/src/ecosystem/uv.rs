//! The locked uv, resolving for the image's platform with none of the host's settings.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use catalog::Digest;
use report::{Error, Result};
use serde::Deserialize;
use support::{process, toml_file};

use crate::file::{File, Origin};

pub struct Uv<'a> {
    /// The folder of the resolvers' programs.
    pub tools: &'a Path,
    /// A scratch folder to work in.
    pub folder: &'a Path,
    /// `MAJOR.MINOR` of the Python that the wheels are for.
    pub python: &'a str,
    /// The oldest C library that the wheels will run on.
    pub glibc: &'a str,
}

impl Uv<'_> {
    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(self.tools.join("uv"));
        // The host's package settings must not reach a lock.
        let is_setting = |name: &str| name.starts_with("UV_") || name.starts_with("PIP_") || name == "VIRTUAL_ENV";
        for (name, _) in std::env::vars_os().filter(|(name, _)| is_setting(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command.env("XDG_CONFIG_HOME", self.folder).env("XDG_CONFIG_DIRS", self.folder).env("UV_SYSTEM_CERTS", "1");
        command
            .current_dir(self.folder)
            .args(arguments)
            .args(["--cache-dir=cache", "--python"])
            .arg(self.tools.join("python"));
        process::read(command).map_err(|error| super::blame_pins(error, &["No solution found"]))
    }

    /// What `uv pip compile` prints for `requirements`.
    pub fn compile_text(&self, requirements: &str, options: &[&str]) -> Result<String> {
        fs_err::write(self.folder.join("requirements.in"), requirements)?;
        let version = format!("--python-version={}", self.python);
        let platform = format!("--python-platform=x86_64-manylinux_{}", self.glibc.replace('.', "_"));
        self.run(&[&["pip", "compile", "requirements.in", &version, &platform], options].concat())
    }

    /// The packages that `requirements` come to.
    pub fn compile(&self, requirements: &str, options: &[&str]) -> Result<Vec<Package>> {
        #[derive(Deserialize)]
        struct PyLock {
            #[serde(default)]
            packages: Vec<Package>,
        }
        let text = self.compile_text(requirements, &[&["--format=pylock.toml"], options].concat())?;
        Ok(toml_file::parse::<PyLock>(&text, "pylock.toml")?.packages)
    }

    /// uv lists only the wheels that suit the platform. A compiled one is preferred, and source is the last resort.
    pub fn best_file(&self, package: &Package, is_allowed: impl Fn(&File) -> bool) -> Result<File> {
        let mut wheels: Vec<&Artifact> = package.wheels.iter().collect();
        wheels.sort_by_key(|wheel| (wheel.url.ends_with("-any.whl"), wheel.url.rsplit('/').next()));
        let mut files = wheels.into_iter().chain(&package.sdist).filter_map(|artifact| package.file(artifact));
        files.find(is_allowed).ok_or_else(|| {
            let Package { name, version, .. } = package;
            Error::refused(format!("`{name}` {version} has no file for Python {} on Linux", self.python))
        })
    }
}

#[derive(Deserialize)]
pub struct Package {
    name: String,
    version: String,
    sdist: Option<Artifact>,
    #[serde(default)]
    wheels: Vec<Artifact>,
}

#[derive(Deserialize)]
struct Artifact {
    url: String,
    hashes: BTreeMap<String, String>,
}

impl Package {
    pub fn source_archive(&self) -> Option<File> {
        self.file(self.sdist.as_ref()?)
    }

    fn file(&self, artifact: &Artifact) -> Option<File> {
        let path = &artifact.url[artifact.url.find("/packages/")? + 1..];
        let hash = Digest::from_hex(artifact.hashes.get("sha256")?).ok()?;
        Some(File::new(Origin::Pypi, &self.name, &self.version, path, hash))
    }
}

/// A line of a requirements file that admits this file alone.
pub fn hashed_requirement(file: &File) -> String {
    format!("{}=={} --hash={}\n", file.name, file.version, file.hash)
}
