//! The container, seen from inside and from the engine.

use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, getegid, geteuid, kill_process};
use serde_json::json;

use crate::session::Session;
use crate::{Bench, Outcome, own_lines, same, same_json, wait_until};

/// Both engines name the host after the container's id.
pub fn container_id(session: &mut Session) -> Outcome<String> {
    session.text("import socket\nsocket.gethostname()")
}

pub fn confined(bench: &Bench<'_>) -> Outcome {
    let mut session = bench.start(&["--write"])?;
    let id = container_id(&mut session)?;
    // Some kernels give every namespace tunnels such as `sit0`, which are down.
    let up = "[name for _, name in socket.if_nameindex() if int(open(f'/sys/class/net/{name}/flags').read(), 16) & 1]";
    same_json("the network interfaces that are up", session.value(up)?, json!(["lo"]))?;
    session.text("status = dict(line.split(':\\t', 1) for line in open('/proc/self/status').read().splitlines() if ':\\t' in line)")?;
    let privileges = session.value("[int(status[name], 16) for name in ('CapEff', 'CapBnd', 'NoNewPrivs')]")?;
    same_json("the capabilities, and `NoNewPrivs`", privileges, json!([0, 0, 1]))?;
    same_json(
        "whether the root is read-only",
        session.value("bool(os.statvfs('/').f_flag & os.ST_RDONLY)")?,
        json!(true),
    )?;

    session.text("open('/workspace/written', 'w').close()")?;
    let written = rustix::fs::stat(bench.checkout.root.join("written"))?;
    same("a new file's owner", (written.st_uid, written.st_gid), (geteuid().as_raw(), getegid().as_raw()))?;

    let described = bench.subject.engine.inspect_container(&id)?.ok_or("the engine does not know the container")?;
    let mounts = described["Mounts"].as_array().into_iter().flatten().filter(|mount| mount["Type"] != "tmpfs");
    let expected = json!([[bench.checkout.root.canonicalize()?, "/workspace"]]);
    same_json("the mounts", mounts.map(|mount| json!([mount["Source"], mount["Destination"]])).collect(), expected)?;
    session.end()?;
    same("whether the container exists afterwards", bench.subject.engine.inspect_container(&id)?.is_some(), false)
}

pub fn ended(bench: &Bench<'_>) -> Outcome {
    for signal in [Some(Signal::KILL), Some(Signal::TERM), Some(Signal::INT), None] {
        let mut session = bench.start(&["--languages", "php"])?;
        let id = container_id(&mut session)?;
        // From here on the server will not end by itself, whatever happens to its input.
        session.text("import os, time\nos._exit = lambda _: time.sleep(3600)")?;
        let runner = Pid::from_raw(session.client.process_id().try_into()?).ok_or("the runner has no id")?;
        match signal {
            Some(signal) => kill_process(runner, signal)?,
            None => same("the exit code after EOF", session.client.close()?.code(), Some(0))?,
        }
        wait_until(&format!("`{id}` is gone after {signal:?}"), || {
            Ok(bench.subject.engine.inspect_container(&id)?.is_none())
        })?;
    }
    Ok(())
}

pub fn unreadable(bench: &Bench<'_>) -> Outcome {
    let mut runner = bench.runner(&[]);
    let set_mode = |mode| fs_err::set_permissions(&bench.checkout.root, PermissionsExt::from_mode(mode));
    set_mode(0o300)?;
    let output = runner.stdin(std::process::Stdio::null()).output();
    set_mode(0o755)?;
    let expected = "error: the container may not read the workspace\n\
                    hint: check its permissions; on a host with SELinux, `--relabel` gives it a label that containers may use\n";
    same("stderr", own_lines(&output?.stderr).as_str(), expected)
}
