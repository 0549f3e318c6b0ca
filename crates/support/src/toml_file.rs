//! Reads the TOML files that people write, with errors that give the line and a suggestion.

use std::path::Path;

use report::{Error, Result, suggestion};
use serde::de::DeserializeOwned;

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = String::from_utf8(fs_err::read(path)?)
        .map_err(|_| Error::usage(format!("`{}` is not UTF-8", path.display())).hint("save it as UTF-8"))?;
    parse(&text, &path.display().to_string())
}

pub fn parse<T: DeserializeOwned>(text: &str, name: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().and_then(|span| text.get(..span.start)).map(|before| before.matches('\n').count() + 1);
        let place = line.map_or(format!("`{name}`"), |line| format!("`{name}`, line {line}"));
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
        _ => Error::usage(message).hint("correct the file; docs/images.md and docs/locks.md describe the formats"),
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
