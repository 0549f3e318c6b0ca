//! A destructive command takes only a name that means one thing, and touches only what its root owns.

use insta::assert_snapshot;
use serde_json::json;

use crate::root::{BASE, BASE_SCRIPT, Root, SERVER, SERVER_SCRIPT};
use crate::stage::Stage;

#[test]
#[ignore = "needs an engine"]
fn gc_leaves_what_another_root_has_used_and_what_nobody_is_known_to_own() {
    let (ours, theirs) = (Root::fetched(), Root::new());
    theirs.write("locks/busybox/lock.toml", ours.read("locks/busybox/lock.toml"));
    let shared = format!("--cache-dir '{}'", ours.path("cache").display());
    let abandon = |root: &Root| {
        root.append(SERVER_SCRIPT, &format!("# Built in {}.\n", root.path("").display()));
        root.json(&format!("build {shared}"))["digest"].as_str().unwrap()[7..].to_owned()
    };
    let (of_theirs, of_ours) = (abandon(&theirs), abandon(&ours));
    let tag = theirs.json(&format!("release {shared}"))["reference"].as_str().unwrap().replace("@sha256", "");
    let notes = "cache/tools/notes.txt";
    let unknown = format!("cache/store/sha256/{}", names::Digest::of("unknown").hex());
    [notes, &unknown].iter().for_each(|name| ours.write(name, "kept"));

    // This root then needs nothing at all.
    ["images", "locks", "catalog", "out"].iter().for_each(|folder| ours.remove(folder));
    ["images/.keep", "locks/.keep"].iter().for_each(|name| ours.write(name, ""));
    let has_blob = |hex: &str| ours.path(&format!("cache/blobs/sha256/{hex}")).exists();
    let freed = ours.json("gc");
    assert!(!has_blob(&of_ours) && has_blob(&of_theirs) && ours.path(&unknown).exists());
    assert!(!freed["engine_images"].as_array().unwrap().contains(&json!(tag)), "{freed}");

    ours.ok("gc --orphans");
    assert!(!ours.path(&unknown).exists() && ours.path(notes).exists());
    assert_eq!(theirs.run_without_engine(&format!("build --offline {shared}")).code, 0);
    theirs.ok(&format!("reproduce {BASE} --offline {shared}"));

    // A root that is gone may only have been moved.
    drop(theirs);
    assert!(ours.ok("gc").stdout.contains("belong to roots that are gone or unknown") && has_blob(&of_theirs));
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_name_of_two_releases_retires_neither_and_lookup_never_falls_back_to_a_local_one() {
    let stage = Stage::new();
    let root = &stage.root;
    root.append(BASE_SCRIPT, "touch /out/tracked\n");
    root.commit();
    let tracked = stage.release(BASE)["digest"].as_str().unwrap().to_owned();
    for command in ["withdraw", "deprecate"] {
        insta::allow_duplicates! {
            assert_snapshot!(stage.shown(&root.refused(&format!("catalog {command} {BASE}@1.0.0 --reason bad"))), @r"
            exit 1
            error: `tiny-base/1@1.0.0` names both a tracked and a local release
              [HOST]/team/tiny-base@sha256:[A]
              localhost/tiny-base@sha256:[B]
            hint: nothing was changed; give the digest of the one that you mean
            ");
        }
    }

    // This registry cannot delete a tag.
    root.ok(&format!("catalog withdraw {tracked} --reason bad"));
    assert_snapshot!(root.refused(&format!("catalog lookup {BASE}")), @r"
    exit 1
    error: no accepted release of `tiny-base/1`
    hint: 1.0.0 is withdrawn; change the image, then run `cargo xtask release tiny-base/1 --registry HOST/NAMESPACE`
    ");
    assert_snapshot!(stage.run("catalog audit"), @r"
    exit 1
    `tiny-base/1` 1.0.0: FAILED
    error: the audit failed
      `tiny-base/1` 1.0.0, alias: `[HOST]/team/tiny-base:1-v1` still holds this withdrawn release
    hint: delete a withdrawn release's alias with the registry's own tools; `cargo xtask release --registry` restores blobs and tags; for the rest, release a successor and withdraw this one
    ");
    root.append(BASE_SCRIPT, "touch /out/successor\n");
    root.commit();
    stage.release(BASE);
    root.ok("catalog audit");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_local_name_does_not_retire_the_same_bytes_in_a_registry() {
    let stage = Stage::new();
    let local = stage.root.lookup(SERVER);
    stage.release("");
    let said = stage.root.refused(&format!("catalog withdraw {local} --reason trial"));
    assert!(said.stderr.contains("has the same bytes as the tracked `tiny-server/1` 1.0.0"), "{said}");
}
