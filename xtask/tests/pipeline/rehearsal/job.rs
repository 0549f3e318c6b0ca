//! One job's steps, in a new workspace. GitHub's own actions are stood in for, and any other is refused.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::expression::Scope;
use super::github::GitHub;
use super::workflow::{inputs, parse};

type Texts = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    #[serde(rename = "name")]
    _name: String,
    #[serde(rename = "if")]
    condition: Value,
    id: String,
    run: Value,
    shell: Option<Value>,
    env: Map<String, Value>,
    uses: Option<String>,
    with: Map<String, Value>,
}

/// An upload keeps what lies below the last folder that has no wildcard, and is no artifact if it finds no file.
const UPLOAD: &str = r#"
    shopt -s globstar nullglob
    base=$path pattern='**'
    [[ $path != *'*'* ]] || { base=${path%%\**}; base=${base%/*}; pattern=${path#"$base/"}; }
    rm -rf "$artifacts/$name"
    [ -d "$base" ] || exit 0
    cd "$base"
    for file in $pattern; do [ ! -f "$file" ] || install -D -m 644 "$file" "$artifacts/$name/$file"; done"#;
/// Several artifacts get a folder each, unless they are merged. A pattern may find none, and a name may not.
const DOWNLOAD: &str = r#"
    shopt -s nullglob
    found=("$artifacts"/${name:-$pattern})
    for artifact in "${found[@]}"; do
        target=$path
        [ "$merge_multiple" = true ] || [ ${#found[@]} = 1 ] || target=$path/${artifact##*/}
        mkdir -p "$target"
        cp -r "$artifact/." "$target"
    done"#;
const CHECK_OUT: &str = r#"
    depth=(--depth "${fetch_depth:-1}")
    [ "$fetch_depth" != 0 ] || depth=()
    git clone --quiet "${depth[@]}" --branch "$GITHUB_REF_NAME" "file://$origin" .
    [ "$may_push" = true ] || git config remote.origin.pushurl /forbidden"#;

pub struct Runner<'a> {
    github: &'a GitHub,
    permissions: &'a Value,
    /// Every step gets these, and can add to them.
    variables: Texts,
}

impl<'a> Runner<'a> {
    pub fn start(github: &'a GitHub, label: &str, permissions: &'a Value, scope: &mut Scope) -> Self {
        github.start_job();
        let processor = match label {
            "ubuntu-24.04" => "X64",
            "ubuntu-24.04-arm" => "ARM64",
            _ => panic!("the rehearsal has no runner `{label}`"),
        };
        let temp = github.path("job/temp");
        scope.contexts["runner"] = json!({ "arch": processor, "temp": temp, "environment": "self-hosted" });
        let mut variables = Texts::new();
        for context in ["github", "runner"] {
            // The token reaches only the steps that ask for it.
            for (name, value) in
                scope.contexts[context].as_object().unwrap().iter().filter(|(name, _)| *name != "token")
            {
                variables
                    .extend(value.as_str().map(|value| (format!("{context}_{name}").to_uppercase(), value.into())));
            }
        }
        variables.insert("PATH".into(), github.search_path());
        Self { github, permissions, variables }
    }

    pub fn run_steps(&mut self, steps: &[Value], default_shell: &Value, scope: &mut Scope) {
        scope.contexts["steps"] = json!({});
        for step in steps {
            let step: Step = serde_json::from_value(step.clone()).unwrap();
            if !scope.allows(&step.condition) {
                scope.contexts["steps"][&step.id] = json!({ "result": "skipped" });
                continue;
            }
            let texts =
                |map: &Map<String, Value>| map.iter().map(|(name, value)| (name.clone(), scope.text(value))).collect();
            let outputs = match &step.uses {
                Some(action) => {
                    assert!(step.env.is_empty(), "the rehearsal gives no variables to `{action}`");
                    self.run_action(action, texts(&step.with), scope)
                }
                None => self.run_script(
                    &scope.text(&step.run),
                    step.shell.as_ref().unwrap_or(default_shell),
                    texts(&step.env),
                ),
            };
            scope.has_failed |= outputs.is_none();
            let result = if outputs.is_some() { "success" } else { "failure" };
            scope.contexts["steps"][&step.id] = json!({ "result": result, "outputs": outputs });
        }
    }

    /// Gives the step's outputs, unless it fails.
    fn run_script(&mut self, script: &str, shell: &Value, variables: Texts) -> Option<Texts> {
        let options: &[&str] = match shell.as_str() {
            None => &["-e"],
            Some("bash") => &["-e", "-o", "pipefail"],
            Some(other) => panic!("the rehearsal has no shell `{other}`"),
        };
        let files =
            ["GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH"].map(|name| (name, self.github.path("job").join(name)));
        let mut bash = self.github.command("bash");
        bash.args(options).args(["-c", script]).current_dir(self.workspace());
        let output = bash.envs(&self.variables).envs(variables).envs(files.clone()).output().unwrap();
        self.github.log(&output);

        let [outputs, environment, folders] = files.map(|(_, path)| {
            let text = fs_err::read_to_string(&path).unwrap_or_default();
            let _ = fs_err::remove_file(path);
            text
        });
        self.variables.extend(assignments(&environment));
        for folder in folders.lines() {
            self.variables.insert("PATH".into(), format!("{folder}:{}", self.variables["PATH"]));
        }
        output.status.success().then(|| assignments(&outputs))
    }

    fn run_action(&mut self, action: &str, with: Texts, scope: &Scope) -> Option<Texts> {
        if let Some(folder) = action.strip_prefix("./") {
            return self.run_composite(self.workspace().join(folder), with, scope);
        }
        let (script, known): (_, &[&str]) = match action.split_once('@').unwrap().0 {
            "actions/checkout" => (CHECK_OUT, &["persist-credentials", "fetch-depth"]),
            "actions/upload-artifact" => (UPLOAD, &["name", "path", "overwrite"]),
            "actions/download-artifact" => (DOWNLOAD, &["name", "pattern", "path", "merge-multiple"]),
            // Every cache is a miss.
            "actions/cache" => ("", &["path", "key", "restore-keys"]),
            _ => panic!("the rehearsal has no action `{action}`"),
        };
        assert!(with.keys().all(|name| known.contains(&name.as_str())), "the rehearsal does not know all of {with:?}");
        assert!(with.values().all(|value| !value.contains('\n')), "the rehearsal reads no list in {with:?}");
        let mut variables: Texts = with.into_iter().map(|(name, value)| (name.replace('-', "_"), value)).collect();
        variables
            .extend(["origin", "artifacts"].map(|name| (name.into(), self.github.path(name).display().to_string())));
        variables.insert("may_push".into(), (self.permissions["contents"] == "write").to_string());
        self.run_script(script, &"bash".into(), variables)
    }

    fn run_composite(&mut self, folder: PathBuf, with: Texts, outer: &Scope) -> Option<Texts> {
        let action = parse(&fs_err::read_to_string(folder.join("action.yml")).unwrap());
        assert_eq!(action["runs"]["using"], "composite");
        // It sees neither variables nor secrets.
        let contexts = json!({
            "github": outer.contexts["github"],
            "runner": outer.contexts["runner"],
            "inputs": inputs(&action["inputs"], with),
        });
        let mut scope = Scope { contexts, has_failed: false, has_skipped: false };
        self.variables.insert("GITHUB_ACTION_PATH".into(), folder.display().to_string());
        self.run_steps(action["runs"]["steps"].as_array().unwrap(), &Value::Null, &mut scope);
        self.variables.remove("GITHUB_ACTION_PATH");
        let outputs = action["outputs"].as_object().into_iter().flatten();
        (!scope.has_failed)
            .then(|| outputs.map(|(name, output)| (name.clone(), scope.text(&output["value"]))).collect())
    }

    fn workspace(&self) -> PathBuf {
        self.github.path("job/workspace")
    }
}

fn assignments(text: &str) -> Texts {
    text.lines().map(|line| line.split_once('=').unwrap()).map(|(name, value)| (name.into(), value.into())).collect()
}
