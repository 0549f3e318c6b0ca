//! A project's own lock is the only lock. uv, npm and Cargo write the locks here, and judge what is read from them.

use std::collections::BTreeSet;
use std::process::Command;

use fetch::Role;
use insta::assert_snapshot;
use locks::Locked;
use names::Platform;
use serde_json::{Value, json};

use crate::index::{Index, SECRET, USER};
use crate::installs;
use crate::root::Root;
use crate::stage::tool;

/// Runs a script in `folder`, with the locked uv and npm.
fn shell(root: &Root, folder: &str, script: &str) -> String {
    let inherited = std::env::var_os("PATH").unwrap();
    let folders = [tool("uv").with_file_name("")].into_iter().chain(std::env::split_paths(&inherited));
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(root.path(folder)).env("PATH", std::env::join_paths(folders).unwrap());
    command
        .env("UV_SYSTEM_CERTS", "1")
        .env("NODE_USE_SYSTEM_CA", "1")
        .env("npm_config_cache", root.path("scratch/npm"));
    let said = root.finish(&mut command);
    assert_eq!(said.code, 0, "{script}: {}", said.stderr);
    said.stdout
}

/// Has the project's own tool write its lock, and git track the project.
pub fn lock_with_its_own_tool(root: &Root, folder: &str, flags: &str) {
    let script = format!(
        "[ ! -e pyproject.toml ] || uv lock {flags}
         [ ! -e package.json ] || npm install --package-lock-only --no-audit {flags}
         [ ! -e Cargo.toml ] || cargo generate-lockfile"
    );
    shell(root, folder, &script);
    root.finish(Command::new("sh").args(["-ec", "git init -q; git add \"$0\"", folder]).current_dir(root.path("")));
}

fn read(root: &Root, pins: &str, platform: Platform) -> report::Result<Locked> {
    root.write("locks/own/pins.toml", format!("[project]\n{pins}\n"));
    Locked::read(&root.path(""), "own", platform)
}

fn shipped(lock: &Locked) -> BTreeSet<String> {
    let files = lock.files().iter().filter(|file| file.role == Role::Package);
    files.map(|file| format!("{}=={}", file.name, file.version)).collect()
}

const SMALL_LOCK: &str = r#"version = 1
requires-python = ">=3.11"

[[package]]
name = "app"
version = "1.0"
source = { virtual = "." }
dependencies = [{ name = "six" }]

[[package]]
name = "six"
version = "1.16.0"
source = { registry = "INDEX" }
wheels = [{ url = "https://files.test/six-1.16.0-py2.py3-none-any.whl", hash = "sha256:HASH" }]
"#;
const PINS: &str = "lock = 'app/uv.lock'";

fn small_project() -> Root {
    let root = Root::empty();
    root.write("app/uv.lock", SMALL_LOCK.replace("HASH", &"a".repeat(64)).replace("INDEX", fetch::PYPI_INDEX));
    root.write("app/pyproject.toml", "[project]\nname = 'app'\nversion = '1.0'\ndependencies = ['six>=1']\n");
    root.write("app/main.py", "if __name__ == '__main__': pass\n");
    root.commit();
    root
}

#[test]
fn a_lock_that_is_out_of_date_or_cannot_be_followed_is_refused() {
    for (file, from, to, refusal) in [
        ("pyproject.toml", "six>=1", "six>=2", "`uv.lock` is out of date: it does not have `six>=2`"),
        ("pyproject.toml", "'six>=1'", "'six', 'idna'", "it does not have `idna`"),
        ("pyproject.toml", "'six>=1'", "", "`app` no longer needs `six`"),
        ("pyproject.toml", "version =", "requires-python = '>=3.14'\nversion =", "needs Python `>=3.14`, and not 3.13"),
        ("uv.lock", "virtual = \".\"", "virtual = 'member'", "`uv.lock` has no package in `./`"),
        ("uv.lock", ">=3.11", "==3.11.*", "the project needs Python `==3.11.*`, and not 3.13"),
        ("uv.lock", "py2.py3-none-any", "cp313-cp313-win32", "`six` 1.16.0 has no wheel for Python 3.13"),
        ("uv.lock", "sha256:", "md5:", "`six` 1.16.0 has no SHA-256"),
        ("uv.lock", "registry =", "git =", "`six` has a source of the kind `git`"),
        ("uv.lock", &format!("registry = \"{}\"", fetch::PYPI_INDEX), "editable = '../six'", "`../six` lies outside"),
        ("uv.lock", "version = 1\n", "<<<<<<< HEAD\n", "uv.lock`, line 1"),
    ] {
        let root = small_project();
        root.edit(&format!("app/{file}"), from, to);
        let error = read(&root, PINS, Platform::Amd64).unwrap_err();
        assert!(error.message.contains(refusal) && error.hint.is_some(), "{refusal}: {error}");
    }
}

#[test]
fn a_cargo_lock_with_another_registry_or_without_a_dependency_is_refused() {
    let root = Root::empty();
    let own = "[[package]]\nname = 'app'\nversion = '1.0.0'\n";
    let private = "[[package]]\nname = 'inner'\nversion = '1.0.0'\nsource = 'sparse+https://index.test/'\n";
    root.write("app/Cargo.toml", "[package]\nname = 'app'\n[dependencies]\ninner = '1'\n");
    for (more, refusal) in [("", "it lacks `inner`"), (private, "`inner` does not come from the public registry")] {
        root.write("app/Cargo.lock", format!("version = 4\n{own}{more}"));
        root.commit();
        let error = read(&root, "lock = 'app/Cargo.lock'", Platform::Amd64).unwrap_err();
        assert!(error.message.contains(refusal), "{error}");
    }
}

#[test]
fn the_source_is_what_git_tracks_as_it_is_now() {
    let root = small_project();
    let source = || read(&root, PINS, Platform::Amd64).map(|lock| lock.project().unwrap().source.clone());
    root.write("LICENSE", "yours");
    fs_err::os::unix::fs::symlink("../LICENSE", root.path("app/LICENSE")).unwrap();
    root.write("app/gone.py", "");
    root.commit();
    fs_err::remove_file(root.path("app/gone.py")).unwrap();
    root.write("app/.env", "TOKEN=secret");
    root.write("app/main.py", "edited");
    let contents = ["LICENSE", "main.py", ".env", "gone.py"].map(|name| source().unwrap().content(name).map(Vec::from));
    let lock = read(&root, PINS, Platform::Amd64).unwrap();
    assert_eq!(lock.project().unwrap().untracked_files(&root.path("")), [std::path::Path::new(".env")]);
    assert_eq!(contents, [Some(b"yours".into()), Some(b"edited".into()), None, None]);

    fs_err::remove_file(root.path("app/LICENSE")).unwrap();
    fs_err::os::unix::fs::symlink(".env", root.path("app/LICENSE")).unwrap();
    assert!(source().unwrap_err().message.contains("leads to no file that git tracks"));
}

#[test]
fn a_root_inside_its_project_is_no_part_of_the_source() {
    let root = small_project();
    root.write("app/images/logo.svg", "");
    root.write("app/locks/own/pins.toml", "[project]\nlock = 'uv.lock'\n");
    let digest = || {
        root.commit();
        Locked::read(&root.path("app"), "own", Platform::Amd64).unwrap().project().unwrap().source_digest
    };
    let before = digest();
    ["catalog/catalog.json", "images/own/image.toml", "policy.toml", ".gitattributes"]
        .iter()
        .for_each(|it| root.write(&format!("app/{it}"), ""));
    assert_eq!(digest(), before);
    root.write("app/images/logo.svg", "<svg/>");
    assert_ne!(digest(), before);
}

#[test]
fn a_folder_that_is_no_locked_and_tracked_project_is_refused_and_leaves_nothing() {
    let root = small_project();
    root.write("bare/package.json", "{}");
    root.write("untracked/package.json", "{}");
    root.write("untracked/package-lock.json", "{}");
    for (arguments, refusal) in [
        ("./absent", "cannot open `./absent`"),
        ("./.git", "is no Python, Node or Rust project"),
        ("./bare", "`./bare` has no `package-lock.json`"),
        ("./untracked", "git does not track"),
        ("./app --with idna", "`--with` is for a registry's package"),
        ("./app --compile sixx", "unknown package `sixx`"),
    ] {
        let before = root.files("");
        let said = installs::run(&root, &format!("new a/1 --from {arguments}"));
        assert!(said.code == 2 && said.stderr.contains(refusal), "{arguments}: {said}");
        assert_eq!(root.files(""), before);
    }
}

#[test]
fn a_private_index_is_never_replaced_by_the_public_one() {
    let root = small_project();
    root.edit("app/uv.lock", fetch::PYPI_INDEX, "https://index.test/simple");
    let fetcher = fetch::Fetcher::new(
        store::Store::new(root.path("store")),
        fetch::Mirrors::parse(&[]).unwrap(),
        false,
        support::progress::Progress::start(),
    );
    let error = read(&root, PINS, Platform::Amd64).unwrap().fetch(&fetcher).unwrap_err();
    assert_snapshot!(error.message, @"lock `own`: it was resolved against a mirror of `pypi`, and none is given");
}

#[test]
#[ignore = "needs package registries"]
fn a_uv_lock_gives_what_uv_would_install() {
    let root = Root::empty();
    let dependencies = [
        "mcp[cli]",
        "numpy",
        "uvloop; platform_machine == 'aarch64'",
        "idna<3.8; python_version < '3.12'",
        "idna>=3.8; python_version >= '3.12'",
    ];
    let head = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.11'";
    let rest = "optional-dependencies.more = ['orjson']\n[dependency-groups]\ndev = ['pytest']";
    root.write("app/pyproject.toml", format!("{head}\ndependencies = {}\n{rest}\n", json!(dependencies)));
    lock_with_its_own_tool(&root, "app", "");
    for (python, platform, extras) in [("3.11", Platform::Amd64, &[][..]), ("3.13", Platform::Arm64, &["more"])] {
        let script = format!(
            "uv export --frozen --no-dev --no-hashes {} | uv pip compile - --no-deps --format pylock.toml \
             --python-version {python}.99 --python-platform {}-manylinux_2_40",
            extras.iter().map(|extra| format!("--extra {extra}")).collect::<String>(),
            platform.processor()
        );
        let by_uv = shell(&root, "app", &script);
        let packages = by_uv.parse::<toml::Table>().unwrap()["packages"].as_array().unwrap().clone();
        let pin = |it: &toml::Value| format!("{}=={}", it["name"].as_str().unwrap(), it["version"].as_str().unwrap());
        let lock =
            read(&root, &format!("{PINS}\npython = '{python}'\nfeatures = {}", json!(extras)), platform).unwrap();
        assert_eq!(shipped(&lock), packages.iter().map(pin).collect());
        assert!(lock.files().iter().all(|file| by_uv.contains(&file.hash.hex())));
    }
}

/// A workspace of a server, a library that needs another version of one dependency, and an unrelated member.
fn npm_workspace(index: &Index) -> (Root, String) {
    for (name, version, more) in [
        ("word", "1.0.0", json!({})),
        ("word", "2.0.0", json!({})),
        ("for-mac", "1.0.0", json!({ "os": ["darwin"] })),
        ("tool", "1.0.0", json!({ "bin": { "tool": "tool.js" } })),
        ("other", "1.0.0", json!({})),
    ] {
        let tool = "#!/usr/bin/env node\nrequire('fs').cpSync('src', 'dist', { recursive: true })";
        index.npm(name, version, more, &[("index.js", &format!("module.exports = '{version}'")), ("tool.js", tool)]);
    }
    let root = Root::empty();
    let manifest =
        |folder: &str, manifest: Value| root.write(&format!("app/{folder}/package.json"), manifest.to_string());
    manifest(".", json!({ "name": "top", "workspaces": ["packages/*"], "devDependencies": { "tool": "1" } }));
    let patch = "echo \";module.exports += ' patched'\" >>\"$(node -p 'require.resolve(`word`)')\"";
    manifest(
        "packages/server",
        json!({
            "name": "server",
            "main": "dist/index.js",
            "scripts": { "build": "tool", "postinstall": patch },
            "dependencies": { "word": "2", "@acme/lib": "*" },
            "optionalDependencies": { "for-mac": "1" },
        }),
    );
    manifest("packages/lib", json!({ "name": "@acme/lib", "version": "1.0.0", "dependencies": { "word": "1" } }));
    manifest("packages/unrelated", json!({ "name": "unrelated", "dependencies": { "other": "1", "word": "2" } }));
    root.write("app/packages/lib/index.js", "module.exports = require('word')");
    root.write("app/packages/server/src/index.js", "console.log(require('word'), require('@acme/lib'))");
    root.write("app/packages/server/.gitignore", "dist\n");
    let address = &index.server.address;
    let flags = format!("--ignore-scripts --registry=http://{address}/npm --//{address}/:_authToken={SECRET}");
    lock_with_its_own_tool(&root, "app", &flags);
    (root, flags)
}

#[test]
#[ignore = "needs an engine and package registries"]
fn a_member_of_an_npm_workspace_gets_what_npm_would_give_it() {
    let index = Index::start();
    let (root, flags) = npm_workspace(&index);
    let new = format!(
        "new a/1 --from ./app/packages/server --mirror npm=http://{USER}:{SECRET}@{}/npm",
        index.server.address
    );
    assert!(installs::run(&root, &new).stderr.contains("`server` has an install script of its own"));
    let said = installs::run(&root, &format!("{new} --run-scripts server"));
    assert_eq!(said.code, 0, "{said}");

    let by_npm =
        shell(&root, "app", &format!("npm ci {flags} >&2; cd packages/server; npm run postinstall >&2; node src"));
    assert_eq!(by_npm, "2.0.0 patched 1.0.0\n");
    let entrypoint = ["node", "/opt/server/node_modules/server/dist/index.js"];
    installs::build_with_facts(&root, "", &[(&entrypoint, by_npm.trim())]);
    let lock = Locked::read(&root.path(""), "a", Platform::MACHINE).unwrap();
    assert_eq!(shipped(&lock), ["word==1.0.0", "word==2.0.0"].map(str::to_owned).into());
    assert_eq!(lock.project().unwrap().source.content("packages/unrelated/package.json"), None);

    // An update that touches only the manifest is half an update.
    root.edit("app/packages/lib/package.json", "\"word\":\"1\"", "\"word\":\"2\"");
    assert!(installs::run(&root, "lock check").stderr.contains("`package.json` has changed for `word`"));
    lock_with_its_own_tool(&root, "app", &flags);
    assert_eq!(shipped(&Locked::read(&root.path(""), "a", Platform::MACHINE).unwrap()).len(), 1);
}

#[test]
#[ignore = "needs an engine and package registries"]
fn a_server_that_speaks_only_http_is_refused_by_name_and_leaves_nothing() {
    let root = Root::empty();
    root.write("app/pyproject.toml", "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.11'\n");
    let server = "import http.server as h, sys\nif __name__ == '__main__':\n    \
                  server = h.HTTPServer(('127.0.0.1', 8123), h.BaseHTTPRequestHandler)\n    \
                  if sys.argv[1:]: print('ready', flush=True)\n    server.serve_forever()\n";
    root.write("app/main.py", server);
    lock_with_its_own_tool(&root, "app", "");
    let before = root.files("");
    for arguments in ["", "-- announce"] {
        let said = installs::run(&root, &format!("new a/1 --from ./app {arguments}"));
        assert!(said.code == 1 && said.stderr.contains("the server waits for HTTP on port 8123"), "{said}");
        assert_eq!(root.files(""), before);
    }
}

#[test]
#[ignore = "needs an engine and package registries"]
fn a_named_addon_is_compiled_and_leaves_only_its_library() {
    let index = Index::start();
    let addon =
        "#include <node_api.h>\nNAPI_MODULE_INIT() { napi_value it; napi_create_int32(env, 42, &it); return it; }";
    let files = [
        ("binding.gyp", "{ 'targets': [{ 'target_name': 'addon', 'sources': ['addon.c'] }] }"),
        ("addon.c", addon),
        ("server.js", "#!/usr/bin/env node\nconsole.log(require('./build/Release/addon.node'))"),
    ];
    index.npm(
        "server",
        "1.0.0",
        json!({ "bin": { "server": "server.js" }, "scripts": { "install": "node-gyp rebuild" } }),
        &files,
    );
    let (root, mirrors) = (Root::empty(), index.mirrors(true));
    assert!(
        installs::run(&root, &format!("new a/1 --from npm:server {mirrors}"))
            .stderr
            .contains("`--compile` builds an addon")
    );
    assert_eq!(installs::run(&root, &format!("new a/1 --from npm:server --compile server {mirrors}")).code, 0);
    let built: &[&str] = &["sh", "-c", "cd /opt/server/node_modules/server/build; echo * */*"];
    installs::build_with_facts(&root, &mirrors, &[(&["server"], "42"), (built, "Release Release/addon.node")]);

    // The same addon is a project's own, and has no script.
    ["images/a", "locks/a"].into_iter().for_each(|folder| root.remove(folder));
    files.iter().for_each(|(name, content)| root.write(&format!("app/{name}"), content));
    root.write("app/package.json", json!({ "name": "server", "files": ["server.js"] }).to_string());
    lock_with_its_own_tool(&root, "app", "--ignore-scripts");
    assert_eq!(installs::run(&root, "new a/1 --from ./app --compile server").code, 0);
    let entrypoint = ["node", "/opt/server/node_modules/server/server.js"];
    installs::build_with_facts(&root, "", &[(&entrypoint, "42"), (built, "Release Release/addon.node")]);
}
