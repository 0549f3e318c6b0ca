//! Where a release goes: a registry, or else the OCI layout on disk. Both take the same steps.

use std::collections::BTreeMap;
use std::sync::Arc;

use build::Parent;
use catalog::{Attachment, Location, Notice, Record, Server};
use context::Context;
use names::{Digest, ImageName, Platform};
use oci::registry::{Access, Registries, Repository};
use oci::{Image, Layout, Manifest};
use report::{Error, Result};
use store::Store;
use support::progress::Progress;

/// Relative to the catalog folder, so that a checkout can move.
const LAYOUT: &str = "local/oci";

pub struct Target {
    progress: Arc<Progress>,
    registries: Registries,
    pub repository: String,
    pub location: Location,
    place: Place,
}

enum Place {
    /// One layout serves every family, so its names start with the family.
    Layout(Layout, String),
    Registry(Box<Repository>),
}

pub fn local_layout(context: &Context) -> Layout {
    Layout::at(&context.catalog.path().join(LAYOUT))
}

/// A local release's bytes in its layout, or a tracked one's in the cache.
pub fn published_image(context: &Context, record: &Record) -> Result<Option<Image>> {
    let store = match &record.published {
        Location::Layout { path } => Layout::at(&context.catalog.path().join(path)).blobs(),
        Location::Registry { .. } => context.cache.blobs(),
    };
    Image::open_if_whole(&store, record.manifest_digest)
}

/// A release's bytes from wherever they are. The digest says that every copy is the same.
pub fn obtain(context: &Context, record: &Record) -> Result<Image> {
    let here = match published_image(context, record)? {
        None => Image::open_if_whole(&context.cache.blobs(), record.manifest_digest)?,
        whole => whole,
    };
    match here {
        Some(image) => Ok(image),
        None if record.published.is_local() => {
            Err(Error::environment(format!("the layers of `{}` are not on this machine", record.reference()))
                .hint(format!("run `cargo xtask release {}` at the commit that its record names", record.image)))
        }
        None => pull(context, record),
    }
}

/// From its own repository, or else from a promoted copy.
fn pull(context: &Context, record: &Record) -> Result<Image> {
    let pull_from = |place: &catalog::Place| {
        let repository = context.registries.open_as_reader(&place.repository, &place.published)?;
        repository.pull(record.manifest_digest, &context.cache.blobs())
    };
    let mut outcome = pull_from(&record.place());
    for copy in context.catalog.read()?.copies(record) {
        let Err(error) = &outcome else { break };
        context.progress.say(format!("{}; trying the copy in `{}`", error.message, copy.repository));
        outcome = pull_from(&copy);
    }
    outcome
}

/// One registry's trouble does not keep `action` from the others. The error has a line for each that failed.
pub fn at_each(places: &[catalog::Place], action: impl Fn(&catalog::Place) -> Result<()>) -> Result<()> {
    let errors: Vec<Error> = places.iter().filter_map(|place| action(place).err()).collect();
    let messages: Vec<&str> = errors.iter().map(|error| error.message.as_str()).collect();
    errors.first().map_or(Ok(()), |first| Err(Error { message: messages.join("\n  "), ..first.clone() }))
}

impl Target {
    pub fn local(context: &Context, image: &ImageName) -> Result<Self> {
        Self::open(context, image, image.local_repository(), Location::Layout { path: LAYOUT.into() })
    }

    pub fn of(context: &Context, record: &Record) -> Result<Self> {
        Self::open(context, &record.image, record.repository.clone(), record.published.clone())
    }

    pub fn at(context: &Context, record: &Record, place: &catalog::Place) -> Result<Self> {
        Self::open(context, &record.image, place.repository.clone(), place.published.clone())
    }

    pub fn open(context: &Context, image: &ImageName, repository: String, location: Location) -> Result<Self> {
        let place = match &location {
            Location::Layout { path } => {
                Place::Layout(Layout::at(&context.catalog.path().join(path)), image.family().to_owned())
            }
            Location::Registry { .. } => Place::Registry(context.registries.open(&repository, Access::ToPush)?.into()),
        };
        let progress = Arc::clone(&context.progress);
        let registries = context.registries.clone();
        Ok(Self { progress, registries, repository, location, place })
    }

    /// By digest. What is there already is left alone.
    pub fn push(&self, image: &Image, parent: Option<&Parent>) -> Result<()> {
        self.push_beside(image, parent.map(|parent| (parent.record.repository.as_str(), &parent.image)))
    }

    /// `neighbour` is a repository and an image there. In the same registry, its layers are mounted and not sent.
    pub fn push_beside(&self, image: &Image, neighbour: Option<(&str, &Image)>) -> Result<()> {
        match &self.place {
            Place::Layout(layout, _) => image.copy_to(&layout.blobs()),
            Place::Registry(repository) => {
                let sent = repository.push(image, neighbour)?;
                self.progress.say(format!("sent {sent} of {} layers to `{}`", image.layers.len(), self.repository));
                Ok(())
            }
        }
    }

    /// The image as its users will get it, every byte hashed. `empty` takes what is downloaded.
    pub fn read_back(&self, digest: Digest, empty: &Store) -> Result<Image> {
        match &self.place {
            Place::Layout(layout, _) => {
                let copy = Image::open(&layout.blobs(), digest)?;
                copy.check_layers()?;
                Ok(copy)
            }
            Place::Registry(_) => self.registries.open_as_reader(&self.repository, &self.location)?.pull(digest, empty),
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

    /// Does nothing where the image is gone, or in a layout, from which nobody pulls.
    pub fn attach_withdrawal(&self, context: &Context, digest: Digest, notice: &Notice) -> Result<()> {
        let Place::Registry(repository) = &self.place else { return Ok(()) };
        let Some(image) = self.manifest(digest)? else { return Ok(()) };
        let scratch = context.cache.scratch()?;
        let store = Store::new(scratch.path().join("blobs"));
        repository.attach(digest, &evidence::withdrawal::make(notice, &image, &store)?, &store)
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

    /// The images that a tag names, itself or through an index.
    pub fn images_under(&self, tag: &str) -> Result<Vec<Digest>> {
        let Some(held) = self.tagged(tag)? else { return Ok(Vec::new()) };
        Ok(self.manifest(held)?.map_or(vec![held], |manifest| manifest.images()))
    }

    /// What a tag names for those of `images` that are here: their index, or the only one.
    pub fn manifest_of(&self, images: &BTreeMap<Platform, Digest>) -> Result<Option<Manifest>> {
        let mut found = Vec::new();
        for (platform, digest) in images {
            found.extend(self.manifest(*digest)?.map(|manifest| (*platform, manifest)));
        }
        if found.len() > 1 { Manifest::of_platforms(&found).map(Some) } else { Ok(found.pop().map(|(_, only)| only)) }
    }

    fn manifest(&self, digest: Digest) -> Result<Option<Manifest>> {
        match &self.place {
            Place::Layout(layout, _) => {
                layout.blobs().has(digest).then(|| Manifest::read(&layout.blobs(), digest)).transpose()
            }
            Place::Registry(repository) => repository.manifest(&digest.to_string()),
        }
    }

    /// An image's own label says what it asks of its users.
    pub fn needs_of(&self, context: &Context, digest: Digest) -> Result<Option<Server>> {
        let config = match &self.place {
            Place::Layout(layout, _) => Image::open(&layout.blobs(), digest)?.config,
            Place::Registry(repository) => {
                let scratch = context.cache.scratch()?;
                repository.config(digest, &Store::new(scratch.path().join("blobs")))?
            }
        };
        let label = config.labels_of_config().and_then(|labels| labels.get(Server::NEEDS_LABEL));
        Ok(label.and_then(|label| serde_json::from_str(label).ok()))
    }

    /// `None` removes the tag.
    pub fn tag(&self, tag: &str, manifest: Option<&Manifest>) -> Result<()> {
        match (&self.place, manifest) {
            (Place::Layout(layout, family), _) => layout.name(&format!("{family}:{tag}"), manifest),
            (Place::Registry(repository), Some(manifest)) => repository.put_manifest(manifest, tag).map(drop),
            (Place::Registry(repository), None) => repository.delete_tag(tag),
        }
    }
}
