//! TOML.

use report::{Error, Result};
use serde::Serialize;
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::{broken, fields};

/// `[mcp_servers.php-serena]` has a header, and the tables in it are inline.
const HEADER_LEVELS: usize = 2;

pub fn read(text: &str) -> Result<Value> {
    let settings = toml_edit::de::from_document(parse(text)?);
    settings.map_err(|error| broken(format!("it cannot be read: {}", error.message())))
}

pub fn merge(text: &str, settings: &Value) -> Result<String> {
    let mut document = parse(text)?;
    if fields(settings).all(|(key, _)| !document.contains_key(key)) {
        return appended(text, settings);
    }
    // Printing tidies a little, such as a missing last newline, which is no reason to write the file.
    let untouched = document.to_string();
    merge_table(document.as_table_mut(), &read(text)?, settings, HEADER_LEVELS)?;
    let merged = document.to_string();
    Ok(if merged == untouched { text.to_owned() } else { merged })
}

/// In the tree, a new table would come between the last key and the comments that follow it.
fn appended(text: &str, settings: &Value) -> Result<String> {
    let mut addition = DocumentMut::new();
    merge_table(addition.as_table_mut(), &Value::Null, settings, HEADER_LEVELS)?;
    let gap = match text.chars().last() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    };
    Ok(format!("{text}{gap}{addition}"))
}

fn parse(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        broken(format!("it is not valid TOML at line {line}: {}", error.message()))
    })
}

/// `present` is what `table` says now.
fn merge_table(table: &mut dyn TableLike, present: &Value, settings: &Value, header_levels: usize) -> Result<()> {
    for (key, wanted) in fields(settings) {
        if wanted.is_object() && header_levels > 0 && !table.contains_key(key) {
            let mut section = Table::new();
            section.set_implicit(true);
            table.insert(key, Item::Table(section));
        }
        match table.get_mut(key) {
            None => drop(table.insert(key, Item::Value(inline(wanted)?))),
            Some(item) if wanted.is_object() => {
                // An inline table can hold none with a header.
                let levels = if item.is_table() { header_levels.saturating_sub(1) } else { 0 };
                let inner = item.as_table_like_mut().ok_or_else(|| broken(format!("its `{key}` is not a table")))?;
                merge_table(inner, &present[key], wanted, levels)?;
            }
            Some(_) if present[key] == *wanted => {}
            Some(Item::Value(value)) => {
                let comments = value.decor().clone();
                *value = inline(wanted)?;
                *value.decor_mut() = comments;
            }
            Some(_) => return Err(broken(format!("its `{key}` is a table, where a value belongs"))),
        }
    }
    Ok(())
}

fn inline(value: &Value) -> Result<toml_edit::Value> {
    value.serialize(ValueSerializer::new()).map_err(|error| Error::environment(format!("cannot write TOML: {error}")))
}
