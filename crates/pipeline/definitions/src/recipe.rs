//! A `recipe` builds a Python, Node or Rust server with Dockerfiles that the program carries. It stands for several
//! components, so that images share the layers of the system and of the runtime, and a change of code rebuilds one.

use report::{Error, Result};
use serde::Deserialize;

use crate::{Component, Definition, Roles};

/// Each value names a lock.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    system: String,
    python: Option<String>,
    node: Option<String>,
    rust: Option<String>,
    /// The server's packages compile with these Debian packages, which stay out of the image.
    compiler: Option<String>,
    /// The server is a registry's package.
    server: Option<String>,
    /// The server is built from a folder.
    project: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RecipeLayer {
    System,
    Python,
    PythonServer,
    PythonDependencies,
    PythonProject,
    Node,
    NodeServer,
    NodeDependencies,
    NodeProject,
    RustProject,
    /// This layer holds the program of a check's service.
    Service,
}

/// The conda packages bring the certificates, which Debian's would make only in an install script.
const PYTHON_ENV: [(&str, &str); 3] = [
    ("PATH", "/opt/server/bin:/usr/bin"),
    ("SSL_CERT_FILE", "/opt/python/ssl/cacert.pem"),
    ("GIT_SSL_CAINFO", "/opt/python/ssl/cacert.pem"),
];
const NODE_ENV: [(&str, &str); 4] = [
    ("PATH", "/opt/server/node_modules/.bin:/opt/node/bin:/usr/bin"),
    ("SSL_CERT_FILE", "/opt/node/ssl/cacert.pem"),
    ("GIT_SSL_CAINFO", "/opt/node/ssl/cacert.pem"),
    ("NODE_ENV", "production"),
];
const RUST_ENV: [(&str, &str); 1] = [("PATH", "/usr/local/bin:/usr/bin")];
/// `/tmp` is the one folder of the sandbox that takes writes.
const COMMON_ENV: [(&str, &str); 2] = [("HOME", "/tmp"), ("LANG", "C.UTF-8")];
/// The program carries this lock, for a root that has none.
const PYTHON_INSTALLER: (&str, &str) = ("installer", "uv");
pub(crate) const USER: &str = "1000:1000";

impl Definition {
    /// Puts the recipe's components before the definition's own, and its settings where that has none.
    pub(crate) fn apply_recipe(&mut self) -> Result<()> {
        let Some(recipe) = &self.recipe else { return Ok(()) };
        if self.parent.is_some() || self.builder {
            return Err(Error::usage("a `recipe` brings its own system, so it takes no `parent` and is no `builder`")
                .hint("remove one of them"));
        }
        self.components.splice(0..0, recipe.components()?);
        self.config.user.get_or_insert_with(|| USER.to_owned());
        for (name, value) in recipe.env().iter().chain(&COMMON_ENV) {
            self.config.env.entry((*name).to_owned()).or_insert_with(|| (*value).to_owned());
        }
        // Two images of one package would otherwise have one digest, which can have only one record.
        self.config.labels.entry("org.opencontainers.image.title".to_owned()).or_insert_with(|| self.name.to_string());
        self.server.get_or_insert_default();
        Ok(())
    }
}

impl Recipe {
    fn env(&self) -> &'static [(&'static str, &'static str)] {
        match (&self.python, &self.node) {
            (Some(_), _) => &PYTHON_ENV,
            (_, Some(_)) => &NODE_ENV,
            _ => &RUST_ENV,
        }
    }

    fn components(&self) -> Result<Vec<Component>> {
        use RecipeLayer::*;
        let invalid = |message: &str, hint: &str| Err(Error::usage(message).hint(hint));
        let (server, is_project) = match (&self.server, &self.project) {
            (Some(lock), None) => (lock, false),
            (None, Some(lock)) => (lock, true),
            _ => return invalid("a `recipe` has one server", "give it either `server` or `project`"),
        };
        let (runtime, runtime_layer, dependencies_layer, server_layer) = match (&self.python, &self.node, &self.rust) {
            (Some(lock), None, None) if is_project => (lock, Some(Python), Some(PythonDependencies), PythonProject),
            (Some(lock), None, None) => (lock, Some(Python), None, PythonServer),
            (None, Some(lock), None) if is_project => (lock, Some(Node), Some(NodeDependencies), NodeProject),
            (None, Some(lock), None) => (lock, Some(Node), None, NodeServer),
            (None, None, Some(lock)) if is_project && self.compiler.is_some() => (lock, None, None, RustProject),
            (None, None, Some(_)) => {
                return invalid("a `recipe` with `rust` builds a folder", "give it a `project` and a `compiler`");
            }
            _ => return invalid("a `recipe` has one runtime", "give it one of `python`, `node` and `rust`"),
        };
        let system = ("system", self.system.as_str());
        let runtime = ("runtime", runtime.as_str());
        let server = ("server", server.as_str());
        let mut tools = vec![runtime, system];
        tools.extend(self.python.is_some().then_some(PYTHON_INSTALLER));
        tools.extend(self.compiler.as_deref().map(|lock| ("compiler", lock)));
        let dependencies = |layer| Component { name: "dependencies".into(), ..component(layer, server, &tools) };
        let components = [
            Some(component(System, system, &[])),
            runtime_layer.map(|layer| component(layer, runtime, &[system])),
            dependencies_layer.map(dependencies),
            Some(component(server_layer, server, &tools)),
        ];
        Ok(components.into_iter().flatten().collect())
    }
}

/// A component is named after the role of the lock that it installs.
pub(crate) fn component(layer: RecipeLayer, installs: (&str, &str), tools: &[(&str, &str)]) -> Component {
    Component {
        name: installs.0.to_owned(),
        folder: None,
        base: None,
        installs: Roles::of(&[installs]),
        tools: Roles::of(tools),
        workspace_crate: None,
        platforms: None,
        cross: false,
        recipe_layer: Some(layer),
    }
}
