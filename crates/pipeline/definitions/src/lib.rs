//! An `image.toml` says what an image is made of, and what it must show. docs/shipping/images.md is the reference.

mod all;
mod check;
mod extends;
mod merge;
mod platforms;
mod recipe;
mod roles;
mod service;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use catalog::{Fact, Server};
use names::{ImageName, Platform};
use serde::{Deserialize, Serialize};

pub use self::all::Definitions;
pub use self::check::{Call, Check, PLACEHOLDER, Step};
use self::recipe::Recipe;
pub use self::recipe::RecipeLayer;
pub use self::roles::Roles;
pub use self::service::Service;

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Definition {
    format: u32,
    pub name: ImageName,
    /// This definition was laid over that one.
    pub extends: Option<ImageName>,
    pub parent: Option<ImageName>,
    /// [`Definitions::platforms_of`] knows the default.
    platforms: Option<BTreeSet<Platform>>,
    /// A builder is a base for components, and is never released.
    #[serde(default)]
    pub builder: bool,
    /// Commands take the default image when they are given none.
    #[serde(default)]
    pub default: bool,
    #[serde(default)]
    pub capabilities: Vec<String>,
    /// A cold build needs this much disk, with the parent and the builders.
    #[serde(default)]
    pub build_space_gib: u64,
    /// `release` prints this command.
    #[serde(default)]
    pub usage: Vec<String>,
    #[serde(default)]
    pub config: Config,
    pub server: Option<Server>,
    recipe: Option<Recipe>,
    /// The recipe's components come first.
    #[serde(default, rename = "component")]
    pub components: Vec<Component>,
    #[serde(default)]
    pub inventory: Declared,
    #[serde(default, rename = "check")]
    pub checks: Vec<Check>,
    pub acceptance: Option<Program>,
    /// `bench runtime` runs this program.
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

    /// The components that its programs are given.
    pub fn inputs(&self) -> impl Iterator<Item = &Component> {
        self.acceptance.iter().chain(&self.benchmark).flat_map(|program| &program.inputs)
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
    /// The path starts at the image's folder, and defaults to the name.
    pub folder: Option<PathBuf>,
    /// The base is [`PARENT`] or a builder's name.
    pub base: Option<String>,
    /// The packages of these locks end up in the image.
    #[serde(default)]
    pub installs: Roles,
    /// These locks serve the build only.
    #[serde(default)]
    pub tools: Roles,
    /// The component compiles this package of the Cargo workspace.
    pub workspace_crate: Option<String>,
    /// Where this is set, the other platforms do without the component.
    platforms: Option<BTreeSet<Platform>>,
    /// It compiles for the image's platform, so its builder and its tools are the machine's own.
    #[serde(default)]
    pub cross: bool,
    /// Where this is set, the program has the Dockerfile, and there is no folder.
    #[serde(skip)]
    pub recipe_layer: Option<RecipeLayer>,
}

pub const PARENT: &str = "parent";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Declared {
    /// The system is written as `ID VERSION_ID` of `os-release`.
    pub os: Option<String>,
    /// A component makes these packages itself, so no lock names them. Each is `ECOSYSTEM:NAME`.
    pub own_packages: Vec<String>,
    pub facts: BTreeMap<String, Question>,
}

/// A fact is measured by a command that runs in the image.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub command: Vec<String>,
    /// The command prints this text, in which a final `*` stands for any ending, or this set of lines.
    pub expect: Fact,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Program {
    pub command: Vec<String>,
    /// The programs of these packages of the Cargo workspace are built and put on the `PATH`.
    #[serde(default)]
    pub workspace_programs: Vec<String>,
    /// The checks also depend on these files and folders, whose paths start at the root.
    #[serde(default)]
    pub sources: Vec<PathBuf>,
    /// These components are unpacked for the program, and are no part of the image.
    #[serde(default, rename = "input")]
    pub inputs: Vec<Component>,
}
