//! The files of a recipe's components, from `recipes/`.

use definitions::RecipeLayer;
use locks::Locked;
use report::{Error, Result};
use store::tree::Tree;

pub(crate) fn files(layer: RecipeLayer) -> Tree {
    let script = match layer {
        RecipeLayer::System => include_str!("../recipes/system.sh"),
        RecipeLayer::Python => include_str!("../recipes/python.sh"),
        RecipeLayer::PythonServer => include_str!("../recipes/python-server.sh"),
        RecipeLayer::Node => include_str!("../recipes/node.sh"),
        RecipeLayer::NodeServer => include_str!("../recipes/node-server.sh"),
    };
    let mut files = Tree::default();
    files.insert("Dockerfile", include_str!("../recipes/Dockerfile"));
    files.insert("build.sh", script);
    if layer == RecipeLayer::NodeServer {
        files.insert("install.cjs", include_str!("../recipes/install.cjs"));
    }
    files
}

/// Refuses a server's lock that was resolved for another line of the runtime.
pub(crate) fn check_runtime(server: &Locked, runtime: &Locked) -> Result<()> {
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

/// Refuses a lock that the layer's script cannot install, which it would say only in a shell's words.
pub(crate) fn check_lock(layer: RecipeLayer, role: &str, lock: &Locked) -> Result<()> {
    let (kind, packages): (&str, &[&str]) = match layer {
        RecipeLayer::System => ("debian", &["base-files", "coreutils", "dash", "dpkg"]),
        RecipeLayer::Python => ("conda", &["python"]),
        RecipeLayer::PythonServer => ("pypi", &[]),
        RecipeLayer::Node => ("conda", &["nodejs"]),
        RecipeLayer::NodeServer => ("npm", &[]),
    };
    let name = lock.name();
    if lock.kind() != kind {
        let message = format!("the recipe's {role} must be a `[{kind}]` lock, and `{name}` is `[{}]`", lock.kind());
        return Err(Error::usage(message).hint("correct `recipe` in image.toml"));
    }
    match packages.iter().find(|package| !lock.files().iter().any(|file| file.name == **package)) {
        Some(package) => Err(Error::usage(format!("the recipe needs `{package}` in the lock `{name}`"))
            .hint(format!("add it to `locks/{name}/pins.toml`, and run `cargo xtask lock update {name}`"))),
        None => Ok(()),
    }
}
