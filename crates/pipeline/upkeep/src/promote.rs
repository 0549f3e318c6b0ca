//! Copies a release with its evidence to another registry, if it would be released today: it meets today's advisories,
//! policy and checks.

use std::path::PathBuf;

use catalog::{Acceptance, Catalog, FORMAT, Location, Place, Promotion, Record, Scan, Scope, generated};
use evidence::Trusted;
use orchestrator::Pipeline;
use publish::holding::{Holding, Proof};
use publish::scan::{self, Gate};
use publish::{Target, tags};
use report::{Error, Result, files, refuse_any};

use crate::audit::signer_problem;

pub struct Options {
    /// The registry is a `HOST/NAMESPACE`.
    pub registry: String,
    /// Reading a private copy takes a login.
    pub private: bool,
    /// This signer must have signed the release. Without one, the signers that the catalog names are taken.
    pub trusted: Option<Trusted>,
    pub scan: scan::Options,
    pub allow_unscanned: bool,
}

pub struct Promoted {
    pub place: Place,
    /// This file records the promotion.
    pub path: PathBuf,
    /// A promotion is not new if that file was there already.
    pub is_new: bool,
    /// The scan is today's.
    pub scan: Scan,
}

/// A release that has passed the gates, and whose image is in the other registry under no tag.
struct Pushed<'a> {
    record: &'a Record,
    source: Holding<'a>,
    proofs: Vec<Proof>,
    scan: Scan,
    acceptance: Option<Acceptance>,
}

/// `records` are of one image, for different platforms. No tag is written until all have passed. Every step can be
/// repeated, which also restores what a copy has lost.
pub fn promote(pipeline: &Pipeline, records: &[&Record], options: Options) -> Result<Vec<Promoted>> {
    let context = &pipeline.context;
    publish::check_registry(&options.registry)?;
    let catalog = context.catalog.read()?;
    let repository = records[0].image.repository_in(&options.registry);
    let wanted = Place { repository, published: Location::Registry { private: options.private } };
    let place = destination(&catalog, records[0], wanted)?;
    for record in records {
        refuse_unaccepted(&catalog, record, &place)?;
        let hint = format!("check the signer, or sign it with `cargo xtask sign {}`", record.manifest_digest);
        let problem = signer_problem(&catalog, record, options.trusted.as_ref());
        refuse_any(&format!("{} cannot be promoted", record.title()), problem.as_slice(), &hint)?;
    }
    let gate = Gate::prepare(context, options.scan, Scope::Tracked, options.allow_unscanned)?;
    let pushed = records.iter().map(|record| push(pipeline, &catalog, record, &place, &gate));
    let pushed: Vec<Pushed<'_>> = pushed.collect::<Result<_>>()?;

    // From here on, no withdrawal or signature can pass this copy by.
    let _lock = context.catalog.lock()?;
    let latest = context.catalog.read()?;
    let target = Target::at(context, records[0], &place)?;
    for Pushed { record, source, proofs, .. } in &pushed {
        refuse_unaccepted(&latest, record, &place)?;
        if latest.signatures(record) != catalog.signatures(record) {
            return Err(
                Error::refused(format!("{} was signed meanwhile", record.title())).hint("run the command again")
            );
        }
        source.copy(proofs, &target)?;
        let mut copy = Holding::open(context, &latest, record, &place)?;
        copy.check_image(true)?;
        copy.check_evidence()?;
        copy.verdict("delete what is damaged from that registry, and run the command again")?;
        context.progress.say(format!("read `{}@{}` back", place.repository, record.manifest_digest));
    }
    claim_tags(&latest, records, &place, &target)?;

    let mut promoted = Vec::new();
    for Pushed { record, scan, acceptance, .. } in pushed {
        let path = latest.promotion_path(record, &place.repository);
        let is_new = !latest.is_in(record, &place.repository);
        if is_new {
            let (release, promoted_at, scan) = (record.reference(), publish::now(), Some(scan.clone()));
            let promotion = Promotion { format: FORMAT, release, place: place.clone(), promoted_at, scan, acceptance };
            files::write_json(&path, &promotion)?;
        }
        promoted.push(Promoted { place: place.clone(), path, is_new, scan });
    }
    generated::write(&context.catalog.read()?, Scope::Tracked)?;
    records.iter().try_for_each(|record| tags::move_alias(context, &target, record))?;
    Ok(promoted)
}

fn push<'a>(
    pipeline: &'a Pipeline,
    catalog: &'a Catalog,
    record: &'a Record,
    place: &Place,
    gate: &Gate,
) -> Result<Pushed<'a>> {
    let context = &pipeline.context;
    let mut source = Holding::open(context, catalog, record, &record.place())?;
    let proofs = source.check_evidence()?;
    source.verdict("nothing was copied; restore the evidence from a backup of the registry, or release a successor")?;
    let target = Target::at(context, record, place)?;
    refuse_taken_tag(record, place, target.tagged(&record.exact_tag())?.unwrap_or(record.tagged()))?;
    tags::refuse_more_access(context, catalog, &target, record)?;

    let image = publish::obtain(context, record)?;
    let inventory = build::inventory::read_again(context, &image, &record.inventory)?;
    let scan = gate.clear(context, &record.image, &inventory, Some(&catalog.findings(record)))?.scan().clone();
    let acceptance = pipeline.accept_again(catalog, record)?;
    target.push_beside(&image, Some((&record.repository, &image)))?;
    Ok(Pushed { record, source, proofs, scan, acceptance })
}

/// Creates the exact tag of each version that holds one of `promoted`, and whose images are now all in the copy.
fn claim_tags(catalog: &Catalog, promoted: &[&Record], place: &Place, target: &Target) -> Result<()> {
    let is_promoted = |member: &&Record| promoted.iter().any(|record| record.reference() == member.reference());
    for record in catalog.records_in(Scope::Tracked).filter(|record| record.image == promoted[0].image) {
        let members = catalog.members(record);
        let is_whole = members.iter().all(|member| is_promoted(member) || catalog.is_in(member, &place.repository));
        if !is_whole || !members.iter().any(is_promoted) {
            continue;
        }
        let Some(tagged) = tags::claim(target, record)? else {
            let problem = format!("`{}` did not keep the tag `{}`", place.repository, record.exact_tag());
            return Err(Error::environment(problem).hint("run the command again"));
        };
        refuse_taken_tag(record, place, tagged)?;
    }
    Ok(())
}

/// A copy that is recorded already is read as its file says.
fn destination(catalog: &Catalog, record: &Record, wanted: Place) -> Result<Place> {
    if wanted.repository == record.repository {
        return Err(Error::usage(format!("{} was released to `{}` itself", record.title(), record.repository))
            .hint("name another registry or namespace"));
    }
    Ok(catalog.copies(record).into_iter().find(|copy| copy.repository == wanted.repository).unwrap_or(wanted))
}

/// A deprecated release gets no new copy. One that it has may still be restored, for whoever has pinned it.
fn refuse_unaccepted(catalog: &Catalog, record: &Record, place: &Place) -> Result<()> {
    let index = catalog.index();
    index.refuse_withdrawn(record.manifest_digest)?;
    if record.published.is_local() {
        return Err(Error::refused(format!("{} is a local release", record.title()))
            .hint(format!("publish it first, with `cargo xtask release {} --registry HOST/NAMESPACE`", record.image)));
    }
    catalog.refuse_unproven(record.manifest_digest)?;
    for ancestor in catalog.lineage(record).into_iter().skip(1) {
        index.refuse_withdrawn(ancestor.manifest_digest).map_err(|error| {
            error.within(format_args!("{} is built on another release", record.title())).hint("promote a successor")
        })?;
    }
    match index.warning(record.manifest_digest) {
        Some(deprecated) if !catalog.is_in(record, &place.repository) => Err(Error::refused(deprecated).hint(format!(
            "only an accepted release is promoted; `cargo xtask catalog lookup {}` prints it",
            record.image
        ))),
        _ => Ok(()),
    }
}

fn refuse_taken_tag(record: &Record, place: &Place, held: names::Digest) -> Result<()> {
    if held == record.tagged() {
        return Ok(());
    }
    let what = format!("the tag `{}:{}` is taken", place.repository, record.exact_tag());
    Err(Error::mismatch(what, record.tagged(), held)
        .hint("a copy keeps its version, and an exact tag is never moved; promote to another namespace"))
}
