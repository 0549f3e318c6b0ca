//! `php-serena pull`, the only command that uses the network.

use std::path::PathBuf;
use std::process::ExitCode;

use catalog::Entry;
use evidence::{Cosign, Trusted};
use names::Reference;
use oci::registry::{Access, Registries};
use report::{Error, Kind, Result};
use support::progress::Progress;

use super::source::Source;
use super::trust::Trust;
use super::{Choice, is_local};

#[derive(clap::Args)]
pub struct Pull {
    #[command(flatten)]
    image: Choice,
    /// Require a signature by this public key, now and from then on for this catalog. Needs cosign 3
    #[arg(long, value_name = "FILE", group = "signer")]
    key: Option<PathBuf>,
    /// The same for a GitHub workflow: `https://github.com/OWNER/NAME/.github/workflows/FILE@REF`
    #[arg(long, value_name = "URL", group = "signer")]
    identity: Option<String>,
    /// Stop requiring the signer that is remembered for this catalog
    #[arg(long, group = "signer")]
    forget_signer: bool,
}

impl Pull {
    pub fn run(self) -> Result<ExitCode> {
        let source = Source::of(self.image.catalog.as_deref())?;
        let trust = self.trust(&source)?;
        // It is kept whatever follows, so that a withdrawal takes effect.
        let index = source.refresh()?;
        let wanted = self.image.choose(&source, &index)?;
        let entry = wanted.entry.as_ref().ok_or_else(|| {
            Error::refused(format!("`{wanted}` is not an accepted release"))
                .hint("give the `--catalog` that has its record; only what a catalog accepts is pulled")
        })?;
        // A mirror may be named, since the digest decides the bytes.
        let reference = wanted.reference.as_ref().unwrap_or(&entry.reference);
        if let Some(trust) = &trust {
            verify(reference, entry, &trust.signer)?;
        }
        if let (engine, None) = wanted.search()?
            && !is_local(reference)
        {
            wanted.require_emulation(&engine)?;
            oci::registry::refuse_silence(&reference.repository)?;
            if !engine.pull(&reference.to_string(), entry.platform)? {
                return Err(Error::environment(format!("`{} pull` failed", engine.kind))
                    .hint("the lines above give the cause; a private registry needs the engine's `login`"));
            }
        }
        wanted.locate()?;
        match trust {
            Some(mut trust) => {
                trust.add(entry);
                trust.save(&source)?;
                let signer = trust.signer.signer();
                eprintln!("note: its acceptance and provenance are {signer}, which this catalog now requires");
            }
            None => eprintln!("note: nothing was verified; to check who accepted it, give `--key` or `--identity`"),
        }
        crate::print(reference);
        Ok(ExitCode::SUCCESS)
    }

    /// The signer that was named, or else the one that is remembered.
    fn trust(&self, source: &Source) -> Result<Option<Trust>> {
        if self.forget_signer {
            Trust::forget(source)?;
        }
        let named = match (&self.key, &self.identity) {
            (Some(path), _) => Trusted::read_key(path)?,
            (None, Some(identity)) => Trusted::Identity(identity.clone()),
            (None, None) => return Trust::read(source),
        };
        match Trust::read(source) {
            Ok(Some(remembered)) if remembered.signer == named => Ok(Some(remembered)),
            // What another signer vouched for no longer counts.
            _ => Ok(Some(Trust::new(named))),
        }
    }
}

fn verify(reference: &Reference, entry: &Entry, signer: &Trusted) -> Result<()> {
    let hint = if entry.at(&reference.repository).is_some() {
        format!("it must be {}; ask the publisher which signer and catalog are theirs", signer.signer())
    } else {
        "a mirror must have the evidence too, which `cargo xtask promote` or `oras cp --recursive` copies".to_owned()
    };
    if is_local(reference) {
        return Err(Error::refused(format!("`{reference}` is in no registry, so its signatures cannot be read"))
            .hint("name a published release with `--image`, or stop verifying with `--forget-signer`"));
    }
    let cosign = installed_cosign().map_err(|error| error.hint("install cosign 3 or later"))?;
    let registries = Registries { progress: Progress::start(), offline: false };
    // A login is used if there is one, as the engine's own pull will do.
    let repository = registries.open(&reference.repository, Access::WithLogin)?;
    evidence::verify_release(&repository, entry, signer, &cosign).map_err(|error| match error.kind {
        Kind::Refused => error.within(format_args!("`{reference}` does not verify")).hint(hint),
        _ => error,
    })
}

fn installed_cosign() -> Result<Cosign> {
    let program = which::which("cosign").map_err(|_| Error::environment("there is no `cosign` on the `PATH`"))?;
    let cosign = Cosign(program);
    cosign.check_version()?;
    Ok(cosign)
}
