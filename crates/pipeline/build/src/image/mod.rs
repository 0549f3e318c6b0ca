//! From a [`Plan`] to an image: [`component`] makes a layer of each part, and [`assemble`] puts them on the parent.

mod assemble;
mod component;
mod folders;
mod released;

use std::collections::BTreeMap;
use std::thread::{self, ScopedJoinHandle};
use std::time::Instant;

use catalog::{Metrics, ReusedLayer};
use component::{Built, Layer, Origin};
use context::Context;
use oci::Image;
use report::Result;
use support::progress::seconds_since;

use crate::plan::{Base, Part, Plan};

pub use component::{build_ahead, cached_layer, prepare, say_failed, unpack};
pub use released::{FromLocks, ReleasedLayer, ReleasedLayers};

/// A build under way. The parts that do not build on the parent begin at once, since its release can take minutes.
pub struct Build<'scope> {
    pub(crate) context: &'scope Context,
    pub(crate) plan: &'scope Plan,
    released: &'scope dyn ReleasedLayers,
    start: Instant,
    /// For each part. `None` for one that waits for the parent.
    running: Vec<Option<ScopedJoinHandle<'scope, Result<Built>>>>,
}

pub(crate) struct Made {
    pub image: Image,
    pub metrics: Metrics,
    pub reused: BTreeMap<String, ReusedLayer>,
}

impl<'scope> Build<'scope> {
    pub fn start(
        scope: &'scope thread::Scope<'scope, '_>,
        context: &'scope Context,
        plan: &'scope Plan,
        released: &'scope dyn ReleasedLayers,
    ) -> Self {
        let begin = |part: &'scope Part| match part.base {
            Base::Parent => None,
            Base::None | Base::Builder(_) => {
                Some(scope.spawn(move || component::obtain(context, part, None, released)))
            }
        };
        Self { context, plan, released, start: Instant::now(), running: plan.parts.iter().map(begin).collect() }
    }

    /// Builds the other parts side by side, waits for all, and assembles them.
    pub(crate) fn finish(self, parent: Option<&Image>) -> Result<Made> {
        let Self { context, plan, released, start, running } = self;
        let mut built: Vec<Built> = thread::scope(|scope| {
            let mut threads = Vec::new();
            for (part, running) in plan.parts.iter().zip(running) {
                let begin = || scope.spawn(move || component::obtain(context, part, parent, released));
                threads.push(running.unwrap_or_else(begin));
            }
            threads.into_iter().map(join).collect::<Result<_>>()
        })?;

        let mut image = stack(context, plan, parent, &built)?;
        for (position, part) in plan.parts.iter().enumerate() {
            let Origin::Release(layer) = &built[position].origin else { continue };
            let index = image.layers.len() - plan.parts.len() + position;
            if let Some(folder) = folders::in_doubt(context, &image, index, layer)? {
                context.progress.say(format!(
                    "building `{}` after all: its `/{folder}` may have the mode and owner of a layer that has changed",
                    part.title
                ));
                built[position] = component::build(context, part, parent)?;
                image = stack(context, plan, parent, &built)?;
            }
        }

        let mut metrics = Metrics::default();
        let mut reused = BTreeMap::new();
        for (part, built) in plan.parts.iter().zip(&built) {
            match &built.origin {
                Origin::Cache => metrics.cache_hits.push(part.name.clone()),
                Origin::Engine { seconds } => {
                    metrics.cache_misses.push(part.name.clone());
                    metrics.seconds.insert(format!("build {}", part.name), *seconds);
                }
                Origin::Release(layer) => drop(reused.insert(part.name.clone(), layer.for_record())),
            }
        }
        metrics.seconds.insert("build".into(), seconds_since(start));
        Ok(Made { image, metrics, reused })
    }
}

/// The parts' layers on the parent.
fn stack(context: &Context, plan: &Plan, parent: Option<&Image>, built: &[Built]) -> Result<Image> {
    let assemble = |layers: &[Layer]| {
        let named: Vec<_> = plan.parts.iter().zip(layers).map(|(part, layer)| (part.name.as_str(), *layer)).collect();
        assemble::assemble(&context.cache.blobs(), plan, parent, &named)
    };
    // A first assembly shows which folders of lower layers the new ones would reset.
    let as_built: Vec<Layer> = built.iter().map(|built| built.layer).collect();
    let layers = folders::restore_ownership(context, &assemble(&as_built)?, &as_built)?;
    assemble(&layers)
}

/// From the locks, for a parent that is there already. The image is not measured.
pub fn make_image(context: &Context, plan: &Plan, parent: Option<&Image>) -> Result<Image> {
    make(context, plan, parent, &FromLocks).map(|made| made.image)
}

pub(crate) fn make(
    context: &Context,
    plan: &Plan,
    parent: Option<&Image>,
    released: &dyn ReleasedLayers,
) -> Result<Made> {
    thread::scope(|scope| Build::start(scope, context, plan, released).finish(parent))
}

fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
