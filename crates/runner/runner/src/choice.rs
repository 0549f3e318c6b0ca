//! From a name and flags to one release. This never uses the network.

use catalog::{Entry, Index, Query};
use engine::Kind;
use names::{Digest, Platform, Reference};
use report::{Error, Result};
use support::process::command_line;

use crate::image::Wanted;
use crate::memory::Memory;
use crate::source::Source;

#[derive(Clone)]
pub struct Choice {
    /// `FAMILY/LINE`, or a family that has one line.
    pub name: String,
    pub version: Option<String>,
    /// `[REPOSITORY@]sha256:…`, which overrules the name.
    pub image: Option<String>,
    pub source: Source,
    pub registry: Option<String>,
    pub engine: Option<Kind>,
    /// The words with which this program pulls that name.
    pub pull: Vec<String>,
}

impl Choice {
    /// The release that was last pulled, since an update is taken only by `pull`. Before any pull it is the newest.
    pub fn wanted(&self) -> Result<Wanted> {
        let memory = Memory::read(&self.source)?;
        let index = self.read(&memory)?;
        let is_own_trial = self.newest(&index).is_ok_and(Entry::is_local);
        let pulled = memory.in_use(&self.name).filter(|_| self.image.is_none() && !is_own_trial);
        let mut wanted = self.choose(&index, pulled.map(|pulled| pulled.digest))?;
        if !memory.admits(wanted.digest, wanted.entry.as_ref(), &self.source) {
            return Err(Error::refused(format!(
                "`{wanted}` was not verified with the signer that you trust for this catalog"
            ))
            .hint(format!("run `{} --image {}`", self.pull_command(), wanted.digest)));
        }
        // What was agreed to holds, whatever the catalog says today.
        if let Some((entry, pulled)) = wanted.entry.as_mut().zip(memory.pulled(wanted.digest)) {
            entry.server = pulled.server.clone().or(entry.server.take());
        }
        Ok(wanted)
    }

    pub fn last_pulled(&self) -> Result<Option<Digest>> {
        Ok(Memory::read(&self.source)?.in_use(&self.name).map(|pulled| pulled.digest))
    }

    fn read(&self, memory: &Memory) -> Result<Index> {
        let index = self.source.read().map_err(|error| match self.source {
            Source::Address(_) => error.hint(format!("run `{}`", self.pull_command())),
            _ => error,
        })?;
        Ok(memory.with_withdrawals(index))
    }

    pub fn pull_command(&self) -> String {
        let catalog = self.source.for_hints().map(|catalog| ["--catalog".to_owned(), catalog]);
        let registry = self.registry.clone().map(|registry| ["--registry".to_owned(), registry]);
        command_line(self.pull.iter().cloned().chain(catalog.into_iter().chain(registry).flatten()))
    }

    /// The release that `--image` names, or else `preferred`, or else the newest.
    pub fn choose(&self, index: &Index, preferred: Option<Digest>) -> Result<Wanted> {
        let is_listed = |digest: &Digest| index.releases.iter().any(|entry| entry.reference.digest == *digest);
        let versioned = self.version.as_deref().map(|version| self.of_version(index, version)).transpose()?;
        let (digest, named) = match (self.image.as_deref(), versioned.or(preferred.filter(is_listed))) {
            (None, Some(digest)) => (digest, None),
            (None, None) => (self.newest(index).map_err(|error| self.explain(error, index))?.reference.digest, None),
            (Some(image), _) if image.starts_with("sha256:") => {
                (image.parse().map_err(|error: Error| error.hint("copy the whole digest"))?, None)
            }
            (Some(image), _) => {
                let reference: Reference = image.parse()?;
                (reference.digest, Some(reference))
            }
        };
        let digest = index.image_in(digest, Platform::MACHINE);
        let entry =
            index.find(digest).map_err(|withdrawn| withdrawn.hint(self.how_to_replace(index, digest)))?.cloned();
        let is_stand_in = self.image.is_none() && entry.as_ref().is_some_and(|entry| entry.platform.is_foreign());
        let reference = match (named, &entry) {
            (None, Some(entry)) => Some(self.address_of(entry)?),
            (named, _) => named.map(|reference| Reference { digest, ..reference }),
        };
        let wanted = Wanted { digest, entry, reference, is_stand_in, choice: self.clone() };
        wanted.say_what_is_unusual(index);
        Ok(wanted)
    }

    fn of_version(&self, index: &Index, version: &str) -> Result<Digest> {
        let is_it =
            |entry: &&Entry| entry.is_called(&self.name) && entry.versions().any(|own| own.to_string() == version);
        let runnable = index
            .releases
            .iter()
            .filter(is_it)
            .filter(|entry| [Platform::MACHINE, Platform::Amd64].contains(&entry.platform));
        let best = runnable
            .min_by_key(|entry| (entry.is_local(), entry.platform.is_foreign()))
            .map(|entry| entry.reference.digest);
        best.ok_or_else(|| {
            Error::usage(format!("`{}` has no version `{version}`", self.name)).hint("`show` lists its versions")
        })
    }

    fn newest<'a>(&self, index: &'a Index) -> Result<&'a Entry> {
        newest_for(index, &self.name, self.registry.as_deref(), Platform::MACHINE)
    }

    fn explain(&self, error: Error, index: &Index) -> Error {
        let name = &self.name;
        let tracked = index.releases.iter().filter(|entry| entry.is_called(name) && !entry.is_local());
        if let Some(Entry { image, version, lifecycle, .. }) = tracked.max_by_key(|entry| &entry.version)
            && index.accepted(name).is_empty()
        {
            return Error::refused(format!("no accepted release of `{image}`; {version} is {lifecycle}"))
                .hint("ask its publisher for a successor; until then, take its entry out of your client's settings");
        }
        let mut names: Vec<&str> = index.offered().map(|entry| entry.image.as_str()).collect();
        names.dedup();
        let hint = if error.kind == report::Kind::Usage {
            names.retain(|line| line.split('/').next() == Some(name));
            format!("name one of `{}`", names.join("`, `"))
        } else if self.registry.is_some() {
            "check `--registry`, or have the publisher promote a release there".to_owned()
        } else if names.is_empty() || index.releases.iter().any(|entry| entry.is_called(name)) {
            format!("give `--image` or `--catalog`, or make one with `cargo xtask release {name}`")
        } else {
            report::suggestion(name, names)
        };
        error.hint(hint)
    }

    fn how_to_replace(&self, index: &Index, withdrawn: Digest) -> String {
        let image = index.releases.iter().find(|entry| entry.reference.digest == withdrawn).map(|entry| &entry.image);
        let newest = image.and_then(|image| newest_for(index, image.as_str(), None, Platform::MACHINE).ok());
        let pull = self.pull_command();
        match newest {
            Some(Entry { image, version, reference, .. }) => format!(
                "`{image}` {version} is accepted: run `{pull} --image {}`, and `install` again for each client",
                reference.digest
            ),
            None => format!("take its entry out of your client's settings until `{pull}` finds a successor"),
        }
    }

    /// Where `entry` is to be had.
    fn address_of(&self, entry: &Entry) -> Result<Reference> {
        let Some(registry) = &self.registry else { return Ok(entry.reference.clone()) };
        entry.in_registry(registry).map(|copy| copy.reference).ok_or_else(|| {
            Error::refused(format!("`{}` {} is not in `{registry}`", entry.image, entry.version))
                .hint("leave `--registry` out, or have the publisher promote it there")
        })
    }
}

/// Engines on other processors commonly emulate amd64.
fn newest_for<'a>(index: &'a Index, name: &str, registry: Option<&str>, machine: Platform) -> Result<&'a Entry> {
    let query = Query { image: name.into(), registry: registry.map(str::to_owned), ..Query::default() };
    let select = |platform| index.select(&Query { platform: Some(platform), ..query.clone() });
    select(machine).or_else(|error| select(Platform::Amd64).map_err(|_| error))
}

#[cfg(test)]
pub(crate) mod tests {
    use serde_json::json;

    use super::*;

    pub fn entry(version: &str, platform: Platform) -> Entry {
        let entry = json!({
            "image": "a/1", "version": version, "reference": format!("host.invalid/a@{}", Digest::of(version)),
            "config_digest": Digest::of(""), "platform": platform, "capabilities": [],
            "published": { "kind": "registry" }, "lifecycle": { "state": "accepted" },
        });
        serde_json::from_value(entry).unwrap()
    }

    #[test]
    fn a_machine_takes_its_own_platform_and_else_amd64() {
        let choose = |releases: &[(&str, Platform)], machine| {
            let index =
                Index::of_entries(releases.iter().map(|(version, platform)| entry(version, *platform)).collect());
            newest_for(&index, "a", None, machine).map(|entry| entry.platform).ok()
        };
        let (amd64, arm64) = (("1.0.1", Platform::Amd64), ("1.0.0", Platform::Arm64));
        assert_eq!(choose(&[amd64, arm64], Platform::Arm64), Some(Platform::Arm64));
        assert_eq!(choose(&[amd64, arm64], Platform::Amd64), Some(Platform::Amd64));
        assert_eq!(choose(&[amd64], Platform::Arm64), Some(Platform::Amd64));
        assert_eq!(choose(&[arm64], Platform::Amd64), None);
    }

    #[test]
    fn the_default_is_the_newest_release_in_the_named_registry() {
        let mut index = Index::of_entries(["1.0.0", "1.0.1"].map(|version| entry(version, Platform::MACHINE)).into());
        let copy = json!({ "repository": "other.invalid/team/a", "published": { "kind": "registry" } });
        index.releases[0].copies.push(serde_json::from_value(copy).unwrap());
        let choose = |image: Option<Digest>| {
            let choice = Choice {
                name: "a/1".into(),
                version: None,
                image: image.map(|digest| digest.to_string()),
                source: Source::BuiltIn(b""),
                registry: Some("other.invalid/team".into()),
                engine: None,
                pull: Vec::new(),
            };
            choice.choose(&index, None).map(|wanted| wanted.to_string()).map_err(|error| error.message)
        };
        assert_eq!(choose(None), Ok(format!("other.invalid/team/a@{}", Digest::of("1.0.0"))));
        assert_eq!(choose(Some(Digest::of("1.0.1"))), Err("`a/1` 1.0.1 is not in `other.invalid/team`".into()));
    }
}
