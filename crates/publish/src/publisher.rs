//! The flags of a release, checked before any work.

use catalog::{Catalog, ImageName, Location, Scan, Scope, Signer, Source};
use evidence::Signing;
use oci::registry;
use report::{Error, Result};

use crate::context::Context;
use crate::scan::policy::{self, Policy};
use crate::target::Target;
use crate::version::Bump;
use crate::{git, scan};

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub bump: Bump,
    /// `HOST/NAMESPACE`. Without one, the release is local.
    pub registry: Option<String>,
    /// Whether reading the image back takes a login.
    pub private: bool,
    pub scan: scan::Options,
    pub allow_unscanned: bool,
    /// A file or a KMS address.
    pub sign_key: Option<String>,
    pub keyless: bool,
}

pub struct Publisher {
    options: Options,
    policy: Policy,
    pub(super) signing: Signing,
    /// The commit that a registry release started from.
    commit: Option<Source>,
}

/// A scan result that the policy and the flags allow to be published. Only [`Publisher::scan`] makes one.
pub struct Cleared(pub(super) Scan);

impl Publisher {
    /// Unscanned and unsigned, to the layout.
    pub fn local() -> Self {
        Self { options: Options::default(), policy: Policy::default(), signing: Signing::NONE, commit: None }
    }

    pub fn prepare(context: &Context, options: Options) -> Result<Self> {
        let has_advisories = options.scan.source(context)?.is_some();
        let policy = Policy::read(&context.root)?;
        let mut commit = None;
        if let Some(registry) = &options.registry {
            check_registry(registry)?;
            if !has_advisories && !options.allow_unscanned {
                return Err(unscanned("`--advisories` was not given"));
            }
            commit = Some(git::committed_source(&context.root)?);
        }
        let signing = context.signing(options.sign_key.as_deref(), options.keyless)?;
        Ok(Self { options, policy, signing, commit })
    }

    pub fn scope(&self) -> Scope {
        if self.options.registry.is_some() { Scope::Tracked } else { Scope::Local }
    }

    /// Whether a record counts: a registry release takes parents and versions from the tracked catalog alone.
    pub fn counts_records_in(&self, location: &Location) -> bool {
        self.scope() == Scope::Local || !location.is_local()
    }

    pub fn bump(&self) -> Bump {
        self.options.bump
    }

    pub(super) fn target(&self, context: &Context, image: &ImageName) -> Result<Target> {
        let Some(repository) = self.repository(image) else { return Target::local(context, image) };
        Target::open(context, image, repository, Location::Registry { private: self.options.private })
    }

    pub(super) fn repository(&self, image: &ImageName) -> Option<String> {
        self.options.registry.as_ref().map(|registry| image.repository_in(registry))
    }

    pub fn scan(&self, context: &Context, image: &ImageName, inventory: &catalog::Inventory) -> Result<Cleared> {
        let mut scan = self.options.scan.scan(context, &self.policy, inventory)?;
        if let Scan::Completed(report) | Scan::Partial { report, .. } = &mut scan {
            let blocking = self.policy.apply(&mut report.findings, scan::today());
            if !blocking.is_empty() {
                let findings = self.policy.blocking(&report.findings, scan::today());
                let fixes = scan::fixes::for_findings(&context.root, image, inventory, &findings);
                return Err(policy::refusal(&format!("`{image}`"), &blocking, &fixes));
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
    pub fn scan_again(&self, context: &Context, record: &catalog::Record) -> Result<()> {
        if self.options.scan.advisories.is_some() {
            let Cleared(scan) = self.scan(context, &record.image, &record.inventory)?;
            context.progress.say(format!("today's scan, which is not recorded: {scan}"));
        }
        Ok(())
    }

    /// A record never changes, so these flags do nothing for a digest that has one.
    pub fn warn_of_unused_flags(&self, catalog: &Catalog, record: &catalog::Record) {
        let name = &record.image;
        let version = &record.version;
        if !matches!(self.options.bump, Bump::Patch) {
            eprintln!("warning: `--bump` was not used, since these bytes are already `{name}` {version}");
        }
        if self.signing.signer != Signer::Unsigned && !catalog.signers(record).contains(&&self.signing.signer) {
            let next = if record.published.is_local() {
                "a record never changes, so only a changed image can be signed".to_owned()
            } else {
                format!("`cargo xtask sign {name}@{version}` adds a signature")
            };
            let signers = catalog.signed_by(record);
            eprintln!(
                "warning: nothing was signed, since these bytes are already `{name}` {version}, {signers}; {next}"
            );
        }
    }

    /// What the record says about its sources. For a registry, they must not have moved since the start.
    pub(super) fn source(&self, context: &Context) -> Result<Source> {
        let Some(before) = &self.commit else { return Ok(git::source(&context.root)) };
        let now = git::committed_source(&context.root)?;
        if now != *before {
            return Err(
                Error::refused("another commit was checked out during the release").hint("run the command again")
            );
        }
        Ok(now)
    }
}

/// The value of a `--registry` flag.
pub fn check_registry(registry: &str) -> Result<()> {
    let repository = format!("{}/image", registry.trim_end_matches('/'));
    registry::split_host(&repository)
        .map(drop)
        .map_err(|error| Error { message: "`--registry` is not of the form `HOST/NAMESPACE`".into(), ..error })
}

fn unscanned(reason: &str) -> Error {
    Error::refused(format!("a registry release must be scanned, and {reason}"))
        .hint("give `--advisories online` or `--advisories DIR`, or publish all the same with `--allow-unscanned`")
}
