//! php-serena's acceptance program. `cargo xtask verify` starts it in the root, with the image in its environment
//! and the public runner on its `PATH`. The [`suite`] gives each of the [`checks`] a [`context`] with a [`checkout`]
//! of its own, in which it starts [`session`]s and [`shell`] commands.

mod benchmark;
mod checkout;
mod checks;
mod context;
mod fixture;
mod outcome;
mod rows;
mod selinux;
mod session;
mod shell;
mod shop;
mod subject;
mod suite;
mod sweep;
mod trials;

use std::process::ExitCode;

use clap::Parser;

use crate::outcome::NotRun;
use crate::subject::{Options, Subject};

fn main() -> ExitCode {
    report::exit(run(Options::parse()))
}

fn run(options: Options) -> report::Result<ExitCode> {
    let subject = Subject::find(options)?;
    if let Some(trial) = &subject.options.trial {
        trials::run(&subject, trial).map_err(|error| {
            if error.is::<NotRun>() {
                report::Error::environment(format!("not run: {error}"))
            } else {
                report::Error::refused(error.to_string())
            }
        })?;
    } else if subject.options.benchmark {
        benchmark::run(&subject).map_err(|error| report::Error::refused(error.to_string()))?;
    } else {
        // A failed check is a line of the report, and no failure of this program.
        suite::run(&subject);
    }
    Ok(ExitCode::SUCCESS)
}
