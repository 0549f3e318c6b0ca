//! `php-serena warm` and `php-serena cache`.

use std::path::PathBuf;
use std::process::ExitCode;

use report::{Error, Result};
use runner::reply::Reply;
use serde_json::json;

use super::flags::WithWorkspace;
use crate::cache::{self, Entry};
use crate::server;
use crate::session::Session;

/// Of an image's digest: as many as the engines show of an id.
const SHOWN_DIGITS: usize = 12;

#[derive(clap::Args)]
pub struct Warm {
    #[command(flatten)]
    settings: WithWorkspace,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Warm {
    pub fn run(self) -> Result<ExitCode> {
        let settings = self.settings.resolve()?;
        let scope = settings.cache.as_ref().ok_or_else(|| {
            Error::usage("there is no cache to warm").hint("give `--cache-dir`, or set `PHP_SERENA_CACHE_DIR`")
        })?;
        let warmed = cache::warm(scope, settings.languages.as_deref(), || {
            let server = server::create_under_lease(settings.clone())?;
            let session = Session::open(server.start()?, settings.timeouts())?;
            Ok(session.index()?)
        })?;
        if self.json {
            runner::print(Reply::ok(warmed));
        } else {
            let files = report::count(warmed.files as usize, "file");
            let verb = if warmed.reused { "was already" } else { "is now" };
            runner::print(format!("the index of {files} {verb} complete"));
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Folder {
    #[arg(long, value_name = "DIR", env = "PHP_SERENA_CACHE_DIR")]
    cache_dir: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show each cache, and whether it is complete
    List(Folder),
    /// Remove the caches of checkouts that are gone, and those long unused. One that is in use stays
    Prune {
        #[command(flatten)]
        folder: Folder,
        /// `0` removes every one
        #[arg(long, value_name = "DAYS", default_value_t = 30)]
        older_than: u32,
    },
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::List(folder) => folder.print(&cache::list(&folder.cache_dir)?),
            Self::Prune { folder, older_than } => folder.print(&cache::prune(&folder.cache_dir, older_than)?),
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Folder {
    fn print(&self, entries: &[Entry]) {
        if self.json {
            runner::print(json!(entries));
        } else if entries.is_empty() {
            runner::print("none");
        } else {
            for entry in entries {
                runner::print(line(entry));
            }
        }
    }
}

fn line(entry: &Entry) -> String {
    let state = entry.state.name();
    let kib = entry.bytes.div_ceil(1024);
    let image = &entry.scope.image.hex()[..SHOWN_DIGITS];
    let project = entry.scope.workspace.join(&entry.scope.project);
    // Without the `/.` of a project that is the whole workspace.
    let project = project.components().as_path();
    format!("{state:<9} {kib:>7} KiB  {image}  {}", project.display())
}
