//! The record of what a client and its server have said.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Enough lines of stderr to quote when the server ends.
const KEPT_WHEN_ECHOING: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Sent,
    Received,
    Stderr,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// The caller's name for the connection.
    pub session: String,
    pub direction: Direction,
    /// The JSON message, or the text of a line that is not one.
    pub message: Value,
}

/// Everything said on any number of connections. Clones share one list, so it outlives a client that failed.
#[derive(Debug, Clone, Default)]
pub struct Transcript {
    lines: Arc<Mutex<Vec<Line>>>,
    session: String,
    echoes: bool,
}

impl Transcript {
    /// For a connection that lasts: it passes the server's stderr on to ours, and keeps only the end of that.
    pub fn echoing() -> Self {
        Self { echoes: true, ..Self::default() }
    }

    /// A handle on the same list, whose lines carry `name`.
    #[must_use]
    pub fn session(&self, name: &str) -> Self {
        Self { lines: Arc::clone(&self.lines), session: name.to_owned(), echoes: self.echoes }
    }

    pub fn lines(&self) -> Vec<Line> {
        self.lock().clone()
    }

    /// What this session's server has written on stderr.
    pub fn stderr(&self) -> Vec<String> {
        let lines = self.lock();
        let ours = lines.iter().filter(|line| line.session == self.session && line.direction == Direction::Stderr);
        ours.filter_map(|line| line.message.as_str().map(str::to_owned)).collect()
    }

    pub(crate) fn push(&self, direction: Direction, message: Value) {
        let mut lines = self.lock();
        if self.echoes {
            let (Direction::Stderr, Some(text)) = (direction, message.as_str()) else { return };
            eprintln!("{text}");
            let surplus = lines.len().saturating_sub(KEPT_WHEN_ECHOING);
            lines.drain(..surplus);
        }
        lines.push(Line { session: self.session.clone(), direction, message });
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Line>> {
        self.lines.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
