//! Says which images need a new release, and why. It builds nothing.

use std::collections::{BTreeMap, BTreeSet};

use build::Plan;
use catalog::{Catalog, Record, Scope};
use definitions::Definition;
use names::{Digest, ImageName, Platform, Reference};
use orchestrator::Pipeline;
use report::{Error, Result};
use semver::Version;
use serde::Serialize;
use verify::failure;

#[derive(Serialize)]
pub struct Status {
    pub image: ImageName,
    pub platform: Platform,
    pub version: Option<Version>,
    pub stale: bool,
    pub reasons: Vec<String>,
    /// A release is refused if it has failed a verification since.
    #[serde(skip)]
    pub refusal: Option<Error>,
    /// The sources have gone back to this release, and users still get a later one.
    #[serde(skip)]
    pub setback: Option<Error>,
}

/// It is about the pipeline's platform. For a tracked release, local ones do not count.
pub fn of(pipeline: &Pipeline, catalog: &Catalog, definition: &Definition, scope: Scope) -> Result<Status> {
    let plan = pipeline.plan(definition)?;
    let record = release_of(pipeline, catalog, &plan)?;
    let record = record.filter(|record| scope == Scope::Local || Scope::of(record) == scope);
    let reasons = match record {
        Some(record) => reasons(pipeline, catalog, &pipeline.plan_as_built(record)?, record)?,
        None => vec!["it has no accepted release".into()],
    };
    // Beside a tracked release, today's sources can have a local one.
    let of_today = pipeline.current_release(catalog, &plan, &|_| true)?;
    let refusal = record
        .into_iter()
        .chain(of_today)
        .find_map(|record| failure::refuse(&pipeline.context.outputs, &record.into()).err());
    Ok(Status {
        image: definition.name.clone(),
        platform: plan.platform,
        version: record.map(|record| record.version.clone()),
        stale: !reasons.is_empty(),
        setback: record.filter(|_| reasons.is_empty()).and_then(|record| refuse_setback(catalog, record).err()),
        reasons,
        refusal,
    })
}

/// A digest has one version, so reverted sources give no new release. The later ones must be retired instead.
fn refuse_setback(catalog: &Catalog, record: &Record) -> Result<()> {
    let Record { image, version, platform, .. } = record;
    let Ok(offered) = catalog.index().lookup(image.as_str(), *platform) else { return Ok(()) };
    if offered.version <= *version || offered.is_local() != record.published.is_local() {
        return Ok(());
    }
    let later = &offered.version;
    Err(Error::refused(format!("the sources of `{image}` give {version}, and the catalog still offers {later}")).hint(
        format!(
            "to go back, run `cargo xtask catalog deprecate {} --reason TEXT`, or `withdraw`",
            offered.reference.digest
        ),
    ))
}

/// Finds the accepted release with today's inputs, or else the newest. Once one is tracked, local ones do not count.
fn release_of<'a>(pipeline: &Pipeline, catalog: &'a Catalog, plan: &Plan) -> Result<Option<&'a Record>> {
    let index = catalog.index();
    let Ok(newest) = index.lookup(plan.definition.name.as_str(), plan.platform) else { return Ok(None) };
    let current = pipeline.current_release(catalog, plan, &|entry| entry.is_local() == newest.is_local())?;
    Ok(current.or(catalog.record(&newest.reference)))
}

fn reasons(pipeline: &Pipeline, catalog: &Catalog, plan: &Plan, record: &Record) -> Result<Vec<String>> {
    let mut reasons = Vec::new();
    let parent = record.parent.as_ref().map(|parent| parent.digest);
    if let (Some(name), Some(reference)) = (&plan.definition.parent, &record.parent) {
        reasons.extend(reason_in_parent(pipeline, catalog, name, reference)?);
    }
    if record.adopted_from.is_none() && !pipeline.has_inputs(record, plan.key(parent)) {
        let mut inputs = differing("lock", &record.locks, &plan.lock_digests());
        inputs.extend(differing("component", &record.components, &plan.component_keys(parent)));
        if inputs.is_empty() {
            inputs.push("its configuration, or the order of its components, has changed".into());
        }
        reasons.extend(inputs);
    }
    if reasons.is_empty() && record.adopted_from.is_none() {
        let differences = pipeline.inventory_differences(catalog, plan, record);
        reasons.extend(differences.iter().map(|difference| format!("its declarations have changed: {difference}")));
    }
    reasons.extend(failure::of(&pipeline.context.outputs, record).map(|failure| format!("it {failure}")));
    let suite = pipeline.suite_of(catalog, record)?;
    if reasons.is_empty() && !suite.was_passed_by(&pipeline.context.outputs, record) {
        reasons.push("its checks have changed".into());
    }
    Ok(reasons)
}

fn reason_in_parent(
    pipeline: &Pipeline,
    catalog: &Catalog,
    name: &ImageName,
    built_on: &Reference,
) -> Result<Option<String>> {
    if let Some(warning) = catalog.index().warning(built_on.digest) {
        return Ok(Some(format!("its parent {warning}")));
    }
    let record = catalog.record(built_on);
    // An adopted parent was chosen, and no inputs of ours describe it.
    if record.is_some_and(|record| record.adopted_from.is_some()) {
        return Ok(None);
    }
    let today = of(pipeline, catalog, pipeline.sources.definitions.image(name.as_str())?, Scope::Local)?;
    if today.stale {
        return Ok(Some(format!("its parent `{name}` is stale")));
    }
    let newer = today.version.filter(|version| record.is_none_or(|record| record.version != *version));
    Ok(newer.map(|version| format!("its parent `{name}` is now {version}")))
}

fn differing(what: &str, then: &BTreeMap<String, Digest>, now: &BTreeMap<String, Digest>) -> Vec<String> {
    let names: BTreeSet<&String> = then.keys().chain(now.keys()).collect();
    let changed = names.into_iter().filter(|name| then.get(*name) != now.get(*name));
    changed.map(|name| format!("the {what} `{name}` has changed")).collect()
}
