//! The pipeline's command line, and the repository's chores. The work is in `crates/`; docs/contributing/code-map.md is the guide.

mod bench;
mod chores;
mod cli;
mod project;
mod setup;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    // `release` leaves a copy under this name, so that the commands which it prints work with nothing else installed.
    if std::env::current_exe().is_ok_and(|program| program.ends_with(verify::RUNNER)) {
        return mcp_runner::main(br#"{ "format": 1, "releases": [] }"#);
    }
    let outcome = cli::Cli::parse().run().map_err(in_own_name);
    report::exit(outcome.map(|()| ExitCode::SUCCESS))
}

/// Hints say `cargo xtask`, which works only in a checkout. There, the program lies beside Cargo's `deps`.
fn in_own_name(mut error: report::Error) -> report::Error {
    if std::env::current_exe().is_ok_and(|program| !program.with_file_name("deps").is_dir()) {
        error.hint = error.hint.map(|hint| hint.replace("cargo xtask", "xtask"));
    }
    error
}
