//! `php-serena install`: what `config` prints, merged into the project's own file.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use report::{Error, Result};
use serde::Serialize;
use serde_json::json;

use super::config::Config;
use crate::clients::guide::{self, Guide};
use crate::clients::{Change, Client, Launch, SERVER_NAME, TextFile, choices};
use crate::failure::Failure;
use crate::reply::Reply;
use crate::settings::Access;

#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    config: Config,
    /// Also write a few sentences that tell the agent when to use the server
    #[arg(long, value_enum, value_name = "FORM")]
    guide: Option<Guide>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Installed {
    access: Access,
    files: Vec<Written>,
}

#[derive(Serialize)]
struct Written {
    path: PathBuf,
    change: Change,
}

impl Install {
    pub fn run(self) -> Result<ExitCode> {
        let outcome = install(self.config, self.guide);
        match &outcome {
            Ok(installed) if self.json => crate::print(Reply::ok(installed)),
            Err(error) if self.json => crate::print(Reply::failed(Failure::from(error.clone()))),
            Ok(installed) => installed.print(),
            Err(_) => {}
        }
        outcome.map(|_| ExitCode::SUCCESS)
    }
}

impl Installed {
    fn print(&self) {
        for Written { path, change } in &self.files {
            let verb = match change {
                Change::Created => "created",
                Change::Updated => "updated",
                Change::Unchanged => "unchanged",
            };
            crate::print(format!("{verb:<10} {}", path.display()));
        }
        crate::print(match self.access {
            Access::ReadOnly => "the server can only read; `--write` lets it edit",
            Access::Write => "the server can edit the checkout",
        });
    }
}

fn install(config: Config, guide: Option<Guide>) -> Result<Installed> {
    let client = config.client;
    let (workspace, launch) = config.resolve()?;
    let name = client.file(&workspace).ok_or_else(|| {
        Error::usage("`json` is a form, and has no file of its own")
            .hint("name a client, or use `php-serena config json`")
    })?;
    if launch.may_hold_secret {
        return Err(Error::usage(format!(
            "the catalog's address has a query, which may be a secret, and `{name}` may be committed"
        ))
        .hint("add what `php-serena config` prints to the client's settings in your home folder"));
    }

    // Every file is read and merged before any is written.
    let mut edits = vec![edit(&workspace, name, |text| with_entry(text, client, &launch))?];
    if let Some(guide) = guide {
        edits.push(edit(&workspace, guide.file(client, &workspace), |text| guide.merged(text, &launch))?);
    }
    let mut files = Vec::new();
    for (file, text) in edits {
        let change = file.write(&text)?;
        files.push(Written { path: file.path, change });
    }

    if guide.is_none() && !has_guide(client, &workspace) {
        let file = Guide::Paragraph.file(client, &workspace);
        eprintln!("note: to tell the agent when to use it, add `--guide skill`, or `--guide paragraph` for `{file}`");
    }
    eprintln!("note: {}", client.next_step());
    Ok(Installed { access: launch.access, files })
}

/// A file, and the text that it is to have.
fn edit(workspace: &Path, name: &str, change: impl FnOnce(&str) -> Result<String>) -> Result<(TextFile, String)> {
    let file = TextFile::read(workspace, name)?;
    let text = change(&file.text()).map_err(|error| error.within(format_args!("cannot add to `{name}`")))?;
    file.check_writable(&text)?;
    Ok((file, text))
}

fn with_entry(text: &str, client: Client, launch: &Launch) -> Result<String> {
    let present = client.format().read(text)?;
    let present = &present[client.section()][SERVER_NAME];
    if present["enabled"] == false || present["disabled"] == true {
        eprintln!("warning: your entry `{SERVER_NAME}` is switched off, and stays so until you change that key");
    }
    let entry = choices::entry_respecting(present, client, launch)?;
    client.format().merge(text, &json!({ client.section(): { SERVER_NAME: entry } }))
}

fn has_guide(client: Client, workspace: &Path) -> bool {
    [Guide::Skill, Guide::Paragraph].into_iter().any(|form| {
        TextFile::read(workspace, form.file(client, workspace)).is_ok_and(|file| guide::is_in(&file.text()))
    })
}
