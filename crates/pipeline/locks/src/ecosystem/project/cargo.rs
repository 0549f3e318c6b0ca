//! Reads a `Cargo.lock`. Cargo wants all of its crates at hand, and links those that the server needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use report::{Error, Result};
use serde::Deserialize;

use super::tracked::Tracked;
use super::{Language, Pins, Reading, lines, outdated};
use crate::ecosystem::Program;
use crate::ecosystem::cargo::CargoLock;

#[derive(Deserialize)]
struct Manifest {
    package: Option<Named>,
    #[serde(default)]
    bin: Vec<Binary>,
    #[serde(default)]
    dependencies: BTreeMap<String, toml::Value>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Binary {
    name: String,
    path: Option<PathBuf>,
    #[serde(default)]
    required_features: Vec<String>,
}

pub(super) fn read(tracked: &Tracked, member: &Path, pins: &Pins) -> Result<Reading> {
    let lock = CargoLock::parse(&tracked.text(Language::Rust.lock())?)?;
    lock.refuse_other_sources()?;
    let manifest: Manifest = tracked.toml(member.join(Language::Rust.manifest()))?;
    let Some(Named { name }) = &manifest.package else {
        return Err(Error::usage(format!(
            "`{}` is a workspace, and no package",
            tracked.folder.join(member).display()
        ))
        .hint("name the folder of the server's crate"));
    };
    let (own, libraries): (Vec<_>, _) = lock.members().partition(|member| member.name == *name);
    // A dependency can have another name in a workspace's manifest, which only Cargo follows.
    let plain = manifest.dependencies.iter().filter(|(_, how)| how.get("package").or(how.get("workspace")).is_none());
    if let Some(lacking) = plain.map(|(name, _)| name).chain([name]).find(|name| !lock.has(name)) {
        return Err(outdated(Language::Rust, format!("it lacks `{lacking}`")));
    }
    let programs = programs(tracked, member, name, &manifest.bin, &pins.features);
    let documents = [
        ("member", format!("./{}", member.display()).into_bytes()),
        ("features", pins.features.join(",").into_bytes()),
        ("programs", lines(programs.iter().map(String::as_str))),
    ];
    Ok(Reading {
        own,
        libraries,
        programs: programs.iter().map(|name| Program::on_path(name)).collect(),
        files: lock.registry_crates()?,
        documents: documents.map(|(name, content)| (name.to_owned(), content)).into(),
        ..Reading::default()
    })
}

/// Gives the declared programs, and those that Cargo finds by their place.
fn programs(
    tracked: &Tracked,
    member: &Path,
    package: &str,
    declared: &[Binary],
    features: &[String],
) -> BTreeSet<String> {
    let is_declared = |file: &Path| declared.iter().any(|binary| binary.path.as_deref() == Some(file));
    let by_place = tracked.inside(member).filter(|file| !is_declared(file)).filter_map(|file| {
        match file.iter().filter_map(|part| part.to_str()).collect::<Vec<_>>()[..] {
            ["src", "main.rs"] => Some(package),
            ["src", "bin", file] => file.strip_suffix(".rs"),
            ["src", "bin", folder, "main.rs"] => Some(folder),
            _ => None,
        }
    });
    let lacks_feature = |binary: &Binary| binary.required_features.iter().any(|feature| !features.contains(feature));
    let names = by_place.chain(declared.iter().map(|binary| binary.name.as_str()));
    let built = names.filter(|name| !declared.iter().any(|binary| binary.name == *name && lacks_feature(binary)));
    built.map(str::to_owned).collect()
}
