//! Reads each `image.toml` over the one that it `extends`. [`crate::merge`] has the rules.

use std::path::{Path, PathBuf};

use names::ImageName;
use report::{Error, Result};
use support::toml_file;
use toml::{Table, Value};

use crate::{Definition, merge};

const FILE_NAME: &str = "image.toml";

/// This is one file, before it is laid over another.
struct Written {
    folder: PathBuf,
    text: String,
    table: Table,
}

/// A fault makes a definition unusable. It keeps as much as can be told of which image that is.
pub(crate) struct Fault {
    pub folder: PathBuf,
    pub name: Option<String>,
    pub is_default: bool,
    pub error: Error,
}

impl Fault {
    /// Each line is read on its own, since the file as a whole may be no TOML.
    fn new(folder: &Path, error: Error) -> Self {
        let text = toml_file::read_text(&folder.join(FILE_NAME)).unwrap_or_default();
        let top = text.lines().take_while(|line| !line.trim_start().starts_with('['));
        let keys: Table = top.filter_map(|line| line.parse::<Table>().ok()).flatten().collect();
        let name = keys.get("name").and_then(Value::as_str).filter(|name| name.parse::<ImageName>().is_ok());
        let is_default = keys.get("default").is_some_and(|value| value.as_bool() != Some(false));
        Self { folder: folder.to_owned(), name: name.map(str::to_owned), is_default, error }
    }

    /// Says why no sound definition has this name: the fault of the one that has it, or else of one that may.
    pub fn behind(name: &str, faults: &[Self]) -> Option<Error> {
        let with = |name: Option<&str>| faults.iter().find(|fault| fault.name.as_deref() == name);
        with(Some(name)).or_else(|| with(None)).map(|fault| fault.error.clone())
    }
}

/// Gives the definitions in `folders`, which stand side by side, and the faults of the others. Each is read after the
/// one that it extends, so that a fault is reported in the file that has it.
pub(crate) fn read_all(mut folders: Vec<PathBuf>) -> (Vec<Definition>, Vec<Fault>) {
    folders.sort();
    let mut files = Vec::new();
    let mut faults = Vec::new();
    for folder in folders {
        match Written::read(&folder) {
            Ok(file) => files.extend(file),
            Err(error) => faults.push(Fault::new(&folder, error)),
        }
    }
    let mut chains = Vec::new();
    for file in &files {
        match chain(file, &files, &faults) {
            Ok(chain) => chains.push(chain),
            Err(error) => faults.push(Fault::new(&file.folder, error)),
        }
    }
    chains.sort_by_key(Vec::len);
    let mut definitions = Vec::new();
    for chain in chains {
        let inherited = faults.iter().find(|fault| chain[1..].iter().any(|base| base.folder == fault.folder));
        match inherited.map_or_else(|| resolve(&chain), |fault| Err(fault.error.clone())) {
            Ok(definition) => definitions.push(definition),
            Err(error) => faults.push(Fault::new(&chain[0].folder, error)),
        }
    }
    (definitions, faults)
}

/// Gives `file`, the one that it extends, that one's, and so on.
fn chain<'a>(file: &'a Written, files: &'a [Written], faults: &[Fault]) -> Result<Vec<&'a Written>> {
    let mut chain = vec![file];
    let mut last = file;
    while let Some(name) = last.text_of("extends") {
        let Some(base) = files.iter().find(|other| other.text_of("name") == Some(name)) else {
            let others = files.iter().filter(|other| other.folder != last.folder);
            let names = others.filter_map(|other| other.text_of("name"));
            let unknown = || Error::unknown("image to extend", name, names).within(last.place());
            return Err(Fault::behind(name, faults).unwrap_or_else(unknown));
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
        // The text is parsed again, so that an error has its line.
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
    // The path is relative, since a check's paths are part of the evidence, which must hold in every checkout.
    let base_folder = Path::new("..").join(base.folder.file_name().unwrap_or_default());
    merge::extend(merged(&chain[1..])?, &base_folder, file.table.clone()).map_err(|error| error.within(file.place()))
}

impl Written {
    /// A folder that defines nothing gives `None`.
    fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE_NAME);
        if !path.exists() {
            let mut others = ["image.yaml", "image.yml", "image.json"].map(|name| folder.join(name)).into_iter();
            let Some(other) = others.find(|other| other.exists()) else { return Ok(None) };
            return Err(Error::usage(format!("`{}` is not read", other.display()))
                .hint("write it as `image.toml`; docs/shipping/images.md has the keys"));
        }
        let text = toml_file::read_text(&path)?;
        let table = toml_file::parse(&text, &path.display().to_string())?;
        Ok(Some(Self { folder: folder.to_owned(), text, table }))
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
