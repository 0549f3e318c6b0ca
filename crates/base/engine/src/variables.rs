//! Variables for a container alone. On the engine's command line every user of the host could read them, and in its
//! environment they would steer the engine itself.

use std::collections::BTreeMap;
use std::io::Write;

use report::Result;
use tempfile::NamedTempFile;

/// The engines read no longer line from a file of variables.
const LONGEST_LINE: usize = 60_000;

/// It must live until the engine has created the container.
pub struct Variables {
    /// Only its owner can read it.
    file: NamedTempFile,
    /// A file has no way to write these, such as a key of several lines. No setting of an engine has such a value.
    by_name: BTreeMap<String, String>,
}

impl Variables {
    pub fn new<'a>(variables: impl IntoIterator<Item = (&'a String, &'a String)>) -> Result<Self> {
        let mut file = NamedTempFile::new()?;
        let mut by_name = BTreeMap::new();
        for (name, value) in variables {
            if value.contains(['\n', '\r']) || name.len() + value.len() > LONGEST_LINE {
                by_name.insert(name.clone(), value.clone());
            } else {
                writeln!(file, "{name}={value}")?;
            }
        }
        Ok(Self { file, by_name })
    }

    /// For `create` or `run`.
    pub fn options(&self) -> Vec<String> {
        let named = self.by_name.keys().map(|name| format!("--env={name}"));
        named.chain([format!("--env-file={}", self.file.path().display())]).collect()
    }

    /// What the engine's client needs in its own environment.
    pub fn for_client(&self) -> &BTreeMap<String, String> {
        &self.by_name
    }
}
