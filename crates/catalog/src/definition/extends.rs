//! Reads each `image.toml` over the one that it `extends`. [`super::merge`] has the rules.

use std::path::{Path, PathBuf};

use report::{Error, Result};
use support::toml_file;
use toml::{Table, Value};

use super::{Definition, merge};

const FILE_NAME: &str = "image.toml";

/// One file, as it is written.
struct Written {
    folder: PathBuf,
    text: String,
    table: Table,
}

/// The definitions in `folders`, which stand side by side. Each comes after the one that it extends, so that a fault
/// is reported in the file that has it.
pub(super) fn read_all(mut folders: Vec<PathBuf>) -> Result<Vec<Definition>> {
    folders.sort();
    let files: Vec<Written> = folders.into_iter().map(Written::read).collect::<Result<_>>()?;
    let mut chains: Vec<Vec<&Written>> = files.iter().map(|file| chain(file, &files)).collect::<Result<_>>()?;
    chains.sort_by_key(Vec::len);
    chains.iter().map(|chain| resolve(chain)).collect()
}

/// `file`, the one that it extends, that one's, and so on.
fn chain<'a>(file: &'a Written, files: &'a [Written]) -> Result<Vec<&'a Written>> {
    let mut chain = vec![file];
    let mut last = file;
    while let Some(name) = last.text_of("extends") {
        let Some(base) = files.iter().find(|other| other.text_of("name") == Some(name)) else {
            let others = files.iter().filter(|other| other.folder != last.folder);
            let names = others.filter_map(|other| other.text_of("name"));
            return Err(Error::unknown("image to extend", name, names).within(last.place()));
        };
        if chain.iter().any(|known| known.folder == base.folder) {
            let error = Error::usage(format!("extending `{name}` leads back to this file"));
            return Err(error.within(last.place()).hint("correct or remove `extends`"));
        }
        chain.push(base);
        last = base;
    }
    Ok(chain)
}

fn resolve(chain: &[&Written]) -> Result<Definition> {
    let file = chain[0];
    let path = file.path();
    let name = path.display().to_string();
    let definition = match chain {
        [_] if file.table.contains_key(merge::DROP) && !file.table.contains_key("extends") => {
            let error = Error::usage("there is nothing to `drop`, since it extends no image");
            return Err(error.within(file.place()).hint("set `extends`, or remove `drop`"));
        }
        // From the text, so that an error has its line.
        [_] => toml_file::parse(&file.text, &name)?,
        _ => toml_file::from_table(merged(chain)?, &name)?,
    };
    let mut definition = Definition { folder: file.folder.clone(), ..definition };
    toml_file::check_format(definition.format, &path)?;
    definition.apply_recipe().map_err(|error| error.within(file.place()))?;
    Ok(definition)
}

fn merged(chain: &[&Written]) -> Result<Table> {
    let file = chain[0];
    let Some(base) = chain.get(1) else { return Ok(file.table.clone()) };
    // Not an absolute path, since a check's paths are part of the evidence, which must hold in every checkout.
    let base_folder = Path::new("..").join(base.folder.file_name().unwrap_or_default());
    merge::extend(merged(&chain[1..])?, &base_folder, file.table.clone()).map_err(|error| error.within(file.place()))
}

impl Written {
    fn read(folder: PathBuf) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let text = toml_file::read_text(&path)?;
        let table = toml_file::parse(&text, &path.display().to_string())?;
        Ok(Self { folder, text, table })
    }

    fn text_of(&self, key: &str) -> Option<&str> {
        self.table.get(key).and_then(Value::as_str)
    }

    fn path(&self) -> PathBuf {
        self.folder.join(FILE_NAME)
    }

    fn place(&self) -> String {
        format!("`{}`", self.path().display())
    }
}
