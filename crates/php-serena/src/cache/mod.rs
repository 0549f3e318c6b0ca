//! `--cache-dir`. Each [`Scope`] keeps symbols by the content of their file, so a session can use and add to them in
//! any state. `warm` completes them, and says so in a marker that holds the workspace's [`fingerprint`].

mod fingerprint;
mod scope;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use fingerprint::Listing;
use report::{Error, Result};
pub use scope::{Lease, Scope};
use serde_json::{Value, json};

use crate::session::Session;
use crate::settings::WithWorkspace;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn report(json: bool, value: &Value, line: &str) -> Result<ExitCode> {
    crate::print(if json { value.to_string() } else { line.to_owned() });
    Ok(ExitCode::SUCCESS)
}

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
        let (_lease, listing) = (scope.lease()?, Listing::of(&scope.workspace)?);
        let known = scope.complete(&listing, Some(settings.languages()));
        let files = match known {
            Some(files) => scope.restamp(&listing).map(|()| files)?,
            None => scope.index(settings.languages(), || {
                let created = settings.create_with(None, &[])?;
                Ok(Session::open(created.container.start(), settings.timeouts())?.index(settings.timeouts())?)
            })?,
        };
        let line = format!(
            "the index of {} {} complete",
            report::count(files as usize, "file"),
            known.map_or("is now", |_| "was already")
        );
        report(self.json, &json!({ "ok": true, "files": files, "reused": known.is_some() }), &line)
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
        let (Self::List(folder) | Self::Prune { folder, .. }) = &self;
        let (mut rows, mut lines) = (Vec::new(), Vec::new());
        for scope in Scope::all(&folder.cache_dir) {
            let (bytes, lease) = (size(&scope.symbols()), scope.lock());
            let idle = fs_err::metadata(scope.lease_path())?.modified()?.elapsed().unwrap_or_default();
            let state = match self {
                Self::Prune { older_than, .. }
                    if lease.is_ok() && (idle >= DAY * older_than || !scope.workspace.is_dir()) =>
                {
                    fs_err::remove_dir_all(&scope.folder)?;
                    "removed"
                }
                Self::Prune { .. } => continue,
                Self::List(_) => {
                    let is_in_use = lease.map(drop).is_err();
                    let is_complete =
                        || Listing::of(&scope.workspace).is_ok_and(|it| scope.complete(&it, None).is_some());
                    if is_in_use {
                        "in use"
                    } else if is_complete() {
                        "complete"
                    } else {
                        "partial"
                    }
                }
            };
            let (place, image) = (scope.workspace.join(&scope.project), &scope.image.hex()[..12]);
            lines.push(format!(
                "{state:<9} {:>7} KiB  {image}  {}",
                bytes.div_ceil(1024),
                place.components().as_path().display()
            ));
            let mut row = json!(scope);
            (row["state"], row["bytes"], row["idle_days"]) =
                (json!(state), json!(bytes), json!(idle.as_secs() / DAY.as_secs()));
            rows.push(row);
        }
        report(folder.json, &json!(rows), &if lines.is_empty() { "none".to_owned() } else { lines.join("\n") })
    }
}

fn size(folder: &Path) -> u64 {
    let entries = fs_err::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok().map(|it| if it.is_dir() { size(&entry.path()) } else { it.len() }))
        .sum()
}
