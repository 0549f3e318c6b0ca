//! Writes Serena's configuration, and a copy of the project's memories, to a folder that ends with the container.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::options::{Interface, Memories, Options};
use crate::settings::Settings;
use crate::{Refusal, Result};

/// Off in stock Serena, and the only ways to see errors and to recover from a dead server.
const EXTRA_APIS: [&str; 3] =
    ["lsp.restart_language_server", "lsp.get_diagnostics_for_file", "lsp.get_diagnostics_for_symbol"];

/// Python's `logging.ERROR`.
const ERRORS_ONLY: u8 = 40;

const TIMEOUT_MARGIN_SECONDS: u64 = 10;

pub fn write(state: &Path, project: &Path, settings: &Settings, options: &Options) -> Result<()> {
    let data = state.join("project");
    // JSON is YAML. Without a project.yml here, Serena would fall back to the checkout's own.
    put(&state.join("serena/serena_config.yml"), global_config(&data, options).to_string().as_bytes())?;
    put(&data.join("project.yml"), project_config(project, settings, options).to_string().as_bytes())?;
    put(&state.join("home/.config/phpantom_lsp/.phpantom.toml"), phpantom_config(options).as_bytes())?;

    let in_checkout = project.join(".serena/memories");
    let in_state = data.join("memories");
    match options.memories {
        Memories::Session => copy_memories(&in_checkout, &in_state),
        Memories::Project => fs::create_dir_all(&in_checkout)
            .and_then(|()| std::os::unix::fs::symlink(&in_checkout, in_state))
            .map_err(|error| Refusal::io("create", &in_checkout, &error)),
    }
}

/// `data` stands in for the project's `.serena` folder.
fn global_config(data: &Path, options: &Options) -> Value {
    let interface = match options.interface {
        Interface::Repl => "REPL",
        Interface::Tools => "tools",
    };
    let longest_call = u64::from(options.request_timeout) + u64::from(options.startup_timeout);
    json!({
        "projects": [],
        "trusted_project_path_patterns": [],
        "project_serena_folder_location": data.to_string_lossy(),
        "agent_interface": interface,
        "log_level": ERRORS_ONLY,
        "language_backend": "LSP",
        // Serena's `editing` mode tells the agent to trust a refactoring and to skip the tests.
        "base_modes": ["interactive"],
        "web_dashboard": false,
        "gui_log_window": false,
        "token_count_estimator": "CHAR_COUNT",
        // The plugin pages a long reply. Serena would put a summary in its place, for the shell client too.
        "default_max_tool_answer_chars": i32::MAX,
        "included_apis": EXTRA_APIS,
        "included_optional_tools": EXTRA_APIS.map(|api| api.trim_start_matches("lsp.")),
        // The plugin times the cells. This is for what it runs outside one, and must never end first.
        "tool_timeout": longest_call + TIMEOUT_MARGIN_SECONDS,
    })
}

fn project_config(project: &Path, settings: &Settings, options: &Options) -> Value {
    let folder_name = project.file_name().unwrap_or_default().to_string_lossy();
    let mut config = settings.kept.clone();
    // The analyser says which files are the project's, so Serena need not read any rule.
    config.remove("ignored_paths");
    config.insert("ignore_all_files_in_gitignore".into(), json!(false));
    config.entry("project_name").or_insert(json!(folder_name));
    config.insert("language_servers".into(), json!(settings.languages));
    config.insert("read_only".into(), json!(!options.write || settings.is_read_only()));
    Value::Object(config)
}

fn phpantom_config(options: &Options) -> String {
    // The analyser finds references, so PHPantom need not parse every file before the first answer.
    let mut config = "[indexing]\nstrategy = \"self\"\n".to_owned();
    if let Some(version) = &options.php_version {
        config += &format!("[php]\nversion = \"{version}\"\n");
    }
    config
}

/// Links are left out: they could lead anywhere.
fn copy_memories(from: &Path, to: &Path) -> Result<()> {
    let Ok(metadata) = from.symlink_metadata() else { return Ok(()) };
    let unreadable = |error| Refusal::io("read", from, &error);
    if metadata.is_file() {
        put(to, &fs::read(from).map_err(unreadable)?)?;
    } else if metadata.is_dir() {
        for entry in fs::read_dir(from).map_err(unreadable)? {
            let name = entry.map_err(unreadable)?.file_name();
            copy_memories(&from.join(&name), &to.join(name))?;
        }
    }
    Ok(())
}

fn put(path: &Path, content: &[u8]) -> Result<()> {
    fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, content)).map_err(|error| {
        Refusal::new(format!("cannot write `{}`: {error}", path.display()), "give the container a writable `/tmp`")
    })
}
