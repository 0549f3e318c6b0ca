//! The flags of a release, checked before any work.

use catalog::{Location, Scope, Source};
use context::Context;
use evidence::Signing;
use names::ImageName;
use oci::registry;
use report::{Error, Result};

use crate::scan::Gate;
use crate::target::Target;
use crate::version::Bump;
use crate::{git, scan, signer};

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
    /// Another command will scan, sign and tag, so this one writes nothing but the image.
    pub draft: bool,
}

pub struct Publisher {
    options: Options,
    gate: Gate,
    pub(super) signing: Signing,
    /// The commit that a registry release started from.
    commit: Option<Source>,
}

impl Publisher {
    /// Unscanned and unsigned, to the layout.
    pub fn local() -> Self {
        Self { options: Options::default(), gate: Gate::LOCAL, signing: Signing::NONE, commit: None }
    }

    pub fn prepare(context: &Context, image: &ImageName, options: Options) -> Result<Self> {
        options.registry.as_deref().map_or(Ok(()), check_registry)?;
        let scope = if options.registry.is_some() { Scope::Tracked } else { Scope::Local };
        let gate = Gate::prepare(context, options.scan.clone(), scope, options.allow_unscanned || options.draft)?;
        let commit = (scope == Scope::Tracked).then(|| git::committed_source(&context.root, image)).transpose()?;
        let signing = signer::signing(context, options.sign_key.as_deref(), options.keyless)?;
        Ok(Self { options, gate, signing, commit })
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    pub fn signing(&self) -> &Signing {
        &self.signing
    }

    pub fn scope(&self) -> Scope {
        if self.options.registry.is_some() { Scope::Tracked } else { Scope::Local }
    }

    /// Whether a record counts: a registry release takes parents and versions from the tracked catalog alone.
    pub fn counts_records_in(&self, location: &Location) -> bool {
        self.scope() == Scope::Local || !location.is_local()
    }

    pub fn is_drafting(&self) -> bool {
        self.options.draft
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

    /// What the record says about its sources. For a registry, they must not have moved since the start.
    pub(super) fn source(&self, context: &Context, image: &ImageName) -> Result<Source> {
        let Some(before) = &self.commit else { return git::source(&context.root, image) };
        let now = git::committed_source(&context.root, image)?;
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
