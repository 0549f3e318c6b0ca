//! A commented step for each of a server's tools, from which a real scenario is made.

use catalog::Tool;
use serde_json::Value;
use toml::Table;

const HEAD: &str = "
# To show that the server does its job, uncomment this check and some of its steps, and fill them in.
# [[check]]
# name = \"it does its job\"
";
/// No answer holds this, so a step fails until it says what it expects.
const TO_FILL_IN: &str = "expect-pattern = 'A PART OF THE ANSWER'";
const LONGEST_SUMMARY: usize = 110;
/// A schema can refer to itself.
const DEEPEST_EXAMPLE: usize = 5;

pub fn commented(tools: &[Tool]) -> String {
    if tools.is_empty() {
        return String::new();
    }
    let lines = tools.iter().flat_map(|tool| step(tool).lines().map(str::to_owned).collect::<Vec<_>>());
    HEAD.to_owned() + &lines.map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect::<String>()
}

fn step(tool: &Tool) -> String {
    let schema = Value::Object(tool.input_schema.clone());
    let arguments = required_of(&schema, &schema, 0);
    let properties = schema["properties"].as_object().into_iter().flatten();
    let optional: Vec<&str> =
        properties.map(|(name, _)| name.as_str()).filter(|it| !arguments.contains_key(*it)).collect();

    let summary = tool.description.as_deref().and_then(|text| text.trim().lines().next()).map(note);
    let mut lines: Vec<String> = [String::new()].into_iter().chain(summary).collect();
    lines.extend((!optional.is_empty()).then(|| note(&format!("Optional: {}", optional.join(", ")))));
    lines.push("[[check.step]]".into());
    lines.push(format!("call.tool = {}", toml::Value::from(tool.name.as_str())));
    lines.extend((!arguments.is_empty()).then(|| format!("call.arguments = {}", toml::Value::from(arguments))));
    lines.push(TO_FILL_IN.into());
    lines.join("\n")
}

/// A server's words stay a comment when the step is uncommented.
fn note(text: &str) -> String {
    format!("# {}", text.chars().filter(|sign| !sign.is_control()).take(LONGEST_SUMMARY).collect::<String>())
}

fn required_of(schema: &Value, whole: &Value, depth: usize) -> Table {
    let names = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    names.map(|name| (name.to_owned(), example(&schema["properties"][name], whole, depth + 1))).collect()
}

/// Gives a value that the schema suggests, or else an empty one of its type.
fn example(schema: &Value, whole: &Value, depth: usize) -> toml::Value {
    let suggested = [&schema["const"], &schema["default"], &schema["enum"][0], &schema["examples"][0]];
    if let Some(value) = suggested.into_iter().find_map(|value| toml::Value::try_from(value).ok()) {
        return value;
    }
    if depth > DEEPEST_EXAMPLE {
        return "".into();
    }
    let referred = schema["$ref"].as_str().and_then(|place| whole.pointer(place.strip_prefix('#')?));
    let mut choices = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    if let Some(other) = referred.or_else(|| choices.find(|choice| choice["type"] != "null")) {
        return example(other, whole, depth + 1);
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("object") => required_of(schema, whole, depth).into(),
        Some("array") => vec![example(&schema["items"], whole, depth + 1)].into(),
        Some("integer" | "number") => schema["minimum"].as_i64().unwrap_or_default().into(),
        Some("boolean") => false.into(),
        _ => "".into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    /// Gives the first step, as a person would have it after taking one `#` from each line.
    fn uncommented(tool: Value) -> toml::Value {
        let text = commented(&[serde_json::from_value(tool).unwrap()]);
        assert_eq!(text.parse::<Table>().unwrap(), Table::new());
        let lines: Vec<&str> = text.lines().skip(2).map(|line| line.strip_prefix("# ").unwrap_or_default()).collect();
        lines.join("\n").parse::<Table>().unwrap()["check"][0]["step"][0].clone()
    }

    #[test]
    fn a_step_has_each_required_argument_in_its_type() {
        let schema = json!({
            "required": ["mode", "count", "rows", "again"],
            "properties": {
                "mode": { "enum": ["fast", "safe"] },
                "count": { "anyOf": [{ "type": "null" }, { "type": "integer", "minimum": 1 }], "default": null },
                "rows": { "type": "array", "items": { "$ref": "#/$defs/Row" } },
                "again": { "$ref": "#/properties/again" },
                "spare": { "type": "string" },
            },
            "$defs": { "Row": { "type": "object", "required": ["on"], "properties": { "on": { "type": "boolean" } } } },
        });
        let expected = toml::toml! { mode = "fast" count = 1 rows = [{ on = false }] again = "" };
        assert_eq!(uncommented(json!({ "name": "add", "inputSchema": schema }))["call"]["arguments"], expected.into());
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn a_servers_words_stay_text(name in "[a\"'\\\\\n\r\u{7f}#\\[=]{1,6}", words in "[a\"\n\r\u{0}#\\[=]{0,8}") {
            let schema = json!({ "required": [name], "properties": { &words: {} } });
            let call = &uncommented(json!({ "name": name, "description": words, "inputSchema": schema }))["call"];
            prop_assert_eq!(call["tool"].as_str(), Some(name.as_str()));
            prop_assert!(call["arguments"].get(&name).is_some());
        }
    }
}
