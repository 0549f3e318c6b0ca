//! What a build works with.

use std::io::Write;
use std::sync::Arc;

use engine::{ContainerEngine, EngineSource};
use locks::Fetcher;
use names::Digest;
use oci::Image;
use report::Result;
use store::{Cache, Outputs};
use support::progress::Progress;

#[derive(Clone)]
pub struct Context {
    pub cache: Cache,
    pub outputs: Outputs,
    pub fetcher: Arc<Fetcher>,
    pub progress: Arc<Progress>,
    pub engines: Arc<dyn EngineSource>,
}

impl Context {
    pub fn engine(&self) -> Result<&dyn ContainerEngine> {
        self.engines.engine()
    }

    /// Makes `image` available in the engine under its [`names::Reference::loaded_tag`], and gives its id.
    pub fn load(&self, image: &Image, repository: &str) -> Result<String> {
        let tag = image.reference(repository).loaded_tag();
        let on_disk = engine::Image {
            blobs: &image.store().folder().join("sha256"),
            media_type: image.manifest.media_type.as_ref(),
            manifest: image.digest.hex(),
            config: image.config_digest.hex(),
            layers: image.layers.iter().map(Digest::hex).collect(),
        };
        let engine = self.engine()?;
        self.cache.claim(image.digest);
        // The file keeps two runs from loading one image at once, and tells `gc` which tags it may remove.
        let mut tags = support::lock::at(&self.cache.loaded().join(image.digest.hex()), "another load of the image")?;
        if let Some(id) = engine.loaded(&on_disk, &tag)? {
            return Ok(id);
        }
        let _task = self.progress.task(format!("loading `{repository}` into {}", engine.kind()));
        tags.write_all(format!("{} {tag}\n", engine.kind()).as_bytes())?;
        // An engine hashes what it reads. Our own look is only for the better message.
        let loaded = engine.load(&on_disk, &tag);
        if loaded.is_err() {
            image.check_layers()?;
        }
        loaded
    }
}
