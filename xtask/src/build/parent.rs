//! Chooses the accepted release that an image is built on.

use catalog::{Catalog, Digest, Entry, Inventory, Location, Record, Reference, Scope};
use report::{Error, Result, files};

use super::{Plan, Saved};
use crate::definition::Definition;
use crate::inventory::Expected;
use crate::oci::{Image, Layout};
use crate::project::Project;
use crate::publish::{self, Bump, Publisher};
use crate::registry::Repository;
use crate::{release, verify};

#[derive(Clone)]
pub struct Parent {
    pub record: Record,
    pub image: Image,
}

impl Parent {
    pub fn reference(&self) -> Reference {
        self.record.reference()
    }

    /// `reference`, if the catalog accepts it as a release of `child`'s parent.
    pub fn accepted(project: &Project, child: &Definition, reference: &Reference) -> Result<Self> {
        let name = child
            .parent
            .as_ref()
            .ok_or_else(|| Error::usage(format!("`{}` has no parent", child.name)).hint("leave `--parent` out"))?;
        let catalog = project.catalog()?;
        // An adopted image is also known by the address that it came from.
        let adopted = || catalog.records().find(|record| record.adopted_from.as_ref() == Some(reference));
        let record = catalog.record(reference).or_else(adopted);
        catalog.index().find(record.map_or(reference.digest, |record| record.manifest_digest))?;
        let record = record.filter(|record| record.image == *name).ok_or_else(|| {
            Error::refused(format!("`{reference}` is not an accepted release of `{name}`"))
                .hint(format!("`cargo xtask catalog lookup {name}` prints one that is"))
        })?;
        catalog.refuse_unproven(record.manifest_digest)?;
        verify::failure::refuse(project, record)?;
        Ok(Self { record: record.clone(), image: obtain(project, record)? })
    }

    /// The newest accepted release that has `plan`'s inputs. If there is none, it is released first.
    pub(super) fn current(project: &Project, plan: &Plan, publisher: &Publisher) -> Result<Self> {
        let name = &plan.definition.name;
        let find = || {
            let catalog = project.catalog()?;
            if let Some(record) = current_release(project, &catalog, plan, &|it| publisher.sees(&it.published))?
                && lineage_holds(project, &catalog, record)?
                && (!record.published.is_local() || published_image(project, record)?.is_some())
            {
                let parent = Self { record: record.clone(), image: obtain(project, record)? };
                publish::complete(project, publisher, record, &parent.image, None)?;
                return Ok(parent);
            }
            let place = if publisher.scope() == Scope::Local { "locally" } else { "to the registry" };
            project
                .progress
                .say(format!("no accepted release of `{name}` has today's inputs; releasing it {place} first"));
            let candidate = super::build(project, &plan.definition, None, publisher)?;
            let release = release::release(project, publisher, candidate, Bump::Patch)?;
            Ok(Self { record: release.record, image: release.image })
        };
        find()
            .map_err(|error: Error| error.within(format_args!("parent `{name}`")))
            .inspect_err(|error| super::component::say_failed(project, error))
    }
}

/// Why a release that has `plan`'s inputs would not pass today's gate. It needs no engine.
pub fn objections(project: &Project, catalog: &Catalog, plan: &Plan, record: &Record) -> Result<Vec<String>> {
    #[derive(serde::Deserialize)]
    struct Measured {
        digest: Digest,
        inventory: Inventory,
    }
    // The record lacks the answers to facts that were declared after it.
    let latest = files::read_json::<Measured>(&super::report_path(project, &record.image)).ok();
    let latest = latest.filter(|measured| measured.digest == record.manifest_digest);
    let inventory = latest.as_ref().map_or(&record.inventory, |measured| &measured.inventory);
    let parent = record.parent.as_ref().and_then(|parent| catalog.record(parent));
    Ok(Expected::of(project, plan, parent)?.differences(inventory))
}

/// Whether nothing speaks against a release or its ancestors. If anything does, releasing it again will say what.
fn lineage_holds(project: &Project, catalog: &Catalog, record: &Record) -> Result<bool> {
    let definitions = project.definitions()?;
    for ancestor in std::iter::successors(Some(record), |child| catalog.record(child.parent.as_ref()?)) {
        let plan = Plan::read(project, definitions.image(ancestor.image.as_str())?)?;
        let has_failed = !ancestor.acceptance.passed() || verify::failure::of(project, ancestor).is_some();
        if has_failed || !objections(project, catalog, &plan, ancestor)?.is_empty() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A local release's bytes in its layout, or a tracked one's in the cache.
pub fn published_image(project: &Project, record: &Record) -> Result<Option<Image>> {
    let store = match &record.published {
        Location::Layout { path } => Layout::at(&project.catalog_folder().join(path)).blobs(),
        Location::Registry { .. } => project.blobs(),
    };
    Image::open_if_whole(&store, record.manifest_digest)
}

/// A release's bytes from wherever they are. The digest says that every copy is the same.
pub fn obtain(project: &Project, record: &Record) -> Result<Image> {
    let here = match published_image(project, record)? {
        None => Image::open_if_whole(&project.blobs(), record.manifest_digest)?,
        whole => whole,
    };
    match here {
        Some(image) => Ok(image),
        None if record.published.is_local() => {
            Err(Error::environment(format!("the layers of `{}` are not on this machine", record.reference()))
                .hint(format!("run `cargo xtask release {}` at the commit that its record names", record.image)))
        }
        None => Repository::of(project, record)?.pull(record.manifest_digest, &project.blobs()),
    }
}

/// The best accepted release that `counts`, and that has today's inputs, its ancestors' too.
pub fn current_release<'a>(
    project: &Project,
    catalog: &'a Catalog,
    plan: &Plan,
    counts: &dyn Fn(&Entry) -> bool,
) -> Result<Option<&'a Record>> {
    let mut parent = None;
    if let Some(name) = &plan.definition.parent {
        let parent_plan = Plan::read(project, project.definitions()?.image(name.as_str())?)?;
        let Some(record) = current_release(project, catalog, &parent_plan, counts)? else { return Ok(None) };
        parent = Some(record.manifest_digest);
    }
    let (index, key) = (catalog.index(), plan.key(parent));
    let entries = index.accepted(plan.definition.name.as_str()).into_iter().filter(|entry| counts(entry));
    Ok(entries.filter_map(|entry| catalog.record(&entry.reference)).find(|record| has_inputs(project, record, key)))
}

pub fn has_inputs(project: &Project, record: &Record, key: Digest) -> bool {
    // An edited comment gives a new key and the old digest, whose record keeps the old key.
    let built = files::read_json::<Saved>(&Saved::path(project, &record.image));
    record.build_key == Some(key) || built.is_ok_and(|it| (it.build_key, it.digest) == (key, record.manifest_digest))
}
