//! What a recipe's locks can have to do with a check that fails.

use std::path::Path;

use build::Plan;
use locks::Locked;
use report::{Error, Kind};

/// Adds the next step to the failure of an image from a recipe.
pub fn advise(root: &Path, plan: &Plan, error: Error) -> Error {
    let has_recipe = plan.definition.components.iter().any(|component| component.recipe_layer.is_some());
    if !has_recipe || error.kind != Kind::Refused {
        return error;
    }
    let installed = plan.parts.iter().flat_map(|part| &part.installs);
    let lacks_library = error.message.contains("cannot open shared object file");
    // A project's dependencies are a layer of their own, and its own layer speaks for both.
    let installed = installed.filter(|input| input.lock.language().is_none() || input.lock.project().is_some());
    let steps =
        installed.flat_map(|input| [forgotten_files(root, &input.lock), step(&input.lock, lacks_library)]).flatten();
    let hint = error.hint.iter().cloned().chain(steps).collect::<Vec<_>>().join("; ");
    if hint.is_empty() { error } else { error.hint(hint) }
}

fn forgotten_files(root: &Path, lock: &Locked) -> Option<String> {
    const MOST_LISTED: usize = 5;
    let files = lock.project()?.untracked_files(root);
    let names: Vec<String> = files.iter().take(MOST_LISTED).map(|file| file.display().to_string()).collect();
    (!names.is_empty()).then(|| format!("the build lacks what git does not track, such as `{}`", names.join("`, `")))
}

fn step(lock: &Locked, lacks_library: bool) -> Option<String> {
    let skipped = lock.skipped_scripts();
    let change = match lock.kind() {
        "debian" if lacks_library => "add the Debian package that has this library to `packages`".into(),
        "pypi" if lacks_library => return None,
        "pypi" => {
            "if it crashes with the newest version of a dependency, hold that back, as with `mcp = \"<2\"`,".into()
        }
        _ if skipped.is_empty() => return None,
        _ => format!(
            "the install scripts of `{}` were not run; if the server needs one, name it in `run-scripts` under `[{}]`",
            skipped.join("`, `"),
            lock.kind()
        ),
    };
    Some(format!("{change} in `locks/{0}/pins.toml`, and run `cargo xtask lock update {0}`", lock.name()))
}
