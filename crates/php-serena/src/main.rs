//! What users install. [`run`] is the command that an MCP client starts: it checks the [`workspace`], finds the
//! [`image`], and connects the client to one sandboxed container.

mod image;
mod run;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Serves a PHP project to a coding agent, offline and in a sandbox.
#[derive(Parser)]
#[command(name = "php-serena", version)]
enum Command {
    /// Serve a checkout over stdio MCP, from one container that ends with this command
    Run(run::Run),
}

fn main() -> ExitCode {
    report::exit(match Command::parse() {
        Command::Run(run) => run.run(),
    })
}
