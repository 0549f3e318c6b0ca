//! What the launcher tells the plugin. The plugin's `launch.py` reads it, and both test against one fixture.

use std::path::Path;

use serde_json::{Value, json};

use crate::options::{Interface, Options};

pub struct Launch<'a> {
    pub workspace: &'a Path,
    pub project: &'a Path,
    pub options: &'a Options,
    /// The launcher's own command line, for running it again.
    pub launcher: Vec<String>,
    pub exclusions: Vec<&'a str>,
    pub phpactor_settings: Value,
}

impl Launch<'_> {
    /// Each is a line of a `.gitignore` that takes one tracked path back into the project.
    fn inclusions(&self) -> impl Iterator<Item = String> {
        let literally = |letter: char| if "\\*?[{ ".contains(letter) { format!("\\{letter}") } else { letter.into() };
        self.options.tracked.iter().filter_map(move |path| {
            let absolute = self.workspace.join(path);
            let inside = absolute.strip_prefix(self.project).ok()?.to_str()?;
            Some(format!("!/{}", inside.chars().map(literally).collect::<String>()))
        })
    }

    /// By hand, since deriving it would add a procedural macro's compile to every build of the image.
    pub fn to_json(&self) -> Value {
        let interface = match self.options.interface {
            Interface::Repl => "repl",
            Interface::Tools => "tools",
        };
        json!({
            "workspace": self.workspace.to_string_lossy(),
            "project": self.project.to_string_lossy(),
            "interface": interface,
            "request_timeout": self.options.request_timeout,
            "startup_timeout": self.options.startup_timeout,
            "write": self.options.write,
            "cache": self.options.cache,
            "host_workspace": self.options.host_workspace,
            "head_moved": self.options.head_moved,
            "max_reply_chars": self.options.max_reply_chars,
            "php_version": self.options.php_version,
            "launcher": self.launcher,
            "exclusions": self.inclusions().chain(self.exclusions.iter().map(|line| (*line).to_owned())).collect::<Vec<_>>(),
            "phpactor_settings": self.phpactor_settings,
        })
    }
}
