//! A `[server]` says that an image is a stdio MCP server, and what it needs of whoever runs it.

use std::collections::{BTreeMap, BTreeSet};

use report::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// By this label the official MCP registry sees who may list an image.
const NAME_LABEL: &str = "io.modelcontextprotocol.server.name";
/// The official MCP registry sets these limits, in characters.
pub const LONGEST_DESCRIPTION: usize = 100;
const LONGEST_NAME: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Server {
    /// Its name in the official MCP registry, such as `io.github.acme/git`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Whether its users give it a network. Its checks never have one.
    pub network: bool,
    #[serde(rename = "mount", skip_serializing_if = "Vec::is_empty")]
    pub mounts: Vec<Mount>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Variable>,
}

/// A folder of the host.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mount {
    /// Where the server sees it.
    pub target: String,
    #[serde(default)]
    pub writable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// An environment variable that is handed on from the client.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Variable {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub required: bool,
    pub secret: bool,
}

impl Server {
    pub const NEEDS_LABEL: &str = "php-serena.server";

    /// It gives a server the variable `name` in place of the user's own, which can steer the engine as `DOCKER_HOST` does.
    pub fn own_variable(name: &str) -> String {
        format!("MCP_SERVER_{name}")
    }

    /// A digest has one record, so other needs must give another digest.
    pub fn labels(&self) -> impl Iterator<Item = (String, String)> {
        let needs = serde_json::to_string(self).expect("it is made of texts, lists and maps with text keys");
        let name = self.name.clone().map(|name| (NAME_LABEL.to_owned(), name));
        [(Self::NEEDS_LABEL.to_owned(), needs)].into_iter().chain(name)
    }

    /// Whether it asks its users for something beyond what is `given`: the network, a folder, writing to one, a secret,
    /// or a variable without which it does not start.
    pub fn asks_for_more_than(&self, given: &Self) -> bool {
        let has_new_mount = self.mounts.iter().any(|mount| {
            !given.mounts.iter().any(|known| known.target == mount.target && (known.writable || !mount.writable))
        });
        let has_new_variable = self.variables.iter().any(|(name, variable)| {
            let Variable { secret, required, .. } = given.variables.get(name).cloned().unwrap_or_default();
            (variable.secret && !secret) || (variable.required && !required)
        });
        (self.network && !given.network) || has_new_mount || has_new_variable
    }

    /// The same, or it is handed a variable that `given` is not, or as a plain one what was a secret.
    pub fn gets_more_than(&self, given: &Self) -> bool {
        let is_new = |(name, variable): (&String, &Variable)| {
            given.variables.get(name).is_none_or(|known| known.secret && !variable.secret)
        };
        self.asks_for_more_than(given) || self.variables.iter().any(is_new)
    }

    pub fn validate(&self) -> Result<()> {
        if let Some(name) = self.name.as_deref().filter(|name| !is_registry_name(name)) {
            return Err(Error::usage(format!("`{name}` is not a name for the MCP registry"))
                .hint("write a reversed domain and a name, such as `io.github.acme/git`"));
        }
        let length = self.description.as_ref().map(|description| description.chars().count());
        if let Some(length) = length.filter(|length| !(1..=LONGEST_DESCRIPTION).contains(length)) {
            return Err(Error::usage(format!("the server's description has {length} characters"))
                .hint(format!("the MCP registry takes 1 to {LONGEST_DESCRIPTION}")));
        }
        self.variables.keys().try_for_each(|name| check_variable_name(name))?;
        let mut taken: BTreeSet<String> = self.variables.keys().cloned().collect();
        for mount in &self.mounts {
            mount.validate()?;
            if !taken.insert(mount.variable()) {
                let Mount { target, .. } = mount;
                return Err(Error::usage(format!(
                    "the variable `{}` of the mount `{target}` is taken",
                    mount.variable()
                ))
                .hint("give the mount another target"));
            }
        }
        Ok(())
    }
}

impl Mount {
    /// A variable names the host's folder: `MOUNT_SRV_DATA` for `/srv/data`.
    pub fn variable(&self) -> String {
        let letters = self.target.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' });
        format!("MOUNT{}", letters.collect::<String>())
    }

    /// The target stands in engines' options and in a shell's line, so it has no sign that either would read.
    fn validate(&self) -> Result<()> {
        let is_plain = |part: &str| !matches!(part, "" | "." | "..") && is_made_of(part, "._-");
        let target = &self.target;
        if !target.strip_prefix('/').is_some_and(|path| path.split('/').all(is_plain)) {
            return Err(Error::usage(format!("`{target}` cannot be the target of a mount"))
                .hint("give an absolute path of letters, digits, `.`, `_` and `-`, such as `/workspace`"));
        }
        if ["/bin", "/etc", "/lib", "/lib64", "/opt", "/opt/server", "/usr"].contains(&target.as_str()) {
            return Err(Error::usage(format!("a mount at `{target}` would hide the image's own files"))
                .hint("choose another target, such as `/workspace`"));
        }
        let top = target.split('/').nth(1).unwrap_or_default();
        if ["dev", "proc", "sys", "tmp"].contains(&top) {
            return Err(Error::usage(format!("`{target}` is in `/{top}`, which the sandbox mounts itself"))
                .hint("choose another target, such as `/workspace`"));
        }
        Ok(())
    }
}

pub fn check_variable_name(name: &str) -> Result<()> {
    if is_made_of(name, "_") && !name.starts_with(|c: char| c.is_ascii_digit()) {
        return Ok(());
    }
    Err(Error::usage(format!("`{name}` is not the name of a variable")).hint("use letters, digits and `_`"))
}

fn is_registry_name(name: &str) -> bool {
    let Some((namespace, own)) = name.split_once('/') else { return false };
    name.len() <= LONGEST_NAME && is_made_of(namespace, ".-") && is_made_of(own, "._-")
}

/// The text must not be empty, and may have letters, digits and `signs`.
fn is_made_of(text: &str, signs: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}
