//! The pipeline: locks → candidate → inventory → evidence → published copy → record. docs/code-map.md is the guide.

mod archive;
mod bench;
mod build;
mod cli;
mod definition;
mod evidence;
mod fetch;
mod generated;
mod git;
mod inventory;
mod lock;
mod oci;
mod parallel;
mod process;
mod progress;
mod project;
mod publish;
mod registry;
mod release;
mod reproduce;
mod scan;
mod setup;
mod store;
mod toml_file;
mod tree;
mod upkeep;
mod verify;
mod web;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    report::exit(cli::Cli::parse().run().map(|()| ExitCode::SUCCESS).map_err(in_own_name))
}

/// Hints say `cargo xtask`, which works only in a checkout. There, the program lies beside Cargo's `deps`.
fn in_own_name(mut error: report::Error) -> report::Error {
    if std::env::current_exe().is_ok_and(|program| !program.with_file_name("deps").is_dir()) {
        error.hint = error.hint.map(|hint| hint.replace("cargo xtask", "xtask"));
    }
    error
}

/// Property tests take the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases: 128, rng_seed, failure_persistence: None, ..Default::default() }
}
