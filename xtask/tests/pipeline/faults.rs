//! Running again is the only recovery that a publisher needs.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};
use serde_json::Value;

use crate::root::BASE;
use crate::server::{Message, response};
use crate::stage::Stage;

#[derive(Default)]
struct Trial {
    publisher: Option<Pid>,
    /// The requests that have had their turn.
    struck: BTreeSet<String>,
    /// This run's requests so far.
    seen: Vec<String>,
    has_struck: bool,
}

/// The same for a request in every run: no upload id and no query.
fn kind_of(request: &Message) -> String {
    let line = request.line.split('?').next().unwrap();
    match line.split_once("/uploads/") {
        Some((start, _)) => format!("{start} {}", names::Digest::of(&request.body)),
        None => line.to_owned(),
    }
}

/// Releases again and again. In each run, `strike` answers the first request that has not had its turn, so that
/// every state which a fault can leave is the start of the next run.
fn strike_in_turn(strike: fn(&Message, &str, Pid) -> Message) {
    let trial = Arc::new(Mutex::new(Trial::default()));
    let shared = Arc::clone(&trial);
    let stage = Stage::behind(move |request, _, real| {
        let mut trial = shared.lock().unwrap();
        let Some(publisher) = trial.publisher else { return request.forward(real) };
        let kind = kind_of(request);
        let turn = format!("{kind} #{}", trial.seen.iter().filter(|seen| **seen == kind).count());
        trial.seen.push(kind);
        // A request beside the one that was struck must not slip by without its own turn.
        if trial.has_struck {
            return response(418, "");
        }
        if !trial.struck.insert(turn) {
            return request.forward(real);
        }
        trial.has_struck = true;
        strike(request, real, publisher)
    });
    let record = stage.root.path("catalog/records/tiny-base/1/1.0.0.json");
    loop {
        let mut state = trial.lock().unwrap();
        let mut command = stage.root.command(&format!("release {BASE} {}", stage.flags()));
        let mut publisher = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        (state.publisher, state.seen, state.has_struck) = (Some(Pid::from_child(&publisher)), Vec::new(), false);
        drop(state);
        let status = publisher.wait().unwrap();
        let mut state = trial.lock().unwrap();
        let was_struck = std::mem::take(&mut state.has_struck);
        state.publisher = None;
        drop(state);
        if record.exists() {
            // Only what comes after the record may be missing.
            let audit = stage.root.run("catalog audit --deep");
            assert!(
                audit.stderr.lines().filter(|line| line.starts_with("  ")).all(|line| line.contains(", alias: ")),
                "{audit}"
            );
        }
        assert!(trial.lock().unwrap().struck.len() < 200, "the release never ends");
        if !was_struck {
            assert!(status.success());
            break;
        }
    }
    let struck = trial.lock().unwrap().struck.clone();
    for step in ["PUT /v2/team/tiny-base/manifests/1-v1.0.0 #0", "PUT /v2/team/tiny-base/manifests/1-v1 #0"] {
        assert!(struck.contains(step) && struck.len() > 30, "{struck:#?}");
    }
    assert_eq!(struck.iter().filter(|turn| turn.starts_with("PUT /v2/team/tiny-base/blobs")).count(), 7);
    is_as_if_undisturbed(&stage);
}

/// Compares the catalog with that of a second release of the same commit, to the same registry emptied.
fn is_as_if_undisturbed(stage: &Stage) {
    stage.root.ok("catalog check");
    stage.root.ok("catalog audit --deep");
    let outcome = || {
        let mut record = stage.record(BASE, "1.0.0");
        (record["released_at"], record["metrics"]["seconds"]) = (Value::Null, Value::Null);
        for check in record["acceptance"]["checks"].as_array_mut().unwrap() {
            check["seconds"] = Value::Null;
        }
        (
            record,
            stage.root.read("catalog/catalog.json"),
            stage.root.files("catalog/records").len(),
            stage.tool("crane ls @/tiny-base"),
        )
    };
    let disturbed = outcome();
    stage.root.remove("catalog/records");
    fs_err::remove_dir_all(stage.registry.storage()).unwrap();
    stage.release(BASE);
    assert_eq!(disturbed, outcome());
}

#[test]
#[ignore = "needs an engine and a registry"]
fn every_request_fails_in_turn() {
    strike_in_turn(|_, _, _| response(418, ""));
}

#[test]
#[ignore = "needs an engine and a registry"]
fn the_publisher_is_killed_after_every_request_in_turn() {
    strike_in_turn(|request, real, publisher| {
        let answer = request.forward(real);
        kill_process(publisher, Signal::KILL).unwrap();
        answer
    });
}

/// A limit on file size stands in for the full disk: it makes writes fail half-way, and needs no privileges.
#[test]
#[ignore = "needs an engine and a registry"]
fn a_full_disk_loses_nothing() {
    let plan = Arc::new(Mutex::new(None::<(Pid, &str, &str)>));
    let shared = Arc::clone(&plan);
    let stage = Stage::behind(move |request, _, real| {
        if let Some((publisher, ..)) = shared.lock().unwrap().filter(|(_, method, part)| request.is(method, part)) {
            prlimit(Some(publisher), Resource::Fsize, Rlimit { current: Some(100), maximum: Some(100) }).unwrap();
        }
        request.forward(real)
    });
    let before = stage.root.files("catalog");
    // While it reads back, while it makes evidence, and when it writes the record.
    for (method, part) in [("GET", "/blobs/"), ("PUT", "/manifests/sha256-"), ("PUT", "/manifests/1-v1.0.0")] {
        let release = stage.root.command(&format!("release {BASE} {}", stage.flags()));
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", "trap '' XFSZ; exec \"$0\" \"$@\""]).arg(release.get_program()).args(release.get_args());
        stage
            .root
            .isolate(&mut shell)
            .current_dir(stage.root.path(""))
            .env("XTASK_CACHE_DIR", stage.root.path("cache"));
        let mut held = plan.lock().unwrap();
        let publisher = shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        *held = Some((Pid::from_child(&publisher), method, part));
        drop(held);
        let output = publisher.wait_with_output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), said.contains("File too large")), (Some(3), true), "{said}");
        assert_eq!(stage.root.files("catalog"), before);
    }
    *plan.lock().unwrap() = None;
    stage.release(BASE);
    // As if it had been stopped between the record and the files that follow from it.
    fs_err::remove_file(stage.root.path("catalog/catalog.json")).unwrap();
    stage.release(BASE);
    is_as_if_undisturbed(&stage);
}
