//! The version that a new digest gets. It says what has changed for the server's users.

use catalog::{Index, Record, Server};
use semver::Version;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bump {
    #[default]
    Patch,
    Minor,
    Major,
}

impl Bump {
    pub fn after(self, latest: &Version) -> Version {
        match self {
            Self::Patch => Version::new(latest.major, latest.minor, latest.patch + 1),
            Self::Minor => Version::new(latest.major, latest.minor + 1, 0),
            Self::Major => Version::new(latest.major + 1, 0, 0),
        }
    }

    /// The least that takes users from one release to another.
    fn between(from: &Record, to: &Record) -> Self {
        if asks_for_more(to, from.server.as_ref()) {
            Self::Major
        } else if from.tools.as_deref().unwrap_or_default() != to.tools.as_deref().unwrap_or_default() {
            Self::Minor
        } else {
            Self::Patch
        }
    }
}

pub(crate) struct Next<'a> {
    pub version: Version,
    /// The release whose users would see the largest change.
    pub since: Option<&'a Record>,
}

/// For `new`, after the `earlier` releases of its image. `asked` can only raise it.
pub(crate) fn next<'a>(index: &Index, earlier: &[&'a Record], new: &Record, asked: Bump) -> Next<'a> {
    let Some(latest) = earlier.iter().map(|record| &record.version).max() else {
        return Next { version: Version::new(1, 0, 0), since: None };
    };
    let own = || earlier.iter().filter(|record| record.platform == new.platform);
    // If the latest was retired or is for another platform, the alias has some of its users on an older one.
    let accepted = own().filter(|record| index.is_accepted(record.manifest_digest));
    let on_alias = accepted.map(|record| &record.version).filter(|version| version.major == latest.major).max();
    let is_in_latest = own().any(|record| record.version == *latest);
    let in_use = earlier.iter().filter(|record| match record.platform == new.platform {
        true => record.version == *latest || Some(&record.version) == on_alias,
        false => record.version == *latest && !is_in_latest,
    });
    let since = in_use.max_by_key(|record| (Bump::between(record, new), &record.version)).copied();
    let needed = since.map_or(Bump::Patch, |since| Bump::between(since, new));
    Next { version: needed.max(asked).after(latest), since }
}

pub(crate) fn asks_for_more(record: &Record, given: Option<&Server>) -> bool {
    record.server.as_ref().is_some_and(|wanted| wanted.asks_for_more_than(given.unwrap_or(&Server::default())))
}

#[cfg(test)]
mod tests {
    use catalog::{Lifecycle, Notice};
    use names::Digest;
    use serde_json::{Value, json};

    use super::*;

    fn record(version: &str, server: Value) -> Record {
        let sample = include_str!("../../../../xtask/tests/format-1/tiny/catalog/local/records/tiny-base/1/1.0.0.json");
        let server = Some(serde_json::from_value(server).unwrap());
        let (manifest_digest, version) = (Digest::of(version), version.parse().unwrap());
        Record { version, manifest_digest, server, ..serde_json::from_str(sample).unwrap() }
    }

    fn next_after(earlier: &[&Record], server: Value, asked: Bump) -> String {
        next(&Index::of(earlier.iter().copied()), earlier, &record("0.0.0", server), asked).version.to_string()
    }

    #[test]
    fn each_kind_of_access_is_a_major_when_it_comes_and_a_patch_when_it_goes() {
        let mount = |target: &str, writable: bool| json!({ "mount": [{ "target": target, "writable": writable }] });
        let variable = |keys: Value| json!({ "variables": { "A": keys } });
        for (less, more) in [
            (json!({}), json!({ "network": true })),
            (json!({}), mount("/a", false)),
            (mount("/a", false), mount("/a", true)),
            (json!({}), variable(json!({ "secret": true }))),
            (variable(json!({})), variable(json!({ "secret": true }))),
            (json!({}), variable(json!({ "required": true }))),
        ] {
            assert_eq!(next_after(&[&record("1.2.3", less.clone())], more.clone(), Bump::Minor), "2.0.0", "{more}");
            assert_eq!(next_after(&[&record("1.2.3", more.clone())], less, Bump::Patch), "1.2.4", "{more}");
        }
        assert_eq!(next_after(&[&record("1.2.3", mount("/a", true))], mount("/b", false), Bump::Patch), "2.0.0");
        assert_eq!(next_after(&[&record("1.2.3", json!({}))], variable(json!({})), Bump::Minor), "1.3.0");
    }

    #[test]
    fn the_release_that_the_alias_went_back_to_counts_too() {
        let network = json!({ "network": true });
        let lifecycle = Lifecycle::Withdrawn(Notice { reason: "it calls out".into(), replacement: None });
        let withdrawn = Record { lifecycle, ..record("1.0.1", network.clone()) };
        assert_eq!(next_after(&[&record("1.0.0", json!({})), &withdrawn], network, Bump::Patch), "2.0.0");
    }
}
