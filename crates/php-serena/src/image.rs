//! From flags and the catalog to an image id in an engine. Nothing is ever pulled.

use std::path::PathBuf;

use catalog::{Digest, Entry, Index, Reference};
use engine::{Engine, Kind};
use report::{Error, Result};

const DEFAULT_IMAGE: &str = "php-serena/8.5-trixie";

#[derive(clap::Args)]
pub struct Choice {
    /// `[REPOSITORY@]sha256:…` [default: the newest accepted release in the catalog]
    #[arg(long, value_name = "DIGEST")]
    image: Option<String>,
    /// A `catalog` folder or a `catalog.json`
    #[arg(long, value_name = "PATH", env = "PHP_SERENA_CATALOG")]
    catalog: Option<PathBuf>,
    /// `podman` or `docker` [default: the first that has the image]
    #[arg(long, env = "PHP_SERENA_ENGINE")]
    engine: Option<Kind>,
}

struct Wanted {
    digest: Digest,
    reference: Option<Reference>,
    entry: Option<Entry>,
}

impl Choice {
    /// The engine that has the image, and the image's id there.
    pub fn locate(&self) -> Result<(Engine, String)> {
        let wanted = self.wanted()?;
        let (mut working, mut broken) = (None, None);
        for engine in Engine::installed(self.engine) {
            match wanted.find_in(&engine) {
                Ok(Some(id)) => return wanted.confirm(engine.kind, &id).map(|()| (engine, id)),
                Ok(None) => working = working.or(Some(engine.kind)),
                Err(error) => broken = broken.or(Some(error)),
            }
        }
        Err(match (working, broken) {
            (Some(kind), _) => wanted.missing(kind),
            (None, Some(error)) => error.hint("start the engine, or choose the other with `--engine`"),
            (None, None) => {
                let names = self.engine.map_or("`podman` or `docker`".to_owned(), |kind| format!("`{kind}`"));
                Error::environment(format!("there is no {names} on the `PATH`"))
                    .hint("install it, or give its folder in your MCP client's `PATH`")
            }
        })
    }

    fn wanted(&self) -> Result<Wanted> {
        let index = self.catalog.as_deref().map(Index::read).transpose()?;
        let Some(image) = &self.image else {
            let index = index.ok_or_else(|| {
                Error::usage("no image was chosen")
                    .hint("give `--image DIGEST`, or a catalog with `--catalog` or `PHP_SERENA_CATALOG`")
            })?;
            let entry = index.lookup(DEFAULT_IMAGE)?;
            if entry.is_local() {
                eprintln!("note: using the local release {} of `{DEFAULT_IMAGE}`", entry.version);
            }
            return Ok(Wanted {
                digest: entry.reference.digest,
                reference: Some(entry.reference.clone()),
                entry: Some(entry.clone()),
            });
        };
        let (digest, reference) = if image.starts_with("sha256:") {
            (image.parse().map_err(|error: Error| error.hint("copy the whole digest"))?, None)
        } else {
            let reference: Reference = image.parse()?;
            (reference.digest, Some(reference))
        };
        let entry = index.as_ref().map(|index| index.find(digest)).transpose()?.flatten().cloned();
        index.as_ref().and_then(|index| index.warning(digest)).inspect(|warning| eprintln!("warning: {warning}"));
        if index.is_some() && entry.is_none() {
            eprintln!("warning: the catalog has no record of `{digest}`");
        }
        Ok(Wanted { digest, reference: reference.or(entry.as_ref().map(|entry| entry.reference.clone())), entry })
    }
}

impl Wanted {
    fn find_in(&self, engine: &Engine) -> Result<Option<String>> {
        // Asking by name is quick. Listing every image is not, but also finds one under another repository.
        if let Some(reference) = &self.reference {
            let name = if is_local(reference) { reference.loaded_tag() } else { reference.to_string() };
            if let Some(id) = engine.image_id(&name)? {
                return Ok(Some(id));
            }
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

    fn missing(&self, kind: Kind) -> Error {
        let name = self.reference.as_ref().map_or(self.digest.to_string(), Reference::to_string);
        Error::environment(format!("`{kind}` does not have the image `{name}`")).hint(self.how_to_get(kind))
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

/// Local releases are in `localhost/…`, where no registry answers.
fn is_local(reference: &Reference) -> bool {
    reference.repository.starts_with("localhost/")
}
