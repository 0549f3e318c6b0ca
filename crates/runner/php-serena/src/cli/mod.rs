//! The command line: flags and printing.

mod cache;
mod config;
mod doctor;
mod flags;
mod gate;
mod install;
mod layout;
mod operation;
mod pull;
mod run;
mod shell;
mod symfony;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use report::Result;

/// Serves a PHP project to a coding agent, offline and in a sandbox.
#[derive(Parser)]
#[command(name = "php-serena", version)]
enum Command {
    /// Serve a checkout over stdio MCP, from one container that ends with this command
    Run(run::Run),
    /// Ask one question, of this checkout's daemon if it has the same settings, or else of a new container
    Query(Box<shell::Query>),
    /// Keep a session open behind a socket, until `stop`
    Serve(shell::Serve),
    /// Ask the daemon
    Call(shell::Call),
    /// Say whether the daemon is starting, ready, busy or failed
    Status(shell::Address),
    /// End the daemon, and return when its container is gone
    Stop(shell::Address),
    /// Complete the index in the cache
    Warm(cache::Warm),
    /// List or prune the index caches
    #[command(subcommand)]
    Cache(cache::Command),
    /// Print an MCP client's configuration
    Config(config::Config),
    /// Add the server to an MCP client's settings in this project
    Install(install::Install),
    /// Verify an accepted release, and fetch its image. No other command does
    Pull(pull::Pull),
    /// Check the engine, the image and the mounts, and run one real query
    Doctor(doctor::Doctor),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    Background(runner::Background),
}

pub fn run() -> Result<ExitCode> {
    let command = Command::try_parse().unwrap_or_else(|error| {
        shell::report_bad_usage(&error);
        error.exit()
    });
    match command {
        Command::Run(run) => run.run(),
        Command::Query(query) => Ok(query.run()),
        Command::Serve(serve) => Ok(serve.run()),
        Command::Call(call) => Ok(call.run()),
        Command::Status(address) => Ok(address.status()),
        Command::Stop(address) => Ok(address.stop()),
        Command::Warm(warm) => warm.run(),
        Command::Cache(cache) => cache.run(),
        Command::Config(config) => config.run(),
        Command::Install(install) => install.run(),
        Command::Pull(pull) => pull.run(),
        Command::Doctor(doctor) => doctor.run(),
        Command::Completions { shell } => {
            print_completions(shell);
            Ok(ExitCode::SUCCESS)
        }
        Command::Background(command) => command.run().map(|()| ExitCode::SUCCESS),
    }
}

fn print_completions(shell: clap_complete::Shell) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "php-serena", &mut script);
    // For bash, the generator spells a name with a hyphen in two ways, and then finds no subcommand.
    let script = String::from_utf8_lossy(&script).replace("php__subcmd__serena", "php__serena");
    runner::print(script.trim_end());
}
