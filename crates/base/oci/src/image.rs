//! An image whose files are in a [`Store`].

use std::io::{BufReader, Read};

use names::{Digest, Platform, Reference};
use oci_spec::image::{Descriptor, ImageConfiguration, MediaType};
use report::{Result, files};
use store::Store;

use crate::manifest::{Manifest, unusable};

/// A manifest and config that were hashed when they were read. Layers are hashed when they are used.
#[derive(Debug, Clone)]
pub struct Image {
    store: Store,
    pub digest: Digest,
    pub config_digest: Digest,
    pub platform: Platform,
    pub layers: Vec<Digest>,
    /// In OCI's media types, whichever family the manifest has.
    pub descriptors: Vec<Descriptor>,
    pub manifest: Manifest,
    pub config: ImageConfiguration,
}

impl Image {
    pub fn open(store: &Store, digest: Digest) -> Result<Self> {
        let manifest = Manifest::read(store, digest)?;
        let config_digest = manifest.config()?.digest;
        let config: ImageConfiguration = files::read_json(&store.checked(config_digest, "config")?)?;
        let mut layers = Vec::new();
        let mut descriptors = Vec::new();
        for (blob, media_type) in manifest.layers()? {
            layers.push(blob.digest);
            descriptors.push(blob.descriptor(layer_type(media_type.as_ref())?));
        }
        let platform = format!("{}/{}", config.os(), config.architecture());
        let platform = platform.parse().map_err(|_| unusable(format!("the image is for `{platform}`")))?;
        if config.rootfs().diff_ids().len() != layers.len() {
            return Err(unusable("the image's config and manifest differ in their number of layers".into()));
        }
        Ok(Self { store: store.clone(), digest, config_digest, platform, layers, descriptors, manifest, config })
    }

    /// `None` when the store lacks any part of it.
    pub fn open_if_whole(store: &Store, digest: Digest) -> Result<Option<Self>> {
        if !store.has(digest) {
            return Ok(None);
        }
        let blobs = Manifest::read(store, digest)?.blobs()?;
        let is_whole = blobs.iter().all(|blob| store.has(blob.digest));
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
