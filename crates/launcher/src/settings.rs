//! The checkout's `.serena/project.yml` and `project.local.yml`. They come with the code, so they are not trusted:
//! only settings on an allow-list reach Serena.

use std::path::Path;

use serde_json::{Map, Value, json};
use yaml_rust2::{Yaml, YamlLoader};

use crate::{Refusal, Result};

/// Later files override earlier ones key by key, as in Serena.
const FILES: [&str; 2] = [".serena/project.yml", ".serena/project.local.yml"];
/// Serena has had three names for one setting. The first that a file has counts.
const LANGUAGE_KEYS: [&str; 3] = ["language_servers", "languages", "language"];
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
        for name in FILES.into_iter().filter(|name| project.join(name).is_file()) {
            let bytes =
                std::fs::read(project.join(name)).map_err(|error| Refusal::io("read", Path::new(name), &error))?;
            let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
            texts.push((name, text.ok_or_else(|| Refusal::new(format!("`{name}` is not UTF-8"), "save it as UTF-8"))?));
        }
        Self::merge(&texts)
    }

    /// From each file's name and text.
    pub fn merge(files: &[(&str, String)]) -> Result<Self> {
        let mut merged = std::collections::BTreeMap::new();
        for (name, text) in files {
            let mut entries = parse(name, text)?;
            let languages = LANGUAGE_KEYS.map(|key| entries.remove(key)).into_iter().flatten().next();
            entries.extend(languages.map(|value| (LANGUAGE_KEYS[0].to_owned(), value)));
            merged.extend(entries.into_iter().map(|(key, value)| (key, (*name, value))));
        }
        let mut settings = Self::default();
        for (key, (file, value)) in merged.into_iter().filter(|(_, (_, value))| !value.is_null()) {
            if key == LANGUAGE_KEYS[0] {
                let list = if value.is_string() { json!([value]) } else { checked(file, &key, value, Type::List)? };
                settings.languages =
                    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect();
            } else if let Some((_, kind)) = ALLOWED.iter().find(|(allowed, _)| *allowed == key) {
                settings.kept.insert(key.clone(), checked(file, &key, value, *kind)?);
            } else if !changes_nothing(&key, &value) {
                if key == "ls_specific_settings" {
                    refuse_other_servers(file, &value)?;
                }
                settings.notes.push(format!("`{key}` in `{file}` is ignored: {}", why_dropped(&key)));
            }
        }
        Ok(settings)
    }

    pub fn is_read_only(&self) -> bool {
        self.kept.get("read_only") == Some(&json!(true))
    }

    pub fn honours_gitignore(&self) -> bool {
        self.kept.get("ignore_all_files_in_gitignore") != Some(&json!(false))
    }

    /// Puts patterns in front of the project's own, which can then override them.
    pub fn ignore_first(&mut self, patterns: Vec<String>) {
        let own = self.kept.get("ignored_paths").and_then(Value::as_array).cloned().unwrap_or_default();
        self.kept.insert("ignored_paths".into(), patterns.into_iter().map(Value::from).chain(own).collect());
    }
}

fn parse(name: &str, text: &str) -> Result<Map<String, Value>> {
    let refuse = |what: String| Refusal::new(format!("`{name}` {what}"), "correct the file, or remove it");
    let text = text.trim_start_matches('\u{feff}');
    let tokens = yaml_rust2::scanner::Scanner::new(text.chars());
    if text.len() > MOST_BYTES
        || tokens.filter(|token| matches!(token.1, yaml_rust2::scanner::TokenType::Alias(_))).count() > MOST_ALIASES
    {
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
    // YAML reads a name such as `2024` as a number.
    let text = |value: &Value| value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string));
    let (accepted, expected) = match kind {
        Type::Text => (text(&value).map(Value::from), "a text"),
        Type::Flag => (value.as_bool().map(Value::from), "`true` or `false`"),
        Type::Number => (value.as_number().cloned().map(Value::from), "a number"),
        Type::List => {
            (value.as_array().and_then(|items| items.iter().map(text).collect::<Option<Value>>()), "a list of texts")
        }
    };
    accepted.ok_or_else(|| Refusal::new(format!("`{key}` in `{file}` is `{value}`"), format!("make it {expected}")))
}

/// Serena writes every setting into a new project.yml, and those that were never touched deserve no note.
fn changes_nothing(key: &str, value: &Value) -> bool {
    let defaults = [
        ("ls_workspace_folders", json!(["."])),
        ("language_backend", json!("LSP")),
        ("agent_interface", json!("REPL")),
    ];
    [json!(""), json!([]), json!({})].contains(value)
        || key == "activation_command_timeout"
        || defaults.iter().any(|(name, default)| *name == key && default == value)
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
        let mut set =
            settings.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()).map(|(key, _)| key);
        if let Some(key) =
            set.find(|key| ["ls_path", "ls_base_cmd"].contains(&key.as_str()) || key.ends_with("_version"))
        {
            return Err(Refusal::new(
                format!(
                    "`ls_specific_settings.{server}.{key}` in `{file}` asks for a language server that is not the image's"
                ),
                format!("remove it, or put `ls_specific_settings: {{}}` in `{}`", FILES[1]),
            ));
        }
    }
    Ok(())
}
