//! Parents that were built elsewhere.

use insta::assert_snapshot;
use names::Digest;
use serde_json::{Value, json};

use crate::root::{BASE, SERVER};
use crate::stage::Stage;

const DOCKER: &str = "application/vnd.docker.distribution.manifest.v2+json";
const OCI: &str = "application/vnd.oci.image.manifest.v1+json";

fn push_manifest(stage: &Stage, manifest: &Value) -> Value {
    // Odd spacing, which no writer of ours would give.
    let text = serde_json::to_string_pretty(manifest).unwrap().replace(": ", " :\t");
    stage.root.write("scratch/manifest.json", &text);
    stage.tool("oras manifest push --plain-http @/foreign:any scratch/manifest.json");
    json!({ "mediaType": manifest["mediaType"], "digest": Digest::of(&text), "size": text.len() })
}

/// Pushes the base's layer as someone else's image, and gives its descriptor.
fn foreign(stage: &Stage, media_type: &str, adjust: impl FnOnce(&mut Value)) -> Value {
    let blob = |digest: &Value| format!("cache/blobs/{}", digest.as_str().unwrap().replace(':', "/"));
    let mut manifest = stage.root.read_json(&blob(&stage.root.json("catalog show tiny-base/1")["manifest_digest"]));
    let mut config = stage.root.read_json(&blob(&manifest["config"]["digest"]));
    (config["container_config"], config["config"]["Cmd"], config["config"]["Volumes"]) =
        (json!({}), Value::Null, Value::Null);
    adjust(&mut config);
    let text = format!(" {config}\n");
    stage.root.write("scratch/config", &text);
    for file in ["scratch/config", &blob(&manifest["layers"][0]["digest"])] {
        stage.tool(&format!("oras blob push --plain-http @/foreign {file}"));
    }
    (manifest["config"]["digest"], manifest["config"]["size"]) = (json!(Digest::of(&text)), json!(text.len()));
    (manifest["mediaType"], manifest["x-unknown"]) = (json!(media_type), json!(1));
    if media_type == DOCKER {
        manifest["config"]["mediaType"] = "application/vnd.docker.container.image.v1+json".into();
        manifest["layers"][0]["mediaType"] = "application/vnd.docker.image.rootfs.diff.tar.gzip".into();
    }
    push_manifest(stage, &manifest)
}

fn reference(stage: &Stage, descriptor: &Value) -> String {
    format!("{}/team/foreign@{}", stage.host, descriptor["digest"].as_str().unwrap())
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_parent_in_dockers_media_types_is_copied_as_it_is_and_its_child_has_one_family() {
    let stage = Stage::new();
    let image = foreign(&stage, DOCKER, |_| {});
    let source = reference(&stage, &image);
    assert_snapshot!(stage.shown(&stage.root.refused(&format!("build --parent {source}"))), @r"
    exit 1
    error: `[HOST]/team/foreign@sha256:[A]` is not an accepted release of `tiny-base/1`
    hint: `cargo xtask catalog lookup tiny-base/1` prints one that is
    ");
    stage.root.ok(&format!("adopt {BASE} {source} {}", stage.flags()));
    let parent = stage.record(BASE, "1.0.0");
    assert_eq!(
        [&parent["manifest_digest"], &parent["adopted_from"], &parent["build_key"]],
        [&image["digest"], &json!(source), &Value::Null]
    );
    assert_eq!(parent["inventory"]["packages"][0]["name"], "busybox-static");
    assert_eq!(stage.tool("crane manifest @/tiny-base:1-v1"), stage.root.read("scratch/manifest.json"));

    stage.release(&format!("--parent {source}"));
    let child: Value = serde_json::from_str(&stage.tool("crane manifest @/tiny-server:1-v1")).unwrap();
    assert_eq!((child.to_string().contains("vnd.docker"), &child["mediaType"]), (false, &json!(OCI)));
    assert_eq!(child["layers"][0]["digest"], parent["metrics"]["layers"][0]["digest"]);
    stage.tool("crane validate --remote @/tiny-server:1-v1");
    stage.root.ok("catalog audit --deep");
    assert_snapshot!(stage.run("status"), @r"
    exit 0
    tiny-base/1 1.0.0 is current
    tiny-server/1 1.0.0 is current
    ");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn an_index_gives_its_image_for_our_platform() {
    let stage = Stage::new();
    let [arm, amd] = ["arm64", "amd64"].map(|processor| {
        let mut descriptor = foreign(&stage, OCI, |config| config["architecture"] = processor.into());
        descriptor["platform"] = json!({ "os": "linux", "architecture": processor });
        descriptor
    });
    let index = |entries: &[&Value]| {
        let index =
            json!({ "schemaVersion": 2, "mediaType": "application/vnd.oci.image.index.v1+json", "manifests": entries });
        reference(&stage, &push_manifest(&stage, &index))
    };
    assert_snapshot!(stage.root.refused(&format!("adopt {BASE} {}", index(&[&arm]))), @r"
    exit 1
    error: the index has no image for `linux/amd64`, only for `linux/arm64`
    hint: use an OCI or Docker image for the chosen platform, with plain or gzip layers
    ");
    assert_snapshot!(stage.root.refused(&format!("adopt {BASE} {}", reference(&stage, &arm))), @r"
    exit 1
    error: the image is for `linux/arm64`, and not for `linux/amd64`
    hint: give `--platform linux/arm64`, or name another image
    ");
    let source = index(&[&arm, &amd]);
    let adopted = stage.root.json(&format!("adopt {BASE} {source}"));
    assert_eq!([&adopted["digest"], &adopted["version"]], [&amd["digest"], &json!("1.0.1")]);
    stage.root.ok(&format!("release --parent {source}"));
    assert_eq!(stage.root.json(&format!("catalog show {SERVER}"))["parent"], adopted["reference"]);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn an_image_that_is_not_of_the_line_is_not_adopted() {
    let stage = Stage::new();
    let source = reference(&stage, &foreign(&stage, OCI, |_| {}));
    stage.root.edit("images/base/image.toml", "42", "43");
    assert_snapshot!(stage.root.refused(&format!("adopt {BASE} {source}")), @r#"
    exit 1
    error: `tiny-base/1` did not pass acceptance
      `the shell counts` failed: expected "43\n", found "42\n"
    hint: `[ROOT]/out/tiny-base/1/acceptance.json` has the MCP transcript
    "#);
    stage.root.edit("images/base/image.toml", "\"/usr/bin/busybox\"", "\"dash\"");
    assert_snapshot!(stage.root.refused(&format!("adopt {BASE} {source}")), @r"
    exit 1
    error: the image is not what its locks and image.toml say
      fact `shell`: expected `dash`, found `/usr/bin/busybox`
    hint: `[ROOT]/out/tiny-base/1/inventory.json` has what was measured; correct the component, its locks or image.toml
    ");
    assert_snapshot!(stage.run(&format!("adopt {BASE} {}/team/foreign:any", stage.host)), @r"
    exit 2
    error: `[HOST]/team/foreign:any` is not pinned by digest, and a tag can move
    hint: give `REPOSITORY@sha256:…`, as `cargo xtask catalog lookup IMAGE` prints it
    ");
    assert_snapshot!(stage.run(&format!("adopt {BASE} {}/team/foreign@{}", stage.host, Digest::of(""))), @r"
    exit 1
    error: `[HOST]/team/foreign` has no manifest `sha256:[A]`
    hint: check the digest, and that no clean-up rule of the registry has removed it
    ");
}
