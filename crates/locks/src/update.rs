//! Resolves locks again, each with its ecosystem's own resolver, and reports what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use catalog::Digest;
use report::{Error, Result, files};
use serde::Serialize;
use store::tree;

use crate::context::Context;
use crate::ecosystem::{Resolution, cargo, conda, debian, npm, pypi, python};
use crate::file::File;
use crate::locked::{self, Locked};
use crate::model::{Lock, Pins};
use crate::tools::install_tools;

#[derive(Debug, PartialEq, Serialize)]
pub struct Change {
    pub lock: String,
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { lock, name, from, to } = self;
        match (from, to) {
            (Some(from), Some(to)) => write!(f, "{lock}: {name} {from} -> {to}"),
            (Some(from), None) => write!(f, "{lock}: removed {name} {from}"),
            (None, to) => write!(f, "{lock}: added {name} {}", to.as_deref().unwrap_or_default()),
        }
    }
}

/// Updates the locks that `wanted` names or that hold a package of such a name, and all of them when it is empty.
pub fn update(context: &Context, wanted: &[String], mut on_change: impl FnMut(Change)) -> Result<()> {
    if context.fetcher.offline {
        return Err(Error::usage("locks cannot be resolved with `--offline`").hint("leave the flag out"));
    }
    let mut locks = Vec::new();
    for name in locked::names(&context.root)? {
        // A lock that is new or damaged is resolved from its pins alone.
        let files = locked::read_lock(&context.root, &name).map(|lock| lock.files).unwrap_or_default();
        locks.push((name, files));
    }
    let known = || locks.iter().flat_map(|(name, files)| files.iter().map(|file| &file.name).chain([name]));
    if let Some(name) = wanted.iter().find(|name| !known().any(|known| known == *name)) {
        return Err(Error::unknown("lock or package", name, known().map(String::as_str)));
    }
    // The other resolvers run on tools from a conda lock, so those go first.
    locks.sort_by_key(|(name, _)| !matches!(locked::read_pins(&context.root, name), Ok(Pins::Conda(_))));
    for (name, files) in &locks {
        let whole = wanted.is_empty() || wanted.contains(name);
        let (moving, held): (Vec<File>, _) =
            files.iter().cloned().partition(|file| whole || wanted.contains(&file.name));
        if whole || !moving.is_empty() {
            let changes =
                update_lock(context, name, &held).map_err(|error| error.within(format_args!("lock `{name}`")))?;
            changes.into_iter().for_each(&mut on_change);
        }
    }
    Ok(())
}

/// The resolver keeps the `held` files' versions where its ecosystem allows.
pub fn update_lock(context: &Context, name: &str, held: &[File]) -> Result<Vec<Change>> {
    update_lock_from(context, name, held, None)
}

/// With a `draft`, the resolver reads its documents from that folder. The lock's own is written only at the end.
pub(crate) fn update_lock_from(
    context: &Context,
    name: &str,
    held: &[File],
    draft: Option<&Path>,
) -> Result<Vec<Change>> {
    let _task = context.progress.task(format!("resolving `{name}`"));
    let pins = locked::read_pins(&context.root, name)?;
    let folder = draft.map_or_else(|| locked::folder(&context.root, name), Path::to_owned);
    let Resolution { mut files, documents } = match &pins {
        Pins::Debian(pins) => debian::resolve(context, pins)?,
        Pins::Conda(pins) => conda::resolve(context, pins, held)?,
        Pins::Npm(pins) => npm::resolve(context, &install_tools(context, "resolvers")?, pins, &folder, held)?,
        Pins::Pypi(pins) => pypi::resolve(context, &install_tools(context, "resolvers")?, pins, held)?,
        Pins::Crate(pins) => cargo::resolve(context, pins, &folder)?,
        Pins::UvProject(pins) => python::resolve(context, &install_tools(context, "resolvers")?, pins, &folder, held)?,
        Pins::Download(pins) => Resolution { files: pins.iter().map(File::from).collect(), ..Resolution::default() },
    };
    files.sort();
    files.dedup();

    let before = locked::read_lock(&context.root, name).ok();
    let snapshot = match (&pins, &before) {
        (Pins::Debian(_), Some(before)) if before.files == files && before.snapshot.is_some() => {
            before.snapshot.clone()
        }
        (Pins::Debian(_), _) => Some(jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string()),
        _ => None,
    };
    let hashes = documents.iter().map(|(name, content)| (name.clone(), Digest::of(content))).collect();
    let lock = Lock { format: 1, pins: tree::key(&pins), snapshot, documents: hashes, files };
    Locked::new(name, pins, lock.clone(), documents.clone())?;

    let text = toml::to_string(&lock).map_err(|error| Error::environment(error.to_string()))?;
    let folder = locked::folder(&context.root, name);
    for (document, content) in &documents {
        files::write(&folder.join(document), content)?;
    }
    files::write(&folder.join("lock.toml"), format!("# Written by `cargo xtask lock update {name}`.\n{text}"))?;
    Ok(changes(name, before.as_ref(), &lock))
}

fn changes(lock: &str, before: Option<&Lock>, after: &Lock) -> Vec<Change> {
    let old_files = before.map(|lock| lock.files.as_slice()).unwrap_or_default();
    let from = versions(before, &after.files);
    let to = versions(Some(after), old_files);
    let names: BTreeSet<&String> = from.keys().chain(to.keys()).collect();
    let mut changes = Vec::new();
    for name in names.into_iter().filter(|name| from.get(*name) != to.get(*name)) {
        let from = from.get(name).cloned();
        let to = to.get(name).cloned();
        changes.push(Change { lock: lock.into(), name: name.clone(), from, to });
    }
    changes
}

/// What to show for each name. The hash is shown where the other side has the same version with other bytes.
fn versions(lock: Option<&Lock>, other_side: &[File]) -> BTreeMap<String, String> {
    let version =
        |file: &File| file.build.as_ref().map_or(file.version.clone(), |build| format!("{} {build}", file.version));
    let mut shown: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for file in lock.iter().flat_map(|lock| &lock.files) {
        let is_replaced = |other: &File| {
            other.name == file.name
                && other.role == file.role
                && version(other) == version(file)
                && other.hash != file.hash
        };
        let text = if other_side.iter().any(is_replaced) {
            format!("{} ({})", version(file), file.hash)
        } else {
            version(file)
        };
        shown.entry(file.name.clone()).or_default().push(text);
    }
    let documents = lock.iter().flat_map(|lock| &lock.documents).map(|(name, hash)| (name.clone(), hash.to_string()));
    shown.into_iter().map(|(name, texts)| (name, texts.join(", "))).chain(documents).collect()
}
