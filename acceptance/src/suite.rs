//! Runs the checks side by side, and prints a JSON line for each as it ends.

use std::sync::atomic::{AtomicUsize, Ordering};

use catalog::{CheckResult, CheckStatus};
use mcp_stdio::{Line, Transcript};
use serde::Serialize;
use serde_json::json;

use crate::checkout::Checkout;
use crate::checks::{self, Check};
use crate::context::Context;
use crate::outcome::{NotRun, Outcome};
use crate::subject::Subject;

const INSTALL_CHECK: &str = "Composer installs the fixture's locked packages, with no scripts or plugins";

/// A line of stdout, as `cargo xtask verify` reads it.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Report {
    /// The names of the checks that will be reported.
    Plan(Vec<&'static str>),
    Check(CheckResult),
    Transcript(Line),
}

impl Report {
    fn print(self) {
        println!("{}", json!(self));
    }
}

pub fn run(subject: &Subject) {
    let is_chosen = |name: &str| subject.options.only.as_ref().is_none_or(|text| name.contains(text));
    let chosen: Vec<_> = checks::for_subject(subject).into_iter().filter(|(name, _)| is_chosen(name)).collect();
    Report::Plan(chosen.iter().map(|(name, _)| *name).collect()).print();

    let mut fixture = None;
    let installation = judge(INSTALL_CHECK, || {
        fixture = Some(Checkout::install(subject)?);
        Ok(())
    });
    Report::Check(installation).print();

    let next_index = AtomicUsize::new(0);
    let work = || {
        while let Some((name, check)) = chosen.get(next_index.fetch_add(1, Ordering::Relaxed)) {
            run_check(subject, fixture.as_ref(), name, *check);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..subject.options.jobs.get().min(chosen.len()) {
            scope.spawn(work);
        }
    });
}

fn run_check(subject: &Subject, fixture: Option<&Checkout>, name: &'static str, check: Check) {
    let transcript = Transcript::default();
    let result = judge(name, || {
        let fixture = fixture.ok_or_else(|| NotRun("the fixture could not be installed".to_owned()))?;
        check(&Context { subject, checkout: fixture.copy()?, name, transcript: transcript.clone() })
    });
    for line in transcript.lines() {
        Report::Transcript(line).print();
    }
    Report::Check(result).print();
}

fn judge(name: &str, check: impl FnOnce() -> Outcome) -> CheckResult {
    let mut is_not_run = false;
    let mut result = CheckResult::of(name, || {
        check().map_err(|error| {
            is_not_run = error.is::<NotRun>();
            error.to_string()
        })
    });
    if is_not_run {
        result.status = CheckStatus::NotRun;
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(outcome: Outcome, status: CheckStatus, detail: Option<&str>) {
        let result = judge("a check", || outcome);
        assert_eq!((result.status, result.detail.as_deref()), (status, detail));
    }

    #[test]
    fn a_check_that_cannot_run_neither_passes_nor_fails() {
        check(Ok(()), CheckStatus::Passed, None);
        check(Err("wrong".into()), CheckStatus::Failed, Some("wrong"));
        check(Err(NotRun("no cgroup".into()).into()), CheckStatus::NotRun, Some("no cgroup"));
    }
}
