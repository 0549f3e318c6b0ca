//! The project's own default image, which `cargo xtask test` has released by now.

use std::path::Path;
use std::process::Command;

use mcp_stdio::{Client, Options};
use serde_json::json;

use crate::root::{Root, checkout};

/// The `use it:` line of `release`.
fn printed_command() -> String {
    let mut release = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let said = Root::new().finish(release.arg("release").current_dir(checkout()));
    said.stdout.lines().find_map(|line| line.strip_prefix("use it: ")).expect(&said.stderr).to_owned()
}

/// The text of one cell, which must succeed.
fn cell(command: &mut Command, folder: &Path, code: &str) -> String {
    let mut client = Client::start(command.current_dir(folder), Options::default()).unwrap();
    client.initialize().unwrap();
    let session = client.call_tool("initial_instructions", json!({})).unwrap().structured_content["session_id"].take();
    let result = client.call_tool("serena_repl", json!({ "session": session, "code": code })).unwrap();
    assert!(!result.is_error, "{}", result.text());
    assert_eq!(client.close().unwrap().code(), Some(0));
    result.text()
}

#[test]
#[ignore = "needs the released image"]
fn the_printed_command_and_the_catalog_each_serve_a_project_in_any_folder() {
    let project = tempfile::tempdir().unwrap();
    fs_err::write(project.path().join("a.php"), "<?php class Alone {}").unwrap();
    let (mut as_printed, mut by_catalog) = (Command::new("sh"), Command::new(checkout().join("out/bin/php-serena")));
    as_printed.args(["-c", &printed_command()]);
    by_catalog.args(["run", "."]).env("PHP_SERENA_CATALOG", checkout().join("catalog"));
    for mut command in [as_printed, by_catalog] {
        assert_eq!(cell(&mut command, project.path(), "s.lsp.find_symbol('Alone').symbols[0].relative_path"), "a.php");
    }
}

/// They run in the image, on the Python and the Serena that users get.
#[test]
#[ignore = "needs the released image"]
fn the_plugins_own_tests_pass() {
    let code = "import subprocess, sys\n\
                tests = subprocess.run([sys.executable, '-B', '-m', 'unittest'], capture_output=True, text=True)\n\
                assert tests.returncode == 0, tests.stderr\n\
                tests.stderr.splitlines()[-1]";
    let tests = checkout().join("images/php-serena/tests");
    assert_eq!(cell(Command::new("sh").args(["-c", &printed_command()]), &tests, code), "OK");
}

#[test]
fn every_declared_php_extension_has_a_use_in_its_check() {
    let read = |name: &str| fs_err::read_to_string(checkout().join("images/php-dev").join(name)).unwrap();
    let (definition, check): (toml::Table, _) = (read("image.toml").parse().unwrap(), read("checks/extensions.php"));
    let declared = definition["inventory"]["facts"]["php_extensions"]["expect"].as_array().unwrap();
    let used = check.lines().filter_map(|line| Some(line.strip_prefix("    '")?.split_once("' => [")?.0));
    assert_eq!(used.collect::<Vec<_>>(), declared.iter().map(|name| name.as_str().unwrap()).collect::<Vec<_>>());
}
