//! A layer of an earlier release, which can stand in for a build. It never enters the component cache, so that cache
//! holds only what was built here.

use catalog::ReusedLayer;
use names::{Digest, Reference};
use oci::Image;
use report::Result;

use super::component::Layer;

/// Knows the releases, and can reach them. A build does neither.
pub trait ReleasedLayers: Sync {
    /// The layer that `key` gave, with its blob in the cache. `title` names the component in messages.
    fn obtain(&self, key: Digest, title: &str) -> Result<Option<ReleasedLayer>>;
}

/// Offers nothing, so every component is built from its locks.
pub struct FromLocks;

impl ReleasedLayers for FromLocks {
    fn obtain(&self, _: Digest, _: &str) -> Result<Option<ReleasedLayer>> {
        Ok(None)
    }
}

pub struct ReleasedLayer {
    pub release: Reference,
    /// That release's manifest and config. Its other layers need not be on this machine.
    pub image: Image,
    pub index: usize,
}

impl ReleasedLayer {
    pub(super) fn layer(&self) -> Result<Layer> {
        Ok(Layer {
            digest: self.image.layers[self.index],
            size: self.image.descriptors[self.index].size(),
            diff_id: self.image.config.rootfs().diff_ids()[self.index].parse()?,
        })
    }

    /// The layers that it lay on in that release.
    pub(super) fn below(&self) -> &[Digest] {
        &self.image.layers[..self.index]
    }

    pub(super) fn for_record(&self) -> ReusedLayer {
        ReusedLayer { layer: self.image.layers[self.index], release: self.release.clone() }
    }
}
