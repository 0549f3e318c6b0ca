//! Chooses a release, or checks one that was chosen earlier.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use names::{Digest, Platform, Reference};
use report::{Error, Result};
use semver::VersionReq;

use crate::{Entry, Index, Lifecycle};

#[derive(Debug, Clone, Default)]
pub struct Query {
    /// `FAMILY/LINE`, or a family alone where the rest leaves one line.
    pub image: String,
    pub version: Option<VersionReq>,
    pub capabilities: Vec<String>,
    /// Without one, a choice is for this machine, and a pin can be for any.
    pub platform: Option<Platform>,
    /// A `HOST/NAMESPACE` that it was released or promoted to.
    pub registry: Option<String>,
}

impl Query {
    /// Why `entry` is not an answer, if it is not.
    fn objection(&self, entry: &Entry) -> Option<String> {
        if !entry.is_called(&self.image) {
            return Some(format!("is a release of `{}`", entry.image));
        }
        if self.version.as_ref().is_some_and(|wanted| !entry.versions().any(|version| wanted.matches(version))) {
            return Some(format!("is version {}", entry.version));
        }
        if self.platform.is_some_and(|wanted| wanted != entry.platform) {
            return Some(format!("is for `{}`", entry.platform));
        }
        if let Some(registry) = self.registry.as_ref().filter(|registry| entry.in_registry(registry).is_none()) {
            return Some(format!("is not in `{registry}`"));
        }
        let lacking = self.capabilities.iter().find(|wanted| !entry.capabilities.contains(wanted));
        lacking.map(|capability| format!("lacks `{capability}`"))
    }
}

impl Index {
    /// The accepted releases of an image or a family, best first: tracked before local, then newest.
    pub fn accepted(&self, image: &str) -> Vec<&Entry> {
        let mut found: Vec<&Entry> = self.all_accepted().filter(|entry| entry.is_called(image)).collect();
        found.sort_by(|a, b| a.is_local().cmp(&b.is_local()).then(b.version.cmp(&a.version)));
        found
    }

    fn all_accepted(&self) -> impl Iterator<Item = &Entry> {
        let retired = self.releases.iter().filter(|entry| entry.lifecycle != Lifecycle::Accepted);
        let retired: HashSet<Digest> = retired.map(|entry| entry.reference.digest).collect();
        self.releases.iter().filter(move |entry| !retired.contains(&entry.reference.digest))
    }

    /// The accepted releases that a lookup can choose. Once an image is in a registry, a trial on this machine never
    /// stands in for it.
    pub fn offered(&self) -> impl Iterator<Item = &Entry> {
        let tracked = self.releases.iter().filter(|entry| !entry.is_local());
        let tracked: HashSet<(&str, Platform)> = tracked.map(|entry| (entry.image.as_str(), entry.platform)).collect();
        self.all_accepted()
            .filter(move |entry| !entry.is_local() || !tracked.contains(&(entry.image.as_str(), entry.platform)))
    }

    pub fn lookup(&self, image: &str, platform: Platform) -> Result<&Entry> {
        self.select(&Query { image: image.to_owned(), platform: Some(platform), ..Query::default() })
    }

    pub fn select(&self, query: &Query) -> Result<&Entry> {
        let image = &query.image;
        let platform = query.platform.unwrap_or(Platform::MACHINE);
        let query = &Query { platform: Some(platform), ..query.clone() };
        let mut accepted: Vec<&Entry> = self.offered().filter(|entry| entry.is_called(image)).collect();
        // The reason for a refusal is best told of a release for this platform.
        accepted.sort_by_key(|&entry| (entry.platform != platform, entry.is_local(), Reverse(&entry.version)));
        let suitable: Vec<&Entry> = accepted.iter().copied().filter(|entry| query.objection(entry).is_none()).collect();
        let lines: BTreeSet<&str> = suitable.iter().map(|entry| entry.image.as_str()).collect();
        if lines.len() > 1 {
            return Err(Error::usage(format!("`{image}` has several lines that suit"))
                .hint(format!("name one of `{}`, or add a `--capability`", Vec::from_iter(lines).join("`, `"))));
        }
        suitable.first().copied().ok_or_else(|| match accepted.first().and_then(|best| query.objection(best)) {
            Some(why) => Error::refused(format!("no accepted release of `{image}` suits; the newest {why}"))
                .hint("`cargo xtask catalog list` shows the releases"),
            None => Error::refused(format!("no accepted release of `{image}`")).hint(self.how_to_release(image)),
        })
    }

    /// The same inputs give the same digest, which keeps its record and its state.
    fn how_to_release(&self, image: &str) -> String {
        let earlier = self.releases.iter().filter(|entry| entry.is_called(image));
        let Some(newest) = earlier.max_by_key(|entry| (!entry.is_local(), &entry.version)) else {
            return format!("make one with `cargo xtask release {image}`");
        };
        let version = &newest.version;
        let state = newest.lifecycle.state();
        let flags = if newest.is_local() { "" } else { " --registry HOST/NAMESPACE" };
        let successor =
            format!("{version} is {state}; change the image, then run `cargo xtask release {}{flags}`", newest.image);
        match newest.lifecycle {
            Lifecycle::Deprecated(_) => format!("{successor}, or use it with `--pin {}`", newest.reference.digest),
            _ => successor,
        }
    }

    /// The pinned release itself, or an error. Another is never given in its place.
    pub fn pinned(&self, query: &Query, digest: Digest) -> Result<&Entry> {
        let hint = "leave the pin out to see the accepted release, and pin that if you want it";
        let entry = self.find(self.image_in(digest, query.platform.unwrap_or(Platform::MACHINE)))?;
        let entry = entry.ok_or_else(|| Error::refused(format!("the pin `{digest}` has no record")).hint(hint))?;
        match query.objection(entry) {
            Some(why) => Err(Error::refused(format!("the pin `{digest}` {why}")).hint(hint)),
            None => Ok(entry),
        }
    }

    /// [`Index::pinned`] for `[REPOSITORY@]DIGEST`. With a repository, the release or a copy must be in that one.
    pub fn pinned_as(&self, query: &Query, pin: &str) -> Result<&Entry> {
        if pin.starts_with("sha256:") {
            return self.pinned(query, pin.parse()?);
        }
        let reference: Reference = pin.parse()?;
        let best = self.pinned(query, reference.digest)?;
        self.of_digest(best.reference.digest).find(|entry| entry.at(&reference.repository).is_some()).ok_or_else(|| {
            Error::mismatch("the pin is in another repository", &best.reference, pin)
                .hint("correct it, or pin the digest alone")
        })
    }

    /// The digest of a version's index stands for its image of `platform`. Any other stands for itself.
    pub fn image_in(&self, digest: Digest, platform: Platform) -> Digest {
        let mut of_platform = self.releases.iter().filter(|entry| entry.platform == platform);
        let member = of_platform.find(|entry| entry.indexes.values().any(|index| *index == digest));
        member.map_or(digest, |entry| entry.reference.digest)
    }

    /// The release with this digest, if there is one. A withdrawn digest is an error.
    pub fn find(&self, digest: Digest) -> Result<Option<&Entry>> {
        // A withdrawal holds for the bytes, whichever record of them carries it.
        if let Some(entry) = self.of_digest(digest).find(|entry| entry.lifecycle.is_withdrawn()) {
            return Err(Error::refused(format!("`{}` was {}", entry.reference, entry.lifecycle))
                .hint(format!("`cargo xtask catalog lookup {}` prints the accepted release", entry.image)));
        }
        Ok(self.of_digest(digest).min_by_key(|entry| entry.is_local()))
    }

    pub fn refuse_withdrawn(&self, digest: Digest) -> Result<()> {
        self.find(digest).map(drop)
    }

    /// By any record of these bytes.
    pub fn is_withdrawn(&self, digest: Digest) -> bool {
        self.of_digest(digest).any(|entry| entry.lifecycle.is_withdrawn())
    }

    /// By every record of these bytes.
    pub fn is_accepted(&self, digest: Digest) -> bool {
        self.of_digest(digest).all(|entry| entry.lifecycle == Lifecycle::Accepted)
    }

    /// What to tell someone who is about to use this digest.
    pub fn warning(&self, digest: Digest) -> Option<String> {
        let deprecated = self.of_digest(digest).find(|entry| entry.lifecycle != Lifecycle::Accepted);
        deprecated.map(|entry| format!("`{}` is {}", entry.reference, entry.lifecycle))
    }

    fn of_digest(&self, digest: Digest) -> impl Iterator<Item = &Entry> {
        self.releases.iter().filter(move |entry| entry.reference.digest == digest)
    }
}
