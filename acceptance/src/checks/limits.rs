//! `--memory` and `--pids-limit`, as the kernel applies them. An engine also lists limits that it has ignored.

use engine::{Engine, Kind};
use serde::Deserialize;
use serde_json::json;

use crate::context::Context;
use crate::outcome::{NotRun, Outcome, same, same_json};
use crate::shell::own_lines;

const FLAGS: [&str; 6] = ["--memory", "3g", "--pids-limit", "900", "--languages", "php"];
const MEMORY_BYTES: u64 = 3 << 30;
const PROCESSES: u64 = 900;

/// `limit` reads the first file that exists: of cgroup v2, without a cgroup namespace and with one, or of cgroup v1.
const READ_LIMIT: &str = r#"
import os
own = ''.join(line[3:].strip() for line in open('/proc/self/cgroup') if line.startswith('0::'))
def limit(v2_file, v1_file):
    paths = [f'/sys/fs/cgroup/{name}' for name in (f'{own}/{v2_file}', v2_file, v1_file)]
    return next((open(path).read().strip() for path in paths if os.path.exists(path)), None)"#;

pub fn in_force(context: &Context<'_>) -> Outcome {
    let mut session = context.start(&FLAGS)?;
    session.text(READ_LIMIT)?;
    let found =
        session.value("[limit('memory.max', 'memory/memory.limit_in_bytes'), limit('pids.max', 'pids/pids.max')]")?;
    session.end()?;

    let expected = json!([MEMORY_BYTES.to_string(), PROCESSES.to_string()]);
    if found != expected
        && let Some(reason) = Host::of(&context.subject.engine)?.why_no_limits()
    {
        return Err(NotRun(format!("this host cannot give an ordinary user limits: {reason}")).into());
    }
    same_json("the limits of memory and of processes", found, expected)?;

    let doctor = context.program(&["doctor"]).args(FLAGS).output()?;
    let messages = own_lines(&doctor.stderr);
    same(&format!("the exit code of the doctor, which said {messages:?}"), doctor.status.code(), Some(0))?;
    same("the doctor's warning", messages.lines().find(|line| line.contains("not in force")), None)
}

/// What an engine says about the cgroups that it uses.
struct Host {
    is_rootless: bool,
    is_cgroup_v2: bool,
    manager: String,
    has_controllers: bool,
}

#[derive(Deserialize)]
struct PodmanInfo {
    host: PodmanHost,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PodmanHost {
    security: PodmanSecurity,
    cgroup_version: String,
    cgroup_manager: String,
    /// `null` when there are none.
    cgroup_controllers: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct PodmanSecurity {
    rootless: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DockerInfo {
    /// `null` when there are none.
    security_options: Option<Vec<String>>,
    cgroup_version: String,
    cgroup_driver: String,
    memory_limit: bool,
    pids_limit: bool,
}

impl Host {
    fn of(engine: &Engine) -> Outcome<Self> {
        let output = engine.command().args(["info", "--format={{json .}}"]).output()?;
        if !output.status.success() {
            return Err(format!("`{} info` failed: {}", engine.kind, String::from_utf8_lossy(&output.stderr)).into());
        }
        Self::parse(engine.kind, &String::from_utf8(output.stdout)?)
    }

    fn parse(kind: Kind, info: &str) -> Outcome<Self> {
        let has = |list: &Option<Vec<String>>, wanted: &str| list.iter().flatten().any(|name| name == wanted);
        match kind {
            Kind::Podman => {
                let PodmanInfo { host } = serde_json::from_str(info)?;
                Ok(Self {
                    is_rootless: host.security.rootless,
                    is_cgroup_v2: host.cgroup_version == "v2",
                    manager: host.cgroup_manager,
                    has_controllers: has(&host.cgroup_controllers, "memory") && has(&host.cgroup_controllers, "pids"),
                })
            }
            Kind::Docker => {
                let info: DockerInfo = serde_json::from_str(info)?;
                Ok(Self {
                    is_rootless: has(&info.security_options, "name=rootless"),
                    is_cgroup_v2: info.cgroup_version == "2",
                    manager: info.cgroup_driver,
                    has_controllers: info.memory_limit && info.pids_limit,
                })
            }
        }
    }

    /// An engine that runs as root has no excuse.
    fn why_no_limits(&self) -> Option<String> {
        if !self.is_rootless {
            None
        } else if !self.is_cgroup_v2 {
            Some("it has cgroup v1".to_owned())
        } else if self.manager != "systemd" {
            Some(format!("the engine's cgroup manager is `{}`, and not `systemd`", self.manager))
        } else if !self.has_controllers {
            Some("systemd does not delegate the `memory` and `pids` controllers".to_owned())
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(kind: Kind, info: serde_json::Value, expected: Option<&str>) {
        assert_eq!(Host::parse(kind, &info.to_string()).unwrap().why_no_limits().as_deref(), expected);
    }

    #[test]
    fn podman_is_excused_only_when_it_is_rootless_and_lacks_something() {
        let info = |rootless: bool, version: &str, manager: &str, controllers: Option<&[&str]>| {
            json!({ "host": {
                "security": { "rootless": rootless },
                "cgroupVersion": version, "cgroupManager": manager, "cgroupControllers": controllers,
            } })
        };
        let both = Some(&["memory", "pids"][..]);
        check(Kind::Podman, info(false, "v1", "cgroupfs", None), None);
        check(Kind::Podman, info(true, "v2", "systemd", both), None);
        check(Kind::Podman, info(true, "v1", "cgroupfs", None), Some("it has cgroup v1"));
        let cgroupfs = "the engine's cgroup manager is `cgroupfs`, and not `systemd`";
        check(Kind::Podman, info(true, "v2", "cgroupfs", both), Some(cgroupfs));
        let undelegated = "systemd does not delegate the `memory` and `pids` controllers";
        check(Kind::Podman, info(true, "v2", "systemd", Some(&["pids"])), Some(undelegated));
    }

    #[test]
    fn docker_is_judged_by_its_daemon_and_not_by_the_caller() {
        let info = |option: &str| {
            json!({
                "SecurityOptions": [option], "CgroupVersion": "1", "CgroupDriver": "none",
                "MemoryLimit": false, "PidsLimit": false,
            })
        };
        check(Kind::Docker, info("name=apparmor"), None);
        check(Kind::Docker, info("name=rootless"), Some("it has cgroup v1"));
    }
}
