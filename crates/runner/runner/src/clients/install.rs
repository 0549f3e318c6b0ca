//! Puts a server's entry into a client's file in the project. Every file is read and merged before any is written.

use std::fmt;
use std::path::{Path, PathBuf};

use report::{Error, Result, files};
use serde::Serialize;
use serde_json::{Value, json};

use super::merge::Format;
use super::{Change, Client, Launch, TextFile, choices, entry};

/// A file, and the text that it is to have.
pub struct Edit {
    file: TextFile,
    text: String,
}

#[derive(Serialize)]
pub struct Written {
    path: PathBuf,
    change: Change,
}

impl Edit {
    pub fn of(workspace: &Path, name: &str, change: impl FnOnce(&str) -> Result<String>) -> Result<Self> {
        let file = TextFile::read(workspace, name)?;
        let text = change(&file.text()).map_err(|error| error.within(format_args!("cannot add to `{name}`")))?;
        file.check_writable(&text)?;
        Ok(Self { file, text })
    }

    /// `earlier` gives the launch that an entry in the file was written for, by which the user's own changes show.
    pub fn of_entry(
        workspace: &Path,
        client: Client,
        launch: &Launch,
        earlier: impl FnOnce(&Value) -> Option<Launch>,
    ) -> Result<Self> {
        let name = client.own_file(workspace)?;
        if launch.may_hold_secret {
            return Err(Error::usage(format!(
                "the catalog's address has a query, which may be a secret, and `{name}` may be committed"
            ))
            .hint("add what `config` prints to the client's settings in your home folder"));
        }
        Self::of(workspace, name, |text| {
            let present = client.format().read(text)?;
            let present = &present[client.section()][&launch.name];
            if present["enabled"] == false || present["disabled"] == true {
                eprintln!(
                    "warning: your entry `{}` is switched off, and stays so until you change that key",
                    launch.name
                );
            }
            let entry = choices::entry_respecting(present, client, launch, earlier(present))?;
            client.format().merge(text, &json!({ client.section(): { &launch.name: entry } }))
        })
    }

    pub fn write(self) -> Result<Written> {
        Ok(Written { change: self.file.write(&self.text)?, path: self.file.path })
    }
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.change {
            Change::Created => "created",
            Change::Updated => "updated",
            Change::Unchanged => "unchanged",
        };
        write!(f, "{verb:<10} {}", self.path.display())
    }
}

/// The entry that the client's file has under `name`, or `null`.
pub fn present_entry(workspace: &Path, client: Client, name: &str) -> Result<Value> {
    let file = client.own_file(workspace)?;
    let settings = client.format().read(&TextFile::read(workspace, file)?.text());
    Ok(settings.map_err(|error| error.within(format_args!("cannot add to `{file}`")))?[client.section()][name].clone())
}

/// Prints the entry alone, for the user to put where they like.
pub fn print_entry(workspace: &Path, client: Client, launch: &Launch) -> Result<()> {
    let settings = json!({ client.section(): { &launch.name: entry::of(client, launch) } });
    let text = match client.format() {
        Format::Json => files::json_text(&settings)?,
        Format::Toml => Format::Toml.merge("", &settings)?,
    };
    if launch.may_hold_secret {
        eprintln!("warning: the catalog's address has a query; if that is a secret, do not commit this entry");
    }
    match client.file(workspace) {
        Some(file) => eprintln!("note: add this to `{file}`, or let `install` do it"),
        None => eprintln!("note: add this to the client's settings; {}", client.next_step()),
    }
    crate::print(text.trim_end());
    Ok(())
}
