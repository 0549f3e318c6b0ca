//! The services of a check: what they share with the server, when they are ready, and that they end.

use std::process::Stdio;
use std::time::{Duration, Instant};

use engine::Engine;

use crate::root::{BASE, Root, SERVER, SERVER_SCRIPT, SERVER_TOML};

const CHECK: &str = r#"
[server]

[[check]]
name = "it greets whom the site names"
service.site = { folder = "site", port = 8000 }

[check.service.store]
image = "tiny-base/1"
command = ["sh", "-c", "echo starting; httpd -p 8001 -h /tmp; sleep 1; echo late >/tmp/word; sleep 600"]
port = 8001
ready = ["test", "-e", "/tmp/word"]

[[check.step]]
call = { tool = "greet", arguments = { whom = "world" } }
expect = "hello, Ada"

[[check.step]]
command = ["sh", "-c", "wget -qO- localhost:8001/word; ls /sys/class/net; [ ! -e /service ] && [ ! -e /tmp/word ]"]
expect = "late\nlo\n"

[[check.step]]
service = "store"
command = ["cat", "/tmp/word"]
expect = "late\n"
"#;

/// Turns the tiny server into one that cannot even start without its site.
fn need_a_site(root: &Root) {
    root.edit(SERVER_SCRIPT, "$(field whom)", "$name");
    let tools = r#"tools/list) answer '{"tools":[{"name":"greet","inputSchema":{}}]}' ;;"#;
    root.edit(SERVER_SCRIPT, "    esac", &format!("    {tools}\n    esac"));
    root.edit(SERVER_SCRIPT, "while read", "name=$(wget -qO- localhost:8000/name)\nwhile read");
    root.write("images/server/site/name", "Ada");
    let definition = root.read(SERVER_TOML);
    root.write(SERVER_TOML, definition.split_once("[[check]]").unwrap().0.to_owned() + CHECK);
}

#[test]
fn a_service_that_cannot_work_is_refused_before_anything_is_built() {
    for (from, to, refusal) in [
        ("folder = \"site\", ", "", "the service `site`: it has nothing to run"),
        ("folder = \"site\"", "lock = \"busybox\"", "it has no `command`"),
        ("port = 8000", "port = 80", "its `port` needs a privilege"),
        ("port = 8000", "port = 8001", "the services `site` and `store` have the same `port`"),
        ("port = 8001", "port = 8001\nlock = 'busybox'", "it has both `lock` and `image`"),
        ("service = \"store\"", "service = \"stor\"", "unknown service `stor`"),
        ("expect = \"hello, Ada\"", "service = \"site\"", "`service` belongs to a `command`"),
        ("image = \"tiny-base/1\"", "image = \"tiny-server/1\"", "a service is the image's own newest release"),
    ] {
        let root = Root::new();
        need_a_site(&root);
        root.edit(SERVER_TOML, from, to);
        let said = root.run_without_engine("release");
        assert!(said.code == 2 && said.stderr.contains(refusal), "{refusal}: {said}");
    }
}

#[test]
#[ignore = "needs an engine and package registries"]
fn services_share_only_the_loopback_are_in_the_evidence_and_end_with_their_check() {
    let root = Root::released();
    need_a_site(&root);
    root.ok("release --setup");
    let evidence = || root.read_json(&format!("out/{SERVER}/acceptance.json"));
    let store = evidence()["services"]["it greets whom the site names, service store"].take();
    assert!(root.lookup(BASE).ends_with(store.as_str().unwrap()));
    assert!(evidence()["checks"].to_string().contains("the command that `release` prints works"));

    root.write("images/server/site/name", "Grace");
    assert!(root.ok("status").stdout.contains("its checks have changed"));
    assert!(root.refused("verify").stderr.contains("site: \"[::ffff:127.0.0.1]"));
    assert!(evidence()["transcript"].as_array().unwrap().iter().any(|line| line["message"] == "starting"));

    let fails_with = |from: &str, to: &str, failure: &str| {
        root.edit(SERVER_TOML, from, to);
        let said = root.refused("verify");
        assert!(said.stderr.contains(failure), "{said}");
        root.edit(SERVER_TOML, to, from);
    };
    fails_with(
        "httpd -p",
        "exit 3; httpd -p",
        "the service `store` ended before it was ready (exit status: 3)\n    | starting",
    );
    root.edit(SERVER_TOML, "service.site", "timeout-seconds = 9\nservice.site");
    fails_with("-p 8001", "-p 8002", "the service `store` was not ready within 9 s: nothing listens on port 8001");

    let mark = format!("mark-{}", std::process::id());
    root.edit(SERVER_TOML, "timeout-seconds = 9\n", "");
    root.edit(SERVER_TOML, "sleep 1;", &format!("sleep 600; : {mark};"));
    let engine = Engine::installed(std::env::var("XTASK_ENGINE").unwrap().parse().ok()).remove(0);
    let containers = |filter: &str| {
        let listed =
            root.finish(engine.command().args(["ps", "--all", "--no-trunc", "--format={{.ID}} {{.Command}}"])).stdout;
        listed.lines().filter(|line| line.contains(filter)).map(|line| line[..64].to_owned()).collect::<Vec<_>>()
    };
    let mut verify = root.command("verify").stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| !containers(&mark).is_empty());
    let service = engine.inspect_container(&containers(&mark)[0]).unwrap().unwrap();
    let holder = service["HostConfig"]["NetworkMode"].as_str().unwrap().strip_prefix("container:").unwrap();
    verify.kill().unwrap();
    verify.wait().unwrap();
    wait_until(|| containers(&mark).is_empty() && containers(holder).is_empty());

    root.edit(SERVER_TOML, "\"tiny-base/1\"\ncommand", "\"tiny-base/1@9.0.0\"\ncommand");
    assert!(root.refused("release").stderr.contains("no accepted release of `tiny-base/1` suits"));
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(180));
        std::thread::sleep(Duration::from_millis(300));
    }
}

#[test]
#[ignore = "needs an engine"]
fn a_server_that_listens_while_it_is_busy_starting_is_waited_for() {
    let root = Root::released();
    let start = "httpd -p 8000; timeout 8 yes >/dev/null || true";
    root.edit(SERVER_SCRIPT, "while read", &format!("{start}\nwhile read"));
    root.ok("build");
    root.ok("verify --only greets");
}
