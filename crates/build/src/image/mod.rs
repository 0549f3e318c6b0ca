//! From a [`Plan`] to an image: [`component`] makes a layer of each part, and [`assemble`] puts them on the parent.

mod assemble;
mod component;
mod folders;

use std::thread::{self, ScopedJoinHandle};
use std::time::Instant;

use catalog::Metrics;
use component::{Built, Layer};
use oci::Image;
use report::Result;
use support::progress::seconds_since;

use crate::context::Context;
use crate::plan::{Base, Part, Plan};

pub use component::{build_ahead, cached_layer, prepare, say_failed, unpack};

/// A build under way. The parts that do not build on the parent begin at once, since its release can take minutes.
pub struct Build<'scope> {
    pub(crate) context: &'scope Context,
    pub(crate) plan: &'scope Plan,
    start: Instant,
    /// For each part. `None` for one that waits for the parent.
    running: Vec<Option<ScopedJoinHandle<'scope, Result<Built>>>>,
}

impl<'scope> Build<'scope> {
    pub fn start(scope: &'scope thread::Scope<'scope, '_>, context: &'scope Context, plan: &'scope Plan) -> Self {
        let begin = |part: &'scope Part| match part.base {
            Base::Parent => None,
            Base::None | Base::Builder(_) => Some(scope.spawn(move || component::build(context, part, None))),
        };
        Self { context, plan, start: Instant::now(), running: plan.parts.iter().map(begin).collect() }
    }

    /// Builds the other parts side by side, waits for all, and assembles them.
    pub(crate) fn finish(self, parent: Option<&Image>) -> Result<(Image, Metrics)> {
        let Self { context, plan, start, running } = self;
        let built: Vec<Built> = thread::scope(|scope| {
            let mut threads = Vec::new();
            for (part, running) in plan.parts.iter().zip(running) {
                threads.push(running.unwrap_or_else(|| scope.spawn(move || component::build(context, part, parent))));
            }
            threads.into_iter().map(join).collect::<Result<_>>()
        })?;

        let mut metrics = Metrics::default();
        for (part, built) in plan.parts.iter().zip(&built) {
            match built.seconds {
                None => metrics.cache_hits.push(part.name.clone()),
                Some(seconds) => {
                    metrics.cache_misses.push(part.name.clone());
                    metrics.seconds.insert(format!("build {}", part.name), seconds);
                }
            }
        }
        let assemble = |layers: &[Layer]| {
            let named: Vec<_> =
                plan.parts.iter().zip(layers).map(|(part, layer)| (part.name.as_str(), *layer)).collect();
            assemble::assemble(&context.cache.blobs(), &plan.definition, parent, &named)
        };
        // A first assembly shows which folders of lower layers the new ones would reset.
        let as_built: Vec<Layer> = built.iter().map(|built| built.layer).collect();
        let layers = folders::restore_ownership(context, &assemble(&as_built)?, &as_built)?;
        let image = assemble(&layers)?;
        metrics.seconds.insert("build".into(), seconds_since(start));
        Ok((image, metrics))
    }
}

/// For a parent that is there already. The image is not measured.
pub fn make_image(context: &Context, plan: &Plan, parent: Option<&Image>) -> Result<Image> {
    let (image, _) = thread::scope(|scope| Build::start(scope, context, plan).finish(parent))?;
    Ok(image)
}

fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
