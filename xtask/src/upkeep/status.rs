//! Which images need a new release, and why. It builds nothing.

use std::collections::{BTreeMap, BTreeSet};

use catalog::{Catalog, Digest, ImageName, Record};
use report::{Error, Result};
use semver::Version;
use serde::Serialize;

use crate::build::{self, Plan};
use crate::definition::Definition;
use crate::project::Project;
use crate::verify::{Suite, failure};

#[derive(Serialize)]
pub struct Status {
    pub image: ImageName,
    pub version: Option<Version>,
    pub stale: bool,
    pub reasons: Vec<String>,
    /// If the release has failed a verification since.
    #[serde(skip)]
    pub refusal: Option<Error>,
}

pub fn of(project: &Project, catalog: &Catalog, definition: &Definition) -> Result<Status> {
    let plan = Plan::read(project, definition)?;
    let record = release_of(project, catalog, &plan)?;
    let reasons =
        record.map_or(Ok(vec!["it has no accepted release".into()]), |it| reasons(project, catalog, &plan, it))?;
    Ok(Status {
        image: definition.name.clone(),
        version: record.map(|it| it.version.clone()),
        stale: !reasons.is_empty(),
        reasons,
        refusal: record.and_then(|record| failure::refuse(project, record).err()),
    })
}

/// The accepted release that has today's inputs, or else the newest. Once one is tracked, local ones do not count.
fn release_of<'a>(project: &Project, catalog: &'a Catalog, plan: &Plan) -> Result<Option<&'a Record>> {
    let index = catalog.index();
    let Ok(newest) = index.lookup(plan.definition.name.as_str()) else { return Ok(None) };
    let current = build::current_release(project, catalog, plan, &|it| it.is_local() == newest.is_local())?;
    Ok(current.or(catalog.record(&newest.reference)))
}

fn reasons(project: &Project, catalog: &Catalog, plan: &Plan, record: &Record) -> Result<Vec<String>> {
    let (mut reasons, parent) = (Vec::new(), record.parent.as_ref().map(|parent| parent.digest));
    if let Some((name, parent)) = plan.definition.parent.as_ref().zip(record.parent.as_ref()) {
        let definitions = project.definitions()?;
        let status = of(project, catalog, definitions.image(name.as_str())?)?;
        let used = catalog.record(parent);
        if let Some(warning) = catalog.index().warning(parent.digest) {
            reasons.push(format!("its parent {warning}"));
        } else if used.is_some_and(|used| used.adopted_from.is_some()) {
            // That parent was chosen, and no inputs of ours describe it.
        } else if status.stale {
            reasons.push(format!("its parent `{name}` is stale"));
        } else if let Some(current) = status.version.filter(|it| Some(it) != used.map(|used| &used.version)) {
            reasons.push(format!("its parent `{name}` is now {current}"));
        }
    }
    if record.adopted_from.is_none() && !build::has_inputs(project, record, plan.key(parent)) {
        let mut inputs = differing("lock", &record.locks, &plan.lock_digests());
        inputs.extend(differing("component", &record.components, &plan.component_keys(parent)));
        if inputs.is_empty() {
            inputs.push("its configuration, or the order of its components, has changed".into());
        }
        reasons.extend(inputs);
    }
    if reasons.is_empty() && record.adopted_from.is_none() {
        let objections = build::objections(project, catalog, plan, record)?;
        reasons.extend(objections.iter().map(|objection| format!("its declarations have changed: {objection}")));
    }
    reasons.extend(failure::of(project, record).map(|failure| format!("it {failure}")));
    let suite = Suite::of(project, &plan.definition, parent.or(Some(record.manifest_digest)))?;
    if reasons.is_empty() && suite.digest != record.acceptance.suite && !suite.has_passed(project, record) {
        reasons.push("its checks have changed".into());
    }
    Ok(reasons)
}

fn differing(what: &str, then: &BTreeMap<String, Digest>, now: &BTreeMap<String, Digest>) -> Vec<String> {
    let names: BTreeSet<&String> = then.keys().chain(now.keys()).collect();
    let changed = names.into_iter().filter(|name| then.get(*name) != now.get(*name));
    changed.map(|name| format!("the {what} `{name}` has changed")).collect()
}
