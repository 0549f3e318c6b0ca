//! What the user has chosen in an entry that is there already.

use std::time::Duration;

use report::{Error, Result};
use serde_json::Value;

use super::launch::with_folders;
use super::{Client, Launch, SERVER_NAME, entry};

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
pub fn entry_respecting(present: &Value, client: Client, launch: &Launch) -> Result<Value> {
    if REMOTE_KEYS.iter().any(|key| present.get(key).is_some()) {
        return Err(Error::usage(format!("its entry `{SERVER_NAME}` is for a server at an address"))
            .hint("rename or remove that entry, then run the command again"));
    }
    let mut entry = entry::of(client, launch);
    for key in PREFERENCES {
        if let Some((ours, theirs)) = entry.get_mut(key).zip(present.get(key)) {
            *ours = theirs.clone();
        }
    }
    let as_installed = earlier_launch(present, launch).map(|earlier| entry::of(client, &earlier)).unwrap_or_default();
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
    for (name, _) in &launch.engine_variables {
        if let Some((ours, theirs)) = ours.get_mut(name).zip(theirs.get(name)) {
            *ours = theirs.clone();
        }
    }
}

/// `launch`, with the limits that the flags of `present` give.
fn earlier_launch(present: &Value, launch: &Launch) -> Option<Launch> {
    let words = present["args"].as_array().or(present["command"].as_array())?;
    let number = |flag: &str| words.iter().find_map(|word| word.as_str()?.strip_prefix(flag)?.parse::<u32>().ok());
    let seconds = u64::from(number("--startup-timeout=")?) + u64::from(number("--request-timeout=")?);
    Some(Launch {
        longest_call: Duration::from_secs(seconds),
        max_reply_chars: number("--max-reply-chars=").unwrap_or(launch.max_reply_chars),
        ..launch.clone()
    })
}
