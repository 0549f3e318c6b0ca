//! The record of what a client and its server have said. Of a long one, only the head and the tail are kept.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use report::output::shorten;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// In bytes, for the head and again for the tail.
const DEFAULT_ROOM: usize = 256 << 10;
/// A longer message is kept as a text, without its middle.
const LONGEST_MESSAGE: usize = 32 << 10;
/// About what a line takes in a file, beside its session and its message.
const LINE_OVERHEAD: usize = 80;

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

/// What was said on any number of connections. Clones share one list, so it outlives a client that failed.
#[derive(Debug, Clone)]
pub struct Transcript {
    kept: Arc<Mutex<Kept>>,
    /// In bytes, for a head and again for a tail.
    room: usize,
    session: String,
    echoes: bool,
}

/// Each stream has room of its own, so that a flood of logs leaves the messages alone.
#[derive(Debug, Default)]
struct Kept {
    count: u64,
    messages: Ends,
    stderr: Ends,
}

#[derive(Debug, Default)]
struct Ends {
    head: Vec<Entry>,
    head_bytes: usize,
    /// The first line that was dropped, whose place a note takes.
    first_left_out: Option<Entry>,
    left_out: usize,
    tail: VecDeque<Entry>,
    tail_bytes: usize,
}

#[derive(Debug, Clone)]
struct Entry {
    number: u64,
    bytes: usize,
    line: Line,
}

impl Default for Transcript {
    fn default() -> Self {
        Self::with_room(DEFAULT_ROOM)
    }
}

impl Transcript {
    /// It keeps `room` bytes at each end of the messages, and as much of stderr.
    pub fn with_room(room: usize) -> Self {
        Self { kept: Arc::default(), room, session: String::new(), echoes: false }
    }

    /// For a connection that lasts: it passes the server's stderr on to ours, and keeps nothing.
    pub fn echoing() -> Self {
        Self { echoes: true, ..Self::default() }
    }

    /// A handle on the same list, whose lines carry `name`.
    #[must_use]
    pub fn session(&self, name: &str) -> Self {
        Self { session: name.to_owned(), ..self.clone() }
    }

    pub fn session_name(&self) -> &str {
        &self.session
    }

    pub fn lines(&self) -> Vec<Line> {
        let kept = self.lock();
        let mut entries: Vec<Entry> = kept.messages.entries().chain(kept.stderr.entries()).collect();
        entries.sort_by_key(|entry| entry.number);
        entries.into_iter().map(|entry| entry.line).collect()
    }

    /// What this session's server has written on stderr.
    pub fn stderr(&self) -> Vec<String> {
        let kept = self.lock();
        let ours = kept.stderr.entries().filter(|entry| entry.line.session == self.session);
        ours.filter_map(|entry| entry.line.message.as_str().map(str::to_owned)).collect()
    }

    /// Adds a line of any session.
    pub fn add(&self, mut line: Line) {
        let text = line.message.as_str().map_or_else(|| line.message.to_string(), str::to_owned);
        if text.len() > LONGEST_MESSAGE {
            line.message = shorten(&text, LONGEST_MESSAGE).into();
        }
        let bytes = LINE_OVERHEAD + line.session.len() + text.len().min(LONGEST_MESSAGE);
        let kept = &mut *self.lock();
        kept.count += 1;
        let ends = if line.direction == Direction::Stderr { &mut kept.stderr } else { &mut kept.messages };
        ends.push(Entry { number: kept.count, bytes, line }, self.room);
    }

    pub(crate) fn push(&self, direction: Direction, message: &Value) {
        if !self.echoes {
            self.add(Line { session: self.session.clone(), direction, message: message.clone() });
        } else if let (Direction::Stderr, Some(text)) = (direction, message.as_str()) {
            eprintln!("{text}");
        }
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ends {
    fn push(&mut self, entry: Entry, room: usize) {
        if self.head_bytes + entry.bytes <= room && self.tail.is_empty() && self.left_out == 0 {
            self.head_bytes += entry.bytes;
            self.head.push(entry);
            return;
        }
        self.tail_bytes += entry.bytes;
        self.tail.push_back(entry);
        while self.tail_bytes > room
            && let Some(oldest) = self.tail.pop_front()
        {
            self.tail_bytes -= oldest.bytes;
            self.left_out += 1;
            self.first_left_out.get_or_insert(oldest);
        }
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        let note = self.first_left_out.clone().map(|mut entry| {
            entry.line.message = format!("[… {} …]", report::count(self.left_out, "line")).into();
            entry
        });
        self.head.iter().cloned().chain(note).chain(self.tail.iter().cloned())
    }
}
