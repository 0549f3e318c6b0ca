//! The container, seen from inside and from the engine.

use std::time::{Duration, Instant};

use rustix::process::{getegid, geteuid};
use serde_json::json;

use crate::session::Session;
use crate::subject::TIMEOUT;
use crate::{Bench, Outcome, same, same_json};

/// Both engines name the host after the container's id.
fn container_id(session: &mut Session) -> Outcome<String> {
    session.text("import socket\nsocket.gethostname()")
}

pub fn confined(bench: &Bench<'_>) -> Outcome {
    let mut session = bench.start(&["--write"])?;
    let id = container_id(&mut session)?;
    same_json("the network interfaces", session.value("[name for _, name in socket.if_nameindex()]")?, json!(["lo"]))?;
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

pub fn killed(bench: &Bench<'_>) -> Outcome {
    let mut session = bench.start(&[])?;
    let id = container_id(&mut session)?;
    // From here on the server will not end by itself, whatever happens to its input.
    session.text("import os, time\nos._exit = lambda _: time.sleep(3600)")?;
    drop(session);
    let start = Instant::now();
    while bench.subject.engine.inspect_container(&id)?.is_some() {
        if start.elapsed() > TIMEOUT {
            return Err(format!("the container `{id}` is still there").into());
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}
