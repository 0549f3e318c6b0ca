//! Options that make an engine work on this host.

use std::path::Path;

use rustix::process::{Resource, getrlimit};

use crate::Kind;

/// What Podman asks for when it is not told: it fails outright where the host allows less.
const PODMAN_DEFAULT_LIMIT: u64 = 1 << 20;

pub(crate) fn global_options(kind: Kind) -> Vec<String> {
    // crun, Podman's default runtime, refuses a host that still mounts cgroup v1.
    let cgroup_v2_only = Path::new("/sys/fs/cgroup/cgroup.controllers").exists();
    if cfg!(target_os = "linux") && kind == Kind::Podman && !cgroup_v2_only && which::which("runc").is_ok() {
        return vec!["--runtime=runc".to_owned()];
    }
    Vec::new()
}

/// The working directory in which to start a container, if the caller's will not do.
pub(crate) fn start_folder(kind: Kind) -> Option<&'static Path> {
    // At the memory limit, Podman's monitor, conmon, creates a file `oom` there. In `/proc` not even root can.
    (cfg!(target_os = "linux") && kind == Kind::Podman).then_some(Path::new("/proc"))
}

/// Options for everything that starts a container: `build` and `create`.
pub(crate) fn container_options(kind: Kind) -> Vec<String> {
    // Elsewhere containers run in a virtual machine, whose limits are not this process's.
    if kind == Kind::Docker || cfg!(not(target_os = "linux")) {
        return Vec::new();
    }
    // Podman lowers its own process limit to `pid_max` first, and then cannot give a container more.
    let pid_max = fs_err::read_to_string("/proc/sys/kernel/pid_max").ok().and_then(|text| text.trim().parse().ok());
    // A proxy's address can hold a password, and nothing in these containers has a network.
    let mut options = vec!["--http-proxy=false".to_owned()];
    for (name, resource, cap) in [("nofile", Resource::Nofile, None), ("nproc", Resource::Nproc, pid_max)] {
        let limit = getrlimit(resource).maximum.into_iter().chain(cap).min();
        if let Some(limit) = limit.filter(|limit| *limit < PODMAN_DEFAULT_LIMIT) {
            options.push(format!("--ulimit={name}={limit}:{limit}"));
        }
    }
    options
}
