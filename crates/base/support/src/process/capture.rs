//! Empties a pipe on a thread, and keeps the head and the tail of what came.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// A program that has ended may have left a child behind, which keeps the pipe open.
const CLOSING: Duration = Duration::from_secs(5);

pub(super) struct Capture {
    ends: Shared,
    closed: Receiver<()>,
}

#[derive(Default)]
pub(super) struct Ends {
    /// For the head, and again for the tail.
    room: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: usize,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Ends>>);

impl Capture {
    pub fn start(mut pipe: impl Read + Send + 'static, longest: usize) -> Self {
        let ends = Shared(Arc::new(Mutex::new(Ends { room: longest / 2, ..Ends::default() })));
        let (open, closed) = channel();
        let mut written = ends.clone();
        std::thread::spawn(move || {
            let _ = io::copy(&mut pipe, &mut written);
            drop(open);
        });
        Self { ends, closed }
    }

    pub fn finish(self) -> Ends {
        let _ = self.closed.recv_timeout(CLOSING);
        std::mem::take(&mut self.ends.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Ends {
    pub fn is_cut(&self) -> bool {
        self.left_out > 0
    }

    pub fn text(&self) -> String {
        let gap = if self.is_cut() { format!("\n[… {} bytes …]\n", self.left_out) } else { String::new() };
        let (older, newer) = self.tail.as_slices();
        String::from_utf8_lossy(&[&self.head, gap.as_bytes(), older, newer].concat()).into_owned()
    }

    fn push(&mut self, bytes: &[u8]) {
        let (for_head, for_tail) = bytes.split_at(bytes.len().min(self.room - self.head.len()));
        self.head.extend_from_slice(for_head);
        self.tail.extend(for_tail);
        let surplus = self.tail.len().saturating_sub(self.room);
        self.tail.drain(..surplus);
        self.left_out += surplus;
    }
}

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
