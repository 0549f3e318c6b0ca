//! Lets uv make the effective lock from the upstream lock and the patch, and picks one file for each package.

use std::path::Path;
use std::process::Command;

use catalog::Digest;
use report::{Error, Result};
use serde::Deserialize;
use store::archive::read_top_level;
use support::{process, toml_file};

use super::uv_lock::UvLock;
use super::{EFFECTIVE_LOCK, PATCH, Pins, Source, UPSTREAM_LOCK, patch};
use crate::context::Context;
use crate::ecosystem::Resolution;
use crate::file::{File, Origin, Role};

pub fn resolve(context: &Context, tools: &Path, pins: &Pins, folder: &Path, held: &[File]) -> Result<Resolution> {
    if !folder.join(PATCH).exists() {
        return Err(Error::usage(format!("there is no `{}`", folder.join(PATCH).display()))
            .hint("create it; an empty file keeps the project's own pins"));
    }
    let scratch = context.cache.scratch()?;
    let uv = Uv { tools, folder: scratch.path(), pins };
    let mut source = source_file(context, &uv)?.with_role(Role::Source);
    context.fetcher.fetch(&pins.name, std::slice::from_ref(&source), None)?;
    let archive = context.fetcher.path(&source)?;

    let upstream = read_top_level(&archive, "uv.lock")?;
    let patch = fs_err::read(folder.join(PATCH))?;
    let manifest = patch::apply(&String::from_utf8_lossy(&read_top_level(&archive, "pyproject.toml")?), &patch)?;
    fs_err::write(uv.folder.join("pyproject.toml"), manifest)?;
    fs_err::write(uv.folder.join("uv.lock"), &upstream)?;
    uv.run(&["lock"])?;
    let effective = fs_err::read(uv.folder.join("uv.lock"))?;
    let parsed = UvLock::parse(&effective, EFFECTIVE_LOCK)?;
    source.version = parsed.versions(&pins.name);

    let mut files = vec![source];
    let runtime = uv.run(&["export", "--locked", "--no-dev", "--no-emit-project", "--no-hashes"])?;
    for package in uv.compile(&runtime, &["--no-deps"])? {
        files.push(package.best_file(pins, |file| parsed.has(file))?);
    }
    let held =
        held.iter().filter(|file| file.role == Role::Tool).map(|file| format!("{}=={}\n", file.name, file.version));
    fs_err::write(uv.folder.join("held.txt"), held.collect::<String>())?;
    for package in uv.compile(&pins.build_tools.join("\n"), &["--only-binary=:all:", "--constraints=held.txt"])? {
        files.push(package.best_file(pins, |_| true)?.with_role(Role::Tool));
    }
    let documents = [(UPSTREAM_LOCK, upstream), (PATCH, patch), (EFFECTIVE_LOCK, effective)];
    Ok(Resolution { files, documents: documents.map(|(name, content)| (name.to_owned(), content)).into() })
}

fn source_file(context: &Context, uv: &Uv<'_>) -> Result<File> {
    let name = &uv.pins.name;
    match &uv.pins.source {
        Source::Git { repository, commit } => {
            let path = format!("{repository}#{commit}");
            Ok(File::new(Origin::Git, name, commit, &path, context.fetcher.archive_commit(&path)?))
        }
        Source::Release { version, hash } => {
            let packages = uv.compile(&format!("{name}=={version}"), &["--no-deps"])?;
            let file = packages.iter().find_map(|package| package.file(package.sdist.as_ref()?));
            let file = file.ok_or_else(|| Error::refused(format!("`{name}` {version} has no source archive")))?;
            if file.hash != (*hash).into() {
                return Err(Error::mismatch(format!("the index has another source for `{name}`"), hash, file.hash)
                    .hint("check the hash with the project's makers, then correct `pins.toml`"));
            }
            Ok(file)
        }
    }
}

struct Uv<'a> {
    tools: &'a Path,
    folder: &'a Path,
    pins: &'a Pins,
}

impl Uv<'_> {
    fn run(&self, arguments: &[&str]) -> Result<String> {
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
        process::read(command)
    }

    /// The packages that `requirements` come to on the image's platform.
    fn compile(&self, requirements: &str, options: &[&str]) -> Result<Vec<Package>> {
        #[derive(Deserialize)]
        struct PyLock {
            #[serde(default)]
            packages: Vec<Package>,
        }
        fs_err::write(self.folder.join("requirements.in"), requirements)?;
        let version = format!("--python-version={}", self.pins.python);
        let platform = format!("--python-platform=x86_64-manylinux_{}", self.pins.glibc.replace('.', "_"));
        let arguments = ["pip", "compile", "requirements.in", "--format=pylock.toml", &version, &platform];
        let lock: PyLock = toml_file::parse(&self.run(&[&arguments, options].concat())?, "pylock.toml")?;
        Ok(lock.packages)
    }
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    sdist: Option<Artifact>,
    #[serde(default)]
    wheels: Vec<Artifact>,
}

#[derive(Deserialize)]
struct Artifact {
    url: String,
    hashes: std::collections::BTreeMap<String, String>,
}

impl Package {
    fn file(&self, artifact: &Artifact) -> Option<File> {
        let path = &artifact.url[artifact.url.find("/packages/")? + 1..];
        let hash = Digest::from_hex(artifact.hashes.get("sha256")?).ok()?;
        Some(File::new(Origin::Pypi, &self.name, &self.version, path, hash))
    }

    /// uv lists only the wheels that suit the platform. A compiled one is preferred, and source is the last resort.
    fn best_file(&self, pins: &Pins, is_allowed: impl Fn(&File) -> bool) -> Result<File> {
        let mut wheels: Vec<&Artifact> = self.wheels.iter().collect();
        wheels.sort_by_key(|wheel| (wheel.url.ends_with("-any.whl"), wheel.url.rsplit('/').next()));
        let mut files = wheels.into_iter().chain(&self.sdist).filter_map(|artifact| self.file(artifact));
        files.find(is_allowed).ok_or_else(|| {
            Error::refused(format!("`{}` {} has no file for Python {} on Linux", self.name, self.version, pins.python))
        })
    }
}
