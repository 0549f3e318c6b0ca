//! What the launcher learns from the checkout's files.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::path::{Path, PathBuf};

use ignore::gitignore::GitignoreBuilder;
use php_serena_launcher::ignores;
use php_serena_launcher::survey::Survey;
use proptest::prelude::*;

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

#[test]
fn rules_from_above_the_project_hold_in_it_and_its_own_come_last() {
    let folder = checkout(&[
        (".git/info/exclude", "*.bak"),
        (".gitignore", "# comment\r\n/demo/generated/\r\n/other/x\r\n/demo\r\n*/cache"),
        ("demo/.gitignore", "!kept.bak"),
    ]);
    assert_eq!(
        ignores::inherited(folder.path(), &folder.path().join("demo")),
        ["*.bak", "/generated/", "/cache", "!kept.bak"]
    );
}

fn is_ignored(patterns: &[String], path: &str, is_folder: bool) -> bool {
    let mut builder = GitignoreBuilder::new("");
    for pattern in patterns {
        builder.add_line(None, pattern).unwrap();
    }
    builder.build().unwrap().matched(Path::new(path), is_folder).is_ignore()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(512)
    })]

    #[test]
    fn a_rebased_rule_ignores_what_the_original_did(
        rule in r"/?((a|b|\*|\*\*)/){0,3}(a|b|\*)/?",
        way in r"[ab](/[ab])?",
        inside in r"[ab](/[ab]){0,2}",
        is_folder: bool,
    ) {
        let rebased = ignores::rebase(&rule, &way.split('/').collect::<Vec<_>>());
        let expected = is_ignored(&[rule], &format!("{way}/{inside}"), is_folder);
        prop_assert_eq!(is_ignored(&rebased, &inside, is_folder), expected, "{:?}", rebased);
    }
}
