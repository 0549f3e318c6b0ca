//! The project's own default image, which `cargo xtask test` has released by now.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use mcp_stdio::{Client, Options};
use serde_json::{Value, json};

use crate::root::{Root, checkout};
use crate::stage::tool;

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

#[test]
#[ignore = "needs the tests' Python"]
fn the_plugins_own_modules_pass_with_no_image_and_no_serena() {
    let mut python = Command::new(tool("python"));
    python.args([
        "-B",
        "-m",
        "unittest",
        "discover",
        "-s",
        "images/php-serena/tests/unit",
        "-t",
        "images/php-serena/tests",
    ]);
    let said = Root::empty().finish(python.env("PYTHONPATH", "images/php-serena/plugin").current_dir(checkout()));
    assert_eq!(said.code, 0, "{}", said.stderr);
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

/// The plugin's side of PHPactor, which cannot be downloaded everywhere. The stand-in records what it is asked, and
/// lets PHPantom answer. It lives in the project, and enters no image.
#[test]
#[ignore = "needs the released image"]
fn a_stand_in_for_phpactor_indexes_before_it_serves_and_again_when_a_change_matters() {
    let project = tempfile::tempdir().unwrap();
    let stand_in =
        "#!/bin/sh\necho $1 >>/tmp/asked\n[ $1 = index:build ] || tee -a /tmp/heard | phpantom_lsp --stdio\n";
    fs_err::write(project.path().join("phpactor"), stand_in).unwrap();
    let code = r#"
import json, os, re, subprocess
os.chmod('phpactor', 0o755)
env = {**os.environ, 'PHP_SERENA_BACKENDS': 'php_phpactor,typescript', 'PATH': '/workspace:' + os.environ['PATH']}
server = subprocess.Popen('php-serena-launcher', env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
def ask(code):
    call = {'name': 'serena_repl', 'arguments': {'session': 'a', 'code': code}}
    print(json.dumps({'jsonrpc': '2.0', 'id': 1, 'method': 'tools/call', 'params': call}), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())['result']['content'][0]['text']
ask('1')
open('a.php', 'w').write('<?php class Added {}\nnew Added();')
found = ask('s.lsp.find_symbol("Added").symbols[0].relative_path')
print('searched', file=open('/tmp/asked', 'a'), flush=True)
declared = ask('s.lsp.find_declaration("a.php", "new (Added)").symbol.name')
' '.join([found, declared, *open('/tmp/asked').read().split(), *re.findall(r'auto_config": ?(\w+)', open('/tmp/heard').read())])"#;
    let said = cell(Command::new("sh").args(["-c", &(printed_command() + " --write")]), project.path(), code);
    let expected = "a.php Added index:build language-server searched index:build language-server false false";
    assert_eq!(said.lines().next(), Some(expected));
}

#[test]
#[ignore = "needs the released image"]
fn the_image_is_small_and_has_its_licences_and_source_and_nothing_to_build_with() {
    let command = printed_command();
    let report = fs_err::read(checkout().join("out/php-serena/8.5-trixie/inventory.json")).unwrap();
    let layers = serde_json::from_slice::<Value>(&report).unwrap()["metrics"]["layers"].take();
    let bytes: u64 = layers.as_array().unwrap().iter().map(|layer| layer["unpacked_bytes"].as_u64().unwrap()).sum();
    assert!(bytes < 800 << 20, "{} MiB", bytes >> 20);
    let code = r#"
import os, re
paths = [f'{folder}/{name}' for top in ('/opt', '/usr') for folder, _, names in os.walk(top) for name in names]
str([path for path in paths if re.search(r'(\.a|\.h|\.cmake|\.pc|/bin/(cc|gcc|ld|make|npm|pip3?|phpize|uv))$', path)]
    + [path for path in ('/usr/src/serena/source.tar.gz', '/usr/share/licenses/serena/LICENSE') if path not in paths])"#;
    let project = tempfile::tempdir().unwrap();
    assert_eq!(cell(Command::new("sh").args(["-c", &command]), project.path(), code), "[]");
}

#[test]
fn every_declared_php_extension_has_a_use_in_its_check() {
    let read = |name: &str| fs_err::read_to_string(checkout().join("images").join(name)).unwrap();
    let mut declared = BTreeSet::new();
    for file in ["php-dev/image.toml", "php-dev-8.4/image.toml"] {
        let definition: toml::Table = read(file).parse().unwrap();
        let names = definition["inventory"]["facts"]["php_extensions"]["expect"].as_array().unwrap();
        declared.extend(names.iter().map(|name| name.as_str().unwrap().to_owned()));
    }
    let check = read("php-dev/checks/extensions.php");
    let used = check.lines().filter_map(|line| Some(line.strip_prefix("    '")?.split_once("' => [")?.0.to_owned()));
    assert_eq!(used.collect::<BTreeSet<_>>(), declared);
}

#[test]
#[ignore = "needs the released image"]
fn the_sbom_is_valid_and_has_everything_that_syft_finds() {
    let root = Root::new();
    let xtask = |line: &str| {
        let said = root.finish(Command::new(env!("CARGO_BIN_EXE_xtask")).args(line.split(' ')).current_dir(checkout()));
        serde_json::from_str::<Value>(&said.stdout).expect(&said.stderr)
    };
    let sbom = xtask("sbom php-serena/8.5-trixie@candidate");
    root.write("sbom.json", sbom.to_string());
    crate::assurance::assert_valid_sbom(&root, "sbom.json");

    // Syft wants a layout with one image, and no links out of it.
    let cache = PathBuf::from(std::env::var_os("XTASK_CACHE_DIR").unwrap());
    let path = |digest: &Value| format!("blobs/{}", digest.as_str().unwrap().replace(':', "/"));
    let digest = &sbom["metadata"]["component"]["version"];
    let text = fs_err::read_to_string(cache.join(path(digest))).unwrap();
    let manifest: Value = serde_json::from_str(&text).unwrap();
    let entry = json!({ "mediaType": manifest["mediaType"], "digest": digest, "size": text.len() });
    root.write("layout/index.json", json!({ "schemaVersion": 2, "manifests": [entry] }).to_string());
    root.write("layout/oci-layout", r#"{"imageLayoutVersion":"1.0.0"}"#);
    for blob in manifest["layers"].as_array().unwrap().iter().chain([&manifest["config"], &entry]) {
        root.write(
            &format!("layout/{}", path(&blob["digest"])),
            fs_err::read(cache.join(path(&blob["digest"]))).unwrap(),
        );
    }
    let mut syft = Command::new(tool("syft"));
    syft.args(["oci-dir:layout", "--output=syft-json"]).env("SYFT_CHECK_FOR_APP_UPDATE", "false");
    let theirs: Value = serde_json::from_str(&root.finish(syft.current_dir(root.path(""))).stdout).unwrap();

    let names = |packages: &Value| -> BTreeSet<String> {
        let name = |it: &Value| it["name"].as_str().unwrap().to_lowercase().replace(['_', '.'], "-");
        packages
            .as_array()
            .unwrap()
            .iter()
            .filter(|package| package["type"] != "file")
            .map(|package| format!("{} {}", name(package), package["version"].as_str().unwrap()))
            .collect()
    };
    // Syft names conda's `php` after its program.
    let theirs: BTreeSet<_> = names(&theirs["artifacts"]).iter().map(|name| name.replace("php-cli ", "php ")).collect();
    // It also makes up a version for a Go program's own module, from its commit.
    let as_built = |name: String| match name.split_once("/tsc v0.0.0-") {
        Some((folder, _)) => format!("{folder}/tsc (devel)"),
        None => name,
    };
    let theirs: BTreeSet<_> = theirs.into_iter().map(as_built).collect();
    assert!(theirs.len() > 100);
    assert_eq!(theirs.difference(&names(&sbom["components"])).collect::<Vec<_>>(), [""; 0]);
}
