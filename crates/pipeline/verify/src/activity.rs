//! What a container is doing, as its `/proc` tells. That shows when a service is ready, and gives away a server that
//! waits on a port and not on its input.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use engine::Created;
use support::process;

/// `cat` replaces the shell, so that it is the only process which the look itself adds.
const LOOK: &str = "exec cat /proc/net/tcp /proc/net/tcp6 /proc/[0-9]*/task/*/stat";
/// This is the state of a socket that listens.
const LISTEN: &str = "0A";
const BETWEEN_LOOKS: Duration = Duration::from_secs(2);

#[derive(Debug, Default, PartialEq)]
pub(super) struct Activity {
    /// Something in the container's network listens on each of these.
    pub ports: BTreeSet<u16>,
    /// Whether any of its threads computes, or waits for a processor or a disk.
    is_busy: bool,
}

impl Activity {
    /// Gives `None` unless the container runs and has a shell.
    pub fn of(container: &dyn Created) -> Option<Self> {
        let look = ["sh", "-c", LOOK].map(str::to_owned);
        // A thread can end before it is read, so the exit code says nothing.
        let printed = process::run(&mut container.exec(&look), b"", process::SHORT_RUN).ok()?.stdout;
        printed.contains("local_address").then(|| Self::parse(&printed))
    }

    fn parse(printed: &str) -> Self {
        let port = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, address, _, LISTEN, ..] => u16::from_str_radix(address.split_once(':')?.1, 16).ok(),
            _ => None,
        };
        // A thread's state follows its name, which can hold anything.
        let states = printed.lines().filter_map(|line| line.rsplit_once(") ")?.1.chars().next());
        let working = states.filter(|state| ['R', 'D'].contains(state)).count();
        Self { ports: printed.lines().filter_map(port).collect(), is_busy: working > 1 }
    }
}

/// A server listens on a port, and does not answer on stdio.
#[derive(Debug)]
pub(super) struct OnlyHttp {
    port: u16,
    /// This quotes how the session failed, unless the server was silent.
    cause: String,
}

impl OnlyHttp {
    /// Looks once. `taken` are the ports of the check's services.
    pub fn of(server: &dyn Created, taken: &BTreeSet<u16>) -> Option<Self> {
        Self::in_activity(&Activity::of(server)?, taken)
    }

    fn in_activity(activity: &Activity, taken: &BTreeSet<u16>) -> Option<Self> {
        activity.ports.difference(taken).next().map(|port| Self { port: *port, cause: String::new() })
    }

    pub fn after(self, error: &mcp_stdio::Error) -> Self {
        Self { cause: format!("\n{error}"), ..self }
    }

    /// Watches a server until `answered` hangs up. One that has listened and been idle for `patience` is killed. A
    /// server that is still starting is busy, so it may have a port for something else.
    pub fn watch(
        server: &dyn Created,
        taken: &BTreeSet<u16>,
        patience: Duration,
        answered: &Receiver<()>,
    ) -> Option<Self> {
        let mut idle_since = None;
        while answered.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout) {
            let idle = Activity::of(server).filter(|activity| !activity.is_busy);
            let Some(found) = idle.and_then(|activity| Self::in_activity(&activity, taken)) else {
                idle_since = None;
                continue;
            };
            if idle_since.get_or_insert_with(Instant::now).elapsed() >= patience {
                server.kill();
                return Some(found);
            }
        }
        None
    }
}

impl fmt::Display for OnlyHttp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { port, cause } = self;
        write!(f, "the server waits for HTTP on port {port}, and only stdio servers are shipped{cause}")
    }
}

impl std::error::Error for OnlyHttp {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listening_sockets_and_other_working_threads_count() {
        let printed = "  sl  local_address rem_address   st tx_queue\n\
            0: 0100007F:1F40 00000000:0000 0A 00000000:00000000\n\
            1: 0100007F:9C40 0100007F:1F40 01 00000000:00000000\n\
            0: 00000000000000000000000000000000:18EB 00000000000000000000000000000000:0000 0A 00000000:00000000\n\
            1 (a) R (b) S 0 1 1\n7 (cat) R 0 7 7\n";
        assert_eq!(Activity::parse(printed), Activity { ports: [6379, 8000].into(), is_busy: false });
        assert!(Activity::parse(&format!("{printed}2 (worker) D 0 1 1\n")).is_busy);
    }
}
