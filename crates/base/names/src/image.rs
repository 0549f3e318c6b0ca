use std::fmt;
use std::str::FromStr;

use report::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;

/// `FAMILY/LINE`, such as `php-serena/8.5-trixie`. The family names the repository, and the line starts its tags.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct ImageName(String);

impl ImageName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn family(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(family, _)| family)
    }

    pub fn line(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, line)| line)
    }

    /// The registry is a `HOST/NAMESPACE`.
    pub fn repository_in(&self, registry: &str) -> String {
        format!("{}/{}", registry.trim_end_matches('/'), self.family())
    }

    /// The image's local releases have this repository.
    pub fn local_repository(&self) -> String {
        format!("localhost/{}", self.family())
    }
}

impl FromStr for ImageName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('/') {
            Some((family, line)) if is_segment(family) && is_segment(line) => Ok(Self(text.to_owned())),
            _ => Err(Error::usage(format!("`{text}` is not an image name of the form `FAMILY/LINE`"))
                .hint("write it like `git/1`, in lower-case letters and digits, joined by `.`, `_` or `-`")),
        }
    }
}

impl fmt::Display for ImageName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

crate::serde_as_text!(ImageName);

/// `REPOSITORY@sha256:…`: the only way that a release is named, since a tag can move.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(extend("pattern" = "^[^@]+@sha256:[0-9a-f]{64}$"))]
pub struct Reference {
    pub repository: String,
    pub digest: Digest,
}

impl Reference {
    /// A repository is what can stand before the `@`.
    pub fn is_repository(text: &str) -> bool {
        let Some((first, path)) = text.split_once('/') else { return is_segment(text) };
        let host_is_valid = match first.split_once(':') {
            Some((host, port)) => is_segment(host) && port.parse::<u16>().is_ok(),
            None => is_segment(first),
        };
        host_is_valid && path.split('/').all(is_segment)
    }

    /// A load records no repository digest, so the engine knows the image by this tag.
    pub fn loaded_tag(&self) -> String {
        format!("{}:{}", self.repository, self.digest.hex())
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let hint = "give `REPOSITORY@sha256:…`, as `cargo xtask catalog lookup IMAGE` prints it";
        let Some((repository, digest)) = text.split_once('@') else {
            return Err(Error::usage(format!("`{text}` is not pinned by digest, and a tag can move")).hint(hint));
        };
        if !Self::is_repository(repository) {
            return Err(Error::usage(format!("`{repository}` is not a repository name without a tag")).hint(hint));
        }
        Ok(Self { repository: repository.to_owned(), digest: digest.parse().map_err(|error: Error| error.hint(hint))? })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.repository, self.digest)
    }
}

crate::serde_as_text!(Reference);

fn is_segment(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.starts_with(plain) && text.ends_with(plain) && text.chars().all(|c| plain(c) || ".-_".contains(c))
}
