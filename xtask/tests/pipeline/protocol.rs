//! Registries that differ or misbehave: a real one, behind a proxy that changes what is said.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use insta::assert_snapshot;
use names::Digest;
use serde_json::{Value, json};

use crate::root::BASE;
use crate::server::{Message, response};
use crate::stage::Stage;

fn is_layer_upload(request: &Message) -> bool {
    request.is("PUT", "/blobs/uploads/") && request.body.len() > 100_000
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_relative_location_keeps_its_query_and_gains_the_digest() {
    let stage = Stage::behind(|request, _, real| {
        let answer = request.forward(real);
        match answer
            .header("location")
            .and_then(|location| location.split_once("/uploads/"))
            .filter(|_| answer.line == "202")
        {
            Some((_, rest)) => answer.clone().with("location", format!("./{rest}&odd=a%2Fb+c")),
            None => answer,
        }
    });
    stage.release(BASE);
    let upload = stage.requests("PUT", "/team/tiny-base/blobs/uploads/").remove(0);
    let ending = format!("&odd=a%2Fb+c&digest=sha256%3A{}", Digest::of(&upload.body).hex());
    assert!(upload.target().contains("?_state=") && upload.target().ends_with(&ending), "{}", upload.line);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_blob_that_is_stored_cut_short_fails_the_read_back_and_is_sent_again() {
    let storage = Arc::new(Mutex::new(None::<std::path::PathBuf>));
    let to_damage = Arc::clone(&storage);
    let stage = Stage::behind(move |request, _, real| {
        let answer = request.forward(real);
        if let Some(file) = is_layer_upload(request).then(|| to_damage.lock().unwrap().take()).flatten() {
            fs_err::write(file, &request.body[..1000]).unwrap();
        }
        answer
    });
    let layer = stage.root.json("catalog show tiny-base/1")["metrics"]["layers"][0]["digest"].take();
    *storage.lock().unwrap() = Some(stage.stored(&layer));
    assert_snapshot!(stage.refused(BASE), @r"
    exit 1
    error: `[HOST]/team/tiny-base` gave other bytes for a blob: expected `sha256:[A]`, found `sha256:[B]`
    hint: run the command again; if that does not help, delete the blob from the registry
    ");
    // This registry does not overwrite a blob that it believes it has, so the hint must be followed.
    fs_err::remove_dir_all(stage.stored(&layer).parent().unwrap()).unwrap();
    stage.release(BASE);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_busy_registry_gets_the_whole_body_again_but_not_for_ever() {
    let (busy, pause) = (Arc::new(AtomicUsize::new(usize::MAX)), Arc::new(AtomicUsize::new(0)));
    let shared = (Arc::clone(&busy), Arc::clone(&pause));
    let stage = Stage::behind(move |request, earlier, real| match is_layer_upload(request) {
        true if earlier < shared.0.load(Ordering::SeqCst) => {
            response(429, "").with("retry-after", shared.1.load(Ordering::SeqCst))
        }
        _ => request.forward(real),
    });
    let said = stage.refused(BASE);
    assert!(said.contains("failed: 429 Too Many Requests, after 5 attempts") && !said.contains("_state"), "{said}");
    busy.store(2, Ordering::SeqCst);
    pause.store(1, Ordering::SeqCst);
    stage.release(BASE);
    let bodies: Vec<Digest> = stage
        .requests("", "")
        .iter()
        .filter(|request| is_layer_upload(request))
        .map(|request| Digest::of(&request.body))
        .collect();
    assert_eq!(bodies, [bodies[0]; 8]);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn an_upload_that_the_registry_has_lost_starts_anew() {
    let lost = AtomicBool::new(false);
    let stage =
        Stage::behind(move |request, _, real| match is_layer_upload(request) && !lost.swap(true, Ordering::SeqCst) {
            true => response(404, ""),
            false => request.forward(real),
        });
    assert_eq!(stage.release(BASE)["new"], true);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn only_a_404_means_that_a_tag_is_free() {
    let stage = Stage::behind(|request, _, real| match request.is("GET", "/manifests/1-v1.0.0") {
        true => response(403, ""),
        false => request.forward(real),
    });
    assert_snapshot!(stage.refused(BASE), @r"
    exit 3
    error: `GET http://[HOST]/v2/team/tiny-base/manifests/1-v1.0.0` failed: 403 Forbidden
    hint: check that your login for `[HOST]` is current, and has rights to `team/tiny-base`
    ");
    assert_eq!(stage.requests("PUT", "/manifests/1-").len(), 0);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_manifest_is_believed_by_its_hash_alone_and_within_a_limit() {
    let refusal = |change: fn(Message) -> Message| {
        let stage = Stage::behind(move |request, _, real| {
            if request.is("GET", "/manifests/sha256:") { change(request.forward(real)) } else { request.forward(real) }
        });
        stage.refused(BASE)
    };
    assert_snapshot!(refusal(|answer| answer.clone().with_body([&answer.body[..], b" "].concat())), @r"
    exit 1
    error: the manifest `sha256:[A]` of `[HOST]/team/tiny-base` has other bytes than its digest says: expected `sha256:[A]`, found `sha256:[B]`
    hint: the registry, or something on the way to it, changes content; nothing was accepted
    ");
    assert_snapshot!(refusal(|answer| answer.with("docker-content-digest", Digest::of("other"))), @r"
    exit 1
    error: the manifest `sha256:[A]` of `[HOST]/team/tiny-base` has other bytes than its digest says: expected `sha256:[B]`, found `sha256:[A]`
    hint: the registry, or something on the way to it, changes content; nothing was accepted
    ");
    assert_snapshot!(refusal(|answer| answer.with("content-length", 1u64 << 40)), @r"
    exit 1
    error: the manifest `sha256:[A]` of `[HOST]/team/tiny-base` is larger than 4 MiB
    hint: docs/shipping/publishing.md lists the limits
    ");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_fallback_tag_that_answers_with_the_subject_lists_nothing_and_others_referrers_stay() {
    let stage = Stage::behind(|request, _, real| match request.forward(real) {
        absent if absent.line == "404" && request.is("GET", "/manifests/sha256-") => {
            Message { line: request.line.replace("sha256-", "sha256:"), ..request.clone() }.forward(real)
        }
        answer => answer,
    });
    let reference = stage.release(BASE)["reference"].as_str().unwrap().to_owned();
    stage.tool(&format!("oras attach --plain-http --artifact-type text/other {reference} README.md"));
    // As if the first run had ended before its record.
    stage.root.remove("catalog/records");
    stage.release(BASE);
    let found: Value =
        serde_json::from_str(&stage.tool(&format!("oras discover --plain-http --format json {reference}"))).unwrap();
    let types: Vec<&str> =
        found["manifests"].as_array().unwrap().iter().map(|entry| entry["artifactType"].as_str().unwrap()).collect();
    assert_snapshot!(types.join("\n"), @r"
    application/vnd.cyclonedx+json
    application/vnd.php-serena.scan.v1+json
    application/vnd.in-toto+json
    application/vnd.in-toto+json
    text/other
    ");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn with_the_referrers_api_no_fallback_tag_is_written_and_pages_are_followed() {
    let referrers = Mutex::new(Vec::new());
    let stage = Stage::behind(move |request, _, real| {
        let subject = serde_json::from_slice::<Value>(&request.body)
            .ok()
            .and_then(|manifest| manifest.pointer("/subject/digest").cloned())
            .unwrap_or_default();
        if let Some(subject) = subject.as_str().filter(|_| request.is("PUT", "/manifests/")) {
            referrers.lock().unwrap().push(json!({ "digest": Digest::of(&request.body) }));
            return request.forward(real).with("oci-subject", subject);
        }
        let page = |entries: &[Value]| response(200, json!({ "schemaVersion": 2, "manifests": entries }).to_string());
        match request.is("GET", "/referrers/") {
            true if request.target().ends_with("?more") => page(&referrers.lock().unwrap()[2..]),
            true => page(&referrers.lock().unwrap()[..2]).with("link", "<?more>; rel=\"next\""),
            false => request.forward(real),
        }
    });
    stage.release(BASE);
    stage.root.ok("catalog audit");
    assert_eq!(stage.requests("", "/manifests/sha256-").len(), 0);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_registry_that_never_lists_referrers_gets_no_exact_tag() {
    // As GitLab's, which takes the fallback tag for the digest.
    let stage = Stage::behind(|request, _, real| match request.is("GET", "/manifests/sha256-") {
        true => Message { line: request.line.replace("sha256-", "sha256:"), ..request.clone() }.forward(real),
        false => request.forward(real),
    });
    assert!(stage.refused(BASE).contains("does not list the sbom as a referrer"));
    assert_eq!(stage.requests("PUT", "/manifests/1-").len(), 0);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn a_refused_referrers_request_leads_to_the_fallback_tag_and_one_failure_ends_no_audit() {
    let elsewhere = crate::server::Server::start(|_, _| response(429, ""));
    let status = Arc::new(AtomicUsize::new(400));
    let chosen = Arc::clone(&status);
    let stage = Stage::behind(move |request, _, real| match chosen.load(Ordering::SeqCst) as u16 {
        403 if request.is("", "/tiny-base/") => response(403, ""),
        403 => request.forward(real),
        code if request.is("GET", "/referrers/") => {
            response(code, "").with("location", format!("http://{}/", elsewhere.address))
        }
        _ => request.forward(real),
    });
    stage.release("");
    for code in [303, 406] {
        status.store(code, Ordering::SeqCst);
        stage.root.ok("catalog audit");
    }
    status.store(403, Ordering::SeqCst);
    let said = stage.root.run("catalog audit");
    assert_eq!((said.code, said.stdout.contains("`tiny-server/1` 1.0.0: passed")), (3, true), "{said}");
}

#[test]
fn plain_http_is_for_loopback_alone() {
    // The name is reserved, and is refused before any lookup.
    let elsewhere =
        crate::server::Server::start(|_, _| response(307, "").with("location", "http://host.invalid/a?secret"));
    let root = crate::root::Root::new();
    assert_snapshot!(root.run("catalog lookup a/b --catalog http://host.invalid/catalog.json"), @r"
    exit 1
    error: `http://host.invalid/catalog.json` is not HTTPS
    hint: plain HTTP is for loopback alone; give the server a certificate
    ");
    assert_snapshot!(root.run(&format!("catalog lookup a/b --catalog http://{}/", elsewhere.address)), @r"
    exit 1
    error: `http://host.invalid/a` is not HTTPS
    hint: plain HTTP is for loopback alone; give the server a certificate
    ");
}
