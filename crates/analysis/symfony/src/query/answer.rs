//! The shape of every answer. Fields are written in the order that they have here.

use std::collections::HashSet;
use std::hash::Hash;

use serde::Serialize;
use serde_json::{Value as Json, json};
use source::{FileRange, Files};
use syntax::Span;

/// A place that is unresolved or does not parse.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ReasonRow {
    pub reason: String,
    #[serde(flatten)]
    pub place: FileRange,
}

/// Writes rows for people, who read lines and not offsets. Rows that then look alike are given once.
pub fn shown(files: &Files, rows: impl IntoIterator<Item = impl Serialize>) -> Vec<Json> {
    let mut rows: Vec<Json> = rows.into_iter().map(|row| json!(row)).collect();
    show_lines_in_list(files, &mut rows);
    rows
}

fn show_lines_in_list(files: &Files, rows: &mut Vec<Json>) {
    rows.iter_mut().for_each(|row| show_lines(files, row));
    let mut seen = HashSet::new();
    rows.retain(|row| !row["line"].is_number() || seen.insert(row.to_string()));
}

/// No value of the project's passes for a range, since those have their numbers as texts.
fn show_lines(files: &Files, value: &mut Json) {
    match value {
        Json::Array(rows) => show_lines_in_list(files, rows),
        Json::Object(fields) => {
            fields.values_mut().for_each(|field| show_lines(files, field));
            let file = fields.get("file").and_then(Json::as_str);
            if let (Some(file), Some(start)) = (file, fields.get("start").and_then(Json::as_u64)) {
                let line = files.line_of(&FileRange::at(file, Span::new(start as u32, start as u32)));
                fields.retain(|key, _| key != "start" && key != "end");
                fields.insert("line".to_owned(), line.into());
            }
        }
        _ => {}
    }
}
