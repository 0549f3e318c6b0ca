//! The results of a run, as they come in. A failure is shown at once, since the rest can take minutes.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use catalog::{CheckResult, CheckStatus, Tool};
use mcp_stdio::{Direction, Line, Transcript};
use report::output::shorten;
use report::quote_tail;
use support::progress::{Progress, Task};

use crate::declared;
use crate::evidence::is_quoted;

/// In a transcript, this stands between the names of a check and of its service.
pub(super) const SERVICE_MARK: &str = ", service ";
const SHOWN_LINES: usize = 10;
const SHOWN_CHARACTERS: usize = 300;
/// Of the reason for a failure, in bytes.
pub(super) const LONGEST_DETAIL: usize = 16 << 10;

/// Which checks to run. Unless that is all of them, the run makes no evidence.
#[derive(Default)]
pub struct Selection {
    /// Only those whose names hold this text.
    pub only: Option<String>,
    pub fail_fast: bool,
    /// The benchmark's baseline.
    pub one_at_a_time: bool,
}

impl Selection {
    pub fn is_whole(&self) -> bool {
        self.only.is_none() && !self.fail_fast
    }

    pub(super) fn includes(&self, name: &str) -> bool {
        self.only.as_ref().is_none_or(|text| name.contains(text))
    }
}

pub(super) struct Tally<'a> {
    progress: &'a Progress,
    task: Task<'a>,
    pub selection: &'a Selection,
    statuses: Mutex<Vec<CheckStatus>>,
}

impl<'a> Tally<'a> {
    pub fn new(progress: &'a Progress, task: Task<'a>, selection: &'a Selection) -> Self {
        Self { progress, task, selection, statuses: Mutex::default() }
    }

    pub fn has_failure(&self) -> bool {
        self.statuses().iter().any(|status| *status != CheckStatus::Passed)
    }

    pub fn has_stopped(&self) -> bool {
        self.selection.fail_fast && self.has_failure()
    }

    pub fn wants(&self, name: &str) -> bool {
        self.selection.includes(name) && !self.has_stopped()
    }

    /// Of `transcript`, the sessions that are named after the check are its own.
    pub fn report(&self, check: &CheckResult, transcript: &Transcript) {
        let outcome = match check.status {
            CheckStatus::Passed => "passed",
            CheckStatus::Failed => "FAILED",
            CheckStatus::NotRun => "NOT RUN",
        };
        let mut message = format!("  {outcome}: {} ({:.1} s)", check.name, check.seconds);
        if check.status != CheckStatus::Passed {
            // What the server said last is quoted once, in the error that ends the run.
            let detail = check.detail.as_deref().unwrap_or_default();
            let (quoted, reason): (Vec<&str>, Vec<&str>) = detail.lines().partition(|line| is_quoted(line));
            let is_shown = |line: &&Line| {
                line.session.starts_with(&check.name) && (quoted.is_empty() || line.direction != Direction::Stderr)
            };
            message += &quote_tail(&reason.join("\n"), usize::MAX);
            message += &quote_tail(
                &transcript.lines().iter().filter(is_shown).map(|line| shown(line, &check.name)).collect::<String>(),
                SHOWN_LINES,
            );
        }
        self.progress.say(message);
        let mut statuses = self.statuses();
        statuses.push(check.status);
        self.task.detail(&format!("{} checks done", statuses.len()));
    }

    fn statuses(&self) -> MutexGuard<'_, Vec<CheckStatus>> {
        self.statuses.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A service's lines have its name after the check's.
fn shown(line: &Line, check: &str) -> String {
    let service = line.session.strip_prefix(check).and_then(|rest| rest.strip_prefix(SERVICE_MARK));
    let direction = service.map_or_else(|| format!("{:?}", line.direction).to_lowercase(), str::to_owned);
    let message: String = line.message.to_string().chars().take(SHOWN_CHARACTERS).collect();
    format!("{direction}: {message}\n")
}

#[derive(Default)]
pub(super) struct Results {
    pub checks: Vec<CheckResult>,
    pub transcript: Vec<Line>,
    pub tools: Option<Vec<Tool>>,
    /// The names of tools.
    pub called: BTreeSet<String>,
}

impl Results {
    /// Empty if the check is not wanted.
    pub fn of_one(tally: &Tally<'_>, name: &str, check: impl FnOnce(&Transcript) -> declared::Outcome) -> Self {
        if !tally.wants(name) {
            return Self::default();
        }
        let transcript = Transcript::default().session(name);
        let result =
            CheckResult::of(name, || check(&transcript).map_err(|error| shorten(&error.to_string(), LONGEST_DETAIL)));
        tally.report(&result, &transcript);
        Self { checks: vec![result], transcript: transcript.lines(), ..Self::default() }
    }

    pub fn extend(&mut self, more: Self) {
        self.checks.extend(more.checks);
        self.transcript.extend(more.transcript);
        self.called.extend(more.called);
    }
}
