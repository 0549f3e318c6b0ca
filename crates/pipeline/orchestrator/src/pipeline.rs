//! A pipeline holds one snapshot of the sources, and the context of the stages.

use build::{Plan, Sources};
use catalog::Catalog;
use context::Context;
use definitions::Definition;
use names::ImageName;
use report::Result;

/// A component may be taken from a release, or must be built.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layers {
    Reuse,
    FromLocks,
}

pub struct Pipeline {
    pub sources: Sources,
    pub context: Context,
    pub layers: Layers,
}

impl Pipeline {
    /// Each decision about an image reads it once. It cannot be kept for a whole run, during which this process
    /// releases parents and another may withdraw one.
    pub fn catalog(&self) -> Result<Catalog> {
        self.context.catalog.read()
    }

    pub fn plan(&self, definition: &Definition) -> Result<Plan> {
        Plan::read(&self.sources, definition)
    }

    pub(crate) fn plan_of(&self, image: &ImageName) -> Result<Plan> {
        self.plan(self.sources.definitions.image(image.as_str())?)
    }
}
