//! `promote` and `sign`, between two real registries and with the real cosign.

use insta::assert_snapshot;
use serde_json::json;

use crate::pulling::User;
use crate::registry::Registry;
use crate::root::{BASE, SERVER};
use crate::stage::{Stage, tool};

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn a_copy_has_the_evidence_a_later_signature_and_the_withdrawal() {
    let user = User::new();
    let stage = &user.stage;
    let root = &stage.root;
    let digests = [user.release(""), user.release("")];
    let records = root.files("catalog/records");
    let other = Registry::start(&tool("docker-registry"), |_| {}).unwrap();
    let to = format!("--registry {}/live", other.host);
    let copy = format!("{}/live/tiny-server", other.host);
    let json = |line: &str| -> serde_json::Value {
        let said = root.run_without_engine(&format!("{line} --json"));
        serde_json::from_str(&said.stdout).unwrap_or_else(|_| panic!("{said}"))
    };

    root.remove("cache/blobs");
    let promoted = json(&format!("promote {SERVER}@1.0.0 {to}"));
    assert_eq!((&promoted["new"], &promoted["reference"]), (&json!(true), &json!(format!("{copy}@{}", digests[0]))));
    assert_eq!(root.ok(&format!("catalog lookup {SERVER} {to}")).stdout.trim(), promoted["reference"]);
    stage.tool(&format!("crane validate --remote {copy}:1-v1.0.0"));

    // The first was signed after its promotion, and the second before.
    let sign = |version: &str| json(&format!("sign {SERVER}@{version} --sign-key ../scratch/ours.key"));
    assert_eq!([&sign("1.0.0")["new"], &sign("1.0.1")["new"]], [true, true]);
    let refusal = root.refused(&format!("promote {SERVER} {to} --key ../scratch/other.pub"));
    assert!(refusal.stderr.contains("which is not the trusted signer"), "{refusal}");
    json(&format!("promote {SERVER} {to} --key ../scratch/ours.pub"));
    assert_eq!(stage.tool(&format!("crane digest {copy}:1-v1")), digests[1]);
    assert_eq!(root.files("catalog/records"), records);

    user.serve(|_| {});
    let pull = |digest: &str, key: &str| user.run(&format!("pull --image {digest} {to} --key {key}.pub"));
    assert!(pull(&digests[0], "ours").starts_with(&format!("exit 0\n{copy}@")));
    assert!(pull(&digests[1], "other").contains("its signature does not verify"));

    let signature = root.files("catalog/signatures").into_keys().next().unwrap();
    let lost = &root.read_json(signature.to_str().unwrap())["evidence"][1]["manifest"];
    stage.tool(&format!("crane delete {copy}@{}", lost.as_str().unwrap()));
    let audit = root.refused("catalog audit").stderr;
    assert!(audit.contains(&format!("1.0.0, its copy in `{copy}`, provenance signed with the key")), "{audit}");
    let catalog = root.files("catalog");
    assert_eq!([&sign("1.0.0")["new"], &json(&format!("promote {SERVER} {to}"))["new"]], [false, false]);
    assert_eq!(root.files("catalog"), catalog);

    let commit = root.commit();
    root.ok(&format!("catalog withdraw {copy}@{} --reason faulty", digests[1]));
    assert_eq!(stage.tool(&format!("crane digest {copy}:1-v1")), digests[0]);
    user.serve(|_| {});
    assert!(pull(&digests[1], "ours").contains("was withdrawn"));
    root.ok("catalog audit");
    root.ok(&format!("catalog check --against {commit}"));
    fs_err::remove_file(signature).unwrap();
    assert!(root.refused(&format!("catalog check --against {commit}")).stderr.contains("was deleted"));
}

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn a_taken_tag_and_damaged_evidence_are_refused_and_nothing_is_recorded() {
    let stage = Stage::new();
    stage.release(BASE);
    stage.tool("cosign generate-key-pair --output-key-prefix scratch/ours");
    let refused = |line: &str| stage.shown(&stage.root.refused(line));
    let promote = |namespace: &str| refused(&format!("promote {BASE} --registry {}/team/{namespace}", stage.host));

    stage.tool("crane mutate @/tiny-base:1-v1 --label other=image --tag @/taken/tiny-base:1-v1.0.0");
    assert_snapshot!(promote("taken"), @r"
    exit 1
    error: the tag `[HOST]/team/taken/tiny-base:1-v1.0.0` is taken: expected `sha256:[A]`, found `sha256:[B]`
    hint: a copy keeps its version, and an exact tag is never moved; promote to another namespace
    ");

    let sbom = stage.stored(&stage.record(BASE, "1.0.0")["evidence"][0]["document"]);
    stage.root.change_one_byte(sbom.to_str().unwrap());
    assert_snapshot!(promote("live"), @r"
    exit 1
    error: `tiny-base/1` 1.0.0 does not verify in `[HOST]/team/tiny-base`
      sbom: `[HOST]/team/tiny-base` gave other bytes for a blob: expected `sha256:[A]`, found `sha256:[B]`
    hint: nothing was copied; restore the evidence from a backup of the registry, or release a successor
    ");
    assert!(!stage.registry.storage().join("repositories/team/live").exists());
    assert!(refused(&format!("sign {BASE} --sign-key ../scratch/ours.key")).contains("nothing was signed"));

    // The cache has the layer whole, and the registry gives the new repository its damaged one.
    stage.root.change_one_byte(sbom.to_str().unwrap());
    let layer = stage.stored(&stage.record(BASE, "1.0.0")["metrics"]["layers"][0]["digest"]);
    stage.root.change_one_byte(layer.to_str().unwrap());
    assert!(promote("live").contains("does not verify in `[HOST]/team/live/tiny-base`\n  image: "));
    assert!(!stage.tool("crane ls @/live/tiny-base").contains("1-v1"));
}
