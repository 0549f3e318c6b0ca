//! Layers from a real registry. `crates/pipeline/orchestrator/tests/decisions` has the rules.

use serde_json::json;

use crate::root::{Root, SERVER, SERVER_SCRIPT, SERVER_TOML};
use crate::stage::Stage;

/// Puts a component below the server's own.
fn add_data(root: &Root) {
    root.write("images/server/data/Dockerfile", "FROM scratch\nCOPY data /\n");
    root.write("images/server/data/data", "rarely changed");
    root.edit(SERVER_TOML, "[[component]]", "[[component]]\nname = \"data\"\n\n[[component]]");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn an_empty_cache_pulls_a_layer_and_builds_one_that_the_registry_has_damaged() {
    let stage = Stage::new();
    add_data(&stage.root);
    let first = stage.release_change();
    let layer = stage.record(SERVER, "1.0.0")["metrics"]["layers"][1]["digest"].take();
    stage.root.remove("cache/blobs");
    stage.root.remove("cache/components");
    let second = stage.release_change();
    let record = stage.record(SERVER, "1.0.1");
    assert_eq!(record["reused"], json!({ "data": { "layer": layer, "release": first["reference"] } }));
    assert_eq!(record["metrics"]["cache_misses"], json!(["server"]));
    stage.root.ok("catalog audit");

    let mut damaged = fs_err::read(stage.stored(&layer)).unwrap();
    damaged[20] ^= 1;
    fs_err::write(stage.stored(&layer), damaged).unwrap();
    stage.root.remove("cache/blobs/sha256");
    // Another key for the server, so that only the damaged layer is on offer.
    stage.root.append("images/server/server/Dockerfile", "# The same bytes.\n");
    let said = stage.root.ok("build");
    assert_eq!(said.stdout.trim(), second["digest"]);
    for expected in ["gave other bytes for a blob", "building `tiny-server:data` from its locks instead"] {
        assert!(said.stderr.contains(expected), "{}", said.stderr);
    }
}

#[test]
#[ignore = "needs an engine and a registry"]
fn the_benchmark_measures_reuse_alone_and_leaves_the_sources_as_they_are() {
    let root = Root::released();
    root.share_tools();
    root.borrow_lock("test-registry");
    add_data(&root);
    let script = root.read(SERVER_SCRIPT);
    let rows = root.json("bench pipeline --only reuse");
    let [row] = &rows.as_array().unwrap()[..] else { panic!("{rows}") };
    assert_eq!(
        (&row["name"], &row["target"]),
        (&json!("edit to candidate with an empty cache, beside no reuse"), &json!(10.0))
    );
    assert_eq!((root.read(SERVER_SCRIPT), root.files("catalog/records").len()), (script, 0));
}
