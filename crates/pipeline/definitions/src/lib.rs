//! `images/*/image.toml`: what an image is made of, and what it must show. docs/shipping/images.md is the reference.

mod all;
mod check;
mod extends;
mod merge;
mod recipe;
mod roles;
mod server;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::all::Definitions;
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
