//! What of a checkout's settings reaches Serena.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use php_serena_launcher::options::Options;
use php_serena_launcher::settings::Settings;
use php_serena_launcher::survey::Survey;
use php_serena_launcher::{languages, state};
use proptest::prelude::*;
use serde_json::{Value, json};

fn merge(shared: &str, local: &str) -> Result<Settings, String> {
    Settings::merge(&[("shared", shared.into()), ("local", local.into())]).map_err(|refusal| refusal.message)
}

fn options(line: &str) -> Result<Options, String> {
    Options::parse(line.split_whitespace().map(Into::into)).map(Option::unwrap).map_err(|refusal| refusal.message)
}

#[test]
fn the_local_file_wins_key_by_key_under_any_name_for_languages() {
    let shared =
        "\u{feff}language: php\r\nencoding: latin-1\r\nignored_paths: [a]\r\nproject_name: 2024\r\nread_only: true";
    let settings = merge(shared, "---\nlanguage_servers: [typescript]\nignored_paths: [b]\nread_only:\n").unwrap();
    assert_eq!(json!(settings.kept), json!({ "encoding": "latin-1", "ignored_paths": ["b"], "project_name": "2024" }));
    assert_eq!((settings.languages, settings.notes), (vec!["typescript".to_owned()], Vec::new()));
    let settings = merge("ignore_all_files_in_gitignore: false", "ignored_paths: [b]").unwrap();
    assert_eq!(settings.exclusions(), ["!*", "b"]);
}

#[test]
fn a_file_with_no_settings_is_as_good_as_none() {
    for text in ["", "\u{feff}", "# A comment.\r\n", "---\n", "{}"] {
        assert_eq!(merge(text, text), Ok(Settings::default()), "{text:?}");
    }
}

#[test]
fn what_is_dropped_gets_a_note_unless_it_changed_nothing() {
    let settings =
        merge("activation_command: make\nadded_modes: []\nlanguage_backend: LSP", "fixed_tools: [x]").unwrap();
    let expected = [
        "`activation_command` in `shared` is ignored: the checkout's commands are never run",
        "`fixed_tools` in `local` is ignored: it is not on the allow-list",
    ];
    assert_eq!((json!(settings.kept), settings.notes), (json!({}), expected.map(String::from).into()));
}

#[test]
fn another_server_is_refused_until_the_local_file_clears_it() {
    for key in ["ls_path", "typescript_version"] {
        let shared = format!("ls_specific_settings: {{typescript: {{{key}: x}}}}");
        let expected = format!(
            "`ls_specific_settings.typescript.{key}` in `shared` asks for a language server that is not the image's"
        );
        assert_eq!(merge(&shared, ""), Err(expected));
        assert_eq!(merge(&shared, "ls_specific_settings: {}"), Ok(Settings::default()));
    }
}

#[test]
fn a_file_that_cannot_be_meant_is_refused_by_name() {
    let aliases = format!("a: &a [1]\nb: [{}]", "*a, ".repeat(17));
    for (text, expected) in [
        ("- a", "`shared` is not one mapping of settings"),
        ("a: 1\n---\nb: 2", "`shared` is not one mapping of settings"),
        ("ignored_paths: var", "`ignored_paths` in `shared` is `\"var\"`"),
        ("read_only: 'no'", "`read_only` in `shared` is `\"no\"`"),
        (&aliases, "`shared` has more than 1048576 bytes or 16 aliases"),
    ] {
        assert_eq!(merge(text, ""), Err(expected.to_owned()));
    }
    assert!(merge("a: [", "").unwrap_err().starts_with("`shared` is not valid YAML: "));
}

#[test]
fn the_projects_files_choose_the_languages_unless_some_were_asked_for() {
    for (asked, has_php, has_typescript, expected) in [
        ("", true, true, Ok("php_phpantom,typescript")),
        ("", false, true, Ok("typescript")),
        ("", false, false, Ok("php_phpantom")),
        (" JavaScript,php,php_phpantom", false, false, Ok("typescript,php_phpantom")),
        ("python", true, true, Err("this image has no language server `python`")),
    ] {
        let asked: Vec<String> = asked.split(',').map(String::from).collect();
        let survey = Survey { has_php, has_typescript, ..Survey::default() };
        let chosen = languages::choose(&asked, &["php_phpantom", "typescript"], &survey, &mut Vec::new());
        let chosen = chosen.map(|names| names.join(",")).map_err(|refusal| refusal.message);
        assert_eq!(chosen, expected.map(String::from).map_err(String::from));
    }
}

#[test]
fn the_generated_configuration_trusts_nothing_and_is_read_only_by_default() {
    for (flags, own, read_only) in
        [("", "read_only: false", true), ("--write", "", false), ("--write", "read_only: true", true)]
    {
        let folder = tempfile::tempdir().unwrap();
        state::write(
            folder.path(),
            &folder.path().join("checkout"),
            &merge(own, "").unwrap(),
            &options(flags).unwrap(),
        )
        .unwrap();
        let read = |name| serde_json::from_slice::<Value>(&std::fs::read(folder.path().join(name)).unwrap()).unwrap();
        assert_eq!(read("project/project.yml")["read_only"], read_only);
        assert_eq!(read("serena/serena_config.yml")["trusted_project_path_patterns"], json!([]));
    }
}

#[test]
fn options_that_conflict_or_leave_the_workspace_are_refused() {
    assert_eq!(options("--write --read-only").unwrap_err(), "`--read-only` and `--write` exclude each other");
    assert!(options("--request-timeout 0").is_err());
    assert_eq!(options("--memories project").unwrap_err(), "`--memories project` needs `--write`");
    assert_eq!(options("--interface gui").unwrap_err(), "`gui` is neither `repl` nor `tools`");
    let folder = tempfile::tempdir().unwrap();
    let workspace = folder.path().canonicalize().unwrap();
    std::os::unix::fs::symlink("..", workspace.join("link")).unwrap();
    assert_eq!(options("").unwrap().project_in(&workspace).unwrap(), workspace);
    for project in ["..", "/", "link", "absent"] {
        let refusal = options(&format!("--project {project}")).unwrap().project_in(&workspace).unwrap_err();
        assert_eq!(refusal.message, format!("the project `{project}` is not a folder in the workspace"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_yaml_lets_a_command_through(pieces in prop::collection::vec(prop::sample::select(vec![
        "activation_command: ", "'activation_command': ", "encoding: ", "<<: ", "&a ", "*a ", "x", "\n", "\n  ", "{", "}", "? ", "!!str ",
    ]), 0..10)) {
        if let Ok(settings) = merge(&pieces.concat(), "") {
            prop_assert!(settings.kept.iter().all(|(key, value)| key == "encoding" && value.is_string()));
        }
    }
}
