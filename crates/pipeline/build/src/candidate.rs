//! An image that has passed the inventory gate.

use std::collections::BTreeMap;
use std::time::Instant;

use catalog::{Catalog, Inventory, Metrics, Record, ReusedLayer, Server};
use context::Context;
use names::{Digest, ImageName, Reference};
use oci::Image;
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use store::Outputs;
use support::progress::seconds_since;

use crate::image::{self, Build, Made, ReleasedLayers};
use crate::inventory::{self, Expected, Reuse};
use crate::plan::Plan;
use crate::saved::{self, Saved};

/// An image whose inventory agrees with its locks and its definition. It has not been verified.
#[derive(Clone)]
pub struct Candidate {
    plan: Plan,
    image: Image,
    origin: Origin,
    inventory: Inventory,
    metrics: Metrics,
}

#[derive(Clone)]
enum Origin {
    /// Here, on this parent, and with these layers of earlier releases.
    Built {
        parent: Option<Box<Parent>>,
        reused: BTreeMap<String, ReusedLayer>,
    },
    Adopted(Reference),
}

/// The accepted release that an image is built on.
#[derive(Clone)]
pub struct Parent {
    pub record: Record,
    pub image: Image,
    /// The records of its own parent, of that one's, and so on.
    ancestors: Vec<Record>,
}

impl Parent {
    pub fn new(catalog: &Catalog, record: &Record, image: Image) -> Self {
        let ancestors = catalog.lineage(record).into_iter().skip(1).cloned().collect();
        Self { record: record.clone(), image, ancestors }
    }

    /// A parent whose record is not in the catalog yet, as that of its own parent may not be.
    pub fn of_draft(record: &Record, candidate: &Candidate) -> Self {
        let ancestors = candidate.parent().into_iter().flat_map(Self::lineage).cloned().collect();
        Self { record: record.clone(), image: candidate.image.clone(), ancestors }
    }

    pub fn reference(&self) -> Reference {
        self.record.reference()
    }

    fn lineage(&self) -> Vec<&Record> {
        std::iter::once(&self.record).chain(&self.ancestors).collect()
    }
}

/// `inventory.json`: what was measured, whether or not it passed the gate.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub image: ImageName,
    pub digest: Digest,
    pub parent: Option<Reference>,
    pub build_key: Digest,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reused: BTreeMap<String, ReusedLayer>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<Server>,
    pub inventory: Inventory,
    pub metrics: Metrics,
}

impl Report {
    pub fn last(outputs: &Outputs, image: &ImageName) -> Result<Self> {
        files::read_json(&outputs.inventory(image)).map_err(|_| saved::no_candidate(outputs, image))
    }
}

impl Candidate {
    /// Finishes `build` on `parent`, and measures the result.
    pub fn finish(build: Build<'_>, parent: Option<Parent>) -> Result<Self> {
        let context = build.context;
        let plan = build.plan.clone();
        let Made { image, metrics, reused } = build.finish(parent.as_ref().map(|parent| &parent.image))?;
        let origin = Origin::Built { parent: parent.map(Box::new), reused };
        let candidate = Self::measure(context, plan, image, origin, metrics, Reuse::Cached)?;
        let saved = Saved {
            digest: candidate.image.digest,
            parent: candidate.parent().map(Parent::reference),
            build_key: candidate.build_key(),
            metrics: candidate.metrics.clone(),
        };
        files::write_json(&context.outputs.candidate(candidate.name()), &saved)?;
        Ok(candidate)
    }

    /// The image that `saved` names, if `plan` gives that very image on `parent`.
    pub fn restore(
        context: &Context,
        plan: Plan,
        saved: Saved,
        parent: Option<Parent>,
        released: &dyn ReleasedLayers,
    ) -> Result<Self> {
        let name = &plan.definition.name;
        let image = Image::open_if_whole(&context.cache.blobs(), saved.digest)?;
        let image = image.ok_or_else(|| saved::no_candidate(&context.outputs, name))?;
        // What is reused is found out anew, since a release may have been withdrawn meanwhile.
        let Made { image: from_inputs, reused, .. } =
            image::make(context, &plan, parent.as_ref().map(|parent| &parent.image), released)?;
        if from_inputs.digest != image.digest {
            let path = context.outputs.candidate(name);
            let what = format!("`{}` names an image that its inputs do not give", path.display());
            return Err(Error::mismatch(what, from_inputs.digest, image.digest)
                .hint(saved::rebuild_hint(&context.outputs, name)));
        }
        let origin = Origin::Built { parent: parent.map(Box::new), reused };
        Self::measure(context, plan, image, origin, saved.metrics, Reuse::Cached)
    }

    /// An image that was built elsewhere, and pulled from `source`. No lock describes it, so its packages are only
    /// recorded.
    pub fn adopt(context: &Context, plan: Plan, image: Image, source: &Reference) -> Result<Self> {
        if image.platform != plan.platform {
            return Err(Error::refused(format!(
                "the image is for `{}`, and not for `{}`",
                image.platform, plan.platform
            ))
            .hint(format!("give `--platform {}`, or name another image", image.platform)));
        }
        Self::measure(context, plan, image, Origin::Adopted(source.clone()), Metrics::default(), Reuse::Cached)
    }

    /// A released image, to be held to today's checks. It met the inventory gate of its own day.
    pub fn of_release(plan: Plan, record: &Record, image: Image, parent: Option<Parent>) -> Self {
        let origin = match &record.adopted_from {
            Some(source) => Origin::Adopted(source.clone()),
            None => Origin::Built { parent: parent.map(Box::new), reused: record.reused.clone() },
        };
        Self { plan, image, origin, inventory: record.inventory.clone(), metrics: record.metrics.clone() }
    }

    /// The same candidate, with an inventory that was measured just now from the bytes of its published `copy`.
    pub fn measured_from(&self, context: &Context, copy: &Image) -> Result<Self> {
        let Self { plan, image, origin, metrics, .. } = self.clone();
        let measured = Self::measure(context, plan, copy.clone(), origin, metrics, Reuse::Nothing)?;
        Ok(Self { image, ..measured })
    }

    fn measure(
        context: &Context,
        plan: Plan,
        image: Image,
        origin: Origin,
        mut metrics: Metrics,
        reuse: Reuse,
    ) -> Result<Self> {
        let start = Instant::now();
        let expected = match &origin {
            Origin::Built { parent: Some(parent), .. } => Expected::of(&plan, &parent.lineage()),
            Origin::Built { parent: None, .. } => Expected::of(&plan, &[]),
            Origin::Adopted(_) => Expected::of(&plan, &[]).of_adopted(),
        };
        let mut measured = inventory::measure(context, &plan.definition.name, &image, &expected, reuse)?;
        expected.annotate(&mut measured.inventory);
        metrics.layers = measured.layers;
        metrics.seconds.entry("inventory".into()).or_insert(seconds_since(start));
        let candidate = Self { plan, image, origin, inventory: measured.inventory, metrics };
        // Written before the gate, so that a refusal can be looked into.
        let path = context.outputs.inventory(candidate.name());
        files::write_json(&path, &candidate.report())?;
        expected.check(&candidate.inventory).map_err(|error| {
            error.hint(format!(
                "`{}` has what was measured; correct the component, its locks or image.toml",
                path.display()
            ))
        })?;
        Ok(candidate)
    }

    pub fn report(&self) -> Report {
        Report {
            image: self.name().clone(),
            digest: self.image.digest,
            parent: self.parent().map(Parent::reference),
            build_key: self.build_key(),
            reused: self.reused(),
            server: self.plan.server().cloned(),
            inventory: self.inventory.clone(),
            metrics: self.metrics.clone(),
        }
    }

    pub fn name(&self) -> &ImageName {
        &self.plan.definition.name
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn image(&self) -> &Image {
        &self.image
    }

    pub fn parent(&self) -> Option<&Parent> {
        if let Origin::Built { parent, .. } = &self.origin { parent.as_deref() } else { None }
    }

    /// The components that were taken from earlier releases, by name.
    pub fn reused(&self) -> BTreeMap<String, ReusedLayer> {
        if let Origin::Built { reused, .. } = &self.origin { reused.clone() } else { BTreeMap::new() }
    }

    pub fn adopted_from(&self) -> Option<&Reference> {
        if let Origin::Adopted(source) = &self.origin { Some(source) } else { None }
    }

    /// What an acceptance input with `base = "parent"` builds on. An adopted image has only itself.
    pub fn input_base(&self) -> &Image {
        self.parent().map_or(&self.image, |parent| &parent.image)
    }

    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    pub fn build_key(&self) -> Digest {
        self.plan.key(self.parent().map(|parent| parent.image.digest))
    }
}
