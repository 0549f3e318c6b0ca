//! Where a release goes: a registry, or else the OCI layout on disk. Both take the same steps.

use catalog::{Attachment, Digest, ImageName, Location, Record};
use report::{Error, Result};

use crate::build::Parent;
use crate::oci::{Image, Layout, Manifest};
use crate::project::Project;
use crate::registry::{Access, Repository};
use crate::store::Store;

/// Relative to the catalog folder, so that a checkout can move.
const LAYOUT: &str = "local/oci";

pub struct Target<'a> {
    project: &'a Project,
    pub repository: String,
    pub location: Location,
    place: Place<'a>,
}

enum Place<'a> {
    /// One layout serves every family, so its names start with the family.
    Layout(Layout, String),
    Registry(Box<Repository<'a>>),
}

pub fn local_layout(project: &Project) -> Layout {
    Layout::at(&project.catalog_folder().join(LAYOUT))
}

impl<'a> Target<'a> {
    pub fn local(project: &'a Project, image: &ImageName) -> Result<Self> {
        Self::open(project, image, image.local_repository(), Location::Layout { path: LAYOUT.into() })
    }

    pub fn of(project: &'a Project, record: &Record) -> Result<Self> {
        Self::open(project, &record.image, record.repository.clone(), record.published.clone())
    }

    pub fn open(project: &'a Project, image: &ImageName, repository: String, location: Location) -> Result<Self> {
        let place = match &location {
            Location::Layout { path } => {
                Place::Layout(Layout::at(&project.catalog_folder().join(path)), image.family().to_owned())
            }
            Location::Registry { .. } => {
                Place::Registry(Repository::open(project, &repository, Access::ToPush)?.into())
            }
        };
        Ok(Self { project, repository, location, place })
    }

    /// By digest. What is there already is left alone.
    pub fn push(&self, image: &Image, parent: Option<&Parent>) -> Result<()> {
        match &self.place {
            Place::Layout(layout, _) => image.copy_to(&layout.blobs()),
            Place::Registry(repository) => {
                let sent = repository.push(image, parent.map(|it| (it.record.repository.as_str(), &it.image)))?;
                self.project.progress.say(format!(
                    "sent {sent} of {} layers to `{}`",
                    image.layers.len(),
                    self.repository
                ));
                Ok(())
            }
        }
    }

    /// The image as its users will get it, every byte hashed. `empty` takes what is downloaded.
    pub fn read_back(&self, digest: Digest, empty: &Store) -> Result<Image> {
        match &self.place {
            Place::Layout(layout, _) => {
                Image::open(&layout.blobs(), digest).and_then(|copy| copy.check_layers().map(|()| copy))
            }
            Place::Registry(repository) if self.location == (Location::Registry { private: true }) => {
                repository.pull(digest, empty)
            }
            Place::Registry(_) => {
                Repository::open(self.project, &self.repository, Access::Anonymous)?.pull(digest, empty)
            }
        }
    }

    pub fn attach(&self, subject: Digest, referrer: &Manifest, store: &Store) -> Result<()> {
        match &self.place {
            Place::Layout(layout, _) => {
                referrer
                    .blobs()?
                    .iter()
                    .try_for_each(|blob| layout.blobs().copy_from(store, blob.digest, "evidence"))?;
                layout.blobs().add(&referrer.bytes)?;
                layout.list(referrer)
            }
            Place::Registry(repository) => repository.attach(subject, referrer, store),
        }
    }

    /// Refuses unless a reader would find each of `referrers`.
    pub fn confirm_attached(&self, subject: Digest, referrers: &[Attachment]) -> Result<()> {
        let listed = match &self.place {
            Place::Layout(layout, _) => layout.listed()?,
            Place::Registry(repository) => repository.referrers(subject)?,
        };
        let Some(lost) = referrers.iter().find(|attachment| !listed.contains(&attachment.manifest)) else {
            return Ok(());
        };
        Err(Error::environment(format!("`{}` does not list the {} as a referrer", self.repository, lost.kind.name()))
            .hint("use a registry that has the referrers API, or that keeps a tag named `sha256-…`"))
    }

    pub fn tagged(&self, tag: &str) -> Result<Option<Digest>> {
        match &self.place {
            Place::Layout(layout, family) => layout.named(&format!("{family}:{tag}")),
            Place::Registry(repository) => Ok(repository.manifest(tag)?.map(|manifest| manifest.digest)),
        }
    }

    /// `None` removes the tag.
    pub fn tag(&self, tag: &str, digest: Option<Digest>) -> Result<()> {
        match (&self.place, digest) {
            (Place::Layout(layout, family), _) => layout.name(&format!("{family}:{tag}"), digest),
            (Place::Registry(it), Some(digest)) => it.put_manifest(&it.existing_manifest(digest)?, tag).map(drop),
            (Place::Registry(repository), None) => repository.delete_tag(tag),
        }
    }
}
