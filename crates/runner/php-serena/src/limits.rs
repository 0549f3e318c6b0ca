//! Whether `--memory` and `--pids-limit` are in force. An engine may accept a limit and then ignore it, so only the
//! container's own cgroup can tell.

use serde::Deserialize;

/// A cell whose value is a [`Cgroup`] as JSON.
pub const READ_CGROUP: &str = r#"
import json, os
# Without a cgroup namespace, the container's cgroup v2 is a folder below the root.
own = ''.join(line[3:].strip() for line in open('/proc/self/cgroup') if line.startswith('0::'))
def read(v2_file, v1_file):
    paths = [f'/sys/fs/cgroup/{name}' for name in (v2_file, f'{own}/{v2_file}', v1_file)]
    return [open(path).read() for path in paths if os.access(path, os.R_OK)]
json.dumps({'memory': read('memory.max', 'memory/memory.limit_in_bytes'), 'pids': read('pids.max', 'pids/pids.max')})"#;

pub const HINT: &str = "rootless containers get limits only from cgroup v2 with the `systemd` cgroup manager; \
                        see `podman info` or `docker info`, and log in with a systemd user session";

/// The text of each limit file that the container has, of cgroup v1 or v2.
#[derive(Deserialize)]
pub struct Cgroup {
    memory: Vec<String>,
    pids: Vec<String>,
}

impl Cgroup {
    /// The flags whose limit was asked for and is not in force.
    pub fn ignored_flags(&self, memory: Option<u64>, processes: Option<u32>) -> Vec<&'static str> {
        let mut flags = Vec::new();
        if memory.is_some_and(|bytes| !is_in_force(bytes, &self.memory)) {
            flags.push("--memory");
        }
        if processes.is_some_and(|count| !is_in_force(count.into(), &self.pids)) {
            flags.push("--pids-limit");
        }
        flags
    }
}

/// A lower limit counts, since the kernel rounds memory down to whole pages. No limit reads as `max`, or for the
/// memory of cgroup v1 as a huge number.
fn is_in_force(wanted: u64, files: &[String]) -> bool {
    files.iter().any(|text| text.trim().parse::<u64>().is_ok_and(|limit| limit <= wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cgroup(memory: &[&str], pids: &[&str]) -> Cgroup {
        let files = |texts: &[&str]| texts.iter().map(|text| format!("{text}\n")).collect();
        Cgroup { memory: files(memory), pids: files(pids) }
    }

    #[track_caller]
    fn check(memory: &[&str], pids: &[&str], expected: &[&str]) {
        assert_eq!(cgroup(memory, pids).ignored_flags(Some(10_000), Some(900)), expected);
    }

    #[test]
    fn a_limit_is_in_force_when_a_cgroup_file_has_it_or_a_lower_one() {
        check(&["10000"], &["900"], &[]);
        check(&["8192"], &["max", "900"], &[]);
    }

    #[test]
    fn no_limit_a_higher_one_and_a_missing_file_are_each_reported() {
        check(&["max"], &["max"], &["--memory", "--pids-limit"]);
        check(&["9223372036854771712"], &["900"], &["--memory"]);
        check(&["10000"], &["10813"], &["--pids-limit"]);
        check(&[], &[], &["--memory", "--pids-limit"]);
    }

    #[test]
    fn a_limit_that_was_not_asked_for_is_not_missed() {
        assert!(cgroup(&["max"], &[]).ignored_flags(None, None).is_empty());
    }
}
