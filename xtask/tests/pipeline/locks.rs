//! `lock check`, with no network and no engine.

use insta::assert_snapshot;
use names::Digest;

use crate::root::{Root, checkout};

const LOCK: &str = "locks/serena/lock.toml";
const PATCH: &str = "locks/serena/dependencies.patch";
const EFFECTIVE: &str = "locks/serena/effective.uv.lock";

fn with_serena() -> Root {
    let root = Root::new();
    root.borrow_lock("serena");
    root
}

fn check(root: &Root) -> String {
    root.run_without_engine("lock check --offline").to_string()
}

/// Changes a document and its hash in `lock.toml`, as someone who wanted it to pass would.
fn forge(root: &Root, document: &str, from: &str, to: &str) {
    let before = Digest::of(root.read(document));
    root.edit(document, from, to);
    root.edit(LOCK, &before.hex(), &Digest::of(root.read(document)).hex());
}

#[test]
fn the_projects_own_locks_hold() {
    let root = Root::new();
    let said = root.finish(root.command("lock check --offline --root").arg(checkout()));
    assert_eq!(said.code, 0, "{said}");
    assert_eq!(
        said.stdout.lines().filter(|line| !line.contains(" for linux/")).count(),
        fs_err::read_dir(checkout().join("locks")).unwrap().count()
    );
}

#[test]
fn a_comparison_that_lacks_its_source_is_reported_as_not_run() {
    let rows = with_serena().json("lock check");
    assert_eq!([&rows[0]["not_run"], &rows[2]["not_run"]].map(ToString::to_string), ["[]", r#"["source"]"#]);
}

#[test]
fn a_pin_may_not_change_without_its_lock_but_a_comment_may() {
    let root = Root::new();
    root.append("locks/busybox/pins.toml", "# A comment.\n");
    assert_snapshot!(check(&root), @r"
    exit 0
    busybox: 1 file
    busybox for linux/arm64: 1 file
    ");
    root.append("locks/busybox/pins.toml", "packages = ['jq']\n");
    assert_snapshot!(check(&root), @r"
    exit 1
    error: lock `busybox`: `pins.toml` has changed since it was resolved: expected `sha256:[A]`, found `sha256:[B]`
    hint: restore it from git, or run `cargo xtask lock update busybox` if the change is meant
    ");
}

#[test]
fn a_patch_that_touches_more_than_pins_is_refused() {
    let root = with_serena();
    forge(&root, PATCH, "+  \"anyio==4.14.2\",", "+requires-python = \">=3\"");
    assert_snapshot!(check(&root), @r#"
    exit 1
    error: lock `serena`: `dependencies.patch` changes a line that is not a dependency pin: `requires-python = ">=3"`
    hint: it may only add or move `"NAME==VERSION",` lines in the dependency lists of `pyproject.toml`
    "#);
}

#[test]
fn the_effective_lock_may_move_only_what_the_patch_pins() {
    let root = with_serena();
    forge(&root, EFFECTIVE, "name = \"anyio\"\nversion = \"4.14.2\"", "name = \"anyio\"\nversion = \"4.13.0\"");
    assert_snapshot!(check(&root), @r"
    exit 1
    error: lock `serena`: `effective.uv.lock` has another version of `anyio`: expected `4.14.2`, found `4.13.0`
    hint: only a pin in `dependencies.patch` may move a package; add one, then run `cargo xtask lock update`
    ");

    let root = with_serena();
    forge(&root, EFFECTIVE, "[[package]]", "[[package]]\nname = \"extra\"\nversion = \"1\"\n\n[[package]]");
    assert_snapshot!(check(&root), @r"
    exit 1
    error: lock `serena`: `effective.uv.lock` has another version of `extra`: expected `none`, found `1`
    hint: only a pin in `dependencies.patch` may move a package; add one, then run `cargo xtask lock update`
    ");
}

#[test]
fn a_pin_with_a_marker_leaves_upstreams_version_to_other_pythons_alone() {
    assert!(check(&with_serena()).starts_with("exit 0"));
    let entry = |version: &str| format!("name = \"soupsieve\"\nversion = \"{version}\"");
    let (third, installed) = (with_serena(), with_serena());
    forge(&third, EFFECTIVE, &entry("2.8.4"), &entry("2.8.3"));
    installed.edit("locks/serena/lock.toml", &entry("4.1.6"), &entry("2.8.4"));
    for root in [third, installed] {
        let said = check(&root);
        assert!(said.contains("has another version of `soupsieve`"), "{said}");
    }
}

#[test]
fn a_file_must_be_one_that_its_ecosystems_lock_names() {
    for (lock, package) in [("serena", "anyio"), ("serena", "serena-agent"), ("typescript", "typescript")] {
        let root = Root::new();
        root.borrow_lock(lock);
        let path = format!("locks/{lock}/lock.toml");
        let mut table: toml::Table = root.read(&path).parse().unwrap();
        let files = table["file"].as_array_mut().unwrap();
        files.iter_mut().find(|file| file["name"].as_str() == Some(package)).unwrap()["hash"] =
            Digest::of("other").to_string().into();
        root.write(&path, table.to_string());
        let said = root.run("lock check");
        assert_eq!((said.code, said.stderr.contains(&Digest::of("other").hex())), (1, true), "{said}");
    }
}

#[test]
fn a_suite_whose_files_vanish_is_refused() {
    let root = Root::new();
    root.edit("locks/busybox/pins.toml", "trixie", "sid");
    assert_snapshot!(root.run("lock update"), @r"
    exit 1
    error: lock `busybox`: the suite `sid` is a moving target
    hint: name a stable release by its code name
    ");
}

#[test]
fn a_misspelt_package_gets_a_suggestion() {
    assert_snapshot!(with_serena().run("lock update anyoi"), @r"
    exit 2
    error: unknown lock or package `anyoi`
    hint: did you mean `anyio`?
    ");
}

#[test]
fn set_refuses_what_no_patch_can_pin_before_any_download() {
    let root = with_serena();
    let before = root.files("locks");
    for (arguments, expected) in [
        ("serena --set idna", "`idna` is not of the form `NAME==VERSION`"),
        ("--set idna==1", "required arguments were not provided"),
        ("serena --set idna==1 --set IDNA==2", "`--set` gives both `idna==1` and `idna==2`"),
        ("serena busybox --set idna==1", "the lock `busybox` has no dependency patch"),
        ("serena --set hatchling==1", "edit `build-tools` in `locks/serena/pins.toml`"),
        ("serena --set serena-agent==3", "edit `source` in `locks/serena/pins.toml`"),
        ("serena --set idna==1 --offline", "cannot be resolved with `--offline`"),
    ] {
        let said = root.run(&format!("lock update {arguments}"));
        assert!(said.code == 2 && said.stderr.contains(expected), "{said}");
    }
    assert_eq!((root.files("locks"), root.files("cache/store").len()), (before, 0));
}
