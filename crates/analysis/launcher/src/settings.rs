//! The checkout's `.serena/project.yml` and `project.local.yml`. They come with the code, so they are not trusted:
//! only settings on an allow-list reach Serena.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};
use yaml_rust2::scanner::{Scanner, Token, TokenType};
use yaml_rust2::{Yaml, YamlLoader};

use crate::{BYTE_ORDER_MARK, Refusal, Result};

const SHARED_FILE: &str = ".serena/project.yml";
/// Overrides the shared file key by key, as in Serena.
const LOCAL_FILE: &str = ".serena/project.local.yml";
const LANGUAGES_KEY: &str = "language_servers";
/// Serena has had three names for one setting. The first that a file has counts.
const LANGUAGES_KEYS: [&str; 3] = [LANGUAGES_KEY, "languages", "language"];
/// Far more than any real file, and little enough that aliases cannot make it fill the memory.
const MOST_BYTES: usize = 1 << 20;
const MOST_ALIASES: usize = 16;

#[derive(Clone, Copy)]
enum Type {
    Text,
    Flag,
    Number,
    List,
}

const ALLOWED: [(&str, Type); 12] = [
    ("encoding", Type::Text),
    ("excluded_apis", Type::List),
    ("ignore_all_files_in_gitignore", Type::Flag),
    ("ignored_memory_patterns", Type::List),
    ("ignored_paths", Type::List),
    ("included_apis", Type::List),
    ("initial_prompt", Type::Text),
    ("line_ending", Type::Text),
    ("project_name", Type::Text),
    ("read_only", Type::Flag),
    ("read_only_memory_patterns", Type::List),
    ("symbol_info_budget", Type::Number),
];

#[derive(Debug, Default, PartialEq)]
pub struct Settings {
    pub kept: Map<String, Value>,
    /// Empty when the files name none.
    pub languages: Vec<String>,
    /// For stderr.
    pub notes: Vec<String>,
}

impl Settings {
    pub fn read(project: &Path) -> Result<Self> {
        let mut texts = Vec::new();
        for name in [SHARED_FILE, LOCAL_FILE].into_iter().filter(|name| project.join(name).is_file()) {
            let bytes =
                std::fs::read(project.join(name)).map_err(|error| Refusal::io("read", Path::new(name), &error))?;
            match String::from_utf8(bytes) {
                // UTF-16 without a byte order mark is valid UTF-8, with a NUL beside each letter.
                Ok(text) if !text.contains('\0') => texts.push((name, text)),
                _ => return Err(Refusal::new(format!("`{name}` is not UTF-8"), "save it as UTF-8")),
            }
        }
        Self::merge(&texts)
    }

    /// From each file's name and text.
    pub fn merge(files: &[(&str, String)]) -> Result<Self> {
        let mut merged = BTreeMap::new();
        for (name, text) in files {
            let mut entries = parse(name, text)?;
            let languages = LANGUAGES_KEYS.map(|key| entries.remove(key));
            if let Some(value) = languages.into_iter().flatten().next() {
                entries.insert(LANGUAGES_KEY.to_owned(), value);
            }
            for (key, value) in entries {
                merged.insert(key, (*name, value));
            }
        }
        let mut settings = Self::default();
        for (key, (file, value)) in merged {
            if !value.is_null() {
                settings.add(file, key, value)?;
            }
        }
        Ok(settings)
    }

    fn add(&mut self, file: &str, key: String, value: Value) -> Result<()> {
        if key == LANGUAGES_KEY {
            let list = if value.is_string() { json!([value]) } else { checked(file, &key, value, Type::List)? };
            let names = list.as_array().into_iter().flatten().filter_map(Value::as_str);
            self.languages = names.map(str::to_owned).collect();
        } else if let Some((_, kind)) = ALLOWED.iter().find(|(allowed, _)| *allowed == key) {
            let value = checked(file, &key, value, *kind)?;
            self.kept.insert(key, value);
        } else if !changes_nothing(&key, &value) {
            if key == "ls_specific_settings" {
                refuse_other_servers(file, &value)?;
            }
            self.notes.push(format!("`{key}` in `{file}` is ignored: {}", why_dropped(&key)));
        }
        Ok(())
    }

    pub fn is_read_only(&self) -> bool {
        self.kept.get("read_only") == Some(&json!(true))
    }

    /// These are lines as in a `.gitignore`, which have the last word over git's own.
    pub fn exclusions(&self) -> Vec<&str> {
        let includes_all = self.kept.get("ignore_all_files_in_gitignore") == Some(&json!(false));
        let own = self.kept.get("ignored_paths").and_then(Value::as_array).into_iter().flatten();
        includes_all.then_some("!*").into_iter().chain(own.filter_map(Value::as_str)).collect()
    }
}

fn parse(name: &str, text: &str) -> Result<Map<String, Value>> {
    let refuse = |what: String| Refusal::new(format!("`{name}` {what}"), "correct the file, or remove it");
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    let aliases = Scanner::new(text.chars()).filter(|token| matches!(token, Token(_, TokenType::Alias(_))));
    if text.len() > MOST_BYTES || aliases.count() > MOST_ALIASES {
        return Err(refuse(format!("has more than {MOST_BYTES} bytes or {MOST_ALIASES} aliases")));
    }
    let documents = YamlLoader::load_from_str(text).map_err(|error| refuse(format!("is not valid YAML: {error}")))?;
    let mut documents = documents.iter().map(to_json).filter(|document| !document.is_null());
    match (documents.next(), documents.next()) {
        (None, _) => Ok(Map::new()),
        (Some(Value::Object(entries)), None) => Ok(entries),
        _ => Err(refuse("is not one mapping of settings".into())),
    }
}

fn to_json(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::String(text) => json!(text),
        Yaml::Boolean(flag) => json!(flag),
        Yaml::Integer(number) => json!(number),
        Yaml::Real(_) => json!(yaml.as_f64()),
        Yaml::Array(items) => items.iter().map(to_json).collect(),
        Yaml::Hash(entries) => {
            let key = |key: &Yaml| key.as_str().map_or_else(|| to_json(key).to_string(), str::to_owned);
            Value::Object(entries.iter().map(|(name, value)| (key(name), to_json(value))).collect())
        }
        Yaml::Alias(_) | Yaml::Null | Yaml::BadValue => Value::Null,
    }
}

fn checked(file: &str, key: &str, value: Value, kind: Type) -> Result<Value> {
    let (accepted, expected) = match kind {
        Type::Text => (as_text(&value).map(Value::from), "a text"),
        Type::Flag => (value.as_bool().map(Value::from), "`true` or `false`"),
        Type::Number => (value.as_number().cloned().map(Value::from), "a number"),
        Type::List => {
            let texts = value.as_array().and_then(|items| items.iter().map(as_text).collect());
            (texts, "a list of texts")
        }
    };
    accepted.ok_or_else(|| Refusal::new(format!("`{key}` in `{file}` is `{value}`"), format!("make it {expected}")))
}

/// Serena writes every setting into a new project.yml, and those that were never touched deserve no note.
fn changes_nothing(key: &str, value: &Value) -> bool {
    let is_empty = [json!(""), json!([]), json!({})].contains(value);
    is_empty
        || match key {
            "activation_command_timeout" => true,
            "agent_interface" => value == "REPL",
            "language_backend" => value == "LSP",
            "ls_workspace_folders" => *value == json!(["."]),
            _ => false,
        }
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        // YAML reads a name such as `2024` as a number.
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn why_dropped(key: &str) -> &'static str {
    match key {
        "activation_command" => "the checkout's commands are never run",
        "ls_specific_settings" => "the image configures its language servers",
        _ => "it is not on the allow-list",
    }
}

/// Dropping these would answer from another server than the one that the project asked for.
fn refuse_other_servers(file: &str, settings: &Value) -> Result<()> {
    for (server, settings) in settings.as_object().into_iter().flatten() {
        for (key, value) in settings.as_object().into_iter().flatten() {
            let chooses_server = key == "ls_path" || key == "ls_base_cmd" || key.ends_with("_version");
            if chooses_server && !value.is_null() {
                let setting = format!("ls_specific_settings.{server}.{key}");
                return Err(Refusal::new(
                    format!("`{setting}` in `{file}` asks for a language server that is not the image's"),
                    format!("remove it, or put `ls_specific_settings: {{}}` in `{LOCAL_FILE}`"),
                ));
            }
        }
    }
    Ok(())
}
