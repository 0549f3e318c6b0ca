//! Tells a slow transfer from one that has stalled. A transfer may take any time while it moves.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use reqwest::Url;
use reqwest::blocking::Response;

use super::{SILENCE, Setback, root_cause, server_of};

/// Fewer bytes than this within [`SILENCE`] are a stall.
const STEP: usize = 16 << 10;
/// A server that has stalled need not be asked again for this long. A command would otherwise wait for it once for each
/// layer or record.
const RESPITE: Duration = Duration::from_secs(60);

/// When each such server was given up.
static GIVEN_UP: Mutex<BTreeMap<String, Instant>> = Mutex::new(BTreeMap::new());

pub fn give_up(url: &Url) {
    given_up().insert(server_of(url), Instant::now());
}

pub fn is_given_up(url: &Url) -> bool {
    given_up().get(&server_of(url)).is_some_and(|moment| moment.elapsed() < RESPITE)
}

fn given_up() -> MutexGuard<'static, BTreeMap<String, Instant>> {
    GIVEN_UP.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A response's body. It ends a stall, and remembers a failure to read, to tell that from a failure to write.
pub struct Body<R> {
    inner: R,
    /// What is given up at a stall.
    source: Option<Url>,
    step_began: Instant,
    step_bytes: usize,
    pub fault: Option<Setback>,
}

impl Body<io::Take<Response>> {
    /// The first `limit` bytes. A stall also gives the server up.
    pub fn of(response: Response, limit: u64) -> Self {
        let source = Some(response.url().clone());
        Self { source, ..Self::new(response.take(limit)) }
    }
}

impl<R> Body<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, source: None, step_began: Instant::now(), step_bytes: 0, fault: None }
    }

    fn note(&mut self, count: usize) -> io::Result<usize> {
        self.step_bytes += count;
        if self.step_bytes >= STEP {
            (self.step_began, self.step_bytes) = (Instant::now(), 0);
        }
        if count > 0 && self.idle() >= SILENCE { Err(io::ErrorKind::TimedOut.into()) } else { Ok(count) }
    }

    fn idle(&self) -> Duration {
        self.step_began.elapsed()
    }
}

impl<R: Read> Read for Body<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).and_then(|count| self.note(count)).map_err(|error| {
            if error.kind() == io::ErrorKind::Interrupted {
                return error;
            }
            let idle = self.idle();
            let mut reason = root_cause(&error);
            if idle >= SILENCE {
                reason = format!("it sent less than {} KiB in {} s", STEP >> 10, SILENCE.as_secs());
                self.source.iter().for_each(give_up);
            }
            self.fault = Some(Setback { reason: reason.clone(), idle: Some(idle) });
            io::Error::other(reason)
        })
    }
}
