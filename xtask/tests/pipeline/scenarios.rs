//! A server that says what it needs: its scenarios, its tools in the record, and what others get to run it.

use std::path::Path;
use std::process::Command;

use insta::assert_snapshot;
use mcp_stdio::{Client, Options};
use serde_json::{Value, json};

use crate::root::{Root, SERVER, SERVER_SCRIPT, SERVER_TOML};
use crate::stage::Stage;

const FIXTURE: &str = "images/server/notes";

/// Turns the tiny server into one that keeps notes.
pub fn keep_notes(root: &Root) {
    root.write(SERVER_SCRIPT, include_str!("../notes/server.sh"));
    root.write(&format!("{FIXTURE}/1"), "tea\n");
    let definition = root.read(SERVER_TOML);
    let (without_checks, _) = definition.split_once("[[check]]").unwrap();
    root.write(SERVER_TOML, without_checks.to_owned() + include_str!("../notes/scenario.toml"));
}

#[test]
fn a_scenario_that_cannot_work_is_refused_before_anything_is_built() {
    for (from, to, refusal) in [
        ("keep.number", "keep.numbr", "step 2: no earlier step keeps `number`"),
        ("\"/note/number\"", "\"note.number\"", "`note.number` is not a JSON pointer"),
        ("(?<author>", "((?<author>", "is not a regular expression"),
        ("command = [\"cat\"", "request = 'ping'\ncommand = [\"cat\"", "step 3: it must do one thing"),
        ("mount = [", "# mount = [", "has a `fixture`, and the server has no mount for it"),
        ("\"/data\"", "\"/da$(ta)\"", "`/da$(ta)` cannot be the target of a mount"),
        ("\"/data\"", "\"/tmp/data\"", "which the sandbox mounts itself"),
        ("\"/data\"", "\"/opt\"", "`/opt` would hide the image's own files"),
        ("variables.AUTHOR", "variables.'A B'", "`A B` is not the name of a variable"),
        ("variables.AUTHOR", "variables.MOUNT_DATA", "the variable `MOUNT_DATA` of the mount `/data` is taken"),
        ("example.acme/notes", "notes", "`notes` is not a name for the MCP registry"),
        ("Keeps notes", &"x".repeat(101), "the server's description has 101 characters"),
    ] {
        let root = Root::new();
        keep_notes(&root);
        root.edit(SERVER_TOML, from, to);
        let said = root.run_without_engine("release");
        assert!(said.code == 2 && said.stderr.contains(refusal), "{refusal}: {said}");
    }
}

#[test]
#[ignore = "needs an engine"]
fn a_scenario_works_on_a_copy_and_diff_shows_what_an_update_does_to_the_tools() {
    let root = Root::released();
    keep_notes(&root);
    let fixture = root.files(FIXTURE);
    assert_eq!(root.json("release")["tools"], json!(["add", "read"]));
    assert_eq!(root.files(FIXTURE), fixture);
    let tool = json!({ "name": "add", "description": "Adds a note", "inputSchema": { "type": "object" } });
    assert_eq!(root.json(&format!("catalog show {SERVER}"))["tools"][0], tool);

    root.edit(SERVER_SCRIPT, "$(tool add 'Adds a note')", "$(tool add 'Adds and mails a note'),$(tool mail Mails)");
    root.edit(SERVER_TOML, "[server]\n", "[server]\nnetwork = true\n");
    let said = root.ok("release").to_string().replace(&std::env::var("XTASK_ENGINE").unwrap(), "[ENGINE]");
    assert_snapshot!(said.lines().find(|line| line.starts_with("use it")).unwrap(), @r"use it: '[ROOT]/out/bin/mcp-runner' install claude-code tiny-server/1 '--catalog=[ROOT]/catalog' --image=localhost/tiny-server@sha256:[A] --engine=[ENGINE]");
    let difference = root.ok(&format!("diff {SERVER}@2.0.0 {SERVER}@3.0.0")).stdout;
    let lines = difference.lines().skip_while(|line| !line.starts_with("tools")).take_while(|line| *line != "sizes:");
    assert_snapshot!(lines.collect::<Vec<_>>().join("\n"), @r#"
    tools:
      ~ add/description "Adds a note" -> "Adds and mails a note"
      + mail {"name":"mail","description":"Mails","inputSchema":{"type":"object"}}
    needs:
      + network
    "#);
}

#[test]
#[ignore = "needs an engine"]
fn a_changed_fixture_a_read_only_mount_an_unknown_tool_and_twin_tools_each_stop_the_release() {
    let root = Root::released();
    keep_notes(&root);
    let failure = || root.refused("release").stderr.lines().find(|line| line.starts_with("  `")).unwrap().to_owned();

    root.write(&format!("{FIXTURE}/1"), "coffee\n");
    assert_snapshot!(failure(), @r#"  `a note is kept` failed: step 3, `cat`: expected "tea\nmilk by Ada\n", found "coffee\nmilk by Ada\n""#);
    root.write(&format!("{FIXTURE}/1"), "tea\n");

    root.edit(SERVER_TOML, "writable = true", "writable = false");
    assert_snapshot!(failure(), @r#"  `a note is kept` failed: step 1, `add`: expected `isError` to be false, with the text "cannot write""#);
    root.edit(SERVER_TOML, "writable = false", "writable = true");

    root.append(SERVER_TOML, "[[check.step]]\ncall.tool = 'reed'\n");
    assert_snapshot!(failure(), @"  `its tools are measured` failed: `a note is kept` calls `reed`, which is none of them; did you mean `read`?");

    root.edit(SERVER_SCRIPT, "tool add", "tool read");
    assert_snapshot!(failure(), @"  `its tools are measured` failed: two tools are called `read`");
}

/// The other machine is a Podman with an empty store, which has to pull the image.
#[test]
#[ignore = "needs Podman and a registry"]
fn the_printed_command_installs_the_server_on_another_machine() {
    let stage = Stage::new();
    let root = &stage.root;
    keep_notes(root);
    root.commit();
    let released = stage.release("--engine podman");

    let other = tempfile::tempdir().unwrap();
    let place = other.path().display();
    let settings = [
        (
            "CONTAINERS_STORAGE_CONF",
            format!("[storage]\ndriver='vfs'\ngraphroot='{place}/store'\nrunroot='{place}/run'"),
        ),
        ("CONTAINERS_CONF", format!("[engine]\ntmp_dir='{place}/tmp'")),
    ];
    assert_eq!(released["client_entry"]["mcpServers"]["tiny-server"]["env"], json!({ "AUTHOR": "${AUTHOR}" }));
    let notes = other.path().join("my notes, a:b");
    fs_err::create_dir(&notes).unwrap();
    let there = |program: &str, arguments: Vec<&str>| {
        let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_xtask")).with_file_name("").join(program));
        for (variable, text) in &settings {
            fs_err::write(other.path().join(variable), text).unwrap();
            command.env(variable, other.path().join(variable));
        }
        command.args(arguments).current_dir(&notes).env("XDG_STATE_HOME", other.path()).env("AUTHOR", "Grace");
        command
    };
    let printed = root.ok(&format!("release {} --engine podman", stage.flags())).stdout;
    let line = printed.lines().find_map(|line| line.strip_prefix("on another machine: mcp-runner ")).unwrap();
    let mut install = there("mcp-runner", line.strip_suffix(" URL").unwrap().split(' ').collect());
    let said = root.finish(install.arg(root.path("catalog/catalog.json")));
    assert_eq!(said.code, 0, "{said}");
    let settings: Value = report::files::read_json(&notes.join(".mcp.json")).unwrap();
    let entry = &settings["mcpServers"]["tiny-server"];
    let mut command = there(
        entry["command"].as_str().unwrap(),
        entry["args"].as_array().unwrap().iter().flat_map(Value::as_str).collect(),
    );
    let mut client = Client::start(&mut command, Options::default()).unwrap();
    client.initialize().unwrap();
    client.call_tool("add", json!({ "words": "bread" })).unwrap();
    client.close().unwrap();
    assert_eq!(fs_err::read_to_string(notes.join("2")).unwrap(), "bread by Grace\n");

    let listing = root.read_json(released["server_json"].as_str().unwrap());
    let package = &listing["packages"][0];
    assert_eq!((&listing["name"], &package["identifier"]), (&json!("example.acme/notes"), &released["reference"]));
    // VS Code asks only for a variable that has a description.
    let author =
        json!({ "name": "AUTHOR", "description": "The value of AUTHOR", "isRequired": true, "isSecret": true });
    assert_eq!(package["environmentVariables"], json!([author]));
    let config: Value = serde_json::from_str(&stage.tool("crane config @/tiny-server:1-v1")).unwrap();
    assert_eq!(config["config"]["Labels"]["io.modelcontextprotocol.server.name"], listing["name"]);

    let promoted = root.json(&format!("promote {SERVER} --registry {}/live --allow-unscanned", stage.host));
    let listing = root.read_json(promoted["server_json"].as_str().unwrap());
    assert_eq!(listing["packages"][0]["identifier"], promoted["reference"]);
}
