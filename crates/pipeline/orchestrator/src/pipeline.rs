//! The sources, and what each stage works with.

use build::{Plan, Sources};
use catalog::Catalog;
use definitions::Definition;
use names::ImageName;
use report::Result;
use store::Outputs;
use support::progress::Progress;

/// Whether a component may be taken from a release.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layers {
    Reuse,
    FromLocks,
}

pub struct Pipeline {
    pub sources: Sources,
    /// Verifying builds too: the inputs of an acceptance program.
    pub build: build::Context,
    pub publish: publish::Context,
    pub layers: Layers,
}

impl Pipeline {
    /// Each decision about an image reads it once. It cannot be kept for a whole run, during which this process
    /// releases parents and another may withdraw one.
    pub fn catalog(&self) -> Result<Catalog> {
        self.publish.catalog.read()
    }

    pub fn plan(&self, definition: &Definition) -> Result<Plan> {
        Plan::read(&self.sources, definition)
    }

    pub(crate) fn plan_of(&self, image: &ImageName) -> Result<Plan> {
        self.plan(self.sources.definitions.image(image.as_str())?)
    }

    pub(crate) fn outputs(&self) -> &Outputs {
        &self.build.outputs
    }

    pub(crate) fn progress(&self) -> &Progress {
        &self.build.progress
    }
}
