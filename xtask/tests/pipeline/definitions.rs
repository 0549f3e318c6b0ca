//! What is refused before any download or engine: the command line, image.toml and the machine.

use insta::assert_snapshot;

use crate::root::{Root, SERVER_TOML};

fn release_after(from: &str, to: &str) -> String {
    let root = Root::new();
    root.edit(SERVER_TOML, from, to);
    let said = root.run_without_engine("release --offline");
    assert!(!root.path("catalog").exists());
    said.to_string()
}

#[test]
fn a_misspelt_image_gets_a_suggestion() {
    let root = Root::new();
    assert_snapshot!(root.refused("release tiny-sever/1"), @r"
    exit 2
    error: unknown image `tiny-sever/1`
    hint: did you mean `tiny-server/1`?
    ");
    assert_snapshot!(root.refused("catalog lookup tiny-sever/1"), @r"
    exit 1
    error: no accepted release of `tiny-sever/1`
    hint: did you mean `tiny-server/1`?
    ");
}

#[test]
fn misspellings_in_image_toml_get_suggestions() {
    assert_snapshot!(release_after("entrypoint", "entrypiont"), @r"
    exit 2
    error: `[ROOT]/images/server/image.toml`, line 7: unknown key `entrypiont`
    hint: did you mean `entrypoint`?
    ");
    assert_snapshot!(release_after("[[check]]", "[[checks]]"), @r"
    exit 2
    error: `[ROOT]/images/server/image.toml`, line 13: unknown key `checks`
    hint: did you mean `check`?
    ");
    assert_snapshot!(release_after("tiny-base/1", "tiny-bsae/1"), @r"
    exit 2
    error: `[ROOT]/images/server/image.toml`: unknown image `tiny-bsae/1`
    hint: did you mean `tiny-base/1`?
    ");
    assert_snapshot!(release_after("\"parent\"", "\"parnet\""), @r"
    exit 2
    error: `[ROOT]/images/server/image.toml`: unknown base `parnet`
    hint: did you mean `parent`?
    ");
    assert_snapshot!(release_after("base = ", "tools = ['busybx']\nbase = "), @r"
    exit 2
    error: unknown lock `busybx`
    hint: did you mean `busybox`?
    ");
}

#[test]
fn definitions_that_cannot_work_are_refused() {
    assert_snapshot!(release_after("format = 1", "format = 2"), @r"
    exit 2
    error: `[ROOT]/images/server/image.toml` has format 2, and this program reads 1
    hint: update this program
    ");
    assert_snapshot!(release_after("tiny-base/1", "tiny-server/1"), @r"
    exit 2
    error: `[ROOT]/images/server/image.toml`: `tiny-server/1` is its own ancestor
    hint: correct `parent`
    ");
    assert_snapshot!(release_after("name = \"server\"", "name = \"absent\""), @r"
    exit 2
    error: the component `absent` has no `[ROOT]/images/server/absent/Dockerfile`
    hint: create it, or correct `name` or `folder` in image.toml
    ");
    assert_snapshot!(release_after("it greets", "the shell counts"), @r"
    exit 2
    error: `[ROOT]/images/server/image.toml`: two checks are called `the shell counts`
    hint: rename one; an image inherits its parent's
    ");
    let benchmark = "[benchmark]\ncommand = ['true']\n[[benchmark.input]]\nname = 'server'\n[[check]]";
    assert_snapshot!(release_after("[[check]]", benchmark), @r"
    exit 2
    error: `[ROOT]/images/server/image.toml`: two components are called `server`
    hint: rename one of them
    ");
}

#[test]
fn too_little_disk_is_reported_before_any_download() {
    let root = Root::new();
    root.edit(SERVER_TOML, "default = true", "default = true\nbuild-space-gib = 1000000000");
    let said = root.refused("release");
    let cache = root.path("cache");
    let start = format!("error: building `tiny-server/1` needs 1000000000 GiB, and `{}` has ", cache.display());
    assert_eq!((said.code, said.stderr.starts_with(&start)), (3, true), "{said}");
    assert!(root.files("cache").is_empty());
}

#[test]
fn without_an_engine_the_error_names_the_command_to_run() {
    let root = Root::new();
    assert_snapshot!(root.run_without_engine("release tiny-server/1"), @r"
    exit 3
    error: parent `tiny-base/1`: no container engine can build here
    hint: run `cargo xtask release tiny-server/1 --setup` to install Podman
    ");
    assert_snapshot!(root.run_without_engine("release --setup").to_string().replace(" fuse-overlayfs", ""), @r"
    exit 3
    error: Podman cannot be installed without `apt-get`
    hint: install `podman runc uidmap` with the system's package manager, then run the command again
    ");
    assert!(root.files("cache/store").is_empty());
}

#[test]
fn an_empty_catalog_has_no_accepted_release() {
    assert_snapshot!(Root::new().refused("catalog lookup tiny-server/1"), @r"
    exit 1
    error: no accepted release of `tiny-server/1`
    hint: make one with `cargo xtask release tiny-server/1`
    ");
}

#[test]
fn a_fault_in_one_definition_stops_only_the_images_that_depend_on_it() {
    const BASE_TOML: &str = "images/base/image.toml";
    for (from, to) in
        [("[config]", "[confg]"), ("[config]", "[config"), ("tiny-base/1", "absent/1"), ("format = 1", "")]
    {
        let root = Root::new();
        root.edit(SERVER_TOML, from, to);
        let status = root.run("status");
        assert_eq!((status.code, status.stdout.lines().next()), (2, Some("tiny-base/1 is stale")), "{status}");
        // It gets as far as its downloads.
        assert_eq!(root.run("build tiny-base/1 --offline").code, 3);
        for line in ["build", "build tiny-server/1", "gc", "lock check"] {
            assert!(root.refused(line).stderr.contains(SERVER_TOML), "{line} after {to}");
        }
    }

    let root = Root::new();
    root.write("images/other/image.toml", "format = 1\nname = 'other/1'\nextends = 'tiny-server/1'");
    root.edit(BASE_TOML, "[config.env]", "[config.env");
    for image in ["tiny-server/1", "other/1"] {
        assert!(root.refused(&format!("build {image}")).stderr.contains(BASE_TOML));
    }

    // Without its mark, the image that is left must not pass for the only one.
    let root = Root::new();
    root.edit(SERVER_TOML, "default = true", "defualt = true");
    assert!(root.refused("build").stderr.contains("unknown key `defualt`"));
}
