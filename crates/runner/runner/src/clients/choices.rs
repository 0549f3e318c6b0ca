//! What the user has chosen in an entry that is there already.

use report::{Error, Result};
use serde_json::Value;

use super::launch::with_folders;
use super::{Client, Launch, entry};

/// Once one of these is in the file, its value is the user's choice.
const PREFERENCES: [&str; 4] = ["alwaysLoad", "required", "default_tools_approval_mode", "startup_timeout_sec"];
/// These follow from the flags, unless the user has changed them.
const LIMITS: [&str; 3] = ["/timeout", "/tool_timeout_sec", "/tools/serena_repl/output_token_limit"];
/// Lists to which the user may have added.
const SHARED_LISTS: [&str; 2] = ["env_vars", "omit_tools_from"];
const ENVIRONMENT_KEYS: [&str; 2] = ["env", "environment"];
/// By these an entry names a server that is reached over HTTP.
const REMOTE_KEYS: [&str; 2] = ["url", "httpUrl"];

/// The client's entry, with the choices in the one that is `present`.
pub fn entry_respecting(present: &Value, client: Client, launch: &Launch, earlier: Option<Launch>) -> Result<Value> {
    if REMOTE_KEYS.iter().any(|key| present.get(key).is_some()) {
        return Err(Error::usage(format!("its entry `{}` is for a server at an address", launch.name))
            .hint("rename or remove that entry, then run the command again"));
    }
    let mut entry = entry::of(client, launch);
    for key in PREFERENCES {
        if let Some((ours, theirs)) = entry.get_mut(key).zip(present.get(key)) {
            *ours = theirs.clone();
        }
    }
    let as_installed = earlier.map(|earlier| entry::of(client, &earlier)).unwrap_or_default();
    for place in LIMITS {
        if let Some((ours, theirs)) = entry.pointer_mut(place).zip(present.pointer(place))
            && as_installed.pointer(place) != Some(theirs)
        {
            if theirs.as_f64() < ours.as_f64() {
                let key = place.rsplit('/').next().unwrap_or(place);
                eprintln!("note: your `{key}` of {theirs} stays, though these options can need {ours}");
            }
            *ours = theirs.clone();
        }
    }
    for key in SHARED_LISTS {
        if let Some((Value::Array(ours), Value::Array(theirs))) = entry.get_mut(key).zip(present.get(key)) {
            ours.retain(|item| !theirs.contains(item));
            ours.splice(..0, theirs.iter().cloned());
        }
    }
    for key in ENVIRONMENT_KEYS {
        if let Some((ours, theirs)) = entry.get_mut(key).zip(present.get(key)) {
            keep_variables(ours, theirs, launch);
        }
    }
    Ok(entry)
}

fn keep_variables(ours: &mut Value, theirs: &Value, launch: &Launch) {
    if let Some(search_path) = theirs["PATH"].as_str() {
        ours["PATH"] = with_folders(search_path, &launch.program_folders).into();
    }
    let engine_variables = launch.engine_variables.iter().map(|(name, _)| *name);
    for name in engine_variables.chain(launch.server_variables.keys().map(String::as_str)) {
        if let Some((ours, theirs)) = ours.get_mut(name).zip(theirs.get(name)) {
            *ours = theirs.clone();
        }
    }
}
