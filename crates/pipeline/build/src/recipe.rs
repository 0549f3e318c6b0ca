//! The files of a recipe's components, from `recipes/`.

use definitions::RecipeLayer::{self, *};
use locks::{Language, Locked};
use report::{Error, Result};
use store::tree::Tree;

pub(crate) fn files(layer: RecipeLayer, has_compiler: bool) -> Tree {
    let script = match layer {
        System => include_str!("../recipes/system.sh"),
        Python => include_str!("../recipes/python.sh"),
        PythonServer | PythonDependencies => include_str!("../recipes/python-server.sh"),
        PythonProject => include_str!("../recipes/python-project.sh"),
        Node => include_str!("../recipes/node.sh"),
        NodeServer | NodeDependencies => include_str!("../recipes/node-server.sh"),
        NodeProject => include_str!("../recipes/node-project.sh"),
        RustProject => include_str!("../recipes/rust-project.sh"),
        Service => include_str!("../recipes/service.sh"),
    };
    let uses_npm = matches!(layer, NodeServer | NodeDependencies | NodeProject);
    let before = if has_compiler { include_str!("../recipes/compiler.sh") } else { "" };
    let after = if has_compiler && uses_npm { include_str!("../recipes/addons.sh") } else { "" };
    let mut files = Tree::default();
    files.insert("Dockerfile", include_str!("../recipes/Dockerfile"));
    files.insert("build.sh", [before, script, after].concat());
    if uses_npm {
        files.insert("install.cjs", include_str!("../recipes/install.cjs"));
    }
    if layer == NodeProject {
        files.insert("project.cjs", include_str!("../recipes/project.cjs"));
    }
    if layer == RustProject {
        let installer = include_str!("../../../../images/rust-builder/toolchain/cargo-install-offline");
        files.insert("cargo-install-offline", installer);
    }
    files
}

/// Refuses locks that the layer's script cannot work with, which it would say only in a shell's words.
/// Each lock comes with its role.
pub(crate) fn check<'a>(
    layer: RecipeLayer,
    (role, installed): (&str, &Locked),
    tools: impl Iterator<Item = (&'a str, &'a Locked)>,
) -> Result<()> {
    let (kinds, packages): (&[&str], &[&str]) = match layer {
        System => (&["debian"], &["base-files", "coreutils", "dash", "dpkg"]),
        Python => (&["conda"], &["python"]),
        PythonServer => (&["pypi"], &[]),
        Node => (&["conda"], &["nodejs"]),
        NodeServer => (&["npm"], &[]),
        PythonDependencies | PythonProject | NodeDependencies | NodeProject | RustProject => (&["project"], &[]),
        Service => (&["conda", "debian"], &[]),
    };
    check_lock(role, installed, kinds, packages)?;
    for (role, tool) in tools {
        match role {
            "compiler" => check_lock(role, tool, &["debian"], &["g++", "make", "mawk"])?,
            "runtime" => {
                check_lock(role, tool, &["conda"], installed.language().map(Language::conda_package).as_slice())?;
                check_runtime(installed, tool)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Refuses a server's lock that was resolved for another line of the runtime.
fn check_runtime(server: &Locked, runtime: &Locked) -> Result<()> {
    let (key, package, parts) = if server.kind() == "npm" { ("node", "nodejs", 1) } else { ("python", "python", 2) };
    let line = |version: &str| version.split('.').take(parts).collect::<Vec<_>>().join(".");
    let (Some(wanted), Some(file)) = (server.runtime_line().map(line), runtime.package_file(package)) else {
        return Ok(());
    };
    let (name, found) = (server.name(), line(&file.version));
    if wanted == found {
        return Ok(());
    }
    Err(Error::usage(format!("the lock `{name}` is resolved for {key} {wanted}, and `{}` has {found}", runtime.name()))
        .hint(format!(
            "set `{key} = \"{found}\"` under `[{}]` in `locks/{name}/pins.toml`, and run `cargo xtask lock update {name}`",
            server.kind()
        )))
}

fn check_lock(role: &str, lock: &Locked, kinds: &[&str], packages: &[&str]) -> Result<()> {
    let name = lock.name();
    if !kinds.contains(&lock.kind()) {
        let kinds = kinds.join("]` or `[");
        return Err(Error::usage(format!(
            "the {role} must be a `[{kinds}]` lock, and `{name}` is `[{}]`",
            lock.kind()
        ))
        .hint("correct image.toml"));
    }
    match packages.iter().find(|package| !lock.files().iter().any(|file| file.name == **package)) {
        Some(package) => Err(Error::usage(format!("the recipe needs `{package}` in the lock `{name}`"))
            .hint(format!("add it to `locks/{name}/pins.toml`, and run `cargo xtask lock update {name}`"))),
        None => Ok(()),
    }
}
