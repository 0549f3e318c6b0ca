//! `candidate.json`, through which `verify` and `publish` find what `build` made.

use catalog::Metrics;
use names::{Digest, ImageName, Reference};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use store::Outputs;

use crate::plan::Plan;

#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub digest: Digest,
    pub parent: Option<Reference>,
    pub build_key: Digest,
    pub(crate) metrics: Metrics,
}

impl Saved {
    /// `None` if there is none that can be read.
    pub fn last(outputs: &Outputs, image: &ImageName) -> Option<Self> {
        files::read_json(&outputs.candidate(image)).ok()
    }

    /// The last candidate, provided that nothing it was made from has changed.
    pub fn current(outputs: &Outputs, plan: &Plan) -> Result<Self> {
        let name = &plan.definition.name;
        let path = outputs.candidate(name);
        if !path.exists() {
            return Err(no_candidate(outputs, name));
        }
        let saved: Self = files::read_json(&path).map_err(|error| error.hint(rebuild_hint(outputs, name)))?;
        if saved.build_key != plan.key(saved.parent.as_ref().map(|parent| parent.digest)) {
            return Err(Error::refused(format!("the inputs of `{name}` have changed since its candidate was built"))
                .hint(rebuild_hint(outputs, name)));
        }
        Ok(saved)
    }
}

pub(crate) fn no_candidate(outputs: &Outputs, image: &ImageName) -> Error {
    Error::environment(format!("there is no candidate of `{image}`{}", outputs.platform.mention()))
        .hint(rebuild_hint(outputs, image))
}

pub(crate) fn rebuild_hint(outputs: &Outputs, image: &ImageName) -> String {
    format!("run `cargo xtask build {image}{}`", outputs.platform.flag())
}
