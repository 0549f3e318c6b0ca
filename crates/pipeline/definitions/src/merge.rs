//! Lays one definition over another. It works on TOML, so a new key of `image.toml` is inherited with no code here,
//! unless it is a path or a list of named entries. A value of the wrong type is left for the typed reading to refuse.

use std::collections::BTreeSet;
use std::path::Path;

use report::{Error, Result};
use toml::{Table, Value};

pub(crate) const DROP: &str = "drop";
const REPLACES: &str = "replaces";
const NOT_INHERITED: [&str; 4] = ["format", "name", "default", "extends"];

/// The entries of these lists merge by `name`. Any other list is replaced whole.
const COMPONENT_LISTS: [&str; 3] = ["component", "acceptance.input", "benchmark.input"];
const CHECK_LIST: &str = "check";

/// These keys of an entry are relative to the file's folder.
const PATH_KEYS: [&str; 3] = ["folder", "stdin", "fixture"];
const ROLE_KEYS: [&str; 2] = ["installs", "tools"];

/// `base_folder` leads from the folder of `own` to that of `base`.
pub(crate) fn extend(mut base: Table, base_folder: &Path, mut own: Table) -> Result<Table> {
    base.retain(|key, _| !NOT_INHERITED.contains(&key));
    // A name in the MCP registry is one image's.
    if let Some(Value::Table(server)) = base.get_mut("server") {
        server.remove("name");
    }
    move_paths(&mut base, base_folder);
    for path in take_drops(&mut own)? {
        drop_from_table(&mut base, &path).map_err(|error| error.within(format_args!("cannot drop `{path}`")))?;
    }
    merge_tables(&mut base, own, "")?;
    Ok(base)
}

fn move_paths(base: &mut Table, base_folder: &Path) {
    for list in COMPONENT_LISTS.into_iter().chain([CHECK_LIST]) {
        for entry in entries_at(base, list).into_iter().flatten().filter_map(Value::as_table_mut) {
            if list != CHECK_LIST
                && let Some(name) = entry.get("name").cloned()
            {
                entry.entry("folder").or_insert(name);
            }
            move_paths_of(entry, base_folder);
            let services = entry.get_mut("service").and_then(Value::as_table_mut).into_iter().flatten();
            services.filter_map(|(_, service)| service.as_table_mut()).for_each(|it| move_paths_of(it, base_folder));
        }
    }
}

fn move_paths_of(entry: &mut Table, base_folder: &Path) {
    for key in PATH_KEYS {
        if let Some(Value::String(path)) = entry.get_mut(key) {
            *path = base_folder.join(&path).to_string_lossy().into_owned();
        }
    }
}

fn entries_at<'a>(table: &'a mut Table, path: &str) -> Option<&'a mut Vec<Value>> {
    match path.split_once('.') {
        Some((key, rest)) => entries_at(table.get_mut(key)?.as_table_mut()?, rest),
        None => table.get_mut(path)?.as_array_mut(),
    }
}

fn take_drops(own: &mut Table) -> Result<Vec<String>> {
    let Some(paths) = own.remove(DROP) else { return Ok(Vec::new()) };
    paths.try_into().map_err(|_| {
        Error::usage("`drop` is not a list of texts")
            .hint("write it like `drop = [\"component.NAME\", \"inventory.facts.NAME\"]`")
    })
}

fn drop_from_table(table: &mut Table, path: &str) -> Result<()> {
    let (key, rest) = first_step("key", path, table.keys().map(String::as_str).collect())?;
    match rest {
        Some(rest) => drop_from(&mut table[key], key, rest)?,
        None => drop(table.remove(key)),
    }
    Ok(())
}

fn drop_from_entries(entries: &mut Vec<Value>, path: &str) -> Result<()> {
    let (name, rest) = first_step("name", path, entries.iter().filter_map(name_of).collect())?;
    match rest {
        Some(rest) => {
            for entry in entries.iter_mut().filter(|entry| name_of(entry) == Some(name)) {
                drop_from(entry, name, rest)?;
            }
        }
        None => entries.retain(|entry| name_of(entry) != Some(name)),
    }
    Ok(())
}

fn drop_from(value: &mut Value, name: &str, path: &str) -> Result<()> {
    match value {
        Value::Table(table) => drop_from_table(table, path),
        Value::Array(entries) if entries.iter().all(Value::is_table) => drop_from_entries(entries, path),
        _ => Err(Error::usage(format!("`{name}` has no named parts")).hint("drop all of it, or write it anew")),
    }
}

/// Gives the longest of `names` that `path` starts with, and the rest. A name may have dots, as a label's has.
fn first_step<'a>(what: &str, path: &'a str, names: Vec<&str>) -> Result<(&'a str, Option<&'a str>)> {
    if names.contains(&path) {
        return Ok((path, None));
    }
    for (dot, _) in path.rmatch_indices('.') {
        if names.contains(&&path[..dot]) {
            return Ok((&path[..dot], Some(&path[dot + 1..])));
        }
    }
    Err(Error::unknown(what, path, names))
}

/// `place` is the dotted path of the two tables.
fn merge_tables(base: &mut Table, own: Table, place: &str) -> Result<()> {
    for (key, value) in own {
        let path = if place.is_empty() { key.clone() } else { format!("{place}.{key}") };
        let has_named_entries = path == CHECK_LIST || COMPONENT_LISTS.contains(&path.as_str());
        let has_roles = COMPONENT_LISTS.contains(&place) && ROLE_KEYS.contains(&key.as_str());
        let merged = match (base.remove(&key), value) {
            (Some(Value::Table(mut inherited)), Value::Table(own)) => {
                merge_tables(&mut inherited, own, &path)?;
                Value::Table(inherited)
            }
            (Some(Value::Array(inherited)), Value::Array(own)) if has_named_entries => {
                Value::Array(merge_entries(inherited, own, &path)?)
            }
            (Some(Value::Array(locks)), Value::Table(own)) if has_roles => {
                let inherited = locks.iter().filter_map(Value::as_str).map(|lock| (lock.to_owned(), lock.into()));
                Value::Table(inherited.chain(own).collect())
            }
            (_, value) => value,
        };
        base.insert(key, merged);
    }
    Ok(())
}

/// An inherited entry keeps its position, since that of a component is its layer's.
fn merge_entries(mut entries: Vec<Value>, own: Vec<Value>, list: &str) -> Result<Vec<Value>> {
    let inherited: Vec<String> = entries.iter().filter_map(name_of).map(str::to_owned).collect();
    let mut targets = BTreeSet::new();
    for mut entry in own {
        let replaced = take_replaced(&mut entry)?;
        let Some(target) = replaced.as_deref().or(name_of(&entry)) else {
            return Err(Error::usage(format!("a `[[{list}]]` has no `name`")).hint("name the one to change or add"));
        };
        if !targets.insert(target.to_owned()) {
            return Err(Error::usage(format!("two of its `[[{list}]]` are about `{target}`")).hint("join them in one"));
        }
        let position = inherited.iter().position(|name| name == target);
        match (position, &replaced) {
            (None, None) => entries.push(entry),
            (None, Some(name)) => {
                let what = format!("`[[{list}]]` to replace");
                return Err(Error::unknown(&what, name, inherited.iter().map(String::as_str)));
            }
            (Some(position), Some(_)) => entries[position] = entry,
            (Some(position), None) => {
                if let (Value::Table(base), Value::Table(own)) = (&mut entries[position], entry) {
                    merge_tables(base, own, list)?;
                }
            }
        }
    }
    Ok(entries)
}

fn take_replaced(entry: &mut Value) -> Result<Option<String>> {
    match entry.as_table_mut().and_then(|table| table.remove(REPLACES)) {
        None => Ok(None),
        Some(Value::String(name)) => Ok(Some(name)),
        Some(_) => Err(Error::usage("`replaces` is not a name").hint("write it like `replaces = \"NAME\"`")),
    }
}

fn name_of(entry: &Value) -> Option<&str> {
    entry.get("name")?.as_str()
}
