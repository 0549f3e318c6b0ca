//! `lock update` with each ecosystem's real resolver and registry.

use insta::assert_snapshot;

use crate::root::Root;
use crate::server::{Server, response};

fn with_pins(pins: &str) -> Root {
    let root = Root::fetched();
    root.share_tools();
    root.write("locks/new/pins.toml", pins);
    root
}

#[test]
#[ignore = "needs Debian's archive"]
fn setup_locks_a_superseded_debian_file_again_and_prints_the_change() {
    let root = Root::fetched();
    let path = "locks/busybox/lock.toml";
    let mut lock: toml::Table = root.read(path).parse().unwrap();
    let file = &mut lock["file"][0];
    (file["version"], file["path"]) = ("0.1".into(), "pool/main/b/busybox/busybox-static_0.1_amd64.deb".into());
    root.write(path, lock.to_string());
    root.remove("cache");
    let snapshots = Server::start(|_, _| response(404, ""));
    let mut fetch = root.command(&format!("fetch --setup --mirror debian-snapshot=http://{}", snapshots.address));
    let said = root.finish(&mut fetch);
    let lock: toml::Table = root.read(path).parse().unwrap();
    let change = format!("busybox: busybox-static 0.1 -> {}", lock["file"][0]["version"].as_str().unwrap());
    assert_eq!((said.code, said.progress().contains(&change.as_str())), (0, true), "{}", said.stderr);
}

#[test]
#[ignore = "needs npm's registry"]
fn npm_resolves_and_the_lock_names_no_registry() {
    let root = with_pins("[npm.dependencies]\nis-odd = '3.0.1'\n");
    assert_snapshot!(root.run("lock update new"), @r"
    exit 0
    new: added is-number 6.0.0
    new: added is-odd 3.0.1
    new: added package-lock.json sha256:[A]
    ");
    root.edit("locks/new/pins.toml", "3.0.1", "2.0.0");
    assert_snapshot!(root.run("lock update new"), @r"
    exit 0
    new: is-number 6.0.0 -> 4.0.0
    new: is-odd 3.0.1 -> 2.0.0
    new: package-lock.json sha256:[A] -> sha256:[B]
    ");
    assert!(!(root.read("locks/new/lock.toml") + &root.read("locks/new/package-lock.json")).contains("://"));
}

const MANIFEST: &str =
    "[project]\nname = \"own\"\nversion = \"1.0\"\nrequires-python = \">=3.13\"\ndependencies = [\n  \"six\",\n]\n";
const UPSTREAM_LOCK: &str = "version = 1\nrequires-python = \">=3.13\"\n\n\
                             [[package]]\nname = \"own\"\nversion = \"1.0\"\nsource = { virtual = \".\" }\n";
const PATCH: &str = "--- a/pyproject.toml\n+++ b/pyproject.toml\n@@ -5,3 +5,3 @@\n dependencies = [\n-  \"six\",\n+  \"six==1.16.0\",\n ]\n";

#[test]
#[ignore = "needs the Python package index"]
fn a_git_commit_goes_through_the_chain_and_is_checked_after_fetching() {
    let root = with_pins("");
    root.write("upstream/pyproject.toml", MANIFEST);
    root.write("upstream/uv.lock", UPSTREAM_LOCK);
    let commit = root.commit_in("upstream");
    let repository = root.path("upstream").display().to_string();
    let pins = |commit: &str| {
        format!(
            "[uv-project]\nname = 'own'\nsource.git = {{ repository = '{repository}', commit = '{commit}' }}\n\
             python = '3.13'\nglibc = '2.40'\nbuild-tools = ['flit-core==3.9.0']\n"
        )
    };
    root.write("locks/new/dependencies.patch", PATCH);
    root.write("locks/new/pins.toml", pins("main"));
    assert_snapshot!(root.run("lock update new"), @r"
    exit 2
    error: lock `new`: `main` is not a full commit hash
    hint: a branch, a tag or a short hash can come to mean other code; give all the digits
    ");
    root.write("locks/new/pins.toml", pins(&commit));
    assert_snapshot!(root.run("lock update new"), @r"
    exit 0
    new: added dependencies.patch sha256:[A]
    new: added effective.uv.lock sha256:[B]
    new: added flit-core 3.9.0
    new: added own 1.0
    new: added six 1.16.0
    new: added upstream.uv.lock sha256:[C]
    ");

    let before = root.files("locks");
    let refusal = root.run("lock update new --set six==1.17.0 --set idna==0.0.99");
    assert!(refusal.code != 0 && refusal.stderr.contains("the lock is as it was"), "{refusal}");
    assert_eq!(root.files("locks"), before);
    assert_snapshot!(root.run("lock update new --set six==1.17.0"), @r"
    exit 0
    new: dependencies.patch sha256:[A] -> sha256:[B]
    new: effective.uv.lock sha256:[C] -> sha256:[D]
    new: six 1.16.0 -> 1.17.0
    ");
    assert_eq!(root.read("locks/new/dependencies.patch"), PATCH.replace("1.16.0", "1.17.0"));

    root.remove("cache/store");
    root.require_lock("new");
    let lock = root.read("locks/new/lock.toml");
    let table: toml::Table = lock.parse().unwrap();
    let hash = table["file"][1]["hash"].as_str().unwrap();
    root.edit("locks/new/lock.toml", hash, &names::Digest::of("other").to_string());
    assert_snapshot!(root.run("fetch"), @r"
    exit 1
    error: the download of `own-1.0.tar.gz` is not the locked file: expected `sha256:[A]`, found `sha256:[B]`
    hint: nothing was stored; check the mirror or proxy, and trust new bytes only after a review
    ");
    root.write("locks/new/lock.toml", lock);
    root.ok("fetch");
    assert_eq!(root.json("lock check")[1]["not_run"].to_string(), "[]");
}

#[test]
#[ignore = "needs conda's channel"]
fn a_mistyped_package_and_a_missing_patch_are_named() {
    let said = with_pins("[conda]\nglibc = '2.28'\npackages = ['ripgrepp']\n").run("lock update new").to_string();
    assert!(said.contains("no packages were found for `ripgrepp`") && said.contains("check each name"), "{said}");

    let source = format!("source.release = {{ version = '1', hash = '{}' }}", names::Digest::of(""));
    let root =
        with_pins(&format!("[uv-project]\nname = 'a'\n{source}\npython = '3.13'\nglibc = '2.40'\nbuild-tools = []\n"));
    assert_snapshot!(root.run("lock update new"), @r"
    exit 2
    error: lock `new`: there is no `[ROOT]/locks/new/dependencies.patch`
    hint: create it; an empty file keeps the project's own pins
    ");
}
