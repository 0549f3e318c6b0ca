//! A locked file has a name, an origin and a hash.

use catalog::{Ecosystem, Package};
use report::{Error, Result};
use serde::{Deserialize, Serialize};
use store::Checksum;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub name: String,
    /// A git source has the version of its `pyproject.toml`.
    pub version: String,
    pub build: Option<String>,
    #[serde(default, skip_serializing_if = "Role::is_package")]
    pub role: Role,
    pub origin: Origin,
    /// The path starts at the origin's address, so that a lock serves every mirror. For `url` it is the whole address,
    /// and for `git` it is `REPOSITORY#COMMIT`.
    pub path: String,
    pub hash: Checksum,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Package,
    /// This Debian package is also unpacked into the first root, where dpkg then runs.
    Bootstrap,
    /// This is the project that is built.
    Source,
    /// A tool serves the build, and is not installed itself.
    Tool,
}

impl Role {
    fn is_package(&self) -> bool {
        *self == Self::Package
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Debian,
    DebianSecurity,
    Conda,
    Pypi,
    Npm,
    Crates,
    Url,
    Git,
}

impl File {
    pub fn new(origin: Origin, name: &str, version: &str, path: &str, hash: impl Into<Checksum>) -> Self {
        let name = name.to_owned();
        let version = version.to_owned();
        let path = path.to_owned();
        Self { name, version, build: None, role: Role::Package, origin, path, hash: hash.into() }
    }

    #[must_use]
    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn file_name(&self) -> String {
        match self.origin {
            Origin::Git => format!("{}-{}.tar.gz", self.name, self.version),
            // Two scopes can hold the same name.
            Origin::Npm => format!("{}-{}.tgz", self.name.replace('/', "+"), self.version),
            _ => last_segment(&self.path),
        }
    }

    /// An inventory shows this package once the file is installed.
    pub fn package(&self) -> Option<Package> {
        let ecosystem = match self.origin {
            _ if self.role == Role::Tool => return None,
            Origin::Debian | Origin::DebianSecurity => Ecosystem::Debian,
            Origin::Conda => Ecosystem::Conda,
            Origin::Pypi | Origin::Git => Ecosystem::Pypi,
            Origin::Npm => Ecosystem::Npm,
            Origin::Crates => Ecosystem::Cargo,
            Origin::Url => return None,
        };
        Some(Package { ecosystem, name: self.name.clone(), version: self.version.clone(), build: self.build.clone() })
    }

    pub fn describe(&self) -> String {
        format!("{} {} {}", self.name, self.version, self.hash)
    }

    /// The file name becomes a path in a build context.
    pub fn check(&self) -> Result<()> {
        let name = self.file_name();
        if matches!(name.as_str(), "" | "." | "..") || name.contains(['/', '\0']) {
            return Err(Error::refused(format!("`{}` does not end in a file name", self.path)));
        }
        Ok(())
    }
}

/// Gives the name of the file that an address or its path leads to.
pub fn last_segment(address: &str) -> String {
    let path = address.split(['?', '#']).next().unwrap_or_default();
    percent_encoding::percent_decode_str(path.rsplit('/').next().unwrap_or_default()).decode_utf8_lossy().into_owned()
}
