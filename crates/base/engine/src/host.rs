//! Options that make an engine work on this host.

use std::path::Path;

use names::Platform;
use report::Result;
use rustix::process::{Resource, getrlimit};
use support::process;

use crate::Kind;

/// What Podman asks for when it is not told: it fails outright where the host allows less.
const PODMAN_DEFAULT_LIMIT: u64 = 1 << 20;
/// A proxy's address can hold a password, and a container gets only the variables that it declares.
const NO_PROXY: &str = "--http-proxy=false";

pub(crate) fn global_options(kind: Kind) -> Vec<String> {
    // crun, Podman's default runtime, refuses a host that still mounts cgroup v1.
    let cgroup_v2_only = Path::new("/sys/fs/cgroup/cgroup.controllers").exists();
    if cfg!(target_os = "linux") && kind == Kind::Podman && !cgroup_v2_only && which::which("runc").is_ok() {
        return vec!["--runtime=runc".to_owned()];
    }
    Vec::new()
}

/// An engine takes its own platform unless it is told another.
pub(crate) fn platform_option(platform: Platform) -> Option<String> {
    platform.is_foreign().then(|| format!("--platform={platform}"))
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
    let mut options = vec![NO_PROXY.to_owned()];
    for (name, resource, cap) in [("nofile", Resource::Nofile, None), ("nproc", Resource::Nproc, pid_max)] {
        let limit = getrlimit(resource).maximum.into_iter().chain(cap).min();
        if let Some(limit) = limit.filter(|limit| *limit < PODMAN_DEFAULT_LIMIT) {
            options.push(format!("--ulimit={name}={limit}:{limit}"));
        }
    }
    options
}

/// What stands in for [`container_options`] where the host's limits are not known.
pub(crate) fn portable_options(kind: Kind) -> &'static [&'static str] {
    match kind {
        // Low enough for any host. Podman 4 takes `--ulimit=host` for its own default, which some hosts refuse.
        Kind::Podman => &[NO_PROXY, "--ulimit=nofile=4096:4096", "--ulimit=nproc=2048:2048"],
        Kind::Docker => &[],
    }
}

pub fn enforces_selinux() -> bool {
    fs_err::read_to_string("/sys/fs/selinux/enforce").is_ok_and(|mode| mode.trim() == "1")
}

/// Under SELinux, Buildah before 1.44 mounts a build's context with the label that it has, which no container may read.
/// `folder` must be our own temporary copy.
pub fn label_for_containers(folder: &Path) -> Result<()> {
    if !enforces_selinux() {
        return Ok(());
    }
    let mut command = std::process::Command::new("chcon");
    command.args(["-R", "-t", "container_file_t"]).arg(folder);
    process::read(command).map(drop).map_err(|error| {
        error
            .within(format_args!("cannot give `{}` an SELinux label for containers", folder.display()))
            .hint("install `container-selinux`, and keep the cache on a file system that has labels")
    })
}

/// Snap's AppArmor profile forbids the change of profile that `no-new-privileges` needs.
pub(crate) fn is_snap(program: &Path) -> bool {
    program.starts_with("/snap") || program.canonicalize().is_ok_and(|real| real.ends_with("bin/snap"))
}
