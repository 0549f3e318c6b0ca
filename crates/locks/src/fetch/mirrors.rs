//! Where each origin's files are. Locks hold only the path below that address.

use std::collections::BTreeMap;

use report::{Error, Result};

use crate::file::{File, Origin};

const SNAPSHOT: &str = "debian-snapshot";

const DEFAULTS: [(&str, Option<Origin>, &str); 7] = [
    ("debian", Some(Origin::Debian), "https://deb.debian.org/debian"),
    ("debian-security", Some(Origin::DebianSecurity), "https://deb.debian.org/debian-security"),
    (SNAPSHOT, None, "https://snapshot.debian.org/archive"),
    ("conda", Some(Origin::Conda), "https://conda.anaconda.org/conda-forge"),
    ("pypi", Some(Origin::Pypi), "https://files.pythonhosted.org"),
    ("npm", Some(Origin::Npm), "https://registry.npmjs.org"),
    ("crates", Some(Origin::Crates), "https://static.crates.io/crates"),
];

pub struct Mirrors(BTreeMap<&'static str, String>);

impl Mirrors {
    /// From `ORIGIN=URL` settings. A mirror replaces the default: behind one, the default is often forbidden.
    pub fn parse(settings: &[String]) -> Result<Self> {
        let mut bases: BTreeMap<_, _> = DEFAULTS.iter().map(|(name, _, base)| (*name, (*base).to_owned())).collect();
        for setting in settings.iter().filter(|setting| !setting.is_empty()) {
            let is_address =
                |url: &str| reqwest::Url::parse(url).is_ok_and(|url| ["http", "https"].contains(&url.scheme()));
            // The setting is not quoted, since it can hold a password.
            let (name, url) = setting.split_once('=').filter(|(_, url)| is_address(url)).ok_or_else(|| {
                Error::usage("a mirror is not of the form `ORIGIN=URL`")
                    .hint("write `debian=https://mirror.example/debian`")
            })?;
            let base =
                bases.get_mut(name).ok_or_else(|| Error::unknown("origin", name, DEFAULTS.map(|(name, ..)| name)))?;
            *base = url.trim_end_matches('/').to_owned();
        }
        Ok(Self(bases))
    }

    pub fn base(&self, origin: Origin) -> String {
        name(origin).and_then(|name| self.0.get(name)).cloned().unwrap_or_default()
    }

    /// The addresses to try, in order.
    pub(super) fn addresses(&self, file: &File, snapshot: Option<&str>) -> Vec<String> {
        let Some(name) = name(file.origin) else { return vec![file.path.clone()] };
        // The snapshot service calls the two archives what we call the two origins.
        let archived = snapshot.map(|time| format!("{}/{name}/{time}/{}", self.0[SNAPSHOT], file.path));
        [format!("{}/{}", self.0[name], file.path)].into_iter().chain(archived).collect()
    }
}

fn name(origin: Origin) -> Option<&'static str> {
    DEFAULTS.iter().find(|(_, known, _)| *known == Some(origin)).map(|(name, ..)| *name)
}
