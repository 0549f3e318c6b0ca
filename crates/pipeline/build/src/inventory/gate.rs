//! Compares an inventory with the locks and with what image.toml declares.

use std::collections::{BTreeMap, BTreeSet};

use catalog::{Download, Ecosystem, Fact, Inventory, Package, Record, SourceHashes};
use definitions::Question;
use fetch::{File, Origin, Role};
use report::{Error, Result};

use crate::plan::{Input, Plan};

const MOST_LISTED: usize = 30;

#[derive(Default)]
pub struct Expected {
    os: Option<String>,
    required: BTreeSet<Package>,
    /// A `Cargo.lock` also names the crates of other platforms and of build scripts, which are not linked.
    /// npm's lock also names what packages bundle, by their own word.
    optional: BTreeSet<Package>,
    own: Vec<String>,
    /// The image was built elsewhere: its packages and lists are recorded, and only the rest is compared.
    is_adopted: bool,
    downloads: BTreeSet<Download>,
    hashes: BTreeMap<String, String>,
    pub(super) facts: BTreeMap<String, Question>,
    pub(super) sources: BTreeMap<String, SourceHashes>,
}

impl Expected {
    /// `ancestors` are the records of the image's parent, of that one's parent, and so on.
    pub fn of(plan: &Plan, ancestors: &[&Record]) -> Self {
        let parent = ancestors.first();
        let mut expected = Self { own: plan.definition.inventory.own_packages.clone(), ..Self::default() };
        if let Some(parent) = parent {
            expected.required.clone_from(&parent.inventory.packages);
            expected.sources.clone_from(&parent.inventory.sources);
            expected.downloads.clone_from(&parent.inventory.downloads);
            expected.hashes.clone_from(&parent.inventory.hashes);
        }
        for ancestor in &plan.lineage {
            expected.os = ancestor.inventory.os.clone().or(expected.os);
            expected.facts.extend(ancestor.inventory.facts.clone());
        }
        if ancestors.iter().any(|record| record.adopted_from.is_some()) {
            expected.inherit_lists(plan, &ancestors[0].inventory);
        }
        for part in &plan.parts {
            for Input { role, lock } in &part.installs {
                lock.files().iter().for_each(|file| expected.add(file));
                expected.optional.extend(lock.bundled_packages());
                if let Some(project) = lock.project() {
                    expected.own.extend(project.reading.own.iter().map(id));
                    expected.optional.extend(project.reading.libraries.iter().cloned());
                }
                expected.sources.extend(lock.source_hashes().map(|hashes| (role.clone(), hashes)));
            }
            if let Some(member) = &part.workspace_crate {
                member.dependencies.iter().for_each(|file| expected.add(file));
                expected.optional.extend(member.libraries.iter().cloned());
                expected.required.insert(member.package.clone());
            }
        }
        expected
    }

    /// An adopted ancestor has its own list facts. The image must keep those, unless it declares them itself.
    fn inherit_lists(&mut self, plan: &Plan, parent: &Inventory) {
        for (name, fact) in &parent.facts {
            if matches!(fact, Fact::List(_))
                && !plan.definition.inventory.facts.contains_key(name)
                && let Some(question) = self.facts.get_mut(name)
            {
                question.expect = fact.clone();
            }
        }
    }

    pub fn of_adopted(self) -> Self {
        Self { is_adopted: true, own: Vec::new(), ..self }
    }

    fn add(&mut self, file: &File) {
        if file.origin == Origin::Url {
            let name = file.name.clone();
            let version = file.version.clone();
            self.downloads.insert(Download { name, version, hash: file.hash.to_string() });
        }
        let Some(package) = file.package() else { return };
        self.hashes.insert(package.to_string(), file.hash.to_string());
        let is_optional = package.ecosystem == Ecosystem::Cargo && file.role != Role::Source;
        if is_optional {
            self.optional.insert(package);
        } else {
            self.required.insert(package);
        }
    }

    /// Adds what only the locks know.
    pub fn annotate(&self, inventory: &mut Inventory) {
        let installed = inventory.packages.iter().map(Package::to_string);
        inventory.hashes = installed.filter_map(|key| Some((key.clone(), self.hashes.get(&key)?.clone()))).collect();
        inventory.downloads.clone_from(&self.downloads);
    }

    pub fn check(&self, inventory: &Inventory) -> Result<()> {
        let differences = self.differences(inventory);
        if differences.is_empty() {
            return Ok(());
        }
        let mut listed: String = differences.iter().take(MOST_LISTED).map(|line| format!("\n  {line}")).collect();
        if differences.len() > MOST_LISTED {
            listed += &format!("\n  and {} more", differences.len() - MOST_LISTED);
        }
        Err(Error::refused(format!("the image is not what its locks and image.toml say{listed}")))
    }

    pub fn differences(&self, inventory: &Inventory) -> Vec<String> {
        let mut lines = Vec::new();
        let os = inventory.os.as_ref().map_or("none".to_owned(), |os| format!("{} {}", os.id, os.version));
        if let Some(expected) = self.os.as_ref().filter(|expected| **expected != os) {
            lines.push(format!("os: expected `{expected}`, found `{os}`"));
        }
        lines.extend(
            self.required
                .difference(&inventory.packages)
                .map(|package| format!("locked, and not installed: `{package}`")),
        );
        let unlocked = inventory
            .packages
            .difference(&self.required)
            .filter(|package| !inventory.vendored.contains(package))
            .filter(|package| !self.is_adopted && !self.optional.contains(package) && !self.own.contains(&id(package)));
        lines.extend(unlocked.map(|package| format!("installed, and not locked: `{package}`")));
        let absent = self.own.iter().filter(|own| !inventory.packages.iter().any(|package| id(package) == **own));
        lines.extend(absent.map(|own| format!("declared, and not installed: `{own}`")));
        for (name, question) in &self.facts {
            if self.is_adopted && matches!(question.expect, Fact::List(_)) {
                continue;
            }
            lines.extend(
                fact_difference(&question.expect, inventory.facts.get(name)).map(|how| format!("fact `{name}`: {how}")),
            );
        }
        for (name, expected) in &self.sources {
            let Some(found) = inventory.sources.get(name) else {
                lines.push(format!("`/usr/src/{name}` lacks the source, its locks or its patch"));
                continue;
            };
            let links = [
                ("source", expected.source, found.source),
                ("upstream lock", expected.upstream_lock, found.upstream_lock),
                ("patch", expected.patch, found.patch),
                ("effective lock", expected.effective_lock, found.effective_lock),
            ];
            let broken = links.into_iter().filter(|(_, expected, found)| expected != found);
            lines.extend(
                broken.map(|(link, expected, found)| {
                    format!("{link} of `{name}`: expected `{expected}`, found `{found}`")
                }),
            );
        }
        lines
    }
}

/// Names a package as `own-packages` does.
fn id(package: &Package) -> String {
    format!("{}:{}", package.ecosystem, package.name)
}

fn fact_difference(expected: &Fact, found: Option<&Fact>) -> Option<String> {
    match (expected, found) {
        (Fact::Text(expected), Some(Fact::Text(found))) => {
            let matches = match expected.strip_suffix('*') {
                Some(start) => found.starts_with(start) && !found.is_empty(),
                None => expected == found,
            };
            (!matches).then(|| format!("expected `{expected}`, found `{found}`"))
        }
        (Fact::List(expected), Some(Fact::List(found))) => {
            let missing =
                expected.iter().filter(|item| !found.contains(item)).map(|item| format!("`{item}` is missing"));
            let extra =
                found.iter().filter(|item| !expected.contains(item)).map(|item| format!("`{item}` is not declared"));
            let differences: Vec<String> = missing.chain(extra).collect();
            (!differences.is_empty()).then(|| differences.join(", "))
        }
        _ => Some("it was not measured".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use names::Digest;

    use super::*;

    #[test]
    fn every_kind_of_difference_is_named() {
        let package = |ecosystem, name: &str, version: &str| Package {
            ecosystem,
            name: name.into(),
            version: version.into(),
            build: None,
        };
        let question = |expect| Question { command: Vec::new(), expect };
        let list = |items: &[&str]| Fact::List(items.iter().map(|item| item.to_string()).collect());
        let a = Digest::of("a");
        let b = Digest::of("b");
        let hashes = SourceHashes { source: a, upstream_lock: a, patch: a, effective_lock: a };
        let expected = Expected {
            os: Some("debian 13".into()),
            required: [package(Ecosystem::Pypi, "anyio", "2")].into(),
            optional: [package(Ecosystem::Cargo, "linked", "1"), package(Ecosystem::Cargo, "windows", "1")].into(),
            own: vec!["pypi:plugin".into()],
            is_adopted: false,
            facts: [
                ("fine".into(), question(Fact::Text("8.*".into()))),
                ("modules".into(), question(list(&["a", "b"]))),
                ("version".into(), question(Fact::Text("8.5.*".into()))),
            ]
            .into(),
            sources: [("absent".into(), hashes.clone()), ("server".into(), hashes.clone())].into(),
            ..Expected::default()
        };
        let inventory = Inventory {
            os: None,
            debian_sources: BTreeMap::new(),
            packages: [package(Ecosystem::Pypi, "anyio", "1"), package(Ecosystem::Cargo, "linked", "1")].into(),
            facts: [
                ("fine".into(), Fact::Text("8.4".into())),
                ("modules".into(), list(&["b", "c"])),
                ("version".into(), Fact::Text("8.4.1".into())),
            ]
            .into(),
            sources: [("server".into(), SourceHashes { effective_lock: b, ..hashes })].into(),
            ..Inventory::default()
        };
        assert_eq!(
            expected.differences(&inventory),
            [
                "os: expected `debian 13`, found `none`",
                "locked, and not installed: `pypi:anyio 2`",
                "installed, and not locked: `pypi:anyio 1`",
                "declared, and not installed: `pypi:plugin`",
                "fact `modules`: `a` is missing, `c` is not declared",
                "fact `version`: expected `8.5.*`, found `8.4.1`",
                "`/usr/src/absent` lacks the source, its locks or its patch",
                &format!("effective lock of `server`: expected `{a}`, found `{b}`"),
            ]
        );
    }
}
