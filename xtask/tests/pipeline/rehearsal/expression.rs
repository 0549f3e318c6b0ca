//! The part of GitHub's expressions that our workflows use. Anything else panics, so that no step is passed over.

use names::Digest;
use serde_json::Value;

/// What an expression can see.
#[derive(Clone)]
pub struct Scope {
    /// `github`, `inputs`, `steps` and the others, by name.
    pub contexts: Value,
    /// Whether an earlier step has failed, or for a job's condition, a job that it needs.
    pub has_failed: bool,
    /// Whether a job that this one needs was skipped.
    pub has_skipped: bool,
}

impl Scope {
    /// A text that is one expression keeps that expression's type.
    pub fn value(&self, template: &Value) -> Value {
        let Some(mut rest) = template.as_str() else { return template.clone() };
        let mut filled = String::new();
        while let Some((before, opened)) = rest.split_once("${{") {
            let (expression, after) = opened.split_once("}}").unwrap();
            let value = self.evaluate(expression);
            if filled.is_empty() && before.is_empty() && after.is_empty() {
                return value;
            }
            filled = filled + before + &text(&value);
            rest = after;
        }
        (filled + rest).into()
    }

    pub fn text(&self, template: &Value) -> String {
        text(&self.value(template))
    }

    /// A condition that asks for no status holds only while everything before it has succeeded.
    pub fn allows(&self, condition: &Value) -> bool {
        let condition = if condition.is_null() { "true" } else { condition.as_str().unwrap() };
        let holds = is_true(&self.evaluate(condition.trim_start_matches("${{").trim_end_matches("}}")));
        let asks_for_status = ["cancelled()", "failure()"].iter().any(|call| condition.contains(call));
        holds && (asks_for_status || !(self.has_failed || self.has_skipped))
    }

    fn evaluate(&self, expression: &str) -> Value {
        let mut parser = Parser { scope: self, rest: expression };
        let value = parser.or();
        assert!(parser.rest.trim().is_empty(), "the rehearsal cannot read `{}` in `{expression}`", parser.rest);
        value
    }

    fn look_up(&self, path: &str) -> Value {
        let names: Vec<&str> = path.split('.').collect();
        let can_be_unset = matches!(names[..], ["vars" | "secrets", _]);
        let found = self.contexts.pointer(&format!("/{}", names.join("/")));
        assert!(found.is_some() || can_be_unset || self.is_unwritten_output(&names), "the rehearsal has no `{path}`");
        found.cloned().unwrap_or_default()
    }

    /// A job or step that did not succeed may have written none of its outputs.
    fn is_unwritten_output(&self, names: &[&str]) -> bool {
        let [context @ ("needs" | "steps"), id, "outputs", _] = names else { return false };
        self.contexts[context][id]["result"].as_str().is_some_and(|result| result != "success")
    }
}

struct Parser<'a> {
    scope: &'a Scope,
    rest: &'a str,
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn or(&mut self) -> Value {
        let left = self.and();
        match self.take("||").then(|| self.or()) {
            Some(right) if !is_true(&left) => right,
            _ => left,
        }
    }

    fn and(&mut self) -> Value {
        let left = self.comparison();
        match self.take("&&").then(|| self.and()) {
            Some(right) if is_true(&left) => right,
            _ => left,
        }
    }

    fn comparison(&mut self) -> Value {
        let left = self.operand();
        let Some(operator) = ["==", "!="].into_iter().find(|operator| self.take(operator)) else { return left };
        let right = self.operand();
        // GitHub compares values of two types as numbers, which nobody means.
        assert!([&left, &right].iter().all(|side| side.is_string() || side.is_null()), "{left} {operator} {right}");
        (text(&left).eq_ignore_ascii_case(&text(&right)) == (operator == "==")).into()
    }

    fn operand(&mut self) -> Value {
        if self.take("!") {
            return (!is_true(&self.operand())).into();
        }
        if self.take("(") {
            let value = self.or();
            assert!(self.take(")"));
            return value;
        }
        if self.take("'") {
            let (literal, rest) = self.rest.split_once('\'').unwrap();
            self.rest = rest;
            return literal.into();
        }
        let rest = self.rest.trim_start();
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).unwrap_or(rest.len());
        let (name, rest) = rest.split_at(end);
        self.rest = rest;
        match name {
            _ if self.take("(") => self.call(name),
            "true" => true.into(),
            path => self.scope.look_up(path),
        }
    }

    fn call(&mut self, function: &str) -> Value {
        let mut arguments = Vec::new();
        while !self.take(")") {
            arguments.push(text(&self.or()));
            self.take(",");
        }
        match (function, &arguments[..]) {
            ("cancelled", []) => false.into(),
            ("failure", []) => self.scope.has_failed.into(),
            ("fromJSON", [json]) => serde_json::from_str(json).unwrap(),
            // It names only caches, and the rehearsal has none.
            ("hashFiles", patterns) => Digest::of(patterns.concat().as_bytes()).hex().into(),
            _ => panic!("the rehearsal has no function `{function}`"),
        }
    }
}

fn is_true(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false)) && *value != "" && *value != 0
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => panic!("{value} is no text"),
    }
}

#[test]
fn what_the_rehearsal_does_not_know_fails() {
    let contexts = serde_json::json!({ "github": { "actor": "me" }, "needs": { "plan": { "result": "success" } } });
    let scope = Scope { contexts, has_failed: false, has_skipped: false };
    assert_eq!(scope.text(&"${{ github.actor == 'ME' && (vars.A || 'a') || '' }}-${{ !true }}".into()), "a-false");
    for unknown in ["github.sha", "env.A", "always()", "github.actor > 'a'", "needs.plan.outputs.matrx", "'it''s'"] {
        assert!(std::panic::catch_unwind(|| scope.allows(&unknown.into())).is_err(), "{unknown}");
    }
}
