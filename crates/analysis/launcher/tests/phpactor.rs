//! What the launcher asks of PHPactor, seen by a stand-in that only records it. No test here runs PHPactor.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use php_serena_launcher::phpactor::Phpactor;
use serde_json::Value;

const STAND_IN: &str = r#"#!/bin/sh
top=$(dirname "$0")
printf '%s\t%s\t%s\n' "$1" "$PWD $XDG_CONFIG_HOME" "$4" >>"$top/record"
mkdir -p "$top/cache/index"
[ ! -f "$top/$1.sh" ] || . "$top/$1.sh"
"#;

struct Stage {
    top: tempfile::TempDir,
    phpactor: Phpactor,
    _alone: MutexGuard<'static, ()>,
}

impl Stage {
    fn new() -> Self {
        // Another test's child would briefly inherit the open script, or the lease.
        static ALONE: Mutex<()> = Mutex::new(());
        let (_alone, top) = (ALONE.lock().unwrap_or_else(PoisonError::into_inner), tempfile::tempdir().unwrap());
        let [program, archive, project, folder, home] =
            ["stand-in", "archive", "project", "cache", "home"].map(|name| top.path().join(name));
        let stage = Self { top, phpactor: Phpactor { program, archive, project, folder, home }, _alone };
        stage.write("stand-in", STAND_IN);
        fs::set_permissions(&stage.phpactor.program, PermissionsExt::from_mode(0o755)).unwrap();
        stage.write("project/src/a.php", "old");
        stage
    }

    fn write(&self, name: &str, content: &str) {
        let path = self.top.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Each call since the last look: the command, its folders and its settings.
    fn calls(&self) -> Vec<Vec<String>> {
        let record = fs::read_to_string(self.top.path().join("record")).unwrap_or_default();
        self.write("record", "");
        record.lines().map(|line| line.split('\t').map(str::to_owned).collect()).collect()
    }

    fn serve(&self) -> Vec<String> {
        assert!(self.phpactor.serve().unwrap().success());
        self.calls().into_iter().map(|mut call| call.remove(0)).collect()
    }
}

const BUILT: [&str; 2] = ["index:build", "language-server"];
const REUSED: [&str; 1] = ["language-server"];

#[test]
fn both_commands_start_outside_the_checkout_with_prompts_and_its_programs_off() {
    let stage = Stage::new();
    stage.write("project/.phpactor.json", r#"{"language_server_phpstan.enabled": true}"#);
    stage.phpactor.serve().unwrap();
    let calls = stage.calls();
    assert_eq!(calls.iter().map(|call| &call[0]).collect::<Vec<_>>(), BUILT);
    for call in calls {
        assert_eq!(call[1], format!("{0} {0}", stage.phpactor.home.display()));
        let settings: serde_json::Map<String, Value> = serde_json::from_str(&call[2]).unwrap();
        assert_eq!(settings["file_path_resolver.project_root"], stage.phpactor.project.to_str().unwrap());
        let mut off: Vec<_> = settings.iter().filter(|(_, value)| **value == false).map(|(key, _)| key).collect();
        off.sort();
        let expected = [
            "class_to_file.brute_force_conversion",
            "composer.enable",
            "language_server.diagnostic_outsource",
            "language_server.diagnostics_on_open",
            "language_server.diagnostics_on_update",
            "language_server_configuration.auto_config",
            "language_server_mago.enabled",
            "language_server_php_cs_fixer.enabled",
            "language_server_phpstan.enabled",
            "language_server_psalm.enabled",
            "php_code_sniffer.enabled",
        ];
        assert_eq!(off, expected);
    }
}

#[test]
fn it_is_told_each_changed_source_and_starts_over_when_one_is_newly_ignored() {
    let stage = Stage::new();
    let told = || {
        assert_eq!([stage.serve(), stage.serve()], [BUILT.to_vec(), REUSED.to_vec()]);
        let paths = fs::read_to_string(stage.phpactor.folder.join("index/dirty")).unwrap();
        stage.write("cache/index/dirty", "");
        paths.replace(&format!("{}/", stage.phpactor.project.display()), "")
    };
    stage.write("project/.gitignore", "vendor\nvar\n");
    for name in ["composer.json", "vendor/b.php", "vendor/Tests/c.php", "var/d.php"] {
        stage.write(&format!("project/{name}"), "");
    }
    assert_eq!(told(), "src/a.php\nvendor/b.php\n");
    fs::rename(stage.phpactor.project.join("src"), stage.phpactor.project.join("lib")).unwrap();
    assert_eq!(told(), "lib/a.php\n");
    stage.write("archive", "new");
    assert_eq!(told(), "lib/a.php\nvendor/b.php\n");
    stage.write("project/.gitignore", "lib\nvar\n");
    assert_eq!(told(), "vendor/b.php\n");
}

#[test]
fn a_failed_build_starts_no_server_and_it_or_a_change_meanwhile_leads_to_another() {
    let stage = Stage::new();
    stage.serve();
    stage.write("project/src/a.php", "new");
    stage.write("index:build.sh", "exit 7");
    assert_eq!(stage.phpactor.serve().unwrap_err().message, "`phpactor index:build` ended with exit status: 7");
    assert_eq!(stage.calls().len(), 1);
    stage.write("index:build.sh", r#"echo more >>"$top/project/src/a.php""#);
    assert_eq!([stage.serve(), stage.serve()], [BUILT, BUILT]);
}

#[test]
fn the_lease_is_held_while_the_server_runs_and_a_second_holder_is_refused() {
    let stage = Stage::new();
    stage.write("language-server.sh", r#"! flock --nonblock "$top/cache/lease" true"#);
    stage.serve();
    let lease = fs::File::open(stage.phpactor.folder.join("lease")).unwrap();
    lease.lock().unwrap();
    assert_eq!(stage.phpactor.serve().unwrap_err().message, "another session is using this index");
    assert_eq!(stage.calls().len(), 0);
}
