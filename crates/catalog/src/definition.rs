//! `images/*/image.toml`: what an image is made of, and what it must show. docs/images.md is the reference.

mod check;
mod extends;
mod merge;
mod recipe;
mod roles;
mod server;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use report::{Error, Result};
use serde::{Deserialize, Serialize};

pub use self::check::{Call, Check, PLACEHOLDER, Step};
use self::recipe::Recipe;
pub use self::recipe::RecipeLayer;
pub use self::roles::Roles;
pub use self::server::{LONGEST_DESCRIPTION, Mount, Server, Variable};
use crate::{Fact, ImageName};

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Definition {
    format: u32,
    pub name: ImageName,
    /// The definition that this one was laid over.
    pub extends: Option<ImageName>,
    pub parent: Option<ImageName>,
    /// A base for components, which is never released.
    #[serde(default)]
    pub builder: bool,
    /// The image that commands take when given none.
    #[serde(default)]
    pub default: bool,
    #[serde(default)]
    pub capabilities: Vec<String>,
    /// The disk that a cold build needs, parent and builders included.
    #[serde(default)]
    pub build_space_gib: u64,
    /// The command that `release` prints.
    #[serde(default)]
    pub usage: Vec<String>,
    #[serde(default)]
    pub config: Config,
    pub server: Option<Server>,
    recipe: Option<Recipe>,
    /// The recipe's, then its own.
    #[serde(default, rename = "component")]
    pub components: Vec<Component>,
    #[serde(default)]
    pub inventory: Declared,
    #[serde(default, rename = "check")]
    pub checks: Vec<Check>,
    pub acceptance: Option<Program>,
    /// What `bench runtime` runs.
    pub benchmark: Option<Program>,
    #[serde(skip)]
    pub folder: PathBuf,
}

pub const CAPABILITIES_LABEL: &str = "php-serena.capabilities";

impl Definition {
    /// A digest has one record, so other capabilities must give another digest.
    pub fn labelled_config(&self) -> Config {
        let mut config = self.config.clone();
        if !self.capabilities.is_empty() {
            config.labels.insert(CAPABILITIES_LABEL.to_owned(), self.capabilities.join(","));
        }
        config.labels.extend(self.server.iter().flat_map(Server::labels));
        config
    }

    pub fn folder_of(&self, component: &Component) -> PathBuf {
        self.folder.join(component.folder.as_deref().unwrap_or(component.name.as_ref()))
    }
}

/// What is not set here is inherited from the parent.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Config {
    pub user: Option<String>,
    pub workdir: Option<String>,
    pub entrypoint: Option<Vec<String>>,
    pub cmd: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    pub labels: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Component {
    pub name: String,
    /// Relative to the image's folder. Default: the name.
    pub folder: Option<PathBuf>,
    /// [`PARENT`] or a builder's name.
    pub base: Option<String>,
    /// Locks whose packages end up in the image.
    #[serde(default)]
    pub installs: Roles,
    /// Locks that serve the build only.
    #[serde(default)]
    pub tools: Roles,
    /// A package of this Cargo workspace to compile.
    pub workspace_crate: Option<String>,
    /// Where this is set, the program has the Dockerfile, and there is no folder.
    #[serde(skip)]
    pub recipe_layer: Option<RecipeLayer>,
}

pub const PARENT: &str = "parent";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Declared {
    /// `ID VERSION_ID` of `os-release`.
    pub os: Option<String>,
    /// `ECOSYSTEM:NAME` of the packages that a component makes itself, which no lock names.
    pub own_packages: Vec<String>,
    pub facts: BTreeMap<String, Question>,
}

/// How a fact is measured: a command that runs in the image, and what it must print.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub command: Vec<String>,
    /// A text, where a final `*` stands for any ending, or the set of the output's lines.
    pub expect: Fact,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Program {
    pub command: Vec<String>,
    /// Packages of this Cargo workspace, whose programs are built and put on the `PATH`.
    #[serde(default)]
    pub workspace_programs: Vec<String>,
    /// Other files and folders that the checks depend on, relative to the root.
    #[serde(default)]
    pub sources: Vec<PathBuf>,
    /// Components that are unpacked for the program, and are not part of the image.
    #[serde(default, rename = "input")]
    pub inputs: Vec<Component>,
}

pub struct Definitions(Vec<Definition>);

impl Definitions {
    pub fn read(root: &Path) -> Result<Self> {
        let mut folders = Vec::new();
        for entry in fs_err::read_dir(root.join("images"))? {
            let folder = entry?.path();
            if folder.join("image.toml").exists() {
                folders.push(folder);
            } else if let Some(other) =
                ["image.yaml", "image.yml", "image.json"].iter().find(|name| folder.join(name).exists())
            {
                return Err(Error::usage(format!("`{}` is not read", folder.join(other).display()))
                    .hint("write it as `image.toml`; docs/images.md has the keys"));
            }
        }
        let mut all = Self(extends::read_all(folders)?);
        for definition in &all.0 {
            let place = format!("`{}`", definition.folder.join("image.toml").display());
            all.validate(definition).map_err(|error| error.within(place))?;
        }
        all.0.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Definition> {
        self.0.iter()
    }

    /// An image that can be released.
    pub fn image(&self, name: &str) -> Result<&Definition> {
        self.find("image", name, false)
    }

    pub fn builder(&self, name: &str) -> Result<&Definition> {
        self.find("builder", name, true)
    }

    pub fn image_or_default(&self, name: Option<&str>) -> Result<&Definition> {
        match name {
            Some(name) => self.image(name),
            None => {
                match self.iter().filter(|definition| definition.default).collect::<Vec<_>>()[..] {
                    [only] => Ok(only),
                    [] => match self.iter().filter(|definition| !definition.builder).collect::<Vec<_>>()[..] {
                        [only] => Ok(only),
                        _ => Err(Error::usage("no image was named")
                            .hint("name one, or set `default = true` in its image.toml")),
                    },
                    [first, second, ..] => {
                        Err(Error::usage(format!("both `{}` and `{}` say `default = true`", first.name, second.name))
                            .hint("name one, or remove the line from the other"))
                    }
                }
            }
        }
    }

    /// The image's ancestors from the root down, then the image.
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

    /// Its own `[server]`, or its nearest ancestor's.
    pub fn server_of<'a>(&'a self, definition: &'a Definition) -> Result<Option<&'a Server>> {
        Ok(self.lineage(definition)?.into_iter().rev().find_map(|ancestor| ancestor.server.as_ref()))
    }

    fn find(&self, what: &str, name: &str, builder: bool) -> Result<&Definition> {
        let candidates = || self.iter().filter(move |definition| definition.builder == builder);
        (candidates().find(|definition| definition.name.as_str() == name))
            .ok_or_else(|| Error::unknown(what, name, candidates().map(|definition| definition.name.as_str())))
    }

    fn validate(&self, definition: &Definition) -> Result<()> {
        let invalid = |message: String, hint: &str| Err(Error::usage(message).hint(hint));
        if self.iter().filter(|other| other.name == definition.name).count() > 1 {
            return invalid(format!("another folder defines `{}` too", definition.name), "rename one of the images");
        }
        let lineage = self.lineage(definition)?;
        let checks = lineage.iter().flat_map(|ancestor| &ancestor.checks);
        if let Some(name) = repeated(checks.map(|check| &check.name)) {
            return invalid(format!("two checks are called `{name}`"), "rename one; an image inherits its parent's");
        }
        let inputs = definition.acceptance.iter().chain(&definition.benchmark).flat_map(|program| &program.inputs);
        let components: Vec<&Component> = definition.components.iter().chain(inputs).collect();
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
                    self.builder(base).map_err(|_| Error::unknown("base", base, builders.chain([PARENT])))?;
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
