//! `new`, and what a recipe refuses. `manual` and `real_servers` release what it writes.

use insta::assert_snapshot;

use crate::root::{Root, SERVER_TOML};

#[test]
fn a_request_that_cannot_work_is_refused_with_no_download_and_leaves_nothing() {
    let root = Root::new();
    let before = (root.files("images"), root.files("locks"));
    for (arguments, refusal) in [
        ("git --from pypi:a", "FAMILY/LINE"),
        ("a/1 --from a", "`a` does not name a package"),
        ("a/1 --from npm:a --mount data", "`data` cannot be the target of a mount"),
        ("a/1 --from npm:a --env A=b", "`A=b` is not the name of a variable"),
        ("a/1 --from pypi:a --runtime 3", "`3` is not a line of python"),
        ("a/1 --from npm:a --source-archives", "`--source-archives` is for Python packages"),
        ("a/1 --from pypi:a --run-scripts b", "`--run-scripts` is for npm packages"),
        ("a/1 --from npm:a --with pypi:b", "does not name a package"),
        ("a/1 --from npm:a --offline", "locks cannot be resolved with `--offline`"),
        ("tiny-server/1 --from npm:a", "already defines `tiny-server/1`"),
    ] {
        let said = root.run_without_engine(&format!("new {arguments}"));
        assert!(said.code == 2 && said.stderr.contains(refusal), "{arguments}: {said}");
    }
    assert_eq!((root.files("images"), root.files("locks")), before);
}

#[test]
fn a_recipe_takes_one_runtime_no_parent_and_locks_that_it_can_install() {
    for (keys, refusal) in [
        ("recipe = { system = 'busybox', server = 'busybox' }", "a `recipe` has one runtime"),
        ("recipe = { system = 'a', node = 'b', server = 'c', project = 'c' }", "a `recipe` has one server"),
        ("recipe = { system = 'a', rust = 'b', project = 'c' }", "a `recipe` with `rust` builds a folder"),
        ("parent = 'tiny-base/1'\nrecipe = { system = 'a', node = 'b', server = 'c' }", "it takes no `parent`"),
        ("recipe = { system = 'busybox', node = 'busybox', server = 'busybox' }", "needs `base-files` in the lock"),
    ] {
        let root = Root::new();
        root.write(SERVER_TOML, format!("format = 1\nname = 'a/1'\n{keys}\n"));
        let said = root.run_without_engine("fetch a/1 --offline");
        assert!(said.code == 2 && said.stderr.contains(refusal), "{keys}: {said}");
    }
}

#[test]
#[ignore = "needs package registries"]
fn a_library_or_a_missing_package_is_named_and_leaves_nothing() {
    let root = Root::new();
    root.share_tools();
    // They stand for the locks of an earlier image, which are then not resolved again.
    for shared in ["debian-trixie", "python-3.13", "node-26"] {
        root.write(&format!("locks/{shared}/pins.toml"), "");
        root.write(&format!("locks/{shared}/lock.toml"), "");
    }
    let before = (root.files("images"), root.files("locks"));
    assert_snapshot!(root.run("new a/1 --from pypi:six==1.16.0"), @r"
    exit 1
    error: `six` names no program to start
    hint: check that this is the server's package, and not a library; or give `--entrypoint`
    ");
    assert!(root.refused("new a/1 --from npm:is-odd@3.0.1").stderr.contains("`is-odd` names no program to start"));
    for package in ["pypi:six==0.0.99", "npm:is-odd@0.0.99"] {
        let said = root.run(&format!("new a/1 --from {package}"));
        assert!(said.code == 2 && said.stderr.contains("check each name and version"), "{said}");
    }
    assert_eq!((root.files("images"), root.files("locks")), before);
}
