//! Judges a step's answer, and keeps values from it for later steps.

use std::collections::BTreeMap;

use definitions::{PLACEHOLDER, Step};
use regex_lite::{Captures, Regex};
use report::output::shorten;
use serde_json::Value;

use crate::declared::Outcome;

/// Of an answer in a message.
const SHOWN_BYTES: usize = 2000;

pub(super) struct Answer {
    pub text: String,
    pub json: Option<Value>,
}

impl Answer {
    pub fn of_text(text: String) -> Self {
        Self { json: serde_json::from_str(&text).ok(), text }
    }

    fn json(&self) -> Outcome<&Value> {
        self.json.as_ref().ok_or_else(|| format!("expected JSON, found {:?}", shortened(&self.text)).into())
    }
}

#[derive(Default)]
pub(super) struct Kept(BTreeMap<String, Value>);

impl Kept {
    pub fn judge(&mut self, step: &Step, answer: &Answer) -> Outcome {
        let mut new_values = BTreeMap::new();
        if let Some(expected) = step.expect.as_deref().map(|text| self.fill_text(text))
            && expected != answer.text
        {
            return Err(format!("expected {expected:?}, found {:?}", shortened(&answer.text)).into());
        }
        if let Some(pattern) = &step.expect_pattern {
            let pattern = Regex::new(&self.fill(pattern, regex_lite::escape))?;
            let Some(groups) = pattern.captures(&answer.text) else {
                return Err(format!("expected a match of `{pattern}`, found {:?}", shortened(&answer.text)).into());
            };
            for name in pattern.capture_names().flatten() {
                let text = groups.name(name).ok_or_else(|| format!("the group `{name}` took no part in the match"))?;
                new_values.insert(name.to_owned(), text.as_str().into());
            }
        }
        if let Some(expected) = &step.expect_json {
            let expected = self.fill_json(serde_json::to_value(expected)?);
            let found = answer.json()?;
            if let Some(difference) = difference(&expected, found, "") {
                return Err(format!("{difference}, in {}", shortened(&found.to_string())).into());
            }
        }
        for (name, pointer) in &step.keep {
            let found = answer.json()?;
            let Some(value) = found.pointer(pointer) else {
                return Err(format!("there is no `{pointer}` to keep in {}", shortened(&found.to_string())).into());
            };
            new_values.insert(name.clone(), value.clone());
        }
        self.0.extend(new_values);
        Ok(())
    }

    pub fn fill_text(&self, text: &str) -> String {
        self.fill(text, str::to_owned)
    }

    /// A text that is one placeholder alone becomes the value, of whatever type.
    pub fn fill_json(&self, value: Value) -> Value {
        match value {
            Value::String(text) => {
                let whole = text.strip_prefix("{{").and_then(|rest| self.0.get(rest.strip_suffix("}}")?.trim()));
                whole.cloned().unwrap_or_else(|| self.fill_text(&text).into())
            }
            Value::Array(items) => items.into_iter().map(|item| self.fill_json(item)).collect(),
            Value::Object(members) => members.into_iter().map(|(key, member)| (key, self.fill_json(member))).collect(),
            other => other,
        }
    }

    fn fill(&self, text: &str, escape: fn(&str) -> String) -> String {
        let replacement = |found: &Captures<'_>| match self.0.get(&found[1]) {
            Some(Value::String(text)) => escape(text),
            Some(other) => escape(&other.to_string()),
            None => found[0].to_owned(),
        };
        PLACEHOLDER.replace_all(text, replacement).into_owned()
    }
}

/// Where `expected` is not a part of `found`. An object may have more keys, and a list more items between the
/// expected ones. Only an empty list satisfies an empty one, which could otherwise never fail.
fn difference(expected: &Value, found: &Value, pointer: &str) -> Option<String> {
    let place = if pointer.is_empty() { String::new() } else { format!(" at `{pointer}`") };
    match (expected, found) {
        (Value::Object(expected), Value::Object(found)) => expected.iter().find_map(|(key, expected)| {
            let pointer = format!("{pointer}/{key}");
            match found.get(key) {
                Some(found) => difference(expected, found, &pointer),
                None => Some(format!("there is no `{pointer}`")),
            }
        }),
        (Value::Array(expected), Value::Array(found)) if !expected.is_empty() => {
            let mut rest = found.iter();
            let mut is_in_rest = |item: &Value| rest.any(|found| difference(item, found, "").is_none());
            let (index, missing) = expected.iter().enumerate().find(|(_, item)| !is_in_rest(item))?;
            let order = if index == 0 { "" } else { " after those before it" };
            Some(format!("expected the item {missing}{place}{order}"))
        }
        // JSON does not tell 2 from 2.0.
        (Value::Number(one), Value::Number(other))
            if one.is_f64() != other.is_f64() && one.as_f64() == other.as_f64() =>
        {
            None
        }
        _ if expected == found => None,
        _ => Some(format!("expected {expected}{place}, found {}", shortened(&found.to_string()))),
    }
}

pub(super) fn shortened(text: &str) -> String {
    shorten(text, SHOWN_BYTES)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn judge(kept: &mut Kept, step: &str, answer: &str) -> Result<(), String> {
        let step: Step = support::toml_file::parse(step, "step").unwrap();
        kept.judge(&step, &Answer::of_text(answer.to_owned())).map_err(|error| error.to_string())
    }

    #[test]
    fn a_part_of_the_json_must_be_there_in_order() {
        let found = json!({ "a": [1, { "b": 2.0, "c": "x" }, 3], "d": [] });
        for (expected, refusal) in [
            (json!({ "a": [{ "b": 2 }, 3], "d": [] }), None),
            (json!({ "a": [3, 1] }), Some("expected the item 1 at `/a` after those before it")),
            (json!({ "a": [1, 1] }), Some("expected the item 1 at `/a` after those before it")),
            (json!({ "a": [] }), Some(r#"expected [] at `/a`, found [1,{"b":2.0,"c":"x"},3]"#)),
            (json!({ "d": [{}] }), Some("expected the item {} at `/d`")),
            (json!({ "e": { "f": 1 } }), Some("there is no `/e`")),
            (json!({ "a": ["1"] }), Some(r#"expected the item "1" at `/a`"#)),
        ] {
            assert_eq!(difference(&expected, &found, "").as_deref(), refusal, "{expected}");
        }
    }

    #[test]
    fn kept_values_keep_their_type_and_stay_text_in_a_pattern() {
        let mut kept = Kept::default();
        judge(&mut kept, "keep.id = '/id'\nexpect-pattern = '\"(?<word>a.c)\"'", r#"{"id": 7, "w": "a.c"}"#).unwrap();
        let filled = kept.fill_json(json!({ "n": "{{ id }}", "list": ["#{{id}} {{ word }} {{other}}"] }));
        assert_eq!(filled, json!({ "n": 7, "list": ["#7 a.c {{other}}"] }));
        assert_eq!(
            judge(&mut kept, "expect-pattern = '^{{word}}$'", "abc").unwrap_err(),
            r#"expected a match of `^a\.c$`, found "abc""#
        );
        assert_eq!(judge(&mut kept, "keep.x = '/x'", "{}").unwrap_err(), "there is no `/x` to keep in {}");
        assert_eq!(judge(&mut kept, "expect-json = {}", "no").unwrap_err(), r#"expected JSON, found "no""#);
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![(0..3).prop_map(Value::from), "[ab]".prop_map(Value::from)];
        leaf.prop_recursive(3, 16, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::btree_map("[abc]", inner, 0..3).prop_map(|map| map.into_iter().collect()),
            ]
        })
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn a_value_is_a_part_of_itself_and_of_more_but_not_of_less(value in any_json(), other in any_json()) {
            let more = json!({ "key": [other, value, other], "more": other });
            prop_assert_eq!(difference(&json!({ "key": [value] }), &more, ""), None);
            prop_assert!(difference(&json!([value, "new"]), &json!([value]), "").is_some());
        }

        #[test]
        fn a_kept_text_is_filled_in_once_and_matches_only_itself(text in r"[a{}.*$\\(\[x]{0,8}") {
            let mut kept = Kept([("a".into(), text.clone().into()), ("x".into(), "!".into())].into());
            prop_assert_eq!(kept.fill_text("<{{a}}>"), format!("<{text}>"));
            let step = "expect-pattern = '^{{a}}$'";
            prop_assert!(judge(&mut kept, step, &text).is_ok());
            prop_assert!(judge(&mut kept, step, &(text + "a")).is_err());
        }
    }
}
