//! What `new` has locked builds, and works in the image. These use the user's cache, and so share the lower layers.

use std::process::Command;

use serde_json::json;

use crate::index::{Index, SECRET, locked, tarball};
use crate::root::{Root, Said};

fn command(root: &Root, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(shlex::split(line).unwrap()).current_dir(root.path(""));
    command
}

pub fn run(root: &Root, line: &str) -> Said {
    root.finish(&mut command(root, line))
}

fn ok(root: &Root, line: &str) {
    let said = run(root, line);
    assert_eq!(said.code, 0, "{line}: {}", said.stderr);
}

/// Builds `a/1`, whose inventory gate then also holds each command of the image to its output.
pub fn build_with_facts(root: &Root, flags: &str, facts: &[(&[&str], &str)]) {
    for (number, (words, output)) in facts.iter().enumerate() {
        let fact = format!("[inventory.facts.f{number}]\ncommand = {}\nexpect = {}\n", json!(words), json!(output));
        root.append("images/a/image.toml", &fact);
    }
    ok(root, &format!("build {flags}"));
    // npm logs its own command line.
    for path in root.files("").into_keys().filter(|path| !path.starts_with(root.path("scratch"))) {
        assert!(!String::from_utf8_lossy(&fs_err::read(&path).unwrap()).contains(SECRET), "{path:?}");
    }
}

#[test]
#[ignore = "needs an engine and package registries"]
fn an_npm_image_has_what_suits_it_and_has_run_the_named_scripts() {
    let index = Index::start();
    let linux = |libc: &str| json!({ "os": ["linux"], "cpu": ["x64"], "libc": [libc] });
    index.npm("glibc", "1.0.0", linux("glibc"), &[]);
    index.npm("musl", "1.0.0", linux("musl"), &[]);
    index.npm("for-wasm", "1.0.0", json!({}), &[]);
    index.npm("wasm", "1.0.0", json!({ "cpu": ["wasm32"], "dependencies": { "for-wasm": "1" } }), &[]);
    index.npm("future", "1.0.0", json!({ "engines": { "node": ">=99" } }), &[]);
    index.npm("needs-future", "1.0.0", json!({ "dependencies": { "future": "1" } }), &[]);
    index.npm("held", "1.0.0", json!({ "os": ["any"] }), &[]);
    index.npm("held", "1.1.0", json!({}), &[]);
    let shrinkwrap = json!({ "lockfileVersion": 3, "packages": {
        "": { "dependencies": { "held": "1" }, "devDependencies": { "linter": "1" } },
        "node_modules/held": { "version": "1.0.0", "os": ["any"] },
        "node_modules/linter": { "version": "1.0.0", "dev": true, "resolved": format!("https://me:{SECRET}@a.test/l.tgz") },
    }});
    let wrapped = json!({ "dependencies": { "held": "1" }, "_hasShrinkwrap": true });
    index.npm("wrapped", "1.0.0", wrapped, &[("npm-shrinkwrap.json", &shrinkwrap.to_string())]);
    index.npm("downloads", "1.0.0", json!({ "scripts": { "postinstall": "exit 1" } }), &[]);
    let server = json!({
        "bin": { "server": "server.js" },
        "scripts": { "postinstall": "echo \"exports.word = 'made'\" >made.js" },
        "dependencies": { "wrapped": "1", "downloads": "1" },
        "optionalDependencies": { "glibc": "1", "musl": "1", "wasm": "1", "needs-future": "1", "absent": "1" },
    });
    index.npm(
        "server",
        "1.0.0",
        server,
        &[("server.js", "#!/usr/bin/env node\r\nconsole.log(require('./made').word)")],
    );
    index.npm("server", "2.0.0", json!({ "engines": { "node": ">=28" } }), &[]);

    let (root, mirrors) = (Root::empty(), index.mirrors(true));
    for (package, refusal, way_out) in [
        ("server", "`server` 2.0.0 needs Node `>=28`", "--runtime"),
        ("server@1 --run-scripts servr", "unknown package `servr`", "did you mean `server`?"),
        ("server@1 --run-scripts downloads", "the install script of `downloads` fails", "--skip-scripts"),
        ("server@1", "the install script of `downloads` fails", "--skip-scripts"),
        ("server@1 --skip-scripts download", "to skip `download`", "did you mean `downloads`?"),
    ] {
        let said = run(&root, &format!("new a/1 --from npm:{package} {mirrors}"));
        assert!(said.code != 0 && said.stderr.contains(refusal) && said.stderr.contains(way_out), "{said}");
        assert_eq!(root.files("").len(), 0);
    }
    let said =
        run(&root, &format!("new a/1 --from npm:server@1 --run-scripts server --skip-scripts downloads {mirrors}"));
    assert!(said.stdout.contains("the install scripts of `downloads` are not run"), "{said}");
    assert_eq!(locked(&root, "a"), ["downloads 1.0.0", "glibc 1.0.0", "held 1.0.0", "server 1.0.0", "wrapped 1.0.0"]);
    build_with_facts(&root, &mirrors, &[(&["server"], "made")]);
    // This program is no MCP server.
    let said = run(&root, "release");
    assert!(said.code == 1 && said.stderr.contains("`downloads` were not run; if the server needs one"), "{said}");

    // A script that passes its trial stays out of the image all the same.
    ok(&root, &format!("new b/1 --from npm:server@1 --skip-scripts downloads {mirrors}"));
    assert!(!root.read("locks/b/package-lock.json").contains("runScripts"));

    root.edit("locks/a/pins.toml", "26", "24");
    ok(&root, &format!("lock update a {mirrors}"));
    assert!(run(&root, "lock check").stderr.contains("the lock `a` is resolved for node 24, and `node-26` has 26"));
}

#[test]
#[ignore = "needs an engine and package registries"]
fn what_uv_resolves_is_installed_and_finds_debians_libraries_and_programs() {
    let root = Root::empty();
    let packages = "--from pypi:ninja==1.11.1.1 --with overpass==0.7.2 --with pyzbar==0.1.9 --with docopt==0.6.2";
    ok(&root, &format!("new a/1 {packages} --source-archives --debian libzbar0t64"));
    let python = "import ctypes.util, docopt, overpass, pyzbar.pyzbar; print(ctypes.util.find_library('c'))";
    let shell = "echo a | grep a | sed s/a/b/ | awk '{ print $1 }'";
    build_with_facts(&root, "", &[(&["python", "-c", python], "libc.so.6"), (&["sh", "-c", shell], "b")]);

    root.edit("locks/python-3.13/pins.toml", "3.13", "3.12");
    ok(&root, "lock update python-3.13");
    let said = run(&root, "lock check");
    assert!(said.code == 2 && said.stderr.contains("set `python = \"3.12\"` under `[pypi]`"), "{said}");
}

#[test]
#[ignore = "needs an engine and package registries"]
fn a_python_server_that_would_be_old_or_would_not_build_is_refused() {
    let index = Index::start();
    index.wheel("server", "1.0", "");
    index.wheel("server", "2.0", "Requires-Python: >=3.99\n");
    let files = [
        ("PKG-INFO", "Metadata-Version: 2.2\nName: compiled\nVersion: 1.0\n"),
        ("pyproject.toml", "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"),
        ("backend.py", "raise SystemExit('gcc is missing')"),
    ];
    index.python_file("compiled", "compiled-1.0.tar.gz", &tarball("compiled-1.0", &files));
    let root = Root::empty();
    for (arguments, refusal, way_out) in [
        ("server", "`server` resolves to 1.0, and not to the newest, 2.0", "pin `server==1.0`"),
        ("server==1.0 --with compiled", "no usable wheels", "--source-archives"),
        ("server==1.0 --with compiled --source-archives", "gcc is missing", "`--compile` brings a compiler"),
    ] {
        let said = run(&root, &format!("new a/1 --from pypi:{arguments} {}", index.mirrors(true)));
        assert!(said.code != 0 && said.stderr.contains(refusal) && said.stderr.contains(way_out), "{said}");
        assert_eq!(root.files("").len(), 0);
    }
}

#[test]
#[ignore = "needs an engine and package registries"]
fn two_at_once_keep_both_definitions_and_what_git_was_told() {
    let index = Index::start();
    index.wheel("server", "1.0", "");
    let root = Root::empty();
    root.write(".gitignore", ".env");
    // The program has a lock of this name too.
    std::thread::scope(|scope| {
        for image in ["t/1", "t/2", "scanner/1"] {
            let (root, mirrors) = (&root, index.mirrors(true));
            scope.spawn(move || ok(root, &format!("new {image} --from pypi:server {mirrors}")));
        }
    });
    assert_eq!(root.files("images").len(), 3);
    assert!(!root.path("locks/scanner").exists());
    ok(&root, "lock check");

    root.commit();
    let ignored = [".env", "out/a", "catalog/local/a"];
    let said = root.finish(Command::new("git").arg("check-ignore").args(ignored).current_dir(root.path("")));
    assert_eq!(said.stdout.lines().collect::<Vec<_>>(), ignored);
    assert_eq!(root.read(".gitignore").matches("/out").count(), 1);
    assert_eq!(root.read("policy.toml").matches("[[exception]]").count(), 1);
}
