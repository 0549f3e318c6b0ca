//! Lookup, lifecycle, and the commands that compare, report and clean up.

use insta::assert_snapshot;
use serde_json::json;

use crate::root::{BASE, BASE_SCRIPT, Root, SERVER, SERVER_SCRIPT, SERVER_TOML, checkout};
use crate::server::{Server, response};
use crate::stage::Stage;

fn digest(version: &str) -> names::Digest {
    names::Digest::of(version)
}

#[test]
fn lookup_selects_from_an_address_and_never_swaps_a_pin() {
    let entry = |image: &str, version: &str, capability: &str, state: &str| {
        json!({
            "image": image, "version": version, "reference": format!("host.invalid/{version}@{}", digest(version)),
            "config_digest": digest(""), "platform": "linux/amd64", "capabilities": [capability],
            "published": { "kind": "registry" }, "lifecycle": { "state": state, "reason": "too old" },
        })
    };
    let releases = [
        entry("a/x", "1.0.0", "old", "withdrawn"),
        entry("a/x", "1.9.0", "old", "accepted"),
        entry("a/x", "1.10.0", "new", "accepted"),
        entry("a/x", "2.0.0", "new", "accepted"),
        entry("a/x", "2.1.0", "new", "deprecated"),
        entry("a/y", "3.0.0", "other", "accepted"),
    ];
    let server = Server::start(move |request, _| match request.target() {
        "/large" => response(200, " ".repeat(17 << 20)),
        _ => response(200, json!({ "format": 1, "releases": releases }).to_string()),
    });
    let root = Root::new();
    let lookup = |path: &str, flags: &str| {
        let mut command = root.command(&format!("catalog lookup --catalog http://{}/{path} {flags}", server.address));
        root.finish(command.current_dir("/")).to_string().replace(&server.address, "[SERVER]")
    };
    let cases =
        ["a/x", "a/x --version ^1", "a/x --capability old", "a --capability other", "a", "a/x --platform linux/arm64"];
    let pins = ["1.9.0", "2.1.0", "1.0.0", "3.0.0", "9.9.9"].map(|version| format!("a/x --pin {}", digest(version)));
    let more = [
        format!("a/x --version ^2 --pin {}", digest("1.9.0")),
        format!("a/x --pin host.invalid/b@{}", digest("1.9.0")),
    ];
    let all = cases.into_iter().chain(pins.iter().chain(&more).map(String::as_str));
    assert_snapshot!(all.map(|flags| lookup("", flags).replacen('\n', ": ", 1)).collect::<Vec<_>>().join("\n"), @r"
    exit 0: host.invalid/2.0.0@sha256:[A]
    exit 0: host.invalid/1.10.0@sha256:[A]
    exit 0: host.invalid/1.9.0@sha256:[A]
    exit 0: host.invalid/3.0.0@sha256:[A]
    exit 2: error: `a` has several lines that suit
    hint: name one of `a/x`, `a/y`, or add a `--capability`
    exit 1: error: no accepted release of `a/x` suits; the newest is for `linux/amd64`
    hint: `cargo xtask catalog list` shows the releases
    exit 0: host.invalid/1.9.0@sha256:[A]
    exit 0: host.invalid/2.1.0@sha256:[A]
    warning: `host.invalid/2.1.0@sha256:[A]` is deprecated: too old
    exit 1: error: `host.invalid/1.0.0@sha256:[A]` was withdrawn: too old
    hint: `cargo xtask catalog lookup a/x` prints the accepted release
    exit 1: error: the pin `sha256:[A]` is a release of `a/y`
    hint: leave the pin out to see the accepted release, and pin that if you want it
    exit 1: error: the pin `sha256:[A]` has no record
    hint: leave the pin out to see the accepted release, and pin that if you want it
    exit 1: error: the pin `sha256:[A]` is version 1.9.0
    hint: leave the pin out to see the accepted release, and pin that if you want it
    exit 1: error: the pin is in another repository: expected `host.invalid/1.9.0@sha256:[A]`, found `host.invalid/b@sha256:[A]`
    hint: correct it, or pin the digest alone
    ");
    assert_snapshot!(lookup("large", "a/x"), @r"
    exit 1
    error: `http://[SERVER]/large` is larger than 16 MiB
    hint: docs/shipping/publishing.md lists the limits
    ");
}

#[test]
fn the_projects_generated_files_are_current_and_a_stale_one_is_named() {
    let root = Root::new();
    let said = root.finish(root.command("catalog generate --check --root").arg(checkout()));
    assert_eq!(said.code, 0, "{said}");
    root.ok("catalog generate");
    root.append("catalog/README.md", "edited");
    assert_snapshot!(root.refused("catalog generate --check"), @r"
    exit 1
    error: generated files are out of date
      [ROOT]/catalog/README.md
    hint: run `cargo xtask catalog generate`
    ");
    root.write("catalog/records/a/b/1.0.0.json", " ".repeat(17 << 20));
    assert_snapshot!(root.refused("catalog list"), @r"
    exit 1
    error: `[ROOT]/catalog/records/a/b/1.0.0.json` is larger than 16 MiB
    hint: restore the file from git or a backup; the catalog's files are generated
    ");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn retiring_moves_the_alias_names_the_children_and_is_the_only_edit_allowed() {
    let stage = Stage::new();
    let first = stage.release("")["digest"].take();
    let second = stage.release_change()["digest"].take();
    let before = stage.root.commit();
    let alias = || stage.tool("crane digest @/tiny-server:1-v1");

    assert_snapshot!(stage.run("catalog deprecate tiny-server/1@1.0.1 --reason slow --replacement tiny-server/1@1.0.0"), @r"
    exit 0
    `tiny-server/1` 1.0.1 is deprecated: slow; its replacement is `[HOST]/team/tiny-server@sha256:[A]`
    ");
    assert_eq!(alias(), first);
    assert_snapshot!(stage.run("catalog withdraw tiny-server/1@1.0.0 --reason bad --replacement tiny-server/1@1.0.1"), @r"
    exit 1
    error: `tiny-server/1` 1.0.1 cannot replace `tiny-server/1` 1.0.0
    hint: name another accepted release, and a tracked one for a tracked one
    ");
    stage.root.ok("catalog withdraw tiny-server/1@1.0.0 --reason 'a | b'");
    assert_eq!(alias(), second);
    assert_snapshot!(stage.run("catalog deprecate tiny-server/1@1.0.0 --reason milder"), @r"
    exit 1
    error: `tiny-server/1` 1.0.0 is withdrawn: a | b
    hint: a withdrawal is final
    ");
    assert_snapshot!(stage.run("catalog withdraw tiny-base/1@1.0.0 --reason bad"), @r"
    exit 0
    `tiny-base/1` 1.0.0 is withdrawn: bad
    `tiny-server/1` 1.0.1 is built on it, and is deprecated
    `tiny-server/1` 1.0.0 is built on it, and is accepted
    ");
    assert!(stage.root.read("catalog/README.md").contains("| withdrawn: a \\| b |"));
    stage.root.ok(&format!("catalog check --against {before}"));

    stage.root.commit();
    stage.root.edit("catalog/records/tiny-server/1/1.0.0.json", "withdrawn", "accepted");
    stage.root.edit("catalog/records/tiny-server/1/1.0.1.json", "linux/amd64", "linux/arm64");
    stage.root.remove("catalog/records/tiny-base");
    assert_snapshot!(stage.run("catalog check --against HEAD"), @r"
    exit 1
    error: records never change
      `catalog/records/tiny-base/1/1.0.0.json` was deleted
      `catalog/records/tiny-server/1/1.0.0.json` went back from withdrawn to accepted
      `catalog/records/tiny-server/1/1.0.1.json` has another `platform`
    hint: restore them from git; `cargo xtask catalog withdraw` takes a release back
    ");
    assert_snapshot!(stage.run("catalog check --against absent"), @r"
    exit 2
    error: git has no commit `absent`
    hint: check the name; a shallow clone needs to fetch it
    ");
}

#[test]
#[ignore = "needs an engine"]
fn status_says_why_and_diff_says_what() {
    let root = Root::released();
    let status = || root.run_without_engine("status --offline");
    assert_snapshot!(status(), @r"
    exit 0
    tiny-base/1 1.0.0 is current
    tiny-server/1 1.0.0 is current
    ");
    root.edit(SERVER_TOML, "it greets", "it waves");
    assert_snapshot!(status(), @r"
    exit 0
    tiny-base/1 1.0.0 is current
    tiny-server/1 1.0.0 is stale
      its checks have changed
    ");
    root.append(SERVER_SCRIPT, "#\n");
    root.append(BASE_SCRIPT, "printf '\\nPackage: own\\nVersion: 2\\n' >>/out/var/lib/dpkg/status\n");
    root.edit(
        "images/base/image.toml",
        "[inventory.facts]",
        "[inventory]\nown-packages = ['debian:own']\n[inventory.facts]",
    );
    assert_snapshot!(status(), @r"
    exit 0
    tiny-base/1 1.0.0 is stale
      the component `root` has changed
    tiny-server/1 1.0.0 is stale
      its parent `tiny-base/1` is stale
      the component `server` has changed
    ");
    root.ok(&format!("release {BASE}"));
    assert_snapshot!(status(), @r"
    exit 0
    tiny-base/1 1.0.1 is current
    tiny-server/1 1.0.0 is stale
      its parent `tiny-base/1` is now 1.0.1
      the component `server` has changed
    ");

    root.ok("build");
    let difference = root.json("diff tiny-server/1 tiny-server/1@candidate");
    assert_eq!(difference["packages"], json!([{ "name": "debian:own", "from": null, "to": "2" }]));
    let growth = |change: &serde_json::Value| {
        (change["name"].clone(), change["to"].as_u64().unwrap() - change["from"].as_u64().unwrap())
    };
    let sizes: Vec<_> = difference["sizes"].as_array().unwrap().iter().map(growth).collect();
    assert_eq!(json!(sizes), json!([["root", 25], ["server", 2], ["the whole image", 27]]));
    assert_snapshot!(root.run("diff tiny-server/1 tiny-server/1@1.0.0"), @r"
    exit 0
    from sha256:[A]
    to   sha256:[A]
    packages: no change
    facts: no change
    sizes: no change
    findings:
      not compared, since one of the two was not scanned; give `--advisories`
    note: `tiny-server/1` 1.0.0 is a local release, which exists on this machine only
    ");
}

#[test]
#[ignore = "needs an engine"]
fn gc_frees_abandoned_builds_and_keeps_what_a_record_needs() {
    let root = Root::released();
    let script = root.read(SERVER_SCRIPT);
    root.append(SERVER_SCRIPT, &format!("# Abandoned in {}.\n", root.path("").display()));
    let abandoned = root.json("build")["digest"].as_str().unwrap()[7..].to_owned();
    root.write(SERVER_SCRIPT, script);
    root.ok("build");
    // The lock moves on, and the released parent still needs the old file.
    let lock = root.read("locks/busybox/lock.toml");
    root.write(
        "locks/busybox/lock.toml",
        lock.replace(&lock[lock.rfind("sha256:").unwrap()..][..71], &digest("newer").to_string()),
    );

    let before = (root.files("cache"), root.files("catalog"));
    let planned = root.json("gc --dry-run");
    assert_eq!((root.files("cache"), root.files("catalog")), before);
    assert_eq!(
        (root.json("gc"), &planned["engine_images"]),
        (planned.clone(), &json!([format!("localhost/tiny-server:{abandoned}")]))
    );
    assert_eq!((root.files("catalog"), root.files("cache/store").len()), (before.1, 1));
    assert!(!root.path(&format!("cache/blobs/sha256/{abandoned}")).exists());
    assert_eq!(root.json("gc")["files"], 0);

    root.write("locks/busybox/lock.toml", lock);
    assert_eq!(root.run_without_engine(&format!("build {SERVER} --offline")).code, 0);
    root.ok("reproduce tiny-base/1 --offline");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn the_benchmark_gives_its_rows() {
    let root = Root::released();
    root.share_tools();
    ["test-registry", "test-tools"].into_iter().for_each(|lock| root.borrow_lock(lock));
    let rows = root.json("bench pipeline --runs 1");
    for row in rows.as_array().unwrap() {
        let [ours, baseline, ratio, target] =
            ["ours", "baseline", "ratio", "target"].map(|key| row[key].as_f64().unwrap());
        assert_eq!((ratio, &row["met"]), (baseline / ours, &json!(ratio >= target)));
    }
    assert_eq!(rows[2]["ours"], 1.0, "one layer is sent after the edit");
}
