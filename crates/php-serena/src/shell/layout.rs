//! An answer laid out for a person.

use serde_json::Value;

pub fn for_person(answer: &Value) -> String {
    let text = match answer["result"]["content"].as_array() {
        Some(blocks) => {
            let block = |text: &str| match serde_json::from_str(text) {
                Ok(value @ (Value::Array(_) | Value::Object(_))) => tree(&value),
                _ => text.to_owned(),
            };
            blocks.iter().filter_map(|it| it["text"].as_str()).map(block).collect::<Vec<_>>().join("\n\n")
        }
        None if answer["ok"] == false => {
            let lines =
                ["error", "hint"].into_iter().filter_map(|key| Some(format!("{key}: {}", answer[key].as_str()?)));
            lines.collect::<Vec<_>>().join("\n")
        }
        None => {
            let fields =
                answer.as_object().into_iter().flatten().filter(|(key, _)| !["ok", "settings"].contains(&key.as_str()));
            tree(&fields.map(|(key, value)| (key.clone(), value.clone())).collect())
        }
    };
    // The text is the checkout's, and must not drive the terminal.
    text.chars().map(|c| if c.is_control() && !"\n\t".contains(c) { '\u{fffd}' } else { c }).collect()
}

fn tree(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim_end().to_owned(),
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => items.iter().map(tree).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) if fields.is_empty() => "none".to_owned(),
        Value::Object(fields) if fields.contains_key("name_path") => {
            let text = |key: &str| value[key].as_str().unwrap_or_default();
            // Serena counts lines from 0, and editors from 1.
            let line = value["reference_line"].as_u64().or(value["body_location"]["start_line"].as_u64());
            let place = format!("{}:{}", text("relative_path"), line.map_or(String::new(), |it| (it + 1).to_string()));
            let head = [place.trim_matches(':'), text("name_path"), text("kind")].join("  ");
            let below = ["body", "content_around_reference", "children"].iter().filter_map(|key| fields.get(*key));
            below.fold(head.trim().to_owned(), |all, part| format!("{all}\n{}", indent(&tree(part))))
        }
        Value::Object(fields) if fields.contains_key("file") && fields.contains_key("line") => {
            let rest = fields.iter().filter(|(key, _)| !["file", "line"].contains(&key.as_str()));
            let rest = tree(&rest.map(|(key, value)| (key.clone(), value.clone())).collect());
            let place = format!("{}:{}", tree(&value["file"]), value["line"]);
            if fields.len() > 2 { format!("{place}\n{}", indent(&rest)) } else { place }
        }
        Value::Object(fields) => {
            let field = |(key, value): (&String, &Value)| match tree(value) {
                text if text.contains('\n') || value.is_object() => format!("{key}:\n{}", indent(&text)),
                text => format!("{key}: {text}"),
            };
            fields.iter().map(field).collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    }
}

fn indent(text: &str) -> String {
    text.lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_symbol_has_its_place_and_its_body_and_no_escape_reaches_the_terminal() {
        let symbol = json!([{
            "name_path": "A/b", "kind": "Method", "relative_path": "a.php",
            "body_location": { "start_line": 4 }, "body": "function b()\n{\u{1b}[2J}",
        }]);
        let answer = json!({ "result": { "content": [{ "text": symbol.to_string() }, { "text": "Printed:\n1" }] } });
        assert_eq!(
            super::for_person(&answer),
            "a.php:5  A/b  Method\n    function b()\n    {\u{fffd}[2J}\n\nPrinted:\n1"
        );
        let found = json!({ "results": [{ "kind": "route", "file": "a.php", "line": 3 }], "unresolved": [] });
        let answer = json!({ "result": { "content": [{ "text": found.to_string() }] } });
        assert_eq!(super::for_person(&answer), "results:\n    a.php:3\n        kind: route\nunresolved: none");
        assert_eq!(super::for_person(&json!({ "ok": false, "error": "no", "hint": "try" })), "error: no\nhint: try");
    }
}
