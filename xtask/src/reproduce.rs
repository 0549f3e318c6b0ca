//! Builds an image a second time, from a copy of the sources and with no component cache, and compares.

use std::path::PathBuf;

use catalog::{Digest, Reference};
use report::{Error, Result};

use crate::build::{self, Plan};
use crate::definition::Definition;
use crate::inventory::{Cache, Filesystem};
use crate::project::Project;
use crate::publish::Publisher;
use crate::tree::Tree;
use crate::workspace::Workspace;

/// Gives the digest that both builds have. The parent is an input of both, and is not built again.
pub fn reproduce(project: &Project, definition: &Definition, parent: Option<&Reference>) -> Result<Digest> {
    let first = build::build(project, definition, parent, &Publisher::local())?;
    let scratch = project.scratch()?;
    let other = project.elsewhere(scratch.path().join("sources"), scratch.path().join("cache"));
    sources(project, first.plan())?.write(&other.root)?;

    project.progress.say(format!("building `{}` again in `{}`", definition.name, other.root.display()));
    let plan = Plan::read(&other, other.definitions()?.image(definition.name.as_str())?)?;
    let parent = first.parent().map(|parent| &parent.image);
    let (second, _) = build::make_image(&other, &plan, &|| Ok(parent))?;
    if second.digest == first.image().digest {
        return Ok(second.digest);
    }
    let first_files = Filesystem::read(project, first.image(), Cache::Use)?;
    let differences = first_files.differences(&Filesystem::read(&other, &second, Cache::Use)?);
    let mut error =
        Error::mismatch(format!("`{}` did not reproduce", definition.name), first.image().digest, second.digest);
    error.message.extend(differences.iter().map(|line| format!("\n  {line}")));
    Err(error.hint("remove these files in their component, or make them independent of time, order and chance"))
}

/// Everything that `plan` is read from.
pub fn sources(project: &Project, plan: &Plan) -> Result<Tree> {
    let mut paths: Vec<PathBuf> = ["images", "locks"].map(|name| project.root.join(name)).into();
    paths.extend(plan.definition.components.iter().map(|component| plan.definition.folder_of(component)));
    if plan.parts.iter().any(|part| part.workspace_crate.is_some()) {
        paths.extend(["Cargo.toml", "Cargo.lock"].map(|name| project.root.join(name)));
        paths.extend(Workspace::open(&project.root)?.folders());
    }
    let mut tree = Tree::default();
    for path in paths.iter().filter_map(|path| path.canonicalize().ok()) {
        let name = path.strip_prefix(&project.root).map_err(|_| {
            Error::usage(format!("`{}` is outside the root", path.display()))
                .hint("move it inside, so that others can rebuild")
        })?;
        tree.add(&path, name)?;
    }
    Ok(tree)
}
