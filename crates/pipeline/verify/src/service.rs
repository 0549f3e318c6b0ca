//! What a check's services are made from. Their inputs are part of the evidence, and no part of the image.

use std::sync::OnceLock;

use build::{Plan, Sources};
use catalog::{Catalog, Query, Record};
use context::Context;
use definitions::Definition;
use names::{Digest, Platform};
use oci::Image;
use report::{Error, Result};
use serde::{Serialize, Serializer};
use store::tree::Tree;

use crate::folder::read_folder;

/// Where the released images that serve as services come from.
#[derive(Clone, Copy)]
pub struct Releases<'a> {
    pub catalog: &'a Catalog,
    pub obtain: Obtain,
}

type Obtain = fn(&Context, &Record) -> Result<Image>;

#[derive(Serialize)]
pub(super) struct Service {
    pub name: String,
    /// The check's own JSON has this already.
    #[serde(skip)]
    pub declared: definitions::Service,
    pub image: ServiceImage,
    #[serde(serialize_with = "by_digest")]
    pub folder: Option<Tree>,
}

/// An image that is built or pulled only when a check needs it.
#[derive(Serialize)]
pub(super) struct ServiceImage {
    /// This is the key of a build from locks, or a release's digest.
    pub digest: Digest,
    #[serde(skip)]
    origin: Origin,
    #[serde(skip)]
    id: OnceLock<Result<String>>,
}

enum Origin {
    Locks(Box<Plan>),
    Release(Box<Record>, Obtain),
}

impl Service {
    pub fn read(
        sources: &Sources,
        owner: &Definition,
        (name, declared): (&String, &definitions::Service),
        platform: Platform,
        releases: Releases<'_>,
    ) -> Result<Self> {
        let read = || {
            let image = match &declared.image {
                Some(release) => ServiceImage::of_release(releases, release, platform)?,
                None => ServiceImage::of_lock(sources, declared.lock.as_deref(), platform)?,
            };
            let folder = declared.folder.as_ref().map(|path| read_folder(&owner.folder.join(path), "folder"));
            Ok(Self { name: name.clone(), declared: declared.clone(), image, folder: folder.transpose()? })
        };
        read().map_err(|error: Error| error.within(format_args!("the service `{name}`")))
    }
}

impl ServiceImage {
    pub fn of_lock(sources: &Sources, lock: Option<&str>, platform: Platform) -> Result<Self> {
        let plan = Plan::read(sources, &Definition::of_service(lock)?, platform)?;
        Ok(Self { digest: plan.key(None), origin: Origin::Locks(Box::new(plan)), id: OnceLock::new() })
    }

    /// `name` is `IMAGE` or `IMAGE@VERSION`.
    fn of_release(Releases { catalog, obtain }: Releases<'_>, name: &str, platform: Platform) -> Result<Self> {
        let (image, version) = name.split_once('@').map_or((name, None), |(image, version)| (image, Some(version)));
        let version = version.map(|version| format!("={version}").parse()).transpose().map_err(|_| {
            Error::usage(format!("`{name}` does not name a release")).hint("write `IMAGE` or `IMAGE@1.2.3`")
        })?;
        let query = Query { image: image.to_owned(), version, platform: Some(platform), ..Query::default() };
        let reference = &catalog.index().select(&query)?.reference;
        let record = catalog.record(reference).ok_or_else(|| Error::refused(format!("`{reference}` has no record")))?;
        let origin = Origin::Release(Box::new(record.clone()), obtain);
        Ok(Self { digest: record.manifest_digest, origin, id: OnceLock::new() })
    }

    /// Brings the image into the engine once, and gives its id.
    pub fn load(&self, context: &Context) -> Result<String> {
        let load = || match &self.origin {
            Origin::Locks(plan) => {
                context.load(&build::make_image(context, plan, None)?, &plan.definition.name.local_repository())
            }
            Origin::Release(record, obtain) => {
                context.load(&obtain(context, record)?, &record.image.local_repository())
            }
        };
        self.id.get_or_init(load).clone()
    }
}

fn by_digest<S: Serializer>(folder: &Option<Tree>, serializer: S) -> Result<S::Ok, S::Error> {
    folder.as_ref().map(Tree::digest).serialize(serializer)
}
