//! A record says only what was checked for it, and what was checked is what users get.

use insta::assert_snapshot;
use serde_json::json;

use crate::root::{BASE, BASE_SCRIPT, Root, SERVER, SERVER_SCRIPT, SERVER_TOML, checkout};
use crate::server::{Server, response};

const BASE_TOML: &str = "images/base/image.toml";
const DOCKERFILE: &str = "images/server/server/Dockerfile";

#[test]
fn an_outside_source_is_refused_before_any_engine_or_download() {
    let (root, server) = (Root::new(), Server::start(|_, _| response(200, "unlocked")));
    root.edit(DOCKERFILE, "RUN", &format!("ADD http://{}/file /out/\nRUN", server.address));
    let said = root.run_without_engine("release");
    let expected = "Dockerfile`: line 4: `ADD` of an address or a variable could bring in bytes that no lock names";
    assert_eq!((said.code, said.stderr.contains(expected), server.requests().len()), (1, true, 0), "{said}");
}

#[test]
fn records_of_format_1_open_whole_and_an_edited_one_is_refused() {
    let root = Root::new();
    let text = fs_err::read_to_string(checkout().join("xtask/tests/format-1/php-dev.json")).unwrap();
    let path = "catalog/local/records/php-dev/8.5-trixie/1.0.0.json";
    root.write(path, &text);
    root.write("catalog/local/records/php-dev/8.5-trixie/._1.0.0.json", b"\0\x05\x16\x07");
    assert_eq!(root.json("catalog show php-dev/8.5-trixie"), root.read_json(path));

    let child = "catalog/local/records/php-serena/8.5-trixie/1.0.0.json";
    root.write(child, fs_err::read(checkout().join("xtask/tests/format-1/php-serena.json")).unwrap());
    assert_eq!(root.json("catalog show php-serena/8.5-trixie"), root.read_json(child));

    root.edit(path, "\"passed\"", "\"failed\"");
    assert_snapshot!(root.run("catalog lookup php-dev/8.5-trixie"), @r"
    exit 1
    error: `[ROOT]/catalog/local/records/php-dev/8.5-trixie/1.0.0.json` does not show that every check passed
    hint: restore the record from git, or withdraw the release
    ");
}

#[test]
fn the_small_root_of_format_1_opens_with_the_keys_that_it_had() {
    let root = Root::of_format_1();
    root.ok("lock check");
    for image in [BASE, SERVER] {
        let record = root.read_json(&format!("catalog/local/records/{image}/1.0.0.json"));
        assert_eq!(root.json(&format!("catalog show {image}")), record);
        assert_eq!(root.json(&format!("diff {image} {image}@candidate"))["packages"], json!([]));
    }
    // Today's acceptance has more checks, and nothing else counts as changed.
    assert_eq!(root.json("status")[0]["reasons"], json!(["its checks have changed"]));
}

#[test]
#[ignore = "needs an engine"]
fn the_small_root_of_format_1_gives_the_same_digests_and_evidence() {
    let root = Root::of_format_1();
    let store = std::path::PathBuf::from(std::env::var_os("XTASK_CACHE_DIR").unwrap()).join("store");
    for file in locks::Locked::read(&root.path(""), "busybox", Default::default()).unwrap().files() {
        root.ok(&format!("store add '{}'", store::Store::new(store.clone()).path(file.hash).display()));
    }
    let records = root.files("catalog/local/records");
    for image in [BASE, SERVER] {
        assert_eq!(root.json(&format!("release {image}"))["new"], false);
    }
    assert_eq!(root.files("catalog/local/records"), records);
    root.ok("catalog check");
}

#[test]
fn a_tracked_catalog_of_format_1_opens_whole_and_its_index_only_gains_fields() {
    let root = Root::new();
    let sample = checkout().join("xtask/tests/format-1/catalog");
    assert!(std::process::Command::new("cp").arg("-R").arg(sample).arg(root.path("")).status().unwrap().success());
    for image in [BASE, SERVER] {
        let record = root.read_json(&format!("catalog/records/{image}/1.0.0.json"));
        assert_eq!(root.json(&format!("catalog show {image}")), record);
    }
    root.ok("catalog check");
    let is_kept =
        |path: &std::path::PathBuf| !path.starts_with(root.path("catalog/schemas")) && !path.ends_with("catalog.json");
    let kept = || root.files("catalog").into_iter().filter(|(path, _)| is_kept(path)).collect::<Vec<_>>();
    let (before, mut index) = (kept(), root.read_json("catalog/catalog.json"));
    root.ok("catalog generate");
    root.ok("catalog generate --check");
    assert_eq!(kept(), before);
    let generated = root.read_json("catalog/catalog.json");
    assert_eq!(generated["releases"][1]["signers"][0]["kind"], "key");
    index["serial"] = 4.into();
    index["tools"] = generated["tools"].clone();
    for position in 0..2 {
        for field in ["signers", "server", "tools"]
            .into_iter()
            .filter(|field| generated["releases"][position].get(field).is_some())
        {
            index["releases"][position][field] = generated["releases"][position][field].clone();
        }
    }
    assert_eq!(generated, index);
}

#[test]
fn a_reason_stays_text_in_the_page_and_on_a_terminal() {
    let root = Root::new();
    let text = fs_err::read_to_string(checkout().join("xtask/tests/format-1/php-dev.json")).unwrap();
    let mut record: serde_json::Value = serde_json::from_str(&text).unwrap();
    record["published"] = json!({ "kind": "registry" });
    record["lifecycle"] = json!({ "state": "deprecated", "reason": "![a](https://host.invalid) \u{1b}[2J" });
    root.write("catalog/records/php-dev/8.5-trixie/1.0.0.json", record.to_string());
    root.ok("catalog generate");
    let page = root.read("catalog/README.md");
    assert!(page.contains(r"deprecated: !\[a\](https:\/\/host.invalid)  \[2J"), "{page}");

    let refusal = root.run("catalog lookup php-dev/8.5-trixie").stderr;
    let pin = refusal.split("--pin ").nth(1).unwrap().trim_end().trim_end_matches('`');
    let warning = root.ok(&format!("catalog lookup php-dev/8.5-trixie --pin {pin}")).stderr;
    assert!(warning.contains("is deprecated") && !warning.contains('\u{1b}'), "{warning}");
}

#[test]
#[ignore = "needs an engine"]
fn other_capabilities_make_a_new_release_with_one_acceptance() {
    let root = Root::released();
    root.edit(SERVER_TOML, "default = true", "default = true\ncapabilities = ['greets']");
    let said = root.ok("release");
    assert_eq!(said.progress().iter().filter(|line| line.starts_with("verifying")).count(), 1);
    assert_eq!(root.json("catalog lookup tiny-server/1 --capability greets")["version"], "1.0.1");
    assert!(root.ok("release --bump major").stderr.contains("note: `--bump` was not used"));
}

#[test]
#[ignore = "needs an engine"]
fn a_parent_that_fails_todays_gate_bears_no_child() {
    let root = Root::released();
    root.append(SERVER_SCRIPT, "# Changed.\n");
    root.edit(BASE_TOML, "[inventory.facts]", "[inventory.facts]\nwords = { command = ['echo', 'a'], expect = ['a'] }");
    root.ok("release");
    root.edit(BASE_TOML, "expect = ['a']", "expect = ['b']");
    let expected = "fact `words`: `b` is missing, `a` is not declared";
    for flags in [String::new(), format!("--parent {}", root.lookup(BASE))] {
        assert!(root.refused(&format!("release {flags}")).stderr.contains(expected));
    }
    assert!(root.ok("status").stdout.contains(expected));
}

#[test]
#[ignore = "needs an engine"]
fn an_image_must_work_with_its_own_user_and_its_printed_command() {
    let root = Root::released();
    root.edit(SERVER_TOML, "[config]", "[config]\nuser = 'nobody-here'");
    assert!(root.refused("release").stderr.contains("\n  `it starts with its own user` failed: "));

    let root = Root::released();
    root.edit(
        SERVER_TOML,
        "default = true",
        "default = true\nusage = ['{engine}', 'run', '--no-such-flag', '{reference}']",
    );
    assert!(root.refused("release").stderr.contains("\n  `the command that `release` prints works` failed: "));
}

#[test]
#[ignore = "needs an engine"]
fn a_childs_file_leaves_its_parents_folders_alone_and_an_empty_folder_stays() {
    let root = Root::released();
    root.append(BASE_SCRIPT, "cd /out; mkdir -m 1777 shared; mkdir -m 750 own said; chown 1000:1000 own\n");
    fs_err::create_dir_all(root.path("images/server/server/tree/empty")).unwrap();
    for folder in ["shared", "own", "said"] {
        root.write(&format!("images/server/server/tree/{folder}/file"), "");
    }
    root.edit(DOCKERFILE, "RUN", "COPY tree /out/\nRUN [\"chmod\", \"711\", \"/out/said\"]\nRUN");
    root.ok("build");
    let said = root.ok("shell -- stat -c '%n %a %u' /shared /own /said /empty");
    assert_eq!(said.stdout, "/shared 1777 0\n/own 750 1000\n/said 711 0\n/empty 755 0\n");
}

#[test]
#[ignore = "needs an engine"]
fn a_failed_verification_is_remembered_until_one_passes() {
    let root = Root::released();
    root.append(SERVER_TOML, "[acceptance]\ncommand = ['sh', 'accept.sh']\n");
    root.write("accept.sh", r#"echo "{\"check\": {\"name\": \"own\", \"status\": \"$(cat mood)\", \"seconds\": 0}}""#);
    root.write("mood", "failed");
    root.refused("verify");
    root.write("mood", "passed");
    assert_snapshot!(root.refused("release"), @r"
    exit 1
    error: `tiny-server/1` 1.0.0 failed its last verification, in `own`
    hint: a pass of `cargo xtask verify sha256:[A]` clears that; or run `cargo xtask catalog withdraw sha256:[A] --reason TEXT`
    ");
    assert_eq!(root.run("status").code, 1);
    assert!(root.refused(&format!("catalog lookup {SERVER}")).stderr.contains("`tiny-server/1` 1.0.0 failed"));
    root.ok("verify");
    root.ok("status");

    // `sources` does not name the script.
    root.append("accept.sh", "\n# Changed.");
    assert!(root.refused("publish").stderr.contains("the evidence is from other checks"));
}

#[test]
#[ignore = "needs an engine"]
fn an_announced_check_must_be_reported_and_a_program_must_end() {
    let root = Root::released();
    root.append(SERVER_TOML, "[acceptance]\ncommand = ['sh', 'accept.sh']\n");
    let (plan, check) =
        (json!({ "plan": ["a", "b"] }), json!({ "check": { "name": "a", "status": "passed", "seconds": 0 } }));
    root.write("accept.sh", format!("echo '{plan}'; echo '{check}'; exec sleep 600 >&-"));
    assert_snapshot!(root.refused("verify"), @r"
    exit 1
    error: `tiny-server/1` did not pass acceptance
      `sh accept.sh` failed: it still ran 20 s after it had closed its stdout
      `b` was not run: it was announced, and never reported
    hint: `[ROOT]/out/tiny-server/1/acceptance.json` has the MCP transcript
    ");
}

#[test]
#[ignore = "needs an engine"]
fn a_part_of_the_suite_makes_no_evidence_and_a_failure_shows_at_once() {
    let root = Root::released();
    let before = root.read("out/tiny-server/1/acceptance.json");
    root.edit(SERVER_TOML, "hello, world", "hello, moon");
    root.append(SERVER_TOML, "[acceptance]\ncommand = ['touch', 'ran']\n");
    let said = root.refused("verify --fail-fast");
    assert!(
        said.stderr.contains("\n  | expected \"hello, moon\"") && said.stderr.contains("\n  | received: {"),
        "{said}"
    );
    assert!(!root.path("ran").exists());
    assert_eq!(root.json("verify --only counts")["checks"].as_array().unwrap().len(), 1);
    assert_eq!(root.refused("verify --only nothing").code, 2);
    assert_eq!(root.read("out/tiny-server/1/acceptance.json"), before);
}

#[test]
#[ignore = "needs an engine"]
fn an_edited_cache_or_candidate_reaches_no_record() {
    let root = Root::released();
    let released = root.json("catalog show tiny-server/1")["manifest_digest"].take();
    root.append(SERVER_SCRIPT, "# Changed.\n");
    let built = root.json("build")["digest"].take();
    for path in root.files("cache/inventories").keys() {
        root.edit(path.to_str().unwrap(), "\"facts\": {", "\"facts\": { \"forged\": \"yes\",");
    }
    root.ok("release");
    assert_eq!(root.json("catalog show tiny-server/1")["inventory"]["facts"], json!({ "shell": "/usr/bin/busybox" }));

    root.edit("out/tiny-server/1/candidate.json", built.as_str().unwrap(), released.as_str().unwrap());
    assert!(root.refused("verify").stderr.contains("names an image that its inputs do not give"));
}

#[test]
#[ignore = "needs an engine"]
fn lost_evidence_and_a_cut_index_are_found_and_restored() {
    let root = Root::released();
    let sbom = root.json("catalog show tiny-server/1")["evidence"][0]["document"].as_str().unwrap().replace(':', "/");
    let sbom = root.path(&format!("catalog/local/oci/blobs/{sbom}"));
    fs_err::remove_file(&sbom).unwrap();
    assert!(root.refused("catalog check").stderr.contains("`tiny-server/1` 1.0.0: the layout lacks its sbom"));
    root.write("catalog/local/oci/index.json", "{\"manif");
    assert_eq!(root.refused("catalog check").code, 1);
    root.ok("release");
    root.ok("catalog check");
    assert!(sbom.exists());
}

#[test]
#[ignore = "needs an engine"]
fn a_download_is_in_the_inventory_and_the_sbom_with_its_hash() {
    let root = Root::released();
    let hash = names::Digest::of("tool");
    let pins =
        format!("[[download]]\nname = 'tool'\nversion = '2'\nurl = 'https://host.invalid/tool'\nhash = '{hash}'\n");
    root.write("locks/tool/pins.toml", pins);
    root.write("scratch/tool", "tool");
    root.ok("lock update tool");
    root.ok("store add ../scratch/tool");
    root.edit(SERVER_TOML, "base = ", "installs = ['tool']\nbase = ");
    root.ok("build");
    let components = root.json("sbom tiny-server/1@candidate")["components"].take();
    let named =
        |name: &str| components.as_array().unwrap().iter().find(|component| component["name"] == name).unwrap().clone();
    assert_eq!(named("tool")["hashes"], json!([{ "alg": "SHA-256", "content": hash.hex() }]));
    assert!(
        root.read("locks/busybox/lock.toml")
            .contains(named("busybox-static")["hashes"][0]["content"].as_str().unwrap())
    );
}
