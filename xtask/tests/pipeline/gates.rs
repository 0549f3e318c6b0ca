//! Each gate refuses, and the catalog stays as it was: [`Root::refused`] compares every file of it.

use insta::assert_snapshot;
use names::Digest;
use serde_json::json;

use crate::root::{BASE, BASE_SCRIPT, Root, SERVER, SERVER_SCRIPT, SERVER_TOML};

const EVIDENCE: &str = "out/tiny-server/1/acceptance.json";

/// A root whose server gives a digest that has no record yet.
fn changed() -> Root {
    let root = Root::released();
    root.append(SERVER_SCRIPT, "# Changed.\n");
    root
}

fn release_with_server(before_serving: &str) -> (Root, String) {
    let root = Root::released();
    root.edit(SERVER_SCRIPT, "set -eu", before_serving);
    let said = root.refused("release").to_string();
    (root, said)
}

fn blob(folder: &str, digest: &serde_json::Value) -> String {
    format!("{folder}/{}", digest.as_str().unwrap().replace(':', "/"))
}

#[test]
#[ignore = "needs an engine"]
fn one_byte_in_the_upstream_lock_the_patch_or_the_effective_lock() {
    let refusal = |document: &str| {
        let root = Root::released();
        root.borrow_lock("serena");
        root.require_lock("serena");
        root.change_one_byte(&format!("locks/serena/{document}"));
        root.refused("release")
    };
    assert_snapshot!(refusal("upstream.uv.lock"), @r"
    exit 1
    error: lock `serena`: `upstream.uv.lock` has changed: expected `sha256:[A]`, found `sha256:[B]`
    hint: restore it from git, or run `cargo xtask lock update serena` if the change is meant
    ");
    assert_snapshot!(refusal("dependencies.patch"), @r"
    exit 1
    error: lock `serena`: `dependencies.patch` has changed: expected `sha256:[A]`, found `sha256:[B]`
    hint: restore it from git, or run `cargo xtask lock update serena` if the change is meant
    ");
    assert_snapshot!(refusal("effective.uv.lock"), @r"
    exit 1
    error: lock `serena`: `effective.uv.lock` has changed: expected `sha256:[A]`, found `sha256:[B]`
    hint: restore it from git, or run `cargo xtask lock update serena` if the change is meant
    ");
}

#[test]
#[ignore = "needs an engine"]
fn one_byte_in_a_stored_download() {
    let root = Root::released();
    let (path, locked) = root.files("cache/store").pop_first().unwrap();
    root.change_one_byte(path.to_str().unwrap());
    let found = Digest::of_file(&path).unwrap();
    root.append(BASE_SCRIPT, "# Build again.\n");
    let said = root.refused("release");
    assert_eq!(said.code, 1);
    assert!(said.stderr.contains(&format!(".deb` has changed: expected `{locked}`, found `{found}`")), "{said}");
    root.ok("release");
}

#[test]
#[ignore = "needs an engine"]
fn one_byte_in_a_built_layer() {
    let root = changed();
    let layer = blob("cache/blobs", &root.json("build")["metrics"]["layers"][1]["digest"]);
    root.change_one_byte(&layer);
    assert_snapshot!(root.refused("verify"), @r"
    exit 1
    error: the stored layer has changed: expected `sha256:[A]`, found `sha256:[B]`
    hint: it was moved to `[ROOT]/cache/damaged/sha256-[A]`; run the command again to replace it
    ");
    root.ok("release");

    root.append(SERVER_SCRIPT, "# Again.\n");
    let layer = blob("cache/blobs", &root.json("build")["metrics"]["layers"][1]["digest"]);
    root.ok("verify");
    root.change_one_byte(&layer);
    assert_snapshot!(root.refused("publish"), @r"
    exit 1
    error: the stored layer has changed: expected `sha256:[A]`, found `sha256:[B]`
    hint: it was moved to `[ROOT]/cache/damaged/sha256-[A]`; run the command again to replace it
    ");
}

#[test]
#[ignore = "needs an engine"]
fn one_byte_in_a_published_layer() {
    let root = changed();
    let layer = blob("catalog/local/oci/blobs", &root.json("build")["metrics"]["layers"][0]["digest"]);
    root.ok("verify");
    root.change_one_byte(&layer);
    let before = (root.files("catalog/local/records"), root.read("catalog/local/catalog.json"));
    assert_snapshot!(root.run("publish"), @r"
    exit 1
    error: the stored layer has changed: expected `sha256:[A]`, found `sha256:[B]`
    hint: it was moved to `[ROOT]/catalog/local/oci/damaged/sha256-[A]`; run the command again to replace it
    ");
    assert_eq!((root.files("catalog/local/records"), root.read("catalog/local/catalog.json")), before);
    assert_snapshot!(root.refused("catalog check"), @r"
    exit 1
    error: the catalog is not consistent
      `tiny-base/1` 1.0.0: the layout lacks some of its files
      `tiny-server/1` 1.0.0: the layout lacks some of its files
    hint: `cargo xtask catalog generate` rewrites the generated files, `cargo xtask release` restores the layout, and git has the tracked records
    ");
    root.ok("publish");
    root.ok("catalog check");
}

#[test]
#[ignore = "needs an engine"]
fn a_parent_that_the_catalog_does_not_accept() {
    let root = changed();
    let refusal = |parent: &str| {
        let said = root.refused(&format!("release --parent {parent}"));
        assert_eq!(said.progress(), [""; 0], "no work may start");
        said
    };
    let accepted = root.lookup(BASE);
    assert_snapshot!(refusal("localhost/tiny-base:1-v1.0.0"), @r"
    exit 2
    error: `localhost/tiny-base:1-v1.0.0` is not pinned by digest, and a tag can move
    hint: give `REPOSITORY@sha256:…`, as `cargo xtask catalog lookup IMAGE` prints it
    ");
    assert_snapshot!(refusal(&format!("localhost/tiny-base@{}", Digest::of("unknown"))), @r"
    exit 1
    error: `localhost/tiny-base@sha256:[A]` is not an accepted release of `tiny-base/1`
    hint: `cargo xtask catalog lookup tiny-base/1` prints one that is
    ");
    assert_snapshot!(refusal(&root.lookup(SERVER)), @r"
    exit 1
    error: `localhost/tiny-server@sha256:[A]` is not an accepted release of `tiny-base/1`
    hint: `cargo xtask catalog lookup tiny-base/1` prints one that is
    ");
    root.ok(&format!("build --parent {accepted}"));
    root.withdraw(BASE);
    assert_snapshot!(refusal(&accepted), @r"
    exit 1
    error: `localhost/tiny-base@sha256:[A]` was withdrawn: it has a fault
    hint: `cargo xtask catalog lookup tiny-base/1` prints the accepted release
    ");
    assert_snapshot!(root.refused("verify"), @r"
    exit 1
    error: `localhost/tiny-base@sha256:[A]` was withdrawn: it has a fault
    hint: `cargo xtask catalog lookup tiny-base/1` prints the accepted release
    ");
}

#[test]
#[ignore = "needs an engine"]
fn a_withdrawn_digest_is_not_released_again() {
    let root = Root::released();
    root.withdraw(SERVER);
    assert_snapshot!(root.refused("release"), @r"
    exit 1
    error: `localhost/tiny-server@sha256:[A]` was withdrawn: it has a fault
    hint: these inputs give the withdrawn bytes again; change what caused the withdrawal
    ");
    assert_snapshot!(root.refused("catalog lookup tiny-server/1"), @r"
    exit 1
    error: no accepted release of `tiny-server/1`
    hint: 1.0.0 is withdrawn; change the image, then run `cargo xtask release tiny-server/1`
    ");
}

#[test]
#[ignore = "needs an engine"]
fn an_inventory_that_differs_from_the_lock() {
    let root = Root::released();
    let locked = root.json("catalog show tiny-base/1")["inventory"]["packages"][0]["version"].take();
    root.append(BASE_SCRIPT, "sed -i 's/^Version: .*/Version: 0.1/' /out/var/lib/dpkg/status\n");
    root.edit("images/base/image.toml", "expect = \"/usr/bin/busybox\"", "expect = \"dash\"");
    assert_snapshot!(root.refused("release").to_string().replace(locked.as_str().unwrap(), "[LOCKED]"), @r"
    exit 1
    error: parent `tiny-base/1`: the image is not what its locks and image.toml say
      locked, and not installed: `debian:busybox-static [LOCKED]`
      installed, and not locked: `debian:busybox-static 0.1`
      fact `shell`: expected `dash`, found `/usr/bin/busybox`
    hint: `[ROOT]/out/tiny-base/1/inventory.json` has what was measured; correct the component, its locks or image.toml
    ");
}

#[test]
#[ignore = "needs an engine"]
fn a_failed_check_which_leaves_evidence_that_publish_refuses() {
    let root = Root::released();
    root.edit(SERVER_SCRIPT, "hello", "goodbye");
    assert_snapshot!(root.refused("release"), @r#"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `it greets` failed: expected "hello, world", found "goodbye, world"
    hint: `[ROOT]/out/tiny-server/1/acceptance.json` has the MCP transcript
    "#);
    let evidence = root.read_json(EVIDENCE);
    assert_eq!(evidence["digest"], root.read_json("out/tiny-server/1/candidate.json")["digest"]);
    assert_eq!([&evidence["checks"][0]["status"], &evidence["checks"][1]["status"]], ["passed", "failed"]);
    let is_answer = |line: &serde_json::Value| line["message"]["result"]["content"][0]["text"] == "goodbye, world";
    assert!(evidence["transcript"].as_array().unwrap().iter().any(is_answer), "{evidence}");
    assert_snapshot!(root.refused("publish"), @r#"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `it greets` failed: expected "hello, world", found "goodbye, world"
    hint: run `cargo xtask verify tiny-server/1`
    "#);
}

#[test]
#[ignore = "needs an engine"]
fn forged_evidence_since_the_published_copy_must_pass_too() {
    let root = Root::released();
    root.edit(SERVER_SCRIPT, "hello", "goodbye");
    root.refused("release");
    root.edit(EVIDENCE, "\"failed\"", "\"passed\"");
    let before = (root.files("catalog/local/records"), root.read("catalog/local/oci/index.json"));
    assert_snapshot!(root.run("publish"), @r#"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `it greets` failed: expected "hello, world", found "goodbye, world"
    hint: `[ROOT]/out/tiny-server/1/acceptance.json` has the MCP transcript
    "#);
    assert_eq!((root.files("catalog/local/records"), root.read("catalog/local/oci/index.json")), before);
}

#[test]
#[ignore = "needs an engine"]
fn a_child_that_breaks_its_parents_check() {
    let root = Root::released();
    root.append(SERVER_TOML, "[config.env]\nPATH = '/broken:/usr/bin'\n");
    root.write("images/server/server/sh", "#!/usr/bin/sh\n[ \"$1\" = -c ] || exec /usr/bin/sh \"$@\"\n");
    root.edit("images/server/server/Dockerfile", "RUN", "COPY --chmod=755 sh /out/broken/\nRUN");
    assert_snapshot!(root.refused("release"), @r#"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `the shell counts` failed: expected "42\n", found ""
    hint: `[ROOT]/out/tiny-server/1/acceptance.json` has the MCP transcript
    "#);
}

#[test]
#[ignore = "needs an engine"]
fn evidence_for_another_digest_or_other_checks_or_none() {
    let root = changed();
    assert_snapshot!(root.refused("publish"), @r"
    exit 1
    error: the inputs of `tiny-server/1` have changed since its candidate was built
    hint: run `cargo xtask build tiny-server/1`
    ");
    root.ok("build");
    assert_snapshot!(root.refused("publish"), @r"
    exit 1
    error: the evidence is for another digest: expected `sha256:[A]`, found `sha256:[B]`
    hint: run `cargo xtask verify tiny-server/1`
    ");
    root.ok("verify");
    root.edit(SERVER_TOML, "it greets", "it still greets");
    assert_snapshot!(root.refused("publish"), @r"
    exit 1
    error: the evidence is from other checks: expected `sha256:[A]`, found `sha256:[B]`
    hint: run `cargo xtask verify tiny-server/1`
    ");
    fs_err::remove_file(root.path(EVIDENCE)).unwrap();
    assert_snapshot!(root.refused("publish"), @r"
    exit 1
    error: the candidate of `tiny-server/1` has not been verified
    hint: run `cargo xtask verify tiny-server/1`
    ");
}

#[test]
#[ignore = "needs an engine"]
fn a_released_digest_that_no_longer_passes_its_checks() {
    let root = Root::released();
    root.edit(SERVER_TOML, "hello, world", "hello, moon");
    assert_snapshot!(root.refused("release"), @r#"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `it greets` failed: expected "hello, moon", found "hello, world"
    hint: `[ROOT]/out/tiny-server/1/acceptance.json` has the MCP transcript
    "#);
}

#[test]
#[ignore = "needs an engine"]
fn a_server_that_prints_a_banner() {
    assert_snapshot!(release_with_server("echo 'Tiny 1.0 is ready'").1, @r"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `it greets` failed: the server wrote a line on stdout that is not a JSON-RPC message: `Tiny 1.0 is ready`
    hint: `[ROOT]/out/tiny-server/1/acceptance.json` has the MCP transcript
    ");
}

#[test]
#[ignore = "needs an engine"]
fn a_server_that_dies() {
    let (root, said) = release_with_server("read -r _; echo 'out of luck' >&2; exit 9");
    assert_snapshot!(said, @r"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `it greets` failed: the server ended before it answered `initialize` (exit status: 9)
        | out of luck
    hint: `[ROOT]/out/tiny-server/1/acceptance.json` has the MCP transcript
    ");
    let last_words = json!({ "session": "it greets", "direction": "stderr", "message": "out of luck" });
    assert_eq!(root.read_json(EVIDENCE)["transcript"].as_array().unwrap().last(), Some(&last_words));
}

#[test]
#[ignore = "needs an engine"]
fn a_server_that_hangs() {
    let root = Root::released();
    root.edit(SERVER_SCRIPT, "set -eu", "sleep 3600");
    root.append(SERVER_TOML, "timeout-seconds = 2\n");
    assert_snapshot!(root.refused("release"), @r"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `it greets` failed: the server did not answer `initialize` within 2 s
    hint: `[ROOT]/out/tiny-server/1/acceptance.json` has the MCP transcript
    ");
}

#[test]
#[ignore = "needs an engine"]
fn an_acceptance_program_that_crashes_says_nothing_or_skips_a_check() {
    let root = changed();
    root.append(SERVER_TOML, "[acceptance]\ncommand = ['sh', 'accept.sh']\nsources = ['accept.sh']\n");
    let refusal = |status: &str, end: &str| {
        let check = json!({ "check": { "name": "own", "status": status, "seconds": 0 } });
        root.write(
            "accept.sh",
            format!("{}\n{end}", if status.is_empty() { String::new() } else { format!("echo '{check}'") }),
        );
        root.refused("release")
    };
    assert_snapshot!(refusal("passed", "exit 5"), @r"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `sh accept.sh` failed: it ended with exit status: 5
    hint: `[ROOT]/out/tiny-server/1/acceptance.json` has the MCP transcript
    ");
    assert_snapshot!(refusal("", ""), @r"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `sh accept.sh` failed: it reported no check
    hint: `[ROOT]/out/tiny-server/1/acceptance.json` has the MCP transcript
    ");
    assert_snapshot!(refusal("not_run", ""), @r"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `own` was not run: no reason given
    hint: `[ROOT]/out/tiny-server/1/acceptance.json` has the MCP transcript
    ");
}

#[test]
#[ignore = "needs an engine"]
fn a_build_step_sees_no_network() {
    let root = Root::released();
    let step = r#"RUN ["sh", "-c", "echo interfaces: $(ip -o link show up | cut -d: -f2); exit 1"]"#;
    root.edit("images/server/server/Dockerfile", "RUN", &format!("{step}\nRUN"));
    let said = root.refused("release");
    assert!(said.stderr.lines().any(|line| line.ends_with(" interfaces: lo")), "{said}");
}
