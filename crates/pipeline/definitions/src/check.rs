//! A `[[check]]` is one command or call, or a scenario of several steps.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use catalog::{Server, check_variable_name};
use regex_lite::Regex;
use report::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Service;

/// `{{NAME}}` stands for a value that an earlier step kept.
pub static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{ *(\w+) *\}\}").expect("the pattern is valid"));

/// A check's JSON is hashed into the evidence. It leaves out the later keys when unset, so stored evidence holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Check {
    pub name: String,
    /// The command replaces the entrypoint. For a `call` or steps, it starts the server.
    #[serde(default)]
    pub command: Vec<String>,
    /// The file lies in the image's folder.
    pub stdin: Option<PathBuf>,
    pub call: Option<Call>,
    pub expect: Option<String>,
    #[serde(default = "default_timeout")]
    pub timeout_seconds: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect_pattern: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect_json: Option<toml::Value>,
    /// A copy of this folder, which lies beside the definition, becomes the server's first mount.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixture: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(default, rename = "step", skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    #[serde(default, rename = "service", skip_serializing_if = "BTreeMap::is_empty")]
    pub services: BTreeMap<String, Service>,
}

/// The limit is generous, since checks run while other components compile.
fn default_timeout() -> u64 {
    120
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Call {
    pub tool: String,
    #[serde(default)]
    pub arguments: toml::Table,
    #[serde(default)]
    pub is_error: bool,
}

/// A step has one of `command`, `call` and `request`, and says what the answer must be.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Step {
    /// The command runs in a container of its own, with the same mounts as the server.
    pub command: Vec<String>,
    /// The command runs in this service's container instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    pub call: Option<Call>,
    /// The request may be any method of MCP.
    pub request: Option<String>,
    pub params: toml::Table,
    /// The answer's whole text must be this.
    pub expect: Option<String>,
    /// The pattern must match somewhere in the text. Its named groups are kept.
    pub expect_pattern: Option<String>,
    /// The answer's JSON must contain this.
    pub expect_json: Option<toml::Value>,
    /// Each name keeps the value at a JSON pointer into the answer.
    pub keep: BTreeMap<String, String>,
}

impl Check {
    /// A check with a session starts a server and speaks MCP with it.
    pub fn has_session(&self) -> bool {
        self.call.is_some() || self.steps.iter().any(|step| step.command.is_empty())
    }

    /// A check without steps is a scenario of one.
    pub fn scenario(&self) -> Vec<Step> {
        if !self.steps.is_empty() {
            return self.steps.clone();
        }
        vec![Step {
            command: if self.call.is_some() { Vec::new() } else { self.command.clone() },
            call: self.call.clone(),
            expect: self.expect.clone(),
            expect_pattern: self.expect_pattern.clone(),
            expect_json: self.expect_json.clone(),
            ..Step::default()
        }]
    }

    pub(crate) fn validate(&self, server: Option<&Server>) -> Result<()> {
        let name = &self.name;
        let invalid = |what: &str, hint: &str| Err(Error::usage(format!("the check `{name}` {what}")).hint(hint));
        let has_expectation = self.expect.is_some() || self.expect_pattern.is_some() || self.expect_json.is_some();
        if self.steps.is_empty() {
            if self.call.is_none() && self.command.is_empty() {
                return invalid("does nothing", "give it a `command` or a `call`");
            }
            if self.call.is_some() && self.stdin.is_some() {
                return invalid("has both `call` and `stdin`", "remove one of them");
            }
            if !has_expectation {
                return invalid("expects nothing", "give it `expect`, `expect-pattern` or `expect-json`");
            }
        } else if self.call.is_some() || self.stdin.is_some() || has_expectation {
            return invalid("has steps, and also a `call`, `stdin` or expectation", "move that into a step");
        } else if !self.has_session() && !self.command.is_empty() {
            return invalid("has a `command`, and no step that speaks to it", "make the command a step");
        }
        if self.fixture.is_some() && server.is_none_or(|server| server.mounts.is_empty()) {
            return invalid(
                "has a `fixture`, and the server has no mount for it",
                "add `mount = [{ target = \"/workspace\" }]` under `[server]`",
            );
        }
        let within_check = |error: Error| error.within(format_args!("the check `{name}`"));
        self.env.keys().try_for_each(|variable| check_variable_name(variable)).map_err(within_check)?;
        self.validate_services().and_then(|()| validate_steps(&self.scenario())).map_err(within_check)
    }

    fn validate_services(&self) -> Result<()> {
        let mut ports = BTreeMap::new();
        for (name, service) in &self.services {
            service.validate().map_err(|error| error.within(format_args!("the service `{name}`")))?;
            if let Some(other) = ports.insert(service.port, name) {
                return Err(Error::usage(format!("the services `{other}` and `{name}` have the same `port`"))
                    .hint("give one of them another; they share a loopback"));
            }
        }
        let mut named = self.steps.iter().filter_map(|step| step.service.as_ref());
        match named.find(|name| !self.services.contains_key(*name)) {
            Some(name) => Err(Error::unknown("service", name, self.services.keys().map(String::as_str))),
            None => Ok(()),
        }
    }
}

fn validate_steps(steps: &[Step]) -> Result<()> {
    let within_step = |index: usize| move |error: Error| error.within(format_args!("step {}", index + 1));
    let mut kept_by_step = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        step.validate().map_err(within_step(index))?;
        kept_by_step.push(step.kept_names().map_err(within_step(index))?);
    }
    // Where nothing is kept, braces are only text.
    if steps.len() == 1 || kept_by_step.iter().all(Vec::is_empty) {
        return Ok(());
    }
    let mut kept = BTreeSet::new();
    for (index, (step, names)) in steps.iter().zip(&kept_by_step).enumerate() {
        let written = serde_json::to_string(step).unwrap_or_default();
        if let Some(unknown) = PLACEHOLDER.captures_iter(&written).find(|found| !kept.contains(&found[1])) {
            let error = Error::usage(format!("no earlier step keeps `{}`", &unknown[1]));
            return Err(within_step(index)(error.hint(report::suggestion(&unknown[1], kept))));
        }
        kept.extend(names.iter().map(String::as_str));
    }
    Ok(())
}

impl Step {
    /// Any answer but an error passes such a step.
    pub fn expects_nothing(&self) -> bool {
        self.expect.is_none() && self.expect_pattern.is_none() && self.expect_json.is_none() && self.keep.is_empty()
    }

    fn validate(&self) -> Result<()> {
        let actions = [!self.command.is_empty(), self.call.is_some(), self.request.is_some()];
        if actions.into_iter().filter(|is_given| *is_given).count() != 1 {
            return Err(Error::usage("it must do one thing").hint("give it one of `call`, `request` and `command`"));
        }
        if self.request.is_none() && !self.params.is_empty() {
            return Err(Error::usage("`params` belongs to a `request`").hint("a `call` has `arguments`"));
        }
        if self.service.is_some() && self.command.is_empty() {
            return Err(Error::usage("`service` belongs to a `command`").hint("a `call` always goes to the server"));
        }
        for (name, pointer) in &self.keep {
            if !PLACEHOLDER.is_match(&format!("{{{{{name}}}}}")) {
                return Err(
                    Error::usage(format!("cannot keep a value as `{name}`")).hint("use letters, digits and `_`")
                );
            }
            if !pointer.is_empty() && !pointer.starts_with('/') {
                return Err(
                    Error::usage(format!("`{pointer}` is not a JSON pointer")).hint("write it like `/items/0/id`")
                );
            }
        }
        Ok(())
    }

    fn kept_names(&self) -> Result<Vec<String>> {
        let mut names: Vec<String> = self.keep.keys().cloned().collect();
        if let Some(pattern) = &self.expect_pattern {
            let compiled = Regex::new(&PLACEHOLDER.replace_all(pattern, "x")).map_err(|error| {
                Error::usage(format!("`{pattern}` is not a regular expression: {error}"))
                    .hint("put a backslash before a sign that stands for itself, in a TOML text with single quotes")
            })?;
            names.extend(compiled.capture_names().flatten().map(str::to_owned));
        }
        Ok(names)
    }
}
