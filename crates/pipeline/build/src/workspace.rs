//! The Cargo workspace around the root, for images that compile one of its crates or are checked by its programs.

mod manifests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use cargo_metadata::{Dependency, DependencyKind, Message, Metadata, MetadataCommand, Package};
use catalog::Ecosystem;
use context::Context;
use fetch::File;
use locks::CargoLock;
use names::Digest;
use report::{Error, Result, files};
use store::tree::{self, Tree};
use support::{process, toml_file};
use xshell::cmd;

use manifests::Manifests;

const SOURCE_PARTS: [&str; 2] = ["src", "build.rs"];

pub struct Workspace {
    metadata: Metadata,
    lock: CargoLock,
    read: Mutex<BTreeMap<String, Result<Crate>>>,
}

/// A member with its path dependencies alone, so that nothing else in the workspace can change what it compiles to.
#[derive(Debug, Clone)]
pub struct Crate {
    pub name: String,
    pub package: catalog::Package,
    /// These are the members that it depends on.
    pub libraries: Vec<catalog::Package>,
    pub source: Tree,
    /// These are the registry's crates that the workspace locks for it and its libraries.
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

    /// The files and folders that [`Workspace::standalone`] reads.
    pub fn paths_of(&self, name: &str) -> Result<Vec<PathBuf>> {
        let mut paths = vec![self.file("Cargo.toml"), self.file("Cargo.lock")];
        for member in self.with_path_dependencies(name)? {
            paths.extend(SOURCE_PARTS.iter().chain(&["Cargo.toml"]).map(|part| folder_of(member).join(part)));
        }
        Ok(paths)
    }

    /// Gives the crate as it was when it was first asked for.
    pub fn standalone(&self, name: &str) -> Result<Crate> {
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        read.entry(name.to_owned()).or_insert_with(|| self.read_crate(name)).clone()
    }

    /// A hash of everything that the programs of these members are compiled from.
    pub fn sources_digest(&self, names: &[String]) -> Result<Digest> {
        let digests = names.iter().map(|name| Ok((name, self.standalone(name)?.digest())));
        Ok(tree::key(&digests.collect::<Result<BTreeMap<_, _>>>()?))
    }

    fn programs_of(&self, names: &[String]) -> Result<Vec<String>> {
        let members: Vec<&Package> = names.iter().map(|name| self.member(name)).collect::<Result<_>>()?;
        let targets = members.into_iter().flat_map(|member| &member.targets);
        Ok(targets.filter(|target| target.is_bin()).map(|target| target.name.clone()).collect())
    }

    fn member(&self, name: &str) -> Result<&Package> {
        let members = &self.metadata.packages;
        members
            .iter()
            .find(|member| *member.name == name)
            .ok_or_else(|| Error::unknown("workspace package", name, members.iter().map(|member| member.name.as_str())))
    }

    fn read_crate(&self, name: &str) -> Result<Crate> {
        let members = self.with_path_dependencies(name)?;
        let (own, libraries) = (members[0], &members[1..]);
        let mut source = Tree::default();
        let mut manifests = Manifests::new(toml_file::read(&self.file("Cargo.toml"))?);
        for library in libraries {
            let folder = manifests::library_folder(&library.name);
            add_source(&mut source, library, &folder)?;
            let manifest = toml_file::read(library.manifest_path.as_std_path())?;
            source.insert(folder.join("Cargo.toml"), manifests.of_library(manifest).to_string());
        }
        add_source(&mut source, own, Path::new(""))?;
        source.insert("Cargo.toml", manifests.of_root(toml_file::read(own.manifest_path.as_std_path())?).to_string());

        let from_registry = members.iter().flat_map(|member| {
            let direct = build_dependencies(member).filter(|dependency| dependency.path.is_none());
            direct.map(|dependency| (member.name.as_str(), dependency.name.as_str()))
        });
        Ok(Crate {
            name: name.to_owned(),
            package: inventory_entry(own),
            libraries: libraries.iter().copied().map(inventory_entry).collect(),
            source,
            dependencies: self.lock.needed_by(&from_registry.collect::<Vec<_>>())?,
        })
    }

    /// The member comes first, and then each member that it is built from, however indirectly.
    fn with_path_dependencies(&self, name: &str) -> Result<Vec<&Package>> {
        let members = &self.metadata.packages;
        let own = self.member(name)?;
        let mut found = vec![own];
        let mut pending = vec![own];
        while let Some(user) = pending.pop() {
            for path in build_dependencies(user).filter_map(|dependency| dependency.path.as_ref()) {
                let library = members.iter().find(|member| folder_of(member) == *path).ok_or_else(|| {
                    Error::usage(format!("`{}` depends on `{path}`, which is no member of the workspace", user.name))
                        .hint("make it a member, or take it from the registry")
                })?;
                if !found.contains(&library) {
                    found.push(library);
                    pending.push(library);
                }
            }
        }
        Ok(found)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.metadata.workspace_root.join(name).into()
    }
}

fn build_dependencies(member: &Package) -> impl Iterator<Item = &Dependency> {
    member.dependencies.iter().filter(|dependency| dependency.kind != DependencyKind::Development)
}

fn add_source(source: &mut Tree, member: &Package, staged_folder: &Path) -> Result<()> {
    let folder = folder_of(member);
    let mut parts = SOURCE_PARTS.into_iter().filter(|part| folder.join(part).exists());
    parts.try_for_each(|part| source.add(&folder.join(part), &staged_folder.join(part)))
}

fn inventory_entry(member: &Package) -> catalog::Package {
    let (name, version) = (member.name.to_string(), member.version.to_string());
    catalog::Package { ecosystem: Ecosystem::Cargo, name, version, build: None }
}

fn folder_of(package: &Package) -> PathBuf {
    package.manifest_path.with_file_name("").into()
}

/// Compiles the programs of these packages for the host. Gives the folder with their copies.
pub fn build_programs(context: &Context, packages: &[String]) -> Result<PathBuf> {
    let folder = context.outputs.programs();
    let programs = match packages {
        [] => Vec::new(),
        _ => Workspace::open(&context.root)?.programs_of(packages)?,
    };
    if programs.is_empty() {
        return Ok(folder);
    }
    let _task = context.progress.quiet_task(format!("compiling `{}`", packages.join("`, `")));
    let sh = process::shell()?;
    sh.change_dir(&context.root);
    // Features are those of the whole workspace, so that what `cargo xtask` has compiled serves here too.
    let selection = programs.iter().map(|program| format!("--bin={program}"));
    let offline = context.fetcher.offline.then_some("--offline");
    let messages = process::read(
        cargo(&sh)
            .args(["build", "--locked", "--workspace", "--message-format=json-render-diagnostics"])
            .args(offline)
            .args(selection),
    )?;
    for message in Message::parse_stream(messages.as_bytes()) {
        let Message::CompilerArtifact(cargo_metadata::Artifact { executable: Some(built), .. }) = message? else {
            continue;
        };
        copy_program(built.as_std_path(), &folder.join(built.file_name().unwrap_or_default()))?;
    }
    Ok(folder)
}

/// The copy is replaced in one step, since it may be running.
pub fn copy_program(program: &Path, copy: &Path) -> Result<()> {
    if copy.exists() && Digest::of_file(copy)? == Digest::of_file(program)? {
        return Ok(());
    }
    let temporary = files::temporary_in(copy.parent().unwrap_or(copy))?;
    fs_err::copy(program, temporary.path())?;
    files::persist(temporary, copy)
}

/// Cargo, without the variables that `cargo run` gave this process. Build scripts watch some of them, and would
/// compile again each time they came and went.
pub fn cargo(sh: &xshell::Shell) -> xshell::Cmd<'_> {
    let is_from_cargo_run = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    let names = std::env::vars_os().map(|(name, _)| name).filter(|name| is_from_cargo_run(&name.to_string_lossy()));
    let program = std::env::var_os("CARGO").unwrap_or("cargo".into());
    names.fold(cmd!(sh, "{program}"), xshell::Cmd::env_remove)
}
