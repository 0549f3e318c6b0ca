//! From sources to a record, when all goes well.

use std::io::Write;
use std::process::{Command, Stdio};

use insta::assert_snapshot;
use names::Digest;
use serde_json::{Value, json};

use crate::root::{BASE, BASE_SCRIPT, Root, SERVER, SERVER_SCRIPT, SERVER_TOML};

fn published(root: &Root, digest: &Value) -> Value {
    let path = format!("catalog/local/oci/blobs/{}", digest.as_str().unwrap().replace(':', "/"));
    assert_eq!(Digest::of(root.read(&path)).to_string(), *digest);
    root.read_json(&path)
}

fn cache_misses(root: &Root) -> Value {
    root.json("build")["metrics"]["cache_misses"].take()
}

#[test]
#[ignore = "needs an engine"]
fn a_first_release_makes_the_parent_and_a_child_on_its_very_layers() {
    let root = Root::fetched();
    let said = root.ok("release --offline");
    let announcement = "no accepted release of `tiny-base/1` has today's inputs; releasing it locally first";
    assert!(said.progress().contains(&announcement), "{}", said.stderr);
    assert_snapshot!(root.run("catalog list"), @r"
    exit 0
    tiny-base/1              1.0.0    accepted   local   localhost/tiny-base@sha256:[A]
    tiny-server/1            1.0.0    accepted   local   localhost/tiny-server@sha256:[B]
    ");
    assert_snapshot!(root.run("catalog lookup tiny-server/1"), @r"
    exit 0
    localhost/tiny-server@sha256:[A]
    note: `tiny-server/1` 1.0.0 is a local release, which exists on this machine only
    ");
    assert_snapshot!(root.run("catalog check"), @r"
    exit 0
    the catalog is consistent, with 2 records
    ");

    let [parent, child] = [BASE, SERVER].map(|image| root.json(&format!("catalog show {image}")));
    assert_eq!(child["parent"], root.lookup(BASE));
    let [lower, upper] = [&parent, &child].map(|record| published(&root, &record["manifest_digest"]));
    assert_eq!(upper["layers"].as_array().unwrap()[..1], lower["layers"].as_array().unwrap()[..]);
    assert_eq!(upper["annotations"], json!({ "org.opencontainers.image.base.digest": parent["manifest_digest"] }));
    assert_eq!(published(&root, &child["config_digest"])["config"]["Env"], json!(["PATH=/usr/bin"]));
    assert_eq!(child["inventory"]["packages"][0]["name"], "busybox-static");
    assert_eq!(child["scan"]["status"], "not_run");
    // The other root lies in another folder, and was built at another time.
    assert_eq!(root.lookup(SERVER), Root::released().lookup(SERVER));
}

#[test]
#[ignore = "needs an engine"]
fn the_printed_command_starts_the_server_from_any_folder() {
    let said = Root::released().ok("release");
    let line = said.stdout.lines().find_map(|line| line.strip_prefix("use it: ")).unwrap();
    let mut server = Command::new("sh");
    server.args(["-c", line]).current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = server.spawn().unwrap();
    writeln!(server.stdin.take().unwrap(), r#"{{"id":1,"method":"tools/call","whom":"you"}}"#).unwrap();
    let reply: Value = serde_json::from_slice(&server.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(reply["result"]["content"][0]["text"], "hello, you");
}

#[test]
#[ignore = "needs an engine"]
fn the_same_bytes_keep_their_record_and_new_bytes_get_the_next_version() {
    let root = Root::released();
    let release = |flags: &str| {
        let summary = root.json(&format!("release {flags}"));
        (summary["version"].as_str().unwrap().to_owned(), summary["new"].as_bool().unwrap())
    };
    let (before, script) = (root.files("catalog"), root.read(SERVER_SCRIPT));
    assert_eq!(release(""), ("1.0.0".into(), false));
    root.append(BASE_SCRIPT, "# A comment, which gives a new key and the same bytes.\n");
    assert_eq!(release(""), ("1.0.0".into(), false));
    assert_eq!(root.files("catalog"), before);

    for (flags, version) in [("", "1.0.1"), ("--bump minor", "1.1.0"), ("--bump major", "2.0.0")] {
        root.append(SERVER_SCRIPT, "#\n");
        assert_eq!(release(flags), (version.into(), true));
    }
    assert_eq!(root.json("catalog show tiny-server/1")["version"], "2.0.0");
    root.write(SERVER_SCRIPT, script);
    assert_eq!(release(""), ("1.0.0".into(), false));
}

#[test]
#[ignore = "needs an engine"]
fn a_changed_parent_is_released_first_and_an_older_one_can_be_chosen() {
    let root = Root::released();
    let (old_parent, old_child) = (root.lookup(BASE), root.lookup(SERVER));
    root.append(BASE_SCRIPT, "touch /out/new\n");
    root.ok("release");
    assert_snapshot!(root.run("catalog list"), @r"
    exit 0
    tiny-base/1              1.0.0    accepted   local   localhost/tiny-base@sha256:[A]
    tiny-base/1              1.0.1    accepted   local   localhost/tiny-base@sha256:[B]
    tiny-server/1            1.0.0    accepted   local   localhost/tiny-server@sha256:[C]
    tiny-server/1            1.0.1    accepted   local   localhost/tiny-server@sha256:[D]
    ");
    assert_eq!(root.json("catalog show tiny-server/1")["parent"], root.lookup(BASE));
    assert_eq!(root.json(&format!("release --parent {old_parent}"))["reference"], old_child);
}

#[test]
#[ignore = "needs an engine"]
fn what_is_unchanged_needs_no_engine() {
    let root = Root::released();
    let said = root.run_without_engine("build --offline --inventory ../inventory.json");
    assert_eq!(format!("localhost/tiny-server@{}", said.stdout.trim()), root.lookup(SERVER), "{said}");
    let report = root.read_json("inventory.json");
    assert_eq!(report["metrics"]["cache_hits"], json!(["server"]));
    assert_eq!(report["inventory"], root.json("catalog show tiny-server/1")["inventory"]);
}

#[test]
#[ignore = "needs an engine"]
fn a_build_that_fails_keeps_its_finished_components() {
    let root = Root::released();
    root.append(SERVER_TOML, "[[component]]\nname = 'second'\n");
    root.append(SERVER_SCRIPT, "# Built beside the one that fails.\n");
    root.write("images/server/second/Dockerfile", "FROM scratch\nCOPY file /\n");
    assert_eq!(root.refused("build").code, 1);
    root.write("images/server/second/file", "");
    assert_eq!(cache_misses(&root), json!(["second"]));
    assert_eq!(cache_misses(&root), json!([]));
}

#[test]
#[ignore = "needs an engine"]
fn two_releases_at_once_write_one_record() {
    let root = Root::released();
    root.append(SERVER_SCRIPT, "# Twice at once.\n");
    let summaries = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| root.json("release"))).map(|thread| thread.join().unwrap())
    });
    assert_eq!(summaries.iter().filter(|summary| summary["new"] == true).count(), 1);
    assert_snapshot!(root.run("catalog check"), @r"
    exit 0
    the catalog is consistent, with 3 records
    ");
}

#[test]
#[ignore = "needs an engine"]
fn a_release_restores_a_lost_layout_and_a_tag_names_the_candidate() {
    let root = Root::released();
    root.remove("catalog/local/oci");
    assert_snapshot!(root.refused("catalog check"), @r"
    exit 1
    error: the catalog is not consistent
      `tiny-base/1` 1.0.0: the layout lacks some of its files
      `tiny-server/1` 1.0.0: the layout lacks some of its files
    hint: `cargo xtask catalog generate` rewrites the generated files, `cargo xtask release` restores the layout, and git has the tracked records
    ");
    let tag = format!("localhost/tiny-tagged:{}", std::process::id());
    let summary = root.json("release");
    root.ok("catalog check");
    root.ok(&format!("build --tag {tag}"));
    let kind = summary["usage"][0].as_str().unwrap().parse().unwrap();
    let engine = &engine::Engine::installed(Some(kind))[0];
    let loaded = root.json(&format!("load {}", root.lookup(SERVER)));
    assert_eq!(
        engine.image_id(&tag).unwrap().unwrap(),
        engine.image_id(loaded["tag"].as_str().unwrap()).unwrap().unwrap()
    );
    engine.untag(&tag).unwrap();
}

#[test]
#[ignore = "needs an engine"]
fn both_images_reproduce_and_a_file_that_varies_is_named() {
    let root = Root::released();
    for image in [BASE, SERVER] {
        let digest = root.ok(&format!("reproduce {image}")).stdout;
        assert_eq!(root.lookup(image).split_once('@').unwrap().1, digest.trim());
    }
    root.append(BASE_SCRIPT, "head -c 16 /dev/urandom >/out/chance\n");
    // No fact is asked for, so that this one-off image is not left in the engine.
    root.edit("images/base/image.toml", "shell = ", "# ");
    assert_snapshot!(root.refused("reproduce tiny-base/1"), @r"
    exit 1
    error: `tiny-base/1` did not reproduce: expected `sha256:[A]`, found `sha256:[B]`
      /chance: content differs
    hint: remove these files in their component, or make them independent of time, order and chance
    ");
}
