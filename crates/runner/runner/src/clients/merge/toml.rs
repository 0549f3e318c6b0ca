//! TOML.

use report::{Error, Result};
use serde::Serialize;
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::{Array, DocumentMut, Item, RawString, Table, TableLike};

use super::list::{self, Step};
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
            Some(Item::Value(toml_edit::Value::Array(array))) if wanted.is_array() => {
                let [present, wanted] =
                    [&present[key], wanted].map(|list| list.as_array().map_or(&[][..], Vec::as_slice));
                merge_array(key, array, list::steps(present, wanted))?;
            }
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

/// A comment after an item's comma is in the gap before the next item, up to that gap's first line break.
fn merge_array(key: &str, array: &mut Array, steps: Vec<Step<'_>>) -> Result<()> {
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or_default().to_owned();
    let mut gaps: Vec<String> = array.iter().map(|item| text(item.decor().prefix())).collect();
    let mut last_gap = text(Some(array.trailing()));
    // Without a last comma, the last item holds that gap.
    if !array.trailing_comma()
        && let Some(last) = array.iter_mut().last()
    {
        last_gap.insert_str(0, &text(last.decor().suffix()));
        last.decor_mut().set_suffix("");
    }
    let item_gap = match gaps.last().and_then(|gap| gap.rsplit_once('\n')) {
        Some((_, indentation)) => format!("\n{indentation}"),
        None => " ".to_owned(),
    };
    gaps.push(last_gap);

    for step in steps {
        match step {
            Step::Replace(index, item) => drop(array.replace(index, inline(item)?)),
            Step::Insert(index, item) => {
                let (same_line, further) = split_gap(&gaps[index]);
                let around = match (further.is_empty(), index == array.len()) {
                    (false, _) => [same_line + &item_gap, further],
                    (true, true) if index > 0 => [item_gap.clone(), same_line],
                    (true, true) => [String::new(), same_line],
                    (true, false) => [same_line, " ".to_owned()],
                };
                gaps.splice(index..=index, around);
                array.insert(index, inline(item)?);
            }
            Step::Remove(index) => {
                let item = array.remove(index);
                let ((of_previous, above), (beside, of_next)) = (split_gap(&gaps[index]), split_gap(&gaps[index + 1]));
                if [&above, &beside, &text(item.decor().suffix())].iter().any(|gap| gap.contains('#')) {
                    return Err(list::lost_comment(key, item.decorated("", "")));
                }
                let gap = match (of_next.is_empty(), index == array.len() && above.is_empty()) {
                    (false, _) => of_previous + &of_next,
                    (true, true) => beside,
                    (true, false) => of_previous + &above,
                };
                gaps.splice(index..=index + 1, [gap]);
            }
        }
    }
    array.set_trailing(gaps.pop().unwrap_or_default());
    for (item, gap) in array.iter_mut().zip(gaps) {
        item.decor_mut().set_prefix(gap);
    }
    Ok(())
}

/// Before its first line break, and from there on.
fn split_gap(gap: &str) -> (String, String) {
    let (same_line, further) = gap.split_at(gap.find('\n').unwrap_or(gap.len()));
    (same_line.to_owned(), further.to_owned())
}

fn inline(value: &Value) -> Result<toml_edit::Value> {
    value.serialize(ValueSerializer::new()).map_err(|error| Error::environment(format!("cannot write TOML: {error}")))
}
