//! The scan with the real scanner, signatures with the real cosign, and the audit.

use std::io::Write;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::root::{BASE, Root};
use crate::server::{Server, response};
use crate::stage::{Stage, tool};

pub const CRITICAL: &str = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H";
pub const LOW: &str = "CVSS:3.1/AV:L/AC:H/PR:H/UI:R/S:U/C:L/I:N/A:N";
pub const SCANNED: &str = "--advisories ../scratch";

/// Writes a database of made-up advisories for BusyBox's source package: id, score, and the version with the fix.
pub fn advisories(root: &Root, entries: &[(&str, &str, Option<&str>)]) {
    let modified = (jiff::Timestamp::now() - std::time::Duration::from_secs(3 * 24 * 3600)).to_string();
    let mut advisories = Vec::new();
    for (id, score, fixed) in entries {
        let events: Vec<Value> = [json!({ "introduced": "0" })]
            .into_iter()
            .chain(fixed.map(|version| json!({ "fixed": version })))
            .collect();
        let affected = json!({ "package": { "ecosystem": "Debian:13", "name": "busybox" }, "ranges": [{ "type": "ECOSYSTEM", "events": events }] });
        let advisory = json!({ "id": id, "modified": modified, "severity": [{ "type": "CVSS_V3", "score": score }], "affected": [affected] });
        advisories.push(advisory);
    }
    write_database(root, "Debian", &advisories);
}

pub fn write_database(root: &Root, ecosystem: &str, advisories: &[Value]) {
    let mut database = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for advisory in advisories {
        let name = format!("{}.json", advisory["id"].as_str().unwrap());
        database.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        database.write_all(advisory.to_string().as_bytes()).unwrap();
    }
    root.write(&format!("scratch/osv-scanner/{ecosystem}/all.zip"), database.finish().unwrap().into_inner());
}

/// Makes the base image hold packages of its own, each `ECOSYSTEM:NAME` with the command that records it.
pub fn own_packages(root: &Root, packages: &[(&str, &str)]) {
    packages.iter().for_each(|(_, command)| root.append(crate::root::BASE_SCRIPT, &format!("{command}\n")));
    let names: Vec<&str> = packages.iter().map(|(name, _)| *name).collect();
    let declaration = format!("[inventory]\nown-packages = {names:?}\n[inventory.facts]");
    root.edit("images/base/image.toml", "[inventory.facts]", &declaration);
}

/// With BusyBox's version, which moves with the lock, left out.
fn run(stage: &Stage, line: &str) -> String {
    let record = stage.root.read_json("catalog/local/records/tiny-base/1/1.0.0.json");
    let source = record["inventory"]["debian_sources"]["busybox-static"].as_str().unwrap();
    stage.run(line).replace(source, "busybox")
}

fn release(stage: &Stage, flags: &str) -> String {
    let said = run(stage, &format!("release {BASE} --registry {}/team {flags}", stage.host));
    said.lines()
        .filter(|line| !["digest", "record", "use it", "on another"].iter().any(|start| line.starts_with(start)))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
#[ignore = "needs an engine, a registry and the scanner"]
fn a_fixable_serious_finding_blocks_until_an_exception_holds() {
    let stage = Stage::new();
    let entries = [
        ("T-1", CRITICAL, Some("9:9")),
        ("T-2", CRITICAL, None),
        ("T-3", LOW, Some("9:9")),
        ("T-4", CRITICAL, Some("0.1")),
    ];
    advisories(&stage.root, &entries);
    let except = |expires: &str| {
        stage.root.write(
            "policy.toml",
            format!("format = 1\n[[exception]]\nid = 'T-1'\nreason = 'unused'\nexpires = {expires}\n"),
        );
        stage.root.commit();
    };
    assert_snapshot!(release(&stage, &format!("{SCANNED} --allow-unscanned")), @r"
    exit 1
    error: the policy blocks `tiny-base/1`
      T-1 (critical) in debian:busybox, fixed in 9:9
    hint: run `cargo xtask lock update busybox`; or add an `[[exception]]` with `id`, `reason` and `expires` to `policy.toml`
    ");
    except("2020-01-01");
    assert_snapshot!(release(&stage, SCANNED), @r"
    exit 1
    error: the policy blocks `tiny-base/1`
      T-1 (critical) in debian:busybox, fixed in 9:9; its exception expired on 2020-01-01
    hint: run `cargo xtask lock update busybox`; or add an `[[exception]]` with `id`, `reason` and `expires` to `policy.toml`
    ");
    assert!(!stage.registry.storage().exists() && !stage.root.path("catalog/records").exists());
    except("2999-01-01");
    assert_snapshot!(release(&stage, SCANNED), @r"
    exit 0
    tiny-base/1 1.0.0 is released
    scan:   3 findings; debian advisories 3 days old
      T-2 (critical) in debian:busybox, no fix
    proof:  SBOM, scan, acceptance and provenance, unsigned
    ");
    assert_eq!(stage.record(BASE, "1.0.0")["scan"]["findings"][0]["exception"], "unused (until 2999-01-01)");
    stage.root.ok("catalog audit");

    advisories(&stage.root, &[&entries[..], &[("T-5", CRITICAL, Some("9:9")), ("T-6", LOW, None)]].concat());
    assert_snapshot!(run(&stage, &format!("catalog audit --rescan {SCANNED}")), @r"
    exit 1
    `tiny-base/1` 1.0.0: FAILED
      not run: signatures: the release is unsigned
      new: T-5 (critical) in debian:busybox, fixed in 9:9
      new: T-6 (low) in debian:busybox, no fix
      fix: run `cargo xtask lock update busybox`
    error: the audit failed
      `tiny-base/1` 1.0.0, policy: T-5 (critical) in debian:busybox, fixed in 9:9
    hint: `cargo xtask release --registry` restores blobs and tags; for the rest, release a successor and withdraw this one
    ");
    except("2020-01-01");
    assert_snapshot!(run(&stage, "catalog audit"), @r"
    exit 1
    `tiny-base/1` 1.0.0: FAILED
      not run: signatures: the release is unsigned
      fix: run `cargo xtask lock update busybox`
    error: the audit failed
      `tiny-base/1` 1.0.0, policy: T-1 (critical) in debian:busybox, fixed in 9:9; its exception expired on 2020-01-01
    hint: `cargo xtask release --registry` restores blobs and tags; for the rest, release a successor and withdraw this one
    ");
}

#[test]
#[ignore = "needs an engine, a registry and the scanner"]
fn a_missing_damaged_or_empty_database_is_not_run_and_never_clean() {
    let stage = Stage::new();
    stage.root.write("scratch/osv-scanner/npm/all.zip", "");
    let missing = release(&stage, SCANNED);
    assert_snapshot!(missing, @r"
    exit 1
    error: a registry release must be scanned, and no advisory database for the image's packages could be loaded
    hint: give `--advisories online` or `--advisories DIR`, or publish all the same with `--allow-unscanned`
    ");
    stage.root.write("scratch/osv-scanner/Debian/all.zip", "damaged");
    assert_eq!(release(&stage, SCANNED), missing);
    advisories(&stage.root, &[]);
    assert_eq!(release(&stage, SCANNED), missing);
    for (ecosystem, modified) in
        [("npm", jiff::Timestamp::now().to_string()), ("Debian:13", "2999-01-01T00:00:00Z".into())]
    {
        let affected = json!([{ "package": { "ecosystem": ecosystem, "name": "other" } }]);
        write_database(&stage.root, "Debian", &[json!({ "id": "O-1", "modified": modified, "affected": affected })]);
        assert_eq!(release(&stage, SCANNED), missing);
    }

    // The download is led to a proxy that refuses it.
    let proxy = Server::start(|_, _| response(403, ""));
    let mut online = stage.root.command(&format!("release {BASE} --registry {}/team --advisories online", stage.host));
    online.env("HTTPS_PROXY", format!("http://{}", proxy.address)).env_remove("NO_PROXY").env_remove("no_proxy");
    assert_eq!((stage.shown(&stage.root.finish(&mut online)), proxy.requests().is_empty()), (missing, false));

    assert_snapshot!(release(&stage, &format!("{SCANNED} --allow-unscanned")), @r"
    exit 0
    tiny-base/1 1.0.0 is released
    scan:   not run and allowed, since no advisory database for the image's packages could be loaded
    proof:  SBOM, scan, acceptance and provenance, unsigned
    ");
    assert_snapshot!(run(&stage, &format!("catalog audit --rescan {SCANNED}")), @r"
    exit 3
    error: `tiny-base/1` 1.0.0: the rescan was not run, since no advisory database for the image's packages could be loaded
    hint: check `--advisories`
    ");
}

#[test]
#[ignore = "needs an engine, a registry and the scanner"]
fn a_scan_that_lacks_a_database_or_has_an_old_one_is_partial() {
    let stage = Stage::new();
    advisories(&stage.root, &[("T-1", CRITICAL, Some("0.1"))]);
    let metadata = "mkdir /out/own.dist-info; printf 'Name: own\\nVersion: 1\\n' >/out/own.dist-info/METADATA\n";
    stage.root.append(crate::root::BASE_SCRIPT, metadata);
    stage.root.edit(
        "images/base/image.toml",
        "[inventory.facts]",
        "[inventory]\nown-packages = ['pypi:own']\n[inventory.facts]",
    );
    stage.root.write("policy.toml", "format = 1\nmax-database-age-days = 2\n");
    stage.root.commit();
    let said = stage.root.refused(&format!("release {BASE} --registry {}/team {SCANNED}", stage.host));
    let reason = "pypi has no database and the debian database is more than 2 days old";
    assert!(said.stderr.contains(reason) && !said.stderr.contains("verifying"), "{}", said.stderr);

    let scan = stage.release(&format!("{BASE} {SCANNED}"))["scan"].take();
    assert_eq!([&scan["status"], &scan["reason"], &scan["allowed"]], [&json!("partial"), &json!(reason), &json!(true)]);
    stage.root.ok("catalog audit");
}

#[test]
#[ignore = "needs an engine and the scanner"]
fn a_runtime_from_conda_is_held_to_the_advisories_for_its_upstream_version() {
    let root = Root::released();
    root.share_tools();
    let installed = |name: &str| {
        format!(
            r#"mkdir -p /out/conda-meta; echo '{{"name": "{name}", "version": "22.1.0"}}' >/out/conda-meta/{name}.json"#
        )
    };
    own_packages(&root, &[("conda:nodejs", &installed("nodejs")), ("conda:zlib", &installed("zlib"))]);
    advisories(&root, &[("T-1", LOW, Some("0.1"))]);
    let bitnami = |fixed: &str| {
        let events =
            json!([{ "introduced": "20.0.0" }, { "fixed": "20.9.0" }, { "introduced": "22.0.0" }, { "fixed": fixed }]);
        let affected = json!({ "package": { "ecosystem": "Bitnami", "name": "node" }, "ranges": [{ "type": "SEMVER", "events": events }] });
        let modified = jiff::Timestamp::now().to_string();
        let advisory = json!({ "id": "B-1", "modified": modified, "affected": [affected], "database_specific": { "severity": "High" } });
        write_database(&root, "Bitnami", &[advisory]);
    };
    let scan_line = || {
        let said = root.ok(&format!("release {BASE} {SCANNED}"));
        root.remove("catalog/local/records");
        said.stdout.lines().find(|line| line.starts_with("scan")).unwrap().to_owned()
    };
    assert_snapshot!(scan_line(), @"scan:   partial, since conda has no database; 0 findings; debian advisories 3 days old; conda not covered");
    let affected = json!([{ "package": { "ecosystem": "Bitnami", "name": "php" } }]);
    let modified = jiff::Timestamp::now().to_string();
    write_database(&root, "Bitnami", &[json!({ "id": "B-0", "modified": modified, "affected": affected })]);
    assert!(scan_line().contains("partial, since conda has no database"));
    bitnami("22.1.0");
    assert_snapshot!(scan_line(), @"scan:   0 findings; debian advisories 3 days old; conda advisories 0 days old, for nodejs; the rest of conda not covered");
    bitnami("22.10.0");
    let refusal = root.refused(&format!("release {BASE} {SCANNED}")).stderr;
    assert!(refusal.contains("B-1 (high) in conda:nodejs 22.1.0, fixed in 22.10.0"), "{refusal}");
}

#[test]
#[ignore = "needs an engine and the scanner"]
fn a_database_that_crashes_the_scanner_is_quoted_and_never_clean() {
    let root = Root::released();
    root.share_tools();
    let metadata = "mkdir /out/own.dist-info; printf 'Name: own\\nVersion: 1\\n' >/out/own.dist-info/METADATA";
    own_packages(&root, &[("pypi:own", metadata)]);
    let ranges = json!([{ "type": "ECOSYSTEM", "events": [{ "introduced": "0" }] }]);
    let affected = json!({ "package": { "ecosystem": "Echo:PyPI", "name": "own" }, "ranges": ranges });
    write_database(
        &root,
        "PyPI",
        &[json!({ "id": "E-1", "modified": "2026-01-01T00:00:00Z", "affected": [affected] })],
    );
    let said = root.refused(&format!("release {BASE} {SCANNED}"));
    assert!(said.code == 3 && said.stderr.contains("`osv-scanner` crashed\n  | panic:"), "{}", said.stderr);
}

#[test]
#[ignore = "needs an engine and the scanner"]
fn a_source_package_in_status_d_is_scanned() {
    let root = Root::released();
    root.share_tools();
    advisories(&root, &[("T-0", CRITICAL, Some("9:9"))]);
    root.append(crate::root::BASE_SCRIPT, "cd /out/var/lib/dpkg; mkdir -p status.d; mv status status.d/busybox\n");
    assert!(root.refused(&format!("release {BASE} {SCANNED}")).stderr.contains("T-0 (critical) in debian:busybox "));
}

#[test]
#[ignore = "needs an engine and the scanner"]
fn a_local_release_is_scanned_too_and_a_diff_shows_findings() {
    let root = Root::released();
    root.share_tools();
    advisories(&root, &[("T-0", CRITICAL, Some("9:9"))]);
    assert!(root.refused(&format!("release {SCANNED}")).stderr.contains("the policy blocks `tiny-server/1`"));
    advisories(&root, &[("T-1", LOW, None)]);
    let conda = r#"mkdir -p /out/conda-meta; echo '{"name": "own", "version": "1"}' >/out/conda-meta/own.json"#;
    root.append(crate::root::BASE_SCRIPT, conda);
    root.edit(
        "images/base/image.toml",
        "[inventory.facts]",
        "[inventory]\nown-packages = ['conda:own']\n[inventory.facts]",
    );
    let said = root.ok(&format!("release {BASE} {SCANNED}")).stdout;
    assert_snapshot!(said.lines().find(|line| line.starts_with("scan")).unwrap(), @r"scan:   1 finding; debian advisories 3 days old; conda not covered");

    advisories(&root, &[("T-2", LOW, None)]);
    root.append(crate::root::BASE_SCRIPT, "; touch /out/more");
    root.ok(&format!("release {BASE} {SCANNED}"));
    let findings = root.json("diff tiny-base/1@1.0.1 tiny-base/1@1.0.2")["findings"].take();
    assert_eq!([&findings["new"][0]["id"], &findings["gone"][0]["id"]], ["T-2", "T-1"]);
}

#[test]
#[ignore = "needs an engine, a registry and cosign"]
fn cosign_verifies_the_statements_and_the_audit_holds_them_to_the_trusted_key() {
    let stage = Stage::new();
    stage.root.write("scratch/.keep", "");
    for name in ["ours", "other"] {
        stage.tool(&format!("cosign generate-key-pair --output-key-prefix scratch/{name}"));
    }
    let said = stage.refused(&format!("{BASE} --sign-key ../scratch/ours.pub"));
    assert!(said.starts_with("exit 2\nerror: cannot use the signing key"), "{said}");
    let reference =
        stage.release(&format!("{BASE} --sign-key ../scratch/ours.key"))["reference"].as_str().unwrap().to_owned();

    stage
        .root
        .write("scratch/root.json", r#"{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}"#);
    let verify =
        "cosign verify-attestation --key scratch/ours.pub --insecure-ignore-tlog --trusted-root scratch/root.json";
    for kind in ["slsaprovenance1", "https://in-toto.io/attestation/test-result/v0.1"] {
        let envelope: Value =
            serde_json::from_str(&stage.tool(&format!("{verify} --type {kind} {reference}"))).unwrap();
        assert_eq!(envelope["payloadType"], "application/vnd.in-toto+json");
    }
    assert_snapshot!(stage.run("catalog audit --key ../scratch/ours.pub"), @r"
    exit 0
    `tiny-base/1` 1.0.0: passed
      not run: policy: the release was not scanned, since `--advisories` was not given
    ");
    assert_snapshot!(stage.run("catalog audit --key ../scratch/other.pub"), @r"
    exit 1
    `tiny-base/1` 1.0.0: FAILED
      not run: policy: the release was not scanned, since `--advisories` was not given
    error: the audit failed
      `tiny-base/1` 1.0.0, signer: it is signed with the key sha256:[A], which is not the trusted signer
    hint: `cargo xtask sign` adds a signature; `cargo xtask release --registry` restores blobs and tags; for the rest, release a successor and withdraw this one
    ");

    let mut record = stage.record(BASE, "1.0.0");
    record["signer"]["public_key"] = stage.root.read("scratch/other.pub").into();
    stage.root.write("catalog/records/tiny-base/1/1.0.0.json", record.to_string());
    assert_snapshot!(stage.run("catalog audit"), @r"
    exit 1
    `tiny-base/1` 1.0.0: FAILED
      not run: policy: the release was not scanned, since `--advisories` was not given
    error: the audit failed
      `tiny-base/1` 1.0.0, acceptance: its signature does not verify: ECDSA_P256_SHA256 signature invalid
      `tiny-base/1` 1.0.0, provenance: its signature does not verify: ECDSA_P256_SHA256 signature invalid
    hint: `cargo xtask release --registry` restores blobs and tags; for the rest, release a successor and withdraw this one
    ");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn the_attached_sbom_is_valid_cyclonedx_and_the_one_that_is_printed() {
    let stage = Stage::new();
    let digest = stage.release(BASE)["digest"].as_str().unwrap().to_owned();
    let referrer = stage.record(BASE, "1.0.0")["evidence"][0]["manifest"].take();
    stage.tool(&format!("oras pull --plain-http --output scratch @/tiny-base@{}", referrer.as_str().unwrap()));
    assert_eq!(stage.root.read_json("scratch/sbom.json"), stage.root.json("sbom tiny-base/1"));
    assert_valid_sbom(&stage.root, "scratch/sbom.json");

    // The local release has the same evidence, in its layout.
    let local = stage.tool(&format!("oras discover --oci-layout --format json catalog/local/oci@{digest}"));
    assert!(local.contains(referrer.as_str().unwrap()), "{local}");
}

pub fn assert_valid_sbom(root: &Root, file: &str) {
    let script = "import sys\nfrom cyclonedx.schema import SchemaVersion\nfrom cyclonedx.validation.json import JsonStrictValidator\n\
                  print(JsonStrictValidator(SchemaVersion.V1_6).validate_str(open(sys.argv[1]).read()))";
    let said = root.finish(std::process::Command::new(tool("python")).args(["-c", script]).arg(root.path(file)));
    assert_eq!(said.stdout, "None\n", "{}", said.stderr);
}

#[test]
#[ignore = "needs an engine and a registry"]
fn the_audit_notices_each_thing_that_was_changed_afterwards() {
    let stage = Stage::new();
    stage.release("");
    let audit = |flags: &str| {
        stage
            .shown(&stage.root.run_without_engine(&format!("catalog audit {flags}")))
            .lines()
            .filter(|line| line.starts_with("  `"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let record = stage.record("tiny-server/1", "1.0.0");

    let layer = stage.stored(&record["metrics"]["layers"][1]["digest"]);
    let bytes = fs_err::read(&layer).unwrap();
    stage.root.change_one_byte(layer.to_str().unwrap());
    assert_eq!(audit(""), "");
    assert_snapshot!(audit("--deep"), @r"  `tiny-server/1` 1.0.0, image: `[HOST]/team/tiny-server` gave other bytes for a blob: expected `sha256:[A]`, found `sha256:[B]`");
    fs_err::write(&layer, bytes).unwrap();

    let path = "catalog/records/tiny-server/1/1.0.0.json";
    let text = stage.root.read(path);
    stage.root.write(
        path,
        text.replace("it greets", "it flies")
            .replace("busybox-static", "safe")
            .replace("\"allowed\": true", "\"allowed\": false"),
    );
    assert_snapshot!(audit(""), @r"
    `tiny-server/1` 1.0.0, sbom: it differs from the record at `/components`
    `tiny-server/1` 1.0.0, scan: it differs from the record at `/`
    `tiny-server/1` 1.0.0, acceptance: it differs from the record at `/predicate`
    `tiny-server/1` 1.0.0, policy: the release was not scanned, and nobody allowed that
    ");
    stage.root.write(path, text);

    stage.tool("crane copy @/tiny-base:1-v1 @/tiny-server:1-v1");
    stage.tool("crane copy @/tiny-base:1-v1 @/tiny-server:1-v1.0.0");
    stage.tool(&format!("crane delete @/tiny-server@{}", record["evidence"][3]["manifest"].as_str().unwrap()));
    fs_err::remove_file(layer).unwrap();
    assert_snapshot!(audit(""), @r"
    `tiny-server/1` 1.0.0, image: the blob `sha256:[A]` is missing or cut short
    `tiny-server/1` 1.0.0, exact tag: `1-v1.0.0`: expected `sha256:[B]`, found `sha256:[C]`
    `tiny-server/1` 1.0.0, alias: `1-v1`: expected `sha256:[B]`, found `sha256:[C]`
    `tiny-server/1` 1.0.0, provenance: `[HOST]/team/tiny-server` has no manifest `sha256:[D]`
    ");
}
