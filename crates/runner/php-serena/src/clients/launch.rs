//! How the server is started, whichever client does it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use engine::Engine;
use report::Result;
use store::web::without_login;

use crate::image::{STATE_VARIABLE, configured_state};
use crate::sandbox;
use crate::settings::{Access, Interface, Settings};

const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

#[derive(Clone)]
pub struct Launch {
    pub program: String,
    /// Only one that the user named. Otherwise the entry follows the worktree that the client is in.
    pub workspace: Option<String>,
    /// Of `run`.
    pub flags: Vec<String>,
    /// Folders, which every entry spells out.
    pub fixed_variables: BTreeMap<&'static str, String>,
    /// Those of the engine and of git, which the `PATH` must have.
    pub program_folders: Vec<String>,
    /// What the engine may need of the user's environment, each with its value here if it has one.
    pub engine_variables: Vec<(&'static str, Option<String>)>,
    pub access: Access,
    pub interface: Interface,
    pub max_reply_chars: u32,
    /// The first call waits for the index, and then runs.
    pub longest_call: Duration,
    /// The catalog's address has a query. That can be a signature, and `run` needs it to find the copy.
    pub may_hold_secret: bool,
}

impl Launch {
    pub fn of(settings: &Settings, interface: Interface, names_workspace: bool) -> Result<Self> {
        let (engine, _) = settings.image.search()?;
        let git = sandbox::git_outside(&settings.workspace.folder);
        let program_folders: Vec<String> =
            [&engine.program].into_iter().chain(&git).map(|path| folder_of(path)).collect();
        // A client that starts from the desktop has a shorter `PATH` than a shell.
        let search_path = with_folders(&format!("{}:{SYSTEM_PATH}", folder_of(&engine.program)), &program_folders);
        let mut fixed_variables = BTreeMap::from([("PATH", search_path)]);
        if let Some(folder) = configured_state() {
            fixed_variables.insert(STATE_VARIABLE, text_of(&folder));
        }
        let with_value = |name: &&'static str| (*name, std::env::var(name).ok().filter(|value| !value.is_empty()));
        let catalog = settings.image.catalog.as_deref().map(catalog_name);
        let timeouts = settings.timeouts();
        Ok(Self {
            program: text_of(&std::env::current_exe()?),
            workspace: names_workspace.then(|| text_of(&settings.workspace.folder)),
            flags: run_flags(settings, &engine, catalog.as_deref(), interface),
            fixed_variables,
            program_folders,
            engine_variables: engine.kind.variables().iter().map(with_value).collect(),
            access: settings.access,
            interface,
            max_reply_chars: settings.max_reply_chars,
            longest_call: timeouts.startup + timeouts.request,
            may_hold_secret: catalog.is_some_and(|name| is_address(&name) && name.contains('?')),
        })
    }
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn is_address(catalog: &str) -> bool {
    catalog.contains("://")
}

/// Only `pull` needs an address's login.
fn catalog_name(catalog: &Path) -> String {
    let name = text_of(catalog);
    if is_address(&name) { without_login(&name) } else { name }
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

/// The flags that give these settings, whatever the defaults of a later version are.
fn run_flags(settings: &Settings, engine: &Engine, catalog: Option<&str>, interface: Interface) -> Vec<String> {
    let mut flags = vec![format!("--image={}", settings.image), format!("--engine={}", engine.kind)];
    if let Some(catalog) = catalog {
        flags.push(format!("--catalog={catalog}"));
    }
    flags.extend(settings.launcher_arguments());
    flags.push(format!("--memory={}", settings.memory_limit.unwrap_or(0)));
    flags.push(format!("--pids-limit={}", settings.pids_limit.unwrap_or(0)));
    if let Some(scope) = &settings.cache {
        flags.push(format!("--cache-dir={}", scope.root().display()));
    }
    flags.extend(settings.exposed.iter().map(|path| format!("--expose={}", path.display())));
    if settings.relabel {
        flags.push("--relabel".to_owned());
    }
    flags.push(interface.argument());
    flags.push(format!("--max-reply-chars={}", settings.max_reply_chars));
    flags
}
