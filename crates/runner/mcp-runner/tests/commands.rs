//! The commands up to the start of a container. The pipeline's tests cover real registries and engines.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use catalog::Tool;
use insta::assert_snapshot;
use names::Digest;
use serde_json::{Value, json};

/// A home folder with a project, a catalog, and an engine that has no image.
struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        let tools = json!([{ "name": "add", "description": "Adds a\u{1b}[2J memo\nAt length.", "inputSchema": {} }]);
        let digest = Tool::digest_of(&serde_json::from_value::<Vec<Tool>>(tools.clone()).unwrap());
        let entry = |image: &str, version: &str, state: &str, server: Value| {
            let name = format!("{image}{version}");
            json!({
                "image": image, "version": version, "reference": format!("host.invalid/a@{}", Digest::of(name)),
                "config_digest": Digest::of(""), "platform": "linux/amd64", "capabilities": [],
                "published": { "kind": "registry" }, "lifecycle": { "state": state, "reason": "" },
                "server": server, "tools": image.starts_with("notes").then_some(digest),
            })
        };
        let notes = json!({
            "description": "Keeps notes",
            "mount": [{ "target": "/workspace" }, { "target": "/data", "writable": true, "description": "The notes" }],
            "variables": { "MOOD": {}, "TOKEN": { "required": true, "secret": true } },
        });
        let releases = [
            entry("base/1", "1.0.0", "accepted", Value::Null),
            entry("notes/1", "1.9.0", "accepted", notes.clone()),
            entry("notes/1", "1.10.0", "accepted", notes.clone()),
            entry("notes/1", "1.11.0", "withdrawn", notes),
            entry("time/1", "1.0.0", "accepted", json!({ "network": true })),
            entry("time/2", "1.0.0", "accepted", json!({ "mount": [{ "target": "/etc" }] })),
        ];
        home.write(
            "catalog.json",
            &json!({ "format": 1, "releases": releases, "tools": { digest.to_string(): tools } }).to_string(),
        );
        home.write("project/notes/1", "");
        home.write(".ssh/key", "");
        home.write("bin/podman", "#!/bin/sh\n[ \"$1\" = images ] || [ \"$2\" = images ]\n");
        std::fs::set_permissions(home.path("bin/podman"), PermissionsExt::from_mode(0o755)).unwrap();
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        report::files::write(&self.path(name), text).unwrap();
    }

    /// Leading `NAME=VALUE` words are its environment.
    fn run(&self, line: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-runner"));
        command.env_clear().env("HOME", self.path("")).env("PATH", self.path("bin")).current_dir(self.path("project"));
        let is_variable = |word: &&str| word.starts_with(char::is_uppercase);
        command.envs(line.split(' ').take_while(is_variable).filter_map(|word| word.split_once('=')));
        let output = command
            .args(line.split(' ').skip_while(is_variable))
            .args(["--catalog", "../catalog.json"])
            .output()
            .unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let said = said.replace(self.0.path().canonicalize().unwrap().to_str().unwrap(), "[HOME]");
        format!("exit {}\n{}", output.status.code().unwrap(), said.replace(&Digest::of("notes/11.10.0").hex(), "[HEX]"))
    }
}

#[test]
fn list_has_the_newest_accepted_release_of_each_server_and_finds_a_word_in_its_tools() {
    let home = Home::new();
    assert_snapshot!(home.run("list"), @r"
    exit 0
    notes/1  1.10.0    Keeps notes
    time/1   1.0.0
    time/2   1.0.0
    ");
    for word in ["NOTES", "keeps", "memo"] {
        assert_eq!(home.run(&format!("list {word}")), "exit 0\nnotes/1  1.10.0    Keeps notes\n");
    }
    assert!(home.run("list base --json").starts_with("exit 0\n{\"ok\":true,\"servers\":[]}\n"));
}

#[test]
fn show_says_what_a_server_gets_and_obeys_no_escape_code() {
    assert_snapshot!(Home::new().run("show notes"), @r"
    exit 0
    notes/1 1.10.0
    Keeps notes
    digest: host.invalid/a@sha256:[HEX]
    proof:  unsigned
    versions: 1.9.0, 1.10.0, 1.11.0 (withdrawn)
    it gets:
      no network
      a read-only folder at /workspace
      a writable folder at /data: The notes
      the optional variable MOOD
      the required secret TOKEN
    tools:
      add: Adds a [2J memo
    ");
}

#[test]
fn nothing_starts_without_its_name_folders_and_variables() {
    let home = Home::new();
    let lines = [
        "run note",
        "run time",
        "run base",
        "run time/2",
        "run time/1 notes",
        "run notes",
        "run notes --mount /dat=notes",
        "run notes --mount /data=absent",
        "run notes .. --mount /data=notes",
        "MOUNT_DATA=../.ssh run notes",
        "TOKEN= run notes --mount /data=notes",
        "TOKEN=${TOKEN} doctor notes --json --mount /data=notes --offline",
        "TOKEN=a run notes --mount /data=notes",
    ];
    assert_snapshot!(lines.map(|line| home.run(line)).concat(), @r#"
    exit 1
    error: no accepted release of `note`
    hint: did you mean `notes/1`?
    exit 2
    error: `time` has several lines that suit
    hint: name one of `time/1`, `time/2`
    exit 1
    error: the catalog does not say that `base/1` is an MCP server
    hint: its publisher must give it a `[server]`, or for an older catalog run `xtask catalog generate`
    exit 1
    error: the catalog's entry of `host.invalid/a@sha256:ed3f873ef849cfe883e783081620cbaa4ff21bf048388d985362952c227713aa` is damaged: a mount at `/etc` would hide the image's own files
    exit 2
    error: `time/1` takes no folder
    hint: leave it out
    exit 2
    error: the server needs a folder for `/data`
    hint: name one with `--mount /data=DIR`
    exit 2
    error: unknown mount `/dat`
    hint: did you mean `/data`?
    exit 2
    error: the mount `absent` is not a folder
    hint: create it, or name one with `--mount /data=DIR`
    exit 2
    error: the folder `[HOME]` is private
    hint: a home folder, its keys and an engine's socket are never mounted; name one with `--mount /workspace=DIR`
    exit 2
    error: the folder `[HOME]/.ssh` is private
    hint: a home folder, its keys and an engine's socket are never mounted; name one with `--mount /data=DIR`
    exit 2
    error: the server needs `TOKEN`, which is not set
    hint: set it where your MCP client is started; `mcp-runner show` describes each variable
    exit 2
    {"ok":false,"kind":"usage","error":"the server needs `TOKEN`, which is not set","hint":"set it where your MCP client is started; `mcp-runner show` describes each variable","passed":{"release":"notes/1 1.10.0"}}
    error: the server needs `TOKEN`, which is not set
    hint: set it where your MCP client is started; `mcp-runner show` describes each variable
    exit 3
    error: `podman` does not have the image `host.invalid/a@sha256:[HEX]`
    hint: run `mcp-runner pull notes --catalog [HOME]/project/../catalog.json --image sha256:[HEX]`
    "#);
}

#[test]
fn an_entry_names_variables_and_has_no_value() {
    let home = Home::new();
    let config = |client: &str| home.run(&format!("TOKEN=hidden MOUNT_DATA=notes config {client} notes"));
    for (client, expected) in [
        ("codex", "\"MOOD\", \"TOKEN\"]"),
        ("cursor", r#""TOKEN": "${env:TOKEN}""#),
        ("gemini", r#""MOOD": "${MOOD}""#),
        ("json", r#""TOKEN": "${TOKEN}""#),
        ("vscode", "\"notes/1\",\n        \"${workspaceFolder}\""),
        ("zed", "\"--mount=/data=[HOME]/project/notes\""),
    ] {
        let said = config(client);
        assert!(said.contains(expected) && !said.contains("hidden"), "{said}");
    }
}

#[test]
fn install_replaces_no_entry_of_anothers() {
    let home = Home::new();
    let theirs = r#"{ "mcpServers": { "time": { "command": "uvx", "args": ["mcp-server-time"] } } }"#;
    home.write("project/.mcp.json", theirs);
    assert_snapshot!(home.run("install claude-code time/1"), @r"
    exit 2
    error: the client has an entry `time` that starts something else
    hint: give this one another name with `--as NAME`, or remove that entry; nothing was changed
    ");
    assert_eq!(std::fs::read_to_string(home.path("project/.mcp.json")).unwrap(), theirs);
}

#[test]
fn a_version_names_a_release_and_a_networked_server_finds_the_systems_tools() {
    let home = Home::new();
    assert!(home.run("show notes@1.9.0").starts_with("exit 0\nnotes/1 1.9.0\n"));
    assert!(home.run("show notes@1.11.0").contains("was withdrawn"));
    assert!(home.run("show notes@2").contains("`notes` has no version `2`"));
    assert!(home.run("config zed time/1").contains(":/usr/sbin:/sbin"));
    assert!(home.run("show --json").starts_with("exit 2\n{\"ok\":false,\"kind\":\"usage\""));
    assert!(home.run("config codex time/1 --as a+b").contains("use letters"));
}
