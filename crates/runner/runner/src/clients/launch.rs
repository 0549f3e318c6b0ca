//! How a server is started, whichever client does it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use catalog::Variable;
use report::Result;
use serde_json::{Map, Value};

use crate::source::{STATE_VARIABLE, configured_state};
use crate::{Source, Wanted, sandbox};

const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// Podman sets up a network with `iptables` or `nft`.
const NETWORK_FOLDERS: [&str; 2] = ["/usr/sbin", "/sbin"];
/// What the refresh of a catalog may need.
const REFRESH_VARIABLES: [&str; 5] = ["HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE"];

#[derive(Clone)]
pub struct Launch {
    /// The entry's key in the client's settings.
    pub name: String,
    pub program: String,
    /// The words before the folder.
    pub command: Vec<String>,
    pub folder: Project,
    pub flags: Vec<String>,
    /// Folders, which every entry spells out.
    pub fixed_variables: BTreeMap<&'static str, String>,
    /// Those of the engine and of git, which the `PATH` must have.
    pub program_folders: Vec<String>,
    /// What the engine may need of the user's environment, each with its value here if it has one.
    pub engine_variables: Vec<(&'static str, Option<String>)>,
    /// No entry ever has their values.
    pub server_variables: BTreeMap<String, Variable>,
    /// Without one, the client's own timeout holds.
    pub longest_call: Option<Duration>,
    /// What else this server's entry has in this client.
    pub own_keys: Map<String, Value>,
    /// The catalog's address has a query. That can be a signature, and `run` needs it to find the copy.
    pub may_hold_secret: bool,
}

/// The folder that the server works on.
#[derive(Clone)]
pub enum Project {
    Unneeded,
    /// Wherever the client is.
    Open,
    Named(String),
}

impl Launch {
    /// It pins the release, the engine and the catalog. `workspace` is where the client's file lies.
    pub fn new(name: &str, wanted: &Wanted, workspace: &Path) -> Result<Self> {
        let (engine, _) = wanted.search()?;
        let git = sandbox::git_outside(workspace);
        let mut program_folders: Vec<String> =
            [&engine.program].into_iter().chain(&git).map(|path| folder_of(path)).collect();
        if wanted.entry.as_ref().and_then(|entry| entry.server.as_ref()).is_some_and(|server| server.network) {
            program_folders.extend(NETWORK_FOLDERS.map(str::to_owned));
        }
        // A client that starts from the desktop has a shorter `PATH` than a shell.
        let search_path = with_folders(&format!("{}:{SYSTEM_PATH}", folder_of(&engine.program)), &program_folders);
        let mut fixed_variables = BTreeMap::from([("PATH", search_path)]);
        if let Some(folder) = configured_state() {
            fixed_variables.insert(STATE_VARIABLE, text_of(&folder));
        }
        let with_value = |name: &&'static str| (*name, std::env::var(name).ok().filter(|value| !value.is_empty()));
        let source = &wanted.choice.source;
        let mut flags = vec![format!("--image={wanted}"), format!("--engine={}", engine.kind)];
        flags.extend(source.argument().map(|catalog| format!("--catalog={catalog}")));
        let mut engine_variables: Vec<_> = engine.kind.variables().iter().map(with_value).collect();
        if matches!(source, Source::Address(_)) {
            // With no value, they are named only to the client that would drop them.
            engine_variables.extend(REFRESH_VARIABLES.map(|name| (name, None)));
        }
        Ok(Self {
            name: name.to_owned(),
            program: text_of(&std::env::current_exe()?),
            command: vec!["run".to_owned()],
            folder: Project::Open,
            flags,
            fixed_variables,
            program_folders,
            engine_variables,
            server_variables: BTreeMap::new(),
            longest_call: None,
            own_keys: Map::new(),
            may_hold_secret: source.has_query(),
        })
    }
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn folder_of(program: &Path) -> String {
    text_of(program.parent().unwrap_or(Path::new("/")))
}

/// With each of `folders` that it lacks at its end.
pub fn with_folders(search_path: &str, folders: &[String]) -> String {
    let mut parts: Vec<&str> = search_path.split_terminator(':').collect();
    for folder in folders {
        if !parts.contains(&folder.as_str()) {
            parts.push(folder);
        }
    }
    parts.join(":")
}
