//! Resolves locks again, each with its ecosystem's own resolver, and reports what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use context::Context;
use fetch::{File, Login, Origin, WHERE_LOGINS_ARE, redact};
use names::Platform;
use report::{Error, Result, files};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use crate::ecosystem::{Documents, Resolution, cargo, conda, debian, npm, project, pypi, python};
use crate::locked::{self, Locked};
use crate::model::{Download, Lock, Pins, document_file, lock_file};
use crate::own::{self, OWN};
use crate::tools;

#[derive(Debug, PartialEq, Serialize)]
pub struct Change {
    pub lock: String,
    #[serde(skip_serializing_if = "Platform::is_default")]
    pub platform: Platform,
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { lock, platform, name, from, to } = self;
        let lock = if platform.is_default() { lock.clone() } else { format!("{lock} for {platform}") };
        match (from, to) {
            (Some(from), Some(to)) => write!(f, "{lock}: {name} {from} -> {to}"),
            (Some(from), None) => write!(f, "{lock}: removed {name} {from}"),
            (None, to) => write!(f, "{lock}: added {name} {}", to.as_deref().unwrap_or_default()),
        }
    }
}

/// Updates the locks that `wanted` names or that hold a package of such a name, and all of them when it is empty.
/// `platforms_of` says which platforms a lock of some name is resolved for.
pub fn update(
    context: &Context,
    wanted: &[String],
    platforms_of: impl Fn(&str) -> Vec<Platform>,
    mut on_change: impl FnMut(Change),
) -> Result<()> {
    if context.fetcher.offline {
        return Err(Error::usage("locks cannot be resolved with `--offline`").hint("leave the flag out"));
    }
    let root = &context.root;
    let mut locks = Vec::new();
    let named_own = OWN.iter().map(|own| own.name.to_owned()).filter(|name| wanted.contains(name));
    for name in BTreeSet::from_iter(locked::names(root)?.into_iter().chain(named_own)) {
        let packages = Platform::ALL.into_iter().flat_map(|platform| files_of(root, &name, platform));
        let packages: BTreeSet<String> = packages.map(|file| file.name).collect();
        locks.push((name, packages));
    }
    let known = || locks.iter().flat_map(|(name, packages)| packages.iter().chain([name]));
    if let Some(name) = wanted.iter().find(|name| !known().any(|known| known == *name)) {
        return Err(Error::unknown("lock or package", name, known().map(String::as_str)));
    }
    // The other resolvers run on tools from a conda lock, so those go first.
    locks.sort_by_key(|(name, _)| !matches!(locked::read_pins(root, name), Ok(Pins::Conda(_))));
    for (name, packages) in &locks {
        let whole = wanted.is_empty() || wanted.contains(name);
        if whole || wanted.iter().any(|package| packages.contains(package)) {
            let updated =
                update_lock(context, name, &platforms_of(name), |file| !whole && !wanted.contains(&file.name))?;
            updated.objections.iter().for_each(|objection| context.progress.say(objection));
            updated.changes.into_iter().for_each(&mut on_change);
        }
    }
    Ok(())
}

/// A lock that is new or damaged has none, and is resolved from its pins alone.
fn files_of(root: &Path, name: &str, platform: Platform) -> Vec<File> {
    locked::read_lock(root, name, platform).map(|lock| lock.files).unwrap_or_default()
}

#[derive(Default)]
pub struct Updated {
    pub changes: Vec<Change>,
    /// Why a pinned package is not at the newest version that its pin admits, or would not run.
    pub objections: Vec<Error>,
}

/// The resolver keeps the versions of the files that are held, where its ecosystem allows.
pub fn update_lock(
    context: &Context,
    name: &str,
    platforms: &[Platform],
    is_held: impl Fn(&File) -> bool,
) -> Result<Updated> {
    let root = &context.root;
    let taken_over = own::in_use(root, name).map(|own| own.write(root)).transpose()?.is_some();
    let drafts = resolve_all(context, name, platforms, &is_held, &locked::folder(root, name));
    if drafts.is_err() && taken_over {
        fs_err::remove_dir_all(locked::folder(root, name))?;
    }
    write_all(root, drafts?)
}

/// Every platform is resolved before any is written, so that a failure leaves the lock as it was.
pub(crate) fn resolve_all<'a>(
    context: &Context,
    name: &'a str,
    platforms: &[Platform],
    is_held: &dyn Fn(&File) -> bool,
    folder: &Path,
) -> Result<Vec<Draft<'a>>> {
    let root = &context.root;
    let pins = locked::read_pins(root, name).map_err(|error| error.within(format_args!("lock `{name}`")))?;
    // These indexes offer one version of a package to every platform, and a release should have one.
    let shares_versions = matches!(pins, Pins::Npm(_) | Pins::Pypi(_) | Pins::UvProject(_) | Pins::Project(_));
    let platforms: BTreeSet<Platform> = platforms.iter().map(|platform| pins.resolved_for(*platform)).collect();
    let mut untouched = locked::platforms(root, name).into_iter().filter(|other| !platforms.contains(other));
    let mut leader = untouched.find_map(|other| Held::read(root, name, other, &|_| true)).filter(|_| shares_versions);
    let mut drafts = Vec::new();
    for platform in platforms {
        let held = leader.clone().or_else(|| Held::read(root, name, platform, is_held));
        let draft = Draft::resolve(&context.for_platform(platform), name, held, folder)?;
        if shares_versions {
            let document = draft.documents.get(npm::LOCK).cloned();
            leader = Some(Held { platform, files: draft.lock.files.clone(), document });
        }
        drafts.push(draft);
    }
    Ok(drafts)
}

pub(crate) fn write_all(root: &Path, drafts: Vec<Draft<'_>>) -> Result<Updated> {
    let mut all = Updated::default();
    for draft in drafts {
        let Updated { changes, objections } = draft.write(root)?;
        all.changes.extend(changes);
        all.objections.extend(objections);
    }
    Ok(all)
}

/// Gives the folder of a lock's programs for this machine. Under `--setup`, a lock that lacks its platform gets it.
pub fn install_tools(context: &Context, name: &str) -> Result<PathBuf> {
    if context.is_setting_up && locked::is_unresolved(&context.root, name, Platform::MACHINE) {
        update_lock(context, name, &[Platform::MACHINE], |_| false)?;
        context.progress.say(format!("resolved `locks/{name}` for `{}`; commit it", Platform::MACHINE));
    }
    tools::install(context, name)
}

/// Moves a Debian lock on to what the archive has now, and no package of it back.
pub fn follow_debian(context: &Context, lock: &Locked) -> Result<Vec<Change>> {
    own::in_use(&context.root, lock.name()).map(|own| own.write(&context.root)).transpose()?;
    let folder = locked::folder(&context.root, lock.name());
    let draft = Draft::resolve(&context.for_platform(lock.platform()), lock.name(), None, &folder)?;
    debian::refuse_older(lock.files(), &draft.lock.files)?;
    Ok(draft.write(&context.root)?.changes)
}

/// The files of a resolution whose versions the next one keeps.
#[derive(Clone)]
struct Held {
    platform: Platform,
    files: Vec<File>,
    /// npm starts from its own lock.
    document: Option<Vec<u8>>,
}

impl Held {
    fn read(root: &Path, name: &str, platform: Platform, is_held: &dyn Fn(&File) -> bool) -> Option<Self> {
        let files: Vec<File> = files_of(root, name, platform).into_iter().filter(is_held).collect();
        let document = fs_err::read(locked::folder(root, name).join(document_file(npm::LOCK, platform))).ok();
        (!files.is_empty()).then_some(Self { platform, files, document })
    }

    fn for_npm(&self) -> Option<npm::Before<'_>> {
        Some(npm::Before { document: self.document.clone()?, platform: self.platform, held: &self.files })
    }
}

/// A lock that is resolved and checked, and not yet written.
pub(crate) struct Draft<'a> {
    name: &'a str,
    platform: Platform,
    before: Option<Lock>,
    lock: Lock,
    documents: Documents,
    objections: Vec<Error>,
}

impl<'a> Draft<'a> {
    /// The resolver reads the lock's documents from `folder`.
    fn resolve(context: &Context, name: &'a str, held: Option<Held>, folder: &Path) -> Result<Self> {
        let title = format!("`{name}`{}", context.platform.mention());
        let _task = context.progress.task(format!("resolving {title}"));
        let quotable = |error: Error| {
            let wants_login =
                ["401 Unauthorized", "401  Unauthorized", "E401"].iter().any(|sign| error.message.contains(sign));
            let error = Error { message: redact(&error.message), ..error }.within(format_args!("lock {title}"));
            if wants_login { Error::environment(error.message).hint(WHERE_LOGINS_ARE) } else { error }
        };
        let draft = Self::resolve_pins(context, name, held, folder).map_err(quotable)?;
        Ok(Self { objections: draft.objections.into_iter().map(quotable).collect(), ..draft })
    }

    fn resolve_pins(context: &Context, name: &'a str, earlier: Option<Held>, folder: &Path) -> Result<Self> {
        let platform = context.platform;
        let held = earlier.as_ref().map_or(&[][..], |earlier| &earlier.files);
        let pins = locked::read_pins(&context.root, name)?;
        refuse_logins(&pins)?;
        require_same_mirrors(context, name)?;
        let tools = || install_tools(context, "resolvers");
        let Resolution { mut files, documents, objections } = match &pins {
            Pins::Debian(pins) => debian::resolve(context, pins)?,
            Pins::Conda(pins) => conda::resolve(context, pins, held)?,
            Pins::Npm(pins) => npm::resolve(context, &tools()?, pins, earlier.as_ref().and_then(Held::for_npm))?,
            Pins::Pypi(pins) => pypi::resolve(context, &tools()?, pins, held)?,
            Pins::Crate(pins) => cargo::resolve(context, pins, folder)?,
            Pins::UvProject(pins) => python::resolve(context, &tools()?, pins, folder, held)?,
            Pins::Project(pins) => project::resolve(context, pins, held)?,
            Pins::Download(pins) => Resolution { files: Download::files(pins, platform), ..Resolution::default() },
        };
        files.sort();
        files.dedup();

        let before = locked::read_lock(&context.root, name, platform).ok();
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
        let lock = Lock { snapshot, ..Lock::new(&pins, files, &documents, mirrors) };
        Locked::new(name, platform, pins, lock.clone(), documents.clone())?;
        Ok(Self { name, platform, before, lock, documents, objections })
    }

    fn write(self, root: &Path) -> Result<Updated> {
        let Self { name, platform, before, lock, documents, objections } = self;
        // Most projects leave nothing to be locked here.
        if lock.files.is_empty() && before.is_none() {
            return Ok(Updated::default());
        }
        let text = toml::to_string(&lock).map_err(|error| Error::environment(error.to_string()))?;
        let folder = locked::folder(root, name);
        for (document, content) in &documents {
            files::write(&folder.join(document_file(document, platform)), content)?;
        }
        files::write(
            &folder.join(lock_file(platform)),
            format!("# Written by `cargo xtask lock update {name}`.\n{text}"),
        )?;
        Ok(Updated { changes: changes(name, platform, before.as_ref(), &lock), objections })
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
    let read = |platform| fs_err::read(locked::folder(&context.root, name).join(lock_file(platform)));
    // A new platform must not take from the public index what a mirror gave the others.
    let locks = Platform::ALL.map(|platform| read(platform).unwrap_or_default()).join(&b'\n');
    let lock = String::from_utf8_lossy(&locks);
    let lines = lock.lines().filter(|line| line.starts_with("mirrors"));
    let mut mirrors = lines.filter_map(|line| toml::from_str::<Line>(line).ok()).flat_map(|line| line.mirrors);
    mirrors.try_for_each(|mirror| context.fetcher.mirrors.require(&mirror))
}

fn changes(lock: &str, platform: Platform, before: Option<&Lock>, after: &Lock) -> Vec<Change> {
    let old_files = before.map(|lock| lock.files.as_slice()).unwrap_or_default();
    let from = versions(before, &after.files);
    let to = versions(Some(after), old_files);
    let names: BTreeSet<&String> = from.keys().chain(to.keys()).collect();
    let mut changes = Vec::new();
    for name in names.into_iter().filter(|name| from.get(*name) != to.get(*name)) {
        let from = from.get(name).cloned();
        let to = to.get(name).cloned();
        changes.push(Change { lock: lock.into(), platform, name: name.clone(), from, to });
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
