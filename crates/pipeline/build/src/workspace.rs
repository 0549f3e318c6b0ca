//! The Cargo workspace around the root, for images that compile one of its crates or are checked by its programs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use cargo_metadata::{DependencyKind, Message, Metadata, MetadataCommand, Package};
use catalog::Digest;
use locks::{CargoLock, File};
use report::{Error, Result, files};
use store::tree::{self, Tree};
use support::{process, toml_file};
use xshell::cmd;

use crate::context::Context;

const SOURCE_PARTS: [&str; 2] = ["src", "build.rs"];

pub struct Workspace {
    metadata: Metadata,
    lock: CargoLock,
    read: Mutex<BTreeMap<String, Result<Crate>>>,
}

/// A member on its own, so that nothing else in the workspace can change what it compiles to.
#[derive(Debug, Clone)]
pub struct Crate {
    pub name: String,
    pub version: String,
    pub source: Tree,
    pub dependencies: Vec<File>,
}

impl Crate {
    pub fn digest(&self) -> Digest {
        tree::key(&(self.source.digest(), self.dependencies.iter().map(|file| file.hash).collect::<Vec<_>>()))
    }
}

impl Workspace {
    pub fn open(root: &Path) -> Result<Self> {
        let metadata =
            MetadataCommand::new().manifest_path(root.join("Cargo.toml")).no_deps().exec().map_err(|error| {
                Error::usage(format!("cannot read the Cargo workspace in `{}`: {error}", root.display()))
                    .hint("`workspace-crate` and `workspace-programs` need one")
            })?;
        let lock = CargoLock::parse(&fs_err::read_to_string(metadata.workspace_root.join("Cargo.lock"))?)?;
        Ok(Self { metadata, lock, read: Mutex::default() })
    }

    /// The folders of all members.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.metadata.packages.iter().map(folder_of)
    }

    /// What [`Workspace::standalone`] reads.
    pub fn paths_of(&self, name: &str) -> Result<Vec<PathBuf>> {
        let folder = folder_of(self.member(name)?);
        let own = SOURCE_PARTS.iter().chain(&["Cargo.toml"]).map(|part| folder.join(part));
        Ok(own.chain([self.metadata.workspace_root.join("Cargo.lock").into()]).collect())
    }

    fn member(&self, name: &str) -> Result<&Package> {
        let members = &self.metadata.packages;
        (members.iter().find(|package| *package.name == name)).ok_or_else(|| {
            Error::unknown("workspace package", name, members.iter().map(|package| package.name.as_str()))
        })
    }

    /// As it was when it was first asked for.
    pub fn standalone(&self, name: &str) -> Result<Crate> {
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        read.entry(name.to_owned()).or_insert_with(|| self.read_member(name)).clone()
    }

    fn read_member(&self, name: &str) -> Result<Crate> {
        let member = self.member(name)?;
        let mut manifest: toml::Table = toml_file::read(member.manifest_path.as_std_path())?;
        manifest.retain(|key, _| !["lints", "dev-dependencies"].contains(&key));
        let mut source = Tree::default();
        for part in SOURCE_PARTS.into_iter().filter(|part| folder_of(member).join(part).exists()) {
            source.add(&folder_of(member).join(part), Path::new(part))?;
        }
        source.insert("Cargo.toml", manifest.to_string());
        let from_registry = member.dependencies.iter().filter(|dependency| dependency.path.is_none());
        let for_build = from_registry.filter(|dependency| dependency.kind != DependencyKind::Development);
        let direct: Vec<&str> = for_build.map(|dependency| dependency.name.as_str()).collect();
        Ok(Crate {
            name: name.to_owned(),
            version: member.version.to_string(),
            source,
            dependencies: self.lock.needed_by(name, &direct)?,
        })
    }

    /// A hash of everything that the programs of these members are compiled from.
    pub fn sources_digest(&self, names: &[String]) -> Result<Digest> {
        let mut pending: Vec<&str> = names.iter().map(String::as_str).collect();
        let mut digests = BTreeMap::new();
        while let Some(name) = pending.pop() {
            if digests.insert(name, self.standalone(name)?.digest()).is_none() {
                let used = self
                    .member(name)?
                    .dependencies
                    .iter()
                    .filter(|dependency| dependency.kind != DependencyKind::Development);
                pending.extend(
                    used.filter(|dependency| dependency.path.is_some()).map(|dependency| dependency.name.as_str()),
                );
            }
        }
        Ok(tree::key(&digests))
    }
}

fn folder_of(package: &Package) -> PathBuf {
    package.manifest_path.with_file_name("").into()
}

/// Compiles the programs of these packages of the workspace at `root` for the host. Gives the folder with their copies.
pub fn build_programs(context: &Context, root: &Path, packages: &[String]) -> Result<PathBuf> {
    let folder = context.outputs.programs();
    if packages.is_empty() {
        return Ok(folder);
    }
    let _task = context.progress.quiet_task(format!("compiling `{}`", packages.join("`, `")));
    let sh = process::shell()?;
    sh.change_dir(root);
    let selection = packages.iter().map(|package| format!("--package={package}"));
    let offline = context.fetcher.offline.then_some("--offline");
    let messages = process::read(
        cargo(&sh)
            .args(["build", "--locked", "--message-format=json-render-diagnostics"])
            .args(offline)
            .args(selection),
    )?;
    for message in Message::parse_stream(messages.as_bytes()) {
        let Message::CompilerArtifact(cargo_metadata::Artifact { executable: Some(built), .. }) = message? else {
            continue;
        };
        let copy = folder.join(built.file_name().unwrap_or_default());
        if !copy.exists() || Digest::of_file(&copy)? != Digest::of_file(built.as_std_path())? {
            let temporary = files::temporary_in(&folder)?;
            fs_err::copy(&built, temporary.path())?;
            files::persist(temporary, &copy)?;
        }
    }
    Ok(folder)
}

/// Cargo, without the variables that `cargo run` gave this process. Build scripts watch some of them, and would
/// compile again each time they came and went.
pub fn cargo(sh: &xshell::Shell) -> xshell::Cmd<'_> {
    let is_from_cargo_run = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    let names = std::env::vars_os().map(|(name, _)| name).filter(|name| is_from_cargo_run(&name.to_string_lossy()));
    let program = std::env::var_os("CARGO").unwrap_or("cargo".into());
    names.fold(cmd!(sh, "{program}"), xshell::Cmd::env_remove)
}
