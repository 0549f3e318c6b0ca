//! The small images on two platforms, with a real emulator, and their index as other people's tools read it.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::index::Index;
use crate::registry::Registry;
use crate::root::{BASE, Root, SERVER, SERVER_SCRIPT, SERVER_TOML};
use crate::stage::{Stage, tool};

const BASE_TOML: &str = "images/base/image.toml";
const BOTH: &str = "platforms = [\"linux/amd64\", \"linux/arm64\"]\nname =";

fn stage() -> Stage {
    let stage = Stage::new();
    stage.root.edit(BASE_TOML, "name =", BOTH);
    // This follows Debian to a newer BusyBox, which a release to a registry does not.
    stage.root.ok("fetch --platform all --setup");
    stage.root.commit();
    stage
}

/// The digest that an engine of this platform would take from a tag.
fn pulled(stage: &Stage, image: &str, platform: &str) -> Value {
    stage.tool(&format!("crane digest --platform linux/{platform} {image}")).into()
}

#[test]
fn a_platform_that_an_image_or_its_lock_lacks_is_refused_with_the_next_step() {
    let root = Root::new();
    assert_snapshot!(root.run_without_engine("release --platform linux/arm64"), @r"
    exit 2
    error: `tiny-server/1` does not have the platform `linux/arm64`
    hint: give `--platform linux/amd64`, or add it to `platforms` in `[ROOT]/images/base/image.toml` and run `cargo xtask lock update`
    ");
    root.edit(SERVER_TOML, "name =", BOTH);
    assert!(
        root.refused("lock check").stderr.contains("the parent `tiny-base/1` does not have the platform `linux/arm64`")
    );
    root.edit(BASE_TOML, "name =", BOTH);
    root.ok("lock check");
    assert_snapshot!(root.run_without_engine("status tiny-server/1 --matrix --platform arm64"), @r#"
    exit 0
    [{"image":"tiny-base/1","platform":"linux/arm64"},{"image":"tiny-server/1","platform":"linux/arm64"}]
    "#);
    assert!(root.refused("build --platform all").stderr.contains("this command is about one platform"));
    assert!(root.refused("build --platform linux/s390x").stderr.contains("neither `linux/amd64` nor `linux/arm64`"));

    fs_err::remove_file(root.path("locks/busybox/lock.arm64.toml")).unwrap();
    assert_snapshot!(root.run_without_engine("lock check"), @r"
    exit 1
    error: the lock `busybox` is not resolved for `linux/arm64`
    hint: run `cargo xtask lock update busybox --platform linux/arm64`
    ");
    root.edit(SERVER_TOML, "base = ", "cross = true\nbase = ");
    assert!(root.refused("lock check").stderr.contains("`server` cannot be `cross`"));
}

#[test]
#[ignore = "needs an engine, a registry and an emulator"]
fn a_version_of_two_platforms_is_released_audited_promoted_and_withdrawn() {
    let stage = stage();
    let root = &stage.root;
    let released = stage.release("--stale --setup");
    let [amd64, arm64] = ["1.0.0", "1.0.0.arm64"].map(|name| stage.record(SERVER, name));
    assert_eq!([&released[0]["image"], &released[1]["image"]], [BASE, SERVER]);
    assert_eq!([&amd64["acceptance"]["ran"], &arm64["acceptance"]["ran"]], ["native", "emulated"]);
    assert_eq!(stage.tool("crane digest @/tiny-server:1-v1.0.0"), arm64["index"]["digest"]);
    stage.tool("crane validate --remote @/tiny-server:1-v1");
    for (platform, record) in [("amd64", &amd64), ("arm64", &arm64)] {
        assert_eq!(pulled(&stage, "@/tiny-server:1-v1", platform), record["manifest_digest"]);
        let config = stage.tool(&format!("crane config --platform linux/{platform} @/tiny-server:1-v1.0.0"));
        assert_eq!(serde_json::from_str::<Value>(&config).unwrap()["architecture"], platform);
    }
    assert!(root.lookup(SERVER).ends_with(amd64["manifest_digest"].as_str().unwrap()));
    assert_eq!(root.json("catalog show tiny-server/1 --platform linux/arm64"), arm64);
    assert_eq!(root.ok("status --matrix").stdout, "[]\n");
    root.ok("catalog check");
    root.ok("catalog audit");

    let live = Registry::start(&tool("docker-registry"), |_| {}).unwrap();
    let promote = format!("promote {SERVER}@1.0.0 --registry {}/live --allow-unscanned", live.host);
    let copy = format!("{}/live/tiny-server", live.host);
    root.ok(&format!("{promote} --platform linux/arm64"));
    assert!(!stage.tool(&format!("crane ls {copy}")).contains("1-v1.0.0"));
    root.ok("catalog audit");
    root.ok(&promote);
    assert_eq!(stage.tool(&format!("crane digest {copy}:1-v1.0.0")), arm64["index"]["digest"]);
    root.ok("catalog audit");

    root.ok(&format!("catalog withdraw {SERVER}@1.0.0 --platform linux/arm64 --reason faulty"));
    assert_eq!(stage.tool(&format!("crane digest {copy}:1-v1")), amd64["manifest_digest"]);
    root.ok("catalog audit");
    stage.tool("crane tag @/tiny-server:1-v1.0.0 1-v1");
    let audit = root.refused("catalog audit").stderr;
    assert!(audit.contains("for linux/arm64, alias: ") && audit.contains("the number of images"), "{audit}");
}

#[test]
#[ignore = "needs an engine, a registry and an emulator"]
fn drafts_are_joined_only_when_they_are_whole_and_of_this_commit() {
    let stage = stage();
    let root = &stage.root;
    let draft = |platform: &str| {
        let to = format!("--registry {}/team --draft ../scratch/drafts/{platform}", stage.host);
        root.json(&format!("release --platform {platform} --setup {to}"))
    };
    let join = format!("join ../scratch/drafts {}", stage.flags());
    let before = root.files("catalog");
    let amd64 = draft("amd64");
    assert_eq!(root.files("catalog"), before);
    assert_snapshot!(stage.shown(&root.refused(&join)), @r"
    exit 1
    error: `tiny-base/1`: `linux/arm64` has neither a draft nor a current release
      `tiny-server/1`: its parent `tiny-base/1` was not released
    hint: run its job again; `--platform` joins fewer platforms
    ");

    let arm64 = draft("arm64");
    let path = arm64[0]["draft"].as_str().unwrap().replace("../", "");
    let sound = root.read_json(&path);
    for (pointer, value, refusal) in [
        ("/acceptance/checks/0/status", json!("failed"), "does not show that every check passed"),
        ("/acceptance/suite", sound["config_digest"].clone(), "has passed other checks"),
        ("/build_key", sound["config_digest"].clone(), "was built from other sources"),
        ("/source/commit", json!("0".repeat(40)), "was made from another commit"),
        ("/repository", json!("host.invalid/tiny-base"), "was pushed to another repository"),
        ("/inventory/packages", json!([]), "has another platform, config or packages"),
    ] {
        let mut edited = sound.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        root.write(&path, edited.to_string());
        assert!(root.refused(&join).stderr.contains(refusal), "{pointer}");
    }
    root.write(&path, sound.to_string());
    assert!(root.refused(&join.replace("--allow-unscanned", "")).stderr.contains("must be scanned"));

    let joined = root.ok(&join);
    assert!(!joined.stderr.contains("trial build"), "{joined}");
    for (platform, drafts) in [("amd64", &amd64), ("arm64", &arm64)] {
        let digest = pulled(&stage, "@/tiny-server:1-v1.0.0", platform);
        assert!(drafts[1]["reference"].as_str().unwrap().ends_with(digest.as_str().unwrap()));
    }
    root.ok("catalog audit");
    let catalog = root.files("catalog");
    root.ok(&join);
    assert_eq!(root.files("catalog"), catalog);
}

#[test]
#[ignore = "needs an engine and an emulator"]
fn a_failure_under_emulation_gives_no_record_and_no_ending_leaves_the_emulator() {
    let root = Root::released();
    root.share_tools();
    root.edit(BASE_TOML, "name =", BOTH);
    root.append(SERVER_SCRIPT, "#\n");
    root.append(SERVER_TOML, "[[check]]\nname = 'the processor'\ncommand = ['uname', '-m']\nexpect = \"x86_64\\n\"\n");
    let listed = || ["catalog/local/catalog.json", "catalog/local/oci/index.json"].map(|name| root.read(name));
    let before = listed();
    let said = root.run("release --platform arm64,amd64 --setup");
    assert_eq!((said.code, listed()), (1, before));
    assert!(said.stderr.contains("`linux/arm64`: ") && said.stderr.contains("aarch64"), "{said}");

    let mut release = root.command("release --platform arm64 --setup").stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(release.stderr.take().unwrap()).lines();
    // A machine that has an emulator of its own gets none.
    let is_provided = said.any(|line| line.unwrap().contains("emulating `linux/arm64`"));
    let entry = PathBuf::from(format!("/proc/sys/fs/binfmt_misc/xtask-{}", release.id()));
    assert_eq!(entry.exists(), is_provided);
    release.kill().unwrap();
    release.wait().unwrap();
    // The process that removes the entry has closed its streams, so only time tells.
    let is_gone = (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(100));
        !entry.exists()
    });
    assert!(is_gone);
}

#[test]
#[ignore = "needs package registries"]
fn each_platform_gets_its_own_files_of_the_same_versions() {
    let index = Index::start();
    index.npm("x64", "1.0.0", json!({ "os": ["linux"], "cpu": ["x64"] }), &[]);
    index.npm("arm64", "1.0.0", json!({ "os": ["linux"], "cpu": ["arm64"] }), &[]);
    let server = json!({ "optionalDependencies": { "x64": "1", "arm64": "1" } });
    index.npm("server", "1.0.0", server.clone(), &[]);
    let root = Root::new();
    root.share_tools();
    root.write("locks/server/pins.toml", "[npm.dependencies]\nserver = '1'\n");
    let update = |flags: &str| {
        root.ok(&format!("lock update server {flags} {}", index.mirrors(true)));
        names::Platform::ALL.map(|platform| {
            let files = locks::Locked::read(&root.path(""), "server", platform).map(|lock| lock.files().to_vec());
            files.iter().flatten().map(|file| format!("{} {}", file.name, file.version)).collect::<Vec<_>>().join(", ")
        })
    };
    assert_eq!(update(""), ["server 1.0.0, x64 1.0.0", ""]);
    index.npm("server", "1.1.0", server, &[]);
    assert_eq!(update("--platform arm64"), ["server 1.0.0, x64 1.0.0", "arm64 1.0.0, server 1.0.0"]);
    assert_eq!(update(""), ["server 1.1.0, x64 1.0.0", "arm64 1.0.0, server 1.1.0"]);

    let download = |platform: &str| {
        let hash = names::Digest::of(platform);
        format!(
            "[[download]]\nname = 'a'\nversion = '1'\nurl = 'https://a.invalid/{platform}'\nhash = '{hash}'\nplatform = '{platform}'\n"
        )
    };
    root.write("locks/tool/pins.toml", download("amd64") + &download("arm64"));
    root.ok("lock update tool --platform all");
    assert!(
        !root.read("locks/tool/lock.toml").contains("arm64")
            && !root.read("locks/tool/lock.arm64.toml").contains("amd64")
    );
}

#[test]
#[ignore = "needs an engine and an emulator"]
fn a_cross_compile_that_gives_a_program_of_the_builder_is_refused() {
    let root = Root::released();
    root.share_tools();
    let builder = "format = 1\nname = 'builder/1'\nbuilder = true\nconfig.env.PATH = '/usr/bin'\n\
        [[component]]\nname = 'root'\nfolder = '../base/root'\ninstalls = ['busybox']\n";
    root.write("images/builder/image.toml", builder);
    root.edit(BASE_TOML, "name =", BOTH);
    root.append(BASE_TOML, "[[component]]\nname = 'tool'\nbase = 'builder/1'\ncross = true\n");
    let copy = "ARG BASE\nFROM ${BASE} AS build\nRUN [\"cp\", \"/usr/bin/busybox\", \"/tool\"]\nFROM scratch\nCOPY --from=build /tool /\n";
    root.write("images/base/tool/Dockerfile", copy);
    let said = root.refused("build tiny-base/1 --platform arm64 --setup");
    assert!(said.stderr.contains("`/tool` is for `linux/amd64`, and the image for `linux/arm64`"), "{said}");
}
