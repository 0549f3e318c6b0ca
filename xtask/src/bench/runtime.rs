//! `bench runtime`: the image's own program measures, and prints a JSON line for each figure.

use report::{Error, Result};
use serde::Deserialize;

use super::Row;
use crate::definition::Definition;
use crate::project::Project;
use crate::publish::Publisher;
use crate::verify::program::Prepared;
use crate::{build, setup};

#[derive(Deserialize)]
struct Figure {
    name: String,
    unit: String,
    ours: f64,
    baseline: f64,
    target: f64,
}

pub(super) fn run(project: &Project, definition: &Definition) -> Result<Vec<Row>> {
    let definitions = project.definitions()?;
    let owner = definitions.lineage(definition)?.into_iter().rev().find_map(|it| Some((it, it.benchmark.clone()?)));
    let (owner, mut program) = owner.ok_or_else(|| {
        Error::usage(format!("`{}` has no benchmark", definition.name)).hint("add `[benchmark]` to its image.toml")
    })?;
    program.inputs.extend(owner.acceptance.iter().flat_map(|acceptance| acceptance.inputs.clone()));
    setup::prepare(project, definition, catalog::Scope::Local)?;
    let candidate = build::build(project, definition, None, &Publisher::local())?;
    candidate.image().load(project, &definition.name.local_repository())?;
    let prepared = Prepared::read(project, owner, &program, Some(candidate.input_base().digest))?;
    let (child, _inputs) = prepared.launch(project, &candidate, None)?;
    let _task = project.progress.task("measuring");
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(Error::refused("the benchmark failed").hint("the lines above give the cause"));
    }
    let figures = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Figure>();
    let rows = figures.map(|figure| figure.map(|it| Row::new(&it.name, &it.unit, (it.ours, it.baseline), it.target)));
    rows.collect::<Result<_, _>>().map_err(|error| Error::refused(format!("the benchmark printed no figure: {error}")))
}
