//! Servers and programs that flood, crash or never answer, and what a check may not reach.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::root::{BASE, Root, SERVER, SERVER_SCRIPT, SERVER_TOML, Said};
use crate::scenarios::keep_notes;
use crate::server::{Server, response};

const EVIDENCE: &str = "out/tiny-server/1/acceptance.json";

fn assert_bounded(root: &Root, said: &Said) {
    let (evidence, output) = (root.read(EVIDENCE).len(), said.stderr.len());
    assert!(evidence < 4 << 20 && output < 50_000, "{evidence} bytes of evidence, and {output} of output");
}

fn install(root: &Root, program: &str, script: &str) -> String {
    let path = format!("scratch/bin/{program}");
    root.write(&path, format!("#!/bin/sh\n{script}\n"));
    fs_err::set_permissions(root.path(&path), PermissionsExt::from_mode(0o755)).unwrap();
    format!("{}:{}", root.path("scratch/bin").display(), std::env::var("PATH").unwrap())
}

#[test]
#[ignore = "needs an engine"]
fn a_server_a_command_and_a_program_that_flood_are_released_with_small_evidence() {
    let root = Root::released();
    let flood = |bytes: u32| format!("yes $(printf %01000d 0) | head -c {bytes}");
    root.edit(SERVER_SCRIPT, "set -eu", &format!("echo first >&2; {} >&2; echo last >&2", flood(20_020_000)));
    let line = json!({ "transcript": { "session": "own", "direction": "stderr", "message": "x".repeat(1000) } });
    let check = json!({ "check": { "name": "own", "status": "passed", "seconds": 0 } });
    root.write("accept.sh", format!("yes '{line}' | head -n 10000; echo '{check}'"));
    let step =
        format!("[[check]]\nname = 'it prepares'\nstep = [{{ command = ['sh', '-c', '{}'] }}]\n", flood(40_000_000));
    root.append(SERVER_TOML, &format!("{step}[acceptance]\ncommand = ['sh', 'accept.sh']\n"));
    assert_bounded(&root, &root.ok("release"));
    let evidence = root.read(EVIDENCE);
    assert!(["\"first\"", "\"last\"", " lines …]"].iter().all(|part| evidence.contains(part)));

    root.edit(SERVER_TOML, "40000000'] }", "40000000'], expect-pattern = '0' }");
    let said = root.run("verify --only prepares");
    assert!(said.code == 1 && said.stderr.contains("it printed more than 16 MiB") && said.stderr.len() < 50_000);
}

#[test]
#[ignore = "needs an engine"]
fn a_flood_that_cannot_be_accepted_gets_a_short_refusal() {
    let root = Root::released();
    let check = json!({ "check": { "name": "own", "status": "passed", "seconds": 0 } });
    root.append(SERVER_TOML, "[acceptance]\ncommand = ['sh', 'accept.sh']\n");
    root.write("accept.sh", "exec cat /dev/zero");
    let said = root.refused("release");
    assert!(said.stderr.contains("it printed a line of more than 64 MiB"), "{said}");
    assert_bounded(&root, &said);
    root.write("accept.sh", format!("exec yes '{check}'"));
    assert!(root.refused("release").stderr.contains("it has more than 10000 checks"));

    root.append(SERVER_TOML, "[inventory.facts]\nlong = { command = ['seq', '1000000'], expect = '1' }\n");
    let said = root.refused("build");
    assert!(said.stderr.contains("`seq 1000000` printed more than 256 KiB") && said.stderr.len() < 5000, "{said}");
}

#[test]
#[ignore = "needs an engine"]
fn the_cause_of_a_crash_is_said_once() {
    let root = Root::released();
    let crash = "exec >&2; seq 40; echo 'Error: no token'; seq 200 | sed 's/^/    at frame /'; exit 1";
    root.edit(SERVER_SCRIPT, "set -eu", crash);
    root.append(SERVER_TOML, "[[check]]\nname = 'it lists'\nstep = [{ request = 'tools/list' }]\n");
    let said = root.refused("release").stderr;
    assert_eq!([said.matches("Error: no token").count(), said.matches("at frame 200").count()], [1, 1], "{said}");
}

#[test]
#[ignore = "needs an engine"]
fn a_legacy_server_that_ends_at_the_probe_is_started_again() {
    let root = Root::released();
    root.edit(SERVER_SCRIPT, "    esac", "    server/discover) exit 1 ;;\n    esac");
    root.ok("release");
}

#[test]
#[ignore = "needs an engine"]
fn a_checks_variables_reach_the_container_alone_and_the_hosts_do_not() {
    let root = Root::released();
    keep_notes(&root);
    let variables =
        "variables.CONTAINERS_STORAGE_CONF = {}\nvariables.KEY = {}\nvariables.TOKEN = {}\nvariables.AUTHOR";
    root.edit(SERVER_TOML, "variables.AUTHOR", variables);
    let env =
        "env.CONTAINERS_STORAGE_CONF = ' \"/planted\" #'\nenv.DOCKER_CONFIG = '/planted'\nenv.KEY = \"key\\nlines\"\n";
    root.edit(SERVER_TOML, "env.AUTHOR", &format!("{env}env.AUTHOR"));
    let expected = r#"[ "$CONTAINERS_STORAGE_CONF|$KEY|${TOKEN-none}" = "$(printf ' "/planted" #|key\nlines|none')" ]"#;
    root.edit(SERVER_SCRIPT, "set -eu", &format!("set -eu\n{expected}"));

    let engine = std::env::var("XTASK_ENGINE").unwrap();
    let real = which::which(&engine).unwrap();
    let spy =
        format!(r#"echo "$* $(env | grep -v ^MCP_SERVER_ | grep planted)" >>"$0.log"; exec '{}' "$@""#, real.display());
    let path = install(&root, &engine, &spy);
    let said = root.finish(root.command("release").env("PATH", path).env("TOKEN", "the user's own"));
    assert_eq!(said.code, 0, "{said}");
    let seen = root.read(&format!("scratch/bin/{engine}.log"));
    assert!(seen.contains("--memory=") && !seen.contains("planted") && !seen.contains("lines"), "{seen}");
}

#[test]
#[ignore = "needs an engine"]
fn a_server_with_a_mount_must_work_for_a_user_with_no_name() {
    let root = Root::released();
    keep_notes(&root);
    root.edit(SERVER_SCRIPT, "set -eu", "set -eu\n[ $(id -u) = 0 ] || whoami >&2");
    let said = root.refused("release").stderr;
    assert!(said.contains("\n  `it works for a user whom the image does not know` failed: "), "{said}");
    assert!(said.contains("unknown uid") && said.contains("libnss-unknown"), "{said}");
}

#[test]
#[ignore = "needs an engine"]
fn the_record_the_statement_and_the_output_count_the_tools_that_were_called() {
    let root = Root::released();
    keep_notes(&root);
    let scenario = root.read(SERVER_TOML);
    let (needs, _) = scenario.split_once("[[check]]").unwrap();
    let lists = "[[check]]\nname = 'it lists'\nenv.AUTHOR = 'Ada'\nstep = [{ request = 'tools/list' }]\n";
    root.write(SERVER_TOML, format!("{needs}{lists}"));
    assert!(root.ok("release").stdout.contains("\ntried:  acceptance called 0 of its 2 tools; add a check"));

    root.append(SERVER_SCRIPT, "#\n");
    let calls = "{ request = 'tools/call', params.name = 'add' }, { call.tool = 'add' }";
    root.edit(SERVER_TOML, "{ request = 'tools/list' }", calls);
    let coverage = json!({ "called": ["add"], "listed": 2 });
    assert_eq!(root.json("release")["tool_coverage"], coverage);
    let record = root.json(&format!("catalog show {SERVER}"));
    assert_eq!(record["acceptance"]["tool_coverage"], coverage);
    let attached = record["evidence"].as_array().unwrap().iter().find(|entry| entry["kind"] == "acceptance").unwrap();
    let files = root.files("");
    let (path, _) = files.iter().find(|(_, digest)| json!(digest) == attached["document"]).unwrap();
    let annotations = &root.read_json(path.to_str().unwrap())["predicate"]["configuration"][0]["annotations"];
    assert_eq!(*annotations, json!({ "toolsCalled": ["add"], "toolsListed": 2 }));
    root.ok("catalog audit");
}

#[test]
#[ignore = "needs an engine"]
fn a_usage_that_does_not_name_the_release_is_refused() {
    let root = Root::released();
    root.edit(SERVER_TOML, "default = true", "default = true\nusage = ['true']");
    let said = root.refused("release");
    assert!(said.code == 2 && said.stderr.contains("the `usage` of `tiny-server/1` lacks `{reference}`"), "{said}");
}

/// Each waits for most of a minute, so they run side by side.
#[test]
#[ignore = "needs an engine"]
fn whatever_never_answers_shows_progress_and_ends() {
    let deaf = TcpListener::bind("127.0.0.1:0").unwrap();
    let deaf = deaf.local_addr().unwrap();
    let locked = Server::start(|_, _| response(401, "").with("www-authenticate", "Basic realm=\"test\""));
    let release = |host: &str| format!("release {BASE} --registry {host}/team --allow-unscanned");
    let cases = [
        (release(&deaf.to_string()), "still waiting for `127.0.0.1:", "it gave no answer for"),
        (release(&locked.address), "still running `docker-credential-test`", "did not answer within 45 s"),
        (format!("catalog lookup a/b --catalog http://{deaf}/"), "still waiting for", "it gave no answer for"),
    ];
    std::thread::scope(|scope| {
        for (line, progress, refusal) in cases {
            scope.spawn(move || {
                let root = Root::released();
                root.write("scratch/config.json", json!({ "credsStore": "test" }).to_string());
                let path = install(&root, "docker-credential-test", "exec sleep 600");
                root.commit();
                let said = root.finish(root.command(&line).env("PATH", path));
                let is_said = said.stderr.contains(progress) && said.stderr.contains(refusal);
                assert!(said.code == 3 && is_said, "{line}: {}", said.stderr);
            });
        }
    });
}
