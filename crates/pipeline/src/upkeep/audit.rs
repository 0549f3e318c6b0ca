//! Checks a tracked record against its registry and its copies, as any reader could: no engine, no cache, and no login
//! unless the release is private.

use catalog::{Catalog, Finding, Place, Record, Scan, Scope};
use evidence::Trusted;
use publish::scan;
use publish::scan::policy::Policy;
use report::{Error, Result};
use serde::Serialize;

use super::holding::Holding;
use super::{refuse_any, title};

const NOT_TRUSTED: &str = "which is not the trusted signer";
const COPY: &str = "its copy in";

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
    /// What fixes the findings that the policy blocks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<String>,
}

pub struct Audit<'a> {
    pub outcomes: Vec<(&'a Record, Outcome)>,
    /// For each record whose registry could not be asked.
    pub unanswered: Vec<Error>,
    /// Between the records, and in the copies of one that has no outcome.
    other_problems: Vec<String>,
}

impl Audit<'_> {
    /// A problem outranks a failure to ask.
    pub fn verdict(self) -> Result<()> {
        let mut problems = self.other_problems;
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
        let has_copies = problems.iter().any(|problem| problem.contains(COPY));
        let lacks_signer = problems.iter().any(|problem| problem.contains(NOT_TRUSTED));
        let hint = format!(
            "{}`cargo xtask release --registry` restores blobs and tags{}; for the rest, release a successor and withdraw \
             this one",
            if lacks_signer { "`cargo xtask sign` adds a signature; " } else { "" },
            if has_copies { ", and `cargo xtask promote` a copy" } else { "" }
        );
        refuse_any("the audit failed", &problems, &hint)
    }
}

impl<'a> Auditor<'a> {
    /// Every tracked record that is not withdrawn.
    pub fn audit_all(&self) -> Audit<'a> {
        let mut audit = Audit { outcomes: Vec::new(), unanswered: Vec::new(), other_problems: self.catalog.problems() };
        for record in self.catalog.records_in(Scope::Tracked).filter(|record| !record.lifecycle.is_withdrawn()) {
            // One registry's trouble says nothing of the other records, or of the copies.
            let mut outcome =
                self.audit(record).map_err(|error| audit.unanswered.push(error.within(title(record)))).ok();
            for copy in self.catalog.copies(record) {
                let name = format!("{COPY} `{}`", copy.repository);
                let problems = match self.problems_at(record, &copy) {
                    Ok(problems) => problems,
                    Err(error) => {
                        audit.unanswered.push(error.within(format_args!("{}, {name}", title(record))));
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
                        audit.other_problems.extend(problems.map(|problem| format!("{}, {problem}", title(record))))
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
        outcome.problems.extend(self.signer_problem(record));
        if self.catalog.signers(record).is_empty() {
            outcome.not_run.push("signatures: the release is unsigned".into());
        }
        self.apply_policy(record, &mut outcome)?;
        Ok(outcome)
    }

    fn problems_at(&self, record: &Record, place: &Place) -> Result<Vec<String>> {
        let mut holding = Holding::open(self.context, self.catalog, record, place)?;
        holding.check_image(self.deep)?;
        holding.check_tags()?;
        holding.check_evidence()?;
        Ok(holding.problems)
    }

    /// The trusted signer must be one of those who have signed, then or since.
    pub(super) fn signer_problem(&self, record: &Record) -> Option<String> {
        let trusted = self.trusted.as_ref()?;
        let has_signed = self.catalog.signers(record).iter().any(|signer| trusted.is(signer));
        (!has_signed).then(|| format!("signer: it is {}, {NOT_TRUSTED}", self.catalog.signed_by(record)))
    }

    /// Today's policy, on the recorded findings or on today's.
    pub(super) fn apply_policy(&self, record: &Record, outcome: &mut Outcome) -> Result<()> {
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
        let blocking = self.policy.blocking(&findings, scan::today());
        if !blocking.is_empty() {
            outcome.fixes = scan::fixes::for_findings(&self.context.root, &record.image, &record.inventory, &blocking);
        }
        outcome
            .problems
            .extend(self.policy.apply(&mut findings, scan::today()).iter().map(|line| format!("policy: {line}")));
        Ok(())
    }
}
