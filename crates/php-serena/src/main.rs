//! What users install. [`cli`] turns each command's flags into [`settings`], which describe one sandboxed container.
//! [`relay`] connects an MCP client to it. A [`session`] speaks MCP itself: for one query, behind the [`daemon`]'s
//! socket, or to fill the [`cache`]. [`clients`] knows how each MCP client is told to start the server.

mod cache;
mod cli;
mod clients;
mod daemon;
mod failure;
mod image;
mod limits;
mod relay;
mod reply;
mod session;
mod settings;
mod workspace;

use std::io::Write;
use std::process::ExitCode;

fn main() -> ExitCode {
    report::exit(cli::run())
}

/// A line on stdout. A reader that has had enough, such as `head`, is no fault.
fn print(text: impl std::fmt::Display) {
    let _ = std::io::stdout().write_all(format!("{text}\n").as_bytes());
}
