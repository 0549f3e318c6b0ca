//! The orchestrator's decisions, with no engine: parents, versions and gates. `xtask/tests` has the real engines.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

mod platforms;
mod promotion;
mod reuse;
mod world;

use catalog::Lifecycle;
use names::{Digest, Reference};
use publish::{Bump, Publisher};
use store::archive::SEALER_VERSION;
use upkeep::status;
use world::{BASE, SERVER, World};

const ROOT_FILE: &str = "images/base/root/files/root";
const SCRIPT_FILE: &str = "images/server/script/files/script";

#[test]
fn ancestors_are_released_first_and_nothing_twice() {
    let world = World::released();
    assert_eq!(world.releases(), ["base/1@1.0.0", "server/1@1.0.0 on 1.0.0"]);
    assert!(!world.release(SERVER).unwrap().is_new);
    assert_eq!(world.engine.events(), [""; 0]);
}

#[test]
fn a_part_that_does_not_need_the_parent_is_built_during_its_release() {
    let world = World::new();
    *world.engine.awaited.lock().unwrap() = Some("build compiled".into());
    world.release(SERVER).unwrap();
    let events = world.engine.events();
    let position = |event: &str| events.iter().position(|other| other == event).unwrap();
    assert!(position("build compiled") < position("count") && position("count") < position("build script"));
}

/// If this fails, every digest has moved: undo the change, or raise `SEALER_VERSION` and add its line.
#[test]
fn the_same_files_give_the_image_that_they_always_gave() {
    let digest = World::new().release(SERVER).unwrap().record.manifest_digest;
    let newest = include_str!("../../../../base/store/src/archive/sealer-versions.txt").lines().last().unwrap();
    let [version, _, image] = newest.split(' ').collect::<Vec<_>>()[..] else { panic!("{newest}") };
    assert_eq!((SEALER_VERSION.to_string(), digest.to_string()), (version.into(), image.into()));
}

#[test]
fn a_new_digest_gets_the_next_version_and_a_known_one_its_own() {
    let world = World::released();
    for (content, bump, expected) in [
        ("2", Bump::Patch, "1.0.1"),
        ("3", Bump::Minor, "1.1.0"),
        ("1", Bump::Major, "1.0.0"),
        ("4", Bump::Major, "2.0.0"),
        ("5", Bump::Patch, "2.0.1"),
    ] {
        world.write(SCRIPT_FILE, content);
        assert_eq!(world.release_with(SERVER, None, bump).unwrap().record.version.to_string(), expected);
    }
}

#[test]
fn a_changed_parent_gets_a_patch_release_and_only_what_builds_on_it_is_built_again() {
    let world = World::released();
    world.write(ROOT_FILE, "2");
    let record = world.release_with(SERVER, None, Bump::Major).unwrap().record;
    assert_eq!(
        world.releases(),
        ["base/1@1.0.0", "base/1@1.0.1", "server/1@1.0.0 on 1.0.0", "server/1@2.0.0 on 1.0.1"]
    );
    assert_eq!(
        (record.metrics.cache_hits, record.metrics.cache_misses),
        (vec!["compiled".into()], vec!["script".into()])
    );

    // The parent is the one with today's inputs, and not the newest.
    world.write(ROOT_FILE, "1");
    assert_eq!(world.release(SERVER).unwrap().record.version.to_string(), "1.0.0");
}

#[test]
fn a_named_parent_must_be_an_accepted_release_of_the_right_image() {
    let world = World::released();
    let [base, server] = [BASE, SERVER].map(|image| world.release(image).unwrap().record.reference());
    let unknown = Reference { digest: Digest::of(""), ..base.clone() };
    for wrong in [&unknown, &server] {
        assert!(world.refusal(SERVER, Some(wrong)).ends_with("is not an accepted release of `base/1`"));
    }
    assert_eq!(world.refusal(BASE, Some(&base)), "`base/1` has no parent");

    world.write(ROOT_FILE, "2");
    assert!(!world.release_with(SERVER, Some(&base), Bump::Patch).unwrap().is_new);
    world.try_to_retire("base/1@1.0.0", &[], Lifecycle::Withdrawn).unwrap();
    assert!(world.refusal(SERVER, Some(&base)).contains("was withdrawn"));
    world.write(ROOT_FILE, "1");
    assert!(world.refusal(SERVER, None).contains("was withdrawn"));
}

#[test]
fn each_gate_refuses_before_a_record_is_written() {
    type Spoil = fn(&World);
    let cases: [(Spoil, &str); 5] = [
        (|world| world.engine.answer("greet", "goodbye"), "`it greets` failed: expected \"hello\", found \"goodbye\""),
        (|world| world.engine.answer("count", "41"), "`it counts` failed"),
        (|world| world.engine.answer("version", "2.0"), "fact `version`: expected `1.*`, found `2.0`"),
        (
            |world| world.write("images/server/script/files/var/lib/dpkg/status", "Package: a\nVersion: 1\n"),
            "installed, and not locked: `debian:a 1`",
        ),
        (|world| world.write("images/server/script/Dockerfile", "FROM debian\n"), "could bring in bytes that no lock"),
    ];
    for (spoil, expected) in cases {
        let world = World::released();
        world.write(SCRIPT_FILE, "2");
        spoil(&world);
        let refusal = world.refusal(SERVER, None);
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn a_record_does_not_answer_for_a_changed_check_or_declaration() {
    for (file, from, to) in [
        ("images/server/image.toml", "\"hello\"", "\"hi\""),
        ("images/base/image.toml", "\"42\"", "\"43\""),
        ("images/base/image.toml", "1.*", "2.*"),
    ] {
        let world = World::released();
        world.edit(file, from, to);
        assert!(world.refusal(SERVER, None).contains(to.trim_matches('"')));
    }
}

#[test]
fn a_later_failure_is_remembered_until_a_pass() {
    let world = World::released();
    let verify = |image: &str| {
        let pipeline = world.pipeline();
        pipeline.verify(&pipeline.last_built(pipeline.sources.definitions.image(image)?)?).map(drop)
    };
    world.engine.answer("count", "41");
    verify(BASE).unwrap_err();
    world.engine.answer("count", "42");
    assert!(world.refusal(SERVER, None).ends_with("`base/1` 1.0.0 failed its last verification, in `it counts`"));

    let pipeline = world.pipeline();
    let base = pipeline.sources.definitions.image(BASE).unwrap();
    assert!(status::of(&pipeline, &pipeline.catalog().unwrap(), base, catalog::Scope::Local).unwrap().stale);
    verify(BASE).unwrap();
    world.release(SERVER).unwrap();
}

#[test]
fn a_part_of_the_checks_can_fail_a_release_and_cannot_clear_it() {
    let world = World::released();
    let try_out = || {
        let pipeline = world.pipeline();
        let candidate = pipeline.last_built(pipeline.sources.definitions.image(SERVER)?)?;
        pipeline.try_out(&candidate, &verify::Selection { only: Some("greets".into()), ..Default::default() })
    };
    world.engine.answer("greet", "goodbye");
    try_out().unwrap_err();
    world.engine.answer("greet", "hello");
    try_out().unwrap();
    assert!(world.refusal(SERVER, None).ends_with("failed its last verification, in `it greets`"));
}

#[test]
fn status_refuses_for_a_failed_local_release_beside_a_tracked_one() {
    let world = World::released();
    let mut tracked = world.release(BASE).unwrap().record;
    tracked.published = catalog::Location::Registry { private: false };
    tracked.repository = "host.invalid/base".into();
    world.write("catalog/records/base/1/1.0.0.json", &serde_json::to_string(&tracked).unwrap());
    world.write(ROOT_FILE, "2");
    world.release(BASE).unwrap();
    world.engine.answer("count", "41");
    let pipeline = world.pipeline();
    let base = pipeline.sources.definitions.image(BASE).unwrap();
    assert!(pipeline.verify(&pipeline.last_built(base).unwrap()).is_err());
    let refusal =
        status::of(&pipeline, &pipeline.catalog().unwrap(), base, catalog::Scope::Local).unwrap().refusal.unwrap();
    assert!(refusal.message.starts_with("`base/1` 1.0.1 failed"), "{refusal}");
}

#[test]
fn one_run_sees_one_state_of_the_sources() {
    let world = World::released();
    let pipeline = world.pipeline();
    let server = pipeline.sources.definitions.image(SERVER).unwrap();
    pipeline.plan(server).unwrap();
    world.write(SCRIPT_FILE, "2");
    assert!(!pipeline.release(server, None, &Publisher::local()).unwrap().is_new);
    assert!(world.release(SERVER).unwrap().is_new);
}
