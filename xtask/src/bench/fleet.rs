//! `status` and an idle `release --stale` in a root of many servers, beside a root of one.

use std::path::Path;
use std::process::Command;

use build::{Plan, Sources};
use catalog::{Record, Scope};
use definitions::Definition;
use names::Digest;
use report::{Error, Result, files};
use store::tree::Tree;
use support::{process, toml_file};
use toml::Table;

use super::{Row, medians, seconds};
use crate::project::Project;

const SERVERS: usize = 50;
const MOST_TIMES_AS_LONG: f64 = 5.0;

/// Each server is a copy of `image`, which has a recipe, with a lock and a record of its own.
pub fn run(project: &Project, image: &Definition, record: &Record, runs: u8) -> Result<Vec<Row>> {
    let scratch = project.context.cache.scratch()?;
    let (one, many) = (scratch.path().join("one"), scratch.path().join("many"));
    for (root, count) in [(&one, 1), (&many, SERVERS)] {
        define(&project.context.root, image, root, count)?;
        add_records(project, record, root)?;
    }
    let xtask = |root: &Path, words: &[&str]| {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(words).arg("--root").arg(root).arg("--cache-dir").arg(scratch.path().join("cache"));
        process::read(command)
    };
    if xtask(&many, &["status"])?.matches("is current").count() != SERVERS {
        return Err(Error::refused("the copies are not all current").hint(format!("release `{}` first", image.name)));
    }
    let row = |words: &[&str]| {
        let times = medians(runs, || Ok((seconds(|| xtask(&many, words))?, seconds(|| xtask(&one, words))?)))?;
        Ok(Row::new(
            &format!("`{}` of {SERVERS} servers, beside one", words.join(" ")),
            "s",
            times,
            1.0 / MOST_TIMES_AS_LONG,
        ))
    };
    [row(&["status"]), row(&["release", "--stale"])].into_iter().collect()
}

fn define(from: &Path, image: &Definition, root: &Path, count: usize) -> Result<()> {
    let mut definition: Table = toml_file::read(&image.folder.join("image.toml"))?;
    let recipe = definition.get("recipe");
    let server = ["server", "project"].into_iter().find_map(|key| Some((key, recipe?.get(key)?.as_str()?.to_owned())));
    let (key, lock) = server
        .ok_or_else(|| Error::usage(format!("`{}` has no recipe", image.name)).hint("name an image from `new`"))?;
    Tree::read(&from.join("locks"))?.write(&root.join("locks"))?;
    let mut pins: Table = toml_file::read(&from.join("locks").join(&lock).join("pins.toml"))?;
    if let Some(toml::Value::String(path)) = pins.get_mut("project").and_then(|project| project.get_mut("lock")) {
        *path = from.join(&path).to_string_lossy().into_owned();
    }
    for name in (0..count).map(|number| format!("copy-{number}")) {
        Tree::read(&from.join("locks").join(&lock))?.write(&root.join("locks").join(&name))?;
        files::write(&root.join("locks").join(&name).join("pins.toml"), pins.to_string())?;
        Tree::read(&image.folder)?.write(&root.join("images").join(&name))?;
        definition["name"] = format!("{name}/1").into();
        definition["recipe"][key] = name.as_str().into();
        files::write(&root.join("images").join(&name).join("image.toml"), definition.to_string())?;
    }
    Ok(())
}

/// Neither command opens a release's layers, so the records need name none.
fn add_records(project: &Project, record: &Record, root: &Path) -> Result<()> {
    let sources = Sources::read(root)?;
    let folder = project.context.in_root(root).catalog;
    let catalog = folder.read()?;
    for copy in sources.definitions.iter() {
        let record = Record {
            image: copy.name.clone(),
            manifest_digest: Digest::of(copy.name.as_str()),
            build_key: Some(Plan::read(&sources, copy, record.platform)?.key(None)),
            ..record.clone()
        };
        files::write_json(&catalog.record_path(&record), &record)?;
    }
    folder.read()?.generate(Scope::of(record))
}
