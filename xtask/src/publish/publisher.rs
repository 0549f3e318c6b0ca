//! The flags of a release, checked before any work.

use catalog::{ImageName, Location, Scan, Scope, Signer, Source};
use report::{Error, Result};
use semver::Version;

use super::Target;
use crate::evidence::Signing;
use crate::project::Project;
use crate::scan::policy::{self, Policy};
use crate::{git, registry, scan};

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub enum Bump {
    #[default]
    Patch,
    Minor,
    Major,
}

impl Bump {
    pub fn after(self, latest: Option<&Version>) -> Version {
        match (latest, self) {
            (None, _) => Version::new(1, 0, 0),
            (Some(latest), Self::Patch) => Version::new(latest.major, latest.minor, latest.patch + 1),
            (Some(latest), Self::Minor) => Version::new(latest.major, latest.minor + 1, 0),
            (Some(latest), Self::Major) => Version::new(latest.major + 1, 0, 0),
        }
    }
}

#[derive(Debug, Clone, Default, clap::Args)]
#[group(id = "publication")]
pub struct Options {
    /// The part of the version that a new digest raises
    #[arg(long, value_enum, default_value = "patch")]
    pub bump: Bump,
    /// Publish here, and write a tracked record [default: the local layout]
    #[arg(long, value_name = "HOST/NAMESPACE")]
    registry: Option<String>,
    /// Read the image back with your login, and not as a stranger
    #[arg(long, requires = "registry")]
    private: bool,
    #[command(flatten)]
    scan: scan::Options,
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

pub struct Publisher {
    options: Options,
    pub(super) signing: Signing,
    /// The commit that a registry release started from.
    commit: Option<Source>,
}

/// A scan result that the policy and the flags allow to be published. Only [`Publisher::scan`] makes one.
pub struct Cleared(pub(super) Scan);

impl Publisher {
    /// Unscanned and unsigned, to the layout.
    pub fn local() -> Self {
        Self { options: Options::default(), signing: Signing::NONE, commit: None }
    }

    pub fn prepare(project: &Project, mut options: Options) -> Result<Self> {
        let has_advisories = options.scan.source(project)?.is_some();
        Policy::read(&project.root)?;
        let mut commit = None;
        if let Some(registry) = &mut options.registry {
            *registry = registry.trim_end_matches('/').to_owned();
            registry::split_host(&format!("{registry}/image")).map_err(|error| Error {
                message: "`--registry` is not of the form `HOST/NAMESPACE`".into(),
                ..error
            })?;
            if !has_advisories && !options.allow_unscanned {
                return Err(unscanned("`--advisories` was not given"));
            }
            commit = Some(git::committed_source(&project.root)?);
        }
        let signing = match &options.sign_key {
            Some(key) => Signing::with_key(project, key)?,
            None if options.keyless => Signing::keyless()?,
            None => Signing::NONE,
        };
        Ok(Self { options, signing, commit })
    }

    pub fn scope(&self) -> Scope {
        if self.options.registry.is_some() { Scope::Tracked } else { Scope::Local }
    }

    /// Whether a record counts: a registry release takes parents and versions from the tracked catalog alone.
    pub fn sees(&self, location: &Location) -> bool {
        self.scope() == Scope::Local || !location.is_local()
    }

    pub fn bump(&self) -> Bump {
        self.options.bump
    }

    pub(super) fn target<'a>(&self, project: &'a Project, image: &ImageName) -> Result<Target<'a>> {
        let Some(repository) = self.repository(image) else { return Target::local(project, image) };
        Target::open(project, image, repository, Location::Registry { private: self.options.private })
    }

    pub(super) fn repository(&self, image: &ImageName) -> Option<String> {
        self.options.registry.as_ref().map(|registry| format!("{registry}/{}", image.family()))
    }

    pub(super) fn scan(&self, project: &Project, image: &ImageName, inventory: &catalog::Inventory) -> Result<Cleared> {
        let mut scan = self.options.scan.scan(project, inventory)?;
        if let Scan::Completed(report) | Scan::Partial { report, .. } = &mut scan {
            let blocking = Policy::read(&project.root)?.apply(&mut report.findings, scan::today());
            if !blocking.is_empty() {
                return Err(policy::refusal(&format!("`{image}`"), &blocking));
            }
        }
        if let Scan::NotRun { reason, allowed } | Scan::Partial { reason, allowed, .. } = &mut scan
            && self.scope() == Scope::Tracked
        {
            if !self.options.allow_unscanned {
                return Err(unscanned(reason));
            }
            *allowed = true;
        }
        Ok(Cleared(scan))
    }

    /// A record keeps the scan of its day. Whoever asks for a scan of a known digest gets today's, and its verdict.
    pub fn scan_again(&self, project: &Project, record: &catalog::Record) -> Result<()> {
        if self.options.scan.advisories.is_some() {
            let Cleared(scan) = self.scan(project, &record.image, &record.inventory)?;
            project.progress.say(format!("today's scan, which is not recorded: {scan}"));
        }
        Ok(())
    }

    /// A record never changes, so these flags do nothing for a digest that has one.
    pub fn warn_of_unused_flags(&self, record: &catalog::Record) {
        let (name, version) = (&record.image, &record.version);
        if !matches!(self.options.bump, Bump::Patch) {
            eprintln!("warning: `--bump` was not used, since these bytes are already `{name}` {version}");
        }
        if self.signing.signer != Signer::Unsigned && self.signing.signer != record.signer {
            eprintln!(
                "warning: nothing was signed, since these bytes are already `{name}` {version}, {}",
                record.signer
            );
        }
    }

    /// What the record says about its sources. For a registry, they must not have moved since the start.
    pub(super) fn source(&self, project: &Project) -> Result<Source> {
        let Some(before) = &self.commit else { return Ok(git::source(&project.root)) };
        let now = git::committed_source(&project.root)?;
        if now != *before {
            return Err(
                Error::refused("another commit was checked out during the release").hint("run the command again")
            );
        }
        Ok(now)
    }
}

fn unscanned(reason: &str) -> Error {
    Error::refused(format!("a registry release must be scanned, and {reason}"))
        .hint("give `--advisories online` or `--advisories DIR`, or publish all the same with `--allow-unscanned`")
}
