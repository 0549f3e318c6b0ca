//! `php-serena install`: what `config` prints, merged into the project's own file.

use std::path::Path;
use std::process::ExitCode;

use report::Result;
use runner::clients::install::{Edit, Written};
use runner::clients::{Client, TextFile};
use runner::failure::Failure;
use runner::reply::Reply;
use serde::Serialize;

use super::config::Config;
use crate::guide::{self, Guide};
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

impl Install {
    pub fn run(self) -> Result<ExitCode> {
        let outcome = install(self.config, self.guide);
        match &outcome {
            Ok(installed) if self.json => runner::print(Reply::ok(installed)),
            Err(error) if self.json => runner::print(Reply::failed(Failure::from(error.clone()))),
            Ok(installed) => installed.print(),
            Err(_) => {}
        }
        outcome.map(|_| ExitCode::SUCCESS)
    }
}

impl Installed {
    fn print(&self) {
        self.files.iter().for_each(runner::print);
        runner::print(match self.access {
            Access::ReadOnly => "the server can only read; `--write` lets it edit",
            Access::Write => "the server can edit the checkout",
        });
    }
}

fn install(config: Config, guide: Option<Guide>) -> Result<Installed> {
    let setup = config.resolve()?;
    let (client, workspace, launch) = (setup.client, &setup.settings.workspace.folder, setup.launch()?);
    let mut edits = vec![Edit::of_entry(workspace, client, &launch, |present| setup.earlier_launch(present, &launch))?];
    if let Some(guide) = guide {
        edits.push(Edit::of(workspace, guide.file(client, workspace), |text| guide.merged(text, &setup))?);
    }
    let files = edits.into_iter().map(Edit::write).collect::<Result<_>>()?;

    if guide.is_none() && !has_guide(client, workspace) {
        let file = Guide::Paragraph.file(client, workspace);
        eprintln!("note: to tell the agent when to use it, add `--guide skill`, or `--guide paragraph` for `{file}`");
    }
    eprintln!("note: {}", client.next_step());
    Ok(Installed { access: setup.settings.access, files })
}

fn has_guide(client: Client, workspace: &Path) -> bool {
    [Guide::Skill, Guide::Paragraph].into_iter().any(|form| {
        TextFile::read(workspace, form.file(client, workspace)).is_ok_and(|file| guide::is_in(&file.text()))
    })
}
