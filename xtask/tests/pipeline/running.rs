//! What a server gets from `mcp-runner`, seen from inside its container.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use mcp_stdio::{Client, Options};
use serde_json::json;

use crate::root::{SERVER_SCRIPT, SERVER_TOML};
use crate::user::User;

/// A tool that runs the script `/data/probe`, and answers with its output on one line.
const PROBE: &str = "    tools/call/probe) say \"$(sh /data/probe 2>&1 | paste -sd' ')\" ;;\n    tools/call/read)";

fn user() -> User {
    let user = User::new();
    user.stage.root.edit(SERVER_SCRIPT, "    tools/call/read)", PROBE);
    // A new container is greeted under an id that is a text.
    user.stage.root.edit(SERVER_SCRIPT, "$(field id)", r#"$(field id | sed 's|.*/.*|"&"|')"#);
    user.stage.root.edit(SERVER_TOML, "variables.AUTHOR", "variables.MOOD = {}\nvariables.AUTHOR");
    user.release("");
    assert!(user.pull("--allow-unsigned").starts_with("exit 0"));
    user
}

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn a_server_gets_what_it_declares_and_cannot_leave_anything_for_the_host_to_run() {
    let user = user();
    let root = &user.stage.root;
    root.write("scratch/project/.env.local", "KEY=private\n");
    root.write("scratch/project/.git/config", "");
    let mut command = user.command("mcp-runner run tiny-server --memory 64m --pids-limit 50");
    let mut client =
        Client::start(command.env("MOOD", "calm").env("UNDECLARED", "leaked"), Options::default()).unwrap();
    let greeting = client.initialize().unwrap();
    assert!(greeting["instructions"].as_str().unwrap().contains("/scratch/project\" as /data."), "{greeting}");
    let mut probe = |script: &str| {
        root.write("scratch/project/probe", script);
        client.call_tool("probe", json!({})).unwrap().text()
    };
    assert_eq!(probe("echo $AUTHOR $MOOD $UNDECLARED; ls /sys/class/net"), "Grace calm lo");
    assert_eq!(
        probe("cd /sys/fs/cgroup; cat memory.max pids.max memory/memory.limit_in_bytes pids/pids.max 2>&-"),
        "67108864 50"
    );
    assert!(!probe("cat /data/.env.local").contains("private"));
    assert_eq!(probe("echo >/data/.git/index && echo kept"), "kept");
    assert!(probe("echo >/data/.git/config").contains("Read-only file system"));
    assert!(probe("echo >/data/.mcp.json").contains("`.mcp.json` was moved aside"));
    // The new container gets the secret too.
    root.write("scratch/project/.envrc", "");
    assert!(probe("echo $AUTHOR").starts_with("Grace\nThis call ran in a new sandbox"));
    client.close().unwrap();

    // The image itself declares no network, whatever a catalog says of it.
    let mut edited = root.read_json("catalog/catalog.json");
    edited["releases"][1]["server"]["network"] = true.into();
    root.write("scratch/edited.json", edited.to_string());
    assert!(
        user.run("mcp-runner run tiny-server --catalog ../edited.json").contains("more access than the image itself")
    );
}

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn a_secret_is_in_no_file_command_line_or_log_and_the_container_ends_with_a_killed_runner() {
    let user = user();
    let root = &user.stage.root;
    let secret = format!("hidden-{}", names::Digest::of(&user.stage.host).hex());
    root.write("scratch/project/probe", "echo \"the key is $AUTHOR\" >/proc/1/fd/2");
    for client in ["claude-code", "codex", "cursor", "gemini", "opencode", "vscode", "zed"] {
        let said = user
            .said(user.command(&format!("mcp-runner install {client} tiny-server --offline")).env("AUTHOR", &secret));
        assert!(said.starts_with("exit 0\ncreated"), "{said}");
    }
    let mut command = user.command("mcp-runner run tiny-server");
    let mut runner = command
        .env("AUTHOR", &secret)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    writeln!(runner.stdin.as_mut().unwrap(), r#"{{"id":1,"method":"tools/call","params":{{"name":"probe"}}}}"#)
        .unwrap();
    let mut log = BufReader::new(runner.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(log.find(|line| line.starts_with("the key")).unwrap(), "the key is [AUTHOR]");

    let engine = &engine::Engine::installed(std::env::var("XTASK_ENGINE").unwrap().parse().ok())[0];
    let image = user.stage.record("tiny-server/1", "1.0.0")["config_digest"].take();
    let filter = format!("--filter=ancestor={}", image.as_str().unwrap().trim_start_matches("sha256:"));
    let containers =
        || root.finish(engine.command().args(["ps", "--all", "--quiet", &filter])).stdout.trim().to_owned();
    assert!(!engine.inspect_container(&containers()).unwrap().unwrap().to_string().contains(&secret));
    let lines =
        fs_err::read_dir("/proc").unwrap().filter_map(|entry| std::fs::read(entry.ok()?.path().join("cmdline")).ok());
    assert!(!lines.into_iter().any(|line| String::from_utf8_lossy(&line).contains(&secret)));
    assert_eq!(root.finish(Command::new("grep").args(["-rl", &secret]).arg(root.path("scratch"))).stdout, "");

    runner.kill().unwrap();
    runner.wait().unwrap();
    assert!((0..300).any(|_| containers().is_empty() || (std::thread::sleep(Duration::from_millis(200)), false).1));
}
