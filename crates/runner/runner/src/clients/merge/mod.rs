//! Settings are merged into a file's syntax tree, so that only the values which differ are touched.

mod json;
mod list;
#[cfg(test)]
mod tests;
mod toml;

use report::{Error, Result};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// With comments and trailing commas, as editors write it.
    Json,
    Toml,
}

impl Format {
    /// What `text` says. An empty file says nothing.
    pub fn read(self, text: &str) -> Result<Value> {
        match self {
            Self::Json => json::read(text),
            Self::Toml => toml::read(text),
        }
    }

    /// `text` with each key of `settings`. Objects are merged key by key and lists item by item. Any other
    /// value is replaced.
    pub fn merge(self, text: &str, settings: &Value) -> Result<String> {
        match self {
            Self::Json => json::merge(text, settings),
            Self::Toml => toml::merge(text, settings),
        }
    }
}

/// Of an object.
fn fields(settings: &Value) -> impl Iterator<Item = (&String, &Value)> {
    settings.as_object().into_iter().flatten()
}

/// A fault in the user's file.
fn broken(cause: impl Into<String>) -> Error {
    Error::usage(cause).hint("mend the file, then run the command again; nothing was changed")
}
