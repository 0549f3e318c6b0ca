//! The flags that several commands share.

use std::path::PathBuf;

use definitions::Definition;
use evidence::Trusted;
use publish::{Bump, Publisher, scan};
use report::Result;

use crate::project::Project;

#[derive(clap::Args)]
pub struct Named {
    /// `FAMILY/LINE` [default: the image whose image.toml says `default = true`]
    image: Option<String>,
}

impl Named {
    /// If it is `IMAGE@VERSION` or a digest.
    pub fn release(&self) -> Option<&str> {
        self.image.as_deref().filter(|name| name.contains(['@', ':']))
    }

    pub fn definition(&self, project: &Project) -> Result<Definition> {
        project.definition(self.image.as_deref())
    }
}

#[derive(clap::Args)]
pub struct Scanning {
    /// `online` to download OSV's databases, or a folder with `osv-scanner/ECOSYSTEM/all.zip`
    #[arg(long, value_name = "online|DIR", env = "XTASK_ADVISORIES")]
    advisories: Option<PathBuf>,
}

impl Scanning {
    pub fn options(self) -> scan::Options {
        scan::Options { advisories: self.advisories }
    }
}

#[derive(clap::Args)]
pub struct Trusting {
    /// Require a signature with this public key [default: the signers that the catalog names]
    #[arg(long, value_name = "FILE", conflicts_with = "identity")]
    key: Option<PathBuf>,
    /// Require a signature by this GitHub workflow
    #[arg(long, value_name = "URL")]
    identity: Option<String>,
}

impl Trusting {
    pub fn trusted(self) -> Result<Option<Trusted>> {
        let key = self.key.as_deref().map(Trusted::read_key).transpose()?;
        Ok(key.or(self.identity.map(Trusted::Identity)))
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum VersionPart {
    Patch,
    Minor,
    Major,
}

#[derive(clap::Args)]
pub struct Publication {
    /// Raise at least this part of the version. More access is always a major, and other tools a minor
    #[arg(long, value_enum, default_value = "patch")]
    bump: VersionPart,
    /// Publish here, and write a tracked record [default: the local layout]
    #[arg(long, value_name = "HOST/NAMESPACE")]
    registry: Option<String>,
    /// Read the image back with your login, and not anonymously
    #[arg(long, requires = "registry")]
    private: bool,
    #[command(flatten)]
    scan: Scanning,
    /// Publish to the registry even if the scan cannot run, or is partial. The record shows it
    #[arg(long, requires = "registry")]
    allow_unscanned: bool,
    /// Sign with this cosign key, a file or a KMS address
    #[arg(long, value_name = "KEY", conflicts_with = "keyless")]
    sign_key: Option<String>,
    /// Sign as the GitHub workflow that is running
    #[arg(long)]
    keyless: bool,
}

impl Publication {
    pub fn publisher(self, project: &Project, image: &Definition) -> Result<Publisher> {
        let Self { bump, registry, private, scan, allow_unscanned, sign_key, keyless } = self;
        let bump = match bump {
            VersionPart::Patch => Bump::Patch,
            VersionPart::Minor => Bump::Minor,
            VersionPart::Major => Bump::Major,
        };
        let scan = scan.options();
        let options = publish::Options { bump, registry, private, scan, allow_unscanned, sign_key, keyless };
        Publisher::prepare(&project.context, &image.name, options)
    }
}
