//! Downloads, from servers on loopback.

use std::process::Command;
use std::sync::Barrier;

use insta::assert_snapshot;
use names::Digest;

use crate::root::Root;
use crate::server::{Server, response};

const CONTENT: &str = "the package";
const LOCK: &str = "locks/busybox/lock.toml";

/// A root whose one locked file is `pool/a.deb` with [`CONTENT`].
fn root() -> Root {
    let root = Root::new();
    let mut lock: toml::Table = root.read(LOCK).parse().unwrap();
    lock["snapshot"] = "20260101T000000Z".into();
    let file = &mut lock["file"][0];
    (file["origin"], file["path"]) = ("debian".into(), "pool/a.deb".into());
    file["hash"] = Digest::of(CONTENT).to_string().into();
    root.write(LOCK, lock.to_string());
    root
}

fn command(root: &Root, server: &Server, line: &str) -> Command {
    let mut command = root.command(line);
    let mirrors = format!("debian=http://me:secret@{0}/mirror debian-snapshot=http://{0}/snapshot", server.address);
    command.env("XTASK_MIRRORS", mirrors).env("NO_PROXY", "127.0.0.1");
    command
}

fn fetch(root: &Root, server: &Server, flags: &str) -> String {
    root.finish(&mut command(root, server, &format!("fetch {flags}"))).to_string().replace(&server.address, "[SERVER]")
}

fn stored(root: &Root) -> Vec<Digest> {
    root.files("cache/store").into_values().collect()
}

#[test]
fn a_busy_server_and_a_broken_connection_are_tried_again() {
    let server = Server::start(|_, earlier| match earlier {
        0 => response(503, ""),
        1 => response(200, "the ").with("content-length", CONTENT.len()),
        2 => response(429, ""),
        _ => response(200, CONTENT),
    });
    let root = root();
    assert_snapshot!(fetch(&root, &server, ""), @r"
    exit 0
    [ROOT]/cache/store has 1 file of tiny-server/1
    ");
    assert_eq!(server.targets(), ["/mirror/pool/a.deb"; 4]);
    assert_eq!(stored(&root), [Digest::of(CONTENT)]);
}

#[test]
fn retries_end_and_the_error_has_no_password() {
    let server =
        Server::start(|request, _| response(if request.target().starts_with("/mirror") { 500 } else { 403 }, ""));
    assert_snapshot!(fetch(&root(), &server, ""), @r"
    exit 3
    error: cannot download `a.deb` (sha256:[A])
      http://[SERVER]/mirror/pool/a.deb: 500 Internal Server Error, after 5 attempts
      http://[SERVER]/snapshot/debian/20260101T000000Z/pool/a.deb: 403 Forbidden
    hint: check the network and `HTTPS_PROXY`, or name a mirror with `--mirror ORIGIN=URL`
    ");
    assert_eq!(server.requests().len(), 6);
}

#[test]
fn other_bytes_never_enter_the_store() {
    let (root, server) = (root(), Server::start(|_, _| response(200, "the packagE")));
    assert_snapshot!(fetch(&root, &server, ""), @r"
    exit 1
    error: the download of `a.deb` is not the locked file: expected `sha256:[A]`, found `sha256:[B]`
    hint: nothing was stored; check the mirror or proxy, and trust new bytes only after a review
    ");
    assert_eq!(stored(&root), []);
}

#[test]
fn a_file_that_left_the_archive_comes_from_the_snapshot_service() {
    let server =
        Server::start(|request, _| response(if request.target().starts_with("/mirror") { 404 } else { 200 }, CONTENT));
    let root = root();
    fetch(&root, &server, "");
    assert_eq!(server.targets(), ["/mirror/pool/a.deb", "/snapshot/debian/20260101T000000Z/pool/a.deb"]);
    assert_eq!(stored(&root), [Digest::of(CONTENT)]);
}

#[test]
fn a_file_that_nobody_has_names_setup_and_the_lock_stays() {
    let (root, server) = (root(), Server::start(|_, _| response(404, "")));
    let before = root.read(LOCK);
    assert_snapshot!(fetch(&root, &server, ""), @r"
    exit 3
    error: cannot download `a.deb` (sha256:[A])
      http://[SERVER]/mirror/pool/a.deb: 404 Not Found
      http://[SERVER]/snapshot/debian/20260101T000000Z/pool/a.deb: 404 Not Found
    hint: Debian has replaced this file; add `--setup`, or run `cargo xtask lock update`, to lock its successor
    ");
    assert_eq!(root.read(LOCK), before);
}

#[test]
fn a_busy_snapshot_service_is_no_reason_to_lock_again() {
    let server =
        Server::start(|request, _| response(if request.target().starts_with("/mirror") { 404 } else { 429 }, ""));
    assert_snapshot!(fetch(&root(), &server, "--setup"), @r"
    exit 3
    error: cannot download `a.deb` (sha256:[A])
      http://[SERVER]/mirror/pool/a.deb: 404 Not Found
      http://[SERVER]/snapshot/debian/20260101T000000Z/pool/a.deb: 429 Too Many Requests, after 8 attempts
    hint: only the snapshot service still has this file; try again later, or run `cargo xtask lock update`
    ");
}

#[test]
fn offline_uses_the_store_alone() {
    let (root, server) = (root(), Server::start(|_, _| response(200, CONTENT)));
    assert_snapshot!(fetch(&root, &server, "--offline"), @r"
    exit 3
    error: the store lacks 1 of the files of `busybox`, such as `a.deb`
    hint: run `cargo xtask fetch` without `--offline`
    ");
    assert_eq!(server.requests().len(), 0);
    assert_eq!(fetch(&root, &server, ""), fetch(&root, &server, "--offline"));
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_proxy_is_used() {
    let (mirror, proxy) = (Server::start(|_, _| response(404, "")), Server::start(|_, _| response(200, CONTENT)));
    let root = root();
    let mut command = command(&root, &mirror, "fetch");
    command.env_remove("NO_PROXY").env_remove("no_proxy").env("HTTP_PROXY", format!("http://{}", proxy.address));
    assert_eq!(root.finish(&mut command).code, 0);
    assert_eq!(proxy.targets(), [format!("http://{}/mirror/pool/a.deb", mirror.address)]);
    assert_eq!(mirror.requests().len(), 0);
}

#[test]
fn plain_downloads_run_side_by_side() {
    // No file is served until all three have been asked for.
    let together = Barrier::new(3);
    let server = Server::start(move |request, _| {
        together.wait();
        response(200, request.target())
    });
    let pin = |name| {
        let (address, hash) = (&server.address, Digest::of(format!("/{name}")));
        format!("[[download]]\nname = '{name}'\nversion = '1'\nurl = 'http://{address}/{name}'\nhash = '{hash}'\n")
    };
    let root = root();
    root.write("locks/busybox/pins.toml", ["a", "b", "c"].map(pin).concat());
    root.ok("lock update");
    assert_snapshot!(fetch(&root, &server, ""), @r"
    exit 0
    [ROOT]/cache/store has 3 files of tiny-server/1
    ");
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_plain_download_that_cannot_be_reached_is_added_by_hand_and_by_its_hash_alone() {
    let (root, server) = (root(), Server::start(|_, _| response(403, "")));
    let (address, hash) = (&server.address, Digest::of(CONTENT));
    let pin = format!("[[download]]\nname = 'a'\nversion = '1'\nurl = 'http://{address}/a.phar'\nhash = '{hash}'\n");
    root.write("locks/busybox/pins.toml", pin);
    root.ok("lock update");
    assert_snapshot!(fetch(&root, &server, ""), @r"
    exit 3
    error: cannot download `a.phar` (sha256:[A])
      http://[SERVER]/a.phar: 403 Forbidden
    hint: check the network and `HTTPS_PROXY`, or get the file elsewhere and run `cargo xtask store add FILE`
    ");
    for name in ["a.phar", "other"] {
        root.write(name, "the packagE");
    }
    let add = |name: &str| root.finish(root.command("store add").arg(root.path(name))).to_string() + "\n";
    assert_snapshot!(["a.phar", "other", "absent"].map(add).concat(), @r"
    exit 1
    error: `[ROOT]/a.phar` is not the file of the lock `busybox`: expected `sha256:[A]`, found `sha256:[B]`
    hint: nothing was stored; get the very file and version that the lock names
    exit 1
    error: no lock names `[ROOT]/other` (sha256:[A])
    hint: nothing was stored; get the very file and version that the lock names
    exit 2
    error: failed to open file `[ROOT]/absent`: No such file or directory (os error 2)
    hint: check the path
    ");
    assert_eq!(stored(&root), []);
    root.write("other", CONTENT);
    assert_snapshot!(add("other") + &fetch(&root, &server, "--offline"), @r"
    exit 0
    stored `a.phar` of the lock `busybox`
    exit 0
    [ROOT]/cache/store has 1 file of tiny-server/1
    ");
}

#[test]
fn a_file_that_is_locked_by_sha512_can_be_added_too() {
    let root = root();
    let sha512 = "cf83e1357eefb8bdf1542850d66d8007d620e4050b5715dc83f4a921d36ce9ce\
                  47d0d13c5d85f2b0ff8318d2877eec2f63b931bd47417a81a538327af927da3e";
    root.edit(LOCK, &Digest::of(CONTENT).to_string(), &format!("sha512:{sha512}"));
    root.write("empty", "");
    assert_eq!(root.finish(root.command("store add").arg(root.path("empty"))).code, 0);
    assert_eq!(root.read(&format!("cache/store/sha512/{sha512}")), "");
}

#[test]
fn a_misspelt_origin_gets_a_suggestion() {
    assert_snapshot!(Root::new().run("fetch --mirror debain=http://127.0.0.1"), @r"
    exit 2
    error: unknown origin `debain`
    hint: did you mean `debian`?
    ");
}
