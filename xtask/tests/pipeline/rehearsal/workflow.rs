//! Runs a workflow's jobs one after another, as its YAML says. A key that is not known here panics.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use yaml_rust2::{Yaml, YamlLoader};

use super::expression::Scope;
use super::github::GitHub;
use super::job::Runner;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Workflow {
    #[serde(rename = "name")]
    _name: String,
    #[serde(rename = "concurrency")]
    _concurrency: Value,
    on: Value,
    permissions: Value,
    #[serde(default)]
    defaults: Value,
    jobs: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Job {
    #[serde(rename = "timeout-minutes")]
    _timeout_minutes: u32,
    #[serde(rename = "if")]
    condition: Value,
    needs: Value,
    strategy: Value,
    runs_on: Value,
    environment: String,
    permissions: Value,
    outputs: Map<String, Value>,
    steps: Vec<Value>,
}

/// How each job ended, in order.
pub struct Run(Vec<(String, &'static str)>);

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(job, result)| writeln!(f, "{job}: {result}"))
    }
}

pub fn parse(yaml: &str) -> Value {
    fn convert(yaml: &Yaml) -> Value {
        match yaml {
            Yaml::Null => Value::Null,
            Yaml::Boolean(flag) => (*flag).into(),
            Yaml::Integer(number) => (*number).into(),
            Yaml::String(text) => text.as_str().into(),
            Yaml::Array(items) => items.iter().map(convert).collect(),
            Yaml::Hash(entries) => entries.iter().map(|(key, value)| (key.as_str().unwrap(), convert(value))).collect(),
            other => panic!("the rehearsal cannot read {other:?}"),
        }
    }
    convert(&YamlLoader::load_from_str(yaml).unwrap()[0])
}

/// Gives every declared input as text: the given one, or else its default.
pub fn inputs(declared: &Value, given: BTreeMap<String, String>) -> Value {
    let declared = declared.as_object().cloned().unwrap_or_default();
    assert!(given.keys().all(|name| declared.contains_key(name)), "{given:?}");
    let default = |input: &Value| input["default"].as_str().unwrap_or_default().to_owned();
    declared.iter().map(|(name, input)| (name, given.get(name).cloned().unwrap_or(default(input)))).collect()
}

pub fn run(github: &GitHub, file: &str, event: &str, given: &[(&str, &str)]) -> Run {
    let workflow: Workflow = serde_json::from_value(parse(&github.file(&format!(".github/workflows/{file}")))).unwrap();
    let trigger = workflow.on.get(event).unwrap_or_else(|| panic!("`{file}` does not start on `{event}`"));
    let given = given.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    assert_eq!(workflow.permissions, json!({}), "each job names its own permissions");
    assert!(workflow.defaults.is_null() || workflow.defaults == json!({ "run": { "shell": "bash" } }));
    let contexts = json!({
        "github": github.start_run(event),
        "inputs": inputs(&trigger["inputs"], given),
        "vars": github.variables,
    });

    let mut run = Run(Vec::new());
    let mut finished = Map::new();
    for (id, job) in workflow.jobs {
        let job: Job = serde_json::from_value(job).unwrap();
        let needed = job.needs.as_array().cloned().unwrap_or(vec![job.needs.clone()]);
        let needs: Map<_, _> =
            needed.iter().filter_map(Value::as_str).map(|id| (id.to_owned(), finished[id].clone())).collect();
        let any_was = |result: &str| needs.values().any(|needed| needed["result"] == result);
        let mut scope =
            Scope { contexts: contexts.clone(), has_failed: any_was("failure"), has_skipped: any_was("skipped") };
        scope.contexts["needs"] = needs.into();

        let mut outcome = json!({ "result": "skipped", "outputs": {} });
        if !scope.allows(&job.condition) {
            run.0.push((id.clone(), "skipped"));
            finished.insert(id, outcome);
            continue;
        }
        let mut scope = Scope { has_failed: false, has_skipped: false, ..scope };
        scope.contexts["secrets"] = github.secrets[&job.environment].clone();
        for (index, entry) in matrix(&scope, &job.strategy).into_iter().enumerate() {
            let mut scope = scope.clone();
            scope.contexts["matrix"] = entry.clone().into();
            scope.contexts["strategy"] = json!({ "job-index": index });
            let label = scope.text(&job.runs_on);
            let values: String = entry.values().map(|value| format!(" {}", scope.text(value))).collect();
            let title = format!("{id}{values} on {label}");
            println!("=== {file}: {title}");

            let mut runner = Runner::start(github, &label, &job.permissions, &mut scope);
            runner.run_steps(&job.steps, &workflow.defaults["run"]["shell"], &mut scope);
            let result = if scope.has_failed { "failure" } else { "success" };
            run.0.push((title, result));
            if outcome["result"] != "failure" {
                outcome["result"] = result.into();
            }
            job.outputs.iter().for_each(|(name, value)| outcome["outputs"][name] = scope.text(value).into());
        }
        finished.insert(id, outcome);
    }
    run
}

/// A job with no strategy runs once.
fn matrix(scope: &Scope, strategy: &Value) -> Vec<Map<String, Value>> {
    if strategy.is_null() {
        return vec![Map::new()];
    }
    let include = &strategy["matrix"]["include"];
    assert_eq!(*strategy, json!({ "fail-fast": false, "matrix": { "include": include } }));
    let entries: Vec<_> = serde_json::from_value(scope.value(include)).unwrap();
    assert!(!entries.is_empty(), "GitHub fails a run whose matrix is empty");
    entries
}
