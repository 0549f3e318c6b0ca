//! in-toto statements about a release. They hold no times, so a second attempt attaches the same ones.

use catalog::{EvidenceKind, Record};
use names::Digest;
use serde_json::{Value, json};

use crate::cosign;

pub const PROVENANCE: &str = "https://slsa.dev/provenance/v1";
pub const TEST_RESULT: &str = "https://in-toto.io/attestation/test-result/v0.1";

pub fn acceptance(record: &Record) -> Value {
    let mut suite = resource("suite", record.acceptance.suite);
    if let Some(coverage) = &record.acceptance.tool_coverage {
        suite["annotations"] = json!({ "toolsCalled": coverage.called, "toolsListed": coverage.listed });
    }
    if record.acceptance.is_emulated() {
        suite["annotations"]["emulated"] = true.into();
    }
    let predicate = json!({
        "result": if record.acceptance.passed() { "PASSED" } else { "FAILED" },
        "configuration": [suite],
        "passedTests": record.acceptance.checks.iter().map(|check| &check.name).collect::<Vec<_>>(),
    });
    statement(record, TEST_RESULT, predicate)
}

/// It names the record's other evidence by hash, so its signature covers the SBOM and the scan too.
pub fn provenance(record: &Record) -> Value {
    let source = record.source.commit.iter().map(|commit| {
        json!({ "name": "source", "digest": { "gitCommit": commit }, "annotations": { "dirty": record.source.dirty } })
    });
    let images =
        record.parent.iter().chain(&record.adopted_from).map(|image| resource(&image.repository, image.digest));
    let locks = record.locks.iter().map(|(name, digest)| resource(&format!("locks/{name}"), *digest));
    let reused = record.reused.iter().map(|(name, reused)| {
        let mut layer = resource(&format!("layers/{name}"), reused.layer);
        layer["annotations"] = json!({ "reusedFrom": reused.release });
        layer
    });
    let others = record.evidence.iter().filter(|attachment| attachment.kind != EvidenceKind::Provenance);
    let byproducts = others.map(|attachment| resource(attachment.kind.name(), attachment.document));
    // An adopted image was fetched and checked here, and its provenance must not claim more.
    let action = if record.adopted_from.is_some() { "adopt" } else { "build" };
    let mut predicate = json!({
        "buildDefinition": {
            "buildType": format!("urn:php-serena:xtask:{action}:v1"),
            "externalParameters": { "image": record.image, "parent": record.parent, "adoptedFrom": record.adopted_from },
            "internalParameters": { "buildKey": record.build_key },
            "resolvedDependencies": source.chain(images).chain(locks).chain(reused).collect::<Vec<_>>(),
        },
        "runDetails": {
            "builder": { "id": cosign::workflow().unwrap_or("urn:php-serena:xtask:local".into()) },
            "byproducts": byproducts.collect::<Vec<_>>(),
        },
    });
    // An audit makes a record's statements again, so a default stays unsaid.
    if !record.platform.is_default() {
        predicate["buildDefinition"]["externalParameters"]["platform"] = json!(record.platform);
    }
    if let Some(offer) = record.offer {
        predicate["buildDefinition"]["externalParameters"]["offer"] = json!(offer);
    }
    if let Some(machine) = record.built_on {
        predicate["buildDefinition"]["internalParameters"]["builtOn"] = json!(machine);
    }
    statement(record, PROVENANCE, predicate)
}

fn statement(record: &Record, predicate_type: &str, predicate: Value) -> Value {
    json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [resource(&record.repository, record.manifest_digest)],
        "predicateType": predicate_type,
        "predicate": predicate,
    })
}

fn resource(name: &str, digest: Digest) -> Value {
    json!({ "name": name, "digest": { "sha256": digest.hex() } })
}
