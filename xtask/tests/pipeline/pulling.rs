//! `php-serena pull` as a user without a checkout runs it: a real registry, a catalog at an address, and cosign.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::root::{BASE, SERVER_SCRIPT, checkout};
use crate::server::{Server, response};
use crate::stage::{Stage, tool};

const SIGNED: &str = "--sign-key ../scratch/ours.key";

pub struct User {
    pub stage: Stage,
    server: Server,
    /// What the address answers. `null` for a 404.
    served: Arc<Mutex<Value>>,
}

impl User {
    pub fn new() -> Self {
        let stage = Stage::new();
        for name in ["ours", "other"] {
            stage.tool(&format!("cosign generate-key-pair --output-key-prefix scratch/{name}"));
        }
        let served = Arc::new(Mutex::new(Value::Null));
        let shared = Arc::clone(&served);
        let server = Server::start(move |_, _| match &*shared.lock().unwrap() {
            Value::Null => response(404, ""),
            catalog => response(200, catalog.to_string()),
        });
        Self { stage, server, served }
    }

    /// Releases a changed server, serves the catalog, and gives the digest.
    pub fn release(&self, flags: &str) -> String {
        self.stage.root.append(SERVER_SCRIPT, "#\n");
        self.stage.root.commit();
        let digest = self.stage.release(flags)["digest"].as_str().unwrap().to_owned();
        self.serve(|_| {});
        digest
    }

    /// The catalog, after `edit` of the server's newest entry.
    pub fn serve(&self, edit: impl FnOnce(&mut Value)) {
        let mut catalog = self.stage.root.read_json("catalog/catalog.json");
        edit(catalog["releases"].as_array_mut().unwrap().last_mut().unwrap());
        *self.served.lock().unwrap() = catalog;
    }

    pub fn run(&self, line: &str) -> String {
        let inherited = std::env::var_os("PATH").unwrap();
        let folders = [tool("cosign").with_file_name("")].into_iter().chain(std::env::split_paths(&inherited));
        self.run_with_path(line, std::env::join_paths(folders).unwrap().as_ref())
    }

    fn run_with_path(&self, line: &str, path: &Path) -> String {
        let root = &self.stage.root;
        let mut runner = Command::new(Path::new(env!("CARGO_BIN_EXE_xtask")).with_file_name("php-serena"));
        root.isolate(&mut runner).args(line.split(' ')).current_dir(root.path("scratch"));
        runner.env("PHP_SERENA_CATALOG", format!("http://{}/catalog.json", self.server.address));
        runner.env("PHP_SERENA_ENGINE", std::env::var("XTASK_ENGINE").unwrap()).env_remove("PHP_SERENA_IMAGE");
        runner.env("XDG_STATE_HOME", root.path("scratch/state")).env("PATH", path);
        let mut said = root.finish(&mut runner);
        // Without the engine's own progress.
        let is_ours =
            |line: &&str| ["error:", "hint:", "note:", "warning:"].iter().any(|start| line.starts_with(start));
        said.stderr = said.stderr.lines().filter(is_ours).collect::<Vec<_>>().join("\n");
        self.stage.shown(&said).replace(&self.server.address, "[CATALOG]")
    }

    /// Whether the runner would start this release. `config` chooses as `run` does, and starts nothing.
    fn choose(&self, flags: &str) -> String {
        let said =
            self.run(format!("config json --workspace {} {flags}", checkout().join("docs").display()).trim_end());
        if said.starts_with("exit 0") { "chosen".to_owned() } else { said }
    }
}

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn only_pull_reads_the_address_and_a_withdrawal_reaches_the_runner_for_good() {
    let user = User::new();
    let digest = user.release("");
    let image = format!("--image {digest}");
    assert_snapshot!(user.choose(&image), @r"
    exit 3
    error: there is no copy of `http://[CATALOG]/catalog.json` yet
    hint: run `php-serena pull --catalog http://[CATALOG]/catalog.json`; no other command uses the network
    ");
    assert_snapshot!(user.run(&format!("pull {image}")), @r"
    exit 0
    [HOST]/team/tiny-server@sha256:[A]
    note: nothing was verified; to check who accepted it, give `--key` or `--identity`
    ");
    assert_eq!((user.choose(&image).as_str(), user.server.requests().len()), ("chosen", 1));

    let accepted = std::mem::take(&mut *user.served.lock().unwrap());
    assert!(user.run(&format!("pull {image}")).starts_with("exit 3"));
    *user.served.lock().unwrap() = json!("<html>");
    assert!(user.run(&format!("pull {image}")).contains("is not valid"));
    assert_eq!(user.choose(&image), "chosen");

    user.stage.root.ok(&format!("catalog withdraw {digest} --reason faulty"));
    user.serve(|_| {});
    assert_eq!(user.choose(&image), "chosen");
    let refusal = user.run(&format!("pull {image}"));
    assert_snapshot!(refusal, @r"
    exit 1
    error: `[HOST]/team/tiny-server@sha256:[A]` was withdrawn: faulty
    hint: leave `--image` out, and run `php-serena pull --catalog http://[CATALOG]/catalog.json`
    ");
    assert_eq!(user.choose(&image), refusal);

    *user.served.lock().unwrap() = accepted;
    assert!(user.run(&format!("pull {image}")).contains("withdrawn; it stays so"));
    assert_eq!(user.choose(&image), refusal);
}

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn a_trusted_signer_is_remembered_and_nothing_else_passes_for_it() {
    let user = User::new();
    let signed = format!("--image {}", user.release(SIGNED));
    assert_snapshot!(user.run_with_path(&format!("pull {signed} --key ours.pub"), "/nothing".as_ref()), @r"
    exit 3
    error: there is no `cosign` on the `PATH`
    hint: install cosign 3 or later
    ");
    assert_snapshot!(user.run(&format!("pull {signed} --key other.pub")), @r"
    exit 1
    error: `[HOST]/team/tiny-server@sha256:[A]` does not verify: acceptance: its signature does not verify: failed to verify signature: could not verify envelope: accepted signatures do not match threshold, Found: 0, Expected 1
    hint: it must be signed with the key sha256:[B]; ask the publisher which signer and catalog are theirs
    ");
    assert!(user.run(&format!("pull {signed}")).contains("nothing was verified"));
    assert_snapshot!(user.run(&format!("pull {signed} --key ours.pub")), @r"
    exit 0
    [HOST]/team/tiny-server@sha256:[A]
    note: its acceptance and provenance are signed with the key sha256:[B], which this catalog now requires
    ");
    assert_eq!(user.choose(&signed), "chosen");

    let base = user.stage.record(BASE, "1.0.0");
    for (field, value, expected) in [
        ("config_digest", base["config_digest"].clone(), "the catalog gives it another config"),
        ("image", json!("php-serena/8.5-trixie"), "the catalog calls it another image"),
    ] {
        user.serve(|entry| entry[field] = value);
        let said = user.run(&format!("pull {signed}"));
        assert!(said.starts_with("exit 1") && said.contains(expected), "{said}");
        assert!(user.choose(&signed).contains("was not verified with the signer that you trust"));
    }
    user.serve(|entry| entry["reference"] = json!(format!("localhost/a@{}", &signed["--image ".len()..])));
    assert!(user.run(&format!("pull {signed}")).contains("is in no registry"));

    let by_another = format!("--image {}", user.release("--sign-key ../scratch/other.key"));
    assert!(user.run(&format!("pull {by_another}")).contains("acceptance: its signature does not verify"));
    let unsigned = format!("--image {}", user.release(""));
    assert_snapshot!(user.run(&format!("pull {unsigned}")), @r"
    exit 1
    error: `[HOST]/team/tiny-server@sha256:[A]` does not verify: it has no signed acceptance
    hint: it must be signed with the key sha256:[B]; ask the publisher which signer and catalog are theirs
    ");
    assert_snapshot!(user.choose(&unsigned), @r"
    exit 1
    error: `[HOST]/team/tiny-server@sha256:[A]` was not verified with the signer that you trust for this catalog
    hint: run `php-serena pull --catalog http://[CATALOG]/catalog.json --image sha256:[A]`
    ");
    assert_eq!(user.choose(&signed), "chosen");

    let address = format!("HTTP://me:secret@{}/./catalog.json#a", user.server.address);
    assert!(user.run(&format!("pull {unsigned} --catalog {address}")).contains("it has no signed acceptance"));
    let link = |name: &str| {
        user.stage.root.write(&format!("scratch/{name}"), user.stage.root.read("catalog/catalog.json"));
        let _ = fs_err::remove_file(user.stage.root.path("scratch/current.json"));
        fs_err::os::unix::fs::symlink(name, user.stage.root.path("scratch/current.json")).unwrap();
    };
    link("first/catalog.json");
    assert!(user.run(&format!("pull {signed} --catalog current.json --key ours.pub")).starts_with("exit 0"));
    link("second.json");
    for catalog in ["current.json", "first/", "./first/catalog.json"] {
        assert!(user.run(&format!("pull {unsigned} --catalog {catalog}")).contains("it has no signed acceptance"));
    }

    let provenance = user.stage.record("tiny-server/1", "1.0.0")["evidence"][3]["manifest"].take();
    user.stage.tool(&format!("crane delete @/tiny-server@{}", provenance.as_str().unwrap()));
    assert!(user.run(&format!("pull {signed}")).contains("it has no signed provenance"));

    assert!(user.run(&format!("pull {unsigned} --forget-signer")).contains("nothing was verified"));
    assert_eq!(user.choose(&unsigned), "chosen");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn an_edited_catalog_cannot_make_a_pinned_digest_start_another_image() {
    let user = User::new();
    user.stage.root.append("images/server/image.toml", "[config.labels]\n\"php-serena.interface\" = \"2\"\n");
    let image = format!("--image {}", user.release(""));
    assert!(user.run(&format!("pull {image}")).starts_with("exit 0"));
    let entry = user.run(&format!("config codex --workspace {} {image}", checkout().join("docs").display()));
    assert!(entry.contains(r#"XDG_STATE_HOME = "[ROOT]/scratch/state""#), "{entry}");

    user.serve(|entry| entry["config_digest"] = user.stage.record(BASE, "1.0.0")["config_digest"].take());
    assert!(user.run(&format!("pull {image}")).ends_with("the catalog was edited"));
    // The server ends well at the end of its input. The base has nothing to start.
    assert_eq!(user.run(&format!("run {} {image}", checkout().join("docs").display())).trim_end(), "exit 0");
}
