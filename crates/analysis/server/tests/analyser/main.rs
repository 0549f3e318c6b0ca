//! The analyser's answers, on small projects that each test writes.

#![allow(clippy::unwrap_used, clippy::panic, reason = "the helpers of tests may panic too")]

mod files;
mod php;
mod scripts;
mod symfony;

use std::path::Path;

use php_serena_analyser::{Analyser, Project};
use serde_json::{Value, json};

/// `builtins` stands in for what PHP itself declares.
fn start(root: &Path, builtins: &'static str) -> Analyser {
    Analyser::start(Project::new(root.to_owned(), &[]), root.to_owned(), || Ok(builtins.to_owned())).unwrap()
}

/// Asks about the files as they are now.
fn ask_symfony(analyser: &Analyser, question: &Value) -> Value {
    analyser.answer_json(r#""refresh""#).unwrap();
    let reply = json!(analyser.answer_json(&json!({ "symfony": question }).to_string()).unwrap());
    reply.get("symfony").unwrap_or(&reply).clone()
}

fn listing_or_check(name: &str) -> Value {
    if name == "check" { json!({ "query": name }) } else { json!({ "query": "list", "listing": name }) }
}

fn ask_once(root: &Path, question: &Value) -> Value {
    ask_symfony(&start(root, php::project::BUILTINS), question)
}
