//! The flags that several commands share.

use std::path::PathBuf;

use catalog::Scope;
use definitions::Definition;
use evidence::Trusted;
use names::{Platform, Reference};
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

    pub fn given(&self) -> Option<&str> {
        self.image.as_deref()
    }

    pub fn definition(&self, project: &Project) -> Result<Definition> {
        project.definition(self.image.as_deref())
    }
}

#[derive(clap::Args)]
pub struct ToBuild {
    #[command(flatten)]
    pub image: Named,
    /// Build on this accepted release [default: the newest whose inputs still match]
    #[arg(long, value_name = "REPOSITORY@DIGEST")]
    parent: Option<String>,
}

impl ToBuild {
    /// The parent that was named, if each of `platforms` may be built on it.
    pub fn parent(&self, project: &Project, image: &Definition, platforms: &[Platform]) -> Result<Option<Reference>> {
        let Some(reference) = self.parent.as_deref().map(str::parse).transpose()? else { return Ok(None) };
        let catalog = project.catalog()?;
        for platform in platforms {
            let parent = project.pipeline()?.on(*platform).accepted_parent(&catalog, image, &reference)?;
            if let Some(warning) = catalog.index().warning(parent.image.digest) {
                eprintln!("warning: {warning}");
            }
        }
        Ok(Some(reference))
    }
}

#[derive(Clone, clap::Args)]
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

#[derive(Clone, clap::Args)]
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
    pub fn scope(&self) -> Scope {
        if self.registry.is_some() { Scope::Tracked } else { Scope::Local }
    }

    pub fn publisher(&self, project: &Project, image: &Definition) -> Result<Publisher> {
        Publisher::prepare(&project.context, &image.name, self.options())
    }

    pub fn options(&self) -> publish::Options {
        let Self { bump, registry, private, scan, allow_unscanned, sign_key, keyless } = self.clone();
        let bump = match bump {
            VersionPart::Patch => Bump::Patch,
            VersionPart::Minor => Bump::Minor,
            VersionPart::Major => Bump::Major,
        };
        let scan = scan.options();
        publish::Options { bump, registry, private, scan, allow_unscanned, sign_key, keyless, draft: false }
    }
}
