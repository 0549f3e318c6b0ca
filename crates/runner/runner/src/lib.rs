//! What both programs for users are made of.
//!
//! A [`Choice`] finds a release in a catalog, from its [`source`] and with what is in the [`memory`] of that catalog.
//! [`pull`] verifies it and fetches its [`image`]. A [`server`] is that image in the [`sandbox`], with the user's
//! [`folders`], and [`relay`] connects an MCP client to it. [`clients`] knows how each client is told to start it.

mod choice;
pub mod clients;
pub mod failure;
pub mod flags;
pub mod folders;
mod image;
mod memory;
pub mod private;
pub mod pull;
mod refresh;
pub mod relay;
pub mod reply;
pub mod sandbox;
pub mod secrets;
pub mod server;
mod source;

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

pub use choice::Choice;
pub use image::Wanted;
use report::Result;
pub use source::Source;

/// The commands that a program starts beside itself, and so must have.
#[derive(clap::Subcommand)]
pub enum Background {
    #[command(hide = true)]
    Watchdog,
    #[command(hide = true)]
    RefreshCatalog { address: String },
}

impl Background {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Watchdog => server::be_watchdog(),
            Self::RefreshCatalog { address } => Source::Address(address).refresh(false).map(drop),
        }
    }

    fn command(&self) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        match self {
            Self::Watchdog => command.arg("watchdog"),
            Self::RefreshCatalog { address } => command.args(["refresh-catalog", "--", address]),
        };
        // It has its own process group, so that a signal to the runner's group does not end it too.
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }
}

/// A line on stdout. A reader that has had enough, such as `head`, is no fault.
pub fn print(text: impl std::fmt::Display) {
    let _ = std::io::stdout().write_all(format!("{text}\n").as_bytes());
}
