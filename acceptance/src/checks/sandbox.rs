//! The container, seen from inside and from the engine.

use std::process::Stdio;

use rustix::process::{Pid, Signal, getegid, geteuid, kill_process};
use serde_json::json;

use crate::context::Context;
use crate::outcome::{Outcome, as_list, ensure, pick, same, same_json, wait_until};
use crate::session::Session;
use crate::shell::own_lines;

/// Defines `status`, with the fields of `/proc/self/status`.
const READ_STATUS: &str = r"status = dict(line.split(':\t', 1) for line in open('/proc/self/status') if ':\t' in line)";

/// Both engines name the host after the container's id.
fn container_id(session: &mut Session) -> Outcome<String> {
    session.text("import socket\nsocket.gethostname()")
}

pub fn confined(context: &Context<'_>) -> Outcome {
    let mut session = context.start(&["--write"])?;
    let id = container_id(&mut session)?;
    // Some kernels give every namespace tunnels such as `sit0`, which are down.
    let up = "[name for _, name in socket.if_nameindex() if int(open(f'/sys/class/net/{name}/flags').read(), 16) & 1]";
    same_json("the network interfaces that are up", session.value(up)?, json!(["lo"]))?;
    session.text(READ_STATUS)?;
    let privileges = session.value("[int(status[name], 16) for name in ('CapEff', 'CapBnd', 'NoNewPrivs')]")?;
    same_json("the capabilities, and `NoNewPrivs`", privileges, json!([0, 0, 1]))?;
    same_json(
        "whether the root is read-only",
        session.value("bool(os.statvfs('/').f_flag & os.ST_RDONLY)")?,
        json!(true),
    )?;

    session.text("open('/workspace/written', 'w').close()")?;
    let written = rustix::fs::stat(context.checkout.root.join("written"))?;
    same("a new file's owner", (written.st_uid, written.st_gid), (geteuid().as_raw(), getegid().as_raw()))?;

    let described = context.subject.engine.inspect_container(&id)?.ok_or("the engine does not know the container")?;
    let mut mounts = Vec::new();
    for mount in as_list(&described["Mounts"])? {
        if mount["Type"] != "tmpfs" {
            mounts.push(pick(mount, &["Source", "Destination"]));
        }
    }
    same_json("the mounts", json!(mounts), json!([[context.checkout.root.canonicalize()?, "/workspace"]]))?;
    session.end()?;
    ensure(!context.subject.has_container(&id)?, "the container still exists afterwards")
}

pub fn ended(context: &Context<'_>) -> Outcome {
    // `None` stands for the end of the runner's input.
    for signal in [Some(Signal::KILL), Some(Signal::TERM), Some(Signal::INT), None] {
        let mut session = context.start(&["--languages", "php"])?;
        let id = container_id(&mut session)?;
        // From here on the server will not end by itself, whatever happens to its input.
        session.text("import os, time\nos._exit = lambda _: time.sleep(3600)")?;
        let runner = Pid::from_raw(session.client.process_id().try_into()?).ok_or("the runner has no id")?;
        match signal {
            Some(signal) => kill_process(runner, signal)?,
            None => same("the exit code after EOF", session.client.close()?.code(), Some(0))?,
        }
        wait_until(&format!("`{id}` is gone after {signal:?}"), || Ok(!context.subject.has_container(&id)?))?;
    }
    Ok(())
}

pub fn unreadable(context: &Context<'_>) -> Outcome {
    let mut runner = context.runner(&[]);
    context.checkout.set_mode(".", 0o300)?;
    let output = runner.stdin(Stdio::null()).output();
    context.checkout.set_mode(".", 0o755)?;
    let expected = "error: the container may not read the workspace\n\
                    hint: check its permissions; on a host with SELinux, `--relabel` gives it a label that containers may use\n";
    same("stderr", own_lines(&output?.stderr).as_str(), expected)
}
