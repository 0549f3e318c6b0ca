//! Threads on which the recursive parsers can run.

use std::thread::{Builder, Scope, ScopedJoinHandle};

/// Enough for the deepest nesting that the parsers accept.
const STACK_BYTES: usize = 64 << 20;

pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> std::io::Result<ScopedJoinHandle<'scope, T>> {
    Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)
}

/// Waits for `work`. `None` if it panicked, or no thread could be started.
pub fn run<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    std::thread::scope(|scope| spawn(scope, work).ok()?.join().ok())
}
