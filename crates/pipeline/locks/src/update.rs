//! Resolves locks again, each with its ecosystem's own resolver, and reports what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use context::Context;
use fetch::{File, Login, Origin, WHERE_LOGINS_ARE, redact};
use names::Digest;
use report::{Error, Result, files};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use store::tree;

use crate::ecosystem::{Documents, Resolution, cargo, conda, debian, npm, pypi, python};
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
            let updated = update_lock(context, name, &held)?;
            updated.objections.iter().for_each(|objection| context.progress.say(objection));
            updated.changes.into_iter().for_each(&mut on_change);
        }
    }
    Ok(())
}

pub struct Updated {
    pub changes: Vec<Change>,
    /// Why a pinned package is not at the newest version that its pin admits, or would not run.
    pub objections: Vec<Error>,
}

/// The resolver keeps the `held` files' versions where its ecosystem allows.
pub fn update_lock(context: &Context, name: &str, held: &[File]) -> Result<Updated> {
    Draft::resolve(context, name, held, &locked::folder(&context.root, name))?.write(&context.root)
}

/// Moves a Debian lock on to what the archive has now, and no package of it back.
pub fn follow_debian(context: &Context, lock: &Locked) -> Result<Vec<Change>> {
    let draft = Draft::resolve(context, lock.name(), &[], &locked::folder(&context.root, lock.name()))?;
    debian::refuse_older(lock.files(), &draft.lock.files)?;
    Ok(draft.write(&context.root)?.changes)
}

/// A lock that is resolved and checked, and not yet written.
pub(crate) struct Draft<'a> {
    name: &'a str,
    before: Option<Lock>,
    lock: Lock,
    documents: Documents,
    objections: Vec<Error>,
}

impl<'a> Draft<'a> {
    /// The resolver reads the lock's documents from `folder`.
    pub fn resolve(context: &Context, name: &'a str, held: &[File], folder: &Path) -> Result<Self> {
        let _task = context.progress.task(format!("resolving `{name}`"));
        let quotable = |error: Error| {
            let wants_login =
                ["401 Unauthorized", "401  Unauthorized", "E401"].iter().any(|sign| error.message.contains(sign));
            let error = Error { message: redact(&error.message), ..error }.within(format_args!("lock `{name}`"));
            if wants_login { Error::environment(error.message).hint(WHERE_LOGINS_ARE) } else { error }
        };
        let draft = Self::resolve_pins(context, name, held, folder).map_err(quotable)?;
        Ok(Self { objections: draft.objections.into_iter().map(quotable).collect(), ..draft })
    }

    fn resolve_pins(context: &Context, name: &'a str, held: &[File], folder: &Path) -> Result<Self> {
        let pins = locked::read_pins(&context.root, name)?;
        refuse_logins(&pins)?;
        require_same_mirrors(context, name)?;
        let tools = || install_tools(context, "resolvers");
        let Resolution { mut files, documents, objections } = match &pins {
            Pins::Debian(pins) => debian::resolve(context, pins)?,
            Pins::Conda(pins) => conda::resolve(context, pins, held)?,
            Pins::Npm(pins) => npm::resolve(context, &tools()?, pins, folder, held)?,
            Pins::Pypi(pins) => pypi::resolve(context, &tools()?, pins, held)?,
            Pins::Crate(pins) => cargo::resolve(context, pins, folder)?,
            Pins::UvProject(pins) => python::resolve(context, &tools()?, pins, folder, held)?,
            Pins::Download(pins) => {
                Resolution { files: pins.iter().map(File::from).collect(), ..Resolution::default() }
            }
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
        // Debian signs its index and a crate brings its own lock, so a mirror has no say in those.
        let chosen_by_index =
            files.iter().filter(|file| matches!(file.origin, Origin::Conda | Origin::Npm | Origin::Pypi));
        let mirrors = chosen_by_index.filter_map(|file| context.fetcher.mirrors.mirror_name(file.origin, &file.name));
        let mirrors = mirrors.map(str::to_owned).collect();
        let hashes = documents.iter().map(|(name, content)| (name.clone(), Digest::of(content))).collect();
        let lock = Lock { format: 1, pins: tree::key(&pins), snapshot, mirrors, documents: hashes, files };
        Locked::new(name, pins, lock.clone(), documents.clone())?;
        Ok(Self { name, before, lock, documents, objections })
    }

    pub fn write(self, root: &Path) -> Result<Updated> {
        let Self { name, before, lock, documents, objections } = self;
        let text = toml::to_string(&lock).map_err(|error| Error::environment(error.to_string()))?;
        let folder = locked::folder(root, name);
        for (document, content) in &documents {
            files::write(&folder.join(document), content)?;
        }
        files::write(&folder.join("lock.toml"), format!("# Written by `cargo xtask lock update {name}`.\n{text}"))?;
        Ok(Updated { changes: changes(name, before.as_ref(), &lock), objections })
    }
}

fn refuse_logins(pins: &Pins) -> Result<()> {
    let has_login = |url: &Url| url.scheme().starts_with("http") && Login::in_address(url).is_some();
    match pins.addresses().into_iter().filter_map(|address| Url::parse(address).ok()).find(has_login) {
        Some(url) => Err(Error::usage(format!("the address `{url}` has a login, which the lock would repeat"))
            .hint("take it out of `pins.toml`, and put it in `~/.netrc`")),
        None => Ok(()),
    }
}

fn require_same_mirrors(context: &Context, name: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Line {
        mirrors: Vec<String>,
    }
    // By lines, since a lock that a merge has damaged is resolved again too.
    let lock = fs_err::read(locked::folder(&context.root, name).join("lock.toml")).unwrap_or_default();
    let lock = String::from_utf8_lossy(&lock);
    let lines = lock.lines().filter(|line| line.starts_with("mirrors"));
    let mut mirrors = lines.filter_map(|line| toml::from_str::<Line>(line).ok()).flat_map(|line| line.mirrors);
    mirrors.try_for_each(|mirror| context.fetcher.mirrors.require(&mirror))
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
