//! Every stage of the pipeline works with one [`Context`].

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use catalog::CatalogFolder;
use engine::{ContainerEngine, EngineSource};
use fetch::{Fetcher, Mirrors};
use names::{Digest, Platform};
use oci::Image;
use oci::registry::Registries;
use report::Result;
use store::{Cache, Outputs};
use support::progress::Progress;

#[derive(Clone)]
pub struct Context {
    /// This folder holds `images/`, `locks/` and `policy.toml`.
    pub root: PathBuf,
    /// Images are resolved, built and checked for this platform.
    pub platform: Platform,
    pub catalog: CatalogFolder,
    pub outputs: Outputs,
    pub cache: Cache,
    pub fetcher: Arc<Fetcher>,
    pub registries: Registries,
    pub progress: Arc<Progress>,
    pub engines: Arc<dyn EngineSource>,
    /// `--setup` lets a stage provide what the machine lacks.
    pub is_setting_up: bool,
}

/// Emulation takes 9 to 24 times as long, and a time limit has room to spare.
const EMULATION_SLOWDOWN: u32 = 10;

impl Context {
    pub fn new(
        root: &Path,
        cache: Cache,
        mirrors: Mirrors,
        offline: bool,
        progress: Arc<Progress>,
        engines: Arc<dyn EngineSource>,
    ) -> Self {
        Self {
            root: root.to_owned(),
            platform: Platform::MACHINE,
            catalog: CatalogFolder::of_root(root),
            outputs: Outputs::of_root(root),
            fetcher: Arc::new(Fetcher::new(cache.downloads(), mirrors, offline, Arc::clone(&progress))),
            registries: Registries { progress: Arc::clone(&progress), offline },
            cache,
            progress,
            engines,
            is_setting_up: false,
        }
    }

    /// Gives a context for another root, with the same cache, fetcher and engine.
    #[must_use]
    pub fn in_root(&self, root: &Path) -> Self {
        let (catalog, outputs) = (CatalogFolder::of_root(root), Outputs::of_root(root).for_platform(self.platform));
        Self { root: root.to_owned(), catalog, outputs, ..self.clone() }
    }

    #[must_use]
    pub fn for_platform(&self, platform: Platform) -> Self {
        Self { platform, outputs: self.outputs.for_platform(platform), ..self.clone() }
    }

    pub fn engine(&self) -> Result<&dyn ContainerEngine> {
        self.engines.engine()
    }

    /// Each time limit on an image's programs is multiplied by this.
    pub fn slowdown(&self) -> u32 {
        if self.platform.is_foreign() { EMULATION_SLOWDOWN } else { 1 }
    }

    /// Gives the engine once it can run the programs of `platform`.
    pub fn engine_for(&self, platform: Platform) -> Result<&dyn ContainerEngine> {
        if platform.is_foreign() {
            self.engines.require_emulator(platform)?;
        }
        self.engine()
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
