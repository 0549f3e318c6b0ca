//! Podman and Docker side by side.

use crate::root::{Root, SERVER};

#[test]
#[ignore = "needs Podman and Docker"]
fn each_engine_builds_and_accepts_the_same_digest() {
    let [podman, docker] = ["podman", "docker"].map(|engine| {
        let root = Root::fetched();
        root.ok(&format!("release --engine {engine}"));
        assert_eq!(root.read_json("out/tiny-server/1/acceptance.json")["engine"], engine);
        root.lookup(SERVER)
    });
    assert_eq!(podman, docker);
}
