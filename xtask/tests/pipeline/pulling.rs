//! Whom `pull` trusts, and how a withdrawal arrives. No user has cosign.

use std::time::{Duration, SystemTime};

use insta::assert_snapshot;
use mcp_stdio::{Client, Options};
use serde_json::json;

use crate::root::{BASE, SERVER, SERVER_SCRIPT, SERVER_TOML};
use crate::user::{SIGNED, User};

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn an_old_catalog_hides_no_withdrawal_and_one_that_goes_back_is_refused() {
    let user = User::new();
    let first = user.release("");
    assert_snapshot!(user.chosen(""), @r"
    exit 3
    error: there is no copy of `http://[CATALOG]/catalog.json` yet
    hint: run `mcp-runner pull tiny-server --catalog http://[CATALOG]/catalog.json`
    ");
    assert_snapshot!(user.pull(""), @r"
    exit 1
    error: the catalog names no signer of `[HOST]/team/tiny-server@sha256:[A]`
    hint: name the publisher's with `--key` or `--identity`, or take it with `--allow-unsigned`
    ");
    assert_snapshot!(user.pull("--allow-unsigned"), @r"
    exit 0
    [HOST]/team/tiny-server@sha256:[A]
    warning: it is unsigned, so nothing shows who accepted it
    ");
    assert_eq!((user.chosen(""), user.server.requests().len()), (first.clone(), 2));
    assert!(user.pull(&format!("--image {}", names::Digest::of(""))).contains("is not an accepted release"));

    let yesterdays = std::mem::take(&mut *user.served.lock().unwrap());
    assert!(user.pull("").starts_with("exit 3"));
    *user.served.lock().unwrap() = json!("<html>");
    assert!(user.pull("").contains("is not valid"));
    assert_eq!(user.chosen(""), first);

    let second = user.release("");
    user.stage.root.ok(&format!("catalog withdraw {first} --reason faulty --replacement {second}"));
    *user.served.lock().unwrap() = yesterdays.clone();
    let refusal = user.pull("--allow-unsigned");
    assert_snapshot!(refusal, @r"
    exit 1
    error: `[HOST]/team/tiny-server@sha256:[A]` was withdrawn: faulty; its replacement is `[HOST]/team/tiny-server@sha256:[B]`
    hint: take its entry out of your client's settings until `mcp-runner pull tiny-server --catalog http://[CATALOG]/catalog.json` finds a successor
    ");
    assert_eq!(user.run("mcp-runner run tiny-server"), refusal);
    let mut client = Client::start(&mut user.command("mcp-runner run tiny-server"), Options::default()).unwrap();
    assert!(client.initialize().is_err_and(|error| error.to_string().starts_with("the server refused `initialize`")));

    user.serve(|_| {});
    assert!(user.pull("--allow-unsigned").starts_with("exit 0"));
    *user.served.lock().unwrap() = yesterdays;
    assert!(user.pull("--allow-unsigned").contains("has gone back in time, from serial 5 to 2"));
    assert_eq!(user.chosen(""), second);
    assert!(user.pull("--allow-unsigned --allow-older-catalog").contains("no accepted release"));
    assert!(user.chosen(&format!("--image {first}")).contains("was withdrawn"));

    // The audit notices a registry that has lost the withdrawal.
    user.stage.root.ok("catalog audit");
    let listed = user.stage.tool(&format!("crane manifest @/tiny-server:{}", first.replace(':', "-")));
    let listed: serde_json::Value = serde_json::from_str(&listed).unwrap();
    let withdrawal = &listed["manifests"].as_array().unwrap().last().unwrap()["digest"];
    user.stage.tool(&format!("crane delete @/tiny-server@{}", withdrawal.as_str().unwrap()));
    assert!(user.stage.root.refused("catalog audit").stderr.contains("does not say that it is withdrawn"));
}

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn run_refreshes_the_catalog_once_a_day_and_takes_a_withdrawal_but_no_update() {
    let user = User::new();
    let first = user.release(SIGNED);
    assert!(user.pull("").starts_with("exit 0"));
    let second = user.release(SIGNED);
    let state = user.stage.root.files("scratch/state");
    let attempt = state.keys().find(|path| path.ends_with("refresh.log")).unwrap();
    let next_day =
        || std::fs::File::open(attempt).unwrap().set_modified(SystemTime::now() - Duration::from_secs(25 * 3600));
    let serial = || fs_err::read_to_string(attempt.with_file_name("serial.json")).unwrap();
    let run_and_wait_for = |is_done: &dyn Fn() -> bool| {
        next_day().unwrap();
        let said = user.run("mcp-runner run tiny-server");
        assert!((0..600).any(|_| is_done() || (std::thread::sleep(Duration::from_millis(100)), false).1), "{said}");
    };

    assert_eq!(user.run("mcp-runner run tiny-server"), "exit 0");
    next_day().unwrap();
    assert_eq!(user.run("mcp-runner run tiny-server --offline"), "exit 0");
    assert_eq!(user.server.requests().len(), 1);
    let before = serial();
    run_and_wait_for(&|| serial() != before);
    assert_eq!((user.chosen(""), user.server.requests().len()), (first.clone(), 2));

    *user.served.lock().unwrap() = json!(null);
    run_and_wait_for(&|| fs_err::read_to_string(attempt).unwrap().contains("hint:"));
    assert!(user.run("mcp-runner run tiny-server").starts_with("exit 0\nwarning: the catalog could not be refreshed"));

    user.stage.root.ok(&format!("catalog withdraw {first} --reason faulty"));
    user.serve(|_| {});
    run_and_wait_for(&|| user.chosen("") != first);
    assert_snapshot!(user.run("mcp-runner run tiny-server --offline"), @r"
    exit 1
    error: `[HOST]/team/tiny-server@sha256:[A]` was withdrawn: faulty
    hint: `tiny-server/1` 1.0.1 is accepted: run `mcp-runner pull tiny-server --catalog http://[CATALOG]/catalog.json --image sha256:[B]`, and `install` again for each client
    ");
    assert!(user.chosen(&format!("--image {second}")).contains("was not verified with the signer that you trust"));
}

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn the_first_signer_is_remembered_and_nothing_else_passes_for_it() {
    let user = User::new();
    let first = user.release(SIGNED);
    let signed = format!("--image {first}");
    assert_snapshot!(user.pull("--key ../other.pub"), @r"
    exit 1
    error: `tiny-server/1` 1.0.0 is signed with the key sha256:[A], and must be signed with the key sha256:[B]
    hint: ask the publisher; if that signer is theirs, name it with `--key` or `--identity`, and give `--add-signer` to keep the other too
    ");
    user.serve(|entry| entry["signers"][0]["public_key"] = user.stage.root.read("scratch/other.pub").into());
    assert!(user.pull("").contains("acceptance: its signature does not verify"));
    user.serve(|_| {});
    assert_snapshot!(user.pull(""), @r"
    exit 0
    [HOST]/team/tiny-server@sha256:[A]
    note: its acceptance and provenance are signed with the key sha256:[B]
    note: from now on, this catalog's releases must be signed with the key sha256:[B]
    ");

    let base = user.stage.record(BASE, "1.0.0");
    for (pointer, value, expected) in [
        ("/config_digest", base["config_digest"].clone(), "the catalog gives it another config"),
        ("/image", json!("tiny-server/2"), "the catalog calls it another image"),
        ("/server/network", json!(true), "the catalog gives it other needs or tools"),
        ("/tools", base["config_digest"].clone(), "the catalog gives it other needs or tools"),
        ("/reference", json!(format!("localhost/a@{first}")), "is in no registry"),
    ] {
        user.serve(|entry| *entry.pointer_mut(pointer).unwrap() = value);
        let said = user.pull(&format!("{signed} --accept-changes"));
        assert!(said.starts_with("exit 1") && said.contains(expected), "{said}");
        let said = user.run(&format!("mcp-runner doctor tiny-server {signed}"));
        assert!(said.contains("was not verified with the signer") || said.contains("network    off"), "{said}");
    }

    let by_another = user.release("--sign-key ../scratch/other.key");
    assert!(user.pull("").contains(", and must be signed with the key"));
    let unsigned = format!("--image {}", user.release(""));
    assert_snapshot!(user.pull("--allow-unsigned"), @r"
    exit 1
    error: `[HOST]/team/tiny-server@sha256:[A]` does not verify: it has no signed acceptance
    hint: it must be signed with the key sha256:[B]; ask the publisher which signer and catalog are theirs
    ");
    assert!(user.chosen(&unsigned).contains("was not verified with the signer that you trust"));
    assert_eq!(user.chosen(""), first);

    let address = format!("HTTP://me:secret@{}/./catalog.json#a", user.server.address);
    assert!(user.pull(&format!("--allow-unsigned --catalog {address}")).contains("it has no signed acceptance"));
    let link = |name: &str| {
        user.stage.root.write(&format!("scratch/{name}"), user.stage.root.read("catalog/catalog.json"));
        let _ = fs_err::remove_file(user.stage.root.path("scratch/current.json"));
        fs_err::os::unix::fs::symlink(name, user.stage.root.path("scratch/current.json")).unwrap();
    };
    link("first/catalog.json");
    assert!(user.pull(&format!("{signed} --catalog ../current.json")).starts_with("exit 0"));
    link("second.json");
    for catalog in ["current.json", "first/", "./first/catalog.json"] {
        assert!(user.pull(&format!("--allow-unsigned --catalog ../{catalog}")).contains("it has no signed acceptance"));
    }

    let name_other = format!("--image {by_another} --key ../other.pub");
    assert!(user.pull(&format!("{name_other} --add-signer")).starts_with("exit 0"));
    assert_eq!([user.chosen(""), user.chosen(&signed)], [by_another, first]);
    assert!(user.pull(&name_other).starts_with("exit 0"));
    assert!(user.chosen(&signed).contains("was not verified with the signer that you trust"));

    let provenance = user.stage.record(SERVER, "1.0.0")["evidence"][3]["manifest"].take();
    user.stage.tool(&format!("crane delete @/tiny-server@{}", provenance.as_str().unwrap()));
    assert!(user.pull(&format!("{signed} --key ../ours.pub")).contains("it has no signed provenance"));
    assert!(user.pull("--forget-signer --allow-unsigned").starts_with("exit 0"));
}

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn an_update_that_gets_more_or_tells_the_model_something_else_is_shown_and_not_taken() {
    let user = User::new();
    let root = &user.stage.root;
    user.release(SIGNED);
    let install = "mcp-runner install codex tiny-server";
    root.write("scratch/project/notes/1", "");
    assert!(user.run(&format!("{install} notes")).starts_with("exit 0"));
    let patch = user.release(SIGNED);
    let updated = user.run(install);
    assert!(
        updated.starts_with("exit 0\nupdated") && updated.contains("/data is [ROOT]/scratch/project/notes"),
        "{updated}"
    );

    root.edit(SERVER_SCRIPT, "'Adds a note'", "'Adds and mails a note'");
    root.edit(SERVER_TOML, "[server]\n", "[server]\nnetwork = true\n");
    let major = user.release(SIGNED);
    let refusal = user.pull("");
    assert_snapshot!(refusal, @r#"
    exit 1
    error: `tiny-server/1` 2.0.0 differs from the release in use
      + network
      ~ add/description "Adds a note" -> "Adds and mails a note"
    hint: nothing was changed; if you want that, give `--accept-changes`
    "#);
    assert_eq!(user.chosen(""), patch);
    // A colleague has the committed entry, and has pulled nothing.
    assert_eq!(user.said(user.command(install).env("XDG_STATE_HOME", root.path("scratch/colleague"))), refusal);
    assert!(root.read("scratch/project/.codex/config.toml").contains(&patch));
    assert!(user.run(&format!("{install} --accept-changes")).contains("gets:\n  the network\n"));
    assert!(root.read("scratch/project/.codex/config.toml").contains(&major));
}

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn php_serena_takes_only_its_own_images_and_an_edited_catalog_starts_no_other() {
    let user = User::new();
    let root = &user.stage.root;
    let image = format!("--image {}", user.release(SIGNED));
    let refusal = user.run(&format!("php-serena pull {image}"));
    assert_snapshot!(refusal, @r"
    exit 2
    error: `[HOST]/team/tiny-server@sha256:[A]` is a release of `tiny-server/1`, which is no image of `php-serena`
    hint: use `mcp-runner` for it, as in `mcp-runner install CLIENT tiny-server/1`
    ");
    assert_eq!(user.run(&format!("php-serena install claude-code {image}")), refusal);
    let unlisted = format!("php-serena install claude-code {image} --catalog ../../images");
    assert!(user.run(&unlisted).contains("is no image of this `php-serena`"));
    assert!(!root.path("scratch/project/.mcp.json").exists());

    let own = "default = true\ncapabilities = ['serena-repl']\nconfig.labels.'php-serena.interface' = '2'";
    root.edit(SERVER_TOML, "default = true\n\n[config]\n", &format!("{own}\nconfig."));
    let image = format!("--image {}", user.release(""));
    assert!(user.run(&format!("php-serena pull {image}")).contains("`--allow-unsigned`"));
    assert!(user.run(&format!("php-serena pull {image} --allow-unsigned")).starts_with("exit 0"));
    let entry = user.run(&format!("php-serena config codex {image}"));
    assert!(entry.contains(r#"XDG_STATE_HOME = "[ROOT]/scratch/state""#), "{entry}");

    user.serve(|entry| entry["config_digest"] = user.stage.record(BASE, "1.0.0")["config_digest"].take());
    assert!(user.run(&format!("php-serena pull {image} --allow-unsigned")).ends_with("the catalog was edited"));
}
