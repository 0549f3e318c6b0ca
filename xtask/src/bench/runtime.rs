//! `bench runtime`: the image's own program measures, and prints a JSON line for each figure.

use std::time::Duration;

use catalog::Scope;
use definitions::Definition;
use publish::Publisher;
use report::{Error, Result};
use serde::Deserialize;
use support::process;
use verify::program::Prepared;

use super::Row;
use crate::project::Project;

const LONGEST_RUN: Duration = Duration::from_secs(6 * 3600);

#[derive(Deserialize)]
struct Figure {
    name: String,
    unit: String,
    ours: f64,
    baseline: f64,
    target: f64,
}

pub fn run(project: &Project, definition: &Definition, arguments: Vec<String>) -> Result<Vec<Row>> {
    let pipeline = project.prepared_pipeline(definition, Scope::Local)?;
    let mut nearest_first = pipeline.sources.definitions.lineage(definition)?.into_iter().rev();
    let owner = nearest_first.find_map(|owner| Some((owner, owner.benchmark.clone()?)));
    let (owner, mut program) = owner.ok_or_else(|| {
        Error::usage(format!("`{}` has no benchmark", definition.name)).hint("add `[benchmark]` to its image.toml")
    })?;
    program.command.extend(arguments);
    program.inputs.extend(owner.acceptance.iter().flat_map(|acceptance| acceptance.inputs.clone()));
    let candidate = pipeline.build(definition, None, &Publisher::local())?;
    pipeline.context.load(candidate.image(), &definition.name.local_repository())?;
    let prepared = Prepared::read(
        &pipeline.sources,
        owner,
        &program,
        pipeline.context.platform,
        Some(candidate.input_base().digest),
    )?;
    let (child, _inputs) = prepared.launch(&pipeline.context, &candidate, &verify::Selection::default())?;
    let _task = project.context.progress.task("measuring");
    let output = process::finish(child, LONGEST_RUN)?;
    if !output.status.is_some_and(|status| status.success()) {
        return Err(Error::refused("the benchmark failed").hint("the lines above give the cause"));
    }
    let figures = serde_json::Deserializer::from_str(&output.stdout).into_iter::<Figure>();
    let rows = figures.map(|figure| {
        figure.map(|figure| Row::new(&figure.name, &figure.unit, (figure.ours, figure.baseline), figure.target))
    });
    rows.collect::<Result<_, _>>().map_err(|error| Error::refused(format!("the benchmark printed no figure: {error}")))
}
