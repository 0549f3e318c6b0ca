//! Each origin has an address for its index and its files, and a login. Locks hold only the path below that address.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use report::{Error, Result};
use reqwest::Url;

use crate::file::{File, Origin};
use crate::logins::{Login, Logins};

pub const PYPI_INDEX: &str = "https://pypi.org/simple";
pub const PYPI_FILES: &str = "https://files.pythonhosted.org";
pub const NPM_REGISTRY: &str = "https://registry.npmjs.org";
/// In place of an address, this word chooses the default.
const PUBLIC: &str = "public";
const SNAPSHOT: &str = "debian-snapshot";

const DEFAULTS: [(&str, Option<Origin>, &str); 7] = [
    ("debian", Some(Origin::Debian), "https://deb.debian.org/debian"),
    ("debian-security", Some(Origin::DebianSecurity), "https://deb.debian.org/debian-security"),
    (SNAPSHOT, None, "https://snapshot.debian.org/archive"),
    ("conda", Some(Origin::Conda), "https://conda.anaconda.org/conda-forge"),
    ("pypi", Some(Origin::Pypi), PYPI_FILES),
    ("npm", Some(Origin::Npm), NPM_REGISTRY),
    ("crates", Some(Origin::Crates), "https://static.crates.io/crates"),
];

pub struct Mirrors {
    /// The key is an origin or an npm scope. `None` is [`PUBLIC`].
    chosen: BTreeMap<String, Option<Url>>,
    logins: LazyLock<Logins>,
}

/// An address keeps its login apart from its URL.
#[derive(Clone)]
pub struct Address {
    pub url: Url,
    pub login: Option<Login>,
}

impl Address {
    /// This goes in a resolver's settings, and never on its command line, which other users can read.
    pub fn with_login(&self) -> String {
        let mut url = self.url.clone();
        self.login.iter().for_each(|login| login.add_to(&mut url));
        url.as_str().trim_end_matches('/').to_owned()
    }

    pub fn join(&self, path: &str) -> Result<Url> {
        parse(&format!("{}/{path}", self.url.as_str().trim_end_matches('/')))
    }
}

impl Mirrors {
    /// Reads `ORIGIN=URL` settings. A mirror replaces the default: behind one, the default is often forbidden.
    pub fn parse(settings: &[String]) -> Result<Self> {
        let mut chosen = BTreeMap::new();
        for setting in settings.iter().filter(|setting| !setting.is_empty()) {
            // The setting is not quoted, since it can hold a password.
            let malformed = || {
                Error::usage("a mirror is not of the form `ORIGIN=URL`")
                    .hint("write `debian=https://mirror.example/debian`, and percent-encode a password")
            };
            let is_word = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "@._-".contains(c));
            let (name, address) = setting.split_once('=').filter(|(name, _)| is_word(name)).ok_or_else(malformed)?;
            let url = (address != PUBLIC).then(|| parse(address).map_err(|_| malformed())).transpose()?;
            if !name.starts_with('@') && !DEFAULTS.iter().any(|(known, ..)| *known == name) {
                return Err(Error::unknown("origin", name, DEFAULTS.map(|(name, ..)| name)));
            }
            chosen.insert(name.to_owned(), url);
        }
        Ok(Self { chosen, logins: LazyLock::new(Logins::of_this_user) })
    }

    /// A lock needs the mirror that chose it. Anyone can publish under a private package's name, so a forgotten
    /// `--mirror` must neither ask the public index nor tell it that name.
    pub fn require(&self, name: &str) -> Result<()> {
        if self.chosen.contains_key(name) {
            return Ok(());
        }
        Err(Error::usage(format!("it was resolved against a mirror of `{name}`, and none is given"))
            .hint(format!("give `--mirror {name}=URL`, or `--mirror {name}={PUBLIC}` if every package is public")))
    }

    fn mirror(&self, name: &str) -> Option<&Url> {
        self.chosen.get(name)?.as_ref()
    }

    /// Names the scope or the origin whose mirror has this package, if one does.
    pub fn mirror_name<'a>(&self, origin: Origin, package: &'a str) -> Option<&'a str> {
        let scope = package.split_once('/').filter(|_| origin == Origin::Npm).map(|(scope, _)| scope);
        scope.into_iter().chain(name(origin)).find(|name| self.mirror(name).is_some())
    }

    /// Lists the npm scopes that have a registry of their own.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.chosen.keys().map(String::as_str).filter(|name| name.starts_with('@') && self.mirror(name).is_some())
    }

    /// The origin's resolver asks this address, except about [`Self::scopes`].
    pub fn index(&self, origin: Origin) -> Result<Address> {
        self.index_of(origin, "")
    }

    pub fn index_of(&self, origin: Origin, package: &str) -> Result<Address> {
        let mut address = self.base(origin, package)?;
        if origin != Origin::Pypi {
            return Ok(address);
        }
        if self.mirror_name(origin, package).is_none() {
            return self.address(origin, parse(PYPI_INDEX)?, None);
        }
        if !is_python_index(&address.url) {
            address.url = address.join("simple")?;
        }
        Ok(address)
    }

    fn base(&self, origin: Origin, package: &str) -> Result<Address> {
        self.base_named(origin, self.mirror_name(origin, package).or(name(origin)).unwrap_or_default())
    }

    fn base_named(&self, origin: Origin, name: &str) -> Result<Address> {
        let Some(mirror) = self.mirror(name) else {
            let default = DEFAULTS.iter().find(|(known, ..)| *known == name).map_or("", |(.., address)| address);
            return self.address(origin, parse(default)?, None);
        };
        let mut address = self.address(origin, mirror.clone(), None)?;
        // A login for every machine goes only where the user has pointed.
        if address.login.is_none() && origin != Origin::Npm {
            address.login = self.logins.in_netrc("default")?;
        }
        Ok(address)
    }

    /// Gives `url` its login. It shares that of the `index` which names it, if they are on the same server.
    pub(crate) fn address(&self, origin: Origin, mut url: Url, index: Option<&Address>) -> Result<Address> {
        let shared = index.filter(|index| index.url.origin() == url.origin()).and_then(|index| index.login.clone());
        let is_downgrade = index.is_some_and(|index| index.url.scheme() == "https" && url.scheme() != "https");
        let mut login = Login::in_address(&url).or(shared);
        if login.is_none() && !is_downgrade {
            login = self.logins.find(origin, &url)?;
        }
        let _ = url.set_username("");
        let _ = url.set_password(None);
        Ok(Address { url, login })
    }

    /// Lists where a file's path leads, in the order to try.
    pub(crate) fn addresses(&self, file: &File, snapshot: Option<&str>) -> Result<Vec<Address>> {
        let Some(name) = name(file.origin) else {
            return Ok(vec![self.address(file.origin, parse(&file.path)?, None)?]);
        };
        let base = self.base(file.origin, &file.name)?;
        // Only the index can tell where such a file is.
        if file.origin == Origin::Pypi && (!file.path.contains('/') || is_python_index(&base.url)) {
            return Ok(Vec::new());
        }
        let mut paths = vec![(base, file.path.clone())];
        if let Some(time) = snapshot {
            // The snapshot service calls the two archives what we call the two origins.
            paths.push((self.base_named(file.origin, SNAPSHOT)?, format!("{name}/{time}/{}", file.path)));
        }
        paths.into_iter().map(|(base, path)| Ok(Address { url: base.join(&path)?, ..base })).collect()
    }
}

fn is_python_index(url: &Url) -> bool {
    url.path().trim_end_matches('/').ends_with("simple")
}

fn parse(address: &str) -> Result<Url> {
    Url::parse(address).ok().filter(|url| ["http", "https"].contains(&url.scheme())).ok_or_else(|| {
        Error::usage(format!("`{}` is not a web address", crate::redact(address))).hint("begin it with `https://`")
    })
}

fn name(origin: Origin) -> Option<&'static str> {
    DEFAULTS.iter().find(|(_, known, _)| *known == Some(origin)).map(|(name, ..)| *name)
}
