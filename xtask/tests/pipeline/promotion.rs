//! `promote` and `sign`, between two real registries and with the real cosign.

use insta::assert_snapshot;
use serde_json::json;

use crate::registry::Registry;
use crate::root::{BASE, SERVER, SERVER_SCRIPT, SERVER_TOML};
use crate::stage::{Stage, tool};
use crate::user::User;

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
    let promote = |release: &str| format!("promote {release} {to} --allow-unscanned");
    let copy = format!("{}/live/tiny-server", other.host);
    let json = |line: &str| -> serde_json::Value {
        let said = root.run_without_engine(&format!("{line} --json"));
        serde_json::from_str(&said.stdout).unwrap_or_else(|_| panic!("{said}"))
    };

    root.remove("cache/blobs");
    let promoted = json(&promote(&format!("{SERVER}@1.0.0")));
    assert_eq!((&promoted["new"], &promoted["reference"]), (&json!(true), &json!(format!("{copy}@{}", digests[0]))));
    assert_eq!(root.ok(&format!("catalog lookup {SERVER} {to}")).stdout.trim(), promoted["reference"]);
    stage.tool(&format!("crane validate --remote {copy}:1-v1.0.0"));

    // The first was signed after its promotion, and the second before.
    let sign = |version: &str| json(&format!("sign {SERVER}@{version} --sign-key ../scratch/ours.key"));
    assert_eq!([&sign("1.0.0")["new"], &sign("1.0.1")["new"]], [true, true]);
    let refusal = root.refused(&format!("{} --key ../scratch/other.pub", promote(SERVER)));
    assert!(refusal.stderr.contains("which is not the trusted signer"), "{refusal}");
    json(&format!("{} --key ../scratch/ours.pub", promote(SERVER)));
    assert_eq!(stage.tool(&format!("crane digest {copy}:1-v1")), digests[1]);
    assert_eq!(root.files("catalog/records"), records);

    user.serve(|_| {});
    let pull = |digest: &str, key: &str| user.pull(&format!("--image {digest} {to} --key ../{key}.pub"));
    assert!(pull(&digests[0], "ours").starts_with(&format!("exit 0\n{copy}@")));
    assert!(pull(&digests[1], "other").contains("and must be signed with the key"));

    let signature = root.files("catalog/signatures").into_keys().next().unwrap();
    let lost = &root.read_json(signature.to_str().unwrap())["evidence"][1]["manifest"];
    stage.tool(&format!("crane delete {copy}@{}", lost.as_str().unwrap()));
    let audit = root.refused("catalog audit").stderr;
    assert!(audit.contains(&format!("1.0.0, its copy in `{copy}`, provenance signed with the key")), "{audit}");
    let catalog = root.files("catalog");
    assert_eq!([&sign("1.0.0")["new"], &json(&promote(SERVER))["new"]], [false, false]);
    assert_eq!(root.files("catalog"), catalog);

    let commit = root.commit();
    root.ok(&format!("catalog withdraw {copy}@{} --reason faulty", digests[1]));
    assert_eq!(stage.tool(&format!("crane digest {copy}:1-v1")), digests[0]);
    // The copy says so, although the catalog that is served does not.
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
    let promote = |namespace: &str| {
        refused(&format!("promote {BASE} --registry {}/team/{namespace} --allow-unscanned", stage.host))
    };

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

#[test]
#[ignore = "needs an engine and a registry"]
fn a_fresh_clone_holds_the_released_bytes_to_the_checks_of_today() {
    let stage = Stage::new();
    let root = &stage.root;
    stage.release("");
    // Today's sources would pass. The release is what is judged.
    root.edit(SERVER_SCRIPT, "set -eu", "set -eu # marked");
    root.append(
        SERVER_TOML,
        "[[check]]\nname = 'marked'\ncommand = ['grep', '-c', 'marked', '/server.sh']\nexpect = \"1\\n\"\n",
    );
    ["out", "cache/blobs", "catalog/local"].iter().for_each(|folder| root.remove(folder));
    let promote = |namespace: &str| format!("promote {SERVER} --registry {}/{namespace} --allow-unscanned", stage.host);
    assert!(root.refused(&promote("live")).stderr.contains("did not pass acceptance\n  `marked` failed"));
    assert!(!stage.registry.storage().join("repositories/live").exists());
    for line in [promote("live"), format!("catalog lookup {SERVER}")] {
        assert!(root.refused(&line).stderr.contains("1.0.0 failed its last verification, in `marked`"));
    }

    root.edit(SERVER_TOML, "'-c', 'marked'", "'-c', 'hello'");
    root.ok(&format!("verify {SERVER}@1.0.0"));
    root.lookup(SERVER);
    assert!(root.ok(&promote("live")).progress().contains(&"verifying `tiny-server/1`"));
    let promotion = root.files("catalog/promotions").into_keys().next().unwrap();
    assert!(root.read(promotion.to_str().unwrap()).contains("\"name\": \"marked\""));
    stage.tool(&format!(
        "check-jsonschema --schemafile catalog/schemas/promotion.schema.json '{}'",
        promotion.display()
    ));
    assert_eq!(root.run_without_engine(&promote("other")).code, 0);
}

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn a_release_with_a_key_signs_a_digest_that_is_known_and_unsigned() {
    const KEY: &str = "--sign-key ../scratch/ours.key";
    let stage = Stage::new();
    let root = &stage.root;
    stage.tool("cosign generate-key-pair --output-key-prefix scratch/ours");
    assert!(root.ok(&format!("release {BASE} {KEY}")).stdout.contains("provenance, signed with the key"));
    root.ok("catalog check");
    let signature = root.files("catalog/local/signatures").into_keys().next().unwrap();
    let referrer = root.read_json(signature.to_str().unwrap())["evidence"][0]["manifest"].take();
    let digest = stage.release(BASE)["digest"].as_str().unwrap().to_owned();
    let listed = stage.tool(&format!("oras discover --oci-layout --format json catalog/local/oci@{digest}"));
    assert!(listed.contains(referrer.as_str().unwrap()), "{listed}");

    root.refused("catalog audit --key ../scratch/ours.pub");
    assert!(root.refused(&format!("release {BASE} {KEY}")).stderr.contains("so its signature belongs there"));
    let again = stage.release(&format!("{BASE} {KEY}"));
    assert_eq!([&again["new"], &again["signer"]["kind"]], [&json!(false), &json!("key")]);
    root.ok("catalog audit --key ../scratch/ours.pub");
}
