//! TLS, logins and tokens. Every secret here was made up for these tests.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use insta::assert_snapshot;
use serde_json::json;

use crate::root::{BASE, Root};
use crate::server::{Message, Server, response};
use crate::stage::{Stage, tool};

pub const PASSWORD: &str = "correct horse";
/// `me:correct horse`.
const BASIC: &str = "bWU6Y29ycmVjdCBob3JzZQ==";
pub const BCRYPT: &str = "me:$2y$04$APJ8IfFG3mVjEIsQd4WuU.oTkamnlVAo/NunRLU/RSflwDErz80wO\n";

fn locked(with_tls: bool) -> Stage {
    Stage::configured(|root, config| {
        root.write("scratch/htpasswd", BCRYPT);
        config["auth"] = json!({ "htpasswd": { "realm": "test", "path": root.path("scratch/htpasswd") } });
        if with_tls {
            let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out own.pem \
                           -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
            let mut openssl = std::process::Command::new(tool("openssl"));
            assert_eq!(root.finish(openssl.args(request.split_whitespace()).current_dir(root.path("scratch"))).code, 0);
            config["http"]["tls"] =
                json!({ "certificate": root.path("scratch/own.pem"), "key": root.path("scratch/key.pem") });
        }
    })
}

fn log_in(root: &Root, file: &str, key: &str, entry: serde_json::Value) {
    root.write(&format!("scratch/{file}"), json!({ "auths": { key: entry } }).to_string());
}

fn holds_no_secret(stage: &Stage, output: &str) {
    let files = stage.root.files("catalog").into_keys().chain(stage.root.files("out").into_keys());
    let text: String = files.map(|path| String::from_utf8_lossy(&fs_err::read(path).unwrap()).into_owned()).collect();
    assert!(
        [PASSWORD, BASIC, "granted"].iter().all(|secret| !text.contains(secret) && !output.contains(secret)),
        "{output}"
    );
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_private_registry_with_tls_needs_its_certificate_a_login_and_the_flag() {
    let stage = locked(true);
    let said = stage.refused(BASE);
    assert!(said.contains("invalid peer certificate") && said.ends_with("or in `SSL_CERT_FILE`"), "{said}");
    stage.root.write("scratch/ca.pem", stage.root.read("scratch/own.pem"));
    assert_snapshot!(stage.refused(BASE), @r"
    exit 3
    error: `HEAD https://[HOST]/v2/team/tiny-base/blobs/sha256:[A]` failed: 401 Unauthorized
    hint: there is no login for `[HOST]`; run `podman login [HOST]` or `docker login [HOST]`
    ");
    log_in(&stage.root, "config.json", &format!("https://{}/v1/", stage.host), json!({ "auth": "bWU6d3Jvbmc=" }));
    assert_snapshot!(stage.refused(BASE), @r"
    exit 3
    error: `HEAD https://[HOST]/v2/team/tiny-base/blobs/sha256:[A]` failed: 401 Unauthorized
    hint: check that your login for `[HOST]` is current, and has rights to `team/tiny-base`
    ");
    // Podman's login comes first, and can be for a namespace.
    log_in(&stage.root, "podman.json", &format!("{}/team", stage.host), json!({ "auth": BASIC }));
    assert_snapshot!(stage.refused(BASE), @r"
    exit 3
    error: `GET https://[HOST]/v2/team/tiny-base/manifests/sha256:[A]` failed: 401 Unauthorized (authentication required)
    hint: a stranger cannot read it; make it public, or release with `--private`
    ");

    let said = stage.root.ok(&format!("release {} --private", stage.flags()));
    holds_no_secret(&stage, &(said.stdout + &said.stderr));
    assert_eq!(stage.record(BASE, "1.0.0")["published"], json!({ "kind": "registry", "private": true }));
    stage.root.ok("catalog audit");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_helper_gives_the_login_and_its_output_is_never_shown() {
    let stage = locked(false);
    stage.root.write("scratch/config.json", json!({ "credHelpers": { &stage.host: "test" } }).to_string());
    let release = |exit: u8| {
        let answer = json!({ "Username": "me", "Secret": PASSWORD });
        let helper = "scratch/docker-credential-test";
        stage
            .root
            .write(helper, format!("#!/bin/sh\ncat >/dev/null; echo '{answer}'; echo '{answer}' >&2; exit {exit}\n"));
        fs_err::set_permissions(stage.root.path(helper), PermissionsExt::from_mode(0o755)).unwrap();
        let path = format!("{}:{}", stage.root.path("scratch").display(), std::env::var("PATH").unwrap());
        let said = stage
            .root
            .finish(stage.root.command(&format!("release {BASE} {} --private", stage.flags())).env("PATH", path));
        holds_no_secret(&stage, &said.stderr);
        said
    };
    assert_snapshot!(stage.shown(&release(1)), @r"
    exit 3
    error: `HEAD http://[HOST]/v2/team/tiny-base/blobs/sha256:[A]` failed: 401 Unauthorized
    hint: `docker-credential-test` gave no login for `[HOST]`; run `podman login [HOST]` or `docker login [HOST]`
    ");
    assert_eq!(release(0).code, 0);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_helper_is_asked_for_the_host_and_its_empty_answer_is_no_login() {
    let stage = locked(false);
    stage.root.write("scratch/config.json", json!({ "credsStore": "test" }).to_string());
    let helper = "scratch/docker-credential-test";
    stage.root.write(
        helper,
        r#"#!/bin/sh
        cat >>"$0.asked"; echo '{"Username": "", "Secret": ""}'"#,
    );
    fs_err::set_permissions(stage.root.path(helper), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", stage.root.path("scratch").display(), std::env::var("PATH").unwrap());
    let said = stage.root.finish(stage.root.command(&format!("release {BASE} {}", stage.flags())).env("PATH", path));
    assert!(said.stderr.contains("hint: there is no login for"), "{said}");
    assert_eq!(stage.root.read(&format!("{helper}.asked")).trim(), stage.host);
}

/// A token service in front of the registry. Strangers may read, `me` may write, and nobody may mount.
fn with_tokens(request: &Message, real: &str) -> Message {
    let is_me = request.header("authorization") == Some(&format!("Basic {BASIC}"))
        || String::from_utf8_lossy(&request.body).contains("refresh_token=identity");
    if request.is("", "/token") {
        return response(
            200,
            json!({ "access_token": if is_me { "granted-write" } else { "granted-read" } }).to_string(),
        );
    }
    let is_reading = request.is("GET", "") || request.is("HEAD", "");
    match request.header("authorization") {
        Some("Bearer granted-write") if !request.is("POST", "mount=") => request.forward(real),
        Some("Bearer granted-read") if is_reading => request.forward(real),
        _ => {
            let scope = if request.is("POST", "mount=") {
                "repository:a:pull,push repository:b:pull"
            } else {
                "repository:a:pull"
            };
            let realm = format!("http://{}/token", request.header("host").unwrap());
            response(401, "")
                .with("www-authenticate", format!(r#"Bearer realm="{realm}",service="test",scope="{scope}""#))
        }
    }
}

#[test]
#[ignore = "needs an engine and a registry"]
fn every_scope_is_asked_for_a_refused_mount_is_uploaded_and_the_read_back_is_a_strangers() {
    let stage = Stage::behind(|request, _, real| with_tokens(request, real));
    log_in(&stage.root, "config.json", &stage.host, json!({ "auth": BASIC }));
    let said = stage.root.ok(&format!("release {}", stage.flags()));
    holds_no_secret(&stage, &said.stderr);
    assert!(
        said.progress().contains(&&*format!("sent 2 of 2 layers to `{}/team/tiny-server`", stage.host)),
        "{}",
        said.stderr
    );
    let both = "&scope=repository%3Aa%3Apull%2Cpush&scope=repository%3Ab%3Apull";
    assert_ne!(stage.requests("GET", both).len(), 0);
    // Quay makes a repository only for a token that asks to push, whatever its challenge names.
    assert!(stage.requests("GET", "/token")[0].target().contains("repository%3Ateam%2Ftiny-base%3Apull%2Cpush"));
    let downloads = stage.requests("GET", "/blobs/");
    assert!(
        !downloads.is_empty()
            && downloads.iter().all(|request| request.header("authorization") == Some("Bearer granted-read"))
    );
}

#[test]
#[ignore = "needs an engine and a registry"]
fn an_identity_token_is_exchanged() {
    let stage = Stage::behind(|request, _, real| with_tokens(request, real));
    log_in(&stage.root, "config.json", &stage.host, json!({ "identitytoken": "identity" }));
    assert_eq!(stage.release(BASE)["new"], true);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn credentials_follow_no_redirect_and_no_upload_to_another_host() {
    let real = Arc::new(std::sync::OnceLock::<String>::new());
    let behind = Arc::clone(&real);
    let storage = Server::start(move |request, _| request.forward(behind.get().unwrap()));
    let elsewhere = format!("http://{}", storage.address);
    let stage = Stage::behind(move |request, _, real| match with_tokens(request, real) {
        answer if answer.line == "202" => {
            answer.clone().with("location", format!("{elsewhere}{}", answer.header("location").unwrap()))
        }
        answer if answer.line == "200" && request.is("GET", "/blobs/") => {
            response(307, "").with("location", format!("{elsewhere}{}", request.target()))
        }
        answer => answer,
    });
    real.set(stage.registry.host.clone()).unwrap();
    log_in(&stage.root, "config.json", &stage.host, json!({ "auth": BASIC }));
    stage.release(&format!("{BASE} --private"));
    let seen = storage.requests();
    assert!(seen.iter().any(|request| request.is("PUT", "")) && seen.iter().any(|request| request.is("GET", "")));
    assert_eq!(seen.iter().find_map(|request| request.header("authorization")), None);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn an_error_that_repeats_the_login_is_censored() {
    let stage = Stage::behind(|request, _, _| match request.header("authorization") {
        Some(_) if request.is("HEAD", "") => response(404, ""),
        Some(sent) => response(403, json!({ "errors": [{ "message": format!("{sent} is {PASSWORD}") }] }).to_string()),
        None => response(401, "").with("www-authenticate", "Basic realm=\"test\""),
    });
    log_in(&stage.root, "config.json", &stage.host, json!({ "auth": BASIC }));
    assert_snapshot!(stage.refused(BASE), @r"
    exit 3
    error: `POST http://[HOST]/v2/team/tiny-base/blobs/uploads/` failed: 403 Forbidden (Basic [hidden] is [hidden])
    hint: check that your login for `[HOST]` is current, and has rights to `team/tiny-base`
    ");
}
