//! OCI images in a [`Store`].

mod layout;
mod manifest;

use std::io::{BufReader, Read};

use catalog::{Digest, Reference};
pub use layout::Layout;
use manifest::unusable;
pub use manifest::{Blob, INDEX, MANIFEST, MANIFEST_TYPES, Manifest};
use oci_spec::image::{Descriptor, ImageConfiguration, MediaType};
use report::{Error, Result, files};
use serde::Serialize;

use crate::project::Project;
use crate::store::Store;

pub const PLATFORM: &str = "linux/amd64";
/// For a manifest or a config. The distribution specification has registries take manifests of this size.
pub const LARGEST_DOCUMENT: u64 = 4 << 20;

/// A manifest and config that were hashed when they were read. Layers are hashed when they are used.
#[derive(Debug, Clone)]
pub struct Image {
    store: Store,
    pub digest: Digest,
    pub config_digest: Digest,
    pub layers: Vec<Digest>,
    /// In OCI's media types, whichever family the manifest has.
    pub descriptors: Vec<Descriptor>,
    pub manifest: Manifest,
    pub config: ImageConfiguration,
}

pub fn read_manifest(store: &Store, digest: Digest) -> Result<Manifest> {
    Manifest::parse(fs_err::read(store.checked(digest, "manifest")?)?)
}

impl Image {
    pub fn open(store: &Store, digest: Digest) -> Result<Self> {
        let manifest = read_manifest(store, digest)?;
        let config_digest = manifest.config()?.digest;
        let config: ImageConfiguration = files::read_json(&store.checked(config_digest, "config")?)?;
        let (mut layers, mut descriptors) = (Vec::new(), Vec::new());
        for (blob, media_type) in manifest.layers()? {
            layers.push(blob.digest);
            descriptors.push(descriptor(layer_type(media_type)?, blob)?);
        }
        let platform = format!("{}/{}", config.os(), config.architecture());
        if platform != PLATFORM {
            return Err(unusable(format!("the image is for `{platform}`")));
        }
        if config.rootfs().diff_ids().len() != layers.len() {
            return Err(unusable("the image's config and manifest differ in their number of layers".into()));
        }
        Ok(Self { store: store.clone(), digest, config_digest, layers, descriptors, manifest, config })
    }

    /// `None` when the store lacks any part of it.
    pub fn open_if_whole(store: &Store, digest: Digest) -> Result<Option<Self>> {
        let is_whole =
            store.has(digest) && read_manifest(store, digest)?.blobs()?.iter().all(|it| store.has(it.digest));
        is_whole.then(|| Self::open(store, digest)).transpose()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn check_layers(&self) -> Result<()> {
        self.layers.iter().try_for_each(|layer| self.store.checked(*layer, "layer").map(drop))
    }

    /// The layer's tar stream.
    pub fn read_layer(&self, index: usize) -> Result<Box<dyn Read>> {
        let file =
            BufReader::with_capacity(1 << 18, fs_err::File::open(self.store.checked(self.layers[index], "layer")?)?);
        Ok(match self.descriptors[index].media_type() {
            MediaType::ImageLayer => Box::new(file),
            _ => Box::new(BufReader::with_capacity(1 << 18, flate2::bufread::MultiGzDecoder::new(file))),
        })
    }

    /// What the config's history says made each layer.
    pub fn layer_names(&self) -> Vec<String> {
        // Another builder writes a whole command here.
        const LONGEST: usize = 60;
        let steps = self.config.history().iter().flatten().filter(|step| step.empty_layer() != Some(true));
        let names = steps.map(|step| step.created_by().iter().flat_map(|text| text.chars()).take(LONGEST).collect());
        names.chain(std::iter::repeat(String::new())).take(self.layers.len()).collect()
    }

    /// The manifest goes last, so that it is never there without its parts.
    pub fn copy_to(&self, store: &Store) -> Result<()> {
        self.layers.iter().try_for_each(|layer| store.copy_from(&self.store, *layer, "layer"))?;
        store.copy_from(&self.store, self.config_digest, "config")?;
        store.copy_from(&self.store, self.digest, "manifest")
    }

    /// Makes the image available in the engine under its [`Reference::loaded_tag`], and gives its id.
    pub fn load(&self, project: &Project, repository: &str) -> Result<String> {
        let tag = self.reference(repository).loaded_tag();
        let image = engine::Image {
            blobs: &self.store.folder().join("sha256"),
            media_type: &self.manifest.media_type,
            manifest: self.digest.hex(),
            config: self.config_digest.hex(),
            layers: self.layers.iter().map(Digest::hex).collect(),
        };
        let engine = project.engine()?;
        let mut note = files::hold(&project.loaded_folder().join(self.digest.hex()), || {})?;
        if let Some(id) = engine.loaded(&image, &tag)? {
            return Ok(id);
        }
        let _task = project.progress.task(format!("loading `{repository}` into {}", engine.kind));
        std::io::Write::write_all(&mut note, format!("{} {tag}\n", engine.kind).as_bytes())?;
        // An engine hashes what it reads. Our own look is only for the better message.
        engine.load(&image, &tag).or_else(|error| self.check_layers().and(Err(error)))
    }

    pub fn reference(&self, repository: &str) -> Reference {
        Reference { repository: repository.to_owned(), digest: self.digest }
    }
}

fn layer_type(media_type: &str) -> Result<MediaType> {
    match media_type {
        "application/vnd.oci.image.layer.v1.tar" => Ok(MediaType::ImageLayer),
        "application/vnd.oci.image.layer.v1.tar+gzip" | "application/vnd.docker.image.rootfs.diff.tar.gzip" => {
            Ok(MediaType::ImageLayerGzip)
        }
        other => Err(unusable(format!("the image has a layer of the type `{other}`"))),
    }
}

pub fn descriptor(media_type: MediaType, blob: impl Into<Blob>) -> Result<Descriptor> {
    let Blob { digest, size } = blob.into();
    let digest: oci_spec::image::Digest = digest.to_string().parse().map_err(invalid)?;
    Ok(Descriptor::new(media_type, size, digest))
}

pub fn invalid(error: impl std::fmt::Display) -> Error {
    Error::refused(format!("cannot describe the image: {error}"))
}

pub fn too_large(what: &str, limit: u64) -> Error {
    Error::refused(format!("{what} is larger than {} MiB", limit >> 20)).hint("docs/publishing.md lists the limits")
}

/// oci-spec keeps labels and annotations in hash maps, whose order would change the digest from run to run.
pub fn canonical_json(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut value = serde_json::to_value(value).map_err(invalid)?;
    value.sort_all_objects();
    Ok(value.to_string().into_bytes())
}
