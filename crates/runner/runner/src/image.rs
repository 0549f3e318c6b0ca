//! From a chosen release to an image in an engine.

use std::fmt;

use catalog::{Entry, Index};
use engine::{Engine, Kind};
use names::{Digest, Platform, Reference};
use report::{Error, Result};

use crate::{Choice, Source};

#[derive(Clone)]
pub struct Wanted {
    pub digest: Digest,
    pub entry: Option<Entry>,
    pub choice: Choice,
    pub(crate) reference: Option<Reference>,
    /// The catalog has no release for this machine's platform, so one for another was chosen.
    pub(crate) is_stand_in: bool,
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reference {
            Some(reference) => reference.fmt(f),
            None => self.digest.fmt(f),
        }
    }
}

impl Wanted {
    pub fn accepted(&self) -> Result<&Entry> {
        self.entry.as_ref().ok_or_else(|| {
            Error::refused(format!("`{self}` is not an accepted release"))
                .hint("give the `--catalog` that has its record")
        })
    }

    pub(crate) fn say_what_is_unusual(&self, index: &Index) {
        if let Some(warning) = index.warning(self.digest) {
            eprintln!("warning: {warning}");
        }
        match &self.entry {
            None if !matches!(self.choice.source, Source::BuiltIn(_)) => {
                eprintln!("warning: the catalog has no record of `{}`", self.digest);
            }
            Some(entry) if entry.is_local() && self.choice.image.is_none() => {
                eprintln!("note: using the local release {} of `{}`", entry.version, entry.image);
            }
            _ => {}
        }
        if let Some(Entry { platform, .. }) = self.entry.as_ref().filter(|_| self.is_stand_in) {
            eprintln!("note: no release is for `{}`; using `{platform}`, which is slower", Platform::MACHINE);
        }
    }

    /// Has the engine pull the image, unless one has it. Nothing else ever pulls.
    pub(crate) fn fetch(&self) -> Result<()> {
        let entry = self.accepted()?;
        let reference = self.reference.as_ref().unwrap_or(&entry.reference);
        if let (engine, None) = self.search()? {
            self.require_emulation(&engine)?;
            if !engine.pull(&reference.to_string(), entry.platform)? {
                return Err(Error::environment(format!("`{} pull` failed", engine.kind))
                    .hint("the lines above give the cause; a private registry needs the engine's `login`"));
            }
        }
        self.locate().map(drop)
    }

    /// The engine that has the image, and the image's id there.
    pub fn locate(&self) -> Result<(Engine, String)> {
        match self.search()? {
            (engine, Some(id)) => {
                self.confirm(engine.kind, &id)?;
                self.require_emulation(&engine).map(|()| (engine, id))
            }
            (Engine { kind, .. }, None) => {
                Err(Error::environment(format!("`{kind}` does not have the image `{self}`"))
                    .hint(self.how_to_get(kind)))
            }
        }
    }

    fn require_emulation(&self, engine: &Engine) -> Result<()> {
        let Some(Entry { platform, .. }) = self.entry.as_ref().filter(|_| self.is_stand_in) else { return Ok(()) };
        if engine.can_run(*platform)? {
            return Ok(());
        }
        Err(Error::environment(format!("`{}` cannot emulate `{platform}`", engine.kind)).hint(format!(
            "switch on its emulation, as by installing `qemu-user-static`, or have the publisher release `{}`",
            Platform::MACHINE
        )))
    }

    /// Where the image most likely is. Trying to use it there saves asking, which takes as long.
    pub fn guess(&self) -> Option<(Engine, String)> {
        if self.is_stand_in {
            return None;
        }
        let name = match (self.reference.as_ref()?, &self.entry) {
            // A local release is under a tag, which can be moved. Its id cannot.
            (reference, Some(entry)) if is_local(reference) => entry.config_digest.to_string(),
            // The engine itself holds a pulled image to its digest, whatever a catalog says.
            (reference, _) => engine_name(reference),
        };
        Some((Engine::installed(self.choice.engine).into_iter().next()?, name))
    }

    /// The first engine that has the image, or else the first that works.
    pub fn search(&self) -> Result<(Engine, Option<String>)> {
        let (mut working, mut broken) = (None, None);
        for engine in Engine::installed(self.choice.engine) {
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
                let names = self.choice.engine.map_or("`podman` or `docker`".to_owned(), |kind| format!("`{kind}`"));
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
            .hint(format!("{}; if that changes nothing, the catalog was edited", self.how_to_get(kind)))),
            _ => Ok(()),
        }
    }

    fn how_to_get(&self, kind: Kind) -> String {
        match &self.reference {
            Some(reference) if is_local(reference) => {
                format!("run `cargo xtask load {reference} --engine {kind}` in the checkout that released it")
            }
            _ if self.entry.is_some() => format!("run `{} --image {}`", self.choice.pull_command(), self.digest),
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
pub(crate) fn is_local(reference: &Reference) -> bool {
    reference.repository.starts_with("localhost/")
}
