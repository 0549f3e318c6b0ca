//! Builds and starts a draft, so that `new` refuses what could never be released.

use std::path::Path;
use std::sync::Arc;

use build::{Input, Plan, Sources};
use context::Context;
use locks::{Language, Locked};
use publish::Publisher;
use report::{Error, Kind, Result};
use verify::{FirstStart, Suite};

use super::texts::{self, LockNames};
use super::{Request, copy, lock};
use crate::released::releases_in;
use crate::{Layers, Pipeline};

/// Builds each layer, and says what would mend the first that fails.
pub fn build_layers(draft: &Context, request: &Request, names: &LockNames) -> Result<()> {
    let sources = Sources::read(&draft.root)?;
    let plan = Plan::read(&sources, sources.definitions.image(request.image.as_str())?, draft.platform)?;
    let build = |part: &build::Part| {
        let Some(Input { lock, .. }) = part.installs.first() else { return Ok(()) };
        let hint = match request.language() {
            _ if lock.name() == names.system => {
                "leave out the Debian package whose install script fails, and unpack it in a component"
            }
            _ if lock.project().is_some() => {
                "the build has no network, and only the files that git tracks; `--compile` brings a compiler, and \
                 `--compile-with` a Debian package that the build needs, such as `bash` or `libpq-dev`"
            }
            Language::Node => {
                "`--compile` builds an addon; if the server works without that script, name its package in \
                 `--skip-scripts`; `--debian` brings a program that it would download"
            }
            _ => {
                "`--compile` brings a compiler, and `--compile-with` a library; another `--runtime` may have a wheel, \
                 and `--with` adds a package that is missing"
            }
        };
        build::build_ahead(draft, part)
            .map_err(|error| if error.kind == Kind::Refused { error.hint(hint) } else { error })
    };
    support::parallel::map(&plan.parts, plan.parts.len(), build).map(drop)
}

/// A script that fails offline would download or compile something, which the image would then lack unseen.
pub fn try_skipped_scripts(draft: &Context, request: &Request, names: &LockNames, server: &Locked) -> Result<()> {
    let skipped = server.skipped_scripts();
    if let Some(name) = request.skip_scripts.iter().find(|name| !skipped.contains(name)) {
        return Err(Error::unknown("package with a script to skip", name, skipped.iter().map(String::as_str)));
    }
    let undecided: Vec<String> = skipped.into_iter().filter(|name| !request.skip_scripts.contains(name)).collect();
    // A project's own script often patches a dependency, and the server would start without that.
    let mut own = server.project().into_iter().flat_map(|project| &project.reading.own).map(|package| &package.name);
    if let Some(name) = own.find(|name| undecided.contains(name)) {
        return Err(Error::usage(format!("`{name}` has an install script of its own"))
            .hint(format!("give `--run-scripts {name}`, or `--skip-scripts {name}` if the server works without it")));
    }
    if undecided.is_empty() {
        return Ok(());
    }
    let mut with_scripts = request.clone();
    with_scripts.run_scripts.extend(undecided);
    let scratch = draft.cache.scratch()?;
    let trial = draft.in_root(scratch.path());
    ["images", "locks"].iter().try_for_each(|folder| copy(&draft.root, &trial.root, Path::new(folder)))?;
    lock(&trial, request, &names.server, &texts::server_pins(&with_scripts, None))?;
    build_layers(&trial, &with_scripts, names)
}

pub fn start(draft: &Context, request: &Request) -> Result<FirstStart> {
    let sources = Arc::new(Sources::read(&draft.root)?);
    let pipeline = Pipeline { sources, context: draft.clone(), layers: Layers::FromLocks };
    let candidate =
        pipeline.build(pipeline.sources.definitions.image(request.image.as_str())?, None, &Publisher::local())?;
    Suite::for_candidate(&pipeline.sources, &candidate, releases_in(&pipeline.catalog()?))?
        .first_start(draft, &candidate)
}
