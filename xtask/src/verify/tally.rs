//! The results of a run, as they come in. A failure is shown at once, since the rest can take minutes.

use std::sync::{Mutex, MutexGuard, PoisonError};

use catalog::{CheckResult, CheckStatus};
use mcp_stdio::Line;
use report::quote_tail;

use crate::progress::Task;
use crate::project::Project;

const SHOWN_LINES: usize = 10;
const SHOWN_CHARACTERS: usize = 300;

/// Which checks to run. Unless that is all of them, the run makes no evidence.
#[derive(Default, clap::Args)]
pub struct Selection {
    /// Run only the checks whose names hold this text, and make no evidence
    #[arg(long, value_name = "TEXT")]
    pub only: Option<String>,
    /// Stop at the first failure, and make no evidence
    #[arg(long)]
    fail_fast: bool,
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
    project: &'a Project,
    task: Task<'a>,
    pub selection: &'a Selection,
    statuses: Mutex<Vec<CheckStatus>>,
}

impl<'a> Tally<'a> {
    pub fn new(project: &'a Project, task: Task<'a>, selection: &'a Selection) -> Self {
        Self { project, task, selection, statuses: Mutex::default() }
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
    pub fn report(&self, check: &CheckResult, transcript: &[Line]) {
        let outcome = match check.status {
            CheckStatus::Passed => "passed",
            CheckStatus::Failed => "FAILED",
            CheckStatus::NotRun => "NOT RUN",
        };
        let mut message = format!("  {outcome}: {} ({:.1} s)", check.name, check.seconds);
        if check.status != CheckStatus::Passed {
            let own = transcript.iter().filter(|line| line.session.starts_with(&check.name));
            message += &quote_tail(check.detail.as_deref().unwrap_or_default(), usize::MAX);
            message += &quote_tail(&own.map(shown).collect::<String>(), SHOWN_LINES);
        }
        self.project.progress.say(message);
        let mut statuses = self.statuses();
        statuses.push(check.status);
        self.task.detail(&format!("{} checks done", statuses.len()));
    }

    fn statuses(&self) -> MutexGuard<'_, Vec<CheckStatus>> {
        self.statuses.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn shown(line: &Line) -> String {
    let direction = format!("{:?}", line.direction).to_lowercase();
    let message: String = line.message.to_string().chars().take(SHOWN_CHARACTERS).collect();
    format!("{direction}: {message}\n")
}
