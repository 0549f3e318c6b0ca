//! When a release's layer stands in for a build. The blobs are in the cache, as after a pull.

use build::Candidate;
use catalog::{EvidenceKind, Lifecycle};
use orchestrator::{Layers, Pipeline, reproduce};
use publish::Publisher;

use crate::world::{SERVER, World};
use crate::{ROOT_FILE, SCRIPT_FILE};

/// Both images are tracked, this machine has built nothing, and the script was edited.
fn second_machine(world: World) -> World {
    world.track();
    forget_builds(&world);
    world.write(SCRIPT_FILE, "2");
    world
}

fn forget_builds(world: &World) {
    fs_err::remove_dir_all(world.path("cache/components")).unwrap();
    world.engine.events();
}

fn build(world: &World, layers: Layers) -> Candidate {
    let pipeline = Pipeline { layers, ..world.pipeline() };
    pipeline.build(pipeline.sources.definitions.image(SERVER).unwrap(), None, &Publisher::local()).unwrap()
}

/// The components that the engine has built since the last call.
fn built(world: &World) -> Vec<String> {
    let events = world.engine.events();
    let mut names: Vec<String> =
        events.iter().filter_map(|event| event.strip_prefix("build ")).map(Into::into).collect();
    names.sort();
    names
}

#[test]
fn a_tracked_layer_is_not_built_and_the_record_and_provenance_say_so() {
    let world = second_machine(World::released());
    let source = world.pipeline().catalog().unwrap().records().last().unwrap().clone();
    let record = world.release(SERVER).unwrap().record;
    assert_eq!(built(&world), ["script"]);
    let layer = source.metrics.layers[1].digest;
    assert_eq!(Vec::from_iter(record.reused.keys()), ["compiled"]);
    assert_eq!((record.reused["compiled"].layer, &record.reused["compiled"].release), (layer, &source.reference()));

    let (provenance, _) = evidence::document(&record, EvidenceKind::Provenance);
    let dependencies = provenance["predicate"]["buildDefinition"]["resolvedDependencies"].as_array().unwrap();
    let expected = serde_json::json!({
        "name": "layers/compiled",
        "digest": { "sha256": layer.hex() },
        "annotations": { "reusedFrom": source.reference() },
    });
    assert_eq!(dependencies.last(), Some(&expected));
}

#[test]
fn a_reused_layer_never_passes_as_built() {
    let world = second_machine(World::released());
    let first = build(&world, Layers::Reuse);
    assert_eq!(build(&world, Layers::Reuse).reused(), first.reused());
    assert_eq!(built(&world), ["script"]);

    let from_locks = build(&world, Layers::FromLocks);
    assert_eq!(built(&world), ["compiled"]);
    assert_eq!((from_locks.image().digest, from_locks.reused().len()), (first.image().digest, 0));

    forget_builds(&world);
    let pipeline = world.pipeline();
    reproduce::reproduce(&pipeline, pipeline.sources.definitions.image(SERVER).unwrap(), None).unwrap();
    assert_eq!(built(&world), ["compiled", "compiled", "script", "script"]);
}

#[test]
fn only_an_accepted_tracked_release_that_can_be_had_gives_its_layer() {
    const RECORD: &str = "catalog/records/server/1/1.0.0.json";
    let spoilers: [fn(&World); 5] = [
        |world| drop(world.retire("server/1@1.0.0", Lifecycle::Withdrawn)),
        |world| drop(world.retire("server/1@1.0.0", Lifecycle::Deprecated)),
        |world| world.edit(RECORD, "\"passed\"", "\"failed\""),
        |world| world.edit(RECORD, "\"kind\": \"registry\"", "\"kind\": \"layout\", \"path\": \"local/oci\""),
        |world| {
            let pipeline = world.pipeline();
            let layer = pipeline.catalog().unwrap().records().last().unwrap().metrics.layers[1].digest;
            fs_err::remove_file(pipeline.context.cache.blobs().path(layer)).unwrap();
        },
    ];
    for spoil in spoilers {
        let world = second_machine(World::released());
        spoil(&world);
        assert!(build(&world, Layers::Reuse).reused().is_empty());
        assert_eq!(built(&world), ["compiled", "script"]);
    }
}

#[test]
fn a_withdrawal_reaches_a_candidate_and_a_release_that_took_the_layer() {
    let world = second_machine(World::released());
    world.release(SERVER).unwrap();
    world.track();
    world.write(SCRIPT_FILE, "3");
    assert_eq!(build(&world, Layers::Reuse).reused().len(), 1);
    world.engine.events();

    world.retire("server/1@1.0.0", Lifecycle::Withdrawn);
    let pipeline = world.pipeline();
    let restored = pipeline.last_built(pipeline.sources.definitions.image(SERVER).unwrap()).unwrap();
    assert!(restored.reused().is_empty());
    assert_eq!(built(&world), ["compiled"]);
}

#[test]
fn a_reused_layer_meets_the_inventory_gate() {
    let world = World::new();
    world.write("images/server/compiled/files/var/lib/dpkg/status", "Package: a\nVersion: 1\n");
    let declaration = "inventory.own-packages = [\"debian:a\"]\n";
    world.edit("images/server/image.toml", "check =", &format!("{declaration}check ="));
    world.release(SERVER).unwrap();
    let world = second_machine(world);
    world.edit("images/server/image.toml", declaration, "");
    assert!(world.refusal(SERVER, None).contains("installed, and not locked: `debian:a 1`"));
    assert_eq!(built(&world), ["script"]);
}

#[test]
fn a_layer_that_has_a_folder_from_its_old_parent_is_built_on_one_that_differs() {
    for (private_now, expected) in [("home", &["root", "script"][..]), ("other", &["compiled", "root", "script"])] {
        let world = World::new();
        world.write("images/base/root/private", "home");
        world.write("images/server/compiled/files/home/file", "1");
        world.release(SERVER).unwrap();
        let world = second_machine(world);
        world.write(ROOT_FILE, "2");
        world.write("images/base/root/private", private_now);
        let candidate = build(&world, Layers::Reuse);
        assert_eq!(built(&world), expected);
        assert_eq!(candidate.image().digest, build(&world, Layers::FromLocks).image().digest);
    }
}

#[test]
fn a_tracked_record_must_name_a_release_that_has_one() {
    let world = second_machine(World::released());
    world.release(SERVER).unwrap();
    world.track();
    assert_eq!(world.pipeline().catalog().unwrap().problems(), [""; 0]);
    fs_err::remove_file(world.path("catalog/records/server/1/1.0.0.json")).unwrap();
    let problems = world.pipeline().catalog().unwrap().problems();
    assert!(problems[0].contains("took `compiled` from `host.invalid/server@"), "{problems:?}");
}
