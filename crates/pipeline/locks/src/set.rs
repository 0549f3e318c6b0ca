//! `lock update LOCK --set NAME==VERSION`: moves dependencies of a project that is built from its source.

use context::Context;
use fetch::Role;
use report::{Error, Result, files};
use store::archive::read_top_level;

use crate::ecosystem::python::PATCH;
use crate::ecosystem::python::set::patch_with;
use crate::locked::{self, Locked};
use crate::model::Pins;
use crate::update::{self, Change};

pub use crate::ecosystem::python::set::Pin;

/// Each lock is written only once it has resolved, with its patch. Everything else in it keeps its version.
pub fn set(context: &Context, names: &[String], pins: &[Pin], mut on_change: impl FnMut(Change)) -> Result<()> {
    if context.fetcher.offline {
        return Err(Error::usage("locks cannot be resolved with `--offline`").hint("leave the flag out"));
    }
    for (position, pin) in pins.iter().enumerate() {
        if let Some(other) = pins[..position].iter().find(|other| other.name == pin.name && *other != pin) {
            return Err(Error::usage(format!("`--set` gives both `{other}` and `{pin}`")).hint("give one of them"));
        }
    }
    let locks: Vec<Locked> = names.iter().map(|name| patchable(context, name, pins)).collect::<Result<_>>()?;
    for lock in &locks {
        set_in(context, lock, pins)?.into_iter().for_each(&mut on_change);
    }
    Ok(())
}

fn patchable(context: &Context, name: &str, pins: &[Pin]) -> Result<Locked> {
    let platform = locked::platforms(&context.root, name).first().copied().unwrap_or_default();
    let lock = Locked::read(&context.root, name, platform)?;
    if !matches!(lock.pins(), Pins::UvProject(_)) {
        return Err(Error::usage(format!("the lock `{name}` has no dependency patch, since it is no `[uv-project]`"))
            .hint(format!("edit `locks/{name}/pins.toml`, then run `cargo xtask lock update {name}`")));
    }
    for pin in pins {
        let roles: Vec<Role> = lock.files().iter().filter(|file| file.name == pin.name).map(|file| file.role).collect();
        // A pin would install it into the image.
        if !roles.is_empty() && !roles.contains(&Role::Package) {
            let key = if roles.contains(&Role::Source) { "source" } else { "build-tools" };
            return Err(Error::usage(format!("`{}` is not a dependency in the lock `{name}`", pin.name))
                .hint(format!("edit `{key}` in `locks/{name}/pins.toml`, then run `cargo xtask lock update {name}`")));
        }
    }
    Ok(lock)
}

fn set_in(context: &Context, lock: &Locked, pins: &[Pin]) -> Result<Vec<Change>> {
    let source = lock.source().ok_or_else(|| Error::refused("it names no source"))?;
    context.fetcher.fetch(lock.name(), std::slice::from_ref(source), None)?;
    let manifest = read_top_level(&context.fetcher.path(source)?, "pyproject.toml")?;
    let earlier = fs_err::read(locked::folder(&context.root, lock.name()).join(PATCH))?;
    let draft = context.cache.scratch()?;
    let patch = patch_with(&String::from_utf8_lossy(&manifest), &earlier, pins);
    files::write(
        &draft.path().join(PATCH),
        patch.map_err(|error| error.within(format_args!("lock `{}`", lock.name())))?,
    )?;
    // The platforms share the patch.
    let platforms = locked::platforms(&context.root, lock.name());
    let resolved = update::resolve_all(context, lock.name(), &platforms, &|_| true, draft.path()).map_err(|error| {
        let step = "check each name and version, and give a `--set` for every package that must move";
        let hint = format!("the lock is as it was; {}", error.hint.as_deref().unwrap_or(step));
        error.hint(hint)
    })?;
    Ok(update::write_all(&context.root, resolved)?.changes)
}
