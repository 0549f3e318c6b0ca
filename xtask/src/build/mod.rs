//! From locks to a [`Candidate`]: [`plan`] reads and hashes every input, [`component`] makes a layer of each part,
//! [`assemble`] puts them on the [`parent`], and the inventory gate compares the result with the locks.

mod assemble;
mod component;
mod dockerfile;
mod folders;
mod parent;
mod plan;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Instant;

use catalog::{Digest, ImageName, Inventory, Metrics, Reference};
pub use component::{build_ahead, cached_layer, prepare, unpack};
pub use parent::{Parent, current_release, has_inputs, objections, obtain, published_image};
pub use plan::{Part, Plan};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};

use crate::definition::Definition;
use crate::inventory::{Cache, Expected};
use crate::oci::Image;
use crate::progress::seconds_since;
use crate::project::Project;
use crate::publish::Publisher;
use crate::registry::{Access, Repository};
use crate::{inventory, parallel};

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
    /// Here, on this parent.
    Built(Option<Box<Parent>>),
    Adopted(Reference),
}

/// `candidate.json`, through which `verify` and `publish` find what `build` made.
#[derive(Serialize, Deserialize)]
struct Saved {
    digest: Digest,
    parent: Option<Reference>,
    build_key: Digest,
    metrics: Metrics,
}

impl Saved {
    fn path(project: &Project, image: &ImageName) -> PathBuf {
        project.out(image).join("candidate.json")
    }
}

/// Where [`Candidate::report`] is written.
pub fn report_path(project: &Project, image: &ImageName) -> PathBuf {
    project.out(image).join("inventory.json")
}

pub fn is_candidate_stale(project: &Project, definition: &Definition) -> Result<bool> {
    let Ok(saved) = files::read_json::<Saved>(&Saved::path(project, &definition.name)) else { return Ok(false) };
    Ok(saved.build_key != Plan::read(project, definition)?.key(saved.parent.map(|parent| parent.digest)))
}

pub fn last_digest(project: &Project, image: &ImageName) -> Option<Digest> {
    files::read_json::<Saved>(&Saved::path(project, image)).ok().map(|saved| saved.digest)
}

/// Builds on `parent`, or else on the accepted release that the parent's inputs give. If there is none,
/// `publisher` makes it.
pub fn build(
    project: &Project,
    definition: &Definition,
    parent: Option<&Reference>,
    publisher: &Publisher,
) -> Result<Candidate> {
    let start = Instant::now();
    let plan = Plan::read(project, definition)?;
    let chosen = parent.map(|reference| Parent::accepted(project, definition, reference)).transpose()?;
    let parent_plan = definition.parent.as_ref().filter(|_| chosen.is_none());
    let parent_plan =
        parent_plan.map(|name| Plan::read(project, project.definitions()?.image(name.as_str())?)).transpose()?;

    // Releasing a parent takes minutes, and parts that do not build on it need not wait.
    let parent =
        LazyLock::new(|| parent_plan.map_or(Ok(chosen), |plan| Parent::current(project, &plan, publisher).map(Some)));
    let parent_image = || Ok(parent.as_ref().map_err(Error::clone)?.as_ref().map(|parent| &parent.image));
    let (image, mut metrics) = std::thread::scope(|scope| {
        scope.spawn(|| LazyLock::force(&parent));
        make_image(project, &plan, &parent_image)
    })?;
    metrics.seconds.insert("build".into(), seconds_since(start));

    let origin = Origin::Built(parent.clone()?.map(Box::new));
    let candidate = Candidate::measure(project, plan, image, origin, metrics, Cache::Use)?;
    let saved = Saved {
        digest: candidate.image.digest,
        parent: candidate.parent().map(Parent::reference),
        build_key: candidate.build_key(),
        metrics: candidate.metrics.clone(),
    };
    files::write_json(&Saved::path(project, &definition.name), &saved)?;
    Ok(candidate)
}

/// Gives the parent's image once it is there.
pub type ParentImage<'a> = dyn Fn() -> Result<Option<&'a Image>> + Sync + 'a;

/// Builds the parts side by side, and assembles them.
pub fn make_image(project: &Project, plan: &Plan, parent: &ParentImage<'_>) -> Result<(Image, Metrics)> {
    let built = parallel::map(&plan.parts, plan.parts.len(), |part| component::build(project, part, parent))?;
    let mut metrics = Metrics::default();
    for (part, built) in plan.parts.iter().zip(&built) {
        let list = if built.seconds.is_some() { &mut metrics.cache_misses } else { &mut metrics.cache_hits };
        list.push(part.name.clone());
        metrics.seconds.extend(built.seconds.map(|seconds| (format!("build {}", part.name), seconds)));
    }
    let parent = parent()?;
    let assemble = |layers: &[component::Layer]| {
        let named: Vec<_> = plan.parts.iter().zip(layers).map(|(part, layer)| (part.name.as_str(), *layer)).collect();
        assemble::assemble(&project.blobs(), &plan.definition, parent, &named)
    };
    let as_built: Vec<_> = built.iter().map(|built| built.layer).collect();
    let layers = folders::keep_lower(project, &assemble(&as_built)?, &as_built)?;
    Ok((assemble(&layers)?, metrics))
}

impl Candidate {
    /// What `build` last made, provided that nothing it was made from has changed.
    pub fn last_built(project: &Project, definition: &Definition) -> Result<Self> {
        let name = &definition.name;
        let rebuild = format!("run `cargo xtask build {name}`");
        let plan = Plan::read(project, definition)?;
        let path = Saved::path(project, name);
        let missing = || Error::environment(format!("there is no candidate of `{name}`")).hint(&rebuild);
        let saved: Saved =
            if path.exists() { files::read_json(&path).map_err(|e| e.hint(&rebuild))? } else { return Err(missing()) };
        if saved.build_key != plan.key(saved.parent.as_ref().map(|parent| parent.digest)) {
            return Err(Error::refused(format!("the inputs of `{name}` have changed since its candidate was built"))
                .hint(rebuild));
        }
        let parent = saved.parent.map(|reference| Parent::accepted(project, definition, &reference)).transpose()?;
        let image = Image::open_if_whole(&project.blobs(), saved.digest)?.ok_or_else(missing)?;
        let (from_inputs, _) = make_image(project, &plan, &|| Ok(parent.as_ref().map(|parent| &parent.image)))?;
        if from_inputs.digest != image.digest {
            let what = format!("`{}` names an image that its inputs do not give", path.display());
            return Err(Error::mismatch(what, from_inputs.digest, image.digest).hint(rebuild));
        }
        Self::measure(project, plan, image, Origin::Built(parent.map(Box::new)), saved.metrics, Cache::Use)
    }

    /// An image that was built elsewhere. No lock describes it, so its packages are only recorded.
    pub fn adopt(project: &Project, definition: &Definition, source: &Reference) -> Result<Self> {
        let image =
            Repository::open(project, &source.repository, Access::WithLogin)?.pull(source.digest, &project.blobs())?;
        let plan = Plan { definition: definition.clone(), parts: Vec::new() };
        Self::measure(project, plan, image, Origin::Adopted(source.clone()), Metrics::default(), Cache::Use)
    }

    /// The same candidate, with an inventory that was measured just now from the bytes of its published `copy`.
    pub fn measured_from(&self, project: &Project, copy: &Image) -> Result<Self> {
        let Self { plan, image, origin, metrics, .. } = self.clone();
        Ok(Self { image, ..Self::measure(project, plan, copy.clone(), origin, metrics, Cache::Renew)? })
    }

    fn measure(
        project: &Project,
        plan: Plan,
        image: Image,
        origin: Origin,
        mut metrics: Metrics,
        cache: Cache,
    ) -> Result<Self> {
        let start = Instant::now();
        let expected = match &origin {
            Origin::Built(parent) => Expected::of(project, &plan, parent.as_ref().map(|parent| &parent.record))?,
            Origin::Adopted(_) => Expected::of(project, &plan, None)?.of_a_stranger(),
        };
        let mut measured = inventory::measure(project, &plan.definition.name, &image, &expected, cache)?;
        expected.annotate(&mut measured.inventory);
        metrics.layers = measured.layers;
        metrics.seconds.entry("inventory".into()).or_insert(seconds_since(start));
        let candidate = Self { plan, image, origin, inventory: measured.inventory, metrics };
        // Written before the gate, so that a refusal can be looked into.
        let path = report_path(project, candidate.name());
        files::write_json(&path, &candidate.report())?;
        expected.check(&candidate.inventory).map_err(|error| {
            error.hint(format!(
                "`{}` has what was measured; correct the component, its locks or image.toml",
                path.display()
            ))
        })?;
        Ok(candidate)
    }

    /// The inventory with its metrics beside it.
    pub fn report(&self) -> serde_json::Value {
        serde_json::json!({
            "image": self.name(),
            "digest": self.image.digest,
            "parent": self.parent().map(Parent::reference),
            "build_key": self.build_key(),
            "inventory": self.inventory,
            "metrics": self.metrics,
        })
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
        if let Origin::Built(parent) = &self.origin { parent.as_deref() } else { None }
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
