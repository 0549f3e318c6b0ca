//! OCI images in a [`Store`], and the layout on disk that local releases go to.

use std::collections::HashMap;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use catalog::{Digest, Reference};
use oci_spec::image::{ANNOTATION_REF_NAME, Descriptor, ImageConfiguration, ImageIndex, ImageManifest, MediaType};
use report::{Error, Result, files};
use serde::Serialize;

use crate::project::Project;
use crate::store::Store;

pub const PLATFORM: &str = "linux/amd64";

/// A manifest and config that were hashed when they were read. Layers are hashed when they are used.
#[derive(Debug, Clone)]
pub struct Image {
    store: Store,
    pub digest: Digest,
    pub config_digest: Digest,
    pub layers: Vec<Digest>,
    pub manifest: ImageManifest,
    pub config: ImageConfiguration,
}

impl Image {
    pub fn open(store: &Store, digest: Digest) -> Result<Self> {
        let manifest: ImageManifest = files::read_json(&store.checked(digest, "manifest")?)?;
        let config_digest = digest_of(manifest.config())?;
        let config = files::read_json(&store.checked(config_digest, "config")?)?;
        let layers = manifest.layers().iter().map(digest_of).collect::<Result<_>>()?;
        Ok(Self { store: store.clone(), digest, config_digest, layers, manifest, config })
    }

    /// `None` when the store lacks any part of it.
    pub fn open_if_whole(store: &Store, digest: Digest) -> Result<Option<Self>> {
        if !store.has(digest) {
            return Ok(None);
        }
        let manifest: ImageManifest = files::read_json(&store.checked(digest, "manifest")?)?;
        let mut parts = manifest.layers().iter().chain([manifest.config()]);
        let is_whole = parts.all(|part| digest_of(part).is_ok_and(|digest| store.has(digest)));
        is_whole.then(|| Self::open(store, digest)).transpose()
    }

    pub fn check_layers(&self) -> Result<()> {
        self.layers.iter().try_for_each(|layer| self.store.checked(*layer, "layer").map(drop))
    }

    /// The layer's tar stream.
    pub fn read_layer(&self, index: usize) -> Result<Box<dyn Read>> {
        let file =
            BufReader::with_capacity(1 << 18, fs_err::File::open(self.store.checked(self.layers[index], "layer")?)?);
        Ok(match self.manifest.layers()[index].media_type() {
            MediaType::ImageLayer => Box::new(file),
            _ => Box::new(BufReader::with_capacity(1 << 18, flate2::bufread::MultiGzDecoder::new(file))),
        })
    }

    /// What the config's history says made each layer.
    pub fn layer_names(&self) -> Vec<String> {
        let steps = self.config.history().iter().flatten().filter(|step| step.empty_layer() != Some(true));
        let names = steps.map(|step| step.created_by().clone().unwrap_or_default());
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
            manifest: self.digest.hex(),
            config: self.config_digest.hex(),
            layers: self.layers.iter().map(Digest::hex).collect(),
        };
        let engine = project.engine()?;
        let _hold = files::hold(&project.cache.join("holds").join(self.digest.hex()), || {})?;
        if let Some(id) = engine.loaded(&image, &tag)? {
            return Ok(id);
        }
        let _task = project.progress.task(format!("loading `{repository}` into {}", engine.kind));
        self.check_layers()?;
        engine.load(&image, &tag)
    }

    pub fn reference(&self, repository: &str) -> Reference {
        Reference { repository: repository.to_owned(), digest: self.digest }
    }
}

pub fn descriptor(media_type: MediaType, (digest, size): (Digest, u64)) -> Result<Descriptor> {
    let digest: oci_spec::image::Digest = digest.to_string().parse().map_err(invalid)?;
    Ok(Descriptor::new(media_type, size, digest))
}

fn digest_of(descriptor: &Descriptor) -> Result<Digest> {
    descriptor.digest().to_string().parse()
}

pub fn invalid(error: impl std::fmt::Display) -> Error {
    Error::refused(format!("cannot describe the image: {error}"))
}

/// oci-spec keeps labels and annotations in hash maps, whose order would change the digest from run to run.
pub fn canonical_json(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut value = serde_json::to_value(value).map_err(invalid)?;
    value.sort_all_objects();
    Ok(value.to_string().into_bytes())
}

pub struct Layout(PathBuf);

impl Layout {
    pub fn at(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    pub fn blobs(&self) -> Store {
        Store::new(self.0.join("blobs"))
    }

    /// Lists an image that is in [`Layout::blobs`] under `name`, where other tools can find it.
    pub fn name(&self, image: &Image, name: &str) -> Result<()> {
        let path = self.0.join("index.json");
        let mut index: ImageIndex = if path.exists() { files::read_json(&path)? } else { ImageIndex::default() };
        let size = fs_err::metadata(self.blobs().path(image.digest))?.len();
        let mut entry = descriptor(MediaType::ImageManifest, (image.digest, size))?;
        entry.set_annotations(Some(HashMap::from([(ANNOTATION_REF_NAME.to_owned(), name.to_owned())])));
        if index.manifests().contains(&entry) {
            return Ok(());
        }
        // An interrupted release can have taken the name without writing its record.
        let others = index.manifests().iter().filter(|other| other.annotations() != entry.annotations()).cloned();
        let manifests = others.chain([entry.clone()]).collect();
        index.set_manifests(manifests);
        files::write(&self.0.join("oci-layout"), r#"{"imageLayoutVersion":"1.0.0"}"#)?;
        files::write(&path, canonical_json(&index)?)
    }
}
