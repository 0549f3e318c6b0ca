//! What the real scanner's findings do to a release, its promotion and its audit.

use std::collections::BTreeSet;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::assurance::{CRITICAL, LOW, SCANNED, advisories, assert_valid_sbom, own_packages, write_database};
use crate::index::Index;
use crate::installs;
use crate::root::{BASE, BASE_SCRIPT, Root, SERVER_TOML, Said};
use crate::stage::{Stage, tool};

const OWN_WHEEL: &str = "mkdir /out/own.dist-info; printf 'Name: own\\nVersion: 1.0.0\\n' >/out/own.dist-info/METADATA";

/// `events` follow `introduced: 0`.
fn advisory(id: &str, ecosystem: &str, name: &str, events: Value, rest: Value) -> Value {
    let events = [vec![json!({ "introduced": "0" })], events.as_array().unwrap().clone()].concat();
    let ranges = json!([{ "type": if ecosystem == "Go" { "SEMVER" } else { "ECOSYSTEM" }, "events": events }]);
    let mut advisory = rest;
    advisory["id"] = id.into();
    advisory["modified"] = jiff::Timestamp::now().to_string().into();
    advisory["affected"] = json!([{ "package": { "ecosystem": ecosystem, "name": name }, "ranges": ranges }]);
    advisory
}

fn rated(score: &str) -> Value {
    json!({ "severity": [{ "type": "CVSS_V3", "score": score }] })
}

#[test]
#[ignore = "needs an engine and the scanner"]
fn malware_always_blocks_and_so_does_a_critical_library_with_no_fix() {
    let root = Root::released();
    root.share_tools();
    own_packages(&root, &[("pypi:own", OWN_WHEEL)]);
    advisories(&root, &[("T-1", LOW, Some("0.1"))]);
    let release = |id: &str, events: Value, rest: Value| {
        write_database(&root, "PyPI", &[advisory(id, "PyPI", "own", events, rest)]);
        root.refused(&format!("release {BASE} {SCANNED}"))
    };
    let older_branch = || json!([{ "fixed": "0.4.2" }, { "introduced": "0.9" }]);
    assert_snapshot!(release("P-1", older_branch(), rated(CRITICAL)), @r"
    exit 1
    error: the policy blocks `tiny-base/1`
      P-1 (critical) in pypi:own 1.0.0, no fix
    hint: change the pins so that the image no longer has `own` 1.0.0; or add an `[[exception]]` with `id`, `reason` and `expires` to `policy.toml`
    ");

    let exceptions = "[{ id = 'MAL-2026-1', reason = 'r', expires = 2999-01-01 }]";
    root.write("policy.toml", format!("format = 1\nblock = []\nblock-without-fix = []\nexception = {exceptions}"));
    assert_snapshot!(release("MAL-2026-1", json!([]), json!({})), @r"
    exit 1
    error: the policy blocks `tiny-base/1`
      MAL-2026-1 (malware) in pypi:own 1.0.0, no fix; no exception holds for malware
    hint: change the pins so that the image no longer has `own` 1.0.0
    ");
    let by_weakness = json!({ "database_specific": { "cwe_ids": ["CWE-506"], "severity": "CRITICAL" } });
    assert!(release("GHSA-1", json!([]), by_weakness).stderr.contains("GHSA-1 (malware) in pypi:own"));
    assert!(root.refused(&format!("release {BASE}")).stderr.contains("GHSA-1 (malware)"), "malware is remembered");

    write_database(&root, "PyPI", &[advisory("P-1", "PyPI", "own", older_branch(), rated(CRITICAL))]);
    assert!(
        root.ok(&format!("release {BASE} {SCANNED}")).stdout.contains("\n  P-1 (critical) in pypi:own 1.0.0, no fix\n")
    );
    // A record's findings meet today's policy, with no new scan too.
    root.write("policy.toml", "format = 1");
    assert!(root.refused(&format!("release {BASE}")).stderr.contains("P-1 (critical)"));
}

#[test]
#[ignore = "needs an engine and the scanner"]
fn an_advisory_counts_however_it_is_spelled_and_a_damaged_one_is_a_gap() {
    let root = Root::released();
    root.share_tools();
    own_packages(&root, &[("pypi:own", OWN_WHEEL)]);
    advisories(&root, &[("T-1", LOW, Some("0.1"))]);
    let affecting = |id: &str, keys: Value| {
        let mut advisory = advisory(id, "PyPI", "own", json!([]), json!({}));
        advisory["affected"][0].as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        advisory
    };
    let database = [
        advisory("MAL-1", "PyPI", "OWN", json!([]), json!({})),
        affecting("MAL-2", json!({ "ranges": [], "versions": ["1.0"] })),
        affecting("MAL-3", json!({ "ranges": [], "versions": ["1.0.1"] })),
        affecting("P-1", rated(CRITICAL)),
        affecting("P-2", json!({ "ecosystem_specific": { "severity": "CRITICAL" } })),
    ];
    write_database(&root, "PyPI", &database);
    let release = format!("release {BASE} {SCANNED}");
    let refusal = root.refused(&release).stderr;
    let blocked: Vec<&str> = refusal.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert_eq!(blocked, ["MAL-1", "MAL-2", "P-1", "P-2"], "{refusal}");

    write_database(&root, "PyPI", &database[2..3]);
    let file = std::fs::File::options().read(true).write(true).open(root.path("scratch/osv-scanner/PyPI/all.zip"));
    let mut archive = zip::ZipWriter::new_append(file.unwrap()).unwrap();
    archive.start_file("MAL-4.json", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut archive, br#"{"id": "MAL-4", "affec"#).unwrap();
    archive.finish().unwrap();
    let scan = root.json(&release)["scan"].take();
    assert_eq!([&scan["status"], &scan["reason"]], ["partial", "`MAL-4.json` in the pypi database is damaged"]);
}

#[test]
#[ignore = "needs an engine, the scanner and Syft"]
fn a_go_programs_modules_are_syfts_and_any_other_program_is_named() {
    let root = Root::released();
    root.share_tools();
    root.write("images/server/tools/Dockerfile", "FROM scratch\nCOPY opt /opt\n");
    root.write("images/server/tools/opt/oras", fs_err::read(tool("oras")).unwrap());
    root.write("images/server/tools/opt/other", fs_err::read("/bin/true").unwrap());
    root.append(SERVER_TOML, "[[component]]\nname = 'tools'\n");
    root.ok("build");
    let sbom = root.json("sbom tiny-server/1@candidate");
    root.write("scratch/sbom.json", sbom.to_string());
    assert_valid_sbom(&root, "scratch/sbom.json");

    let mut syft = std::process::Command::new(tool("syft"));
    syft.arg(tool("oras")).arg("--output=cyclonedx-json").env("SYFT_CHECK_FOR_APP_UPDATE", "false");
    let theirs: Value = serde_json::from_str(&root.finish(&mut syft).stdout).unwrap();
    let modules = |sbom: &Value| -> BTreeSet<(String, String)> {
        let components = sbom["components"].as_array().unwrap().iter();
        let of_go = components.filter(|it| it["purl"].as_str().is_some_and(|url| url.starts_with("pkg:golang/")));
        of_go.map(|it| (it["name"].as_str().unwrap().into(), it["version"].as_str().unwrap().into())).collect()
    };
    assert!(modules(&theirs).len() > 10);
    assert_eq!(modules(&sbom), modules(&theirs));

    advisories(&root, &[("T-1", LOW, Some("0.1"))]);
    let release = format!("release {SCANNED}");
    let flaw = |name: &str, fixed: &str| {
        advisory(&format!("GO-{}", name.len()), "Go", name, json!([{ "fixed": fixed }]), rated(CRITICAL))
    };
    write_database(&root, "Go", &[flaw("stdlib", "1.999.0"), flaw("github.com/spf13/cobra", "1.999.0")]);
    let refusal = root.refused(&release).stderr;
    assert!(
        refusal.contains("in golang:stdlib 1.") && refusal.contains("in golang:github.com/spf13/cobra 1."),
        "{refusal}"
    );

    // As in Go's own database, this one has no rating.
    let alias = |id: &str| json!({ "aliases": [id] });
    let fixed = || json!([{ "fixed": "1.999.0" }]);
    write_database(&root, "Go", &[advisory("GO-1", "Go", "stdlib", fixed(), alias("CVE-1"))]);
    let scan = root.json(&release)["scan"].take();
    assert_eq!(scan["reason"], "no `Bitnami` database rates the findings in Go's standard library");
    let rate = |id: &str| {
        let mut advisory = advisory("BIT-1", "Bitnami", "golang", fixed(), alias(id));
        advisory["affected"][0]["ranges"][0]["type"] = "SEMVER".into();
        advisory["affected"][0]["severity"] = rated(CRITICAL)["severity"].take();
        write_database(&root, "Bitnami", &[advisory]);
    };
    rate("CVE-2");
    root.ok(&release);
    rate("CVE-1");
    assert!(root.refused(&release).stderr.contains("GO-1 (critical) in golang:stdlib 1."));

    root.remove("catalog/local/records/tiny-server");
    write_database(&root, "Go", &[flaw("stdlib", "1.2.0")]);
    let scan = root.json(&release)["scan"].take();
    assert_eq!([&scan["status"], &scan["not_covered_files"]], [&json!("completed"), &json!(["/opt/other"])]);
    assert!(root.ok(&release).stdout.contains("; `/opt/other` not covered\n"));
}

#[test]
#[ignore = "needs an engine, package registries and the scanner"]
fn the_exception_that_new_writes_lets_its_python_pass_and_hides_no_real_finding() {
    let index = Index::start();
    index.wheel("server", "1.0", "");
    let root = Root::released();
    root.share_tools();
    let created = Root::empty();
    let said = installs::run(&created, &format!("new a/1 --from pypi:server {}", index.mirrors(true)));
    assert!(
        said.stdout.contains("wrote:  policy.toml, since this runtime is wrongly said to have CVE-2026-15308"),
        "{said}"
    );
    let python = locks::Locked::read(&created.path(""), "python-3.13", names::Platform::MACHINE).unwrap();
    let version = &python.package_file("python").unwrap().version;

    let record = json!({ "name": "python", "version": version });
    own_packages(
        &root,
        &[("conda:python", &format!("mkdir /out/conda-meta; echo '{record}' >/out/conda-meta/python.json"))],
    );
    advisories(&root, &[("T-1", LOW, Some("0.1"))]);
    let release = |id: &str, fixed: &str| {
        let rest = json!({ "aliases": [id], "database_specific": { "severity": "High" } });
        let mut advisory = advisory("BIT-1", "Bitnami", "python", json!([{ "fixed": fixed }]), rest);
        advisory["affected"][0]["ranges"][0]["type"] = "SEMVER".into();
        write_database(&root, "Bitnami", &[advisory]);
        root.run(&format!("release {BASE} {SCANNED}"))
    };
    let refuses = |said: Said, ending: &str| assert!(said.code == 1 && said.stderr.contains(ending), "{said}");
    refuses(release("CVE-2026-15308", "3.15.0"), "fixed in 3.15.0\n");
    root.write("policy.toml", created.read("policy.toml"));
    refuses(release("CVE-2026-1", "3.15.0"), "fixed in 3.15.0\n");
    refuses(release("CVE-2026-15308", "3.13.999"), "since the advisory has a fix in this line\n");
    let said = release("CVE-2026-15308", "3.15.0");
    assert!(said.code == 0 && said.stdout.contains("scan:   1 finding;"), "{said}");
    root.edit(BASE_SCRIPT, version, "3.13.14");
    refuses(release("CVE-2026-15308", "3.15.0"), "3.13.15, 3.14.7 and their later patch releases\n");
}

#[test]
#[ignore = "needs an engine, a registry and the scanner"]
fn promotion_needs_todays_advisories_and_a_deprecated_release_fails_no_audit() {
    let stage = Stage::new();
    let root = &stage.root;
    advisories(root, &[("T-1", LOW, None)]);
    root.append(BASE_SCRIPT, "touch /out/tracked\n");
    root.commit();
    let digest = stage.release(&format!("{BASE} {SCANNED}"))["digest"].as_str().unwrap().to_owned();
    let promote = |flags: &str| format!("promote {BASE} --registry {}/live {flags}", stage.host);
    assert_snapshot!(root.refused(&promote("")), @r"
    exit 1
    error: a registry release must be scanned, and `--advisories` was not given
    hint: give `--advisories online` or `--advisories DIR`, or publish all the same with `--allow-unscanned`
    ");
    advisories(root, &[("T-2", CRITICAL, Some("9:9"))]);
    let refusal = root.refused(&promote(&format!("{SCANNED} --allow-unscanned"))).stderr;
    assert!(refusal.contains("the policy blocks `tiny-base/1`\n  T-2 (critical)"), "{refusal}");
    assert!(!stage.registry.storage().join("repositories/live").exists());
    assert!(root.refused(&format!("catalog audit {SCANNED}")).stderr.contains("policy: T-2"));

    advisories(root, &[("T-3", CRITICAL, None)]);
    root.write("policy.toml", "format = 1\nblock-without-fix-in-system = ['critical']");
    assert!(root.refused(&promote(SCANNED)).stderr.contains("T-3 (critical)"));
    root.write("policy.toml", "format = 1");
    let said = root.run_without_engine(&promote(SCANNED));
    assert!(said.code == 0 && said.stdout.contains("\n  T-3 (critical) in debian:busybox"), "{said}");
    let promotion = root.files("catalog/promotions").into_keys().next().unwrap();
    assert_eq!(root.read_json(promotion.to_str().unwrap())["scan"]["findings"][0]["id"], "T-3");
    // What a promotion has found meets a later policy too.
    root.write("policy.toml", "format = 1\nblock-without-fix-in-system = ['critical']");
    for command in [promote("--allow-unscanned"), "catalog audit".to_owned()] {
        assert!(root.refused(&command).stderr.contains("T-3 (critical)"), "{command}");
    }
    root.write("policy.toml", "format = 1");

    advisories(root, &[("T-2", CRITICAL, Some("9:9"))]);
    root.ok(&format!("catalog deprecate {digest} --reason 'it has T-2'"));
    let audit = root.ok(&format!("catalog audit --rescan {SCANNED}")).stdout;
    assert!(audit.contains("1.0.0: passed") && audit.contains("  deprecated: policy: T-2 (critical)"), "{audit}");
}
