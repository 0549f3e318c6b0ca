//! A pipeline holds one snapshot of the sources, and the context of the stages.

use std::sync::Arc;

use build::{Plan, Sources};
use catalog::{Catalog, Record};
use context::Context;
use definitions::Definition;
use names::{ImageName, Platform};
use report::Result;

/// A component may be taken from a release, or must be built.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layers {
    Reuse,
    FromLocks,
}

pub struct Pipeline {
    pub sources: Arc<Sources>,
    pub context: Context,
    pub layers: Layers,
}

impl Pipeline {
    /// The same snapshot, for the images of another platform.
    #[must_use]
    pub fn on(&self, platform: Platform) -> Self {
        Self { sources: Arc::clone(&self.sources), context: self.context.for_platform(platform), layers: self.layers }
    }

    /// Each decision about an image reads it once. It cannot be kept for a whole run, during which this process
    /// releases parents and another may withdraw one.
    pub fn catalog(&self) -> Result<Catalog> {
        self.context.catalog.read()
    }

    pub fn plan(&self, definition: &Definition) -> Result<Plan> {
        Plan::read(&self.sources, definition, self.context.platform)
    }

    /// Today's plan of a release's image, as the machine that built that release would have it.
    pub fn plan_as_built(&self, record: &Record) -> Result<Plan> {
        let definition = self.sources.definitions.image(record.image.as_str())?;
        Plan::read_on(&self.sources, definition, record.platform, record.built_on.unwrap_or(record.platform))
    }

    pub(crate) fn plan_of(&self, image: &ImageName) -> Result<Plan> {
        self.plan(self.sources.definitions.image(image.as_str())?)
    }
}
