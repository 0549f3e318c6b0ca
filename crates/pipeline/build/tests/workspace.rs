//! A workspace's crate is staged with its path dependencies, and with nothing else.
#![allow(clippy::unwrap_used)]

use std::path::Path;

use build::workspace::{Crate, Workspace, cargo};
use store::tree::put;
use tempfile::TempDir;

const FILES: &[(&str, &str)] = &[
    (
        "Cargo.toml",
        r#"[workspace]
        resolver = "3"
        members = ["parts/*"]
        exclude = ["outside"]
        package = { version = "1.2.3", edition = "2024", license = "MIT" }
        lints.rust.unsafe_code = "forbid"
        [workspace.dependencies]
        middle = { path = "parts/b", package = "the-middle" }
        other = { path = "parts/other" }
        hex = "0.4"
        itoa = "1""#,
    ),
    (
        "Cargo.lock",
        r#"version = 4
        [[package]]
        name = "low"
        version = "2.0.0"
        dependencies = ["hex", "itoa"]
        [[package]]
        name = "hex"
        version = "0.4.3"
        source = "registry+https://example.invalid/index"
        checksum = "1111111111111111111111111111111111111111111111111111111111111111"
        [[package]]
        name = "itoa"
        version = "1.0.0"
        source = "registry+https://example.invalid/index"
        checksum = "2222222222222222222222222222222222222222222222222222222222222222""#,
    ),
    (
        "parts/a/Cargo.toml",
        r#"package = { name = "app", version.workspace = true, edition.workspace = true }
        lints.workspace = true
        dependencies.middle = { workspace = true, features = ["loud"] }
        build-dependencies.low.path = "../c"
        dev-dependencies.other.workspace = true
        test = [{ name = "it" }]"#,
    ),
    ("parts/a/build.rs", "fn main() { low::word(); }"),
    ("parts/a/src/main.rs", r#"fn main() { print!("{} {}", middle::word(), env!("CARGO_PKG_VERSION")); }"#),
    ("parts/a/tests/it.rs", ""),
    (
        "parts/b/Cargo.toml",
        r#"package = { name = "the-middle", version = "1.0.0", edition.workspace = true }
        features.loud = []
        [target.'cfg(unix)']
        dependencies.low.path = "../c"
        dev-dependencies.other.workspace = true"#,
    ),
    ("parts/b/src/lib.rs", r#"#[cfg(feature = "loud")] pub use low::word;"#),
    (
        "parts/c/Cargo.toml",
        "package = { name = 'low', version = '2.0.0' }\n# more\ndev-dependencies.itoa.workspace = true",
    ),
    ("parts/c/src/lib.rs", r#"pub fn word() -> &'static str { "deep" }"#),
    ("parts/c/tests/it.rs", "// test"),
    ("parts/other/Cargo.toml", "package = { name = 'other', license.workspace = true }"),
    ("parts/other/src/lib.rs", "// other"),
    ("outside/Cargo.toml", "package.name = 'outside'"),
    ("outside/src/lib.rs", ""),
];

/// Each edit is a file, a text in it, and what replaces that text.
fn workspace(edits: &[(&str, &str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, content) in FILES {
        let mut content = content.to_string();
        for (_, old, new) in edits.iter().filter(|edit| edit.0 == *path) {
            assert!(content.contains(old), "{old}");
            content = content.replace(old, new);
        }
        put(&root.path().join(path), content, false).unwrap();
    }
    root
}

fn app(edits: &[(&str, &str, &str)]) -> report::Result<Crate> {
    Workspace::open(workspace(edits).path())?.standalone("app")
}

#[test]
fn the_staged_source_builds_on_its_own() {
    let (app, folder) = (app(&[]).unwrap(), tempfile::tempdir().unwrap());
    app.source.write(folder.path()).unwrap();
    let sh = support::process::shell().unwrap();
    sh.change_dir(folder.path());
    let printed = cargo(&sh).args(["run", "--quiet", "--offline", "--target-dir=target"]).read().unwrap();
    assert_eq!(printed, "deep 1.2.3");
    let packages: Vec<_> = app.libraries.iter().chain([&app.package]).map(ToString::to_string).collect();
    assert_eq!(packages, ["cargo:the-middle 1.0.0", "cargo:low 2.0.0", "cargo:app 1.2.3"]);
}

#[test]
fn the_key_follows_what_is_compiled_and_nothing_else() {
    let uses_hex = ("parts/c/Cargo.toml", "# more", "dependencies.hex.workspace = true");
    let before = app(&[uses_hex]).unwrap();
    assert_eq!(before.dependencies.iter().map(|file| &file.name).collect::<Vec<_>>(), ["hex"]);
    for (edit, moves) in [
        (("parts/c/src/lib.rs", "deep", "deeper"), true),
        (("parts/b/Cargo.toml", "1.0.0", "1.0.1"), true),
        (("Cargo.toml", "1.2.3", "1.2.4"), true),
        (("Cargo.toml", r#"hex = "0.4""#, r#"hex = { version = "0.4", default-features = false }"#), true),
        (("Cargo.lock", "1111", "3333"), true),
        (("parts/other/src/lib.rs", "other", "changed"), false),
        (("parts/c/tests/it.rs", "test", "changed"), false),
        (("Cargo.toml", "MIT", "ISC"), false),
        (("Cargo.toml", "forbid", "deny"), false),
        (("Cargo.toml", r#"itoa = "1""#, r#"itoa = "1.0""#), false),
        (("Cargo.lock", "2222", "3333"), false),
    ] {
        assert_eq!(app(&[uses_hex, edit]).unwrap().digest() != before.digest(), moves, "{edit:?}");
    }
}

#[test]
fn the_inputs_that_must_be_committed_include_the_libraries() {
    let root = workspace(&[]);
    let paths = Workspace::open(root.path()).unwrap().paths_of("app").unwrap();
    let has = |end: &str| paths.iter().any(|path| path.ends_with(Path::new(end)));
    assert!(has("parts/c/src") && has("parts/b/Cargo.toml") && paths.contains(&root.path().join("Cargo.toml")));
    assert!(!has("parts/other/src"));
}

#[test]
fn a_path_dependency_outside_the_workspace_is_refused() {
    let error = app(&[("parts/c/Cargo.toml", "# more", "dependencies.outside.path = '../../outside'")]).unwrap_err();
    assert!(error.message.ends_with("outside`, which is no member of the workspace"), "{}", error.message);
}
