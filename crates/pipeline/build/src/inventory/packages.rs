//! Reads what each installer recorded about its packages.

use std::collections::BTreeSet;

use catalog::{Ecosystem, Inventory, OperatingSystem, Package, python_name};
use report::{Error, Result};
use serde::Deserialize;

use super::{Filesystem, code};

const OS_RELEASE: [&str; 2] = ["etc/os-release", "usr/lib/os-release"];

pub(super) fn is_metadata(path: &str) -> bool {
    OS_RELEASE.contains(&path) || ecosystem_of(path).is_some() || code::is_file_list(path)
}

fn ecosystem_of(path: &str) -> Option<Ecosystem> {
    let parts: Vec<&str> = path.split('/').collect();
    match parts[..] {
        ["var", "lib", "dpkg", "status"] => Some(Ecosystem::Debian),
        // Where packages that dpkg did not install are declared, as in distroless images.
        ["var", "lib", "dpkg", "status.d", name] if !name.ends_with(".md5sums") => Some(Ecosystem::Debian),
        [.., "conda-meta", file] if file.ends_with(".json") => Some(Ecosystem::Conda),
        [.., folder, "METADATA"] if folder.ends_with(".dist-info") => Some(Ecosystem::Pypi),
        [.., "node_modules", _, "package.json"] => Some(Ecosystem::Npm),
        [.., "node_modules", scope, _, "package.json"] if scope.starts_with('@') => Some(Ecosystem::Npm),
        // A compiled program keeps no list of its crates, so its build leaves Cargo's here.
        ["usr", "share", "crates", _] => Some(Ecosystem::Cargo),
        _ => None,
    }
}

/// Whether this metadata lies deeper in an installed package's own files than pip or npm would put any.
fn is_vendored(path: &str) -> bool {
    if path.ends_with("/METADATA") {
        let below = path.split_once("/site-packages/").map_or("", |(_, below)| below);
        return below.matches('/').count() > 1;
    }
    let is_package_name = |between: &str| between.matches('/').count() == usize::from(between.starts_with('@'));
    let outer_folders: Vec<&str> = path.split("/node_modules/").skip(1).collect();
    outer_folders.split_last().is_some_and(|(_, outer)| !outer.iter().all(|between| is_package_name(between)))
}

pub(super) fn read(filesystem: &Filesystem) -> Result<Inventory> {
    let os = OS_RELEASE.iter().find_map(|path| filesystem.content(path));
    let mut inventory = Inventory { os: os.map(os_release), ..Inventory::default() };
    let mut installed = BTreeSet::new();
    for (path, content) in filesystem.kept() {
        let Some(ecosystem) = ecosystem_of(path) else { continue };
        if is_vendored(path) {
            // One that names no package is a test's fixture, or marks a folder of modules.
            inventory.vendored.extend(parse(ecosystem, content).unwrap_or_default());
            continue;
        }
        let packages = parse(ecosystem, content).ok_or_else(|| {
            Error::refused(format!("cannot read a package's name and version in `/{path}`"))
                .hint("correct or remove the file")
        })?;
        if ecosystem == Ecosystem::Debian {
            inventory.debian_sources.extend(content.split("\n\n").filter_map(debian_source));
        }
        if let ([package], Some(license)) = (&packages[..], license(ecosystem, content)) {
            inventory.licenses.insert(package.to_string(), license);
        }
        installed.extend(packages);
    }
    inventory.vendored.retain(|package| !installed.contains(package));
    inventory.packages = installed.union(&inventory.vendored).cloned().collect();
    code::account(filesystem, &mut inventory);
    Ok(inventory)
}

fn license(ecosystem: Ecosystem, text: &str) -> Option<String> {
    let stated = match ecosystem {
        Ecosystem::Conda | Ecosystem::Npm => {
            serde_json::from_str::<serde_json::Value>(text).ok()?["license"].as_str()?.to_owned()
        }
        // The older field `License` is free text, and often the licence's first line.
        Ecosystem::Pypi => field(text, "License-Expression")?.to_owned(),
        Ecosystem::Debian | Ecosystem::Cargo | Ecosystem::Golang => return None,
    };
    Some(stated).filter(|license| !license.is_empty())
}

/// From `Source: NAME` or `Source: NAME (VERSION)`.
fn debian_source(entry: &str) -> Option<(String, String)> {
    let source = field(entry, "Source")?;
    let (name, version) = source.split_once(' ').unwrap_or((source, field(entry, "Version")?));
    Some((field(entry, "Package")?.to_owned(), format!("{name} {}", version.trim_matches(['(', ')']))))
}

fn parse(ecosystem: Ecosystem, text: &str) -> Option<Vec<Package>> {
    #[derive(Deserialize)]
    struct Named {
        name: String,
        version: String,
        #[serde(default)]
        build: serde_json::Value,
    }
    let package =
        |name: &str, version: &str| Package { ecosystem, name: name.into(), version: version.into(), build: None };
    match ecosystem {
        Ecosystem::Debian => {
            // A package that was removed keeps its entry while its configuration files remain.
            let is_gone = |status: &str| status.ends_with(" not-installed") || status.ends_with(" config-files");
            let entries = text
                .split("\n\n")
                .filter(|entry| !entry.trim().is_empty() && !field(entry, "Status").is_some_and(is_gone));
            entries.map(|entry| Some(package(field(entry, "Package")?, field(entry, "Version")?))).collect()
        }
        Ecosystem::Pypi => Some(vec![package(&python_name(field(text, "Name")?), field(text, "Version")?)]),
        Ecosystem::Conda | Ecosystem::Npm => {
            let named: Named = serde_json::from_str(text).ok()?;
            let build = named.build.as_str().filter(|_| ecosystem == Ecosystem::Conda).map(str::to_owned);
            Some(vec![Package { build, ..package(&named.name, &named.version) }])
        }
        Ecosystem::Cargo => {
            text.lines().map(|line| line.split_once(" v").map(|(name, version)| package(name, version))).collect()
        }
        // A Go program is its own record.
        Ecosystem::Golang => None,
    }
}

/// The first `Name: value` line. A continuation line starts with a space, and so never matches.
fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).map(str::trim)
}

fn os_release(text: &str) -> OperatingSystem {
    let value = |name: &str| {
        let found = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        found.unwrap_or_default().trim().trim_matches(['"', '\'']).to_owned()
    };
    OperatingSystem { id: value("ID"), version: value("VERSION_ID"), codename: value("VERSION_CODENAME") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_installers_record_gives_its_packages() {
        let status = "Package: a\nStatus: install ok installed\nDescription: x\n Version: 9\nVersion: 1:2\n\n\
                      Package: gone\nStatus: deinstall ok config-files\nVersion: 1\n\n";
        for (path, text, expected) in [
            ("var/lib/dpkg/status", status, "debian:a 1:2"),
            ("var/lib/dpkg/status.d/b", "Package: b\nVersion: 1-1\n", "debian:b 1-1"),
            ("opt/x/conda-meta/p-1-h0.json", r#"{"name":"p","version":"1","build":"h0"}"#, "conda:p 1 h0"),
            (
                "x/P-1.dist-info/METADATA",
                "Metadata-Version: 2\r\nName: Py_J.WT\r\nVersion: 1\r\n\r\nName: b",
                "pypi:py-j-wt 1",
            ),
            ("x/node_modules/@s/n/package.json", r#"{"name":"@s/n","version":"1","build":{}}"#, "npm:@s/n 1"),
            ("usr/share/crates/tool", "toml v1.0+spec\n", "cargo:toml 1.0+spec"),
        ] {
            let packages = parse(ecosystem_of(path).unwrap(), text).unwrap();
            assert_eq!(packages.iter().map(Package::to_string).collect::<Vec<_>>(), [expected]);
        }
        for (source, expected) in [("b", "b 2+b1"), ("b (2)", "b 2")] {
            let found = debian_source(&format!("Package: a\nSource: {source}\nVersion: 2+b1"));
            assert_eq!(found, Some(("a".into(), expected.into())));
        }
        assert_eq!(ecosystem_of("x/node_modules/n/lib/package.json"), None);
        assert_eq!(parse(Ecosystem::Debian, "Package: a\n"), None);
    }

    #[test]
    fn only_what_lies_inside_another_packages_own_files_is_vendored() {
        for (path, expected) in [
            ("x/site-packages/a-1.dist-info/METADATA", false),
            ("x/site-packages/a/_vendor/b-1.dist-info/METADATA", true),
            ("opt/a-1.dist-info/METADATA", false),
            ("x/node_modules/@s/a/node_modules/b/node_modules/@s/c/package.json", false),
            ("x/node_modules/a/dist/node_modules/b/package.json", true),
            ("x/node_modules/@s/a/test/node_modules/b/package.json", true),
        ] {
            assert_eq!(is_vendored(path), expected, "{path}");
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn a_python_name_has_one_form(parts in prop::collection::vec("[a-zA-Z0-9]{1,4}", 1..4), joint in "[-_.]{1,3}") {
            prop_assert_eq!(python_name(&parts.join(&joint)), parts.join("-").to_lowercase());
        }
    }
}
