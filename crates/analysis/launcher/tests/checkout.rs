//! What the launcher learns from the checkout's files.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::path::PathBuf;

use php_serena_launcher::survey::Survey;

fn checkout(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

#[test]
fn dependencies_and_ignored_files_start_no_language_server() {
    let folder = checkout(&[
        ("a.php", ""),
        ("vendor/a.js", ""),
        ("node_modules/a.ts", ""),
        ("var/a.js", ""),
        (".gitignore", "/var"),
    ]);
    assert_eq!(Survey::of(folder.path()), Survey { has_php: true, ..Survey::default() });
    assert_eq!(Survey::of(checkout(&[("a/b.mjs", "")]).path()), Survey { has_typescript: true, ..Survey::default() });
}

#[test]
fn only_a_lock_without_installed_packages_is_warned_of() {
    let folder = checkout(&[
        (".gitignore", "composer.lock"),
        ("bare/composer.json", "{}"),
        ("bare/composer.lock", ""),
        ("moved/composer.json", r#"{"config": {"vendor-dir": "lib"}}"#),
        ("moved/composer.lock", ""),
        ("moved/lib/composer/installed.json", ""),
        ("unlocked/composer.json", "{}"),
    ]);
    assert_eq!(Survey::of(folder.path()).without_vendor, [PathBuf::from("bare")]);
}
