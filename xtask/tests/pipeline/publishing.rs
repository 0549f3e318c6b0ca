//! Releases to a real registry, judged by other people's tools.

use insta::assert_snapshot;
use serde_json::json;

use crate::root::{BASE, Root, SERVER, SERVER_SCRIPT};
use crate::stage::Stage;

#[test]
#[ignore = "needs an engine and a registry"]
fn a_release_takes_its_steps_in_order_with_the_parent_first() {
    let stage = Stage::behind(|request, _, real| request.forward(real));
    let said = stage.root.ok(&format!("release {}", stage.flags()));
    assert_snapshot!(stage.shown(&said).split("use it").next().unwrap(), @r"
    exit 0
    tiny-server/1 1.0.0 is released
    digest: [HOST]/team/tiny-server@sha256:[A]
    record: [ROOT]/catalog/records/tiny-server/1/1.0.0.json
    scan:   not run and allowed, since `--advisories` was not given
    proof:  SBOM, scan, acceptance and provenance, unsigned
    ");

    let mut steps: Vec<String> = Vec::new();
    for request in stage.requests("", "") {
        let step = match () {
            () if request.is("POST", "mount=") => "mount",
            () if request.is("GET", "/blobs/") => "read back",
            () if request.is("PUT", "/manifests/sha256-") => "attach",
            () if request.is("PUT", "/manifests/1-") => request.target().rsplit('/').next().unwrap(),
            () if request.is("PUT", "/manifests/") && !String::from_utf8_lossy(&request.body).contains("subject") => {
                "push"
            }
            () => continue,
        };
        steps.push(format!("{} {step}", request.target().split('/').nth(3).unwrap()));
    }
    steps.dedup();
    assert_snapshot!(steps.join("\n"), @r"
    tiny-base push
    tiny-base read back
    tiny-base attach
    tiny-base 1-v1.0.0
    tiny-base 1-v1
    tiny-server mount
    tiny-server push
    tiny-server read back
    tiny-server attach
    tiny-server 1-v1.0.0
    tiny-server 1-v1
    ");

    let (parent, child) = (stage.record(BASE, "1.0.0"), stage.record(SERVER, "1.0.0"));
    assert_eq!(
        child["parent"],
        format!("{}/team/tiny-base@{}", stage.host, parent["manifest_digest"].as_str().unwrap())
    );
    assert_eq!((&child["source"]["dirty"], &child["scan"]["allowed"]), (&json!(false), &json!(true)));
    assert_eq!(child["signer"], json!({ "kind": "unsigned" }));
    for tag in ["1-v1.0.0", "1-v1"] {
        assert_eq!(stage.tool(&format!("crane digest @/tiny-server:{tag}")), child["manifest_digest"]);
    }
    stage.tool("crane validate --remote @/tiny-server:1-v1");
    stage.tool(
        "check-jsonschema --schemafile catalog/schemas/record.schema.json catalog/records/tiny-server/1/1.0.0.json",
    );
    stage.tool("check-jsonschema --schemafile catalog/schemas/catalog.schema.json catalog/catalog.json");
    assert_snapshot!(stage.run("catalog lookup tiny-server/1"), @r"
    exit 0
    [HOST]/team/tiny-server@sha256:[A]
    ");
    assert_snapshot!(stage.shown(&stage.root.run_without_engine("catalog audit --deep")), @r"
    exit 0
    `tiny-base/1` 1.0.0: passed
      not run: signatures: the release is unsigned
      not run: policy: the release was not scanned, since `--advisories` was not given
    `tiny-server/1` 1.0.0: passed
      not run: signatures: the release is unsigned
      not run: policy: the release was not scanned, since `--advisories` was not given
    ");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn only_what_the_registry_lacks_is_sent() {
    let stage = Stage::behind(|request, _, real| request.forward(real));
    stage.release("");
    let layers = |version| stage.record(SERVER, version)["metrics"]["layers"].clone();
    let uploads = |layer: &serde_json::Value| stage.requests("PUT", &layer["digest"].as_str().unwrap()[7..]).len();
    let (before, writes) = (stage.root.files("catalog"), stage.requests("P", "/blobs/").len());
    assert_eq!(stage.release("")["new"], false);
    assert_eq!((stage.root.files("catalog"), stage.requests("P", "/blobs/").len()), (before, writes));

    assert_eq!(stage.release_change()["version"], "1.0.1");
    assert_eq!([&layers("1.0.0")[0], &layers("1.0.0")[1], &layers("1.0.1")[1]].map(uploads), [1, 1, 1]);
    assert_eq!(stage.tool("crane digest @/tiny-server:1-v1"), stage.record(SERVER, "1.0.1")["manifest_digest"]);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn another_machine_builds_on_the_tracked_parent_and_gets_the_same_digest() {
    let stage = Stage::new();
    let released = stage.release("");
    stage.root.remove("cache");
    stage.root.remove("catalog/local");
    let built = stage.root.json("build --no-reuse");
    assert_eq!((&built["digest"], &built["metrics"]["cache_misses"]), (&released["digest"], &json!(["server"])));
    assert!(stage.root.files("cache/store").is_empty(), "the parent was built, and not pulled");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_version_whose_tag_holds_another_digest_is_skipped_and_a_moved_tag_is_refused() {
    let stage = Stage::new();
    let other = stage.release(BASE)["digest"].take();
    stage.tool("crane copy @/tiny-base:1-v1 @/tiny-server:1-v1.0.0");
    assert_eq!(stage.release("")["version"], "1.0.1");
    assert_eq!(stage.tool("crane digest @/tiny-server:1-v1.0.0"), other);

    stage.tool("crane copy @/tiny-base:1-v1 @/tiny-server:1-v1.0.1");
    assert_snapshot!(stage.refused(""), @r"
    exit 1
    error: the tag `[HOST]/team/tiny-server:1-v1.0.1` was moved: expected `sha256:[A]`, found `sha256:[B]`
    hint: find out who moved it, then put it back by hand; this program never moves an exact tag
    ");
    assert_eq!(stage.tool("crane digest @/tiny-server:1-v1.0.1"), other);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_checkout_that_is_behind_does_not_move_the_alias_back() {
    let stage = Stage::new();
    stage.release("");
    let script = stage.root.read(SERVER_SCRIPT);
    let newer = stage.release_change()["digest"].take();
    fs_err::remove_file(stage.root.path("catalog/records/tiny-server/1/1.0.1.json")).unwrap();
    stage.root.write(SERVER_SCRIPT, script);
    stage.root.commit();
    assert_eq!(stage.release("")["version"], "1.0.0");
    assert_eq!(stage.tool("crane digest @/tiny-server:1-v1"), newer);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn two_publishers_at_once_give_one_record_a_version() {
    let stage = Stage::new();
    let summaries = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| stage.release(""))).map(|thread| thread.join().unwrap())
    });
    assert_eq!(summaries.iter().filter(|summary| summary["new"] == true).count(), 1);
    assert_eq!(stage.root.files("catalog/records").len(), 2);
    stage.root.ok("catalog audit");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn publish_needs_a_tracked_parent_and_a_digest_has_one_tracked_record() {
    let stage = Stage::new();
    assert_snapshot!(stage.shown(&stage.root.refused(&format!("publish {}", stage.flags()))), @r"
    exit 1
    error: the parent `localhost/tiny-base@sha256:[A]` is not in a registry
    hint: parents go first: release or adopt `tiny-base/1` with `--registry`
    ");
    stage.release(BASE);
    assert_eq!(stage.root.json(&format!("publish {}", stage.flags()))["new"], true);
    assert_snapshot!(stage.shown(&stage.root.refused(&format!("release {}", stage.flags().replace("team", "other")))), @r"
    exit 1
    error: these bytes are already released as `[HOST]/team/tiny-server@sha256:[A]`
    hint: a digest has one tracked record; `cargo xtask promote` copies it with its evidence to another registry
    ");
}

#[test]
fn what_could_not_be_rebuilt_or_was_not_scanned_is_refused_before_any_work() {
    let root = Root::new();
    let refusal = |flags: &str| {
        let said = root.refused(&format!("release --offline --registry {flags}"));
        assert_eq!(said.progress(), [""; 0]);
        said
    };
    assert_snapshot!(refusal("team --allow-unscanned"), @r"
    exit 2
    error: `--registry` is not of the form `HOST/NAMESPACE`
    hint: write it in lower case and with no scheme, as `registry.example/team` or `localhost:5000/team`
    ");
    assert_snapshot!(refusal("https://me:secret@127.0.0.1:1/team --allow-unscanned"), @r"
    exit 2
    error: `--registry` is not of the form `HOST/NAMESPACE`
    hint: write it in lower case and with no scheme, as `registry.example/team` or `localhost:5000/team`
    ");
    assert_snapshot!(refusal("127.0.0.1:1/team"), @r"
    exit 1
    error: a registry release must be scanned, and `--advisories` was not given
    hint: give `--advisories online` or `--advisories DIR`, or publish all the same with `--allow-unscanned`
    ");
    assert_snapshot!(refusal("127.0.0.1:1/team --allow-unscanned"), @r"
    exit 1
    error: `[ROOT]` is not in a git repository with a commit
    hint: a registry release names the commit that rebuilds it; commit the sources
    ");
    root.append(".gitignore", "*.local\n");
    root.commit();
    assert_snapshot!(refusal("127.0.0.1:1/team --allow-unscanned --keyless"), @r"
    exit 2
    error: `--keyless` needs a GitHub workflow with `id-token: write`
    hint: use `--sign-key` elsewhere
    ");
    root.append(SERVER_SCRIPT, "#\n");
    for name in ["notes/new", "images/server/server/secret.local", "images/server/__pycache__/a.local", "catalog/note"]
    {
        root.write(name, "");
    }
    assert_snapshot!(refusal("127.0.0.1:1/team --allow-unscanned"), @r"
    exit 1
    error: there are uncommitted changes outside `catalog/`
      images/server/server/secret.local
      images/server/server/server.sh
      notes/new
    hint: commit or remove them, so that the record's commit rebuilds the image; among its inputs, an ignored file, an empty folder and a file outside the repository count too
    ");
}
