//! The commands that fix findings, each for the lock of the image that holds the package.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use build::{Input, Part, Plan, Sources};
use catalog::{Ecosystem, Finding, Inventory, python_name};
use fetch::File;
use locks::remedy::Remedy;
use names::ImageName;
use report::Result;

use super::policy::Blocked;
use super::versions;

/// What to do, as the clauses of a hint.
pub fn for_blocked(root: &Path, image: &ImageName, inventory: &Inventory, blocked: &[Blocked]) -> Vec<String> {
    let findings: Vec<Finding> = blocked.iter().map(|blocked| blocked.finding.clone()).collect();
    for_findings(root, image, inventory, &findings)
}

fn for_findings(root: &Path, image: &ImageName, inventory: &Inventory, findings: &[Finding]) -> Vec<String> {
    // A hint must not hide the finding behind an error of its own.
    let Ok(parts) = parts_of_lineage(root, image) else { return vec!["run `cargo xtask lock update`".into()] };
    let mut steps = BTreeSet::new();
    for Finding { package, version, .. } in findings.iter().filter(|finding| finding.fixed_in.is_empty()) {
        steps.insert(format!("change the pins so that the image no longer has `{package}` {version}"));
    }
    let mut pins_by_lock: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (finding, fix) in versions_to_reach(findings) {
        let Finding { package, version, .. } = finding;
        let is_affected = |file: &&File| is_about(finding, file, inventory);
        let mut is_held = false;
        for Input { lock, .. } in parts.iter().flat_map(|part| &part.installs) {
            let Some(file) = lock.files().iter().find(is_affected) else { continue };
            is_held = true;
            let update = format!("`cargo xtask lock update {}`", lock.name());
            let pins = format!("`locks/{}/pins.toml`", lock.name());
            steps.insert(match lock.remedy(file, fix) {
                Remedy::Set => {
                    pins_by_lock.entry(lock.name()).or_default().push(format!("--set {}=={fix}", file.name));
                    continue;
                }
                Remedy::Update => format!("run {update}"),
                Remedy::EditPins => format!("raise `{package}` to {fix} in {pins}, then run {update}"),
                Remedy::InProject => {
                    format!("raise `{package}` to {fix} in the project's own lock, which {pins} names")
                }
                Remedy::LaterSource => {
                    format!("raise `source` in {pins} to a release that has `{package}` {fix}, then run {update}")
                }
            });
        }
        let mut crates = parts.iter().filter_map(|part| part.workspace_crate.as_ref());
        if crates.any(|member| member.dependencies.iter().any(|file| is_affected(&file))) {
            steps.insert(format!("run `cargo update {package}@{version} --precise {fix}`"));
        } else if finding.ecosystem == Ecosystem::Golang {
            steps.insert(format!("update the package that brings a Go program, to one built with `{package}` {fix}"));
        } else if !is_held {
            steps.insert(format!("release or adopt a successor with `{package}` {fix}, since no lock holds {version}"));
        }
    }
    for (lock, mut pins) in pins_by_lock {
        // Two components can install one lock.
        pins.dedup();
        steps.insert(format!("run `cargo xtask lock update {lock} {}`", pins.join(" ")));
    }
    steps.into_iter().collect()
}

fn parts_of_lineage(root: &Path, image: &ImageName) -> Result<Vec<Part>> {
    let sources = Sources::read(root)?;
    let mut parts = Vec::new();
    let image = sources.definitions.image(image.as_str())?;
    for platform in sources.definitions.platforms_of(image) {
        for definition in sources.definitions.lineage(image)? {
            parts.extend(Plan::read(&sources, definition, platform)?.parts);
        }
    }
    Ok(parts)
}

fn is_about(finding: &Finding, file: &File, inventory: &Inventory) -> bool {
    let Some(package) = file.package().filter(|package| package.ecosystem == finding.ecosystem) else { return false };
    let is_same = |name: &str, version: &str| name == finding.package && version == finding.version;
    match (finding.ecosystem, inventory.debian_sources.get(&package.name).and_then(|source| source.split_once(' '))) {
        (Ecosystem::Debian, Some((name, version))) => inventory.packages.contains(&package) && is_same(name, version),
        (Ecosystem::Pypi, _) => python_name(&finding.package) == package.name && finding.version == package.version,
        _ => is_same(&package.name, &package.version),
    }
}

/// For each installed package, one of its findings, and the least version that has the fix of them all.
fn versions_to_reach(findings: &[Finding]) -> Vec<(&Finding, &str)> {
    let mut wanted: BTreeMap<_, (&Finding, &str)> = BTreeMap::new();
    for finding in findings {
        let order =
            |one: &str, other: &str| versions::compare(finding.ecosystem, one, other).unwrap_or(Ordering::Equal);
        // A record can name the fixes of older branches too.
        let later = finding.fixed_in.iter().filter(|fix| order(fix, &finding.version).is_ge());
        let Some(fix) = later.min_by(|one, other| order(one, other)) else { continue };
        let (_, known) =
            wanted.entry((finding.ecosystem, &finding.package, &finding.version)).or_insert((finding, fix));
        if order(fix, known).is_gt() {
            *known = fix;
        }
    }
    wanted.into_values().collect()
}

#[cfg(test)]
mod tests {
    use catalog::Severity;

    use super::*;

    /// In this project's default image, for the version that it has. A fix is that version with an ending, or `=FIX`.
    fn check(ecosystem: Ecosystem, findings: &[(&str, &[&str])], expected: &str) {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").canonicalize().unwrap();
        let image: ImageName = "php-serena/8.5-trixie".parse().unwrap();
        let parts = parts_of_lineage(&root, &image).unwrap();
        let locked = parts.iter().flat_map(|part| &part.installs).flat_map(|input| input.lock.files());
        let compiled = parts.iter().flat_map(|part| &part.workspace_crate).flat_map(|member| &member.dependencies);
        let packages: BTreeSet<_> = locked.chain(compiled).filter_map(File::package).collect();
        let mut expected = expected.to_owned();
        let mut made = Vec::new();
        for (name, fixes) in findings {
            let installed = packages.iter().find(|package| package.ecosystem == ecosystem && package.name == *name);
            let version = installed.map_or("1", |package| &package.version);
            expected = expected.replace(&format!("[{name}]"), version);
            let fix = |fix: &&str| fix.strip_prefix('=').map_or_else(|| format!("{version}{fix}"), str::to_owned);
            made.push(Finding {
                ecosystem,
                package: (*name).to_owned(),
                version: version.to_owned(),
                id: "T-1".into(),
                aliases: Vec::new(),
                severity: Severity::High,
                malicious: false,
                fixed_in: fixes.iter().map(fix).collect(),
                exception: None,
            });
        }
        let inventory = Inventory { packages, ..Inventory::default() };
        assert_eq!(for_findings(&root, &image, &inventory, &made).join("; "), expected);
    }

    #[test]
    fn python_packages_get_one_command_with_the_least_version_that_fixes_all() {
        check(
            Ecosystem::Pypi,
            &[("idna", &["=0.1", "=100.0", "=99.2"]), ("idna", &["=99.10"]), ("anyio", &["=99"])],
            "run `cargo xtask lock update serena --set anyio==99 --set idna==99.10`",
        );
        check(
            Ecosystem::Pypi,
            &[("serena-agent", &["=99"])],
            "raise `serena-agent` to 99 in `locks/serena/pins.toml`, then run `cargo xtask lock update serena`",
        );
    }

    #[test]
    fn each_other_ecosystem_gets_the_step_for_its_lock() {
        check(Ecosystem::Debian, &[("git", &["+1"])], "run `cargo xtask lock update php-dev-debian`");
        check(
            Ecosystem::Conda,
            &[("php", &[".1"]), ("python", &["=99.0.0"])],
            "raise `python` to 99.0.0 in `locks/python/pins.toml`, then run `cargo xtask lock update python`; \
             run `cargo xtask lock update php`",
        );
        check(
            Ecosystem::Npm,
            &[("typescript", &["=99.0.0"]), ("unlocked", &["=2"])],
            "raise `typescript` to 99.0.0 in `locks/typescript/pins.toml`, then run `cargo xtask lock update typescript`; \
             release or adopt a successor with `unlocked` 2, since no lock holds 1",
        );
        check(
            Ecosystem::Cargo,
            &[("tower-lsp", &["=99.0.0"]), ("php-rs-parser", &["=99.0.0"])],
            "raise `source` in `locks/phpantom/pins.toml` to a release that has `tower-lsp` 99.0.0, then run \
             `cargo xtask lock update phpantom`; run `cargo update php-rs-parser@[php-rs-parser] --precise 99.0.0`",
        );
    }
}
