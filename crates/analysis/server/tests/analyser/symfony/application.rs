//! A small application with no `vendor/`, to which each test adds its own files.

use serde_json::{Value, json};

const STOCK_FILES: [(&str, &str); 6] = [
    ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#),
    ("config/bundles.php", "<?php return [];"),
    ("config/routes.yaml", "controllers: { resource: ../src/, type: attribute }"),
    ("config/services.yaml", "services:\n  _defaults: { autoconfigure: true }\n  App\\: { resource: ../src/ }"),
    ("src/.gitignore", ""),
    ("templates/base.html.twig", ""),
];
/// Stands before each source of `src/` that has no opening tag, on its first line.
const PHP_HEADER: &str = r"<?php namespace App; use Symfony\Component\Routing\Attribute\Route; ";

pub struct Application(tempfile::TempDir);

impl Application {
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::of(&[&STOCK_FILES, files].concat())
    }

    /// Without the stock files.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let application = Self(tempfile::tempdir().unwrap());
        for (name, content) in files {
            application.write(name, content);
        }
        application
    }

    pub fn write(&self, name: &str, content: &str) {
        let path = self.0.path().join(name);
        let header = if name.ends_with(".php") && !content.starts_with("<?php") { PHP_HEADER } else { "" };
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, format!("{header}{content}")).unwrap();
    }

    pub fn root(&self) -> &std::path::Path {
        self.0.path()
    }

    pub fn remove(&self, name: &str) {
        std::fs::remove_file(self.0.path().join(name)).unwrap();
    }

    /// A line for each entry of one list of the answer.
    pub fn ask(&self, list: &str, question: Value) -> Vec<String> {
        let request = question;
        let answer = crate::ask_once(self.0.path(), &request);
        assert_eq!(answer["unparsable"], json!([]));
        answer[list].as_array().unwrap().iter().map(line_of).collect()
    }

    pub fn list(&self, query: &str) -> Vec<String> {
        self.ask("results", crate::listing_or_check(query))
    }

    pub fn check(&self) -> Vec<String> {
        self.list("check")
    }

    pub fn usages(&self, symbol: &str, path: &str) -> Vec<String> {
        self.ask("results", json!({ "query": "usages", "name_path": symbol, "file": path }))
    }
}

pub const NOTHING: [&str; 0] = [];

/// The place, then each text, and the name of each flag.
fn line_of(row: &Value) -> String {
    let mut words = vec![format!("{}:{}", row["file"].as_str().unwrap(), row["line"])];
    for (key, value) in row.as_object().unwrap() {
        match value {
            Value::String(text) if key != "file" => words.push(text.clone()),
            Value::Bool(true) => words.push(key.clone()),
            _ => {}
        }
    }
    words.join(" ")
}
