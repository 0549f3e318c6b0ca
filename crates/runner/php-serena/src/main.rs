//! The runner of the PHP image. [`cli`] turns each command's flags into [`settings`], which describe a [`server`] in
//! the `runner` crate's sandbox. A [`session`] speaks MCP itself: to fill the [`cache`], or as a [`repl`] for one query
//! or behind the [`daemon`]'s socket. [`launch`] says how an MCP client starts the server.

mod cache;
mod cli;
mod daemon;
mod guide;
mod image;
mod launch;
mod limits;
mod repl;
mod server;
mod session;
mod settings;
mod workspace;

use std::process::ExitCode;

fn main() -> ExitCode {
    support::progress::Progress::start();
    report::exit(cli::run())
}
