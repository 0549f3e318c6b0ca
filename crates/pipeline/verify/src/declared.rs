//! A check of image.toml with the files that it names.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use catalog::Server;
use definitions::{Check, Definition};
use mcp_stdio::Era;
use names::Digest;
use report::{Error, Result};
use serde::Serialize;
use store::tree::Tree;

pub(super) type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Its JSON is hashed into the evidence.
#[derive(Serialize)]
pub(super) struct Declared {
    pub check: Check,
    pub stdin: Vec<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixture_digest: Option<Digest>,
    #[serde(skip)]
    pub fixture: Tree,
    /// The server's, unless the check is a bare command.
    #[serde(skip)]
    pub mounts: Vec<catalog::Mount>,
    /// How a session with its server begins, once that is known.
    #[serde(skip)]
    pub era: OnceLock<Era>,
}

impl Declared {
    pub fn read(definition: &Definition, check: &Check, server: Option<&Server>) -> Result<Self> {
        let stdin = check.stdin.as_ref().map(|file| fs_err::read(definition.folder.join(file))).transpose()?;
        let fixture = check.fixture.as_ref().map(|name| read_fixture(&definition.folder.join(name))).transpose();
        let fixture = fixture.map_err(|error| error.within(format_args!("the check `{}`", check.name)))?;
        let has_mounts = check.has_session() || !check.steps.is_empty() || fixture.is_some();
        // A step such as `ping` has a meaning only after a handshake.
        let era = check.steps.iter().find_map(|step| Era::of_method(step.request.as_deref()?));
        Ok(Self {
            era: era.map_or_else(OnceLock::new, OnceLock::from),
            check: check.clone(),
            stdin: stdin.unwrap_or_default(),
            fixture_digest: fixture.as_ref().map(Tree::digest),
            fixture: fixture.unwrap_or_default(),
            mounts: server.filter(|_| has_mounts).map(|server| server.mounts.clone()).unwrap_or_default(),
        })
    }

    /// Whether it speaks to the server that the image starts by itself.
    pub fn calls_entrypoint(&self) -> bool {
        self.check.has_session() && self.check.command.is_empty()
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.check.timeout_seconds)
    }
}

fn read_fixture(folder: &Path) -> Result<Tree> {
    if !folder.is_dir() {
        return Err(Error::usage(format!("the fixture `{}` is not a folder", folder.display()))
            .hint("create it, or correct `fixture`, which is relative to image.toml"));
    }
    let mut files = Tree::read(folder)?;
    // Beside sources it is litter, but a server for git works on it.
    if folder.join(".git").is_dir() {
        files.add(&folder.join(".git"), Path::new(".git"))?;
    }
    Ok(files)
}
