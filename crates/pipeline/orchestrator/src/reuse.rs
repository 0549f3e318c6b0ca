//! Which release's layer may stand in for the build of a component, and how it gets here.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use build::{ReleasedLayer, ReleasedLayers};
use catalog::{Catalog, Place, Record, Scope};
use names::Digest;
use oci::{Blob, Image};
use report::{Error, Result};
use verify::failure;

use crate::pipeline::{Layers, Pipeline};

/// The layers of the accepted, tracked releases.
pub(crate) struct TrackedLayers<'a> {
    pipeline: &'a Pipeline,
    layers: Layers,
    /// Read when the first component is missed, so that a build with a warm cache does not pay for it.
    catalog: OnceLock<Result<Catalog>>,
}

/// A release that has the wanted key.
struct Offer<'a> {
    record: &'a Record,
    /// What it calls the component. Another image may have it under another name.
    component: &'a str,
}

impl ReleasedLayers for TrackedLayers<'_> {
    fn obtain(&self, key: Digest, title: &str) -> Result<Option<ReleasedLayer>> {
        if self.layers == Layers::FromLocks {
            return Ok(None);
        }
        let catalog = self.catalog.get_or_init(|| self.pipeline.catalog()).as_ref().map_err(Error::clone)?;
        let offers = self.offers(catalog, key);
        let found = offers.iter().find_map(|offer| self.already_here(offer));
        let found = found.or_else(|| self.pull_any(catalog, &offers, title));
        match &found {
            Some(layer) => self.pipeline.context.progress.say(format!("reusing `{title}` of `{}`", layer.release)),
            None if offers.is_empty() => {}
            None => self.pipeline.context.progress.say(format!("building `{title}` from its locks instead")),
        }
        Ok(found)
    }
}

impl<'a> TrackedLayers<'a> {
    pub fn new(pipeline: &'a Pipeline, layers: Layers) -> Self {
        Self { pipeline, layers, catalog: OnceLock::new() }
    }

    /// The newest first, which a registry is the least likely to have cleaned away.
    fn offers<'c>(&self, catalog: &'c Catalog, key: Digest) -> Vec<Offer<'c>> {
        let index = catalog.index();
        let mut offers = Vec::new();
        for record in catalog.records_in(Scope::Tracked) {
            let Some(component) = component_with(record, key) else { continue };
            let has_passed =
                record.acceptance.passed() && failure::of(&self.pipeline.context.outputs, record).is_none();
            if has_passed && index.is_accepted(record.manifest_digest) && has_sound_origin(catalog, record, key) {
                offers.push(Offer { record, component });
            }
        }
        offers.sort_by_key(|offer| std::cmp::Reverse((&offer.record.released_at, &offer.record.version)));
        offers
    }

    fn already_here(&self, offer: &Offer<'_>) -> Option<ReleasedLayer> {
        let blobs = self.pipeline.context.cache.blobs();
        let layer = offer.layer_in(Image::open(&blobs, offer.record.manifest_digest).ok()?).ok()?;
        blobs.has(layer.image.layers[layer.index]).then_some(layer)
    }

    /// Asks each repository once: one that is down or lacks the blob is so for all of its releases.
    fn pull_any(&self, catalog: &Catalog, offers: &[Offer<'_>], title: &str) -> Option<ReleasedLayer> {
        let mut asked = BTreeSet::new();
        for offer in offers {
            for place in catalog.places(offer.record).iter().filter(|place| asked.insert(place.repository.clone())) {
                match self.pull(offer, place) {
                    Ok(layer) => return Some(layer),
                    Err(Error { message, .. }) => {
                        self.pipeline
                            .context
                            .progress
                            .say(format!("cannot take `{title}` from `{}`: {message}", place.repository));
                    }
                }
            }
        }
        None
    }

    /// The record's digest vouches for the manifest, and that for the config and the layer.
    fn pull(&self, offer: &Offer<'_>, place: &Place) -> Result<ReleasedLayer> {
        let record = offer.record;
        let blobs = self.pipeline.context.cache.blobs();
        let repository = self.pipeline.context.registries.open_as_reader(&place.repository, &place.published)?;
        let manifest = repository.existing_manifest(record.manifest_digest)?;
        repository.download_all(&[manifest.config()?], &blobs)?;
        blobs.add(&manifest.bytes)?;
        let layer = offer.layer_in(Image::open(&blobs, manifest.digest)?)?;
        let blob = Blob { digest: layer.image.layers[layer.index], size: layer.image.descriptors[layer.index].size() };
        repository.download_all(&[blob], &blobs)?;
        Ok(layer)
    }
}

impl Offer<'_> {
    fn layer_in(&self, image: Image) -> Result<ReleasedLayer> {
        // From the top, since a parent can have a component of the same name.
        let steps = image.config.history().iter().flatten().rev().take(self.record.components.len());
        let names: Vec<_> = steps.map(|step| step.created_by().as_deref()).collect();
        let depth = names.iter().position(|name| *name == Some(self.component));
        let Some(index) = depth.and_then(|depth| image.layers.len().checked_sub(depth + 1)) else {
            return Err(Error::refused(format!("`{}` has no layer `{}`", self.record.reference(), self.component)));
        };
        Ok(ReleasedLayer { release: self.record.reference(), image, index })
    }
}

fn component_with(record: &Record, key: Digest) -> Option<&str> {
    record.components.iter().find(|(_, known)| **known == key).map(|(name, _)| name.as_str())
}

/// Whether the layer leads back to a release that built it, through none that was withdrawn. The layer may have been
/// the reason, and passing it on must not clear it.
fn has_sound_origin(catalog: &Catalog, record: &Record, key: Digest) -> bool {
    let index = catalog.index();
    let mut holder = record;
    // Edited records could form a circle.
    for _ in catalog.records() {
        let Some(component) = component_with(holder, key) else { return false };
        let Some(reused) = holder.reused.get(component) else { return true };
        match catalog.record(&reused.release) {
            Some(earlier) if !index.is_withdrawn(earlier.manifest_digest) => holder = earlier,
            _ => return false,
        }
    }
    false
}
