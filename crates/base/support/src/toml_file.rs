//! Reads the TOML files that people write, with errors that give the line and a suggestion.

use std::path::Path;

use report::{Error, Result, suggestion};
use serde::de::DeserializeOwned;

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse(&read_text(path)?, &path.display().to_string())
}

pub fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(fs_err::read(path)?)
        .map_err(|_| Error::usage(format!("`{}` is not UTF-8", path.display())).hint("save it as UTF-8"))
}

pub fn parse<T: DeserializeOwned>(text: &str, name: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().and_then(|span| text.get(..span.start)).map(|before| before.matches('\n').count() + 1);
        let place = line.map_or(format!("`{name}`"), |line| format!("`{name}`, line {line}"));
        explain(error.message().trim()).within(place)
    })
}

/// For a table that was put together from several files. It has no lines, so an error names the key.
pub fn from_table<T: DeserializeOwned>(table: toml::Table, name: &str) -> Result<T> {
    table.try_into().map_err(|error| {
        // The library gives the key only in its text, as a last line of "in `a.b`".
        let text = error.to_string();
        let key = text.lines().last().filter(|line| line.starts_with("in `"));
        let place = key.map_or(format!("`{name}`"), |key| format!("`{name}`, {key}"));
        explain(error.message().trim()).within(place)
    })
}

/// serde words these as "unknown field `a`, expected one of `b`, `c`".
fn explain(message: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let nouns = [("unknown field", "key"), ("unknown variant", "name")];
    let what = nouns.into_iter().find(|(opening, _)| message.starts_with(opening));
    match (what, quoted.next()) {
        (Some((_, what)), Some(name)) => {
            Error::usage(format!("unknown {what} `{name}`")).hint(suggestion(name, quoted))
        }
        _ => Error::usage(message)
            .hint("correct the file; docs/shipping/images.md and docs/shipping/locks.md describe the formats"),
    }
}

/// Refuses a file that a later release wrote.
pub fn check_format(format: u32, path: &Path) -> Result<()> {
    if format == 1 {
        return Ok(());
    }
    Err(Error::usage(format!("`{}` has format {format}, and this program reads 1", path.display()))
        .hint("update this program"))
}
