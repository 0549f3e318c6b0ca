//! Reads the definitions of a root. A fault in one stops only the images that depend on it.

use std::collections::BTreeSet;
use std::path::Path;

use catalog::Server;
use names::ImageName;
use report::{Error, Result};

use crate::extends::{self, Fault};
use crate::{Component, Definition, PARENT};

pub struct Definitions {
    sound: Vec<Definition>,
    /// A fault comes before those that follow from it.
    faults: Vec<Fault>,
}

impl Definitions {
    pub fn read(root: &Path) -> Result<Self> {
        let folders = fs_err::read_dir(root.join("images"))?.map(|entry| Ok(entry?.path()));
        let (sound, faults) = extends::read_all(folders.collect::<Result<_>>()?);
        let mut all = Self { sound, faults };
        all.sound.sort_by(|a, b| a.name.cmp(&b.name));
        // Each round sets aside those that depend on the last round's.
        loop {
            let faults: Vec<Fault> = all.iter().filter_map(|definition| all.fault_of(definition)).collect();
            if faults.is_empty() {
                return Ok(all);
            }
            all.sound.retain(|definition| faults.iter().all(|fault| fault.folder != definition.folder));
            all.faults.extend(faults);
        }
    }

    /// A definition with a fault is left out.
    pub fn iter(&self) -> impl Iterator<Item = &Definition> {
        self.sound.iter()
    }

    /// A command that is about every image calls this first.
    pub fn refuse_faults(&self) -> Result<()> {
        self.faults.first().map_or(Ok(()), |fault| Err(fault.error.clone()))
    }

    /// The name may be an image's or a builder's.
    pub fn named(&self, name: &ImageName) -> Option<&Definition> {
        self.iter().find(|definition| definition.name == *name)
    }

    /// A definition with a fault has its folder too.
    pub fn folder_of(&self, name: &ImageName) -> Option<&Path> {
        let faulty = self.faults.iter().find(|fault| fault.name.as_deref() == Some(name.as_str()));
        self.named(name).map(|sound| sound.folder.as_path()).or(faulty.map(|fault| fault.folder.as_path()))
    }

    /// A builder does not count, since it cannot be released.
    pub fn image(&self, name: &str) -> Result<&Definition> {
        self.find("image", name, false)
    }

    pub fn builder(&self, name: &str) -> Result<&Definition> {
        self.find("builder", name, true)
    }

    pub fn image_or_default(&self, name: Option<&str>) -> Result<&Definition> {
        if let Some(name) = name {
            return self.image(name);
        }
        if let Some(fault) = self.faults.iter().find(|fault| fault.is_default) {
            return Err(fault.error.clone());
        }
        match self.iter().filter(|definition| definition.default).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => self.only_image(),
            [first, second, ..] => {
                Err(Error::usage(format!("both `{}` and `{}` say `default = true`", first.name, second.name))
                    .hint("name one, or remove the line from the other"))
            }
        }
    }

    fn only_image(&self) -> Result<&Definition> {
        // The one with the fault may be the one that is meant.
        self.refuse_faults()?;
        match self.iter().filter(|definition| !definition.builder).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            _ => Err(Error::usage("no image was named").hint("name one, or set `default = true` in its image.toml")),
        }
    }

    /// Gives the image's ancestors from the root down, then the image.
    pub fn lineage<'a>(&'a self, definition: &'a Definition) -> Result<Vec<&'a Definition>> {
        let mut lineage = vec![definition];
        while let Some(parent) = &lineage[0].parent {
            if lineage.iter().any(|known| known.name == *parent) {
                return Err(Error::usage(format!("`{parent}` is its own ancestor")).hint("correct `parent`"));
            }
            lineage.insert(0, self.image(parent.as_str())?);
        }
        Ok(lineage)
    }

    /// Gives the images and no builder, each after its ancestors. One that starts another as a service comes last.
    pub fn parents_first(&self) -> Vec<&Definition> {
        let mut images: Vec<&Definition> = self.iter().filter(|definition| !definition.builder).collect();
        images.sort_by_cached_key(|image| {
            let lineage = self.lineage(image).unwrap_or_default();
            (lineage.iter().any(|ancestor| ancestor.services().any(|it| it.image.is_some())), lineage.len())
        });
        images
    }

    /// An image without a `[server]` has its nearest ancestor's.
    pub fn server_of<'a>(&'a self, definition: &'a Definition) -> Result<Option<&'a Server>> {
        Ok(self.lineage(definition)?.into_iter().rev().find_map(|ancestor| ancestor.server.as_ref()))
    }

    fn find(&self, what: &str, name: &str, builder: bool) -> Result<&Definition> {
        let candidates = || self.iter().filter(move |definition| definition.builder == builder);
        if let Some(found) = candidates().find(|definition| definition.name.as_str() == name) {
            return Ok(found);
        }
        let names = candidates().map(|definition| definition.name.as_str());
        Err(Fault::behind(name, &self.faults).unwrap_or_else(|| Error::unknown(what, name, names)))
    }

    fn fault_of(&self, definition: &Definition) -> Option<Fault> {
        let error = self.validate(definition).err()?;
        let is_inherited = self.faults.iter().any(|fault| fault.error == error);
        let place = format!("`{}`", definition.folder.join("image.toml").display());
        Some(Fault {
            folder: definition.folder.clone(),
            name: Some(definition.name.to_string()),
            is_default: definition.default,
            error: if is_inherited { error } else { error.within(place) },
        })
    }

    fn validate(&self, definition: &Definition) -> Result<()> {
        let invalid = |message: String, hint: &str| Err(Error::usage(message).hint(hint));
        let faulty = self.faults.iter().filter_map(|fault| fault.name.as_deref());
        let names = self.iter().map(|other| other.name.as_str()).chain(faulty);
        if names.filter(|name| *name == definition.name.as_str()).count() > 1 {
            return invalid(format!("another folder defines `{}` too", definition.name), "rename one of the images");
        }
        let lineage = self.lineage(definition)?;
        self.check_platforms(definition)?;
        let is_itself = |image: &str| image == definition.name.as_str() || image == definition.name.family();
        if definition.services().filter_map(|service| service.image.as_deref()).any(is_itself) {
            let hint = "each release would change the checks of the next; name one, as in `IMAGE@1.0.0`";
            return invalid("a service is the image's own newest release".into(), hint);
        }
        let checks = lineage.iter().flat_map(|ancestor| &ancestor.checks);
        if let Some(name) = repeated(checks.map(|check| &check.name)) {
            return invalid(format!("two checks are called `{name}`"), "rename one; an image inherits its parent's");
        }
        let components: Vec<&Component> = definition.components.iter().chain(definition.inputs()).collect();
        if let Some(name) = repeated(components.iter().map(|component| &component.name)) {
            return invalid(format!("two components are called `{name}`"), "rename one of them");
        }
        components.iter().try_for_each(|component| component.check_roles())?;
        if definition.components.is_empty() {
            return invalid("the image has no component".into(), "add a `[[component]]` or a `recipe`");
        }
        for Component { name, base, .. } in components {
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
                return invalid(format!("`{name}` is not a component name"), "use letters, digits, `-` and `_`");
            }
            match base.as_deref() {
                Some(_) if definition.builder => {
                    return invalid(
                        format!("the builder's component `{name}` has a `base`"),
                        "start it `FROM scratch`",
                    );
                }
                Some(PARENT) if definition.parent.is_none() => {
                    return invalid(format!("`{name}` builds on the parent, and there is none"), "set `parent`");
                }
                Some(PARENT) | None => {}
                Some(base) => {
                    let builders = self.iter().filter(|other| other.builder).map(|other| other.name.as_str());
                    let unknown = || Error::unknown("base", base, builders.chain([PARENT]));
                    self.builder(base).map_err(|_| Fault::behind(base, &self.faults).unwrap_or_else(unknown))?;
                }
            }
        }
        definition.server.iter().try_for_each(Server::validate)?;
        let server = self.server_of(definition)?;
        lineage.iter().flat_map(|ancestor| &ancestor.checks).try_for_each(|check| check.validate(server))?;
        let commands = definition.inventory.facts.values().map(|question| &question.command);
        if commands
            .chain(definition.acceptance.iter().chain(&definition.benchmark).map(|program| &program.command))
            .any(Vec::is_empty)
        {
            return invalid("a `command` is empty".into(), "give the program and its arguments");
        }
        Ok(())
    }
}

fn repeated<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = BTreeSet::new();
    names.find(|name| !seen.insert(*name))
}
