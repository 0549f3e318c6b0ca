//! Checks a tracked record against its registry, as any reader could: no engine, no cache, and no login unless the
//! release is private.

use catalog::{Attachment, Catalog, Digest, EvidenceKind, Finding, Record, Scan, Scope, Signer};
use evidence::Trusted;
use oci::registry::Repository;
use publish::scan::policy::Policy;
use publish::{scan, tags};
use report::{Error, Result};
use serde::Serialize;
use serde_json::Value;
use store::Store;

use super::{refuse_any, title};

pub struct Auditor<'a> {
    pub context: &'a publish::Context,
    pub catalog: &'a Catalog,
    pub policy: Policy,
    /// The signer that the reader trusts. Without one, each record's own is taken.
    pub trusted: Option<Trusted>,
    pub rescan: Option<scan::Options>,
    /// Whether to download and hash the layers, and not only ask for their sizes.
    pub deep: bool,
}

#[derive(Default, Serialize)]
pub struct Outcome {
    pub problems: Vec<String>,
    /// The checks that could not be made, each with its reason.
    pub not_run: Vec<String>,
    pub new_findings: Vec<Finding>,
}

pub struct Audit<'a> {
    pub outcomes: Vec<(&'a Record, Outcome)>,
    /// For each record whose registry could not be asked.
    pub unanswered: Vec<Error>,
    between_records: Vec<String>,
}

impl Audit<'_> {
    /// A problem outranks a failure to ask.
    pub fn verdict(self) -> Result<()> {
        let mut problems = self.between_records;
        for (record, outcome) in &self.outcomes {
            problems.extend(outcome.problems.iter().map(|problem| format!("{}, {problem}", title(record))));
        }
        let messages: Vec<String> = self.unanswered.iter().map(|error| error.message.clone()).collect();
        if problems.is_empty()
            && let Some(first) = self.unanswered.into_iter().next()
        {
            return Err(Error { message: messages.join("\n  "), ..first });
        }
        problems.extend(messages);
        let hint = "`cargo xtask release --registry` restores blobs and tags; \
                    for the rest, release a successor and withdraw this one";
        refuse_any("the audit failed", &problems, hint)
    }
}

impl<'a> Auditor<'a> {
    /// Every tracked record that is not withdrawn.
    pub fn audit_all(&self) -> Audit<'a> {
        let mut audit =
            Audit { outcomes: Vec::new(), unanswered: Vec::new(), between_records: self.catalog.problems() };
        for record in self.catalog.records_in(Scope::Tracked).filter(|record| !record.lifecycle.is_withdrawn()) {
            match self.audit(record) {
                Ok(outcome) => audit.outcomes.push((record, outcome)),
                // One registry's trouble says nothing of the other records.
                Err(error) => audit.unanswered.push(error.within(title(record))),
            }
        }
        audit
    }

    /// An error is a failure to ask. What the answers show is in the outcome.
    fn audit(&self, record: &Record) -> Result<Outcome> {
        let repository = self.context.registries.open_as_reader(&record.repository, &record.published)?;
        let scratch = self.context.cache.scratch()?;
        let store = Store::new(scratch.path().join("blobs"));
        let mut outcome = Outcome::default();
        let mut keep_refusal = |part: &str, result: Result<()>| match result {
            Err(error) if error.kind == report::Kind::Refused => {
                outcome.problems.push(format!("{part}: {}", error.message));
                Ok(())
            }
            other => other,
        };
        keep_refusal("image", self.check_image(&repository, record, &store))?;
        keep_refusal("exact tag", check_tag(&repository, &record.exact_tag(), record))?;
        if tags::alias_holder(self.catalog, record) == Some(record) {
            keep_refusal("alias", check_tag(&repository, &record.alias(), record))?;
        }
        keep_refusal("signer", self.check_signer(record))?;
        let listed = repository.referrers(record.manifest_digest)?;
        for kind in evidence::KINDS {
            let attachment = record
                .evidence
                .iter()
                .find(|attachment| attachment.kind == kind && listed.contains(&attachment.manifest));
            let attachment = attachment.ok_or_else(|| Error::refused("it is not among the image's referrers"));
            let document = attachment.and_then(|attachment| self.verified_document(&repository, record, attachment));
            keep_refusal(kind.name(), document.and_then(|document| check_agreement(record, kind, &document)))?;
        }
        if record.signer == Signer::Unsigned {
            outcome.not_run.push("signatures: the release is unsigned".into());
        }
        self.apply_policy(record, &mut outcome)?;
        Ok(outcome)
    }

    fn check_image(&self, repository: &Repository, record: &Record, store: &Store) -> Result<()> {
        let manifest = repository.existing_manifest(record.manifest_digest)?;
        let config = manifest.config()?;
        if config.digest != record.config_digest {
            return Err(Error::mismatch("its config", record.config_digest, config.digest));
        }
        for blob in manifest.blobs()? {
            if !repository.has_blob(blob)? {
                return Err(Error::refused(format!("the blob `{}` is missing or cut short", blob.digest)));
            }
        }
        let layers = |record: &Record| record.metrics.layers.iter().map(|layer| layer.digest).collect::<Vec<_>>();
        let found: Vec<Digest> = manifest.layers()?.iter().map(|(blob, _)| blob.digest).collect();
        let parent = record.parent.as_ref().and_then(|parent| self.catalog.record(parent));
        if found != layers(record) || !found.starts_with(&parent.map(layers).unwrap_or_default()) {
            return Err(Error::refused("its layers are not the record's, with the parent's first"));
        }
        repository.download_all(&if self.deep { manifest.blobs()? } else { vec![config] }, store)
    }

    fn check_signer(&self, record: &Record) -> Result<()> {
        match &self.trusted {
            Some(trusted) if !trusted.is(&record.signer) => {
                Err(Error::refused(format!("it is {}, which is not the trusted signer", record.signer)))
            }
            _ => Ok(()),
        }
    }

    /// The attached document, once its signature and its hash hold.
    fn verified_document(&self, repository: &Repository, record: &Record, attachment: &Attachment) -> Result<Value> {
        let referrer = repository.existing_manifest(attachment.manifest)?;
        let mut content = evidence::content_of(repository, &referrer, record.manifest_digest)?;
        if let Some(predicate) = evidence::predicate_type(attachment.kind)
            && record.signer != Signer::Unsigned
        {
            content = self.context.cosign()?.verify(&record.signer, &content, record.manifest_digest, predicate)?;
        }
        if Digest::of(&content) != attachment.document {
            return Err(Error::mismatch("its content", attachment.document, Digest::of(&content)));
        }
        serde_json::from_slice(&content).map_err(|error| Error::refused(format!("it is not JSON: {error}")))
    }

    /// Today's policy, on the recorded findings or on today's.
    fn apply_policy(&self, record: &Record, outcome: &mut Outcome) -> Result<()> {
        let rescan = self
            .rescan
            .as_ref()
            .map(|options| options.scan(self.context, &self.policy, &record.inventory))
            .transpose()?;
        let report = match rescan.as_ref().unwrap_or(&record.scan) {
            Scan::Completed(report) => report,
            Scan::Partial { reason, report, .. } => {
                outcome.not_run.push(format!("policy: the scan was partial, since {reason}"));
                let was_allowed =
                    matches!(record.scan, Scan::NotRun { allowed: true, .. } | Scan::Partial { allowed: true, .. });
                if !was_allowed {
                    outcome.problems.push("policy: the scan was partial, and nobody allowed that".into());
                }
                report
            }
            Scan::NotRun { reason, .. } if rescan.is_some() => {
                return Err(
                    Error::environment(format!("the rescan was not run, since {reason}")).hint("check `--advisories`")
                );
            }
            Scan::NotRun { reason, allowed } => {
                outcome.not_run.push(format!("policy: the release was not scanned, since {reason}"));
                if !allowed {
                    outcome.problems.push("policy: it was not scanned, and nobody allowed that".into());
                }
                return Ok(());
            }
        };
        let known = record.scan.findings().unwrap_or_default();
        let mut findings = report.findings.clone();
        outcome.new_findings =
            findings.iter().filter(|finding| !known.iter().any(|old| old.is_same_flaw(finding))).cloned().collect();
        // A database that is missing today does not clear what it showed then.
        findings.extend(known.iter().filter(|old| report.is_blind_to(old.ecosystem)).cloned());
        outcome.not_run.extend(report.uncovered().map(|packages| format!("policy: {packages} is not covered")));
        outcome
            .problems
            .extend(self.policy.apply(&mut findings, scan::today()).iter().map(|line| format!("policy: {line}")));
        Ok(())
    }
}

fn check_tag(repository: &Repository, tag: &str, record: &Record) -> Result<()> {
    match repository.manifest(tag)?.map(|manifest| manifest.digest) {
        Some(held) if held == record.manifest_digest => Ok(()),
        Some(held) => Err(Error::mismatch(format!("`{tag}`"), record.manifest_digest, held)),
        None => Err(Error::refused(format!("`{tag}` is missing"))),
    }
}

/// Compares what the document and the record both state. What stands at these places is part of the record's format.
fn check_agreement(record: &Record, kind: EvidenceKind, found: &Value) -> Result<()> {
    let (expected, _) = evidence::document(record, kind);
    let places: &[&str] = match kind {
        EvidenceKind::Sbom => &["/metadata/component/version", "/components"],
        // The empty pointer is the whole document.
        EvidenceKind::Scan => &[""],
        EvidenceKind::Acceptance => &["/subject", "/predicateType", "/predicate"],
        EvidenceKind::Provenance => {
            &["/subject", "/predicateType", "/predicate/buildDefinition", "/predicate/runDetails/byproducts"]
        }
    };
    match places.iter().find(|place| expected.pointer(place) != found.pointer(place)) {
        Some(place) => Err(Error::refused(format!(
            "it differs from the record at `{}`",
            if place.is_empty() { "/" } else { place }
        ))),
        None => Ok(()),
    }
}
