//! As much of a `uv.lock` as the chain compares. uv rewrites markers freely, so only versions and hashes count.

use fetch::File;
use report::Result;
use serde::Deserialize;
use support::toml_file;

#[derive(Deserialize)]
pub(super) struct UvLock {
    #[serde(default)]
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    #[serde(default)]
    version: String,
    sdist: Option<Artifact>,
    #[serde(default)]
    wheels: Vec<Artifact>,
}

#[derive(Deserialize)]
struct Artifact {
    hash: Option<String>,
}

impl UvLock {
    pub fn parse(content: &[u8], name: &str) -> Result<Self> {
        toml_file::parse(&String::from_utf8_lossy(content), name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.package.iter().map(|package| package.name.as_str())
    }

    /// A package can have one version for each group of platforms.
    pub fn versions(&self, name: &str) -> String {
        let of_name = self.package.iter().filter(|package| package.name == name);
        let versions: Vec<&str> = of_name.map(|package| package.version.as_str()).collect();
        if versions.is_empty() { "none".to_owned() } else { versions.join(", ") }
    }

    pub fn has(&self, file: &File) -> bool {
        let hash = Some(file.hash.to_string());
        (self.package.iter().filter(|package| package.name == file.name && package.version == file.version))
            .any(|package| package.wheels.iter().chain(&package.sdist).any(|artifact| artifact.hash == hash))
    }
}
