//! What users install. [`cli`] turns each command's flags into [`settings`], which describe a [`server`]: a container
//! in the [`sandbox`], to which [`php`] says what its secrets are. [`relay`] connects an MCP client to it. A [`session`]
//! speaks MCP itself: to fill the [`cache`], or as a [`repl`] for one query or behind the [`daemon`]'s socket.
//! [`clients`] knows how each MCP client is told to start the server.

mod cache;
mod cli;
mod clients;
mod daemon;
mod failure;
mod image;
mod limits;
mod php;
mod private;
mod relay;
mod repl;
mod reply;
mod sandbox;
mod server;
mod session;
mod settings;
mod workspace;

use std::io::Write;
use std::process::ExitCode;

fn main() -> ExitCode {
    support::progress::Progress::start();
    report::exit(cli::run())
}

/// A line on stdout. A reader that has had enough, such as `head`, is no fault.
fn print(text: impl std::fmt::Display) {
    let _ = std::io::stdout().write_all(format!("{text}\n").as_bytes());
}
