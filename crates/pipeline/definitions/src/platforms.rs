//! Which platforms an image has, and which its locks therefore need.

use std::collections::BTreeSet;

use names::Platform;
use report::{Error, Result};

use crate::{Component, Definition, Definitions, PARENT, Service, service};

impl Component {
    pub fn is_for(&self, platform: Platform) -> bool {
        self.platforms.as_ref().is_none_or(|listed| listed.contains(&platform))
    }
}

impl Definitions {
    /// An image that lists none has its parent's.
    pub fn platforms_of(&self, image: &Definition) -> Vec<Platform> {
        let lineage = self.lineage(image).unwrap_or_else(|_| vec![image]);
        let listed = lineage.iter().rev().find_map(|ancestor| ancestor.platforms.as_ref());
        listed.map_or(vec![Platform::default()], |listed| listed.iter().copied().collect())
    }

    /// Refuses a platform that the image does not have.
    pub fn require_platform(&self, image: &Definition, platform: Platform) -> Result<()> {
        let platforms = self.platforms_of(image);
        if platforms.contains(&platform) {
            return Ok(());
        }
        let lineage = self.lineage(image)?;
        let first_to_lack = lineage.into_iter().find(|ancestor| !self.platforms_of(ancestor).contains(&platform));
        let file = first_to_lack.unwrap_or(image).folder.join("image.toml");
        Err(Error::usage(format!("`{}` does not have the platform `{platform}`", image.name)).hint(format!(
            "give `--platform {}`, or add it to `platforms` in `{}` and run `cargo xtask lock update`",
            platforms[0],
            file.display()
        )))
    }

    /// The platforms of the images that use a lock, themselves, through a builder or for a service.
    pub fn platforms_of_lock(&self, lock: &str) -> BTreeSet<Platform> {
        let of_image =
            |image| self.platforms_of(image).into_iter().filter(move |platform| self.uses(image, lock, *platform));
        self.iter().filter(|image| !image.builder).flat_map(of_image).collect()
    }

    fn uses(&self, definition: &Definition, lock: &str, platform: Platform) -> bool {
        let is_for_service = |service: &Service| service.lock.as_deref() == Some(lock) || lock == service::SYSTEM.1;
        let components = definition.components.iter().chain(definition.inputs());
        definition.services().any(is_for_service)
            || components.filter(|component| component.is_for(platform)).any(|component| {
                let builder = component.base.as_deref().and_then(|base| self.builder(base).ok());
                component.locks().any(|(_, name)| name == lock)
                    || builder.is_some_and(|it| self.uses(it, lock, platform))
            })
    }

    pub(crate) fn check_platforms(&self, definition: &Definition) -> Result<()> {
        let invalid = |message: String, hint: &str| Err(Error::usage(message).hint(hint));
        let cross = |component: &&Component| component.cross;
        let own = definition.components.iter().filter(cross);
        let misplaced = own.filter(|component| definition.builder || component.base.as_deref() == Some(PARENT));
        if let Some(Component { name, .. }) = definition.inputs().find(|input| input.platforms.is_some()) {
            return invalid(
                format!("the input `{name}` has `platforms`"),
                "remove them; a program gets all its inputs",
            );
        }
        if let Some(Component { name, .. }) = misplaced.chain(definition.inputs().filter(cross)).next() {
            let hint = "only an image's own component can be, and not on the parent, which has the image's platform";
            return invalid(format!("`{name}` cannot be `cross`"), hint);
        }
        let Some(listed) = &definition.platforms else { return Ok(()) };
        if definition.builder {
            return invalid("a builder has the platforms of the images that use it".into(), "remove `platforms`");
        }
        if listed.is_empty() {
            return invalid("`platforms` is empty".into(), "name `linux/amd64`, `linux/arm64` or both");
        }
        let Some(parent) = definition.parent.as_ref().and_then(|name| self.named(name)) else { return Ok(()) };
        match listed.iter().find(|platform| !self.platforms_of(parent).contains(platform)) {
            Some(platform) => invalid(
                format!("the parent `{}` does not have the platform `{platform}`", parent.name),
                "add it to the parent's `platforms`, or remove it here",
            ),
            None => Ok(()),
        }
    }
}
