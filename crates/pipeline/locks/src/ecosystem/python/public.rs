//! Takes out of a `uv.lock` what only this run of uv was told: the mirror, and the metadata of source archives. The
//! build's uv knows neither, and would take the lock for outdated.

use std::sync::LazyLock;

use fetch::{PYPI_FILES, PYPI_INDEX};
use regex_lite::{Captures, Regex};

use crate::ecosystem::uv::locked_path;

static URL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\burl = "([^"]*)""#).expect("the pattern is valid"));
static TOLD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\[\[manifest\.dependency-metadata\]\]\nname = "(.*)"\nversion = "(.*)""#)
        .expect("the pattern is valid")
});

/// uv parts its tables by empty lines.
const BETWEEN_TABLES: &str = "\n\n";

pub fn without_index(lock: &str, index: &str) -> String {
    let source = |index: &str| format!("source = {{ registry = \"{index}\" }}");
    let own_source = format!("\n{}", source(index));
    let public_url = |found: &Captures<'_>| format!("url = \"{PYPI_FILES}/{}\"", locked_path(&found[1]));
    let tables = lock.split(BETWEEN_TABLES).map(|table| match table.contains(&own_source) {
        true => URL.replace_all(table, public_url),
        false => table.into(),
    });
    tables.collect::<Vec<_>>().join(BETWEEN_TABLES).replace(&source(index), &source(PYPI_INDEX))
}

pub fn without_metadata(lock: &str, was_told: impl Fn(&str, &str) -> bool) -> String {
    let mut tables: Vec<&str> = lock.split(BETWEEN_TABLES).collect();
    tables.retain(|table| !TOLD.captures(table).is_some_and(|found| was_told(&found[1], &found[2])));
    if !tables.iter().any(|table| table.trim_start_matches('[').starts_with("manifest.")) {
        tables.retain(|table| *table != "[manifest]");
    }
    tables.join(BETWEEN_TABLES)
}
