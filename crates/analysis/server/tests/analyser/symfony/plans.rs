//! Asks for the plan of a rename, and carries it out.

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::application::Application;

pub fn seeded() -> Config {
    Config { cases: 48, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() }
}

impl Application {
    pub fn plan(&self, kind: &str, old: &str, new: &str, within: Option<&str>) -> Value {
        self.plan_of(json!({ "name": { "kind": kind, "old": old, "new": new, "within": within } }))
    }

    pub fn plan_of(&self, renaming: Value) -> Value {
        let request = json!({ "query": "plan_rename", "renaming": renaming });
        crate::ask_once(self.root(), &request)
    }

    pub fn refusal(&self, kind: &str, old: &str, new: &str, within: Option<&str>) -> String {
        let plan = self.plan(kind, old, new, within);
        plan["refusal"].as_str().unwrap_or_else(|| panic!("{plan}")).to_owned()
    }

    /// Gives what the plan has left or doubts: a line for each, with its list and its file.
    pub fn rename(&self, kind: &str, old: &str, new: &str, within: Option<&str>) -> Vec<String> {
        self.carry_out(&self.plan(kind, old, new, within))
    }

    pub fn carry_out(&self, plan: &Value) -> Vec<String> {
        for edit in plan["edits"].as_array().unwrap_or_else(|| panic!("{plan}")).iter().rev() {
            let [file, old, new] = ["file", "old", "new"].map(|key| edit[key].as_str().unwrap());
            let start = edit["start"].as_u64().unwrap() as usize;
            let mut text = self.read(file);
            assert_eq!(&text[start..start + old.len()], old);
            text.replace_range(start..start + old.len(), new);
            std::fs::write(self.root().join(file), text).unwrap();
        }
        for movement in plan["moves"].as_array().unwrap() {
            let [from, to] = [0, 1].map(|side| self.root().join(movement[side].as_str().unwrap()));
            std::fs::create_dir_all(to.parent().unwrap()).unwrap();
            std::fs::rename(from, to).unwrap();
        }
        let mut doubts = Vec::new();
        for list in ["left", "uncertain", "cautions"] {
            let entries = plan[list].as_array().unwrap().iter();
            doubts.extend(entries.map(|entry| format!("{list} {}", entry["file"].as_str().unwrap())));
        }
        doubts
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.root().join(file)).unwrap()
    }
}

/// As an editor on Windows saves it.
pub fn with_bom_and_crlf(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}
