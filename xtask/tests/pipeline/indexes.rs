//! A lock follows from its pins and the chosen index, with the real uv and npm. `six` and `is-odd` are public names too.

use std::process::Command;

use serde_json::json;

use crate::index::{Index, SECRET, USER, locked, tarball};
use crate::root::{Root, Said};
use crate::server::response;

const PYTHON: &str = "[pypi.dependencies]\nsix = '*'\n";
const NPM: &str = "[npm.dependencies]\nis-odd = '*'\n";

fn with_pins(pins: &str) -> Root {
    let root = Root::new();
    root.share_tools();
    root.write("locks/new/pins.toml", pins);
    // `fetch` then needs this lock alone.
    root.write("images/only/image.toml", "format = 1\nname = 'only/1'\n[[component]]\nname = 'a'\ntools = ['new']\n");
    root.write("images/only/a/Dockerfile", "FROM scratch\n");
    root
}

fn private_index() -> Index {
    let index = Index::start();
    index.wheel("six", "0.0.1", "");
    index.npm("is-odd", "0.0.1", json!({}), &[]);
    index
}

fn command(root: &Root, line: &str) -> Command {
    let mut command = root.command(line);
    command.env("HOME", root.path("home")).env("NO_PROXY", "127.0.0.1");
    command
}

/// Whatever the outcome, the secret is nowhere.
fn run(root: &Root, command: &mut Command) -> Said {
    let said = root.finish(command);
    let files = root.files("locks/new").into_keys().filter(|path| !path.ends_with("pins.toml"));
    let locks: String = files.map(|path| fs_err::read_to_string(path).unwrap()).collect();
    assert!(!format!("{}{}{locks}", said.stdout, said.stderr).contains(SECRET), "{}{locks}", said.stderr);
    assert!(!locks.contains("127.0.0.1"), "{locks}");
    said
}

fn ok(root: &Root, line: &str) -> Said {
    let said = run(root, &mut command(root, line));
    assert_eq!(said.code, 0, "{line}: {}", said.stderr);
    said
}

#[test]
#[ignore = "needs the resolvers"]
fn a_private_package_is_locked_and_fetched_with_each_kind_of_login() {
    let index = private_index();
    let address = &index.server.address;
    let stored = format!(
        "[[credential]]\nservice = 'http://{address}/py'\nusername = '{USER}'\nscheme = 'basic'\npassword = '{SECRET}'\n"
    );
    for (pins, file, content) in [
        (PYTHON, "", String::new()),
        (PYTHON, "home/.netrc", format!("\u{feff}machine 127.0.0.1\r\nlogin {USER}\r\npassword {SECRET}\r\n")),
        (PYTHON, "home/.local/share/uv/credentials/credentials.toml", stored),
        (NPM, "", String::new()),
        (NPM, "home/.npmrc", format!("\u{feff}//{address}/npm/:_authToken=${{TOKEN}}\r\n")),
        (NPM, ".npmrc", format!("//{address}/:username={USER}\n//{address}/:_password=czNjcmV0\n")),
    ] {
        let root = with_pins(pins);
        if !file.is_empty() {
            root.write(file, content);
        }
        for line in ["lock update new", "fetch only/1"] {
            let line = format!("{line} {}", index.mirrors(file.is_empty()));
            let said = run(&root, command(&root, &line).env("TOKEN", SECRET));
            assert_eq!(said.code, 0, "{file}: {}", said.stderr);
        }
        assert_eq!(locked(&root, "new"), [if pins == NPM { "is-odd 0.0.1" } else { "six 0.0.1" }]);
        assert_eq!(root.files("cache/store").len(), 1);
    }
}

#[test]
#[ignore = "needs the resolvers and package registries"]
fn a_forgotten_mirror_or_login_never_leads_to_the_public_package() {
    let index = private_index();
    for (pins, origin) in [(PYTHON, "pypi"), (NPM, "npm")] {
        let root = with_pins(pins);
        ok(&root, &format!("lock update new {}", index.mirrors(true)));
        let (before, private) = (root.files("locks"), locked(&root, "new"));
        let wrong_login = index.mirrors(true).replace(USER, "you");
        for (line, code, hint) in [
            ("fetch only/1".to_owned(), 2, format!("give `--mirror {origin}=URL`")),
            ("lock update new".to_owned(), 2, format!("give `--mirror {origin}=URL`")),
            (format!("lock update new {}", index.mirrors(false)), 3, "give a login".to_owned()),
            (format!("lock update new {wrong_login}"), 3, "give a login".to_owned()),
            (format!("fetch only/1 {wrong_login}"), 3, "give a login".to_owned()),
        ] {
            let said = run(&root, &mut command(&root, &line));
            assert!(said.code == code && said.stderr.contains(&hint), "{line}: {said}");
        }
        assert_eq!(root.files("locks"), before);
        root.append("locks/new/lock.toml", "<<<<<<< ours\n");
        assert_eq!(root.run("lock update new").code, 2);

        ok(&root, &format!("lock update new --mirror {origin}=public"));
        assert!(locked(&root, "new") != private && !root.read("locks/new/lock.toml").contains("mirrors"));
    }
}

#[test]
#[ignore = "needs the resolvers and npm's registry"]
fn a_scope_can_have_a_registry_of_its_own() {
    let index = Index::start();
    index.npm("@acme/a", "1.0.0", json!({ "dependencies": { "is-number": "7.0.0" } }), &[]);
    let root = with_pins("[npm.dependencies]\n'@acme/a' = '*'\n");
    let mirror = format!("--mirror @acme=http://{USER}:{SECRET}@{}/npm", index.server.address);
    ok(&root, &format!("lock update new {mirror}"));
    ok(&root, &format!("fetch only/1 {mirror}"));
    assert_eq!(locked(&root, "new"), ["@acme/a 1.0.0", "is-number 7.0.0"]);
    assert!(root.run("lock update new").stderr.contains("--mirror @acme=URL"));
}

/// A source archive that says what it needs only in setuptools' old form, and whose code would leave a mark.
fn add_source_archive(index: &Index, root: &Root) {
    let code = format!("open({:?}, 'w')", root.path("mark"));
    let files = [
        ("PKG-INFO", "Metadata-Version: 1.1\nName: old\nVersion: 1.0\n"),
        ("old.egg-info/requires.txt", "six\n\n[extra]\nabsent\n"),
        ("pyproject.toml", "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"),
        ("backend.py", &code),
        ("setup.py", &code),
    ];
    index.python_file("old", "old-1.0.tar.gz", &tarball("old-1.0", &files));
}

#[test]
#[ignore = "needs the resolvers"]
fn locking_runs_no_code_of_a_source_archive() {
    let (index, root) = (private_index(), with_pins("[pypi]\nsource-archives = true\ndependencies.old = '*'\n"));
    add_source_archive(&index, &root);
    ok(&root, &format!("lock update new {}", index.mirrors(true)));
    assert_eq!(locked(&root, "new"), ["old 1.0", "six 0.0.1"]);
    assert!(!root.path("mark").exists());
}

#[test]
#[ignore = "needs the resolvers"]
fn a_project_resolves_against_the_mirror_and_its_lock_suits_a_uv_that_knows_none() {
    let (index, root) = (private_index(), with_pins(""));
    add_source_archive(&index, &root);
    let head = "name = \"own\"\nversion = \"1.0\"\n";
    root.write(
        "upstream/pyproject.toml",
        format!("[project]\n{head}requires-python = '>=3.13'\ndependencies = [\n]\n"),
    );
    root.write(
        "upstream/uv.lock",
        format!("version = 1\nrequires-python = '>=3.13'\n[[package]]\n{head}source.virtual = '.'\n"),
    );
    let source =
        format!("{{ repository = '{}', commit = '{}' }}", root.path("upstream").display(), root.commit_in("upstream"));
    let pins = format!(
        "[uv-project]\nname = 'own'\nsource.git = {source}\npython = '3.13'\nglibc = '2.40'\nbuild-tools = []\n"
    );
    root.write("locks/new/pins.toml", pins);
    let patch = "--- a/pyproject.toml\n+++ b/pyproject.toml\n@@ -5,2 +5,4 @@\n dependencies = [\n+  \"old==1.0\",\n+  \"six==0.0.1\",\n ]\n";
    root.write("locks/new/dependencies.patch", patch);
    ok(&root, &format!("lock update new {}", index.mirrors(true)));
    ok(&root, &format!("fetch only/1 {}", index.mirrors(true)));
    assert_eq!(locked(&root, "new"), ["old 1.0", "own 1.0", "six 0.0.1"]);
    assert!(!root.path("mark").exists());

    // As in the build.
    root.edit("upstream/pyproject.toml", "[\n]", "['old==1.0', 'six==0.0.1']");
    root.write("upstream/uv.lock", root.read("locks/new/effective.uv.lock"));
    let digest = locks::Locked::read(&root.path(""), "resolvers", Default::default()).unwrap().digest();
    let tools = root.path(&format!("cache/tools/{}/bin", &digest.hex()[..16]));
    let mut uv = Command::new(tools.join("uv"));
    uv.env_clear().env("HOME", root.path("home")).current_dir(root.path("upstream"));
    let said = root.finish(uv.args(["export", "--locked", "--offline", "--python"]).arg(tools.join("python")));
    assert_eq!(said.code, 0, "{said}");
}

#[test]
#[ignore = "needs the resolvers"]
fn no_setting_of_the_host_changes_a_lock() {
    let index = private_index();
    index.wheel("six", "0.0.2", "");
    index.npm("peer", "1.0.0", json!({}), &[]);
    index.npm("is-odd", "0.0.2", json!({ "peerDependencies": { "peer": "*" } }), &[]);
    for pins in ["[pypi.dependencies]\nsix = '>=0.0.1'\n", NPM] {
        let root = with_pins(pins);
        let line = format!("lock update new {}", index.mirrors(true));
        ok(&root, &line);
        let before = root.files("locks");
        for folder in ["", "cache/", "home/", "home/.config/uv/"] {
            root.write(&format!("{folder}uv.toml"), "constraint-dependencies = ['six<0.0.2']\noffline = true\n");
            root.write(&format!("{folder}.npmrc"), "legacy-peer-deps=true\nlockfile-version=1\n");
        }
        root.write("cache/package.json", r#"{"workspaces": ["tmp/*"]}"#);
        root.write(
            "cache/pyproject.toml",
            "[tool.uv]\noverride-dependencies = ['six==0.0.1']\nworkspace.members = ['**']\n",
        );
        let variables = [
            ("UV_RESOLUTION", "lowest"),
            ("UV_OFFLINE", "1"),
            ("npm_config_legacy_peer_deps", "true"),
            ("NPM_CONFIG_LOCKFILE_VERSION", "1"),
            ("NODE_OPTIONS", "--require=/absent"),
        ];
        let said = run(&root, command(&root, &line).envs(variables));
        assert_eq!((said.code, root.files("locks")), (0, before), "{}", said.stderr);
    }
}

#[test]
#[ignore = "needs the resolvers"]
fn the_newest_version_is_locked_or_the_reason_is_given() {
    let index = private_index();
    index.npm("is-odd", "2.0.0", json!({ "engines": { "node": ">=24.3", "npm": ">=99" } }), &[]);
    index.npm("given-up", "1.0.0", json!({}), &[]);
    index.npm("given-up", "2.0.0", json!({ "deprecated": "use another" }), &[]);
    index.wheel("six", "1.0", "Requires-Python: >=3.13.2\n");
    index.wheel("six", "2.0", "Requires-Dist: absent\n");
    for (pins, package, reason) in [
        (format!("[npm]\nnode = '24'\n{NPM}"), "is-odd 2.0.0", None),
        (NPM.to_owned(), "is-odd 0.0.1", Some("`is-odd` 2.0.0 needs Node `>=24.3`, and the lock is for Node 22")),
        (NPM.replace("is-odd", "given-up"), "given-up 1.0.0", Some("the newest, 2.0.0, is deprecated")),
        (PYTHON.replace('*', "<2"), "six 1.0", None),
        (PYTHON.to_owned(), "six 1.0", Some("absent was not found")),
    ] {
        let root = with_pins(&pins);
        let said = ok(&root, &format!("lock update new {}", index.mirrors(true)));
        assert_eq!(locked(&root, "new"), [package]);
        assert!(
            reason.map_or(!said.stderr.contains("hint:"), |reason| said.stderr.contains(reason)),
            "{}",
            said.stderr
        );
    }
}

#[test]
#[ignore = "needs the resolvers"]
fn npm_locks_a_file_with_no_sha512_and_refuses_what_no_build_could_install() {
    let index = private_index();
    index.edit_npm("is-odd", |page| page["versions"]["0.0.1"]["dist"]["integrity"] = serde_json::Value::Null);
    let root = with_pins(NPM);
    ok(&root, &format!("lock update new {}", index.mirrors(true)));
    ok(&root, &format!("fetch only/1 {}", index.mirrors(true)));

    index.answer("/npm/busy", response(503, ""));
    index.answer(
        "/npm/b.tgz",
        response(200, tarball("package", &[("package.json", r#"{"name":"b","version":"1.0.0"}"#)])),
    );
    let file = format!("http://{}/npm/b.tgz", index.server.address);
    for (manifest, refusal) in [
        (json!({ "optionalDependencies": { "busy": "1.0.0" } }), "cannot ask the index about `busy`"),
        (json!({ "dependencies": { "b": file } }), "and not from the registry"),
        (json!({ "dependencies": { "b": format!("git+{file}") } }), "depends on a git repository"),
    ] {
        index.npm("is-odd", "1.0.0", manifest, &[]);
        let said = run(&root, &mut command(&root, &format!("lock update new {}", index.mirrors(true))));
        assert!(said.code != 0 && said.stderr.contains(refusal), "{said}");
    }
}

#[test]
fn a_login_in_a_pinned_address_is_refused_and_one_in_netrc_serves() {
    let index = Index::start();
    index.answer("/a", response(200, "a"));
    let hash = names::Digest::of("a");
    let pin = |login: &str| {
        format!(
            "[[download]]\nname = 'a'\nversion = '1'\nurl = 'http://{login}{}/a'\nhash = '{hash}'\n",
            index.server.address
        )
    };
    let root = Root::new();
    root.write("locks/busybox/pins.toml", pin(&format!("{USER}:{SECRET}@")));
    let said = root.run("lock update");
    assert!(said.code == 2 && said.stderr.contains("has a login") && !said.stderr.contains(SECRET), "{said}");
    root.write("locks/busybox/pins.toml", pin(""));
    root.write("home/.netrc", format!("machine 127.0.0.1 login {USER} password {SECRET}\n"));
    for line in ["lock update", "fetch"] {
        let said = root.finish(&mut command(&root, line));
        assert_eq!(said.code, 0, "{said}");
    }
}
