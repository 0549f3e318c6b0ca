//! A `recipe` puts a server on a Python or a Node runtime, with Dockerfiles that the program carries. It stands for
//! three components, so that images share the layers of the system and of the runtime.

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
    server: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RecipeLayer {
    System,
    Python,
    PythonServer,
    Node,
    NodeServer,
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
/// `/tmp` is the one folder of the sandbox that takes writes.
const COMMON_ENV: [(&str, &str); 2] = [("HOME", "/tmp"), ("LANG", "C.UTF-8")];
/// The program carries this lock, for a root that has none.
const PYTHON_INSTALLER: (&str, &str) = ("installer", "uv");
const USER: &str = "1000:1000";

impl Definition {
    /// Puts the recipe's components before the definition's own, and its settings where that has none.
    pub(crate) fn apply_recipe(&mut self) -> Result<()> {
        let Some(Recipe { system, python, node, server }) = &self.recipe else { return Ok(()) };
        if self.parent.is_some() || self.builder {
            return Err(Error::usage("a `recipe` brings its own system, so it takes no `parent` and is no `builder`")
                .hint("remove one of them"));
        }
        let (runtime, runtime_layer, server_layer, env) = match (python, node) {
            (Some(lock), None) => (lock, RecipeLayer::Python, RecipeLayer::PythonServer, PYTHON_ENV.as_slice()),
            (None, Some(lock)) => (lock, RecipeLayer::Node, RecipeLayer::NodeServer, NODE_ENV.as_slice()),
            _ => return Err(Error::usage("a `recipe` has one runtime").hint("give it either `python` or `node`")),
        };
        let system = ("system", system.as_str());
        let runtime = ("runtime", runtime.as_str());
        let mut server_tools = vec![runtime, system];
        server_tools.extend(python.is_some().then_some(PYTHON_INSTALLER));
        let components = [
            component(RecipeLayer::System, system, &[]),
            component(runtime_layer, runtime, &[system]),
            component(server_layer, ("server", server), &server_tools),
        ];
        self.components.splice(0..0, components);
        self.config.user.get_or_insert_with(|| USER.to_owned());
        for (name, value) in env.iter().chain(&COMMON_ENV) {
            self.config.env.entry((*name).to_owned()).or_insert_with(|| (*value).to_owned());
        }
        // Two images of one package would otherwise have one digest, which can have only one record.
        self.config.labels.entry("org.opencontainers.image.title".to_owned()).or_insert_with(|| self.name.to_string());
        self.server.get_or_insert_default();
        Ok(())
    }
}

/// A component is named after the role of the lock that it installs.
fn component(layer: RecipeLayer, installs: (&str, &str), tools: &[(&str, &str)]) -> Component {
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
