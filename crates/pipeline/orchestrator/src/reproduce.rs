//! Builds an image a second time, from a copy of the sources and with no component cache, and compares.

use std::path::PathBuf;

use build::inventory::{Filesystem, Reuse};
use build::{Plan, Sources};
use context::Context;
use definitions::Definition;
use names::{Digest, Reference};
use publish::Publisher;
use report::{Error, Result};
use store::Cache;
use store::tree::Tree;

use crate::pipeline::{Layers, Pipeline};

/// Gives the digest that both builds have. Neither takes a release's layer. The parent is an input of both, and is
/// not built again.
pub fn reproduce(pipeline: &Pipeline, definition: &Definition, parent: Option<&Reference>) -> Result<Digest> {
    let first = pipeline.build_with(definition, parent, &Publisher::local(), Layers::FromLocks, None)?;
    let scratch = pipeline.context.cache.scratch()?;
    let root = scratch.path().join("sources");
    inputs(&pipeline.sources, first.plan())?.write(&root)?;

    pipeline.context.progress.say(format!("building `{}` again in `{}`", definition.name, root.display()));
    let copy = pipeline.sources.read_copy(&root)?;
    let plan = Plan::read(&copy, copy.definitions.image(definition.name.as_str())?, first.plan().platform)?;
    // It keeps the downloads, which are locked by their hashes.
    let uncached = Context { cache: Cache::open(Some(&scratch.path().join("cache")))?, ..pipeline.context.clone() };
    let second = build::make_image(&uncached, &plan, first.parent().map(|parent| &parent.image))?;
    if second.digest == first.image().digest {
        return Ok(second.digest);
    }
    let first_files = Filesystem::read(&pipeline.context, first.image(), Reuse::Cached)?;
    let second_files = Filesystem::read(&uncached, &second, Reuse::Cached)?;
    let differences = first_files.differences(&second_files);
    let mut error =
        Error::mismatch(format!("`{}` did not reproduce", definition.name), first.image().digest, second.digest);
    error.message.extend(differences.iter().map(|line| format!("\n  {line}")));
    Err(error.hint("remove these files in their component, or make them independent of time, order and chance"))
}

/// Everything that `plan` is read from.
pub fn inputs(sources: &Sources, plan: &Plan) -> Result<Tree> {
    let mut paths: Vec<PathBuf> = ["images", "locks"].map(|name| sources.root.join(name)).into();
    paths.extend(plan.definition.components.iter().map(|component| plan.definition.folder_of(component)));
    if plan.parts.iter().any(|part| part.workspace_crate.is_some()) {
        paths.extend(["Cargo.toml", "Cargo.lock"].map(|name| sources.root.join(name)));
        paths.extend(sources.workspace()?.folders());
    }
    let mut tree = Tree::default();
    for path in paths.iter().filter_map(|path| path.canonicalize().ok()) {
        let name = path.strip_prefix(&sources.root).map_err(|_| {
            Error::usage(format!("`{}` is outside the root", path.display()))
                .hint("move it inside, so that others can rebuild")
        })?;
        tree.add(&path, name)?;
    }
    Ok(tree)
}
