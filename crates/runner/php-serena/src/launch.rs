//! How a client starts `php-serena run`.

use std::time::Duration;

use report::Result;
use runner::clients::{Client, Launch, Project, entry};
use serde_json::{Map, Value, json};

use crate::image;
use crate::settings::{Interface, Settings};

const SERVER_NAME: &str = "php-serena";

pub struct Setup {
    pub client: Client,
    pub settings: Settings,
    pub interface: Interface,
    /// Otherwise the entry follows the worktree that the client is in.
    pub names_workspace: bool,
}

impl Setup {
    pub fn launch(&self) -> Result<Launch> {
        let Self { settings, .. } = self;
        if let (engine, Some(id)) = settings.image.search()? {
            image::check_interface(&settings.image, &engine, &id)?;
        }
        let workspace = &settings.workspace.folder;
        let mut launch = Launch::new(SERVER_NAME, &settings.image, workspace)?;
        if self.names_workspace {
            launch.folder = Project::Named(workspace.to_string_lossy().into_owned());
        }
        launch.flags.extend(self.flags());
        // The first call waits for the index, and then runs.
        launch.longest_call = Some(settings.timeouts().startup + settings.timeouts().request);
        launch.own_keys = self.own_keys(settings.max_reply_chars);
        entry::check_literal(self.client, &launch)?;
        Ok(launch)
    }

    /// `launch`, with the limits that the flags of the `present` entry give.
    pub fn earlier_launch(&self, present: &Value, launch: &Launch) -> Option<Launch> {
        let number = |flag: &str| entry::value_of(present, flag)?.parse::<u32>().ok();
        let seconds = u64::from(number("--startup-timeout")?) + u64::from(number("--request-timeout")?);
        Some(Launch {
            longest_call: Some(Duration::from_secs(seconds)),
            own_keys: self.own_keys(number("--max-reply-chars").unwrap_or(self.settings.max_reply_chars)),
            ..launch.clone()
        })
    }

    /// They give these settings, whatever the defaults of a later version are.
    fn flags(&self) -> Vec<String> {
        let Self { settings, .. } = self;
        let mut flags = settings.launcher_arguments();
        flags.extend(settings.limits.flags());
        flags.extend(settings.cache.iter().map(|scope| format!("--cache-dir={}", scope.root().display())));
        flags.extend(settings.exposed.iter().map(|path| format!("--expose={}", path.display())));
        flags.extend(settings.relabel.then(|| "--relabel".to_owned()));
        flags.extend(settings.is_offline.then(|| "--offline".to_owned()));
        flags.push(self.interface.argument());
        flags.push(format!("--max-reply-chars={}", settings.max_reply_chars));
        flags
    }

    fn own_keys(&self, max_reply_chars: u32) -> Map<String, Value> {
        let mut keys = Map::new();
        if self.client == Client::ClaudeCode {
            // Without it, the model sees the tools only after a search.
            keys.insert("alwaysLoad".into(), true.into());
        }
        if self.client == Client::Codex && self.settings.is_writable() {
            // `codex exec` has nobody to ask, and would refuse every cell.
            keys.insert("default_tools_approval_mode".into(), "approve".into());
        }
        if self.client == Client::Codex && self.interface == Interface::Repl && max_reply_chars > 0 {
            // Codex cuts the middle out of a long reply. It counts four bytes as a token, and no character has more.
            keys.insert("tools".into(), json!({ "serena_repl": { "output_token_limit": max_reply_chars } }));
        }
        keys
    }
}
