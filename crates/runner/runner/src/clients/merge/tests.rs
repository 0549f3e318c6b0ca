//! Generated files, as people lay them out, and the faults that they make.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::Format;

/// The keys of [`settings`] are among them, so that a generated entry may have those already.
const KEYS: [&str; 5] = ["command", "args", "mine", "timeout", "ünï"];

fn settings(argument: &str) -> Value {
    json!({ "servers": { "ours": { "command": "run", "args": [argument], "env": { "PATH": argument } } } })
}

/// What a merge must say, worked out on plain values.
fn overlaid(mut present: Value, wanted: &Value) -> Value {
    let Some(fields) = wanted.as_object() else { return wanted.clone() };
    for (key, value) in fields {
        present[key] = overlaid(present[key].take(), value);
    }
    present
}

fn plain_fields() -> impl Strategy<Value = Value> {
    let value = prop_oneof![
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        r#"[a-c/#*{}"\\ é]{0,8}"#.prop_map(Value::from),
        prop::collection::vec("[a-c]{1,3}", 0..3).prop_map(Value::from),
    ];
    prop::collection::vec((prop::sample::select(&KEYS[..]), value), 0..4).prop_map(Value::from_iter)
}

/// With or without the section, other servers, our entry, and its `env`.
fn document() -> impl Strategy<Value = Value> {
    let places: [&[&str]; 5] =
        [&["servers", "first"], &["servers", "ours"], &["servers", "ours", "env"], &["servers", "last"], &["other"]];
    (plain_fields(), prop::array::uniform5(prop::option::of(plain_fields()))).prop_map(move |(mut root, tables)| {
        for (place, table) in places.into_iter().zip(tables) {
            if let Some(table) = table {
                *place.iter().fold(&mut root, |value, key| &mut value[*key]) = table;
            }
        }
        root
    })
}

#[derive(Debug, Clone)]
struct Style {
    indent: &'static str,
    has_comments: bool,
    has_trailing_commas: bool,
    /// Tables from this depth on stand on one line.
    inline_depth: usize,
    last_newline: &'static str,
}

fn style() -> impl Strategy<Value = Style> {
    let indent = prop::sample::select(&["  ", "    ", "\t"][..]);
    let last_newline = prop::sample::select(&["", "\n"][..]);
    (indent, any::<bool>(), any::<bool>(), 0..5_usize, last_newline).prop_map(
        |(indent, has_comments, has_trailing_commas, inline_depth, last_newline)| Style {
            indent,
            has_comments,
            has_trailing_commas,
            inline_depth,
            last_newline,
        },
    )
}

impl Style {
    fn text(&self, format: Format, document: &Value) -> String {
        let text = match format {
            Format::Json => self.json(document, 0),
            Format::Toml => self.toml(document, &[]),
        };
        text.trim_end().to_owned() + self.last_newline
    }

    fn comment(&self, opening: &str, key: &str) -> String {
        if self.has_comments { format!(" {opening} note on {key};") } else { String::new() }
    }

    fn json(&self, value: &Value, depth: usize) -> String {
        let Some(fields) = value.as_object().filter(|_| depth < self.inline_depth) else { return value.to_string() };
        let mut text = "{\n".to_owned();
        for (index, (key, value)) in fields.iter().enumerate() {
            let comma = if self.has_trailing_commas || index + 1 < fields.len() { "," } else { "" };
            let (indent, value) = (self.indent.repeat(depth + 1), self.json(value, depth + 1));
            text += &format!("{indent}\"{key}\": {value}{comma}{}\n", self.comment("//", key));
        }
        text + &self.indent.repeat(depth) + "}"
    }

    fn toml(&self, table: &Value, path: &[&str]) -> String {
        let (mut values, mut sections) = (String::new(), String::new());
        for (key, value) in super::fields(table) {
            let comment = self.comment("#", key);
            if value.is_object() && path.len() < self.inline_depth {
                let path = [path, &[key.as_str()]].concat();
                sections += &format!("\n[{}]{comment}\n{}", path.join("."), self.toml(value, &path));
            } else {
                let value = toml::Value::try_from(value).unwrap();
                values += &format!("{}\"{key}\" = {value}{comment}\n", self.indent);
            }
        }
        values + &sections
    }
}

fn comments(text: &str) -> Vec<&str> {
    text.split("note on ").skip(1).filter_map(|rest| rest.split(';').next()).collect()
}

/// Whether `merged` is `text` with characters put in.
fn only_adds(text: &str, merged: &str) -> bool {
    let mut rest = merged.chars();
    text.chars().all(|character| rest.any(|other| other == character))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(2000)
    })]

    #[test]
    fn a_merge_sets_our_keys_keeps_the_rest_and_can_be_repeated(
        format in prop::sample::select(&[Format::Json, Format::Toml][..]),
        document in document(),
        style in style(),
        argument in r#"[a-z"'\\$\t\n é😀]{0,12}"#,
    ) {
        let (text, settings) = (style.text(format, &document), settings(&argument));
        let merged = format.merge(&text, &settings).unwrap();
        prop_assert_eq!(format.read(&merged).unwrap(), overlaid(document.clone(), &settings), "{}", merged);
        prop_assert_eq!(comments(&merged), comments(&text), "{}", merged);
        prop_assert_eq!(&format.merge(&merged, &settings).unwrap(), &merged);
        if document["servers"]["ours"].is_null() {
            prop_assert!(only_adds(&text, &merged), "{}\n{}", text, merged);
        }
        if format == Format::Json && serde_json::from_str::<Value>(&text).is_ok() {
            prop_assert!(serde_json::from_str::<Value>(&merged).is_ok(), "strict JSON must stay so: {}", merged);
        }
    }

    #[test]
    fn a_list_keeps_each_comment_beside_its_flag_or_is_refused(
        format in prop::sample::select(&[Format::Json, Format::Toml][..]),
        present in prop::collection::btree_map("--[a-e]", any::<bool>(), 0..5),
        wanted in prop::collection::btree_set("--[a-e]", 0..5),
        has_last_comma in any::<bool>(),
    ) {
        let (opening, mark, closing) =
            if format == Format::Json { ("{\"args\": [\n", "//", "]}\n") } else { ("args = [\n", "#", "]\n") };
        let mut text = opening.to_owned();
        for (index, (flag, has_comment)) in present.iter().enumerate() {
            let comma = if has_last_comma || index + 1 < present.len() { "," } else { "" };
            let comment = if *has_comment { format!(" {mark} note on {flag};") } else { String::new() };
            text += &format!("  \"{flag}=old\"{comma}{comment}\n");
        }
        text += closing;
        let settings = json!({ "args": wanted.iter().map(|flag| format!("{flag}=new")).collect::<Vec<_>>() });
        match format.merge(&text, &settings) {
            Ok(merged) => {
                prop_assert_eq!(format.read(&merged).unwrap(), settings, "{}", merged);
                prop_assert_eq!(comments(&merged), comments(&text), "{}", merged);
                for line in merged.lines() {
                    let is_misplaced = |flag: &&str| wanted.contains(*flag) && !line.contains(&format!("{flag}=new"));
                    prop_assert!(!comments(line).iter().any(is_misplaced), "{}", merged);
                }
            }
            Err(error) => {
                prop_assert!(error.message.contains("a comment would go"), "{}", error);
                prop_assert!(present.iter().any(|(flag, has_comment)| *has_comment && !wanted.contains(flag)), "{}", text);
            }
        }
    }

    #[test]
    fn a_file_that_was_cut_short_is_refused_or_merged_whole(
        format in prop::sample::select(&[Format::Json, Format::Toml][..]),
        document in document(),
        style in style(),
        length in 0..200_usize,
    ) {
        let text: String = style.text(format, &document).chars().take(length).collect();
        match format.merge(&text, &settings("a")) {
            Ok(merged) => {
                let expected = overlaid(format.read(&text).unwrap(), &settings("a"));
                prop_assert_eq!(format.read(&merged).unwrap(), expected);
            }
            Err(error) => prop_assert!(error.message.contains(" at line "), "{}", error),
        }
    }
}

#[test]
fn new_lines_take_the_files_indentation_and_trailing_commas() {
    let merged = Format::Json.merge("{\n\t\"a\": 1, // mine\n}\n", &json!({ "b": { "c": 2 } })).unwrap();
    assert_eq!(merged, "{\n\t\"a\": 1, // mine\n\t\"b\": {\n\t\t\"c\": 2,\n\t},\n}\n");
}

#[test]
fn a_list_on_one_line_stays_on_it() {
    for (wanted, line) in [(json!(["x", "a", "b", "y"]), r#"["x", "a", "b", "y"]"#), (json!(["b"]), r#"["b"]"#)] {
        let merged = Format::Toml.merge("args = [\"a\", 1, \"b\", \"c\"] # mine\n", &json!({ "args": wanted }));
        assert_eq!(merged.unwrap(), format!("args = {line} # mine\n"));
    }
}

#[test]
fn a_file_of_comments_and_one_with_dotted_keys_are_merged() {
    for (format, text) in [
        (Format::Json, "// mine"),
        (Format::Json, "{\"servers\": null} // mine"),
        (Format::Toml, "# mine"),
        (Format::Toml, "servers.ours.command = 'old' # mine\nservers.ours.env.A = 'b'\n"),
        (Format::Toml, "servers.other.command = 'x' # mine\n[table]\n"),
    ] {
        let merged = format.merge(text, &settings("a")).unwrap();
        assert_eq!(format.read(&merged).unwrap(), overlaid(format.read(text).unwrap(), &settings("a")), "{merged}");
        assert!(merged.contains("mine"), "{merged}");
    }
}

#[test]
fn a_fault_is_named() {
    for (format, text, cause) in [
        (Format::Json, "{\n\"a\": 1\n\"b\": 2}", "it is not valid JSON at line 2"),
        (Format::Json, "[]", "its top level is not an object"),
        (Format::Json, r#"{"servers": []}"#, "its `servers` is not an object"),
        (Format::Json, r#"{"servers": {}, "servers": {}}"#, "it has `servers` more than once"),
        (Format::Toml, "a = 1\nb =\n", "it is not valid TOML at line 2"),
        (Format::Toml, "[[servers]]\n", "its `servers` is not a table"),
        (Format::Toml, "[servers.ours.args]\n", "its `args` is a table"),
    ] {
        let error = format.merge(text, &settings("a")).unwrap_err();
        assert!(error.message.starts_with(cause), "{error}");
    }
}
