//! The image's entrypoint. It turns its [`options`] and the checkout's [`settings`] into a Serena configuration
//! that lies outside the checkout and trusts nothing in it, then becomes the server.

pub mod languages;
pub mod launch;
pub mod options;
pub mod phpactor;
pub mod settings;
pub mod state;
pub mod survey;

use std::fmt;
use std::path::Path;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The launcher has its own error, so that no other crate of the workspace is compiled into the image.
#[derive(Debug, PartialEq, Eq)]
pub struct Refusal {
    pub message: String,
    pub hint: String,
}

pub type Result<T> = std::result::Result<T, Refusal>;

impl Refusal {
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into() }
    }

    pub fn io(verb: &str, path: &Path, error: &std::io::Error) -> Self {
        Self::new(format!("cannot {verb} `{}`: {error}", path.display()), "check that it exists, and its permissions")
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}\nhint: {}", self.message, self.hint)
    }
}
