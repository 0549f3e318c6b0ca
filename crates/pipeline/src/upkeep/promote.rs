//! Copies a release with its evidence to another registry. Its acceptance is about the digest, so it holds for a copy
//! whose every byte was read back, and no engine is needed.

use std::path::PathBuf;

use catalog::{Catalog, FORMAT, Location, Place, Promotion, Record, Scope, generated};
use evidence::Trusted;
use publish::scan::policy::Policy;
use publish::{Context, Target, tags};
use report::{Error, Result, files};
use store::Outputs;

use super::audit::{Auditor, Outcome};
use super::holding::Holding;
use super::{refuse_any, refuse_unfit, title};

pub struct Options {
    /// `HOST/NAMESPACE`.
    pub registry: String,
    /// Whether reading the copy takes a login.
    pub private: bool,
    /// Who must have signed the release. Without one, the signers that the catalog names are taken.
    pub trusted: Option<Trusted>,
}

pub struct Promoted {
    pub place: Place,
    /// The file that records it.
    pub path: PathBuf,
    /// `false` when that file was there already.
    pub is_new: bool,
}

/// Every step can be repeated, which also restores what a copy has lost.
pub fn promote(context: &Context, outputs: &Outputs, record: &Record, options: Options) -> Result<Promoted> {
    publish::check_registry(&options.registry)?;
    let catalog = context.catalog.read()?;
    let repository = record.image.repository_in(&options.registry);
    let wanted = Place { repository, published: Location::Registry { private: options.private } };
    let place = destination(&catalog, record, wanted)?;
    refuse_unaccepted(outputs, &catalog, record, &place)?;
    check_signer_and_policy(context, &catalog, record, options.trusted)?;

    let mut source = Holding::open(context, &catalog, record, &record.place())?;
    let proofs = source.check_evidence()?;
    source.verdict("nothing was copied; restore the evidence from a backup of the registry, or release a successor")?;
    let target = Target::at(context, record, &place)?;
    refuse_taken_tag(record, &place, target.tagged(&record.exact_tag())?.unwrap_or(record.manifest_digest))?;

    let image = publish::obtain(context, record)?;
    target.push_beside(&image, Some((&record.repository, &image)))?;
    // From here on, no withdrawal or signature can pass this copy by.
    let _lock = context.lock_catalog()?;
    let latest = context.catalog.read()?;
    refuse_unaccepted(outputs, &latest, record, &place)?;
    if latest.signatures(record) != catalog.signatures(record) {
        return Err(Error::refused(format!("{} was signed meanwhile", title(record))).hint("run the command again"));
    }
    source.copy(&proofs, &target)?;

    let mut copy = Holding::open(context, &latest, record, &place)?;
    copy.check_image(true)?;
    copy.check_evidence()?;
    copy.verdict("delete what is damaged from that registry, and run the command again")?;
    context.progress.say(format!("read `{}` back", image.reference(&place.repository)));
    let Some(tagged) = tags::claim(&target, record)? else {
        return Err(Error::environment(format!(
            "`{}` did not keep the tag `{}`",
            place.repository,
            record.exact_tag()
        ))
        .hint("run the command again"));
    };
    refuse_taken_tag(record, &place, tagged)?;

    let path = latest.promotion_path(record, &place.repository);
    let is_new = !latest.is_in(record, &place.repository);
    if is_new {
        let promotion = Promotion {
            format: FORMAT,
            release: record.reference(),
            place: place.clone(),
            promoted_at: publish::now(),
        };
        files::write_json(&path, &promotion)?;
    }
    generated::write(&context.catalog.read()?, Scope::Tracked)?;
    tags::move_alias(context, &target, record)?;
    Ok(Promoted { place, path, is_new })
}

/// A copy that is recorded already is read as its file says.
fn destination(catalog: &Catalog, record: &Record, wanted: Place) -> Result<Place> {
    if wanted.repository == record.repository {
        return Err(Error::usage(format!("{} was released to `{}` itself", title(record), record.repository))
            .hint("name another registry or namespace"));
    }
    let Some(known) = catalog.copies(record).into_iter().find(|copy| copy.repository == wanted.repository) else {
        return Ok(wanted);
    };
    if known.published != wanted.published {
        eprintln!("warning: the copy in `{}` stays as public or private as it was recorded", known.repository);
    }
    Ok(known)
}

/// A deprecated release gets no new copy. One that it has may still be restored, for whoever has pinned it.
fn refuse_unaccepted(outputs: &Outputs, catalog: &Catalog, record: &Record, place: &Place) -> Result<()> {
    refuse_unfit(outputs, catalog, record)?;
    match catalog.index().warning(record.manifest_digest) {
        Some(deprecated) if !catalog.is_in(record, &place.repository) => Err(Error::refused(deprecated).hint(format!(
            "only an accepted release is promoted; `cargo xtask catalog lookup {}` prints it",
            record.image
        ))),
        _ => Ok(()),
    }
}

/// As an audit would, on the recorded findings.
fn check_signer_and_policy(
    context: &Context,
    catalog: &Catalog,
    record: &Record,
    trusted: Option<Trusted>,
) -> Result<()> {
    let policy = Policy::read(&context.root)?;
    let auditor = Auditor { context, catalog, policy, trusted, rescan: None, deep: false };
    let what = format!("{} cannot be promoted", title(record));
    let hint = format!("check the signer, or sign it with `cargo xtask sign {}@{}`", record.image, record.version);
    refuse_any(&what, auditor.signer_problem(record).as_slice(), &hint)?;
    let mut outcome = Outcome::default();
    auditor.apply_policy(record, &mut outcome)?;
    outcome.fixes.push("promote a successor, or add an `[[exception]]` to `policy.toml`".into());
    refuse_any(&what, &outcome.problems, &outcome.fixes.join("; "))
}

fn refuse_taken_tag(record: &Record, place: &Place, held: catalog::Digest) -> Result<()> {
    if held == record.manifest_digest {
        return Ok(());
    }
    let what = format!("the tag `{}:{}` is taken", place.repository, record.exact_tag());
    Err(Error::mismatch(what, record.manifest_digest, held)
        .hint("a copy keeps its version, and an exact tag is never moved; promote to another namespace"))
}
