//! Checks a tracked record against its registry and its copies, as any reader could: no engine, no cache, and no login
//! unless the release is private.

use catalog::{Catalog, Finding, Lifecycle, Place, Record, Scan, Scope};
use context::Context;
use evidence::Trusted;
use publish::holding::Holding;
use publish::scan;
use publish::scan::policy::Policy;
use report::{Error, Result, refuse_any};
use serde::Serialize;

const NOT_TRUSTED: &str = "which is not the trusted signer";
const COPY: &str = "its copy in";
const STILL_ON_ALIAS: &str = "still holds this withdrawn release";
const NOT_TOLD: &str = "does not say that it is withdrawn";

pub struct Auditor<'a> {
    pub context: &'a Context,
    pub catalog: &'a Catalog,
    pub policy: Policy,
    /// The reader trusts this signer. Without one, each record's own is taken.
    pub trusted: Option<Trusted>,
    pub rescan: Option<scan::Options>,
    /// A deep audit downloads and hashes the layers, and does not only ask for their sizes.
    pub deep: bool,
}

#[derive(Default, Serialize)]
pub struct Outcome {
    pub problems: Vec<String>,
    /// These checks could not be made, each for the reason that it gives.
    pub not_run: Vec<String>,
    pub new_findings: Vec<Finding>,
    /// The policy has this against a deprecated release. No lookup chooses that, so it fails no audit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deprecated: Vec<String>,
    /// These steps fix the findings that the policy blocks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<String>,
}

pub struct Audit<'a> {
    pub outcomes: Vec<(&'a Record, Outcome)>,
    /// Each record whose registry could not be asked has an error.
    pub unanswered: Vec<Error>,
    /// These problems lie between the records, or in the copies of one that has no outcome.
    other_problems: Vec<String>,
}

impl Audit<'_> {
    /// A problem outranks a failure to ask.
    pub fn verdict(self) -> Result<()> {
        let mut problems = self.other_problems;
        for (record, outcome) in &self.outcomes {
            problems.extend(outcome.problems.iter().map(|problem| format!("{}, {problem}", record.title())));
        }
        let messages: Vec<String> = self.unanswered.iter().map(|error| error.message.clone()).collect();
        if problems.is_empty()
            && let Some(first) = self.unanswered.into_iter().next()
        {
            return Err(Error { message: messages.join("\n  "), ..first });
        }
        problems.extend(messages);
        let has_copies = problems.iter().any(|problem| problem.contains(COPY));
        let lacks_signer = problems.iter().any(|problem| problem.contains(NOT_TRUSTED));
        let has_alias = problems.iter().any(|problem| problem.contains(STILL_ON_ALIAS));
        let is_untold = problems.iter().any(|problem| problem.contains(NOT_TOLD));
        let hint = format!(
            "{}{}{}`cargo xtask release --registry` restores blobs and tags{}; for the rest, release a successor and withdraw \
             this one",
            if is_untold { "`cargo xtask catalog withdraw` again attaches a withdrawal; " } else { "" },
            if has_alias { "delete a withdrawn release's alias with the registry's own tools; " } else { "" },
            if lacks_signer { "`cargo xtask sign` adds a signature; " } else { "" },
            if has_copies { ", and `cargo xtask promote` a copy" } else { "" }
        );
        refuse_any("the audit failed", &problems, &hint)
    }
}

impl<'a> Auditor<'a> {
    /// Audits every tracked record. A withdrawn one has an outcome only if a registry may still offer it.
    pub fn audit_all(&self) -> Audit<'a> {
        let mut audit = Audit { outcomes: Vec::new(), unanswered: Vec::new(), other_problems: self.catalog.problems() };
        for record in self.catalog.records_in(Scope::Tracked) {
            if record.lifecycle.is_withdrawn() {
                audit.outcomes.extend(self.audit_withdrawn(record).map(|outcome| (record, outcome)));
                continue;
            }
            // One registry's trouble says nothing of the other records, or of the copies.
            let mut outcome =
                self.audit(record).map_err(|error| audit.unanswered.push(error.within(record.title()))).ok();
            for copy in self.catalog.copies(record) {
                let name = format!("{COPY} `{}`", copy.repository);
                let problems = match self.problems_at(record, &copy) {
                    Ok(problems) => problems,
                    Err(error) => {
                        audit.unanswered.push(error.within(format_args!("{}, {name}", record.title())));
                        if let Some(outcome) = &mut outcome {
                            outcome.not_run.push(format!("{name}: the registry did not answer"));
                        }
                        continue;
                    }
                };
                let problems = problems.iter().map(|problem| format!("{name}, {problem}"));
                match &mut outcome {
                    Some(outcome) => outcome.problems.extend(problems),
                    None => {
                        audit.other_problems.extend(problems.map(|problem| format!("{}, {problem}", record.title())))
                    }
                }
            }
            audit.outcomes.extend(outcome.map(|outcome| (record, outcome)));
        }
        audit
    }

    /// An error is a failure to ask. What the answers show is in the outcome.
    fn audit(&self, record: &Record) -> Result<Outcome> {
        let mut outcome = Outcome { problems: self.problems_at(record, &record.place())?, ..Outcome::default() };
        outcome.problems.extend(signer_problem(self.catalog, record, self.trusted.as_ref()));
        if self.catalog.signers(record).is_empty() {
            outcome.not_run.push("signatures: the release is unsigned".into());
        }
        let objections = self.apply_policy(record, &mut outcome)?;
        match record.lifecycle {
            Lifecycle::Accepted => outcome.problems.extend(objections),
            _ => outcome.deprecated = objections,
        }
        Ok(outcome)
    }

    /// A registry that is gone serves nobody, and must not fail every audit to come.
    fn audit_withdrawn(&self, record: &Record) -> Option<Outcome> {
        let mut outcome = Outcome::default();
        for place in self.catalog.places(record) {
            let alias = format!("`{}:{}`", place.repository, record.alias());
            let holding = Holding::open(self.context, self.catalog, record, &place);
            match holding.and_then(|holding| Ok((holding.is_on_alias()?, holding.lacks_withdrawal()?))) {
                Ok((is_on_alias, lacks_withdrawal)) => {
                    outcome.problems.extend(is_on_alias.then(|| format!("alias: {alias} {STILL_ON_ALIAS}")));
                    outcome.problems.extend(lacks_withdrawal.then(|| format!("`{}` {NOT_TOLD}", place.repository)));
                }
                Err(error) => outcome.not_run.push(format!("alias: {alias} could not be read: {}", error.message)),
            }
        }
        (!outcome.problems.is_empty() || !outcome.not_run.is_empty()).then_some(outcome)
    }

    fn problems_at(&self, record: &Record, place: &Place) -> Result<Vec<String>> {
        let mut holding = Holding::open(self.context, self.catalog, record, place)?;
        holding.check_image(self.deep)?;
        holding.check_tags()?;
        holding.check_evidence()?;
        Ok(holding.problems)
    }

    /// Says what today's policy has against the recorded findings, or against today's.
    fn apply_policy(&self, record: &Record, outcome: &mut Outcome) -> Result<Vec<String>> {
        let rescan = self.rescan.as_ref().map(|options| options.scan(self.context, &self.policy, &record.inventory));
        let rescan = rescan.transpose()?;
        let scan = rescan.as_ref().unwrap_or(&record.scan);
        let gap = match scan {
            Scan::Completed(_) => None,
            Scan::Partial { reason, .. } => Some(("the scan was partial", reason)),
            Scan::NotRun { reason, .. } if rescan.is_none() => Some(("the release was not scanned", reason)),
            Scan::NotRun { reason, .. } => {
                return Err(
                    Error::environment(format!("the rescan was not run, since {reason}")).hint("check `--advisories`")
                );
            }
        };
        let mut objections = Vec::new();
        if let Some((what, reason)) = gap {
            outcome.not_run.push(format!("policy: {what}, since {reason}"));
            if !matches!(record.scan, Scan::NotRun { allowed: true, .. } | Scan::Partial { allowed: true, .. }) {
                objections.push(format!("policy: {what}, and nobody allowed that"));
            }
        }
        let uncovered = scan.report().into_iter().flat_map(catalog::Report::uncovered);
        outcome.not_run.extend(uncovered.map(|what| format!("policy: {what} is not covered")));

        let known = self.catalog.findings(record);
        let mut findings = rescan.as_ref().map_or(known.clone(), |scan| scan.findings_since(&known));
        outcome.new_findings =
            findings.iter().filter(|finding| !known.iter().any(|old| old.is_same_flaw(finding))).cloned().collect();
        let blocked = self.policy.apply(&mut findings, scan::today());
        if !blocked.is_empty() {
            outcome.fixes = scan::fixes::for_blocked(&self.context.root, &record.image, &record.inventory, &blocked);
        }
        objections.extend(blocked.iter().map(|blocked| format!("policy: {blocked}")));
        Ok(objections)
    }
}

/// The trusted signer must be one of those who have signed, then or since.
pub(crate) fn signer_problem(catalog: &Catalog, record: &Record, trusted: Option<&Trusted>) -> Option<String> {
    let trusted = trusted?;
    let has_signed = catalog.signers(record).iter().any(|signer| trusted.is(signer));
    (!has_signed).then(|| format!("signer: it is {}, {NOT_TRUSTED}", catalog.signed_by(record)))
}
