//! From flags and the catalog to an image id in an engine. Only [`Pull`] ever pulls.

mod pull;
mod source;
mod trust;

use std::fmt;
use std::path::PathBuf;

use catalog::{Entry, Index, Query};
use engine::{Engine, Kind};
use names::{Digest, Platform, Reference};
pub use pull::Pull;
use report::{Error, Result};
use source::Source;
pub use source::{STATE_VARIABLE, configured_state};
use trust::Trust;

const DEFAULT_IMAGE: &str = "php-serena/8.5-trixie";
/// Numbers what this program and an image agree on: the launcher's flags, and the fields and kinds of a reply.
const INTERFACE_LABEL: &str = "php-serena.interface";
const INTERFACE: &str = "2";
/// That of the images which have no such label.
const FIRST_INTERFACE: &str = "1";

#[derive(clap::Args)]
pub struct Choice {
    /// `[REPOSITORY@]sha256:…` [default: the newest accepted release in the catalog]
    #[arg(long, value_name = "DIGEST", env = "PHP_SERENA_IMAGE")]
    image: Option<String>,
    /// A `catalog` folder, or a `catalog.json` on disk or over HTTPS [default: that of the checkout which this program
    /// was built from]
    #[arg(long, value_name = "PATH|URL", env = "PHP_SERENA_CATALOG")]
    catalog: Option<PathBuf>,
    /// Choose among what was released or promoted to this registry, and use its address there
    #[arg(long, value_name = "HOST/NAMESPACE", env = "PHP_SERENA_REGISTRY")]
    registry: Option<String>,
    /// `podman` or `docker` [default: the first that has the image]
    #[arg(long, env = "PHP_SERENA_ENGINE")]
    engine: Option<Kind>,
}

#[derive(Clone)]
pub struct Wanted {
    pub digest: Digest,
    /// The one that was named, as an absolute path or an address.
    pub catalog: Option<PathBuf>,
    reference: Option<Reference>,
    entry: Option<Entry>,
    engine: Option<Kind>,
    /// The catalog has no release for this machine's platform, so one for another was chosen.
    is_stand_in: bool,
    /// For a catalog that only our own `pull` refreshes.
    pull_command: Option<String>,
}

impl Choice {
    /// It never uses the network.
    pub fn wanted(&self) -> Result<Wanted> {
        let source = Source::of(self.catalog.as_deref())?;
        let index = source.read()?;
        let Some(trust) = Trust::read(&source)? else { return self.choose(&source, &index) };
        let pull = self.pull_command(&source);
        if self.image.is_none() && self.newest(&index).is_ok() {
            // A newer release that is not verified yet must not stop the one in use.
            let verified = trust.narrow(&index);
            if self.newest(&verified).is_ok() {
                return self.choose(&source, &verified);
            }
        }
        let wanted = self.choose(&source, &index)?;
        if wanted.entry.as_ref().is_some_and(|entry| trust.covers(entry)) {
            return Ok(wanted);
        }
        Err(Error::refused(format!("`{wanted}` was not verified with the signer that you trust for this catalog"))
            .hint(format!("run `{pull} --image {}`", wanted.digest)))
    }

    fn newest<'a>(&self, index: &'a Index) -> Result<&'a Entry> {
        self.newest_for(index, Platform::MACHINE)
    }

    /// Engines on other processors commonly emulate amd64.
    fn newest_for<'a>(&self, index: &'a Index, machine: Platform) -> Result<&'a Entry> {
        let query = Query { image: DEFAULT_IMAGE.into(), registry: self.registry.clone(), ..Query::default() };
        let select = |platform| index.select(&Query { platform: Some(platform), ..query.clone() });
        select(machine).or_else(|error| select(Platform::Amd64).map_err(|_| error))
    }

    fn pull_command(&self, source: &Source) -> String {
        let registry = self.registry.iter().map(|registry| format!(" --registry {registry}"));
        source.pull_command() + &registry.collect::<String>()
    }

    /// Where `entry` is to be had.
    fn address_of(&self, entry: &Entry) -> Result<Reference> {
        let Some(registry) = &self.registry else { return Ok(entry.reference.clone()) };
        entry.in_registry(registry).map(|copy| copy.reference).ok_or_else(|| {
            Error::refused(format!("`{}` {} is not in `{registry}`", entry.image, entry.version))
                .hint("leave `--registry` out, or have the publisher promote it there")
        })
    }

    fn choose(&self, source: &Source, index: &Index) -> Result<Wanted> {
        let (digest, named) = match &self.image {
            None => {
                let hint = match &self.registry {
                    Some(_) => "check `--registry`, or have the publisher promote a release there".to_owned(),
                    None => {
                        format!("give `--image` or `--catalog`, or make one with `cargo xtask release {DEFAULT_IMAGE}`")
                    }
                };
                let entry = self.newest(index).map_err(|error| error.hint(hint))?;
                (entry.reference.digest, Some(self.address_of(entry)?))
            }
            Some(image) if image.starts_with("sha256:") => {
                (image.parse().map_err(|error: Error| error.hint("copy the whole digest"))?, None)
            }
            Some(image) => {
                let reference: Reference = image.parse()?;
                (reference.digest, Some(reference))
            }
        };
        let digest = index.image_in(digest, Platform::MACHINE);
        let named = named.map(|reference| Reference { digest, ..reference });
        let entry = match index.find(digest) {
            Ok(entry) => entry.cloned(),
            Err(withdrawn) if matches!(source, Source::Address(_)) => {
                return Err(withdrawn.hint(format!("leave `--image` out, and run `{}`", self.pull_command(source))));
            }
            Err(withdrawn) => return Err(withdrawn),
        };
        if let Some(warning) = index.warning(digest) {
            eprintln!("warning: {warning}");
        }
        match &entry {
            None if self.catalog.is_some() => eprintln!("warning: the catalog has no record of `{digest}`"),
            Some(entry) if entry.is_local() && self.image.is_none() => {
                eprintln!("note: using the local release {} of `{DEFAULT_IMAGE}`", entry.version);
            }
            _ => {}
        }
        let stand_in = entry.as_ref().filter(|entry| self.image.is_none() && entry.platform.is_foreign());
        if let Some(Entry { platform, .. }) = stand_in {
            eprintln!("note: no release is for `{}`; using `{platform}`, which is slower", Platform::MACHINE);
        }
        let is_stand_in = stand_in.is_some();
        let reference = match (named, &entry) {
            (None, Some(entry)) => Some(self.address_of(entry)?),
            (named, _) => named,
        };
        let pull_command = matches!(source, Source::Address(_)).then(|| self.pull_command(source));
        Ok(Wanted {
            digest,
            catalog: source.argument(),
            reference,
            entry,
            engine: self.engine,
            is_stand_in,
            pull_command,
        })
    }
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

    /// `image` is its id or name in `engine`.
    pub fn check_interface(&self, engine: &Engine, image: &str) -> Result<()> {
        let label = engine.image_label(image, INTERFACE_LABEL)?;
        let theirs = if label.is_empty() { FIRST_INTERFACE } else { &label };
        if theirs == INTERFACE {
            return Ok(());
        }
        Err(Error::environment(format!("`{self}` has interface {theirs}, and this `php-serena` needs {INTERFACE}"))
            .hint("take both from one release: update `php-serena`, run `php-serena pull`, then `install` again"))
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
            .hint(format!("{}; if that changes nothing, the catalog was edited", self.how_to_get(kind)))),
            _ => Ok(()),
        }
    }

    fn how_to_get(&self, kind: Kind) -> String {
        if let Some(pull) = self.pull_command.as_ref().filter(|_| self.entry.is_some()) {
            return format!("run `{pull} --image {}`", self.digest);
        }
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

#[cfg(test)]
mod tests {
    use evidence::Trusted;
    use serde_json::json;

    use super::*;

    fn entry(version: &str, platform: Platform) -> serde_json::Value {
        json!({
            "image": DEFAULT_IMAGE, "version": version, "reference": format!("host.invalid/a@{}", Digest::of(version)),
            "config_digest": Digest::of(""), "platform": platform, "capabilities": [],
            "published": { "kind": "registry" }, "lifecycle": { "state": "accepted" },
        })
    }

    #[test]
    fn a_machine_takes_its_own_platform_and_else_amd64() {
        let choose = |releases: &[(&str, Platform)], machine| {
            let releases: Vec<_> = releases.iter().map(|(version, platform)| entry(version, *platform)).collect();
            let index: Index = serde_json::from_value(json!({ "format": 1, "releases": releases })).unwrap();
            let choice = Choice { image: None, catalog: None, registry: None, engine: None };
            choice.newest_for(&index, machine).map(|entry| entry.platform).ok()
        };
        let (amd64, arm64) = (("1.0.1", Platform::Amd64), ("1.0.0", Platform::Arm64));
        assert_eq!(choose(&[amd64, arm64], Platform::Arm64), Some(Platform::Arm64));
        assert_eq!(choose(&[amd64, arm64], Platform::Amd64), Some(Platform::Amd64));
        assert_eq!(choose(&[amd64], Platform::Arm64), Some(Platform::Amd64));
        assert_eq!(choose(&[arm64], Platform::Amd64), None);
    }

    #[test]
    fn the_default_is_the_newest_release_that_is_verified_or_in_the_named_registry() {
        let entry = |version| entry(version, Platform::MACHINE);
        let index: Index =
            serde_json::from_value(json!({ "format": 1, "releases": [entry("1.0.0"), entry("1.0.1")] })).unwrap();
        let mut trust = Trust::new(Trusted::Identity(String::new()));
        trust.add(&index.releases[0]);
        assert_eq!(trust.narrow(&index).lookup(DEFAULT_IMAGE, Platform::MACHINE).unwrap().version.to_string(), "1.0.0");

        let mut index = index;
        let copy = json!({ "repository": "other.invalid/team/php-serena", "published": { "kind": "registry" } });
        index.releases[0].copies.push(serde_json::from_value(copy).unwrap());
        let choose = |image: Option<Digest>| {
            let image = image.map(|digest| digest.to_string());
            let choice = Choice { image, catalog: None, registry: Some("other.invalid/team".into()), engine: None };
            choice.choose(&Source::BuiltIn, &index).map(|wanted| wanted.to_string()).map_err(|error| error.message)
        };
        assert_eq!(choose(None), Ok(format!("other.invalid/team/php-serena@{}", Digest::of("1.0.0"))));
        assert_eq!(
            choose(Some(Digest::of("1.0.1"))),
            Err(format!("`{DEFAULT_IMAGE}` 1.0.1 is not in `other.invalid/team`"))
        );
    }
}
