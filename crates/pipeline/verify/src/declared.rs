//! A check of image.toml with the files that it names.

use std::sync::OnceLock;
use std::time::Duration;

use build::Sources;
use catalog::Server;
use context::Context;
use definitions::{Check, Definition};
use mcp_stdio::Era;
use names::{Digest, Platform};
use report::{Error, Result};
use serde::Serialize;
use store::tree::Tree;

use crate::folder::read_folder;
use crate::service::{Releases, Service, ServiceImage};

pub(super) type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Its JSON is hashed into the evidence.
#[derive(Serialize)]
pub(super) struct Declared {
    pub check: Check,
    pub stdin: Vec<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixture_digest: Option<Digest>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<Service>,
    /// This image holds the network that the services share with the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder: Option<ServiceImage>,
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
    pub fn read(
        sources: &Sources,
        definition: &Definition,
        check: &Check,
        server: Option<&Server>,
        platform: Platform,
        releases: Releases<'_>,
    ) -> Result<Self> {
        let in_check = |error: Error| error.within(format_args!("the check `{}`", check.name));
        let stdin = check.stdin.as_ref().map(|file| fs_err::read(definition.folder.join(file))).transpose()?;
        let fixture = check.fixture.as_ref().map(|name| read_folder(&definition.folder.join(name), "fixture"));
        let fixture = fixture.transpose().map_err(in_check)?;
        let services = check.services.iter().map(|named| Service::read(sources, definition, named, platform, releases));
        let services: Vec<Service> = services.collect::<Result<_>>().map_err(in_check)?;
        let holder = (!services.is_empty()).then(|| ServiceImage::of_lock(sources, None, platform)).transpose()?;
        let has_mounts = check.has_session() || !check.steps.is_empty() || fixture.is_some();
        // A step such as `ping` has a meaning only after a handshake.
        let era = check.steps.iter().find_map(|step| Era::of_method(step.request.as_deref()?));
        Ok(Self {
            era: era.map_or_else(OnceLock::new, OnceLock::from),
            check: check.clone(),
            services,
            holder,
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

    /// Builds or pulls what its services run in. A failure here says nothing about the image that is checked.
    pub fn load_services(&self, context: &Context) -> Result<()> {
        let images = self.holder.iter().chain(self.services.iter().map(|service| &service.image));
        let loaded = images.map(|image| image.load(context)).collect::<Result<Vec<_>>>();
        loaded.map(drop).map_err(|error| error.within(format_args!("a service of the check `{}`", self.check.name)))
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.check.timeout_seconds)
    }
}
