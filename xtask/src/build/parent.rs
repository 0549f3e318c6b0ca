//! Chooses the accepted release that an image is built on.

use catalog::{Catalog, Location, Record, Reference};
use report::{Error, Result, files};

use super::{Plan, Saved};
use crate::definition::Definition;
use crate::oci::{Image, Layout};
use crate::project::Project;
use crate::release::{self, Bump};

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
        catalog.index().find(reference.digest)?;
        let record = catalog.record(reference).filter(|record| record.image == *name).ok_or_else(|| {
            Error::refused(format!("`{reference}` is not an accepted release of `{name}`"))
                .hint(format!("`cargo xtask catalog lookup {name}` prints one that is"))
        })?;
        // The cache can stand in for a layout that has lost a file: the digest says that they are the same.
        let image = match published_image(project, record)? {
            None => Image::open_if_whole(&project.blobs(), record.manifest_digest)?,
            whole => whole,
        };
        image.map(|image| Self { record: record.clone(), image }).ok_or_else(|| {
            Error::environment(format!("the layers of `{reference}` are not on this machine"))
                .hint(format!("run `cargo xtask release {name}` at the commit that its record names"))
        })
    }

    /// The newest accepted release that has `plan`'s inputs. If there is none, it is released first.
    pub(super) fn current(project: &Project, plan: &Plan) -> Result<Self> {
        if let Some(record) = matching(project, &project.catalog()?, plan)?
            && let Some(parent) = Self::published(project, record)?
        {
            return Ok(parent);
        }
        let name = &plan.definition.name;
        project.progress.say(format!("no accepted release of `{name}` has today's inputs; releasing it locally first"));
        let release = release::release(project, &plan.definition, None, Bump::Patch)
            .map_err(|error| error.within(format_args!("parent `{name}`")))
            .inspect_err(|error| super::component::say_failed(project, error))?;
        Ok(Self { record: release.record, image: release.image })
    }

    fn published(project: &Project, record: &Record) -> Result<Option<Self>> {
        Ok(published_image(project, record)?.map(|image| Self { record: record.clone(), image }))
    }
}

/// A release's bytes, if this machine has them.
pub fn published_image(project: &Project, record: &Record) -> Result<Option<Image>> {
    let store = match &record.published {
        Location::Layout { path } => Layout::at(&project.catalog_folder().join(path)).blobs(),
        Location::Registry => project.blobs(),
    };
    Image::open_if_whole(&store, record.manifest_digest)
}

fn matching<'a>(project: &Project, catalog: &'a Catalog, plan: &Plan) -> Result<Option<&'a Record>> {
    let mut parent = None;
    if let Some(name) = &plan.definition.parent {
        let parent_plan = Plan::read(project, project.definitions()?.image(name.as_str())?)?;
        let Some(record) = matching(project, catalog, &parent_plan)? else { return Ok(None) };
        parent = Some(record.manifest_digest);
    }
    let (name, key) = (&plan.definition.name, plan.key(parent));
    // An edited comment gives a new key and the old digest, whose record keeps the old key.
    let built = files::read_json::<Saved>(&Saved::path(project, name)).ok().filter(|saved| saved.build_key == key);
    let is_current = |record: &&Record| {
        record.build_key == key || built.as_ref().is_some_and(|it| it.digest == record.manifest_digest)
    };
    Ok(catalog
        .index()
        .accepted(name.as_str())
        .iter()
        .filter_map(|entry| catalog.record(&entry.reference))
        .find(is_current))
}
