//! From flags and the catalog to an image id in an engine. Only [`Pull`] ever pulls.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use catalog::{Digest, Entry, Index, Reference};
use engine::{Engine, Kind};
use report::{Error, Result};

const DEFAULT_IMAGE: &str = "php-serena/8.5-trixie";

#[derive(clap::Args)]
pub struct Choice {
    /// `[REPOSITORY@]sha256:…` [default: the newest accepted release in the catalog]
    #[arg(long, value_name = "DIGEST", env = "PHP_SERENA_IMAGE")]
    image: Option<String>,
    /// A `catalog` folder or a `catalog.json` [default: that of the checkout which this program was built from]
    #[arg(long, value_name = "PATH", env = "PHP_SERENA_CATALOG")]
    catalog: Option<PathBuf>,
    /// `podman` or `docker` [default: the first that has the image]
    #[arg(long, env = "PHP_SERENA_ENGINE")]
    engine: Option<Kind>,
}

pub struct Wanted {
    pub digest: Digest,
    /// The one that was named, as an absolute path.
    pub catalog: Option<PathBuf>,
    reference: Option<Reference>,
    entry: Option<Entry>,
    engine: Option<Kind>,
}

/// The checkout's own catalog has its local releases too. Elsewhere there is the tracked one, as it was then.
fn default_index() -> Result<Index> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../catalog");
    let is_ours =
        |it: std::fs::Metadata| std::os::unix::fs::MetadataExt::uid(&it) == rustix::process::geteuid().as_raw();
    // On another machine, anyone might have made a folder at that path.
    if folder.metadata().is_ok_and(is_ours) {
        return Index::read_generated(&folder);
    }
    Index::parse(include_bytes!("../../../catalog/catalog.json"), "the built-in catalog")
}

impl Choice {
    pub fn wanted(&self) -> Result<Wanted> {
        let index = self.catalog.as_deref().map_or_else(default_index, Index::read)?;
        let (digest, reference) = match &self.image {
            None => {
                let entry = index.lookup(DEFAULT_IMAGE).map_err(|error| {
                    error.hint(format!(
                        "give `--image` or `--catalog`, or make one with `cargo xtask release {DEFAULT_IMAGE}`"
                    ))
                })?;
                (entry.reference.digest, Some(entry.reference.clone()))
            }
            Some(image) if image.starts_with("sha256:") => {
                (image.parse().map_err(|error: Error| error.hint("copy the whole digest"))?, None)
            }
            Some(image) => image.parse().map(|reference: Reference| (reference.digest, Some(reference)))?,
        };
        let entry = index.find(digest)?.cloned();
        index.warning(digest).inspect(|warning| eprintln!("warning: {warning}"));
        match &entry {
            None if self.catalog.is_some() => eprintln!("warning: the catalog has no record of `{digest}`"),
            Some(entry) if entry.is_local() && self.image.is_none() => {
                eprintln!("note: using the local release {} of `{DEFAULT_IMAGE}`", entry.version);
            }
            _ => {}
        }
        let reference = reference.or(entry.as_ref().map(|entry| entry.reference.clone()));
        let catalog = self.catalog.as_ref().map(std::path::absolute).transpose()?;
        Ok(Wanted { digest, catalog, reference, entry, engine: self.engine })
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reference.as_ref().map_or(&self.digest as &dyn fmt::Display, |reference| reference).fmt(f)
    }
}

impl Wanted {
    /// The engine that has the image, and the image's id there.
    pub fn locate(&self) -> Result<(Engine, String)> {
        match self.search()? {
            (engine, Some(id)) => self.confirm(engine.kind, &id).map(|()| (engine, id)),
            (Engine { kind, .. }, None) => {
                Err(Error::environment(format!("`{kind}` does not have the image `{self}`"))
                    .hint(self.how_to_get(kind)))
            }
        }
    }

    /// Where the image most likely is. Trying to use it there saves asking, which takes as long.
    pub fn guess(&self) -> Option<(Engine, String)> {
        // An id is the bytes, whatever has become of a tag.
        let name = self
            .entry
            .as_ref()
            .map(|entry| entry.config_digest.to_string())
            .or(self.reference.as_ref().map(engine_name))?;
        Some((Engine::installed(self.engine).into_iter().next()?, name))
    }

    /// The first engine that has the image, or else the first that works.
    pub fn search(&self) -> Result<(Engine, Option<String>)> {
        let (mut working, mut broken) = (None, None);
        for engine in Engine::installed(self.engine) {
            match self.find_in(&engine) {
                Ok(Some(id)) => return Ok((engine, Some(id))),
                Ok(None) => working = working.or(Some(engine)),
                Err(error) => broken = broken.or(Some(error)),
            }
        }
        match (working, broken) {
            (Some(engine), _) => Ok((engine, None)),
            (None, Some(error)) => Err(error.hint("start the engine, or choose the other with `--engine`")),
            (None, None) => {
                let names = self.engine.map_or("`podman` or `docker`".to_owned(), |kind| format!("`{kind}`"));
                Err(Error::environment(format!("there is no {names} on the `PATH`"))
                    .hint("install it, or give its folder in your MCP client's `PATH`"))
            }
        }
    }

    fn find_in(&self, engine: &Engine) -> Result<Option<String>> {
        // Asking by name is quick. Listing every image is not, but also finds one under another repository.
        if let Some(reference) = &self.reference
            && let Some(id) = engine.image_id(&engine_name(reference))?
        {
            return Ok(Some(id));
        }
        engine.image_id_by_digest(&self.digest.hex())
    }

    /// A loaded image is found by a tag, which could have been moved. Its id cannot be.
    fn confirm(&self, kind: Kind, id: &str) -> Result<()> {
        match &self.entry {
            Some(entry) if id != entry.config_digest.hex() && id != self.digest.hex() => Err(Error::mismatch(
                format!("`{kind}` has another image under the name of `{}`", entry.reference),
                entry.config_digest.hex(),
                id,
            )
            .hint(self.how_to_get(kind))),
            _ => Ok(()),
        }
    }

    fn how_to_get(&self, kind: Kind) -> String {
        match &self.reference {
            Some(reference) if is_local(reference) => {
                format!("run `cargo xtask load {reference} --engine {kind}` in the checkout that released it")
            }
            Some(reference) => format!("run `{kind} pull {reference}`"),
            None => format!(
                "run `{kind} pull REPOSITORY@{}`, or give `--catalog` to have the repository filled in",
                self.digest
            ),
        }
    }
}

fn engine_name(reference: &Reference) -> String {
    if is_local(reference) { reference.loaded_tag() } else { reference.to_string() }
}

/// Local releases are in `localhost/…`, where no registry answers.
fn is_local(reference: &Reference) -> bool {
    reference.repository.starts_with("localhost/")
}

#[derive(clap::Args)]
pub struct Pull {
    #[command(flatten)]
    image: Choice,
}

impl Pull {
    pub fn run(self) -> Result<ExitCode> {
        let wanted = self.image.wanted()?;
        let entry = wanted.entry.as_ref().ok_or_else(|| {
            Error::refused(format!("`{wanted}` is not an accepted release"))
                .hint("give the `--catalog` that has its record; only what a catalog accepts is pulled")
        })?;
        // A mirror may be named, since the digest decides the bytes.
        let reference = wanted.reference.as_ref().unwrap_or(&entry.reference);
        if let (engine, None) = wanted.search()?
            && !is_local(reference)
            && !engine.pull(&reference.to_string())?
        {
            return Err(Error::environment(format!("`{} pull` failed", engine.kind))
                .hint("the lines above give the cause; a private registry needs the engine's `login`"));
        }
        wanted.locate()?;
        crate::print(reference);
        Ok(ExitCode::SUCCESS)
    }
}
